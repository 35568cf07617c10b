"""Makes a write happen once, however often and to whichever server it is sent.

The key is committed in the write's own transaction. It holds the reply without content: memories are kept as
their ids and read again, so that a retry does not bring back what has been erased since.
"""

import hashlib
import hmac
from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any, NotRequired, TypedDict

from stet.engine.core.session import Session
from stet.errors import InvalidInputError
from stet.model.governance import Verdict
from stet.model.key_values import KeyValueTable
from stet.model.plain import plain
from stet.model.queries import Selection
from stet.remote import wire
from stet.store import Reader

LIFETIME = timedelta(days=1)
_RECORD = "$record"
_DECIDED = "It was decided so when this request was first made."


class _Answered(TypedDict):
    request: str
    """The request's fingerprint."""
    reply: Any
    """Its outline, with ids in place of records."""
    changes: NotRequired[list[int]]


_ANSWERED = KeyValueTable("request", _Answered)


class _Repeated(Exception):
    """Carries the first reply out of the transaction."""


def once(
    session: Session, key: bytes, request: bytes, hint: Any, write: Callable[[Session], Any]
) -> tuple[Any, list[int]]:
    """Return a write's result, and the last audit entry of each change that it made, which `review.undo` takes.

    `key` must hold the caller's token, which the store does not: the key-value then confirms no guess at the request.
    """
    name, fingerprint = (hmac.new(key, part, hashlib.sha256).hexdigest()[:32] for part in (b"", request))

    def refuse_a_repeat(reader: Reader) -> None:
        answered = _ANSWERED.get(reader, name)
        if answered is None:
            return
        if answered["request"] != fingerprint:
            raise InvalidInputError("That idempotency key was used for another request. Give each its own.")
        raise _Repeated(_filled(answered["reply"], reader), answered.get("changes", []))

    try:
        with session.backend.store.read(session.tenant) as reader:
            refuse_a_repeat(reader)
        with session.committing(on_lock=refuse_a_repeat) as pending:
            result = write(replace(session, pending=pending))
            kept = replace(result, reason=_DECIDED) if isinstance(result, Verdict) else result  # it quotes a rule
            changes = [tx.head.seq for tx in pending.transactions if tx.head.at == tx.now]
            if pending.writer:
                value = _Answered(request=fingerprint, reply=_outline(plain(kept)), changes=changes)
                _ANSWERED.put(pending.writer, name, value, datetime.now(UTC) + LIFETIME)
    except _Repeated as repeated:
        return wire.typed(repeated.args[0], hint), repeated.args[1]
    return result, changes


def _outline(value: Any) -> Any:
    """Return a reply with each record replaced by its id, so that it holds no content."""
    return _mapped(value, "text", lambda record: {_RECORD: record["id"]})


def _filled(outline: Any, reader: Reader) -> Any:
    """Return the reply that an outline stands for, with its records read again."""
    ids: list[str] = []
    _mapped(outline, _RECORD, lambda stub: ids.append(stub[_RECORD]))
    records = {record.id: record for record in reader.records(Selection(ids=ids, statuses=None))} if ids else {}
    return _mapped(outline, _RECORD, lambda stub: plain(records[stub[_RECORD]]))


def _mapped(value: Any, mark: str, change: Callable[[dict[str, Any]], Any]) -> Any:
    """Return JSON with `change` applied to each object that has a field named `mark`."""
    if isinstance(value, dict):
        return change(value) if mark in value else {name: _mapped(item, mark, change) for name, item in value.items()}
    return [_mapped(item, mark, change) for item in value] if isinstance(value, list) else value
