"""Find the project of a tool call, for clients that start the server outside the repository."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit
from urllib.request import url2pathname

from stet import config
from stet.errors import InvalidInputError, NotFoundError
from stet.ingest.repository import Repository, locate
from stet.memory import Memory

_NO_PROJECT = (
    "No project is open, so this used only the global memories, which all projects share. "
    "For a repository's own, pass its absolute path as folder in each call."
)


@dataclass(frozen=True, slots=True)
class Placed:
    """The memory that one call works in."""

    mem: Memory
    note: str = ""
    """What the reply must say about the project."""


class Workspace:
    """A store whose project is chosen at each call, unless the server was started for one project."""

    def __init__(self, mem: Memory, *, is_fixed: bool) -> None:
        self._mem, self._is_fixed = mem, is_fixed
        # A client that does not know its own variable leaves `${workspaceFolder}`, which is no absolute path.
        given = Path(config.variable("STET_WORKSPACE") or "").expanduser()
        self._given = given if given.is_absolute() else None
        self._started_in = None if is_fixed else Repository.enclosing()

    def needs_roots(self, folder: str | None) -> bool:
        """Return whether only the client's roots can tell the project. A home under git is seldom the one meant."""
        if self._is_fixed or folder or self._given:
            return False
        return self._started_in is None or self._started_in.workspace == Path.home().resolve()

    def place(self, folder: str | None, roots: Sequence[str]) -> Placed:
        """Return the memory of the call's folder, or else of the workspace, the roots or the working folder."""
        if self._is_fixed:
            if folder:
                raise InvalidInputError("This server's project is fixed, and nothing was done. Leave out folder.")
            return Placed(self._mem)
        if folder:
            return self._named(folder.strip())
        if self._given:
            return self._at(self._given)
        found = [repository for root in roots if (repository := _repository_of(root))]
        if len({repository.common for repository in found}) > 1:
            note = f"Several repositories are open. This used {found[0].workspace}; for another, pass it as folder."
            return Placed(self._mem.for_project(found[0].workspace), note)
        if found:
            return self._at(found[0].workspace)
        return Placed(self._mem, "" if self._started_in else _NO_PROJECT)

    def _named(self, folder: str) -> Placed:
        path = Path(folder).expanduser() if folder.startswith("~/") else Path(folder)
        if folder == "." and self._started_in and not self._given:
            return Placed(self._mem)
        if path.is_absolute() and _exists(path):
            return self._at(path)
        if folder in (project.name for project in self._mem.projects.list()):
            return Placed(self._mem.for_project(folder))
        raise NotFoundError(
            f"There is no folder or project {folder[:200]!r}, and nothing was done. "
            "Give the repository's absolute path, or the name of a project that has memories."
        )

    def _at(self, folder: Path) -> Placed:
        return Placed(self._mem.for_project(folder), "" if locate(folder) else _NO_PROJECT)


def _exists(path: Path) -> bool:
    try:
        return path.exists()
    except OSError:  # such as a name that is too long
        return False


def _repository_of(uri: str) -> Repository | None:
    parts = urlsplit(uri)
    host = "" if parts.netloc in ("", "localhost") else f"//{parts.netloc}"
    path = url2pathname(host + parts.path.replace("%3A", ":").replace("%3a", ":"))  # VS Code escapes a drive's colon
    return Repository.enclosing(Path(path))
