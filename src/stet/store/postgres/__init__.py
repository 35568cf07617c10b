"""One PostgreSQL database, shared live by any number of processes on any number of machines."""

import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from weakref import WeakValueDictionary

from stet.errors import StoreBusyError
from stet.store import copying
from stet.store.postgres import connection, schema
from stet.store.postgres.address import Address
from stet.store.postgres.connection import Pool, PostgresConnection
from stet.store.postgres.tables import FIND_HEAD, PostgresAllTenants, PostgresTables, choosing
from stet.store.sqlite import SQLiteStore, files

POOL = 8
"""Connections for reads, and as many for writes. They are opened as they are needed."""

_READ = "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY"
_WRITE = "BEGIN ISOLATION LEVEL READ COMMITTED"
_UNHURRIED = "SET LOCAL idle_in_transaction_session_timeout = 0"
_NEWCOMERS, _EMBEDDING = 0x53746574, 0x53746575  # kinds of advisory lock


class PostgresStore:
    """Reads have a pool of their own, so that they never queue behind writes that wait for a lock."""

    encrypted = False
    scrubs = False

    def __init__(self, url: str) -> None:
        address = Address.of(url)
        self.location = address.location
        self._readers, self._writers, self._chores = (Pool(address, size, schema.set_up) for size in (POOL, POOL, 4))
        self._turns: WeakValueDictionary[str, threading.Semaphore] = WeakValueDictionary()
        self._turns_lock = threading.Lock()
        with self.whole():  # so that a wrong URL fails here
            pass

    @contextmanager
    def read(self, tenant: str) -> Iterator[PostgresTables]:
        """Yield a consistent view of one tenant."""

        def begin(db: PostgresConnection) -> str:
            return f"{_READ}; {choosing(db, tenant)}; {FIND_HEAD}"

        with self._readers.transaction(begin, write=False) as (db, found):
            yield PostgresTables(db, tenant, found)

    @contextmanager
    def write(self, tenant: str) -> Iterator[PostgresTables]:
        """Yield a transaction on one tenant.

        The lock is the tenant's own row, so that entries are numbered in the order in which they commit.
        """

        def begin(db: PostgresConnection) -> str:
            return f"{_WRITE}; {choosing(db, tenant)}; {FIND_HEAD} FOR UPDATE"

        with self._turn(tenant), self._writers.transaction(begin, write=True) as (db, found):
            if not found:  # there is no row to lock yet
                lock = f"SELECT pg_advisory_xact_lock({_NEWCOMERS}, hashtext({schema.TENANT}))"
                found = db.script(f"{lock}; {FIND_HEAD} FOR UPDATE")
            yield PostgresTables(db, tenant, found)

    @contextmanager
    def whole(self, *, write: bool = False) -> Iterator[PostgresAllTenants]:
        """Yield one transaction over every tenant."""
        pool, begin = (self._writers, f"{_WRITE}; LOCK tenants IN EXCLUSIVE MODE") if write else (self._readers, _READ)
        with pool.transaction(lambda _: f"{begin}; {_UNHURRIED}", write=write) as (db, _):
            yield PostgresAllTenants(db)

    def scrub(self, patience: float) -> bool:
        """Return False, since old row versions cannot be purged from PostgreSQL's files."""
        return False

    @contextmanager
    def indexing(self, *, wait: bool) -> Iterator[bool]:
        """Yield whether this caller holds the advisory lock for embedding a backlog."""
        lock = f"pg_{'' if wait else 'try_'}advisory_xact_lock({_EMBEDDING}, 0)"
        begin = f"{_WRITE}; {_UNHURRIED}; SET LOCAL lock_timeout = 0; SELECT {lock}"
        with self._chores.transaction(lambda _: begin, write=False) as (_, found):
            yield wait or found[0][0]

    def tenants(self) -> list[str]:
        """Return the names of the tenants that have written."""
        with self.whole() as whole:
            return whole.with_heads()

    def backup(self, target: Path) -> None:
        """Write a copy as a SQLite file, which any Stet can open or restore."""
        with files.scratch_beside(target) as scratch:
            with closing(SQLiteStore(scratch)) as file, self.whole() as ours, file.whole(write=True) as theirs:
                copying.copy(ours, theirs)
            scratch.replace(target)

    @contextmanager
    def restoring(self, source: Path) -> Iterator[SQLiteStore]:
        """Yield a scratch copy of a backup, and then copy it over all that the database holds."""
        with SQLiteStore.staged(source, Path(tempfile.gettempdir(), "stet-restore"), None) as staged:
            yield staged
            with staged.whole() as theirs, self.whole(write=True) as ours:
                for tenant in ours.tenants():
                    ours.of(tenant).clear()
                copying.copy(theirs, ours)

    def close(self) -> None:
        """Close every pool of connections."""
        for pool in (self._readers, self._writers, self._chores):
            pool.close()

    @contextmanager
    def _turn(self, tenant: str) -> Iterator[None]:
        """Wait until this process's other writers to the tenant are done.

        They queue here, where they keep no connection from other tenants.
        """
        with self._turns_lock:
            turn = self._turns.setdefault(tenant, threading.Semaphore())
        if not turn.acquire(timeout=connection.PATIENCE):
            raise StoreBusyError(f"{self.location} is busy with another write, and nothing was changed. Try again.")
        try:
            yield
        finally:
            turn.release()
