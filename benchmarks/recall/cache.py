"""An embedder that keeps its vectors on disk, so that a data set is embedded only once."""

import hashlib
import sqlite3
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from stet.model.embedding import Encoder, Matrix, Span


class CachedEncoder:
    """Queries are always embedded, so that latencies stay true."""

    def __init__(self, encoder: Encoder, folder: Path) -> None:
        self._encoder = encoder
        self.fingerprint = encoder.fingerprint
        folder.mkdir(parents=True, exist_ok=True)
        self._db = sqlite3.connect(folder / f"{_digest(self.fingerprint).hex()}.db", 60, check_same_thread=False)
        self._db.execute("CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, vector BLOB)")

    def split(self, text: str) -> list[Span]:
        return self._encoder.split(text)

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Matrix:
        if query or not texts:
            return self._encoder.embed(texts, query=query)
        known = {text: self._look_up(text) for text in texts}
        if missing := [text for text, vector in known.items() if vector is None]:
            known.update(zip(missing, map(np.ndarray.tobytes, self._encoder.embed(missing)), strict=True))
            with self._db:
                rows = [(_digest(text), known[text]) for text in missing]
                self._db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", rows)
        return np.stack([np.frombuffer(known[text], np.float32) for text in texts])

    def _look_up(self, text: str) -> bytes | None:
        rows = self._db.execute("SELECT vector FROM vectors WHERE digest = ?", [_digest(text)]).fetchall()
        return rows[0][0] if rows else None


def _digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=12).digest()
