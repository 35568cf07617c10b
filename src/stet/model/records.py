"""A memory, and the links between memories."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime
from typing import Any, Literal, Self

# The index stores each of these by position, so new members go last.
Form = Literal["statement", "turn", "passage", "approval", "prohibition", "item"]
Status = Literal["current", "outdated", "superseded", "erased"]
Role = Literal["user", "assistant", "tool"]
Kind = Literal[
    "fact",
    "decision",
    "preference",
    "constraint",
    "convention",
    "bug",
    "plan",
    "commitment",
    "event",
    "entity",
    "pattern",
    "note",
]

Provenance = Literal["user", "action", "observation", "noticed", "plan"]  # from most trusted to least
Claimed = Literal["user", "action", "observation", "plan"]  # what a caller may give: only Stet notices
HOLDS_FROM = "holds_from"
"""In `meta`, the date from which a statement will hold. It was yet to come at the import."""
Channel = Literal["library", "cli", "agent", "import"]
Relation = Literal["replaces", "restores", "follows", "conflicts", "echoes", "derives"]

RULE_KINDS: frozenset[Kind] = frozenset({"constraint", "convention", "preference"})
GLOBAL = 0
"""The number of the scope that every project sees."""

INTERNAL = {"internal": True}
"""Field metadata: the store's own bookkeeping, left out of JSON."""


@dataclass(frozen=True, kw_only=True)
class Record:
    """One stored text, with where and when it came from."""

    id: str
    text: str
    at: datetime
    """When it was said, and so from when it holds."""
    recorded_at: datetime
    """When it was stored."""
    form: Form = "statement"
    """A `statement` is one fact, a `turn` is a message of a conversation, and a `passage` is a part of a note."""
    kind: Kind = "fact"
    role: Role = "user"
    """Whose message it is, for a turn."""
    provenance: Provenance = "user"
    """How it is known. `user` is the user's own word."""
    channel: Channel = "library"
    """The way by which it was written."""
    importance: float = 0.5
    """From 0 to 1."""
    project: str | None = None
    """`None` for the global scope."""
    expires_at: datetime | None = None
    """When it stops being recalled."""

    # Content: with the text, these are what an erasure removes.
    key: str | None = None
    """The name of the fact. The next value under it replaces this one."""
    source: str | None = None
    """Where it came from."""
    conversation: str | None = None
    ref: str | None = None
    """The caller's own label for it, or its id in an imported file."""
    speaker: str | None = None
    heading: str | None = None
    """The headings above it in its note or rule file."""
    tags: tuple[str, ...] = ()
    subjects: tuple[str, ...] = ()
    """Whom it is about."""
    binding: Mapping[str, str] = field(default_factory=dict)
    """The environment in which it may drive an action."""
    meta: Mapping[str, Any] = field(default_factory=dict)
    anchor: Mapping[str, Any] = field(default_factory=dict, repr=False, metadata=INTERNAL)
    """For a statement drawn from a file, a `FileAnchor`. For an item, the key and value that `Item.of` reads."""

    # State: the only fields that change after the write.
    status: Status = "current"
    """`outdated` text states a value that was since corrected. A `superseded` memory is kept only as history."""
    until: datetime | None = None
    """When it stopped holding."""
    pinned: bool = False
    """Whether it is kept from eviction and from agents."""
    closed: bool = False
    """A commitment that was met, or an approval that was used."""
    lines: tuple[int, int] | None = None
    """Its first and last line in its file."""

    number: int = field(default=-1, repr=False, metadata=INTERNAL)
    """Its place among the tenant's records, counted from 0."""
    scope: int = field(default=GLOBAL, repr=False, metadata=INTERNAL)
    """The number of the project that it was written in."""
    thread: int = field(default=0, repr=False, metadata=INTERNAL)
    """The number of its conversation or file, or 0 if it stands alone."""
    position: int | None = field(default=None, repr=False, metadata=INTERNAL)
    """A keyed hash of its place in its source, or else its length. It outlives erasure, to keep a re-import out.

    `engine.erasure.tombstones` reads what it means once the record is erased.
    """

    @classmethod
    def _of(cls, fields: Mapping[str, Any], **more: Any) -> Self:
        """Return a record with these fields, unchecked.

        It is twenty times quicker than a frozen `__init__` of this many fields.
        """
        record = object.__new__(cls)
        vars(record).update(fields, **more)
        return record

    def _replace(self, **changes: Any) -> Self:
        """Return a copy with these fields changed, as `dataclasses.replace` does but quicker."""
        self._refuse_unknown(changes)
        return self._of(vars(self), **changes)

    @classmethod
    def _refuse_unknown(cls, fields: Mapping[str, Any]) -> None:
        """Raise TypeError for a name that is no field, as `__init__` would."""
        for name in fields:
            if name not in cls.__dataclass_fields__:
                raise TypeError(f"{cls.__name__} has no field {name!r}.")

    def is_of_others_than(self, other: "Record") -> bool:
        """Tell whether both records name their subjects, and share none."""
        return bool(self.subjects and other.subjects) and set(self.subjects).isdisjoint(other.subjects)

    def is_filed_apart_from(self, other: "Record") -> bool:
        """Tell whether the same words would be two memories: about others, under another heading or by another."""
        labels = (self.heading, other.heading), (self.speaker, other.speaker)
        return self.is_of_others_than(other) or any(own and theirs and own != theirs for own, theirs in labels)

    @property
    def whose(self) -> tuple[str, ...]:
        """Return whom an imported statement is about, if neither its words nor its heading say so."""
        if not (self.subjects and self.form == "statement" and self.channel == "import"):
            return ()
        said = f"{self.heading or ''} {self.text}".casefold()
        return tuple(subject for subject in self.subjects if subject.casefold() not in said)

    @property
    def is_noticed(self) -> bool:
        """Tell whether these are a user's passing words that a classifier expects to last, and nobody has confirmed."""
        return self.provenance == "noticed"

    @property
    def is_from_rule_file(self) -> bool:
        """Tell whether this is a rule that was read from a file on the store's machine, such as a CLAUDE.md."""
        return self.form == "statement" and self.channel == "import" and bool(self.anchor)

    @property
    def is_shared(self) -> bool:
        """Tell whether this is the repository's word, from a file under its `.stet/`."""
        return self.channel == "import" and str(self.meta.get("rule_file")).split("/")[-2:-1] == [".stet"]

    @property
    def reach(self) -> str | None:
        """Return the globs and the folder that a rule is for, or None if it is for every file."""
        if self.form != "statement" or self.channel != "import":
            return None
        globs, folder = self.meta.get("globs"), self.meta.get("rule_folder")
        return " in ".join(str(part) for part in (globs, folder and f"{folder}/") if part) or None

    @property
    def is_yet_to_hold(self) -> bool:
        """Tell whether its source says that it holds only from a time that has not come."""
        return str(self.meta.get(HOLDS_FROM, "")) > datetime.now(UTC).isoformat()

    def has_expired(self, now: datetime) -> bool:
        """Tell whether the record's lifetime had ended by that time."""
        return self.expires_at is not None and self.expires_at <= now

    @property
    def citation(self) -> str | None:
        """Return where to find the original: a file with its lines, or a conversation with the turn's label."""
        if self.lines:
            first, last = self.lines
            return f"{self.source}:{first}" + (f"-{last}" if last != first else "")
        return " ".join(part for part in (self.source, self.ref) if part) or None


LABELS = ("tags", "subjects", "binding", "meta", "anchor")
CONTENT = ("text", "key", "source", "conversation", "ref", "speaker", "heading", *LABELS)
STATE = ("status", "until", "pinned", "closed", "lines")


@dataclass(frozen=True, slots=True)
class Link:
    """`source` replaces, restores, follows, conflicts with, echoes or derives from `target`."""

    source: int
    relation: Relation
    target: int
    reason: str = ""
    """A fixed phrase. It enters the audit chain, so it never quotes a memory."""

    def other(self, number: int) -> int:
        """Return the number of the record at the other end."""
        return self.target if number == self.source else self.source
