"""Asks git about paths that a checkout no longer has. The answers are cached until its index or HEAD changes."""

import os
import subprocess
from datetime import datetime
from pathlib import Path

from stet.ingest.repository import Repository
from stet.text import text_cache

_PATIENCE = 1.0  # seconds for one run of git


def were_committed(workspace: Path, paths: list[str], at: datetime) -> set[str]:
    """Return those of the paths that the last commit before a time had."""
    before = f"--before=@{int(at.timestamp())} +0000"
    commit = _git(workspace, "rev-list", "-1", "--first-parent", before, "HEAD").strip()
    listed = _git(workspace, "ls-tree", "-z", "--name-only", commit, "--", *paths) if commit else ""
    return {path for path in paths if any(f"{name}/".startswith(f"{path}/") for name in listed.split("\0"))}


def new_name(workspace: Path, path: str) -> str | None:
    """Return the name that a file or folder has now, if git takes it to have been renamed."""
    deleting = _git(workspace, "log", "-1", "--first-parent", "--format=%H", "--diff-filter=D", "--", path).strip()
    for base in ("HEAD", f"{deleting}^") if deleting else ("HEAD",):
        fields = _git(workspace, "diff-index", "--cached", "-z", "-M", "--name-status", "--diff-filter=R", base)
        parts = fields.split("\0")
        for old, new in zip(parts[1::3], parts[2::3], strict=False):
            rest = old.removeprefix(path)
            if f"{old}/".startswith(f"{path}/") and new.endswith(rest) and os.path.lexists(workspace / new):
                return new.removesuffix(rest) or None
    return None


def _git(workspace: Path, *arguments: str) -> str:
    repository = Repository.enclosing(workspace)
    if repository is None:
        return ""
    files = (repository.git / name for name in ("HEAD", "index", "logs/HEAD"))
    return _run(repository.git, tuple(file.stat().st_mtime_ns for file in files if file.exists()), arguments)


@text_cache(512)
def _run(git: Path, stamp: tuple[int, ...], arguments: tuple[str, ...]) -> str:
    command = ["git", f"--git-dir={git}", "--literal-pathspecs", *arguments]
    try:
        done = subprocess.run(
            command, cwd=git, stdin=subprocess.DEVNULL, capture_output=True, timeout=_PATIENCE, check=True
        )
    except (OSError, subprocess.SubprocessError):
        return ""
    return os.fsdecode(done.stdout)
