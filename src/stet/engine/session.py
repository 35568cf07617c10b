"""What every use case starts from: an open store, and who is asking, from where."""

import os
import threading
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field

from stet.config import Settings
from stet.engine.follower import Follower
from stet.engine.models import Models
from stet.engine.scope import Place, Scope, resolve
from stet.engine.transaction import Snapshot, Transaction
from stet.errors import NotPermittedError, StoreError
from stet.model.ledger import Head
from stet.model.records import Channel
from stet.model.times import from_ticks
from stet.store import Reader, Store

DEFAULT_TENANT = "default"
_UNWRITTEN = Head(secret=b"", at=from_ticks(0))


class Backend:
    """What the tenants of one open store share."""

    def __init__(self, store: Store, settings: Settings) -> None:
        self.store, self.settings, self.models = store, settings, Models(settings)
        self.closed = threading.Event()
        self._followers: dict[str, Follower] = {}

    def follower(self, tenant: str) -> Follower:
        return self._followers.get(tenant) or self._followers.setdefault(tenant, Follower())

    def tenants_in_use(self) -> list[str]:
        return list(self._followers)

    def close(self) -> None:
        self.closed.set()
        self.store.close()
        self._followers.clear()


@dataclass(frozen=True)
class Session:
    backend: Backend
    tenant: str
    place: Place
    channel: Channel
    _scopes: dict[tuple[int, int], Scope] = field(default_factory=dict, init=False)

    def head(self) -> Head:
        with self.backend.store.read(self.tenant) as reader:
            return reader.head() or _UNWRITTEN

    @contextmanager
    def read(self) -> Iterator[Snapshot]:
        follower = self.backend.follower(self.tenant)
        with follower.lock, self.backend.store.read(self.tenant) as reader:
            head = reader.head() or _UNWRITTEN
            yield Snapshot(reader, head, follower, self._scope(reader, head))
        if head.unscrubbed:
            self.scrub()

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """The index may take in what is not yet committed, so readers are kept from it until the commit."""
        follower = self.backend.follower(self.tenant)
        transaction = None
        with ExitStack() as until_committed:
            try:
                with self.backend.store.write(self.tenant) as writer:
                    until_committed.enter_context(follower.lock)
                    if (head := writer.head()) is None:
                        writer.put(head := Head(secret=os.urandom(32), at=_UNWRITTEN.at, epoch=new_epoch()))
                    scope = self._scope(writer, head)
                    yield (transaction := Transaction(writer, head, follower, scope, self.tenant, self.channel))
                    transaction.finish()
            except BaseException:
                if transaction and transaction.changed:
                    follower.reset()
                raise
        if transaction.head.unscrubbed:
            self.scrub()

    def scrub(self, patience: float = 0.0) -> bool:
        """Finish an erasure, whichever process began it. False while a reader, or a read-only disk, prevents it."""
        with suppress(StoreError):
            return self.backend.store.scrub(patience)
        return False

    def require_person(self, deed: str) -> None:
        if self.channel not in ("library", "cli"):
            raise NotPermittedError(f"Only a person may {deed}. Ask the user to do it, with the `stet` command.")

    def _scope(self, reader: Reader, head: Head) -> Scope:
        if self.place is None:
            return Scope()
        if (scope := self._scopes.get((head.epoch, head.revision))) is None:
            self._scopes.clear()
            scope = self._scopes[head.epoch, head.revision] = resolve(self.place, reader.projects())
        return scope


def new_epoch() -> int:
    return int.from_bytes(os.urandom(7))
