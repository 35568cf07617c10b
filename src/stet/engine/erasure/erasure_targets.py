"""Working out what an erasure removes with the records that were asked for, and what only looks like a copy."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from functools import reduce

import numpy as np

from stet.engine.core.transaction import Snapshot
from stet.engine.corrections.similar_records import SimilarRecords
from stet.model.reasons import FROM_A_TURN
from stet.model.records import Link, Record
from stet.search.indexing.arrays import Mask
from stet.text import words
from stet.text.labels import folded_words

_MOST_PROBED = 100
_SAME_MEANING = 0.85
_VALUE = re.compile(r"(?!(?:19|20)\d\d$)\d{4,}|(?=.*[\d@]).{6,}")  # a PIN, a telephone number, an address; no year
_RARE = 10
_TELLING = 8  # words of a text, the longest, by which its copies are sought

Takes = Callable[[Link, int], bool]
"""Whether the record at this end of the link takes the other with it."""


class ErasureTargets:
    """The `targets` of an erasure: the records asked for, their earlier versions, and all that carries their words."""

    def __init__(self, state: Snapshot, asked_for: list[Record], *, alone: bool = False) -> None:
        """With `alone`, a turn does not take the statements that were noticed or quoted from it."""
        self._state, self._alone = state, alone
        self._tainted = self._spread(asked_for, _carries_its_words)
        self._spared = self._later_word({record.number for record in asked_for}) - self._tainted.keys()
        self.targets = self._with_history(self._tainted.values())

    def copies(self, allowed: Mask, named: Iterable[int]) -> list[Record]:
        """Return the likely copies of the targets, with their history.

        So erasing these too takes nothing that was not shown.
        """
        taken = {record.number for record in self.targets}
        others = allowed & ~only(len(allowed), taken)
        strangers = others & ~only(len(allowed), self._spared)
        numbers = {number for number in named if others[number]}
        numbers |= {link.source for link in self._state.reader.links(taken, "echoes") if strangers[link.source]}
        worded = [target for target in self.targets if target.form != "item"]
        worded = worded if others.any() else []
        numbers.update(self._identical([target for target in worded if target.number in self._tainted], others))
        numbers.update(self._identical([target for target in worded if target.number not in self._tainted], strangers))
        for target in worded[-_MOST_PROBED:]:
            numbers.update(self._quoting(target, others if target.number in self._tainted else strangers))
            numbers.update(self._resembling(target, strangers))
        found = self._with_history(self._state.select(numbers=numbers, scopes=None))
        return [record for record in found if record.number not in taken]

    def _later_word(self, asked_for: set[int]) -> set[int]:
        """Return what has replaced the records that were asked for, and the old versions that it has brought back."""
        reader, later = self._state.reader, set[int]()
        for link in reader.links(self._tainted, "replaces"):
            if link.source not in later:
                line = {link.source, *reader.lineage(link.source, later=True)}
                if link.target in asked_for or line.isdisjoint(asked_for):  # else it is the past of what was asked for
                    later |= line
        records = self._state.select(numbers=later, scopes=None)
        return set(self._spread(records, lambda link, _: link.relation == "restores"))

    def _with_history(self, records: Collection[Record]) -> list[Record]:
        """Return the records with their earlier versions and all that carries their words, in order."""

        def takes(link: Link, end: int) -> bool:
            leads_back = link.relation == "replaces" and end == link.source
            return link.other(end) not in self._spared and (leads_back or _carries_its_words(link, end))

        return [record for _, record in sorted(self._spread(records, takes).items())]

    def _spread(self, records: Collection[Record], takes: Takes) -> dict[int, Record]:
        """Return the records and all that can be reached from them over the links that `takes` accepts.

        A note is a source of its own, so no statement or turn takes a passage. A turn always takes its item.
        """
        found = {record.number: record for record in records}
        fresh = dict(found)
        while fresh:
            links = [
                link for link in self._state.reader.links(fresh) if not (self._alone and link.reason in FROM_A_TURN)
            ]
            ends = {number for link in links for number in (link.source, link.target)} - found.keys()
            near = {record.number: record for record in self._state.select(numbers=ends, scopes=None)}
            fresh = {
                other.number: other
                for link in links
                for one in (fresh.get(link.source), fresh.get(link.target))
                if one and (other := near.get(link.other(one.number)))
                if (other.form != "passage" or one.form == "passage")
                if other.form == "item" or takes(link, one.number)
            }
            found |= fresh
        return found

    def _identical(self, targets: Collection[Record], allowed: Mask) -> Iterator[int]:
        """Yield every allowed record that has the same words as a target.

        However many there are. Turns are not indexed by their wording, so they are found by their words.
        """
        index, texts = self._state.index, {folded_words(target.text): target.text for target in targets}
        sought = [sorted(index.terms(text), key=lambda stems: -len(stems[0]))[:_TELLING] for text in texts.values()]
        terms = list({term for group in sought for term in group})
        holders = {term: m.numbers[allowed[m.numbers]] for term, m in zip(terms, index.find(terms), strict=True)}
        likely = {n for group in filter(None, sought) for n in reduce(np.intersect1d, map(holders.__getitem__, group))}
        if not all(sought):  # a text of nothing but signs
            likely.update(np.flatnonzero(allowed & index.wordless()))
        return (r.number for r in self._state.select(numbers=likely, scopes=None) if folded_words(r.text) in texts)

    def _quoting(self, target: Record, allowed: Mask) -> Iterator[int]:
        """Yield the allowed records that share a rare value with a target, such as a PIN or an address."""
        index = self._state.index
        values = [(words.fold(token),) for token in words.tokens(target.text[:2000]) if _VALUE.fullmatch(token)]
        for holders, _ in index.find(values):
            numbers = holders[allowed[holders]]
            if len(numbers) <= _RARE:
                yield from numbers.tolist()

    def _resembling(self, target: Record, allowed: Mask) -> Iterator[int]:
        """Yield the allowed records that mean nearly the same as a target, or contain it."""
        probe = SimilarRecords(self._state, target.text, self._state.index.vectors.embedding(target.number))
        for related in probe.nearest(allowed, _RARE):
            if (related.similarity or 0) >= _SAME_MEANING or folded_words(target.text) in folded_words(
                related.record.text
            ):
                yield related.record.number


def only(size: int, numbers: Iterable[int]) -> Mask:
    """Return a mask of this size in which only these records are set."""
    mask = np.zeros(size, bool)
    mask[np.fromiter(numbers, np.intp)] = True
    return mask


def _carries_its_words(link: Link, end: int) -> bool:
    """Tell whether the record at the other end of a link has the words of the one at `end`."""
    return link.relation == "restores" or (link.relation in ("echoes", "derives") and end == link.target)
