"""What a hook heard, as it waits in the spool."""

from dataclasses import dataclass, field
from typing import Any

Fields = dict[str, Any]


@dataclass(frozen=True, slots=True, kw_only=True)
class Capture:
    """What one hook has heard: turns, a transcript that has new ones, or an injection to log."""

    tenant: str | None = None
    project: str | None = None
    folder: str
    """It tells the project, if none is named."""
    client: str
    conversation: str
    branch: str | None = None
    turns: list[Fields] = field(default_factory=list)
    """With a transcript, only the prompt that was just typed."""
    transcript: str | None = None
    injection: Fields | None = None


def provenance_of(turn: Fields) -> Fields:
    """Return the field that marks a record of a tool's work as an action, which hooks saw happen."""
    return {"provenance": "action"} if turn["role"] == "tool" else {}
