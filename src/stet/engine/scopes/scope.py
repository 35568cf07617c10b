"""Working out which of a tenant's projects a caller is in."""

import hashlib
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from stet.ingest.repository import Repository, storable
from stet.model.changes import Project
from stet.model.records import GLOBAL


class Everywhere:
    """Every project that is switched on, all at once. It is for reading: a write belongs to one project."""


EVERYWHERE = Everywhere()
ProjectRef = str | Repository | Everywhere | None
"""A project by its name or by its repository, all of them, or the global scope."""


@dataclass(frozen=True, slots=True)
class Scope:
    """The project that a caller is in, or the global scope."""

    name: str | None = None
    own: tuple[int, ...] = (GLOBAL,)
    """What a write here may revise. Empty for a project that has not been written to."""
    enabled: bool = True
    row: Project | None = None
    """What the next write must store, because the project is new or has moved."""
    workspace: Path | None = None
    """The checkout in hand, if the caller is in one on this machine."""

    @property
    def visible(self) -> tuple[int, ...]:
        """Return the numbers of the scopes that can be read from here: none if the project is switched off."""
        return tuple(dict.fromkeys((*self.own, GLOBAL))) if self.enabled else ()


def resolve(project_ref: ProjectRef, projects: list[Project]) -> Scope:
    """Return the scope for a project's name or repository. A new project's row is stored with its first write."""
    if project_ref is None:
        return Scope()
    if isinstance(project_ref, Everywhere):
        return Scope(own=(GLOBAL, *(project.number for project in projects if project.enabled)))
    unused = len(projects) + 1
    if isinstance(project_ref, str):
        name = _named(project_ref, projects)
        row = None if any(p.name == name for p in projects) else Project(number=unused, name=name)
    else:
        name, row = _recognise(project_ref, projects, unused)
    rows = [project for project in projects if project.name == name]
    own = [p.number for p in rows]
    erased = [project.number for project in projects if _was_named(project, name)]
    if erased and not own and row:  # writes go to the first, which must be a live row
        own = [row.number]
    workspace = project_ref.workspace if isinstance(project_ref, Repository) else None
    return Scope(name, (*own, *erased), all(p.enabled for p in rows), row, workspace)


def _was_named(project: Project, name: str) -> bool:
    """Tell whether a row is what is left of an erased project of that name."""
    trace = project.identity.get("was")
    return trace == trace_of(name, trace.split()[0]) if trace else False


def trace_of(name: str, salt: str) -> str:
    """Return a salted hash of an erased project's name. It keeps a re-import of the project's sources out."""
    return f"{salt} {hashlib.sha256(f'{salt} {name}'.encode()).hexdigest()[:32]}"


def _named(name: str, projects: list[Project]) -> str:
    """Return the project that a name stands for. The path of a folder that is gone stands for the one it was in."""
    if not Path(name).is_absolute() or any(project.name == name for project in projects):
        return name
    above = [p for p in projects if "path" in p.identity and Path(name).is_relative_to(p.identity["path"])]
    return max(above, key=lambda project: (len(project.identity["path"]), project.number)).name if above else name


def _recognise(repository: Repository, projects: list[Project], unused: int) -> tuple[str, Project | None]:
    """Return the name of a repository's project, and the row to store if the repository is new or has moved."""
    here = repository.whereabouts | {"settings": repository.settings_stamp}
    for project in projects:
        if here.items() <= project.identity.items() and project.identity.get("first"):
            return project.name, None
    identity = here | repository.lineage
    for project in sorted(projects, key=lambda project: -len(project.identity.items() & identity.items())):
        if _is_same_checkout(project, identity, repository):
            moved = Project(number=project.number, name=project.name, enabled=project.enabled, identity=identity)
            return project.name, None if moved == project else moved
    name = next((p.name for p in projects if _is_clone(p, identity)), None) or _fresh_name(repository.root, projects)
    return name, Project(number=unused, name=name, identity=identity)


def _is_same_checkout(project: Project, identity: dict[str, str], repository: Repository) -> bool:
    """Tell whether a project's row describes this very checkout, though it may have moved.

    Inodes are reused and do not cross file systems, and times are coarse, so no one mark is enough.

    Every repository that is made from a template has its first commit, so that counts only with the same remote.
    """
    same = {name for name, value in identity.items() if value not in ("", "0") and project.identity.get(name) == value}
    if (
        {"inode", "birth"} <= same
        or {"path", "birth"} <= same
        or (identity["birth"] == "0" and {"path", "inode"} <= same)
    ):
        return True
    if project.identity.get("remote", "") != identity["remote"]:
        return False
    if {"path", "first"} <= same:
        return True
    if not _is_gone(project):
        return False
    return "birth" in same or ("first" in same and (not repository.is_clone or _is_namesake(project, identity)))


def _is_clone(project: Project, identity: dict[str, str]) -> bool:
    """Tell whether a repository is another clone of a project's."""
    if "path" not in project.identity:  # it is known only from another machine, which may have no remote
        first, remote = project.identity.get("first"), project.identity.get("remote")
        return remote == identity["remote"] if remote and identity["remote"] else first == identity["first"]
    is_alike = all(identity[name] and project.identity.get(name) == identity[name] for name in ("first", "remote"))
    return is_alike and (not _is_gone(project) or _is_namesake(project, identity))


def _is_gone(project: Project) -> bool:
    """Tell whether a project's folder no longer exists."""
    return "path" in project.identity and not Path(project.identity["path"]).exists()


def _is_namesake(project: Project, identity: dict[str, str]) -> bool:
    """Tell a checkout that was cloned anew from a template's clones, which are named for neither it nor each other."""
    old, new = Path(project.identity["path"]).name.lower(), Path(identity["path"]).name.lower()
    return old == new or identity["remote"].rpartition("/")[2] in (old, new)


def _fresh_name(root: Path, projects: list[Project]) -> str:
    """Return an unused name for a new project, made from its folder's.

    A project that so far has only been named, and belongs to no folder, is taken over.
    """
    taken = {project.name for project in projects if project.identity}
    name = storable(Path(root.name.removesuffix(".git") or "root"))
    names = (name if n == 1 else f"{name}-{n}" for n in count(1))
    return next(fresh for fresh in names if fresh not in taken)
