"""Which git repository a folder belongs to. Nothing is ever written into it."""

import os
import re
import subprocess
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

_URL = re.compile(r"^(?:\w+://)?(?:[^@/]*@)?|(?:\.git)?/*$")


@dataclass(frozen=True)
class Repository:
    workspace: Path
    """The checkout that holds the folder. It may be a linked worktree."""
    git: Path
    common: Path
    """The git folder that all its worktrees share."""

    @classmethod
    def enclosing(cls, folder: Path | None = None) -> "Repository | None":
        try:
            start = (folder or Path.cwd()).resolve()
            for workspace in (start, *start.parents):
                git = workspace / ".git"
                if git.is_file():
                    git = (workspace / _line(git).removeprefix("gitdir: ")).resolve()
                if (git / "HEAD").is_file():
                    return cls(workspace, git, (git / _line(git / "commondir")).resolve())
        except OSError:
            pass
        return None

    @property
    def root(self) -> Path:
        """The main checkout."""
        return self.common.parent if self.common.name == ".git" else self.common

    @cached_property
    def whereabouts(self) -> dict[str, str]:
        """Quick to read. `description` is written once, by `git init`, and a move keeps its time."""
        description = self.common / "description"
        birth = description.stat().st_mtime_ns if description.exists() else 0
        return {"path": storable(self.root), "inode": str(self.common.stat().st_ino), "birth": str(birth)}

    @cached_property
    def lineage(self) -> dict[str, str]:
        """Its first commit and its remote, without credentials. These take a run of git each."""
        first = self._ask("rev-list", "--max-parents=0", "--first-parent", "HEAD")
        remote = _URL.sub("", self._ask("config", "--local", "--get", "remote.origin.url"))
        return {"first": first, "remote": remote.replace(":", "/").lower()}

    @property
    def branch(self) -> str | None:
        head = _line(self.git / "HEAD")
        return head.removeprefix("ref: refs/heads/") if head.startswith("ref: ") else None

    @property
    def commit(self) -> str | None:
        return self._ask("rev-parse", "--verify", "--quiet", "HEAD") or None

    def _ask(self, *arguments: str) -> str:
        command = ["git", f"--git-dir={self.git}", *arguments]
        try:
            done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=30, check=True)
        except (OSError, subprocess.SubprocessError):
            return ""
        return done.stdout.decode(errors="replace").strip()


def storable(path: str | Path) -> str:
    """The path as text that can be stored, even if its bytes are no UTF-8."""
    return os.fsencode(path).decode(errors="backslashreplace")


def _line(file: Path) -> str:
    try:
        return os.fsdecode(file.read_bytes()).strip()
    except OSError:
        return ""
