"""An item: a program's own value, kept exactly under a key."""

import hashlib
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime
from typing import Any, NotRequired, TypedDict

from stet.errors import InvalidInputError
from stet.model import checks
from stet.model.records import Record
from stet.model.results import Hit

LARGEST = 100_000_000  # characters of JSON
_DEEPEST = 100
_UNSTORABLE = re.compile(r"\\u0000|[\ud800-\udfff]")


class NewItem(TypedDict):
    """An item to store."""

    key: str
    """A path, with `/` between its parts."""
    value: Any
    turn: NotRequired[Mapping[str, Any] | None]
    """What recall should know of it, as `add` takes it. The two are erased together."""


@dataclass(frozen=True, slots=True)
class Item:
    """A value on the shelf, with its key and its times."""

    key: str
    value: Any
    created_at: datetime
    updated_at: datetime

    @classmethod
    def of(cls, record: Record) -> "Item":
        """Return the item that a record holds."""
        return cls(key_of(record), _value_in(record.anchor), record.at, record.recorded_at)


@dataclass(frozen=True, slots=True)
class Match:
    """One result of a search of the shelf."""

    hit: Hit
    item: Item | None
    """`None` for an ordinary memory that corrects a match below it."""


def key_of(item: Record) -> str:
    """Return the key of a record whose form is "item"."""
    return str(item.anchor["key"])


def searchable_value(record: Record) -> Any:
    """Return an item's value in the shape in which an erasure searches it, or None for any other record."""
    return record.anchor.get("value")


def anchor_of(key: object, value: object) -> dict[str, Any]:
    """Return the fields in which an item's key and value are stored.

    A value that no database holds as it is goes in escaped, beside a likeness in which an erasure can search.
    """
    try:
        text = json.dumps(value, ensure_ascii=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise InvalidInputError(f"An item cannot be stored ({error!s:.80}). Give plain JSON values.") from None
    if len(text) > LARGEST:
        raise InvalidInputError(f"An item has {len(text):,} characters as JSON. Cut it to {LARGEST:,} or fewer.")
    oddities: list[str] = []
    plain = json.loads(text, parse_constant=oddities.append)
    if oddities or _UNSTORABLE.search(text) or checks.is_deeper(plain, _DEEPEST):
        return {"key": checks.label(key, "key"), "value": _UNSTORABLE.sub(" ", text), "escaped": json.dumps(value)}
    return {"key": checks.label(key, "key"), "value": plain}


def imported_anchor(data: Mapping[str, Any]) -> dict[str, Any]:
    """Return an exported item's key and value, checked again."""
    return anchor_of(data["key"], _value_in(data))


def tags_of(key: str) -> tuple[str, ...]:
    """Return the tags by which the index finds an item: one for its key, and one for each folder above it."""
    return key_tag(key), folder_tag(""), *(folder_tag(key[: slash.end()]) for slash in re.finditer("/", key))


def key_tag(key: str) -> str:
    """Return the tag of the item under a key."""
    return _digest(f"key {key}")


def folder_tag(folder: str) -> str:
    """Return the tag of every item in a folder, at any depth."""
    return _digest(f"folder {folder.removesuffix('/')}")


def _digest(name: str) -> str:
    """Return a name's hash, to be used as a tag. Tags ignore case and accents, and keys must not."""
    return hashlib.sha256(name.encode()).hexdigest()[:24]


def _value_in(anchor: Mapping[str, Any]) -> Any:
    """Return the exact value that an item's stored fields hold."""
    return json.loads(anchor["escaped"]) if "escaped" in anchor else anchor["value"]
