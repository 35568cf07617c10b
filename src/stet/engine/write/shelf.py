"""Storing a program's own values as items: exact, audited and erasable, and unseen by recall and revision.

An item's key and value stand in its record's anchor, which no surface shows, because they are not masked. What recall
should know of an item is an ordinary turn that derives from it.
"""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot, Transaction
from stet.engine.corrections import outdating
from stet.engine.erasure import erase
from stet.engine.recall import recall
from stet.engine.write import drafting, pipeline
from stet.engine.write.drafting import Draft
from stet.engine.write.turn_writer import thread_name
from stet.errors import InvalidInputError, NotPermittedError
from stet.model import items
from stet.model.governance import Receipt
from stet.model.items import Item, Match, NewItem
from stet.model.queries import Query
from stet.model.records import Link, Record
from stet.model.results import Hit
from stet.search.indexing.arrays import Numbers
from stet.text import clear_text_caches

_FOLDED = "{…}"
"""Every item's text. It has no word, so nothing can match it."""


@dataclass(frozen=True, slots=True)
class _Drafted:
    """The drafts of an item and of the turn by which recall knows it."""

    item: Draft
    turn: Draft | None

    @property
    def key(self) -> str:
        """Return the item's key."""
        return items.key_of(self.item.record)


def put(session: Session, new: Iterable[NewItem], *, overwrite: bool) -> int:
    """Store items, and return how many were stored.

    One whose key is in use replaces the old one only with `overwrite`.
    """
    drafted = [_drafted(session, given) for given in new]
    by_key = {one.key: one for one in (drafted if overwrite else reversed(drafted))}
    drafted = [one for one in drafted if by_key[one.key] is one]
    turns = [one.turn.record for one in drafted if one.turn]

    def place(batch: pipeline.Batch) -> tuple[int, int]:
        olds = _records(batch.tx, _numbers(batch.tx, map(items.key_tag, by_key)))
        if overwrite:
            _replace(batch, olds, drafted)
            return len(drafted), len(olds)
        held = {items.key_of(old) for old in olds}
        fresh = [one for one in drafted if one.key not in held]
        _replace(batch, [], fresh)
        return len(fresh), 0

    counts = pipeline.commit(session, turns, place).result
    if counts is None:
        raise NotPermittedError("This project is switched off, so nothing was stored. Run `stet projects on`.")
    stored, erased = counts
    if erased:
        clear_text_caches()
    return stored


def get(session: Session, key: str) -> Item | None:
    """Return the item under a key, or None."""
    with session.read() as state:
        return next(map(Item.of, _records(state, _numbers(state, [items.key_tag(key)])[-1:])), None)


def listed(session: Session, folder: str, last: int | None) -> list[Item]:
    """Return the items in a folder, oldest first, or only the `last` ones.

    An import can bring a key that is in use. The later item then holds.
    """
    with session.read() as state:
        records = _records(state, _numbers(state, [items.folder_tag(folder)])[-(last or 0) :])
    return list({item.key: item for item in map(Item.of, records)}.values())


def search(session: Session, query: Query) -> list[Match]:
    """Return the items whose turns match a query, with any memory that corrects one."""
    asked = recall.ask(session, query)
    with session.read() as state:
        hits = recall.answer(session, state, query, asked)
        return list(_matches(state, hits))[: query.limit]


def remove(session: Session, keys: Collection[str], folders: Collection[str]) -> Receipt | None:
    """Erase the items under these keys and in these folders. Return the receipt, or None if there were none."""
    with session.write() as tx:
        numbers = _numbers(tx, [*map(items.key_tag, keys), *map(items.folder_tag, folders)])
        if not (to_erase := _with_derived(tx, _records(tx, numbers))):
            return None
        _erase(tx, to_erase)
        head = tx.head
    return erase.receipt_for(session, head, to_erase)


def _drafted(session: Session, given: Any) -> _Drafted:
    """Return a caller's item, and its turn if it has one, as checked drafts."""
    if not isinstance(given, Mapping) or given.keys() - {"turn"} != {"key", "value"}:
        raise InvalidInputError("An item is a dict with a key and a value, and perhaps a turn. Give a list of those.")
    anchor, turn = items.anchor_of(given["key"], given["value"]), given.get("turn")
    if turn is not None and (not isinstance(turn, Mapping) or "key" in turn):
        raise InvalidInputError("An item's turn is a dict with a text, and no key. Leave it out if there is no text.")
    tags = items.tags_of(anchor["key"])
    item = drafting.draft("item", {"text": _FOLDED, "source": anchor["key"], "tags": tags}, session.channel)
    item = replace(item, record=item.record._replace(anchor=anchor))
    said = None if turn is None else drafting.draft("turn", turn, session.channel)
    if said is None or not said.record.text:
        return _Drafted(item, None)
    return _Drafted(item, replace(said, record=said.record._replace(tags=(*said.record.tags, *tags[1:]))))


def _replace(batch: pipeline.Batch, olds: list[Record], drafted: list[_Drafted]) -> None:
    """Store the items and their turns, and erase the old ones.

    A turn whose words stay the same is kept, so that a new value does not make old words the latest.
    """
    tx = batch.tx
    old_by_key, fresh, kept = {items.key_of(old): old for old in olds}, [], []
    for one in drafted:
        record, old = one.item.stamped(tx), old_by_key.get(one.key)
        item = tx.insert(record._replace(at=old.at) if old else record)
        if one.turn is None:
            continue
        turn = one.turn.stamped(tx)
        same = [was for was in _derived(tx, [old]) if was.form == "turn" and was.text == turn.text] if old else []
        if not same:
            name = thread_name(turn)
            thread = tx.thread(f"conversation {name}").number if name else 0
            fresh += batch.insert([turn._replace(thread=thread)])
        kept += same[:1]
        tx.add_link(Link((same[0] if same else fresh[-1]).number, "derives", item.number))
    if olds:
        _erase(tx, _with_derived(tx, olds, sparing=kept))


def _erase(tx: Transaction, to_erase: list[Record]) -> None:
    """Erase records without reviving what they had corrected."""
    outdating.keep_outdated(tx, to_erase)
    tx.erase(to_erase)
    tx.catch_up()


def _with_derived(state: Snapshot, records: list[Record], sparing: Sequence[Record] = ()) -> list[Record]:
    """Return the records with all that derives from them.

    That is narrower than a planned erasure, which would also take another item that only repeats this one.
    """
    found, seen = [], {record.number for record in sparing}
    while records := [record for record in records if record.number not in seen]:
        found += records
        seen |= {record.number for record in records}
        records = _derived(state, records)
    return found


def _derived(state: Snapshot, records: list[Record]) -> list[Record]:
    """Return the records that derive directly from these."""
    numbers = {record.number for record in records}
    links = state.reader.links(numbers, "derives")
    return state.select(numbers={link.source for link in links if link.target in numbers}, scopes=None)


def _matches(state: Snapshot, hits: Sequence[Hit]) -> Iterator[Match]:
    """Yield each hit with its item, after any correction of it that is no item's and so was filtered out."""
    shown = set[int]()
    for hit in hits:
        later = [hit.correction] if hit.correction else state.select(ids=hit.followed_by[-1:])
        for record in later:
            if record.number not in shown and not _item_of(state, record):
                shown.add(record.number)
                yield Match(Hit.of(record, score=hit.score), None)
        if item := _item_of(state, hit):
            yield Match(hit, item)


def _item_of(state: Snapshot, turn: Record) -> Item | None:
    """Return the item that a turn derives from, if there is one."""
    links = state.reader.links([turn.number], "derives")
    found = state.select(numbers=[link.target for link in links], forms=["item"], scopes=state.scope.own)
    return Item.of(found[-1]) if found else None


def _numbers(state: Snapshot, tags: Iterable[str]) -> Numbers:
    """Return the numbers of this scope's items that have any of these tags.

    Unlike memories, the global scope's items are not seen from a project.
    """
    index = state.index
    numbers: Numbers = np.unique(np.concatenate([np.empty(0, np.intp), *(index.labelled("tag", tag) for tag in tags)]))
    return index.keep(numbers, form="item", scopes=state.scope.own)


def _records(state: Snapshot, numbers: Numbers) -> list[Record]:
    """Return the records that have these numbers."""
    return state.select(numbers=numbers) if len(numbers) else []
