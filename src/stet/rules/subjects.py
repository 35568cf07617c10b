"""Signs that two claims are about two people or things, however many words they share."""

from collections.abc import Iterator
from itertools import pairwise, takewhile

from stet.rules.kinship import is_in
from stet.rules.overlap import ALIKE, POSSIBLE, among, firm, likeness
from stet.text.claims import Claim
from stet.text.neighbours import COPULAS
from stet.text.tagging import NUMERIC, VERBS, Word

_PERSONS = frozenset({"speaker", "hearer", "he", "she", "they"})
_SIDES = frozenset({"toward", "away"})
_PHASES = frozenset({"beginning", "ending"})
_PREDICATES = (*COPULAS, *VERBS, "change", "drop", "lately")


def are_of_two(old: Claim, new: Claim, *, is_reply: bool) -> bool:
    """In a reply, "your" is the "my" of the one who spoke first."""
    return (
        _differ_in_person(old, new, is_reply)
        or _differ_in_direction(old, new)
        or _differ_in_purpose(old, new)
        or _differ_in_phase(old, new)
        or _is_of_another_person(new, old)
        or (new.has("self") and _is_of_another_person(old, new))
        or _is_of_a_stranger(new, old)
        or _is_of_a_part(new, old)
    )


def _differ_in_person(old: Claim, new: Claim, is_reply: bool) -> bool:
    """Her number and his number."""
    pairs = [
        ours | theirs
        for ours, word in _marked(old, _PERSONS)
        for theirs, other in _marked(new, _PERSONS)
        if word.is_content and among(word, [other])
    ]
    return bool(pairs) and all(len(pair) > 1 and not (is_reply and pair == {"speaker", "hearer"}) for pair in pairs)


def _differ_in_direction(old: Claim, new: Claim) -> bool:
    """The flight to Rome and the flight from Rome."""
    moved = [word for word in new.dropped if likeness([word], new.value) >= POSSIBLE]
    moved += [word for verb, joint, word in _triples(new) if verb.has("change") and joint.has("to")]
    return any(
        ours != theirs
        for ours, word in _marked(old, _SIDES)
        for theirs, other in _marked(new, _SIDES)
        if word in old.topic and other not in (*new.value, *moved) and among(word, [other])
    )


def _marked(claim: Claim, tags: frozenset[str]) -> Iterator[tuple[frozenset[str], Word]]:
    """Each use of one of these tags, with the word that it bears on."""
    words = [word for word in claim.words if word.is_content or word.has(*tags, "change")]
    return ((word.tags & tags, after) for word, after in pairwise(words) if word.has(*tags))


def _triples(claim: Claim) -> Iterator[tuple[Word, Word, Word]]:
    words = [word for word in claim.words if not word.has("definite")]
    return zip(words, words[1:], words[2:], strict=False)


def _differ_in_phase(old: Claim, new: Claim) -> bool:
    """When the shop opens, and when it closes."""
    ours, theirs = ({tag for word in claim.topic for tag in word.tags & _PHASES} for claim in (old, new))
    return bool(ours and theirs) and ours.isdisjoint(theirs)


def _differ_in_purpose(old: Claim, new: Claim) -> bool:
    """10 MB for images, and 2 GB for video."""
    ours, theirs = _purpose(old), _purpose(new)
    is_apart = not any(is_in(word, new.words) for word in ours) and not any(is_in(word, old.words) for word in theirs)
    return bool(ours and theirs) and is_apart


def _purpose(claim: Claim) -> list[Word]:
    rest = claim.words[claim.words.index(claim.value[-1]) + 1 :] if claim.value else ()
    if not rest or rest[0].text not in ("for", "para"):
        return []
    return firm(word for word in takewhile(lambda word: not word.has("pause"), rest) if word in claim.topic)


def _is_of_another_person(claim: Claim, other: Claim) -> bool:
    """Where my parents live says nothing of where I do."""
    subject = _subject(claim)
    people = [word for word in subject if word.has("person") and word in claim.topic]
    if not people or any(is_in(word, other.words) for word in people) or _acts_on(claim, other):
        return False
    if any(joint.has("and") and who.has("self") for joint, who in pairwise(claim.words)) or claim.has("we"):
        return False  # "my wife and I"
    is_own = not _nouns(other) or (other.words[0].has("speaker") and bool(_subject(other)))
    return any(word.has("person") for word in _subject(other)) or (_is_of_speaker(other) and is_own)


def _is_of_a_stranger(new: Claim, old: Claim) -> bool:
    """What another firm gave up, or where Tom moved, says nothing of us."""
    subject = _subject(new)
    if not subject or not all(word in new.topic and _may_be_name(word) for word in subject) or _acts_on(new, old):
        return False
    if new.has(*COPULAS, "self", "we") or any(NUMERIC in word.sorts for word in new.value):
        return False  # "Rent rose to $900"
    is_own = _is_of_speaker(old) and not _nouns(old) and not any(is_in(word, old.words) for word in subject)
    return is_own and (bool(new.dropped) or old.has("single"))


def _acts_on(claim: Claim, other: Claim) -> bool:
    """Its subject has changed something that the other is about."""
    objects = [word for word in _nouns(claim) if word not in _subject(claim)]
    return claim.has("change", "drop") and any(is_in(word, other.words) for word in objects)


def _is_of_speaker(claim: Claim) -> bool:
    return claim.has("self", "we") and not claim.has("he", "she", "they")


def _is_of_a_part(new: Claim, old: Claim) -> bool:
    """The conference hotel is not the conference."""
    whole, part = _subject(old), _subject(new)
    if not (whole and old.has("copula") and len(part) > len(whole)) or new.dropped or part[-1].is_han:
        return False
    head = part[-1]
    if likeness(old.value, new.value) == ALIKE:
        return False  # then the longer name is as likely another name for it
    is_other = not (head.tags or head.sorts or _has_synonyms(head) or is_in(head, old.words))
    return is_other and among(whole[-1], part[-2:-1]) and head in new.topic and not head.text.endswith(("ed", "ly"))


def _subject(claim: Claim) -> list[Word]:
    """The content words before its verb, if it has one."""
    words = list(takewhile(lambda word: not word.has(*_PREDICATES), claim.words))
    return [word for word in words if word.is_content] if len(words) < len(claim.words) else []


def _nouns(claim: Claim) -> list[Word]:
    return [word for word in claim.topic if not word.has(*VERBS)]


def _may_be_name(word: Word) -> bool:
    """A capital that opens a sentence is taken for a name's, unless the word is known or looks like a common noun."""
    is_common = _has_synonyms(word) or word.text.endswith(("s", "ing", "ion", "ment", "age", "ly"))
    return "opener" in word.sorts and not is_common


def _has_synonyms(word: Word) -> bool:
    return len(word.senses) > 1
