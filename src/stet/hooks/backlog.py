"""Stores spooled captures in order, and lets a hook wait until recent ones are stored."""

import threading
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from stet.engine.capture.capture_writer import CaptureWriter
from stet.engine.capture.spool import Spool
from stet.memory import Memory
from stet.model.captures import Capture, Fields
from stet.model.results import Write


@dataclass(frozen=True)
class _Target:
    mem: Memory

    def add(self, items: Iterable[Mapping[str, Any]]) -> list[Write]:
        return self.mem.add(items)

    def notice(self, ids: list[str]) -> list[Write]:
        return self.mem.review.notice(ids)

    def log_injection(self, injection: Fields) -> None:
        self.mem.review.log_injection(**injection)


class Backlog:
    """The captures that wait in the spool, and the conversations that they belong to."""

    def __init__(
        self, store: str, key: str | None, memory_of: Callable[[Capture], Memory], own: Callable[[str], set[str]]
    ) -> None:
        """Open the spool of the store at that location, which `key` encrypts.

        `own` gives, for a conversation, the set that collects the ids of what was stored from it.
        """
        self.spool = Spool(store, key)
        self._capture_writer = CaptureWriter(
            self.spool,
            lambda capture: _Target(memory_of(capture)),
            lambda capture, ids: own(capture.conversation).update(ids),
        )
        self._progress = threading.Condition()
        self._unsettled: dict[str, float] = {}
        """The conversations that have something waiting, and since when."""

    def put(self, capture: Capture) -> None:
        """Add a capture to the spool. Hooks wait for it unless it holds only tool records or an injection."""
        self.spool.put(capture)
        if capture.transcript or any(turn.get("role") != "tool" for turn in capture.turns):
            self._expect(capture.conversation)

    def catch_up(self) -> bool:
        """Queue what killed or running conversations have said since their last hook. Return whether there is any."""
        behind = self.spool.catch_up()
        for capture in behind:
            self._expect(capture.conversation)
        return bool(behind)

    def drain(self, gives_way: Callable[[], bool]) -> None:
        """Store the waiting captures in order, until none is left or `gives_way` returns True."""
        while True:
            began = time.monotonic()
            if not self.spool.drain(self._capture_writer.store, gives_way):
                return
            with self._progress:
                self._unsettled = {name: since for name, since in self._unsettled.items() if since >= began}
                self._progress.notify_all()
                if not self._unsettled:
                    return

    def wait(self, patience: float, *, but_for: str | None = None) -> None:
        """Wait up to `patience` seconds for recent captures to be stored, except those of the conversation `but_for`.

        One that has waited long is held up, and is not waited for.
        """

        def is_settled() -> bool:
            recently = time.monotonic() - 5 * patience
            return all(name == but_for or since < recently for name, since in self._unsettled.items())

        with self._progress:
            self._progress.wait_for(is_settled, patience)

    @property
    def is_awaited(self) -> bool:
        """Return whether a capture waits that the next hook may have to know of."""
        return bool(self._unsettled)

    def take_over(self) -> None:
        """Have hooks wait for what an earlier process left, as if it had just been heard."""
        if self.spool.waiting():
            self._expect("")

    def _expect(self, conversation: str) -> None:
        with self._progress:
            self._unsettled[conversation] = time.monotonic()
