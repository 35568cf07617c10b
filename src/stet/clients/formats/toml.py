"""Parses and edits TOML.

Tables are added at the end and removed by the line, since tomlkit moves and drops the comments near them.
"""

import re
import tomllib
from collections.abc import Iterator
from functools import reduce
from operator import getitem
from typing import Any

import tomlkit

parse = tomllib.loads


def put(text: str, keys: tuple[str | int, ...], value: Any) -> str:
    """Return the text with a value set at these keys."""
    if _is_inline(text, keys):
        document = tomlkit.parse(text)
        _parent(document, keys)[keys[-1]] = tomlkit.item([0, value])[1]  # in a mixed array, a table is inline
        return document.as_string()
    text = drop(text, keys)
    if text:
        text += "\n" if text.endswith("\n") else "\n\n"
    return text + tomlkit.dumps(reduce(lambda inner, key: {key: inner}, reversed(keys), value))


def drop(text: str, keys: tuple[str | int, ...]) -> str:
    """Return the text without the value or table at these keys."""
    if _is_inline(text, keys):
        document = tomlkit.parse(text)
        del _parent(document, keys)[keys[-1]]
        return document.as_string()
    kept: list[str] = []
    for statement, names, is_header in _statements(text):
        if names[: len(keys)] != keys:
            kept.append(statement)
        elif is_header and kept[-1:] == ["\n"]:
            kept.pop()
    return "".join(kept)


def _is_inline(text: str, keys: tuple[str | int, ...]) -> bool:
    """Return whether the value belongs within braces, to which no table can be added."""
    return any(
        names and not is_header and len(names) < len(keys) and names == keys[: len(names)]
        for _, names, is_header in _statements(text)
    )


def _parent(document: Any, keys: tuple[str | int, ...]) -> Any:
    return reduce(getitem, keys[:-1], document)


def _statements(text: str) -> Iterator[tuple[str, tuple[str, ...], bool]]:
    """Yield each header, assignment, comment or blank line, the name that it sets, and whether it is a header."""
    table: tuple[str, ...] = ()
    statement = ""
    for line in re.findall(r".*\n|.+", text):
        statement += line
        try:
            found = parse(statement)
        except tomllib.TOMLDecodeError:  # it goes on in the next line
            continue
        is_header = statement.lstrip().startswith("[")
        if is_header:
            table = _names(found)
        yield statement, table if is_header else (*table, *_assigned(statement)) if found else (), is_header
        statement = ""


def _assigned(statement: str) -> tuple[str, ...]:
    for at in (at for at, character in enumerate(statement) if character == "="):
        try:
            return _names(parse(f"{statement[:at]}= 0"))
        except tomllib.TOMLDecodeError:  # that sign is within a quoted name
            continue
    return ()


def _names(found: Any) -> tuple[str, ...]:
    if not found or not isinstance(found, dict):
        return ()
    ((name, inner),) = found.items()
    return name, *_names(inner)
