"""Undoing a change by applying the inverse of its entries in the audit chain.

A change is all that one transaction wrote. Its entries share their time, and any of them names it. Nothing is erased:
what the change stored is retired as if it had never held. An undo is a change itself, so it can be undone too.
"""

from collections.abc import Collection, Sequence
from itertools import takewhile
from typing import Any

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot, Transaction
from stet.errors import InvalidInputError, NotFoundError
from stet.model.changes import Entry
from stet.model.records import STATE, Link, Record
from stet.model.results import Write
from stet.rules.audit import chain

_FIRST_WINDOW = 64  # entries that are read at first, to find where a change begins
_OF_ORIGIN = ("derives", "restores")
"""Links that stay on an undone record, so that an erasure still reaches it."""
_STALE = "Nothing was undone, since {} has changed again. See its history, and choose the version that should hold."

LinkKey = tuple[int, Any, int]


def undo(session: Session, changes: Sequence[int]) -> Write:
    """Undo all of these changes, the latest first, or else none of them.

    The outcome's id is that of the memory that then holds, if just one of those concerned does.
    """
    if not changes:
        raise InvalidInputError("Name the change to undo, by the number of any of its entries in `stet audit`.")
    with session.write() as tx:
        scopes = tx.scope.visible if session.caller.is_limited else None
        by_first_entry = {entries[0].seq: entries for entries in (_entries_of(tx, seq) for seq in changes)}
        touched = []
        for _, entries in sorted(by_first_entry.items(), reverse=True):
            touched += _invert(tx, entries, scopes)
        ids = tuple(dict.fromkeys(record.id for record in touched))
        holding = tx.select(ids=ids, statuses=["current"], scopes=None)
    return Write(holding[0].id if len(holding) == 1 else None, "stored", "it was undone", ids)


def _entries_of(state: Snapshot, seq: int) -> list[Entry]:
    """Return all the entries of the transaction that wrote this one."""
    named = next(state.reader.entries(seq - 1), None)
    if named is None:
        raise NotFoundError(f"The chain has no entry {seq}. See `stet audit` for those that it has.")
    window = _FIRST_WINDOW
    while True:
        start = max(seq - window, 0)
        read = list(takewhile(lambda entry: entry.at <= named.at, state.reader.entries(start)))
        if start == 0 or read[0].at != named.at:
            return [entry for entry in read if entry.at == named.at]
        window *= 8


def _invert(tx: Transaction, entries: list[Entry], scopes: Collection[int] | None) -> list[Record]:
    """Put back the states and links from before one change. Return the records that it concerned."""
    first, last = entries[0].seq, entries[-1].seq
    stored = {entry.number or 0 for entry in entries if entry.op == "store"}
    updated = {entry.number or 0 for entry in entries if entry.op == "state"} - stored
    keys = dict.fromkeys(_key_of(entry) for entry in entries if entry.op in ("link", "unlink"))
    numbers = stored | updated | {end for source, _, target in keys for end in (source, target)}
    records = {record.number: record for record in tx.select(numbers=numbers, scopes=scopes)}
    _require_undoable(entries, numbers, stored, records)

    past = list(tx.reader.entries(ops=["store", "state", "link", "unlink"], numbers=numbers))
    states_before, links_before = _replayed(past, first - 1)
    states_after, links_after = _replayed(past, last)
    links_now = {(link.source, link.relation, link.target) for link in tx.reader.links(numbers)}
    for number, record in records.items():
        if any(getattr(record, name) != states_after[number][name] for name in STATE if name != "lines"):
            raise InvalidInputError(_STALE.format(record.id))
    for key in keys:
        if (key in links_now) != (key in links_after):
            raise InvalidInputError(_STALE.format(records[key[0]].id))

    for number in stored:
        record = records[number]
        tx.set_state(record, status="superseded", until=record.at, pinned=False)
    revived = [tx.set_state(records[number], **states_before[number]) for number in sorted(updated)]
    _require_free_keys(tx, revived, stored_after=last)
    for key in keys:
        _put_back(tx, links_before.get(key), links_after.get(key), stored)
    for entry in entries:
        if entry.op == "revert":
            tx.event("revert", number=entry.details["number"], undone=not entry.details.get("undone"))
    return list(records.values())


def _require_undoable(entries: list[Entry], numbers: set[int], stored: set[int], records: dict[int, Record]) -> None:
    """Raise an error that gives the cause, if a change cannot be undone."""
    if any(entry.op == "erase" for entry in entries):
        raise InvalidInputError("That change erased memories, which cannot be undone. State them again.")
    if not numbers:
        raise InvalidInputError("That entry changed no memory, so there is nothing to undo. Name another.")
    if numbers - records.keys():
        raise NotFoundError("Nothing was undone: a memory of that change has been erased, or is in another project.")
    if entries[0].channel == "import" or any(records[number].form in ("turn", "item") for number in stored):
        raise InvalidInputError("That change took in source material. Use `stet import --undo`, or `stet forget`.")


def _key_of(entry: Entry) -> LinkKey:
    """Return the source, relation and target of the link that an entry added or removed."""
    details = entry.details
    return entry.number or 0, details["relation"], details["target"]


def _replayed(entries: list[Entry], last: int) -> tuple[dict[int, dict[str, Any]], dict[LinkKey, Link]]:
    """Return each record's state, and the links, as they stood after that entry."""
    states, links = {}, {}
    for entry in takewhile(lambda entry: entry.seq <= last, entries):
        if entry.op == "link":
            links[_key_of(entry)] = Link(*_key_of(entry), entry.details["reason"])
        elif entry.op == "unlink":
            links.pop(_key_of(entry), None)
        else:
            states[entry.number or 0] = chain.state_in(entry)
    return states, links


def _require_free_keys(state: Snapshot, revived: list[Record], stored_after: int) -> None:
    """Refuse to bring back a value beside one that has taken its key since."""
    for record in revived:
        if not record.key or record.status != "current":
            continue
        numbers = state.index.labelled("key", record.key)
        holders = state.select(numbers=numbers, scopes=None, statuses=["current"])
        rivals = [other.number for other in holders if other.project == record.project and other.id != record.id]
        if rivals and any(state.reader.entries(stored_after, ["store"], rivals)):
            raise InvalidInputError(_STALE.format(f"the key of {record.id}"))


def _put_back(tx: Transaction, before: Link | None, after: Link | None, stored: set[int]) -> None:
    """Give one link the state that it had before the change."""
    if before == after or (after and after.source in stored and after.relation in _OF_ORIGIN):
        return
    if after:
        tx.remove_link(after)
    if before:
        tx.add_link(before)
    if after and after.source in stored and after.relation == "replaces":  # it may hold the words that it replaced
        tx.add_link(Link(after.source, "derives", after.target, "it replaced that memory, which a person undid"))
