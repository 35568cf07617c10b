"""What an agent is told without searching for it, and the record of that."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from stet.model.records import Record

Need = Literal["brief", "definition", "state", "decision", "history", "comparison", "upkeep", "reuse", "related"]


@dataclass(frozen=True, slots=True)
class Orientation:
    """What an agent is told before a turn."""

    need: Need | None = None
    """The kind of evidence that was looked for. `None` if nothing stored bears on the turn."""
    text: str = ""
    """Dated and cited, for a prompt."""
    ids: tuple[str, ...] = ()
    """The memories in the text."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Injection:
    """One time that memories were put before a model."""

    at: datetime
    client: str
    event: str
    project: str | None
    ids: tuple[str, ...]
    memories: tuple[Record, ...]
    """Those of them that have not been erased since."""
