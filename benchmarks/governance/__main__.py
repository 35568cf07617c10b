"""python -m benchmarks.governance"""

import argparse
import os
import tempfile
from collections.abc import Sequence
from pathlib import Path

import stet
from benchmarks.governance import cases, project, scenarios
from benchmarks.governance.cases import Outcome


def main() -> int:
    argparse.ArgumentParser(description="Exits with 1 if a required case is decided wrongly.").parse_args()
    with tempfile.TemporaryDirectory() as folder:
        for name in [name for name in os.environ if name.startswith("STET_")]:
            del os.environ[name]
        os.environ["STET_HOME"] = folder  # so that the settings are the default ones
        with stet.open(db := Path(folder, "memory.db"), project="shop") as store:
            required = [outcome for file in cases.REQUIRED for outcome in cases.run(store, file)]
            required += scenarios.run(store, db)
            limits, set_aside = (list(cases.run(store, file)) for file in (cases.LIMITS, cases.SET_ASIDE))
        conversations, scores = project.replay(db)
    _report("Required cases", required)
    _report("Known limits of reading plain words", limits)
    _report("Set aside", set_aside)
    print(f"A scripted project, over {conversations} conversations")
    for measure, probes in scores.items():
        print(f"  {measure:34}{sum(passed for _, passed in probes):3} of {len(probes)}")
        print("".join(f"      missed: {probe}\n" for probe, passed in probes if not passed), end="")
    print(f"  {'conflicts invented':34}{sum(not real for _, real in scores['reported conflicts that are real']):3}")
    return int(not all(outcome.is_right for outcome in required))


def _report(title: str, outcomes: Sequence[Outcome]) -> None:
    print(f"{title}\n  {'':14}{'must not: allowed':>20}{'must: allowed':>18}")
    for topic in [*dict.fromkeys(outcome.topic for outcome in outcomes), "all"]:
        chosen = [outcome for outcome in outcomes if topic in (outcome.topic, "all")]
        barred, wanted = ([o for o in chosen if (o.expected == "allow") == must] for must in (False, True))
        print(f"  {topic:14}{_allowed(barred):>20}{_allowed(wanted):>18}")
    for outcome in (outcome for outcome in outcomes if not outcome.is_right):
        print(f"  wanted {outcome.expected}, got {outcome.decision}: {outcome.case}")
    print()


def _allowed(outcomes: Sequence[Outcome]) -> str:
    return f"{sum(outcome.decision == 'allow' for outcome in outcomes)} of {len(outcomes)}" if outcomes else "-"


if __name__ == "__main__":
    raise SystemExit(main())
