"""Reads and safely replaces settings files that belong to other programs."""

import os
import stat
from contextlib import suppress
from pathlib import Path

from stet.disk import write_atomically
from stet.errors import InvalidInputError, StetError


def read(path: Path) -> bytes | None:
    """Return a file's bytes, or `None` if it does not exist."""
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise InvalidInputError(f"{path} is not a file. Move it aside, or name another with --settings.")
        return path.read_bytes()
    except FileNotFoundError:
        return None
    except OSError as error:
        raise InvalidInputError(f"{path} cannot be read ({error.strerror}). Check its path and permissions.") from None


def require_writable(path: Path) -> None:
    """Raise `InvalidInputError` if a file is read-only. Replacing it by a rename would get past its owner's wish."""
    nearest = next(place for place in (path, *path.parents) if place.exists())
    if not (nearest.stat().st_mode & stat.S_IWUSR and os.access(nearest, os.W_OK)):
        raise InvalidInputError(f"{nearest} is read-only. Make it writable, or name another file with --settings.")


def missing_folders(path: Path) -> list[Path]:
    """Return the folders above a path that do not exist yet."""
    return [folder for folder in path.resolve().parents if not folder.exists()]


def replace(path: Path, old: bytes | None, new: bytes | None) -> None:
    """Replace a file atomically, through any symlink, and only if it still holds `old`. `None` stands for no file."""
    real = path.resolve()
    try:
        if new is not None:
            real.parent.mkdir(parents=True, exist_ok=True)
            _swap(real, old, new)
        else:
            _require_unchanged(real, old)
            real.unlink(missing_ok=True)
    except OSError as error:
        raise StetError(f"{path} cannot be written ({error.strerror}). Check its permissions and free space.") from None
    if read(path) != new:
        raise StetError(f"{path} does not hold what was just written to it. Close the client, and try again.")


def _swap(real: Path, old: bytes | None, new: bytes) -> None:
    """Replace a file, keeping its owner and mode, unless another program has changed it meanwhile."""

    def publish(draft: Path, file: Path) -> None:
        if old is not None:
            held = file.stat()
            with suppress(AttributeError, PermissionError):
                os.chown(draft, held.st_uid, held.st_gid)
            draft.chmod(stat.S_IMODE(held.st_mode))
        _require_unchanged(file, old)
        draft.replace(file)

    write_atomically(real, new, durable=True, publish=publish)


def _require_unchanged(real: Path, old: bytes | None) -> None:
    if read(real) != old:
        raise StetError(f"Another program changed {real} just now, so it was left alone. Try again.")
