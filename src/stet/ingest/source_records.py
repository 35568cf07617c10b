"""Defines what every reader yields (records, omissions and faults), and helpers for reading untyped JSON."""

import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Any, Literal

from stet.model.records import HOLDS_FROM, Kind, Role

Format = Literal[
    "claude-code", "codex", "gemini", "chatgpt", "claude-ai", "rules", "notes", "stet", "jsonl", "csv", "mem0",
    "zep", "mcp-memory", "midas", "inspeximus", "lancedb", "fidelis", "specstory", "aider",
]  # fmt: skip
Row = dict[str, Any]
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_SPOKEN = ("voice_note", "audio", "input_audio", "output_audio", "audio_transcription")
_ATTACHED = re.compile("(?i)image|document|file|audio|video|inlineData")
_OF_A_MEMORY = (
    "text", "role", "speaker", "at", "conversation", "ref", "source", "key", "kind", "importance", "tags", "subjects",
    "expires_at", "meta",
)  # fmt: skip


@dataclass(slots=True, kw_only=True)
class SourceRecord:
    """One thing that was read from a file: a turn if it has a role, and otherwise a statement."""

    text: str
    role: Role | None = None
    speaker: str | None = None
    at: datetime | None = None
    conversation: str | None = None
    ref: str | None = None
    """Its id in its source. With the conversation, this is what it is known by, whatever the file is called."""
    source: str | None = None
    key: str | None = None
    kind: Kind | None = None
    importance: float | None = None
    tags: tuple[str, ...] = ()
    subjects: tuple[str, ...] = ()
    expires_at: datetime | None = None
    meta: Row | None = None
    heading: str | None = None

    project: str | None = None
    folder: str | None = None
    """Where it was said, which tells its project if it names none."""
    retired: bool = False
    """Its source no longer holds it to be true."""
    until: datetime | None = None
    successor: str | None = None
    """The `ref` of what replaced it."""
    together: bool = False
    """It holds beside the others of its file, as a rule does, and so replaces none of them."""
    masked: tuple[str, ...] = ()
    """What its reader took out of its source, before cutting that up."""
    lines: tuple[int, int] | None = None
    line: int | None = None
    """Where its record begins, for a message about it."""
    place: str | None = None
    """What is left to know a statement by once it is erased."""
    dated: bool = True
    """Otherwise, `at` is only its file's time."""

    def fields(self) -> Row:
        """Return the record as `Memory.add` takes it, without the characters that no store can hold."""
        given = {name: value for name in _OF_A_MEMORY if (value := getattr(self, name)) not in (None, ())}
        if HOLDS_FROM in (self.meta or {}):
            given["provenance"] = "plan"
        return given | {"text": _UNSTORABLE.sub("", self.text)}


@dataclass(frozen=True, slots=True)
class Omission:
    """Something that is left out by design. These are counted by their reason."""

    reason: str


@dataclass(frozen=True, slots=True)
class Fault:
    """A record that could not be read. Each is reported."""

    line: int | None
    reason: str


ReadResult = SourceRecord | Omission | Fault
TOOLS = Omission("tool calls, their results and reasoning")
HARNESS = Omission("the host's own text, and injected context")


def valid_from(item: SourceRecord, start: datetime | None) -> SourceRecord:
    """Return an item that holds from a time. If that is yet to come, it is a plan that names the day."""
    if start is None or item.role:
        return item
    if start <= datetime.now(UTC):
        return replace(item, at=start)
    heading = " > ".join(filter(None, (f"From {start.astimezone():%Y-%m-%d}", item.heading)))
    meta = {
        **(item.meta or {}),
        HOLDS_FROM: start.astimezone(UTC).isoformat(),
        **({"key": item.key} if item.key else {}),
    }
    return replace(item, heading=heading, meta=meta, key=None)


def inner(value: Any, *names: str) -> Any:
    """Return what stands at a path of keys in nested dicts, or `None` if the value has another shape."""
    for name in names:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def label(value: Any) -> str | None:
    """Return a name or an id as text, also one written as a number. A blank or any other value gives `None`."""
    return str(value).strip() or None if isinstance(value, str | int) and not isinstance(value, bool) else None


def parts_of(content: Any) -> list[str]:
    """Return the words in a message's content: a string, or blocks among which are also images, thoughts and calls."""
    blocks = content if isinstance(content, list) else [content]
    texts = (_words_of(block) if isinstance(block, dict) else block for block in blocks)
    return [text for text in texts if isinstance(text, str)]


def attachments_in(content: Any) -> int:
    """Return how many of a message's blocks are pictures, documents or sound that has no transcript."""
    blocks = [block for block in content if isinstance(block, dict)] if isinstance(content, list) else []
    sorts = (
        str(block.get("type") or block.get("content_type") or [*block]) for block in blocks if not _words_of(block)
    )
    return sum(bool(_ATTACHED.search(sort)) for sort in sorts)


def _words_of(block: Row) -> Any:
    sort = str(block.get("type") or "text").lower()
    if sort in _SPOKEN:
        return block.get("transcript") or block.get("text") or inner(block, sort, "transcript")
    return block.get("text") if sort in ("text", "input_text", "output_text") and not block.get("thought") else None
