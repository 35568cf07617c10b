"""BM25 over the postings."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from stet.search.arrays import Mask, Numbers, Scores, best
from stet.search.index import Index
from stet.search.postings import Matches

K1 = 1.2
B = 0.75
_MOST_TERMS = 64


class Keywords:
    """One text's words against the index. Of a very long text, the rarest words stand for the rest."""

    def __init__(self, index: Index, text: str) -> None:
        self._index = index
        self.matches: Sequence[Matches] = index.matches(text)
        if len(self.matches) > _MOST_TERMS:
            found = (matches for matches in self.matches if len(matches.numbers))
            self.matches = sorted(found, key=lambda matches: len(matches.numbers))[:_MOST_TERMS]
        records = max(len(index) - index.erased, 1)
        self.average_length = max(index.total_length / records, 1.0)
        holders = np.array([len(matches.numbers) for matches in self.matches], np.float32)
        self.idf: Scores = np.log1p((records - holders + 0.5) / (holders + 0.5))

    @cached_property
    def scores(self) -> Scores:
        """Every record's score."""
        scores, length = np.zeros(len(self._index), np.float32), self._index["length"]
        for idf, (numbers, counts) in zip(self.idf, self.matches, strict=True):
            damping = length.take(numbers).astype(np.float32) * np.float32(K1 * B / self.average_length)
            scores[numbers] += counts * (idf * np.float32(K1 + 1)) / (damping + np.float32(K1 * (1 - B)) + counts)
        return scores

    def best(self, count: int, allowed: Mask) -> tuple[Numbers, Scores]:
        """The allowed records that score highest, highest first. All hold at least one of the words."""
        numbers = np.flatnonzero((self.scores > 0) & allowed)
        top = numbers[best(self.scores[numbers], count)]
        return top, self.scores[top]
