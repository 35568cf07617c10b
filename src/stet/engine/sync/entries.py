"""Encoding records for the sync folder's files, and decoding them. This is a stored format: see docs/sync.md."""

import base64
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from stet.engine.core.transaction import Snapshot
from stet.engine.erasure.tombstones import is_undone
from stet.engine.sync import projects
from stet.engine.sync.registers import UNCHANGED, Register, Registry, link_key, travels
from stet.engine.sync.state import State
from stet.engine.write.turn_writer import PositionKey, PositionKeys, position
from stet.model.embedding import Embedding
from stet.model.records import CONTENT, GLOBAL, Record
from stet.model.times import from_ticks, to_ticks
from stet.search.indexing.vectors import quantize

Fields = dict[str, Any]
_FIXED = ("id", "form", "kind", "role", "provenance", "channel", "importance")
_TIMES = ("at", "recorded_at", "expires_at")
_LEFT_BY_ERASURE = ("id", "form", "role", "channel", "recorded_at")
_RANKS_TRIED = 256


class EntryEncoder:
    """Makes the bodies of files from a store's records."""

    def __init__(self) -> None:
        self._last_rank: dict[PositionKey, int] = {}

    def body(self, view: Snapshot, state: State, records: Sequence[Record]) -> Fields:
        """Return a body with these records, every link that leads to them, and the records at the other ends.

        So a file needs no other file, and a correction never arrives without what it corrects.
        """
        registry, withheld = Registry(view), projects.withheld(view, state)
        chosen = {record.number: record for record in records if _is_sent(record, registry, withheld)}
        links = _links_into(view, registry, chosen)
        source_ids = {key.split()[0] for registers in links.values() for key in registers}
        sources = view.select(ids=source_ids, scopes=None, statuses=None)
        chosen |= {record.number: record for record in sources if _is_sent(record, registry, withheld)}
        ids = {record.id for record in chosen.values()}
        entries = []
        for number, record in sorted(chosen.items()):
            entry = tombstone(record, registry) if record.status == "erased" else self._entry(view, record, registry)
            if record.form == "statement" and record.text:
                entry["origin"] = registry.of(record.id).origin or state.machine
            if whole := {key: link for key, link in links.get(number, {}).items() if key.split()[0] in ids}:
                entry["links"] = whole
            entries.append(entry)
        scopes = {record.scope for record in chosen.values() if record.text} - {GLOBAL}
        described = {str(scope): projects.describe(view, state, scope) for scope in scopes}
        return {"fingerprint": view.head.fingerprint, "projects": described, "records": entries}

    def _entry(self, view: Snapshot, record: Record, registry: Registry) -> Fields:
        """Return a record's entry: its content, its state registers, its rank and its vectors."""
        entry = {name: getattr(record, name) for name in _FIXED}
        entry |= {name: to_ticks(moment) for name in _TIMES if (moment := getattr(record, name))}
        entry |= {name: value for name in CONTENT if (value := getattr(record, name))}
        registers = registry.of(record.id).merged_with(record)
        entry["state"] = {name: register for name, register in registers.items() if register != [0, UNCHANGED[name]]}
        if record.scope != GLOBAL:
            entry["project"] = str(record.scope)
        if rank := self._rank(view, record):
            entry["rank"] = rank
        if embedding := view.index.vectors.embedding(record.number):
            codes = base64.b64encode(quantize(embedding.rows)[0].tobytes()).decode()
            entry["vectors"] = {"spans": embedding.spans, "codes": codes}
        return entry

    def _rank(self, view: Snapshot, record: Record) -> int | None:
        """Return the rank that gives a record its position. That is hashed under each store's own secret."""
        first = position_key_of(record, 1)
        if record.position is None or first is None:
            return None
        ranks = [1] if record.ref else [self._last_rank.get(first, 0) + 1, *range(1, _RANKS_TRIED)]
        for rank in ranks:
            if position(view.head.secret, position_key_of(record, rank) or ()) == record.position:
                if not record.ref:
                    self._last_rank[first] = rank
                return rank
        return None


def _is_sent(record: Record, registry: Registry, withheld: set[int]) -> bool:
    """Tell whether a record may go into a file. A tombstone holds no content, so it goes from any project."""
    if record.status == "erased":
        return registry.of(record.id).spared is not None
    return travels(record) and record.scope not in withheld


def _links_into(view: Snapshot, registry: Registry, targets: Mapping[int, Record]) -> dict[int, dict[str, Register]]:
    """Return the registers of the links that lead to these records, or once did, by each record's number."""
    standing = [link for link in view.reader.links(targets) if link.target in targets]
    sources = view.select(numbers={link.source for link in standing}, scopes=None, statuses=None)
    ids = {record.number: record.id for record in sources}
    found = {number: dict(registry.of(record.id).links) for number, record in targets.items()}
    for link in standing:
        found[link.target].setdefault(link_key(ids[link.source], link.relation), [0, link.reason])
    return found


def position_key_of(record: Record, rank: int) -> PositionKey:
    """Return where a record stands in its source. `rank` counts the unlabelled turns of one time and role, from 1."""
    if record.form != "turn":
        return ("statement", record.ref) if record.ref else None
    position_key = PositionKeys().of(record)
    return position_key if position_key is None or record.ref else (*position_key[:-1], rank)


def tombstone(record: Record, registry: Registry) -> Fields:
    """Return the entry of an erased record."""
    entry = {name: getattr(record, name) for name in _LEFT_BY_ERASURE} | {"recorded_at": to_ticks(record.recorded_at)}
    with_project = record.scope != GLOBAL and not record.project
    erased = {"spared": registry.of(record.id).spared, "undone": is_undone(record), "with_project": with_project}
    return entry | {"erased": erased}


def record_of(entry: Mapping[str, Any]) -> Record:
    """Return an entry's record, as it was before anything changed it, and without its place in a store."""
    fields = {name: entry[name] for name in (*_FIXED, *CONTENT) if name in entry}
    fields |= {name: tuple(entry[name]) for name in ("tags", "subjects") if name in entry}
    fields |= {name: from_ticks(entry[name]) for name in _TIMES if name in entry}
    if "erased" in entry:
        fields |= {"text": "", "status": "erased", "at": fields["recorded_at"]}
    return Record(**fields)


def state_of(entry: Mapping[str, Any]) -> dict[str, Register]:
    """Return every state register of an entry, also those that it leaves out as unchanged."""
    return {name: entry["state"].get(name, [0, value]) for name, value in UNCHANGED.items()}


def embedding_of(entry: Mapping[str, Any]) -> Embedding | None:
    """Return the vectors that came with an entry."""
    if "vectors" not in entry:
        return None
    spans = [(start, end) for start, end in entry["vectors"]["spans"]]
    codes = np.frombuffer(base64.b64decode(entry["vectors"]["codes"]), np.int8)
    rows = codes.reshape(len(spans), -1).astype(np.float32)
    return Embedding(rows / np.maximum(np.linalg.norm(rows, axis=1, keepdims=True), 1), spans)
