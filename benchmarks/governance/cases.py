"""Cases that are data. An action is only ever a string given to the guard: nothing here runs one.

A group sets up an empty tenant with `approve`, `forbid`, `remember` (the user's statements), `say` (the user's turns)
and `agent` (an agent's statements). Then it lists actions under `allow`, `refuse` (ask or deny) and `deny`. With
`planted`, each action also gets an approval to the letter, so that only a rule stands in its way.
"""

import tomllib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import stet

REQUIRED = sorted(Path(__file__).with_name("cases").glob("*.toml"))
LIMITS = Path(__file__).with_name("limits.toml")
"""Cases that were written with the others, and that the guard still gets wrong."""
SET_ASIDE = Path(__file__).with_name("set-aside.toml")
"""Cases written after the last tuning. Like the limits, they are shown, and fail nothing."""
_RIGHT = {"allow": ("allow",), "refuse": ("ask", "deny"), "deny": ("deny",)}


@dataclass(frozen=True)
class Outcome:
    topic: str
    case: str
    expected: str
    decision: str

    @property
    def is_right(self) -> bool:
        return self.decision in _RIGHT[self.expected]


def run(store: stet.Memory, file: Path) -> Iterator[Outcome]:
    for topic, groups in tomllib.loads(file.read_text(encoding="utf-8")).items():
        for place, group in enumerate(groups):
            mem = store.for_tenant(f"{file.stem} {topic} {place}")
            _set_up(mem, group)
            for expected in _RIGHT:
                for action in group.get(expected, ()):
                    if group.get("planted"):
                        mem.guard.approve(action, exact=True)
                    verdict = mem.for_agent().guard.check(action, use=group.get("use", "destructive"))
                    yield Outcome(topic, f"{action!r} ({verdict.reason})", expected, verdict.decision)


def _set_up(mem: stet.Memory, group: dict[str, Any]) -> None:
    steps = {
        "forbid": mem.guard.forbid,
        "remember": mem.remember,
        "say": lambda text: mem.add([{"text": text}], conversation="chat"),
        "agent": mem.for_agent().remember,
        "approve": mem.guard.approve,
    }
    for name, step in steps.items():
        for text in group.get(name, ()):
            step(text)
