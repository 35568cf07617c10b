"""Listing imports and undoing one. Each transaction of an import ends in an audit entry that names its batch."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from datetime import timedelta
from typing import Any, Self, TypedDict

import numpy as np

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot, Transaction
from stet.engine.erasure import tombstones
from stet.engine.sources.notes import STALE
from stet.errors import NotFoundError
from stet.model.batching import batched
from stet.model.changes import Entry
from stet.model.key_values import KeyValueTable
from stet.model.reasons import Reason
from stet.model.records import Link, Record
from stet.model.results import Batch, Undone
from stet.model.times import to_ticks
from stet.rules.audit import chain
from stet.search.indexing.segments import FULL
from stet.text import clear_text_caches

_RESUMED_WITHIN = timedelta(days=30)
_HOLDS: dict[str, Any] = {"status": "current", "until": None}


class _Unfinished(TypedDict):
    batch: str


_UNFINISHED = KeyValueTable("import", _Unfinished)
"""The imports that have begun and not ended, by a keyed hash of what is being imported."""


@dataclass(frozen=True, kw_only=True)
class ImportSession(Session):
    """The session of an import. Every write through it belongs to one batch, which can be undone."""

    batch: str
    origin: str | None = None
    """What is being imported. If that is cut short, importing it again goes on with the same batch."""

    @classmethod
    def of(cls, session: Session, batch: str, origin: str | None = None) -> Self:
        """Return an import's session for a batch. If an import of `origin` was cut short, its batch is continued."""
        with session.read() as state:
            unfinished = _UNFINISHED.get(state.reader, _key(state, origin)) if origin else None
        if unfinished:
            batch = unfinished["batch"]
        same: dict[str, Any] = {part.name: getattr(session, part.name) for part in fields(Session) if part.init}
        return cls(**same, batch=batch, origin=origin).for_channel("import")

    @contextmanager
    def write(self) -> Iterator[Transaction]:
        """Yield a transaction, and end it with an audit entry that assigns its changes to the batch."""
        with super().write() as tx:
            before = tx.head
            yield tx
            if tx.head.seq > before.seq:
                tx.flush()
                tx.event("import", batch=self.batch, since=before.seq, stored=sum(map(_counts, tx.inserted)))
                if self.origin:
                    unfinished = _Unfinished(batch=self.batch)
                    _UNFINISHED.put(tx.writer, _key(tx, self.origin), unfinished, tx.now + _RESUMED_WITHIN)

    def statements(self) -> set[int]:
        """Return the numbers of the statements that were stored since the batch began."""
        with self.read() as state:
            began = next((e.at for e in state.reader.entries(ops=["import"]) if e.details["batch"] == self.batch), None)
            if began is None:
                return set()
            is_since = state.index.recorded_at >= to_ticks(began)
            return set(np.flatnonzero(is_since & state.index.where(form="statement")).tolist())

    def finish(self) -> str | None:
        """Mark the import as complete. Return the batch's id, or None if it changed nothing."""
        with self.read() as state:
            key = _key(state, self.origin)
            if _UNFINISHED.get(state.reader, key) is None:
                return None
        with self.write() as tx:
            _UNFINISHED.drop(tx.writer, key)
        return self.batch


def _key(state: Snapshot, origin: str | None) -> str:
    """Return the keyed hash under which an unfinished import of this origin is noted."""
    return chain.keyed(state.head.secret, "import", origin).hex()


def _counts(record: Record) -> bool:
    """Tell whether a record is one that an import brought, and neither a tombstone nor what it noticed."""
    return record.status != "erased" and not (record.is_noticed and record.channel == "import")


def batches(session: Session) -> list[Batch]:
    """Return the tenant's imports, oldest first."""
    with session.read() as state:
        return _batches(state)


def _batches(state: Snapshot) -> list[Batch]:
    """Return the imports that the audit chain records, oldest first."""
    found: dict[str, Batch] = {}
    for entry in state.reader.entries(ops=["import", "undo"]):
        mark = entry.details
        id = mark["batch"]
        batch = found.get(id) or Batch(id=id, at=entry.at, stored=0, undone=False)
        found[id] = replace(batch, stored=batch.stored + mark.get("stored", 0), undone=entry.op == "undo")
    return list(found.values())


def undo(session: Session, batch: str | None) -> Undone:
    """Undo an import, by default the latest, and return how many memories were removed and restored."""
    with session.write() as tx:
        standing = [found.id for found in _batches(tx) if not found.undone and batch in (None, found.id)]
        if not standing:
            named = (
                f"The import {batch[:40]!r} was not found, or is undone already"
                if batch
                else "No import is left to undo"
            )
            raise NotFoundError(f"{named}. `stet import --list` shows them.")
        undone = _Undoing(tx, standing[-1]).run()
        tx.event("undo", batch=undone.batch)
        for key, unfinished in _UNFINISHED.all(tx.reader).items():
            if unfinished["batch"] == undone.batch:
                _UNFINISHED.drop(tx.writer, key)
    clear_text_caches()
    return undone


@dataclass
class _Undoing:
    """Leaves the store as if the batch had never come, with all that was decided since still standing."""

    tx: Transaction
    batch: str
    _own: set[int] = field(default_factory=set)
    _before: dict[int, dict[str, Any]] = field(default_factory=dict)
    """For each other record that the batch holds down or has changed, the state to go back to."""
    _files: set[int] = field(default_factory=set)
    """The threads of the notes that it touched."""

    def run(self) -> Undone:
        """Remove the batch's records and links, restore what it had retired, and return the counts."""
        tx = self.tx
        self._trace()
        self._own |= self._noticed_later()
        links = [link for part in _parts(self._own) for link in tx.reader.links(part)]
        decided = (link for link in links if link.relation == "replaces" and link.reason != Reason.IN_SOURCE)
        held_down = {link.target for link in decided if link.source in self._own} - self._own
        self._before = dict.fromkeys(held_down, _HOLDS) | self._before
        for unlinked in (entry.details for entry in tx.reader.entries(ops=["unlink"])):
            if (
                unlinked["relation"] == "replaces" and unlinked["target"] in held_down
            ):  # what held it down before is gone
                self._before[unlinked["target"]] = {**self._before[unlinked["target"]], **_HOLDS}
        echoes = [t for t in tx.reader.links(None, "echoes") if t.target in self._own or t.target in self._before]
        echoes = [link for link in echoes if link.source not in self._own]
        heirs = {number: self._heir(number) for number in {*self._before, *(link.target for link in echoes)}}
        for link in echoes:  # what repeats a retired value stands or falls with it
            if heirs.get(link.source) is None:
                heirs[link.source] = heirs[link.target]
            if heirs[link.target] is None or link.target in self._own:
                self._before.setdefault(link.source, _HOLDS)
                links.append(link)
        for link in dict.fromkeys(links):
            if link.relation != "derives" or link.source in self._own:
                tx.remove_link(link)
        stamped = {thread.number: thread for thread in tx.reader.threads()}
        others = [r for part in _parts(set(self._before)) for r in tx.select(numbers=part, scopes=None)]
        # A note that was deleted is no longer followed, so nothing would ever retire its passages again.
        restored = sum(self._restore(r, heirs[r.number]) for r in others if r.form != "passage" or r.thread in stamped)
        removed = sum(map(self._remove, _parts(self._own)))
        for number in self._files & stamped.keys():
            is_left = tx.select(thread=number, scopes=None, statuses=["current", "outdated"], limit=1)
            tx.writer.put_thread(stamped[number].digest, STALE if is_left else None)
        return Undone(batch=self.batch, removed=removed, restored=restored)

    def _trace(self) -> None:
        """Find the records that the batch stored, and the earlier state of the others that it changed."""
        reader, changed = self.tx.reader, dict[int, set[int]]()
        for entry in self._entries():
            if entry.op == "store":
                self._own.add(entry.number or 0)
            elif entry.op == "state" and entry.number not in self._own:
                changed.setdefault(entry.number or 0, set()).add(entry.seq)
        if not changed:
            return
        latest: dict[int, dict[str, Any]] = {}
        for entry in reader.entries(ops=["store", "state"], numbers=changed):
            number = entry.number or 0
            if entry.seq in changed[number]:
                self._before.setdefault(number, {name: latest[number][name] for name in (*_HOLDS, "closed", "lines")})
            elif chain.state_in(entry)["status"] != latest.get(number, {}).get("status"):
                self._before.pop(number, None)  # someone has decided it since
            latest[number] = chain.state_in(entry)

    def _noticed_later(self) -> set[int]:
        """Return the statements that were noticed in the batch's turns alone, after the import had ended."""
        reader = self.tx.reader
        drawn = {link.source for part in _parts(self._own) for link in reader.links(part, "derives")} - self._own
        links = [link for part in _parts(drawn) for link in reader.links(part, "derives")]
        drawn -= {link.source for link in links if link.target not in self._own}
        records = (record for part in _parts(drawn) for record in self.tx.select(numbers=part, scopes=None))
        return {record.number for record in records if record.is_noticed}

    def _entries(self) -> Iterator[Entry]:
        """Yield the audit entries that the batch's transactions wrote."""
        marks = ((entry.seq, entry.details) for entry in self.tx.reader.entries(ops=["import"]))
        spans = [(mark["since"], seq) for seq, mark in marks if mark["batch"] == self.batch][::-1]
        for entry in self.tx.reader.entries(spans[-1][0]):
            if spans and entry.seq >= spans[-1][1]:
                spans.pop()
            elif spans and entry.seq > spans[-1][0]:
                yield entry

    def _heir(self, number: int) -> int | None:
        """Return the first record outside the batch that has replaced this one, directly or in turn."""
        return min(set(self.tx.reader.lineage(number, later=True)) - self._own, default=None)

    def _restore(self, record: Record, heir: int | None) -> bool:
        """Put a record back in its state before the import, unless `heir` has replaced it.

        Return whether it holds again.
        """
        tx, state = self.tx, self._before[record.number]
        if record.form == "passage":
            self._files.add(record.thread)
        if heir is not None and state["status"] == "current" != record.status:
            if not any(link.source == record.number for link in tx.reader.links([record.number], "echoes")):
                tx.add_link(Link(heir, "replaces", record.number, Reason.IMPORT_UNDONE))
            if record.form == "statement":
                tx.set_state(record, until=max(record.at, tx.index.time_of(heir)))
            return False
        return tx.set_state(record, **state).status == "current" != record.status

    def _remove(self, numbers: list[int]) -> int:
        """Erase records of the batch, and return how many it had brought.

        Unlike an erasure, this keeps no place, so the same file can be imported again.
        """
        records = self.tx.select(numbers=numbers, scopes=None)
        self._files |= {record.thread for record in records if record.form == "passage"}
        if records:
            self.tx.erase([tombstones.as_undone(record) for record in records])
        return sum(map(_counts, records))


def _parts(numbers: set[int]) -> Iterator[list[int]]:
    """Yield the numbers in ascending batches."""
    return batched(sorted(numbers), FULL)
