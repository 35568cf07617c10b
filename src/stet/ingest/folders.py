"""Walks a folder as its owner sees it: without what is hidden, generated or ignored."""

import os
import re
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from stet.errors import InvalidInputError
from stet.ingest.files import read_text
from stet.ingest.repository import Repository, storable

if TYPE_CHECKING:
    from pathspec import GitIgnoreSpec

IGNORE_FILES = (".gitignore", ".stetignore")
DEEPEST = 64
_GENERATED = frozenset({"node_modules", "__pycache__", "site-packages"})
_BACKUP_FOLDERS = frozenset({
    ".trash", "trash", "_trash", "recently deleted", ".recycle", "#recycle", "$recycle.bin", ".stversions",
    "ai_rules_backups", "logseq/bak", "logseq/version-files",
})  # fmt: skip
HIDDEN, IGNORED = "hidden or generated files and folders", "ignored files and folders"
BACKUPS, LINKS = "backups and trash", "links to folders"
_LARGEST_IGNORE_FILE = 1_000_000
Rules = tuple[tuple[str, "GitIgnoreSpec"], ...]
"""Each ignore file's folder and patterns, the outermost first."""


@dataclass(slots=True)
class Walk:
    """Iterates over the files below a folder, and notes what it left out. Links to folders are not followed."""

    root: Path
    is_sought: Callable[[str], bool] = lambda _: False
    """Names that are wanted even if they are hidden or ignored."""
    is_whole: Callable[[str], bool] = lambda _: False
    """Folders that are given as one, like a file."""
    unreadable: dict[str, str] = field(default_factory=dict)
    ignored: list[str] = field(default_factory=list)
    left_out: Counter[str] = field(default_factory=Counter)
    """By the reason. A folder counts once, since it is not looked into."""

    def __iter__(self) -> Iterator[os.DirEntry[str]]:
        return self._within(str(self.root), _inherited(self.root), 0)

    def give_up(self, path: str, reason: str | None) -> None:
        """Record that a path could not be read, and why."""
        self.unreadable[storable(path)] = f"{reason}."

    def _within(self, folder: str, rules: Rules, depth: int) -> Iterator[os.DirEntry[str]]:
        if depth > DEEPEST:
            return self.give_up(folder, f"It is nested more than {DEEPEST} folders deep")
        try:
            with os.scandir(folder) as listed:
                entries = sorted(listed, key=lambda entry: entry.name)
            rules += _rules_in(folder)
        except OSError as error:
            return self.give_up(folder, error.strerror)
        except InvalidInputError as error:  # what it would have kept out is unknown
            return self.give_up(folder, str(error).removesuffix("."))
        folders = []
        for entry in entries:
            if reason := self._why_left_out(entry, rules):
                self.left_out[reason] += 1
                if reason in (IGNORED, BACKUPS):
                    self.ignored.append(storable(entry.path))
            elif entry.is_dir(follow_symlinks=False) and not self.is_whole(entry.name):
                folders.append(entry.path)
            else:
                yield entry
        for path in folders:
            yield from self._within(path, rules, depth + 1)
        return None

    def _why_left_out(self, entry: os.DirEntry[str], rules: Rules) -> str | None:
        is_folder = entry.is_dir(follow_symlinks=False)
        if not self.is_sought(entry.name):
            if is_folder and is_backup(Path(entry.path).parent.name, entry.name):
                return BACKUPS
            if entry.name.startswith((".", "~$")) or (is_folder and entry.name in _GENERATED):
                return HIDDEN
            if rules and _is_ignored(f"{entry.path}/" if is_folder else entry.path, rules):
                return IGNORED
        is_linked_folder = entry.is_symlink() and os.path.isdir(entry.path)  # noqa: PTH112 (this never raises)
        return LINKS if is_linked_folder and not self.is_whole(entry.name) else None


def is_backup(parent: str, folder: str) -> bool:
    """Tell whether a folder is where a note-taking app or a file service keeps old and deleted copies."""
    return folder.lower() in _BACKUP_FOLDERS or f"{parent}/{folder}".lower() in _BACKUP_FOLDERS


def resolved(path: str | os.PathLike[str], what: str) -> Path:
    """Return the real path of a file or a readable folder, or raise an `InvalidInputError` that calls it `what`."""
    try:
        root = Path(path).expanduser().resolve(strict=True)
        if root.is_dir():
            os.scandir(root).close()
    except (OSError, RuntimeError, ValueError, TypeError) as error:
        cause = getattr(error, "strerror", None) or error
        raise InvalidInputError(f"The {what} at {str(path)!r} cannot be read ({cause}). Check the path.") from error
    return root


def _inherited(root: Path) -> Rules:
    """Return the ignore rules of the repository above a folder, unless they ignore the whole folder."""
    rules: Rules = ()
    if repository := Repository.enclosing(root):
        for folder in (folder for folder in reversed(root.parents) if folder.is_relative_to(repository.workspace)):
            with suppress(InvalidInputError, OSError):
                rules += _rules_in(str(folder))
    return () if _is_ignored(f"{root}/any name at all", rules) else rules


def _rules_in(folder: str) -> Rules:
    files = (Path(folder, name) for name in IGNORE_FILES)
    texts = [read_text(file, limit=_LARGEST_IGNORE_FILE) for file in files if file.is_file()]
    if not texts:
        return ()
    from pathspec import GitIgnoreSpec

    def is_sound(line: str) -> bool:
        with suppress(ValueError, re.error):  # like git, pass over a pattern that is malformed
            return GitIgnoreSpec.from_lines([line]) is not None
        return False

    lines = filter(is_sound, "\n".join(texts).split("\n"))
    return ((os.path.join(folder, ""), GitIgnoreSpec.from_lines(lines)),)  # noqa: PTH118


def _is_ignored(path: str, rules: Rules) -> bool:
    verdicts = (patterns.check_file(path[len(folder) :]).include for folder, patterns in reversed(rules))
    return next((verdict for verdict in verdicts if verdict is not None), False)
