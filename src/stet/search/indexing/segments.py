"""The index of a run of records, as it is built, merged, cut and stored."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, get_args

import numpy as np
from numpy.typing import NDArray

from stet.model.changes import Block
from stet.model.embedding import Embedding
from stet.model.records import Form, Kind, Record, Role, Status
from stet.model.times import NEVER, to_ticks
from stet.search.indexing.arrays import Numbers, pack, unpack
from stet.search.indexing.facets import facets_of
from stet.search.indexing.postings import Postings
from stet.search.indexing.record_features import TRAITS, title_of, traits_of
from stet.search.indexing.vectors import Rows
from stet.text import words

FORM: dict[str, int] = {name: code for code, name in enumerate(get_args(Form))}
KIND: dict[str, int] = {name: code for code, name in enumerate(get_args(Kind))}
ROLE: dict[str, int] = {name: code for code, name in enumerate(get_args(Role))}
STATUS: dict[str, int] = {name: code for code, name in enumerate(get_args(Status))}

COLUMNS = np.dtype(
    [
        *[(name, "<i8") for name in ("at", "recorded_at", "expires_at")],
        *[(name, "<i4") for name in ("scope", "thread", "length")],
        *[(name, "u1") for name in ("form", "kind", "role", "language")],
        *TRAITS,
    ]
)

FULL = 4096
"""A block of this many records is never merged again, which bounds what an erasure rewrites."""
_LONGEST_TAIL = 12


@dataclass(frozen=True, slots=True)
class Segment:
    """The index of consecutive records: their columns, postings and vectors. It is stored as one block."""

    first: int
    columns: NDArray[Any]
    postings: Postings
    rows: Rows

    @classmethod
    def of(cls, records: Sequence[Record], embeddings: Sequence[Embedding | None]) -> "Segment":
        """Index consecutive records. An erased one keeps its place, and nothing else."""
        columns = np.zeros(len(records), COLUMNS)

        def indexed(place: int, record: Record) -> dict[str, int]:
            """Fill in a record's columns, and return its terms."""
            if record.status == "erased":
                return {}
            counts, language = words.count_terms(f"{title_of(record)}\n{record.text}")
            columns[place] = _row(record, counts.total(), language)
            return {**counts, **dict.fromkeys(facets_of(record), 1)}

        postings = Postings.of(indexed(place, record) for place, record in enumerate(records))
        rows = Rows.of({place: embedding for place, embedding in enumerate(embeddings) if embedding})
        return cls(records[0].number, columns, postings, rows)

    @classmethod
    def joined(cls, parts: Sequence["Segment"]) -> "Segment":
        """Return consecutive segments as one."""
        offsets = [part.first - parts[0].first for part in parts]
        columns = np.concatenate([part.columns for part in parts])
        postings = Postings.joined([part.postings for part in parts], offsets)
        return cls(parts[0].first, columns, postings, Rows.joined([part.rows for part in parts], offsets))

    @classmethod
    def decode(cls, block: Block) -> "Segment":
        """Return the segment that a stored block holds."""
        columns, *postings = unpack(block.words, (COLUMNS, *Postings.DTYPES))
        return cls(block.first, columns, Postings(*postings), Rows.decode(block.vectors))

    def encode(self) -> Block:
        """Return the segment as a block to store."""
        p = self.postings
        encoded = pack(self.columns, p.terms, p.bounds, p.docs, p.counts)
        return Block(self.first, len(self.columns), encoded, self.rows.encode())

    def without(self, numbers: Numbers) -> "Segment":
        """Return the segment with all trace of these records removed. They keep their places."""
        docs, columns = numbers - self.first, self.columns.copy()
        columns[docs] = 0
        rows = self.rows.only(~np.isin(self.rows.owners, docs))
        return Segment(self.first, columns, self.postings.without(docs), rows)

    def with_vectors(self, embeddings: Mapping[int, Embedding]) -> "Segment":
        """Return the segment with these records' vectors added."""
        added = Rows.of({number - self.first: embedding for number, embedding in embeddings.items()})
        return replace(self, rows=Rows.joined([self.rows, added], [0, 0]))

    def without_vectors(self) -> "Segment":
        """Return the segment with no vectors."""
        return replace(self, rows=Rows.of({}))


def blocks_to_merge(sizes: Sequence[int]) -> int:
    """Return how many of the last blocks should become one.

    Like is merged with like, so a record is rewritten few times.
    """
    tail: list[int] = []
    for size in reversed(sizes):
        if size >= FULL:
            break
        tail.append(size)
    if sum(tail) >= FULL:
        return len(tail)
    if len(tail) <= _LONGEST_TAIL:
        return 1
    count = 2
    while count < len(tail) and tail[count] <= sum(tail[:count]):
        count += 1
    return count


def _row(record: Record, length: int, language: str) -> tuple[int, ...]:
    """Return a record's value for each of `COLUMNS`."""
    times = (
        to_ticks(record.at),
        to_ticks(record.recorded_at),
        to_ticks(record.expires_at) if record.expires_at else NEVER,
    )
    codes = FORM[record.form], KIND[record.kind], ROLE[record.role], words.LANGUAGES.index(language)
    return *times, record.scope, record.thread, length, *codes, *traits_of(record)
