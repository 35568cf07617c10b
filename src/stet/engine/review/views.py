"""Listing what holds, what has changed and what is in conflict; and resolving, closing and pinning a memory."""

from datetime import datetime
from typing import get_args

import numpy as np

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot
from stet.engine.corrections import outdating
from stet.engine.corrections.history import find
from stet.engine.recall import recall
from stet.engine.recall.correction_order import CorrectionOrder
from stet.errors import InvalidInputError
from stet.model.queries import Filter
from stet.model.reasons import Reason
from stet.model.records import Kind, Record
from stet.model.results import Change, Conflict, Hit, Write
from stet.model.times import to_ticks
from stet.search.indexing.arrays import Mask, Numbers
from stet.search.visibility import View


def state(session: Session, only: Filter, limit: int) -> dict[Kind, list[Hit]]:
    """Return the statements that hold, by kind: pinned ones first, then the newest."""
    with session.read() as snapshot:
        view = recall.view_of(snapshot, only)
        kinds = {kind: _standing(snapshot, view, (kind,), limit) for kind in get_args(Kind)}
    return {kind: hits for kind, hits in kinds.items() if hits}


def commitments(session: Session, limit: int) -> list[Hit]:
    """Return the open commitments: pinned ones first, then the newest."""
    with session.read() as snapshot:
        return _standing(snapshot, recall.view_of(snapshot, Filter()), ("commitment",), limit)


def changes(session: Session, since: datetime, limit: int) -> list[Change]:
    """Return the statements that were added, replaced or closed since that time, newest first."""
    with session.read() as snapshot:
        index, view, start = snapshot.index, recall.view_of(snapshot, Filter()), to_ticks(since)
        began = view.exists & index.where(form="statement") & (index.held_until > index.said_at)
        begun = snapshot.fetch(newest(snapshot, began & (index.said_at >= start), limit))
        links = [link for link in snapshot.reader.links(begun, "replaces") if link.source in begun]
        links = [link for link in links if link.reason not in (Reason.KEPT, Reason.MOVED, Reason.REGRADED)]
        olds = snapshot.fetch(link.target for link in links)
        replaced = {
            link.source: link for link in links if link.target in olds and olds[link.target].form == "statement"
        }
        found = [
            Change("replaced", new.at, new, olds[link.target], link.reason)
            if (link := replaced.get(number))
            else Change("added", new.at, new)
            for number, new in begun.items()
        ]
        closings = {e.number: e.at for e in snapshot.reader.entries(ops=["state"]) if e.details.get("closed")}
        closed = snapshot.select(numbers=[n or 0 for n, at in closings.items() if at >= since], forms=["statement"])
        found += [Change("closed", closings[record.number], record) for record in closed if record.closed]
    return sorted(found, key=lambda change: (change.at, change.memory.number), reverse=True)[:limit]


def conflicts(session: Session) -> list[Conflict]:
    """Return the pairs of current memories that are in conflict, newest first."""
    with session.read() as snapshot:
        holds = recall.view_of(snapshot, Filter()).holds
        links = [t for t in snapshot.reader.links(relation="conflicts") if holds[t.source] and holds[t.target]]
        records = snapshot.fetch(number for link in links for number in (link.source, link.target))
    return [Conflict(records[link.target], records[link.source], link.reason) for link in reversed(links)]


def resolve(session: Session, id: str, *, keep_both: bool, other: str | None = None) -> Write:
    """Let a memory stand, and retire its rivals or merely part them from it. With `other`, only that rival."""
    with session.write() as tx:
        kept = find(tx, id)
        links = tx.reader.links([kept.number], "conflicts")
        if other is not None:
            rival = find(tx, other)
            links = [link for link in links if link.other(kept.number) == rival.number]
        rivals = tx.select(numbers=[link.other(kept.number) for link in links], statuses=["current"])
        if not rivals or kept.status != "current":
            raise InvalidInputError(f"{kept.id} is in no open conflict. See `stet conflicts` for those that are.")
        for link in links:
            tx.remove_link(link)
        if not keep_both:
            for rival in rivals:
                outdating.retire(tx, rival, kept, Reason.SETTLED, until=max(tx.now, rival.at))
    return Write(kept.id, "stored" if keep_both else "replaced", Reason.SETTLED, tuple(rival.id for rival in rivals))


def close(session: Session, id: str, *, closed: bool) -> Record:
    """Mark a commitment as met, or as open again, and return it."""
    with session.write() as tx:
        record = find(tx, id)
        if record.kind != "commitment":
            raise InvalidInputError(f"The {record.kind} {record.id} is not a commitment. See `stet commitments`.")
        return tx.set_state(_unless_superseded(record), closed=closed)


def pin(session: Session, id: str, *, pinned: bool) -> Record:
    """Pin or unpin a memory, and return it."""
    with session.write() as tx:
        return tx.set_state(_unless_superseded(find(tx, id)), pinned=pinned)


def _unless_superseded(record: Record) -> Record:
    """Return the record. Raises `InvalidInputError` if it is superseded."""
    if record.status == "superseded":
        raise InvalidInputError(f"{record.id} no longer holds, so nothing was changed. See its history.")
    return record


def stated(snapshot: Snapshot, view: View) -> Mask:
    """Return the mask of the statements that hold, and of whatever else a person has pinned."""
    index = snapshot.index
    mask: Mask = view.returnable & view.holds & (index.where(form="statement") | index.pinned())
    return mask


def _standing(snapshot: Snapshot, view: View, kinds: tuple[Kind, ...], limit: int) -> list[Hit]:
    """Return up to `limit` open statements of these kinds: pinned ones first, then the newest."""
    index, order = snapshot.index, CorrectionOrder(snapshot, view)
    wanted = stated(snapshot, view) & index.where(kind=kinds)
    numbers, hits = newest(snapshot, wanted, len(index), pins_first=True).tolist(), list[Hit]()
    for start in range(0, len(numbers), limit):
        batch = numbers[start : start + limit]
        order.load(batch)
        shown = (order.hit(number) for number in batch if order.is_shown(number))
        hits += [hit for hit in shown if not hit.closed]
        if len(hits) >= limit:
            break
    return hits[:limit]


def newest(snapshot: Snapshot, wanted: Mask, limit: int, *, pins_first: bool = False) -> Numbers:
    """Return the numbers of up to `limit` wanted records, the newest first."""
    return snapshot.index.newest_first(np.flatnonzero(wanted), pins_first=pins_first)[:limit]
