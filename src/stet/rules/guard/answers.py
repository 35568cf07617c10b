"""Telling whether a memory answers a question. "Who owns search?" is not answered by who owns billing."""

import re
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise
from typing import Literal

from stet.language.changes import read
from stet.language.tagging import VERBS, Word, tagged
from stet.model.records import Record
from stet.rules.guard.action_terms import cue
from stet.text import lexicon, words
from stet.text.sentences import sentences

_LONGEST_QUESTION = 1000
_MOST_SENTENCES = 200
_WHAT_IS = re.compile(r"what ?(?:'s|is|are)\b")
_WHICH = ("which", "what", "que", "cual")


def bearing(record: Record, question: str) -> Literal["fact", "plan"] | None:
    """Return "fact" or "plan" if a memory speaks of all that is asked, and otherwise None.

    Its key and its heading may name the subject.
    """
    asked = tagged(cue("framing", "answers").sub("", question[:_LONGEST_QUESTION].lower().strip()))
    labels = " ".join(filter(None, (record.key, record.heading, record.speaker, *record.subjects, *record.tags)))
    told = [part for part in sentences(record.text)[:_MOST_SENTENCES] if not read(part).is_question]
    if _covers([labels, *filter(_is_firm, told)], asked) and any(map(_is_firm, told)):
        is_promise = record.kind == "commitment" and not any("due" in word.text for word in tagged(record.text[:500]))
        return "plan" if is_promise or "plan" in (record.provenance, record.kind) else "fact"
    return "plan" if told and _covers([labels, *told], asked) else None


def is_question(text: str) -> bool:
    """Tell whether any sentence of a text asks. Asking about a deed is not doing it."""
    return any(read(part).is_question for part in sentences(text[:_LONGEST_QUESTION]))


def _is_firm(sentence: str) -> bool:
    """Tell whether a sentence states something, and is no plan or guess."""
    is_open = read(sentence).is_intended
    return not (is_open or cue("intends", "answers").search(words.fold(sentence)))


def _covers(texts: Sequence[str], asked: Sequence[Word]) -> bool:
    """Tell whether the texts account for every telling word of the question."""
    said = [word for text in texts for word in tagged(text[:_LONGEST_QUESTION])]
    held = _senses(said) | words.count_terms(" ".join(texts))[0].keys()
    is_found = False
    for before, word, after in _telling(asked):
        parts = words.count_terms(word.text)[0].keys()
        if held & {word.key, *word.senses} or parts <= held or _parts_of(word.text) <= held:
            is_found = True
        elif sorts := _sorts().get(words.fold(word.text)):
            if not held & sorts:
                return False
        elif word.text in _listed("owners"):
            if after and after.is_content and not after.has(*VERBS) and after.text not in _listed("light"):
                return False
        elif not (_is_light(word, before) or (before in _WHICH and _may_be_one(word, said, asked))):
            return False
    return is_found and not _says_else_of_it(said, asked)


def _is_light(word: Word, before: str) -> bool:
    """Tell whether a question's word can be ignored. In "who chose it", the verb is the point."""
    return word.text in _listed("light") and (before != "who" or word.has("use"))


def _senses(said: Sequence[Word]) -> set[str]:
    """Return the words' senses, with what each is an instance of: Postgres is a database."""
    held = {sense for word in said for sense in (word.key, *word.senses, *word.sorts, *word.tags & {"reason"})}
    held |= {words.stem(sense.removeprefix("family ")) for sense in held if sense.startswith("family ")}
    rest = [word for word in said if not word.has("definite", "indefinite")]
    if any(one.text in _listed("locating") and other.is_content and not other.sorts for one, other in pairwise(rest)):
        held.add("place")
    return held


def _says_else_of_it(said: Sequence[Word], asked: Sequence[Word]) -> bool:
    """Tell whether the question asks what a thing is, and the memory says only something else about it.

    What the API key is, is told neither by "the API key rotates daily" nor by "the API key owner is Ana".
    """
    nouns, keys = [word for word in asked if word.is_content], {word.key for word in asked}
    if not (nouns and _WHAT_IS.match(" ".join(word.text for word in asked[:2]))):
        return False
    following = [after for word, after in zip(said, [*said[1:], None], strict=True) if word.key == nouns[-1].key]
    return bool(following) and all(
        after and after.is_content and not (after.key in keys or after.sorts or after.text in _listed("light"))
        for after in following
    )


def _telling(asked: Sequence[Word]) -> Iterator[tuple[str, Word, Word | None]]:
    """Yield each word that narrows the question, with the words before and after it."""
    stop = words.stop_words(words.language_of(word.text for word in asked))
    for before, word, after in zip(["", *(words.fold(w.text) for w in asked)], asked, [*asked[1:], None], strict=False):
        parts = words.fold(word.text).replace("'s", "").split()
        is_idle = all(part in stop or not any(map(str.isalnum, part)) for part in parts)
        if words.fold(word.text) in _sorts() or not (is_idle or (word.is_han and not word.is_content)):
            yield before, word, after


def _may_be_one(sort: Word, said: Sequence[Word], asked: Sequence[Word]) -> bool:
    """Tell whether the memory names something new that could answer "which framework".

    The members of some sorts, such as databases, are listed.
    """
    keys = {word.key for word in asked}
    is_listed = sort.text in lexicon.load("values")["en"]["families"]
    new = [word for word in said[1:] if word.is_content and word.key not in keys and word.sorts - {"opener"}]
    is_about_more = any(word.has("holder") and word.key not in keys for word in said)
    return not (sort.sorts or is_about_more) and any(
        word.sorts <= {"name", "identifier"} or not is_listed for word in new
    )


def _parts_of(word: str) -> set[str]:
    """Return the stems of a hyphenated word's parts."""
    return {words.stem(part) for part in words.fold(word).replace("_", "-").split("-") if part} or {word}


@cache
def _listed(name: str) -> frozenset[str]:
    """Return the words of one list of the lexicon."""
    return frozenset(lexicon.load("actions")["answers"][name].split())


@cache
def _sorts() -> dict[str, set[str]]:
    """Return the sorts of value that each question word asks for."""
    table = lexicon.load("actions")["answers"]["sorts"]
    return {word: set(sorts.split()) for asking, sorts in table.items() for word in asking.split()}
