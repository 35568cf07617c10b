"""Finding the notes in a folder."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from stet.errors import InvalidInputError
from stet.ingest.files import read_text
from stet.ingest.repository import storable
from stet.model.checks import LARGEST_NOTE
from stet.text.secrets import drop_private, mask

MARKDOWN = frozenset({".md", ".markdown", ".mdown", ".mdx"})
_PLAIN = frozenset({".txt", ".text", ".rst", ".org"})
_GENERATED = frozenset({"node_modules", "__pycache__", "site-packages"})


@dataclass(slots=True)
class Listing:
    root: Path
    stamps: dict[Path, str] = field(default_factory=dict)
    """Each note, with what `stat` says of it. Any edit changes the stamp, and a rename keeps all but its last part."""
    unreadable: dict[str, str] = field(default_factory=dict)
    """Paths that could not be looked into, and why. What was known under them is kept."""


def listing(folder: str | os.PathLike[str]) -> Listing:
    """Every Markdown and text file under a folder, leaving out hidden ones. A lone file is a folder of one."""
    try:
        root = Path(folder).expanduser().resolve(strict=True)
        if root.is_dir():
            os.scandir(root).close()
    except (OSError, RuntimeError, ValueError, TypeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InvalidInputError(f"The notes at {str(folder)!r} cannot be read ({cause}). Check the path.") from error
    found = Listing(root)

    def give_up(error: OSError) -> None:
        found.unreadable[storable(Path(error.filename))] = f"{error.strerror}."

    files = [] if root.is_dir() else [root]
    for parent, folders, names in os.walk(root, onerror=give_up) if root.is_dir() else ():
        folders[:] = sorted(name for name in folders if not name.startswith(".") and name not in _GENERATED)
        files += [Path(parent, name) for name in sorted(names) if _is_note(name)]
    for file in files:
        try:
            status = file.stat()
        except OSError as error:
            if not isinstance(error, FileNotFoundError):
                give_up(error)
        else:
            found.stamps[file] = f"{status.st_mtime_ns} {status.st_size} {status.st_ino} {status.st_ctime_ns}"
    return found


def masked_text(path: Path) -> tuple[str, tuple[str, ...]]:
    """A note as it would be stored, and the kinds of credential in it. It is masked whole, so no cut can part one."""
    return mask(drop_private(read_text(path, limit=LARGEST_NOTE), keep_lines=True))


def _is_note(name: str) -> bool:
    return not name.startswith((".", "~$")) and Path(name).suffix.lower() in MARKDOWN | _PLAIN
