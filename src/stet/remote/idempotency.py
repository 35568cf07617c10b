"""Gives writes their idempotency keys.

One whose outcome is unknown keeps its key, so that the caller's own retry is safe too.
"""

import hashlib
import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from stet.errors import StoreError

_KEPT = 600.0  # seconds, after which the same words are a new write
_unsettled: list[tuple[bytes, str, float]] = []
"""Of the whole process, since a retry may go to another server on the same store."""
_lock = threading.Lock()


@contextmanager
def key_for(request: bytes) -> Iterator[str]:
    """Give a request a new key, or the one that it had if it failed with a `StoreError` in the last ten minutes."""
    digest = hashlib.sha256(request).digest()
    key = _take(digest) or secrets.token_urlsafe()
    try:
        yield key
    except StoreError:
        with _lock:
            _unsettled.append((digest, key, time.monotonic() + _KEPT))
        raise


def _take(digest: bytes) -> str | None:
    with _lock:
        _unsettled[:] = [write for write in _unsettled if write[2] > time.monotonic()]
        index = next((index for index, write in enumerate(_unsettled) if write[0] == digest), None)
        return None if index is None else _unsettled.pop(index)[1]
