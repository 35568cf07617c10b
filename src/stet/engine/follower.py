"""The index in memory, kept level with the store by reading only what has changed."""

import struct
import threading
import time
from collections.abc import Iterable
from typing import Any

from stet.errors import StoreFormatError
from stet.model.ledger import Head
from stet.search.index import Index
from stet.search.segments import Segment
from stet.store import Reader
from stet.text import forget_all


class Follower:
    """One a tenant in a process. Hold `lock` while using it."""

    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.asked_at = time.monotonic()
        """When it last answered a query."""
        self.is_resting = False
        """Its index was let go of, and nothing has needed it since."""
        self.reset()

    def reset(self) -> None:
        self.index = Index()
        self.memo: dict[str, Any] = {}
        """For what is worked out from records' texts. An erasure empties it."""
        self._epoch: int | None = None
        self._revision, self._seq = -1, 0

    def catch_up(self, reader: Reader, head: Head) -> None:
        if (head.epoch, head.revision) == (self._epoch, self._revision):
            return
        if head.epoch != self._epoch or head.revision < self._revision:  # the second, after a database's failover
            self.reset()
            self.asked_at, self.is_resting = time.monotonic(), False
        erased = self.index.erased
        try:
            for block in reader.blocks(after=self._revision):
                self.index.absorb(Segment.decode(block), head.size)
            self.index.restate(reader.states(after=self._seq))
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
            forget_all()


def trim(followers: Iterable[Follower], most: int) -> None:
    """Let go of the indexes that were asked least lately, until the others hold at most so many records."""
    held = 0
    for place, follower in enumerate(sorted(followers, key=lambda follower: -follower.asked_at)):
        held += len(follower.index)
        if place and held > most and follower.lock.acquire(blocking=False):
            follower.reset()
            follower.is_resting = True
            follower.lock.release()
