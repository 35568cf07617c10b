"""Finds the phrases that name a time, and reads their words. What they mean on a calendar is for `dates`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any

from stet.text import lexicon

Fields = dict[str, Any]

_PLACEHOLDER = re.compile(r"<(\w+)>")
# Letter for letter, so that places in the plain text are places in the original.
_PLAIN = {
    ord(a): b for a, b in zip("áéíóúüñÁÉÍÓÚÜÑİ’\xa0０１２３４５６７８９", "aeiouunAEIOUUNI' 0123456789", strict=True)
}
_ONLY_WORDS = bytes(byte if chr(byte).isalnum() and byte < 128 else 32 for byte in range(256))
_HAS_YEAR = re.compile(r"(?:19|20)\d\d").search
_NEXT_WORD = re.compile(r"[ \t]+([^\W\d_]+)")
_SENTENCE_END = re.compile(r"[.!?\n]\s|[。！？；]")
# A phrase is no part of an identifier, a path, a version or a sum of money.
_OPENS = r"(?<![\w/\\#@$€£=])(?<!\w[.:])(?<!\d,)"
_HYPHENED = re.compile(r"(?<=[a-z0-9]-)[a-z0-9]")
_CLOSES = r"(?![\w%(=]|[-./:,]\d|[./]\w)"
_CUES = ("day", "night", "month", "season", "quarter", "weekday", "unit")
_REACH = 48  # how far from its phrase a modifier can begin


@dataclass(slots=True)
class Phrase:
    """One phrase of time in a text: the rule that matched it, and the values of its words."""

    rule: str
    fields: Fields
    start: int
    end: int
    language: "_Language"
    weak: bool = False
    future: bool = False
    """Its sentence speaks of what is to come, so a bare "in March" is the next one."""
    modifiers: list[tuple[str, Fields]] = field(default_factory=list)
    """From the innermost outwards."""
    continues: bool = False
    """It ends a range that the phrase before it began."""


def phrases(text: str, *, alone: bool = False) -> list[Phrase]:
    """Return the time phrases of a text, in order. A text that stands `alone` needs no "in" before "March"."""
    plain = text.lower() if text.isascii() else _without_accents(text).lower()
    words = set(plain.encode("ascii", "replace").translate(_ONLY_WORDS).split())
    if ("19" in plain or "20" in plain) and _HAS_YEAR(plain):
        words.add(b"<y>")
    if words.isdisjoint(_all_cues()) and plain.isascii():
        return []
    found = [phrase for language in _languages() for phrase in language.find(plain, text, words)]
    kept: list[Phrase] = []
    for phrase in _longest(found, len(plain)):
        phrase.language.relate(phrase, plain, kept[-1] if kept else None)
        if alone or not phrase.weak:
            kept.append(phrase)
    return kept


def _longest(found: list[Phrase], length: int) -> list[Phrase]:
    """Return the phrases that no longer one overlaps, in order: "the last week of June" is not also "last week"."""
    taken = bytearray(length)
    longest = []
    for phrase in sorted(found, key=lambda p: (p.start - p.end, p.weak)):
        if 1 not in taken[phrase.start : phrase.end]:
            taken[phrase.start : phrase.end] = b"\1" * (phrase.end - phrase.start)
            longest.append(phrase)
    return sorted(longest, key=lambda phrase: phrase.start)


def _without_accents(text: str) -> str:
    """Return a text with plain letters and digits, at the same length."""
    for accented, plain in _PLAIN.items():  # many times quicker than str.translate
        text = text.replace(chr(accented), plain)
    return text


class _Language:
    """One language's patterns for phrases of time."""

    def __init__(self, table: dict[str, Any]) -> None:
        self.table = table
        self.spaced: bool = table["spaced"]
        self.words = {name: _meanings(entries) for name, entries in table["words"].items()}
        self.lists = {name: _spellings(entries) for name, entries in table["lists"].items()}
        self._compiled: dict[str, re.Pattern[str]] = {}

    @cached_property
    def rules(self) -> list[tuple[str, str, bool, frozenset[bytes]]]:
        """Return each rule's name, pattern and weakness, and the words of which a text must have one to match it."""
        return [
            (rule, pattern, group == "weak", self._cues(pattern) if self.spaced else frozenset())
            for group in ("phrases", "weak")
            for rule, patterns in self.table.get(group, {}).items()
            for pattern in patterns
        ]

    def find(self, plain: str, text: str, words: set[bytes]) -> Iterator[Phrase]:
        """Yield every phrase of time that this language's rules match, overlapping ones too."""
        if not self.spaced and (plain.isascii() or not any(cue in plain for cue in self.lists["cue"])):
            return
        for rule, pattern, weak, cues in self.rules:
            if not self.spaced or not words.isdisjoint(cues):
                bounded = f"{_OPENS}(?:{pattern}){_CLOSES}" if self.spaced else pattern
                for match in self._compile(bounded).finditer(plain):
                    phrase = Phrase(rule, self._fields(match), match.start(), match.end(), self, weak)
                    if self._is_meant(phrase, plain, text):
                        self._widen(phrase, plain)
                        if not _HYPHENED.match(plain, phrase.start):
                            yield phrase

    def _is_meant(self, phrase: Phrase, plain: str, text: str) -> bool:
        """Tell whether a match names a time. "This may fail", "every Monday" and "in 2000 steps" do not."""
        if self._before("<habit> ?", plain, phrase.start):
            return False
        following = _NEXT_WORD.match(plain, phrase.end) if self.spaced else None
        word = following[1] if following else ""
        is_followed_well = not following or word in self.lists["follower"]
        if phrase.weak and "y" in phrase.fields:
            is_plural = word.endswith(tuple(self.lists["plural"])) and word not in self.lists["singular"]
            return not following or not (
                word in self.lists["measure"] or (is_plural and text[following.start(1)].islower())
            )
        if is_followed_well or "y" in phrase.fields:
            return True
        if phrase.weak and following and text[following.start(1) : following.end(1)].istitle():
            return False
        last = plain[phrase.start : phrase.end].split()[-1]
        return last not in self.lists["doubtful"] or text[phrase.end - len(last)].isupper()

    def _widen(self, phrase: Phrase, plain: str) -> None:
        """Extend a phrase over the modifiers on either side of it."""
        for rule, patterns in self.table.get("before", {}).items():
            for pattern in patterns:
                if match := self._before(pattern, plain, phrase.start):
                    phrase.modifiers.append((rule, self._fields(match)))
                    phrase.start = match.start()
        for rule, patterns in self.table.get("after", {}).items():
            for pattern in patterns:
                if match := self._compile(pattern).match(plain, phrase.end):
                    phrase.modifiers.append((rule, self._fields(match)))
                    phrase.end = match.end()
        if phrase.weak and (phrase.modifiers or self._before("<lead> ", plain, phrase.start)):
            phrase.weak = False

    def relate(self, phrase: Phrase, plain: str, previous: Phrase | None) -> None:
        """Set on the phrase whether it ends a range (`continues`) and whether it is said of the future (`future`).

        A phrase that is joined to the previous one, in a range or by "and", also stops being `weak`.
        """
        if previous and phrase.start - previous.end < 12:
            joint = plain[previous.end : phrase.start].strip()
            is_between = joint in self.lists["and"] and self._before("<between> ", plain, previous.start)
            phrase.continues = joint in self.lists["joint"] or bool(is_between)
            phrase.weak &= not (phrase.continues or joint in self.lists["and"])
        sentence = _SENTENCE_END.split(plain[max(0, phrase.start - 100) : phrase.start])[-1]
        phrase.future = bool(self._compile(r"\b<future>\b" if self.spaced else "<future>").search(sentence))

    def _before(self, pattern: str, plain: str, place: int) -> re.Match[str] | None:
        """Return the match of a pattern that ends just at this offset, if there is one."""
        opening = r"\b" if self.spaced else ""
        return self._compile(rf"{opening}(?:{pattern})\Z").search(plain, max(0, place - _REACH), place)

    def _cues(self, pattern: str) -> frozenset[bytes]:
        """Return the words of which a text must have one to match a pattern."""
        table = next((name for name in _CUES if f"<{name}>" in pattern and f"(?:<{name}>" not in pattern), None)
        if table is None:
            return frozenset({b"<y>" if "<y>" in pattern else max(pattern.split(), key=len).encode()})
        # Of "this morning", the longer word is the rare one.
        return frozenset(max(reversed(s.split()), key=len).encode() for s in self.words[table])

    def _compile(self, pattern: str) -> re.Pattern[str]:
        """Return a pattern of the lexicon compiled, with its placeholders expanded."""
        if pattern not in self._compiled:
            spaced = re.sub(r"\(\?<![^)]*\)|\[[^\]]*\]| \?| ", _white_space, pattern)
            self._compiled[pattern] = re.compile(_PLACEHOLDER.sub(self._expand, spaced), re.ASCII)
        return self._compiled[pattern]

    def _expand(self, placeholder: re.Match[str]) -> str:
        """Return the regular expression for one placeholder, such as `<month>`."""
        name = placeholder[1]
        if name in self.lists:
            return f"(?:{_either(self.lists[name])})"
        if name in self.words:
            return f"(?P<{name}>{_either(self.words[name])})"
        digits = {"y": r"(?:19|20)\d\d", "n": r"\d{1,3}"}.get(name, r"\d\d?")
        numbers = self.words["number"]
        if not self.spaced:
            numeral = f"[{''.join(numbers)}]"
            return rf"(?<!\d)(?<!{numeral})(?P<{name}>{digits}|{numeral}{'{4}' if name == 'y' else '{1,3}'})"
        if name in ("n", "d"):
            tens = _either([word for word, value in numbers.items() if value >= 20])
            words = [word for word in numbers if name == "n" or word not in self.lists["article"]]  # "a May deadline"
            digits += rf"|(?:(?:{tens})(?:[- ]| y ))?(?:{_either(words)})"
        return f"(?P<{name}>{digits})"

    def _fields(self, match: re.Match[str]) -> Fields:
        """Return the meaning of each placeholder that a match has filled."""
        fields: Fields = {}
        for name, spelling in match.groupdict().items():
            if spelling and name in self.words:
                fields[name] = self.words[name][" ".join(spelling.split())]
            elif spelling:
                fields[name] = self._number(spelling)
        if isinstance(fields.get("n"), int):
            fields["n"] = (fields["n"], fields["n"])
        if "vague" in fields:
            fields["n"] = fields.pop("vague")
        return fields

    def _number(self, spelling: str) -> int | tuple[int, int]:
        """Return the value of 23, "twenty-three", 二十三 or 二〇二三, or the range of 两三."""
        if spelling.isascii() and spelling.isdigit():
            return int(spelling)
        numbers = self.words["number"]
        values = [
            numbers[part] for part in (re.split(r"[-\s]+", spelling) if self.spaced else spelling) if part in numbers
        ]
        match values:
            case [tens, 10, *units] if not self.spaced:
                return int(tens * 10 + sum(units))
            case [low, high] if low < high < 10:
                return (low, high)
            case [_, _, _, _]:
                return int("".join(map(str, values)))
        return int(sum(values))


def _white_space(token: re.Match[str]) -> str:
    """Return the regular expression for a space in a pattern, and any other token as it is."""
    return {" ": r"\s{1,8}", " ?": r"\s{0,8}"}.get(token[0], token[0])


def _spellings(entries: str) -> list[str]:
    """Return the entries of a list that is parted by bars."""
    return [spelling.strip() for spelling in entries.split("|") if spelling.strip()]


def _meanings(entries: str) -> dict[str, Any]:
    """Return each spelling's number, range of numbers or name."""
    meanings: dict[str, Any] = {}
    for entry in entries.split(","):
        spellings, _, meaning = entry.partition("=")
        numbers = tuple(map(int, re.findall(r"(?:^-)?\d+", meaning)))
        meanings |= dict.fromkeys(_spellings(spellings), numbers[0] if len(numbers) == 1 else numbers or meaning)
    return meanings


def _either(spellings: list[str] | dict[str, Any]) -> str:
    """Return the regular expression for any of these spellings."""
    longest_first = sorted(spellings, key=len, reverse=True)
    return "|".join(r"\s{1,8}".join(map(re.escape, spelling.split())) for spelling in longest_first) or "(?!)"


@cache
def _languages() -> list[_Language]:
    """Return the patterns of every language in the lexicon."""
    return [_Language(table) for table in lexicon.load("dates").values()]


@cache
def _all_cues() -> frozenset[bytes]:
    """Return the words of which an ASCII text must have one to name a time."""
    return frozenset(cue for language in _languages() if language.spaced for *_, cues in language.rules for cue in cues)
