"""Letting one process at a time work through a backlog."""

import os
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path


@contextmanager
def lease(store: Path, *, wait: bool) -> Iterator[bool]:
    """Whether it is this caller's turn. The lock is on the folder, so it needs no file and dies with its process.

    It only saves work: where there are no such locks, it is everyone's turn.
    """
    is_ours = True
    with ExitStack() as held:
        if sys.platform != "win32":
            import fcntl

            with suppress(OSError):
                folder = os.open(store.parent, os.O_RDONLY)
                held.callback(os.close, folder)
                try:
                    fcntl.flock(folder, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
                except BlockingIOError:
                    is_ours = False
        yield is_ours
