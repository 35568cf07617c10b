"""Values as JSON."""

from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from datetime import datetime
from typing import Any

from stet.model.results import Hits


def plain(value: Any) -> Any:
    """The value as dicts, lists and scalars, without the store's own bookkeeping."""
    if isinstance(value, Hits):
        return {"hits": plain(list(value)), "confidence": value.confidence, "degraded": value.degraded}
    if is_dataclass(value):
        return {f.name: plain(getattr(value, f.name)) for f in fields(value) if not f.metadata.get("internal")}
    if isinstance(value, Mapping):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, datetime):
        return value.isoformat()
    return value.hex() if isinstance(value, bytes) else value
