"""Reads the records that other memory tools export: mem0's, Zep's, and those of the MCP reference memory server."""

import re
from collections.abc import Iterator
from datetime import UTC, datetime

from stet.errors import InvalidInputError
from stet.ingest.readers import columns
from stet.ingest.source_records import Omission, Row, SourceRecord, label, valid_from
from stet.ingest.times import moment

_READ_OF_MEM0 = ("memory", "updated_at", "actor_id", "hash", "role")  # a role does not make its memory a turn


def mem0(row: Row, when: columns.When) -> Iterator[SourceRecord | Omission]:
    """Yield the record for one of mem0's memories or relations.

    A file of someone's own may have `id` and `memory` too, so the other fields are read as in one of those.
    """
    if "memory" not in row and {"source", "relationship"} <= row.keys():
        yield _relation(row["source"], row["relationship"], row.get("target") or row.get("destination"))
        return
    own = {"text": required(row, "memory"), "at": row.get("updated_at"), "speaker": row.get("actor_id")}
    others = {name: value for name, value in row.items() if name not in _READ_OF_MEM0}
    yield columns.item_of(others | {name: value for name, value in own.items() if value}, when)


def zep(row: Row) -> Iterator[SourceRecord | Omission]:
    """Yield the record for one of Zep's edges, nodes, episodes or messages, from its API or its Python client."""
    ref, made = label(row.get("uuid") or row.get("uuid_")), moment(row.get("reference_time") or row.get("created_at"))
    if "fact" in row:
        now = datetime.now(UTC)
        invalid, expired = moment(row.get("invalid_at")), moment(row.get("expired_at"))
        ended = invalid if invalid and invalid <= now else expired
        fact = SourceRecord(
            text=required(row, "fact"), ref=ref, at=made, retired=bool(ended), until=ended,
            expires_at=None if ended else invalid,
        )  # fmt: skip
        yield valid_from(fact, moment(row.get("valid_at")))
    elif "content" not in row and (name := label(row.get("name"))):
        if summary := label(row.get("summary")):
            yield SourceRecord(text=_about(name, summary), ref=ref, at=made, kind="entity", subjects=(name,))
        else:
            yield Omission("entities with nothing said of them")
    elif row.get("source") == "json":
        yield Omission("episodes that are raw data")
    else:
        role, name = row.get("role_type") or row.get("role"), row.get("role_name") or row.get("name")
        fields = {
            "text": required(row, "content"), "role": role, "id": ref, "at": made, "metadata": row.get("metadata"),
            "speaker": name or (row.get("role") if row.get("role_type") else None),
            "conversation": row.get("thread_id") or row.get("thread_uuid"),
        }  # fmt: skip
        yield columns.item_of(fields)


def mcp_memory(row: Row) -> Iterator[SourceRecord | Omission]:
    """Yield a statement for a relation, or for each observation of an entity.

    The entity's name is added, since an observation seldom has it and could not be recalled without it.
    """
    if "relationType" in row:
        yield _relation(row.get("from"), row["relationType"], row.get("to"))
        return
    name, sort, observations = required(row, "name"), label(row.get("entityType")), row.get("observations") or []
    if not isinstance(observations, list) or not all(isinstance(text, str) for text in observations):
        raise InvalidInputError("The entity's observations are not a list of texts. Mend it.")
    for text in [text.strip() for text in observations if text.strip()] or filter(None, [sort]):
        yield SourceRecord(text=_about(name, text), subjects=(name,), tags=columns.labels_of([sort]), together=True)


def required(row: Row, name: str) -> str:
    """Return the text of a row's field, or raise `InvalidInputError` if it has none."""
    value = row.get(name)
    if not isinstance(value, str) or not value.strip():
        raise InvalidInputError(f"The record has no `{name}`. Mend it, or name the file's format with --from.")
    return value.strip()


def _relation(*parts: object) -> SourceRecord:
    source, relation, target = map(label, parts)
    if not (source and relation and target):
        raise InvalidInputError("The relation lacks its name or one of its ends. Mend it.")
    return SourceRecord(
        text=f"{source} {relation.replace('_', ' ')} {target}", subjects=(source, target), together=True
    )


def _about(name: str, text: str) -> str:
    """Return the text, with the entity's name before it unless it has that already."""
    is_named = re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text, re.IGNORECASE)
    return text if is_named else f"{name}: {text}"
