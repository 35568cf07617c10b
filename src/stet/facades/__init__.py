"""The parts of a `Memory`. Each checks its arguments and calls the engine."""

from collections.abc import Iterable
from datetime import datetime
from typing import TypedDict

from stet.errors import InvalidInputError
from stet.model import checks
from stet.model.queries import Filter
from stet.model.records import Kind


class FilterArgs(TypedDict, total=False):
    """The filters that `recall` and other reads take. A memory must pass all that are given."""

    kind: Kind | Iterable[Kind] | None
    """One kind, or any of several."""
    tags: Iterable[str]
    """A memory must have all of them."""
    source: str | None
    """A source, conversation, file or folder."""
    since: datetime | None
    """Only what was said from then on."""
    until: datetime | None
    """Only what was said before then."""
    as_of: datetime | None
    """What held then, by all that is known now."""
    known_at: datetime | None
    """What the store knew then."""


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
