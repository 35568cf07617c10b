"""python -m benchmarks.replay DATA WORK [PROJECT ...] [--imported]

DATA holds conversations/, with PROJECT.jsonl and PROJECT.questions.json. Each hook's answer is left in
WORK/PROJECT/hooks.jsonl, to be read.
"""

import argparse
from pathlib import Path

from benchmarks.recall.stores import keep_vectors
from benchmarks.replay.scores import Tally, replay


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=Path)
    parser.add_argument("work", type=Path, help="a folder that does not hold these projects yet")
    parser.add_argument("projects", nargs="*")
    parser.add_argument("--imported", action="store_true", help="import the transcripts, and fire no hooks for them")
    parser.add_argument("--vectors", type=Path, help="a folder in which to keep the texts' vectors between runs")
    given = parser.parse_args()
    keep_vectors(given.vectors)
    folder, overall = given.data / "conversations", Tally()
    for project in given.projects or sorted(file.stem for file in folder.glob("*.jsonl")):
        tally = replay(folder / f"{project}.jsonl", given.work.resolve() / project, is_imported=given.imported)
        print(f"{project}: {tally}", flush=True)
        overall.add(tally)
    print(f"All: {overall}")


main()
