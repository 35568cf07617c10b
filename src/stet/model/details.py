"""The optional arguments that every write takes."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any, TypedDict

from stet.model.records import Claimed, Kind


class Details(TypedDict, total=False):
    """What may be said of any memory."""

    at: datetime | None
    kind: Kind | None
    provenance: Claimed | None
    importance: float | None
    pinned: bool
    source: str | None
    ref: str | None
    tags: Iterable[str]
    subjects: Iterable[str]
    expires_in: timedelta | None
    expires_at: datetime | None
    binding: Mapping[str, str] | None
    meta: Mapping[str, Any] | None
