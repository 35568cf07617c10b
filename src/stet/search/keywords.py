"""BM25 over the postings."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import compress

import numpy as np

from stet.model.embedding import Matrix, Span
from stet.search.indexing.arrays import Mask, Numbers, Scores, best
from stet.search.indexing.index import Index
from stet.search.indexing.postings import Matches
from stet.text.sentences import sentence_spans

K1 = 1.2
B = 0.75
_MOST_TERMS = 64
_STEP = 17
_REACH = 200  # characters


class Keywords:
    """One text's words against the index. Of a very long text, the rarest words stand for the rest."""

    def __init__(self, index: Index, text: str) -> None:
        self._index = index
        terms = index.terms(text)
        found = list(zip(terms, index.find(terms), strict=True))
        if len(found) > _MOST_TERMS:
            found = sorted((pair for pair in found if len(pair[1].numbers)), key=lambda pair: len(pair[1].numbers))
        self.terms = [alternatives for alternatives, _ in found[:_MOST_TERMS]]
        self.matches: Sequence[Matches] = [matches for _, matches in found[:_MOST_TERMS]]
        records = max(index.worded, 1)
        self.average_length = max(index.total_length / records, 1.0)
        holders = np.array([len(matches.numbers) for matches in self.matches], np.float32)
        self.idf: Scores = np.log1p((records - holders + 0.5) / (holders + 0.5))
        self.weights: Scores = self.idf / max(float(self.idf.sum()), 1e-6)
        """Each term's share of the query, with rare ones weighing more."""

    @cached_property
    def scores(self) -> Scores:
        """Return every record's BM25 score, by number."""
        scores, length = np.zeros(len(self._index), np.float32), self._index["length"]
        for idf, (numbers, counts) in zip(self.idf, self.matches, strict=True):
            damping = length.take(numbers).astype(np.float32) * np.float32(K1 * B / self.average_length)
            damping += np.float32(K1 * (1 - B))
            damping += counts
            np.add.at(scores, numbers, counts * (idf * np.float32(K1 + 1)) / damping)
        return scores

    def best(self, count: int, allowed: Mask) -> tuple[Numbers, Scores]:
        """Return the allowed records that score highest, highest first, and their scores.

        All hold at least one of the words.
        """
        sample = self.scores[::_STEP] * allowed[::_STEP]  # what `count` of a sample reach, `count` of all reach too
        sample = sample[sample > 0]
        least = np.sort(sample)[-count] if len(sample) >= count else 1e-9
        numbers = (self.scores >= least).nonzero()[0]
        numbers = numbers[allowed.take(numbers)]
        top = numbers[best(self.scores[numbers], count)]
        return top, self.scores[top]

    def counts(self, numbers: Numbers) -> Matrix:
        """Return how often each term, a row, occurs in each of these records."""
        table = np.zeros((len(self.matches), len(numbers)), np.float32)
        for row, (holders, counts) in zip(table, self.matches, strict=True):
            if len(holders):
                places = holders.searchsorted(numbers)
                is_holder = holders.take(places, mode="clip") == numbers
                np.copyto(row, counts.take(places, mode="clip"), where=is_holder)
        return table

    def share(self, number: int) -> float:
        """Return how much of the query one record holds, from 0 to 1, with rare words weighing more."""
        return float(self.weights @ (self.counts(np.array([number]))[:, 0] > 0))

    def locate(self, text: str, number: int) -> Span | None:
        """Return the span of a record's sentence that holds most of the query.

        Stems are looked for as they stand in the text.
        """
        held = self.counts(np.array([number]))[:, 0] > 0
        stems = [
            (terms[0].rstrip("iy") or terms[0], idf)
            for terms, idf in compress(zip(self.terms, self.idf, strict=True), held)
        ]
        lower = text.lower()
        found = sorted((at, stem, idf) for stem, idf in stems for at in _places(lower, stem))
        if not found or len(lower) != len(text):
            return None
        weights = [sum({stem: idf for to, stem, idf in found if 0 <= to - at < _REACH}.values()) for at, _, _ in found]
        at = found[weights.index(max(weights))][0]
        start = max(0, at - _REACH)
        return next((start + a, start + b) for a, b in sentence_spans(text[start : at + _REACH]) if start + b > at)

    @cached_property
    def by_thread(self) -> tuple[Scores, Scores]:
        """Return the score of each conversation, taken as one text, and the share of the query that it holds."""
        thread, lengths = self._index["thread"], self._index.thread_length.array
        average = max((self._index.total_length - lengths[:1].sum()) / max(len(lengths) - 1, 1), 1)
        damping = (K1 * (1 - B + B * lengths / average)).astype(np.float32)
        scores, shares = np.zeros((2, len(lengths)), np.float32)
        for weight, (numbers, counts) in zip(self.weights, self.matches, strict=True):
            totals = np.bincount(thread.take(numbers), counts, len(lengths)).astype(np.float32)
            holds = totals > 0
            holders = np.count_nonzero(holds)
            scores += math.log1p((len(lengths) - holders + 0.5) / (holders + 0.5)) * totals / (totals + damping)
            shares += weight * holds
        return scores, shares


def _places(text: str, word: str, most: int = 8) -> Iterator[int]:
    """Yield the first few offsets at which a word stands in a text."""
    at = -1
    while most and (at := text.find(word, at + 1)) >= 0:
        most -= 1
        yield at


def keywords_of(index: Index, text: str) -> Keywords:
    """Return the keywords of a text's opening.

    The last text's are kept until the index changes, since a write looks them up before the lock and under it.
    """
    if index.cache.get("probed") != text:
        index.cache.update(probed=text, keywords=Keywords(index, text[:2000]))
    keywords: Keywords = index.cache["keywords"]
    return keywords
