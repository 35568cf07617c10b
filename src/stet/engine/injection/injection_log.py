"""Logging which memories were put before a model. The log holds ids and times for each conversation, and no content."""

from collections.abc import Sequence
from datetime import UTC, datetime, timedelta
from typing import TypedDict

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot
from stet.model.key_values import KeyValueTable
from stet.model.orientation import Injection
from stet.model.records import GLOBAL
from stet.model.times import from_ticks, to_ticks
from stet.rules.audit import chain

_KEPT_FOR = timedelta(days=30)
_MOST_IN_A_CONVERSATION = 500


class _Entry(TypedDict):
    at: int
    client: str
    event: str
    scope: int
    ids: list[str]


class _Log(TypedDict):
    entries: list[_Entry]


_LOGS = KeyValueTable("injections", _Log)
"""One log for each conversation, by a keyed hash of its id."""


def log(session: Session, ids: Sequence[str], client: str, event: str, conversation: str, at: datetime | None) -> None:
    """Record that these memories were injected into a conversation. Logging the same one again changes nothing."""
    with session.write() as tx:
        key, scope = _key(tx, conversation), next(iter(tx.scope.own), GLOBAL)
        entry = _Entry(at=to_ticks(at or tx.now), client=client, event=event, scope=scope, ids=list(ids))
        entries = [*(known for known in _entries(tx, key) if known != entry), entry][-_MOST_IN_A_CONVERSATION:]
        _LOGS.put(tx.writer, key, _Log(entries=entries), datetime.now(UTC) + _KEPT_FOR)


def latest(session: Session, conversation: str | None = None, limit: int = 100, offset: int = 0) -> list[Injection]:
    """Return the logged injections, newest first.

    One without ids marks a point in its conversation, and is listed only with that.
    """
    with session.read() as state:
        entries = _entries(state, conversation and _key(state, conversation))
        entries = [
            entry for entry in entries if entry["scope"] in state.scope.visible and (entry["ids"] or conversation)
        ]
        entries = sorted(entries, key=lambda entry: -entry["at"])[offset : offset + limit]
        if not entries:
            return []
        records = {record.id: record for record in state.select(ids={id for entry in entries for id in entry["ids"]})}
        projects = {project.number: project.name for project in state.reader.projects()}
    return [
        Injection(
            at=from_ticks(entry["at"]),
            client=entry["client"],
            event=entry["event"],
            project=projects.get(entry["scope"]),
            ids=tuple(entry["ids"]),
            memories=tuple(records[id] for id in entry["ids"] if id in records),
        )
        for entry in entries
    ]


def _entries(state: Snapshot, key: str | None) -> list[_Entry]:
    """Return the log's entries under one conversation's key, or all of them."""
    if key is None:
        return [entry for logged in _LOGS.all(state.reader).values() for entry in logged["entries"]]
    logged = _LOGS.get(state.reader, key)
    return logged["entries"] if logged else []


def _key(state: Snapshot, conversation: str) -> str:
    """Return the keyed hash under which a conversation's injections are logged."""
    return chain.keyed(state.head.secret, _LOGS.kind, conversation)[:16].hex()
