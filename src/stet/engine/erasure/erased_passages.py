"""Taking the text of erased passages out of a note that is read again."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from stet.engine.erasure import tombstones
from stet.model.records import Record
from stet.rules.holes import Hole, Run, Source, Unit
from stet.text.passages import Passage, smallest_spans

_OPENING = 200  # characters by which a stored passage is looked up in its note
_TRIED = 200  # places that begin alike


@dataclass(frozen=True, slots=True)
class Withheld:
    """A stretch of a note that stands where a passage was erased."""

    hole: Record
    length: int
    lines: tuple[int, int]


def without_erased(text: str, cuts: list[Passage], old: Sequence[Record]) -> tuple[list[Passage], list[Withheld]]:
    """Return a note's passages less the erased text, and where that lies now.

    `old` are the note's stored passages and tombstones, in order. The erased text is looked for line by line, since an
    edit above it may have moved the cuts.
    """
    if all(record.text for record in old):
        return cuts, []
    units = [Unit(*span) for span in smallest_spans(text)]
    found = _locate(text, units, [record for record in old if record.text])
    source = Source(units, found.values(), (_units_of(cut, units) for cut in cuts))
    withheld, erased = [], set[int]()
    for holes, run in _runs(old, found):
        for hole, spans in zip(holes, source.place(run), strict=True):
            for span in spans:
                first, last = units[span[0]], units[span[-1]]
                withheld.append(Withheld(hole, last.end - first.start, (first.line, last.line)))
                erased.update(span)
    titles = {" ".join(text[units[index].start : units[index].end].strip("# ").split()) for index in erased}
    titles -= {title for record in old if record.heading for title in record.heading.split(" > ")}
    kept = [_retitled(part, titles) for cut in cuts for part in _parts(text, units, cut, erased)]
    return kept, withheld


def _locate(text: str, units: list[Unit], passages: list[Record]) -> dict[int, range]:
    """Return the units of each stored passage that the note still has, by its number."""
    by_opening: dict[str, list[int]] = {}
    for index, unit in enumerate(units):
        by_opening.setdefault(_opening(text[unit.start : unit.start + _OPENING]), []).append(index)
    by_end = {unit.end: index for index, unit in enumerate(units)}
    found, cursor = {}, 0
    for passage in passages:
        alike = by_opening.get(_opening(passage.text), [])
        at = bisect_left(alike, cursor)
        for first in (*alike[at : at + _TRIED], *alike[max(at - _TRIED, 0) : at]):
            last = by_end.get(units[first].start + len(passage.text))
            if last is not None and text.startswith(passage.text, units[first].start):
                found[passage.number], cursor = range(first, last + 1), last + 1
                break
    return found


def _opening(text: str) -> str:
    """Return the start of a text's first line, by which it is looked up."""
    return text[:_OPENING].partition("\n")[0].removesuffix("\r")


def _runs(old: Sequence[Record], found: dict[int, range]) -> Iterator[tuple[list[Record], Run]]:
    """Yield the tombstones that lie between each two surviving passages."""
    holes: list[Record] = []
    above = None
    for record in old:
        if not record.text:
            holes.append(record)
        elif record.number in found:
            if holes:
                yield holes, Run([*map(_size, holes)], above, found[record.number])
            holes, above = [], found[record.number]
    if holes:
        yield holes, Run([*map(_size, holes)], above)


def _size(hole: Record) -> Hole:
    """Return the length and the height of the text that a tombstone stands for."""
    first, last = hole.lines or (0, 0)
    return Hole(tombstones.kept_length(hole) or 0, last - first)


def _units_of(cut: Passage, units: list[Unit]) -> range:
    """Return the indexes of the units that lie within a passage."""
    first = bisect_left(units, cut.start, key=lambda unit: unit.start)
    return range(first, bisect_right(units, cut.start + len(cut.text), key=lambda unit: unit.end))


def _parts(text: str, units: list[Unit], cut: Passage, erased: set[int]) -> Iterator[Passage]:
    """Yield what is left of a passage on either side of the erased units."""
    span = _units_of(cut, units)
    if erased.isdisjoint(span):
        yield cut
        return
    for is_erased, indexes in groupby(span, erased.__contains__):
        own = [units[index] for index in indexes]
        if not is_erased:
            yield Passage(text[own[0].start : own[-1].end], cut.heading, (own[0].line, own[-1].line), own[0].start)


def _retitled(cut: Passage, erased_titles: set[str]) -> Passage:
    """Return a passage without those of its headings that were erased."""
    kept = [title for title in (cut.heading or "").split(" > ") if title not in erased_titles]
    return replace(cut, heading=" > ".join(kept) or None)
