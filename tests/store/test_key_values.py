"""A typed table of key-values gives back what was put, and stores it as plain JSON."""

from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from typing import TypedDict

from stet.model.changes import KeyValue
from stet.model.key_values import KeyValueTable


class Scan(TypedDict):
    at: str


@dataclass
class Progress:
    done: int
    left: list[int]


SCANS = KeyValueTable("test scan", Scan)
PROGRESS = KeyValueTable("test progress", Progress)


def test_a_value_comes_back_in_its_type_and_is_stored_by_its_fields(mem):
    with mem._session.write() as tx:
        PROGRESS.put(tx.writer, "a", Progress(1, [2, 3]))
        SCANS.put(tx.writer, "a", Scan(at="noon"))
    with mem._session.read() as state:
        assert PROGRESS.get(state.reader, "a") == Progress(1, [2, 3])
        assert SCANS.all(state.reader) == {"a": {"at": "noon"}}
        assert state.reader.key_values("test progress") == [KeyValue("test progress", "a", {"done": 1, "left": [2, 3]})]


def test_what_was_dropped_or_has_expired_is_gone(mem):
    with mem._session.write() as tx:
        for key in ("c", "dropped", "b"):
            SCANS.put(tx.writer, key, Scan(at=key))
        SCANS.put(tx.writer, "expired", Scan(at="then"), datetime.now(UTC) - timedelta(seconds=1))
        SCANS.drop(tx.writer, "dropped")
        assert list(SCANS.all(tx.reader)) == ["b", "c"]
        assert SCANS.get(tx.reader, "expired") is None
