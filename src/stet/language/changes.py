"""Reading what a sentence says about change, and how two sentences differ, by the word lists in change.toml."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import dropwhile, pairwise, takewhile

from stet.language.tagging import NUMERIC, Word, phrase_tags, tagged
from stet.text import text_cache
from stet.text.sentences import rough_words, sentences

PLAIN_CUES = frozenset({"change", "swap", "now", "fix", "back", "drop", "ended", "contrast"})
"""The tags of words that say that something has changed."""
CUES = PLAIN_CUES | {"order", "lately"}
"""With those that only hint at it."""

_LONGEST_TEXT, _LONGEST_SENTENCE, _BRIEF = 2000, 300, 100  # characters
_ASKING = re.compile(r"""¿|[?？][ )"'!]*$|, (?:right|or not)$""")
# A figure, a name inside a sentence, or a script without capitals.
_DEFINITE = re.compile(r"[0-9\u4e00-\u9fff]|(?<=[a-z] )[A-Z]\w")
_ENDS_A_VALUE = ("to", "with", "preposition", "pause", "but", "change", "copula")
_DOMAIN = re.compile(r"(?<=\w)\.[a-z].*")


@dataclass(frozen=True, slots=True)
class Sentence:
    """One sentence, as it is read for corrections."""

    words: tuple[Word, ...]
    terms: tuple[Word, ...]
    """The words that carry what it states."""
    dropped: tuple[Word, ...]
    """The value that it gives up: "from Jenkins", "instead of npm", "no longer drink coffee"."""
    is_question: bool

    def has(self, *tags: str) -> bool:
        """Tell whether any of its words has one of these tags."""
        return any(word.has(*tags) for word in self.words)

    @property
    def is_firm(self) -> bool:
        """Tell whether it is no question, hedge or plan, and no change that was refused or undone."""
        is_refused = self.has("change", "swap", "drop") and any(map(_denies, self._before("change", "swap", "drop")))
        changes = [word for word in self.words if word.has("change", "swap")]
        is_undone = len(changes) > 1 and changes[-1].has("back")
        return not (self.is_question or self.is_intended or is_refused or is_undone)

    @property
    def is_intended(self) -> bool:
        """Tell whether it is hedged, or said of a time to come. "From now on we will" is neither."""
        bound_for = [word for word, after in pairwise(self.words) if word.text == "going to" and is_value(after)]
        is_hedged = any(word.has("hedge") and word not in bound_for for word in self.words)
        return is_hedged or (self.has("future") and not self.has("fix"))

    @property
    def announces_change(self) -> bool:
        """Tell whether it says firmly that something has changed, and does not only add something."""
        return self.is_firm and not self.has("also") and (self.has(*PLAIN_CUES) or bool(self.dropped))

    @property
    def is_negative(self) -> bool:
        """Tell whether it denies or ends something, and does not only set one value against another."""
        return self.has("ended") or (any(map(_denies, self.words)) and not self.dropped)

    def _before(self, *tags: str) -> Iterable[Word]:
        """Return its words up to the first that has one of these tags."""
        return takewhile(lambda word: not word.has(*tags), self.words)


@dataclass(frozen=True, slots=True)
class Difference:
    """The terms that a new sentence keeps, adds and removes, against an old one."""

    old: Sentence
    new: Sentence
    kept: tuple[Word, ...]
    """The terms of the new sentence that the old one has too."""
    added: tuple[Word, ...]
    removed: tuple[Word, ...]

    @classmethod
    def between(cls, old: Sentence, new: Sentence) -> "Difference":
        """Return how a new sentence differs from an old one."""
        kept = tuple(word for word in new.terms if is_among(word, old.terms))
        added = tuple(word for word in new.terms if word not in kept)
        return cls(old, new, kept, added, tuple(word for word in old.terms if not is_among(word, new.terms)))

    @property
    def old_value(self) -> tuple[Word, ...]:
        """Return the removed words that could be of one sort with an added one: two names, two dates, two ports."""
        return tuple(word for word in self.removed if any(are_of_one_sort(word, other) for other in self.added))


@text_cache(4096)
def read(text: str) -> Sentence:
    """Return the reading of one sentence. A reason that is given at its end is left out."""
    everything = tagged(text[:_LONGEST_SENTENCE])
    first_term = next((place for place, word in enumerate(everything) if _is_term(word)), 0)
    words = (*everything[:first_term], *takewhile(lambda word: not word.has("reason"), everything[first_term:]))
    if any(word.has(*PLAIN_CUES) for word in everything[len(words) :]):  # "it was slow, so we moved it"
        words = everything
    dropped = _dropped(words)
    terms = tuple(word for word in words if _is_term(word) and word not in dropped)
    return Sentence(words, terms, dropped, _is_question(text, everything))


def announcements(text: str) -> list[str]:
    """Return the sentences that seem to say that something has changed. It is quick enough for every turn.

    Talk is full of loose words of change, so in a longer text the sentence must also hold a figure or a name.
    """
    text = text[:_LONGEST_TEXT]
    if phrase_tags(text).isdisjoint(PLAIN_CUES):
        return []
    definite = [part for part in sentences(text) if len(text) <= _BRIEF or _DEFINITE.search(part, 1)]
    told = [
        (part, phrase_tags(part)) for part in definite if len(part) <= _LONGEST_SENTENCE and not _ASKING.search(part)
    ]
    return [part for part, tags in told if tags & PLAIN_CUES and "hedge" not in tags]


def is_bare_fact(text: str) -> bool:
    """Return whether a text looks like one short sentence that states a figure or a name."""
    is_one_sentence = len(text) <= _BRIEF and len(sentences(text)) == 1
    return is_one_sentence and bool(_DEFINITE.search(text, 1)) and not _ASKING.search(text)


def nearest_sentence(text: str, other: str, whole_up_to: int) -> str:
    """Return the sentence of a text that shares most words with another text. A short text is returned whole."""
    if len(text) <= whole_up_to:
        return text
    wanted = {word[:5] for word in rough_words(other) if len(word) > 3 or not word.isalpha() or not word.isascii()}
    parts = sentences(text[: 4 * _LONGEST_TEXT]) or [text]
    return max(parts, key=lambda part: len(wanted & {word[:5] for word in rough_words(part)}))[:_LONGEST_SENTENCE]


def is_among(word: Word, words: Iterable[Word]) -> bool:
    """Return whether one of the words means the same. `db-3.internal` is also known as `db-3`."""
    short = _DOMAIN.sub("", word.key) if "identifier" in word.sorts else None
    return any(
        word.senses & other.senses or short == other.key or (short and word.key == _DOMAIN.sub("", other.key))
        for other in words
    )


def is_value(word: Word) -> bool:
    """Return whether a word is a name, a figure, an identifier or a member of a known family."""
    return bool(word.sorts - {"opener"})


def are_of_one_sort(one: Word, other: Word) -> bool:
    """Tell whether two words could be values of the same thing, as two dates or two databases could."""
    families = [{sort for sort in word.sorts if sort.startswith("family")} for word in (one, other)]
    if all(families):
        return not families[0].isdisjoint(families[1])
    return bool((one.sorts & other.sorts) - {"opener", NUMERIC})


def shape(word: Word) -> str:
    """Return a word without its figures and its domain, so that `db-3.internal` and `db-7` are alike."""
    return re.sub(r"\d+", "0", _DOMAIN.sub("", word.key))


def _is_term(word: Word) -> bool:
    """Tell whether a word carries part of what a sentence states."""
    is_telling = is_value(word) or not (word.has("light", "use") or word.text == "'s")
    return word.has("former") or (word.is_content and is_telling)


def _denies(word: Word) -> bool:
    """Tell whether a word is a plain negation."""
    return word.has("negation") and not word.has("drop")


def _dropped(words: Sequence[Word]) -> tuple[Word, ...]:
    """Return the value that a sentence gives up, such as "Jenkins" in "we moved from Jenkins to Buildkite"."""
    is_change = any(word.has("change") for word in words)
    for place, word in enumerate(words):
        rest = words[place + 1 :]
        is_origin = word.has("from") and is_change and any(other.has("to", "change") for other in rest)
        is_origin = is_origin and (not word.has("of") or words[place - 1].has("change"))  # Spanish "de"
        if is_origin or _is_contrast(words, place) or word.has("drop", "swap", "ended"):
            given_up = dropwhile(lambda other: other.has("preposition"), rest)
            run = takewhile(lambda other: not other.has(*_ENDS_A_VALUE), given_up)
            return tuple(filter(_is_term, run))
    return ()


def _is_contrast(words: Sequence[Word], place: int) -> bool:
    """Return whether a denial only sets one value against another: "4000, not 3000", "not db-7 but db-3"."""
    word, before, after = words[place], words[:place], words[place + 1 :]
    if not (word.has("negation") and after and is_value(after[0])):
        return False
    others = [*before[-2:], *dropwhile(lambda other: not other.has("but", "pause"), after)]
    return any(are_of_one_sort(after[0], other) for other in others)


def _is_question(text: str, words: Sequence[Word]) -> bool:
    """Return whether a sentence asks. People often leave the mark out: "wait, did we move it"."""
    if _ASKING.search(text) or any(word.is_han and word.has("question") for word in words):
        return True
    rest = list(dropwhile(lambda word: word.has("interjection", "pause", "fix"), words))
    if len(rest) < 2 or not rest[0].has("question") or rest[1].has("negation"):
        return False
    return rest[1].has("we", "self", "you", "definite") or not any(word.has("pause") for word in rest)
