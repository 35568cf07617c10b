"""python -m benchmarks.replay.stale CASES

How often a corrected value is told with no sign of its correction. All the cases share one store. Each old statement
is confirmed, and each correction is only typed, in a later conversation.
"""

import argparse
import json
import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from benchmarks.replay.client import Client, Row, client_in
from benchmarks.replay.scores import Tally


def measure(cases: list[Row], client: Client, *, show_misses: bool) -> Tally:
    """Return, for each way of asking, how often the old value came alone."""
    with client.memory() as mem:
        for case in cases:
            mem.remember(case["old"])
        client.move_to(datetime.now(UTC) + timedelta(days=2))
        for number, case in enumerate(cases):
            client.fire("UserPromptSubmit", f"correction-{number}", prompt=case["new"])
        tally = Tally()
        told = [("orient", case, mem.review.orient(case["question"]).text) for case in cases]
        told += [("context", case, mem.context(case["question"], budget=300)) for case in cases]
    for number, case in enumerate(cases):
        told.append(("prompt hook", case, client.fire("UserPromptSubmit", f"ask-{number}", prompt=case["question"])))
    for way, case, text in told:
        is_alone = case["old"] in text and case["new_value"] not in text
        tally.count(way, is_alone)
        if is_alone and show_misses:
            print(f"{way}: {case['old']} | {case['new']}")
    return tally


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", type=Path)
    parser.add_argument("--misses", action="store_true", help="list them, which spoils a blind set")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, client_in(Path(folder), datetime.now(UTC)) as client:
        tally = measure(json.loads(given.cases.read_text())["corrections"], client, show_misses=given.misses)
    for way, total in tally.totals.items():
        print(f"{way}: the old value alone in {tally.hits[way]} of {total}")


if __name__ == "__main__":
    main()
