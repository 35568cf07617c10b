"""Reads Aider's chat history, which is one Markdown file for all the sessions in a repository.

Each line that the user typed follows "#### ", Aider's own output follows "> ", and the rest is the model's. Aider ends
both kinds with two spaces, which tells them from a heading or a quotation in a reply.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import groupby
from typing import Literal

from stet.errors import InvalidInputError
from stet.ingest.readers.transcript_reader import pieces
from stet.ingest.readers.work_log import WorkLog
from stet.ingest.source_records import HARNESS, TOOLS, ReadResult, SourceRecord
from stet.ingest.times import moment
from stet.model.conversations import work_log_of

NAME = "aider.chat.history.md"
_STARTED = re.compile(r"^# aider chat started at (\S+ \S+) *$", re.MULTILINE)
_ASKING = re.compile(r"/(?:ask|code|architect|context|help)(?:\s+|$)")
_NOT_SAID = re.compile(r"/[a-z-]+(?:\s|$)|!|<blank>$|[^\n]* \(Y\)es/\(N\)o")
_FROM_THE_WATCHER = ("I've written your instructions in comments", 'Find the "AI" comments below')
_EDIT = re.compile(
    r"^(?:\S+\n)?```\w*\n(?:\S+\n)?<{5,9} (?:SEARCH|ORIGINAL)\n"
    r"(?:(?!>{5,9} |<{5,9} ).*\n)*+>{5,9} (?:REPLACE|UPDATED)\n```$\n*",
    re.MULTILINE,
)
_APPLIED = re.compile(r"^> Applied edit to (.+?) *$", re.MULTILINE)
_Author = Literal["user", "assistant", "aider"]


def is_history(text: str) -> bool:
    """Tell whether Aider wrote this."""
    return bool(_STARTED.match(text.lstrip()))


def read(text: str) -> Iterator[ReadResult]:
    """Yield the turns of each session. They have no time but the session's, which is local."""
    before, *sessions = _STARTED.split(text)
    yield from _session(before, SourceRecord(text="", conversation="aider", tags=("aider",)))
    for started, body in zip(sessions[::2], sessions[1::2], strict=True):
        shared = SourceRecord(text="", conversation=f"aider {started}", tags=("aider",))
        with suppress(InvalidInputError):
            shared.at = moment(started)
        yield from _session(body, shared)


def _session(body: str, shared: SourceRecord) -> Iterator[ReadResult]:
    work, latest = WorkLog(), ""
    for number, (author, text) in enumerate(_blocks(body), 1):
        if author == "aider":
            yield HARNESS
            for record in work.edited(_APPLIED.findall(text)):
                yield replace(
                    record, conversation=work_log_of(str(shared.conversation)), at=shared.at, tags=shared.tags
                )
            continue
        if author == "user":
            text = _prompt(text)
            # A command such as /ask logs its prompt again, and so does an architect who hands a reply to the editor.
            if not text or text.split() == latest.split():
                yield HARNESS
                continue
        latest = text
        if author == "assistant":
            text, edits = _EDIT.subn("", text)
            yield from [TOOLS] * edits
        if text.strip():
            yield from pieces(replace(shared, text=text.strip(), role=author, ref=f"message {number}"))


def _prompt(typed: str) -> str:
    """Return what the user said to the model, which is nothing if they only gave Aider a command."""
    text = "\n".join(line[len("#### ") :].rstrip() for line in typed.split("\n")).strip()
    if asking := _ASKING.match(text):
        text = text[asking.end() :]
    elif _NOT_SAID.match(text):
        return ""
    return "" if text.startswith(_FROM_THE_WATCHER) else text


def _blocks(body: str) -> Iterator[tuple[_Author, str]]:
    for author, run in groupby(_attributed(body.split("\n")), lambda pair: pair[0]):
        if text := "\n".join(line for _, line in run).strip("\n"):
            yield author, text


def _attributed(lines: list[str]) -> Iterator[tuple[_Author, str]]:
    """Yield each line with its author. Output of several lines has its mark on the first and its spaces on the last."""
    has_spaces = any(line.startswith(("> ", "####")) and line.endswith("  ") for line in lines)  # an editor trims them
    author: _Author = "assistant"
    is_output_open = False
    for line in lines:
        is_ended = line.endswith("  ") or not has_spaces
        if f"{line} ".startswith("#### ") and is_ended:
            author = "user"
        elif f"{line} ".startswith("> ") and (is_ended or author != "assistant"):
            author = "aider"
        elif author != "aider" or not (line.strip() or is_output_open):
            author = "assistant"
        is_output_open = author == "aider" and not is_ended
        yield author, line
