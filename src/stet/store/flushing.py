"""Making what was written outlast a power cut."""

import os
import sys
from contextlib import suppress


def flush_to_disk(descriptor: int) -> None:
    """Flush a file or a folder. On macOS, `fsync` alone leaves the data in the drive's own cache."""
    os.fsync(descriptor)
    if sys.platform == "darwin":
        import fcntl

        with suppress(OSError):  # a network's file system may not offer it
            fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
