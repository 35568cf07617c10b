"""Lists the files that a path stands for: itself, or those in a folder or a ZIP, which is never unpacked to disk."""

import builtins
import io
import os
import time
import zipfile
import zlib
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import partial
from itertools import pairwise
from pathlib import Path
from typing import IO

from stet.errors import InvalidInputError
from stet.ingest import files
from stet.ingest.folders import BACKUPS, HIDDEN, Walk, is_backup
from stet.ingest.repository import storable

MOST_UNPACKED = 10_000_000_000  # bytes
MOST_MEMBERS = 200_000
MOST_PACKED_RATIO, _ALWAYS_UNPACKED = 100, 20_000_000
CLIENTS = frozenset({".claude", ".codex", ".cursor", ".gemini", ".hermes"})
_HISTORIES = frozenset({".specstory", ".aider.chat.history.md"})
_PACKED_ROLLOUT = ".jsonl.zst"  # Codex compresses its older sessions
RULE_FILES = frozenset({
    "claude.md", "claude.local.md", "agents.md", "agents.override.md", "gemini.md", ".cursorrules", "memory.md",
    "user.md",
})  # fmt: skip


def parts_of_path(name: str) -> list[str]:
    """Return the folders and the file name in a path, on any system."""
    return name.replace(os.sep, "/").split("/")


@dataclass(slots=True)
class Input:
    """One file to import, on disk or inside an archive."""

    name: str
    """Its path, which for a member of a ZIP goes on from the archive's."""
    size: int
    written: float
    """In seconds since 1970."""
    origin: str | Callable[[], IO[builtins.bytes]]
    """Its path on disk, or else what opens it."""
    _open: IO[builtins.bytes] | None = field(default=None, init=False)

    @property
    def suffix(self) -> str:
        """Return the file's extension in lower case, with its dot."""
        return os.path.splitext(self.name)[1].lower()  # noqa: PTH122 (a Path for each file would double a rescan)

    @property
    def path(self) -> Path | None:
        """Return the file's path on disk, or `None` if it is inside an archive."""
        return Path(self.origin) if isinstance(self.origin, str) else None

    @property
    def modified(self) -> datetime:
        """Return when the file was last written, but no later than now."""
        return datetime.fromtimestamp(min(max(self.written, 0), time.time()), UTC)

    @property
    def done(self) -> int:
        """Return how many bytes have been read so far."""
        return self._open.tell() if self._open and not self._open.closed else 0

    @contextmanager
    def bytes(self) -> Iterator[IO[builtins.bytes]]:
        """Open the file for reading bytes. Trouble with it becomes an `InvalidInputError` that names it."""
        outer = self._open
        opener = partial(files.open_bytes, Path(self.origin)) if isinstance(self.origin, str) else self.origin
        with files.refusing(self.name), _unpacking(), opener() as self._open:
            yield self._open
        self._open = outer

    @contextmanager
    def stream(self) -> Iterator[IO[str]]:
        """Open it as text. Its bytes are read once, so a file that grows meanwhile cannot change its encoding."""
        with self.bytes() as file:
            self._open = whole = io.BytesIO(file.read())
            with files.as_text(whole) as text:
                yield text

    def text(self, limit: int) -> str:
        """Return the file's whole text, or raise `InvalidInputError` if it has more than `limit` bytes."""
        with self.bytes() as file:
            if self.size > limit:
                raise files.too_large(limit)
            return files.decoded(file.read(limit))


@contextmanager
def inputs(root: Path, problems: list[str], left_out: Counter[str] | None = None) -> Iterator[Iterator[Input]]:
    """Give the files to read. What cannot be looked into is added to `problems`, and the rest counted in `left_out`."""
    left_out = Counter() if left_out is None else left_out
    with ExitStack() as archives:
        if root.is_dir() and not _is_table(root.name):
            yield _in_folder(root, archives, problems, left_out)
        else:
            yield _in_file(str(root), archives, left_out)


def _in_folder(root: Path, archives: ExitStack, problems: list[str], left_out: Counter[str]) -> Iterator[Input]:
    walk = Walk(root, _is_sought, _is_table, left_out=left_out)
    for entry in walk:
        try:
            yield from _in_file(entry.path, archives, left_out)
        except InvalidInputError as error:
            problems.append(str(error))
    problems += [f"{path}: {reason}" for path, reason in walk.unreadable.items()]


def _in_file(path: str, archives: ExitStack, left_out: Counter[str]) -> Iterator[Input]:
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        with files.refusing(path):
            raise
    if path.endswith(_PACKED_ROLLOUT):
        yield Input(storable(path), status.st_size, status.st_mtime, partial(_decompressed, Path(path), status.st_size))
        return
    if not path.lower().endswith(".zip"):
        yield Input(storable(path), status.st_size, status.st_mtime, path)
        return
    file = archives.enter_context(files.open_bytes(Path(path)))
    with files.refusing(path), _unpacking():
        archive = archives.enter_context(zipfile.ZipFile(file))
        members = _members(archive, status.st_size)
    for member in members:
        if reason := _why_left_out(member.filename):
            left_out[reason] += 1
            continue
        written = min(time.mktime((*member.date_time, 0, 0, -1)), status.st_mtime)
        yield Input(f"{storable(path)}/{member.filename}", member.file_size, written, partial(archive.open, member))


def _members(archive: zipfile.ZipFile, packed: int) -> list[zipfile.ZipInfo]:
    """Return an archive's files, once it is known to be safe to unpack.

    The sizes that it declares can be relied on: reading stops at them.
    """
    members = [member for member in archive.infolist() if member.filename and not member.is_dir()]
    size = sum(member.file_size for member in members)
    if len(members) > MOST_MEMBERS:
        raise ValueError(f"it has more than the limit of {MOST_MEMBERS:,} files. Unpack what you need of it")
    if size > _most_unpacked(packed):
        limit = f"{MOST_PACKED_RATIO} times its own size, and {MOST_UNPACKED:,} bytes"
        raise ValueError(f"it would unpack to {size:,} bytes, and the limit is {limit}. If you trust it, unpack it")
    if any(member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED) for member in members):
        raise ValueError("it is packed by another method than deflate, whose size cannot be limited. Unpack it")
    if any(member.flag_bits & 1 for member in members):
        raise ValueError("it is encrypted. Unpack it")
    return sorted(members, key=lambda member: member.filename)


def _most_unpacked(packed: int) -> int:
    return min(MOST_UNPACKED, max(_ALWAYS_UNPACKED, MOST_PACKED_RATIO * packed))


def _decompressed(path: Path, packed: int) -> IO[bytes]:
    import zstandard

    whole, limit = io.BytesIO(), _most_unpacked(packed)
    try:
        with files.open_bytes(path) as file:
            reader = zstandard.ZstdDecompressor().stream_reader(file, read_across_frames=True)
            while whole.tell() <= limit and (part := reader.read(1 << 20)):
                whole.write(part)
    except zstandard.ZstdError as error:
        raise ValueError(f"the archive is damaged ({error})") from error
    if whole.tell() > limit:
        raise ValueError(f"it would unpack to more than {limit:,} bytes. If you trust it, unpack it")
    whole.seek(0)
    return whole


def _is_sought(name: str) -> bool:
    return name in CLIENTS or name in _HISTORIES or name.lower() in RULE_FILES


def _why_left_out(member: str) -> str | None:
    names = [name for name in member.split("/") if name.strip(".")]
    if any(is_backup(parent, name) for parent, name in pairwise(["", *names[:-1]])):
        return BACKUPS
    is_hidden = any(name.startswith((".", "__MACOSX")) and not _is_sought(name) for name in names)
    return HIDDEN if is_hidden else None


@contextmanager
def _unpacking() -> Iterator[None]:
    try:
        yield
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise ValueError(f"the archive is damaged ({error}). Download it again") from error


def _is_table(name: str) -> bool:
    return name.endswith(".lance")
