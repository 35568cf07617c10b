"""Cutting a reply into short passages, and preparing each to be searched for a query's words."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from stet.model.embedding import Matrix, Span
from stet.text import text_cache, words
from stet.text.sentences import sentence_spans

AIM = 200
"""Characters in a passage. Three or four fit in what a prompt is told."""
_LINE = re.compile(r"[^\n]*\n\s*|[^\n]+")
_PUNCTUATION_TO_SPACE = bytes(byte if byte > 127 or chr(byte).isalnum() else 32 for byte in range(256))
_BEYOND_ASCII = re.compile(r"[^\x00-\x7f](?<=[\w\u0300-\u036f])")  # a letter or an accent
_SHORT_STEM = 3  # letters. One so short is part of many other words, so it must begin a word
_OPENS_A_PART = ("#", "**")


@dataclass(frozen=True, slots=True)
class Passages:
    """The passages of one reply."""

    spans: list[Span]
    """They tile the text."""
    searchable: list[bytes]
    """Each one folded, with spaces for its punctuation."""
    shape: Matrix
    """A row for each of `SHAPE`, and a column a passage."""


SHAPE = ("opens the reply", "closes the reply", "depth", "passages", "words", "prose", "code", "table", "asks")


@text_cache(1024)
def passages_of(text: str) -> Passages:
    """Return the text cut into passages of whole lines, or of whole sentences where a line is long."""
    starts = [0]
    for start, end in _pieces(text):
        size = start - starts[-1]
        if (size > AIM // 4 and end - starts[-1] > AIM) or (size > AIM // 2 and text.startswith(_OPENS_A_PART, start)):
            starts.append(start)
    spans = list(zip(starts, [*starts[1:], len(text)], strict=True))
    fold = words.fold if _BEYOND_ASCII.search(text) else str.lower  # the same for dashes and arrows, and quicker
    searchable = [b" " + _spaced(fold(text[start:end])) for start, end in spans]
    shape = [_shape(text, span, spaced, len(spans)) for span, spaced in zip(spans, searchable, strict=True)]
    return Passages(spans, searchable, np.array(shape, np.float32).T)


def _shape(text: str, span: Span, searchable: bytes, passages: int) -> tuple[float, ...]:
    """Return a passage's value for each of `SHAPE`."""
    part, tokens = text[span[0] : span[1]], searchable.split()
    return (
        span[0] == 0,
        span[1] == len(text),
        math.log1p(span[0] / AIM),
        math.log(passages),
        math.log1p(len(tokens)),
        sum(map(_stop_words().__contains__, tokens)) / (len(tokens) + 3),
        "`" in part,
        part.count("|") > 3,
        part.rstrip().endswith(("?", "？")),
    )


@cache
def _stop_words() -> frozenset[bytes]:
    """Return the stop words of every language, as bytes."""
    return frozenset(word.encode() for language in words.LANGUAGES for word in words.stop_words(language))


def needle(stems: Sequence[str]) -> bytes:
    """Return what to look for in `Passages.searchable` to find a word with one of these stems."""
    shared = min(stems, key=len)
    while not all(stem.startswith(shared) for stem in stems) and len(shared) > _SHORT_STEM:
        shared = shared[:-1]
    if len(shared) > _SHORT_STEM:
        return _spaced(shared.removesuffix("i"))  # the stem of "retry" is "retri"
    return b" " + _spaced(shared) if shared.isascii() else _spaced(shared)


def _spaced(text: str) -> bytes:
    """Return a text as bytes, with spaces for its punctuation."""
    return text.encode(errors="replace").translate(_PUNCTUATION_TO_SPACE)


def _pieces(text: str) -> list[Span]:
    """Return the lines, with a long line as its sentences and an endless sentence in parts."""
    pieces = []
    for line in _LINE.finditer(text):
        if len(line[0]) <= AIM:
            pieces.append(line.span())
            continue
        for first, last in sentence_spans(line[0]):
            step = AIM if last - first > 2 * AIM else 2 * AIM
            pieces += [(line.start() + at, line.start() + min(at + step, last)) for at in range(first, last, step)]
    return pieces
