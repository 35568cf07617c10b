"""Reading what a question asks for, besides its words: speakers, kinds and periods."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import datetime
from functools import cache

import regex

from stet.model.records import Kind
from stet.text import lexicon, words
from stet.text.dates import Period, periods
from stet.text.time_phrases import phrases

_OPENING = 1000
_BROAD = 2  # words
_UNSPACED = regex.compile(f"[{words.UNSPACED}]").match
_NAME = re.compile(r"\b([^\W\d_]+)(['’]s\b)?")


@dataclass(frozen=True, slots=True)
class Question:
    """A query's text, with all that its wording asks for."""

    text: str
    gist: str
    """What is embedded: the text as a speaker whom it names would put it, since people do not name themselves."""
    speakers: tuple[str, ...]
    wants: frozenset[str]
    """Entries of the lexicon `questions`."""
    kinds: tuple[Kind, ...]
    periods: tuple[Period, ...]
    is_broad: bool
    """It names a period and little else, as "what did we decide last week?" does."""
    is_english: bool


def question(text: str, now: datetime, is_speaker: Callable[[str], bool]) -> Question:
    """Return the reading of a query that is asked at `now`. `is_speaker` tells which words name a stored speaker."""
    opening = text[:_OPENING]
    folded, tokens = words.fold(opening), words.tokens(opening)
    letters = [token for token in tokens if not token[0].isdigit()]
    is_english = words.language_of(tokens) == "en" and 2 * sum(map(str.isascii, letters)) >= len(letters)
    speakers = tuple(dict.fromkeys(token.removesuffix("'s") for token in tokens if is_speaker(token)))
    is_plain = is_english and opening.isascii()
    named = tuple(periods(opening, now)[:4])
    return Question(
        text=text,
        gist=_in_first_person(text, speakers) if is_english and len(tokens) > 3 * len(speakers) > 0 else text,
        speakers=speakers,
        wants=frozenset(name for name, cue in _cues(None, is_plain).items() if cue.search(folded)),
        kinds=tuple(kind for kind, cue in _cues("kinds", is_plain).items() if cue.search(folded)),  # type: ignore[misc]
        periods=named,
        is_broad=bool(named) and _words_beside_times(opening) <= _BROAD,
        is_english=is_english,
    )


def _words_beside_times(text: str) -> float:
    """Return how many telling words a text has besides its phrases of time.

    In an unspaced script, a word is taken to be three characters.
    """
    for phrase in reversed(phrases(text)):
        text = f"{text[: phrase.start]} {text[phrase.end :]}"
    tokens = words.tokens(text)
    stop = words.stop_words(words.language_of(tokens))
    return sum(len(token) / 3 if _UNSPACED(token) else 1 for token in tokens if words.fold(token) not in stop)


def _in_first_person(text: str, speakers: tuple[str, ...]) -> str:
    """Return the text with "I" or "my" in place of the speakers' names."""
    return _NAME.sub(lambda found: found[0] if found[1] not in speakers else "my" if found[2] else "I", text)


@cache
def _cues(group: str | None, is_plain: bool) -> dict[str, re.Pattern[str]]:
    """Return the pattern for each cue of a group: in English alone if the question is plainly so, or else in all."""
    chosen = [table for code, table in lexicon.load("questions").items() if code == "en" or not is_plain]
    tables = [table[group] if group else table for table in chosen]
    names = [name for name, cue in tables[0].items() if isinstance(cue, str)]
    return {name: re.compile("|".join(table[name] for table in tables), re.VERBOSE) for name in names}
