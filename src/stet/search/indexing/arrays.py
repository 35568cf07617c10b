"""Flat arrays: growing them in memory, and laying them out as bytes."""

import io
import struct
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from stet.model.checksums import checksum

Numbers = NDArray[np.intp]
Mask = NDArray[np.bool_]
Scores = NDArray[np.float32]


class Growing:
    """An array with room at its end. Room that was never written to costs no resident memory."""

    def __init__(self, dtype: DTypeLike, *shape: int) -> None:
        self._room: NDArray[Any] = np.empty((0, *shape), dtype)
        self.array = self._room

    def __len__(self) -> int:
        return len(self.array)

    def reserve(self, size: int) -> None:
        """Make room for at least so many elements."""
        if size > len(self._room):
            room = np.empty((2 * size, *self._room.shape[1:]), self._room.dtype)
            room[: len(self)] = self.array
            self._room, self.array = room, room[: len(self)]

    def resize(self, size: int, fill: Any = None) -> None:
        """Change the length, and set any new elements to `fill` if that is given."""
        self.reserve(size)
        if fill is not None:
            self._room[len(self) : size] = fill
        self.array = self._room[:size]

    def extend(self, values: NDArray[Any]) -> None:
        """Append these values."""
        self.resize(len(self) + len(values), values)


def ranges(starts: NDArray[Any], counts: NDArray[Any]) -> Numbers:
    """Return `start, start + 1, …` for each start and count, joined into one array."""
    ends = counts.cumsum(dtype=np.intp)
    joined: Numbers = np.arange(ends[-1] if len(ends) else 0) + (starts + counts - ends).repeat(counts)
    return joined


def best(scores: NDArray[Any], count: int) -> Numbers:
    """Return the indexes of the `count` highest scores, highest first, and of equal ones the later first."""
    if len(scores) <= count:
        return scores.argsort(kind="stable")[::-1]
    top = scores.argpartition(-count)[-count:]
    top.sort()
    return top.take(scores.take(top).argsort(kind="stable")[::-1])


def union(*parts: Numbers) -> Numbers:
    """Return the numbers of all the parts, ascending and distinct.

    `np.unique` would import masked arrays, which slows a cold start.
    """
    numbers = np.concatenate(parts)
    numbers.sort()
    return numbers[_is_first(numbers)]


def distinct(numbers: NDArray[Any]) -> tuple[Numbers, Numbers]:
    """Return the numbers' `union`, and the index of each number in it. It is quick for runs that ascend."""
    order = numbers.argsort(axis=None, kind="stable")
    ascending, places = numbers.take(order), np.empty(numbers.size, np.intp)
    is_first = _is_first(ascending)
    places[order] = is_first.cumsum() - 1
    return ascending[is_first], places.reshape(numbers.shape)


def _is_first(ascending: Numbers) -> Mask:
    """Return the mask of the first of each run of equal numbers."""
    is_first = np.empty(len(ascending), bool)
    is_first[:1], is_first[1:] = True, ascending[1:] != ascending[:-1]
    return is_first


def pack(*arrays: NDArray[Any]) -> bytes:
    """Return the arrays as bytes: each one's length, then each array, aligned to 8 bytes, then a checksum."""
    data = io.BytesIO()  # it gives up its bytes without a copy
    data.write(struct.pack(f"<{len(arrays)}Q", *(array.size for array in arrays)))
    for array in arrays:
        data.write(array.ravel().view(np.uint8).data)
        data.write(bytes(-array.nbytes % 8))
    data.write(checksum(data.getvalue(), data.tell()))
    return data.getvalue()


def unpack(data: bytes, dtypes: Sequence[DTypeLike]) -> list[NDArray[Any]]:
    """Return read-only views of the arrays that `pack` wrote."""
    arrays, offset = [], 8 * len(dtypes)
    for dtype, length in zip(dtypes, struct.unpack_from(f"<{len(dtypes)}Q", data), strict=True):
        array = np.frombuffer(data, dtype, length, offset)
        arrays.append(array)
        offset += array.nbytes + -array.nbytes % 8
    if data[offset:] != checksum(data, offset):
        raise ValueError("the checksum does not match")
    return arrays
