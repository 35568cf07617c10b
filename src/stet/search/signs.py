"""The signs of the vectors' components, which are compared eight times as fast as the vectors are."""

from typing import Any

import numkong
import numpy as np
from numpy.typing import NDArray

from stet.search.arrays import Numbers

_STRETCH = 4096  # rows. A packed matrix cannot change, so a write packs its last stretch again


class Signs:
    """Worked out from the vectors when they are first needed, a stretch at a time."""

    def __init__(self) -> None:
        self._packed: dict[int, Any] = {}

    def outdate(self, rows: Numbers) -> None:
        """These rows have been added or wiped."""
        for stretch in set((rows // _STRETCH).tolist()):
            self._packed.pop(stretch, None)

    def packed(self, codes: NDArray[np.int8]) -> list[Any]:
        stretches = range(-(-len(codes) // _STRETCH))
        for stretch in stretches - self._packed.keys():
            self._packed[stretch] = numkong.hammings_pack(_bits(codes[stretch * _STRETCH : (stretch + 1) * _STRETCH]))
        return [self._packed[stretch] for stretch in stretches]

    def distances(self, codes: NDArray[np.int8], query: NDArray[np.int8]) -> NDArray[np.uint32]:
        """For each row of `codes`, how many of its signs differ from those of the query's one row."""
        bits = _bits(query)
        return np.concatenate([np.asarray(numkong.hammings_packed(bits, packed))[0] for packed in self.packed(codes)])


def _bits(codes: NDArray[np.int8]) -> NDArray[np.uint8]:
    return np.packbits(codes > 0, axis=1)
