"""Finds the git repository that a folder belongs to, and reads facts about it. Nothing is ever written into it."""

import os
import re
import subprocess
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

_URL = re.compile(r"^(?:\w+://)?(?:[^@/]*@)?|(?:\.git)?/*$")
_REMOTE = re.compile(r'^\[remote "origin"\][^[]*', re.MULTILINE)
_SUBMODULE = re.compile(r'^\s*path\s*=\s*"?(.+?)"?\s*$', re.MULTILINE)


@dataclass(frozen=True)
class Repository:
    """A git repository, as seen from one of its checkouts."""

    workspace: Path
    """The checkout that holds the folder. It may be a linked worktree."""
    git: Path
    common: Path
    """The git folder that all its worktrees share."""

    @classmethod
    def enclosing(cls, folder: Path | None = None) -> "Repository | None":
        """Return the repository that holds a folder. A submodule is part of the repository that lists it."""
        try:
            found = [
                repository for workspace in _holding_git(folder or Path.cwd()) if (repository := cls._at(workspace))
            ]
        except (OSError, ValueError):
            return None
        while len(found) > 1 and found[1]._lists(found[0]):
            del found[0]
        return found[0] if found else None

    @classmethod
    def _at(cls, workspace: Path) -> "Repository | None":
        git = workspace / ".git"
        if os.path.isfile(git):  # noqa: PTH113 (it does not raise where a parent cannot be read)
            git = (workspace / _line(git).removeprefix("gitdir: ")).resolve()
        if os.path.isfile(git / "HEAD"):  # noqa: PTH113
            return cls(workspace, git, Path(os.path.realpath(git / _line(git / "commondir"))))
        return None

    def _lists(self, inner: "Repository") -> bool:
        paths = _SUBMODULE.findall(_line(self.workspace / ".gitmodules"))
        return inner.workspace.relative_to(self.workspace).as_posix() in paths

    @property
    def root(self) -> Path:
        """Return the main checkout, or the git folder of a bare repository."""
        return self.common.parent if self.common.name == ".git" else self.common

    @cached_property
    def whereabouts(self) -> dict[str, str]:
        """Return the repository's path, inode and time of creation, which need no run of git.

        The time is that of `description`, which `git init` writes once and a move keeps.
        """
        description = self.common / "description"
        birth = description.stat().st_mtime_ns if description.exists() else 0
        return {"path": storable(self.root), "inode": str(self.common.stat().st_ino), "birth": str(birth)}

    @cached_property
    def lineage(self) -> dict[str, str]:
        """Return the first commit and the remote, without credentials. Each takes a run of git."""
        first = self._ask("rev-list", "--max-parents=0", "--first-parent", "HEAD")
        remote = _URL.sub("", self._ask("config", "--local", "--get", "remote.origin.url"))
        return {"first": first, "remote": remote.replace(":", "/").lower()}

    @property
    def settings_stamp(self) -> str:
        """Return a checksum that changes whenever the remote may have. It saves a run of git to see that it has not."""
        return f"{zlib.crc32(os.fsencode(''.join(_REMOTE.findall(_line(self.common / 'config'))))):08x}"

    @property
    def is_clone(self) -> bool:
        """Return whether the log opens with `git clone`, so that the first commit may be another project's too."""
        return "\tclone: " in _line(self.common / "logs/HEAD").partition("\n")[0]

    @property
    def branch(self) -> str | None:
        """Return the branch that is checked out, or `None` if HEAD is detached."""
        head = _line(self.git / "HEAD")
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else None

    @property
    def commit(self) -> str | None:
        """Return the hash of HEAD, or `None` if there is no commit or git cannot be run."""
        return self._ask("rev-parse", "--verify", "--quiet", "HEAD") or None

    def _ask(self, *arguments: str) -> str:
        command = ["git", f"--git-dir={self.git}", *arguments]
        try:
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=30, check=True)
        except (OSError, subprocess.SubprocessError):
            return ""
        return done.stdout.decode(errors="replace").strip()


def locate(folder: Path) -> Repository | str | None:
    """Return a folder's repository, or None for a folder that is plainly in none.

    A folder that is gone, or a worktree that has lost its repository, may have been any project's. So that it never
    stands for the global scope, its path is returned as a project's name.
    """
    if repository := Repository.enclosing(folder):
        return repository
    whole = Path(os.path.realpath(folder))
    for workspace in (whole, *whole.parents):
        if os.path.isfile(workspace / ".git"):  # noqa: PTH113
            main = Path(_line(workspace / ".git").removeprefix("gitdir: ")).parent.parent.parent
            return (main.is_absolute() and Repository._at(main)) or storable(workspace)
    return None if os.path.exists(whole) else storable(whole)  # noqa: PTH110


def worktree_of(folder: str, *, began_in: str) -> str:
    """Return the checkout that a conversation works in: the folder's, unless that is of another repository."""
    if not Path(began_in).is_absolute() or not os.path.isdir(began_in):  # noqa: PTH112
        return began_in
    home = Repository.enclosing(Path(began_in))
    if home is None:
        return storable(os.path.realpath(began_in))
    here = home if folder == began_in else Repository.enclosing(Path(folder))
    return storable(here.workspace if here and here.common == home.common else home.workspace)


def storable(path: str | Path) -> str:
    """Return a path as text that can be stored, even if its bytes are no UTF-8."""
    return os.fsencode(path).decode(errors="backslashreplace")


def _holding_git(folder: Path) -> Iterator[Path]:
    """Yield the folder and those above it that have a `.git`, the nearest first.

    Every hook asks this, and `pathlib` would take several times as long.
    """
    below, place = "", os.path.realpath(folder)
    while place != below:
        if os.path.exists(os.path.join(place, ".git")):  # noqa: PTH110, PTH118
            yield Path(place)
        below, place = place, os.path.dirname(place)  # noqa: PTH120


def _line(file: Path) -> str:
    try:
        return os.fsdecode(file.read_bytes()).strip()
    except OSError:
        return ""
