"""python -m benchmarks.hooks injection | corrections | speed --data DIR --work DIR"""

import argparse
from pathlib import Path

from benchmarks.hooks import corrections, injection, speed

_JUDGED = {"injection": (injection, injection.PROJECTS), "corrections": (corrections, corrections.WORDINGS)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    measures = parser.add_subparsers(dest="measure", required=True)
    for name, (module, folder) in _JUDGED.items():
        judged = measures.add_parser(name, help=module.__doc__)
        judged.add_argument("sets", nargs="*", default=sorted(file.stem for file in folder.glob("*.toml")))
        judged.add_argument("--failures", action="store_true", help="list the cases that went wrong")
    timed = measures.add_parser("speed", help=speed.__doc__)
    source = timed.add_mutually_exclusive_group(required=True)
    source.add_argument("--data", type=Path, help="the folder that holds locomo/")
    source.add_argument("--store", type=Path, help="a store of real conversations, of which a copy is used")
    timed.add_argument("--work", type=Path, required=True, help="where the built store is kept for the next run")
    timed.add_argument("--size", type=int, default=100_000)
    timed.add_argument("--rounds", type=int, default=100)
    timed.add_argument("--pause", type=float, default=0.2, help="seconds between hooks, as while a model thinks")
    given = parser.parse_args()
    if given.measure == "speed" and given.store:
        lines = speed.measure_own(given.store, given.work, given.rounds, given.pause)
    elif given.measure == "speed":
        lines = speed.measure(given.data, given.work, given.size, given.rounds, given.pause)
    else:
        measure = _JUDGED[given.measure][0].measure
        lines = (line for name in given.sets for line in measure(name, failures=given.failures))
    for line in lines:
        print(line, flush=True)


main()
