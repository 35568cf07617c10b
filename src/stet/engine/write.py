"""Storing one statement."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from stet.engine import history, intake, origins, pipeline
from stet.engine.scope import Scope
from stet.engine.session import Session
from stet.model import checks
from stet.model.reasons import Skip
from stet.model.records import Link
from stet.model.results import Write
from stet.rules import admission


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
        session.require_person("store a credential unmasked")
    draft = intake.draft("statement", fields, session.channel, keep_secrets=keep_secrets)
    return store(session, draft, replaces=replaces, derived_from=derived_from, reaffirm=reaffirm, selective=selective)


def store(
    session: Session,
    draft: intake.Draft,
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
    if selective and (reason := admission.filler(draft.record.text)):
        return Write(None, "skipped", reason)
    draft = replace(draft, record=origins.anchored(draft.record))

    def place(batch: pipeline.Batch) -> Write:
        parents = [batch.tx.get(id) for id in parent_ids]
        record = draft.stamped(batch.tx)
        record = replace(record, provenance=intake.lowest(record.provenance, *(p.provenance for p in parents)))
        if everywhere:
            batch.tx.scope = replace(batch.tx.scope, own=batch.tx.scope.visible)
        replaced = history.replaced_by(batch.tx, record, replaced_ids)
        if everywhere:
            batch.tx.scope = Scope()
        write, stored = batch.revise(record, replaces=replaced, reaffirm=reaffirm, selective=selective)
        for parent in parents:
            if stored and stored.number != parent.number and (stored.id == record.id or not why_derived):
                batch.tx.tie(Link(stored.number, "derives", parent.number, why_derived))
        return write

    done = pipeline.commit(session, [draft.record], place)
    if done.result is None:
        return Write(None, "skipped", Skip.SWITCHED_OFF)
    return replace(done.result, masked=draft.masked, degraded=done.degraded)
