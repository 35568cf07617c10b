"""Reads the records of a JSON file of any size: one a line, in an array, or in a page of results."""

import json
import re
import sys
from collections.abc import Iterator
from typing import IO, Any

from stet.ingest.files import LONGEST_LINE, STRAY_MARKS
from stet.ingest.inputs import Input
from stet.ingest.source_records import Fault, Row

Numbered = tuple[int, Row] | Fault
UNFINISHED = "The file ends within a record. If it is still being written, import it again later."
LISTS = frozenset({
    "results", "memories", "items", "data", "records", "facts", "edges", "nodes", "episodes", "messages", "turns",
    "conversations", "entities", "relations",
})  # fmt: skip
"""The keys under which an object holds records, rather than being one."""
_OWN_TEXT = frozenset({"memory", "text", "fact", "content"})
_TOO_LONG = "The record has more than the limit of {:,} characters. Split it."
_SOLID = re.compile(r"[^\s,\0\x1a\ufeff]")
_REMARKS = ("//", "#", "```")  # lines that people leave around JSON
_CHUNK = 1 << 16
_DECODER = json.JSONDecoder(strict=False)


class Heading(Row):
    """What an object says before its list of records, which holds for all of them."""


def json_rows(input: Input, *, longest: int = LONGEST_LINE) -> Iterator[Numbered]:
    """Yield each record with its line, or what is wrong with it. One may have up to `longest` characters."""
    with input.stream() as text:
        is_document = _is_document(text.read(_CHUNK).lstrip(STRAY_MARKS), input.suffix)
        text.seek(0)
        values = _Document(text, longest).values() if is_document else _lines(text, longest)
        for found in values:
            if isinstance(found, Fault) or isinstance(found[1], dict):
                yield found
            elif isinstance(found[1], str):
                yield found[0], {"text": found[1]}
            elif found[1] is not None:
                yield Fault(found[0], "The record is not a JSON object. Write it as one.")


def _is_document(opening: str, suffix: str) -> bool:
    """Tell whether a file that opens so is one JSON value, and not a record a line."""
    solid = (line for line in opening.split("\n") if line.strip() and not line.startswith(_REMARKS))
    first, second, *_ = [*solid, "", ""]
    if first.strip() in ("{", "["):
        return True
    if suffix in (".jsonl", ".ndjson"):
        return first.startswith("[{") and not second.startswith("{")
    is_lined = second.startswith("{") or (second and first.startswith("{") and first.rstrip().endswith("}"))
    return first.lstrip().startswith("[") or not is_lined


def _lines(text: IO[str], longest: int) -> Iterator[tuple[int, Any] | Fault]:
    number = 0
    while line := text.readline(longest):
        number += 1
        if len(line) == longest:
            while line and not line.endswith("\n"):
                line = text.readline(_CHUNK)
            yield Fault(number, _TOO_LONG.format(longest))
        elif (solid := line.strip().strip(STRAY_MARKS).strip().removesuffix(",")) and not solid.startswith(_REMARKS):
            try:
                yield number, _DECODER.decode(solid)
            except (ValueError, RecursionError) as error:
                is_torn = isinstance(error, json.JSONDecodeError) and not line.endswith("\n") and _may_go_on(error)
                yield Fault(number, UNFINISHED if is_torn else _reason(error))


def _may_go_on(error: json.JSONDecodeError) -> bool:
    """Return whether more text could mend a JSON error.

    An escaped pair of surrogates is the longest token that can be cut in two.
    """
    is_at_end = error.pos >= len(error.doc) - len(r"\ud83d\ude00") and not error.doc.endswith(",}")
    return is_at_end or error.msg.startswith("Unterminated")


def _reason(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return f"The record is nested deeper than the limit of about {sys.getrecursionlimit():,}. Flatten it."
    return f"The record is not valid JSON ({getattr(error, 'msg', error)!s:.60}). Mend it."


class _Broken(Exception):
    pass


class _Unfinished(_Broken):
    def __init__(self) -> None:
        super().__init__(UNFINISHED)


class _Document:
    """Reads one large JSON value a record at a time. The standard decoder parses each, and this steps to the next."""

    def __init__(self, text: IO[str], longest: int) -> None:
        self._longest = longest
        self._text, self._buffer, self._at, self._line = text, "", 0, 1

    def values(self) -> Iterator[tuple[int, Any] | Fault]:
        """Yield each record with its line, or a fault for one that is broken."""
        try:
            while opening := self._peek():
                if opening in "[{":
                    yield from self._array() if opening == "[" else self._object()
                elif not self._buffer.startswith(_REMARKS, self._at):
                    raise _Broken("This is not JSON: a record begins with { or [. Mend it.")
                elif not self._skip_to("\n"):
                    return
        except _Unfinished as error:
            yield Fault(self._line, str(error))
        except _Broken as error:
            yield Fault(self._line, f"{error} Nothing after it was read.")

    def _array(self) -> Iterator[tuple[int, Any] | Fault]:
        self._move(self._at + 1)
        while self._peek() != "]":
            line, start = self._line, self._buffer.rfind("\n", 0, self._at)
            indent = self._buffer[start : self._at] if start >= 0 else ""
            try:
                yield line, self._value()
            except _Broken as error:
                if not (indent.isspace() and self._skip_to(indent + "{")):
                    self._line = line
                    raise
                yield Fault(line, str(error))
        self._move(self._at + 1)

    def _object(self) -> Iterator[tuple[int, Any] | Fault]:
        line, fields, is_page = self._line, Heading(), False
        self._move(self._at + 1)
        while self._peek() != "}":
            name = str(self._value())
            if (colon := self._peek()) != ":":
                raise _Broken("The record is not valid JSON (Expecting ':'). Mend it.") if colon else _Unfinished()
            self._move(self._at + 1)
            if self._peek() == "[" and name in LISTS and _OWN_TEXT.isdisjoint(fields):
                is_page = True
                yield line, Heading(fields)
                yield from self._array()
            else:
                fields[name] = self._value()
        self._move(self._at + 1)
        if not is_page:
            yield line, dict(fields)

    def _value(self) -> Any:
        while True:
            try:
                value, end = _DECODER.raw_decode(self._buffer, self._at)
            except json.JSONDecodeError as error:
                if not _may_go_on(error):
                    raise _Broken(_reason(error)) from None
                if not self._fill():
                    raise _Unfinished() from None
            except (ValueError, RecursionError) as error:
                raise _Broken(_reason(error)) from None
            else:
                if end < len(self._buffer) - 2 or not self._fill():  # a number may go on
                    self._move(end)
                    return value

    def _peek(self) -> str:
        while not (solid := _SOLID.search(self._buffer, self._at)):
            if not self._fill():
                return ""
        self._move(solid.start())
        return solid[0]

    def _skip_to(self, opening: str) -> bool:
        """Move to the next place that has this text, and return whether there is one."""
        while (found := self._buffer.find(opening, self._at)) < 0:
            self._move(max(self._at, len(self._buffer) - len(opening)))
            if not self._fill():
                return False
        self._move(found)
        return True

    def _move(self, to: int) -> None:
        self._line += self._buffer.count("\n", self._at, to)
        self._at = to

    def _fill(self) -> bool:
        """Read more of the file, and return False at its end.

        What is held doubles, so that a long record is parsed only a few times.
        """
        if (held := len(self._buffer) - self._at) >= self._longest:
            raise _Broken(_TOO_LONG.format(self._longest))
        if more := self._text.read(min(max(held, _CHUNK), self._longest - held)):
            kept = min(self._at, 200)  # enough to see how far in the record begins
            self._buffer, self._at = self._buffer[self._at - kept :] + more, kept
        return bool(more)
