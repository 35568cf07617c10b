"""Measure corrections without keys: python -m benchmarks.corrections DATA"""

import argparse
import json
from collections.abc import Iterator
from itertools import chain
from pathlib import Path

from benchmarks.corrections import measures
from benchmarks.corrections.measures import Policy, Tally
from benchmarks.recall import stores

_OWN = {path.stem: path for path in sorted((Path(__file__).parent / "cases").glob("*.json"))}
_PUBLIC = {"factconsolidation": measures.fact_consolidation, "memops": measures.memops}
_SETS = [*_OWN, *_PUBLIC]
_POLICIES: dict[str, Policy] = {"default": {}, "no-judge": {"judge": None}, "off": {"revision": False}}


def measure(name: str, data: Path, policy: Policy) -> Iterator[tuple[str, Tally]]:
    if name in _PUBLIC:
        yield from _PUBLIC[name](data, policy)
        return
    sheet = json.loads(_OWN[name].read_text("utf-8"))
    for language, is_english in (("English", True), ("other languages", False)):
        corrections, look_alikes = (
            [case for case in sheet[part] if (case["language"] == "en") == is_english]
            for part in ("corrections", "lookalikes")
        )
        tallies = chain(
            measures.corrections(corrections, policy),
            measures.as_turns(corrections, policy),
            measures.look_alikes(look_alikes, policy),
        )
        yield from ((f"{language}: {what}", tally) for what, tally in tallies)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("--sets", nargs="+", choices=_SETS, default=_SETS)
    parser.add_argument("--policies", nargs="+", choices=list(_POLICIES), default=list(_POLICIES))
    parser.add_argument("--vectors", type=Path, help="a folder in which to keep the texts' vectors between runs")
    parser.add_argument(
        "--misses", action="store_true", help="list what went wrong under the first policy, never in the blind set"
    )
    given = parser.parse_args()
    stores.keep_vectors(given.vectors)

    print(f"| Set | Measure | Of | {' | '.join(given.policies)} |\n|---|---|---|{'---|' * len(given.policies)}")
    for name in given.sets:
        runs = [dict(measure(name, given.data, _POLICIES[policy])) for policy in given.policies]
        listed: set[str] = set()
        for what, tally in runs[0].items():
            shares = " | ".join(f"{run[what].held / run[what].asked:.3f}" for run in runs)
            print(f"| {name} | {what} | {tally.asked} | {shares} |", flush=True)
            for miss in tally.misses if given.misses and name != "blind" else ():
                if miss not in listed:
                    print("   ", miss)
            listed.update(tally.misses)


if __name__ == "__main__":
    main()
