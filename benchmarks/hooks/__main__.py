"""python -m benchmarks.hooks injection | speed --data DIR --work DIR"""

import argparse
from pathlib import Path

from benchmarks.hooks import injection, speed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    measures = parser.add_subparsers(dest="measure", required=True)
    chosen = measures.add_parser("injection", help=injection.__doc__)
    chosen.add_argument("projects", nargs="*", default=sorted(file.stem for file in injection.PROJECTS.glob("*.toml")))
    chosen.add_argument("--failures", action="store_true", help="list the prompts that went wrong")
    timed = measures.add_parser("speed", help=speed.__doc__)
    timed.add_argument("--data", type=Path, required=True, help="the folder that holds locomo/")
    timed.add_argument("--work", type=Path, required=True, help="where the built store is kept for the next run")
    timed.add_argument("--size", type=int, default=100_000)
    timed.add_argument("--rounds", type=int, default=100)
    given = parser.parse_args()
    if given.measure == "speed":
        lines = speed.measure(given.data, given.work, given.size, given.rounds)
    else:
        lines = (line for name in given.projects for line in injection.measure(name, failures=given.failures))
    for line in lines:
        print(line, flush=True)


main()
