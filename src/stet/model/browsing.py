"""What browsing asks for, and what it returns."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal

from stet.model.queries import Filter
from stet.model.results import Confidence, Hit

Order = Literal["relevance", "newest", "oldest", "importance"]
Destination = Literal["project", "global"]
ListedForm = Literal["statement", "turn", "passage"]
ListedStatus = Literal["current", "outdated", "superseded"]


@dataclass(frozen=True, slots=True, kw_only=True)
class Listing:
    """Which memories to list, and which page of them. Empty fields do not narrow it."""

    query: str = ""
    filter: Filter = field(default_factory=Filter)
    form: ListedForm | None = None
    status: ListedStatus | None = None
    """Left out, it is all but the superseded."""
    pinned: bool | None = None
    order: Order = "relevance"
    offset: int = 0
    limit: int = 50


@dataclass(frozen=True, slots=True, kw_only=True)
class Page:
    """One page of memories."""

    memories: list[Hit]
    total: int
    """On all pages."""
    nearest: list[Hit] = field(default_factory=list)
    """Where no match is sure, the few that recall ranks first although they do not plainly match."""
    query: str | None = None
    """What was searched for: the query, with its last word completed if that was unfinished."""
    confidence: Confidence | None = None
    degraded: str | None = None
    """`None`, or why the result is weaker than usual."""


@dataclass(frozen=True, slots=True)
class Day:
    """How many memories were added and retired on one day."""

    date: str
    added: int
    retired: int


@dataclass(frozen=True, slots=True, kw_only=True)
class Summary:
    """The memory in figures. Each split is of those that are not superseded."""

    memories: int
    superseded: int
    pinned: int
    traced: int
    """Those that name a source or a conversation."""
    earliest: datetime | None
    activity: list[Day]
    """The last 30 days, oldest first, by when things were said."""
    forms: Mapping[str, int]
    kinds: Mapping[str, int]
    sources: Mapping[str, int]
    """The largest few."""
    projects: Mapping[str, int]
    """The global scope is under the empty name."""
    ages: Mapping[str, int]
    """Each is in the first of `day`, `week`, `month`, `year` and `older` that it is younger than."""
