"""Typed access to the store's key-values. The module that owns a kind declares one `KeyValueTable` for it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Generic, NamedTuple, Protocol, TypeVar

from stet.model.changes import KeyValue

_Value = TypeVar("_Value")


class KeyValueReader(Protocol):
    """The part of a store's `Reader` that a table needs."""

    def key_values(self, kind: str | None = None, key: str | None = None) -> list[KeyValue]:
        """Return the entries that have not expired, of one kind and key or of any."""


class KeyValueWriter(Protocol):
    """The part of a store's `Writer` that a table needs."""

    def put(self, value: KeyValue) -> None:
        """Store an entry, in place of any under its kind and key."""

    def drop_key_value(self, kind: str, key: str) -> None:
        """Delete an entry, if it is there."""


class Row(NamedTuple, Generic[_Value]):
    """A key-value whose value has its table's type."""

    key: str
    value: _Value
    expires_at: datetime | None


@dataclass(frozen=True)
class KeyValueTable(Generic[_Value]):
    """The key-values of one kind. No erasure reaches them, so neither a key nor a value may hold content."""

    kind: str
    """The name under which they are stored."""
    value_type: Callable[..., _Value]
    """A `TypedDict`, a `dict` or a dataclass without slots. Its fields are stored by name, as JSON."""

    def get(self, reader: KeyValueReader, key: str) -> _Value | None:
        """Return the value under a key, or None if there is none or it has expired."""
        found = self.rows(reader, key)
        return found[0].value if found else None

    def all(self, reader: KeyValueReader) -> dict[str, _Value]:
        """Return every value that has not expired, in the order of the keys."""
        return {row.key: row.value for row in self.rows(reader)}

    def rows(self, reader: KeyValueReader, key: str | None = None) -> list[Row[_Value]]:
        """Return the values with their keys and expiries: all of them, or the one under a key."""
        stored = reader.key_values(self.kind, key)
        return [Row(row.key, self.value_type(**row.value), row.expires_at) for row in stored]

    def put(self, writer: KeyValueWriter, key: str, value: _Value, expires_at: datetime | None = None) -> None:
        """Store a value in place of any under that key."""
        fields = value if isinstance(value, Mapping) else vars(value)
        writer.put(KeyValue(self.kind, key, fields, expires_at))

    def drop(self, writer: KeyValueWriter, key: str) -> None:
        """Remove the value under a key, if there is one."""
        writer.drop_key_value(self.kind, key)
