"""Carrying a correction through to the raw turns and passages that state what it corrected."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np

from stet.engine.core.transaction import Snapshot, Transaction
from stet.engine.corrections import versioning
from stet.engine.corrections.similar_records import own
from stet.model.reasons import OF_ONE_PAIR, Reason
from stet.model.records import Link, Record
from stet.rules.corrections import echo
from stet.rules.corrections.revision import Finding
from stet.search.indexing.arrays import Mask
from stet.search.keywords import Keywords
from stet.text.sentences import rough_words
from stet.text.words import stop_words

_MOST_MARKED = 2000  # at one correction; those that share most words with the old statement come first
_MOST_GUESSED = 12  # the same, where the correction is only probable
_BATCH = 12
_SHORT = 400  # characters. A longer text says too many things to be the one that a later turn corrects
_CANDIDATES = 4
_STOP_WORDS = stop_words("en") | stop_words("es")


def retire(tx: Transaction, old: Record, new: Record, reason: str, until: datetime | None = None) -> None:
    """Record that `new` replaces `old`.

    A statement is superseded, and what repeats it is marked outdated. A turn or a passage is only marked, and stays in
    recall.
    """
    status = "superseded" if old.form == "statement" else "outdated"
    tx.add_link(Link(new.number, "replaces", old.number, reason))
    old = tx.set_state(old, status=status, until=until or new.at)
    if old.form == "statement":
        mark_stating(tx, old, new)


def link_finding(tx: Transaction, old: Record, new: Record, finding: Finding) -> None:
    """Link a new record to an old one as the finding says.

    A probable correction is also linked to repeats of the old one, unless that was only said in passing.
    """
    tx.add_link(Link(new.number, finding.relation, old.number, finding.reason))
    is_spread = finding.relation == "follows" and finding.reason not in OF_ONE_PAIR
    if is_spread and len(old.text) <= _SHORT and not new.is_noticed:
        mark_stating(tx, old, new)


def inherit_corrections(tx: Transaction, old: Record, new: Record) -> None:
    """Pass the corrections of a passage on to its edited version, as long as that goes on saying what was corrected."""
    links = [link for link in tx.reader.links([old.number]) if link.relation in ("replaces", "follows")]
    links_by_source = {link.source: link for link in links if link.target == old.number}
    for correction in tx.select(numbers=links_by_source, forms=["statement", "turn"]):
        if new.text != old.text and not echo.echo_of(new.text, old.text, correction.text):
            continue
        link = replace(links_by_source[correction.number], target=new.number)
        tx.add_link(link)
        if link.relation == "replaces":
            new = tx.set_state(new, status="outdated", until=correction.at)


def keep_outdated(tx: Transaction, erased: Sequence[Record]) -> None:
    """Mark as outdated what these records probably corrected, so that erasing a correction revives nothing."""
    numbers, standing = {r.number for r in erased}, {r.number for r in erased if r.status == "current"}
    followed = {link.target for link in tx.reader.links(standing, "follows") if link.source in standing} - numbers
    for old in tx.select(numbers=followed, statuses=["current"], scopes=None):
        tx.set_state(old, status="outdated", until=tx.now)


def unmark_outdated(tx: Transaction, current: Record) -> None:
    """Make the records that state an old value current again, now that this value holds again."""
    earlier = tx.fetch(tx.reader.lineage(current.number, later=False)[:200])
    back = [n for n, old in earlier.items() if old.form == "statement" and not echo.retired(old.text, current.text)]
    for link in (link for link in tx.reader.links(back, "echoes") if link.target in back):
        for record in tx.select(numbers=[link.source], statuses=["outdated"]):
            tx.remove_link(link)
            tx.set_state(record, status="current", until=None)


def unlink_repeats(tx: Transaction, old: Record, new: Record) -> None:
    """Remove the links that put `new` above repeats of `old`, since it no longer corrects it."""
    links = [link for link in tx.reader.links([new.number], "follows") if link.reason == Reason.REPEATS]
    repeats = tx.fetch(link.target for link in links if link.source == new.number)
    for link in links:
        if link.target in repeats and echo.echo_of(repeats[link.target].text, old.text, new.text):
            tx.remove_link(link)


def corrections(state: Snapshot, records: Iterable[Record]) -> list[tuple[Record, Record]]:
    """Return each of these records that was surely or probably corrected, with its current correction."""
    olds = {record.number: record for record in records}
    links = state.reader.links(olds, "follows")
    corrected_by = {link.target: link.source for link in links if link.reason not in OF_ONE_PAIR}
    later = {
        n: corrected_by.get(n) if old.status == "current" else versioning.current_version(state, old)
        for n, old in olds.items()
    }
    numbers = {number for number in later.values() if number is not None}
    current = state.select(numbers=numbers, statuses=["current"])
    standing = {record.number: record for record in current if not record.has_expired(state.now)}
    return [(olds[old], standing[new]) for old, new in later.items() if new is not None and new in standing]


def mark_new(tx: Transaction, records: Sequence[Record]) -> None:
    """Mark the raw records, just stored, that repeat a corrected value in its own words."""
    for record, corrected in suspects(tx, records):
        for old, correction in corrected:
            if _mark_if_stating(tx, record, old, correction):
                break


def suspects(state: Snapshot, records: Sequence[Record]) -> list[tuple[Record, list[tuple[Record, Record]]]]:
    """Return the records that share telling words with something corrected, each with those and their corrections."""
    watch = _watch(state)
    if not watch.telling:
        return []
    repeated = [watch.repeated_in(record.text) for record in records]
    olds = state.select(numbers={number for numbers in repeated for number in numbers}, scopes=state.scope.own)
    corrected = {old.number: (old, correction) for old, correction in corrections(state, olds)}
    found = [[corrected[number] for number in numbers if number in corrected] for numbers in repeated]
    return [(record, pairs) for record, pairs in zip(records, found, strict=True) if pairs]


def followed(state: Snapshot) -> Mask:
    """Return the records that have been corrected at some time, surely or probably."""
    mask = np.zeros(len(state.index), bool)
    mask[list(_watch(state).terms)] = True
    return mask


def mark(tx: Transaction, record: Record, old: Record, new: Record) -> None:
    """Put a raw record that repeats `old` below `new`, unless it is the user going back to the old value."""
    is_later = record.form == "turn" and record.role == "user" and record.at >= new.at and record.number > new.number
    if is_later and echo.goes_back(record.text, old.text):
        tx.add_link(Link(record.number, "follows", new.number, Reason.GOES_BACK))
    elif old.status == "current":
        if len(tx.reader.links([new.number], "follows")) <= _MOST_GUESSED:  # a wrong guess must not spread for ever
            tx.add_link(Link(new.number, "follows", record.number, Reason.REPEATS))
    else:
        tx.add_link(Link(record.number, "echoes", old.number, Reason.REPEATS))
        tx.set_state(record, status="outdated", until=old.until or new.at)


def mark_stating(tx: Transaction, old: Record, new: Record, among: Mask | None = None) -> None:
    """Mark the stored raw text that states what `new` corrects: all of it, or only that `among` some records."""
    index, change = tx.index, echo.retired(old.text, new.text)
    allowed = own(tx, ["turn", "passage"], ["current"])
    if old.status != "current":  # or the brief would go on quoting the old value
        noticed = index.labelled("provenance", "noticed")
        allowed[noticed] |= own(tx, ["statement"], ["current"])[noticed]
    if among is not None:
        allowed &= among
    if change is None or not allowed.any():
        return
    holds_value = np.zeros(len(index), bool)
    for matches in index.find(index.terms(change.value[0].text)):
        holds_value[matches.numbers] = True
    most = _MOST_MARKED if old.status != "current" else _MOST_GUESSED
    keywords = Keywords(index, old.text[:2000])
    numbers, _ = keywords.best(most, allowed & holds_value)
    if not any("identifier" in word.sorts for word in change.value):  # a common value alone is no echo
        numbers = numbers[np.count_nonzero(keywords.counts(numbers), axis=0) >= min(2, len(keywords.matches) - 1)]
    for start in range(0, len(numbers), _BATCH):
        marked = [
            _mark_if_stating(tx, record, old, new) for record in tx.select(numbers=numbers[start : start + _BATCH])
        ]
        if not any(marked):  # the rest have still less in common with it
            break


def _mark_if_stating(tx: Transaction, record: Record, old: Record, new: Record) -> bool:
    """Mark a record if it repeats what `new` corrected in `old`, and return whether it does."""
    if record.number in (old.number, new.number) or not tx.index.is_current(record.number):
        return False
    if not echo.echo_of(record.text, old.text, new.text):
        return False
    mark(tx, record, old, new)
    return True


def _watch(state: Snapshot) -> "_RetiredValues":
    """Return the process's table of corrected records, brought up to date."""
    watch: _RetiredValues = state.memo.setdefault("watch", _RetiredValues())
    watch.catch_up(state)
    return watch


class _RetiredValues:
    """Corrected records by their words, so that a new turn is checked against all of them in microseconds."""

    def __init__(self) -> None:
        self.telling: dict[str, list[int]] = {}
        """By each word that the correction does not have."""
        self.terms: dict[int, frozenset[str]] = {}
        self._seq = 0

    def catch_up(self, state: Snapshot) -> None:
        """Add the records that have been corrected since the last call."""
        pairs = []
        for entry in state.reader.entries(self._seq, ["link"]):
            link = json.loads(entry.data)
            is_correction = link["relation"] in ("replaces", "follows") and link["reason"] not in OF_ONE_PAIR
            if is_correction and state.index.form_of(link["target"]) != "passage":
                pairs.append((link["target"], entry.number))
        self._seq = state.head.seq
        texts = {r.number: r.text for r in state.select(numbers={n for pair in pairs for n in pair}, scopes=None)}
        for old, new in pairs:
            if new in texts and 0 < len(texts.get(old, "")) <= _SHORT:
                self.terms[old] = _terms(texts[old])
                for term in self.terms[old] - _terms(texts[new]) or self.terms[old]:
                    self.telling.setdefault(term, []).append(old)

    def repeated_in(self, text: str) -> list[int]:
        """Return the few corrected records whose words a text shares most."""
        terms = _terms(text)
        shares: dict[int, float] = {}
        for term in terms & self.telling.keys():
            for number in self.telling[term][-200:]:
                own_terms = self.terms[number]
                shared = len(terms & own_terms)
                if shared >= (2 if len(own_terms) > 3 else 1):
                    shares[number] = shared / len(own_terms)
        return [number for number, share in Counter(shares).most_common(_CANDIDATES) if share >= 0.25]


def _terms(text: str) -> frozenset[str]:
    """Return a text's words, cut short and without stop words. That is quicker than stemming them."""
    return frozenset([word[:5] for word in {*rough_words(text)} - _STOP_WORDS])
