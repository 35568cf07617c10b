"""Wraps the `tokenizers` library, whose interface changed at 1.0."""

from pathlib import Path
from typing import Any

import tokenizers

_CHARACTERS_A_TOKEN = 64  # generous: what lies beyond this would be truncated anyway


class Tokenizer:
    """A model's tokenizer, safe to share between threads. A "[SEP]" in a text is read as text."""

    def __init__(self, file: Path, *, length: int, threads: int) -> None:
        self._longest = length * _CHARACTERS_A_TOKEN
        self._tokenizer = tokenizers.Tokenizer.from_file(str(file))
        self._options = {}
        if hasattr(self._tokenizer, "compile"):
            tokenizers.set_max_threads(min(threads, tokenizers.get_max_threads()))
            self._tokenizer.padding = None
            self._tokenizer.truncation = tokenizers.Truncation(length)
            self._tokenizer = self._tokenizer.compile()
            self._options = {"encode_special_tokens": True}
        else:  # these versions start their thread pool only for batches, which are never asked for
            self._tokenizer.no_padding()
            self._tokenizer.enable_truncation(length)
            self._tokenizer.encode_special_tokens = True

    def encode(self, text: str) -> Any:
        """Return a text's `ids` and `type_ids`, with the model's special tokens, truncated to its length."""
        return self._tokenizer.encode(self._readable(text), **self._options)

    def encode_pair(self, first: str, second: str) -> Any:
        """Return the encoding of two texts as one input, for a cross-encoder."""
        pair = self._readable(first), self._readable(second)
        return self._tokenizer.encode(pair, **self._options) if self._options else self._tokenizer.encode(*pair)

    def count(self, text: str) -> int:
        """Return how many tokens a text has, without special ones, and counted no further than the model's length."""
        return len(self._tokenizer.encode(self._readable(text), add_special_tokens=False, **self._options))

    def _readable(self, text: str) -> str:
        text = text[: self._longest]
        return text if text.isascii() else text.encode(errors="replace").decode()
