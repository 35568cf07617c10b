"""Listing, renaming, merging and switching a tenant's projects.

Records keep their scope's number, so none is rewritten.
"""

import os
from dataclasses import replace
from typing import Any

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot, Transaction
from stet.engine.corrections import outdating
from stet.engine.scopes.scope import trace_of
from stet.engine.write import drafting
from stet.errors import InvalidInputError, NotFoundError
from stet.model.records import Link, Record
from stet.model.results import ProjectSummary
from stet.rules.corrections import revision
from stet.text.labels import same_key

_MERGED = "it has the same key, in a project that was merged"


def summaries(session: Session) -> list[ProjectSummary]:
    """Return each project with its switch, its number of memories and its paths, sorted by name."""
    with session.read() as state:
        rows, index = state.reader.projects(), state.index
        counts = index.count_by_scope(index.live())
    summaries = []
    for name in sorted({row.name for row in rows} - {""}):
        if not session.caller.has_project(name):
            continue
        same = [row for row in rows if row.name == name]
        summaries.append(
            ProjectSummary(
                name=name,
                enabled=all(row.enabled for row in same),
                memories=sum(counts.get(row.number, 0) for row in same),
                paths=tuple(row.identity["path"] for row in same if "path" in row.identity),
            )
        )
    return summaries


def rename(session: Session, name: str, new: str, *, merge: bool) -> None:
    """Rename a project, or with `merge` join it to the one that has the new name."""
    with session.write() as tx:
        if merge and name == new:
            raise InvalidInputError("A project cannot be merged into itself. Name another.")
        if merge:
            _settle_keys(tx, (*numbers_of(tx, name), *numbers_of(tx, new)))
        elif any(row.name == new for row in tx.reader.projects()):
            raise InvalidInputError(f"There is a project {new!r} already. Choose another name, or merge the two.")
        _change(tx, name, name=new)
        _rebind_prohibitions(tx, name, new)


def _rebind_prohibitions(tx: Transaction, name: str, new: str) -> None:
    """Replace each prohibition that is bound to a project's old name, which would otherwise stop holding."""
    for old in tx.select(scopes=None, forms=["prohibition"], statuses=["current"]):
        if old.binding.get("repository") == name:
            rebound = replace(old, id=drafting.new_id(), binding={**old.binding, "repository": new})
            tx.insert(rebound, scope=old.scope)
            tx.set_state(old, status="superseded", until=tx.now)


def _settle_keys(tx: Transaction, scopes: tuple[int, ...]) -> None:
    """Leave one value under each key that two merged projects share.

    The later holds, unless it is an agent's against a rule of the user's.
    """
    held: dict[str, list[Record]] = {}
    for record in tx.select(scopes=scopes, forms=["statement"], statuses=["current"]):
        if record.key:
            held.setdefault(same_key(record.key), []).append(record)
    for rivals in held.values():
        *olds, latest = sorted(rivals, key=lambda rival: (rival.at, rival.number))
        for old in (old for old in olds if old.scope != latest.scope):
            if revision.is_protected(old, latest):
                tx.add_link(Link(latest.number, "conflicts", old.number, _MERGED))
            else:
                outdating.retire(tx, old, latest, _MERGED)


def switch(session: Session, name: str | None, *, enabled: bool) -> None:
    """Switch a project on or off, by default the one in use."""
    with session.write() as tx:
        if name is None and tx.scope.name is None:
            raise InvalidInputError("This is the global scope, and not a project. Name the project.")
        if name in (None, tx.scope.name):
            tx.home()
        _change(tx, name or tx.scope.name or "", enabled=enabled)


def blank(tx: Transaction, name: str) -> None:
    """Remove the name and the paths of a project that has been erased whole."""
    _change(tx, name, name="", enabled=True, identity={"was": trace_of(name, os.urandom(8).hex())})


def numbers_of(state: Snapshot, name: str) -> tuple[int, ...]:
    """Return the scope numbers of a project, one for each checkout.

    Raises `NotFoundError` if there is no such project.
    """
    if numbers := tuple(row.number for row in state.reader.projects() if row.name == name):
        return numbers
    raise NotFoundError(f"The project {name[:60]!r} was not found. See `stet projects` for those that there are.")


def _change(tx: Transaction, project: str, /, **fields: Any) -> None:
    """Set these fields in each row of a project."""
    numbers = numbers_of(tx, project)
    tx.put_projects([replace(row, **fields) for row in tx.reader.projects() if row.number in numbers])
