"""Whether a later statement revises an earlier one that it shares no key with.

A wrong retirement is the worst error, so each rule says why it is sure, and whatever is less than sure is a link.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import timedelta
from typing import Literal

from stet.model.encoding import Judge
from stet.model.records import RULE_KINDS, Record
from stet.rules import choices, doubts, edits
from stet.rules.kinship import Kinship
from stet.rules.overlap import ALIKE, FAINT, POSSIBLE, Overlap, among, firm
from stet.rules.subjects import are_of_two
from stet.text.claims import Claim, announcements, claims, claims_near, is_bare_fact
from stet.text.sentences import sentences
from stet.text.tagging import Word

_CLOSE = 0.45
_WITHOUT_MODEL = 0.45  # stands in for the cosine
_AS_STRONG = 0.05
_CONTRADICTION = 0.98
_SHORT = 400  # characters. Of a longer text, only a few sentences are read
_AT_ONCE, _ONE_SITTING = timedelta(minutes=1), timedelta(minutes=30)
_LOOSELY = 0.15
_WEIGHT = {"follows": 0, "conflicts": 1, "replaces": 2}


@dataclass(frozen=True, slots=True)
class Finding:
    relation: Literal["replaces", "follows", "conflicts"]
    reason: str
    unsaid: frozenset[str] = frozenset()
    """What the earlier one is about, and the later one leaves out. With several readings, the fullest wins."""
    strength: float | None = None
    """Of a link that rules out weaker ones: a statement is seldom the later word on two things."""


def compare(earlier: Record, later: Record, similarity: float | None, judge: Judge | None = None) -> Finding | None:
    """`similarity` is their cosine, if there is an embedder. Raw text that is "replaced" is only marked outdated."""
    if _are_apart(earlier, later) or _are_prose(earlier, later) or _is_drawn_from(earlier, later):
        return None
    is_read_whole = len(later.text) <= _SHORT if later.form == "statement" else is_bare_fact(later.text)
    news = claims(later.text) if is_read_whole else announcements(later.text)
    pairs = [(old, new) for new in news if choices.is_meant(new) for old in claims_near(earlier.text, new)]
    if earlier.role != later.role or len({earlier.speaker, later.speaker} - {None}) > 1:
        pairs = [(old, new) for old, new in pairs if not (old.has("self") and new.has("self"))]
    is_reply = (earlier.role, earlier.provenance) != (later.role, later.provenance)
    overlaps = [Overlap(old, new) for old, new in pairs if not are_of_two(old, new, is_reply=is_reply)]
    is_talk = earlier.form != "statement" and (later.form != "statement" or len(sentences(earlier.text)) > 2)
    if is_talk or max(len(earlier.text.encode()), len(later.text.encode())) > _SHORT:
        is_terse = len(earlier.text) <= _SHORT and len(claims(earlier.text)) == len(claims(later.text[:_SHORT])) == 1
        overlaps = [both for both in overlaps if _is_evident(both, is_terse)]
    findings = [finding for both in overlaps if (finding := _weigh(both, similarity))]
    if not is_talk:
        findings[:0] = _choices(pairs, similarity, later.at - earlier.at)
    finding = max(findings, key=lambda finding: (_WEIGHT[finding.relation], finding.strength or math.inf), default=None)
    if finding and finding.relation == "follows" and judge and _is_judged(earlier, later, overlaps, judge):
        finding = Finding("replaces", "the judge found that it contradicts the earlier one")
    if finding is None or finding.relation != "replaces":
        return finding
    is_softened = not any(new.is_firm for _, new in pairs)
    if (
        is_softened
        or later.form != "statement"
        or (earlier.form != "statement" and finding.unsaid and finding.reason != _NAMED)
    ):
        return replace(finding, relation="follows", strength=math.inf)
    if earlier.form != "statement":
        return finding
    if len(earlier.text) > _SHORT or [old.is_simple for old in claims(earlier.text)] != [True]:
        return Finding("follows", "it changes a part of what the earlier one says", strength=math.inf)
    if earlier.at == later.at and not any(new.announces_change for new in news):
        return Finding("conflicts", "they were said at the same time, and give different values")
    return finding


def settle(findings: Sequence[tuple[Record, Finding]]) -> list[tuple[Record, Finding]]:
    """Choose among all that one statement could revise. "The timeout is now 5 s" cannot replace two timeouts."""
    strengths = [f.strength or math.inf for _, f in findings if f.strength or f.relation == "replaces"]
    findings = [(r, f) for r, f in findings if f.strength is None or f.strength >= max(strengths) - _AS_STRONG]
    readings = {finding.unsaid for _, finding in findings if finding.relation == "replaces"}
    fullest = frozenset[str]() if frozenset() in readings else readings.pop() if len(readings) == 1 else None
    return [
        (record, Finding("follows", "it could be about this or another"))
        if finding.relation == "replaces" and finding.unsaid != fullest
        else (record, finding)
        for record, finding in findings
        if not (fullest == frozenset() and finding.unsaid and finding.reason != _NAMED)
    ]


def is_outdone(earlier: str, later: str) -> bool:
    """Of two that are linked: the later one changes all that the earlier says, and can be understood without it."""
    if [old.is_simple for old in claims(earlier[:_SHORT])] != [True] or len(earlier) > _SHORT:
        return False
    (old,) = claims(earlier)
    for new in filter(choices.is_meant, claims(later) if len(later) <= _SHORT else announcements(later)):
        both, bearing = Overlap(old, new), choices.bearing(old, new)
        are_two_subjects = firm(both.missing) and firm(both.extra)
        is_renamed = new.has("change", "fix") and both.shared and any("name" in word.sorts for word in both.fresh)
        is_alike = both.likeness >= (POSSIBLE if is_renamed else ALIKE) and not both.names_another
        is_its_rival = (both.names_rival or is_alike) and not are_two_subjects
        if bearing in ("sure", "likely") or (new.announces_change and new.value and is_its_rival):
            return True
    return False


def is_laid_down(record: Record) -> bool:
    return (record.kind in RULE_KINDS or record.pinned) and record.provenance == "user"


def is_protected(record: Record, against: Record) -> bool:
    """What a person has laid down, only a person can replace."""
    return is_laid_down(record) and against.provenance != "user"


def _are_apart(earlier: Record, later: Record) -> bool:
    """Their own labels say that they are about different things, or that the later one is only intended."""
    other_subjects = earlier.is_of_others_than(later)
    other_keys = earlier.key and later.key
    return bool(other_subjects or other_keys or later.provenance == "plan" or earlier.binding != later.binding)


def _are_prose(earlier: Record, later: Record) -> bool:
    """Two paragraphs that were stored as statements say too much for one to be the later word on the other."""
    return all(record.form == "statement" and len(record.text.encode()) > _SHORT for record in (earlier, later))


def _is_drawn_from(earlier: Record, later: Record) -> bool:
    """A hook stores a statement and then the turn that holds it, which is no later word on it."""
    is_its_turn = (earlier.form, later.form) == ("statement", "turn") and earlier.source in later.tags
    return is_its_turn and later.at - earlier.at <= _AT_ONCE and earlier.text in later.text


def _is_judged(earlier: Record, later: Record, overlaps: Sequence[Overlap], judge: Judge) -> bool:
    """Such a model sees a contradiction between any two subjects, so it is asked only when no new one is named."""
    is_cued = any(both.new.announces_change and not firm(both.missing) for both in overlaps)
    return is_cued and min(judge(earlier.text, later.text), judge(later.text, earlier.text)) >= _CONTRADICTION


_NAMED = "it names the value that it ends"
_CHOSEN = "it chooses another thing for the same purpose"
_PROBABLY = "it is probably a later word on the same thing"


def _choices(pairs: Sequence[tuple[Claim, Claim]], similarity: float | None, gap: timedelta) -> list[Finding]:
    found, similarity = {choices.bearing(*pair) for pair in pairs}, similarity or _WITHOUT_MODEL
    if "sure" in found:
        return [Finding("replaces", _CHOSEN)]
    if found & {"likely", "possible"}:
        return [Finding("follows", _CHOSEN, strength=similarity + 1)]
    is_near = "bare" in found and similarity >= (_LOOSELY if gap <= _ONE_SITTING else _CLOSE)
    return [Finding("follows", _PROBABLY, strength=similarity)] if is_near else []


def _is_evident(both: Overlap, is_terse: bool) -> bool:
    """Talk and prose hold so many sentences that some are alike by chance, so more is asked of them."""
    shared = [word for word in firm(both.shared) if not word.is_han] + [w for w in both.shared if w.is_han][::2]
    is_typed = any(word.sorts - {"opener"} for word in both.rival)
    if not (both.new.announces_change or both.old.has("copula", "single", "holder")):
        return False  # an unknown verb may well take many values
    if is_terse:
        return is_typed or both.names_rival or (bool(shared) and not firm(both.missing))
    is_same_topic = len(shared) > len(firm(both.missing))
    return is_typed and (
        (both.names_rival and bool(both.fresh or shared)) or (both.likeness == ALIKE and is_same_topic)
    )


def _weigh(both: Overlap, similarity: float | None) -> Finding | None:
    old, new, similarity = both.old, both.new, _WITHOUT_MODEL if similarity is None else similarity
    if old.is_question or (new.has("also") and not new.dropped):
        return None
    kinship = Kinship(old, new)
    finding = _by_shape(both, similarity) if old.is_firm and not both.contrasts else None
    if finding and (both.names_rival or not kinship.are_two_things):
        return finding
    if not new.announces_change and (finding := _same_frame(both)):
        return finding
    if old.has("negation") or (old.is_past and not new.has("fix")) or both.is_of_someone_else:
        return None
    strength = kinship.strength(similarity) or (similarity >= _CLOSE and edits.is_an_edit(both)) * similarity
    return Finding("follows", _PROBABLY, strength=strength) if strength else None


def _by_shape(both: Overlap, similarity: float) -> Finding | None:
    old, new = both.old, both.new
    if old.has("negation") != new.has("negation"):
        return _reversal(both)
    if old.has("negation") or old.is_past or new.is_past:
        return None
    return _ending(both) or _announced(both, similarity) if new.announces_change else _restated(both)


def _reversal(both: Overlap) -> Finding | None:
    """One says yes and the other no, to the same thing."""
    old, new = ([w for w in firm(claim.words) if w.is_content] for claim in (both.old, both.new))
    if not old or not all(among(word, new) for word in old) or both.old.is_past or both.new.is_past:
        return None
    added = [word for word in new if not among(word, old)]
    if doubts.is_one_case(both, added):
        return None
    if both.new.announces_change and not doubts.is_an_order_for_now(both):
        return Finding("replaces" if len(added) <= 1 else "follows", "it reverses the earlier one")
    return None if added else Finding("conflicts", "one affirms what the other denies")


def _ending(both: Overlap) -> Finding | None:
    """ "We replaced Celery with Dramatiq", "I no longer drink coffee"."""
    old, new = both.old, both.new
    missing, extra, unsaid = firm(both.missing), firm(both.extra), _keys(firm(both.extra))
    if both.names_rival:
        if not (missing or doubts.ends_a_part(both) or doubts.is_an_absence(both)):
            return Finding("replaces", _NAMED, unsaid)
        is_same_subject = firm(both.shared) or not extra or (both.likeness == ALIKE and not new.has("single", "use"))
        return Finding("follows", _NAMED, unsaid) if is_same_subject else None
    ended = firm(new.dropped)
    if ended and not missing and all(among(word, (*old.topic, *old.value, *old.loose)) for word in ended):
        if not extra and old.value and all(among(word, new.topic) for word in old.value):
            return Finding("replaces", "it says that this has ended")
        if not new.value or ended[0].sorts:
            return Finding("follows", "it ends something that the earlier one mentions", unsaid)
    return None


def _announced(both: Overlap, similarity: float) -> Finding | None:
    """ "We moved staging to db-7": a new value, with wording of change, and no word of the old one."""
    old, new, likeness = both.old, both.new, both.likeness
    if likeness < FAINT or (_is_held(old) != _is_held(new) and not both.same_relation):
        return None
    missing, extra, shared = firm(both.missing), firm(both.extra), both.shared
    is_many = any(claim.has("many", "one of many", "several") for claim in (old, new))
    if shared and not missing and not both.names_another and not is_many and _is_same_slot(both, similarity):
        return Finding("replaces", "it announces a new value for the same thing", _keys(extra))
    is_typical = any(sort.startswith("family") for word in both.fresh for sort in word.sorts)
    is_likely = likeness == ALIKE and not (missing and extra) and bool(shared or is_typical)
    return Finding("follows", _PROBABLY, _keys(extra), similarity + 0.5) if is_likely else None


def _is_same_slot(both: Overlap, similarity: float) -> bool:
    """Whether the two values answer one question about the shared topic."""
    old, new = both.old, both.new
    is_far = similarity < _CLOSE and any(word.has("attribute") for word in both.missing)
    if both.differ_in_attribute or is_far or (not firm(both.shared) and firm(both.extra)):
        return False
    if doubts.is_a_circumstance(both):
        return False
    if both.likeness == ALIKE:
        return True
    if any("number" in word.sorts for word in both.rival):
        return False  # room 2, and then 16:00
    if firm(both.extra) and not (both.same_relation and any(word.has("attribute", "role") for word in both.shared)):
        return False
    are_named = all(any(word.sorts for word in side) for side in (both.rival, both.fresh))
    if both.same_relation:
        is_single = old.has("single", "holder") or any(word.has("attribute", "role") for word in both.shared)
        return not old.has("use") and (both.likeness == POSSIBLE if are_named else is_single)
    is_move = (new.has("change", "order") or not new.verbs) and all(verb.has("light") for verb in old.verbs)
    return both.likeness == POSSIBLE and are_named and is_move


def _restated(both: Overlap) -> Finding | None:
    """The same topic with another value, and no word of change."""
    old, new = both.old, both.new
    if both.likeness < POSSIBLE or firm(both.missing) or firm(both.extra) or not both.shared:
        return None
    if doubts.is_a_bound(old) != doubts.is_a_bound(new):
        return None
    if any(claim.has("many", "one of many", "several", "event") for claim in (old, new)):
        return None
    if (both.missing and both.extra) or _keys(old.loose) != _keys(new.loose):
        return _later_word() if both.likeness == ALIKE and not any(w.has("attribute") for w in both.missing) else None
    is_attribute = any(word.has("attribute", "role") for word in both.shared) and not old.verbs
    are_named = all(any(word.sorts for word in side) for side in (both.rival, both.fresh))
    is_single = old.has("single") or (not old.verbs and old.has("copula") and (old.has("definite") or not are_named))
    is_setting = old.has("copula") and any("identifier" in word.sorts for word in both.shared)
    if both.same_relation and not (both.missing or both.extra):
        if (both.likeness == ALIKE and (is_single or is_setting)) or (is_attribute and are_named):
            return Finding("replaces", "it gives another value to what can have only one")
        if (both.likeness == ALIKE and old.has("use", "holder")) or (old.has("holder") and are_named):
            return Finding("conflicts", "they give different values, and neither speaks of a change")
    is_likely = both.likeness == ALIKE or (both.same_relation and (is_attribute or old.has("single") or are_named))
    return _later_word() if is_likely and not (old.has("use") and both.likeness < ALIKE) else None


def _same_frame(both: Overlap) -> Finding | None:
    """Word for word the same, up to a last phrase that singles one thing out: "was founded by Ana", "… by Luis"."""
    old, new = both.old.words, both.new.words
    size = next((place for place, (a, b) in enumerate(zip(old, new, strict=False)) if a.key != b.key), 0)
    while size and old[size - 1].is_content:
        size -= 1
    frame, tails = old[:size], (old[size:], new[size:])
    if len(frame) < 3 or not frame[-1].has(*_BEFORE_A_VALUE) or both.old.has("negation"):
        return None
    if any(word.has("copula", "was") for tail in tails for word in tail):
        return None
    is_stated = any(word.has("copula", "was") for word in frame)
    if frame[-1].has("of") and any(word.has("definite") for word in frame[-3:]) and (is_stated or _has_name(frame)):
        return _later_word()  # "the city of"
    is_qualifier = any(word in both.old.value and word.sorts for word in frame) and both.old.has("use", "single")
    is_open = is_qualifier or both.old.has("many", "event") or both.old.has("also")
    is_definite = all(map(_has_name, tails)) or frame[-1].has("copula")
    return _later_word() if _has_name(frame) and is_definite and not is_open else None


def _has_name(words: Sequence[Word]) -> bool:
    return any(word.sorts for word in words)


_BEFORE_A_VALUE = ("copula", "was", "of", "preposition", "with", "to", "definite")


def _later_word() -> Finding:
    return Finding("follows", "it says the same kind of thing about the same subject, later", strength=math.inf)


def _is_held(claim: Claim) -> bool:
    """It says who holds a post."""
    return claim.has("holder", "role")


def _keys(words: Sequence[Word]) -> frozenset[str]:
    return frozenset(word.key for word in words)
