"""The bans that a user typed into a turn, for the guard, which cannot wait for a model and must work without one."""

import re

from stet.language.typed import typed_sentences
from stet.rules.guard import plain_rules
from stet.text import lexicon
from stet.text.words import fold

_OF_THE_MOMENT = re.compile(lexicon.load("lasting")["guard"]["moment"], re.VERBOSE)


def standing_bans(turn: str) -> list[str]:
    """Return the typed sentences that forbid something, but for those tied to their moment ("don't commit yet")."""
    forbidding = filter(plain_rules.is_prohibitive, typed_sentences(turn))
    return [sentence for sentence in forbidding if not _OF_THE_MOMENT.search(fold(sentence))]
