"""One tenant's index in memory. Every array is addressed by record number."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from stet.model.queries import RECALLED
from stet.model.records import Status
from stet.model.times import NEVER
from stet.search.indexing.arrays import Growing, Mask, Numbers, union
from stet.search.indexing.columns import DERIVED, Columns
from stet.search.indexing.facets import Facet, facet
from stet.search.indexing.postings import Dictionary, Matches
from stet.search.indexing.record_features import name_hash
from stet.search.indexing.segments import FORM, STATUS, Segment
from stet.search.indexing.vectors import Vectors
from stet.text import words


class Index(Columns):
    """The columns, postings and vectors of one tenant's records."""

    def __init__(self) -> None:
        super().__init__()
        self.vectors = Vectors()
        self.firsts: list[int] = []
        self.sizes: list[int] = []
        """With `firsts`, the blocks in the store."""
        self.total_length = 0
        self.erased = 0
        self.thread_length = Growing(np.int64)
        """Terms in each thread, by its number."""
        self.cache: dict[Any, Any] = {}
        """For what is worked out from the index. It is emptied at every change."""
        self._dictionary = Dictionary()
        self._last_in_thread = Growing(np.int32)
        self._languages = {0}
        self._speakers: set[int] = set()

    @property
    def worded(self) -> int:
        """Return how many records a search could meet: not the erased ones, and not items."""
        if "worded" not in self.cache:
            self.cache["worded"] = len(self) - self.erased - np.count_nonzero(self["form"] == FORM["item"])
        return int(self.cache["worded"])

    def unembedded(self) -> Numbers:
        """Return the records that recall could find and that have no vector yet."""
        if "unembedded" not in self.cache:
            lacking = np.flatnonzero(self.vectors.row_count.array == 0)
            self.cache["unembedded"] = self.keep(lacking, form=RECALLED, status=("current", "outdated", "superseded"))
        numbers: Numbers = self.cache["unembedded"]
        return numbers

    def terms(self, text: str) -> list[tuple[str, ...]]:
        """Return, for each telling word of a text, its stems in the languages that the index holds."""
        return words.query_terms(text, [words.LANGUAGES[code] for code in sorted(self._languages)])

    def find(self, terms: Sequence[Sequence[str]]) -> list[Matches]:
        """Return, for each group of alternative terms, the records that hold any of them."""
        return self._dictionary.find(terms)

    def labelled(self, name: Facet, value: str) -> Numbers:
        """Return the numbers of the records that have a label with that value, ascending."""
        return self._dictionary.find([[facet(name, value)]])[0].numbers

    def is_speaker(self, word: str) -> bool:
        """Tell whether a word is the first name of any record's speaker."""
        return bool(self._speakers) and name_hash(word) in self._speakers

    def spoken_by(self, name: str) -> Mask:
        """Return the mask of the records whose speaker has that first name."""
        spoken: Mask = self["speaker"] == name_hash((words.tokens(name) or [name])[0])
        return spoken

    def block_of(self, number: int) -> int:
        """Return the first number of the block that holds a record."""
        return self.firsts[bisect_right(self.firsts, number) - 1]

    def absorb(self, segment: Segment, expected: int = 0) -> None:
        """Take in a new or rewritten block. `expected` is the size that the index is about to reach."""
        first, size, known = segment.first, len(segment.columns), len(self)
        place, past = bisect_left(self.firsts, first), bisect_left(self.firsts, first + size)
        self.firsts[place:past], self.sizes[place:past] = [first], [size]
        self._dictionary.replace(place, past - place, first, segment.postings)
        self.vectors.absorb(first, size, segment.rows, expected)

        self._count_lengths(slice(first, first + size), -1)
        for name, column in self._columns.items():
            column.reserve(expected)
            column.resize(max(known, first + size), DERIVED[name][1] if name in DERIVED else None)
            if name not in DERIVED:
                column.array[first : first + size] = segment.columns[name]
        self._count_lengths(slice(first, first + size), +1)
        self._languages.update(np.flatnonzero(np.bincount(segment.columns["language"])).tolist())
        self._speakers.update(set(union(segment.columns["speaker"]).tolist()) - {0})
        self._chain(known)
        self.cache.clear()

    def set_state(self, states: Iterable[tuple[int, Status, int | None, bool]]) -> None:
        """Set each of these records' status, end and pin."""
        erased = self.erased
        for number, status, until, pinned in states:
            if status == "erased" and self["status"][number] != STATUS["erased"]:
                self.erased += 1
                self._unchain(number)
            self["status"][number] = STATUS[status]
            self["until"][number] = NEVER if until is None else until
            self["pinned"][number] = pinned
            self.cache.clear()
        if self.erased > erased and self._speakers:
            self._speakers = set(union(self["speaker"]).tolist()) - {0}

    def _count_lengths(self, records: slice, sign: int) -> None:
        """Add these records' lengths to the totals, or with a negative `sign` take them off."""
        threads, lengths = self["thread"][records], self["length"][records].astype(np.int64) * sign
        if len(threads):
            self.thread_length.resize(max(len(self.thread_length), int(threads.max()) + 1), 0)
            np.add.at(self.thread_length.array, threads, lengths)
            self.total_length += int(lengths.sum())

    def _chain(self, start: int) -> None:
        """Set the `previous` and `next` of each record from `start` on to its neighbours in its thread."""
        numbers = start + np.flatnonzero(self["thread"][start:])
        if not len(numbers):
            return
        numbers = numbers[np.argsort(self["thread"][numbers], kind="stable")]
        threads = self["thread"][numbers]
        self._last_in_thread.resize(len(self.thread_length), -1)
        previous = self._last_in_thread.array[threads]
        continues = threads[1:] == threads[:-1]
        previous[1:][continues] = numbers[:-1][continues]
        self["previous"][numbers] = previous
        self["next"][previous[previous >= 0]] = numbers[previous >= 0]
        closes = np.append(~continues, True)
        self._last_in_thread.array[threads[closes]] = numbers[closes]

    def _unchain(self, number: int) -> None:
        """Join an erased record's two neighbours in its thread, as in a process that never saw it."""
        before, after = self["previous"][number], self["next"][number]
        if before >= 0:
            self["next"][before] = after
        if after >= 0:
            self["previous"][after] = before
        else:
            self._last_in_thread.array[self._last_in_thread.array == number] = before
        self["previous"][number] = self["next"][number] = -1
