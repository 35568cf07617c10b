"""Defines the base of every client's transcript reader: it follows a file, and makes turns and records of work."""

import json
import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

from stet.errors import InvalidInputError
from stet.ingest.files import open_bytes
from stet.ingest.pictures import PICTURES, without_pictures
from stet.ingest.readers.work_log import WorkLog, path_from
from stet.ingest.repository import storable, worktree_of
from stet.ingest.source_records import HARNESS, TOOLS, Omission, Row, SourceRecord, attachments_in, label, parts_of
from stet.ingest.times import moment
from stet.model import checks
from stet.model.conversations import work_log_of
from stet.model.records import Role
from stet.text.host_markup import unwrapped
from stet.text.secrets import cleaned

SUMMARY = Omission("summaries")
SUBAGENT = Omission("subagents' turns")
_LONGEST_WHOLE = checks.LONGEST_TEXT * 9 // 10  # masking may make a text longer
_PIECE = 1_000_000  # characters
_SLASH_COMMAND = re.compile(r"^/[\w:.-]+(?:\s+|$)")
Said = list[SourceRecord | Omission]


class TranscriptReader:
    """Reads one transcript's rows in order, keeping track of its session, folder and branch."""

    name: str
    home: tuple[str, str, str]
    """The variable that moves the client's folder, where that is otherwise, and the transcripts' folder in it."""
    pattern: str
    """Its transcripts in that folder, without its subagents'."""
    has_branches = False
    """Whether each line names the branch that was checked out when it was written."""

    def __init__(self, path: Path | None = None) -> None:
        self.path = path
        self.folder: str | None = None
        """Where the conversation began."""
        self.offset = 0
        """How many bytes `read` has taken."""
        self._latest_prompt: SourceRecord | None = None
        self.prompt_before: SourceRecord | None = None
        """The latest prompt before the items that `read` last returned."""
        self._session: str | None = None
        self._branch: str | None = None
        self._cwd: str | None = None
        self._worktrees: dict[str, str] = {}
        self._is_subagent = False
        self._work = WorkLog()
        self._prompts = Counter[int]()
        self._reply: SourceRecord | None = None
        """The last reply, while no prompt has followed it."""

    def take(self, row: Row) -> Said:
        """Return what a row holds, which is nothing if it is the client's bookkeeping."""
        raise NotImplementedError

    def read(self, after: int = 0) -> list[SourceRecord]:
        """Go on through the file, and return what follows that byte offset. A line that is half written waits.

        The lines before the offset are read too, once, since they tell the branch and the commands that were failing.
        """
        assert self.path
        items, source = list[SourceRecord](), storable(self.path)
        with open_bytes(self.path) as file:
            if max(after, self.offset) > os.fstat(file.fileno()).st_size:  # rewritten, and known turns do no harm
                after = self.offset = 0
            file.seek(self.offset)
            for line in file:
                rows = list(rows_in(line))
                self.offset += len(line) if rows or line.endswith(b"\n") else 0
                found = [said for row in rows for said in self.take(row) if isinstance(said, SourceRecord)]
                for item in found:
                    item.source = source
                    if self.offset > after:
                        if not items:
                            self.prompt_before = self._latest_prompt
                        items.append(item)
                    if item.role == "user":
                        self._latest_prompt = item
        return items

    def has_prompt(self, text: str) -> bool:
        """Tell whether the lines so far hold this prompt, by whatever author, more often than it was ticked off."""
        return self._prompts[_prompt_key(text)] > 0

    def tick_off(self, text: str) -> None:
        """Note that a hook has reported this prompt."""
        self._prompts[_prompt_key(text)] -= 1

    def _prompted(self, content: Any) -> None:
        self._prompts[_prompt_key(unwrapped(*parts_of(content)))] += 1
        self._work.prompted()

    def _turn(self, role: Role, content: Any, ref: Any, row: Row) -> Said:
        if self._is_subagent:
            return [SUBAGENT]
        parts, attached = parts_of(content), attachments_in(content)
        if not any(parts):
            return [PICTURES] * attached or [TOOLS]
        if role == "user":
            self._prompted(content)
        text, inline = without_pictures(unwrapped(*parts))
        if not text:
            return [HARNESS]
        turn = SourceRecord(
            text=text, role=role, conversation=self._session, ref=label(ref) or label(row.get("timestamp"))
        )
        turn = self._placed(turn, row)
        if role == "user" or not self._reply or self._reply.ref != turn.ref:  # Gemini writes a reply again as it goes
            self._reply = turn if role == "assistant" else None
        return [*pieces(turn), *[PICTURES] * (attached + inline)]

    def _answered(self, answers: list[tuple[str, str]], ref: Any, row: Row) -> Said:
        """Return the questions that the agent asked through a tool as its turns, and the answers as the user's."""
        said = Said()
        for number, (question, answer) in enumerate(answers, 1):
            if question:
                said += self._turn("assistant", question, f"{ref} question {number}", row)
                self._went_on()
            said += self._turn("user", answer, f"{ref} answer {number}", row)
        return said

    def _went_on(self) -> None:
        """Mark the last reply, which has been given out already, as said on the way: a tool is called after it."""
        if self._reply:
            self._reply.meta = (self._reply.meta or {}) | {"narration": True}

    def _edited(self, files: Iterable[Any], row: Row) -> Said:
        root, folder = Path(self._worktree() or "/"), self._cwd or self.folder or "/"
        paths = (Path(folder, file) for file in files if isinstance(file, str) and file.isprintable() and file)
        return self._logged(self._work.edited(path_from(root, path) for path in paths), row)

    def _ran(self, id: Any, command: Any, code: int, output: str, row: Row) -> Said:
        return self._logged(self._work.ran(label(id), str(command), code, output), row) if command else [TOOLS]

    def _logged(self, records: list[SourceRecord], row: Row) -> Said:
        if not records or not self._session or self._is_subagent:
            return [TOOLS]
        return [self._placed(replace(record, conversation=work_log_of(self._session)), row) for record in records]

    def _placed(self, item: SourceRecord, row: Row) -> SourceRecord:
        place = {name: value for name, value in (("branch", self._branch), ("worktree", self._worktree())) if value}
        meta = (item.meta or {}) | place
        return replace(item, at=time_of(row), tags=(self.name,), folder=self.folder, meta=meta or None)

    def _worktree(self) -> str | None:
        if not self.folder:
            return None
        cwd = self._cwd or self.folder
        if cwd not in self._worktrees:
            self._worktrees[cwd] = worktree_of(cwd, began_in=self.folder)
        return self._worktrees[cwd]


def pieces(turn: SourceRecord) -> list[SourceRecord]:
    """Return a turn as it is, or as several if it is too long for one record. They are cut between lines."""
    if len(turn.text) <= _LONGEST_WHOLE:
        return [turn]
    rest, masked = cleaned(turn.text)  # half of a secret would not be recognised
    found: list[SourceRecord] = []
    while rest:
        end = len(rest) if len(rest) <= _PIECE else rest.rfind("\n", _PIECE // 2, _PIECE) + 1 or _PIECE
        ref = f"{turn.ref}+{len(found)}" if turn.ref and found else turn.ref
        found.append(replace(turn, text=rest[:end], ref=ref, masked=masked))
        rest = rest[end:]
    return [piece for piece in found if piece.text.strip()]


def rows_in(line: bytes) -> Iterator[Row]:
    """Yield the JSON object on a line, or nothing if the line holds none."""
    with suppress(ValueError, RecursionError):
        row = json.loads(line.decode("utf-8-sig", "replace"))
        if isinstance(row, dict):
            yield row


def time_of(row: Row) -> datetime | None:
    """Return a row's time. One that cannot be read does not cost the turn."""
    try:
        return moment(row.get("timestamp"))
    except InvalidInputError:
        return None


def _prompt_key(text: str) -> int:
    """Return a hash by which a prompt is known.

    A hook is given a slash command with its name, and the transcript has only its arguments.
    """
    return hash(" ".join(_SLASH_COMMAND.sub("", text).split()))
