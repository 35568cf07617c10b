"""Creating, copying and re-encrypting a store's file as a whole."""

import glob
import os
import shutil
import sys
import threading
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from stet.disk import file_lock, flush_to_disk
from stet.errors import StoreBusyError, StoreError, StoreFormatError
from stet.store.sqlite import schema
from stet.store.sqlite.connection import SQLiteConnection

_REPLACES_OPEN_FILES = sys.platform != "win32"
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
    """Yield a new private file beside a path, of which nothing is left unless it is renamed."""
    sweep(path)
    folder = path.with_name(f"{path.name}.{os.urandom(4).hex()}.partial")
    scratch = folder / "store"
    create_private(scratch)
    try:
        with file_lock(folder / "lock", wait=False):
            yield scratch
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def sweep(path: Path) -> None:
    """Remove the scratch copies of processes that were killed, which would outlive an erasure."""
    for folder in path.parent.glob(f"{glob.escape(path.name)}.{'[0-9a-f]' * 8}.partial"):
        with file_lock(folder / "lock", wait=False) as is_abandoned:
            pass  # Windows cannot remove a lock's file while it is held
        if is_abandoned:
            shutil.rmtree(folder, ignore_errors=True)


def copy(source: SQLiteConnection, target: Path, key: str | None) -> None:
    """Copy one consistent state of a store to a file, without its free pages, while others write."""
    with source.guarded():
        if not schema.format_of(source):
            raise StoreFormatError(f"{source.path} is empty, and not a Stet store. Name another file.")
        source.run("VACUUM INTO ?", target.absolute().as_uri())  # a path need not be valid text
    with closing(SQLiteConnection(target, key)) as made:
        made.enable_wal()
    _sync(target)


def change_key(path: Path, old: str | None, new: str) -> None:
    """Write the store again under the new key, put that in its place, and overwrite the old file with zeros."""
    if not path.is_file():
        raise StoreError(f"There is no store at {path}. With STET_KEY set, a new one is encrypted from the start.")
    path = path.resolve()
    with (
        ExitStack() as last,
        closing(SQLiteConnection(path, old or "")) as db,
        scratch_beside(path) as scratch,
        ExitStack() as first,  # what lies in the scratch folder is closed before that is removed
    ):
        _take_alone(db)
        with db.guarded():
            db.run("ATTACH ? AS fresh KEY ?", scratch.as_uri(), new)
            db.run("SELECT sqlcipher_export('fresh')")
            db.run(f"PRAGMA fresh.application_id = {schema.APPLICATION_ID}")
            db.run(f"PRAGMA fresh.user_version = {schema.format_of(db)}")
            db.run("DETACH fresh")
        with closing(SQLiteConnection(scratch, new)) as made:
            made.enable_wal()
        _sync(scratch)
        if _REPLACES_OPEN_FILES:
            former: BinaryIO = last.enter_context(path.open("r+b"))
            scratch.replace(path)
        else:
            former = first.enter_context(_close_and_replace(db, path, scratch))
        _sync(path.parent)
        for _ in range(0, os.fstat(former.fileno()).st_size, 1 << 20):
            former.write(bytes(1 << 20))
        former.flush()
        flush_to_disk(former.fileno())


def _close_and_replace(db: SQLiteConnection, path: Path, scratch: Path) -> BinaryIO:
    """Replace the store where an open file cannot be replaced. Return the old file, opened by a second name."""
    former = scratch.with_name("former")
    try:
        former.hardlink_to(path)
    except OSError as error:
        raise StoreError(
            f"{path} is on a drive without hard links ({error.strerror}), and nothing was changed. Move it to NTFS."
        ) from error
    written_at = path.stat().st_mtime_ns
    db.close()
    if path.stat().st_mtime_ns != written_at:  # another process took the lock and wrote
        raise _in_use(path)
    try:
        scratch.replace(path)
    except PermissionError:
        raise _in_use(path) from None
    return former.open("r+b")


def _in_use(path: Path) -> StoreBusyError:
    """Return the error for a store that another process has open."""
    return StoreBusyError(f"Another process has {path} open, and nothing was changed. Close it first.")


def _take_alone(db: SQLiteConnection) -> None:
    """Lock every other process out of the store, and empty its log.

    A process that kept the old file open would write into the void.
    """
    try:
        with db.guarded():
            schema.format_of(db)
            db.wait_for_locks(2)
            db.run("PRAGMA locking_mode = EXCLUSIVE")
            db.run("BEGIN EXCLUSIVE")
            db.run("COMMIT")
            db.run("PRAGMA wal_checkpoint(TRUNCATE)")
    except StoreBusyError:
        raise _in_use(db.path) from None


def _sync(path: Path) -> None:
    """Flush a file or a folder to the disk, where the system allows it."""
    with suppress(OSError):  # Windows opens no folder
        descriptor = os.open(
            path, os.O_RDONLY if path.is_dir() else os.O_RDWR
        )  # Windows flushes only what it may write
        try:
            flush_to_disk(descriptor)
        finally:
            os.close(descriptor)
