"""How long a sync with nothing new takes in a small store and in a large one: `python -m benchmarks.sync WORK`."""

import argparse
import os
import random
import statistics
import time
from collections.abc import Sequence
from pathlib import Path

import numpy as np

import stet

_WORDS = [f"word{number}" for number in range(5000)]
_TURNS, _ROUNDS = 500, 300


def stand_in(texts: Sequence[str]) -> np.ndarray:
    """Return vectors of the default model's size that cost nothing to make."""
    return np.random.default_rng(0).standard_normal((len(texts), 384), np.float32)


def build(work: Path, size: int) -> "stet.Memory":
    """Return a store of so many turns that has been synced once."""
    mem, chance = stet.open(work / f"{size}.db", embedder=stand_in), random.Random(0)
    mem.upkeep.policy(judge=None)
    for start in range(0, size, _TURNS):
        turns = [{"text": " ".join(chance.choices(_WORDS, k=8)), "role": "assistant"} for _ in range(_TURNS)]
        mem.add(turns[: size - start], conversation=f"conversation {start}")
    started = time.process_time()
    mem.machines.sync(work / f"folder-{size}", passphrase="benchmark")
    print(f"{size:,} memories: the first sync took {time.process_time() - started:.1f} s of CPU")
    return mem


def empty_sync(work: Path, size: int) -> float:
    """Return the CPU time of opening a store and syncing it, as the command does."""
    started = time.process_time()
    with stet.open(work / f"{size}.db", embedder=stand_in) as mem:
        done = mem.machines.sync()
    assert not (done.sent or done.received or done.problems)
    return time.process_time() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("work", type=Path, help="a new folder for the stores")
    parser.add_argument("--sizes", type=int, nargs=2, default=[1000, 100_000])
    arguments = parser.parse_args()
    arguments.work.mkdir(parents=True)
    os.environ["STET_HOME"] = str(arguments.work / "home")
    for size in arguments.sizes:
        build(arguments.work, size).close()
    rounds = [[empty_sync(arguments.work, size) for size in arguments.sizes] for _ in range(_ROUNDS)]
    medians = [statistics.median(times) for times in zip(*rounds, strict=True)]
    for size, median in zip(arguments.sizes, medians, strict=True):
        print(f"{size:,} memories: a sync with nothing new takes {median * 1000:.2f} ms of CPU")
    print(f"Ratio: {medians[1] / medians[0]:.2f}")


if __name__ == "__main__":
    main()
