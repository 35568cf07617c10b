"""Classifying a text by its wording: its kind, its importance, and whether it is only filler."""

import re
from collections.abc import Iterable
from functools import cache
from typing import Any

import regex

from stet.model.records import Kind
from stet.rules.guard.plain_rules import is_prohibitive
from stet.text import lexicon, text_cache
from stet.text.sentences import rough_words, sentences
from stet.text.words import UNSPACED, fold

_OPENING = 600  # a long text is judged by this many characters: somewhere in it there would be a cue for anything
_LONGEST_FILLER = 200
_SLIGHT = 60  # a longer text is seldom all filler, and finding out is slow
_LONGEST_ONE_OFF = 12  # words; a longer question or order usually tells something on the way

_Cue = tuple[str, bool]  # a phrase, and whether its language puts spaces between words
_ANY_TEXT, _OTHER_SCRIPTS = "*", "**"  # under these are the cues that have no whole word to be found by

_WEIGHTS: dict[Kind, float] = {
    "constraint": 0.8,
    "decision": 0.7,
    "commitment": 0.7,
    "convention": 0.65,
    "preference": 0.65,
    "bug": 0.6,
    "entity": 0.55,
    "pattern": 0.55,
    "fact": 0.5,
    "plan": 0.5,
    "event": 0.45,
    "note": 0.4,
}

_CLAUSE_START = (
    r"(?:^|(?<=[\n,;:，；：。！])|(?<=[.!?—–-] ))[\s*>•\"'¡-]{0,8}(?:(?:please|and|but|so|also|por favor,?) |请)?"
)
_WORD = regex.compile(rf"[{UNSPACED}]{{1,2}}|[[\w']--[{UNSPACED}]]+", regex.V1)
_SPECIFIC = re.compile(r"[0-9`_/@.A-Z](?:(?<=[0-9`])|(?<=\w[_/@])\w|(?<=[a-z][A-Z])|(?<=\w\.)\w\w|(?<=[\w,] [A-Z])\w)")
_QUESTION_MARK = re.compile(r"[?？؟][\W_]*$|^\W*¿|[吗嗎]\W*$")
_NAME_AT_THE_END = regex.compile(r"(?: \p{Lu}\p{Ll}+\.?){1,3}[^\w?]*$")
_STRETCHED = re.compile(r"([^\W\d])\1{2,}")
_EMOTICON = re.compile(r"(?<!\S)(?:[:;]-?[dp]|xd|<3|\+1|:[a-z_+1]{2,24}:)(?!\S)")


def kind_of(text: str) -> Kind:
    """Return the kind that a text's wording tells, or "fact". What a question asks about tells nothing."""
    opening = text[:_OPENING]
    cues = _suspected(fold(opening))
    if cues.keys().isdisjoint(_WEIGHTS):
        return "fact"
    told = fold("\n".join(part for part in sentences(opening) if not _QUESTION_MARK.search(part[-12:])))
    for cue in cues.get("not_cues", ()):
        told = _pattern(cue).sub("_", told)
    kinds: list[Kind] = lexicon.load("admission")["order"].split()
    return next((kind for kind in kinds if kind in cues and _has(told, cues[kind])), "fact")


def kind_of_lasting(text: str) -> Kind:
    """Return the kind of words that are known to be meant to last. An instruction among them is a rule, not a fact."""
    kind = kind_of(text)
    if kind != "fact":
        return kind
    if is_prohibitive(text):
        return "constraint"
    told = [fold(part) for part in sentences(text[:_OPENING]) if not _QUESTION_MARK.search(part[-12:])]
    is_instruction = any(_cues("directive").search(part) for part in told) or (
        bool(told) and all(map(_is_command, told))
    )
    return "convention" if is_instruction else "fact"


def importance_of(text: str, kind: Kind) -> float:
    """Return a text's importance, from 0 to 1.

    That is the weight of its kind, more if it is stressed or specific, and less if it is hedged or slight.
    """
    if len(text) <= _SLIGHT and filler(text):
        return 0.1
    opening = text[:_OPENING]
    folded = fold(opening)
    cues, is_slight = _suspected(folded), len(text) <= _SLIGHT and len(_WORD.findall(opening)) < 3
    importance = _WEIGHTS[kind]
    if _has(folded, cues.get("stress", ())):
        importance += 0.15
    if _SPECIFIC.search(opening):
        importance += 0.05
    if _has(folded, cues.get("hedge", ())):
        importance -= 0.15
    if is_slight:
        importance -= 0.1
    return round(importance, 2)


def filler(text: str) -> str | None:
    """Return why a text is not worth keeping, or None if it may be. Every one of its sentences must be filler."""
    if len(text) > _LONGEST_FILLER:
        return None if any(map(str.isalnum, text)) else "no words"
    reasons = []
    for sentence in sorted(sentences(text), key=len, reverse=True):  # the longest is the likeliest to say something
        if (reason := _filler_sentence(sentence)) is None:
            return None
        reasons.append(reason)
    return next((reason for reason in reasons if reason != "no words"), "no words")


def _filler_sentence(sentence: str) -> str | None:
    """Return which sort of filler a sentence is, such as "greeting" or "question", or None if it is none."""
    folded = _EMOTICON.sub("", fold(sentence))
    if not any(map(str.isalnum, folded)):
        return "no words"
    for spelling in dict.fromkeys((folded, _STRETCHED.sub(r"\1", folded), _STRETCHED.sub(r"\1\1", folded))):
        reason, rest = _after_talk(spelling)
        if not rest:
            return reason
    if (named := _NAME_AT_THE_END.search(sentence)) and _is_a_hail(fold(sentence[: named.start()])):
        return "greeting"
    rest = _after_talk(folded, padded=False)[1]
    if len(_WORD.findall(rest)) > _LONGEST_ONE_OFF:
        return None
    if _QUESTION_MARK.search(sentence):
        return None if _cues("telling").search(rest) else "question"
    is_one_off = _is_command(rest) and not _cues("lasting").search(rest) and kind_of(rest) in ("fact", "bug")
    return "one-off command" if is_one_off else None


def _is_a_hail(text: str) -> bool:
    """Tell whether a text is a greeting that lacks only a name: "dear", "hello from"."""
    return any(
        not _after_talk(text[: found.start()])[1] and not _cues("toward").sub("", text[found.end() :]).strip(" ,")
        for found in _cues("hails").finditer(text)
    )


def _after_talk(text: str, *, padded: bool = True) -> tuple[str | None, str]:
    """Return the sort of small talk that a text begins with, and the rest of the text."""
    reason = None
    while text := _from_first_word(text):
        found = [(match.end(), name) for name in _talk() if (match := _cues("talk", name).match(text))]
        if match := _cues("padding" if padded else "polite").match(text):
            found.append((match.end(), ""))
        if not found:
            break
        end, name = max(found)
        reason = name if name and reason in (None, "acknowledgement") else reason
        text = text[end:]
    return reason, text


def _from_first_word(text: str) -> str:
    """Return the text from its first letter or digit on."""
    return text[next((at for at, char in enumerate(text) if char.isalnum()), len(text)) :]


def _is_command(text: str) -> bool:
    """Tell whether a text opens with a verb and its object: "build the docs" does, "build time doubled" does not."""
    if not (verb := _cues("commands").match(text)):
        return False
    rest = _from_first_word(text[verb.end() :])
    return not rest or not verb[0].isascii() or bool(_cues("objects").match(rest))


def _languages() -> list[dict[str, Any]]:
    """Return the lexicon's table for each language."""
    return [table for table in lexicon.load("admission").values() if isinstance(table, dict)]


def _talk() -> list[str]:
    """Return the names of the sorts of small talk."""
    return list(_languages()[0]["talk"])


def _has(text: str, cues: Iterable[_Cue]) -> bool:
    """Tell whether a text has any of these cues."""
    return any(_pattern(cue).search(text) for cue in cues)


@text_cache(8)
def _suspected(folded: str) -> dict[str, list[_Cue]]:
    """Return, by list, the cues whose letters are in a text.

    To search for these few is far quicker than for every cue.
    """
    by_word, found = _cues_by_word(), dict[str, list[_Cue]]()
    for word in by_word.keys() & [*rough_words(folded), _ANY_TEXT, _ANY_TEXT if folded.isascii() else _OTHER_SCRIPTS]:
        for letters, name, cue in by_word[word]:
            if letters in folded:
                found.setdefault(name, []).append(cue)
    return found


@cache
def _cues_by_word() -> dict[str, list[tuple[str, str, _Cue]]]:
    """Return each cue with its letters and its list, under its longest word."""
    by_word: dict[str, list[tuple[str, str, _Cue]]] = {}
    for group, name in [*(("kinds", kind) for kind in _WEIGHTS), ("not_cues", None), ("stress", None), ("hedge", None)]:
        for phrase, is_spaced in _listed(group, name):
            letters, star, _ = phrase.lstrip("^").partition("*")
            words = rough_words(letters)[: -1 if star else None] if is_spaced else []
            word = max(words, key=len, default=_ANY_TEXT if letters.isascii() else _OTHER_SCRIPTS)
            by_word.setdefault(word, []).append((letters, name or group, (phrase, is_spaced)))
    return by_word


def _listed(group: str, name: str | None) -> list[_Cue]:
    """Return the cues of one list, in every language."""
    return [
        (phrase.strip(), table.get("spaced", True))
        for table in _languages()
        for phrase in fold(table[group].get(name, "") if name else table.get(group, "")).split("|")
        if phrase.strip()
    ]


@cache
def _cues(group: str, name: str | None = None) -> re.Pattern[str]:
    """Return one pattern for a list of cues, in every language."""
    return _pattern(*_listed(group, name))


@cache
def _pattern(*cues: _Cue) -> re.Pattern[str]:
    """Return a pattern that matches any of these cues, as whole words in a language that has spaces."""
    spaced = _either([phrase for phrase, is_spaced in cues if is_spaced], r"(?<![a-z0-9_'/а-я-])")
    unspaced = _either([phrase for phrase, is_spaced in cues if not is_spaced])
    return re.compile("|".join(filter(None, (spaced and rf"{spaced}(?![a-z0-9_'/а-я]|-\w)", unspaced))))


def _either(cues: list[str], edge: str = "") -> str:
    """Return the regular expression for any of these cues. One that starts with `^` must open a clause."""
    anywhere: list[str] = []
    opening: list[str] = []
    for cue in sorted(cues, key=len, reverse=True):
        (opening if cue.startswith("^") else anywhere).append(re.escape(cue.lstrip("^")).replace(r"\*", r"\w{0,12}"))
    ways = [
        f"{start}(?:{'|'.join(listed)})" for start, listed in ((edge, anywhere), (_CLAUSE_START, opening)) if listed
    ]
    return f"(?:{'|'.join(ways)})" if ways else ""
