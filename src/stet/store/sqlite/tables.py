"""What is particular to SQLite in the statements of a transaction."""

import json
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from stet.store import rows
from stet.store.rows import COLUMNS, RECORD_WIDTH, Row
from stet.store.sqlite.connection import SQLiteConnection
from stet.store.sqlite.schema import PAGE_SIZE
from stet.store.tables import Tables, slots

_UNINDEXED = ("r.scope", "r.kind", "r.status")
"""Their values are numbers, or single words of our own."""


class SQLiteTables(Tables):
    """One tenant's tables, within a SQLite transaction."""

    _CONTENTS = "LEFT JOIN contents c ON c.content = r.content AND c.tenant = r.tenant"
    _db: SQLiteConnection

    def __init__(self, db: SQLiteConnection, tenant: str) -> None:
        found = db.run(f"SELECT tenant, {rows.HEAD} FROM tenants WHERE name = ?", tenant)
        super().__init__(db, tenant, found[0] if found else None)

    def contents(self, holding: str = "", above: int = -1) -> Iterator[tuple[int, str]]:
        """Yield the number and the whole content of each record after `above` that may hold a text."""
        whole = "concat_ws(char(10), text, key, source, conversation, ref, speaker, heading, labels)"
        labels = "(SELECT group_concat(atom, char(10)) FROM json_tree(labels))"
        sql = f"""SELECT r.number, concat_ws(char(10), {whole}, {labels})
                  FROM records r JOIN contents c USING (content, tenant) WHERE r.tenant = ? AND r.number > ?
                  AND ({whole} LIKE ? OR length({whole}) < octet_length({whole}) OR instr(labels, char(92)))"""
        return self._db.rows(sql, self._tenant, above, f"%{holding[:100].replace('%', '_')}%")

    def _among(self, column: str, values: Collection[Any]) -> tuple[str, object]:
        """Return the condition that a column has one of these values, and its parameter."""
        if column in _UNINDEXED:  # for each `IN`, SQLite builds a table, which takes longer than reading a few rows
            return f"instr(?, ',' || {column} || ',')", f",{','.join(map(str, values))},"
        listed = json.dumps([value if isinstance(value, str) else int(value) for value in values])
        return f"{column} IN (SELECT value FROM json_each(?))", listed

    def _through(self, index: str) -> str:
        """Return the clause that has a table read through an index.

        Without statistics, SQLite would scan the tenant.
        """
        return index and f"INDEXED BY {index}"

    def _add(self, table: str, batch: Sequence[Row]) -> None:
        """Insert rows. A record's content goes to a table of its own, and a block's bytes follow a page of padding."""
        into, values = f"INSERT INTO {table} (tenant, {COLUMNS[table]}", slots(COLUMNS[table].count(",") + 2)
        if table == "records":
            for row in batch:
                self._db.run(f"INSERT INTO contents VALUES (NULL, {slots(10)})", self._tenant, *row[RECORD_WIDTH:])
                sql = f"{into}, content) VALUES ({values}, last_insert_rowid())"
                self._db.run(sql, self._tenant, *row[:RECORD_WIDTH])
            return
        if table == "blocks":
            into, values = f"{into}, padding", f"{values}, zeroblob({PAGE_SIZE})"
        self._db.run_many(f"{into}) VALUES ({values})", [(self._tenant, *row) for row in batch])


class SQLiteAllTenants:
    """One SQLite transaction over every tenant."""

    def __init__(self, db: SQLiteConnection) -> None:
        self._db = db

    def tenants(self) -> list[str]:
        """Return the name of every tenant, also of those that have only key-value entries."""
        names = self._db.run("SELECT name FROM tenants ORDER BY tenant")
        names += self._db.run("SELECT DISTINCT tenant FROM slips")
        return list(dict.fromkeys(name for (name,) in names))

    def of(self, tenant: str) -> SQLiteTables:
        """Return one tenant's tables."""
        return SQLiteTables(self._db, tenant)
