"""Finishing a store's migration: the part that changes memories, and so must pass through the audit chain."""

from contextlib import suppress

from stet.engine.core.session import Backend, Session
from stet.errors import StoreError
from stet.model.key_values import KeyValueTable
from stet.rules.access import Caller
from stet.store import SERVER_TENANT

_DUE = KeyValueTable("upgrade", dict[str, object])
"""The steps that the migration of the schema leaves, until every tenant is done. Only their keys matter."""


def finish(backend: Backend) -> None:
    """Regrade every tenant, if the store is due. If it is busy or read-only, the next process to open it tries."""
    store = backend.store
    with suppress(StoreError):
        with store.read(SERVER_TENANT) as reader:
            if _DUE.get(reader, "regrade") is None:
                return
        from stet.engine.admin.regrading import regrade

        for tenant in store.tenants():
            own = Backend(store, backend.settings)  # so that one tenant's index is in memory at a time
            with Session(own, Caller.local(tenant)).write() as tx:
                if not list(tx.reader.entries(ops=["regrade"])):
                    regrade(tx)
        with store.write(SERVER_TENANT) as writer:
            _DUE.drop(writer, "regrade")
