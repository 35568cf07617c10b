"""The signs of the vectors' components, which are compared several times as fast as the vectors are."""

import timeit
from collections.abc import Callable
from functools import cache, partial
from typing import Any, NamedTuple

import numkong
import numpy as np
from numpy.typing import NDArray

from stet.search.indexing.arrays import Numbers

_STRETCH = 16_384  # rows. A packed matrix cannot change, so a write packs its last stretch again
_PACKED_AT_ONCE = 2048  # rows, which bounds the memory that packing takes
_TILE = 64  # rows

Bits = NDArray[np.uint8]
Distances = NDArray[np.uint16]


class Kernel(NamedTuple):
    """A way to count the bits in which each row differs from a query. All give the same counts."""

    pack: Callable[[Bits], Any]
    compare: Callable[[Bits, Any], NDArray[Any]]


def _word_columns(bits: Bits) -> NDArray[np.uint64]:
    """Return the bits as 64-bit words, with a column for each row."""
    return np.ascontiguousarray(bits.view(np.uint64).T)


def _compare_columns(query: Bits, columns: NDArray[np.uint64]) -> NDArray[Any]:
    """Return in how many bits each row differs from the query, by numpy."""
    return np.asarray(np.bitwise_count(columns ^ query.view(np.uint64).T).sum(axis=0, dtype=np.uint16))


def _pack_in_tiles(bits: Bits) -> Any:
    """Return the rows packed for numkong, which is three times slower unless they fill whole tiles."""
    return numkong.hammings_pack(np.pad(bits, ((0, -len(bits) % _TILE), (0, 0)))), len(bits)


def _compare_packed(query: Bits, packed: Any) -> NDArray[Any]:
    """Return in how many bits each row differs from the query, by numkong."""
    matrix, rows = packed
    return np.asarray(numkong.hammings_packed(query, matrix)).ravel()[:rows]


KERNELS = {"numkong": Kernel(_pack_in_tiles, _compare_packed), "numpy": Kernel(_word_columns, _compare_columns)}


@cache
def fastest_kernel() -> Kernel:
    """Return the kernel that wins a short race. Either is much the slower on some processors."""
    bits = np.zeros((_STRETCH, 48), np.uint8)

    def seconds(kernel: Kernel) -> float:
        return min(timeit.repeat(partial(kernel.compare, bits[:1], kernel.pack(bits)), repeat=3, number=1))

    return min(KERNELS.values(), key=seconds)


class SignBits:
    """Worked out from the vectors when they are first needed, a stretch at a time."""

    def __init__(self) -> None:
        self._bits: dict[int, Bits] = {}
        """Of the last stretch, by pieces, so that a write works out only the last piece again."""
        self._packed: dict[int, Any] = {}

    def outdate(self, rows: Numbers) -> None:
        """Forget what was worked out for these rows, which have been added or wiped."""
        for piece in set((rows // _PACKED_AT_ONCE).tolist()):
            self._bits.pop(piece * _PACKED_AT_ONCE, None)
            self._packed.pop(piece * _PACKED_AT_ONCE // _STRETCH * _STRETCH, None)

    def packed(self, codes: NDArray[np.int8]) -> list[Any]:
        """Return the signs of each stretch, as the kernel wants them."""
        starts = range(0, len(codes), _STRETCH)
        for start in sorted(starts - self._packed.keys()):
            pieces = range(start, min(start + _STRETCH, len(codes)), _PACKED_AT_ONCE)
            self._bits = {
                piece: self._bits[piece] if piece in self._bits else bits_of(codes[piece : piece + _PACKED_AT_ONCE])
                for piece in pieces
            }
            self._packed[start] = fastest_kernel().pack(np.concatenate(list(self._bits.values())))
        return [self._packed[start] for start in starts]

    def distances(self, codes: NDArray[np.int8], query: NDArray[np.int8]) -> Distances:
        """Return, for each row of `codes`, how many of its signs differ from those of the query's one row."""
        bits, compare = bits_of(query), fastest_kernel().compare
        distances = np.empty(len(codes), np.uint16)
        for start, packed in zip(range(0, len(codes), _STRETCH), self.packed(codes), strict=True):
            distances[start : start + _STRETCH] = compare(bits, packed)
        return distances


def bits_of(codes: NDArray[np.int8]) -> Bits:
    """Return each row's signs, padded to whole words of 64 bits."""
    bits = np.packbits(codes > 0, axis=1)
    missing = -bits.shape[1] % 8
    return np.pad(bits, ((0, 0), (0, missing))) if missing else bits
