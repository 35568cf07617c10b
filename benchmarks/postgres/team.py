"""A database of 100 tenants, built once on a server of the benchmark's own."""

import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import cache
from pathlib import Path
from unittest.mock import patch
from urllib.parse import urlsplit

import numpy as np
import psycopg

import stet
from benchmarks.speed.corpus import TURNS, Corpus, Embedder, prepare
from stet import encoders
from stet.engine import graphs, vectors
from stet.engine.intake import new_id
from stet.engine.models import Embedder as Admitted
from stet.model.encoding import Embedding
from stet.search import segments
from stet.search.segments import FULL
from stet.text import words

TENANTS = [f"t{rank}" for rank in range(1, 101)]
_SCRIPT = Path(__file__).parents[2] / ".ci" / "postgres"
_FIRST_DAY = datetime(2022, 1, 1, tzinfo=UTC)


def control(verb: str, work: Path) -> str:
    return subprocess.run(
        [_SCRIPT, verb, work / "server"], check=True, stdout=subprocess.PIPE, text=True
    ).stdout.strip()


@contextmanager
def server(work: Path) -> Iterator[str]:
    url = control("start", work)
    try:
        yield url
    finally:
        control("stop", work)


def database(server: str, name: str, *, template: str | None = None) -> str:
    """With a template, a new copy of it."""
    with psycopg.connect(server, autocommit=True) as admin:
        if template:
            admin.execute(f"DROP DATABASE IF EXISTS {name} WITH (FORCE)")
        if not admin.execute("SELECT 1 FROM pg_database WHERE datname = %s", [name]).fetchone():
            admin.execute(f"CREATE DATABASE {name} {f'TEMPLATE {template} STRATEGY FILE_COPY' if template else ''}")
    return urlsplit(server)._replace(path=f"/{name}").geturl()


def corpus_in(data: Path, work: Path) -> Corpus:
    if not (work / "corpus" / "sentences.npy").exists():
        prepare(data, work / "corpus", 0)
    return Corpus(work / "corpus")


def sizes(records: int) -> list[int]:
    """By Zipf's law: the first tenant has 19% of the records, and the last a hundredth of that."""
    shares = np.cumsum(1 / np.arange(1, len(TENANTS) + 1))
    return np.diff(np.rint(records * shares / shares[-1]).astype(int), prepend=0).tolist()


def built(server: str, corpus: Corpus, records: int) -> str:
    """The database's name. A build that was stopped goes on where it was."""
    url, started = database(server, name := f"team_{records}"), time.monotonic()
    model, start = Admitted(encoders.PRESETS["default"], Embedder()), 0
    with stet.open(url) as mem, _each_text_read_once():
        for tenant, size in zip(TENANTS, sizes(records), strict=True):
            session = mem.for_tenant(tenant)._session
            for first in range(session.head().size, size, FULL):
                _write(session, model, corpus, range(first, min(first + FULL, size)))
                print(f"{start + first:,} records after {time.monotonic() - started:.0f} s", file=sys.stderr)
            start += size
            if size >= graphs.LARGE and graphs.extend(session):
                print(f"a graph of {size:,} after {time.monotonic() - started:.0f} s", file=sys.stderr)
    with psycopg.connect(url, autocommit=True) as admin:
        admin.execute("VACUUM ANALYZE")
    return name


@contextmanager
def _each_text_read_once() -> Iterator[None]:
    """Every tenant holds the corpus from its start, so what the index reads in a text is worked out only once."""
    traits_of, known = segments.traits_of, {}

    def traits(record: stet.Record) -> tuple[int, ...]:
        return known.get(record.number) or known.setdefault(record.number, traits_of(record))

    with patch.object(segments, "traits_of", traits), patch.object(words, "count_terms", cache(words.count_terms)):
        yield


def _write(session, model: Admitted, corpus: Corpus, numbers: range) -> None:
    """Past `add`, whose model and whose search for echoes would take an hour. Rows, chain and index are as usual."""
    with session.write() as tx:
        vectors.admit(tx, model, [])
        threads = {talk: tx.thread(f"c{talk}").number for talk in {number // TURNS for number in numbers}}
        drafts = []
        for number, vector in zip(numbers, corpus.stand_ins(numbers), strict=True):
            text, at = corpus.text(number), _FIRST_DAY + timedelta(minutes=number)
            record = stet.Record(
                id=new_id(), text=text, at=at, recorded_at=at, form="turn", kind="event",
                speaker=corpus.speaker(number), conversation=f"c{number // TURNS}", thread=threads[number // TURNS],
            )  # fmt: skip
            drafts.append((record, Embedding(vector[None], [(0, len(text))])))
        tx.insert_all(drafts)
