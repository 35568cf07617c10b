"""The statements of one transaction, in the SQL that every database shares.

Each names the tenant, and every value is a bound parameter. What differs is left to a subclass.
"""

import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from datetime import UTC, datetime
from itertools import groupby, islice
from typing import Any, Protocol

from stet.errors import StoreFormatError
from stet.model.changes import (
    AddLink,
    Block,
    Change,
    Entry,
    Erase,
    Insert,
    KeyValue,
    Project,
    RecordThread,
    RemoveLink,
    SetState,
    TenantHead,
)
from stet.model.queries import Selection
from stet.model.records import Link, Record, Relation
from stet.model.times import from_ticks, to_ticks
from stet.store import StateRow, rows
from stet.store.rows import COLUMNS, Row

_BATCH = 2000


class Database(Protocol):
    """One connection. A parameter is written `?`."""

    @property
    def location(self) -> str:
        """Return the database's path or URL, for messages."""

    def run(self, sql: str, *parameters: object) -> list[Any]:
        """Run one statement, and return all its rows."""

    def rows(self, sql: str, *parameters: object) -> Iterator[Any]:
        """Yield the rows of a query with no LIMIT, whose result may not fit in memory."""


class Tables(ABC):
    """One tenant's tables within a transaction. It implements `Reader` and `Writer`, which give the full contract."""

    _CONTENTS: str
    """Joins each record `r` to its content `c`."""

    def __init__(self, db: Database, tenant: str, found: Row | None) -> None:
        """`found` is the tenant's number, followed by its head."""
        self._db, self._name = db, tenant
        self._tenant: int | None = found[0] if found else None
        with self._decoding("tenants"):
            self._head = rows.head_from(found[1:]) if found else None

    @abstractmethod
    def _among(self, column: str, values: Collection[Any]) -> tuple[str, object]:
        """Return the condition that a column has one of these values, and its parameter."""

    @abstractmethod
    def _through(self, index: str) -> str:
        """Return what follows a table's name to have it read through that index."""

    @abstractmethod
    def _add(self, table: str, batch: Sequence[Row]) -> None:
        """Insert rows that have the table's `COLUMNS`."""

    @abstractmethod
    def contents(self, holding: str = "", above: int = -1) -> Iterator[tuple[int, str]]:
        """Yield the number and the whole content of each record after `above` that may hold a text."""

    def head(self) -> TenantHead | None:
        """Return the tenant's state, or None if it has never written."""
        return self._head

    def records(self, selection: Selection) -> Iterator[Record]:
        """Yield the records that a selection names."""
        if any(keys is not None and not len(keys) for keys in (selection.numbers, selection.ids, selection.positions)):
            return iter(())
        index, conditions = self._plan(selection)
        sql = f"""{self._select_records(rows.RECORD, index)} {"".join(f" AND {condition}" for condition in conditions)}
                  ORDER BY r.number {"DESC" if selection.newest_first else ""}
                  {f"LIMIT {int(selection.limit)}" if selection.limit else ""}"""
        read = self._db.run if selection.limit else self._db.rows
        return map(rows.record_from, read(sql, self._tenant, *conditions.values()))

    def salted(self) -> Iterator[tuple[int, Record | None, bytes]]:
        """Yield every record with its number and its salt, for the audit."""
        for row in self._db.rows(f"{self._select_records(f'c.salt, {rows.RECORD}')} ORDER BY r.number", self._tenant):
            try:
                yield row[1], rows.record_from(row[1:]), row[0] or b""
            except (ValueError, TypeError, AttributeError, OverflowError):
                yield row[1], None, b""

    def has_stray_content(self) -> bool:
        """Tell whether there is content that belongs to no record."""
        sql = "SELECT content FROM contents WHERE tenant = ? EXCEPT SELECT content FROM records WHERE tenant = ?"
        return bool(self._db.run(f"{sql} LIMIT 1", self._tenant, self._tenant))

    def states(self, after: int) -> list[StateRow]:
        """Return the state of each record that had it set after that entry."""
        sql = f"""SELECT number, status, until, pinned FROM records {self._through("records_by_restated")}
                  WHERE tenant = ? AND restated > ?"""
        return self._db.run(sql, self._tenant, after)

    def links(self, numbers: Collection[int] | None = None, relation: Relation | None = None) -> list[Link]:
        """Return the links with an end at one of these records, or all links."""
        if numbers is not None and not len(numbers):
            return []
        select = f"SELECT {COLUMNS['links']} FROM links"
        if numbers is None:
            found = self._db.run(f"{select} WHERE tenant = ?", self._tenant)
        else:
            (from_them, listed), (to_them, _) = self._among("source", numbers), self._among("target", numbers)
            sql = f"""{select} WHERE tenant = ? AND {from_them} UNION ALL
                      {select} {self._through("links_by_target")} WHERE tenant = ? AND {to_them}"""
            found = self._db.run(sql, *[self._tenant, listed] * 2)
        return [Link(*row) for row in sorted({row for row in found if relation in (None, row[1])})]

    def lineage(self, number: int, *, later: bool) -> list[int]:
        """Return all that replaced this record, or without `later` all that it replaced."""
        here, there, index = ("target", "source", "links_by_target") if later else ("source", "target", "")
        sql = f"""WITH RECURSIVE line (number) AS (
                      SELECT CAST(? AS bigint) UNION SELECT {there} FROM line CROSS JOIN links {self._through(index)}
                      WHERE {here} = number AND tenant = ? AND relation = 'replaces'
                  ) SELECT number FROM line"""
        return [found for (found,) in self._db.run(sql, int(number), self._tenant) if found != number]

    def entries(
        self, after: int = 0, ops: Collection[str] | None = None, numbers: Collection[int] | None = None
    ) -> Iterator[Entry]:
        """Yield the audit entries after that one, for these operations and records or for all."""
        where = f"{self._through('entries_by_op')} WHERE op != 'store' AND" if ops and "store" not in ops else "WHERE"
        among = dict(self._among(name, v) for name, v in (("op", ops), ("number", numbers)) if v is not None)
        sql = f"""SELECT {COLUMNS["entries"]} FROM entries {where} tenant = ? AND seq > ?
                  {"".join(f" AND {condition}" for condition in among)} ORDER BY seq"""
        return map(rows.entry_from, self._db.rows(sql, self._tenant, after, *among.values()))

    def blocks(self, after: int = -1, first: Collection[int] | None = None) -> Iterator[Block]:
        """Yield the index blocks that were written after that revision, or that begin at these records."""
        return (Block(first, size, *data) for first, size, _, *data in self._block_rows(after, first))

    def last_blocks(self) -> list[tuple[int, int]]:
        """Return the first number and the size of the last few blocks, in order."""
        sql = "SELECT first, size FROM blocks WHERE tenant = ? ORDER BY first DESC LIMIT 16"
        return self._db.run(sql, self._tenant)[::-1]

    def projects(self) -> list[Project]:
        """Return the rows of the tenant's projects, by number."""
        sql = f"SELECT {COLUMNS['projects']} FROM projects WHERE tenant = ? ORDER BY number"
        with self._decoding("projects"):
            return [
                Project(number=number, name=name, enabled=bool(enabled), identity=dict(json.loads(identity)))
                for number, name, enabled, identity in self._db.run(sql, self._tenant)
            ]

    def threads(self, digest: bytes | None = None) -> list[RecordThread]:
        """Return the thread with that digest, or else every file that is being kept in sync."""
        sql = f"SELECT {COLUMNS['threads']} FROM threads WHERE tenant = ? AND"
        if digest is None:
            return [RecordThread(*row) for row in self._db.run(f"{sql} stamp IS NOT NULL", self._tenant)]
        return [RecordThread(*row) for row in self._db.run(f"{sql} digest = ?", self._tenant, digest)]

    def key_values(self, kind: str | None = None, key: str | None = None) -> list[KeyValue]:
        """Return the key-value entries that have not expired."""
        wanted = {name: value for name, value in (("kind", kind), ("key", key)) if value is not None}
        sql = f"""SELECT kind, key, value, expires_at FROM slips WHERE tenant = ? AND coalesce(expires_at > ?, true)
                  {" ".join(f"AND {name} = ?" for name in wanted)} ORDER BY kind, key"""
        found = self._db.run(sql, self._name, to_ticks(datetime.now(UTC)), *wanted.values())
        with self._decoding("slips"):
            return [KeyValue(kind, key, json.loads(data), end and from_ticks(end)) for kind, key, data, end in found]

    def drop_key_value(self, kind: str, key: str) -> None:
        """Delete a key-value entry, if it is there."""
        self._db.run("DELETE FROM slips WHERE tenant = ? AND kind = ? AND key = ?", self._name, kind, key)

    def apply(self, changes: Sequence[tuple[Change, Entry]]) -> None:
        """Write each change with its audit entry."""
        for _, run in groupby(changes, lambda pair: type(pair[0])):
            inserted, erased = [], []
            for change, entry in run:
                match change:
                    case Insert(record, salt):
                        inserted.append(rows.row_of_record(record, salt, entry.seq))
                    case SetState(record, _):
                        self._update(record, rows.STATE, *rows.state_of(record), entry.seq)
                    case Erase(record):
                        values = *rows.fixed_of(record), *rows.state_of(record), entry.seq
                        erased.append((record.number, self._update(record, f"{rows.FIXED}, {rows.STATE}", *values)))
                    case AddLink(link) | RemoveLink(link):
                        sql = "DELETE FROM links WHERE tenant = ? AND source = ? AND relation = ? AND target = ?"
                        self._db.run(sql, self._tenant, link.source, link.relation, link.target)
                        if isinstance(change, AddLink):
                            self._add("links", [(link.source, link.relation, link.target, link.reason)])
            if inserted:
                self._add("records", inserted)
            if erased:
                self._blank(dict(erased))
        self._add("entries", [rows.row_of_entry(entry) for _, entry in changes])

    def put(self, value: TenantHead | Project | Block | KeyValue) -> None:
        """Store a tenant's state, a project, an index block or a key-value entry."""
        match value:
            case TenantHead():
                self._put_head(value)
            case Project():
                self._db.run("DELETE FROM projects WHERE tenant = ? AND number = ?", self._tenant, value.number)
                self._add("projects", [(value.number, value.name, int(value.enabled), json.dumps(value.identity))])
            case Block(first, size, words, vectors):
                sql = "DELETE FROM blocks WHERE tenant = ? AND first >= ? AND first < ?"
                self._db.run(sql, self._tenant, first, first + size)
                self._add("blocks", [(first, size, self._head.revision if self._head else 0, words, vectors)])
            case KeyValue(kind, key, data, end):
                sql = f"DELETE FROM slips {self._through('slips_by_expiry')} WHERE tenant = ? AND expires_at <= ?"
                self._db.run(sql, self._name, to_ticks(datetime.now(UTC)))
                sql = f"""INSERT INTO slips VALUES ({slots(5)}) ON CONFLICT (tenant, kind, key)
                          DO UPDATE SET value = excluded.value, expires_at = excluded.expires_at"""
                self._db.run(sql, self._name, kind, key, json.dumps(data), end and to_ticks(end))

    def put_thread(self, digest: bytes, stamp: str | None) -> RecordThread:
        """Create the thread with that digest or set its stamp, and return it."""
        sql = """INSERT INTO threads
                 VALUES (?, (SELECT coalesce(max(number), 0) + 1 FROM threads WHERE tenant = ?), ?, ?)
                 ON CONFLICT (tenant, digest) DO UPDATE SET stamp = excluded.stamp RETURNING number"""
        return RecordThread(self._db.run(sql, self._tenant, self._tenant, digest, stamp)[0][0], digest, stamp)

    def dump(self) -> Iterator[tuple[str, list[Row]]]:
        """Yield all of the tenant but its key-value entries, in batches that every database gives alike."""
        if self._head is None:
            return
        yield "tenants", [rows.row_of_head(replace(self._head, unscrubbed=False))]  # a copy has no old bytes
        for table, columns in COLUMNS.items():
            if table == "blocks":
                yield from ((table, [row]) for row in self._block_rows(-1, None))
                continue
            sql = f"SELECT {columns} FROM {table} WHERE tenant = ? ORDER BY {'1, 2, 3' if table == 'links' else 1}"
            if table == "records":
                both = f"{_qualified('r', columns)}, {_qualified('c', rows.CONTENT)}"
                sql = f"{self._select_records(both)} ORDER BY 1"
            found = self._db.rows(sql, self._tenant)
            while batch := list(islice(found, _BATCH)):
                yield table, batch

    def load(self, table: str, batch: Sequence[Row]) -> None:
        """Insert one batch of another store's `dump`."""
        if table == "tenants":
            self._put_head(rows.head_from(batch[0]))
        else:
            self._add(table, batch)

    def _put_head(self, head: TenantHead) -> None:
        """Insert or update the tenant's own row."""
        row = rows.row_of_head(head)
        if self._tenant is None:
            sql = f"INSERT INTO tenants (name, {rows.HEAD}) VALUES (?, {slots(len(row))}) RETURNING tenant"
            self._tenant = self._db.run(sql, self._name, *row)[0][0]
        else:
            self._db.run(f"UPDATE tenants SET ({rows.HEAD}) = ({slots(len(row))}) WHERE tenant = ?", *row, self._tenant)
        self._head = head

    def _update(self, record: Record, columns: str, *values: object) -> int:
        """Set these columns of a record, and return the key of its content's row."""
        sql = (
            f"UPDATE records SET ({columns}) = ({slots(len(values))}) WHERE tenant = ? AND number = ? RETURNING content"
        )
        return next((int(content) for (content,) in self._db.run(sql, *values, self._tenant, record.number)), -1)

    def _blank(self, contents: dict[int, int]) -> None:
        """Set to NULL all the content of these records, given the key of each one's row by its number."""
        among, listed = self._among("content", contents.values())
        blanks = ", ".join(f"{name} = NULL" for name in rows.CONTENT.split(", "))
        self._db.run(f"UPDATE contents SET {blanks} WHERE {among} AND tenant = ?", listed, self._tenant)

    def _block_rows(self, after: int, first: Collection[int] | None) -> Iterator[Row]:
        """Yield the rows of the blocks that were written after that revision, or that begin at these records."""
        if first is None:
            sql = f"SELECT first FROM blocks {self._through('blocks_by_revision')} WHERE tenant = ? AND revision > ?"
            first = [number for (number,) in self._db.run(sql, self._tenant, after)]
        for number in sorted(first):  # one by one, since sorting the rows would hold them all in memory
            sql = f"SELECT {COLUMNS['blocks']} FROM blocks WHERE tenant = ? AND first = ?"
            yield from self._db.run(sql, self._tenant, number)

    def _select_records(self, columns: str, index: str = "") -> str:
        """Return the start of a query of the tenant's records, joined to their content and project."""
        return f"""SELECT {columns} FROM records r {self._through(index)} {self._CONTENTS}
                   LEFT JOIN projects p ON p.tenant = r.tenant AND p.number = r.scope WHERE r.tenant = ?"""

    def _plan(self, s: Selection) -> tuple[str, dict[str, object]]:
        """Return the index to use for a selection, and each condition with its parameter."""
        among = {
            "number": s.numbers,
            "id": s.ids,
            "position": s.positions,
            "scope": s.scopes,
            "form": s.forms,
            "kind": s.kinds,
            "status": s.statuses,
        }
        conditions = dict(self._among(f"r.{name}", values) for name, values in among.items() if values is not None)
        bounds = {
            "r.thread > 0 AND r.thread = ?": s.thread,
            "r.number > ?": s.above,
            "r.number < ?": s.below,
            "r.at < ?": s.said_before and to_ticks(s.said_before),
        }
        conditions |= {condition: value for condition, value in bounds.items() if value is not None}
        if s.numbers is not None:
            return "", conditions
        if s.ids is not None:
            return "records_by_id", conditions
        if s.positions is not None:
            return "records_by_position", conditions
        if s.thread is not None:
            return "records_by_thread", conditions
        if s.forms is not None and not {"turn", "passage"} & set(s.forms):
            return "records_by_form", conditions | {"r.form != 'turn' AND r.form != 'passage' AND ?": True}
        return "", conditions

    @contextmanager
    def _decoding(self, table: str) -> Iterator[None]:
        """Turn a failure to decode a table's rows into a `StoreFormatError`."""
        try:
            yield
        except (ValueError, TypeError, OverflowError) as error:
            remedy = "Move it aside, then run `stet restore` with a backup."
            raise StoreFormatError(f"{self._db.location} has an edited or damaged row in {table}. {remedy}") from error


def slots(count: int) -> str:
    """Return so many placeholders, parted by commas."""
    return ", ".join("?" * count)


def _qualified(table: str, columns: str) -> str:
    """Return a list of columns with the table's name before each."""
    return ", ".join(f"{table}.{name}" for name in columns.split(", "))
