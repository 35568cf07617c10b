"""Sentences that have the shape of a correction, and say something less. None of them may retire a memory."""

from collections.abc import Sequence
from itertools import pairwise

from stet.rules.overlap import ALIKE, Overlap, among
from stet.text.claims import CUES, Claim
from stet.text.tagging import NUMERIC, VERBS, Word

_WHEN = {"on": {"date", "weekday"}, "at": {"time"}, "in": {"date", "version"}, "for": {"duration"}}
_BOUNDS = ("under", "over", "above", "below", "within")
_PEOPLE = ("we", "self", "you")


def is_a_circumstance(both: Overlap) -> bool:
    """What looks like the new value tells who changed it, when, from what or by how much: "cut by $100 on Monday"."""
    new = both.new
    if not any(verb.has("change", "order", "back") for verb in new.verbs):
        return False
    told = [word for word in new.words if word in both.fresh or not word.is_content]
    return any(
        _introduces_no_value(before, word, new) if word in both.fresh else word.text == "ago" and before in both.fresh
        for before, word in pairwise(told)
    )


def _introduces_no_value(before: Word, word: Word, claim: Claim) -> bool:
    if before.text in ("from", "by"):
        return not claim.dropped  # "replaced by"
    is_a_step = before.text.endswith((" up", " down")) and NUMERIC in word.sorts
    return is_a_step or not word.sorts.isdisjoint(_WHEN.get(before.text, ()))


def ends_a_part(both: Overlap) -> bool:
    """To drop the Redis password, or Redis 6, is not to give up Redis."""
    return both.likeness < ALIKE and any(
        among(word, both.rival) and not (among(after, both.old.words) or _goes_with_a_name(after))
        for word, after in pairwise(both.new.words)
        if after in both.new.dropped
    )


def _goes_with_a_name(word: Word) -> bool:
    return word.is_han or word.has("attribute") or "name" in word.sorts


def is_an_absence(both: Overlap) -> bool:
    """People are away for a while: "Priya is out", "I left Lisbon for a holiday"."""
    new = both.new
    is_for_something = any(joint.text == "for" and after.has("indefinite") for joint, after in pairwise(new.words))
    is_away = is_for_something or (both.old.has("holder") and new.has("gone"))
    return is_away and not any(word.sorts for word in new.value)


def is_a_bound(claim: Claim) -> bool:
    """ "It is under 60 s" and "it is 30 s" can both be true."""
    return any(before.text in _BOUNDS and NUMERIC in word.sorts for before, word in pairwise(claim.words))


def is_one_case(both: Overlap, added: Sequence[Word]) -> bool:
    """What was once done, or what another does, reverses no rule: "oops, I committed secrets", "Tom uses npm now"."""
    doers = [word for word, after in pairwise(both.new.words) if after.has(*VERBS) and not word.has(*VERBS)]
    is_anothers = any(word in added for word in doers)
    return is_anothers or (_is_a_deed(both.new, both.old) and not _is_a_deed(both.old, both.new))


def _is_a_deed(claim: Claim, other: Claim) -> bool:
    return any(
        verb.text == "didn't" or (verb.text.endswith("ed") and among(verb, other.words))
        for who, verb in pairwise(word for word in claim.words if word.text != "never")
        if who.has(*_PEOPLE)
    )


def is_an_order_for_now(both: Overlap) -> bool:
    """ "Now push to main" does not lift "never push to main", as "you can push to main now" does."""
    is_an_order = any(claim.words[0].has("negation") for claim in (both.old, both.new))
    is_told = any(word.has(*_PEOPLE, "copula", "many") for word in both.new.words)
    return is_an_order and both.new.tags & CUES == {"lately"} and not is_told
