"""Converts values to JSON for a server, and back into the library's types by its own annotations."""

import json
import os
from collections.abc import Callable, Iterable, Mapping
from dataclasses import fields, is_dataclass
from datetime import datetime, timedelta
from functools import cache
from types import NoneType, UnionType
from typing import Any, Union, Unpack, get_args, get_origin, get_type_hints, is_typeddict

from stet import errors
from stet.errors import InvalidInputError, StetError, StoreBusyError, StoreError
from stet.model.plain import plain, public_fields
from stet.model.results import Hit, Hits

RESULT = "result"
"""The field of a reply that holds a result which is no object by itself."""
REPOSITORY, CHANNEL, TENANT, KEY = "Stet-Repository", "Stet-Channel", "Stet-Tenant", "Idempotency-Key"


def encode(value: object) -> bytes:
    """Return a value as JSON in UTF-8.

    A lone surrogate becomes its escape, so that it is the library that refuses it.
    """
    try:
        text = json.dumps(value, default=_simple, ensure_ascii=False, separators=(",", ":"))
    except (TypeError, ValueError, OverflowError, RecursionError):
        raise InvalidInputError("An argument cannot be sent to a server. Give plain JSON values and times.") from None
    return text.encode(errors="backslashreplace")


def _simple(value: object) -> object:
    if isinstance(value, datetime):
        return (value if value.tzinfo else value.astimezone()).isoformat()  # local time is the sender's
    if isinstance(value, timedelta):
        return value.total_seconds()
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable) and not isinstance(value, bytes | os.PathLike):
        return list(value)
    if is_dataclass(value):
        return plain(value)
    raise TypeError


def is_object(hint: Any) -> bool:
    """Return whether values of this type are sent as JSON objects with named fields."""
    return hint is Hits or is_dataclass(hint) or is_typeddict(hint)


def reply_of(result: object, hint: Any) -> Any:
    """Return a result as a reply's JSON. One that is no object is put under `result`."""
    return plain(result) if is_object(hint) else {RESULT: plain(result)}


def result_of(reply: Any, hint: Any) -> Any:
    """Return the result that a reply holds."""
    try:
        return typed(reply if is_object(hint) else reply[RESULT], hint)
    except (TypeError, ValueError, LookupError):
        raise StoreError("The server's reply cannot be read. Use the same version of Stet on both sides.") from None


def report_of(error: StetError) -> dict[str, Any]:
    """Return an error as a reply's JSON: its type, its message, and whether to try again."""
    kind = next(kind.__name__ for kind in type(error).__mro__ if kind.__module__ == errors.__name__)
    return {"error": {"type": kind, "message": str(error), "retryable": isinstance(error, StoreBusyError)}}


def error_of(report: Any) -> StetError:
    """Return the error that a reply reports. A type that is not known here becomes `StetError`."""
    kind = getattr(errors, report["error"]["type"], None)
    is_known = isinstance(kind, type) and issubclass(kind, StetError)
    error: StetError = (kind if kind and is_known else StetError)(report["error"]["message"])
    return error


@cache
def returned_by(function: Callable[..., Any]) -> Any:
    """Return a function's annotated return type."""
    return get_type_hints(function)["return"]


@cache
def hints(shape: Any) -> dict[str, Any]:
    """Return the types of a function's parameters, with those of an `Unpack`, or of a class's public fields."""
    found = get_type_hints(shape)
    if hasattr(shape, "__dataclass_fields__"):
        return {name: found[name] for name in public_fields(shape)}
    flat: dict[str, Any] = {}
    for name, hint in found.items():
        flat |= hints(get_args(hint)[0]) if get_origin(hint) is Unpack else {name: hint}
    return {name: hint for name, hint in flat.items() if name not in ("return", "mem")}


def alternatives(hint: Any) -> tuple[Any, ...]:
    """Return the members of a union, or else just the type itself, as a tuple."""
    return get_args(hint) if get_origin(hint) in (Union, UnionType) else (hint,)


def container(hint: Any) -> type | None:
    """Return `dict` or `list` if JSON holds values of this type in one, and otherwise `None`."""
    origin = get_origin(hint)
    if isinstance(origin, type) and issubclass(origin, Iterable):
        return dict if issubclass(origin, Mapping) else list
    return None


def typed(value: Any, hint: Any) -> Any:
    """Return a value from a server's reply in the library's type."""
    if value is None or hint is str or hint is Any:
        return value
    given: Any = type(value)
    hint, holder = _choice(hint, given)
    parts = get_args(hint)
    if holder is dict:
        return {key: typed(item, parts[1]) for key, item in value.items()}
    if holder is list:
        is_tuple = get_origin(hint) is tuple
        each = parts if is_tuple and ... not in parts else parts[:1] * len(value)
        items = [typed(item, part) for item, part in zip(value, each, strict=True)]
        return tuple(items) if is_tuple else items
    return _single(value, hint)


@cache
def _choice(hint: Any, given: type) -> tuple[Any, type | None]:
    parts = [part for part in alternatives(hint) if part is not NoneType] or [Any]
    return next(((part, given) for part in parts if container(part) is given), (parts[0], None))


def _single(value: Any, hint: Any) -> Any:
    if hint is datetime:
        return datetime.fromisoformat(value)
    if hint is timedelta:
        return timedelta(seconds=value)
    if hint is bytes:
        return bytes.fromhex(value)
    if hint is Hits:
        return Hits(typed(value["hits"], list[Hit]), value["confidence"], value["degraded"])
    if is_object(hint):
        known = {name: typed(value[name], part) for name, part in hints(hint).items() if name in value}
        return known if is_typeddict(hint) else instance_of(hint, known)
    return value


def instance_of(kind: type, public: Mapping[str, Any]) -> Any:
    """Return a dataclass made from its public fields."""
    return kind(**_unsent(kind), **public)


@cache
def _unsent(kind: type) -> dict[str, None]:
    """Return `None` for each of a dataclass's internal fields that has no default, since those are never sent."""
    required = (field for field in fields(kind) if field.default is field.default_factory)
    return {field.name: None for field in required if field.metadata.get("internal")}
