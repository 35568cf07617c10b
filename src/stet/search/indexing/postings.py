"""The inverted index: which records hold which terms, and how often.

It holds counts, as every write outdates scores.
"""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from hashlib import blake2b
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stet.search.indexing.arrays import Growing, Numbers

_HASH_BITS = 48  # the other 16 bits of a key name the block
_BLOCK = 1 << _HASH_BITS
_REMEMBERED_HASHES = 20_000
_POSTING = np.dtype([("doc", "<u2"), ("count", "u1")])  # side by side, since a search mostly waits for memory


class Matches(NamedTuple):
    """The records that hold one term, ascending, and its count in each."""

    numbers: Numbers
    counts: NDArray[np.uint8]


def hashes(terms: Iterable[str]) -> NDArray[np.uint64]:
    """Return each term's 48-bit hash."""
    return np.frombuffer(b"".join(map(_hash, terms)), "<u8")


def _hash(term: str) -> bytes:
    """Return a term's 48-bit hash, padded to 8 bytes."""
    return blake2b(term.encode(), digest_size=_HASH_BITS // 8).digest().ljust(8, b"\0")


@dataclass(frozen=True, slots=True)
class Postings:
    """One block's postings. Those of `terms[i]` are `docs[bounds[i]:bounds[i + 1]]`, counted within the block."""

    terms: NDArray[np.uint64]
    bounds: NDArray[np.uint32]
    docs: NDArray[np.uint16]
    counts: NDArray[np.uint8]

    DTYPES = ("<u8", "<u4", "<u2", "u1")

    @classmethod
    def of(cls, documents: Iterable[Mapping[str, int]]) -> "Postings":
        """Return the postings of each record's term counts. A block may hold millions, so none is kept as text."""
        hash_of = lru_cache(_REMEMBERED_HASHES)(_hash)
        terms, counts, sizes = bytearray(), bytearray(), []
        for document in documents:
            terms += b"".join(map(hash_of, document))
            counts += bytes([min(count, 255) for count in document.values()])
            sizes.append(len(document))
        docs = np.arange(len(sizes), dtype="<u2").repeat(sizes)
        return cls._grouped(np.frombuffer(terms, "<u8"), docs, np.frombuffer(counts, "u1"))

    @classmethod
    def joined(cls, parts: Sequence["Postings"], offsets: Sequence[int]) -> "Postings":
        """Return the postings of several blocks as one, with each part's records moved up by its offset."""
        return cls._grouped(
            np.concatenate([part._terms() for part in parts]),
            np.concatenate([part.docs + offset for part, offset in zip(parts, offsets, strict=True)]),
            np.concatenate([part.counts for part in parts]),
        )

    def without(self, docs: Numbers) -> "Postings":
        """Return the postings without these records. A term that no other record holds leaves the dictionary too."""
        kept = ~np.isin(self.docs, docs)
        return self._grouped(self._terms()[kept], self.docs[kept], self.counts[kept])

    def _terms(self) -> NDArray[np.uint64]:
        """Return the term of each posting."""
        return np.repeat(self.terms, np.diff(self.bounds))

    @classmethod
    def _grouped(cls, terms: NDArray[np.uint64], docs: NDArray[Any], counts: NDArray[Any]) -> "Postings":
        """Return the postings ordered by term and then by record. `terms` is overwritten, to spare a copy."""
        terms <<= 64 - _HASH_BITS
        terms |= docs
        counts = counts.take(terms.argsort())
        terms.sort()
        docs = terms.astype("<u2")
        terms >>= 64 - _HASH_BITS
        starts = np.ones(len(terms) + 1, bool)
        starts[1:-1] = terms[1:] != terms[:-1]
        bounds = np.flatnonzero(starts).astype("<u4")
        return cls(terms[starts[:-1]], bounds, docs, counts)


class Dictionary:
    """The postings of every block, behind one sorted array of (block, term) keys: one search finds a whole query."""

    def __init__(self) -> None:
        self._blocks: list[bytes] = []
        """Each an array of `_POSTING`. A view would keep all of the stored block in memory, and is slower to cut."""
        self._firsts: NDArray[np.intp] = np.empty(0, np.intp)
        self._keys = Growing(np.uint64)
        self._spans = Growing(np.uint32, 2)

    def replace(self, place: int, count: int, first: int, postings: Postings) -> None:
        """Put one block in the place of `count` blocks."""
        past, keys, spans = place + count, self._keys, self._spans
        block = np.empty(len(postings.docs), _POSTING)
        block["doc"], block["count"] = postings.docs, postings.counts
        self._blocks[place:past] = [block.tobytes()]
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
        """Return, for each group of alternative terms, the records that hold any of them."""
        found = iter(self._find([term for group in groups for term in group]))
        return [_either([next(found) for _ in group]) for group in groups]

    def _find(self, terms: Sequence[str]) -> list[Matches]:
        """Return the records that hold each term, across all blocks."""
        keys = self._keys.array
        if not len(keys):
            return [_NOTHING] * len(terms)
        wanted = hashes(terms)[:, None] | np.arange(len(self._blocks), dtype=np.uint64) * _BLOCK
        places = np.minimum(keys.searchsorted(wanted), len(keys) - 1)
        term, block = np.nonzero(keys[places] == wanted)
        if not len(term):
            return [_NOTHING] * len(terms)
        spans = self._spans.array[places[term, block]].astype(np.intp)
        sizes = spans[:, 1] - spans[:, 0]
        parts = zip(block.tolist(), *(spans.T * _POSTING.itemsize).tolist(), strict=True)
        found = np.frombuffer(b"".join([self._blocks[b][start:end] for b, start, end in parts]), _POSTING)
        numbers, counts = self._firsts[block].repeat(sizes), found["count"].copy()
        numbers += found["doc"]
        ends = np.bincount(term, sizes, len(terms)).cumsum().astype(np.intp).tolist()
        return [Matches(numbers[start:end], counts[start:end]) for start, end in zip([0, *ends], ends, strict=False)]


_NOTHING = Matches(np.empty(0, np.intp), np.empty(0, np.uint8))


def _either(alternatives: list[Matches]) -> Matches:
    """Return the records that hold any of several alternative terms."""
    found = [matches for matches in alternatives if len(matches.numbers)]
    if len(found) < 2:
        return found[0] if found else _NOTHING
    numbers, places = np.unique(np.concatenate([m.numbers for m in found]), return_index=True)
    return Matches(numbers, np.concatenate([m.counts for m in found])[places])
