"""Estimating how many tokens a text takes, and cutting it to fit."""

import re
from bisect import bisect_right

_PIECE = re.compile(r"([A-Z]?[a-z]+(?![a-z0-9]))|([A-Za-z0-9]+)|([^\x00-\x7f]+)|\*\*|``|--|##|==|\S|\n| {4}")
"""Markdown's doubled marks are one token to a language model."""
_DENSEST = 16  # characters a token


def tokens_in(text: str) -> int:
    """Return an estimate, on the high side, of the tokens that a language model's tokenizer makes of a text."""
    count = 0.0
    for word, code, foreign in _PIECE.findall(text):
        if word:
            count += 1 + max(len(word) - 6, 0) / 3
        elif code:
            count += max(1, len(code) * 0.75)
        else:
            count += max(1, len(foreign.encode("utf-8", "replace")) / 2)
    return -int(-max(count, len(text) / 4) // 1)


def clip(text: str, tokens: int, around: tuple[int, int] | None = None) -> str:
    """Return the text if it fits in so many tokens, or else an excerpt that does, with "…" where it was cut."""
    if len(text) <= tokens * _DENSEST and tokens_in(text) <= tokens:
        return text
    start = around[0] if around else 0
    lead, rest = "…" if start else "", text[start : start + max(tokens, 0) * _DENSEST]
    size = bisect_right(range(1, len(rest) + 1), tokens, key=lambda n: tokens_in(f"{lead}{rest[:n]}…"))
    return f"{lead}{rest[:size]}{'…' if start + size < len(text) else ''}" if size else ""
