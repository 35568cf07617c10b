"""How likely it is that one claim is a later word on another, where the shape of the sentences proves nothing.

People word a correction in endless ways, so this goes by which words the two have and by the embedder, and hardly by
order. It is never sure enough to retire anything.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import groupby, pairwise, takewhile

from stet.rules.overlap import ALIKE, FAINT, POSSIBLE, UNLIKE, among, distinctive, firm, likeness
from stet.text import remembered
from stet.text.claims import Claim
from stet.text.neighbours import JOINTS
from stet.text.tagging import EDGE, NUMERIC, VERBS, Word

# The cosine that is asked for, by how much else speaks for it.
_STRONG, _FAIR, _WEAK, _NONE, _ALONE = 0.15, 0.25, 0.4, 0.52, 0.8
_ROOT = 6  # letters that two words of one family have in common
_PREDICATES = ("copula", "was", "change", "lately", "to", *VERBS)
_BREAKS = ("pause", "reason", "but", "and", "colon")
_OUSTING = ("change", "order", "swap", "fix", "drop")


class Kinship:
    def __init__(self, old: Claim, new: Claim) -> None:
        self._old, self._new = old, new
        olds, news = ([word for word in claim.words if word.is_content] for claim in (old, new))
        self._left, self._come = _absent(olds, new.words), _absent(news, old.words)
        self._rival = self._old_value()
        about = [word for word in olds if word not in self._rival and not word.has("use", "light")]
        self._subject = [word for word in firm(about) if word not in old.verbs and not word.has(*VERBS)]
        self._shared = [word for word in about if word not in self._left]
        self._coverage = len(self._shared) / len(about) if about else 0.0

    @cached_property
    def _fit(self) -> int:
        return self._fit_of(self._come)

    def strength(self, similarity: float) -> float:
        """Zero if it is not likely. Otherwise more is likelier, so that the best earlier claim can be chosen."""
        needed = self._cosine_needed() if self._rival else None
        return similarity + self._coverage / 2 + self._fit / 10 if needed and similarity >= needed else 0.0

    @cached_property
    def are_two_things(self) -> bool:
        ours = [word for word in self._left if word not in self._rival]
        values = [word for word in self._new.value if likeness(self._rival, [word]) >= POSSIBLE]
        theirs = [word for word in self._come if word not in values]
        return are_opposed(self._old, ours, self._new, theirs, is_reworded=self._new.announces_change)

    def _old_value(self) -> list[Word]:
        words = self._old.words
        value = [word for word in self._old.value if word in self._left] or list(self._old.value)
        labels = [word for word, after in pairwise(words) if after.has(*_PREDICATES)]
        typed = [word for word in self._left if _is_typed(word) and word not in labels]
        return value if any(word.sorts for word in value) else value + typed[-1:] or self._left[-1:]

    def _cosine_needed(self) -> float | None:
        new, rival = self._new, distinctive(self._rival)
        if any(is_in(word, new.dropped) for word in rival):
            if self._shared and self.are_two_things:
                return None
            return _STRONG if self._shared or self._fit >= POSSIBLE else _FAIR
        is_affirmed = bool(new.dropped) or not new.has("negation")
        if any(word in self._left for word in rival):
            needed = is_affirmed and (self._if_cued() if new.announces_change else self._if_plain())
            if needed and self._fit < ALIKE and self._are_tastes():
                needed = max(needed, _WEAK)
        else:
            needed = self._if_set_aside(rival[0])
        is_reworked = is_affirmed and new.announces_change and self._coverage == 1 and not self._old.has("many", "use")
        needed = needed or (_ALONE if is_reworked and not self._old.announces_change else None)
        return None if not needed or self.are_two_things else needed  # asked last, as it costs most

    def _are_tastes(self) -> bool:
        """One may like many things, so only the embedder can tell that "I prefer coffee" bears on "I like tea"."""
        old, new = self._old, self._new
        return (old.has("many") or new.has("many")) and any(among(verb, old.verbs) for verb in new.verbs)

    def _if_set_aside(self, value: Word) -> float | None:
        """The old value is named, and parted from its subject: "the Ritz was full, so dinner is at Ottavo"."""
        new = self._new
        clauses = [list(run) for _, run in groupby(new.words, lambda word: word.has(*_BREAKS))]
        own = next(clause for clause in clauses if is_in(value, clause))
        if len(clauses) == 1 and not (new.announces_change and (self._shared or not self._old.has("role", "holder"))):
            return None  # it only tells something else about that value
        is_denied = any(word.has("drop", "negation", "ended", "gone") for word in own)
        if self._subject and not is_denied and not _absent(self._subject, own):
            is_taken_over = new.announces_change and own[0] in self._come and (own[0].sorts or own[0].is_han)
            return _NONE if is_taken_over and not _is_figure(self._rival) else None
        others = [word for word in new.words if word not in own or word in new.value]
        if self._fit_of([word for word in self._come if word in others]) < POSSIBLE:
            return None
        is_moved = any(is_in(word, others) and not is_in(word, own) for word in self._subject)
        return _FAIR if new.announces_change or (is_denied and self._shared) or (is_moved and value.sorts) else None

    def _if_cued(self) -> float | None:
        old, new = self._old, self._new
        if self._fit < FAINT or not any(word in self._left for word in distinctive(self._rival)):
            return None
        is_many = old.has("many", "several") or (old.has("one of many") and self._coverage < 1)
        if is_many and self._fit < ALIKE and not (new.has(*_OUSTING) or (new.has("single") and self._are_tastes())):
            return None
        if sum(_weight(word) for word in self._subject if word in self._shared) >= 1:
            is_whole = all(word in self._shared for word in self._subject) and new.has(*_OUSTING)
            return (_WEAK, _FAIR, _STRONG, _STRONG)[self._fit - FAINT + is_whole]
        return self._if_subject_is_unsaid() if self._fit > FAINT else None

    def _if_subject_is_unsaid(self) -> float | None:
        """ "I live in Lisbon", "Just moved to Porto"."""
        old, new = self._old, self._new
        has_own = any(word in self._come and not word.has(*VERBS) for word in firm(new.topic))
        is_of_speaker = old.has("self") and not has_own
        if any(word.is_han for word in old.words):  # to an English embedder, all Chinese is alike
            return _WEAK if is_of_speaker and (self._shared or self._fit == ALIKE) else None
        is_vague = has_own or not (new.has("to") or any(map(_is_typed, self._come)))
        if is_vague and not self._shared and (old.announces_change or _is_deed(old)):
            return None  # two things that were done
        if has_own and (self._subject or not self._shared):
            return _WEAK if self._coverage >= 0.5 else _NONE
        return _FAIR if self._shared or (is_of_speaker and not self._subject) else _WEAK

    def _if_plain(self) -> float | None:
        """With no word of change, the subject must be there again, with a value of the same sort."""
        old, new = self._old, self._new
        is_measured = self._fit == ALIKE and _is_figure(self._rival)
        if old.has("event", "one of many", "several") or old.is_past or new.has("past", "was"):
            return None
        if (old.has("many", "use") and not is_measured) or not any(word in self._left for word in self._rival):
            return None
        kept = sum(word in self._shared for word in self._subject)
        is_whole = kept == len(self._subject) and bool(self._shared)
        if self._fit == ALIKE:
            return _WEAK if is_whole else _NONE if is_measured and kept * 2 >= len(self._subject) > 0 else None
        is_named = self._fit == POSSIBLE and any(word.sorts for word in self._rival)
        is_parallel = old.verbs and new.verbs and self._come and self._come == list(new.value)
        is_rival = is_named or (is_parallel and not _is_figure(self._rival))
        return _NONE if is_rival and is_whole and self._coverage == 1 else None

    def _fit_of(self, come: Sequence[Word]) -> int:
        """How well the best of some new words would fill the place of the old value."""
        new, rival = self._new, self._rival
        if not any(word.sorts for word in rival):
            is_wordy = any(NUMERIC not in word.sorts and not word.has(*VERBS) for word in firm(come))
            return POSSIBLE if is_wordy else FAINT if come else UNLIKE
        typed = [
            word for word in come if _is_typed(word) or (word.sorts and not word.has(*VERBS) and _names(new, word))
        ]
        wordy = [word for word in rival if NUMERIC not in word.sorts and "name" in word.sorts]
        best = max((likeness(part, [word]) for word in typed for part in (rival, wordy)), default=UNLIKE)
        if typed:
            return best
        is_given = any(word in new.value for word in come)
        return (POSSIBLE if come[-1].is_han else FAINT) if is_given and new.has(*_OUSTING) else UNLIKE


def are_opposed(old: Claim, ours: Sequence[Word], new: Claim, theirs: Sequence[Word], *, is_reworded: bool) -> bool:
    """Whether words that only one has stand in the same place in both: the north gate and the south gate.

    Where the second `is_reworded`, a verb or a trailing phrase may well differ, and tells nothing.
    """
    places = list(_places(new, theirs, is_reworded)) if ours and theirs else []
    return bool(places) and any(
        place == other_place and (anchor is other_anchor or is_in(anchor, [other_anchor]))
        for place, anchor in _places(old, ours, is_reworded)
        for other_place, other_anchor in places
    )


def _places(claim: Claim, own: Sequence[Word], is_reworded: bool) -> Iterator[tuple[str, Word]]:
    """Where each of these words stands, and beside which other."""
    words = [
        EDGE,
        EDGE,
        *(word for word in claim.words if not word.has("definite", "indefinite", "filler")),
        EDGE,
        EDGE,
    ]
    subject = list(takewhile(lambda word: not word.has(*_PREDICATES, "we", "self"), words))
    subject = subject if len(subject) < len(words) else []
    for far, before, word, after, beyond in zip(*(words[start:] for start in range(5)), strict=False):
        if word not in own or word.has("light", "use") or (word in claim.verbs and is_reworded):
            continue
        is_followed = after.has(*_PREDICATES) and not word.text.endswith("ed")
        if after.is_content or after.text == "的":
            yield "before", after
        is_agent = after.has("change") and not beyond.has("to")  # "finance cut the budget"
        if before is EDGE and is_followed and not is_agent and not word.has("attribute"):
            yield "subject", EDGE
        if "label" in word.sorts:
            yield "label", EDGE
        if "name" in word.sorts and word in subject:
            yield "named", EDGE
        if before.is_content and NUMERIC in word.sorts:
            yield "number", before
        if before.is_content and (is_followed or not is_reworded):
            yield "attribute" if word.has("attribute") else "after", before
        if before.has(*JOINTS) and far.is_content:
            yield before.text, far
        if before.has("copula") and not is_reworded:
            yield "predicate", far
        if before.has(*JOINTS) and not is_reworded:
            yield before.text, before


def is_in(word: Word, others: Sequence[Word]) -> bool:
    return not _absent([word], others)


def _absent(words: Sequence[Word], others: Sequence[Word]) -> list[Word]:
    """Those that the others do not have in any form."""
    forms = {form for other in others for form in _forms(other.text, other.senses, _is_typed(other))}
    unseen = [word for word in words if forms.isdisjoint(_forms(word.text, word.senses, _is_typed(word)))]
    return [word for word in unseen if not (word.sorts and among(word, others))]


@remembered(20_000)
def _forms(text: str, senses: frozenset[str], is_typed: bool) -> frozenset[str]:
    """With those that stemming misses: therapy and therapist, JWTs and JWT, the words of max_connections."""
    if not text.isalpha():
        return senses | {part.removesuffix("s") for part in text.split("_") if "_" in text}
    kin = () if is_typed or len(text) < _ROOT else (text[:_ROOT], text.removeprefix("re")[:_ROOT])
    return senses | {text.removesuffix("s"), *kin}


def _names(claim: Claim, opener: Word) -> bool:
    """A capital at the start of a clause may be a name's, if a verb comes next."""
    return opener in claim.value or any(
        word is opener and after.has("copula", "lately", "change") for word, after in pairwise(claim.words)
    )


def _is_deed(claim: Claim) -> bool:
    return any(who.has("self", "we") and verb.text.endswith("ed") for who, verb in pairwise(claim.words[:2]))


def _is_figure(value: Sequence[Word]) -> bool:
    return any(NUMERIC in word.sorts for word in value)


def _is_typed(word: Word) -> bool:
    return bool(word.sorts - {"opener"})


def _weight(word: Word) -> float:
    return 0.5 if word.is_han and len(word.text) == 1 else 1.0
