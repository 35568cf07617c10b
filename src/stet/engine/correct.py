"""A person's correction of one memory. No rule has to guess what it replaces."""

from dataclasses import replace

from stet.engine import intake, marks, retention, vectors
from stet.engine.history import find
from stet.engine.session import Session
from stet.errors import InvalidInputError
from stet.model.queries import RECALLED
from stet.model.reasons import Reason, Skip
from stet.model.results import Write

_LABELS = ("key", "pinned", "tags", "subjects", "binding", "expires_at")
_OF_A_STATEMENT = ("kind", "importance")


def correct(session: Session, key_or_id: str, text: str) -> Write:
    """The new statement takes the old one's project and labels, but not its source: the words are the person's."""
    session.require_person("correct a memory by hand")
    draft = intake.draft("statement", {"text": text}, session.channel)
    if not draft.record.text:
        return Write(None, "skipped", Skip.ALL_PRIVATE)
    with session.read() as state:
        head, key = state.head, find(state, key_or_id).key
    embeddings, embedder = session.backend.models.embedder(head).embed([replace(draft.record, key=key)])

    with session.write() as tx:
        old = find(tx, key_or_id)
        if old.form not in RECALLED:
            raise InvalidInputError(f"{old.id} is a rule of the guard. Revoke it, and make a new one.")
        if old.status != "current":
            raise InvalidInputError(f"{old.id} is {old.status} already. Correct the version that holds.")
        if old.text == draft.record.text:
            return Write(old.id, "duplicate", "it says that already", masked=draft.masked)
        kept = {name: getattr(old, name) for name in _LABELS + _OF_A_STATEMENT * (old.form == "statement")}
        new = replace(draft, record=replace(draft.record, **kept, at=max(tx.now, old.at))).stamped(tx)
        (embedding,), embedder = vectors.admit(tx, embedder, embeddings)
        new = tx.insert(new, embedding, scope=old.scope)
        marks.retire(tx, old, new, Reason.CORRECTED)
        marks.lift(tx, new)
        retention.enforce(tx)
    return Write(new.id, "replaced", Reason.CORRECTED, (old.id,), draft.masked, embedder.unwritten)
