"""The statements of one transaction. Each names the tenant, and every value is a bound parameter."""

import json
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import Any

from stet.errors import StoreFormatError
from stet.model.ledger import Block, Change, Entry, Erase, Head, Insert, Project, Restate, Slip, Thread, Tie, Untie
from stet.model.queries import Selection
from stet.model.records import Link, Record, Relation
from stet.model.times import from_ticks, to_ticks
from stet.store import StateRow
from stet.store.sqlite import rows
from stet.store.sqlite.connection import Connection
from stet.store.sqlite.schema import PAGE_SIZE

_AMONG = "IN (SELECT value FROM json_each(?))"


class Tables:
    def __init__(self, db: Connection, tenant: str) -> None:
        self._db, self._name = db, tenant
        found = db.run(f"SELECT tenant, {rows.HEAD} FROM tenants WHERE name = ?", tenant)
        self._tenant: int | None = found[0][0] if found else None
        with self._decoding("tenants"):
            self._head = rows.head_from(found[0][1:]) if found else None

    def head(self) -> Head | None:
        return self._head

    def records(self, selection: Selection) -> Iterator[Record]:
        index, conditions = _plan(selection)
        sql = f"""SELECT {rows.RECORD} FROM records r {index} {rows.JOINS}
                  WHERE {" AND ".join(["r.tenant = ?", *conditions])}
                  ORDER BY r.number {"DESC" if selection.newest_first else ""} LIMIT {int(selection.limit or -1)}"""
        return map(rows.record_from, self._db.rows(sql, self._tenant, *conditions.values()))

    def salted(self) -> Iterator[tuple[int, Record | None, bytes]]:
        sql = f"SELECT c.salt, {rows.RECORD} FROM records r {rows.JOINS} WHERE r.tenant = ? ORDER BY r.number"
        for row in self._db.rows(sql, self._tenant):
            try:
                yield row[1], rows.record_from(row[1:]), row[0] or b""
            except (ValueError, TypeError, AttributeError, OverflowError):
                yield row[1], None, b""

    def contents(self, holding: str = "", above: int = -1) -> Iterator[tuple[int, str]]:
        whole = "concat_ws(char(10), text, key, source, conversation, ref, speaker, heading, labels)"
        labels = "(SELECT group_concat(atom, char(10)) FROM json_tree(labels))"
        sql = f"""SELECT r.number, concat_ws(char(10), {whole}, {labels})
                  FROM records r JOIN contents c USING (content, tenant) WHERE r.tenant = ? AND r.number > ?
                  AND ({whole} LIKE ? OR length({whole}) < octet_length({whole}) OR instr(labels, char(92)))"""
        return self._db.rows(sql, self._tenant, above, f"%{holding[:100].replace('%', '_')}%")

    def states(self, after: int) -> list[StateRow]:
        sql = """SELECT number, status, until, pinned FROM records INDEXED BY records_by_restated
                 WHERE tenant = ? AND restated > ?"""
        return self._db.run(sql, self._tenant, after)

    def links(self, numbers: Collection[int] | None = None, relation: Relation | None = None) -> list[Link]:
        select = "SELECT source, relation, target, reason FROM links"
        wanted = "tenant = ? AND +relation = coalesce(?, relation)"
        if numbers is None:
            found = self._db.run(f"{select} WHERE {wanted}", self._tenant, relation)
        else:
            sql = f"""{select} WHERE {wanted} AND source {_AMONG} UNION ALL
                      {select} INDEXED BY links_by_target WHERE {wanted} AND target {_AMONG}"""
            found = self._db.run(sql, *[self._tenant, relation, _listed(numbers)] * 2)
        return [Link(*row) for row in sorted(set(found))]

    def lineage(self, number: int, *, later: bool) -> list[int]:
        step = "source FROM line CROSS JOIN links INDEXED BY links_by_target ON target"
        step = step if later else "target FROM line CROSS JOIN links ON source"
        sql = f"""WITH RECURSIVE line (number) AS
                  (VALUES (?) UNION SELECT {step} = number AND tenant = ? AND +relation = 'replaces')
                  SELECT number FROM line"""
        return [found for (found,) in self._db.run(sql, int(number), self._tenant) if found != number]

    def entries(
        self, after: int = 0, ops: Collection[str] | None = None, numbers: Collection[int] | None = None
    ) -> Iterator[Entry]:
        where = "INDEXED BY entries_by_op WHERE op != 'store' AND" if ops and "store" not in ops else "WHERE"
        among = {name: _listed(values) for name, values in (("op", ops), ("number", numbers)) if values is not None}
        narrowed = " ".join(f"AND {name} {_AMONG}" for name in among)
        sql = f"""SELECT seq, at, channel, op, number, data, digest, hash FROM entries {where} tenant = ? AND seq > ?
                  {narrowed} ORDER BY seq"""
        return map(rows.entry_from, self._db.rows(sql, self._tenant, after, *among.values()))

    def blocks(self, after: int = -1, first: Collection[int] | None = None) -> Iterator[Block]:
        if first is None:
            sql = "SELECT first FROM blocks INDEXED BY blocks_by_revision WHERE tenant = ? AND revision > ?"
            first = [number for (number,) in self._db.run(sql, self._tenant, after)]
        for number in sorted(first):  # one by one, since sorting the rows would hold them all in memory
            sql = "SELECT first, size, words, vectors FROM blocks WHERE tenant = ? AND first = ?"
            yield from (Block(*row) for row in self._db.run(sql, self._tenant, number))

    def last_blocks(self) -> list[tuple[int, int]]:
        sql = "SELECT first, size FROM blocks WHERE tenant = ? ORDER BY first DESC LIMIT 16"
        return self._db.run(sql, self._tenant)[::-1]

    def projects(self) -> list[Project]:
        sql = "SELECT number, name, enabled, marks FROM projects WHERE tenant = ? ORDER BY number"
        with self._decoding("projects"):
            return [
                Project(number=number, name=name, enabled=bool(enabled), marks=dict(json.loads(marks)))
                for number, name, enabled, marks in self._db.run(sql, self._tenant)
            ]

    def threads(self, digest: bytes | None = None) -> list[Thread]:
        sql = "SELECT number, digest, stamp FROM threads WHERE tenant = ? AND"
        if digest is None:
            return [Thread(*row) for row in self._db.run(f"{sql} stamp IS NOT NULL", self._tenant)]
        return [Thread(*row) for row in self._db.run(f"{sql} digest = ?", self._tenant, digest)]

    def slips(self, kind: str | None = None, key: str | None = None) -> list[Slip]:
        if not self._db.is_writable and self._db.value("PRAGMA user_version") < 2:
            return []
        wanted = {name: value for name, value in (("kind", kind), ("key", key)) if value is not None}
        sql = f"""SELECT kind, key, value, expires_at FROM slips WHERE tenant = ? AND coalesce(expires_at > ?, 1)
                  {" ".join(f"AND {name} = ?" for name in wanted)} ORDER BY kind, key"""
        found = self._db.run(sql, self._name, to_ticks(datetime.now(UTC)), *wanted.values())
        with self._decoding("slips"):
            return [Slip(kind, key, json.loads(data), end and from_ticks(end)) for kind, key, data, end in found]

    def drop_slip(self, kind: str, key: str) -> None:
        self._db.run("DELETE FROM slips WHERE tenant = ? AND kind = ? AND key = ?", self._name, kind, key)

    def apply(self, changes: Sequence[tuple[Change, Entry]]) -> None:
        for change, entry in changes:
            match change:
                case Insert(record, salt):
                    self._insert(record, salt, entry.seq)
                case Restate(record, _):
                    self._restate(record, entry.seq)
                case Erase(record):
                    self._restate(record, entry.seq)
                    self._blank(record)
                case Tie(link):
                    sql = "INSERT OR REPLACE INTO links VALUES (?, ?, ?, ?, ?)"
                    self._db.run(sql, self._tenant, link.source, link.relation, link.target, link.reason)
                case Untie(link):
                    sql = "DELETE FROM links WHERE tenant = ? AND source = ? AND relation = ? AND target = ?"
                    self._db.run(sql, self._tenant, link.source, link.relation, link.target)
        entries = [(self._tenant, *rows.row_of_entry(entry)) for _, entry in changes]
        self._db.run_many(f"INSERT INTO entries VALUES ({_slots(9)})", entries)

    def put(self, value: Head | Project | Block | Slip) -> None:
        match value:
            case Head():
                row = rows.row_of_head(value)
                if self._tenant is None:
                    sql = f"INSERT INTO tenants (name, {rows.HEAD}) VALUES ({_slots(12)}) RETURNING tenant"
                    self._tenant = self._db.value(sql, self._name, *row)
                else:
                    sql = f"UPDATE tenants SET ({rows.HEAD}) = ({_slots(11)}) WHERE tenant = ?"
                    self._db.run(sql, *row, self._tenant)
                self._head = value
            case Project():
                sql, marks = "INSERT OR REPLACE INTO projects VALUES (?, ?, ?, ?, ?)", json.dumps(value.marks)
                self._db.run(sql, self._tenant, value.number, value.name, value.enabled, marks)
            case Block(first, size, words, vectors):
                sql = "DELETE FROM blocks WHERE tenant = ? AND first >= ? AND first < ?"
                self._db.run(sql, self._tenant, first, first + size)
                revision = self._head.revision if self._head else 0
                sql = f"INSERT INTO blocks VALUES (?, ?, ?, ?, zeroblob({PAGE_SIZE}), ?, ?)"
                self._db.run(sql, self._tenant, first, size, revision, words, vectors)
            case Slip(kind, key, data, end):
                sql = "DELETE FROM slips INDEXED BY slips_by_expiry WHERE tenant = ? AND expires_at <= ?"
                self._db.run(sql, self._name, to_ticks(datetime.now(UTC)))
                sql = f"INSERT OR REPLACE INTO slips VALUES ({_slots(5)})"
                self._db.run(sql, self._name, kind, key, json.dumps(data), end and to_ticks(end))

    def put_thread(self, digest: bytes, stamp: str | None) -> Thread:
        sql = """INSERT INTO threads
                 VALUES (?, (SELECT coalesce(max(number), 0) + 1 FROM threads WHERE tenant = ?), ?, ?)
                 ON CONFLICT (tenant, digest) DO UPDATE SET stamp = excluded.stamp RETURNING number"""
        return Thread(self._db.value(sql, self._tenant, self._tenant, digest, stamp), digest, stamp)

    @contextmanager
    def _decoding(self, table: str) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, OverflowError) as error:
            remedy = "Move it aside, then run `stet restore` with a backup."
            raise StoreFormatError(f"{self._db.path} has an edited or damaged row in {table}. {remedy}") from error

    def _insert(self, record: Record, salt: bytes, seq: int) -> None:
        self._db.run(f"INSERT INTO contents VALUES (NULL, {_slots(10)})", self._tenant, salt, *rows.content_of(record))
        restated = seq if record.status != "current" or record.until or record.pinned else None
        sql = f"INSERT INTO records VALUES (?, ?, ?, last_insert_rowid(), {_slots(19)})"
        fields = *rows.fixed_of(record), *rows.state_of(record), restated
        self._db.run(sql, self._tenant, record.number, record.id, *fields)

    def _restate(self, record: Record, seq: int) -> None:
        sql = f"""UPDATE records SET (status, until, pinned, closed, first_line, last_line, restated) = ({_slots(7)})
                  WHERE tenant = ? AND number = ?"""
        self._db.run(sql, *rows.state_of(record), seq, self._tenant, record.number)

    def _blank(self, record: Record) -> None:
        sql = f"""UPDATE records SET (scope, thread, position, form, kind, role, provenance, channel, importance,
                                      at, recorded_at, expires_at) = ({_slots(12)})
                  WHERE tenant = ? AND number = ? RETURNING content"""
        content = self._db.value(sql, *rows.fixed_of(record), self._tenant, record.number)
        sql = f"""UPDATE contents SET (salt, text, key, source, conversation, ref, speaker, heading, labels)
                  = ({_slots(9)}) WHERE content = ? AND tenant = ?"""
        self._db.run(sql, *[None] * 9, content, self._tenant)


def _plan(s: Selection) -> tuple[str, dict[str, Any]]:
    """The index to use, and each condition with its parameter. Without statistics, SQLite would scan the tenant."""
    among = {
        "number": s.numbers, "id": s.ids, "position": s.positions, "scope": s.scopes,
        "form": s.forms, "kind": s.kinds, "status": s.statuses,
    }  # fmt: skip
    conditions: dict[str, Any] = {f"r.{name} {_AMONG}": _listed(v) for name, v in among.items() if v is not None}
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
        return "INDEXED BY records_by_id", conditions
    if s.positions is not None:
        return "INDEXED BY records_by_position", conditions
    if s.thread is not None:
        return "INDEXED BY records_by_thread", conditions
    if s.forms is not None and not {"turn", "passage"} & set(s.forms):
        return "INDEXED BY records_by_form", conditions | {"r.form != 'turn' AND r.form != 'passage' AND ?": 1}
    return "", conditions


def _listed(values: Collection[Any]) -> str:
    return json.dumps([value if isinstance(value, str) else int(value) for value in values])


def _slots(count: int) -> str:
    return ", ".join("?" * count)
