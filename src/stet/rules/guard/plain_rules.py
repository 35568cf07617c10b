"""Telling whether a rule in plain words applies to an action. It can only make the guard ask, so in doubt it does."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from stet.rules.guard import wildcards
from stet.rules.guard.action_terms import Term, amounts, is_listed, plain, senses, terms, with_kin
from stet.rules.guard.ban_parser import ANY_DEED, Ban, bans, is_english
from stet.text import words
from stet.text.shell_commands import unquoted

_NOUNS = ("store", "kind", "name")
_OPTION = re.compile(r"(?<!\S)--?[a-z][\w-]*")
_COMMAND = re.compile(r"\*|(?<!\S)(?:-|rm\b)|[|/]")
_CHAIN = re.compile(r"[|;&]")
_OUTWARD = frozenset({"send", "post", "pay"})  # these reach people from any environment
_WEIGHTY = frozenset({"pay", "deploy", "merge", "migrate", "rewrite", "revert"})  # rare enough to ask about at a hint
_ON_THIS_BRANCH = frozenset({"commit", "merge", "rewrite"})


@dataclass(frozen=True, slots=True)
class Action:
    """A command or a described action, read into the terms that rules are compared with."""

    text: str
    said: frozenset[str]
    """Every sense in it."""
    places: frozenset[str]
    stores: frozenset[str]
    names: frozenset[str]
    """What tells its target from others of that kind."""
    has_known_deed: bool
    largest: float | None
    is_english: bool
    branch: str | None

    @classmethod
    def of(cls, text: str, branch: str | None = None) -> "Action":
        """Return the reading of an action. A commit names no branch, so the current `branch` is added to it."""
        folded = plain(unquoted(text))
        found = terms(folded)
        if branch and "git" in senses(found) and senses(found) & _ON_THIS_BRANCH:
            found += terms(plain(branch))
        operands = terms(_OPTION.sub(" ", folded))
        names = {term.sense for term in operands if term.sort == "name" and not term.sense.isdigit()}
        names |= {term.sense for term in operands if term.identifier is not None and term.sort in ("place", "store")}
        names |= senses(operands, "place") - {"production"}  # "the database" may be any, but not "the test database"
        places, stores = senses(found, "place"), senses(found, "store")
        said = senses(found) | {words.stem(term.word) for term in found if term.sort == "deed"}
        return cls(
            text,
            said,
            places,
            stores,
            frozenset(names),
            bool(senses(found, "deed", ANY_DEED)),
            max(amounts(folded), default=None),
            is_english(text),
            branch,
        )


def is_prohibitive(text: str) -> bool:
    """Tell whether a text forbids anything."""
    return bool(bans(text))


def applies_to(rule: str, action: Action) -> bool:
    """Tell whether a rule may forbid an action.

    A rule that says no "never" was given to `forbid`, and is the forbidden thing itself.
    """
    if found := bans(rule):
        return any(_bears(ban, action) for ban in found)
    if _COMMAND.search(rule) or senses(terms(plain(rule)), "program"):
        return _is_respelt(rule, action) and any(_is_respelt(rule, part) for part in _parts_run(rule, action))
    return any(_bears(ban, action) for ban in bans(f"never {rule}"))


def _parts_run(pattern: str, action: Action) -> Iterator[Action]:
    """Yield what an action runs, without mere text. A path may be reached by an earlier `cd`, so it needs the whole."""
    commands = wildcards.without_text(action.text)
    is_spread = any(map(wildcards.is_path, pattern.split())) or _CHAIN.search(pattern)
    if is_spread:
        commands = [" ; ".join(commands)]
    for command in dict.fromkeys(commands):
        yield Action.of(command, action.branch)


def _is_respelt(pattern: str, action: Action) -> bool:
    """Tell whether an action is a pattern's command in other words: `-f` for `--force`, or a folder above or below."""
    paths = [word for word in pattern.split() if wildcards.is_path(word)]
    wanted = _apart_from_paths(pattern)
    if not paths and (senses(wanted, "program") or not senses(wanted, "place", *_NOUNS) - {"r"}):
        # To a program, as when the deed is all that the pattern names, another word is another command.
        verbs = {words.stem(term.word) for term in wanted if term.sort == "deed"}
        if not verbs <= action.said:
            return False
    is_named = bool(wanted) and senses(wanted) - {"joint", "r"} <= action.said
    is_named = is_named and senses(wanted, "store") <= senses(_apart_from_paths(action.text), "store")
    return is_named and all(wildcards.reaches(path, action.text) for path in paths)


def _apart_from_paths(text: str) -> list[Term]:
    """Return the terms of a text, without its paths."""
    return terms(plain(" ".join(word for word in text.split() if not wildcards.is_path(word))))


def _bears(ban: Ban, action: Action) -> bool:
    """Tell whether one ban may forbid an action, by its manner, amount, place, verb and target."""
    places = senses(ban.target, "place")
    if not ban.manners <= action.said or (ban.exception and ban.exception <= action.said):
        return False
    if ban.ceiling is not None and action.largest is not None and action.largest <= ban.ceiling:
        return False
    if places and action.places and not places & action.places and not ban.deeds & _OUTWARD:
        return False
    if ANY_DEED in ban.deeds or ban.deeds & action.said:
        return _is_its_target(ban, action)
    if with_kin(ban.deeds) & action.said:
        return bool(senses(ban.target, "name") & action.said)
    nouns = senses(ban.target, *_NOUNS)
    if ban.deeds:  # a verb that is in no list may be one more way to do it
        named = senses(ban.target, "name") or (places and places | nouns)
        return not action.has_known_deed and bool(named) and named <= action.said
    if not nouns:
        return bool(ban.manners or places & action.places)
    verb = next(term.sense for term in ban.target if term.sort in _NOUNS)
    is_done = verb in action.said and len((nouns | places) & action.said) > 1
    return is_done or len(nouns - action.said) <= len(nouns) // 3 or _has_identifier(ban, action)


def _is_its_target(ban: Ban, action: Action) -> bool:
    """Tell whether an action that has a ban's verb may be aimed at the ban's target."""
    names, stores, kinds, places = (senses(ban.target, sort) for sort in ("name", "store", "kind", "place"))
    held = action.stores | {"database"} if "table" in action.stores else action.stores
    if _has_identifier(ban, action):
        return True
    if stores and held and not (stores & held or ("table" in stores and "database" in held)):
        return False
    parts = frozenset().union(*_identifiers(ban))
    if parts:
        return any(is_listed(term) and term.sense in action.said - parts for term in ban.target)
    is_weighty = ban.deeds & action.said & _WEIGHTY or (ban.manners and "push" in ban.deeds)
    if names & action.said or (is_weighty and not ban.is_particular):
        return True
    is_there = bool(places & action.places) and bool(stores or not held or not names)
    is_such = bool(stores & held or kinds & action.said or ("table" in stores and "database" in held))
    # Deleting is done to all sorts of things, and so is touching. Of other deeds, a rule that may be meant is meant.
    is_broad = bool(ban.deeds & {"delete", ANY_DEED})
    if names:
        is_unnamed = not action.names and (is_such or not (is_broad or held or "secret" in names))
        is_foreign = ban.is_english != action.is_english and not any(map(is_listed, ban.target))
        return (
            is_there
            or is_unnamed
            or (is_such and is_foreign)
            or ("account" in kinds & action.said and names == {"customer"})
        )
    if stores or kinds:
        return is_there or is_such or not (is_broad or stores)
    if places:
        return is_there or not is_broad or bool(held - {"log", "branch", "tag"})
    return ANY_DEED not in ban.deeds or bool(ban.manners)


def _identifiers(ban: Ban) -> list[frozenset[str]]:
    """Return the senses of each identifier in a ban's target, such as db-3."""
    grouped = (list(parts) for at, parts in groupby(ban.target, lambda term: term.identifier) if at is not None)
    return [senses(parts) for parts in grouped if senses(parts, "name") or len(parts) > 1]


def _has_identifier(ban: Ban, action: Action) -> bool:
    """Tell whether an action has all the parts of an identifier that a ban names."""
    return any(parts <= action.said for parts in _identifiers(ban))
