"""Finding memories by their source, as lists abbreviate it: the end of a path, perhaps with a range of lines."""

import re
from pathlib import PurePath

import numpy as np

from stet.engine.core.transaction import Snapshot
from stet.model.records import Record
from stet.search.indexing.arrays import Numbers

_WITH_LINES = re.compile(r"(.+):(\d{1,9})(?:[-\u2013](\d{1,9}))?")


def from_source(state: Snapshot, name: str) -> Numbers:
    """Return the numbers of the records, in any project, that answer to a source's name."""
    numbers = _from_file(state, name)
    cited = _WITH_LINES.fullmatch(name)
    if len(numbers) or not cited:
        return numbers
    first, last = int(cited[2]), int(cited[3] or cited[2])
    records = state.select(numbers=_from_file(state, cited[1]), scopes=None)
    return _numbers([r for r in records if r.lines and r.lines[0] <= last and first <= r.lines[1]])


def _from_file(state: Snapshot, name: str) -> Numbers:
    """Return the records from the source of that name, or else from a file whose path ends in it."""
    exact, path = state.index.labelled("source", name), PurePath(name)
    if len(exact) or path.is_absolute() or len(path.parts) < 2:
        return exact
    namesakes = state.select(numbers=state.index.labelled("source", path.name), scopes=None)
    return _numbers([r for r in namesakes if PurePath(r.source or "").parts[-len(path.parts) :] == path.parts])


def _numbers(records: list[Record]) -> Numbers:
    """Return the records' numbers."""
    return np.array([record.number for record in records], np.intp)
