"""Whether a rule in plain words bears on an action. It can only ever make the guard ask."""

import re
from dataclasses import dataclass
from functools import cache

from stet.text import lexicon, remembered, words
from stet.text.sentences import sentences

_LONGEST = 4000
_CLAUSE = re.compile(r"[;；]|, (?:and|but|y|pero) ")
_BARE = frozenset({"git", "origin", "upstream", "branch", "head", "leas", "rama"})  # these name no other branch


@dataclass(frozen=True, slots=True)
class _Gist:
    deeds: frozenset[str]
    manners: frozenset[str]
    places: frozenset[str]
    things: frozenset[str]


def is_prohibitive(text: str) -> bool:
    return bool(_list("forbids").search(words.fold(text[:_LONGEST])))


def bears_on(rule: str, action: str, *, loosely: bool = False) -> bool:
    """`loosely` is for quoting a rule, where the guard asks in any case."""
    done = _gist(words.fold(words.without_invisible(action[:_LONGEST])))
    return any(_bears(banned, done, loosely) for banned in _banned(rule))


def _bears(banned: _Gist, done: _Gist, loosely: bool) -> bool:
    objects = banned.things | banned.places
    shared = objects & (done.things | done.places)
    if loosely:
        return bool(banned.deeds & done.deeds and (shared or not objects)) or 2 * len(shared) > len(objects) > 0
    if (banned.deeds and not banned.deeds & done.deeds) or not banned.manners <= done.manners:
        return False
    if _is_elsewhere(banned, done):
        return False
    if not banned.deeds:
        return bool(shared) and 3 * len(shared) >= 2 * len(objects)
    return not banned.things or 2 * len(shared) >= len(objects)


def _is_elsewhere(banned: _Gist, done: _Gist) -> bool:
    """The rule is about production, or main, and the action names another place."""
    for group, places in lexicon.load("actions")["places"].items():
        ours, theirs = banned.places & places.keys(), done.places & places.keys()
        if ours and not ours & theirs and (theirs or (group == "branch" and (done.things - _BARE or done.places))):
            return True
    return False


@remembered(4096)
def _banned(rule: str) -> tuple[_Gist, ...]:
    """What each of its prohibitive clauses forbids, without its conditions."""
    clauses = [clause for part in sentences(words.fold(rule[:_LONGEST])) for clause in _CLAUSE.split(part)]
    found = []
    for clause in [clause for clause in clauses if is_prohibitive(clause)] or clauses:
        parts = _list("conditions").split(clause)
        core = next((part for part in parts[1:] if is_prohibitive(part) and not is_prohibitive(parts[0])), parts[0])
        core = next((part for part in re.split("[,，]", core) if is_prohibitive(part) and _gist(part).deeds), core)
        found.append(_gist(_list("forbids").sub(" ", core), idle=True))
    return tuple(found)


def _gist(text: str, *, idle: bool = False) -> _Gist:
    table, text = lexicon.load("actions"), text.replace("_", " ")
    places = {name: cues for group in table["places"].values() for name, cues in group.items()}
    groups = (table["deeds"], table["manners"], places, table["things"])
    found = [frozenset(name for name, cues in group.items() if _pattern(cues).search(text)) for group in groups]
    for cues in (cues for group in groups for cues in group.values()):
        text = _pattern(cues).sub(" ", text)
    text = _list("idle").sub(" ", text) if idle else text
    stop = words.stop_words("en") | words.stop_words("es")
    rest = {words.stem(word) for word in re.findall(r"[\u4e00-\u9fff]|[^\W_]+", text) if word not in stop}
    return _Gist(found[0], found[1], found[2], found[3] | (rest - _BARE if idle else rest))


def _list(name: str) -> re.Pattern[str]:
    return _pattern(lexicon.load("actions")[name])


@cache
def _pattern(cues: str) -> re.Pattern[str]:
    listed = sorted((" ".join(cue.split()) for cue in cues.split(",")), key=len, reverse=True)
    spaced = "|".join(re.escape(cue).replace(r"\*", "[a-z]{0,8}") for cue in listed if cue.isascii())
    return re.compile("|".join([rf"(?<![a-z0-9'])(?:{spaced})(?![a-z'])", *(c for c in listed if not c.isascii())]))
