"""Comparing a new statement with the stored records that are nearest to it. Nothing here writes."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

from stet.engine.core.transaction import Snapshot
from stet.engine.corrections import outdating
from stet.engine.corrections.similar_records import Related, SimilarRecords, own
from stet.language.changes import announcements
from stet.model.embedding import Embedding, Judge
from stet.model.records import Record
from stet.model.times import to_ticks
from stet.rules.corrections import echo, revision
from stet.rules.corrections.revision import Finding

_CANDIDATES = 6
_JUDGED = 3  # of the nearest
_NEAR, _ALMOST_AS_NEAR = 0.27, 0.12  # the cosine that the judge is asked from, and how far below the best it may lie
_FAINT = 0.2  # enough for the very nearest
_SAME_SUBJECT = 0.4

Verdict = tuple[Record, Finding]


@dataclass(frozen=True, slots=True)
class Echo:
    """A corrected record that a new statement repeats, with its correction."""

    old: Record
    correction: Record
    degree: echo.Echo


class Comparison:
    """One new statement, compared with its nearest stored records."""

    def __init__(
        self,
        state: Snapshot,
        new: Record,
        embedding: Embedding | None,
        judge: Judge | None,
        spared: Collection[int] = (),
    ) -> None:
        """`spared` are the numbers of statements that are known to hold beside this one."""
        self._state, self._new, self._judge = state, new, judge
        self.near: list[Related] = []
        """Its neighbours, nearest first."""
        if state.head.policy.revision:
            found = {r.record.number: r for r in _neighbours(state, new, embedding) if r.record.number not in spared}
            self.near = sorted(found.values(), key=lambda related: -(related.similarity or 0))

    def verdicts(self) -> list[Verdict]:
        """Return what it does to earlier records that held when it was said, and what later ones do to it."""
        new, earlier, later = self._new, list[Verdict](), list[Verdict]()
        for related in self.near:
            other = related.record
            if not holds_beside(other, new):
                continue
            first, second = (other, new) if other.at <= new.at else (new, other)
            if other.number not in self._judged and not self._fits_a_sure_rule(first, second):
                continue
            if finding := revision.compare(first, second, self._judge):
                (earlier if first is other else later).append((other, finding))
        return later + revision.settle(earlier)

    def echo_in_other_words(self, olds: Collection[Record]) -> Echo | None:
        """Return the corrected neighbour, among these, that the judge finds it to repeat."""
        for old, correction in outdating.corrections(self._state, [old for old in olds if self._judge_of(old)]):
            if self._judge and echo.is_echo_in_other_words(self._new.text, old.text, correction.text, self._judge):
                return Echo(old, correction, "mentions")
        return None

    def doubts_an_echo_of(self, old: Record) -> bool:
        """Return whether the judge clears a person's statement of repeating an old value. Others are not cleared."""
        judge = self._judge_of(old)
        is_persons = self._new.provenance == "user" or self._new.is_noticed
        return bool(is_persons and judge and echo.is_doubted(self._new.text, old.text, judge))

    def similar(self) -> list[Record]:
        """Return the earlier statements that hold and may be on its subject."""
        held = [r for r in self.near if (r.record.form, r.record.status) == ("statement", "current")]
        return [r.record for r in held if (r.similarity or 0) >= _SAME_SUBJECT and r.record.at <= self._new.at]

    def rehearse(self) -> None:
        """Put to the judge every pair that the real comparison could need."""
        self.verdicts()
        self.echo_in_other_words([related.record for related in self.near])

    def _judge_of(self, other: Record) -> Judge | None:
        """Return the judge if a neighbour is near enough to be judged, and otherwise None."""
        return self._judge if other.number in self._judged else None

    def _fits_a_sure_rule(self, first: Record, second: Record) -> bool:
        """Return whether a far neighbour is worth comparing all the same. With no vectors, any rule will do."""
        finding = revision.compare(first, second, None)
        has_vectors = any(related.similarity for related in self.near)
        return finding is not None and (finding.relation != "follows" or not has_vectors)

    @cached_property
    def _judged(self) -> set[int]:
        """Return the numbers of the few neighbours that are worth the judge's time."""
        scored = [(related.record.number, related.similarity) for related in self.near if related.similarity]
        floor = max(_NEAR, scored[0][1] - _ALMOST_AS_NEAR) if scored else _NEAR
        nearest = {number for number, cosine in scored[:1] if cosine >= _FAINT}
        return nearest | {number for number, cosine in scored[:_JUDGED] if cosine >= floor}


def holds_beside(old: Record, new: Record) -> bool:
    """Return whether a record held when the new one was said, or came after it."""
    return old.until is None or old.until > max(new.at, old.at)


def _neighbours(state: Snapshot, new: Record, embedding: Embedding | None) -> list[Related]:
    """Return the statements, turns and passages that a new statement could correct, repeat or be corrected by."""
    index, probe, at = state.index, SimilarRecords(state, new.text, embedding), to_ticks(new.at)
    current, retired = own(state, ["statement"], ["current"]), own(state, ["statement"], ["superseded"])
    related = probe.nearest(current, _CANDIDATES)
    related += probe.nearest(retired & (index.held_until <= at), _CANDIDATES // 2)
    retired_since = retired & (index.held_until > at)  # it is backdated, and has a place among them
    related += probe.nearest(retired_since & (index.said_at <= at), _CANDIDATES)
    related += probe.nearest(retired_since & (index.said_at > at), _CANDIDATES)
    raw = own(state, ["turn", "passage"], ["current"]) & (index.said_at <= at)
    raw &= index.where(form="passage") | index.where(role="user")
    if announcements(new.text):
        # Other corrections, worded alike, would crowd out what this one corrects.
        related += probe.nearest(current & ~index.announcing_change(), _CANDIDATES // 2)
        related += [] if new.is_noticed else probe.nearest(raw, _CANDIDATES // 2)
    elif not new.is_noticed:
        related += probe.nearest(raw & outdating.followed(state), _CANDIDATES // 2)
    return related
