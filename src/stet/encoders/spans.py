"""Cutting a text into spans that a model reads whole."""

from collections.abc import Callable, Iterator

from stet.model.encoding import Span
from stet.text.sentences import sentence_spans

AIM = 128


def split(text: str, count: Callable[[str], int]) -> list[Span]:
    if len(text) <= AIM or count(text) <= AIM:
        return [(0, len(text))]
    starts, used = [0], 0
    for sentence in sentence_spans(text):
        for start, size in _pieces(text, *sentence, count):
            if used + size > AIM:
                starts.append(start)
                used = 0
            used += size
    return list(zip(starts, [*starts[1:], len(text)], strict=True))


def _pieces(text: str, start: int, end: int, count: Callable[[str], int]) -> Iterator[tuple[int, int]]:
    if (size := count(text[start:end])) <= AIM:
        yield start, size
        return
    middle = (start + end) // 2
    cut = text.rfind(" ", (start + middle) // 2, middle) + 1 or middle
    yield from _pieces(text, start, cut, count)
    yield from _pieces(text, cut, end, count)
