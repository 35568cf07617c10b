"""A consistent view of one tenant, and the one way to change it."""

import os
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np

from stet.engine.core.index_cache import IndexCache
from stet.engine.erasure import tombstones
from stet.engine.scopes.scope import Scope
from stet.errors import NotFoundError
from stet.model import times
from stet.model.changes import (
    AddLink,
    Change,
    Erase,
    Event,
    Insert,
    Project,
    RecordThread,
    RemoveLink,
    SetState,
    TenantHead,
)
from stet.model.embedding import Embedding
from stet.model.queries import Selection
from stet.model.records import GLOBAL, Link, Record
from stet.rules.access import Caller
from stet.rules.audit import chain
from stet.search.indexing.index import Index
from stet.search.indexing.segments import Segment, blocks_to_merge
from stet.store import Reader, Writer

Embedded = tuple[Record, Embedding | None]
History = list[tuple[datetime, dict[str, Any]]]
"""Each state that a record has had, with when the store came to know it."""


class Snapshot:
    """A consistent view of one tenant, from one scope: its records, its links and its index."""

    def __init__(self, reader: Reader, head: TenantHead, index_cache: IndexCache, scope: Scope, caller: Caller) -> None:
        self.reader, self.head, self.scope, self.caller = reader, head, scope, caller
        self.now: datetime = times.after(head.at)
        self._index_cache = index_cache

    def catch_up(self) -> None:
        """Bring the index in memory up to date with this snapshot."""
        self._index_cache.catch_up(self.reader, self.head)

    @property
    def index(self) -> Index:
        """Return the tenant's index, up to date."""
        self.catch_up()
        return self._index_cache.index

    @property
    def memo(self) -> dict[str, Any]:
        """Return the process's cache for what is worked out from this tenant's texts. An erasure empties it."""
        self.catch_up()
        return self._index_cache.memo

    def select(self, **selection: Any) -> list[Record]:
        """Return the records that match the fields of a `Selection`.

        Unless `scopes` says otherwise, only those that this scope sees.
        """
        return list(self.reader.records(Selection(**{"scopes": self.scope.visible, **selection})))

    def fetch(self, numbers: Iterable[int]) -> dict[int, Record]:
        """Return those of these records that this scope sees, by number."""
        return {record.number: record for record in self.select(numbers=set(numbers))}

    def get(self, id: str) -> Record:
        """Return the record with that id. Raises `NotFoundError` if this scope does not see it."""
        if found := self.select(ids=[id]):
            return found[0]
        raise NotFoundError(f"The memory {id[:40]!r} was not found here. Recall it to see its id.")

    def histories(self) -> dict[int, History]:
        """Return each state in turn of every record whose state has changed since it was stored, by number."""
        changed: dict[int, History] = {}
        for entry in self.reader.entries(ops=["state"]):
            changed.setdefault(entry.number or 0, []).append((chain.known_at(entry), chain.state_in(entry)))
        if not changed:
            return changed
        for entry in self.reader.entries(ops=["store"], numbers=changed):
            history = changed[entry.number or 0]
            history.insert(0, (min(entry.at, history[0][0]), chain.state_in(entry)))
        return changed

    def known_thread(self, name: str) -> RecordThread | None:
        """Return this project's conversation or file of that name, or None if it has none."""
        found = (thread for scope in self.scope.own for thread in self.reader.threads(self.digest(scope, name)))
        return next(found, None)

    def digest(self, scope: int, name: str) -> bytes:
        """Return the keyed hash by which a scope's thread of that name is known."""
        return chain.keyed(self.head.secret, "thread", scope, name)[:16]


class Transaction(Snapshot):
    """A snapshot that can be changed.

    Every change is written at once with its audit entry, so that later reads see it.
    """

    def __init__(self, writer: Writer, head: TenantHead, index_cache: IndexCache, scope: Scope, caller: Caller):
        super().__init__(writer, head, index_cache, scope, caller)
        self.writer, self.channel = writer, caller.channel
        self._unindexed: list[Embedded] = []
        self.inserted: list[Record] = []
        """What this transaction has stored, as it was at first."""
        self.changed = False

    def catch_up(self) -> None:
        """Index what has been inserted, and bring the index in memory up to date."""
        self.flush()
        super().catch_up()

    def home(self) -> int:
        """Return the number of the scope that new records go to. A new project is stored now, with its first record."""
        if row := self.scope.row:
            self.put_projects([row])
            self.scope = replace(self.scope, own=tuple(dict.fromkeys((*self.scope.own, row.number))), row=None)
        return self.scope.own[0]

    def put_projects(self, rows: Sequence[Project]) -> None:
        """Store the rows of projects, and audit the change."""
        for row in rows:
            self.writer.put(row)
        projects, names = self.reader.projects(), {row.name for row in rows}
        for project in (project for project in projects if project.name in names):
            self.event("project", **chain.project_state(project, projects))

    def thread(self, name: str) -> RecordThread:
        """Return this project's conversation or file of that name, which is created if need be."""
        return self.known_thread(name) or self.thread_in(self.home(), name)

    def thread_in(self, scope: int, name: str) -> RecordThread:
        """Return a scope's conversation or file of that name, which is created if need be."""
        digest = self.digest(scope, name)
        return next(iter(self.reader.threads(digest)), None) or self.writer.put_thread(digest, None)

    def insert(self, record: Record, embedding: Embedding | None = None, *, scope: int | None = None) -> Record:
        """Store one record, by default in this project, and return it with its number."""
        return self.insert_all([(record, embedding)], scope=scope)[0]

    def insert_all(self, drafts: Sequence[Embedded], *, scope: int | None = None) -> list[Record]:
        """Store records with their vectors, by default in this project, and return them with their numbers."""
        scope = self.home() if scope is None else scope
        project = None if scope == GLOBAL else self.scope.name
        return self.adopt(drafts, scope=scope, project=project, recorded_at=self.now)

    def adopt(self, drafts: Sequence[Embedded], **fields: Any) -> list[Record]:
        """Store records as they are, but for their numbers and these fields."""
        first = self.head.size + len(self._unindexed)
        records = [record._replace(number=number, **fields) for number, (record, _) in enumerate(drafts, first)]
        self.inserted += records
        self._unindexed += [(record, embedding) for record, (_, embedding) in zip(records, drafts, strict=True)]
        self._apply([Insert(record, b"" if record.status == "erased" else os.urandom(16)) for record in records])
        return records

    def set_state(self, record: Record, known_at: datetime | None = None, /, **state: Any) -> Record:
        """Change a record's status, end, pin, closing or lines, and return it in its new state."""
        if (updated := replace(record, **state)) != record:
            self._apply([SetState(updated, known_at)])
        return updated

    def add_link(self, link: Link) -> None:
        """Add a link."""
        self._apply([AddLink(link)])

    def remove_link(self, link: Link) -> None:
        """Remove a link."""
        self._apply([RemoveLink(link)])

    def event(self, op: str, **data: Any) -> None:
        """Add an audit entry that changes no record. Its data must hold no content."""
        self._apply([Event(op, data)])

    def erase(self, records: Collection[Record]) -> None:
        """Blank the rows and rewrite the blocks. Links stay, as numbers, so that nothing older is revived."""
        for first, numbers in self._by_block(record.number for record in records).items():
            self.put_segment(self.segment(first).without(np.array(numbers)))
        files = {(record.scope, name) for record in records if (name := tombstones.file_of(record))}
        threads: dict[object, int] = {file: self.thread_in(*file).number for file in files}
        homes = (threads.get((record.scope, tombstones.file_of(record)), record.thread) for record in records)
        self._apply([Erase(tombstones.tombstone(*pair)) for pair in zip(records, homes, strict=True)])
        self.update_head(unscrubbed=True)

    def add_vectors(self, embeddings: Mapping[int, Embedding]) -> None:
        """Give stored records their vectors, by number."""
        for first, numbers in self._by_block(embeddings).items():
            self.put_segment(self.segment(first).with_vectors({number: embeddings[number] for number in numbers}))

    def update_head(self, **fields: Any) -> None:
        """Set fields of the tenant's head and increment its revision, which makes every index cache catch up."""
        self.head = replace(self.head, **fields, revision=self.head.revision + 1)
        self.changed = True

    def segment(self, first: int) -> Segment:
        """Return the index block that begins at that record, decoded."""
        return Segment.decode(next(self.reader.blocks(first=[first])))

    def put_segment(self, segment: Segment) -> None:
        """Store an index block in place of those that it covers."""
        self.update_head(size=max(self.head.size, segment.first + len(segment.columns)))
        self.writer.put(self.head)  # a block is stamped with the head's revision
        self.writer.put(segment.encode())

    def finish(self) -> None:
        """Index what has been inserted and store the tenant's state, ready for the commit."""
        self.flush()
        if self.changed:
            self.writer.put(self.head)

    def flush(self) -> None:
        """Index what has been inserted, merging it with the last blocks where they have grown many."""
        if not self._unindexed:
            return
        segment = Segment.of(*zip(*self._unindexed, strict=True))
        self._unindexed = []
        tail = self.reader.last_blocks()
        merged = blocks_to_merge([*(size for _, size in tail), len(segment.columns)]) - 1
        if merged:
            segment = Segment.joined([*(self.segment(first) for first, _ in tail[-merged:]), segment])
        self.put_segment(segment)

    def _by_block(self, numbers: Iterable[int]) -> dict[int, list[int]]:
        """Return the numbers grouped by the first number of their index block."""
        index, blocks = self.index, dict[int, list[int]]()
        for number in numbers:
            blocks.setdefault(index.block_of(number), []).append(number)
        return blocks

    def _refuse_beyond_project(self, changes: Sequence[Change]) -> None:
        """Raise `NotPermittedError` if a change lies outside the caller's project.

        Refuse the changes unless the caller may change every record that they touch.
        """
        records = [change.record for change in changes if isinstance(change, Insert | SetState | Erase)]
        if sources := [change.link.source for change in changes if isinstance(change, AddLink | RemoveLink)]:
            records += self.select(numbers=sources, scopes=None)
        for record in records:
            self.caller.require_may_change(record, self.scope.own)

    def _apply(self, changes: Sequence[Change]) -> None:
        """Write the changes, each with its entry in the audit chain."""
        if self.caller.is_limited:
            self._refuse_beyond_project(changes)
        seq, previous, entries = self.head.seq, self.head.hash, []
        for change in changes:
            seq += 1
            entries.append(chain.entry_for(change, seq, previous, self.caller.tenant, self.channel, self.now))
            previous = entries[-1].hash
        self.update_head(seq=seq, hash=previous, at=self.now)
        self.writer.apply(list(zip(changes, entries, strict=True)))
