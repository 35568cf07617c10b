"""Two claims laid side by side: what they share, where they part, and how alike their values are."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property
from itertools import pairwise

from stet.text.claims import Claim
from stet.text.tagging import NUMERIC, VERBS, Word

UNLIKE, FAINT, POSSIBLE, ALIKE = range(4)
"""How surely two values compete for one place."""

_VAGUE = frozenset({"name", "opener", "identifier", NUMERIC, "number", "label"})
_CALENDAR = frozenset({"date", "weekday"})
_FRAGMENT = re.compile(r"[^\W\d_]{2,}|^[#/]|@")


class Overlap:
    def __init__(self, old: Claim, new: Claim) -> None:
        self.old, self.new = old, new
        self.fresh = [word for word in new.value if not among(word, (*old.value, *old.topic, *old.loose))]
        """What the new claim brings."""
        self.rival = self._rival()
        """What it would take the place of."""
        self.likeness = likeness(self.rival, self.fresh)
        said = [*new.topic, *new.value, *new.loose, *new.dropped, *new.verbs]
        kept = [word for word in (*old.topic, *old.value) if word not in self.rival]
        self.shared = [word for word in (*kept, *old.loose) if among(word, said) and not word.has("use")]
        self.extra = [word for word in kept if not among(word, said)]
        """What only the old claim is about."""
        self.missing = [word for word in new.topic if not among(word, (*old.topic, *old.value, *old.loose))]
        """What only the new claim is about."""

    @cached_property
    def names_rival(self) -> bool:
        """The new claim says which value it ends, and that is the old one's."""
        new, telling = self.new, distinctive(self.rival)
        if any(among(word, new.dropped) for word in telling):
            return all(word.sorts or among(word, new.dropped) for word in telling[-2:])
        is_mentioned = bool(telling) and all(among(word, (*new.topic, *new.loose)) for word in telling)
        return is_mentioned and new.has("change", "swap") and (self.likeness == ALIKE or new.has("swap"))

    @cached_property
    def names_another(self) -> bool:
        return any(word.sorts and not among(word, self.old.words) for word in self.new.dropped)

    @cached_property
    def contrasts(self) -> bool:
        """They are about two things of a kind: the north gate and the south gate, Ana's editor and mine."""
        return self.is_of_someone_else or any(
            (ours.sorts & theirs.sorts - {"opener"}) or neighbours(ours, self.new) & neighbours(theirs, self.old)
            for ours in firm(self.missing)
            for theirs in firm(self.extra)
        )

    @cached_property
    def is_of_someone_else(self) -> bool:
        """One is about the speaker's, and the other about what belongs to someone named."""
        return any(
            mine.has("self") and not other.has("self") and not among(owner, mine.words) and owner.sorts
            for mine, other in ((self.old, self.new), (self.new, self.old))
            for owner, after in pairwise(other.words[:2])
            if after.text == "'s" or after.has(*VERBS)
        )

    @property
    def differ_in_attribute(self) -> bool:
        """The backup's interval, and its window."""
        return all(any(word.has("attribute") for word in side) for side in (self.missing, self.extra))

    @cached_property
    def same_relation(self) -> bool:
        """Their verbs are one, or synonyms, or absent."""
        old, new = self.old.verbs, self.new.verbs
        if all(any(verb.has("use") for verb in verbs) for verbs in (old, new)):
            return True
        return any(among(verb, (*self.old.topic, *old)) for verb in new) if new else not old

    def _rival(self) -> list[Word]:
        old, new = self.old, self.new
        value = [word for word in old.value if not among(word, new.value)]
        if likeness(value, self.fresh) == ALIKE or any(among(word, new.dropped) for word in value):
            return value
        elsewhere = [w for w in old.topic if not among(w, (*new.topic, *new.value)) and w is not old.topic[0]]
        named = [word for word in elsewhere if word.sorts and among(word, new.dropped)]
        return named or [word for word in elsewhere if likeness([word], self.fresh) == ALIKE] or value


def among(word: Word, others: Iterable[Word]) -> bool:
    senses, may_be_short = word.senses, not word.sorts.isdisjoint(("identifier", NUMERIC))
    for other in others:  # the innermost loop of revision
        if not senses.isdisjoint(other.senses) or (may_be_short and other.sorts and _is_short_for(word, other)):
            return True
    return False


def firm(words: Iterable[Word]) -> list[Word]:
    """Without the words that one may say or leave out: "runs", "version", "service"."""
    return [word for word in words if not word.has("light", "use", "attribute")]


def distinctive(value: Sequence[Word]) -> list[Word]:
    """A value without its titles and other small parts."""
    return [word for word in value if len(word.text) > 2 or word.sorts - {"name"} or word.is_han] or list(value)


def likeness(old: Sequence[Word], new: Sequence[Word]) -> int:
    if not (old and new):
        return UNLIKE
    ours, theirs = ({sort for word in side for sort in word.sorts} for side in (old, new))
    families = [{sort for sort in side if sort.startswith("family")} for side in (ours, theirs)]
    if all(families) and not families[0] & families[1]:
        return FAINT
    if (
        (ours & theirs) - _VAGUE
        or {"duration", "frequency"} <= ours ^ theirs
        or any(_resemble(a, b) for a in old for b in new)
    ):
        return ALIKE
    timed = [bool(side & {NUMERIC, "weekday", "daypart", "frequency", "time"}) for side in (ours, theirs)]
    if any(timed):
        is_open = ("number" in ours | theirs and NUMERIC in ours & theirs) or bool(
            ours & _CALENDAR and theirs & _CALENDAR
        )
        return POSSIBLE if all(timed) and is_open else FAINT if all(timed) or not (ours and theirs) else UNLIKE
    return POSSIBLE


def neighbours(word: Word, claim: Claim) -> set[tuple[int, str]]:
    """The topic's words on either side of one of them, and the verb or the edge if there is none."""
    keys = ["", *(other.key for other in claim.topic), ""]
    place = next((place for place, other in enumerate(claim.topic, 1) if other is word), None)
    return {(step, keys[place + step]) for step in (-1, 1) if place and keys[place + step]}


def _resemble(one: Word, other: Word) -> bool:
    """db-3 and db-7; 8080 and 8443; 3.10 and 3.12."""
    if "identifier" in one.sorts & other.sorts:
        return not set(_FRAGMENT.findall(one.text)).isdisjoint(_FRAGMENT.findall(other.text))
    if "number" in one.sorts & other.sorts:
        return abs(len(one.text) - len(other.text)) <= 1
    return "version" in one.sorts | other.sorts and "number" in one.sorts | other.sorts


def _is_short_for(one: Word, other: Word) -> bool:
    """db-3 for db-3.internal, and 256 for 256px."""
    if "identifier" in one.sorts & other.sorts:
        short, long = sorted((one.key, other.key), key=len)
        return long.startswith(f"{short}.") and long[len(short) + 1].isalpha()
    either = one.sorts | other.sorts
    return (
        NUMERIC in one.sorts & other.sorts and one.text == other.text and "number" in either and "label" not in either
    )
