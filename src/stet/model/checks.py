"""Limits on size, and checks of what callers pass. Each refusal says what would be accepted."""

import os
import re
from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any, TypeVar, get_args

from stet.errors import InvalidInputError

LONGEST_TEXT = 2_000_000
LONGEST_QUERY = 100_000
LONGEST_ACTION = 100_000
LONGEST_LABEL = 1_000
LARGEST_NOTE = 20_000_000  # bytes
MOST_HITS = 1_000
MOST_LABELS = 100

_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
Value = TypeVar("Value")


def text(value: object, name: str = "text", longest: int = LONGEST_TEXT) -> str:
    """Return the value if it is a text that can be stored: not empty, not too long, and valid Unicode without a NUL."""
    if not isinstance(value, str):
        raise InvalidInputError(f"The {name} is {_described(value)}. Give a string.")
    if len(value) > longest:
        raise InvalidInputError(f"The {name} has {len(value):,} characters. Cut it to {longest:,} or fewer.")
    if not value.strip():
        raise InvalidInputError(f"The {name} is empty. Give some text.")
    if found := _UNSTORABLE.search(value):
        what = "a NUL" if found[0] == "\0" else "a lone surrogate, which is not valid Unicode,"
        raise InvalidInputError(f"The {name} has {what} at character {found.start() + 1}. Remove it.")
    return value


def label(value: object, name: str) -> str:
    """Return the value if it is a text that is short enough for a key, a tag or a name."""
    return text(value, name, LONGEST_LABEL)


def labels(values: str | Iterable[str] | None, name: str) -> tuple[str, ...]:
    """Return the distinct labels, checked. A lone string is one label, and not its letters."""
    listed = tuple(dict.fromkeys(label(value, name) for value in several(values)))
    if len(listed) > MOST_LABELS:
        raise InvalidInputError(f"There are {len(listed):,} of {name}. Give at most {MOST_LABELS}.")
    return listed


def several(values: Any) -> list[Any]:
    """Return the values as a list: none for None, and one for a string or any other single value."""
    if values is None:
        return []
    return list(values) if isinstance(values, Iterable) and not isinstance(values, str | bytes) else [values]


def query(value: object) -> str:
    """Return a query with a space for each character that cannot be stored.

    Any string is a query, if it is not too long.
    """
    if not isinstance(value, str) or len(value) > LONGEST_QUERY:
        return text(value, "query", LONGEST_QUERY)
    return _UNSTORABLE.sub(" ", value)


def choice(value: Value, literal: Any, name: str) -> Value:
    """Return the value if it is one of a `Literal` type's members."""
    if value not in get_args(literal):
        raise InvalidInputError(f"{str(value)[:40]!r} is not a {name}. Use one of: {', '.join(get_args(literal))}.")
    return value


def whole(value: object, name: str, least: int, most: int) -> int:
    """Return the value if it is a whole number from `least` to `most`."""
    if isinstance(value, bool) or not isinstance(value, int) or not least <= value <= most:
        raise InvalidInputError(f"The {name} cannot be {_shown(value)}. Give a whole number, {least} to {most:,}.")
    return value


def _shown(value: object) -> str:
    """Return a value for a message. A text is in quotes, or "3" would seem to be refused as a number."""
    return repr(value[:40]) if isinstance(value, str) else str(value)[:40]


def limit(value: object) -> int:
    """Return the value if it is a valid number of results."""
    return whole(value, "limit", 1, MOST_HITS)


def budget(value: object) -> int:
    """Return the value if it is a valid number of tokens."""
    return whole(value, "budget", 1, 1_000_000)


def path(value: object) -> Path:
    """Return the value as a path, with `~` expanded."""
    name = os.fspath(value) if isinstance(value, str | os.PathLike) else None
    if not isinstance(name, str) or not name or "\0" in name:
        raise InvalidInputError(f"{str(value)[:60]!r} is not a path. Name a file or a folder.")
    return Path(os.path.expanduser(name))  # noqa: PTH111 (Path's own raises on an unknown user)


def share(value: object, name: str) -> float:
    """Return the value if it is a number from 0 to 1."""
    if isinstance(value, bool) or not isinstance(value, int | float) or not 0 <= value <= 1:
        raise InvalidInputError(f"The {name} cannot be {_shown(value)}. Give a number from 0 to 1.")
    return float(value)


def moment(value: object, name: str) -> datetime:
    """Return a datetime in UTC, if its year is within range. A naive time is local time."""
    if not isinstance(value, datetime):
        raise InvalidInputError(f"`{name}` is {_described(value)}. Give a datetime.")
    if not 100 <= value.year <= 9000:
        raise InvalidInputError(f"`{name}` is in the year {value.year}. Give a time between the years 100 and 9000.")
    return value.astimezone(UTC)


def optional_moment(value: object, name: str) -> datetime | None:
    """Return a datetime in UTC, or None for None."""
    return None if value is None else moment(value, name)


def lifetime(value: object, name: str) -> timedelta:
    """Return the value if it is a timedelta above zero, and of at most 100 years."""
    if not isinstance(value, timedelta) or not timedelta() < value <= timedelta(days=36_500):
        raise InvalidInputError(f"`{name}` cannot be {str(value)[:40]}. Give a timedelta above zero, up to 100 years.")
    return value


def is_deeper(value: object, levels: int) -> bool:
    """Tell whether plain JSON is nested more than so many levels.

    It goes level by level, since recursion is what such a value would break.
    """
    level = [value]
    for _ in range(levels):
        nested = (item.values() if isinstance(item, dict) else item for item in level if isinstance(item, dict | list))
        if not (level := [inner for items in nested for inner in items]):
            return False
    return True


def _described(value: object) -> str:
    """Return "missing" or the value's type, for a message."""
    return "missing" if value is None else f"of type {type(value).__name__}"
