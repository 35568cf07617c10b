"""Parses and edits JSON and its two supersets: JSONC, which adds comments and trailing commas, and JSON5."""

import json
import re
from contextlib import suppress
from typing import Any, NamedTuple

_GAP = re.compile(r"(?:\s+|//[^\r\n]*|/\*.*?\*/)*", re.DOTALL)
_STRING = re.compile(r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'""", re.DOTALL)
_NUMBER = re.compile(r"[+-]?(?:0[xX][\da-fA-F]+|Infinity|NaN|(?:(?:0|[1-9]\d*)(?:\.\d*)?|\.\d+)(?:[eE][+-]?\d+)?)")
_NAME = re.compile(r"(?!\d)[\w$]+")
_ESCAPE = re.compile(r"\\(u[\da-fA-F]{4}|x[\da-fA-F]{2}|.)", re.DOTALL)
_ESCAPED = {"b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t", "v": "\v", "0": "\0", "\n": ""}
_INDENT = re.compile(r"^[ \t]+(?=[\"'\w$])", re.MULTILINE)
_DECODER = json.JSONDecoder()


class _Member(NamedTuple):
    key: str | int
    value: Any
    start: int
    value_start: int
    end: int
    comma: int | None


def parse_strictly(text: str) -> Any:
    """Return the value of plain JSON, or `None` for a blank text."""
    return json.loads(text) if text.strip() else None


def parse(text: str, *, only_comments: bool = False) -> Any:
    """Return the value of JSON5, or of JSONC if `only_comments` is set. A text with no value gives `None`."""
    if (start := _skip(text, 0)) == len(text):
        return None
    value, end = _value(text, start, only_comments)
    if _skip(text, end) < len(text):
        raise json.JSONDecodeError("Extra data", text, end)
    return value


def put(text: str, keys: tuple[str | int, ...], value: Any) -> str:
    """Return the text with a value set at these keys, indented like its neighbours."""
    if _skip(text, 0) == len(text):
        text += "{}\n" if text[-1:] in ("", "\n") else "\n{}\n"
    opening, members, closing = _container(text, keys[:-1])
    found = _INDENT.search(text)
    step = found[0] if found else "  "
    is_inline = bool(members) and "\n" not in text[opening:closing]
    margin = _margin(text, members[-1].start) if members else _margin(text, opening) + step
    written = json.dumps(value, ensure_ascii=False, indent=None if is_inline else step).replace("\n", f"\n{margin}")
    if old := _named(members, keys[-1]):
        return text[: old.value_start] + written + text[old.end :]
    label = f"{json.dumps(keys[-1])}: " if isinstance(keys[-1], str) else ""
    added = (" " if is_inline else f"\n{margin}") + label + written
    at = len(text[:closing].rstrip())  # after any comment, which belongs to what is there already
    if not members:
        return text[:at] + added + ("" if "\n" in text[at:closing] else f"\n{_margin(text, opening)}") + text[at:]
    last = members[-1]
    if last.comma is not None:
        return f"{text[:at]}{added},{text[at:]}"
    return f"{text[: last.end]},{text[last.end : at]}{added}{text[at:]}"


def drop(text: str, keys: tuple[str | int, ...]) -> str:
    """Return the text without the value at these keys and its comma."""
    opening, members, closing = _container(text, keys[:-1])
    if (old := _named(members, keys[-1])) is None:
        return text
    before, after = text[opening + 1 : old.start], text[old.end : closing]
    if old.comma is not None:
        after = text[old.end : old.comma] + text[old.comma + 1 : closing]
    elif len(members) > 1 and (comma := members[-2].comma):
        before = text[opening + 1 : comma] + text[comma + 1 : old.start]
    has_own_line = re.match(r"[ \t\r]*\n", after)
    inside = (before.rstrip() if has_own_line else before.rstrip(" ")) + after
    return text[: opening + 1] + (inside if inside.strip() else "") + text[closing:]


def _container(text: str, keys: tuple[str | int, ...]) -> tuple[int, list[_Member], int]:
    """Return where the object or list at these keys opens, its members, and where it closes."""
    opening = _skip(text, 0)
    for key in keys:
        opening = {member.key: member for member in _members(text, opening, False)[0]}[key].value_start
    return opening, *_members(text, opening, False)


def _named(members: list[_Member], key: str | int) -> _Member | None:
    return next((member for member in reversed(members) if member.key == key), None)


def _members(text: str, opening: int, only_comments: bool) -> tuple[list[_Member], int]:
    """Return the members of the object or list that opens at an offset, and where it closes."""
    members: list[_Member] = []
    closer, at = {"{": "}", "[": "]"}[text[opening]], _skip(text, opening + 1)
    while not text.startswith(closer, at):
        if members and members[-1].comma is None:
            raise json.JSONDecodeError(f"Expecting ',' or '{closer}'", text, at)
        key, value_start = _key(text, at, only_comments) if closer == "}" else (len(members), at)
        value, end = _value(text, value_start, only_comments)
        after = _skip(text, end)
        has_comma = text.startswith(",", after)
        members.append(_Member(key, value, at, value_start, end, after if has_comma else None))
        at = _skip(text, after + 1 if has_comma else after)
    return members, at


def _key(text: str, at: int, only_comments: bool) -> tuple[str, int]:
    """Return the name that begins at an offset, and where its value begins."""
    name = None if only_comments else _NAME.match(text, at)
    key, end = (name[0], name.end()) if name else _value(text, at, only_comments)
    colon = _skip(text, end)
    if not isinstance(key, str) or not text.startswith(":", colon):
        raise json.JSONDecodeError("Expecting a name and ':'", text, at)
    return key, _skip(text, colon + 1)


def _value(text: str, at: int, only_comments: bool) -> tuple[Any, int]:
    """Return the value that begins at an offset, and where it ends."""
    if not only_comments and (number := _NUMBER.match(text, at)):
        digits = number[0]
        is_whole = "x" in digits.lower() or digits.lstrip("+-").isdigit()
        return int(digits, 0) if is_whole else digits if "NaN" in digits else float(digits), number.end()
    with suppress(json.JSONDecodeError):  # most of any file is plain JSON, which this reads at the speed of C
        return _DECODER.raw_decode(text, at)
    if text.startswith(("{", "["), at):
        members, closing = _members(text, at, only_comments)
        return {m.key: m.value for m in members} if text[at] == "{" else [m.value for m in members], closing + 1
    if not only_comments and (string := _STRING.match(text, at)):
        return _ESCAPE.sub(_unescaped, string[0][1:-1]), string.end()
    raise json.JSONDecodeError("Expecting value", text, at)


def _unescaped(escape: re.Match[str]) -> str:
    return chr(int(escape[1][1:], 16)) if len(escape[1]) > 1 else _ESCAPED.get(escape[1], escape[1])


def _skip(text: str, at: int) -> int:
    """Return the next offset that is not in white space or a comment."""
    gap = _GAP.match(text, at)
    return gap.end() if gap else at


def _margin(text: str, at: int) -> str:
    """Return the indentation of the line that holds an offset."""
    line = text[text.rfind("\n", 0, at) + 1 : at]
    return line[: len(line) - len(line.lstrip(" \t"))]
