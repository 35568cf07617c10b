"""Copying every tenant from one store to another, and holding the copy against its original."""

from collections.abc import Iterator
from itertools import zip_longest

from stet.store import Whole


def copy(source: Whole, target: Whole) -> None:
    for _ in in_steps(source, target):
        pass


def in_steps(source: Whole, target: Whole) -> Iterator[int]:
    """Copy, and yield the size of each batch of records."""
    for tenant in source.tenants():
        theirs, ours = source.of(tenant), target.of(tenant)
        for table, batch in theirs.dump():
            ours.load(table, batch)
            if table == "records":
                yield len(batch)
        for slip in theirs.slips():
            ours.put(slip)


def difference(source: Whole, target: Whole, tenant: str) -> str | None:
    """The first table in which a row of the copy is not its original's."""
    theirs, ours = source.of(tenant), target.of(tenant)
    for original, copied in zip_longest(theirs.dump(), ours.dump()):
        if original != copied:
            return str((original or copied)[0])
    held = {(slip.kind, slip.key): slip for slip in ours.slips()}  # read first, since some may expire meanwhile
    return None if all(held.get((slip.kind, slip.key)) == slip for slip in theirs.slips()) else "slips"
