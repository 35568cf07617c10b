"""An embedder that runs in this process."""

import os
from collections.abc import Sequence

import numpy as np

from stet.encoders import hub, spans
from stet.encoders.tokens import Tokenizer
from stet.model.encoding import Matrix, Span


class LocalEncoder:
    def __init__(self, name: str, *, threads: int) -> None:
        os.environ["ORT_DISABLE_TELEMETRY"] = "1"
        import onnxruntime

        folder = hub.locate(name)
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1
        self._session = onnxruntime.InferenceSession(str(folder / hub.GRAPH), options)
        self._tokenizer = Tokenizer(folder / "tokenizer.json", 256)
        self.fingerprint = name

    def split(self, text: str) -> list[Span]:
        return spans.split(text, self._tokenizer.count)

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Matrix:
        rows = np.empty((len(texts), self._session.get_outputs()[0].shape[-1]), np.float32)
        for row, text in zip(rows, texts, strict=True):
            ids = np.array([self._tokenizer.encode(text)], np.int64)
            feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
            total = self._session.run(None, feed)[0][0].sum(axis=0)
            row[:] = total / np.linalg.norm(total)
        return rows
