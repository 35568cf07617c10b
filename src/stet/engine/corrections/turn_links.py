"""Linking new turns to what they probably correct, and to corrected values that they repeat in other words.

They are made after the turns are stored, with no lock held, since they only order and label. Real corrections are
rare, so only short prompts and announcements are looked at, and the judge is asked about a bounded number of pairs
in each batch.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot, Transaction
from stet.engine.corrections import outdating
from stet.engine.corrections.judging import Judging
from stet.engine.corrections.similar_records import SimilarRecords, own
from stet.language.changes import Difference, announcements, is_bare_fact, is_value, nearest_sentence, read
from stet.language.typed import is_mostly_typed, typed_sentences
from stet.model.embedding import Judge
from stet.model.records import Record
from stet.model.times import to_ticks
from stet.rules.corrections import echo, revision
from stet.rules.corrections.revision import ONE_THOUGHT, Finding
from stet.search.indexing.arrays import Mask
from stet.search.routine import is_routine
from stet.text.overlap import telling_terms

_MOST_SENTENCES = 12  # of one batch that are looked up; the latest are taken
_MOST_PAIRS = 12
_MOST_BARE = 8  # turns with no word of change that are looked up. A batch with more is a bulk import
_CANDIDATES = 2
_MOST_ROUTINE_TERMS = 3  # a prompt with more may tell something, however much it sounds like a chore
_NEAR, _FAINT = 0.4, 0.2  # the cosine from which the rules are asked, and from which the judge alone is


@dataclass(frozen=True, slots=True)
class _Pair:
    """An earlier record, and a later one that may correct it."""

    old: Record
    new: Record
    said: str
    """The sentence of the new one that may correct the old."""
    is_for_judge_alone: bool = False
    """Nothing in its wording suggests a change, so no plain rule is asked."""

    def finding(self, judge: Judge | None) -> Finding | None:
        """Return what the later record does to the earlier, or None if nothing."""
        if revision.is_protected(self.old, self.new) or _states_nothing(self.old):
            return None
        if self.is_for_judge_alone:
            return revision.compare_in_passing(self.old, self.new, judge) if judge else None
        return revision.compare(self.old, self.new, judge, self.said)


@dataclass(frozen=True, slots=True)
class _Suspect:
    """A new record that may repeat a corrected one."""

    record: Record
    old: Record
    correction: Record

    def is_echo(self, judge: Judge) -> bool:
        """Tell whether the judge finds that the record takes the old value for granted."""
        return echo.is_echo_in_other_words(self.record.text, self.old.text, self.correction.text, judge)


def _states_nothing(record: Record) -> bool:
    """Tell whether a turn only steers the work, as "2" and "go on with item 3" do, and so cannot be corrected."""
    if record.form != "turn":
        return False
    is_steering = is_routine(record.text) and not read(record.text).has("copula")
    return is_steering or len(telling_terms(record.text)) < 2


def link(session: Session, records: Sequence[Record], judge: Judging | None) -> None:
    """Link the turns and passages that have just been stored in the session's project."""
    with session.read() as state:
        index = state.index
        records = [record for record in records if record.number < len(index) and index.is_current(record.number)]
        pairs = list(_pairs(state, records))[:_MOST_PAIRS] if records and state.head.policy.revision else []
        if judge:
            pairs += islice(_pairs_in_passing(state, records, pairs), _MOST_PAIRS - len(pairs))
        suspects = _suspects(state, records)[-_MOST_PAIRS:] if judge else []
    if judge:
        _decide(pairs, suspects, judge)
        judge.deliberate()
    findings, echoes = _decide(pairs, suspects, judge)
    if findings or echoes:
        with session.write() as tx:
            _apply(tx, findings, echoes)


def _decide(
    pairs: Sequence[_Pair], suspects: Sequence[_Suspect], judge: Judge | None
) -> tuple[list[tuple[_Pair, Finding]], list[_Suspect]]:
    """Return the pairs that are corrections, with their findings, and the suspects that are echoes."""
    echoes = [suspect for suspect in suspects if judge and suspect.is_echo(judge)]
    echoing = {suspect.record.number for suspect in echoes}
    findings = [(pair, pair.finding(judge)) for pair in pairs if pair.new.number not in echoing]
    return [(pair, finding) for pair, finding in findings if finding], echoes


def _apply(tx: Transaction, findings: Sequence[tuple[_Pair, Finding]], echoes: Sequence[_Suspect]) -> None:
    """Store the links and marks that were decided, for the records that are still current."""

    def hold(*records: Record) -> bool:  # another process may have erased or retired one since
        return all(tx.index.is_current(record.number) for record in records)

    for suspect in echoes:
        if hold(suspect.record, suspect.correction) and tx.select(numbers=[suspect.old.number]):
            outdating.mark(tx, suspect.record, suspect.old, suspect.correction)
    for pair, finding in findings:
        if hold(pair.old, pair.new) and finding.relation == "replaces":
            outdating.retire(tx, pair.old, pair.new, finding.reason)
        elif hold(pair.old, pair.new):
            outdating.link_finding(tx, pair.old, pair.new, finding)


def _suspects(state: Snapshot, records: Sequence[Record]) -> list[_Suspect]:
    """Return the records that share telling words with a corrected statement, and are not marked for it yet."""
    marked = _marked(state, records)
    found = outdating.suspects(state, [record for record in records if record.number not in marked])
    return [
        _Suspect(record, old, correction)
        for record, corrected in found
        for old, correction in corrected[:1]
        if old.form == "statement" and record.number not in (old.number, correction.number)
    ]


def _marked(state: Snapshot, records: Sequence[Record]) -> set[int]:
    """Return the numbers at both ends of these records' `follows` links."""
    links = state.reader.links([record.number for record in records], "follows")
    return {number for link in links for number in (link.source, link.target)}


def _pairs(state: Snapshot, records: Sequence[Record]) -> Iterator[_Pair]:
    """Yield the pairs in which a new turn may correct an earlier record, or a late arrival may be corrected already."""
    index, marked = state.index, _marked(state, records)
    stated = own(state, ["statement", "turn"], ["current"])
    stated &= index.where(form="statement") | index.where(role="user")
    typed = [r for r in records if r.form == "turn" and r.role == "user" and r.number not in marked]
    for record, said in _news(state, typed)[::-1][:_MOST_SENTENCES]:
        earlier = stated & index.said_before(record.number)
        yield from (_Pair(old, record, said) for old in _near(state, record, said, earlier))

    # What arrives late may have been corrected already.
    revising = stated & index.announcing_change()
    revising[records[0].number :] = False
    latest = index.said_at[revising].max(initial=np.iinfo(np.int64).min)
    late = [r for r in (*typed, *(r for r in records if r.form == "passage")) if to_ticks(r.at) < latest]
    for record in [record for record in late if len(record.text) <= ONE_THOUGHT][-_MOST_BARE:]:
        for new in _near(state, record, record.text, revising & (index.said_at > to_ticks(record.at))):
            yield _Pair(record, new, nearest_sentence(new.text, record.text, ONE_THOUGHT))


def _pairs_in_passing(state: Snapshot, records: Sequence[Record], known: Sequence[_Pair]) -> Iterator[_Pair]:
    """Yield each short prompt with the statements and the prompt that are nearest to it, but for the `known` pairs.

    People often give news inside a request: "write the bounce handler for Postmark, which sends our mail".
    """
    typed = [record for record in records if record.form == "turn" and record.role == "user"]
    if not typed or len(typed) > _MOST_BARE:
        return
    index, marked = state.index, _marked(state, typed)
    statements = own(state, ["statement"], ["current"])
    prompts = own(state, ["turn"], ["current"]) & index.where(role="user")
    paired = {(pair.old.number, pair.new.number) for pair in known}
    for new in reversed(typed):
        if new.number in marked or not _is_short_prompt(new):
            continue
        probe = SimilarRecords(state, new.text, index.vectors.embedding(new.number))
        is_earlier = index.said_before(new.number)
        olds = _closest(probe, statements & is_earlier, _CANDIDATES)
        olds += filter(_is_short_prompt, _closest(probe, prompts & is_earlier, 1))
        yield from (
            _Pair(old, new, new.text, is_for_judge_alone=True) for old in olds if (old.number, new.number) not in paired
        )


def _closest(probe: SimilarRecords, allowed: Mask, count: int) -> list[Record]:
    """Return up to `count` of the allowed records, the closest in meaning first, and none that is far."""
    found = sorted(probe.nearest(allowed, count), key=lambda related: -(related.similarity or 0))
    return [related.record for related in found[:count] if (related.similarity or 0) >= _FAINT]


def _is_short_prompt(record: Record) -> bool:
    """Tell whether a user's turn is one thought, typed, and more than a routine word to the agent."""
    if len(record.text) > ONE_THOUGHT or not is_mostly_typed(record.text):
        return False
    return len(telling_terms(record.text)) > _MOST_ROUTINE_TERMS or not is_routine(record.text)


def _news(state: Snapshot, turns: Sequence[Record]) -> list[tuple[Record, str]]:
    """Return each sentence that the user typed and that could correct something, with its turn."""
    revises = state.index.announcing_change()
    bare = {turn.number for turn in turns if not revises[turn.number] and is_bare_fact(turn.text)}
    news = []
    for turn in turns:
        if revises[turn.number]:
            typed = " ".join(typed_sentences(turn.text))
            news += [(turn, said) for said in announcements(turn.text)[:2] if said in typed]
        elif turn.number in bare and len(bare) <= _MOST_BARE and not read(turn.text).has("event"):
            # With no word of change, one event does not correct another: both may have happened.
            news.append((turn, turn.text))
    return news


def _near(state: Snapshot, record: Record, said: str, allowed: Mask) -> list[Record]:
    """Return the records that have a sentence on the subject of this one."""
    is_whole = len(record.text) <= ONE_THOUGHT  # the vector of a longer text says little about one of its sentences
    probe = SimilarRecords(state, said, state.index.vectors.embedding(record.number) if is_whole else None)
    found = sorted(probe.nearest(allowed, _CANDIDATES), key=lambda related: -(related.similarity or 0))
    near = [r.record for r in found if (r.similarity or 0) >= _NEAR or _share_a_subject(r.record.text, said)]
    return near[:_CANDIDATES]


def _share_a_subject(text: str, said: str) -> bool:
    """Tell whether a text and a sentence have enough words in common to be about one thing."""
    both = Difference.between(read(nearest_sentence(text, said, ONE_THOUGHT // 2)), read(said))
    return len(both.kept) >= 2 or any(map(is_value, both.new.dropped)) or bool(both.kept and both.old_value)
