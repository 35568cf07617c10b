"""Deciding whether a memory may drive an action here and now, by its source and the environment that it is bound to."""

from collections.abc import Mapping, Sequence
from datetime import datetime

from stet.errors import InvalidInputError
from stet.model import checks
from stet.model.governance import Applicability, Freshness
from stet.model.records import Record

FIELDS = (
    "repository",
    "branch",
    "commit",
    "workspace",
    "actor",
    "tenant",
    "policy_digest",
    "target_digest",
    "api_version",
    "model_version",
)
_SHORTEST_COMMIT = 7
_RESERVED = frozenset(
    {
        "status",
        "verdict",
        "decision",
        "applicability",
        "applicable",
        "freshness",
        "warrant",
        "verified",
        "source_verified",
        "provenance_verified",
        "environment_verified",
        "authorized",
        "approved",
    }
)


def checked_binding(binding: object) -> dict[str, str]:
    """Return a binding as a dict. Raises `InvalidInputError` for an unknown field or an invalid value."""
    if not isinstance(binding, Mapping):
        raise InvalidInputError("A binding is a dict, such as {'branch': 'main'}. Give one.")
    for name in binding:
        if name not in FIELDS:
            raise InvalidInputError(f"A memory cannot be bound to {str(name)[:40]!r}. Use any of: {', '.join(FIELDS)}.")
    return {name: checks.label(value, name) for name, value in binding.items()}


def reserved_in(environment: Mapping[str, object]) -> list[str]:
    """Return the names in an environment that only the guard may set, such as "approved"."""
    return sorted(name for name in environment if str(name).lower().lstrip("_") in _RESERVED)


def differing(binding: Mapping[str, str], environment: Mapping[str, str]) -> list[str]:
    """Return the fields of a binding that are known to have another value in this environment."""
    return [name for name, bound in binding.items() if not _agrees(name, bound, environment.get(name) or bound)]


def _agrees(name: str, bound: str, present: str) -> bool:
    """Tell whether a bound value is the present one. A commit may be abbreviated, as git does it."""
    short, long = sorted((bound, present), key=len)
    return short == long or (name == "commit" and len(short) >= _SHORTEST_COMMIT and long.startswith(short))


def assess(
    record: Record,
    freshness: Freshness,
    parents: Sequence[Record | None],
    environment: Mapping[str, str],
    now: datetime,
) -> Applicability:
    """Return the first status of applicability that fits a record, with the reasons.

    A parent is `None` if it has been erased, or if its own source has changed.
    """
    if reserved := reserved_in(environment):
        return Applicability(
            "REJECT", tuple(f"the caller supplied {name}, which is Stet's to say" for name in reserved)
        )
    if freshness == "UNCHECKABLE":
        return Applicability("UNRESOLVABLE", ("it has no source that can be read again",))
    if freshness == "ORPHANED":
        return Applicability("ORPHAN", ("its source is gone",))
    if freshness == "DRIFTED":
        return Applicability("DRIFT", ("its source has changed",))
    reasons = doubts(record, parents, environment, now)
    return Applicability("REVALIDATE", reasons) if reasons else Applicability("MATCH")


def doubts(
    record: Record, parents: Sequence[Record | None], environment: Mapping[str, str], now: datetime
) -> tuple[str, ...]:
    """Return the reasons why a record should be looked at again, whatever the state of its source."""
    reasons = []
    if record.status != "current":
        reasons.append(f"it is {record.status}")
    if any(parent is None or parent.status != "current" or parent.has_expired(now) for parent in parents):
        reasons.append("what it was derived from was retired or has changed")
    reasons += [f"it is bound to another {name}" for name in differing(record.binding, environment)]
    unknown = [name for name in record.binding if not environment.get(name)]
    reasons += [f"the {name} that it is bound to cannot be checked, as the present one is unknown" for name in unknown]
    if record.has_expired(now):
        reasons.append("it has expired")
    return tuple(reasons)
