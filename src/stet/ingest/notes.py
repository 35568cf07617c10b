"""Finds the notes in a folder, and reads one as it would be stored."""

import os
import stat
from dataclasses import dataclass, field
from pathlib import Path

from stet.ingest.files import read_text
from stet.ingest.folders import Walk, resolved
from stet.ingest.pictures import without_pictures
from stet.model.checks import LARGEST_NOTE
from stet.text.secrets import cleaned

MARKDOWN = frozenset({".md", ".markdown", ".mdown", ".mdx"})
_SUFFIXES = (*MARKDOWN, ".txt", ".text", ".rst", ".org")


@dataclass(slots=True)
class NoteFiles:
    """The notes that were found under a folder, and the paths that were passed over."""

    root: Path
    stamps: dict[str, str] = field(default_factory=dict)
    """Each note, with what `stat` says of it. Any edit changes the stamp, and a rename keeps all but its last part."""
    unreadable: dict[str, str] = field(default_factory=dict)
    """Paths that could not be looked into, and why. What was known under them is kept."""
    ignored: list[str] = field(default_factory=list)


def listing(folder: str | os.PathLike[str]) -> NoteFiles:
    """Return the Markdown and text files under a folder, without hidden and ignored ones.

    A lone file is a folder of one.
    """
    root = resolved(folder, "notes")
    walk = Walk(root)
    found = NoteFiles(root, unreadable=walk.unreadable, ignored=walk.ignored)
    files = (entry.path for entry in walk if is_note(entry.name)) if root.is_dir() else [str(root)]
    for file in files:
        try:
            status = os.stat(file)  # noqa: PTH116 (a Path for each note would be half of a scan's time)
        except OSError as error:
            if not isinstance(error, FileNotFoundError):
                walk.give_up(file, error.strerror)
        else:
            if not stat.S_ISDIR(status.st_mode):
                found.stamps[file] = f"{status.st_mtime_ns} {status.st_size} {status.st_ino} {status.st_ctime_ns}"
    resolved(folder, "notes")  # if it was moved or unmounted meanwhile, its notes only seem deleted
    return found


def masked_text(path: Path) -> tuple[str, tuple[str, ...]]:
    """Return a note as it would be stored, and the kinds of credential in it.

    It is masked whole, so no cut can part one.
    """
    text, _ = without_pictures(read_text(path, limit=LARGEST_NOTE))
    return cleaned(text, keep_lines=True)


def is_note(name: str) -> bool:
    """Return whether a file's name is that of Markdown or plain text."""
    return name.lower().endswith(_SUFFIXES)
