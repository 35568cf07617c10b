"""Work on a store's file as a whole."""

import glob
import os
import shutil
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path

from stet.errors import StoreBusyError, StoreError, StoreFormatError
from stet.store.flushing import flush_to_disk
from stet.store.sqlite import schema
from stet.store.sqlite.connection import Connection

_creating = threading.Lock()  # closing any descriptor of a file drops the whole process's locks on it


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


@contextmanager
def scratch_beside(path: Path) -> Iterator[Path]:
    """A new private file, of which nothing is left unless it is renamed."""
    sweep(path)
    folder = path.with_name(f"{path.name}.{os.urandom(4).hex()}.partial")
    create_private(scratch := folder / "store")
    try:
        with _claimed(folder):
            yield scratch
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def sweep(path: Path) -> None:
    """Remove the scratch copies of processes that were killed, which would outlive an erasure."""
    for folder in path.parent.glob(f"{glob.escape(path.name)}.{'[0-9a-f]' * 8}.partial"):
        with _claimed(folder) as is_abandoned:
            if is_abandoned:
                shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def _claimed(folder: Path) -> Iterator[bool]:
    """Whether its lock could be taken, which ends with the process. Windows has no such lock."""
    with ExitStack() as held:
        try:
            import fcntl

            held.callback(os.close, descriptor := os.open(folder, os.O_RDONLY))
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            is_ours = True
        except (ImportError, OSError):
            is_ours = False
        yield is_ours


def copy(source: Connection, target: Path, key: str | None) -> None:
    """One consistent state, without free pages, while others write."""
    with source.guarded():
        if not schema.format_of(source):
            raise StoreFormatError(f"{source.path} is empty, and not a Stet store. Name another file.")
        source.run("VACUUM INTO ?", target.absolute().as_uri())  # a path need not be valid text
    with closing(Connection(target, key)) as made:
        made.enable_wal()
    _sync(target)


def change_key(path: Path, old: str | None, new: str) -> None:
    """Write the store again under the new key, put that in its place, and overwrite the old file with zeros."""
    if not path.is_file():
        raise StoreError(f"There is no store at {path}. With STET_KEY set, a new one is encrypted from the start.")
    path = path.resolve()
    with ExitStack() as last, closing(Connection(path, old or "")) as db, scratch_beside(path) as scratch:
        _take_alone(db)
        former = last.enter_context(path.open("r+b"))
        with db.guarded():
            db.run("ATTACH ? AS fresh KEY ?", scratch.as_uri(), new)
            db.run("SELECT sqlcipher_export('fresh')")
            db.run(f"PRAGMA fresh.application_id = {schema.APPLICATION_ID}")
            db.run(f"PRAGMA fresh.user_version = {schema.format_of(db)}")
            db.run("DETACH fresh")
        with closing(Connection(scratch, new)) as made:
            made.enable_wal()
        _sync(scratch)
        scratch.replace(path)
        _sync(path.parent)
        for _ in range(0, os.fstat(former.fileno()).st_size, 1 << 20):
            former.write(bytes(1 << 20))
        former.flush()
        flush_to_disk(former.fileno())


def _take_alone(db: Connection) -> None:
    """A process that kept the old file open would write into the void."""
    try:
        with db.guarded():
            schema.format_of(db)
            db.wait_for_locks(2)
            db.run("PRAGMA locking_mode = EXCLUSIVE")
            db.run("BEGIN EXCLUSIVE")
            db.run("COMMIT")
            db.run("PRAGMA wal_checkpoint(TRUNCATE)")
    except StoreBusyError:
        raise StoreBusyError(f"Another process has {db.path} open, and nothing was changed. Close it first.") from None


def _sync(path: Path) -> None:
    with suppress(OSError):  # Windows opens no folder
        descriptor = os.open(path, os.O_RDONLY)
        try:
            flush_to_disk(descriptor)
        finally:
            os.close(descriptor)
