"""The parts of a `Memory`. Each checks its arguments and calls the engine."""

from collections.abc import Iterable
from datetime import datetime
from typing import TypedDict

from stet.errors import InvalidInputError
from stet.model import checks
from stet.model.queries import Filter
from stet.model.records import Kind


class FilterArgs(TypedDict, total=False):
    """What may be said of which memories to see."""

    kind: Kind | Iterable[Kind] | None
    tags: Iterable[str]
    source: str | None
    since: datetime | None
    until: datetime | None
    as_of: datetime | None
    known_at: datetime | None


def filter_of(given: FilterArgs) -> Filter:
    """Check the filter arguments of a call, and return them as a `Filter`."""
    if not given:
        return _EVERYTHING
    if unknown := given.keys() - FilterArgs.__annotations__.keys():
        raise InvalidInputError(
            f"There is no filter {min(unknown)!r}. Use any of: {', '.join(FilterArgs.__annotations__)}."
        )
    source = given.get("source")
    return Filter(
        kinds=tuple(checks.choice(kind, Kind, "kind") for kind in checks.several(given.get("kind"))),
        tags=checks.labels(given.get("tags"), "tag"),
        source=None if source is None else checks.label(source, "source"),
        **{name: checks.optional_moment(given.get(name), name) for name in ("since", "until", "as_of", "known_at")},
    )


_EVERYTHING = Filter()
