"""Reads a row whose fields go by any of their usual names, as in a CSV or JSONL file of someone's own making."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from typing import Any, get_args

from stet.errors import InvalidInputError
from stet.ingest.front_matter import entries
from stet.ingest.source_records import HARNESS, TOOLS, Omission, Row, SourceRecord, label, parts_of, valid_from
from stet.ingest.times import moment
from stet.model.records import Kind
from stet.text import lexicon
from stet.text.host_markup import unwrapped

When = Callable[[Any], datetime | None]
NAMES: dict[str, list[str]] = lexicon.load("columns")["names"]
_MEANINGS = {name: (field, rank) for field, names in NAMES.items() for rank, name in enumerate(names)}
_ROLES: dict[str, Any] = {name: role for role, names in lexicon.load("columns")["roles"].items() for name in names}
_WHOSE: dict[str, list[str]] = lexicon.load("columns")["whose"]
_LONGEST_EXTRA = 1000


def meaning(name: str) -> str | None:
    """Return the field that a column's name stands for, such as `text` or `at`, or `None` if it is unknown."""
    return _ranked(name)[0]


@lru_cache(maxsize=256)
def _ranked(name: str) -> tuple[str | None, int]:
    return _MEANINGS.get(_plain(name), (None, 0))


def _plain(name: str) -> str:
    return "".join(filter(str.isalnum, name.partition("(")[0].lower()))


def fields_of(row: Row) -> tuple[Row, Row]:
    """Return a row's known fields by their meaning, and the rest by their own names."""
    known, rest = Row(), Row()
    for name in sorted((name for name, value in row.items() if value not in (None, "")), key=lambda n: _ranked(n)[1]):
        if (field := meaning(name)) and field not in known:
            known[field] = row[name]
        elif field == "at" and name.lower() == "time" and isinstance(known["at"], str) and ":" not in known["at"]:
            known["at"] += f" {row[name]}"
        else:
            rest[name] = row[name]
    return known, rest


def item_of(row: Row, when: When = moment) -> SourceRecord | Omission:
    """Return a row as a record: a turn if it has a role or a speaker in a conversation, and otherwise a statement.

    Fields that mean nothing here are kept in `meta`.
    """
    known, rest = fields_of(row)
    speaker, conversation = label(known.get("speaker")), label(known.get("conversation"))
    named = (label(known.get("role")) or "").lower()
    role: Any = _ROLES.get(named or (speaker or "").lower()) or (
        "user" if conversation and (speaker or named) else None
    )
    if role in ("tool", "system"):
        return TOOLS if role == "tool" else HARNESS
    given = known.get("text")
    said = "\n\n".join(parts_of(label(given) if isinstance(given, int) else given))
    if not said.strip():
        if role and "tool_calls" in row:
            return TOOLS
        raise InvalidInputError(
            f"The record has no text. Give it a field named one of: {', '.join(NAMES['text'][:4])}."
        )
    if not (text := unwrapped(said) if role else said.strip()):
        return HARNESS
    if role and not speaker:
        speaker = label(rest.pop("name", None)) or (None if named in _ROLES else label(known.get("role")))
    rest |= {name: known[name] for name in ("kind", "status") if name in known and not kind_of(known[name])}
    rest |= {"role": known["role"]} if named and not role else {}
    rest |= {"title": known["heading"]} if role and "heading" in known else {}
    meta, at = known["meta"] if isinstance(known.get("meta"), dict) else {}, when(known.get("at"))
    nested = fields_of(meta)[0]
    with suppress(InvalidInputError):
        at = at or when(nested.get("at"))
    item = SourceRecord(
        text=text, role=role, speaker=None if (speaker or "").lower() in _ROLES else speaker, at=at,
        conversation=conversation, ref=label(known.get("ref")), key=None if role else label(known.get("key")),
        kind=kind_of(known.get("kind")), tags=labels_of(known.get("tags")), subjects=labels_of(known.get("subjects")),
        project=label(known.get("project")), source=label(known.get("source")),
        expires_at=when(known.get("expires_at")), importance=_share(known.get("importance")),
        retired=str(known.get("status")).lower() == "superseded", meta=extras(rest | meta),
        heading=None if role else label(known.get("heading")),
    )  # fmt: skip
    return item if role else valid_from(_attributed(item, nested, rest | meta), when(known.get("valid_from")))


def _attributed(statement: SourceRecord, nested: Row, others: Row) -> SourceRecord:
    """Return a statement with whom it is about and who noted it, if only its other fields say so."""
    by_name = {_plain(name): value for name, value in others.items()}

    def first(names: list[str]) -> str | None:
        return next(filter(None, (label(by_name.get(name)) for name in names)), None)

    person = first(_WHOSE["person"])
    subjects = statement.subjects or labels_of(nested.get("subjects")) or labels_of([person])
    return replace(statement, subjects=subjects, speaker=statement.speaker or first(_WHOSE["agent"]))


def kind_of(value: Any) -> Kind | None:
    """Return the kind of memory that a value names, or `None` if it names none."""
    return next((kind for kind in get_args(Kind) if kind == str(value).lower()), None)


def labels_of(value: Any) -> tuple[str, ...]:
    """Return the labels in a list, or in a text that lists them."""
    values = value if isinstance(value, list) else entries(label(value) or "")
    return tuple(name for name in map(label, values) if name)


def extras(fields: Any) -> Row | None:
    """Return the short, plain values among a row's other fields, or `None`.

    Vectors and whole documents are left out.
    """
    kept = {
        name: value
        for name, value in (fields.items() if isinstance(fields, dict) else ())
        if isinstance(value, str | int | float) and value == value and 0 < len(str(value)) <= _LONGEST_EXTRA
    }
    return kept or None


def _share(value: Any) -> float | None:
    """Return an importance between 0 and 1, or `None`.

    Other scales cannot be told apart, and are left to Stet's estimate.
    """
    with suppress(ValueError):
        share = float(str(value).replace(",", "."))
        return share if 0 < share < 1 else None
    return None
