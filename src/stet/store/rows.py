"""Converting between values and rows, which are the same in every database: integers, reals, text and bytes."""

import json
import re
from dataclasses import fields
from datetime import datetime
from functools import lru_cache
from typing import Any

from stet.model.changes import Entry, Policy, TenantHead
from stet.model.records import LABELS, Record
from stet.model.times import from_ticks, to_ticks

RECORD = """
    r.number, r.id, r.scope, r.thread, r.position, r.form, r.kind, r.role, r.provenance, r.channel, r.importance,
    r.at, r.recorded_at, r.expires_at, r.status, r.until, r.pinned, r.closed, r.first_line, r.last_line,
    c.text, c.key, c.source, c.conversation, c.ref, c.speaker, c.heading, c.labels, p.name AS project
"""
_RECORD_NAMES = re.findall(r"(\w+)(?:,|$)", RECORD)
HEAD = "secret, seq, hash, at, size, revision, epoch, embedder, fingerprint, policy, unscrubbed"
FIXED = "scope, thread, position, form, kind, role, provenance, channel, importance, at, recorded_at, expires_at"
STATE = "status, until, pinned, closed, first_line, last_line, restated"
CONTENT = "salt, text, key, source, conversation, ref, speaker, heading, labels"
COLUMNS = {
    "projects": "number, name, enabled, marks",
    "threads": "number, digest, stamp",
    "records": f"number, id, {FIXED}, {STATE}",
    "links": "source, relation, target, reason",
    "entries": "seq, at, channel, op, number, data, digest, hash",
    "blocks": "first, size, revision, words, vectors",
}
"""Of each table that belongs to a head, after `tenant`. On its way in or out, a record is followed by its content."""
RECORD_WIDTH = COLUMNS["records"].count(",") + 1

Row = tuple[Any, ...]
_POLICY = [field.name for field in fields(Policy)]


def record_from(row: Row) -> Record:
    """Return the record that a row of `RECORD` holds."""
    stored = dict(zip(_RECORD_NAMES, row, strict=True))
    encoded, first_line, last_line = stored.pop("labels"), stored.pop("first_line"), stored.pop("last_line")
    labels = json.loads(encoded) if encoded else {}
    return Record._of(
        stored,
        at=from_ticks(stored["at"]),
        recorded_at=from_ticks(stored["recorded_at"]),
        expires_at=_time(stored["expires_at"]),
        until=_time(stored["until"]),
        pinned=bool(stored["pinned"]),
        closed=bool(stored["closed"]),
        lines=None if first_line is None else (first_line, last_line),
        text=stored["text"] or "",
        tags=tuple(labels.get("tags", ())),
        subjects=tuple(labels.get("subjects", ())),
        binding=labels.get("binding", {}),
        meta=labels.get("meta", {}),
        anchor=labels.get("anchor", {}),
    )


def row_of_record(r: Record, salt: bytes, seq: int) -> Row:
    """Return the row for a new record, followed by its salt and its content."""
    updated = seq if r.status != "current" or r.until or r.pinned else None
    return r.number, r.id, *fixed_of(r), *state_of(r), updated, salt, *_content_of(r)


def fixed_of(r: Record) -> Row:
    """Return a record's values for the columns in `FIXED`."""
    times = to_ticks(r.at), to_ticks(r.recorded_at), _ticks(r.expires_at)
    return r.scope, r.thread, r.position, r.form, r.kind, r.role, r.provenance, r.channel, r.importance, *times


def state_of(r: Record) -> Row:
    """Return a record's status, end, pin, closing and lines, as columns."""
    return r.status, _ticks(r.until), int(r.pinned), int(r.closed), *(r.lines or (None, None))


def _content_of(r: Record) -> Row:
    """Return a record's text and labels, as columns."""
    labels = {name: value for name in LABELS if (value := getattr(r, name))}
    encoded = json.dumps(labels, ensure_ascii=False) if labels else None
    return r.text, r.key, r.source, r.conversation, r.ref, r.speaker, r.heading, encoded


def head_from(row: Row) -> TenantHead:
    """Return the tenant's state that a row holds."""
    secret, seq, hash, at, size, revision, epoch, embedder, fingerprint, policy, unscrubbed = row
    return TenantHead(
        secret=secret,
        seq=seq,
        hash=hash,
        at=from_ticks(at),
        size=size,
        revision=revision,
        epoch=epoch,
        embedder=embedder,
        fingerprint=fingerprint,
        policy=_policy(policy),
        unscrubbed=bool(unscrubbed),
    )


def row_of_head(h: TenantHead) -> Row:
    """Return the row for a tenant's state."""
    place = h.seq, h.hash, to_ticks(h.at), h.size, h.revision, h.epoch
    return (
        h.secret,
        *place,
        h.embedder,
        h.fingerprint,
        json.dumps({name: getattr(h.policy, name) for name in _POLICY}),
        int(h.unscrubbed),
    )


def entry_from(row: Row) -> Entry:
    """Return the audit entry that a row holds."""
    seq, at, channel, op, number, data, digest, hash = row
    return Entry(seq=seq, at=from_ticks(at), channel=channel, op=op, number=number, data=data, digest=digest, hash=hash)


def row_of_entry(e: Entry) -> Row:
    """Return the row for an audit entry."""
    return e.seq, to_ticks(e.at), e.channel, e.op, e.number, e.data, e.digest, e.hash


@lru_cache(maxsize=64)
def _policy(encoded: str) -> Policy:
    """Return the policy that a JSON text holds."""
    return Policy(**json.loads(encoded))


def _time(ticks: int | None) -> datetime | None:
    """Return ticks as a time, or None for None."""
    return None if ticks is None else from_ticks(ticks)


def _ticks(moment: datetime | None) -> int | None:
    """Return a time as ticks, or None for None."""
    return None if moment is None else to_ticks(moment)
