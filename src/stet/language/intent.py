"""Reading what kind of evidence a turn calls for, and whether it names a subject."""

import re
from functools import cache
from typing import cast

from stet.model.orientation import Need
from stet.text import lexicon, words
from stet.text.time_phrases import phrases

_BETWEEN = re.compile(r"\b(?:vs\.?|versus|and|or|with|to|from|against|y|o|con)\s|[和与]", re.IGNORECASE)


def need_of(turn: str) -> Need:
    """Return the kind of evidence that a turn's wording calls for, or "related" if it has no such cue."""
    folded = words.fold(turn)
    return next((need for need, cue in _cues().items() if cue.search(folded)), "related")


def names_a_subject(turn: str, need: Need) -> bool:
    """Tell whether a turn names a subject. "What is still open?" does not: it asks about the project as a whole."""
    rest = _cues()[need].sub(" ", words.fold(turn)) if need != "related" else words.fold(turn)
    tokens = words.tokens(rest)
    return (
        not {token.removesuffix("'s") for token in tokens} <= words.stop_words(words.language_of(tokens)) | _generic()
    )


def without_times(turn: str) -> str:
    """Return the turn without phrases such as "last week", which name no subject."""
    for phrase in reversed(phrases(turn)):
        turn = f"{turn[: phrase.start]} {turn[phrase.end :]}"
    return turn


def sides(turn: str) -> list[str]:
    """Return the things that a comparison compares, three at most."""
    parts = _BETWEEN.split(_cues()["comparison"].sub(" and ", words.fold(turn)))
    return [part.strip() for part in parts if names_a_subject(part, "related")][:3]


@cache
def _cues() -> dict[Need, re.Pattern[str]]:
    """Return one pattern for each need, in every language."""
    tables = list(lexicon.load("needs").values())
    needs = [cast(Need, name) for name in tables[0] if name != "generic"]
    return {need: re.compile("|".join(table[need] for table in tables), re.VERBOSE) for need in needs}


@cache
def _generic() -> frozenset[str]:
    """Return the words that name no subject."""
    return frozenset(word for table in lexicon.load("needs").values() for word in table["generic"].split())
