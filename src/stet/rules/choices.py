"""A choice of one thing for a purpose, as in "we use structlog for logging", where the value may precede the topic."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import pairwise
from typing import Literal, NamedTuple

from stet.text import lexicon, remembered
from stet.text.claims import CUES, Claim
from stet.text.tagging import NUMERIC, Word

Bearing = Literal["sure", "likely", "possible", "bare"]
"""`bare` names no purpose, as in "actually, use loguru instead", so it could be the later word on any choice."""
_LONGEST_THING = 3  # words
_SLOTS = ("verbs", "links", "placing", "places", "copulas", "ends")
_Keys = frozenset[str]


class _Choice(NamedTuple):
    thing: _Keys
    families: _Keys
    about: _Keys
    """Who chooses, and what for."""
    has_purpose: bool
    is_plain: bool = True
    """It is worded as a choice. "The cache is Valkey" may be one, and "billing is Priya's" is not."""
    is_sure: bool = True
    """In "the logging library is noisy", a word that no list has could be the name of one."""


def is_meant(claim: Claim) -> bool:
    """Firm, or a correction or a choice that is softened only as people soften an order."""
    if claim.is_firm or claim.is_question or claim.has("reversed", "negation"):
        return claim.is_firm
    is_soft = {word.text for word in claim.words if word.has("hedge", "future")} <= {*_listed("intents")}
    return is_soft and (claim.has("fix", "back", "contrast") or (not claim.has("hedge") and is_choice(claim)))


def is_choice(claim: Claim) -> bool:
    return bool((choice := _choice(claim)) and choice.has_purpose and choice.is_plain)


def bearing(old: Claim, new: Claim) -> Bearing | None:
    """How surely the later claim puts another thing in the place of the one that the earlier chose."""
    if old.is_question or old.has("past") or new.is_past or new.has("also") or not (before := _choice(old)):
        return None
    after = _choice(new)
    if after and (before.thing <= after.thing or after.thing <= before.thing):
        return None
    if dropped := _keys(new.dropped):
        return _if_ended(before, after, new) if before.thing <= dropped else None
    if after and not after.about:
        return "bare" if new.has("fix", "back") and not _are_unlike(before, after) else None
    if after and after.about < before.about:
        return _if_for_less(before, after, old, new)
    return _if_for_the_same(before, after, old, new) if after and after.about == before.about else None


def _if_ended(before: _Choice, after: _Choice | None, new: Claim) -> Bearing | None:
    if after is None:
        is_about_it = not _keys(new.topic) or (before.about and before.about <= _keys(new.words))
        return "likely" if is_about_it else None
    if after.about == before.about and after.is_sure:
        return "sure"
    return "likely" if after.about <= before.about else None


def _if_for_less(before: _Choice, after: _Choice, old: Claim, new: Claim) -> Bearing | None:
    """The later one leaves out a part of the purpose. Unless the earlier is the speaker's, that may be who chose."""
    if not (old.has("speaker", "changing") and _is_a_change(new)) or _are_unlike(before, after):
        return None
    return "likely" if before.families & after.families else "possible" if after.is_sure else None


def _if_for_the_same(before: _Choice, after: _Choice, old: Claim, new: Claim) -> Bearing | None:
    are_rivals, are_plain = before.families & after.families, before.is_plain and after.is_plain
    is_a_change = _is_a_change(new)
    is_decided = not old.has("use") or old.has("future", "hedge") or _decides(old)
    if not (before.has_purpose and after.has_purpose):
        return ("likely" if is_a_change else "possible") if are_rivals and is_decided else None
    if is_a_change and before.is_sure and after.is_sure:
        return "sure"
    if is_a_change or new.announces_change or _decides(new):
        return "likely" if are_rivals or after.is_plain or new.has("change", "changing") else "possible"
    return "possible" if are_plain and is_decided and not _are_unlike(before, after) else None


def _is_a_change(claim: Claim) -> bool:
    """Not "going with", which counts as wording of change, but is also how a second thing is chosen."""
    is_a_move = any(verb.has("change", "order") and after.has("to") for verb, after in pairwise(claim.words))
    return is_a_move or claim.has("fix", "now", "back")


def _are_unlike(one: _Choice, other: _Choice) -> bool:
    return bool(one.families and other.families) and one.families.isdisjoint(other.families)


@remembered(2048)
def _choice(claim: Claim) -> _Choice | None:
    spelled, starts = "", []
    for word in claim.words:
        starts.append(len(spelled))
        spelled += f"{word.text.lower()} "

    def part(found: re.Match[str], name: str) -> list[Word]:
        return [word for word, at in zip(claim.words, starts, strict=True) if found.start(name) <= at < found.end(name)]

    by_verb, *by_purpose = _patterns()
    for found in by_verb.finditer(spelled):
        lead, chooser, thing, purpose = (part(found, name) for name in ("lead", "chooser", "thing", "purpose"))
        if not any(word.has("negation", "drop", "ended", "when") for word in (*chooser, *purpose)) and _names(thing):
            aim = _keys([*lead, *purpose])
            return _Choice(_keys(thing), _families(thing), aim | _keys(chooser), bool(aim))
    for found in (found for pattern in by_purpose for found in pattern.finditer(spelled)):
        thing, purpose = part(found, "thing"), part(found, "purpose")
        is_named = all(word.sorts & {"name", "identifier"} or _families([word]) for word in thing)
        is_sorted = claim.has("definite") and any(word.text in _listed("sorts") for word in purpose)
        is_a_thing = is_named or (is_sorted and len(thing) == 1 and not _is_a_state(thing[0]))
        if is_a_thing and _names(thing) and _keys(purpose) and not claim.has("negation"):
            return _Choice(_keys(thing), _families(thing), _keys(purpose), True, is_sorted, is_sorted and is_named)
    return None


def _names(thing: Sequence[Word]) -> bool:
    is_odd = any(word.has("negation", "and", "indefinite") for word in thing)
    return not is_odd and 0 < len(_keys(thing)) <= _LONGEST_THING and not all(NUMERIC in w.sorts for w in thing)


def _is_a_state(word: Word) -> bool:
    return word.text in _listed("states") or word.text.endswith(("ed", "ing", "able", "ible", "ous", "ive", "ful"))


def _families(thing: Iterable[Word]) -> _Keys:
    return frozenset(sort for word in thing for sort in word.sorts if sort.startswith("family"))


def _decides(claim: Claim) -> bool:
    return any(word.text in _listed("deciding") for word in claim.words)


def _keys(words: Iterable[Word]) -> _Keys:
    idle = (*_listed("idle"), *_listed("verbs"), *_listed("placing"))
    return frozenset(word.key for word in words if word.is_content and not word.has(*CUES) and word.text not in idle)


@cache
def _patterns() -> list[re.Pattern[str]]:
    """Over words that each end with a space. A `lead` is as in "for logging, we use", or "logging: we use"."""
    one_of = {name: f"(?:{'|'.join(sorted(_listed(name), key=len, reverse=True))}) " for name in _SLOTS}
    word, start = r"(?:[^\s,;:()—–-]\S* )", r"(?:^|(?<=[,;:()—–-] ))"
    end = rf"(?=[,;:()—–-]+ |{one_of['ends']}|$)"
    lead = rf"(?P<lead>(?:for|para) {word}+?(?:, |(?=we|i |let|use ))|{word}{{1,3}}: )?"
    thing, purpose = rf"(?P<thing>{word}{{1,5}}?)", rf"(?P<purpose>{word}{{1,10}}?)"
    chosen = rf"(?P<chooser>{word}{{0,10}}?){one_of['verbs']}(?!(?:we|i|let's|use)\b){thing}"
    return [
        re.compile(rf"{start}{lead}{chosen}(?:{one_of['links']}{purpose})?{end}"),
        re.compile(rf"{start}(?=.*\b{one_of['placing']}){purpose}{one_of['places']}{thing}{end}"),
        re.compile(rf"{start}{purpose}{one_of['copulas']}(?:now )?{thing}{end}"),
    ]


@cache
def _listed(name: str) -> tuple[str, ...]:
    return tuple(entry.strip() for table in lexicon.load("choices").values() for entry in table[name].split("|"))
