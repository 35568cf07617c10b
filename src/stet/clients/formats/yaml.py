"""Parses YAML, and edits values in its mappings."""

import json
import re
import textwrap
from typing import Any

import yaml


def parse(text: str) -> Any:
    """Return the value of a YAML text, or raise a `ValueError` that quotes none of it."""
    try:
        return yaml.safe_load(text)
    except yaml.YAMLError as error:  # its message quotes the file, which may hold keys
        mark = getattr(error, "problem_mark", None)
        raise ValueError(f"at line {mark.line + 1}" if mark else "it has a forbidden character") from None


def put(text: str, keys: tuple[str | int, ...], value: Any) -> str:
    """Return the text with a value set at these keys."""
    mapping, name = _node(text, keys[:-1]), keys[-1]
    block = yaml.safe_dump({name: value}, allow_unicode=True)
    if not isinstance(mapping, yaml.MappingNode):
        return _ended(text) + block
    if pair := _pair(mapping, name):
        start, end = int(pair[1].start_mark.index), int(pair[1].end_mark.index)
        written: str = yaml.safe_dump([value], default_flow_style=True, allow_unicode=True).strip()[1:-1]
        gap = " " if start == end else ""
        return text[:start] + gap + written + text[end:]
    if mapping.flow_style:
        at = text.index("{", mapping.start_mark.index) + 1
        comma = ", " if mapping.value else ""
        return f"{text[:at]}{name}: {json.dumps(value)}{comma}{text[at:]}"
    first = mapping.value[0][0].start_mark
    # An inner mapping's end lies beyond the comments on what follows it, so there the new line comes first.
    at = mapping.end_mark.index if len(keys) == 1 else text.index("\n", _name_end(text, keys[:-1])) + 1
    return _ended(text[:at]) + textwrap.indent(block, " " * first.column) + text[at:]


def drop(text: str, keys: tuple[str | int, ...]) -> str:
    """Return the text without the value at these keys, and without a block mapping that this leaves empty."""
    mapping = _node(text, keys[:-1])
    name, value = _pair(mapping, keys[-1])
    before, after = text[: name.start_mark.index], text[value.end_mark.index :]
    if mapping.flow_style:
        return before + re.sub(r"^\s*, ?", "", after)
    if after.lstrip(" ").startswith("#"):
        return before + after.lstrip(" ")
    rest = before.rstrip(" ") + after.partition("\n")[2]
    return drop(rest, keys[:-1]) if len(mapping.value) == 1 and len(keys) > 1 else rest


def _node(text: str, keys: tuple[str | int, ...]) -> Any:
    node = yaml.compose(text, yaml.SafeLoader)
    for key in keys:
        node = _pair(node, key)[1]
    return node


def _pair(mapping: Any, key: str | int) -> Any:
    return next((pair for pair in reversed(mapping.value) if pair[0].value == key), ())


def _name_end(text: str, keys: tuple[str | int, ...]) -> int:
    return int(_pair(_node(text, keys[:-1]), keys[-1])[0].end_mark.index)


def _ended(text: str) -> str:
    """Return the text with a line end after its last line."""
    return text if text[-1:] in ("", "\n") else text + "\n"
