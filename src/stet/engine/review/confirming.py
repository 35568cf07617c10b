"""Reviewing what nobody has confirmed by hand, and moving a statement between a project and the global scope.

A record's grade and scope never change, since the audit chain commits to them. So a statement that is kept or moved
goes on as a new version in the same words, which takes over its links.
"""

from dataclasses import replace
from typing import Any

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot, Transaction
from stet.engine.corrections import history, outdating, versioning
from stet.engine.corrections.history import find
from stet.engine.write import drafting, pipeline
from stet.errors import InvalidInputError
from stet.language.quoting import holds_sentences
from stet.model.browsing import Destination
from stet.model.reasons import FROM_A_TURN, Reason, Skip
from stet.model.records import GLOBAL, Kind, Link, Record
from stet.model.results import Write
from stet.rules import classify
from stet.text.labels import same_words

_CARRIED = ("derives", "follows", "conflicts")


def unreviewed(session: Session, limit: int) -> list[Record]:
    """Return the statements that an agent quoted, and then the noticed ones, each newest first."""
    with session.read() as state:
        quoted = [link.source for link in state.reader.links(relation="derives") if link.reason == Reason.QUOTED]
        numbers = [*quoted, *state.index.labelled("provenance", "noticed").tolist()]
        found = state.select(numbers=numbers, statuses=["current"])
        found = [record for record in found if not record.has_expired(state.now)]
    return sorted(found, key=lambda record: (not record.is_noticed, record.at, record.number), reverse=True)[:limit]


def keep(session: Session, id: str, *, kind: Kind | None, everywhere: bool) -> Write:
    """Confirm a statement that waits for review or was dropped, and return its new version."""
    with session.read() as state:
        found = _standing(state, _statement(state, id))
    kind = kind or found.kind
    importance = classify.importance_of(found.text, kind)
    terms: dict[str, Any] = {"provenance": "user", "channel": session.channel, "kind": kind, "importance": importance}
    confirmed = replace(found, id=drafting.new_id(), **terms)

    def place(batch: pipeline.Batch) -> Write:
        tx = batch.tx
        old = _standing(tx, tx.get(found.id))
        if old.is_noticed and old.status == "current" and old.scope in tx.scope.own:
            write = _confirm(batch, old, confirmed)
        elif _is_unreviewed(tx, old):
            write = Write(succeed(tx, old, Reason.KEPT, **terms).id, "replaced", Reason.KEPT, (old.id,))
        elif old.status == "current":
            write = Write(old.id, "duplicate", "it is confirmed already")
        else:
            raise InvalidInputError(f"{old.id} is {old.status}. To state it again, use `remember`.")
        kept = tx.get(write.id or old.id)
        if not everywhere or kept.scope == GLOBAL or kept.status != "current":
            return write
        moved = _move(tx, kept, GLOBAL)
        return replace(moved, related=(old.id, *write.related[1:], *moved.related[1:]))

    return pipeline.commit(session, [confirmed], place).result or Write(None, "skipped", Skip.SWITCHED_OFF)


def _confirm(batch: pipeline.Batch, noticed: Record, confirmed: Record) -> Write:
    """Store a noticed statement as the user's word, which may correct others as any statement of theirs would."""
    tx = batch.tx
    write, stored = batch.revise(confirmed)
    if stored is None or stored.id != confirmed.id or stored.status != "current":
        later = ", ".join(id for id in write.related if id != noticed.id) or "a later statement"
        raise InvalidInputError(f"{noticed.id} was since corrected by {later}. Drop it, or state it with `remember`.")
    _hand_over(tx, noticed, stored, Reason.KEPT)
    retired = [old.id for old in tx.select(ids=write.related, statuses=["superseded"]) if old.id != noticed.id]
    return Write(stored.id, "replaced", Reason.KEPT, (noticed.id, *retired))


def drop(session: Session, id: str) -> Write:
    """Retire a noticed statement, or undo a quoted one. Its turn stays, and `related` has what holds again."""
    with session.write() as tx:
        record = _standing(tx, _statement(tx, id))
        if not _is_unreviewed(tx, record):
            raise InvalidInputError(f"{record.id} is confirmed, so it cannot be dropped. Correct it, or use `forget`.")
        if record.status != "current":
            return Write(record.id, "duplicate", "it was dropped already")
        if record.pinned or not record.is_noticed:
            session.caller.require_person("drop the user's own word")
        tx.event("drop", number=record.number)
        if replaced := _unmark(tx, record):
            restored = history.restore(tx, record, replaced, keep_both=False)
            return Write(record.id, "stored", "it was dropped", (restored.id or "",))
        tx.set_state(record, status="superseded", until=max(tx.now, record.at), pinned=False)
        return Write(record.id, "stored", "it was dropped")


def move(session: Session, key_or_id: str, to: Destination | None) -> Write:
    """Move a statement to the global scope or to this project, or else to the one of them that it is not in."""

    def place(batch: pipeline.Batch) -> Write:
        tx = batch.tx
        old = _standing(tx, _statement(tx, key_or_id))
        if old.status != "current":
            raise InvalidInputError(f"{old.id} is {old.status}. Move the version that holds.")
        if to == "global" or (to is None and old.scope != GLOBAL):
            return _move(tx, old, GLOBAL)
        if tx.scope.name is None:
            raise InvalidInputError(f"{old.id} is global, and no project is in use. Name the project to move it to.")
        return _move(tx, old, tx.home() if old.scope == GLOBAL else old.scope)

    return pipeline.commit(session, [], place).result or Write(None, "skipped", Skip.SWITCHED_OFF)


def succeed(tx: Transaction, old: Record, reason: Reason, **changes: Any) -> Record:
    """Store a version in the same words, with these changes, that takes the place and the links of the old one."""
    scope = changes.pop("scope", old.scope)
    version = replace(old, id=drafting.new_id(), status="current", until=None, thread=0, position=None, **changes)
    new = tx.insert(version, tx.index.vectors.embedding(old.number), scope=scope)
    _hand_over(tx, old, new, reason)
    return new


def _hand_over(tx: Transaction, old: Record, new: Record, reason: Reason) -> None:
    """Give a statement's links to its new version in the same words, which is taken to have held from the start."""
    for link in tx.reader.links([old.number]):
        if link.relation not in _CARRIED or link.other(old.number) == new.number:
            continue
        if link.target == old.number:
            tx.add_link(replace(link, target=new.number))
        elif link.reason in FROM_A_TURN and reason != Reason.MOVED:
            tx.add_link(replace(link, source=new.number, reason=Reason.TYPED))
        else:
            tx.add_link(replace(link, source=new.number))
    tx.add_link(Link(new.number, "replaces", old.number, reason))
    tx.set_state(old, status="superseded", until=old.at)


def _move(tx: Transaction, old: Record, scope: int) -> Write:
    """Move a statement to a scope, and retire those there that have its key or its words."""
    if old.scope == scope:
        return Write(old.id, "duplicate", "it is there already")
    rivals = _rivals(tx, old, scope)
    if rivals and old.is_noticed and not all(rival.is_noticed for rival in rivals):
        raise InvalidInputError(f"{rivals[0].id} says so there already, and is confirmed. Drop {old.id} instead.")
    pinned = old.pinned or any(rival.pinned for rival in rivals)
    new = succeed(tx, old, Reason.MOVED, scope=scope, pinned=pinned)
    for rival in rivals:
        outdating.retire(tx, rival, new, Reason.MOVED, until=max(tx.now, rival.at))
    return Write(new.id, "replaced", Reason.MOVED, (old.id, *(rival.id for rival in rivals)))


def _rivals(state: Snapshot, moved: Record, scope: int) -> list[Record]:
    """Return the statements at the destination that cannot hold beside it: under its key, or else in its words."""
    numbers = state.index.labelled("wording", moved.text).tolist()
    same = state.select(numbers=numbers, forms=["statement"], statuses=["current"])
    found = [record for record in same if not record.key and not record.is_of_others_than(moved)]
    if moved.key:
        found += state.select(numbers=state.index.labelled("key", moved.key), statuses=["current"])
    return [record for record in found if (record.scope == GLOBAL) == (scope == GLOBAL)]


def _statement(state: Snapshot, key_or_id: str) -> Record:
    """Return the statement with that key or id. Raises `InvalidInputError` for any other form of memory."""
    record = find(state, key_or_id)
    if record.form != "statement":
        raise InvalidInputError(f"{record.id} is no statement: its form is {record.form}. Give a statement's id.")
    return record


def _standing(state: Snapshot, record: Record) -> Record:
    """Return the version in the same words that holds now, so that an id still works after a keep or a move."""
    if record.status == "current":
        return record
    number = versioning.current_version(state, record)
    holders = [] if number is None else state.select(numbers=[number])
    if not holders:
        return record
    later = holders[0]
    if same_words(later.text) != same_words(record.text):
        raise InvalidInputError(f"{record.id} has been replaced by {later.id}. Use that id.")
    return later


def _is_unreviewed(state: Snapshot, record: Record) -> bool:
    """Tell whether a statement was noticed or quoted, and no person has confirmed it."""
    links = state.reader.links([record.number], "derives")
    return record.is_noticed or any(link.source == record.number and link.reason == Reason.QUOTED for link in links)


def _unmark(tx: Transaction, record: Record) -> list[Record]:
    """Undo what a statement and its unreviewed earlier versions did to raw text. Return the statements they ended."""
    links = [link for link in tx.reader.links([record.number], "replaces") if link.source == record.number]
    replaced = []
    for old in tx.select(
        numbers=[link.target for link in links if link.reason != Reason.REGRADED], below=record.number
    ):
        if old.form != "statement":
            tx.remove_link(Link(record.number, "replaces", old.number))
            tx.set_state(old, status="current", until=None)
        elif same_words(old.text) == same_words(record.text) and _is_unreviewed(tx, old):
            replaced += _unmark(tx, old)
        elif not (old.is_noticed and holds_sentences(record.text, old.text)):
            replaced.append(old)
    return replaced
