"""What the shortlist by signs keeps of the exact top 10, in the largest tenant and in the smallest."""

import time
from contextlib import nullcontext
from unittest.mock import patch

import numpy as np

import stet
from benchmarks.postgres import team
from benchmarks.speed.corpus import Corpus
from stet.search.indexing import vectors

_QUERIES = 200


def report(server: str, corpus: Corpus, records: int) -> None:
    url, sizes = team.database(server, team.built(server, corpus, records)), team.sizes(records)
    with stet.open(url) as mem:
        for place in (0, -1):
            print(f"\n## A tenant of {sizes[place]:,} records, in {records:,}")
            for mode in ("vector", "hybrid"):
                _compare(mem.for_tenant(team.TENANTS[place]), corpus.queries[:_QUERIES], mode)


def _compare(mem: stet.Memory, queries: list[str], mode: str) -> None:
    """The two ways take turns, so that a busy machine slows them alike."""
    kept, times = {"exact": [], "as shipped": []}, {"exact": [], "as shipped": []}
    mem.recall("warm")
    for query in queries:
        for way in kept:
            with patch.object(vectors, "EXACT_UP_TO", 2**62) if way == "exact" else nullcontext():
                started = time.perf_counter()
                ids = {hit.id for hit in mem.recall(query, mode=mode)}
                times[way].append(1000 * (time.perf_counter() - started))
            if way == "exact":
                exact = ids
            kept[way].append(len(ids & exact) / 10)
    for way in kept:
        print(f"{mode:7}{way:11} keeps {np.mean(kept[way]):.3f}, p50 {np.median(times[way]):5.1f} ms")
