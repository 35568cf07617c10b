"""Finding erased text in a source that is read again, by its size and its surviving neighbours, and never by its words.

A source is a row of *units*: the lines of a note, or the records of a file. A *hole* stands for erased text that took
one unit or several in a row.
"""

from bisect import bisect_left
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

_TRIED = 64  # places for one hole, so that the work stays linear among texts of one length
_CONVINCING = 3  # holes that fit one after another
_MOST_LONE = 8  # holes of a run that fit only by themselves. Many more are chance, in a stretch that was rewritten


class Unit(NamedTuple):
    """One line of a note, or one record of a file."""

    start: int
    end: int
    """With `start`, in characters."""
    line: int


class Hole(NamedTuple):
    """The size of one erased text."""

    length: int
    """In characters."""
    height: int = 0
    """How many lines its last one lay below its first."""


@dataclass(frozen=True, slots=True)
class Run:
    """Holes that stood one after another, with the units that their surviving neighbours take now."""

    holes: Sequence[Hole]
    above: range | None = None
    below: range | None = None


class Source:
    """A file that is read again, in which the places of erased texts are looked for."""

    def __init__(self, units: Sequence[Unit], survivors: Iterable[range], cuts: Iterable[range] = ()) -> None:
        """`survivors` are the units of the texts that the store still has, and `cuts` those of a note's passages."""
        self._units, self._cuts = units, set(cuts)
        self._in_cuts = {index for cut in self._cuts for index in cut}
        self._is_free = np.ones(len(units), bool)
        self._surviving_lengths = set[int]()
        for span in survivors:
            self._is_free[span.start : span.stop] = False
            self._surviving_lengths.add(units[span[-1]].end - units[span[0]].start)
        self._taken_before = np.concatenate([[0], np.cumsum(~self._is_free)])
        self._starts, self._ends, self._lines = np.array(units, np.int64).reshape(-1, 3).T
        self._by_end = {unit.end: index for index, unit in enumerate(units)}
        self._places: dict[Hole, list[int]] = {}

    def place(self, run: Run) -> list[list[range]]:
        """Return the units that each hole of a run takes now: none if its text has changed or gone.

        Where the neighbours cannot tell which of several places is a hole's, it takes them all, so that new text may be
        held back but erased text is not let in.
        """
        first = run.above.stop if run.above else 0
        gap = range(first, run.below.start if run.below else len(self._units))
        if gap.stop < gap.start:  # the neighbours have changed places
            gap = range(len(self._units))
        placed = self._in_gap(run, gap)
        for index, hole in enumerate(run.holes):
            if not placed[index]:
                placed[index] = self._around_insertion(hole, self._trimmed(_room(placed, index, gap)))
        missing = [index for index, spans in enumerate(placed) if not spans]
        if len(missing) <= _MOST_LONE:
            for index in missing:
                placed[index] = self._moved(run.holes[index], run)
        return placed

    def _in_gap(self, run: Run, gap: range) -> list[list[range]]:
        """Place the holes in order, each where most of those after it fit too."""
        placed: list[list[range]] = [[] for _ in run.holes]
        lone: list[int] = []
        index, cursor = 0, gap.start
        while index < len(run.holes):
            chains = self._best_chains(run, index, range(cursor, gap.stop))
            for chain in chains:
                for offset, span in enumerate(chain):
                    placed[index + offset].append(span)
            count = len(chains[0]) if chains else 1
            if count >= _CONVINCING:
                cursor = chains[0][-1].stop
            elif chains:
                lone += range(index, index + count)
            index += count
        if len(lone) > max(_MOST_LONE, sum(map(bool, placed)) - len(lone)):
            for index in lone:
                placed[index] = []
        return placed

    def _best_chains(self, run: Run, index: int, room: range) -> list[list[range]]:
        """Return the longest rows of holes from this one on. Of those, the ones that touch a neighbour win."""
        places = self._places_of(run.holes[index])
        inside = range(bisect_left(places, room.start), bisect_left(places, room.stop))
        tried = sorted({*inside[:_TRIED], *inside[-1:]})
        chains = [chain for at in tried if (chain := self._chain(run.holes, index, places[at], room.stop))]

        def merit(chain: list[range]) -> tuple[int, bool]:
            touches_above = index == 0 and _touches(chain[0], Run((), above=run.above))
            touches_below = index + len(chain) == len(run.holes) and _touches(chain[-1], Run((), below=run.below))
            return len(chain), touches_above or touches_below

        best = max(map(merit, chains), default=None)
        winners = [chain for chain in chains if merit(chain) == best]
        if any(chain[0] in self._cuts for chain in winners):
            return winners
        # A stretch that is no passage of the note may touch a neighbour by chance.
        return winners + [chain for chain in chains if chain[0] in self._cuts and len(chain) == len(winners[0])]

    def _chain(self, holes: Sequence[Hole], index: int, start: int, stop: int) -> list[range]:
        """Return the spans of as many holes, from `index` on, as fit one after another between `start` and `stop`."""
        chain: list[range] = []
        while index < len(holes) and start < stop:
            span = self._span(holes[index], start)
            if span is None or span.stop > stop:
                break
            chain.append(span)
            index, start = index + 1, span.stop
        return chain

    def _around_insertion(self, hole: Hole, room: range) -> list[range]:
        """Return a hole's parts, if the room holds just its text with some lines put in among its own."""
        if not hole.height or len(room) < 2 or not self._is_free[room.start : room.stop].all():
            return []
        first, last = self._units[room[0]], self._units[room[-1]]
        extra, extra_lines = last.end - first.start - hole.length, last.line - first.line - hole.height
        if extra <= 0 or extra_lines <= 0:
            return []
        if extra == extra_lines:  # only empty lines were put in
            return [room]
        readings = self._stretches(room, extra, extra_lines)
        if not readings:
            return []
        new = range(max(span.start for span in readings), min(span.stop for span in readings))  # in every reading
        return [range(room.start, new.start), range(new.stop, room.stop)] if new else [room]

    def _stretches(self, room: range, length: int, lines: int) -> list[range]:
        """Return the inner spans of the room that add so much, with some of the empty lines around them."""
        units = self._units
        by_end = {units[index].end - units[index].line: index for index in room[1:-1]}  # not counting line ends
        found = []
        for first in room[1:-1]:
            last = by_end.get(units[first].start - units[first].line + length - lines, -1)
            if (
                last >= first
                and units[last].line - units[first].line < lines < units[last + 1].line - units[first - 1].line
            ):
                found.append(range(first, last + 1))
        return found

    def _trimmed(self, room: range) -> range:
        """Return the room without what no passage holds at its edges, such as a heading with only subsections."""
        start, stop = room.start, room.stop
        while start < stop and start not in self._in_cuts:
            start += 1
        while start < stop and stop - 1 not in self._in_cuts:
            stop -= 1
        return range(start, stop)

    def _moved(self, hole: Hole, run: Run) -> list[range]:
        """Return where a hole has moved to: with a neighbour, or to the one place of a length that is its alone."""
        spans = [span for start in self._places_of(hole) if (span := self._span(hole, start))]
        if len(spans) == 1 and hole.length not in self._surviving_lengths:
            return spans
        return [span for span in spans if _touches(span, run)]

    def _span(self, hole: Hole, start: int) -> range | None:
        """Return the units that a hole would take from that one on, if it fits there."""
        first = self._units[start]
        last = self._by_end.get(first.start + hole.length)
        if last is None or self._units[last].line - first.line != hole.height:
            return None
        return range(start, last + 1) if self._taken_before[last + 1] == self._taken_before[start] else None

    def _places_of(self, hole: Hole) -> list[int]:
        """Return the free units at which text of a hole's size begins."""
        if hole not in self._places:
            free = np.flatnonzero(self._is_free)
            ends = self._starts[free] + hole.length
            last = np.minimum(np.searchsorted(self._ends, ends), len(self._units) - 1)
            fits = (self._ends[last] == ends) & (self._lines[last] - self._lines[free] == hole.height)
            self._places[hole] = free[fits].tolist()
        return self._places[hole]


def _touches(span: range, run: Run) -> bool:
    """Tell whether a span lies right below the neighbour that stood above it, or right above the other."""
    return bool((run.above and span.start == run.above.stop) or (run.below and span.stop == run.below.start))


def _room(placed: list[list[range]], index: int, gap: range) -> range:
    """Return the units between the places of the holes beside this one, or none if one of those has no place."""
    before = placed[index - 1] if index else [range(gap.start)]
    after = placed[index + 1] if index + 1 < len(placed) else [range(gap.stop, gap.stop)]
    return range(before[-1].stop, after[0].start) if before and after else range(0)
