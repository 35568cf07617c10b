"""Recognising a project on another machine, where it has another number and may have another name."""

from collections.abc import Mapping
from itertools import count
from typing import Any

from stet.engine.core.transaction import Snapshot, Transaction
from stet.engine.scopes.remote_repository import Checkout
from stet.engine.sync.state import State
from stet.model.changes import Project
from stet.rules.audit import chain


def id_of(view: Snapshot, number: int) -> str:
    """Return the id under which this store tells others of a project. It outlasts a change of name."""
    return chain.keyed(view.head.secret, "sync project", number).hex()[:16]


def describe(view: Snapshot, state: State, number: int) -> dict[str, Any]:
    """Return what another machine needs to find its own row for a project. It holds no path."""
    rows = view.reader.projects()
    name = next(row.name for row in rows if row.number == number)
    same = [row for row in rows if row.name == name]
    numbers = {row.number for row in same}
    ids = [id_of(view, number), *(id for id, known in state.projects.items() if known in numbers)]
    identity = next((row.identity for row in same if row.identity.get("first")), {})
    first, remote = identity.get("first", ""), identity.get("remote", "")
    if not remote and any(row.name != name and row.identity.get("first") == first for row in rows):
        first = ""  # they were made from one template, so the first commit does not tell them apart
    return {"ids": ids, "name": name, "first": first, "remote": remote}


def match(tx: Transaction, state: State, theirs: Mapping[str, Any]) -> Project:
    """Return this store's row for another machine's project, and add one if there is none."""
    rows = [row for row in tx.reader.projects() if row.name]
    by_number = {row.number: row for row in rows}
    by_id = {id_of(tx, row.number): row for row in rows}
    by_id |= {id: by_number[number] for id, number in state.projects.items() if number in by_number}
    row = next((by_id[id] for id in theirs["ids"] if id in by_id), None) or _namesake_or_clone(rows, theirs)
    if row is None:
        taken = {row.name for row in rows}
        names = (theirs["name"] if n == 1 else f"{theirs['name']}-{n}" for n in count(1))
        identity = {mark: theirs[mark] for mark in ("first", "remote") if theirs[mark]}
        row = Project(
            number=len(tx.reader.projects()) + 1, name=next(n for n in names if n not in taken), identity=identity
        )
        tx.put_projects([row])
    state.projects |= {id: row.number for id in theirs["ids"] if id not in by_id}
    return row


def _namesake_or_clone(rows: list[Project], theirs: Mapping[str, Any]) -> Project | None:
    """Return the same repository if there is one, and else the project of that name unless it is another repository."""
    checkout = Checkout(theirs["name"], theirs["first"], theirs["remote"])
    clones = [row for row in rows if checkout.is_clone_of(row)]
    if clones:
        return min(
            clones, key=lambda row: (row.identity.get("remote", "") != checkout.remote, row.name != theirs["name"])
        )
    namesakes = [row for row in rows if row.name == theirs["name"]]
    is_another = checkout.first and any(row.identity.get("first") for row in namesakes)
    return namesakes[0] if namesakes and not is_another else None


def withheld(view: Snapshot, state: State) -> set[int]:
    """Return the numbers of the projects that are neither sent nor received: left out, or switched off."""
    rows = view.reader.projects()
    names = {row.name for row in rows if row.number in state.left_out or not row.enabled} - {""}
    return {row.number for row in rows if row.name in names}
