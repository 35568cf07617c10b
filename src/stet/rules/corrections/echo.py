"""Telling whether a text repeats a value that has been corrected."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import dropwhile, groupby, takewhile
from typing import Literal

from stet.language.changes import PLAIN_CUES, Difference, Sentence, is_among, is_value, nearest_sentence, read
from stet.language.tagging import VERBS, Word
from stet.model.embedding import Judge, Opinion
from stet.rules.corrections.revision import ONE_THOUGHT
from stet.text import text_cache
from stet.text.sentences import sentences

Echo = Literal["restates", "mentions"]
"""A text that restates the value says nothing else. One that mentions it takes it for granted on the way."""

_MOST_SENTENCES = 200
_DOUBTED, _REPEATS = 0.2, 0.5  # the judge's chance that a text takes the old value for granted
_ADDRESS = re.compile(
    r"(?<![\w.-])(?:[a-z]+://(?:[^\s@/]+@)?|(?=[\w.-]+:\d\d))(?P<host>[a-z][\w.-]*)(?::(?P<port>\d+))?(?:/\S*\w)?"
)


@dataclass(frozen=True, slots=True)
class Retired:
    """What a correction changed."""

    old: Sentence
    new: Sentence
    value: tuple[Word, ...]
    successor: tuple[Word, ...]
    topic: tuple[Word, ...]
    """What the old value was the value of. If the correction names some of that, only those words."""


@text_cache(4096)
def retired(old: str, new: str) -> Retired | None:
    """Return what the new text took away from the old, or `None` if it keeps the old one's value."""
    old = nearest_sentence(old, new, 0)
    both = Difference.between(read(old), read(nearest_sentence(new, old, ONE_THOUGHT)))
    if not (both.added or both.new.dropped) and both.old.is_negative == both.new.is_negative:
        return None
    named = [word for word in both.removed if is_among(word, both.new.dropped)]
    plain = [word for word in both.removed if not word.has(*VERBS)]
    value = named or both.old_value or list(filter(is_value, both.removed)) or plain or both.removed
    if not value and both.old.is_negative != both.new.is_negative:
        value = both.old.terms
    if not value:
        return None
    rest = [word for word in both.old.terms if word not in value and not word.has(*VERBS)]
    topic = [word for word in rest if is_among(word, both.kept)] or rest
    successor = list(filter(is_value, both.added)) or both.added
    return Retired(both.old, both.new, tuple(value), tuple(successor), tuple(topic))


def echo_of(text: str, old: str, new: str, *, same_key: bool = False) -> Echo | None:
    """Return how a text states, in the old words, what `old` did and `new` corrected.

    Under one key the topic goes without saying, and a text that adds a name, a figure or a qualifier is a new value.
    """
    change = retired(old, new)
    if change is None:
        return None
    if not _ADDRESS.search(f"{old} {new}"):
        text = _ADDRESS.sub(r"\g<host> \g<port>", text)
    is_short = len(text) <= ONE_THOUGHT
    parts = [part for part in sentences(text) if is_short or _may_hold(part, change)]
    told = [read(part) for part in parts[:_MOST_SENTENCES]]
    if _holds([word for sentence in told for word in sentence.terms], change.successor):
        return None
    for sentence in (sentence for sentence in told if _asserts(sentence, change)):
        if same_key:
            return "restates" if is_short and not any(_is_a_new_value(part, change) for part in told) else None
        if _is_about(sentence, change):
            return "restates" if is_short and _says_no_more(told, change) else "mentions"
    return None


def is_doubted(text: str, old: str, judge: Judge) -> bool:
    """Return whether the judge finds that a text has the old words, but does not take the old value for granted."""
    opinion = _opinion(text, old, judge)
    return opinion is not None and opinion.repeats < _DOUBTED


def is_echo_in_other_words(text: str, old: str, new: str, judge: Judge) -> bool:
    """Return whether the judge finds that a text takes `old` for granted, though `new` corrected it."""
    change = retired(old, new)
    said = nearest_sentence(text, old, ONE_THOUGHT)
    if change is None or read(said).is_question or _holds(read(said).terms, change.successor):
        return False
    if _names_another_subject(read(said), change):
        return False
    opinion = _opinion(text, old, judge)
    return opinion is not None and opinion.repeats >= _REPEATS


def _opinion(text: str, old: str, judge: Judge) -> Opinion | None:
    """Return the judge's opinion of the two sentences, one of each text, that are most alike."""
    said = nearest_sentence(text, old, ONE_THOUGHT)
    return judge(nearest_sentence(old, said, ONE_THOUGHT), said)


def goes_back(text: str, old: str) -> bool:
    """Return whether a text speaks of a change that the old one did not, as one does who means to return to it."""
    said, own = read(nearest_sentence(text, old, ONE_THOUGHT)), {word.text for word in read(old).words}
    cues = [word for word in said.words if word.has(*PLAIN_CUES, "order") or word in said.dropped]
    return said.is_firm and any(word.text not in own for word in cues)


def _may_hold(sentence: str, change: Retired) -> bool:
    """Return whether a sentence is worth reading, by a quick look for either value."""
    lower = sentence.casefold()
    return any(word.text[:4] in lower or word.key[:4] in lower for word in (*change.value, *change.successor))


def _holds(words: Sequence[Word], value: Sequence[Word]) -> bool:
    """Tell whether every word of a value is among these words."""
    return bool(value) and all(is_among(word, words) for word in value)


def _unknown(sentence: Sentence, change: Retired) -> list[Word]:
    """Return its nouns, names and figures that neither version had. STAGING_DB is known by its parts."""
    known = (*change.old.terms, *change.new.terms)
    return [
        word
        for word in sentence.terms
        if not (is_among(word, known) or word.has(*VERBS) or _holds(known, read(word.text.replace("_", " ")).terms))
    ]


def _asserts(sentence: Sentence, change: Retired) -> bool:
    """Return whether it has the value, and does not ask about it, deny it, end it or put it in another time."""
    if sentence.is_question or not _holds(sentence.terms, change.value):
        return False
    clauses = (tuple(run) for _, run in groupby(sentence.words, lambda word: word.has("pause", "but", "and")))
    clause = replace(sentence, words=next(words for words in clauses if is_among(change.value[0], words)))
    is_past = clause.has("was", "past", "former") and not clause.has("change", "back")
    is_ending = clause.has("drop") and not _holds(sentence.dropped, change.successor)
    if is_ending or (is_past and not change.old.has("was", "past", "former")):
        return False
    return clause.is_negative == change.old.is_negative


def _is_about(sentence: Sentence, change: Retired) -> bool:
    """Return whether the value is given to the old topic: "search uses Postgres" is no echo of "billing uses …"."""
    if _holds(sentence.dropped, change.successor):
        return True
    unknown = _unknown(sentence, change)
    if not change.topic:
        return not unknown or len(change.value) > 1
    found = [word for word in sentence.terms if is_among(word, change.topic)]
    is_unique = any("identifier" in word.sorts for word in change.value)
    if is_unique and (_holds(found, change.topic) or not unknown):
        return True
    is_another = any(_modifies(word, found, sentence) for word in unknown)  # "the launch party", "production database"
    return 2 * len(found) >= len(change.topic) and not is_another and not _has_another_subject(sentence, change)


def _has_another_subject(sentence: Sentence, change: Retired) -> bool:
    """Return whether it lacks the old subject, and has something else in its place."""
    both = Difference.between(change.old, sentence)
    opens_otherwise = change.topic[0] in both.removed and sentence.terms[: len(both.added)] == both.added != ()
    return opens_otherwise or _names_another_subject(sentence, change)


def _names_another_subject(sentence: Sentence, change: Retired) -> bool:
    """Tell whether a sentence has another name or value in place of the old subject."""
    both = Difference.between(change.old, sentence)
    return any(word.sorts for word in both.removed if word in change.topic) and any(map(is_value, both.added))


def _modifies(word: Word, nouns: Sequence[Word], sentence: Sentence) -> bool:
    """Return whether a word stands beside one of the nouns, and does not look like a verb or an adverb."""
    place = sentence.words.index(word)
    is_beside = any(other in nouns for other in sentence.words[max(place - 1, 0) : place + 2])
    return is_beside and not (word.is_han or word.has("attribute") or word.text.endswith(("ed", "ing", "ly", "s")))


def _says_no_more(told: Sequence[Sentence], change: Retired) -> bool:
    """Tell whether a text is one sentence, with no word that neither version had."""
    known = (*change.old.terms, *change.new.terms)
    is_known = (is_among(word, known) or word.has("single") for word in told[0].terms)
    return len(told) == 1 and all(is_known) and not told[0].has("lately")


def _is_a_new_value(sentence: Sentence, change: Retired) -> bool:
    """Return whether it has a name or a figure that neither version had, or narrows the old statement."""
    unknown = _unknown(sentence, change)
    lacks_a_value = any(is_value(word) and not is_among(word, sentence.terms) for word in change.old.terms[1:])
    if any(map(is_value, unknown)) or (lacks_a_value and len(sentence.terms) > len(change.value)):
        return True
    before = list(takewhile(lambda word: not is_among(word, change.value[-1:]), sentence.words))
    after: Iterable[Word] = takewhile(
        lambda word: not word.has("pause", "copula", "relative", *VERBS), sentence.words[len(before) :]
    )
    if is_value(change.value[-1]):  # a noun beside a name only says what it is: "the db-3 cluster"
        after = dropwhile(lambda word: not word.has("preposition", "with", "when", "and"), after)
    keeps_subject = not change.topic or any(is_among(word, change.topic) for word in before)
    old_words = [word for word in sentence.terms if is_among(word, change.old.terms) and not is_value(word)]
    is_modified = any(_modifies(word, old_words, sentence) for word in unknown if word in before)
    return is_modified or (keeps_subject and any(word in unknown for word in after))
