"""The optional arguments that every write takes."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any, TypedDict

from stet.model.records import Claimed, Kind


class Details(TypedDict, total=False):
    """The optional fields of a new memory, which `remember`, `capture` and `add` take."""

    at: datetime | None
    """When it was said. By default, now."""
    kind: Kind | None
    """By default it is told from the wording."""
    provenance: Claimed | None
    """How it is known. An agent cannot give `user`."""
    importance: float | None
    """From 0 to 1."""
    pinned: bool
    """Whether it is kept from eviction and from agents."""
    source: str | None
    """Where it came from, such as `docs/ci.md:10-14`."""
    ref: str | None
    """Your own label for it."""
    tags: Iterable[str]
    """Labels to filter by."""
    subjects: Iterable[str]
    """Whom it is about."""
    expires_in: timedelta | None
    """How long it is recalled for. Give this or `expires_at`."""
    expires_at: datetime | None
    """When it stops being recalled."""
    binding: Mapping[str, str] | None
    """The environment in which it may drive an action."""
    meta: Mapping[str, Any] | None
    """Your own JSON."""
