"""Persistence, behind one narrow interface. Every transaction is bound to one tenant."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any, Protocol

from stet.model.changes import Block, Change, Entry, KeyValue, Project, RecordThread, TenantHead
from stet.model.queries import Selection
from stet.model.records import Link, Record, Relation, Status

SERVER_TENANT = ""
"""The tenant whose key-values are the server's tokens. No caller can name it."""

StateRow = tuple[int, Status, int | None, bool]
"""A record's number, status, end in ticks, and pin."""


class Reader(Protocol):
    """One consistent view. Its iterators are lazy, and end with the transaction."""

    def head(self) -> TenantHead | None:
        """Return the tenant's state, or None for a tenant that has never written."""

    def records(self, selection: Selection) -> Iterator[Record]:
        """Yield the records that a selection names."""

    def salted(self) -> Iterator[tuple[int, Record | None, bytes]]:
        """Yield every number for the audit, with its record (`None` if the row is not readable as one) and its salt."""

    def has_stray_content(self) -> bool:
        """Tell whether there is content that belongs to no record, and so that no erasure would reach."""

    def contents(self, holding: str = "", above: int = -1) -> Iterator[tuple[int, str]]:
        """Yield the number and the whole content of each record after `above`.

        ASCII ones that lack `holding` may be left out.
        """

    def states(self, after: int) -> list[StateRow]:
        """Return the state of each record that had it set after that entry of the chain."""

    def links(self, numbers: Collection[int] | None = None, relation: Relation | None = None) -> list[Link]:
        """Return the links with an end at one of these records, or all links, of one relation or any."""

    def lineage(self, number: int, *, later: bool) -> list[int]:
        """Return all that replaced this record, directly or in turn, or without `later` all that it replaced."""

    def entries(
        self, after: int = 0, ops: Collection[str] | None = None, numbers: Collection[int] | None = None
    ) -> Iterator[Entry]:
        """Yield the audit entries after that one, in order, for these operations and records or for all."""

    def blocks(self, after: int = -1, first: Collection[int] | None = None) -> Iterator[Block]:
        """Yield the index blocks that were written after that revision, or that begin at these records, in order."""

    def last_blocks(self) -> list[tuple[int, int]]:
        """Return the first number and the size of as many blocks as a merge may take in, in order."""

    def projects(self) -> list[Project]:
        """Return the rows of the tenant's projects, by number."""

    def threads(self, digest: bytes | None = None) -> list[RecordThread]:
        """Return the thread with that digest, or else every file that is being kept in sync."""

    def key_values(self, kind: str | None = None, key: str | None = None) -> list[KeyValue]:
        """Return the key-value entries that have not expired, by kind and then key.

        A tenant that has never written may have some.
        """

    def dump(self) -> Iterator[tuple[str, list[Any]]]:
        """Yield all of the tenant but its key-value entries, in batches for any store's `load`."""


class Writer(Reader, Protocol):
    """Holds the write lock, and reads its own writes. `put(head)` comes before a tenant's other writes."""

    def apply(self, changes: Sequence[tuple[Change, Entry]]) -> None:
        """Write each change with its audit entry."""

    def put(self, value: TenantHead | Project | Block | KeyValue) -> None:
        """Store a tenant's state, a project, an index block or a key-value entry.

        A block takes the place of those that it covers. An entry also clears away the tenant's expired ones.
        """

    def drop_key_value(self, kind: str, key: str) -> None:
        """Delete a key-value entry, if it is there."""

    def put_thread(self, digest: bytes, stamp: str | None) -> RecordThread:
        """Create the thread with that digest or set its stamp, and return it."""

    def load(self, table: str, batch: Sequence[Any]) -> None:
        """Insert one batch of another store's `dump`."""


class AllTenants(Protocol):
    """One transaction over every tenant."""

    def tenants(self) -> list[str]:
        """Return the name of every tenant, also of those that have only key-value entries."""

    def of(self, tenant: str) -> Writer:
        """Return one tenant's tables, which are good until the next are asked for."""


class Store(Protocol):
    """A database of any number of tenants."""

    @property
    def location(self) -> str:
        """Return the store's path, or its URL without the password."""

    @property
    def encrypted(self) -> bool:
        """Tell whether the store is encrypted with a key."""

    @property
    def scrubs(self) -> bool:
        """Tell whether `scrub` can succeed. If not, erasure is logical."""

    def read(self, tenant: str) -> AbstractContextManager[Reader]:
        """Open a consistent view of one tenant."""

    def write(self, tenant: str) -> AbstractContextManager[Writer]:
        """Open a transaction on one tenant, holding its write lock.

        It commits durably on a clean exit, and otherwise changes nothing.
        """

    def whole(self, *, write: bool = False) -> AbstractContextManager[AllTenants]:
        """Open one transaction over every tenant. With `write`, it keeps every other writer out."""

    def scrub(self, patience: float) -> bool:
        """Purge old copies of erased bytes, and clear `unscrubbed`. False if still blocked after so many seconds."""

    def indexing(self, *, wait: bool) -> AbstractContextManager[bool]:
        """Take the turn to embed a backlog, and yield whether this caller has it. One process has it at a time."""

    def tenants(self) -> list[str]:
        """Return the names of the tenants that have written."""

    def backup(self, target: Path) -> None:
        """Write a consistent copy of the store to a SQLite file."""

    def restoring(self, source: Path) -> AbstractContextManager["Store"]:
        """Yield a copy of a backup to work on. On a clean exit, it takes the place of all that this store holds."""

    def close(self) -> None:
        """Close every connection."""
