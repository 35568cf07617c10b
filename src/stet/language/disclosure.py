"""How much a text tells of its speaker. Such turns are the ones that people later ask about."""

import re
from functools import cache

from stet.text import lexicon


def disclosures(text: str) -> tuple[int, int]:
    """How many of their own deeds, and of their own things, it names."""
    lower = text.lower().replace("’", "'")
    deeds, belongings = _patterns(lower.isascii())
    return len(deeds.findall(lower)), len(belongings.findall(lower))


@cache
def _patterns(is_ascii: bool) -> tuple[re.Pattern[str], ...]:
    tables = [table for code, table in lexicon.load("disclosure").items() if code == "en" or not is_ascii]
    return tuple(re.compile("|".join(table[name] for table in tables), re.VERBOSE) for name in ("deeds", "belongings"))
