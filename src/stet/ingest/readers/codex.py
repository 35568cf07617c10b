"""Reads Codex's transcripts, which it calls rollouts, in each shape that it has written them."""

import re
import shlex
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from stet.ingest.readers import tool_answers
from stet.ingest.readers.transcript_reader import SUMMARY, Said, TranscriptReader, time_of
from stet.ingest.source_records import HARNESS, TOOLS, Row, SourceRecord, inner, label, parts_of
from stet.model.conversations import ANCESTORS, FORKED
from stet.model.records import Role

_HEADER_FIELDS = {"id", "timestamp", "instructions", "git", "cwd"}
_FOLDER = re.compile(r"<environment_context>\s*(?:<cwd>|Current working directory: )([^<\n]+)")
_TIMED_ID = re.compile(r"([0-9a-f]{8})-([0-9a-f]{4})-7[0-9a-f]{3}-")  # a UUID of version 7 opens with its time
_LATEST_MILLISECOND = 2**43
_IN_ONE_GO = timedelta(seconds=1)


def is_rollout(row: Row) -> bool:
    """Tell whether only a rollout would have this row."""
    if row.get("type") in ("session_meta", "event_msg", "response_item"):
        return "payload" in row
    header = _old_header(row)
    return row.get("record_type") == "state" or bool(header and header.keys() & {"instructions", "git"})


class Codex(TranscriptReader):
    """Reads the events, since the model's items repeat them, mixed with instructions that have the user's role.

    Rollouts from before September 2025 have no events and no envelope. They are a header and then the bare items.
    """

    name = "codex"
    home = "CODEX_HOME", "~/.codex", "sessions"
    pattern = "**/rollout-*.json*"

    def __init__(self, path: Path | None = None) -> None:
        super().__init__(path)
        self._fork: _Fork | None = None
        """Set while the lines are copies of a parent's."""
        self._questions: dict[str, Any] = {}
        """The arguments of each question to the user that has no answer yet."""
        self._began: Any = None
        self._messages = 0

    def take(self, row: Row) -> Said:
        """Return the turns, records of work and omissions in one row of a rollout."""
        if "payload" not in row:
            return self._take_bare(row)
        if row.get("type") == "session_meta":
            self._begin(row)
        if self._fork and not self._fork.is_copy(row):
            self._session, self._fork = self._fork.id, None
        said = self._take_enveloped(row)
        if self._fork:
            for item in said:
                if isinstance(item, SourceRecord):
                    self._fork.mark(item)
        return said

    def _begin(self, row: Row) -> None:
        payload = row["payload"]
        id = label(inner(payload, "id"))
        if self._session is None:
            self._session, self.folder = id, label(inner(payload, "cwd"))
            self._branch = label(inner(payload, "git", "branch"))
            is_spawned = inner(payload, "source", "subagent") is not None
            self._is_subagent = is_spawned or inner(payload, "thread_source") == "subagent"
            parent = label(inner(payload, "forked_from_id"))
        else:
            parent = id if id != self._session else None
        if parent and self._session and not self._fork:
            self._fork, self._session = _Fork(self._session, parent, row), parent

    def _take_enveloped(self, row: Row) -> Said:
        payload, item = row["payload"], inner(row, "payload", "item")
        match row.get("type"), inner(payload, "type"), inner(item, "type"):
            case "compacted", _, _:
                return [SUMMARY]
            case "response_item", _, _:
                return self._call(payload, row)
            case "event_msg", "item_completed", "UserMessage":
                return self._turn("user", item.get("content"), inner(payload, "turn_id") or item.get("id"), row)
            case "event_msg", "item_completed", "AgentMessage":
                return self._turn("assistant", item.get("content") or item.get("text"), item.get("id"), row)
            case "event_msg", "item_completed", "CommandExecution" | "FileChange":
                return [said for said in self._step(item, row) if said != TOOLS]
            case "event_msg", "user_message" | "agent_message" as sort, _:
                role: Role = "user" if sort == "user_message" else "assistant"
                return self._turn(role, inner(payload, "message"), None, row)
        return []

    def _take_bare(self, row: Row) -> Said:
        """Return what a row of an old rollout holds. Its turns have no time but the session's, and no id."""
        header = _old_header(row)
        if header and self._session is None:
            self._session, self._began = label(header["id"]), header["timestamp"]
            self.folder, self._branch = label(header.get("cwd")), label(inner(header, "git", "branch"))
            return []
        dated = {"timestamp": row.get("timestamp") or self._began}
        if row.get("type", "message") != "message" or "role" not in row:
            return self._call(row, dated)
        if row["role"] not in ("user", "assistant"):
            return [HARNESS]
        self._messages += 1
        if found := _FOLDER.match("".join(parts_of(row.get("content")))):
            self.folder = self.folder or label(found[1])
        return self._turn(row["role"], row.get("content"), f"message {self._messages}", dated)

    def _call(self, item: Any, row: Row) -> Said:
        id = str(inner(item, "call_id"))
        match inner(item, "type"):
            case "function_call" | "custom_tool_call" | "local_shell_call":
                self._went_on()
                if item.get("name") == "request_user_input":
                    self._questions[id] = item.get("arguments")
            case "function_call_output" if id in self._questions:
                return self._answered(tool_answers.of_codex(self._questions.pop(id), item.get("output")), id, row)
            case "function_call_output" | "custom_tool_call_output":
                return [TOOLS]
        return []

    def _step(self, item: Row, row: Row) -> Said:
        changes, words, code = item.get("changes"), item.get("command"), item.get("exit_code")
        if isinstance(changes, dict) and item.get("status") == "completed":
            return self._edited(changes, row)
        if not isinstance(words, list) or not isinstance(code, int):
            return []
        command = words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else shlex.join(map(str, words))
        return self._ran(item.get("id"), command, code, str(item.get("aggregated_output") or ""), row)


class _Fork:
    """Follows the copy of its parent's lines with which a fork opens. They all have the time of the fork."""

    def __init__(self, id: str, parent: str, opening: Row) -> None:
        self.id, self._ancestors = id, [parent]
        self._opening, self._written = opening, time_of(opening)
        self._began = _time_in(id) or self._written
        self._said: datetime | None = None
        """When the lines at hand were first written, if that is known."""

    def is_copy(self, row: Row) -> bool:
        """Tell whether the next row is still a copy: by its turn's id, or else by there being no pause before it."""
        payload, before = row["payload"], self._written
        self._written = time_of(row) or before
        if row.get("type") == "session_meta" and row is not self._opening:
            id = label(inner(payload, "id"))
            if id and id not in (self.id, *self._ancestors):
                self._ancestors.append(id)
            self._said = time_of(payload) if isinstance(payload, dict) else None
            return id != self.id
        asked = _time_in(inner(payload, "turn_id"))
        if asked and self._began:
            self._said = asked
            return asked < self._began
        return not (before and self._written and self._written - before > _IN_ONE_GO)

    def mark(self, item: SourceRecord) -> None:
        """Label a copied turn, so that it is stored only if the original is not."""
        item.at = self._said or item.at
        item.tags += (FORKED,)
        item.meta = {**(item.meta or {}), ANCESTORS: list(self._ancestors)}


def _time_in(id: Any) -> datetime | None:
    found = _TIMED_ID.match(str(id))
    milliseconds = int(found[1] + found[2], 16) if found else _LATEST_MILLISECOND
    return datetime.fromtimestamp(milliseconds / 1000, UTC) if milliseconds < _LATEST_MILLISECOND else None


def _old_header(row: Row) -> Row | None:
    """Return the header of an old rollout, if this is its first row. One that is a single JSON document nests it."""
    if isinstance(row.get("session"), dict) and row.keys() <= {"session", "items", "state"}:
        return row["session"] if {"id", "timestamp"} <= row["session"].keys() else None
    return row if {"id", "timestamp"} <= row.keys() <= _HEADER_FIELDS else None
