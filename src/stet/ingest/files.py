"""The one reader of people's text files, however their editor saved them."""

import codecs
import io
import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from stet.errors import InvalidInputError

_BYTE_ORDER_MARKS = {  # UTF-32's begins with UTF-16's, so it comes first
    codecs.BOM_UTF32_LE: "utf-32-le",
    codecs.BOM_UTF32_BE: "utf-32-be",
    codecs.BOM_UTF16_LE: "utf-16-le",
    codecs.BOM_UTF16_BE: "utf-16-be",
}
_CONTROLS = bytes([*range(7), *range(14, 26), *range(28, 32)])  # bell to return, end-of-file and escape occur in logs
_NOT_TEXT = re.compile("[\x00-\x06\x0e-\x19\x1c-\x1f\ufffd-\uffff]")
_UNDECODED = re.compile("[\udc80-\udcff]")
_AS_WINDOWS_1252 = {0xDC00 + byte: bytes([byte]).decode("cp1252", "replace") for byte in range(128, 256)}
_FOREIGN_RUN = re.compile(rb"[\x80-\xff]{4,}")
_SHORTEST_WITH_A_STRAY = 8  # bytes; a shorter file with one NUL is more likely UTF-16
_SAMPLE = 16_384
LONGEST_LINE = 64_000_000


def read_text(path: Path, *, limit: int) -> str:
    """The text of a file of at most `limit` bytes, with "\\n" line ends and no NUL or lone surrogate.

    UTF-8, UTF-16, UTF-32 and Windows-1252 are told apart by their bytes.
    """
    with refusing(path):
        return decoded(_read_bytes(path, limit))


def decoded(data: bytes) -> str:
    text = _decode(data).replace("\0", "").replace("\r\n", "\n").replace("\r", "\n")
    return text.lstrip("\ufeff").removesuffix("\x1a")


def as_text(file: IO[bytes]) -> IO[str]:
    """A stream of any size, in the encoding that its opening shows. What is read from it must be `mended`."""
    opening = file.read(_SAMPLE)
    file.seek(0)
    sample = _decode(opening)
    wide = (name for name in ("utf-16-le", "utf-16-be") if opening and opening.decode(name, "replace") == sample)
    if encoding := _marked_encoding(opening) or next(wide, None):
        return io.TextIOWrapper(file, encoding, "replace")
    return io.TextIOWrapper(file, "utf-8", "surrogateescape")


def mended(text: str) -> str:
    """With the bytes that were no UTF-8 read as Windows-1252, and without the marks that editors and crashes leave."""
    if not text.isascii():
        text = (text.translate(_AS_WINDOWS_1252) if _UNDECODED.search(text) else text).lstrip("\ufeff")
    return text.rstrip("\0\x1a")


def open_bytes(path: Path) -> IO[bytes]:
    with refusing(path):
        _require_regular(path)
        return path.open("rb")


@contextmanager
def refusing(path: Path | str) -> Iterator[None]:
    """Turns the trouble with a file into a refusal that names it."""
    try:
        yield
    except InvalidInputError:
        raise
    except OSError as error:
        cause = error.strerror or error
        raise InvalidInputError(f"Cannot read {_shown(path)}: {cause}. Check the path and access.") from error
    except UnicodeError as error:
        raise InvalidInputError(f"Cannot read {_shown(path)}: it is not UTF-8. Save it as UTF-8.") from error
    except ValueError as error:
        raise InvalidInputError(f"Cannot read {_shown(path)}: {error}.") from error


def too_large(limit: int) -> ValueError:
    return ValueError(f"it is larger than the limit of {limit:,} bytes. Split it")


def _marked_encoding(opening: bytes) -> str | None:
    return next((encoding for mark, encoding in _BYTE_ORDER_MARKS.items() if opening.startswith(mark)), None)


def _shown(path: Path | str) -> str:
    return str(path) if str(path).isprintable() else repr(str(path))


def _require_regular(path: Path) -> os.stat_result:
    """Checked before opening, which on a pipe would wait for a writer."""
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


def _decode(data: bytes) -> str:
    for mark, encoding in _BYTE_ORDER_MARKS.items():
        if data.startswith(mark) and _is_text(text := data[len(mark) :].decode(encoding, "replace")):
            return text
    narrow = data.removeprefix(codecs.BOM_UTF8).rstrip(b"\0")  # a crash can leave a file padded with zeros
    controls = len(narrow) - len(narrow.translate(None, _CONTROLS))
    strays = max(len(narrow) // 100, 1) if len(narrow) >= _SHORTEST_WITH_A_STRAY else 0
    is_narrow = controls <= strays and bool(narrow or not data.endswith(b"\0"))
    text = narrow.decode("utf-8", "surrogateescape")
    if is_narrow and not _UNDECODED.search(text):
        return text
    if (wide := _as_unmarked_utf16(data)) is not None:
        return wide
    if is_narrow:
        return _as_windows_1252(narrow, text)
    raise ValueError("it is a binary file. Save it as text")


def _is_text(text: str) -> bool:
    """Whether it has no more damage than a torn last character or a stray byte would do."""
    return _NOT_TEXT.subn("", text.rstrip("\0"))[1] <= 1 + len(text) // 100


def _as_unmarked_utf16(data: bytes) -> str | None:
    """Nearly any bytes decode as UTF-16, so it must also have the spaces, line ends or Latin letters of real text."""
    readings = [data.decode(encoding, "replace") for encoding in ("utf-16-le", "utf-16-be")]
    spaces, plain, text = max((sum(map(t.count, " \r\n")), len(t.encode("ascii", "ignore")), t) for t in readings)
    looks_written = spaces * 1000 >= len(text) or plain * 2 > len(text)
    return text if looks_written and text.strip("\0") and not _NOT_TEXT.search(text[:-1]) else None


def _as_windows_1252(data: bytes, as_utf8: str) -> str:
    undecoded = _UNDECODED.subn("", as_utf8)[1]
    sound = len(as_utf8) - len(as_utf8.encode("ascii", "ignore")) - undecoded
    if sound >= undecoded:  # UTF-8 with something pasted in, or cut off within a character
        return as_utf8.translate(_AS_WINDOWS_1252)
    # Western languages have an accent here and there. Whole words of high bytes are another code page.
    high = len(data) - len(data.decode("ascii", "ignore"))
    if (len(data) - len(_FOREIGN_RUN.sub(b"", data))) * 2 > high:
        raise ValueError("its encoding is not UTF-8, UTF-16 or Windows-1252. Save it as UTF-8")
    return data.decode("cp1252", "replace")
