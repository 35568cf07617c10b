"""How long the inspector takes to show each view of a large memory, in Chromium, as a ratio to a small one.

The stores are copies of those that `benchmarks.speed` has built. Each also gets the tests' sample, so that every view
has something to show.
"""

import argparse
import os
import shutil
import statistics
import tempfile
import time
from datetime import timedelta
from pathlib import Path

import stet
from stet.server import running
from tests.inspector import sample
from tests.inspector.driving import Tab, chromium

SMALL, ROUNDS = 1_000, 5
VIEWS = {
    "Overview": "overview",
    "Browse": "memories",
    "Browse, sorted, page 15": "memories?order=importance&page=15",
    "Search": "memories?q=when+did+Melanie+go+camping",
    "Search, unfinished word": "memories?q=potte",
    "Search, unknown word": "memories?q=xyzzy",
    "History, on a past day": "history?as_of=2023-01-01",
    "Project state": "state",
    "Review": "review",
    "Injections": "injections",
    "Guard": "guard",
    "Sources": "sources",
    "Audit": "audit",
}


def measure(browser, folder):
    """Milliseconds from following a link until nothing is loading: the first time, and the median of the later."""
    sample.fill(db := folder / "memory.db", folder)
    with stet.open(db) as mem, running(mem, port=0, reads_files=True) as server:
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
    parser.add_argument("work", type=Path, help="the folder that benchmarks.speed worked in")
    parser.add_argument("--size", type=int, default=100_000)
    arguments = parser.parse_args()
    stores = [arguments.work / f"stet-{size}" for size in (SMALL, arguments.size)]
    if not all(store.exists() for store in stores):
        parser.error(f"first run: python -m benchmarks.speed DATA WORK --systems stet --sizes {arguments.size}")
    with tempfile.TemporaryDirectory() as scratch, chromium() as browser:
        os.environ["STET_HOME"] = scratch
        small, large = (measure(browser, shutil.copytree(store, Path(scratch, store.name))) for store in stores)
    print(f"| View | {SMALL:,} memories, ms | {arguments.size:,}, ms | Ratio | First visit, ms |")
    print("|---|---|---|---|---|")
    for name, (first, usual) in large.items():
        print(f"| {name} | {small[name][1]:.0f} | {usual:.0f} | {usual / small[name][1]:.1f} | {first:.0f} |")


if __name__ == "__main__":
    main()
