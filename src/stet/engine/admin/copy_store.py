"""Copying a store whole into an empty one, of either kind."""

from contextlib import closing
from dataclasses import dataclass
from itertools import accumulate

from stet.engine.admin import audit
from stet.engine.core.index_cache import IndexCache
from stet.engine.core.transaction import Snapshot
from stet.engine.scopes.scope import Scope
from stet.engine.write.vectorize import Progress
from stet.errors import InvalidInputError, StoreError, StoreFormatError
from stet.model.changes import TenantHead
from stet.rules.access import Caller
from stet.store import AllTenants, Store, copying
from stet.store.opening import file_at, is_postgres, open_store


@dataclass(frozen=True, slots=True, kw_only=True)
class Migrated:
    """What was copied from one store to another."""

    source: str
    target: str
    tenants: int
    records: int
    entries: int
    behind: tuple[str, ...]
    """Tenants that were written to in the source while it was being copied. The copy lacks those writes."""


def migrate(source: str, target: str, key: str | None, progress: Progress | None = None) -> Migrated:
    """Copy every tenant into an empty store, and return the counts.

    It is one transaction, which commits only once the copy is verified. The key is that of whichever store is a file.
    """
    if not is_postgres(source) and not file_at(source).is_file():
        raise InvalidInputError(f"There is no store at {file_at(source)}. Check the path.")
    with closing(_open(source, key)) as theirs:
        if not theirs.tenants():
            raise InvalidInputError(f"{theirs.location} holds nothing to copy. Name the full store first.")
        with closing(_open(target, key)) as ours:
            heads = _copy(theirs, ours, progress)
        with theirs.whole() as later:
            now = _heads(later)
    return Migrated(
        source=theirs.location,
        target=ours.location,
        tenants=len(heads),
        records=sum(head.size for head in heads.values()),
        entries=sum(head.seq for head in heads.values()),
        behind=tuple(tenant for tenant, head in now.items() if tenant not in heads or heads[tenant].seq != head.seq),
    )


def _copy(source: Store, target: Store, progress: Progress | None) -> dict[str, TenantHead]:
    """Copy and verify every tenant in one transaction, and return the state of each as it was copied."""
    with source.whole() as original, target.whole(write=True) as copy:
        if _heads(copy):
            raise InvalidInputError(f"{target.location} is not empty, and is never overwritten. Name a new store.")
        heads = _heads(original)
        total = sum(head.size for head in heads.values())
        for done in accumulate(copying.in_steps(original, copy)):
            if progress:
                progress(done, total)
        for tenant in original.tenants():
            _verify(original, copy, tenant, source.location)
    return heads


def _open(location: str, key: str | None) -> Store:
    """Open a store, with the key if it is a file."""
    return open_store(location, None if is_postgres(location) else key)


def _heads(store: AllTenants) -> dict[str, TenantHead]:
    """Return the state of each tenant that has written, by its name."""
    return {tenant: head for tenant in store.tenants() if (head := store.of(tenant).head())}


def _verify(original: AllTenants, copy: AllTenants, tenant: str, source: str) -> None:
    """Raise an error unless a tenant's copy equals its original and passes the audit."""
    if table := copying.difference(original, copy, tenant):
        raise StoreError(f"The copy of {tenant!r} differs in its {table}, so nothing was kept. Check the target.")
    reader = copy.of(tenant)
    head = reader.head()
    if head is None:
        return
    copied = Snapshot(reader, head, IndexCache(), Scope(), Caller(tenant=tenant))
    if problem := audit.check(copied, tenant).problem:
        remedy = "Restore a backup, or move what is sound with `stet export`."
        raise StoreFormatError(f"In {source}, {tenant!r} fails its audit, so nothing was copied. {problem} {remedy}")
