"""Following a memory's versions: which one holds, and which came before."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from stet.engine.core.transaction import Snapshot
from stet.model.reasons import Reason
from stet.model.records import GLOBAL, Record


def current_version(state: Snapshot, record: Record, holds: NDArray[Any] | None = None) -> int | None:
    """Return the number of the statement that stands in place of a retired or outdated record, or None.

    `holds` gives the records that were current at another time.
    """
    index = state.index
    key = None if _was_a_guess(state, record) else record.key
    numbers = index.labelled("key", key) if key else np.empty(0, np.intp)
    numbers = index.keep(numbers, scopes=[record.scope])
    numbers = _that_hold(state, numbers, holds)
    if not len(numbers):
        starts, later = _onward(state, record)
        numbers = _that_hold(state, np.array(sorted((starts | later) - {record.number}), np.intp), holds)
    return int(index.newest_first(numbers)[0]) if len(numbers) else None


def _was_a_guess(state: Snapshot, record: Record) -> bool:
    """Tell whether it took its key by a guess that was undone, so that the key's value is no correction of it."""
    if not record.key or record.until != record.at:
        return False
    links = state.reader.links([record.number], "replaces")
    return any(link.target == record.number and link.reason == Reason.REGRADED for link in links)


def _onward(state: Snapshot, record: Record) -> tuple[set[int], set[int]]:
    """Return the numbers of a record and of what it echoes, and the numbers of all that has replaced those."""
    starts = {record.number} | {link.target for link in state.reader.links([record.number], "echoes")}
    return starts, {number for start in starts for number in state.reader.lineage(start, later=True)}


def _that_hold(state: Snapshot, numbers: NDArray[Any], holds: NDArray[Any] | None) -> NDArray[Any]:
    """Return those of the records that are current statements."""
    is_current = state.index.matches(numbers, status="current") if holds is None else holds[numbers]
    return state.index.keep(numbers[is_current], form="statement")


def versions(state: Snapshot, record: Record) -> list[Record]:
    """Return every version of a memory, oldest first. An echo is no version, but leads to those of what it echoed."""
    starts, later = _onward(state, record)
    ends = {*starts, *sorted(later)[-1:]}  # the last may have replaced others too
    found = state.fetch(starts | later | {number for end in ends for number in state.reader.lineage(end, later=False)})
    for key in {version.key for version in found.values() if version.key}:
        found |= {
            r.number: r for r in state.select(numbers=state.index.labelled("key", key), scopes=_kin(state, record))
        }
    echoes = {link.source for link in state.reader.links(found, "echoes")}
    kept = [version for version in found.values() if version.number not in echoes or version.form != "statement"]
    return sorted(kept, key=lambda version: (version.at, version.number))


def _kin(state: Snapshot, record: Record) -> tuple[int, ...]:
    """Return the scopes of a record's own project, also where all projects are looked at together."""
    projects = state.reader.projects() if record.scope != GLOBAL else []
    names = {project.name for project in projects if project.number == record.scope}
    return tuple({record.scope, *(project.number for project in projects if project.name in names)})
