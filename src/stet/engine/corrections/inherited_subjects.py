"""Passing subjects on from a corrected statement to its correction, and removing them when the former is erased."""

from collections.abc import Collection, Iterable, Sequence

from stet.engine.core.transaction import Transaction
from stet.engine.write import drafting
from stet.model.records import Link, Record

_INHERITED = "inherited_subjects"
"""In a record's meta."""


def with_subjects_of(new: Record, replaced: Iterable[Record]) -> Record:
    """Return the record with the subjects of those that it replaces, noting which are not its own."""
    earlier = dict.fromkeys(subject for old in replaced for subject in old.subjects)
    inherited = [subject for subject in earlier if subject not in new.subjects]
    if not inherited:
        return new
    noted = [*_inherited(new), *inherited]
    return new._replace(subjects=(*inherited, *new.subjects), meta={**new.meta, _INHERITED: noted})


def disinherit(tx: Transaction, to_erase: Collection[Record]) -> list[Record]:
    """Store the later versions of these again, without the subjects that came only from them.

    A record's content never changes, so each gets a new id.

    Returns:
        The records that were stored again, which the caller must erase.
    """
    gone = {record.number for record in to_erase}
    heirs: dict[int, tuple[Record, set[str]]] = {}
    for record in to_erase:
        if record.form != "statement" or not record.subjects:
            continue
        later = tx.select(numbers=set(tx.reader.lineage(record.number, later=True)) - gone, scopes=None)
        orphaned = set(record.subjects) - _still_given(tx, later, gone)
        for heir in later:
            if lost := orphaned.intersection(heir.subjects):
                heirs.setdefault(heir.number, (heir, set()))[1].update(lost)
    renumbered = {number: _store_without(tx, *heirs[number]).number for number in sorted(heirs)}
    for link in tx.reader.links(renumbered):
        source, target = renumbered.get(link.source, link.source), renumbered.get(link.target, link.target)
        tx.remove_link(link)
        tx.add_link(Link(source, link.relation, target, link.reason))
    return [heir for heir, _ in heirs.values()]


def _still_given(tx: Transaction, later: Sequence[Record], gone: set[int]) -> set[str]:
    """Return the subjects that a version which stays was given by its own writer."""
    earlier = tx.reader.lineage(later[-1].number, later=False) if later else []
    staying = [*later, *tx.select(numbers=set(earlier) - gone, scopes=None)]
    return {subject for one in staying for subject in one.subjects if subject not in _inherited(one)}


def _inherited(record: Record) -> list[str]:
    """Return those of a record's subjects that it took over from what it corrects."""
    noted = record.meta.get(_INHERITED)
    return noted if isinstance(noted, list) else []


def _store_without(tx: Transaction, heir: Record, lost: set[str]) -> Record:
    """Store a record again under a new id and without these subjects, and return the new record."""
    meta = {name: value for name, value in heir.meta.items() if name != _INHERITED}
    if noted := [subject for subject in _inherited(heir) if subject not in lost]:
        meta[_INHERITED] = noted
    subjects = tuple(subject for subject in heir.subjects if subject not in lost)
    embedding = tx.index.vectors.embedding(heir.number)
    return tx.adopt([(heir, embedding)], id=drafting.new_id(), subjects=subjects, meta=meta)[0]
