"""Where the words of an erasure's request stand in the memories that it found, so that a preview can show them."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate

from stet.engine.erasure.literals import Literal
from stet.model.records import Record
from stet.text import words
from stet.text.sentences import rough_words

_MOST_LOCATED = 1000
_SHORTEST_WORD = 4


def spans(records: Sequence[Record], phrase: str | None, query: str | None) -> dict[str, tuple[int, int]]:
    """Return by id where each record has the phrase, or else the longest word of the query that it has."""
    loose = sorted((word for word in rough_words(query or "") if len(word) >= _SHORTEST_WORD), key=len, reverse=True)
    literals = [Literal.of_text(text) for text in (phrase, *loose) if text and words.fold(text).strip()]
    if not literals:
        return {}
    found = {}
    for record in records[:_MOST_LOCATED]:
        if span := _first_match(record.text, literals):
            found[record.id] = span
    return found


def _first_match(text: str, literals: list[Literal]) -> tuple[int, int] | None:
    """Return the span of the first literal that occurs. Folding can change a length, so it is mapped back."""
    folded = words.fold(text)
    match = next(filter(None, (literal.pattern.search(folded) for literal in literals)), None)
    if match is None or text.isascii():
        return match and match.span()
    lengths = {character: len(words.fold(character)) for character in set(text)}
    ends = list(accumulate(lengths[character] for character in text))
    return bisect_right(ends, match.start()), min(bisect_right(ends, match.end() - 1) + 1, len(text))
