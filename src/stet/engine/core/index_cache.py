"""Keeping each tenant's index in memory up to date, by reading only what has changed in the store."""

import struct
import threading
import time
from typing import Any
from weakref import WeakValueDictionary

from stet.errors import StoreFormatError
from stet.model.changes import TenantHead
from stet.search.indexing.index import Index
from stet.search.indexing.segments import Segment
from stet.store import Reader
from stet.text import clear_text_caches

_OVERHEAD = 50  # records that take as much memory as an empty index


class IndexCache:
    """One tenant's index in this process. Hold `lock` while using it."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.asked_at = time.monotonic()
        """When it last served a query or a write."""
        self.reset()

    def reset(self) -> None:
        """Empty the index, so that the next catch-up reads all of it."""
        self.index = Index()
        self.memo: dict[str, Any] = {}
        """For what is worked out from records' texts. An erasure empties it."""
        self._epoch: int | None = None
        self._revision, self._seq = -1, 0

    def catch_up(self, reader: Reader, head: TenantHead) -> None:
        """Read the index blocks and the states that have changed since the last call."""
        if (head.epoch, head.revision) == (self._epoch, self._revision):
            return
        if head.epoch != self._epoch or head.revision < self._revision:  # the second, after a database's failover
            self.reset()
        erased = self.index.erased
        try:
            for block in reader.blocks(after=self._revision):
                self.index.absorb(Segment.decode(block), head.size)
            self.index.set_state(reader.states(after=self._seq))
            if len(self.index) != head.size or sum(self.index.sizes) != head.size:
                raise ValueError("a block is missing")
        except BaseException as error:
            self.reset()
            if isinstance(error, ValueError | LookupError | OverflowError | struct.error):
                raise StoreFormatError("The store's index is damaged. Run `stet reindex` to rebuild it.") from error
            raise
        self._epoch, self._revision, self._seq = head.epoch, head.revision, head.seq
        if self.index.erased != erased:
            self.memo.clear()
            clear_text_caches()


class IndexCaches:
    """The cached index of each tenant. One that is evicted lives on while a call still uses it."""

    def __init__(self) -> None:
        self._held: dict[str, IndexCache] = {}
        self._alive: WeakValueDictionary[str, IndexCache] = WeakValueDictionary()
        self._lock = threading.Lock()

    def of(self, tenant: str) -> IndexCache:
        """Return a tenant's cached index, which is created on first use."""
        if (index_cache := self._held.get(tenant)) is None:
            with self._lock:
                index_cache = self._held[tenant] = self._alive.setdefault(tenant, IndexCache())
        return index_cache

    def used_within(self, seconds: float) -> list[str]:
        """Return the tenants that were read or written within so many seconds."""
        since = time.monotonic() - seconds
        return [tenant for tenant, index_cache in self._held.copy().items() if index_cache.asked_at > since]

    def trim(self, most: int, *, but_for: str) -> None:
        """Let go of those that were asked least lately, until the others hold at most so many records."""
        held = 0
        for place, (tenant, index_cache) in enumerate(
            sorted(self._held.copy().items(), key=lambda it: -it[1].asked_at)
        ):
            held += max(len(index_cache.index), _OVERHEAD)
            if place and held > most and tenant != but_for:
                self._held.pop(tenant, None)

    def clear(self) -> None:
        """Evict every tenant's index."""
        self._held.clear()
