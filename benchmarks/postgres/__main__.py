"""Measure the PostgreSQL store, on a server that `.ci/postgres` starts for the purpose."""

import argparse
import sys
from pathlib import Path

from benchmarks.postgres import load, locomo, shortlist, team
from benchmarks.recall import stores


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("part", choices=["locomo", "shortlist", "load"])
    parser.add_argument("data", type=Path, help="the folder that holds LoCoMo")
    parser.add_argument("work", type=Path, help="a folder in which the databases are kept between runs")
    parser.add_argument("--records", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--seconds", type=float, default=60, help="of the run with faults")
    given = parser.parse_args()
    work, held = given.work.absolute(), True
    sys.stdout.reconfigure(line_buffering=True)
    with team.server(work) as server:
        if given.part == "locomo":
            stores.keep_vectors(work / "vectors")
            locomo.report(given.data, server)
            return 0
        corpus = team.corpus_in(given.data, work)
        for records in given.records:
            if given.part == "load":
                held &= load.report(work, server, corpus, records, given.seconds)
            else:
                shortlist.report(server, corpus, records)
    return 0 if held else 1


sys.exit(main())
