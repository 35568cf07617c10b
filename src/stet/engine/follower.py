"""The index in memory, kept level with the store by reading only what has changed."""

import struct
import threading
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
        if head.epoch != self._epoch:
            self.reset()
        erased = self.index.erased
        try:
            for block in reader.blocks(after=self._revision):
                self.index.absorb(Segment.decode(block), head.size)
            self.index.restate(reader.states(after=self._seq))
            if len(self.index) != head.size or sum(self.index.sizes) != head.size:
                raise ValueError("a block is missing")
        except BaseException as error:
            self.reset()
            if isinstance(error, ValueError | IndexError | KeyError | struct.error):
                raise StoreFormatError("The store's index is damaged. Run `stet reindex` to rebuild it.") from error
            raise
        self._epoch, self._revision, self._seq = head.epoch, head.revision, head.seq
        if self.index.erased != erased:
            self.memo.clear()
            forget_all()
