"""Values as JSON."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from datetime import datetime
from functools import cache
from typing import Any

from stet.model.results import Hits


def plain(value: Any) -> Any:
    """Return a result as values for `json.dumps`, without the store's own bookkeeping.

    Args:
        value: Anything that Stet returns.
    """
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, Hits):
        return {"hits": plain(list(value)), "confidence": value.confidence, "degraded": value.degraded}
    if is_dataclass(value):
        kind: Any = type(value)
        return {name: plain(getattr(value, name)) for name in public_fields(kind)}
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, datetime):
        return value.isoformat()
    return value.hex() if isinstance(value, bytes) else value


@cache
def public_fields(kind: Any) -> tuple[str, ...]:
    """Return the names of a dataclass's fields that belong in its JSON."""
    return tuple(field.name for field in fields(kind) if not field.metadata.get("internal"))
