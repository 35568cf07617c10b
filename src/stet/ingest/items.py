"""What every reader gives: things that were said, and what it had to leave out."""

import re
from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from stet.model.records import Kind, Role

Format = Literal[
    "claude-code", "codex", "gemini", "chatgpt", "claude-ai", "rules", "notes", "stet", "jsonl", "csv", "mem0",
    "zep", "mcp-memory", "midas", "inspeximus", "lancedb", "fidelis",
]  # fmt: skip
Row = dict[str, Any]
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_OF_A_MEMORY = (
    "text", "role", "speaker", "at", "conversation", "ref", "source", "key", "kind", "importance", "tags", "subjects",
    "expires_at", "meta",
)  # fmt: skip


@dataclass(slots=True, kw_only=True)
class Item:
    """A turn if it has a role, and otherwise a statement."""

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
        """As `Memory.add` takes them. JSON can spell characters that no store can hold, and those are left out."""
        given = {name: value for name in _OF_A_MEMORY if (value := getattr(self, name)) not in (None, ())}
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


Finding = Item | Omission | Fault
TOOLS = Omission("tool calls, their results and reasoning")
HARNESS = Omission("the host's own text, and injected context")


def inner(value: Any, *names: str) -> Any:
    """What stands at a path of keys, or `None` if the value has another shape."""
    for name in names:
        value = value.get(name) if isinstance(value, dict) else None
    return value


def label(value: Any) -> str | None:
    """A name or an id, which some write as a number."""
    return str(value).strip() or None if isinstance(value, str | int) and not isinstance(value, bool) else None


def parts_of(content: Any) -> list[str]:
    """The text in a message's content: a string, or blocks among which are also images, thoughts and tool calls."""
    texts = (
        block.get("text") if isinstance(block, dict) and _is_speech(block) else block
        for block in (content if isinstance(content, list) else [content])
    )
    return [text for text in texts if isinstance(text, str)]


def _is_speech(block: Row) -> bool:
    sort = str(block.get("type") or "text").lower()
    return sort in ("text", "input_text", "output_text") and not block.get("thought")
