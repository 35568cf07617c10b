"""A choice of one thing for a purpose, as in "we use structlog for logging". Its value comes before its topic."""

import re
from functools import cache
from itertools import pairwise
from typing import NamedTuple

from stet.text import lexicon
from stet.text.claims import Claim
from stet.text.tagging import Word

_LONGEST_THING = 3  # words


class _Choice(NamedTuple):
    chooser: frozenset[str]
    thing: frozenset[str]
    purpose: frozenset[str]


def chooses_anew(old: Claim, new: Claim) -> bool:
    """The same chooser names another thing for the very same purpose, and says that this is a change."""
    if old.is_question or old.has("hedge", "past") or not new.has("fix", "now", "change") or new.has("also"):
        return False
    before, after = _choice(old), _choice(new)
    if not (before and after) or before.thing <= after.thing or after.thing <= before.thing:
        return False
    # "Going with" counts as wording of change, but is also how a second thing is chosen.
    is_a_change = new.has("fix", "now") or any(a.has("change") and b.has("to") for a, b in pairwise(new.words))
    return is_a_change and (before.chooser, before.purpose) == (after.chooser, after.purpose)


def _choice(claim: Claim) -> _Choice | None:
    spelled = " ".join(word.text.lower() for word in claim.words)
    if not (found := _pattern().search(spelled)):
        return None
    parts: list[list[Word]] = [[], [], []]
    at = 0
    for word in claim.words:
        for part, name in zip(parts, _Choice._fields, strict=True):
            part += [word] * (found.start(name) <= at < found.end(name))
        at += len(word.text.lower()) + 1
    if len(parts[1]) > _LONGEST_THING or any(word.has("negation", "and") for part in parts for word in part):
        return None
    choice = _Choice(
        *(frozenset(w.key for w in part if w.is_content and w.text.lower() not in _listed("idle")) for part in parts)
    )
    return choice if choice.thing and choice.purpose else None


@cache
def _pattern() -> re.Pattern[str]:
    verbs, links, ends = ("|".join(_listed(name)) for name in ("verbs", "links", "ends"))
    return re.compile(
        rf"^(?P<chooser>.*?)\b(?:{verbs}) (?P<thing>.+?) (?:{links}) (?P<purpose>.+?)(?= [,;(—-] | (?:{ends})\b|$)"
    )


@cache
def _listed(name: str) -> tuple[str, ...]:
    return tuple(entry.strip() for table in lexicon.load("choices").values() for entry in table[name].split("|"))
