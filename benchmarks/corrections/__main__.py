"""Measure corrections without keys, with revision on and off: python -m benchmarks.corrections DATA"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path

from benchmarks.corrections import measures
from benchmarks.corrections.measures import Policy, Tally
from benchmarks.recall import stores

_OWN = {path.stem: path for path in sorted((Path(__file__).parent / "cases").glob("*.json"))}
_PUBLIC = {"factconsolidation": measures.fact_consolidation, "memops": measures.memops}
_SETS = ["corrections", *_OWN, *_PUBLIC]
_POLICIES: dict[str, Policy] = {
    "default": {},
    "off": {"revision": False},
    "judge": {"judge": "cross-encoder/nli-deberta-v3-xsmall"},
}


def measure(name: str, data: Path, policy: Policy) -> Iterator[tuple[str, Tally]]:
    if name in _PUBLIC:
        yield from _PUBLIC[name](data, policy)
    else:
        sheet = json.loads(_OWN.get(name, data / "corrections.json").read_text("utf-8"))
        yield from measures.corrections(sheet, policy)
        yield from measures.look_alikes(sheet, policy)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds the data sets")
    parser.add_argument("--sets", nargs="+", choices=_SETS, default=_SETS)
    parser.add_argument("--policies", nargs="+", choices=list(_POLICIES), default=list(_POLICIES))
    parser.add_argument("--vectors", type=Path, help="a folder in which to keep the texts' vectors between runs")
    parser.add_argument("--misses", action="store_true", help="list what went wrong under the first policy")
    given = parser.parse_args()
    stores.keep_vectors(given.vectors)

    print(f"| Set | Measure | Of | {' | '.join(given.policies)} |\n|---|---|---|{'---|' * len(given.policies)}")
    for name in given.sets:
        runs = [dict(measure(name, given.data, _POLICIES[policy])) for policy in given.policies]
        listed: set[str] = set()
        for what, tally in runs[0].items():
            shares = " | ".join(f"{run[what].held / run[what].asked:.3f}" for run in runs)
            print(f"| {name} | {what} | {tally.asked} | {shares} |", flush=True)
            for miss in tally.misses if given.misses else ():
                if miss not in listed:
                    print("   ", miss)
            listed.update(tally.misses)


if __name__ == "__main__":
    main()
