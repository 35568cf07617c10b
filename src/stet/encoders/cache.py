"""The Hugging Face cache, found without importing its library, and what Stet derives and keeps in it."""

import hashlib
import os
from contextlib import suppress
from pathlib import Path

_QUICK_TO_HASH = 1 << 20


def downloads() -> Path:
    return _folder("HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE") or _home() / "hub"


def assets() -> Path:
    """Stet's own corner of the cache. All of it can be made again."""
    return (_folder("HF_ASSETS_CACHE", "HUGGINGFACE_ASSETS_CACHE") or _home() / "assets") / "stet"


def _home() -> Path:
    return _folder("HF_HOME") or (_folder("XDG_CACHE_HOME") or Path.home() / ".cache") / "huggingface"


def _folder(*variables: str) -> Path | None:
    value = next(filter(None, map(os.environ.get, variables)), None)
    return Path(os.path.expandvars(value)).expanduser() if value else None


def short_digest(*parts: object) -> str:
    return hashlib.sha256(ascii(parts).encode()).hexdigest()[:12]


def file_digest(file: Path) -> str:
    """The SHA-256 of a file. A large one is read again only when it has been touched."""
    stat = file.stat()
    if stat.st_size < _QUICK_TO_HASH:
        return hashlib.sha256(file.read_bytes()).hexdigest()
    note = f"digests/{short_digest(str(file.resolve()))}"
    state = f"{stat.st_ino} {stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
    noted_state, _, digest = read_note(note).rpartition(" ")
    if noted_state != state or len(digest) != 64:
        with file.open("rb") as stream:
            digest = hashlib.file_digest(stream, "sha256").hexdigest()
        write_note(note, f"{state} {digest}")
    return digest


def read_note(name: str) -> str:
    try:
        return (assets() / name).read_text("utf-8")
    except (OSError, ValueError):
        return ""


def write_note(name: str, text: str) -> None:
    """A note only saves work, so a read-only cache does without."""
    file = assets() / name
    draft = file.with_name(f"{file.name}.{os.urandom(4).hex()}")
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        draft.write_text(text, "utf-8")
        draft.replace(file)
