"""Pooled connections to PostgreSQL, whose failures are `StoreError`s."""

import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from itertools import count
from typing import Any

import psycopg
from psycopg import errors
from psycopg.pq import TransactionStatus
from psycopg.sql import Literal

from stet.errors import InvalidInputError, StetError, StoreBusyError, StoreError, StoreFormatError
from stet.store.postgres.address import Address

PATIENCE = 60.0
"""Seconds to wait for another writer, or for a connection to come free."""

_PAGE = 1000
_IN_THE_WAY = (errors.LockNotAvailable, errors.DeadlockDetected, errors.SerializationFailure, errors.QueryCanceled)
# While connecting, libpq gives no SQLSTATE to tell these from an outage.
_REFUSED = re.compile(r"authentication|password|does not exist|pg_hba|permi|certificate|SSL was required|invalid", re.I)


class PostgresConnection:
    """One connection to PostgreSQL. A parameter is written `?`."""

    def __init__(self, address: Address) -> None:
        self.location = address.location
        self._cursors = count()
        try:
            self._db = psycopg.connect(**address.parameters, autocommit=True, prepare_threshold=1)
        except psycopg.Error as error:
            cause = " ".join(str(error).partition("\n")[0].rpartition("failed: ")[2].removeprefix("FATAL:").split())
            if _REFUSED.search(cause):
                raise StoreError(f"{self.location} cannot be opened ({cause}). Check the URL.") from None
            raise StoreBusyError(
                f"{self.location} cannot be reached ({cause}). Check that it runs, and try again."
            ) from None

    @property
    def is_lost(self) -> bool:
        """Tell whether the connection has been closed or broken."""
        return self._db.closed

    @property
    def is_idle(self) -> bool:
        """Tell whether the connection is open and in no transaction."""
        return self._db.info.transaction_status == TransactionStatus.IDLE

    def run(self, sql: str, *parameters: object) -> list[Any]:
        """Run one statement, and return all its rows."""
        return self._execute(sql, parameters, prepare=None)

    def rows(self, sql: str, *parameters: object) -> Iterator[Any]:
        """Yield a query's rows, a page at a time.

        Most results are short, and need no cursor. One that is opened ends with the transaction.
        """
        page = self.run(f"{sql} LIMIT {_PAGE}", *parameters)
        if len(page) < _PAGE:
            yield from page
            return
        name = f"rows_{next(self._cursors)}"
        self._execute(f"DECLARE {name} NO SCROLL CURSOR FOR {sql}", parameters)
        while True:
            page = self._execute(f"FETCH {_PAGE} FROM {name}")
            yield from page
            if len(page) < _PAGE:
                return

    def script(self, sql: str) -> list[Any]:
        """Run several statements in one round trip, and return the rows of the last."""
        try:
            cursor = self._db.execute(sql.encode(), prepare=False)
        except psycopg.Error as error:
            raise self._explain(error) from None
        while cursor.nextset():
            pass
        return cursor.fetchall() if cursor.rownumber is not None else []

    def quoted(self, text: str) -> str:
        """Return an SQL string literal, for a script, which takes no parameters."""
        return Literal(text).as_string(self._db)

    def commit(self, *, write: bool) -> None:
        """Commit, or raise an error that says whether a write may have been stored."""
        if self._db.info.transaction_status == TransactionStatus.INERROR:  # COMMIT would roll back without a word
            raise StoreError(f"A statement failed on {self.location}, and nothing was changed. Try again.")
        try:
            self._db.commit()
        except psycopg.Error as error:
            if write and self.is_lost:
                raise StoreBusyError(
                    f"The connection to {self.location} was lost during the commit, so the write may have been "
                    "stored. Try again: a statement, or a turn with a ref, is not stored twice."
                ) from None
            raise self._explain(error) from None

    def roll_back(self) -> None:
        """Roll back, ignoring any failure."""
        with suppress(psycopg.Error):
            self._db.rollback()

    def close(self) -> None:
        """Close the connection."""
        self._db.close()

    def _explain(self, error: psycopg.Error) -> StetError:
        """Return Stet's error, with a remedy, for one of the driver's.

        The server's detail is left out, since it may quote a row.
        """
        where, cause = self.location, error.diag.message_primary or type(error).__name__
        if self.is_lost:
            return StoreBusyError(f"The connection to {where} was lost, and nothing was changed. Try again.")
        is_graph_gone = isinstance(error, errors.UndefinedTable) and "graph_" in cause  # as by a reindex just now
        if isinstance(error, _IN_THE_WAY) or is_graph_gone:
            return StoreBusyError(f"{where} is busy ({cause}), and nothing was changed. Try again.")
        if isinstance(error, errors.ReadOnlySqlTransaction):
            return StoreError(f"{where} is read-only, as a replica is. Name the primary.")
        if isinstance(error, errors.DiskFull):
            return StoreError(f"The disk that holds {where} is full, and nothing was changed. Free some space.")
        if isinstance(error, errors.InsufficientPrivilege):
            return StoreError(f"The role may not do this in {where} ({cause}). Connect as the database's owner.")
        if isinstance(error, psycopg.DataError | errors.ProgramLimitExceeded):
            return InvalidInputError("PostgreSQL cannot hold one of these values. Shorten it, and remove any NUL.")
        if isinstance(error, errors.UndefinedTable | errors.UndefinedColumn | errors.DataCorrupted):
            return StoreFormatError(f"{where} is damaged ({cause}). Restore a backup into a new database.")
        return StoreError(f"PostgreSQL failed on {where} ({cause}). Run `stet audit` to check the store.")

    def _execute(self, sql: str, parameters: tuple[object, ...] = (), *, prepare: bool | None = False) -> list[Any]:
        """Run one statement and return its rows, raising Stet's errors for the driver's."""
        try:
            cursor = psycopg.RawCursor(self._db).execute(_numbered(sql), parameters, prepare=prepare, binary=True)
        except psycopg.Error as error:
            raise self._explain(error) from None
        return cursor.fetchall() if cursor.rownumber is not None else []


class Pool:
    """It connects in the caller's thread. So an outage is reported at once with its cause, and the first call after it
    succeeds, where `psycopg_pool` would wait out a timeout and then a back-off."""

    def __init__(self, address: Address, size: int, set_up: Callable[[PostgresConnection], None]) -> None:
        self._address, self._set_up = address, set_up
        self._room = threading.BoundedSemaphore(size)
        self._idle: list[PostgresConnection] = []
        self._is_closed = False

    @contextmanager
    def transaction(
        self, begin: Callable[[PostgresConnection], str], *, write: bool
    ) -> Iterator[tuple[PostgresConnection, list[Any]]]:
        """Yield a connection in a transaction, with the rows of the script that `begin` gives to start it."""
        if not self._room.acquire(timeout=PATIENCE):
            raise StoreBusyError(f"Every connection to {self._address.location} stayed in use. Try again.")
        try:
            db, found = self._begun(begin)
            try:
                yield db, found
                db.commit(write=write)
            finally:
                self._give_back(db)
        finally:
            self._room.release()

    def close(self) -> None:
        """Close the idle connections. A connection that is in use is closed when it comes back."""
        self._is_closed = True
        while db := self._take_idle():
            db.close()

    def _begun(self, begin: Callable[[PostgresConnection], str]) -> tuple[PostgresConnection, list[Any]]:
        """Return a connection on which the opening script has run, and its rows.

        Connections that died while idle, as in a restart, are passed over.
        """
        while True:
            if self._is_closed:
                raise StoreError(f"{self._address.location} has been closed. Open it again with stet.open().")
            used = self._take_idle()
            db = used or PostgresConnection(self._address)
            try:
                if not used:
                    self._set_up(db)
                return db, db.script(begin(db))
            except BaseException as error:
                is_stale = used and db.is_lost and isinstance(error, StoreBusyError)
                db.close()
                if not is_stale:
                    raise

    def _take_idle(self) -> PostgresConnection | None:
        """Return an idle connection, or None if there is none."""
        with suppress(IndexError):
            return self._idle.pop()
        return None

    def _give_back(self, db: PostgresConnection) -> None:
        """Return a connection to the pool, or close it if it cannot be rolled back."""
        if not db.is_idle:
            db.roll_back()
        if not db.is_idle:
            db.close()
            return
        self._idle.append(db)
        if self._is_closed:
            self.close()


@lru_cache(maxsize=256)
def _numbered(sql: str) -> bytes:
    """Return a statement with `$1`, `$2` and so on in place of each `?`."""
    places = count(1)
    return re.sub(r"\?", lambda _: f"${next(places)}", sql).encode()
