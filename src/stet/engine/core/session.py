"""The session that every use case starts from: an open store, and who is asking, from where."""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext, suppress
from dataclasses import dataclass, field, replace
from typing import Self

from stet.config import Settings
from stet.engine.core.index_cache import IndexCache, IndexCaches
from stet.engine.core.model_loader import ModelLoader
from stet.engine.core.transaction import Snapshot, Transaction
from stet.engine.scopes.remote_repository import Checkout
from stet.engine.scopes.scope import ProjectRef, Scope, resolve
from stet.errors import StoreError
from stet.model.changes import TenantHead
from stet.model.records import Channel
from stet.model.times import from_ticks
from stet.rules.access import Caller
from stet.store import Reader, Store, Writer

_UNWRITTEN = TenantHead(secret=b"", at=from_ticks(0))


class Backend:
    """What the tenants of one open store share."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self.store, self.settings, self.models = store, settings, ModelLoader(settings)
        self.closed = threading.Event()
        self.index_caches = IndexCaches()

    def index_cache(self, tenant: str) -> IndexCache:
        """Return a tenant's cached index."""
        return self.index_caches.of(tenant)

    def close(self) -> None:
        """Stop the background threads, close the store and drop the indexes."""
        self.closed.set()
        self.store.close()
        self.index_caches.clear()


@dataclass
class Pending:
    """Writes that wait for one commit. The lock is taken by the first, so that what is slow can be done before."""

    take_lock: Callable[[], Writer]
    writer: Writer | None = None
    transactions: list[Transaction] = field(default_factory=list)
    failure: BaseException | None = None
    """Of a write that was left half done, which no commit may follow."""

    def locked(self) -> Writer:
        """Return the writer, taking the write lock if this is the first write."""
        self.writer = self.writer or self.take_lock()
        return self.writer


@dataclass(frozen=True)
class Session:
    """One caller's access to one tenant and project of an open store."""

    backend: Backend
    caller: Caller
    project_ref: ProjectRef | Checkout = None
    pending: Pending | None = None
    """Set if the writes are all to be committed together, by whoever set it."""
    _scopes: dict[tuple[int, int], Scope] = field(default_factory=dict, init=False)

    @property
    def tenant(self) -> str:
        """Return the caller's tenant."""
        return self.caller.tenant

    @property
    def channel(self) -> Channel:
        """Return the channel through which the caller writes."""
        return self.caller.channel

    def for_tenant(self, tenant: str) -> Self:
        """Return the same session for another tenant."""
        return replace(self, caller=replace(self.caller, tenant=tenant))

    def for_project(self, project_ref: ProjectRef) -> Self:
        """Return the same session in another project."""
        return replace(self, project_ref=project_ref)

    def for_channel(self, channel: Channel) -> Self:
        """Return the same session on another channel."""
        return replace(self, caller=replace(self.caller, channel=channel))

    def close(self) -> None:
        """Close the store, for every session on it."""
        self.backend.close()

    def head(self) -> TenantHead:
        """Return the tenant's present state, which is empty if it has never written."""
        with self._reader() as reader:
            return reader.head() or _UNWRITTEN

    @contextmanager
    def read(self) -> Iterator[Snapshot]:
        """Yield a consistent snapshot of the tenant."""
        index_cache = self.backend.index_cache(self.tenant)
        with index_cache.lock, self._reader() as reader:
            head = reader.head() or _UNWRITTEN
            yield Snapshot(reader, head, index_cache, self._scope(reader, head), self.caller)
        if head.unscrubbed and not self.pending:
            self.scrub()

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """Yield a transaction, which commits when the block ends unless the session has pending writes."""
        with nullcontext(self.pending) if self.pending else self.committing() as pending:
            writer = pending.locked()
            head = writer.head()
            if head is None:
                head = TenantHead(secret=os.urandom(32), at=_UNWRITTEN.at, epoch=new_epoch())
                writer.put(head)
            index_cache, scope = self.backend.index_cache(self.tenant), self._scope(writer, head)
            tx = Transaction(writer, head, index_cache, scope, self.caller)
            pending.transactions.append(tx)
            try:
                yield tx
                tx.finish()
            except BaseException as error:
                pending.failure = error
                raise

    @contextmanager
    def committing(self, on_lock: Callable[[Writer], None] = lambda _: None) -> Iterator[Pending]:
        """Yield a group of writes that are committed together when the block ends.

        The index may take in what is not yet committed, so readers are kept from it until the commit.
        """
        index_cache = self.backend.index_cache(self.tenant)
        index_cache.asked_at = time.monotonic()

        def take_lock() -> Writer:
            writer = writing.enter_context(self.backend.store.write(self.tenant))
            until_committed.enter_context(index_cache.lock)
            on_lock(writer)
            return writer

        pending = Pending(take_lock)
        with ExitStack() as until_committed:
            try:
                with ExitStack() as writing:
                    yield pending
                    if pending.failure:
                        raise pending.failure
            except BaseException:
                if any(tx.changed for tx in pending.transactions):
                    index_cache.reset()
                raise
        if any(tx.head.unscrubbed for tx in pending.transactions):
            self.scrub()

    def scrub(self, patience: float = 0.0) -> bool:
        """Finish an erasure, whichever process began it. False while a reader, or a read-only disk, prevents it."""
        with suppress(StoreError):
            return self.backend.store.scrub(patience)
        return False

    def _reader(self) -> AbstractContextManager[Reader]:
        """Return the pending writer, so that its writes are seen, or else a new read transaction."""
        writer = self.pending.writer if self.pending else None
        return nullcontext(writer) if writer else self.backend.store.read(self.tenant)

    def _scope(self, reader: Reader, head: TenantHead) -> Scope:
        """Return the caller's scope, which is resolved once for each revision of the store."""
        if (project_ref := self.project_ref) is None:
            return Scope()
        if (scope := self._scopes.get((head.epoch, head.revision))) is None:
            self._scopes.clear()
            scope = (
                project_ref.scope(reader.projects())
                if isinstance(project_ref, Checkout)
                else resolve(project_ref, reader.projects())
            )
            self.caller.require_project(scope.name)
            self._scopes[head.epoch, head.revision] = scope
        return scope


def new_epoch() -> int:
    """Return a random epoch, which makes every process read the index afresh."""
    return int.from_bytes(os.urandom(7))
