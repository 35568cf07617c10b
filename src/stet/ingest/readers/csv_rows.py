"""Reads the rows of a CSV file as spreadsheets save them: with any delimiter, and perhaps a title above the header."""

import csv
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from stet.ingest.files import LONGEST_LINE, STRAY_MARKS
from stet.ingest.inputs import Input
from stet.ingest.readers import columns
from stet.ingest.readers.json_rows import UNFINISHED, Numbered
from stet.ingest.source_records import Fault, Omission
from stet.model.checks import LONGEST_TEXT

_DELIMITERS = ",;\t|"
_NO_DELIMITER = "\x1f"  # with one column, a comma is part of the text
_HEADER_WITHIN = 30  # lines
_FORMULA = re.compile(r'="([^"]*)"')
_FENCE = re.compile(r"\s*(?:```|~~~)[`~]*\w*\s*")
_TOTAL = re.compile(r"(?i)(?:grand |sub-?)?(?:totals?|totale?|totaal|sum|summe|gesamt\w*|total g[eé]n[eé]ral) ?:?")
_AMOUNT = re.compile(r"[\d\W]*")
_DAY = re.compile(r"\d+[-/]\d+[-/]\d+|\d\d?\.\d\d?\.\d+")
_SUMS, _AROUND = Omission("rows of totals"), Omission("lines around a table")


def csv_rows(input: Input) -> Iterator[Numbered | Omission]:
    """Yield each row by its columns' names, with its line."""
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_TEXT))
    with input.stream() as text:
        lines = (line.strip(STRAY_MARKS) for line in iter(lambda: text.readline(LONGEST_LINE), ""))
        opening = list(islice(lines, _HEADER_WITHIN))
        if not (header := _header(opening)):
            names = ", ".join(columns.NAMES["text"][:4])
            yield Fault(1, f"No header names the column that holds the text. Name it one of: {names}.")
            return
        start, delimiter, names_given = header
        yield from (_AROUND for line in opening[: start - 1] if line.strip(_DELIMITERS + " \n"))
        is_fenced, is_over = any(map(_FENCE.fullmatch, opening[:start])), False
        for found in _records(deque(opening[start:]), lines, start, delimiter):
            is_fence = not isinstance(found, Fault) and bool(_FENCE.fullmatch("".join(found[1])))
            if is_fence or is_over:  # what follows the fence that closes a table is prose, until another opens
                is_over = is_fenced and is_over != is_fence
                if isinstance(found, Fault) or any(found[1]):
                    yield _AROUND
            elif isinstance(found, Fault):
                yield found
            elif _is_total(found[1]):
                yield _SUMS
            else:
                yield from _row(*found, names_given, delimiter)


def _is_total(cells: list[str]) -> bool:
    """Tell whether a row has nothing but a word such as "Total" and amounts."""
    worded = [cell.strip() for cell in cells if not _AMOUNT.fullmatch(cell) or _DAY.match(cell)]
    return len(worded) == 1 and bool(_TOTAL.fullmatch(worded[0]))


def _header(lines: list[str]) -> tuple[int, str, list[str]] | None:
    """Return the header's line number, delimiter and names.

    It is the line with the most known columns, one of them the text.
    """
    best, most, width = None, 0, 0
    for number, line in enumerate(lines, 1):
        for delimiter in _DELIMITERS:
            with suppress(csv.Error):
                names = [name.strip() for name in next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))]
                meanings = [columns.meaning(name) for name in names if name]
                known = len({*meanings} - {None})
                # A title may say "Notes", and is narrower than the header. A row may say "fact", and is not.
                is_better = (len(meanings) > width and known >= most) or (all(meanings) and known > most)
                if "text" in meanings and is_better:
                    best = number, delimiter if len(names) > 1 else _NO_DELIMITER, names
                    most, width = known, len(names) if len(meanings) > 1 else 1
    return best


def _records(
    waiting: deque[str], lines: Iterator[str], number: int, delimiter: str
) -> Iterator[tuple[int, list[str], bool] | Fault]:
    """Yield each row's line number, its cells, and whether its line was ended.

    Lines that a stray quote swallowed are read again.
    """
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while line := waiting.popleft() if waiting else next(lines, ""):
            taken.append(line)
            yield line.rstrip() + "\n" if line.rstrip().endswith('"') else line

    while True:
        taken.clear()
        try:
            cells = next(csv.reader(feed(), delimiter=delimiter, skipinitialspace=True, strict=True), None)
        except csv.Error as error:
            waiting.extendleft(reversed(taken[1:]))
            number += 1
            cause = f"The row's quotes or size are wrong ({error}). Close each quote, and double those within a cell."
            yield Fault(number, cause if taken[0].endswith("\n") else UNFINISHED)
            continue
        if cells is None:
            return
        yield number + 1, cells, taken[-1].endswith("\n")
        number += len(taken)


def _cell_text(cell: str) -> str:
    """Return a cell's text, without the formula that a spreadsheet writes to keep it from becoming a number."""
    formula = _FORMULA.fullmatch(cell)
    return formula[1] if formula else cell.strip()


def _row(line: int, cells: list[str], is_ended: bool, names: list[str], delimiter: str) -> Iterator[Numbered]:
    cells = [_cell_text(cell) for cell in cells]
    if not any(cells) or cells == names:
        return
    if any(cells[len(names) :]):
        yield Fault(
            line, f"The row has {len(cells)} cells, and the header {len(names)}. Quote a cell with a {delimiter!r}."
        )
    elif len(cells) < len(names) and not is_ended:
        yield Fault(line, UNFINISHED)
    else:
        yield line, {name: cell for name, cell in reversed([*zip(names, cells, strict=False)]) if name and cell}
