"""Locking a file, writing one whole or not at all, and making a write outlast a power cut."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

PRIVATE, ORDINARY = 0o600, 0o666
"""Modes of a new file: for its owner only, or as the umask has it."""


@contextmanager
def file_lock(file: Path, *, wait: bool) -> Iterator[bool]:
    """Hold a lock between threads and processes. Yield False if another holds it and `wait` is off.

    The lock ends with its process. If its file cannot be made, as on a read-only or full disk, the caller goes ahead.
    """
    from filelock import FileLock, Timeout  # slow to import, and most commands take no lock

    with ExitStack() as held:
        is_free = True
        try:
            held.enter_context(FileLock(file, mode=PRIVATE, blocking=wait))
        except Timeout:
            is_free = False
        except OSError:
            pass
        yield is_free


def write_atomically(
    file: Path,
    data: bytes,
    *,
    mode: int = PRIVATE,
    durable: bool = False,
    draft: Path | None = None,
    publish: Callable[[Path, Path], object] = Path.replace,
) -> None:
    """Write a file so that no reader ever sees a part of it.

    Args:
        file: The file to make or replace. Its folder must exist.
        data: All that it is to hold.
        mode: Its permissions, which it has from the first byte on.
        durable: Flush the data to the disk before the file gets its name.
        draft: An unused path on the same drive, where the data is written first. By default, one beside the file.
        publish: Called with the finished draft and the file, to give the draft that name.

    Raises:
        OSError: It cannot be written. The file is as it was, and no draft is left.
    """
    draft = draft or file.with_name(f".stet-{os.urandom(8).hex()}")
    try:
        with open(draft, "xb", opener=lambda path, flags: os.open(path, flags, mode)) as opened:
            opened.write(data)
            if durable:
                opened.flush()
                flush_to_disk(opened.fileno())
        publish(draft, file)
    finally:
        draft.unlink(missing_ok=True)


def flush_to_disk(descriptor: int) -> None:
    """Flush a file or a folder. On macOS, `fsync` alone leaves the data in the drive's own cache."""
    os.fsync(descriptor)
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # a network's file system may not offer it
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
