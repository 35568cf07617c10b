"""One SQLite file in WAL mode, shared live by any number of processes."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path

from stet.disk import file_lock
from stet.errors import StoreBusyError, StoreFormatError
from stet.store.sqlite import files, schema
from stet.store.sqlite.connection import SQLiteConnection
from stet.store.sqlite.tables import SQLiteAllTenants, SQLiteTables


class SQLiteStore:
    """Reads have a connection of their own, so that they never queue behind a write that waits for the lock."""

    scrubs = True

    def __init__(self, path: Path, key: str | None = None) -> None:
        self.path, self.location, self.encrypted = path, str(path), key is not None
        self._key, self._scrubbing = key, threading.Lock()
        self._scrubber: SQLiteConnection | None = None
        self._writer = self._connect()
        try:
            schema.prepare(self._writer)
            self._reader = self._connect()
        except BaseException:
            self._writer.close()
            raise

    @contextmanager
    def read(self, tenant: str) -> Iterator[SQLiteTables]:
        """Yield a consistent view of one tenant."""
        with self._reader.transaction():
            yield SQLiteTables(self._reader, tenant)

    @contextmanager
    def write(self, tenant: str) -> Iterator[SQLiteTables]:
        """Yield a transaction on one tenant, holding the file's write lock."""
        with self._writer.transaction(write=True):
            yield SQLiteTables(self._writer, tenant)

    @contextmanager
    def whole(self, *, write: bool = False) -> Iterator[SQLiteAllTenants]:
        """Yield one transaction over every tenant, on a connection of its own."""
        with closing(self._connect()) as db, db.transaction(write=write):
            yield SQLiteAllTenants(db)

    def indexing(self, *, wait: bool) -> AbstractContextManager[bool]:
        """Take the turn to embed a backlog, and yield whether this caller has it."""
        return file_lock(Path(f"{self.path}-lock"), wait=wait)

    def scrub(self, patience: float) -> bool:
        """Empty the write-ahead log of erased bytes, and return False if a reader blocks that.

        Freed space is zeroed as it is freed, so only the log is left. A later erasure keeps its own flag.
        """
        with self._scrubbing:
            self._reader.require_open()
            db = self._scrubber = self._scrubber or self._connect()
        files.sweep(self.path)
        with db.guarded():
            db.wait_for_locks(patience)
            waiting = db.run("SELECT tenant, seq FROM tenants WHERE unscrubbed")
            if db.value("PRAGMA wal_checkpoint(TRUNCATE)"):
                return False
            with suppress(StoreBusyError), db.transaction(write=True):
                db.run_many("UPDATE tenants SET unscrubbed = 0 WHERE tenant = ? AND seq = ?", waiting)
            return True

    def tenants(self) -> list[str]:
        """Return the names of the tenants that have written."""
        with self._reader.transaction():
            return [name for (name,) in self._reader.run("SELECT name FROM tenants ORDER BY tenant")]

    def backup(self, target: Path) -> None:
        """Write a consistent copy of the file, under the same key."""
        with files.scratch_beside(target) as scratch, closing(self._connect()) as source:
            files.copy(source, scratch, self._key)
            scratch.replace(target)

    @contextmanager
    def restoring(self, source: Path) -> Iterator["SQLiteStore"]:
        """Yield a scratch copy of a backup, and then write it over this store."""
        with self.staged(source, self.path, self._key) as staged:
            yield staged
            self._writer.overwrite_with(staged._writer)
        self.scrub(1)

    @classmethod
    @contextmanager
    def staged(cls, source: Path, beside: Path, key: str | None) -> Iterator["SQLiteStore"]:
        """Yield a scratch copy of a backup, as a store."""
        with files.scratch_beside(beside) as scratch:
            with closing(_connect(source, key)) as backup:
                files.copy(backup, scratch, key)
            with closing(cls(scratch, key)) as staged:
                yield staged

    def close(self) -> None:
        """Close every connection."""
        for connection in filter(None, (self._scrubber, self._reader, self._writer)):
            connection.close()

    def _connect(self) -> SQLiteConnection:
        """Return a new connection, creating the file if need be."""
        files.create_private(self.path)
        return _connect(self.path, self._key)


def _connect(path: Path, key: str | None) -> SQLiteConnection:
    """Return a connection to an existing file."""
    with suppress(OSError):
        if path.stat().st_size == 1:  # SQLite would take it for empty, and write over it
            raise StoreFormatError(f"{path} is not a Stet store. Name another file.")
    return SQLiteConnection(path, key)
