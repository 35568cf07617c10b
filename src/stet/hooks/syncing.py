"""Syncs with the user's other machines from the warm process, so that no hook waits for it."""

import threading
from collections.abc import Callable

from stet.memory import Memory


class BackgroundSync:
    """Runs one sync at a time. A request that comes during one is served by another after it."""

    def __init__(self, log: Callable[[Exception], object]) -> None:
        self._log = log
        self._lock = threading.Lock()
        self._wanted: dict[str | None, Callable[[], Memory]] = {}
        self._thread: threading.Thread | None = None

    def request(self, tenant: str | None, ready: Callable[[], Memory]) -> None:
        """Have a tenant synced if it has a folder. `ready` returns its memory, once what was heard is stored."""
        with self._lock:
            self._wanted[tenant] = ready
            if self._thread is None:
                self._thread = threading.Thread(target=self._run, name="stet-sync", daemon=True)
                self._thread.start()

    def _run(self) -> None:
        while True:
            with self._lock:
                if not self._wanted:
                    self._thread = None
                    return
                _, ready = self._wanted.popitem()
            try:
                mem = ready()
                if mem.machines.status().folder:
                    mem.machines.sync()
            except Exception as error:
                self._log(error)
