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
        """`None` for a tenant that has never written."""

    def records(self, selection: Selection) -> Iterator[Record]: ...

    def salted(self) -> Iterator[tuple[int, Record | None, bytes]]:
        """For the audit: every number, with its record (`None` if the row is not readable as one) and salt."""

    def has_stray_content(self) -> bool:
        """For the audit: whether there is content that belongs to no record, and so that no erasure would reach."""

    def contents(self, holding: str = "", above: int = -1) -> Iterator[tuple[int, str]]:
        """Each later record's number, and its content as one text. May leave out ASCII ones that lack `holding`."""

    def states(self, after: int) -> list[StateRow]:
        """The records whose state was set after that entry of the chain."""

    def links(self, numbers: Collection[int] | None = None, relation: Relation | None = None) -> list[Link]:
        """The links with an end at one of these records."""

    def lineage(self, number: int, *, later: bool) -> list[int]:
        """All that replaced this record, directly or in turn. Or else, all that it replaced."""

    def entries(
        self, after: int = 0, ops: Collection[str] | None = None, numbers: Collection[int] | None = None
    ) -> Iterator[Entry]: ...

    def blocks(self, after: int = -1, first: Collection[int] | None = None) -> Iterator[Block]:
        """The index blocks written after that revision, in order."""

    def last_blocks(self) -> list[tuple[int, int]]:
        """The first number and the size of as many blocks as a merge may take in, in order."""

    def projects(self) -> list[Project]: ...

    def threads(self, digest: bytes | None = None) -> list[RecordThread]:
        """The thread with that digest, or else every file that is being kept in sync."""

    def key_values(self, kind: str | None = None, key: str | None = None) -> list[KeyValue]:
        """Those that have not expired, by kind and then key. A tenant needs no head to have them."""

    def dump(self) -> Iterator[tuple[str, list[Any]]]:
        """All but the key-values, in batches for any store's `load`."""


class Writer(Reader, Protocol):
    """Holds the write lock, and reads its own writes. `put(head)` comes before a tenant's other writes."""

    def apply(self, changes: Sequence[tuple[Change, Entry]]) -> None: ...

    def put(self, value: TenantHead | Project | Block | KeyValue) -> None:
        """A block takes the place of those that it covers. A key-value also clears away the tenant's expired ones."""

    def drop_key_value(self, kind: str, key: str) -> None: ...

    def put_thread(self, digest: bytes, stamp: str | None) -> RecordThread: ...

    def load(self, table: str, batch: Sequence[Any]) -> None: ...


class AllTenants(Protocol):
    """One transaction over every tenant."""

    def tenants(self) -> list[str]:
        """Also those that have only key-values."""

    def of(self, tenant: str) -> Writer:
        """Good until the next is asked for."""


class Store(Protocol):
    @property
    def location(self) -> str: ...

    @property
    def encrypted(self) -> bool: ...

    @property
    def scrubs(self) -> bool:
        """Whether `scrub` can succeed. If not, erasure is logical."""

    def read(self, tenant: str) -> AbstractContextManager[Reader]: ...

    def write(self, tenant: str) -> AbstractContextManager[Writer]:
        """Commits durably on a clean exit, and otherwise changes nothing."""

    def whole(self, *, write: bool = False) -> AbstractContextManager[AllTenants]:
        """With `write`, it keeps every other writer out."""

    def scrub(self, patience: float) -> bool:
        """Purge old copies of erased bytes, and clear `unscrubbed`. False if still blocked after so many seconds."""

    def indexing(self, *, wait: bool) -> AbstractContextManager[bool]:
        """Whether it is this caller's turn to embed a backlog. One process has it at a time."""

    def tenants(self) -> list[str]: ...

    def backup(self, target: Path) -> None: ...

    def restoring(self, source: Path) -> AbstractContextManager["Store"]:
        """A copy of a backup to work on. On a clean exit, it takes the place of all that this store holds."""

    def close(self) -> None: ...
