"""The environment that the guard would see in a project, for a caller who names it and does not stand in it."""

from pathlib import Path

from stet.engine.core.session import Session
from stet.engine.sources import source_checks
from stet.ingest.repository import Repository, storable


def of_project(session: Session) -> dict[str, str]:
    """Return what bindings are held against. A named project is taken to be in its checkout on this machine."""
    with session.read() as state:
        rows = [project for project in state.reader.projects() if project.name == state.scope.name]
        named = source_checks.located(state, {})
    checkout = None
    if isinstance(session.project_ref, str) and session.caller.may_read_files:
        checkout = _checkout([row.identity["path"] for row in rows if "path" in row.identity])
    return named | source_checks.environment(session, source_checks.seen_in(checkout) if checkout else None)


def _checkout(roots: list[str]) -> Repository | None:
    """Return the checkout that this process runs in, if it is the project's, or else the latest that still exists."""
    for folder in (None, *map(Path, reversed(roots))):
        repository = Repository.enclosing(folder) if folder is None or folder.is_dir() else None
        if repository and storable(repository.root) in roots:
            return repository
    return None
