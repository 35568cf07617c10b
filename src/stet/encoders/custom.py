"""Wraps an embedder that Stet did not load, so that it keeps the `Encoder` contract."""

import inspect
from collections.abc import Sequence
from typing import Any

import numpy as np

from stet.encoders import cache, spans
from stet.encoders.failures import explained
from stet.errors import ModelError
from stet.model.embedding import Matrix, Span
from stet.text.budget import tokens_in

_REMEDY = "It must return one vector of finite numbers for each text, all of one length."
_LONGEST_QUERY = 256  # tokens
_PROBE = "Let it stand."


class ForeignEncoder:
    """Wraps a function of a list of texts, or an object with such a method, named `embed` or `encode`."""

    def __init__(self, own: Any) -> None:
        self._own = own
        self._embed = getattr(own, "embed", None) or getattr(own, "encode", None) or own
        self._width = 0
        with explained("The embedder cannot be used", "Give a function of a list of texts, or an object with embed()."):
            self._tells_queries = "query" in inspect.signature(self._embed).parameters
        probe = self.embed([_PROBE])[0]
        self._width = len(probe)
        # A name may be missing, or be given to another model, so what it makes of one sentence counts too.
        sketch = np.packbits(probe > probe.mean()).tobytes().hex()
        self.fingerprint = f"{cache.short_digest(getattr(own, 'fingerprint', None), self._width)}~{sketch}"

    def split(self, text: str) -> list[Span]:
        """Return the spans of a text that get a vector each, by the embedder's own `split` if it has one."""
        return list(self._own.split(text)) if hasattr(self._own, "split") else spans.split(text, tokens_in)

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Matrix:
        """Return a unit vector for each text, or raise `ModelError` if the embedder fails or its answer is unusable."""
        if query:  # a service may refuse what is too long or empty, where a local model would make do
            texts = [text[: spans.split(text, tokens_in, _LONGEST_QUERY)[0][1]] or " " for text in texts]
        with explained("The embedder failed", _REMEDY):
            answer = self._embed(list(texts), query=query) if self._tells_queries else self._embed(list(texts))
            rows = np.asarray(list(answer), np.float32)
        is_shaped = rows.ndim == 2 and len(rows) == len(texts) and 0 < rows.shape[1] == (self._width or rows.shape[1])
        if not is_shaped or not np.isfinite(rows).all():
            raise ModelError(f"The embedder gave an unusable answer, of shape {rows.shape}. {_REMEDY}")
        unit: Matrix = rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1e-12)
        return unit
