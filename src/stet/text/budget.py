"""Estimating how many tokens a text takes, and cutting it to fit."""

import re
from bisect import bisect_right

_PIECE = re.compile(r"([A-Z]?[a-z]+(?![a-z0-9]))|([A-Za-z0-9]+)|([^\x00-\x7f]+)|\*\*|``|--|##|==|\S|\n| {4}")
"""Markdown's doubled marks are one token to a language model."""
_DENSEST = 4  # characters a token, at most


def tokens_in(text: str) -> int:
    """Return an estimate, on the high side, of the tokens that a language model's tokenizer makes of a text."""
    count = 0.0
    for word, code, foreign in _PIECE.findall(text):
        if word:
            count += 1 if len(word) <= 6 else 1 + (len(word) - 6) / 3
        elif code:
            count += max(1, len(code) * 0.75)
        else:
            count += max(1, len(foreign.encode("utf-8", "replace")) / 2) if foreign else 1
    return -int(-max(count, len(text) / _DENSEST) // 1)


def fits(text: str, tokens: int) -> bool:
    """Tell whether a text takes no more than so many tokens. One that is plainly too long is not read."""
    return len(text) <= tokens * _DENSEST and tokens_in(text) <= tokens


def clip(text: str, tokens: int, around: tuple[int, int] | None = None) -> str:
    """Return the text if it fits in so many tokens, or else an excerpt that does, with "…" where it was cut."""
    if fits(text, tokens):
        return text
    start = around[0] if around else 0
    lead, rest = "…" if start else "", text[start : start + max(tokens, 0) * _DENSEST]
    size = bisect_right(range(1, len(rest) + 1), tokens, key=lambda n: tokens_in(f"{lead}{rest[:n]}…"))
    return f"{lead}{rest[:size]}{'…' if start + size < len(text) else ''}" if size else ""


def end_of(text: str, tokens: int) -> str:
    """Return as much of a text's end as fits in so many tokens, from the start of a word if it has several."""
    if fits(text, tokens):
        return text
    sizes = range(1, min(len(text), tokens * _DENSEST))
    size = bisect_right(sizes, tokens, key=lambda size: tokens_in(f"…{text[-size:]}"))
    end = text[len(text) - size :]
    _, space, words = end[:40].partition(" ")
    return f"…{words + end[40:] if space else end}"
