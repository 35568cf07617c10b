"""Reads people's text files, however their editor saved them."""

import io
import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from stet.errors import InvalidInputError

LONGEST_LINE = 64_000_000
STRAY_MARKS = "\0\x1a\ufeff"
"""What crashes, old editors and joined files leave at the ends of lines."""


def read_text(path: Path, *, limit: int) -> str:
    """Return the text of a file of at most `limit` bytes, with "\\n" line ends and no NUL."""
    with refusing(path):
        return decoded(_read_bytes(path, limit))


def decoded(data: bytes) -> str:
    """Return a file's bytes as text that can be stored."""
    return as_text(io.BytesIO(data)).read().replace("\0", "").strip(STRAY_MARKS)


def as_text(file: io.BytesIO) -> IO[str]:
    """Return a stream of text, in the encoding that chardet finds for all of the bytes.

    Raises:
        ValueError: They are not text.
    """
    import chardet

    data, eras = file.getvalue(), chardet.EncodingEra.MODERN_WEB | chardet.EncodingEra.LEGACY_ISO
    encoding = chardet.detect(data, max_bytes=len(data) + 1, encoding_era=eras, prefer_superset=True)["encoding"]
    if encoding is None:
        raise ValueError("it is a binary file, or has many control characters. Save it as plain text")
    return io.TextIOWrapper(file, encoding, "replace")


def open_bytes(path: Path) -> IO[bytes]:
    """Open a regular file for reading bytes, or raise an `InvalidInputError` that names it."""
    with refusing(path):
        _require_regular(path)
        return path.open("rb")


@contextmanager
def refusing(path: Path | str) -> Iterator[None]:
    """Turn an `OSError` or a `ValueError` in the block into an `InvalidInputError` that names the file."""
    try:
        yield
    except InvalidInputError:
        raise
    except OSError as error:
        cause = error.strerror or error
        raise InvalidInputError(f"Cannot read {_shown(path)}: {cause}. Check the path and access.") from error
    except ValueError as error:
        raise InvalidInputError(f"Cannot read {_shown(path)}: {error}.") from error


def too_large(limit: int) -> ValueError:
    """Return the error for a file of more than `limit` bytes."""
    return ValueError(f"it is larger than the limit of {limit:,} bytes. Split it")


def _shown(path: Path | str) -> str:
    return str(path) if str(path).isprintable() else repr(str(path))


def _require_regular(path: Path) -> os.stat_result:
    """Return a file's status, or raise `ValueError` if it is no regular file.

    Opening a pipe would wait for a writer.
    """
    status = path.stat()
    if not stat.S_ISREG(status.st_mode):
        what = "a folder" if stat.S_ISDIR(status.st_mode) else "a device, pipe or socket"
        raise ValueError(f"it is {what}. Name a regular file")
    return status


def _read_bytes(path: Path, limit: int) -> bytes:
    status = _require_regular(path)
    if status.st_size <= limit:
        with open(path, "rb", opener=_without_waiting) as file:
            data = file.read(status.st_size + 1)
            if len(data) > status.st_size:  # it is growing, or does not know its size
                data += file.read(limit + 1 - len(data))
        if len(data) <= limit:
            return data
    raise too_large(limit)


def _without_waiting(path: str, flags: int) -> int:
    return os.open(path, flags | getattr(os, "O_NONBLOCK", 0))
