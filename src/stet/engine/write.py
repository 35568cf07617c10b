"""Storing one statement."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from stet.engine import ahead, intake, origins, retention, vectors
from stet.engine.revise import Revision, prepare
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
    derived_from: Iterable[str] = (),
    reaffirm: bool = False,
    keep_secrets: bool = False,
    selective: bool = False,
) -> Write:
    """`selective` lets filler and repeats be skipped. All that is slow happens before the lock is taken."""
    if keep_secrets:
        session.require_person("store a credential unmasked")
    draft = intake.draft("statement", fields, session.channel, keep_secrets=keep_secrets)
    parent_ids = checks.labels(derived_from, "derived_from")
    if not draft.record.text:
        return Write(None, "skipped", Skip.ALL_PRIVATE)
    if selective and (reason := admission.filler(draft.record.text)):
        return Write(None, "skipped", reason)
    draft = replace(draft, record=origins.anchored(draft.record))
    with session.read() as state:
        head, is_behind = state.head, len(vectors.awaiting(state)) > 0
    embedder = session.backend.models.embedder(head)
    with ahead.meanwhile(session, partial(prepare, draft.record.text)):
        embeddings, embedder = embedder.embed([draft.record])
    judge = session.backend.models.judge(head)

    with session.write() as tx:
        if not tx.scope.enabled:
            return Write(None, "skipped", Skip.SWITCHED_OFF)
        parents = [tx.get(id) for id in parent_ids]
        record = draft.stamped(tx)
        record = replace(record, provenance=intake.lowest(record.provenance, *(p.provenance for p in parents)))
        (embedding,), embedder = vectors.admit(tx, embedder, embeddings)
        revision = Revision(tx, record, embedding, judge)
        write, stored = revision.store(reaffirm=reaffirm, selective=selective)
        for parent in parents:
            if stored and stored.number != parent.number:
                tx.tie(Link(stored.number, "derives", parent.number))
        retention.enforce(tx)
    if is_behind:
        vectors.top_up(session, embedder)
    return replace(write, masked=draft.masked, degraded=embedder.unwritten)
