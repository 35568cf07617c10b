"""The dialogue in the transcripts of Claude Code, Codex and Gemini CLI. A hook imports this, so it stays light.

These formats are private, so each reader selects the lines that it knows and passes over the rest. A turn is known by
its session's id and its own, which for a prompt is the id that a hook is given. So it is stored once, whether a hook or
an import comes to it first.
"""

import json
import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from stet import config
from stet.errors import InvalidInputError
from stet.ingest.files import open_bytes
from stet.ingest.items import HARNESS, TOOLS, Item, Omission, Row, inner, label, parts_of
from stet.ingest.repository import storable
from stet.ingest.times import moment
from stet.model.records import Role
from stet.text.wrappers import unwrapped

SUMMARY = Omission("summaries")
SUBAGENT = Omission("subagents' turns")
_OPENING = 20  # lines
Said = Item | Omission | None


class Transcript:
    """Takes one file's rows in order."""

    name: str
    home: tuple[str, str, str]
    """The variable that moves the client's folder, where that is otherwise, and the transcripts' folder in it."""
    pattern: str
    """Its transcripts in that folder, without its subagents'."""

    def __init__(self, path: Path | None = None) -> None:
        self._path = path
        self._session: str | None = None
        self._folder: str | None = None
        self._is_subagent = False

    def take(self, row: Row) -> Said:
        """`None` for the client's bookkeeping."""
        raise NotImplementedError

    def _turn(self, role: Role, content: Any, ref: Any, row: Row) -> Said:
        if self._is_subagent:
            return SUBAGENT
        if not any(parts := parts_of(content)):
            return TOOLS
        if not (text := unwrapped(*parts)):
            return HARNESS
        return Item(
            text=text, role=role, at=moment(row.get("timestamp")), conversation=self._session,
            ref=label(ref) or label(row.get("timestamp")), tags=(self.name,), folder=self._folder,
        )  # fmt: skip


class ClaudeCode(Transcript):
    name = "claude-code"
    home = "CLAUDE_CONFIG_DIR", "~/.claude", "projects"
    pattern = "*/*.jsonl"

    def take(self, row: Row) -> Said:
        # A branch begins with copies of its parent's lines, which are the same turns.
        self._session = label(inner(row, "forkedFrom", "sessionId") or row.get("sessionId")) or self._session
        id = inner(row, "forkedFrom", "messageUuid") or row.get("uuid")
        # The agent may change folder, and the session still belongs where it began.
        self._folder = self._folder or label(row.get("cwd"))
        self._is_subagent = bool(row.get("isSidechain"))
        content, queued = inner(row, "message", "content"), row.get("attachment")
        match row.get("type"):
            case "user" if row.get("isCompactSummary"):
                return SUMMARY
            case "user" if "toolUseResult" in row:
                return TOOLS
            case "user" if row.get("isMeta") or row.get("promptSource") == "system" or not _is_human(row):
                return HARNESS
            case "user":
                return self._turn("user", content, row.get("promptId") or id, row)
            case "assistant" if row.get("isApiErrorMessage") or inner(row, "message", "model") == "<synthetic>":
                return HARNESS
            case "assistant":
                return self._turn("assistant", content, id, row)
            case "attachment" if inner(queued, "type") == "queued_command":
                is_typed = inner(queued, "commandMode") in ("prompt", None) and _is_human(queued)
                return self._turn("user", inner(queued, "prompt"), id, row) if is_typed else HARNESS
        return None


class Codex(Transcript):
    """Only events are read. The model's items repeat them, mixed with instructions that have the user's role."""

    name = "codex"
    home = "CODEX_HOME", "~/.codex", "sessions"
    pattern = "**/rollout-*.jsonl"

    def take(self, row: Row) -> Said:
        payload, item = row.get("payload"), inner(row, "payload", "item")
        match row.get("type"), inner(payload, "type"), inner(item, "type"):
            case "session_meta", _, _ if self._session is None:
                self._session, self._folder = label(inner(payload, "id")), label(inner(payload, "cwd"))
                is_spawned = inner(payload, "source", "subagent") is not None
                self._is_subagent = is_spawned or inner(payload, "thread_source") == "subagent"
            case "compacted", _, _:
                return SUMMARY
            case "response_item", "function_call_output" | "custom_tool_call_output", _:
                return TOOLS
            case "event_msg", "item_completed", "UserMessage":
                return self._turn("user", item.get("content"), inner(payload, "turn_id") or item.get("id"), row)
            case "event_msg", "item_completed", "AgentMessage":
                return self._turn("assistant", item.get("content") or item.get("text"), item.get("id"), row)
            case "event_msg", "user_message" | "agent_message" as sort, _:
                role: Role = "user" if sort == "user_message" else "assistant"
                return self._turn(role, inner(payload, "message"), None, row)
        return None


class Gemini(Transcript):
    name = "gemini"
    home = "GEMINI_CLI_HOME", "~", ".gemini/tmp"
    pattern = "*/chats/session-*.json*"
    _is_replaying = False

    def take(self, row: Row) -> Said:
        if "sessionId" in row and self._session is None:
            self._session, self._is_subagent = label(row["sessionId"]), row.get("kind") == "subagent"
            with suppress(OSError, ValueError, IndexError):
                self._folder = label(self._path and (self._path.parents[1] / ".project_root").read_text("utf-8"))
        if row.get("type") not in ("user", "gemini"):
            self._is_replaying = False
            return None
        content = row.get("displayContent") or row.get("content")
        # After a summary, the turns that it did not replace are written again, in one go.
        if self._is_replaying or (row["type"] == "user" and "".join(parts_of(content)).startswith("<state_snapshot>")):
            self._is_replaying = isinstance(content, list) and "model" not in row
            if self._is_replaying:
                return SUMMARY
        return self._turn("user" if row["type"] == "user" else "assistant", content, row.get("id"), row)


READERS: dict[str, type[Transcript]] = {reader.name: reader for reader in (ClaudeCode, Codex, Gemini)}


def read(path: Path, client: str, offset: int = 0) -> tuple[list[Item], int]:
    """The turns after a byte offset, and the offset to go on from. A last line that is half written waits."""
    transcript, turns = READERS[client](path), []
    with open_bytes(path) as file:
        if not 0 < offset <= os.fstat(file.fileno()).st_size:  # it was rewritten, and known turns do no harm
            offset = 0
        if offset and (header := next(_rows(file.readline()), None)):
            with suppress(InvalidInputError):
                transcript.take(header)
        file.seek(offset)
        for line in file:
            rows = list(_rows(line))
            offset += len(line) if rows or line.endswith(b"\n") else 0
            with suppress(InvalidInputError):
                turns += [said for said in map(transcript.take, rows) if isinstance(said, Item)]
    for turn in turns:
        turn.source = storable(path)
    return turns, offset


def past(client: str) -> tuple[Path, list[Path]]:
    """The folder where a client keeps its transcripts, and those in it."""
    variable, otherwise, within = READERS[client].home
    folder = Path(config.variable(variable) or otherwise).expanduser() / within
    return folder, sorted(folder.glob(READERS[client].pattern))


def working_folder(project: Path) -> str:
    """The folder that one of Claude Code's projects stands for. Its name cannot tell: each slash became a dash."""
    for transcript in sorted(project.glob("*.jsonl")):
        with suppress(InvalidInputError, OSError), open_bytes(transcript) as file:
            for row in (row for line in islice(file, _OPENING) for row in _rows(line)):
                if folder := label(row.get("cwd")):
                    return folder
    return project.name


def _rows(line: bytes) -> Iterator[Row]:
    with suppress(ValueError, RecursionError):
        if isinstance(row := json.loads(line), dict):
            yield row


def _is_human(row: Any) -> bool:
    """A headless prompt, and any in an older transcript, names no origin."""
    return inner(row, "origin", "kind") in ("human", None)
