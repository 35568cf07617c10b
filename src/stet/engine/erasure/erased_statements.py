"""Finding the erased ones among a file's statements that have no id, when the file is imported again."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from stet.engine.core.transaction import Snapshot
from stet.engine.erasure import tombstones
from stet.model.records import Record
from stet.rules.holes import Hole, Run, Source, Unit

_STRIDE = 1 << 32  # so far apart that a hole never fits across two statements


class Erased(NamedTuple):
    """Where a file's erased statements stand now."""

    indexes: set[int]
    """Of the statements that stand where one was erased."""
    gone: list[Record]
    """The tombstones of this file whose text it no longer has."""


def find(state: Snapshot, said: Sequence[Record], twins: Sequence[Record | None], *, is_dated: bool) -> Erased:
    """Return where a file's erased statements stand now.

    Args:
        said: One file's statements, in the order in which they are stored.
        twins: The store's record of each, if it has one. By these a file is also known under another name.
        is_dated: Whether they have times of their own. A dated record's place holds its time, so without a surviving
            neighbour there is nothing more to go by.
    """
    survivors = {twin.number: range(index, index + 1) for index, twin in enumerate(twins) if twin and twin.text}
    found = Erased(set(), [])
    if not state.index.erased or (is_dated and not survivors):
        return found
    own = _holes(state, said[0].source)
    others = {twin.source for twin in twins if twin} - {said[0].source}
    holes = own | {number: hole for name in others for number, hole in _holes(state, name).items()}
    if not holes:
        return found
    units = [Unit(index * _STRIDE, index * _STRIDE + len(record.text), index) for index, record in enumerate(said)]
    source = Source(units, (range(index, index + 1) for index, twin in enumerate(twins) if twin and twin.text))
    stored_at = {twin.number: twin.recorded_at for twin in twins if twin}
    for run in _consecutive([holes[number] for number in sorted(holes)]):
        # What was stored just before and after them, in the same transaction, stood beside them in the file.
        beside = (run[0].number - 1, run[0]), (run[-1].number + 1, run[-1])
        above, below = (survivors.get(n) if stored_at.get(n) == hole.recorded_at else None for n, hole in beside)
        sizes = [Hole(left.length) for hole in run if (left := tombstones.remains(hole))]
        for hole, spans in zip(run, source.place(Run(sizes, above, below)), strict=True):
            found.indexes.update(span.start for span in spans)
            if not spans and hole.number in own:
                found.gone.append(hole)
    return found


def _holes(state: Snapshot, source: str | None) -> dict[int, Record]:
    """Return the tombstones of a file's statements, by their numbers."""
    digests = [state.digest(scope, tombstones.statements_of(source or "")) for scope in state.scope.visible]
    threads = [thread.number for digest in digests for thread in state.reader.threads(digest)]
    holes = (hole for thread in threads for hole in state.select(thread=thread, statuses=["erased"]))
    return {hole.number: hole for hole in holes if tombstones.remains(hole)}


def _consecutive(holes: list[Record]) -> Iterator[list[Record]]:
    """Yield the tombstones in runs of consecutive record numbers."""
    for _, run in groupby(enumerate(holes), lambda pair: pair[1].number - pair[0]):
        yield [hole for _, hole in run]
