"""Whether a text repeats a value that has been corrected, in whatever words."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, takewhile
from typing import Literal

from stet.rules.kinship import are_opposed, is_in
from stet.rules.overlap import ALIKE, Overlap, among, distinctive, firm, likeness
from stet.text import remembered
from stet.text.claims import Claim, announcements, claims
from stet.text.neighbours import COPULAS, JOINTS
from stet.text.sentences import sentences
from stet.text.tagging import EDGE, NUMERIC, VERBS, Word, tagged
from stet.text.words import fold

Echo = Literal["restates", "mentions"]
"""A text that restates the value says nothing else. One that mentions it takes it for granted on the way."""

_MOST_CLAIMS = 12
_SHORT = 300  # characters
_DOMAIN = re.compile(r"(?<=\w)\.[a-z].*")  # db-3.internal is also known as db-3
_ADDRESS = re.compile(
    r"(?<![\w.-])(?:[a-z]+://(?:[^\s@/]+@)?|(?=[\w.-]+:\d\d))(?P<host>[a-z][\w.-]*)(?::(?P<port>\d+))?(?:/\S*\w)?"
)
_BREAKS = ("pause", "but", "reason")


@dataclass(frozen=True, slots=True)
class Retired:
    """What a correction changed."""

    claim: Claim
    value: tuple[Word, ...]
    successor: tuple[Word, ...]
    topic: tuple[Word, ...]
    gist: tuple[Word, ...]
    """The part of the topic that the correction itself found worth saying."""


@remembered(4096)
def retired(old: str, new: str) -> Retired | None:
    """`None` if the new text keeps the old one's value."""
    olds, news = claims(old)[:_MOST_CLAIMS], claims(new)[:_MOST_CLAIMS]
    overlaps = [Overlap(a, b) for a in olds for b in news]
    both = max(overlaps, key=lambda o: (o.names_rival, o.likeness, len(o.shared)), default=None)
    if both is None:
        return None
    is_reversal = both.old.has("negation") != both.new.has("negation")
    said = [word for claim in news for word in claim.words if word not in claim.dropped]
    value = both.rival if both.fresh or both.names_rival else []
    value = [word for word in value if likeness([word], both.fresh) == ALIKE] or value  # $90, of "$90 a month"
    value = value or ([] if is_reversal else [word for word in both.old.value if not among(word, said)])
    if not value and (is_reversal or not both.old.value or both.fresh):
        value = [w for w in firm(both.old.words) if w.is_content and (is_reversal or not among(w, said))]
    topic = [word for word in (*both.old.topic, *both.old.value, *both.old.loose) if word not in value]
    gist = [word for word in firm(topic) if word in both.shared and not word.has(*VERBS)]
    return Retired(both.old, *map(tuple, (distinctive(value), distinctive(both.fresh), topic, gist))) if value else None


def echo_of(text: str, old: str, new: str, *, same_key: bool = False) -> Echo | None:
    """Whether `text` states what `old` did and `new` corrected. Under one key, the topic goes without saying."""
    change = retired(old, new)
    if change is None:
        return None
    if not _ADDRESS.search(f"{old} {new}"):
        text = _ADDRESS.sub(r"\g<host> \g<port>", text)
    is_one = len(text) <= _SHORT and len(sentences(text)) == 1
    told = claims(text if len(text) <= _SHORT else _sentences_with(text, change))
    if _holds([word for claim in told for word in claim.words if word not in claim.dropped], change.successor):
        return None
    for claim in (claim for claim in told if _asserts(claim, change)):
        if same_key:
            said, before, since = _stated(text, change), _words(old), _words(new)
            is_news = _has_another_value(said, before, since, change) or _qualifies(claim, [*before, *since], change)
            return None if is_news else "restates"
        if _is_about(claim, change):
            both = Overlap(change.claim, claim)
            is_bare = is_one and claim.is_simple and not firm(both.missing) and not both.fresh
            return "restates" if is_bare else "mentions"
    return None


def goes_back(text: str, old: str) -> bool:
    """Whether it speaks of a change that the old text did not, as a person does who means to return to its value."""
    own = {word.text for claim in claims(old) for word in claim.words}
    return any(
        (word.has("back", "change", "changing", "order", "fix", "drop", "now") or word in claim.dropped)
        and word.text not in own
        for claim in (claims(text) if len(text) <= _SHORT else announcements(text))
        for word in claim.words
        if claim.is_firm
    )


def _sentences_with(text: str, change: Retired) -> str:
    """Only those that could hold either value are worth reading."""
    marks = {fold(mark) for word in (*change.value, *change.successor) for mark in (word.text, word.key)}
    marks = {_DOMAIN.sub("", mark) for mark in marks}
    return "\n".join(part for part in sentences(text) if any(map(fold(part).__contains__, marks)))


def _holds(words: Sequence[Word], value: Sequence[Word]) -> bool:
    """A name is known by its first word, too, unless that begins another name."""
    if all(among(word, words) for word in value):
        return bool(value)
    return all(word.sorts and word.sorts <= {"name", "opener"} for word in value) and any(
        among(value[0], [word]) and "name" not in after.sorts
        for word, after in zip(words, [*words[1:], EDGE], strict=False)
    )


def _words(text: str) -> list[Word]:
    return [word for claim in claims(text)[:_MOST_CLAIMS] for word in claim.words if word not in claim.dropped]


def _stated(text: str, change: Retired) -> list[Word]:
    """Its words, without a label before the value ("Host:") or a reason after it."""
    words = _words(text)
    place = next((place for place, word in enumerate(words) if among(word, change.value)), 0)
    ahead = [word for word, after in pairwise(words[: place + 1]) if not after.has("colon") or NUMERIC in word.sorts]
    return [*ahead, *takewhile(lambda word: not word.has("reason"), words[place:])]


def _has_another_value(said: Sequence[Word], before: Sequence[Word], since: Sequence[Word], change: Retired) -> bool:
    """It has a name or a figure that neither version had, a mix of the two, or only a part of the old value."""
    unsaid = [word for word in before if word.sorts - {"opener"} and not among(word, said)]
    brought = [word for word in firm(said) if word.sorts - {"opener"} and not _is_known(word, before)]
    is_list = any(likeness(change.value, [word]) == ALIKE and not among(word, since) for word in unsaid)
    return (
        is_list
        or not all(among(word, said) for word in change.value)
        or any(not among(word, since) or likeness(unsaid, [word]) == ALIKE for word in brought)
    )


def _is_known(word: Word, known: Sequence[Word]) -> bool:
    """A setting's name is known by its parts: STAGING_DB."""
    parts = tagged(word.text.replace("_", " ")) if "_" in word.text else [word]
    return among(word, known) or all(among(part, known) for part in firm(parts))


def _qualifies(claim: Claim, known: Sequence[Word], change: Retired) -> bool:
    """It keeps the subject, and narrows it or the value in plain words: "failing on older phones"."""
    clause = _clause_with(change.value[-1], claim)
    place = next((place for place, word in enumerate(clause) if among(change.value[-1], [word])), 0)
    subject = [word for word in firm(change.topic) if not word.has(*VERBS)]
    if subject and not any(is_in(word, clause[:place]) for word in subject):
        return False  # the new words may be the subject, put another way
    tail = list(takewhile(lambda word: not word.has(*COPULAS, "relative", *VERBS), clause[place + 1 :]))
    if any(word.sorts for word in change.value):  # a noun beside a name only says what it is: "the db-3 cluster"
        added = tail[next((at for at, word in enumerate(tail) if word.has(*JOINTS, "and", "when")), len(tail)) :]
    else:
        added = [*tail, *(word for word in claim.value if word in clause[:place])]
    added += [word for word, after in pairwise(clause[:place]) if among(after, subject[:1]) and _may_modify(word)]
    return any(word.is_content and not is_in(word, known) for word in firm(added))


def _may_modify(word: Word) -> bool:
    return not (word.has(*VERBS) or word.is_han or word.text.endswith(("ed", "ing", "ly", "s")))


def _clause_with(value: Word, claim: Claim) -> list[Word]:
    clauses = (list(run) for _, run in groupby(claim.words, lambda word: word.has(*_BREAKS)))
    return next((clause for clause in clauses if among(value, clause)), [])


def _asserts(claim: Claim, change: Retired) -> bool:
    """It has the value, and does not ask about it, deny it, end it or put it in the past."""
    if claim.is_question or not _holds(claim.words, change.value) or _holds(claim.dropped, change.value):
        return False
    place = next(place for place, word in enumerate(claim.words) if among(change.value[0], [word]))
    lead_in, sequel = claim.words[max(0, place - 4) : place], claim.words[place + 1 : place + 5]
    if any(word in claim.dropped for word in lead_in):  # what comes before is said of that: "not db-7 but db-3"
        lead_in = ()
    is_moved = any(word.has("change", "swap", "back") for word in lead_in)  # "was moved to" tells how things stand
    if any(word.has("was", "past") for word in lead_in) and not is_moved and not change.claim.has("was", "past"):
        return False
    if any(one.has(*COPULAS) and other.has("drop") for one, other in pairwise(sequel)):
        return False
    return any(word.has("negation") for word in lead_in) == change.claim.has("negation") or (
        change.claim.has("negation") and claim.has("negation")
    )


def _has_another_subject(claim: Claim, old: Claim) -> bool:
    """The same verb and value, said of something else: "search uses Postgres" is no echo of "billing uses Postgres"."""
    verb = next((word for word in old.words[1:] if word.has("copula", "was", *VERBS) or word.text.endswith("ed")), None)
    place = next((place for place, word in enumerate(claim.words) if verb and word.key == verb.key), 0)
    subject = takewhile(lambda word: word.is_content or word.has("of", "to", "definite"), reversed(claim.words[:place]))
    own = [word for word in firm(subject) if word.is_content and not word.is_han]
    return any(not is_in(word, old.words) for word in own if word is own[0] or "name" in word.sorts)


def _is_about(claim: Claim, change: Retired) -> bool:
    old = change.claim
    named = [word for word in firm(change.topic) if not word.has(*VERBS)]
    topic = named or [word for word in change.topic if not word.has("use")]
    absent = [word for word in topic if not is_in(word, claim.words)]
    is_subject = bool(claim.topic) and among(claim.topic[0], change.value)  # then what is said of it is the topic
    told = (*claim.topic, *claim.value, *claim.loose) if is_subject else claim.topic
    foreign = [word for word in firm(told) if not is_in(word, old.words) and not word.has(*VERBS)]
    if are_opposed(old, absent, claim, foreign, is_reworded=True):
        return False  # the production database, and not the staging one
    is_unique = any("identifier" in word.sorts for word in change.value)
    if not (is_unique and len(absent) < len(topic)) and _has_another_subject(claim, old):
        return False
    if not foreign and _holds(claim.dropped, change.successor):
        return True  # "we switched from the new one to the old one"
    if change.gist and all(is_in(word, claim.words) for word in change.gist):
        return True
    if not named and old.has("self") and any(word.has("you") for word in claim.words):
        return True  # "I drive a Civic", "your Civic"
    if len(absent) == len(topic):
        return not foreign if is_unique or not topic else False
    return is_unique or len(absent) * 2 <= len(topic) or not foreign
