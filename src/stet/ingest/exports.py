"""The records that other memory tools export: mem0's, Zep's, and those of the MCP reference memory server."""

from collections.abc import Iterator
from datetime import UTC, datetime

from stet.errors import InvalidInputError
from stet.ingest import columns
from stet.ingest.items import Item, Omission, Row, label
from stet.ingest.times import moment


def mem0(row: Row) -> Iterator[Item | Omission]:
    if "memory" not in row and {"source", "relationship"} <= row.keys():
        yield _relation(row["source"], row["relationship"], row.get("target") or row.get("destination"))
        return
    origin = {name: row.get(name) for name in ("agent_id", "run_id", "attributed_to")}
    yield Item(
        text=required(row, "memory"), ref=label(row.get("id")), speaker=label(row.get("actor_id")),
        at=moment(row.get("updated_at") or row.get("created_at")), subjects=_named(row.get("user_id")),
        tags=columns.labels_of(row.get("categories")), expires_at=moment(row.get("expiration_date")),
        meta=columns.extras(origin | (columns.extras(row.get("metadata")) or {})),
    )  # fmt: skip


def zep(row: Row) -> Iterator[Item | Omission]:
    """Edges, nodes, episodes and messages, as the API or the Python client spells them."""
    ref, made = label(row.get("uuid") or row.get("uuid_")), moment(row.get("reference_time") or row.get("created_at"))
    if "fact" in row:
        now = datetime.now(UTC)
        invalid, expired = moment(row.get("invalid_at")), moment(row.get("expired_at"))
        ended = invalid if invalid and invalid <= now else expired
        valid = moment(row.get("valid_at"))
        yield Item(
            text=required(row, "fact"), ref=ref, at=valid if valid and valid <= now else made, retired=bool(ended),
            until=ended, expires_at=None if ended else invalid,
        )  # fmt: skip
    elif "content" not in row and (name := label(row.get("name"))):
        if summary := label(row.get("summary")):
            yield Item(text=_about(name, summary), ref=ref, at=made, kind="entity", subjects=(name,))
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
        yield columns.item_of(fields, moment)


def mcp_memory(row: Row) -> Iterator[Item | Omission]:
    """An observation seldom names its entity, and could not be recalled without it."""
    if "relationType" in row:
        yield _relation(row.get("from"), row["relationType"], row.get("to"))
        return
    name, sort, observations = required(row, "name"), label(row.get("entityType")), row.get("observations") or []
    if not isinstance(observations, list) or not all(isinstance(text, str) for text in observations):
        raise InvalidInputError("The entity's observations are not a list of texts. Mend it.")
    for text in [text.strip() for text in observations if text.strip()] or filter(None, [sort]):
        yield Item(text=_about(name, text), subjects=(name,), tags=_named(sort), together=True)


def required(row: Row, name: str) -> str:
    if not isinstance(value := row.get(name), str) or not value.strip():
        raise InvalidInputError(f"The record has no `{name}`. Mend it, or name the file's format with --from.")
    return value.strip()


def _relation(*parts: object) -> Item:
    source, relation, target = map(label, parts)
    if not (source and relation and target):
        raise InvalidInputError("The relation lacks its name or one of its ends. Mend it.")
    return Item(text=f"{source} {relation.replace('_', ' ')} {target}", subjects=(source, target), together=True)


def _about(name: str, text: str) -> str:
    return text if f" {name.casefold()} " in f" {text.casefold()} " else f"{name}: {text}"


def _named(value: object) -> tuple[str, ...]:
    return (name,) if (name := label(value)) else ()
