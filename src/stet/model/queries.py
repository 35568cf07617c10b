"""Questions put to the engine and to the store, as data."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from stet.model.records import Form, Kind, Status

Mode = Literal["hybrid", "vector", "keyword"]
Fusion = Literal["ranker", "rrf"] | float
"""How hybrid recall weighs its two searches. A number is the vector's share of a linear blend."""

RECALLED: tuple[Form, ...] = ("statement", "turn", "passage")
UNERASED: tuple[Status, ...] = ("current", "outdated", "superseded")


@dataclass(frozen=True, slots=True, kw_only=True)
class Filter:
    """Which memories a recall may return. Empty fields do not narrow it."""

    kinds: tuple[Kind, ...] = ()
    tags: tuple[str, ...] = ()
    source: str | None = None
    since: datetime | None = None
    until: datetime | None = None
    as_of: datetime | None = None
    known_at: datetime | None = None


@dataclass(frozen=True, slots=True, kw_only=True)
class Query:
    """What a recall is asked."""

    text: str
    now: datetime
    """Anchors "last week". Naive means the machine's time zone."""
    limit: int = 10
    mode: Mode = "hybrid"
    filter: Filter = Filter()
    explain: bool = False


@dataclass(frozen=True, slots=True, kw_only=True)
class Selection:
    """Which rows the store returns, in the order in which they were written. `None` does not narrow it."""

    numbers: Collection[int] | None = None
    ids: Collection[str] | None = None
    positions: Collection[int] | None = None
    scopes: Collection[int] | None = None
    forms: Collection[Form] | None = None
    kinds: Collection[Kind] | None = None
    statuses: Collection[Status] | None = UNERASED
    thread: int | None = None
    above: int | None = None
    below: int | None = None
    """With `above`, exclusive bounds on the record's number."""
    said_before: datetime | None = None
    newest_first: bool = False
    limit: int | None = None
