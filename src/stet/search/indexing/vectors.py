"""Vectors as int8, searched exactly while they are few, and through their sign bits when they are many."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numkong
import numpy as np
from numpy.typing import NDArray

from stet.model.embedding import Embedding, Matrix, Span
from stet.search.indexing.arrays import Growing, Mask, Numbers, Scores, best, pack, ranges, unpack
from stet.search.indexing.sign_bits import Distances, SignBits

EXACT_UP_TO = 4096
"""Records that are all scored, with no shortlist."""
_SHORTLIST = 1536  # rows, of 100,000
_STEP = 17  # a prime, so that the sample does not keep step with the turns of a conversation
_SAMPLE = 256


def quantize(rows: Matrix) -> tuple[NDArray[np.int8], Scores]:
    """Return each row at full int8 range, and the factor that brings it back to unit length."""
    codes = np.rint(rows * (127 / np.maximum(np.abs(rows).max(axis=1, keepdims=True), 1e-12)))
    return codes.astype(np.int8), (1 / np.maximum(np.linalg.norm(codes, axis=1), 1)).astype("<f4")


@dataclass(frozen=True, slots=True)
class Rows:
    """One block's vectors, ordered by their owner's place in the block. A long record owns several."""

    owners: NDArray[np.uint16]
    spans: NDArray[np.uint32]
    scales: Scores
    codes: NDArray[np.int8]

    @classmethod
    def of(cls, embeddings: Mapping[int, Embedding]) -> "Rows":
        """Return the quantized rows of these embeddings, which are given by their record's place in the block."""
        if not embeddings:
            return _NO_ROWS
        docs = sorted(embeddings)
        codes, scales = quantize(np.concatenate([embeddings[doc].rows for doc in docs]))
        owners = np.repeat(docs, [len(embeddings[doc].spans) for doc in docs]).astype("<u2")
        return cls(owners, np.array([span for doc in docs for span in embeddings[doc].spans], "<u4"), scales, codes)

    @classmethod
    def joined(cls, parts: Sequence["Rows"], offsets: Sequence[int]) -> "Rows":
        """Return several blocks' rows as one, with each part's owners moved up by its offset."""
        held = [(part, offset) for part, offset in zip(parts, offsets, strict=True) if len(part.owners)]
        if not held:
            return _NO_ROWS
        owners = np.concatenate([part.owners + offset for part, offset in held])
        columns = (np.concatenate([getattr(part, name) for part, _ in held]) for name in ("spans", "scales", "codes"))
        return cls(owners, *columns).only(np.argsort(owners, kind="stable"))

    @classmethod
    def decode(cls, data: bytes) -> "Rows":
        """Return the rows that `encode` wrote."""
        owners, spans, scales, codes = unpack(data, ("<u2", "<u4", "<f4", "i1"))
        return cls(owners, spans.reshape(-1, 2), scales, codes.reshape(len(owners), -1)) if len(owners) else _NO_ROWS

    def encode(self) -> bytes:
        """Return the rows as bytes to store."""
        return pack(self.owners, self.spans, self.scales, self.codes)

    def only(self, rows: Numbers | Mask) -> "Rows":
        """Return just these rows, in this order."""
        return Rows(self.owners[rows], self.spans[rows], self.scales[rows], self.codes[rows])


_NO_ROWS = Rows(np.empty(0, "<u2"), np.empty((0, 2), "<u4"), np.empty(0, "<f4"), np.empty((0, 0), "i1"))


class Vectors:
    """Every vector of a tenant, in the order in which this process met them."""

    def __init__(self) -> None:
        self.first_row = Growing(np.int32)
        self.row_count = Growing(np.int32)
        """By record number: 0 for a record that has no vector."""
        self.owners = Growing(np.int32)
        self.spans = Growing(np.uint32, 2)
        self.scales = Growing(np.float32)
        self.codes = Growing(np.int8, 0)
        self.signs = SignBits()

    def __len__(self) -> int:
        return len(self.owners)

    def absorb(self, first: int, size: int, rows: Rows, expected: int) -> None:
        """Take in a block: keep what is known, add what is new, and wipe what has gone."""
        for column in (self.first_row, self.row_count):
            column.resize(max(len(column), first + size), 0)
        had, has = self.row_count.array[first : first + size], np.bincount(rows.owners, minlength=size)
        gone = first + np.flatnonzero((had > 0) & (has == 0))
        if len(gone):
            wiped = self.rows_of(gone)
            for column in (self.codes, self.scales, self.spans):
                column.array[wiped] = 0
            self.signs.outdate(wiped)
        new = (had == 0) & (has > 0)
        if new.any():
            self.first_row.array[first : first + size][new] = len(self) + np.cumsum(has[new]) - has[new]
            kept = new[rows.owners]
            self._append(first, rows if kept.all() else rows.only(kept), expected)
        had[:] = has

    def has_vector(self, numbers: Numbers) -> Mask:
        """Tell, for each of these records, whether it has a vector."""
        return self.row_count.array[numbers] > 0

    def first_vectors(self, numbers: Numbers) -> Matrix:
        """Return the vector of the first part of each of these records, which must all have one."""
        rows = self.first_row.array[numbers]
        return self.codes.array[rows] * self.scales.array[rows, None]

    def rows_of(self, numbers: Numbers) -> Numbers:
        """Return the indexes of all the vectors of these records."""
        return ranges(self.first_row.array.take(numbers), self.row_count.array.take(numbers))

    def embedding(self, number: int) -> Embedding | None:
        """Return a record's vectors and their spans, or None if it has none."""
        rows = self.rows_of(np.array([number]))
        if not len(rows):
            return None
        unit = self.codes.array[rows] * self.scales.array[rows, None]
        return Embedding(unit, [(start, end) for start, end in self.spans.array[rows].tolist()])

    def centre(self, numbers: Numbers) -> Matrix:
        """Return the sum of these records' vectors, in which each record weighs the same."""
        rows = self.rows_of(numbers)
        weights = self.scales.array[rows] / self.row_count.array[self.owners.array[rows]]
        return np.asarray((self.codes.array[rows] * weights[:, None]).sum(axis=0), np.float32)

    def _append(self, first: int, rows: Rows, expected: int) -> None:
        """Add the rows of the block that begins at record `first`."""
        if not len(self):
            self.codes = Growing(np.int8, rows.codes.shape[1])
            self.codes.reserve(expected)  # growing would hold two copies at once
        self.signs.outdate(np.array([len(self)]))
        self.owners.extend(rows.owners.astype(np.int32) + first)
        self.spans.extend(rows.spans)
        self.scales.extend(rows.scales)
        self.codes.extend(rows.codes)


class Similarity:
    """One query's cosine to the records. A record takes that of its best span."""

    def __init__(self, vectors: Vectors, query: NDArray[np.float32]) -> None:
        self._vectors = vectors
        codes = np.rint(query * (127 / max(np.abs(query).max(), np.float32(1e-12))))  # as `quantize`, in fewer steps
        self._codes, self._scale = codes.astype(np.int8)[None], 1 / max(float(codes @ codes), 1) ** 0.5

    def nearest(self, count: int, allowed: Mask) -> tuple[Numbers, Scores]:
        """Return up to `count` of the closest allowed records, closest first, and their cosines."""
        vectors = self._vectors
        rows = self._rows(allowed, count)
        cosines = self._cosines(rows)
        for depth in (2 * count, 8 * count, len(rows)):  # a few long records may take every place
            order = best(cosines, depth)
            owners = vectors.owners.array.take(rows.take(order)).tolist()
            places = dict(zip(reversed(owners), range(len(owners) - 1, -1, -1), strict=True))  # of each one's first
            if len(places) >= count or len(order) == len(rows):
                break
        top = order.take(sorted(places.values())[:count])
        return vectors.owners.array.take(rows.take(top)).astype(np.intp), cosines.take(top)

    def of(self, numbers: Numbers, missing: float = 0.0) -> Scores:
        """Return the cosine of each of these records, or `missing` where there is no vector."""
        return self.best_and_mean(numbers, missing)[0]

    def best_and_mean(self, numbers: Numbers, missing: float) -> tuple[Scores, Scores]:
        """Return the best and the mean cosine over each record's spans, or `missing` where there is no vector."""
        firsts, counts = self._vectors.first_row.array.take(numbers), self._vectors.row_count.array.take(numbers)
        if not counts.all():
            highest, mean = np.full((2, len(numbers)), missing, np.float32)
            highest[counts > 0], mean[counts > 0] = self.best_and_mean(numbers[counts > 0], missing)
            return highest, mean
        if counts.max(initial=1) == 1:
            cosines = self._cosines(firsts)
            return cosines, cosines
        cosines, starts = self._cosines(ranges(firsts, counts)), counts.cumsum() - counts
        sums = np.add.reduceat(cosines, starts)
        return np.maximum.reduceat(cosines, starts), np.divide(sums, counts, dtype=np.float32)

    def best_span(self, number: int) -> Span | None:
        """Return the closest span of a record that has several, and otherwise None."""
        if self._vectors.row_count.array[number] < 2:
            return None
        rows = self._vectors.rows_of(np.array([number]))
        start, end = self._vectors.spans.array[rows[self._cosines(rows).argmax()]].tolist()
        return start, end

    def by_span(self, numbers: Numbers) -> tuple[Numbers, Numbers, Scores]:
        """Return the owner, the span and the cosine of each vector of these records."""
        rows = self._vectors.rows_of(numbers)
        owners, spans = self._vectors.owners.array[rows], self._vectors.spans.array[rows]
        return owners.astype(np.intp), spans.astype(np.intp), self._cosines(rows)

    @cached_property
    def sample(self) -> Scores:
        """Return the cosines to an even sample of the tenant's vectors, which show what an unrelated record scores."""
        rows = np.arange(0, len(self._vectors), max(1, len(self._vectors) // _SAMPLE))
        return self._cosines(rows[self._vectors.scales.array.take(rows) > 0])

    def _cosines(self, rows: Numbers) -> Scores:
        """Return the query's cosine to each of these rows."""
        if not len(rows):
            return np.empty(0, np.float32)
        dots = numkong.cdist(self._codes, self._vectors.codes.array.take(rows, axis=0), metric="dot")
        cosines: Scores = np.asarray(dots, np.float32)[0] * self._vectors.scales.array.take(rows) * self._scale
        return cosines

    def _rows(self, allowed: Mask, count: int) -> Numbers:
        """Return the rows to score exactly: all the allowed ones if they are few, or else a shortlist."""
        is_few = np.count_nonzero(allowed) <= EXACT_UP_TO
        return self._vectors.rows_of(allowed.nonzero()[0]) if is_few else self._shortlist(allowed, count)

    def _shortlist(self, allowed: Mask, count: int) -> Numbers:
        """Return the allowed rows whose signs differ least from the query's. A sample tells where to draw the line."""
        owners, distances = self._vectors.owners.array, self._distances
        size = max(_SHORTLIST * (len(owners) / 100_000) ** 0.5, _SHORTLIST, 16 * count)
        sampled, wanted = distances[::_STEP][allowed.take(owners[::_STEP])], int(size) // _STEP
        line = np.bincount(sampled).cumsum().searchsorted(wanted) if wanted < len(sampled) else distances.max()
        rows = (distances <= int(line)).nonzero()[0]
        return rows[allowed.take(owners.take(rows)) & (self._vectors.scales.array.take(rows) > 0)]

    @cached_property
    def _distances(self) -> Distances:
        """Return how many signs of each row differ from the query's."""
        return self._vectors.signs.distances(self._vectors.codes.array, self._codes)
