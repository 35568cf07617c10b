"""Records what `stet init` changed, with backups, in a private folder for each file under `wired` in Stet's home."""

import hashlib
import json
import os
import shutil
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from stet import config
from stet.clients import files

_RECORD, _ORIGINAL, _PREVIOUS = "record.json", "original", "previous"


@dataclass(frozen=True, slots=True)
class WiredFile:
    """The record of one client's file that Stet has changed."""

    client: str
    role: str
    """The file's usual name, which tells it from the client's others."""
    path: str
    written: str
    """The digest of the file as Stet left it."""
    folders: list[str]
    """Those above it that Stet made."""

    @property
    def original(self) -> bytes | None:
        """Return the file's content as it would be without Stet, or `None` if it would not exist."""
        return files.read(folder(self.client, self.path) / _ORIGINAL)


def folder(client: str, path: str | Path) -> Path:
    """Return the folder that holds the record and the backups of a client's file."""
    return config.home().absolute() / "wired" / f"{client}-{digest(os.fsencode(path))[:12]}"


def digest(content: bytes | None) -> str:
    """Return the SHA-256 of a file's content, in hex. A missing file counts as empty."""
    return hashlib.sha256(content or b"").hexdigest()


def records() -> list[WiredFile]:
    """Return the record of every wired file, passing over any that cannot be read."""
    found = []
    for file in sorted(config.home().glob(f"wired/*/{_RECORD}")):
        with suppress(OSError, ValueError, TypeError):  # without it, Stet's entries are still known by their looks
            found.append(WiredFile(**json.loads(file.read_bytes())))
    return found


def note(client: str, role: str, path: Path, original: bytes | None, written: bytes | None) -> None:
    """Record that a file was wired.

    The record has its content without Stet, a digest of what was written, and the folders made for it.
    """
    made = {name for record in records() for name in record.folders} | set(map(str, files.missing_folders(path)))
    folders = [name for name in map(str, path.resolve().parents) if name in made]
    record = WiredFile(client, role, str(path), digest(written), folders)
    _keep(client, path, _ORIGINAL, original)
    _keep(client, path, _RECORD, json.dumps(asdict(record)).encode())


def back_up(client: str, path: Path, content: bytes | None) -> None:
    """Keep a copy of a file's content from just before a change."""
    if content is not None:
        _keep(client, path, _PREVIOUS, content)


def close(record: WiredFile, *, keep_backup: bool) -> None:
    """Delete a wired file's record, and the folders that were made for the file unless they now hold more."""
    for name in record.folders:
        with suppress(OSError):
            if [child.name for child in Path(name).iterdir()] == ["__pycache__"]:  # a plugin's, once it has run
                shutil.rmtree(Path(name, "__pycache__"))
            Path(name).rmdir()
    own = folder(record.client, record.path)
    (own / _RECORD).unlink(missing_ok=True)
    (own / _ORIGINAL).unlink(missing_ok=True)
    if not keep_backup:
        (own / _PREVIOUS).unlink(missing_ok=True)
    with suppress(OSError):
        own.rmdir()
        own.parent.rmdir()


def _keep(client: str, path: Path, name: str, content: bytes | None) -> None:
    own = folder(client, path)
    for level in (own.parent.parent, own.parent, own):  # a client's file may hold its keys
        level.mkdir(mode=0o700, parents=True, exist_ok=True)
    files.replace(own / name, files.read(own / name), content)
