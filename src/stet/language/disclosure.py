"""Counting how much a text tells of its speaker. Such turns are the ones that people later ask about."""

import re
from functools import cache

from stet.text import lexicon


def disclosures(text: str) -> tuple[int, int]:
    """Return how many of the speaker's own deeds a text names, and how many of their own things."""
    lower = text.lower().replace("’", "'")
    deeds, belongings = _patterns(lower.isascii())
    return len(deeds.findall(lower)), len(belongings.findall(lower))


@cache
def _patterns(is_ascii: bool) -> tuple[re.Pattern[str], ...]:
    """Return the patterns for deeds and for belongings. An ASCII text needs only the English ones."""
    tables = [table for code, table in lexicon.load("disclosure").items() if code == "en" or not is_ascii]
    return tuple(re.compile("|".join(table[name] for table in tables), re.VERBOSE) for name in ("deeds", "belongings"))
