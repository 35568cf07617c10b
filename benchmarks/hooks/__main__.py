"""python -m benchmarks.hooks speed --data DIR --work DIR"""

import argparse
from pathlib import Path

from benchmarks.hooks import speed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    measures = parser.add_subparsers(dest="measure", required=True)
    timed = measures.add_parser("speed", help=speed.__doc__)
    source = timed.add_mutually_exclusive_group(required=True)
    source.add_argument("--data", type=Path, help="the folder that holds locomo/")
    source.add_argument("--store", type=Path, help="a store of real conversations, of which a copy is used")
    timed.add_argument("--work", type=Path, required=True, help="where the built store is kept for the next run")
    timed.add_argument("--size", type=int, default=100_000)
    timed.add_argument("--rounds", type=int, default=100)
    timed.add_argument("--pause", type=float, default=0.2, help="seconds between hooks, as while a model thinks")
    given = parser.parse_args()
    if given.store:
        lines = speed.measure_own(given.store, given.work, given.rounds, given.pause)
    else:
        lines = speed.measure(given.data, given.work, given.size, given.rounds, given.pause)
    for line in lines:
        print(line, flush=True)


main()
