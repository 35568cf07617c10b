"""Copying every tenant from one store to another, and holding the copy against its original."""

from collections.abc import Iterator
from itertools import zip_longest

from stet.store import AllTenants


def copy(source: AllTenants, target: AllTenants) -> None:
    """Copy every tenant from one store to another."""
    for _ in in_steps(source, target):
        pass


def in_steps(source: AllTenants, target: AllTenants) -> Iterator[int]:
    """Copy, and yield the size of each batch of records."""
    for tenant in source.tenants():
        theirs, ours = source.of(tenant), target.of(tenant)
        for table, batch in theirs.dump():
            ours.load(table, batch)
            if table == "records":
                yield len(batch)
        for key_value in theirs.key_values():
            ours.put(key_value)


def difference(source: AllTenants, target: AllTenants, tenant: str) -> str | None:
    """Return the first table in which a row of a tenant's copy is not its original's, or None if they are equal."""
    theirs, ours = source.of(tenant), target.of(tenant)
    for original, copied in zip_longest(theirs.dump(), ours.dump()):
        if original != copied:
            return str((original or copied)[0])
    held = {
        (key_value.kind, key_value.key): key_value for key_value in ours.key_values()
    }  # read first, since some may expire meanwhile
    return (
        None
        if all(held.get((key_value.kind, key_value.key)) == key_value for key_value in theirs.key_values())
        else "slips"
    )
