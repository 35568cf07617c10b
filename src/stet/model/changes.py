"""What a transaction changes, and the bookkeeping that a store holds beside its records."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from stet.model.records import INTERNAL, Kind, Link, Record


@dataclass(frozen=True, slots=True, kw_only=True)
class Policy:
    """The rules of one tenant. They live in the store, so that every surface runs with the same ones."""

    revision: bool = True
    """Whether a statement without a key may revise others."""
    judge: str | None = None
    """The model that tells probable corrections: `None` for Stet's own, "none" if it is off, or an NLI model."""
    max_records: int | None = None
    """The cap, beyond which the least valuable memories are erased. `None` is no cap."""
    expire_after: Mapping[Kind, float] = field(default_factory=dict)
    """Seconds that a new memory of each kind lives."""


@dataclass(frozen=True, slots=True, kw_only=True)
class TenantHead:
    """Where a tenant stands. One row, read at the start of every operation."""

    secret: bytes = field(repr=False)
    seq: int = 0
    hash: bytes = b""
    at: datetime
    size: int = 0
    """Records ever written, erased ones included."""
    revision: int = 0
    """Counts changes, also those that touch only the index."""
    epoch: int = 0
    """Changes when an index in memory can no longer catch up: after a restore, or a change of embedder."""
    embedder: str | None = None
    fingerprint: str | None = None
    policy: Policy = Policy()
    unscrubbed: bool = False
    """Erased bytes may still stand in the write-ahead log."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Project:
    """One place where a project is worked on. Rows that share a name are one project."""

    number: int = field(metadata=INTERNAL)
    name: str
    enabled: bool = True
    identity: Mapping[str, str] = field(default_factory=dict)
    """How to know its repository again."""


@dataclass(frozen=True, slots=True)
class RecordThread:
    """A conversation or a file, known by a keyed hash of its name, because the name is content."""

    number: int
    digest: bytes
    stamp: str | None = None
    """For a file, its size and times when it was last read."""


@dataclass(frozen=True, slots=True)
class Block:
    """The index of `size` consecutive records. Only `stet.search` can read the bytes."""

    first: int
    size: int
    words: bytes
    vectors: bytes


@dataclass(frozen=True, slots=True)
class KeyValue:
    """Bookkeeping that every process must share, such as a token's hash. It is outside the audit chain and is not
    erased, so neither its key nor its value may hold content."""

    kind: str
    key: str
    value: Mapping[str, Any] = field(default_factory=dict)
    """Plain JSON."""
    expires_at: datetime | None = None


@dataclass(frozen=True, slots=True)
class Insert:
    """A new record, with the salt of its hash in the audit chain."""

    record: Record
    salt: bytes


@dataclass(frozen=True, slots=True)
class SetState:
    """A change of a record's state."""

    record: Record
    """The record, in its new state."""
    known_at: datetime | None = None
    """When another store came to know it, if it is being imported."""


@dataclass(frozen=True, slots=True)
class Erase:
    """The erasure of a record."""

    record: Record
    """What stays of the record: no content."""


@dataclass(frozen=True, slots=True)
class AddLink:
    """A link to add."""

    link: Link


@dataclass(frozen=True, slots=True)
class RemoveLink:
    """A link to remove."""

    link: Link


@dataclass(frozen=True, slots=True)
class Event:
    """Something to audit that changes no record. Its data is never content."""

    op: str
    data: Mapping[str, Any]


Change = Insert | SetState | Erase | AddLink | RemoveLink | Event


@dataclass(frozen=True, slots=True, kw_only=True)
class Entry:
    """One step of the audit chain."""

    seq: int
    """Its number in the chain, from 1."""
    at: datetime
    channel: str
    op: str
    """What sort of step it is."""
    number: int | None = field(metadata=INTERNAL)
    """The store's own number for the record concerned."""
    data: str
    """JSON, exactly as it was hashed."""
    digest: bytes
    """For a record that was stored or erased, a commitment to its row."""
    hash: bytes

    @property
    def details(self) -> dict[str, Any]:
        """Return `data`, decoded."""
        details: dict[str, Any] = json.loads(self.data)
        return details
