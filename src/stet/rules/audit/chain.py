"""The audit chain: what each change commits to, and how entries are hashed together.

Content enters only through an HMAC under the record's own random salt. The salt is erased with the content, so that
afterwards nothing is left to test a guess against.
"""

import hashlib
import hmac
import json
from collections.abc import Sequence
from datetime import datetime
from operator import attrgetter
from typing import Any

from stet.model.changes import AddLink, Change, Entry, Erase, Event, Insert, Project, RemoveLink, SetState
from stet.model.records import CONTENT, STATE, Record
from stet.model.times import from_ticks, to_ticks

_FIXED = (
    "number",
    "id",
    "scope",
    "thread",
    "position",
    "form",
    "kind",
    "role",
    "provenance",
    "channel",
    "importance",
    "at",
    "recorded_at",
    "expires_at",
)
_committed = attrgetter(*_FIXED, *CONTENT)
_FRESH: dict[str, Any] = {"status": "current", "until": None, "pinned": False, "closed": False, "lines": None}

canonical = json.JSONEncoder(separators=(",", ":"), sort_keys=True, default=to_ticks).encode


def entry_for(change: Change, seq: int, previous: bytes, tenant: str, channel: str, at: datetime) -> Entry:
    """Return the audit entry that records a change, after the one whose hash is `previous`."""
    number, digest = None, b""
    match change:
        case Insert(record, salt):
            op, number, data, digest = "store", record.number, _state(record), commitment(record, salt)
        case SetState(record, known):
            op, number, data = "state", record.number, _state(record) | ({"known_at": known} if known else {})
        case Erase(record):
            op, number, data, digest = "erase", record.number, _state(record), commitment(record, b"")
        case AddLink(link) | RemoveLink(link):
            op, number = "link" if isinstance(change, AddLink) else "unlink", link.source
            data = {"relation": link.relation, "target": link.target, "reason": link.reason}
        case Event(op, details):
            data = dict(details)
    text = canonical(data)
    hash = _hash(previous, tenant, seq, at, channel, op, number, text, digest.hex())
    return Entry(seq=seq, at=at, channel=channel, op=op, number=number, data=text, digest=digest, hash=hash)


def seal(e: Entry, previous: bytes, tenant: str) -> bytes:
    """Return the hash that an entry must have."""
    return _hash(previous, tenant, e.seq, e.at, e.channel, e.op, e.number, e.data, e.digest.hex())


def commitment(record: Record, salt: bytes) -> bytes:
    """Return the salted hash of all of a record that never changes."""
    return hmac.digest(salt, canonical(_committed(record)).encode(), "sha256")


def state_in(entry: Entry) -> dict[str, Any]:
    """Return the state fields that a `store`, `state` or `erase` entry gave its record."""
    data = entry.details
    state = {name: data.get(name, fresh) for name, fresh in _FRESH.items()}
    until, lines = state["until"], state["lines"]
    return state | {"until": None if until is None else from_ticks(until), "lines": lines and tuple(lines)}


def known_at(entry: Entry) -> datetime:
    """Return when a change first came to be known, which for an imported one is before its entry."""
    ticks = entry.details.get("known_at")
    return entry.at if ticks is None else from_ticks(ticks)


def project_state(project: Project, projects: Sequence[Project]) -> dict[str, Any]:
    """Return what the chain holds of a project: all that decides who sees what, and not its name, which is content."""
    first = min(other.number for other in projects if other.name == project.name)
    return {"number": project.number, "enabled": project.enabled, "part_of": first}


def keyed(secret: bytes, *parts: object) -> bytes:
    """Return a hash of the parts under a tenant's secret, which names something within that tenant only."""
    return hmac.digest(secret, canonical(parts).encode(), "sha256")


def _hash(previous: bytes, *fields: object) -> bytes:
    """Return the hash of these fields after the previous entry's."""
    return hashlib.sha256(previous + canonical(fields).encode()).digest()


def _state(record: Record) -> dict[str, Any]:
    """Return a record's id, and those of its state fields that differ from a new record's."""
    return {"id": record.id} | {name: value for name in STATE if (value := getattr(record, name)) != _FRESH[name]}
