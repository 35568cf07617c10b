"""One SQLite file in WAL mode, shared live by any number of processes."""

import os
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from stet.errors import StoreBusyError, StoreError
from stet.store.sqlite import schema
from stet.store.sqlite.connection import Connection
from stet.store.sqlite.tables import Tables

_creating = threading.Lock()  # closing any descriptor of a file drops the whole process's locks on it


class SQLiteStore:
    """Reads have a connection of their own, so that they never queue behind a write that waits for the lock."""

    def __init__(self, path: Path, key: str | None = None) -> None:
        self.path, self.location, self.encrypted = path, str(path), key is not None
        self._key, self._scrubbing = key, threading.Lock()
        self._scrubber: Connection | None = None
        self._writer = self._connect()
        try:
            schema.prepare(self._writer)
            self._reader = self._connect()
        except BaseException:
            self._writer.close()
            raise

    @contextmanager
    def read(self, tenant: str) -> Iterator[Tables]:
        with self._reader.transaction():
            yield Tables(self._reader, tenant)

    @contextmanager
    def write(self, tenant: str) -> Iterator[Tables]:
        with self._writer.transaction(write=True):
            yield Tables(self._writer, tenant)

    def scrub(self, patience: float) -> bool:
        """Freed space is zeroed as it is freed, so only the log is left. A later erasure keeps its own flag."""
        with self._scrubbing:
            db = self._scrubber = self._scrubber or self._connect()
        with db.guarded():
            db.wait_for_locks(patience)
            waiting = db.run("SELECT tenant, seq FROM tenants WHERE unscrubbed")
            if db.value("PRAGMA wal_checkpoint(TRUNCATE)"):
                return False
            with suppress(StoreBusyError), db.transaction(write=True):
                db.run_many("UPDATE tenants SET unscrubbed = 0 WHERE tenant = ? AND seq = ?", waiting)
            return True

    def backup(self, target: Path) -> None:
        create_private(target)
        with closing(self._connect()) as source, source.guarded():
            source.run("VACUUM INTO ?", str(target.absolute()))
        with closing(Connection(target, self._key)) as copy:
            copy.enable_wal()

    def close(self) -> None:
        for connection in filter(None, (self._scrubber, self._reader, self._writer)):
            connection.close()

    def _connect(self) -> Connection:
        create_private(self.path)
        # Where no -shm file can be made, a store that has no log to replay can still be read.
        frozen = not os.access(self.path.parent, os.W_OK) and not Path(f"{self.path}-wal").exists()
        return Connection(self.path, self._key, frozen=frozen)


def create_private(path: Path) -> None:
    """Create the file and its folder, if need be, for their owner's eyes only."""
    try:
        with _creating:
            if path.is_dir():
                raise StoreError(f"{path} is a folder. Name a file, such as {path / 'memory.db'}.")
            if not path.exists():
                path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
                with suppress(FileExistsError):
                    path.touch(mode=0o600, exist_ok=False)
    except OSError as error:
        raise StoreError(f"{path} cannot be created ({error.strerror}). Name a place that you can write to.") from error
