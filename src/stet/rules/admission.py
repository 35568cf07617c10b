"""What kind of thing a text says, how much it matters, and whether it is worth keeping at all."""

import re
from functools import cache
from typing import Any

import regex

from stet.model.records import Kind
from stet.text import lexicon
from stet.text.sentences import sentences
from stet.text.words import UNSPACED, fold

_OPENING = 600  # a long text is judged by this many characters: somewhere in it there would be a cue for anything
_LONGEST_FILLER = 200
_LONGEST_ONE_OFF = 12  # words; a longer question or order usually tells something on the way

_WEIGHTS: dict[Kind, float] = {
    "constraint": 0.8, "decision": 0.7, "commitment": 0.7, "convention": 0.65, "preference": 0.65, "bug": 0.6,
    "entity": 0.55, "pattern": 0.55, "fact": 0.5, "plan": 0.5, "event": 0.45, "note": 0.4,
}  # fmt: skip

_CLAUSE_START = (
    r"(?:^|(?<=[\n,;:，；：。！])|(?<=[.!?—–-] ))[\s*>•\"'¡-]{0,8}(?:(?:please|and|but|so|also|por favor,?) |请)?"
)
_WORD = regex.compile(rf"[{UNSPACED}]{{1,2}}|[[\w']--[{UNSPACED}]]+", regex.V1)
_SPECIFIC = re.compile(r"\d|`|\w[_/@]\w|[a-z][A-Z]|\w\.\w\w|(?<=[\w,] )[A-Z]\w")
_QUESTION_MARK = re.compile(r"[?？؟][\W_]*$|^\W*¿|[吗嗎]\W*$")
_STRETCHED = re.compile(r"([^\W\d])\1{2,}")
_EMOTICON = re.compile(r"(?<!\S)(?:[:;]-?[dp]|xd|<3|\+1|:[a-z_+1]{2,24}:)(?!\S)")


def kind_of(text: str) -> Kind:
    """The kind that a text's wording tells, or "fact". What a question asks about tells nothing."""
    told = "\n".join(fold(part) for part in sentences(text[:_OPENING]) if not _QUESTION_MARK.search(part[-40:]))
    told = _cues("not_cues").sub("_", told)
    kinds: list[Kind] = lexicon.load("admission")["order"].split()
    return next((kind for kind in kinds if _cues("kinds", kind).search(told)), "fact")


def importance_of(text: str, kind: Kind) -> float:
    """From 0 to 1: the weight of its kind, more if it is stressed or specific, and less if it is hedged or slight."""
    if filler(text):
        return 0.1
    opening = text[:_OPENING]
    folded = fold(opening)
    importance = _WEIGHTS[kind]
    importance += 0.15 * bool(_cues("stress").search(folded)) + 0.05 * bool(_SPECIFIC.search(opening))
    importance -= 0.15 * bool(_cues("hedge").search(folded)) + 0.1 * (len(_WORD.findall(opening[:80])) < 3)
    return round(min(importance, 1.0), 2)


def filler(text: str) -> str | None:
    """Why a text is not worth keeping, or None if it may be. Every one of its sentences must be filler."""
    if len(text) > _LONGEST_FILLER:
        return None if any(map(str.isalnum, text)) else "no words"
    reasons = [_filler_sentence(sentence) for sentence in sentences(text)]
    if None in reasons:
        return None
    return next((reason for reason in reversed(reasons) if reason != "no words"), "no words")


def _filler_sentence(sentence: str) -> str | None:
    folded = _EMOTICON.sub("", fold(sentence))
    if not any(map(str.isalnum, folded)):
        return "no words"
    for spelling in (folded, _STRETCHED.sub(r"\1", folded), _STRETCHED.sub(r"\1\1", folded)):
        reason, rest = _after_talk(spelling)
        if not rest:
            return reason
    rest = _after_talk(folded, padded=False)[1]
    if len(_WORD.findall(rest)) > _LONGEST_ONE_OFF:
        return None
    if _QUESTION_MARK.search(sentence):
        return None if _cues("telling").search(rest) else "question"
    if _cues("lasting").search(rest) or kind_of(rest) not in ("fact", "bug"):
        return None
    return "one-off command" if _is_command(rest) else None


def _after_talk(text: str, *, padded: bool = True) -> tuple[str | None, str]:
    """What sort of talk a text begins with, and the rest of it."""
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
    return text[next((at for at, char in enumerate(text) if char.isalnum()), len(text)) :]


def _is_command(text: str) -> bool:
    """A verb and its object, so "build the docs" is one and "build time doubled" is not."""
    if not (verb := _cues("commands").match(text)):
        return False
    rest = _from_first_word(text[verb.end() :])
    return not rest or not verb[0].isascii() or bool(_cues("objects").match(rest))


def _languages() -> list[dict[str, Any]]:
    return [table for table in lexicon.load("admission").values() if isinstance(table, dict)]


def _talk() -> list[str]:
    return list(_languages()[0]["talk"])


@cache
def _cues(group: str, name: str | None = None) -> re.Pattern[str]:
    """One pattern for a list of cues, in every language."""
    words: dict[bool, list[str]] = {True: [], False: []}
    for table in _languages():
        listed = table.get(group, {}).get(name, "") if name else table.get(group, "")
        words[table.get("spaced", True)] += filter(None, map(str.strip, fold(listed).split("|")))
    spaced = _either(words[True], r"(?<![a-z0-9_'/а-я-])")
    return re.compile(rf"{spaced}(?![a-z0-9_'/а-я]|-\w)|{_either(words[False])}")


def _either(cues: list[str], edge: str = "") -> str:
    anywhere: list[str] = []
    opening: list[str] = []
    for cue in sorted(cues, key=len, reverse=True):
        (opening if cue.startswith("^") else anywhere).append(re.escape(cue.lstrip("^")).replace(r"\*", r"\w{0,12}"))
    return f"(?:{edge}(?:{'|'.join(anywhere) or '(?!)'})|{_CLAUSE_START}(?:{'|'.join(opening) or '(?!)'}))"
