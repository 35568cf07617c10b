"""Detects a file's format, and reads it in that format."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import islice, takewhile
from typing import Any

from stet.errors import InvalidInputError
from stet.ingest import times
from stet.ingest.front_matter import front_matter
from stet.ingest.inputs import CLIENTS, Input, parts_of_path
from stet.ingest.note_dates import date_of
from stet.ingest.notes import MARKDOWN, is_note
from stet.ingest.pictures import PICTURES, without_pictures
from stet.ingest.readers import aider, chats, codex, columns, rules, specstory, tool_exports, tool_stores, transcripts
from stet.ingest.readers.csv_rows import csv_rows
from stet.ingest.readers.json_rows import LISTS, Heading, Numbered, json_rows
from stet.ingest.repository import Repository
from stet.ingest.source_records import Fault, Format, Omission, ReadResult, Row, SourceRecord, inner, valid_from
from stet.ingest.times import DateOrder
from stet.model.checks import LARGEST_NOTE
from stet.model.records import HOLDS_FROM
from stet.text.passages import passages
from stet.text.secrets import cleaned

Convert = Callable[[Row], Iterable[ReadResult | None]]

_ZEP = {"fact", "summary", "role_type", "role_name", "thread_id", "thread_uuid", "source_description", "processed"}
_SIGNS: dict[Format, Callable[[Row], object]] = {
    "stet": lambda row: row.get("format") == "stet" or inner(row, "memory", "form"),
    "claude-code": lambda row: row.get("type") in ("user", "assistant") and isinstance(row.get("message"), dict),
    "codex": codex.is_rollout,
    "gemini": lambda row: {"sessionId", "projectHash"} <= row.keys() or row.get("type") == "gemini",
    "chatgpt": lambda row: "mapping" in row and row.keys() & {"current_node", "title", "create_time"},
    "claude-ai": lambda row: (
        row.keys() & {"chat_messages", "conversations_memory", "project_memories", "memory_files", "prompt_template"}
    ),
    "mcp-memory": lambda row: row.keys() & {"entityType", "relationType"},
    "inspeximus": lambda row: {"text", "mtype", "status"} <= row.keys(),
    "zep": lambda row: (
        (row.keys() & {"uuid", "uuid_"} and "created_at" in row and row.keys() & _ZEP and "text" not in row)
        or ("fact" in row and row.keys() & {"valid_at", "invalid_at", "expired_at"})
    ),
    "mem0": lambda row: {"memory", "id"} <= row.keys(),
}
_CONVERT: dict[str, Convert] = {
    "chatgpt": chats.chatgpt,
    "claude-ai": chats.claude_ai,
    "zep": tool_exports.zep,
    "mcp-memory": tool_exports.mcp_memory,
    "midas": tool_stores.midas,
    "inspeximus": tool_stores.inspeximus,
    "lancedb": tool_stores.lancedb,
    "fidelis": tool_stores.fidelis,
}
_JSON, _TABLES = (".json", ".jsonl", ".ndjson"), (".csv", ".tsv")
# In ChatGPT's export: the ratings, which have a field named `content`, and the files that were attached.
_BESIDE_CHATS = re.compile(r"[/\\](?:message_feedback\.json|file[-_][A-Za-z0-9]{22,32}-[^/\\]+)$")
_ROLLOUT = re.compile(r"[/\\]rollout-\d{4}-\d\d-\d\d[^/\\]+\.jsonl?(?:\.zst)?$")
_LARGEST_HISTORY = 500_000_000  # bytes
_ANY_ZONE = timedelta(days=1)  # a time that is no further ahead may only have been written in another zone
_DUMPS = "tool-results", "tool-outputs"
_SAMPLE = 200  # records
_UNIQUE = re.compile(r"(?=\d*[a-f])[0-9a-f]{10}|^[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-\d{12}$")


def detect(input: Input, *, is_named: bool) -> Format | None:
    """Return a file's format, or `None` if it has no known one.

    A file that the user named is looked into whatever it is called, and must be text. In a folder, its name decides.
    """
    if input.suffix == ".lance":
        return "lancedb"
    if history := _history_in(input, is_named=is_named):
        return history
    may_guess = is_named or not (_is_clients_state(input.name) or _BESIDE_CHATS.search(input.name))
    if rules.is_rule_file(input.name):
        return "rules" if may_guess else None
    if is_note(input.name) and not (is_named and input.suffix == ".txt"):
        return "notes" if may_guess else None
    if _is_database(input):
        return next((name for name in ("midas", "inspeximus", "fidelis") if name == tool_stores.owner(input)), None)
    if input.suffix in _TABLES:
        return "csv" if may_guess else None
    if not is_named and input.suffix not in _JSON:
        return None
    return _by_records(input, is_named=is_named, may_guess=may_guess)


def _history_in(input: Input, *, is_named: bool) -> Format | None:
    """Return the format of a file that its name or its opening shows to be an agent's history, and no note."""
    if _ROLLOUT.search(input.name):
        return "codex"
    if input.name.endswith(aider.NAME):
        return "aider"
    if input.suffix != ".md" or input.size > _LARGEST_HISTORY:
        return None
    *folders, own = parts_of_path(input.name)
    if not (is_named or ".specstory" in folders or specstory.NAME.match(own)):
        return None
    text = input.text(_LARGEST_HISTORY)
    return "specstory" if specstory.is_history(text) else "aider" if aider.is_history(text) else None


def _by_records(input: Input, *, is_named: bool, may_guess: bool) -> Format | None:
    """Return the format that a file's first JSON records show, or `None` if they show none."""
    sample, with_text = [], 0
    for found in islice(_flattened(json_rows(input)), _SAMPLE):
        sample.append(found if isinstance(found, Fault) else None)
        row = {} if isinstance(found, Fault) else found[1]
        if specific := _sign_of(row):
            return specific
        # A client's bookkeeping has fields of those names too.
        with_text += (
            isinstance(columns.fields_of(row)[0].get("text"), str | list) and not {"type", "sessionId"} <= row.keys()
        )
    needed = 1 / 2 if input.suffix == ".txt" else 0 if is_named else 1 / 3  # a note may quote a record
    if may_guess and with_text > needed * len(sample):
        return "jsonl"
    fault = next(filter(None, sample), None)
    if fault and is_named and input.suffix in _JSON:
        raise InvalidInputError(f"{input.name}, line {fault.line}: {fault.reason}")
    return "notes" if input.suffix == ".txt" else None


def may_be(input: Input, found: Format | None, wanted: Format) -> bool:
    """Return whether a file in a folder may be read in the `wanted` format.

    That overrides what was `found` only if it was a guess.
    """
    if wanted in ("rules", "notes"):
        return is_note(input.name)
    is_vague = found == "jsonl" or (found is None and input.suffix in _JSON)
    return is_vague and wanted in ("jsonl", "mem0", "zep", "mcp-memory")


def _sign_of(row: Row) -> Format | None:
    """Return the format whose telltale fields a row has, if any."""
    return next((name for name, is_its in _SIGNS.items() if is_its(row)), None)


def _is_clients_state(name: str) -> bool:
    """Return whether a file is a client's own state, such as tools' output, to-do lists and others' plugins."""
    folders = parts_of_path(name)[:-1]
    if CLIENTS.union(_DUMPS).isdisjoint(folders):
        return False
    within = [*takewhile(lambda folder: folder not in CLIENTS, reversed(folders))]
    if {*_DUMPS} & {*within}:
        return True
    if {"rules", "memory", "memories", "worktrees"} & {*within}:
        return False
    return bool(within) or not rules.is_rule_file(name)


def read(input: Input, format: Format, order: DateOrder | None = None) -> Iterator[ReadResult]:
    """Yield a file's records, omissions and faults.

    Each record has its source, a time, and what it will be known by.
    """
    if format == "rules":
        return _placed(rules.read(input), input)
    if format == "notes":
        return _placed(_passages(input), input)
    if format in ("specstory", "aider"):
        return _placed(_history(input, format), input)
    return _placed(_converted(_rows(input, format), _converter(input, format, order)), input)


def _history(input: Input, format: Format) -> Iterator[ReadResult]:
    """Yield the turns of a history that is kept in the repository that it is about."""
    text, path = input.text(_LARGEST_HISTORY), input.path
    folder = str(path.parent) if path and Repository.enclosing(path.parent) else None
    results = aider.read(text) if format == "aider" else specstory.read(text, parts_of_path(input.name)[-1])
    for found in results:
        yield replace(found, folder=folder) if isinstance(found, SourceRecord) else found


def _rows(input: Input, format: Format) -> Iterator[Numbered | Omission]:
    if format == "lancedb":
        return enumerate(tool_stores.lancedb_rows(input), 1)
    if format in ("midas", "fidelis") or (format == "inspeximus" and _is_database(input)):
        return enumerate(tool_stores.sqlite_rows(input, format), 1)
    if format == "csv":
        return csv_rows(input)
    return json_rows(input) if format in transcripts.READERS else _flattened(json_rows(input))


def _converter(input: Input, format: Format, order: DateOrder | None) -> Convert:
    """Return the function that turns one row of this format into records."""
    if format in transcripts.READERS:
        return transcripts.READERS[format](input.path).take

    @cache
    def order_of_file() -> DateOrder | None:
        """Return the file's order of day and month, if its clear dates, such as 25/12/2024, agree on one."""
        rows = (found[1] for found in _rows(input, format) if isinstance(found, tuple))
        orders = {times.order_in(str(columns.fields_of(row)[0].get("at"))) for row in rows} - {None}
        return orders.pop() if len(orders) == 1 else None

    def when(value: Any) -> datetime | None:
        try:
            return times.moment(value, order)
        except InvalidInputError:
            return times.moment(value, order or order_of_file())

    if format == "mem0":
        return lambda row: tool_exports.mem0(row, when)
    return _CONVERT.get(format) or (lambda row: [columns.item_of(row, when)])


def _flattened(rows: Iterable[Numbered]) -> Iterator[Numbered]:
    """Yield the rows. One that has no text but a list of rows, as a chat has its messages, is replaced by those."""
    page = Row()
    for found in rows:
        if isinstance(found, Fault) or _sign_of(found[1]):
            yield found
            continue
        line, row = found
        lists = [row[name] for name in row if name in LISTS and isinstance(row[name], list)]
        if isinstance(row, Heading):
            page = _inherited(row)
        elif lists and not isinstance(columns.fields_of(row)[0].get("text"), str):
            inner_rows = (each if isinstance(each, dict) else {"text": each} for listed in lists for each in listed)
            yield from ((line, _inherited(row) | each) for each in inner_rows)
        else:
            yield line, page | row


def _inherited(row: Row) -> Row:
    """Return what a list's owner says of its rows, under the names that count least, so that a row's own fields win."""
    known = columns.fields_of(row)[0]
    known["conversation"] = known.get("conversation") or known.get("ref")
    return {
        columns.NAMES[name][-1]: known[name]
        for name in ("conversation", "project", "subjects", "at")
        if known.get(name)
    }


def _converted(rows: Iterable[Numbered | Omission], convert: Convert) -> Iterator[ReadResult]:
    for found in rows:
        if not isinstance(found, tuple):
            yield found
            continue
        line, row = found
        try:
            for finding in filter(None, convert(row)):
                if isinstance(finding, SourceRecord):
                    finding.line = line
                yield Fault(line, finding.reason) if isinstance(finding, Fault) else finding
        except InvalidInputError as error:
            yield Fault(line, str(error))


def _passages(input: Input) -> Iterator[ReadResult]:
    """Yield the passages of a note that cannot be kept in sync, as in an archive.

    An edit elsewhere changes no passage's `ref`.
    """
    text, pictures = without_pictures(input.text(LARGEST_NOTE))
    yield from [PICTURES] * pictures
    text, masked = cleaned(text, keep_lines=True)
    is_markdown = input.suffix in MARKDOWN
    settings = front_matter(text if is_markdown else "")
    note = SourceRecord(
        text="",
        role="user",
        kind="note",
        conversation=parts_of_path(input.name)[-1],
        at=date_of(input.name, text, settings),
        tags=settings.tags,
        masked=masked,
    )
    for cut in passages(text, markdown=is_markdown):
        yield replace(note, text=cut.text, heading=cut.heading, line=cut.lines[0], ref=f"{len(cut.text)} characters")


def _placed(findings: Iterable[ReadResult], input: Input) -> Iterator[ReadResult]:
    """Yield the results, giving each record a source, a time and an identity.

    One with no id is known by its time and its length, and never by its words or its file's name.
    """
    ranks, nameless, before, modified = Counter[int](), None, 0, input.modified
    for item in findings:
        if isinstance(item, SourceRecord):
            item.text, pictures = without_pictures(item.text)
            yield from [PICTURES] * pictures
            time = item.at.isoformat() if item.at else ""
            if item.role and not (item.conversation and item.ref):
                nameless = nameless or f"imported {time or len(item.text)}"
                item.conversation = item.conversation or nameless
                place = hash((item.conversation, time))
                ranks[place] += 1
                item.ref = item.ref or f"{time}#{ranks[place]}"
            elif item.role is None and item.ref and _UNIQUE.search(item.ref):
                item.place = item.ref
            elif item.role is None:
                shape = f"{item.ref or before} {len(item.text)} {time}"
                ranks[hash(shape)] += 1
                item.place, before = f"{shape} #{ranks[hash(shape)]}", len(item.text)
            item.dated, item.at, item.source = bool(item.at), item.at or modified, item.source or input.name
        yield valid_from(item, item.at) if isinstance(item, SourceRecord) and _is_yet_to_come(item) else item


def _is_yet_to_come(item: SourceRecord) -> bool:
    is_ahead = item.at is not None and item.at > datetime.now(UTC) + _ANY_ZONE
    return is_ahead and HOLDS_FROM not in (item.meta or {})


def _is_database(input: Input) -> bool:
    with input.bytes() as file:
        return file.read(len(tool_stores.SQLITE)) == tool_stores.SQLITE
