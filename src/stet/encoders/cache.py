"""Finds the Hugging Face cache without importing its library, and keeps in it what Stet derives from models."""

import hashlib
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from stet.disk import ORDINARY, write_atomically

_QUICK_TO_HASH = 1 << 20
_SEAL = "seal"


def downloads() -> Path:
    """Return the folder in which the hub's models are cached."""
    return _folder("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE") or _home() / "hub"


def assets() -> Path:
    """Return Stet's own folder in the cache. All that is in it can be made again."""
    return (_folder("HF_ASSETS_CACHE", "HUGGINGFACE_ASSETS_CACHE") or _home() / "assets") / "stet"


def _home() -> Path:
    return _folder("HF_HOME") or (_folder("XDG_CACHE_HOME") or Path.home() / ".cache") / "huggingface"


def _folder(*variables: str) -> Path | None:
    value = next(filter(None, map(os.environ.get, variables)), None)
    return Path(os.path.expandvars(value)).expanduser() if value else None


def short_digest(*parts: object) -> str:
    """Return twelve hex digits that stand for these values."""
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:12]


def file_digest(file: Path) -> str:
    """Return the SHA-256 of a file. A large one is read again only when it has been touched."""
    stat = file.stat()
    if stat.st_size < _QUICK_TO_HASH:
        return _hash(file)
    note = f"digests/{short_digest(str(file.resolve()))}"
    state = f"{stat.st_ino} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
    noted_state, _, digest = read_note(note).rpartition(" ")
    if noted_state != state or len(digest) != 64:
        digest = _hash(file)
        write_note(note, f"{state} {digest}")
    return digest


def derived(name: str, make: Callable[[Path], None]) -> Path:
    """Return a cached folder, which `make` fills if it is missing or damaged. It appears whole or not at all."""
    folder = assets() / name
    if _is_sealed(folder):
        return folder
    from tempfile import TemporaryDirectory

    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(dir=folder.parent) as scratch:
        draft = Path(scratch, "new")
        draft.mkdir()
        make(draft)
        (draft / _SEAL).write_text(" ".join(map(_hash, sorted(draft.iterdir()))))
        if not _is_sealed(folder):  # unless another process came first
            with suppress(OSError):
                folder.rename(Path(scratch, "old"))
            with suppress(OSError):
                draft.rename(folder)
    return folder


def _is_sealed(folder: Path) -> bool:
    with suppress(OSError, ValueError):
        files = sorted(file for file in folder.iterdir() if file.name != _SEAL)
        return (folder / _SEAL).read_text() == " ".join(map(file_digest, files))
    return False


def _hash(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def read_note(name: str) -> str:
    """Return the text of a small file in Stet's cache, or an empty string if it cannot be read."""
    try:
        return (assets() / name).read_text("utf-8")
    except (OSError, ValueError):
        return ""


def write_note(name: str, text: str) -> None:
    """Write a small file in Stet's cache. A note only saves work, so a read-only cache does without."""
    file = assets() / name
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(file, text.encode(), mode=ORDINARY)
