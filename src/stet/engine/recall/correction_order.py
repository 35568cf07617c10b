"""Ordering hits so that a memory stands below its correction, whatever their scores."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from stet.engine.core.transaction import Snapshot
from stet.engine.corrections import versioning
from stet.engine.recall.past_state import Past
from stet.engine.sources import named_paths, source_files
from stet.model.reasons import Reason
from stet.model.records import GLOBAL, Link, Record
from stet.model.results import Hit
from stet.rules.corrections import revision
from stet.search.visibility import View

_DEEPEST = 24  # steps along a run of later words


@dataclass(slots=True)
class _Known:
    """A record that has been read, with its links."""

    record: Record
    links: list[Link] = field(default_factory=list)


class CorrectionOrder:
    """Takes records in order of relevance, and gives them in the order in which they are shown."""

    def __init__(self, state: Snapshot, view: View, looked_up: Collection[int] = ()) -> None:
        """`looked_up` hold the very identifier that was asked for, so a probable later word does not go first."""
        self._state, self._view, self._looked_up = state, view, looked_up
        self._known: dict[int, _Known | None] = {}
        self._corrections: dict[int, int | None] = {}
        self._met: set[int] = set()
        self._past = Past(state, view.past) if view.past else None
        self.leaders: Collection[int] = ()
        """The records that rank high enough to be shown."""

    def load(self, numbers: Iterable[int]) -> None:
        """Read these records and their links, unless that was done already.

        The database has the last word on what this scope may see.
        """
        if not (wanted := set(numbers) - self._known.keys()):
            return
        self._known |= dict.fromkeys(wanted)
        for number, record in self._state.fetch(wanted).items():
            self._known[number] = _Known(self._view.dated(self._past.marked(record) if self._past else record))
        links = self._state.reader.links(wanted)
        if self._past:
            links += [link for link in self._past.settled_since if link not in links]
        for link in links:
            for end in wanted & {link.source, link.target}:
                known = self._known[end]
                if known and self._view.exists[link.other(end)]:
                    known.links.append(link)

    def record(self, number: int) -> Record | None:
        """Return a record in its state in the view, or None if this scope may not see it."""
        self.load([number])
        known = self._known[number]
        return known.record if known else None

    def is_shown(self, number: int) -> bool:
        """Tell whether a record is visible here, and not overridden by the project's own value for its key."""
        record = self.record(number)
        return record is not None and self._shadow(record) is None

    def rank(self, number: int, depth: int = 0) -> list[int]:
        """Return the numbers to show for a record: its corrections first, then itself. None is ever returned twice."""
        record = None if number in self._met else self.record(number)
        if record is None:
            return []
        self._met.add(number)
        shadow = self._shadow(record)
        ahead = []
        if shadow is not None:
            ahead = [shadow]
        elif depth < _DEEPEST:
            ahead = self._ahead(record)
        placed = [found for other in ahead for found in self.rank(other, depth + 1)]
        if not self._view.returnable[number] or shadow is not None:
            return placed
        corrected = self._corrected_by(number) if depth == 0 else []
        return [*placed, number, *(found for old in corrected for found in self.rank(old, depth + 1))]

    def hit(self, number: int, **annotations: object) -> Hit:
        """Return a loaded record as a hit, with its correction, its links and the state of its source."""
        known = self._known[number]
        assert known is not None
        annotations |= doubts_about(self._state, known.record)
        hider = self._shadow(known.record)
        own = None if hider is None else self.record(hider)
        if own:
            annotations["overridden_by"] = own.id
        if not known.links:
            return Hit.of(known.record, **annotations)
        correction = self._corrections.get(number)

        def ids(others: list[int]) -> tuple[str, ...]:
            self.load(others[-5:])
            return tuple(record.id for record in map(self.record, others[-5:]) if record)

        return Hit.of(
            known.record,
            correction=None if correction is None else self.record(correction),
            follows=ids([link.target for link in self._live(number, "follows") if link.source == number]),
            followed_by=ids([link.source for link in self._live(number, "follows") if link.target == number]),
            conflicts=ids([link.other(number) for link in self._live(number, "conflicts")]),
            **annotations,
        )

    def _ahead(self, record: Record) -> list[int]:
        """Return the records to show before this one: its correction, and the rivals that prevail over it."""
        number = record.number
        if record.status != "current":
            holding = self._corrections[number] = versioning.current_version(self._state, record, self._view.holds)
            return [] if holding is None else [holding]
        later = [link.source for link in self._live(number, "follows") if link.target == number]
        later = [other for other in later if other in self._looked_up or number not in self._looked_up]
        others = [self.record(link.other(number)) for link in self._live(number, "conflicts")]
        rivals = [rival for rival in others if rival]
        return later[-1:] + [rival.number for rival in rivals if _prevails(rival, record)]

    def _corrected_by(self, number: int) -> list[int]:
        """Return what a record probably corrects, if that is to be shown anyway, so that the two stand together."""
        links = [link for link in self._live(number, "follows") if link.source == number]
        return [link.target for link in links if link.reason != Reason.REPEATS and link.target in self.leaders][-1:]

    def _live(self, number: int, relation: str) -> list[Link]:
        """Return a record's links of one relation whose other end is current."""
        known = self._known[number]
        links = known.links if known else []
        return [link for link in links if link.relation == relation and self._view.holds[link.other(number)]]

    def _shadow(self, record: Record) -> int | None:
        """Return the number of the project's own value that overrides a global record, or None.

        An agent's value does not override the user's rule.
        """
        state = self._state
        if not record.key or record.scope != GLOBAL or state.scope.name is None:
            return None
        numbers = state.index.labelled("key", record.key)
        own = numbers[self._view.holds[numbers] & ~state.index.matches(numbers, scopes=[GLOBAL])]
        hider = self.record(int(own[-1])) if len(own) else None
        return hider.number if hider and not revision.is_protected(record, hider) else None


def doubts_about(state: Snapshot, record: Record) -> dict[str, object]:
    """Return the fields of a hit that say what the files on disk have against it."""
    if record.form == "turn" and not record.anchor:
        return {}
    origin = source_files.freshness_of_hit(source_files.in_checkout(record, state.scope.workspace), state.caller)
    return {"origin": origin, "missing_paths": named_paths.missing(state, record)}


def _prevails(one: Record, other: Record) -> bool:
    """Tell whether the first of two conflicting records is shown first: the user's rule, or else the later one."""
    if revision.is_protected(one, other) or revision.is_protected(other, one):
        return revision.is_protected(one, other)
    return (one.at, one.number) > (other.at, other.number)
