"""Finding the records that are on the same subject as a stored one, by its vector and its words."""

from functools import cached_property

import numpy as np

from stet.search.arrays import Mask, Numbers, Scores, best, union
from stet.search.index import Index
from stet.search.keywords import Keywords
from stet.search.vectors import Similarity

_DEPTH = 4
_READ = 600  # characters
_WORDS_WEIGHT = 0.3
_SAME_SUBJECT = 0.36  # of `_affinity`
_SAME_WORDS = 0.4  # the share of the words that will do where there are no vectors
_NEARER_ALLOWED = 2  # records
_USUAL_COSINE, _FEWEST_FOR_USUAL = 0.05, 24
_RARE = 0.005  # of the records
_RARE_WORDS_NEEDED = 2


class Subject:
    """What one stored record is about."""

    def __init__(self, index: Index, number: int, text: str) -> None:
        self._index, self._number = index, number
        self._keywords = Keywords(index, text[:_READ])
        self._similarity = _similarity_to(index, number)

    def shared_by(self, allowed: Mask, *, rivals: Mask) -> list[int]:
        """Return the few allowed records that are on this subject, the closest first.

        Closeness must be mutual: a record that has several closer ones among the earlier `rivals` is about those.
        """
        by_meaning = [self._similarity.nearest(_DEPTH, allowed)[0]] if self._similarity else []
        numbers = union(self._keywords.best(_DEPTH, allowed)[0], *by_meaning)
        affinity = self._affinity(numbers)
        closest = [int(numbers[place]) for place in best(affinity, _DEPTH) if affinity[place] >= _SAME_SUBJECT]
        return [number for number in closest if self._is_among_nearest_to(number, rivals)]

    def named_in(self, allowed: Mask) -> list[int]:
        """Return the few allowed records that hold several of this one's rare words, whatever else they are about."""
        most_holders = max(_RARE * len(self._index), _DEPTH + 1)
        rare = [matches.numbers for matches in self._keywords.matches if len(matches.numbers) <= most_holders]
        if len(rare) < _RARE_WORDS_NEEDED:
            return []
        numbers, counts = np.unique(np.concatenate(rare), return_counts=True)
        counts = np.where(allowed[numbers], counts, 0)
        return [int(numbers[place]) for place in best(counts, _DEPTH) if counts[place] >= _RARE_WORDS_NEEDED]

    def _affinity(self, numbers: Numbers) -> Scores:
        """Return closeness of meaning, from about 0 to 1, plus credit for the words shared."""
        held = self._keywords.counts(numbers) > 0
        # In a small store a word that two records share is a common one, and would weigh nothing.
        share = np.maximum(self._keywords.weights @ held, held.sum(axis=0) / max(len(held), 1))
        by_words = share * (_SAME_SUBJECT / _SAME_WORDS)
        if self._similarity is None:
            return np.asarray(by_words, np.float32)
        closeness = (self._similarity.of(numbers) - self._usual_cosine) / (1 - self._usual_cosine)
        has_vector = self._index.vectors.row_count.array[numbers] > 0
        return np.asarray(np.where(has_vector, closeness + _WORDS_WEIGHT * share, by_words), np.float32)

    @cached_property
    def _usual_cosine(self) -> float:
        """What an unrelated record scores. It depends on the model, the language and the field."""
        if self._similarity is None or len(sample := self._similarity.sample) < _FEWEST_FOR_USUAL:
            return _USUAL_COSINE
        return min(float(np.median(sample)), 0.9)

    def _is_among_nearest_to(self, number: int, rivals: Mask) -> bool:
        theirs = _similarity_to(self._index, number)
        if theirs is None or self._similarity is None:
            return True
        times = self._index["at"]
        earlier = rivals & (times < times[number]) & (times != times[self._number])
        _, cosines = theirs.nearest(_NEARER_ALLOWED + 1, earlier)
        nearer = cosines > theirs.of(np.array([self._number]))[0]
        return int(nearer.sum()) <= _NEARER_ALLOWED


def _similarity_to(index: Index, number: int) -> Similarity | None:
    embedding = index.vectors.embedding(number)
    return Similarity(index.vectors, embedding.rows.sum(axis=0)) if embedding else None
