"""How long the inspector takes to show each view of a large memory, in Chromium, as a ratio to a small one.

    python -m benchmarks.inspector [--size 100000] [--keep FOLDER]

The texts are random words. Stored vectors are random too, and each query is embedded by the real model.
"""

import argparse
import os
import random
import statistics
import tempfile
import time
from datetime import datetime, timedelta
from itertools import accumulate
from pathlib import Path

import numpy as np

import stet
from stet.encoders import load_encoder
from stet.server import running
from tests.inspector.driving import Tab, chromium

SMALL, ROUNDS, PROJECTS, TURNS = 1_000, 5, 4, 20
_pick = random.Random(0)
WORDS = ["".join(_pick.choices("abcdefghiklmnoprstuvw", k=_pick.randint(4, 9))) for _ in range(20_000)]
_ZIPF = list(accumulate(1 / rank for rank in range(1, len(WORDS) + 1)))
LONG_WORD = next(word for word in WORDS[500:] if len(word) > 8)
VIEWS = {
    "Overview": "overview",
    "Browse": "memories",
    "Browse, sorted, page 15": "memories?order=importance&page=15",
    "Search": f"memories?q={WORDS[40]}+{WORDS[300]}",
    "Search, unfinished word": f"memories?q={LONG_WORD[:5]}",
    "Search, unknown word": "memories?q=xyzzy",
    "History, 90 days ago": f"history?as_of={datetime.now() - timedelta(days=90):%Y-%m-%d}",
    "Project state": "state",
    "Review": "review",
    "Guard": "guard",
    "Sources": "sources",
    "Audit": "audit",
}


class Embedder:
    def __init__(self):
        self._model, self._random = load_encoder("default", threads=2), np.random.default_rng(0)
        self.fingerprint = self._model.fingerprint

    def split(self, text):
        return [(0, len(text))]

    def embed(self, texts, *, query=False):
        vectors = self._random.standard_normal((len(texts), 384), np.float32)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


def build(db, size):
    """A year of conversations in four projects. One memory in fifty is a statement, and half of those are replaced."""

    def text(length):
        return " ".join(_pick.choices(WORDS, cum_weights=_ZIPF, k=length))

    def moment(share):
        return datetime.now() - timedelta(days=365 * (1 - share))

    with stet.open(db, embedder=Embedder()) as store:
        store.upkeep.policy(revision=False)
        projects, stated = [store.for_project(f"project-{n}") for n in range(PROJECTS)], size // 50
        for n in range(stated):
            projects[n // 2 % PROJECTS].remember(text(10), key=f"key-{n // 2}", at=moment(n / stated))
        for start in range(0, size - stated, 500):
            numbers = range(start, min(start + 500, size - stated))
            turns = [{"text": text(30), "conversation": f"chat-{n // TURNS}", "at": moment(n / size)} for n in numbers]
            projects[start // 500 % PROJECTS].add(turns)


def measure(browser, db):
    """Milliseconds from following a link until nothing is loading: the first time, and the median of the later."""
    with stet.open(db, embedder="default") as mem, running(mem, port=0, reads_files=True) as server:
        mem.recall("load the model and the index")
        with Tab(browser.new_page(), server.url) as tab:
            tab.go(f"sign-in?code={server.tokens.lend(server.owner, timedelta(minutes=1), once=True)}&project=none")
            times = {name: [] for name in VIEWS}
            for name, address in [*VIEWS.items()] * (1 + ROUNDS):
                start = time.perf_counter()
                tab.go(address)
                times[name].append(1000 * (time.perf_counter() - start))
            tab.page.close()
    assert not tab.errors, tab.errors
    return {name: (first, statistics.median(later)) for name, (first, *later) in times.items()}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=100_000)
    parser.add_argument("--keep", type=Path, help="a folder in which the stores are built once")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["STET_HOME"] = scratch
        stores = {size: (arguments.keep or Path(scratch)) / f"{size}.db" for size in (SMALL, arguments.size)}
        for size, db in stores.items():
            if not db.exists():
                build(db, size)
        with chromium() as browser:
            small, large = (measure(browser, db) for db in stores.values())
    print(
        f"| View | {SMALL:,} memories, ms | {arguments.size:,}, ms | Ratio | First visit, ms |\n|---|---|---|---|---|"
    )
    for name, (first, usual) in large.items():
        print(f"| {name} | {small[name][1]:.0f} | {usual:.0f} | {usual / small[name][1]:.1f} | {first:.0f} |")


if __name__ == "__main__":
    main()
