"""Edits the text of a settings file one value at a time, leaving every other byte as it is."""

from collections.abc import Callable
from functools import partial
from typing import Any, Literal, NamedTuple

from stet.clients.formats import json5, toml, yaml
from stet.errors import InvalidInputError

Keys = tuple[str | int, ...]
"""The way to a value. The index after a list's last item adds one."""
Format = Literal["JSON", "JSONC", "JSON5", "TOML", "YAML", "text"]
_BOM = "\ufeff"


class _Syntax(NamedTuple):
    parse: Callable[[str], Any]
    put: Callable[[str, Keys, Any], str]
    drop: Callable[[str, Keys], str]


_SYNTAX: dict[Format, _Syntax] = {
    "JSON": _Syntax(json5.parse_strictly, json5.put, json5.drop),
    "JSONC": _Syntax(partial(json5.parse, only_comments=True), json5.put, json5.drop),
    "JSON5": _Syntax(json5.parse, json5.put, json5.drop),
    "TOML": _Syntax(toml.parse, toml.put, toml.drop),
    "YAML": _Syntax(yaml.parse, yaml.put, yaml.drop),
    "text": _Syntax(lambda text: text or None, lambda _, __, value: value, lambda _, __: ""),
}


class Document:
    """A settings file being edited. Each change is parsed again, and refused if it changed anything but its value."""

    def __init__(self, name: str, format: Format, content: bytes) -> None:
        self.name, self._syntax = name, _SYNTAX[format]
        try:
            text = content.decode()
            self._bom = _BOM if text.startswith(_BOM) else ""
            self._is_crlf = 0 < text.count("\r\n") == text.count("\n")
            self._text = (text.replace("\r\n", "\n") if self._is_crlf else text).removeprefix(_BOM)
            self._data = self._syntax.parse(self._text)
        except (ValueError, RecursionError) as error:
            cause = "not UTF-8" if isinstance(error, UnicodeError) else error
            raise InvalidInputError(f"{name} is not valid {format} ({cause}). Mend it, then try again.") from None

    @property
    def content(self) -> bytes:
        """Return the file's bytes, with its own line ends and byte order mark."""
        return (self._bom + (self._text.replace("\n", "\r\n") if self._is_crlf else self._text)).encode()

    @property
    def is_blank(self) -> bool:
        """Return whether the file holds no value and no comment."""
        return "".join(self._text.split()) in ("", "{}")

    def get(self, keys: Keys) -> Any:
        """Return the value at these keys, or `None` if it is not there."""
        found = self._data
        for key in keys:
            if found is None:
                break
            if isinstance(key, str) and isinstance(found, dict):
                found = found.get(key)
            elif isinstance(key, int) and isinstance(found, list):
                found = found[key] if key < len(found) else None
            else:
                where = ".".join(map(str, keys))
                raise InvalidInputError(f"{self.name} has something else where {where} belongs. Mend it by hand.")
        return found

    def put(self, keys: Keys, value: Any) -> None:
        """Set the value at these keys, creating the containers on the way."""
        if self.get(keys) == value:
            return
        while len(keys) > 1 and self.get(keys[:-1]) is None:
            keys, value = keys[:-1], {keys[-1]: value} if isinstance(keys[-1], str) else [value]
        self._change(keys, value, lambda: self._syntax.put(self._text, keys, value))

    def drop(self, keys: Keys) -> None:
        """Remove the value at these keys, if there is one."""
        if self.get(keys) is not None:
            self._change(keys, None, lambda: self._syntax.drop(self._text, keys))

    def _change(self, keys: Keys, value: Any, edit: Callable[[], str]) -> None:
        try:
            text = edit()
            data = self._syntax.parse(text)
            text.encode()  # a path may be bytes that are no text
            is_right = _tidy(data, keys) == _tidy(_with(self._data, keys, value), keys)
        except (ValueError, LookupError):
            is_right = False
        if not is_right:
            where = ".".join(map(str, keys))
            raise InvalidInputError(f"{where} in {self.name} cannot be changed on its own. Change it by hand.")
        self._text, self._data = text, data


def _with(data: Any, keys: Keys, value: Any) -> Any:
    """Return a copy of the data with a value set at these keys, or removed for `None`."""
    if not keys:
        return value
    key, data = keys[0], data or ({} if isinstance(keys[0], str) else [])
    if isinstance(key, int):
        inner = _with(data[key] if key < len(data) else None, keys[1:], value)
        return [*data[:key], *([] if inner is None else [inner]), *data[key + 1 :]]
    inner = _with(data.get(key), keys[1:], value)
    return {k: v for k, v in data.items() if k != key} if inner is None else data | {key: inner}


def _tidy(data: Any, keys: Keys) -> Any:
    """Return the data without empty tables along these keys. In TOML and YAML, they go with their last entry."""
    if keys and isinstance(data, dict) and isinstance(keys[0], str):
        return _with(data, keys[:1], _tidy(data.get(keys[0]), keys[1:])) or None
    return data
