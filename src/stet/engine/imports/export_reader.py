"""Reading the lines of Stet's own export. Each is checked and masked, since anyone may have edited the file."""

import json
import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from stet.engine.core.transaction import History
from stet.engine.write import drafting
from stet.errors import InvalidInputError
from stet.ingest.readers.json_rows import Numbered
from stet.ingest.source_records import Fault, Row
from stet.model import checks
from stet.model.changes import Project
from stet.model.file_anchors import FileAnchor
from stet.model.items import LARGEST, imported_anchor
from stet.model.records import STATE, Channel, Form, Record, Relation, Status

HEADER, END = {"format": "stet", "version": 2}, {"end": True}
LONGEST_LINE = 20 * LARGEST
"""Characters. That holds the largest value of the shelf, also if all of it is escaped."""
_READABLE = (1, 2, "1", "2")
_GIVEN = (
    "text",
    "key",
    "source",
    "conversation",
    "ref",
    "speaker",
    "tags",
    "subjects",
    "role",
    "kind",
    "provenance",
    "importance",
    "binding",
    "meta",
)
_ID = re.compile(r"[0-9a-z]{12}")
_LONGEST_REASON = 200
_CUT_SHORT = f"The export is cut short: its last line is not {json.dumps(END)}. Export again."


@dataclass(frozen=True, slots=True)
class ExportedRecord:
    """One memory of an export: the record as it was first stored, and its later states."""

    record: Record
    """As it was first stored."""
    later: History
    masked: tuple[str, ...]

    @property
    def latest(self) -> Record:
        """Return the record in its last exported state."""
        return self.record._replace(**self.later[-1][1]) if self.later else self.record


@dataclass(frozen=True, slots=True)
class ExportedLink:
    """A link, between ids."""

    source: str
    relation: Relation
    target: str
    reason: str


def parsed(rows: Iterable[Numbered]) -> Iterator[ExportedRecord | ExportedLink | Project | Fault]:
    """Yield each memory, link and project of an export, and a fault for each line that cannot be read.

    Exports may be joined end to end. A memory's line says all of its standing, so no lost line can revive it.
    """
    is_open, is_empty = False, True
    for found in rows:
        is_empty = False
        if isinstance(found, Fault):
            yield found
            continue
        line, row = found
        if row.get("format") == HEADER["format"]:
            if row.get("version") not in _READABLE:
                raise InvalidInputError(
                    f"The export has the version {row.get('version')!r:.20}, and this Stet reads "
                    f"up to {HEADER['version']}. Upgrade it."
                )
            if is_open:
                yield Fault(line, _CUT_SHORT)
        elif not is_open:
            yield Fault(line, f"What comes before this is missing: an export begins with {json.dumps(HEADER)}.")
        is_open = row != END
        if is_open and "format" not in row:
            yield _read(line, row)
    if is_empty:
        raise InvalidInputError("The file is empty. Make an export with `stet export`.")
    if is_open:
        yield Fault(None, _CUT_SHORT)


def _read(line: int, row: Row) -> ExportedRecord | ExportedLink | Project | Fault:
    """Return what one line holds, or a fault that says why it cannot be read."""
    try:
        return _item(row)
    except InvalidInputError as error:
        return Fault(line, str(error))
    except KeyError as error:
        return Fault(line, f"The record has no {error}. Mend it, or export again.")
    except (ValueError, TypeError, AttributeError, RecursionError) as error:
        return Fault(line, f"The record cannot be read ({error!s:.80}). Mend it, or export again.")


def _item(data: Mapping[str, Any]) -> ExportedRecord | ExportedLink | Project:
    """Return the memory, link or project that a decoded line describes."""
    if "link" in data:
        return _exported_link(data["link"])
    return _project(data["project"]) if "project" in data else _arrival(data["memory"])


def _arrival(data: Mapping[str, Any]) -> ExportedRecord:
    """Return an exported memory, checked and masked, with its later states."""
    times = {"at": _time(data["at"]), "expires_at": _time(data.get("expires_at"))}
    given = {name: data.get(name) for name in _GIVEN} | times
    is_noticed = data["form"] == "statement" and given["provenance"] == "noticed"
    if is_noticed:  # no caller may claim that, so it is set afterwards
        given["provenance"] = None
    draft = drafting.draft(checks.choice(data["form"], Form, "form"), given, "library", was_stored=True)
    cleaner = drafting.Redactor()
    states = [(checks.moment(_time(was["known_at"]), "known_at"), _state(was)) for was in data.get("states") or ()]
    if states and states[-1][1]["status"] != data["status"]:
        raise InvalidInputError("The memory's status is not that of the last of its `states`. Make them agree.")
    record = draft.record._replace(
        id=checked_id(data["id"]),
        text=checks.text(draft.record.text, longest=LONGEST_LINE),
        provenance="noticed" if is_noticed else draft.record.provenance,
        at=checks.moment(times["at"], "at"),
        recorded_at=checks.moment(_time(data["recorded_at"]), "recorded_at"),
        channel=checks.choice(data["channel"], Channel, "channel"),
        project=checks.label(data["project"], "project") if data.get("project") else None,
        heading=cleaner.text(checks.text(data["heading"], "heading")) if data.get("heading") else None,
        anchor=imported_anchor(data["anchor"]) if data["form"] == "item" else _anchor(data.get("anchor")),
        **(states[0][1] if states else _state(data)),
    )
    return ExportedRecord(record, states[1:], (*draft.masked, *cleaner.masked))


def _state(data: Mapping[str, Any]) -> dict[str, Any]:
    """Return the checked state fields of an exported memory."""
    if (status := checks.choice(data["status"], Status, "status")) == "erased":
        raise InvalidInputError("An export holds no erased memory. Remove the line.")
    first, last = (checks.whole(n, "line number", 1, 2**31) for n in data["lines"]) if data.get("lines") else (0, 0)
    values = status, _time(data.get("until")), _flag(data, "pinned"), _flag(data, "closed")
    return dict(zip(STATE, (*values, (first, last) if first else None), strict=True))


def _anchor(data: Mapping[str, Any] | None) -> dict[str, Any]:
    """Return the checked fields by which a statement's lines are found in its file."""
    if not data:
        return {}
    texts = {name: checks.text(data[name], name, 10_000) for name in ("path", "opening", "digest")}
    return FileAnchor(**texts, lines=checks.whole(data["lines"], "number of lines", 1, 2**31)).as_stored()


def _exported_link(data: Mapping[str, Any]) -> ExportedLink:
    """Return an exported link, checked."""
    reason = (
        drafting.Redactor().text(checks.text(data["reason"], "reason", _LONGEST_REASON)) if data.get("reason") else ""
    )
    return ExportedLink(
        checked_id(data["source"]),
        checks.choice(data["relation"], Relation, "relation"),
        checked_id(data["target"]),
        reason,
    )


def _project(data: Mapping[str, Any]) -> Project:
    """Return an exported project, checked."""
    identity = {name: mark and checks.text(mark, name, 10_000) for name, mark in (data.get("marks") or {}).items()}
    if identity and not identity["path"]:
        raise InvalidInputError("A project's path is empty. Remove its marks.")
    return Project(
        number=0, name=checks.label(data["name"], "project"), enabled=_flag(data, "enabled"), identity=identity
    )


def checked_id(value: object) -> str:
    """Return the value if it is a valid id.

    An id enters the audit chain, where nothing can be erased, so it may not be just any text.
    """
    if not isinstance(value, str) or not _ID.fullmatch(value):
        raise InvalidInputError(f"{str(value)[:40]!r} is not an id. Give twelve lower-case letters and digits.")
    return value


def _flag(data: Mapping[str, Any], name: str) -> bool:
    """Return a true-or-false field, which is false if it is absent."""
    value = data.get(name, False)
    if not isinstance(value, bool):
        raise InvalidInputError(f"`{name}` cannot be {str(value)[:40]!r}. Give true or false.")
    return value


def _time(text: str | None) -> datetime | None:
    """Return the time that an ISO text names, or None for None."""
    return None if text is None else checks.moment(datetime.fromisoformat(text), "time")
