"""The checksum with which each stored part of the index ends."""

import struct

import numpy as np


def checksum(data: bytes, size: int) -> bytes:
    """Return the checksum of the first `size` bytes.

    A plain sum shows a flipped bit or a lost page, and unlike a CRC adds next to nothing to a cold start.
    """
    return struct.pack("<Q", ~np.frombuffer(data, "<u8", size // 8).sum())


def with_checksum(data: bytes) -> bytes:
    """Return the data ending in a checksum, which the blocks of SQLite's format 1 lack. For migrations.

    Damage is not hidden: a block whose own checksum is wrong gets a second one, and is then refused for its length.
    """
    if len(data) >= 8 and data.endswith(checksum(data, len(data) - 8)):
        return data
    return data + checksum(data, len(data))
