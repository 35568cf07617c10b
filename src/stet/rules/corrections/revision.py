"""Deciding whether a later text corrects an earlier one that it shares no key with.

A wrong retirement is the worst error, so only a plain rule retires, and the judge can veto it. The judge's own
findings are links, which order and label. The plain rules also stand in for it where it is absent or cannot read.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise, takewhile
from typing import Literal

from stet.language.changes import CUES, Difference, Sentence, is_among, is_value, nearest_sentence, read, shape
from stet.language.tagging import VERBS, Word
from stet.model.embedding import Judge, Opinion
from stet.model.reasons import Reason
from stet.model.records import RULE_KINDS, Record
from stet.text.sentences import sentences

Relation = Literal["replaces", "follows", "conflicts"]

ONE_THOUGHT = 200
"""Characters. A longer text is judged by one of its sentences."""
_PARAGRAPH = 400  # bytes
# The judge's score for a correction: to let a sure rule stand, and to let a weaker one stand.
_NO_VETO, _PLAUSIBLE = 0.05, 0.15
# Its score to link with no rule: two confirmed statements; one that was said in passing; two such, or two with no word
# in common and none of change. Corrections are rarer at each step.
_PROBABLE, _LIKELY, _SURE = 0.25, 0.35, 0.5
_CERTAIN = 0.9  # one statement is seldom a correction of two, so a second link needs more
_UNITS = ("duration",)  # "a minute" after a value belongs to it
_OWNERS = ("he", "she", "they")
_JOINTS = ("to", "from", "with", "preposition", "copula", "colon")


@dataclass(frozen=True, slots=True)
class Finding:
    """What a later record does to an earlier one, and why."""

    relation: Relation
    reason: str
    score: float = 1.0


@dataclass(frozen=True, slots=True)
class Rule:
    """One plain rule of correction, with a pair of sentences that it `fires` on and a pair that it `spares`."""

    relation: Relation
    reason: str
    applies: Callable[[Difference], bool]
    fires: tuple[str, str]
    spares: tuple[str, str]


def compare(earlier: Record, later: Record, judge: Judge | None, said: str | None = None) -> Finding | None:
    """Return what the later record does to the earlier, if anything. Raw text that is "replaced" is only marked.

    `said` is the sentence of the later record that is meant, if that is known.
    """
    if _are_apart(earlier, later):
        return None
    new = said or nearest_sentence(later.text, earlier.text, ONE_THOUGHT)
    old = nearest_sentence(earlier.text, new, ONE_THOUGHT if earlier.form == "statement" else ONE_THOUGHT // 2)
    both = Difference.between(read(old), read(new))
    if _are_numbered_apart(both) or (len(sentences(new)) == 1 and _are_of_two_subjects(both)):
        return None
    if later.form == "statement" and not later.is_noticed and is_protected(earlier, later) and _contests(both):
        return Finding("conflicts", "it gives another value than the user's rule")
    if _speak_of_themselves(earlier, later, both):
        return None
    rule = rule_for(old, new)
    opinion = judge(old, new) if judge else None
    is_talk = earlier.form == later.form == "turn"
    if rule and _rule_stands(rule, opinion, is_talk=is_talk, is_whole=new == later.text):
        return _within_rights(Finding(rule.relation, rule.reason), earlier, later)
    return _judged(earlier, later, both, opinion)


def compare_in_passing(earlier: Record, later: Record, judge: Judge) -> Finding | None:
    """Return what the judge alone finds a short prompt to do to an earlier record, if anything."""
    old = nearest_sentence(earlier.text, later.text, ONE_THOUGHT)
    both = Difference.between(read(old), read(later.text))
    if _are_apart(earlier, later) or _are_numbered_apart(both) or _speak_of_themselves(earlier, later, both):
        return None
    return _judged(earlier, later, both, judge(old, later.text))


def _judged(earlier: Record, later: Record, both: Difference, opinion: Opinion | None) -> Finding | None:
    """Return the link that rests on the judge's opinion alone, if its score is high enough."""
    if opinion is None:
        return None
    score = opinion.corrects
    if _is_in_passing(earlier) and _is_in_passing(later):
        return Finding("follows", Reason.IN_PASSING, score) if score >= _SURE else None
    if not (both.kept or both.new.has(*CUES)):
        needed = _SURE
    elif _is_in_passing(earlier) or _is_in_passing(later):
        needed = _LIKELY
    else:
        needed = _PROBABLE
    reason = f"the judge read it as a correction, scoring {score:.2f}"
    return Finding("follows", reason, score) if score >= needed else None


def _is_in_passing(record: Record) -> bool:
    """Tell whether a record is a turn, or a statement that was only noticed in one."""
    return record.form == "turn" or record.is_noticed


def _rule_stands(rule: Rule, opinion: Opinion | None, *, is_talk: bool, is_whole: bool) -> bool:
    """Tell whether a plain rule's finding stands, given the judge's opinion if it has one.

    `is_talk` says that both records are turns, and `is_whole` that the rule read all of the later one.
    """
    if opinion is None:
        return rule.relation == "replaces" or not is_talk or is_whole
    return opinion.corrects >= (_PLAUSIBLE if rule.relation == "follows" or is_talk else _NO_VETO)


def rule_for(old: str, new: str) -> Rule | None:
    """Return the first plain rule that holds for two sentences."""
    difference = Difference.between(read(old), read(new))
    if not (difference.old.terms and difference.old.is_firm and difference.new.is_firm) or difference.new.has("also"):
        return None
    if any(difference.old.has(owner) != difference.new.has(owner) for owner in _OWNERS):
        return None
    return next((rule for rule in RULES if rule.applies(difference)), None)


def settle(findings: Sequence[tuple[Record, Finding]]) -> list[tuple[Record, Finding]]:
    """Return the findings that stand together. "The timeout is now 5 s" cannot replace two different timeouts."""
    best = max((finding.score for _, finding in findings), default=0.0)
    findings = [(old, finding) for old, finding in findings if finding.score >= min(best, _CERTAIN)]
    subjects = {_subject(old) for old, found in findings if found.relation == "replaces" and old.form == "statement"}
    if len(subjects) <= 1:
        return findings
    unsure = Finding("follows", "it announces a change, but could be about this or another")
    return [(old, unsure if finding.relation == "replaces" else finding) for old, finding in findings]


def is_laid_down(record: Record) -> bool:
    """Tell whether a record is the user's own rule, or is the user's and pinned."""
    return (record.kind in RULE_KINDS or record.pinned) and record.provenance == "user"


def is_protected(record: Record, against: Record) -> bool:
    """Return whether only the user can replace a record. Quoting the user, an agent lifts no pin or prohibition."""
    if not (is_laid_down(record) or (record.pinned and record.is_noticed)):
        return False
    if against.provenance != "user":
        return True
    from stet.rules.guard import plain_rules  # it brings a parser of shell scripts, which few recalls need

    is_quoted = against.channel == "agent" and against.text != record.text
    return is_quoted and (record.pinned or plain_rules.is_prohibitive(record.text))


def _within_rights(finding: Finding, earlier: Record, later: Record) -> Finding:
    """Return the finding, or a mere link if the later record has no right to more."""
    if later.form != "statement" or later.is_noticed:
        return replace(finding, relation="follows")
    if finding.relation == "conflicts" and earlier.form != "statement":
        return replace(finding, relation="follows")
    is_in_part = len(later.text) > ONE_THOUGHT or (earlier.form == "statement" and not _says_one_thing(earlier.text))
    if finding.relation == "replaces" and is_in_part:
        return Finding("follows", "it changes a part of what the earlier one says")
    return finding


def _says_one_thing(text: str) -> bool:
    """Tell whether a text is one short sentence of one clause."""
    return len(text) <= ONE_THOUGHT and len(sentences(text)) == 1 and not read(text).has("and", "but", "pause")


def _subject(record: Record) -> frozenset[str]:
    """Return the keys of a record's terms."""
    return frozenset(word.key for word in read(record.text).terms)


def _are_apart(earlier: Record, later: Record) -> bool:
    """Return whether their labels or their forms rule a correction out."""
    has_other_labels = (
        earlier.is_of_others_than(later) or earlier.binding != later.binding or (earlier.key and later.key)
    )
    are_prose = all(r.form == "statement" and len(r.text.encode()) > _PARAGRAPH for r in (earlier, later))
    is_quoted = earlier.form != later.form and (earlier.text in later.text or later.text in earlier.text)
    return bool(has_other_labels or are_prose or is_quoted or later.provenance == "plan")


def _are_of_two_subjects(both: Difference) -> bool:
    """Return whether, with no word of change, it has another subject, and more differs than who that is.

    "Gate 4 opens at 9" and "Gate 5 opens at 10" are of two gates. "Ana is on call" and "Marco is on call" are not.
    """
    (old_subject, old_rest), (new_subject, new_rest) = _subject_and_rest(both.old), _subject_and_rest(both.new)
    removed, added = ([w for w in old_subject if w in both.removed], [w for w in new_subject if w in both.added])
    differs_later = any(word in both.removed for word in old_rest) or any(word in both.added for word in new_rest)
    if both.new.has(*CUES, "and", "colon") or not (removed and added and old_rest and new_rest and differs_later):
        return False
    are_named = all(any(word.sorts for word in side) for side in (removed, added)) and any(
        map(is_value, removed + added)
    )
    return are_named or sum(word in both.kept for word in new_rest) >= 2


def _are_numbered_apart(both: Difference) -> bool:
    """Return whether one name has another number before it in each: "6 Mill Road", "7 Mill Road"."""
    old, new = (
        {
            name.key: word.key
            for word, name in pairwise(sentence.words)
            if "number" in word.sorts and "name" in name.sorts
        }
        for sentence in (both.old, both.new)
    )
    subject = {word.key for word in _subject_and_rest(both.new)[0]}  # not the value, as in "I live at 6 Mill Road"
    has_verb = both.new.has("copula", *VERBS)
    return has_verb and any(name in subject and new.get(name, number) != number for name, number in old.items())


def _subject_and_rest(sentence: Sentence) -> tuple[list[Word], list[Word]]:
    """Return a sentence's terms before its first verb, and the others."""
    before = list(takewhile(lambda word: word.sorts or not word.has("copula", "was", *VERBS), sentence.words))
    return [w for w in sentence.terms if w in before], [w for w in sentence.terms if w not in before]


def _contests(both: Difference) -> bool:
    """Return whether it keeps a rule's words but for its value. No doubt of the judge's lets that outrank the rule."""
    return both.new.is_firm and len(both.kept) >= 2 and both.old_value == both.removed != ()


def _speak_of_themselves(earlier: Record, later: Record, both: Difference) -> bool:
    """Tell whether two records have different roles or speakers, and each says "I"."""
    are_by_others = earlier.role != later.role or len({earlier.speaker, later.speaker} - {None}) > 1
    return are_by_others and both.old.has("self") and both.new.has("self")


def _moves_its_subject(both: Difference) -> bool:
    """Tell whether the new sentence has a known subject, a word of change, one like value, and no more."""
    old, new, value, old_value = both.old, both.new, both.added, both.old_value
    if not (new.announces_change and old_value and _is_one_run(value, new) and all(map(is_value, value))):
        return False
    if _is_negative_or_past(both) or not all(is_among(word, old_value) for word in new.dropped):
        return False
    before, after = _around(value, new)
    is_subject_after = any(word.has("copula") or (is_value(word) and word.sorts.isdisjoint(_UNITS)) for word in after)
    if is_subject_after or not any(word in both.kept for word in before):
        return False
    if _names(both.kept) != _names(
        word for word in old.terms if word not in both.removed
    ):  # Rome to Oslo, Oslo to Rome
        return False
    if new.has("change"):
        is_its_value = _joint(before) == "to"
    else:
        old_before, _ = _around(old_value, old)
        is_same_joint = _joint(before) == _joint(old_before) is not None
        is_one_of_many = old.has("many", "use") or any(word.has("indefinite") for word in old_before)
        is_its_value = is_same_joint and not is_one_of_many
    return is_its_value and _leaves_nothing_unsaid(both)


def _leaves_nothing_unsaid(both: Difference) -> bool:
    """Return whether the old sentence is about no more than the new, or else their values are plainly of a kind."""
    unsaid = [word for word in both.removed if word not in both.old_value]
    if any(map(is_value, unsaid)) or not _is_one_run(both.old_value, both.old):
        return False
    is_of_a_kind = "identifier" in both.added[0].sorts and shape(both.added[0]) == shape(both.old_value[0])
    return not unsaid or is_of_a_kind


def _names_the_old_value(both: Difference) -> bool:
    """Tell whether the new sentence gives up, by name, what the old says is in use, and brings in no other subject."""
    old, new = both.old, both.new
    if not _drops_old_terms(both) or new.has("ended") or _is_negative_or_past(both) or old.has("many"):
        return False
    is_all_said = all(is_among(word, new.dropped) for word in both.removed)
    is_all_said = is_all_said or (new.has("swap") and is_among(old.terms[-1], new.dropped))
    is_in_use = any(word.has("use") for word in old.words[:-1]) and not is_among(old.words[0], new.dropped)
    if not both.added:
        return is_in_use and not both.kept
    before, _ = _around(both.added, new)
    is_its_successor = _joint(before) in ("to", "with") or any(word.has("use", "copula") for word in before)
    return (
        _is_one_run(both.added, new)
        and is_its_successor
        and all(word.sorts for word in both.added)
        and (is_all_said or is_in_use)
    )


def _reverses_it(both: Difference) -> bool:
    """Tell whether the new sentence affirms what the old denied, or the other way round, with a word of change."""
    old, new = both.old, both.new
    is_an_order = old.words[0].has("negation") and not new.has("you", "we", "fix")
    return _denies_it(both) and new.has("now", "fix", "ended") and not is_an_order


def _denies_it(both: Difference) -> bool:
    """Tell whether two sentences have the same terms, and just one of them is negative."""
    old, new = ((*sentence.terms, *sentence.dropped) for sentence in (both.old, both.new))
    are_same = all(is_among(word, new) for word in old) and all(is_among(word, old) for word in new)
    is_timeless = not (both.old.has("was", "past") or both.new.has("was", "past"))
    return bool(old) and are_same and is_timeless and both.old.is_negative != both.new.is_negative


def _names_another_holder(both: Difference) -> bool:
    """Tell whether two people are each said to own or lead the same thing, with no word of change."""
    if not (both.kept and both.added and both.removed) or both.new.announces_change:
        return False
    return all(
        all(word.sorts for word in names) and any(word.has("holder") for word in _around(names, sentence)[1][:1])
        for names, sentence in ((both.removed, both.old), (both.added, both.new))
    )


def _gives_another_value(both: Difference) -> bool:
    """Tell whether two sentences are word for word the same, up to a last phrase that gives a value."""
    old, new = both.old.words, both.new.words
    size = next((place for place, (a, b) in enumerate(zip(old, new, strict=False)) if a.key != b.key), 0)
    frame, tails = old[:size], (old[size:], new[size:])
    if not any(word in both.old.terms for word in frame) or both.old.has("many", "event", "negation"):
        return False
    has_joint = any(word.has(*_JOINTS, "was", "of", "single") for word in frame)
    is_tail_a_value = not any(word.has("copula", "was", *VERBS) and not word.sorts for tail in tails for word in tail)
    is_definite = both.old_value or any(map(is_value, frame))
    return has_joint and is_tail_a_value and bool(is_definite and both.added and both.removed)


def _announces_news_of_it(both: Difference) -> bool:
    """Tell whether the new sentence has a word of change about the old one's subject or value, with something new."""
    new = both.new
    if not new.announces_change or _is_negative_or_past(both):
        return False
    if both.kept and new.terms[0] not in both.kept:  # it has another subject
        return False
    if _drops_old_terms(both):
        return not both.added or _is_one_run(both.added, new)
    if not (both.kept and both.removed and _is_one_run(both.added, new)):
        return False
    between = new.words[new.words.index(both.kept[0]) : new.words.index(both.added[0])]
    if not any(word.has(*_JOINTS, *VERBS, "change") for word in between):
        return False
    is_moved = (
        new.has("change") and _joint(_around(both.added, new)[0]) == "to" and not any(map(is_value, both.removed))
    )
    return bool(both.old_value) or is_moved


def _drops_old_terms(both: Difference) -> bool:
    """Tell whether the new sentence gives up a value, all of which the old one has."""
    return bool(both.new.dropped) and all(is_among(word, both.old.terms) for word in both.new.dropped)


def _is_negative_or_past(both: Difference) -> bool:
    """Tell whether the old sentence is negative or in the past, or the new one merely denies."""
    return both.old.is_negative or both.old.has("was", "past") or (both.new.is_negative and not both.new.dropped)


def _names(words: Iterable[Word]) -> list[str]:
    """Return the keys of the words that are names."""
    return [word.key for word in words if "name" in word.sorts]


def _is_one_run(words: Sequence[Word], sentence: Sentence) -> bool:
    """Tell whether these words stand one after another in a sentence."""
    places = [sentence.words.index(word) for word in words]
    return bool(places) and places[-1] - places[0] == len(places) - 1


def _around(run: Sequence[Word], sentence: Sentence) -> tuple[Sequence[Word], Sequence[Word]]:
    """Return a sentence's words before a run, and those after it."""
    return sentence.words[: sentence.words.index(run[0])], sentence.words[sentence.words.index(run[-1]) + 1 :]


def _joint(before: Sequence[Word]) -> str | None:
    """Return how the value that comes after these words is tied to its subject."""
    for word in reversed(before):
        if word.has("change") and word.is_han:  # a Chinese verb of change holds its "to"
            return "to"
        if word.has(*_JOINTS, "single"):
            return next(tag for tag in (*_JOINTS, "single") if word.has(tag))
    return None


RULES = (
    Rule(
        "replaces",
        "it announces a new value for the same thing",
        _moves_its_subject,
        fires=("The staging database is db-3.internal", "We moved staging to db-7"),
        spares=("The API runs on port 3000", "The new API runs on port 5000"),
    ),
    Rule(
        "replaces",
        "it names the value that it ends",
        _names_the_old_value,
        fires=("We use Celery for background jobs", "We replaced Celery with Dramatiq"),
        spares=("We use Redis", "We removed the Redis password"),
    ),
    Rule(
        "replaces",
        "it reverses the earlier one",
        _reverses_it,
        fires=("Never push to main", "You can push to main now"),
        spares=("Never push to main", "Now push to main"),
    ),
    Rule(
        "conflicts",
        "one affirms what the other denies",
        _denies_it,
        fires=("Never push to main", "Now push to main"),
        spares=("Never push to main", "Push to a branch"),
    ),
    Rule(
        "conflicts",
        "they give different values, and neither speaks of a change",
        _names_another_holder,
        fires=("Priya owns billing", "Marco owns billing"),
        spares=("Priya owns billing", "Marco owns search"),
    ),
    Rule(
        "follows",
        "it says the same of the same subject, with another value",
        _gives_another_value,
        fires=("Backups are stored in eu-west-1", "Backups are stored in eu-central-1"),
        spares=("Ana likes Lisbon", "Ana likes Porto"),
    ),
    Rule(
        "follows",
        "it announces a change to the same subject",
        _announces_news_of_it,
        fires=("We buy beans from Altura Roasters", "Our beans come from Finca Norte now"),
        spares=("The default branch is main", "Switched to branch develop"),
    ),
)
