"""One connection, to plain SQLite or to SQLCipher, whose failures are `StoreError`s.

Both drivers bring their own current SQLite: before 3.51.3, a write that races a checkpoint could corrupt the file.
"""

import os
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import apsw

from stet.errors import MissingExtraError, StoreBusyError, StoreError, StoreFormatError

PATIENCE = 60.0
"""Seconds to wait for another writer."""

_BUSY, _LOCKED, _READONLY, _IOERR, _CORRUPT, _FULL, _CANTOPEN, _NOTADB = 5, 6, 8, 10, 11, 13, 14, 26
_SETTINGS = (
    "secure_delete = ON",
    "synchronous = FULL",
    "fullfsync = ON",  # on macOS, a plain fsync leaves the data in the drive's cache
    "temp_store = MEMORY",
    f"journal_size_limit = {8 << 20}",
)

Stamp = tuple[int, int, int]
_UNSETTLED: Stamp = (0, 0, 0)
"""Of a file that was written so lately that another write may leave its time as it is."""
_COARSEST_CLOCK = 2.0  # seconds, of a file system


class SQLiteConnection:
    """Threads take turns: a transaction holds the connection."""

    def __init__(self, path: Path, key: str | None) -> None:
        self.path, self.location, self._keyed = path, str(path), bool(key)
        self._key, self._real = key, Path(os.path.realpath(path))  # `resolve` raises on a loop of links
        self.is_writable = os.access(path, os.W_OK) and os.access(self._real.parent, os.W_OK)
        self._turn = threading.RLock()
        self._db: Any = None
        self._is_closed = False
        self._driver = apsw if key is None else _sqlcipher()
        self._failure = self._driver.Error
        self._frozen_at: Stamp | None = None
        with self.guarded():
            self._open()

    def _open(self) -> None:
        """Connect, in place of any earlier connection.

        A read-only store with no log to replay is read as frozen, without side files. They could not be made, or would
        be made read-only too and outlast the cause. SQLite then notices no change, so `transaction` looks for one.
        """
        frozen_at = None if self.is_writable else self._stamp()
        uri = self.path.absolute().as_uri() + ("?immutable=1" if frozen_at else "")
        self._frozen_at = None if self.is_writable else _UNSETTLED  # so that a failure below is tried again
        if self._key is None:
            self._db = apsw.Connection(uri, flags=apsw.SQLITE_OPEN_READWRITE | apsw.SQLITE_OPEN_URI)
        else:
            self._db = self._driver.connect(uri, uri=True, isolation_level=None, check_same_thread=False)
            self.run("PRAGMA cipher_log_level = NONE")
            if self._key:  # an empty key opens a plain file with SQLCipher, to encrypt it
                self.run(f"PRAGMA key = {quoted(self._key)}")
        self.wait_for_locks(PATIENCE)
        for setting in _SETTINGS:
            self.run(f"PRAGMA {setting}")
        self._frozen_at = frozen_at

    def _stamp(self) -> Stamp | None:
        """Return what any write to the file changes, or None if it has a log, which a writer keeps while it is open."""
        if Path(f"{self._real}-wal").exists():
            return None
        try:
            status = self._real.stat()
        except OSError:
            return _UNSETTLED
        is_recent = abs(time.time() - status.st_mtime) < _COARSEST_CLOCK
        return _UNSETTLED if is_recent else (status.st_ino, status.st_size, status.st_mtime_ns)

    def _reopen_if_changed(self) -> None:
        """Connect again if a file that is read as frozen may have changed."""
        if self._frozen_at and (self._frozen_at == _UNSETTLED or self._frozen_at != self._stamp()):
            self._open()

    def rows(self, sql: str, *parameters: object) -> Iterator[Any]:
        """Return a query's rows, one at a time."""
        rows: Iterator[Any] = iter(self._db.execute(sql, parameters))
        return rows

    def run(self, sql: str, *parameters: object) -> list[Any]:
        """Run one statement, and return all its rows."""
        return list(self._db.execute(sql, parameters))

    def value(self, sql: str, *parameters: object) -> Any:
        """Return the first column of a statement's first row, or None if it has no rows."""
        rows = self.run(sql, *parameters)
        return rows[0][0] if rows else None

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        """Run one statement for each row of parameters."""
        self._db.executemany(sql, rows)

    def wait_for_locks(self, seconds: float) -> None:
        """Set how long a statement waits for another process's lock."""
        self.run(f"PRAGMA busy_timeout = {int(seconds * 1000)}")

    def require_open(self) -> None:
        """Raise `StoreError` if the connection has been closed."""
        if self._is_closed:
            raise StoreError(f"{self.path} has been closed. Open it again with stet.open().")

    @contextmanager
    def guarded(self) -> Iterator[None]:
        """Hold the connection, and turn the driver's errors into ours."""
        with self._turn:
            self.require_open()
            try:
                yield
            except self._failure as error:
                raise self._explain(error) from error

    @contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[None]:
        """Run the block in a transaction, which commits on a clean exit and is otherwise rolled back."""
        with self.guarded():
            self._reopen_if_changed()
            self.run("BEGIN IMMEDIATE" if write else "BEGIN")
            try:
                yield
                self.run("COMMIT")
            except BaseException:
                with suppress(self._failure):  # on a full disk, SQLite has rolled back already
                    self.run("ROLLBACK")
                raise

    def enable_wal(self) -> None:
        """Switch the file to write-ahead logging. The switch ignores the busy timeout, so it is retried here."""
        deadline = time.monotonic() + PATIENCE
        while True:
            try:
                with self.guarded():
                    self.run("PRAGMA journal_mode = WAL")
                    return
            except StoreBusyError:
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.01)

    def close(self) -> None:
        """Close the connection, once any other thread's transaction has ended."""
        with self._turn:
            if not self._is_closed:
                with self.guarded():
                    self._db.close()
            self._is_closed = True

    def overwrite_with(self, source: "SQLiteConnection") -> None:
        """Replace all of this database with another, in one transaction that other processes see as any other."""
        with self.guarded():
            if self._keyed:
                source._db.backup(self._db)
            else:
                with self._db.backup("main", source._db, "main") as backup:
                    backup.step()

    def _explain(self, error: Exception) -> StoreError:
        """Return Stet's error, with a remedy, for one of the driver's."""
        code = (getattr(error, "result", None) or getattr(error, "sqlite_errorcode", 0)) & 0xFF
        path = self.path
        if code in (_BUSY, _LOCKED):
            return StoreBusyError(f"{path} is locked by another process, and nothing was changed. Try again.")
        if code == _NOTADB and self._keyed:
            return StoreFormatError(f"{path} does not open with this key, or is not encrypted. Check STET_KEY.")
        if code == _NOTADB:
            return StoreFormatError(f"{path} is not a Stet store. Name another file, or set STET_KEY if encrypted.")
        if code == _CORRUPT:
            return StoreFormatError(f"{path} is damaged. Move it aside, then run `stet restore` with a backup.")
        if code == _FULL:
            return StoreError(f"The disk that holds {path} is full, and nothing was changed. Free some space.")
        if code in (_READONLY, _CANTOPEN):
            return StoreError(f"{path} is read-only or cannot be opened. Check its permissions and its folder's.")
        if code == _IOERR:
            return StoreError(f"Reading or writing {path} failed ({error}). Check the disk and its free space.")
        return StoreError(f"SQLite failed on {path} ({error}). Run `stet audit` to check the store.")


def quoted(text: str) -> str:
    """Return an SQL string literal, for the pragmas that take no parameters."""
    return "'" + text.replace("'", "''") + "'"


def _sqlcipher() -> Any:
    """Return the SQLCipher driver. Raises `MissingExtraError` if it is not installed."""
    try:
        from sqlcipher3 import dbapi2
    except ImportError:
        raise MissingExtraError.of("An encrypted store", "encryption") from None
    return dbapi2
