"""Finding literal text for an erasure: however its lines are wrapped, and however a long number is punctuated."""

import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from stet.engine.core.transaction import Snapshot
from stet.model.file_anchors import anchored_path
from stet.model.items import searchable_value
from stet.model.queries import Selection
from stet.model.records import CONTENT, Record
from stet.search.indexing.arrays import Mask
from stet.text import words

_GAP = r"(?:[^\S\n]*+\n\s*+(?:[>#*/]++\s*+)?|\s++|\\n)+"
"""White space, with the mark that a quotation or a comment repeats on each line."""
_NUMBER = re.compile(r"\d(?:[\s().\u2010-\u2015/-]{0,3}\d){6,18}")
_BETWEEN_DIGITS = r"[\s().\u2010-\u2015/-]{0,3}"
_SIGNIFICANT = 9  # the last digits of a telephone number, which neither a country's code nor a leading zero changes
_QUOTED = 200  # characters of a text, by which a quotation of it is known
_MOST_PROBED, _MOST_HOLDERS = 100, 200


@dataclass(frozen=True, slots=True)
class Literal:
    """A text or a number to search stored content for."""

    pattern: re.Pattern[str]
    """Matches folded text."""
    part: str
    """What every match has in it, for the database to look for."""

    @classmethod
    def of_text(cls, text: str) -> "Literal":
        """Return the search for a text, whatever its case, accents and line breaks."""
        parts = words.fold(text).split()
        return cls(re.compile(_GAP.join(map(re.escape, parts))), max(parts, key=len))

    @classmethod
    def of_number(cls, digits: str) -> "Literal":
        """Return the search for a long number's last digits, however they are punctuated."""
        return cls(re.compile(_BETWEEN_DIGITS.join(digits[-_SIGNIFICANT:]) + r"(?!\d)"), digits[-2:])

    def holders(self, state: Snapshot, start: int) -> set[int]:
        """Return the records from `start` on that hold it. Part of a word is in no index, so every row is read."""
        rows = state.reader.contents(self.part, start - 1)
        likely = [number for number, text in rows if self.pattern.search(words.fold(text))]
        return {record.number for record in state.select(numbers=likely, scopes=None) if self.is_in(record)}

    def is_in(self, record: Record) -> bool:
        """Tell whether any of a record's content holds it."""
        anchored = anchored_path(record), searchable_value(record)
        return self._is_in([anchored, *(getattr(record, name) for name in CONTENT if name != "anchor")])

    def _is_in(self, value: Any) -> bool:
        """Tell whether a JSON value holds it, at any depth."""
        if isinstance(value, Mapping):
            return any(map(self._is_in, (*value, *value.values())))
        if isinstance(value, list | tuple):
            return any(map(self._is_in, value))
        return value is not None and bool(self.pattern.search(words.fold(str(value))))


def items_quoting(state: Snapshot, targets: Collection[Record], allowed: Mask) -> Iterator[int]:
    """Yield the shelf's items that hold the whole text of one of these, as a chat's history holds what was recalled."""
    items = np.flatnonzero(allowed & state.index.where(form="item"))
    texts = [target.text[:_QUOTED] for target in targets if target.form != "item" and len(target.text.split()) > 2]
    if not (len(items) and texts):
        return
    literal = Literal(re.compile("|".join(Literal.of_text(text).pattern.pattern for text in texts[-_MOST_PROBED:])), "")
    yield from (item.number for item in state.reader.records(Selection(numbers=items)) if literal.is_in(item))


def long_numbers(text: str) -> set[str]:
    """Return the digits of each number in a text that is as long as a telephone's."""
    return {re.sub(r"\D", "", number) for number in _NUMBER.findall(words.fold(text))}


def with_same_number(state: Snapshot, targets: Collection[Record], allowed: Mask) -> Iterator[int]:
    """Yield the records that spell a whole telephone number of these in any way. It reads only what the index names."""
    numbers = {digits for target in list(targets)[-_MOST_PROBED:] for digits in long_numbers(target.text[:2000])}
    for digits in sorted(digits for digits in numbers if len(digits) >= _SIGNIFICANT)[:_MOST_PROBED]:
        endings = {digits[-length:] for length in range(2, len(digits) + 1)}
        prefixed = {f"{code}{digits.lstrip('0')}" for code in range(100)}
        found = state.index.find([(term,) for term in endings | prefixed])
        holders = [matches.numbers[allowed[matches.numbers]] for matches in found]
        likely = {int(number) for some in holders if len(some) <= _MOST_HOLDERS for number in some}
        literal = Literal.of_number(digits)
        yield from (record.number for record in state.select(numbers=likely, scopes=None) if literal.is_in(record))
