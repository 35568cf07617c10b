"""Tagging a sentence's words with their grammar, their wording of change, and the sort of value that each could be."""

import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import pairwise
from typing import Any

import regex

from stet.text import lexicon, text_cache
from stet.text.sentences import rough_words
from stet.text.words import fold, stem

VERBS = frozenset({"light", "single", "use", "many", "holder", "event"})
NOUNS = frozenset({"attribute"})
NUMERIC = "numeric"

_PART = r"[\w--\p{Han}]+"
_TOKEN = regex.compile(
    rf"\d+月(?:\d+[日号])?|\d+点(?:半|\d+分?)?|\p{{Han}}|->|=>|→|(?<=\s)[-–]+(?=\s)|[,;:=()—、&%]"
    rf"|(?:[<>]=?|[$€£¥#~]|(?<!\S)(?:--?|\.?/|\.))?{_PART}(?:(?:[-./@':+]|://|,(?=\d{{3}}\b)){_PART})*(?:\+\+|#|%|°\w?)?",
    regex.V1,
)
_QUANTITY = regex.compile(r"([$€£¥]?)(\d+(?:,\d{3})*(?:\.\d+)?)-?(\D*)|()([a-z]+)-([a-z]+)")
_SHAPES = [
    (regex.compile(pattern).fullmatch, sort)
    for sort, pattern in {
        "date": r"\d{4}-\d\d(?:-\d\d)?|\d\d?/\d\d?(?:/\d+)?|\d+月.*|\d\d?(?:st|nd|rd|th)",
        "time": r"\d\d?(?::\d\d)?[ap]m|\d\d?:\d\d|\d+点.*",
        "version": r"(?:[<>~]=?|v)\d+(?:\.\w+)*|\d+(?:\.\w+){2,}",
        "number": r"\d+(?:\.\d+)?e-?\d+|\d+-[a-z]{5,}",
        "phone": r"\+?\d{3,4}(?:-\d{3,4}){1,2}",
    }.items()
]
_IDENTIFIER = regex.compile(r".*(?:\d|\w[._/@:]\w|^[-#./])")
_IS_HAN = regex.compile(r"\p{Han}").match
_PUNCTUATION = {",": "pause", ";": "pause", "(": "pause", ")": "pause", "—": "pause", "、": "and", ":": "colon"}
_LONGEST_PHRASE = 5
_UNCOUNTED = (("one", "of"), ("one", "change"))
_MARKS = (("->", "change"), ("→", "change"), (", not ", "contrast"), (", no ", "contrast"), ("，不是", "contrast"))


@dataclass(frozen=True, slots=True, eq=False)
class Word:
    """One occurrence: the same word twice in a sentence is two."""

    key: str
    """Equal for two spellings of one thing: a stem, or a quantity in one unit."""
    tags: frozenset[str] = frozenset()
    sorts: frozenset[str] = frozenset()
    """What it could be a value of: a duration, a name, a database."""
    senses: frozenset[str] = frozenset()
    """Its key, and its groups of synonyms."""
    text: str = ""

    def has(self, *tags: str) -> bool:
        """Tell whether the word has any of these tags."""
        return not self.tags.isdisjoint(tags)

    @property
    def is_content(self) -> bool:
        """Tell whether it is a noun, a verb or a value, and not a word of grammar or of change."""
        return self.tags <= _CONTENT_TAGS

    @property
    def is_han(self) -> bool:
        """Tell whether it is written in Chinese characters."""
        return bool(_IS_HAN(self.text))


_CONTENT_TAGS = VERBS | NOUNS
"""Stands before the first word and after the last."""


@dataclass(slots=True)
class _Entry:
    """What the lexicon says of one phrase."""

    tags: set[str] = field(default_factory=set)
    sorts: set[str] = field(default_factory=set)
    senses: set[str] = field(default_factory=set)
    key: str | None = None


class _Lexicon:
    """One spaced language, with Chinese, whose sentences mix freely with it."""

    def __init__(self, language: str) -> None:
        self.language = language
        self.phrases: dict[tuple[str, ...], _Entry] = {}
        self.numbers: dict[str, int] = {}
        self.units: dict[str, tuple[str, str | float]] = {}
        for code in (language, "zh"):
            self._load_tags(code)
        for code in dict.fromkeys((language, "en", "zh")):
            self._load_values(lexicon.load("values")[code])
        for phrase, entry in list(self.phrases.items()):  # people leave accents out
            self.phrases.setdefault(tuple(map(fold, phrase)), entry)
        self.openers = {phrase[0] for phrase in self.phrases if len(phrase) > 1}

    def _load_tags(self, code: str) -> None:
        """Add one language's tags and synonyms."""
        for topic in ("grammar", "change", "relations"):
            for tag, entries in lexicon.load(topic)[code].items():
                for number, line in enumerate(entries.splitlines()):
                    for entry in map(self._entry, _listed(line)):
                        if tag == "synonyms":
                            entry.senses.add(f"{code} {number}")
                        else:
                            entry.tags.add(tag)

    def _load_values(self, table: dict[str, Any]) -> None:
        """Add one language's numbers, months, units and families of values."""
        for number, spellings in enumerate(_listed(table["numbers"])):
            self.numbers |= dict.fromkeys(spellings.split("/"), number)
        for number, spellings in enumerate(_listed(table.get("months", "")), 1):
            self._value(spellings, "month", f"month {number}")
        for spellings, seconds in table["seconds"].items():
            self.units |= dict.fromkeys(spellings.split("/"), ("duration", seconds))
        for sort, entries in table["units"].items():
            for spellings in _listed(entries):
                self.units |= dict.fromkeys(spellings.split("/"), (sort, spellings))
        for sort, entries in (table["moments"] | table["families"]).items():
            for spellings in _listed(entries):
                self._value(spellings, sort if sort in table["moments"] else f"family {sort}", spellings.split("/")[0])

    def _value(self, spellings: str, sort: str, key: str) -> None:
        """Add the spellings of one value, with its sort and its key."""
        for entry in map(self._entry, spellings.split("/")):
            entry.sorts.add(sort)
            entry.key = entry.key or key

    def _entry(self, phrase: str) -> _Entry:
        """Return a phrase's entry, which is created if need be."""
        return self.phrases.setdefault(tuple(_TOKEN.findall(phrase)) or (phrase,), _Entry())


@text_cache(4096)
def tagged(sentence: str) -> tuple[Word, ...]:
    """Return a sentence's words, each with its tags and sorts. A known phrase, a quantity or a date is one word."""
    tokens = [part for token in _TOKEN.findall(_normal(sentence)) for part in _without_possessive(token)]
    lower = [token.casefold() for token in tokens]
    known = max(map(_lexicon, ("en", "es")), key=lambda known: _familiarity(known, lower))
    words, at = [], 0
    while at < len(tokens):
        word, size = _quantity(known, lower, at) or _phrase(known, tokens, lower, at)
        words += word
        at += size
    return tuple(_with_dates(words))


def phrase_tags(text: str) -> set[str]:
    """Return the tags of a text's phrases, in any language, by a quick look. It may see one that is not there."""
    words, phrases = rough_words(text), _phrases_by_word()
    spaced = f" {' '.join(words)} "
    tags = {tag for word in phrases.keys() & words for phrase, tag in phrases[word] if phrase in spaced}
    return tags | {tag for mark, tag in _MARKS if mark in text}


@cache
def _phrases_by_word() -> dict[str, set[tuple[str, str]]]:
    """Return each phrase and its tag, under its longest word."""
    listed = [pair for table in lexicon.load("change").values() for pair in table.items()]
    listed += [(tag, table.get(tag, "")) for table in lexicon.load("grammar").values() for tag in ("self", "was")]
    phrases: dict[str, set[tuple[str, str]]] = {}
    for tag, entries in listed:
        for phrase in _listed(entries):
            for words in filter(None, map(rough_words, {phrase, fold(phrase)})):
                phrases.setdefault(max(words, key=len), set()).add((f" {' '.join(words)} ", tag))
    return phrases


def _normal(text: str) -> str:
    """Return a text in NFKC, with plain apostrophes and arrows."""
    return text if text.isascii() else unicodedata.normalize("NFKC", text).replace("’", "'").replace("→", "->")


def _without_possessive(token: str) -> list[str]:
    """Return a token with its possessive `'s` split off."""
    is_possessive = token.endswith("'s") and (token.lower(),) not in _lexicon("en").phrases
    return [token[:-2], "'s"] if is_possessive else [token]


def _familiarity(known: _Lexicon, lower: list[str]) -> int:
    """Return how many of a sentence's words and pairs of words a lexicon has tags for."""
    return sum(bool(entry.tags) for words in (*zip(lower), *pairwise(lower)) if (entry := known.phrases.get(words)))


def _quantity(known: _Lexicon, lower: list[str], at: int) -> tuple[list[Word], int] | None:
    """Return the number with its unit that begins at this token, and how many tokens it takes, or None."""
    token = lower[at]
    sign, digits, unit = "", "", ""
    if match := _QUANTITY.fullmatch(token):
        sign, digits, unit = (match[1], match[2], match[3]) if match[2] else ("", match[5], match[6])
    elif token in known.numbers or token in ("a", "an"):
        digits = token
    spelled = not digits[:1].isdigit()
    if spelled and (digits not in (*known.numbers, "a", "an") or (token, *lower[at + 1 : at + 2]) in _UNCOUNTED):
        return None
    amount = float(known.numbers.get(digits, 1) if spelled else digits[:30].replace(",", ""))
    size = 1
    if not (unit := unit.partition("/")[0] or sign):  # $15/seat
        following = [(count, "".join(lower[at + 1 : at + count])) for count in (4, 3, 2) if at + count <= len(lower)]
        size, unit = next(((n, u) for n, u in following if u in (*known.units, "am", "pm")), (1, ""))
    if unit in known.units:
        sort, measure = known.units[unit]
        key = f"{amount:.12g} {measure}" if isinstance(measure, str) else f"{amount * measure:.12g} s"
    elif unit in ("am", "pm") and not spelled:
        sort, key = "time", f"{digits}{unit}"
    elif unit in ("", "k", "m") and not (spelled and ((amount < 2 and (at or digits != "one")) or _IS_HAN(digits))):
        sort, key = "number", f"{amount:.0f}" if spelled else digits.replace(",", "") + unit
    else:
        return None
    text = f"{amount:.0f}" if spelled else digits
    return [Word(key, sorts=frozenset({sort, NUMERIC}), senses=frozenset({key}), text=text)], size


def _phrase(known: _Lexicon, tokens: list[str], lower: list[str], at: int) -> tuple[list[Word], int]:
    """Return the longest known phrase that begins at this token, or else the token, and how many tokens it takes."""
    size = min(_LONGEST_PHRASE, len(lower) - at) if lower[at] in known.openers else 1
    while size > 1 and tuple(lower[at : at + size]) not in known.phrases:
        size -= 1
    entry = known.phrases.get(tuple(lower[at : at + size])) or _Entry()
    if "whole" in entry.tags:
        return [Word(char, senses=frozenset({char}), text=char) for char in lower[at : at + size]], size
    token, text = tokens[at], " ".join(lower[at : at + size])
    tags, sorts = set(entry.tags), set(entry.sorts)
    if mark := _PUNCTUATION.get(token) or ("pause" if not token.strip("-–") else None):
        tags.add(mark)
    if size > 1 and "change" in tags and (last := known.phrases.get((lower[at + size - 1],))):
        tags |= last.tags & {"to"}
    # Within a sentence, a capital makes a name of any word: "May", "Go", "Room A".
    opens = at == 0 or (tokens[at - 1] in (":", ",", ";", "(") and bool(tags or at + 2 < len(tokens)))
    if (
        size == 1
        and token != lower[at]
        and "weekday" not in sorts
        and not token.startswith(("I'", "'"))
        and token != "I"
    ):
        if not opens and not (token.isupper() and len(token) > 1 and tags - _CONTENT_TAGS):
            tags &= NOUNS
            sorts.add("name")
        elif not tags:
            sorts.add("name" if token[1:] != lower[at][1:] else "opener")
    if shape := next((sort for matches, sort in _SHAPES if matches(text)), None):
        sorts = {shape, NUMERIC}
    elif not entry.sorts and not tags and _IDENTIFIER.match(text):
        sorts = {"identifier"}
    plain = fold(text)
    key = entry.key or (plain if sorts & {NUMERIC, "identifier"} else stem(plain, known.language))
    return [Word(key, frozenset(tags), frozenset(sorts), frozenset({key, *entry.senses}), text)], size


def _with_dates(words: list[Word]) -> Iterator[Word]:
    """Yield the words, with "March 14", "14th of March" and "14 de marzo" each joined into one."""
    at = 0
    while at < len(words):
        word, size = words[at], 1
        run = words[at : at + 3]
        if len(run) == 3 and run[1].has("of"):
            run, size = [run[0], run[2]], 3
        else:
            run, size = run[:2], 2
        month = next((w for w in run if "month" in w.sorts), None)
        day = next((w for w in run if w.sorts & {"number", "date"} and regex.fullmatch(r"\d\d?\D*", w.text)), None)
        if month and day:
            key = f"{month.key} day {int(regex.sub(r'[^0-9]', '', day.text) or 0)}"
            yield Word(key, sorts=frozenset({"date", NUMERIC}), senses=frozenset({key}), text=key)
            at += size
        else:
            yield replace(word, sorts=frozenset({"date", NUMERIC})) if "month" in word.sorts and not word.tags else word
            at += 1


def _listed(entries: str) -> list[str]:
    """Return the entries of a comma-separated list."""
    return [entry for part in entries.split(",") if (entry := " ".join(part.split()))]


@cache
def _lexicon(language: str) -> _Lexicon:
    """Return a language's lexicon, which is loaded once."""
    return _Lexicon(language)
