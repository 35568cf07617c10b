"""What is particular to PostgreSQL in the statements of a transaction."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import Any

from stet.model import checks
from stet.model.changes import TenantHead
from stet.store import rows
from stet.store.postgres.connection import PostgresConnection
from stet.store.postgres.schema import TENANT
from stet.store.rows import COLUMNS, RECORD_WIDTH, Row
from stet.store.tables import Tables, slots

FIND_HEAD = f"SELECT tenant, {rows.HEAD} FROM tenants WHERE name = {TENANT}"
_TEXTS = ("id", "form", "kind", "status", "op")
_BATCH_TEXT = 32_000_000  # characters, so that a statement stays far below the server's limit of 1 GB


def choosing(db: PostgresConnection, tenant: str) -> str:
    """Return the statement that shows a transaction one tenant's rows."""
    return f"SET LOCAL stet.tenant = {db.quoted(f':{tenant}')}"


class PostgresTables(Tables):
    """One tenant's tables, within a PostgreSQL transaction."""

    # OFFSET keeps the planner from reading all of a tenant's contents for each record.
    _CONTENTS = """LEFT JOIN LATERAL
                   (SELECT * FROM contents WHERE tenant = r.tenant AND content = r.content OFFSET 0) c ON true"""
    _db: PostgresConnection

    def __init__(self, db: PostgresConnection, tenant: str, found: list[Row]) -> None:
        """`found` is the result of `FIND_HEAD`."""
        super().__init__(db, tenant, found[0] if found else None)

    def contents(self, holding: str = "", above: int = -1) -> Iterator[tuple[int, str]]:
        """Yield the number and the whole content of each record after `above` that may hold a text."""
        sql = """SELECT content, whole, labels FROM contents,
                 concat_ws(chr(10), text, key, source, conversation, ref, speaker, heading, labels) AS whole
                 WHERE tenant = ? AND content > ? AND (strpos(lower(whole COLLATE "C"), ?) > 0
                 OR length(whole) < octet_length(whole) OR strpos(labels, chr(92)) > 0) ORDER BY content"""
        for number, whole, labels in self._db.rows(sql, self._tenant, above, checks.query(holding[:100]).lower()):
            yield number, "\n".join([whole, *_strings(json.loads(labels))]) if labels else whole

    def clear(self) -> None:
        """Delete all of the tenant's rows."""
        for table in (*COLUMNS, "contents", "tenants"):
            self._db.run(f"DELETE FROM {table} WHERE tenant = ?", self._tenant)
        self._db.run("DELETE FROM slips WHERE tenant = ?", self._name)

    def _among(self, column: str, values: Collection[Any]) -> tuple[str, object]:
        """Return the condition that a column has one of these values, and its parameter."""
        if column.rpartition(".")[2] in _TEXTS:  # one that PostgreSQL cannot hold is not there
            return f"{column} = ANY(?::text[])", [value for value in values if checks.query(value) == value]
        return f"{column} = ANY(?::text::bigint[])", f"{{{','.join(str(int(value)) for value in values)}}}"

    def _through(self, index: str) -> str:
        """Return nothing, since PostgreSQL takes no hint about an index."""
        return ""

    def _add(self, table: str, batch: Sequence[Row]) -> None:
        """Insert rows. A record's content goes to a table of its own."""
        if table != "records":
            self._insert(table, COLUMNS[table], batch)
            return
        self._insert(table, COLUMNS[table], [row[:RECORD_WIDTH] for row in batch])
        part: list[Row] = []
        size = 0
        for row in batch:
            content = (row[0], *row[RECORD_WIDTH:])
            part.append(content)
            size += len(content[2] or "") + len(content[-1] or "")
            if size > _BATCH_TEXT or row is batch[-1]:
                self._insert("contents", f"content, {rows.CONTENT}", part)
                part, size = [], 0

    def _insert(self, table: str, columns: str, batch: Sequence[Row]) -> None:
        """Insert rows into one table. Many rows go as one JSON value, since row-level security rules out COPY."""
        into, names = f"INSERT INTO {table} (tenant, {columns})", columns.split(", ")
        if len(batch) == 1:
            self._db.run(f"{into} VALUES (?, {slots(len(names))})", self._tenant, *batch[0])
        elif batch:
            listed = _encode([dict(zip(names, row, strict=True)) for row in batch])
            sql = f"{into} SELECT ?, {columns} FROM json_populate_recordset(NULL::{table}, ?::json)"
            self._db.run(sql, self._tenant, listed)

    def _put_head(self, head: TenantHead) -> None:
        """Store the tenant's state, which never waits for a scrub here."""
        super()._put_head(replace(head, unscrubbed=False))  # there is no scrub to wait for


class PostgresAllTenants:
    """One PostgreSQL transaction over every tenant."""

    def __init__(self, db: PostgresConnection) -> None:
        self._db = db

    def tenants(self) -> list[str]:
        """Return the name of every tenant, also of those that have only key-value entries."""
        return list(dict.fromkeys([*self.with_heads(), *self._listed("SELECT DISTINCT tenant FROM slips")]))

    def with_heads(self) -> list[str]:
        """Return the names of the tenants that have written."""
        return self._listed("SELECT name FROM tenants ORDER BY tenant")

    def of(self, tenant: str) -> PostgresTables:
        """Switch the transaction to one tenant, and return its tables."""
        return PostgresTables(self._db, tenant, self._db.script(f"{choosing(self._db, tenant)}; {FIND_HEAD}"))

    def _listed(self, sql: str) -> list[str]:
        """Return the names that a query finds across all tenants."""
        names = [name for (name,) in self._db.script(f"SET LOCAL stet.listing = on; {sql}")]
        self._db.script("SET LOCAL stet.listing = off")
        return names


def _strings(value: Any) -> Iterator[str]:
    """Yield every string in a JSON value, without its escapes."""
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for part in (*value, *value.values()) if isinstance(value, dict) else value:
            yield from _strings(part)


_encode = json.JSONEncoder(ensure_ascii=False, separators=(",", ":"), default=lambda data: f"\\x{data.hex()}").encode
