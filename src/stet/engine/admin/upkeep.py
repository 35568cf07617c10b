"""Looking after a store: its status, its policy, its background threads, and its backups."""

import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict, replace
from datetime import timedelta
from pathlib import Path
from typing import Any

import numpy as np

from stet.engine.admin import audit, restoring, upgrade
from stet.engine.capture import noticing
from stet.engine.core.model_loader import NONE
from stet.engine.core.session import Backend, Session, new_epoch
from stet.engine.corrections import judging
from stet.engine.write import vectorize
from stet.errors import InvalidInputError, StetError, StoreFormatError
from stet.model import checks
from stet.model.changes import Policy
from stet.model.queries import RECALLED
from stet.model.records import Kind
from stet.model.results import Overview
from stet.store import SERVER_TENANT

_LOOK_EVERY = 2.0  # seconds between looks for records that lack a vector
_NOTICE_EVERY = 15.0
_IDLE_AFTER = 60.0  # seconds without a call, after which a tenant is left alone: there may be thousands
MOST_HELD = 2_000_000
"""Records whose index a warm process keeps in memory, at about a kilobyte each, over all tenants."""


def status(session: Session) -> Overview:
    """Return the store's counts, its embedder and any trouble, as this scope sees them. It never loads a model."""
    with session.read() as state:
        index, head, awaiting = state.index, state.head, len(vectorize.unembedded(state))
        here = index.where(scopes=state.scope.visible) & ~index.expired(state.now)
        live = index.count_by_form(here & index.live())
        unread = noticing.waiting(state)
        superseded = int(np.count_nonzero(here & index.where(status="superseded")))
    name, trouble = session.backend.models.known_state(head)
    awaiting = 0 if name == NONE else awaiting
    if not trouble and awaiting:
        trouble = f"{awaiting:,} memories have no vector yet. `stet reindex` fills them in."
    if not trouble and unread:
        trouble = session.backend.models.lasting_trouble or (
            f"{unread:,} turns wait for the classifier of lasting sentences. `stet review` has it read them."
        )
    return Overview(
        store=session.backend.store.location,
        encrypted=session.backend.store.encrypted,
        tenant=session.tenant,
        project=state.scope.name,
        memories={form: live.get(form, 0) for form in RECALLED},
        superseded=superseded,
        embedder=name,
        awaiting_vectors=awaiting,
        degraded=trouble if state.scope.enabled else "This project is switched off.",
    )


def warm(session: Session) -> None:
    """Start the threads that load the model and work off backlogs until the store is closed.

    From now on no call waits long for the model.
    """
    if session.backend.models.in_background:
        return
    session.backend.models.in_background = True
    threading.Thread(target=_keep, args=(session, _fill, _LOOK_EVERY), name="stet-fill", daemon=True).start()
    threading.Thread(target=_keep, args=(session, _notice, _NOTICE_EVERY), name="stet-notice", daemon=True).start()


def _keep(session: Session, chore: Callable[[Session], bool], pause: float) -> None:
    """Run a chore for each recently used tenant until the store is closed, pausing whenever there was nothing to do."""
    backend = session.backend
    while not backend.closed.is_set():
        backend.index_caches.trim(MOST_HELD, but_for=session.tenant)
        has_worked = False
        for tenant in dict.fromkeys([session.tenant, *backend.index_caches.used_within(_IDLE_AFTER)]):
            with suppress(StetError):
                has_worked |= chore(session.for_tenant(tenant))
        backend.closed.wait(0 if has_worked else pause)


def _fill(session: Session) -> bool:
    """Embed one batch of the records that lack a vector, and return whether there were any.

    It loads the model first, even if there is nothing to fill in.
    """
    embedder = session.backend.models.embedder(session.head(), wait=True)
    with session.read() as state:
        is_behind = len(vectorize.unembedded(state)) > 0
    return is_behind and vectorize.fill(session, embedder) > 0


def _notice(session: Session) -> bool:
    """Give the classifier one batch of the turns that wait for it. Return whether fewer wait now."""
    with session.read() as state:
        before = noticing.waiting(state)
    if not before:
        return False
    noticing.catch_up(session, batches=1)
    with session.read() as state:
        return noticing.waiting(state) < before


def reindex(session: Session, choice: object, progress: vectorize.Progress | None) -> int:
    """Rebuild the index, embed what lacks a vector and notice the waiting turns. Return how many were embedded."""
    if choice is not None:
        session.caller.require_model_choice("stet reindex --embedder")
    count = vectorize.reindex(session, choice, progress)
    noticing.catch_up(session)
    return count


def configure(session: Session, changes: dict[str, Any]) -> Policy:
    """Apply these changes to the tenant's policy, and return the policy."""
    if not changes:
        return session.head().policy
    if changes.get("judge") is not None:
        session.caller.require_model_choice("stet policy --judge")
    session.caller.require_all_projects()
    session.caller.require_person("change the policy")
    if unknown := changes.keys() - _POLICY.keys():
        raise InvalidInputError(f"The policy has no {min(unknown)[:40]!r}. Use any of: {', '.join(_POLICY)}.")
    checked = {name: _POLICY[name](value) for name, value in changes.items()}
    if checked.get("judge", NONE) != NONE:
        judging.fetch(session.backend.models, checked["judge"])
    with session.write() as tx:
        tx.update_head(policy=replace(tx.head.policy, **checked))
        tx.event("policy", **asdict(tx.head.policy))
        return tx.head.policy


def _judge(name: object) -> str | None:
    """Return a choice of judge as the policy holds it. `None` has always turned the judge off."""
    if name is None or name is False:
        return NONE
    return None if name is True or name == "default" else checks.label(name, "judge")


def _lifetimes(value: Any) -> dict[Kind, float]:
    """Return the policy's `expire_after`, checked and in seconds."""
    if not isinstance(value, dict):
        raise InvalidInputError("`expire_after` is a dict, such as {'event': timedelta(days=90)}. Give one.")
    spans = {kind: timedelta(seconds=span) if isinstance(span, float) else span for kind, span in value.items()}
    return {
        checks.choice(k, Kind, "kind"): checks.lifetime(v, "expire_after").total_seconds() for k, v in spans.items()
    }


_POLICY: dict[str, Any] = {
    "revision": bool,
    "judge": _judge,
    "max_records": lambda cap: None if cap is None else checks.whole(cap, "cap", 1, 2**31 - 1),
    "expire_after": _lifetimes,
}


def backup(session: Session, target: Path) -> None:
    """Write a consistent copy of the whole store to a new file."""
    session.caller.require_all_tenants("back up the store")
    if target.exists():
        raise InvalidInputError(f"{target} exists, and a backup never overwrites a file. Choose another name.")
    session.backend.store.backup(target)


def restore(session: Session, source: Path, *, overwrite: bool) -> None:
    """Put a backup in the store's place, but for the store's own erasures and prohibitions.

    Approvals and tokens do not come back: one that was used or revoked after the backup would be live again.
    """
    session.caller.require_all_tenants("restore a backup")
    if not source.is_file():
        raise InvalidInputError(f"There is no backup at {source}. Check the path.")
    store = session.backend.store
    if not overwrite and store.tenants():
        raise InvalidInputError(f"{store.location} is not empty. Restore into a new store, or say to overwrite it.")
    with store.restoring(source) as copy:
        staged = replace(session, backend=Backend(copy, session.backend.settings), project_ref=None)
        for tenant in copy.tenants():
            if problem := audit.verify(staged.for_tenant(tenant), None).problem:
                raise StoreFormatError(f"{source} fails its audit, so nothing was restored. {problem} Use another.")
            with staged.for_tenant(tenant).write() as tx:
                for approval in tx.select(forms=["approval"], statuses=["current", "outdated"], scopes=None):
                    tx.set_state(approval, status="superseded", until=tx.now)
                tx.event("restore")
                tx.update_head(epoch=new_epoch())
        upgrade.finish(staged.backend)
        restoring.carry_over(session, staged)
        with store.read(SERVER_TENANT) as present, copy.write(SERVER_TENANT) as keys:
            for key_value in keys.key_values():
                keys.drop_key_value(key_value.kind, key_value.key)
            for key_value in present.key_values():
                keys.put(key_value)
