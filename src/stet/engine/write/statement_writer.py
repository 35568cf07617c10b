"""Storing one statement."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from stet.engine.core.session import Session
from stet.engine.core.transaction import Transaction
from stet.engine.corrections import history
from stet.engine.scopes.scope import Scope
from stet.engine.sources import source_files
from stet.engine.write import drafting, pipeline
from stet.model import checks
from stet.model.reasons import Skip
from stet.model.records import Link, Record
from stet.model.results import Write
from stet.rules import classify


def remember(
    session: Session,
    fields: Mapping[str, Any],
    *,
    replaces: str | Iterable[str] = (),
    derived_from: Iterable[str] = (),
    reaffirm: bool = False,
    keep_secrets: bool = False,
    selective: bool = False,
) -> Write:
    """Store a statement, and return what became of it. `selective` lets filler and repeats be skipped."""
    if keep_secrets:
        session.caller.require_person("store a credential unmasked")
    draft = drafting.draft("statement", fields, session.channel, keep_secrets=keep_secrets)
    return store(session, draft, replaces=replaces, derived_from=derived_from, reaffirm=reaffirm, selective=selective)


def store(
    session: Session,
    draft: drafting.Draft,
    *,
    replaces: str | Iterable[str] = (),
    derived_from: Iterable[str] = (),
    why_derived: str = "",
    reaffirm: bool = False,
    selective: bool = False,
    everywhere: bool = False,
) -> Write:
    """Store a checked statement. With `everywhere` it goes to the global scope, and may still name this project's."""
    parent_ids = checks.labels(derived_from, "derived_from")
    replaced_ids = checks.labels(replaces, "replaces")
    if not draft.record.text:
        return Write(None, "skipped", Skip.ALL_PRIVATE)
    reason = classify.filler(draft.record.text) if selective else None
    if reason:
        return Write(None, "skipped", reason)
    draft = replace(draft, record=source_files.anchored(draft.record, session.caller))

    def place(batch: pipeline.Batch) -> Write:
        tx = batch.tx
        parents = [tx.get(id) for id in parent_ids]
        record = _trusted_like(draft.stamped(tx), parents)
        if everywhere:
            replaced = _replaced_from_global_scope(tx, record, replaced_ids)
        else:
            replaced = history.replaced_by(tx, record, replaced_ids)
        write, stored = batch.revise(record, replaces=replaced, reaffirm=reaffirm, selective=selective)
        # A reason speaks of these very words, so it is not given to a duplicate that was there before.
        if stored and (stored.id == record.id or not why_derived):
            _link_to_parents(tx, stored, parents, why_derived)
        return write

    done = pipeline.commit(session, [draft.record], place)
    if done.result is None:
        return Write(None, "skipped", Skip.SWITCHED_OFF)
    return replace(done.result, masked=draft.masked, degraded=done.degraded)


def _trusted_like(record: Record, parents: list[Record]) -> Record:
    """Return the record with the least trusted provenance of itself and what it was derived from."""
    return replace(record, provenance=drafting.lowest(record.provenance, *(parent.provenance for parent in parents)))


def _replaced_from_global_scope(tx: Transaction, record: Record, keys_or_ids: Iterable[str]) -> list[Record]:
    """Move the transaction to the global scope, and return the named memories, which may be this project's too."""
    tx.scope = replace(tx.scope, own=tx.scope.visible)
    replaced = history.replaced_by(tx, record, keys_or_ids)
    tx.scope = Scope()
    return replaced


def _link_to_parents(tx: Transaction, stored: Record, parents: list[Record], reason: str) -> None:
    """Record that a statement derives from each of these."""
    for parent in parents:
        if parent.number != stored.number:
            tx.add_link(Link(stored.number, "derives", parent.number, reason))
