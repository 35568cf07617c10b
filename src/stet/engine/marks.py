"""Carrying a correction through to the raw turns and passages that state what it corrected."""

import json
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime

import numpy as np

from stet.engine import lineage
from stet.engine.related import Probe, own
from stet.engine.transaction import Snapshot, Transaction
from stet.model.reasons import Reason
from stet.model.records import Link, Record
from stet.model.times import to_ticks
from stet.rules import echo, revision
from stet.rules.revision import Finding
from stet.search.arrays import Mask
from stet.search.keywords import Keywords
from stet.search.segments import FORM, STATUS
from stet.text.claims import announcements, is_bare_fact
from stet.text.sentences import rough_words
from stet.text.words import stop_words

REPEATS = "it repeats a value on which there is a later word"
GOES_BACK = "it goes back to an old value"
_MOST_MARKED = 2000  # at one correction; those that share most words with the old statement come first
_BATCH = 12
_SHORT = 400  # characters. A longer text says too many things to be the one that a later turn corrects
_ONE_THOUGHT = 140  # characters
_CANDIDATES = 4
_MOST_BARE = 8  # turns that give a value with no word of change: looking each one up would slow a bulk import
_STOP_WORDS = stop_words("en") | stop_words("es")


def retire(tx: Transaction, old: Record, new: Record, reason: str, until: datetime | None = None) -> None:
    """A statement is superseded. Raw text is only marked, and stays in recall."""
    status = "superseded" if old.form == "statement" else "outdated"
    tx.tie(Link(new.number, "replaces", old.number, reason))
    old = tx.restate(old, status=status, until=until or new.at)
    if old.form == "statement":
        _mark_stating(tx, old, new)


def link(tx: Transaction, old: Record, new: Record, finding: Finding) -> None:
    tx.tie(Link(new.number, finding.relation, old.number, finding.reason))
    if finding.relation == "follows" and len(old.text) <= _SHORT:
        _mark_stating(tx, old, new)


def carry(tx: Transaction, old: Record, new: Record) -> None:
    """An edit of a passage does not undo its correction, as long as the passage goes on saying what was corrected."""
    ties = [tie for tie in tx.reader.links([old.number]) if tie.relation in ("replaces", "follows")]
    ties_by_source = {tie.source: tie for tie in ties if tie.target == old.number}
    for correction in tx.select(numbers=ties_by_source, forms=["statement", "turn"]):
        if not echo.echo_of(new.text, old.text, correction.text):
            continue
        tx.tie(tie := replace(ties_by_source[correction.number], target=new.number))
        if tie.relation == "replaces":
            new = tx.restate(new, status="outdated", until=correction.at)


def keep_down(tx: Transaction, erased: Sequence[Record]) -> None:
    """What these were the later word on is marked outdated, so that erasing a correction revives nothing."""
    numbers, standing = {r.number for r in erased}, {r.number for r in erased if r.status == "current"}
    followed = {tie.target for tie in tx.reader.links(standing, "follows") if tie.source in standing} - numbers
    for old in tx.select(numbers=followed, statuses=["current"], scopes=None):
        tx.restate(old, status="outdated", until=tx.now)


def lift(tx: Transaction, current: Record) -> None:
    """An old value holds again, so what states it is no longer outdated."""
    earlier = tx.fetch(tx.reader.lineage(current.number, later=False)[:200])
    back = [n for n, old in earlier.items() if old.form == "statement" and not echo.retired(old.text, current.text)]
    for tie in (tie for tie in tx.reader.links(back, "echoes") if tie.target in back):
        for record in tx.select(numbers=[tie.source], statuses=["outdated"]):
            tx.untie(tie)
            tx.restate(record, status="current", until=None)


def unlink_repeats(tx: Transaction, old: Record, new: Record) -> None:
    """Remove the links that put `new` above repeats of `old`, since it no longer corrects it."""
    links = [link for link in tx.reader.links([new.number], "follows") if link.reason == Reason.REPEATS]
    repeats = tx.fetch(link.target for link in links if link.source == new.number)
    for link in links:
        if link.target in repeats and echo.echo_of(repeats[link.target].text, old.text, new.text):
            tx.untie(link)


def corrections(state: Snapshot, records: Iterable[Record]) -> list[tuple[Record, Record]]:
    """Each of these that has been replaced or followed, with the word that stands."""
    olds = {record.number: record for record in records}
    ties = state.reader.links(olds, "follows")
    followers = {tie.target: tie.source for tie in ties if tie.reason != REPEATS}
    later = {n: followers.get(n) if old.status == "current" else lineage.holding(state, old) for n, old in olds.items()}
    numbers = {number for number in later.values() if number is not None}
    current = state.select(numbers=numbers, statuses=["current"])
    standing = {record.number: record for record in current if not record.has_expired(state.now)}
    return [(olds[old], standing[new]) for old, new in later.items() if new is not None and new in standing]


def mark_new(tx: Transaction, records: Sequence[Record]) -> None:
    """Look at raw records that have just been stored: as echoes, as corrections, and as what is corrected."""
    records = _without_echoes(tx, records)
    if not records or not tx.head.policy.revision:
        return
    index = tx.index
    said, revises = own(tx, ["statement", "turn"], ["current"]), index["revises"] > 0
    revising = np.flatnonzero(said & revises)
    latest = index["at"][revising[revising < records[0].number]].max(initial=np.iinfo(np.int64).min)
    bare = [r.number for r in records if r.role == "user" and not revises[r.number] and is_bare_fact(r.text)]
    revises[bare if len(bare) <= _MOST_BARE else []] = True
    for record in records:
        if record.form == "turn" and revises[record.number]:
            _compare(tx, record, said & (index["at"] <= to_ticks(record.at)))
        if len(record.text) <= _SHORT and to_ticks(record.at) < latest:
            _compare(tx, record, said & revises & (index["at"] > to_ticks(record.at)))


def _without_echoes(tx: Transaction, records: Sequence[Record]) -> Sequence[Record]:
    """Mark those that repeat a corrected value, and give the others."""
    watch = tx.memo.setdefault("watch", _Watch())
    watch.catch_up(tx)
    if not watch.telling:
        return records
    suspects = [watch.repeated_in(record.text) for record in records]
    numbers = {number for repeated in suspects for number in repeated}
    olds = tx.select(numbers=numbers, scopes=tx.scope.own)
    corrected = {old.number: (old, correction) for old, correction in corrections(tx, olds)}
    return [
        record
        for record, repeated in zip(records, suspects, strict=True)
        if not any(_mark(tx, record, *corrected[number]) for number in sorted(repeated) if number in corrected)
    ]


def _compare(tx: Transaction, record: Record, allowed: Mask) -> None:
    allowed[record.number :] &= tx.index["at"][record.number :] != to_ticks(record.at)
    announced = " ".join(word.text for claim in announcements(record.text) for word in claim.words if word.is_content)
    # The vector of a longer text says little about one of its sentences.
    is_short = len(record.text) <= _ONE_THOUGHT or not announced
    probe = (
        Probe(tx, record.text, tx.index.vectors.embedding(record.number)) if is_short else Probe(tx, announced, None)
    )
    findings = [
        (related.record, finding)
        for related in probe.nearest(allowed, _CANDIDATES)
        if (finding := revision.compare(*_in_order(related.record, record), related.similarity))
    ]
    for other, finding in revision.settle(findings):
        old, new = _in_order(other, record)
        if finding.relation == "replaces":
            retire(tx, old, new, finding.reason)
        elif not revision.is_protected(old, new):
            link(tx, old, new, Finding("follows", finding.reason))


def _in_order(one: Record, other: Record) -> tuple[Record, Record]:
    return (one, other) if (one.at, one.number) < (other.at, other.number) else (other, one)


def _mark_stating(tx: Transaction, old: Record, new: Record) -> None:
    index, change = tx.index, echo.retired(old.text, new.text)
    allowed = own(tx, ["turn", "passage"], ["current"])
    if change is None or not allowed.any():
        return
    holds_value = np.zeros(len(index), bool)
    for matches in index.find(index.terms(change.value[0].text)):
        holds_value[matches.numbers] = True
    most = _MOST_MARKED if old.form == "statement" else _MOST_MARKED // 100
    keywords = Keywords(index, old.text[:2000])
    numbers, _ = keywords.best(most, allowed & holds_value)
    if not any("identifier" in word.sorts for word in change.value):  # a common value alone is no echo
        numbers = numbers[np.count_nonzero(keywords.counts(numbers), axis=0) >= min(2, len(keywords.matches) - 1)]
    for start in range(0, len(numbers), _BATCH):
        marked = [_mark(tx, record, old, new) for record in tx.select(numbers=numbers[start : start + _BATCH])]
        if not any(marked):  # the rest have still less in common with it
            break


def _mark(tx: Transaction, record: Record, old: Record, new: Record) -> bool:
    if record.number in (old.number, new.number) or tx.index["status"][record.number] != STATUS["current"]:
        return False
    is_return = record.form == "turn" and record.role == "user" and record.at >= new.at and record.number > new.number
    if not echo.echo_of(record.text, old.text, new.text):
        return False
    if is_return and echo.goes_back(record.text, old.text):
        tx.tie(Link(record.number, "follows", new.number, GOES_BACK))
    elif old.status == "current":
        tx.tie(Link(new.number, "follows", record.number, REPEATS))
    else:
        tx.tie(Link(record.number, "echoes", old.number, REPEATS))
        tx.restate(record, status="outdated", until=old.until or new.at)
    return True


class _Watch:
    """Corrected records by their words, so that a new turn is checked against all of them in microseconds."""

    def __init__(self) -> None:
        self.telling: dict[str, list[int]] = {}
        """By each word that the correction does not have."""
        self._terms: dict[int, frozenset[str]] = {}
        self._seq = 0

    def catch_up(self, state: Snapshot) -> None:
        pairs = []
        for entry in state.reader.entries(self._seq, ["link"]):
            tie = json.loads(entry.data)
            is_correction = tie["relation"] in ("replaces", "follows") and tie["reason"] != REPEATS
            if is_correction and state.index["form"][tie["target"]] != FORM["passage"]:
                pairs.append((tie["target"], entry.number))
        self._seq = state.head.seq
        texts = {r.number: r.text for r in state.select(numbers={n for pair in pairs for n in pair}, scopes=None)}
        for old, new in pairs:
            if new in texts and 0 < len(texts.get(old, "")) <= _SHORT:
                self._terms[old] = _terms(texts[old])
                for term in self._terms[old] - _terms(texts[new]) or self._terms[old]:
                    self.telling.setdefault(term, []).append(old)

    def repeated_in(self, text: str) -> list[int]:
        terms = _terms(text)
        shares = Counter({
            number: len(shared) / len(self._terms[number])
            for term in terms & self.telling.keys()
            for number in self.telling[term][-200:]
            if len(shared := terms & self._terms[number]) >= min(2, len(self._terms[number]) - 1)
        })  # fmt: skip
        return [number for number, share in shares.most_common(_CANDIDATES) if share >= 0.25]


def _terms(text: str) -> frozenset[str]:
    """Words cut short, which is quicker than stemming them."""
    return frozenset([word[:5] for word in {*rough_words(text)} - _STOP_WORDS])
