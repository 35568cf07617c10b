"""One face for the `tokenizers` library, whose interface changed at 1.0."""

from pathlib import Path

import tokenizers


class Tokenizer:
    def __init__(self, file: Path, length: int) -> None:
        spec = tokenizers.Tokenizer.from_file(str(file))
        spec.padding = spec.truncation = None
        self._tokenizer = spec.compile()
        self._truncation = tokenizers.Truncation(length)

    def count(self, text: str) -> int:
        return len(self._tokenizer.encode(text, add_special_tokens=False))

    def encode(self, text: str) -> list[int]:
        ids: list[int] = self._tokenizer.encode(text, truncation=self._truncation).ids
        return ids
