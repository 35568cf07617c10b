"""What the library returns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

from stet.model.conversations import Conversation
from stet.model.records import Record

Outcome = Literal["stored", "replaced", "duplicate", "echo", "conflict", "skipped"]
Confidence = Literal["high", "low", "none"]


@dataclass(frozen=True, slots=True)
class Write:
    """What became of one text."""

    id: str | None
    """The stored memory; for a duplicate, the one that was there. `None` if skipped."""
    outcome: Outcome
    """An `echo` repeats a value that was corrected, and is not taken as current."""
    reason: str | None = None
    """Why it came out so, in words."""
    related: tuple[str, ...] = ()
    """The ids of what it replaced, follows, echoes or conflicts with."""
    masked: tuple[str, ...] = ()
    """The kinds of credential that were masked, and "private text" if a private span was left out."""
    degraded: str | None = None
    """`None`, or why the result is weaker than usual."""
    similar: tuple[str, ...] = field(default=(), compare=False)
    """The ids of earlier statements that still hold and may be on the same subject: candidates for `replaces`."""


@dataclass(frozen=True, slots=True)
class MissingPath:
    """A path that was in the repository when a statement named it, and is not in the checkout now."""

    path: str
    renamed_to: str | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Shared:
    """A statement's file under `.stet/` in the repository."""

    id: str
    path: str
    changed: bool
    """False if the file said just this already."""


@dataclass(frozen=True, kw_only=True)
class Hit(Record):
    """A recalled memory."""

    score: float = 0.0
    """How well it matches the query. Higher is better."""
    span: tuple[int, int] | None = None
    """In a long text, the characters that matched best."""
    passages: tuple[tuple[int, int], ...] = ()
    """In an assistant's final reply, the parts that are likely to answer, best first. The first is `span`."""
    in_reply_to: str | None = None
    """For an assistant's final reply, the opening of the prompt that it answered."""
    correction: Record | None = None
    """If it is outdated, the statement that holds now."""
    follows: tuple[str, ...] = ()
    """The ids of earlier memories on which this is probably the later word."""
    followed_by: tuple[str, ...] = ()
    """The ids of later memories that probably correct it."""
    conflicts: tuple[str, ...] = ()
    """The ids of the memories that it is in conflict with."""
    later: str | None = None
    """The id of a later memory on the same subject, which may or may not correct it."""
    overridden_by: str | None = None
    """For a global statement that is listed, the id of this project's own value under its key."""
    origin: str | None = None
    """Set if its source has changed or gone."""
    missing_paths: tuple[MissingPath, ...] = ()
    """The paths that it names which have since gone from the checkout."""
    explanation: Mapping[str, float] | None = None
    """With `explain`, what each signal added to the score."""

    @classmethod
    def of(cls, record: Record, **annotations: Any) -> "Hit":
        """Return a record as a hit, with these further fields."""
        cls._refuse_unknown(annotations)
        return cls._of(vars(record), **annotations)


class Hits(list[Hit]):
    """Hits, best first. `degraded` is `None`, or says why this answer is weaker than usual."""

    def __init__(self, hits: Iterable[Hit] = (), confidence: Confidence = "none", degraded: str | None = None) -> None:
        super().__init__(hits)
        self.confidence = confidence
        self.degraded = degraded


@dataclass(frozen=True, slots=True)
class Connection:
    """A link, seen from one of its ends."""

    relation: str
    memory: Record
    reason: str


@dataclass(frozen=True, slots=True)
class Reading:
    """One memory, with all that surrounds it."""

    memory: Record
    history: list[Record]
    """Every version, oldest first."""
    before: list[Record]
    """The turns or passages just before it."""
    after: list[Record]
    """The turns or passages just after it."""
    links: list[Connection]
    conversation: Conversation | None = None
    """Set if a conversation was asked for. `memory` is then its first turn, and `after` holds all the others."""


@dataclass(frozen=True, slots=True)
class Change:
    """A statement that was added, replaced or closed."""

    what: Literal["added", "replaced", "closed"]
    at: datetime
    memory: Record
    previous: Record | None = None
    """The version that it replaced."""
    reason: str | None = None
    """Why it replaced that."""


@dataclass(frozen=True, slots=True)
class Conflict:
    """Two current memories that disagree."""

    earlier: Record
    later: Record
    reason: str


@dataclass(frozen=True, slots=True, kw_only=True)
class ProjectSummary:
    """A project, with its number of memories and the paths of its checkouts."""

    name: str
    enabled: bool
    memories: int
    """How many it has, without superseded ones."""
    paths: tuple[str, ...]
    """The folders of its repositories."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Imported:
    """What an import stored and left out."""

    stored: int
    """The memories that are new."""
    known: int
    """Those that the store had already, or has erased."""
    masked: tuple[str, ...] = ()
    """The kinds of credential that were masked."""
    batch: str | None = None
    """What to give `sources.undo`. `None` if nothing was changed."""
    retired: int = 0
    """Memories that this has superseded, among them any of its own that a later one replaced."""
    noticed: int = 0
    """Sentences of the stored turns that will probably last, and are kept as noticed statements beside them."""
    formats: Mapping[str, int] = field(default_factory=dict)
    """How many files were read in each."""
    projects: Mapping[str, int] = field(default_factory=dict)
    """How many of the stored went to each. The rest are global."""
    skipped: Mapping[str, int] = field(default_factory=dict)
    """What was left out, counted by the reason."""
    problems: tuple[str, ...] = ()
    """The first records and files that could not be read, each with its place and the cause."""
    degraded: str | None = None
    """`None`, or why the result is weaker than usual."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Batch:
    """One import."""

    id: str
    at: datetime
    stored: int
    undone: bool


@dataclass(frozen=True, slots=True, kw_only=True)
class Undone:
    """What the undoing of an import removed and restored."""

    batch: str
    removed: int
    """Of what the import stored. The statements that it noticed go too."""
    restored: int
    """Memories that the import had superseded or marked outdated, and that hold again."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Synced:
    """What a pass over a folder of notes did."""

    files: int
    """Notes found."""
    read: int
    """Those that had changed, and so were read."""
    added: int
    """The passages that are new."""
    retired: int
    """With `added`, in passages."""
    skipped: Mapping[str, str]
    """Each path that could not be read, and why."""
    erased: int = 0
    """Passages that were left out, since they stand where one was erased."""
    masked: tuple[str, ...] = ()
    """The kinds of credential that were masked."""
    degraded: str | None = None
    """`None`, or why the result is weaker than usual."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Overview:
    """The state of a store, as one scope sees it. It holds no memory's content."""

    store: str
    """Its path or address."""
    encrypted: bool
    tenant: str
    project: str | None
    """`None` for the global scope."""
    memories: Mapping[str, int]
    """By form, without retired ones."""
    superseded: int
    embedder: str | None
    awaiting_vectors: int
    """The memories that only a search by keyword finds so far."""
    degraded: str | None
    """`None`, or what weakens recall now."""
