"""What a store must still know of its syncing once a backup has taken its place."""

from collections.abc import Collection, Mapping

from stet.engine.core.transaction import Snapshot, Transaction
from stet.engine.sync import state as states
from stet.engine.sync.registers import Registry
from stet.model.records import Record


def evicted(present: Snapshot, erased: Collection[Record]) -> set[str]:
    """Return the ids of those that only a cap or a prune erased. The other machines keep theirs."""
    asked_for: set[int | None] = set()
    evictions = 0
    for entry in present.reader.entries(ops=["prune", "erase"]):
        if entry.op == "prune":
            evictions = entry.details["count"]
        elif evictions:
            evictions -= 1
        else:
            asked_for.add(entry.number)
    registry = Registry(present)
    return {hole.id for hole in erased if hole.number not in asked_for and registry.of(hole.id).spared is None}


def carry_left_out(present: Snapshot, tx: Transaction, scopes: Mapping[int, int]) -> None:
    """Leave the same projects out of syncing as before. `scopes` gives each one's number in the backup."""
    left_out = {scopes[number] for number in states.load(present).left_out}
    if left_out:
        state = states.load(tx)
        state.left_out, state.listing = sorted(left_out.union(state.left_out)), ""
        states.save(tx, state)


def carry_erasures(present: Snapshot, tx: Transaction, holes: Collection[Record]) -> None:
    """Have the next sync pass on the erasure of records that the backup never held, as it may not have gone out yet."""
    if not states.load(present).machine:  # it has never synced
        return
    before, after = Registry(present), Registry(tx)
    for hole in holes:
        spared = before.of(hole.id).spared
        if spared is None:
            linked = {link.other(hole.number) for link in present.reader.links([hole.number])}
            spared = [other.id for other in present.select(numbers=linked, scopes=None)]
        after.edit(hole.id).spared = spared
    after.save(tx)
