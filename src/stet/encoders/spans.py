"""Cuts a text into spans that a model reads whole."""

from collections.abc import Callable, Iterator

from stet.model.embedding import Span
from stet.text.sentences import sentence_spans

AIM = 128
"""Tokens in a span. In a longer one, a single sentence barely moves the vector."""
_DENSEST = 16  # characters a token, at most, in text that a tokenizer really reads
_SHORTEST_CLOSING = 12  # characters; less is a sign-off or a code fence


def split(text: str, count: Callable[[str], int], size: int = AIM) -> list[Span]:
    """Return spans that cover a text, of whole sentences where they fit. `count` gives the tokens of a text.

    A short line or sentence that closes a longer text is often its upshot, and would be drowned by what shares its
    span, so it gets a second one to itself.
    """
    tiles = _tiles(text, count, size)
    last = tiles[-1][0]
    if len(tiles) == 1 and "\n" not in text.strip():
        return tiles
    start = last + sentence_spans(text[last:])[-1][0]
    stands_apart = len(tiles) > 1 or "\n" in text[len(text[:start].rstrip()) : start]
    is_drowned = _SHORTEST_CLOSING <= len(text) - start <= (len(text) - last) // 2
    return [*tiles, (start, len(text))] if stands_apart and is_drowned and count(text) > size // 3 else tiles


def _tiles(text: str, count: Callable[[str], int], size: int) -> list[Span]:
    if len(text) <= size * _DENSEST and (len(text) * 3 <= size or count(text) <= size):
        return [(0, len(text))]
    starts, used = [0], 0
    for sentence in sentence_spans(text):
        for start, tokens, is_part in _pieces(text, *sentence, count, size):
            if used and used + tokens > size:
                starts.append(start)
                used = 0
            used += size if is_part else tokens  # what follows an overlong run, such as a hex dump, stands apart
    return list(zip(starts, [*starts[1:], len(text)], strict=True))


def _pieces(text: str, start: int, end: int, count: Callable[[str], int], size: int) -> Iterator[tuple[int, int, bool]]:
    """Yield the start and the tokens of each piece of a sentence, and whether the sentence had to be cut."""
    if end - start <= size * _DENSEST:
        tokens = count(text[start:end])
        if tokens <= size or end - start < 2:
            yield start, max(tokens, (end - start) // _DENSEST), False
            return
    middle = (start + end) // 2
    cut = text.rfind(" ", (start + middle) // 2, middle) + 1 or middle
    for half in ((start, cut), (cut, end)):
        yield from ((at, tokens, True) for at, tokens, _ in _pieces(text, *half, count, size))
