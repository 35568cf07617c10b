"""A person's correction of one memory. No rule has to guess what it replaces."""

from dataclasses import replace

from stet.engine.core.session import Session
from stet.engine.corrections import outdating
from stet.engine.corrections.history import find
from stet.engine.corrections.inherited_subjects import with_subjects_of
from stet.engine.write import drafting, pipeline
from stet.errors import InvalidInputError
from stet.model.queries import RECALLED
from stet.model.reasons import Reason, Skip
from stet.model.results import Write

_LABELS = ("key", "pinned", "tags", "binding", "expires_at")
_OF_A_STATEMENT = (*_LABELS, "kind", "importance", "closed")


def correct(session: Session, key_or_id: str, text: str) -> Write:
    """Replace a memory with a statement that takes its project and labels, but not its source."""
    draft = drafting.draft("statement", {"text": text}, session.channel)
    if not draft.record.text:
        return Write(None, "skipped", Skip.ALL_PRIVATE)
    with session.read() as state:
        key = find(state, key_or_id).key

    def place(batch: pipeline.Batch) -> Write:
        tx = batch.tx
        old = find(tx, key_or_id)
        if old.form not in RECALLED:
            raise InvalidInputError(f"{old.id} is a rule of the guard. Revoke it, and make a new one.")
        if old.status != "current":
            raise InvalidInputError(f"{old.id} is {old.status} already. Correct the version that holds.")
        if old.text == draft.record.text:
            return Write(old.id, "duplicate", "it says that already")
        kept = {name: getattr(old, name) for name in (_OF_A_STATEMENT if old.form == "statement" else _LABELS)}
        labelled = replace(draft, record=replace(with_subjects_of(draft.record, [old]), **kept, at=max(tx.now, old.at)))
        (new,) = batch.insert([labelled.stamped(tx)], scope=old.scope)
        outdating.retire(tx, old, new, Reason.CORRECTED)
        outdating.unmark_outdated(tx, new)
        return Write(new.id, "replaced", Reason.CORRECTED, (old.id,))

    done = pipeline.commit(session, [replace(draft.record, key=key)], place)
    if done.result is None:
        return Write(None, "skipped", Skip.SWITCHED_OFF)
    return replace(done.result, masked=draft.masked, degraded=done.degraded)
