"""Which records hold which terms, and how often. Counts are stored, not scores, which every write would outdate."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stet.search.arrays import Growing, Numbers

_HASH_BITS = 48  # the other 16 bits of a key name the block
_BLOCK = 1 << _HASH_BITS


class Matches(NamedTuple):
    """The records that hold one term, ascending, and its count in each."""

    numbers: Numbers
    counts: NDArray[np.uint8]


def hashes(terms: Iterable[str]) -> NDArray[np.uint64]:
    size = _HASH_BITS // 8
    padded = b"".join([blake2b(term.encode(), digest_size=size).digest() + bytes(8 - size) for term in terms])
    return np.frombuffer(padded, "<u8")


@dataclass(frozen=True, slots=True)
class Postings:
    """One block's postings. Those of `terms[i]` are `docs[bounds[i]:bounds[i + 1]]`, counted within the block."""

    terms: NDArray[np.uint64]
    bounds: NDArray[np.uint32]
    docs: NDArray[np.uint16]
    counts: NDArray[np.uint8]

    DTYPES = ("<u8", "<u4", "<u2", "u1")

    @classmethod
    def of(cls, documents: Sequence[Mapping[str, int]]) -> "Postings":
        distinct = {term: place for place, term in enumerate({term for doc in documents for term in doc})}
        terms = hashes(distinct)[[distinct[term] for doc in documents for term in doc]]
        docs = np.repeat(np.arange(len(documents)), [len(doc) for doc in documents])
        return cls._grouped(terms, docs, np.minimum([count for doc in documents for count in doc.values()], 255))

    @classmethod
    def joined(cls, parts: Sequence["Postings"], offsets: Sequence[int]) -> "Postings":
        return cls._grouped(
            np.concatenate([part._terms() for part in parts]),
            np.concatenate([part.docs + offset for part, offset in zip(parts, offsets, strict=True)]),
            np.concatenate([part.counts for part in parts]),
        )

    def without(self, docs: Numbers) -> "Postings":
        """A term that no other record holds leaves the dictionary too."""
        kept = ~np.isin(self.docs, docs)
        return self._grouped(self._terms()[kept], self.docs[kept], self.counts[kept])

    def _terms(self) -> NDArray[np.uint64]:
        return np.repeat(self.terms, np.diff(self.bounds))

    @classmethod
    def _grouped(cls, terms: NDArray[np.uint64], docs: NDArray[Any], counts: NDArray[Any]) -> "Postings":
        order = np.argsort(terms, kind="stable")
        terms = terms[order]
        starts = np.ones(len(terms) + 1, bool)
        starts[1:-1] = terms[1:] != terms[:-1]
        bounds = np.flatnonzero(starts)
        return cls(terms[bounds[:-1]], bounds.astype("<u4"), docs[order].astype("<u2"), counts[order].astype("u1"))


class Dictionary:
    """The postings of every block, behind one sorted array of (block, term) keys: one search finds a whole query."""

    def __init__(self) -> None:
        self._docs: list[bytes] = []
        self._counts: list[bytes] = []
        self._firsts: NDArray[np.intp] = np.empty(0, np.intp)
        self._keys = Growing(np.uint64)
        self._spans = Growing(np.uint32, 2)

    def replace(self, place: int, count: int, first: int, postings: Postings) -> None:
        """Put one block in the place of `count` blocks."""
        past, keys, spans = place + count, self._keys, self._spans
        # A view would keep all of the block in memory, and is slower than bytes to cut and join.
        self._docs[place:past], self._counts[place:past] = [postings.docs.tobytes()], [postings.counts.tobytes()]
        self._firsts = np.concatenate([self._firsts[:place], [first], self._firsts[past:]])
        start, end = keys.array.searchsorted(np.array([place, past], np.uint64) * _BLOCK).tolist()
        later_keys, later_spans = keys.array[end:] - count * _BLOCK + _BLOCK, spans.array[end:].copy()
        keys.resize(start)
        keys.extend(postings.terms | place * _BLOCK)
        keys.extend(later_keys)
        spans.resize(start)
        spans.extend(np.stack([postings.bounds[:-1], postings.bounds[1:]], axis=1))
        spans.extend(later_spans)

    def find(self, groups: Sequence[Sequence[str]]) -> list[Matches]:
        """For each group of alternative terms, the records that hold any."""
        found = iter(self._find([term for group in groups for term in group]))
        return [_either([next(found) for _ in group]) for group in groups]

    def _find(self, terms: Sequence[str]) -> list[Matches]:
        keys = self._keys.array
        if not len(keys):
            return [_NOTHING] * len(terms)
        wanted = hashes(terms)[:, None] | np.arange(len(self._docs), dtype=np.uint64) * _BLOCK
        places = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
        term, block = np.nonzero(keys[places] == wanted)
        if not len(term):
            return [_NOTHING] * len(terms)
        spans = self._spans.array[places[term, block]].astype(np.intp)
        sizes = spans[:, 1] - spans[:, 0]
        parts = list(zip(block.tolist(), *spans.T.tolist(), strict=True))
        numbers = self._firsts[block].repeat(sizes)
        numbers += np.frombuffer(b"".join([self._docs[b][2 * start : 2 * end] for b, start, end in parts]), "<u2")
        counts = np.frombuffer(b"".join([self._counts[b][start:end] for b, start, end in parts]), np.uint8)
        ends = np.bincount(term, sizes, len(terms)).cumsum().astype(np.intp).tolist()
        return [Matches(numbers[start:end], counts[start:end]) for start, end in zip([0, *ends], ends, strict=False)]


_NOTHING = Matches(np.empty(0, np.intp), np.empty(0, np.uint8))


def _either(alternatives: list[Matches]) -> Matches:
    found = [matches for matches in alternatives if len(matches.numbers)]
    if len(found) < 2:
        return found[0] if found else _NOTHING
    numbers, places = np.unique(np.concatenate([m.numbers for m in found]), return_index=True)
    return Matches(numbers, np.concatenate([m.counts for m in found])[places])
