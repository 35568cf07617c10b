"""Matching a repository on another machine to a project, so that every teammate's clone of it is the same project."""

from dataclasses import dataclass, replace
from itertools import count
from typing import Self

from stet.engine.scopes.scope import Scope, resolve
from stet.ingest.repository import Repository, storable
from stet.model.changes import Project


@dataclass(frozen=True, slots=True)
class Checkout:
    """What a repository says of itself to a server: nothing of its path but the folder's name."""

    folder: str
    first: str = ""
    remote: str = ""

    @classmethod
    def of(cls, repository: Repository) -> Self:
        """Return the description of a local repository that is sent to a server."""
        return cls(storable(repository.root.relative_to(repository.root.parent)), **repository.lineage)

    def scope(self, projects: list[Project]) -> Scope:
        """Return the scope of this repository's project, which is a new one if none of these is a clone of it."""
        known = sorted(
            filter(self.is_clone_of, projects), key=lambda project: project.identity.get("remote") != self.remote
        )
        scope = resolve(known[0].name if known else self._fresh_name(projects), projects)
        identity = {name: value for name, value in (("first", self.first), ("remote", self.remote)) if value}
        if not identity or any(identity.items() <= project.identity.items() for project in known):
            return scope
        row = Project(number=len(projects) + 1, name=scope.name or "", enabled=scope.enabled, identity=identity)
        return replace(scope, row=row)

    def is_clone_of(self, project: Project) -> bool:
        """Tell whether it is the project's repository.

        A shallow clone has another first commit, and a fork another remote, but of the same name.
        """
        first, remote = project.identity.get("first"), project.identity.get("remote")
        if self.remote and remote:
            return self.remote == remote or (self.first == first and _last(self.remote) == _last(remote))
        return bool(first) and self.first == first

    def _fresh_name(self, projects: list[Project]) -> str:
        """Return an unused name for a new project.

        It is the remote's, which teammates share whatever their folders are called.
        """
        name = _last(self.remote) or self.folder.removesuffix(".git") or "root"
        taken = {p.name for p in projects if p.identity.get("first") or p.identity.get("remote")}
        names = (name if n == 1 else f"{name}-{n}" for n in count(1))
        return next(fresh for fresh in names if fresh not in taken)


def _last(remote: str) -> str:
    """Return the last part of a remote's address, which is the repository's name."""
    return remote.rpartition("/")[2].strip()
