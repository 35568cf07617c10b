"""Reads the stores of other memory tools, without changing a byte of them."""

import json
import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from typing import Any

from stet.errors import InvalidInputError, MissingExtraError
from stet.ingest.files import refusing
from stet.ingest.inputs import Input
from stet.ingest.readers import columns
from stet.ingest.readers.tool_exports import required
from stet.ingest.source_records import Omission, Row, SourceRecord, inner, label, valid_from
from stet.ingest.times import moment
from stet.model.records import Role

SQLITE = b"SQLite format 3\0"
_TELLING = {
    "midas": ("memories", "superseded_by"),
    "inspeximus": ("records", "doc"),
    "fidelis": ("embedding_metadata", "key"),
}
_QUERIES = {
    "midas": "SELECT * FROM memories ORDER BY created_at",
    "inspeximus": "SELECT doc FROM records ORDER BY ord",
    "fidelis": """SELECT embedding_id, created_at, key, coalesce(string_value, int_value, float_value) AS value
                  FROM embeddings e JOIN embedding_metadata m USING (id) ORDER BY e.id""",
}


def owner(input: Input) -> str | None:
    """Return the name of the tool whose SQLite file this is, or `None` if it is unknown."""
    with _database(input) as db:
        sql = """SELECT 1 FROM sqlite_master t, pragma_table_info(t.name) c
                 WHERE t.type = 'table' AND t.name = ? AND c.name = ?"""
        return next((name for name, telling in _TELLING.items() if db.execute(sql, telling).fetchone()), None)


def sqlite_rows(input: Input, tool: str) -> Iterator[Row]:
    """Yield a row for each memory in a tool's SQLite file."""
    if owner(input) != tool:
        raise InvalidInputError(f"{input.name} is not a store of {tool}. Leave out --from, or name another format.")
    with _database(input) as db:
        rows = map(dict, db.execute(_QUERIES[tool]))
        if tool != "fidelis":
            yield from rows
        for (id, added), fields in groupby(rows, lambda row: (row["embedding_id"], row["created_at"])):
            yield {field["key"]: field["value"] for field in fields} | {"id": id, "added": f"{added}Z"}


def lancedb_rows(input: Input) -> Iterator[Row]:
    """Yield the rows of a LanceDB table, without their vectors."""
    try:
        import lancedb
    except ImportError as error:
        raise MissingExtraError.of("Reading a LanceDB table", "lancedb") from error
    path = Path(input.name)
    try:
        table = lancedb.connect(path.parent).open_table(path.stem)
        names = [name for name in table.schema.names if name != "vector"]
        for batch in table.search().select(names).limit(None).to_batches(1024):
            yield from batch.to_pylist()
    except (OSError, ValueError, RuntimeError) as error:
        raise InvalidInputError(f"Cannot read {input.name}: {error!s:.200}. Check that LanceDB opens it.") from error


def midas(row: Row) -> Iterator[SourceRecord | Omission]:
    """Yield the record for one of Midas's rows.

    Who confirmed it there is kept in `meta`, and counts for nothing here.
    """
    meta, kind, grade = _decoded(row.get("metadata_json") or "{}"), row.get("kind"), row.get("importance", 0)
    is_turn = kind == "chat" and not row.get("superseded_by")
    role: Role = "assistant" if meta.get("role") == "assistant" else "user"
    yield SourceRecord(
        text=required(row, "content"), role=role if is_turn else None,
        speaker=label(row.get("actor")), at=moment(row.get("created_at")), ref=label(row.get("id")),
        conversation=label(meta.get("session")) or "midas" if is_turn else None, source=label(row.get("source")),
        kind=None if kind == "note" else columns.kind_of(kind), importance=grade / 5 if grade in range(1, 6) else None,
        project=label(meta.get("project") or meta.get("namespace")), folder=label(inner(meta, "origin", "cwd")),
        retired=bool(row.get("superseded_by")), until=moment(meta.get("superseded_at")),
        successor=label(row.get("superseded_by")), meta=columns.extras(meta | {"provenance": row.get("provenance")}),
    )  # fmt: skip


def inspeximus(row: Row) -> Iterator[SourceRecord | Omission]:
    """Yield the record for one row of Inspeximus, or an omission if that store had not accepted it."""
    row = _decoded(row["doc"]) if "doc" in row else row
    meta, is_retired = row.get("meta"), row.get("status") == "superseded"
    if (
        row.get("status") not in ("active", "superseded", None)
        or inner(meta, "echo_blocked")
        or inner(meta, "quarantined")
    ):
        yield Omission("records that their own store had not accepted")
        return
    item = SourceRecord(
        text=required(row, "text"), ref=label(row.get("id")), at=moment(row.get("ts")),
        key=label(row.get("key")), tags=columns.labels_of(row.get("tags")),
        subjects=columns.labels_of([inner(meta, "uid")]),
        project=label(inner(meta, "project")), source=label(inner(row, "source", "doc")), retired=is_retired,
        until=moment(row.get("invalidated_at") or row.get("superseded_ts")) if is_retired else None,
        successor=label(inner(meta, "superseded_by_toggle")), meta=columns.extras({"tenant": row.get("tenant")}),
    )  # fmt: skip
    yield valid_from(item, moment(row.get("valid_from")))


def lancedb(row: Row) -> Iterator[SourceRecord | Omission]:
    """Yield the record for one row of a LanceDB table."""
    fields = {
        name: row.get(name) for name in ("id", "content", "session_id", "created_at", "user_id", "tags", "platform")
    }
    role = row.get("role") if row.get("kind") == "turn" else None
    yield columns.item_of(fields | {"role": role, "kind": row.get("category")})


def fidelis(row: Row) -> Iterator[SourceRecord | Omission]:
    """Yield the record for one row of Fidelis, which keeps the text beside its vector.

    A whole session becomes a turn.
    """
    if "entity_type" in row:
        yield Omission("names in mem0's index of entities")
        return
    at = next((row[name] for name in ("updated_at", "created_at", "start_ts") if row.get(name)), row.get("added"))
    item = SourceRecord(
        text=required(row, "data" if "data" in row else "chroma:document"), ref=label(row.get("id")), at=moment(at),
        source=label(row.get("source")), meta=columns.extras({"user_id": row.get("user_id")}),
        subjects=columns.labels_of([row.get("user_id")]), speaker=label(row.get("agent_id")),
    )  # fmt: skip
    is_session = row.get("mem_type") == "session"
    yield replace(item, role="user", conversation=label(row.get("session_id"))) if is_session else item


def _decoded(text: Any) -> Row:
    try:
        return dict(json.loads(text))
    except (ValueError, TypeError, RecursionError):
        raise InvalidInputError("The record's JSON is damaged. Mend it in its own tool.") from None


@contextmanager
def _database(input: Input) -> Iterator[sqlite3.Connection]:
    """Open a SQLite file without writing to it.

    Even a reader writes beside one that has a log, so that is read from a temporary copy.
    """
    with refusing(input.name), ExitStack() as stack:
        if not (path := input.path):
            raise ValueError("a database cannot be read within an archive. Unpack it")
        logs = [log for log in (Path(f"{path}-wal"), Path(f"{path}-journal")) if log.is_file() and log.stat().st_size]
        if logs:
            folder = stack.enter_context(tempfile.TemporaryDirectory(prefix="stet-"))
            path, *_ = (Path(shutil.copyfile(file, Path(folder, file.name))) for file in (path, *logs))
        try:
            db = stack.enter_context(closing(sqlite3.connect(f"{path.as_uri()}?immutable={int(not logs)}", uri=True)))
            db.row_factory, db.text_factory = sqlite3.Row, lambda data: data.decode(errors="replace")
            yield db
        except sqlite3.Error as error:
            raise ValueError(
                f"the database is damaged, or of another version ({error}). Check it in its own tool"
            ) from error
