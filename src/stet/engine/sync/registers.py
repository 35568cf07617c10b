"""The timestamped values on which machines agree, and how local changes get their timestamps.

A register is `[timestamp, value]`. The greater timestamp wins, and between equals the greater value. A change is
stamped with its time, but always above the value that it replaces. So whatever the clocks say, a change beats all that
its machine had seen. What has never changed has the timestamp 0, and mostly needs no key-value.
"""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import islice
from typing import Any

from stet.engine.core.transaction import Snapshot, Transaction
from stet.engine.sync.state import State
from stet.model.changes import Entry
from stet.model.key_values import KeyValueTable
from stet.model.records import STATE, Record
from stet.model.times import from_ticks, to_ticks
from stet.rules.audit import chain

Register = list[Any]
UNCHANGED: dict[str, Any] = {"status": ["current", None], "pinned": False, "closed": False, "lines": None}

_ENTRIES_AT_ONCE = 4096
_RECORD_OPS = ("store", "state", "erase", "link", "unlink")


def travels(record: Record) -> bool:
    """Tell whether a record is of a sort that is synced. Each machine reads its own notes and rule files."""
    return record.form in ("statement", "turn", "prohibition") and not record.is_from_rule_file


def wins(theirs: Register, ours: Register) -> bool:
    """Tell whether one register's value takes the place of another's."""
    if theirs[0] != ours[0]:
        return bool(theirs[0] > ours[0])
    return json.dumps(theirs[1]) > json.dumps(ours[1])


def values_of(fields: Mapping[str, Any]) -> dict[str, Any]:
    """Return a record's state fields as register values. A status and its end change together."""
    until, lines = fields["until"], fields["lines"]
    return {
        "status": [fields["status"], None if until is None else to_ticks(until)],
        "pinned": fields["pinned"],
        "closed": fields["closed"],
        "lines": list(lines) if lines else None,
    }


def fields_of(values: Mapping[str, Any]) -> dict[str, Any]:
    """Return register values as a record's state fields."""
    status, until = values["status"]
    lines = tuple(values["lines"]) if values["lines"] else None
    fields = status, None if until is None else from_ticks(until), values["pinned"], values["closed"], lines
    return dict(zip(STATE, fields, strict=True))


def link_key(source: str, relation: str) -> str:
    """Return what a link is called among those that lead to one record."""
    return f"{source} {relation}"


@dataclass
class Registers:
    """What sync keeps of one record."""

    state: dict[str, Register] = field(default_factory=dict)
    links: dict[str, Register] = field(default_factory=dict)
    """Those that lead to it. The value is the link's reason, or `None` once it is removed."""
    origin: str | None = None
    """For a statement that was received, the machine that stored it first."""
    spared: list[str] | None = None
    """For an erased record, the linked records that the erasure knew and left. `None` if a cap evicted it."""

    def merged_with(self, record: Record) -> dict[str, Register]:
        """Return every state register, also of the fields that have never changed."""
        return {name: self.state.get(name, [0, value]) for name, value in values_of(vars(record)).items()}


_REGISTERS = KeyValueTable("sync record", Registers)
"""By the record's id."""


class Registry:
    """The registers of any records, read once in a transaction."""

    def __init__(self, view: Snapshot) -> None:
        self._view = view
        self._read: dict[str, Registers] = {}
        self._changed: set[str] = set()

    def of(self, id: str) -> Registers:
        """Return a record's registers, to read."""
        if id not in self._read:
            self._read[id] = _REGISTERS.get(self._view.reader, id) or Registers()
        return self._read[id]

    def edit(self, id: str) -> Registers:
        """Return a record's registers, to change."""
        self._changed.add(id)
        return self.of(id)

    def save(self, tx: Transaction) -> None:
        """Store those that were changed."""
        for id in self._changed:
            _REGISTERS.put(tx.writer, id, self._read[id])


def collect(tx: Transaction, state: State, *, is_inferred: bool = False) -> None:
    """Timestamp the changes that the audit chain has gained, and put their records in the outbox.

    Args:
        is_inferred: The changes follow from what this machine has seen so far. They are stamped just above what they
            replace, so that they lose to anything that somebody did and that has not arrived yet.
    """
    collector = _Collector(tx, state, is_inferred)
    for entries in chain_since(tx, state.collected):
        collector.take(entries)
    if collector.changed:
        state.queue(collector.changed)
    state.collected = tx.head.seq


def chain_since(view: Snapshot, seq: int) -> Iterator[list[Entry]]:
    """Yield the entries after that one, in batches. No query stays open between them."""
    while seq < view.head.seq:
        entries = list(islice(view.reader.entries(seq), _ENTRIES_AT_ONCE))
        if not entries:
            return
        yield entries
        seq = entries[-1].seq


def numbers_in(entries: list[Entry]) -> set[int]:
    """Return the records that these entries are about, with both ends of each link."""
    numbers = {entry.number or 0 for entry in entries if entry.op in _RECORD_OPS}
    return numbers | {entry.details["target"] for entry in entries if entry.op in ("link", "unlink")}


class _Collector:
    """Turns entries of the audit chain into timestamped registers."""

    def __init__(self, tx: Transaction, state: State, is_inferred: bool) -> None:
        self._tx, self._state, self._is_inferred = tx, state, is_inferred
        self._stored: set[int] = set()
        self._evictions = 0
        self.changed: set[int] = set()

    def take(self, entries: list[Entry]) -> None:
        """Update the registers of the records that these entries change."""
        found = self._tx.select(numbers=numbers_in(entries), scopes=None, statuses=None)
        records = {record.number: record for record in found if travels(record)}
        registry = Registry(self._tx)
        for entry in entries:
            if self._is_eviction(entry) or entry.op not in _RECORD_OPS or entry.number not in records:
                continue
            record = records[entry.number]
            if entry.op in ("link", "unlink"):
                self._take_link(registry, entry, record, records.get(entry.details["target"]))
            elif entry.op == "erase":
                self._take_erasure(registry, entry, record)
            else:
                self._take_state(registry, entry, record)
        registry.save(self._tx)

    def _is_eviction(self, entry: Entry) -> bool:
        """Tell whether an entry is part of a prune. One machine's cap must not erase what the others have room for."""
        if entry.op == "prune":
            self._evictions = entry.details["count"]
        elif entry.op == "erase" and self._evictions:
            self._evictions -= 1
            return True
        return False

    def _take_state(self, registry: Registry, entry: Entry, record: Record) -> None:
        """Timestamp the state fields that an entry changed."""
        values = values_of(chain.state_in(entry))
        self._note(entry, record)
        if entry.op == "store":
            self._stored.add(record.number)
            for name in (name for name, value in values.items() if value != UNCHANGED[name]):
                registry.edit(record.id).state[name] = [0, values[name]]
            return
        for name, value in values.items():
            timestamp, before = registry.of(record.id).state.get(name, [0, UNCHANGED[name]])
            if value != before:
                registry.edit(record.id).state[name] = [self._after(timestamp, entry), value]

    def _take_link(self, registry: Registry, entry: Entry, source: Record, target: Record | None) -> None:
        """Timestamp a link that an entry added or removed."""
        if target is None:
            return
        self._note(entry, target)
        link = entry.details
        key = link_key(source.id, link["relation"])
        before = registry.of(target.id).links.get(key)
        if before is None and entry.op == "link" and source.number in self._stored:
            return  # no other machine can have changed a link of a record that it has not seen
        reason = link["reason"] if entry.op == "link" else None
        registry.edit(target.id).links[key] = [self._after(before[0] if before else 0, entry), reason]

    def _take_erasure(self, registry: Registry, entry: Entry, record: Record) -> None:
        """Record an erasure, with the linked records that it left."""
        self._note(entry, record)
        linked = {link.other(record.number) for link in self._tx.reader.links([record.number])}
        registry.edit(record.id).spared = [other.id for other in self._tx.select(numbers=linked, scopes=None)]
        self._state.last_erasure, self._state.must_scrub = entry.seq, True

    def _note(self, entry: Entry, record: Record) -> None:
        """Mark a record as changed here, so that it is sent."""
        self.changed.add(record.number)
        self._state.last_change = entry.seq

    def _after(self, timestamp: int, entry: Entry) -> int:
        """Return the timestamp for a change, which is always above that of the value it replaces."""
        return timestamp + 1 if self._is_inferred else max(timestamp + 1, to_ticks(chain.known_at(entry)))
