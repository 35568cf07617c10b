"""Turning an action or a rule into terms that can be compared: what is done, how, where and to what."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache

from stet.text import lexicon, words

_SORTS = ("deed", "manner", "place", "store", "kind", "name")
_LETTER = "a-z0-9а-я"
_WORD = re.compile(r"[\u4e00-\u9fff]+|[^\W_\u3040-\u309f\u4e00-\u9fff]+(?:'\w+)?")
_CAMEL = re.compile(r"(?<=[a-z])(?=[A-Z][a-z])")
_FORCED = re.compile(r"(?<!\S)(?:-[a-eg-z]{0,3}f[a-eg-z]{0,2}(?!\S)|\+(?=[a-z]))")
_DELETING = re.compile(r"(?:(?<=branch )|(?<=tag ))-d\b")
_PUSHED_AWAY = re.compile(r"(push(?: \S+){0,3}?) (?::|--delete |-d )")
_CHUNK = re.compile(r"[!-~]+|[^\s!-~]+")
_IDENTIFIER = re.compile(r"\w[-_./@:]\w|^[./~]+\w|[a-z]\d")
_PART_OF_A_BRANCH = re.compile(r"(?<=\w-)(main|master)\b|\b(main|master)(?=-\w)")
_AMOUNT = re.compile(r"(?<![a-z0-9_.-])(\d{1,15}(?:[,.]\d{3}(?!\d)){0,5})(?:[.,](\d\d?))?\s?(k\b|m\b|million|万)?")
_CURRENCY = re.compile(r"[$€£¥元]|\b(?:usd|eur|gbp|doll?a)")
_SCALES = {"k": 1e3, "m": 1e6, "million": 1e6, "万": 1e4}


@dataclass(frozen=True, slots=True)
class Term:
    """One word or phrase of an action or a rule, with its meaning."""

    sort: str
    """A table of the lexicon, or a list of its `words`."""
    sense: str
    """The same for every way to say it."""
    word: str
    identifier: int | None = None
    """The same for the parts of one, such as db-3 or config/prod.yaml."""


def plain(text: str) -> str:
    """Return a text folded, with camel case split and without invisible characters."""
    return words.fold(_CAMEL.sub(" ", words.without_invisible(text)))


def terms(text: str) -> list[Term]:
    """Return the terms of a `plain` text, in order. A word that means two things, as dropdb does, gives two."""
    text = _PART_OF_A_BRANCH.sub(
        r"\g<0>x", _FORCED.sub(" force ", _DELETING.sub("delete", _PUSHED_AWAY.sub(r"\1 delete branch ", text)))
    )
    identifiers = {
        at: chunk.start()
        for chunk in _CHUNK.finditer(text)
        if _IDENTIFIER.search(chunk[0])
        for at in range(*chunk.span())
    }
    found = sorted(_known(text), key=lambda term: term[0])
    blanked = list(text)
    for start, end, _, _ in found:
        blanked[start:end] = " " * (end - start)
    found += _unknown("".join(blanked))
    return [
        Term(sort, sense, text[start:end], identifiers.get(start))
        for start, end, sort, sense in sorted(found, key=lambda term: term[0])
        if sort != "idle"
    ]


def senses(found: Iterable[Term], *sorts: str) -> frozenset[str]:
    """Return the senses of the terms that are of these sorts, or of all of them."""
    return frozenset(term.sense for term in found if not sorts or term.sort in sorts)


def is_listed(term: Term) -> bool:
    """Tell whether a term is one of the names that the lexicon knows."""
    return term.sense in lexicon.load("actions")["name"]


def with_kin(deeds: frozenset[str]) -> frozenset[str]:
    """Return the verbs with those that can do the same thing: to email a file is to share it."""
    kin = lexicon.load("actions")["kin"]
    return deeds.union(*(kin.get(deed, "").split() for deed in deeds))


def spellings(said: frozenset[str]) -> str:
    """Return every listed way to say these senses, as words to search for."""
    table = lexicon.load("actions")
    wanted = said | {deed for deed, kin in table["kin"].items() if said & set(kin.split())}
    listed = (entries for sort in _SORTS for sense, entries in table[sort].items() if sense in wanted)
    entries = (entry.strip("*~ \n") for entries in listed for entry in entries.split(","))
    return " ".join(max(entry.split(), key=len) for entry in entries)


def amounts(text: str) -> list[float]:
    """Return the sums of money in a text, or where there are none, all its numbers."""
    found = list(_AMOUNT.finditer(text))
    sums = [match for match in found if _CURRENCY.search(text[max(match.start() - 4, 0) : match.end() + 5])]
    return [
        float(f"{re.sub('[,.]', '', match[1])}.{match[2] or 0}") * _SCALES.get(match[3], 1) for match in sums or found
    ]


@cache
def cue(name: str, table: str = "cues") -> re.Pattern[str]:
    """Return one of the lexicon's patterns, compiled."""
    return re.compile(lexicon.load("actions")[table][name], re.VERBOSE)


def _known(text: str) -> Iterator[tuple[int, int, str, str]]:
    """Yield the start, end, sort and sense of each listed phrase in a text.

    An entry gives way to a longer one that holds it, as 数据 does to 数据库. Verbs and programs do not.
    """
    found = [(*match.span(), sort, sense) for sort, sense, listed in _lists() for match in listed.finditer(text)]
    longest: dict[int, int] = {}
    for start, end, _, _ in found:
        longest |= {at: max(longest.get(at, 0), end - start) for at in range(start, end)}
    for start, end, sort, sense in found:
        if longest[start] == end - start or (sort in ("deed", "program") and text[start:end].isascii()):
            yield start, end, sort, text[start:end] if sort == "program" else sense


def _unknown(text: str) -> Iterator[tuple[int, int, str, str]]:
    """Yield each word that is no stop word as a name, with its start and end."""
    for match in _WORD.finditer(text):
        word = match[0].removesuffix("'s")
        if "\u4e00" <= word[0] <= "\u9fff":
            yield from ((*match.span(), "name", word[at : at + 2]) for at in range(max(len(word) - 1, 1)))
        elif word not in _stop_words():
            yield *match.span(), "name", words.stem(word)


@cache
def _stop_words() -> frozenset[str]:
    """Return the stop words of every language."""
    return frozenset().union(*map(words.stop_words, words.LANGUAGES))


@cache
def _lists() -> list[tuple[str, str, re.Pattern[str]]]:
    """Return the sort, the sense and the pattern of each list in the lexicon."""
    table = lexicon.load("actions")
    named = [(sort, sense, listed) for sort in _SORTS for sense, listed in table[sort].items()]
    named += [(sort, sort, listed) for sort, listed in table["words"].items()]
    return [(sort, sense, _either(listed)) for sort, sense, listed in named]


def _either(listed: str) -> re.Pattern[str]:
    """Return a pattern that matches any entry of a comma-separated list."""
    entries = sorted((words.fold(" ".join(entry.split())) for entry in listed.split(",")), key=len, reverse=True)
    whole = [entry for entry in entries if re.match(f"[{_LETTER}]", entry)]
    bounded = "|".join(re.escape(entry).replace(r"\*", "[a-zа-я]{0,8}") for entry in whole)
    anywhere = [re.escape(entry.lstrip("~")) for entry in entries if entry not in whole]
    return re.compile("|".join([rf"(?<![{_LETTER}])(?:{bounded})(?![a-zа-я])", *anywhere]))
