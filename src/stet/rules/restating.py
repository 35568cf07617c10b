"""Whether a reply only hands back what the memory gave. Stored, it would be one more copy at every turn of the loop."""

from collections.abc import Sequence

from stet.model.records import Record
from stet.text import words
from stet.text.sentences import sentences

_HELD = 0.6  # of a memory's words
_MOST_ADDED = 5  # words, as in "according to my notes"
_FEWEST = 3
_LONGEST_REPLY = 1500  # characters. A longer one has more to say, whatever it quotes


def restates(reply: str, memories: Sequence[Record]) -> bool:
    """It quotes one of them whole, or half of it consists of their sentences in other words."""
    if not memories or len(reply) > _LONGEST_REPLY:
        return False
    folded = words.fold(reply)
    if any(len(_terms(m.text)) >= _FEWEST and words.fold(m.text).rstrip(".") in folded for m in memories):
        return True
    told = [terms for m in memories for part in sentences(m.text)[:20] if len(terms := _terms(part)) >= _FEWEST]
    retold = sum(len(part) for part in sentences(reply) if any(_retells(_terms(part), terms) for terms in told))
    return 2 * retold >= len(reply)


def _retells(said: frozenset[str], told: frozenset[str]) -> bool:
    """A name or a figure that the memory lacks makes it another statement."""
    added = said - told
    is_close = len(said & told) >= _HELD * len(told) and len(added) <= _MOST_ADDED
    return is_close and not (told - said and any(char.isdigit() for word in added for char in word))


def _terms(text: str) -> frozenset[str]:
    return frozenset(stems[0] for stems in words.query_terms(text))
