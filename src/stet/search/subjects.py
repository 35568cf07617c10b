"""Finding the records that are on the same subject as a stored one, by its vector and its words."""

from functools import cached_property

import numpy as np

from stet.search.indexing.arrays import Mask, Numbers, Scores, best, union
from stet.search.indexing.index import Index
from stet.search.indexing.vectors import Similarity
from stet.search.keywords import Keywords

_DEPTH = 4
_READ = 600  # characters
_WORDS_WEIGHT = 0.4
_SAME_SUBJECT, _PLAINLY_SAME_SUBJECT = 0.2, 0.3  # of `_affinity`
_SAME_WORDS = 0.5  # the share of the words that will do where there are no vectors
_NEARER_ALLOWED = 2  # records
_CROWD, _USUAL_COSINE = 12, 0.15
_RARE, _FEW = 0.002, 12  # a share of the records, and a count
_RARE_WORDS_NEEDED, _MOST_WORDS = 2, 0.5


class Subject:
    """What one stored record is about, as against the others in its `field`.

    All the talk in one project is close in meaning, so a record must stand out from this one's crowd of neighbours.
    """

    def __init__(self, index: Index, number: int, text: str, field: Mask) -> None:
        self._index, self._number, self._field = index, number, field
        self._keywords = Keywords(index, text[:_READ])
        self._similarity = _similarity_to(index, number)

    def shared_by(self, allowed: Mask, *, strictly: bool = False) -> list[int]:
        """Return the few allowed records that are on this subject, the closest first.

        Closeness must be mutual: a record that has several closer ones before it is about those.
        """
        by_meaning = [self._similarity.nearest(_DEPTH, allowed)[0]] if self._similarity else []
        numbers = union(self._keywords.best(_DEPTH, allowed)[0], *by_meaning)
        affinity = self._affinity(numbers)
        least = _PLAINLY_SAME_SUBJECT if strictly else _SAME_SUBJECT
        closest = [int(numbers[place]) for place in best(affinity, _DEPTH) if affinity[place] >= least]
        return [number for number in closest if self._is_among_nearest_to(number)]

    def named_in(self, allowed: Mask) -> list[int]:
        """Return the few allowed records that hold most of this one's words, rare ones among them."""
        most_holders = max(_RARE * len(self._index), _FEW)
        is_rare = np.array([len(matches.numbers) <= most_holders for matches in self._keywords.matches], bool)
        if is_rare.sum() < _RARE_WORDS_NEEDED:
            return []
        numbers, _ = self._keywords.best(_DEPTH, allowed)
        held = self._keywords.counts(numbers) > 0
        is_named = (held[is_rare].sum(axis=0) >= _RARE_WORDS_NEEDED) & (self._share(held) >= _MOST_WORDS)
        return list(numbers[is_named].tolist())

    def _affinity(self, numbers: Numbers) -> Scores:
        """Return closeness of meaning, from about 0 to 1, plus credit for the words shared."""
        share = self._share(self._keywords.counts(numbers) > 0)
        by_words = share * (_PLAINLY_SAME_SUBJECT / _SAME_WORDS)
        if self._similarity is None:
            return np.asarray(by_words, np.float32)
        closeness = (self._similarity.of(numbers) - self._usual_cosine) / (1 - self._usual_cosine)
        has_vector = self._index.vectors.row_count.array[numbers] > 0
        return np.asarray(np.where(has_vector, closeness + _WORDS_WEIGHT * share, by_words), np.float32)

    def _share(self, held: Mask) -> Scores:
        """Return how much of this record's words each other one holds, given a row for each word."""
        # In a small store a word that two records share is a common one, and would weigh nothing.
        unweighted = held.sum(axis=0) / max(len(held), 1)
        return np.asarray(np.maximum(self._keywords.weights @ held, unweighted), np.float32)

    @cached_property
    def _usual_cosine(self) -> float:
        """Return the cosine that this record's crowd of neighbours reaches.

        It depends on the model, the language and how much was said on the matter.
        """
        cosines = self._similarity.nearest(_CROWD, self._field)[1].tolist() if self._similarity else []
        return min(float(cosines[-1]), 0.95) if len(cosines) == _CROWD else _USUAL_COSINE

    def _is_among_nearest_to(self, number: int) -> bool:
        """Tell whether this record is one of the nearest to another, among those said before that one."""
        theirs = _similarity_to(self._index, number)
        if theirs is None or self._similarity is None:
            return True
        times = self._index["at"]
        earlier = self._field & (times < times[number]) & (times != times[self._number])
        _, cosines = theirs.nearest(_NEARER_ALLOWED + 1, earlier)
        nearer = cosines > theirs.of(np.array([self._number]))[0]
        return int(nearer.sum()) <= _NEARER_ALLOWED


def _similarity_to(index: Index, number: int) -> Similarity | None:
    """Return the search by a stored record's vector, or None if it has none."""
    embedding = index.vectors.embedding(number)
    return Similarity(index.vectors, embedding.rows.sum(axis=0)) if embedding else None
