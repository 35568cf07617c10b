"""A tenant's projects. Records keep the number that they were written under, so none of this rewrites one."""

from dataclasses import replace
from typing import Any

import numpy as np

from stet.engine.session import Session
from stet.engine.transaction import Snapshot, Transaction
from stet.errors import InvalidInputError, NotFoundError
from stet.model.results import ProjectSummary
from stet.search.segments import STATUS


def summaries(session: Session) -> list[ProjectSummary]:
    with session.read() as state:
        rows, index = state.reader.projects(), state.index
        counts = np.bincount(index["scope"][index["status"] < STATUS["superseded"]], minlength=len(rows) + 1)
    return [
        ProjectSummary(
            name=name,
            enabled=all(row.enabled for row in same),
            memories=int(sum(counts[row.number] for row in same)),
            paths=tuple(row.marks["path"] for row in same if "path" in row.marks),
        )
        for name in sorted({row.name for row in rows} - {""})
        for same in [[row for row in rows if row.name == name]]
    ]


def rename(session: Session, name: str, new: str, *, merge: bool) -> None:
    session.require_person("merge projects" if merge else "rename a project")
    with session.write() as tx:
        if merge:
            numbers_of(tx, new)
        elif any(row.name == new for row in tx.reader.projects()):
            raise InvalidInputError(f"There is a project {new!r} already. Choose another name, or merge the two.")
        _change(tx, name, name=new)


def switch(session: Session, name: str | None, *, enabled: bool) -> None:
    session.require_person("switch a project on or off")
    with session.write() as tx:
        if name is None and tx.scope.name is None:
            raise InvalidInputError("This is the global scope, and not a project. Name the project.")
        if name in (None, tx.scope.name):
            tx.home()
        _change(tx, name or tx.scope.name or "", enabled=enabled)


def blank(tx: Transaction, name: str) -> None:
    """Once all of a project is erased, its name and its paths go too."""
    _change(tx, name, name="", marks={})


def numbers_of(state: Snapshot, name: str) -> tuple[int, ...]:
    if numbers := tuple(row.number for row in state.reader.projects() if row.name == name):
        return numbers
    raise NotFoundError(f"The project {name[:60]!r} was not found. See `stet projects` for those that there are.")


def _change(tx: Transaction, project: str, /, **fields: Any) -> None:
    numbers = numbers_of(tx, project)
    tx.put_projects([replace(row, **fields) for row in tx.reader.projects() if row.number in numbers])
