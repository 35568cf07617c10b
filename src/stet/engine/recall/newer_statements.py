"""Finding newer statements and prompts on a memory's subject, so that a stale memory is never shown alone.

No judge is asked, and nothing is claimed: the reader gets both, dated and newest first, and can tell which holds.
"""

import re
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from stet.engine.core.transaction import Snapshot
from stet.engine.recall.correction_order import CorrectionOrder
from stet.language.typed import is_mostly_typed, typed_sentences
from stet.model.embedding import QueryVector
from stet.model.records import Record, Role
from stet.model.results import Hit
from stet.search import reply_gate
from stet.search.indexing.arrays import Mask, Numbers
from stet.search.indexing.vectors import Similarity
from stet.search.routine import is_routine
from stet.search.subjects import Subject
from stet.search.visibility import View

_MOST_LATER = 3  # for one memory
_MOST_STATEMENTS, _MOST_PROMPTS = 2, 1
_LONGEST_PROMPT = 400  # characters. A longer one is about many things, and counts by the statements noticed in it
_PAIRED_IN_RECALL = 3  # of the best hits
_LONGEST_EXCHANGE = 200  # turns
_NEAREST, _NEAR = 3, 0.2  # records, and the closeness that they need
_CLAUSE_END = re.compile(r"[,;，、；：]|: | - ")


class NewerStatements:
    """Finds the statements and the user's prompts that came after a memory, on its subject."""

    def __init__(
        self, state: Snapshot, view: View, order: CorrectionOrder, question: QueryVector | None = None
    ) -> None:
        """The `question` that is being answered tells the subject too, often better than a terse memory does."""
        self._state, self._view, self._order, self._question = state, view, order, question
        self._found: dict[int, list[Hit]] = {}

    def leading_to(self, hit: Hit) -> list[Hit]:
        """Return the later words on a hit's subject, newest first, and then the hit, which names the newest."""
        later: dict[int, Hit] = {}
        unread = [hit]
        while unread and len(later) < _MOST_LATER:
            found = [other for other in self._after(unread.pop(0)) if other.number not in (hit.number, *later)]
            later |= {other.number: other for other in found[: _MOST_LATER - len(later)]}
            unread += [other for other in found if other.form == "statement"]
        if not later:
            return [hit]
        newest_first = sorted(later.values(), key=_time, reverse=True)
        return [*newest_first, hit if hit.followed_by else hit._replace(later=newest_first[0].id)]

    def kept_adjacent(self, hits: Sequence[Hit], candidates: Numbers) -> list[Hit]:
        """Return a recall's hits, with the best statements each next to the later word on it among the candidates.

        The better ranked of the two keeps its place, so the first hit stays first.
        """
        arranged = list(hits)
        unlinked = [hit for hit in hits[:_PAIRED_IN_RECALL] if hit.form == "statement" and not hit.followed_by]
        if not unlinked:
            return arranged
        pool = np.zeros(len(self._state.index), bool)
        pool[candidates] = True
        pool &= self._view.returnable
        for hit in unlinked:
            found = self._nearest_later(hit, pool) if pool[hit.number] else []
            if found:
                arranged = _side_by_side(arranged, hit.id, found[0])
                pool[[hit.number, found[0].number]] = False  # a second pair must not come between them
        return arranged

    def _after(self, hit: Hit) -> list[Hit]:
        """Return what probably corrects the hit, and what is merely nearest to it."""
        if hit.number not in self._found:
            linked = self._state.select(ids=hit.followed_by[-2:]) if hit.followed_by else []
            found = [self._hit(record) for record in reversed(linked)]
            if hit.form == "statement" or (hit.form == "turn" and _is_remark(hit)):
                found += self._nearest_later(hit, self._view.holds)
            self._found[hit.number] = _without_repeats(hit, found)
        return self._found[hit.number]

    def _nearest_later(self, hit: Hit, pool: Mask) -> list[Hit]:
        """Return the few later statements and prompts in the pool that are on a hit's subject."""
        index = self._state.index
        is_later = pool & index.said_after(hit.number)
        if not is_later.any():
            return []
        subject = Subject(index, hit.number, hit.text, self._statements | self._prompts)
        statements = self._statements_on(subject, hit, is_later)
        prompts = self._prompts_on(subject, hit, is_later)
        if not statements and not prompts:
            return self._also_answering(hit, is_later)[:1]
        by_user = [one for one in statements if one.provenance in ("user", "noticed")]
        # An agent may only be repeating what it has read, so it speaks only where the user has not.
        return [*by_user[:_MOST_STATEMENTS], *prompts[:_MOST_PROMPTS]] or statements[:1]

    def _statements_on(self, subject: Subject, hit: Hit, is_later: Mask) -> list[Hit]:
        """Return the later statements on a subject, with those whose prompt's reply names it."""
        allowed = is_later & self._statements
        if not allowed.any():
            return []
        numbers = subject.shared_by(allowed, strictly=True)  # the judge has read each against its neighbours
        if hit.form == "statement" and self._state.index.threaded().any():
            numbers += self._noticed_in(subject.named_in(is_later & self._replies), allowed)
        self._order.load(numbers)
        records = [self._order.record(number) for number in dict.fromkeys(numbers) if self._order.is_shown(number)]
        return [self._hit(record) for record in records if record and not _is_beside(hit, record)]

    def _prompts_on(self, subject: Subject, hit: Hit, is_later: Mask) -> list[Hit]:
        """Return the user's later remarks. Most prompts ask for work, and those are no word on anything."""
        allowed = is_later & self._prompts
        if not allowed.any():
            return []
        numbers = subject.shared_by(allowed)
        self._order.load(numbers)
        records = filter(None, map(self._order.record, numbers))
        is_confirmed = hit.form == "statement" and not hit.is_noticed
        tells = _may_tell if is_confirmed else _is_remark
        return [self._hit(record) for record in records if tells(record) and not _is_beside(hit, record)]

    def _also_answering(self, hit: Hit, is_later: Mask) -> list[Hit]:
        """Return the user's later words that are, with the statement, the nearest to the question."""
        if hit.form != "statement" or hit.number not in self._nearest_to_question:
            return []
        records = filter(None, (self._order.record(n) for n in self._nearest_to_question if is_later[n]))
        return [
            self._hit(record)
            for record in records
            if (record.is_noticed or (record.form == "turn" and _is_remark(record))) and not _is_beside(hit, record)
        ]

    @cached_property
    def _nearest_to_question(self) -> list[int]:
        """Return the few statements and prompts that are closest in meaning to the question."""
        vectors, question = self._state.index.vectors, self._question
        if question is None or not len(vectors):
            return []
        numbers, cosines = Similarity(vectors, question.vector).nearest(_NEAREST, self._statements | self._prompts)
        return list(numbers[cosines - question.baseline >= _NEAR * (1 - question.baseline)].tolist())

    def _noticed_in(self, replies: Sequence[int], allowed: Mask) -> list[int]:
        """Return the statements drawn from the prompts that these replies answer.

        A user may change a thing without naming it, and the agent that carries the change out then does.
        """
        index, prompts = self._state.index, set()
        for number in replies:
            for _ in range(_LONGEST_EXCHANGE):
                if number < 0 or index.role_of(number) == "user":
                    break
                number, _ = index.neighbours_of(number)
            prompts.add(number)
        links = self._state.reader.links(prompts - {-1}, "derives") if replies else []
        return [link.source for link in links if link.target in prompts and allowed[link.source]]

    def _hit(self, record: Record) -> Hit:
        """Return a record as a hit, with its links."""
        self._order.load([record.number])
        return self._order.hit(record.number)

    @cached_property
    def _statements(self) -> Mask:
        """Return the mask of the current statements."""
        return self._view.holds & self._state.index.where(form="statement")

    @cached_property
    def _prompts(self) -> Mask:
        """Return the mask of the user's current turns."""
        return self._turns_of("user")

    @cached_property
    def _replies(self) -> Mask:
        """Return the mask of the assistant's current turns."""
        return self._turns_of("assistant")

    def _turns_of(self, role: Role) -> Mask:
        """Return the mask of the current turns in one role."""
        return self._view.holds & self._state.index.where(form="turn", role=role)


def _time(record: Record) -> tuple[object, int]:
    """Return what orders records by when they were said."""
    return record.at, record.number


def _is_remark(turn: Record) -> bool:
    """Tell whether a turn is a short prompt that tells something, if only in a clause beside its request."""
    if turn.role != "user" or len(turn.text) > _LONGEST_PROMPT:
        return False
    typed = typed_sentences(turn.text)
    clauses = [clause for sentence in typed for clause in _CLAUSE_END.split(sentence)]
    return is_mostly_typed(turn.text) and any(map(reply_gate.is_remark, typed + clauses))


def _may_tell(turn: Record) -> bool:
    """Tell whether a turn is a remark, or says more than one thing. A confirmed statement is worth that doubt."""
    is_typed = len(turn.text) <= _LONGEST_PROMPT and is_mostly_typed(turn.text)
    has_clauses = len(_CLAUSE_END.split(turn.text)) > 1 or len(typed_sentences(turn.text)) > 1
    return _is_remark(turn) or (is_typed and has_clauses and not is_routine(turn.text))


def _is_beside(earlier: Record, later: Record) -> bool:
    """Tell whether the two stand side by side: said in one breath, lines of one file, or about different people."""
    in_one_breath = earlier.at == later.at and (earlier.text in later.text or later.text in earlier.text)
    if earlier.is_from_rule_file and later.is_from_rule_file:  # a file's time says nothing of a rule's
        return True
    if later.is_yet_to_hold:
        return True
    in_one_file = bool(earlier.lines and later.lines) and earlier.source == later.source
    in_rule_files = earlier.is_from_rule_file and later.is_from_rule_file
    under_two_keys = bool(earlier.key and later.key) and earlier.key != later.key
    by_two_speakers = bool(earlier.speaker and later.speaker) and earlier.speaker != later.speaker
    is_of_others = by_two_speakers or later.is_of_others_than(earlier)
    return in_one_breath or in_one_file or in_rule_files or under_two_keys or is_of_others


def _without_repeats(hit: Hit, found: Sequence[Hit]) -> list[Hit]:
    """Return the later words without those that say the hit again, and without prompts whose statement is there."""
    statements = [one.text for one in found if one.form == "statement"]
    return [
        one
        for one in {one.number: one for one in found}.values()
        if one.text not in hit.text and (one.form == "statement" or not any(text in one.text for text in statements))
    ]


def _side_by_side(hits: list[Hit], earlier_id: str, later: Hit) -> list[Hit]:
    """Return the hits with the lower of the two moved up to follow the other, at that one's score."""
    ids = [hit.id for hit in hits]
    if earlier_id not in ids:
        return hits
    arranged, earlier_at = list(hits), ids.index(earlier_id)
    arranged[earlier_at] = hits[earlier_at]._replace(later=later.id)
    if later.id not in ids:
        arranged.append(later)
    later_at = ids.index(later.id) if later.id in ids else len(ids)
    upper, lower = sorted((earlier_at, later_at))
    if lower > upper + 1 and not (arranged[upper].follows or arranged[lower].followed_by or arranged[lower].correction):
        arranged.insert(upper + 1, arranged.pop(lower)._replace(score=arranged[upper].score))
    return arranged
