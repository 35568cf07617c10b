"""The dialogue, edits and failed commands in the transcripts of Claude Code, Codex and Gemini CLI.

These formats are private, so each reader selects the lines that it knows and passes over the rest. A turn is known by
its session's id and its own, which for a prompt is the id that a hook is given. So it is stored once, whether a hook or
an import comes to it first.
"""

import json
import os
import re
import shlex
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from datetime import datetime
from itertools import islice
from pathlib import Path
from typing import Any

from stet import config
from stet.errors import InvalidInputError
from stet.ingest.files import open_bytes
from stet.ingest.items import HARNESS, TOOLS, Item, Omission, Row, inner, label, parts_of
from stet.ingest.repository import storable, worktree_of
from stet.ingest.times import moment
from stet.ingest.work import EXIT_CODE, WorkLog, path_from, verb_of
from stet.model import checks
from stet.model.conversations import work_log_of
from stet.model.records import Role
from stet.text.secrets import cleaned
from stet.text.wrappers import unwrapped

SUMMARY = Omission("summaries")
SUBAGENT = Omission("subagents' turns")
_OPENING = 20  # lines
_LONGEST_WHOLE = checks.LONGEST_TEXT * 9 // 10  # masking may make a text longer
_PIECE = 1_000_000  # characters
_SLASH_COMMAND = re.compile(r"^/[\w:.-]+(?:\s+|$)")
_NOT_RUN = ("<tool_use_error>", "The user doesn't want", "[Request interrupted", "Hook ", "PreToolUse", "Permission ")
"""How Claude Code's result opens when a tool was refused or called off, and so did not fail."""
Said = list[Item | Omission]


class Transcript:
    """Takes one file's rows in order."""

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
        self._latest_prompt: Item | None = None
        self.prompt_before: Item | None = None
        """The latest prompt before the items that `read` last returned."""
        self._session: str | None = None
        self._branch: str | None = None
        self._cwd: str | None = None
        self._worktrees: dict[str, str] = {}
        self._is_subagent = False
        self._work = WorkLog()
        self._prompts = Counter[int]()
        self._reply: Item | None = None
        """The last reply, while no prompt has followed it."""

    def take(self, row: Row) -> Said:
        """Return what a row holds, which is nothing if it is the client's bookkeeping."""
        raise NotImplementedError

    def read(self, after: int = 0) -> list[Item]:
        """Go on through the file, and return what follows that byte offset. A line that is half written waits.

        The lines before the offset are read too, once, since they tell the branch and the commands that were failing.
        """
        assert self.path
        items, source = list[Item](), storable(self.path)
        with open_bytes(self.path) as file:
            if max(after, self.offset) > os.fstat(file.fileno()).st_size:  # rewritten, and known turns do no harm
                after = self.offset = 0
            file.seek(self.offset)
            for line in file:
                rows = list(_rows(line))
                self.offset += len(line) if rows or line.endswith(b"\n") else 0
                found = [said for row in rows for said in self.take(row) if isinstance(said, Item)]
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
        if not any(parts := parts_of(content)):
            return [TOOLS]
        if role == "user":
            self._prompted(content)
        if not (text := unwrapped(*parts)):
            return [HARNESS]
        turn = Item(text=text, role=role, conversation=self._session, ref=label(ref) or label(row.get("timestamp")))
        turn = self._placed(turn, row)
        if role == "user" or not self._reply or self._reply.ref != turn.ref:  # Gemini writes a reply again as it goes
            self._reply = turn if role == "assistant" else None
        return [*pieces(turn)]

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

    def _logged(self, records: list[Item], row: Row) -> Said:
        if not records or not self._session or self._is_subagent:
            return [TOOLS]
        return [self._placed(replace(record, conversation=work_log_of(self._session)), row) for record in records]

    def _placed(self, item: Item, row: Row) -> Item:
        place = {name: value for name, value in (("branch", self._branch), ("worktree", self._worktree())) if value}
        meta = (item.meta or {}) | place
        return replace(item, at=_time_of(row), tags=(self.name,), folder=self.folder, meta=meta or None)

    def _worktree(self) -> str | None:
        if not self.folder:
            return None
        cwd = self._cwd or self.folder
        if cwd not in self._worktrees:
            self._worktrees[cwd] = worktree_of(cwd, began_in=self.folder)
        return self._worktrees[cwd]


class ClaudeCode(Transcript):
    name = "claude-code"
    home = "CLAUDE_CONFIG_DIR", "~/.claude", "projects"
    pattern = "*/*.jsonl"
    has_branches = True

    def __init__(self, path: Path | None = None) -> None:
        super().__init__(path)
        self._calls: dict[str, tuple[str, Any]] = {}
        """For each call that has no result yet, what it does, and its command or its file."""

    def take(self, row: Row) -> Said:
        self._locate(row)
        id = inner(row, "forkedFrom", "messageUuid") or row.get("uuid")
        content, queued = inner(row, "message", "content"), row.get("attachment")
        match row.get("type"):
            case "user" if row.get("isCompactSummary"):
                return [SUMMARY]
            case "user" if "toolUseResult" in row or _blocks(content, "tool_result"):
                return [said for result in _blocks(content, "tool_result") for said in self._result(result, row)]
            case "user" if row.get("isMeta") or row.get("promptSource") == "system" or not _is_human(row):
                self._prompted(content)
                return [HARNESS]
            case "user":
                return self._turn("user", content, row.get("promptId") or id, row)
            case "assistant" if row.get("isApiErrorMessage") or inner(row, "message", "model") == "<synthetic>":
                return [HARNESS]
            case "assistant":
                said = self._turn("assistant", content, id, row)
                self._note_calls(content)
                if inner(row, "message", "stop_reason") == "tool_use":
                    self._went_on()
                return said
            case "attachment" if inner(queued, "type") == "queued_command":
                if (
                    inner(queued, "commandMode") in ("prompt", None)
                    and _is_human(queued)
                    and not inner(queued, "isMeta")
                ):
                    return self._turn("user", inner(queued, "prompt"), id, row)
                self._prompted(inner(queued, "prompt"))
                return [HARNESS]
        return []

    def _locate(self, row: Row) -> None:
        # A fork begins with copies of its parent's lines, which are the same turns.
        self._session = label(inner(row, "forkedFrom", "sessionId") or row.get("sessionId")) or self._session
        # The agent may change folder, and the session still belongs where it began.
        self._cwd = label(row.get("cwd")) or self._cwd
        self.folder = self.folder or self._cwd
        self._is_subagent = bool(row.get("isSidechain"))
        if "gitBranch" in row:
            self._branch = None if row["gitBranch"] == "HEAD" else label(row["gitBranch"])

    def _note_calls(self, content: Any) -> None:
        for call in _blocks(content, "tool_use"):
            self._went_on()
            verb, given = verb_of(call.get("name")), call.get("input")
            target = inner(given, "command") or inner(given, "file_path") or inner(given, "notebook_path")
            if verb in ("run", "edit") and not inner(given, "run_in_background"):
                self._calls[str(call.get("id"))] = verb, target
            # A timer's prompt comes back as if it were typed, so it is known here before it does.
            if call.get("name") in ("CronCreate", "ScheduleWakeup"):
                self._prompted(inner(given, "prompt"))

    def _result(self, result: Row, row: Row) -> Said:
        id = str(result.get("tool_use_id"))
        verb, target = self._calls.pop(id, (None, None))
        error = "\n".join(parts_of(result.get("content"))) if result.get("is_error") else None
        if verb == "edit" and error is None:
            return self._edited([target], row)
        if verb != "run" or (error and error.startswith(_NOT_RUN)) or inner(row, "toolUseResult", "interrupted"):
            return [TOOLS]
        code = EXIT_CODE.search(error or "")
        return self._ran(id, target, 0 if error is None else int(code[1]) if code else -1, error or "", row)


class Codex(Transcript):
    """Only events are read. The model's items repeat them, mixed with instructions that have the user's role."""

    name = "codex"
    home = "CODEX_HOME", "~/.codex", "sessions"
    pattern = "**/rollout-*.jsonl"

    def take(self, row: Row) -> Said:
        payload, item = row.get("payload"), inner(row, "payload", "item")
        match row.get("type"), inner(payload, "type"), inner(item, "type"):
            case "session_meta", _, _ if self._session is None:
                self._session, self.folder = label(inner(payload, "id")), label(inner(payload, "cwd"))
                self._branch = label(inner(payload, "git", "branch"))
                is_spawned = inner(payload, "source", "subagent") is not None
                self._is_subagent = is_spawned or inner(payload, "thread_source") == "subagent"
            case "compacted", _, _:
                return [SUMMARY]
            case "response_item", "function_call" | "custom_tool_call", _:
                self._went_on()
            case "response_item", "function_call_output" | "custom_tool_call_output", _:
                return [TOOLS]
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

    def _step(self, item: Row, row: Row) -> Said:
        changes, words, code = item.get("changes"), item.get("command"), item.get("exit_code")
        if isinstance(changes, dict) and item.get("status") == "completed":
            return self._edited(changes, row)
        if not isinstance(words, list) or not isinstance(code, int):
            return []
        command = words[2] if len(words) == 3 and words[1] in ("-c", "-lc") else shlex.join(map(str, words))
        return self._ran(item.get("id"), command, code, str(item.get("aggregated_output") or ""), row)


class Gemini(Transcript):
    name = "gemini"
    home = "GEMINI_CLI_HOME", "~", ".gemini/tmp"
    pattern = "*/chats/session-*.json*"

    def __init__(self, path: Path | None = None) -> None:
        super().__init__(path)
        self._is_replaying = False
        self._finished: set[str] = set()
        """The calls that have been seen. A message is written again whenever one of its calls changes."""

    def take(self, row: Row) -> Said:
        if "sessionId" in row and self._session is None:
            self._session, self._is_subagent = label(row["sessionId"]), row.get("kind") == "subagent"
            with suppress(OSError, ValueError, IndexError):
                self.folder = label(self.path and (self.path.parents[1] / ".project_root").read_text("utf-8"))
        if row.get("type") not in ("user", "gemini"):
            self._is_replaying = False
            return []
        content = row.get("displayContent") or row.get("content")
        # After a summary, the turns that it did not replace are written again, in one go.
        if self._is_replaying or (row["type"] == "user" and "".join(parts_of(content)).startswith("<state_snapshot>")):
            self._is_replaying = isinstance(content, list) and "model" not in row
            if self._is_replaying:
                return [SUMMARY]
        said = self._turn("user" if row["type"] == "user" else "assistant", content, row.get("id"), row)
        calls = row["toolCalls"] if isinstance(row.get("toolCalls"), list) else []
        if calls:
            self._went_on()
        return said + [record for call in calls for record in self._step(call) if record != TOOLS]

    def _step(self, call: Any) -> Said:
        id, verb = str(inner(call, "id")), verb_of(inner(call, "name"))
        if inner(call, "status") != "success" or id in self._finished:
            return []
        self._finished.add(id)
        if verb == "edit":
            return self._edited([inner(call, "args", "file_path")], call)
        if verb != "run" or not isinstance(results := call.get("result"), list) or not results:
            return []
        output = str(inner(results[0], "functionResponse", "response", "output") or "")
        code = int([0, *EXIT_CODE.findall(output[-300:])][-1])
        return self._ran(id, inner(call, "args", "command"), code, output, call)


READERS: dict[str, type[Transcript]] = {reader.name: reader for reader in (ClaudeCode, Codex, Gemini)}


def pieces(turn: Item) -> list[Item]:
    """Return a turn as it is, or as several if it is too long for one record. They are cut between lines."""
    if len(turn.text) <= _LONGEST_WHOLE:
        return [turn]
    rest, masked = cleaned(turn.text)  # half of a secret would not be recognised
    found: list[Item] = []
    while rest:
        end = len(rest) if len(rest) <= _PIECE else rest.rfind("\n", _PIECE // 2, _PIECE) + 1 or _PIECE
        ref = f"{turn.ref}+{len(found)}" if turn.ref and found else turn.ref
        found.append(replace(turn, text=rest[:end], ref=ref, masked=masked))
        rest = rest[end:]
    return [piece for piece in found if piece.text.strip()]


def past(client: str) -> tuple[Path, list[Path]]:
    """Return the folder where a client keeps its transcripts, and those in it."""
    variable, otherwise, within = READERS[client].home
    folder = Path(config.variable(variable) or otherwise).expanduser() / within
    return folder, sorted(folder.glob(READERS[client].pattern))


def first_folder(path: Path, client: str) -> str | None:
    """Return the folder in which a transcript's conversation began, if its opening lines tell."""
    transcript = READERS[client](path)
    with suppress(InvalidInputError, OSError), open_bytes(path) as file:
        for row in (row for line in islice(file, _OPENING) for row in _rows(line)):
            transcript.take({name: value for name, value in row.items() if name != "message"})
            if transcript.folder:
                break
    return transcript.folder


def working_folder(project: Path) -> str:
    """Return the folder that one of Claude Code's projects stands for. Its name cannot tell: slashes became dashes."""
    folders = (first_folder(transcript, ClaudeCode.name) for transcript in sorted(project.glob("*.jsonl")))
    return next(filter(None, folders), project.name)


def _rows(line: bytes) -> Iterator[Row]:
    with suppress(ValueError, RecursionError):
        if isinstance(row := json.loads(line.decode("utf-8-sig", "replace")), dict):
            yield row


def _time_of(row: Row) -> datetime | None:
    """Return a row's time. One that cannot be read does not cost the turn."""
    try:
        return moment(row.get("timestamp"))
    except InvalidInputError:
        return None


def _blocks(content: Any, sort: str) -> list[Row]:
    return [block for block in content if inner(block, "type") == sort] if isinstance(content, list) else []


def _prompt_key(text: str) -> int:
    """A hook is given a slash command with its name, and the transcript's turn is only its arguments."""
    return hash(" ".join(_SLASH_COMMAND.sub("", text).split()))


def _is_human(row: Any) -> bool:
    """A headless prompt, and any in an older transcript, names no origin."""
    return inner(row, "origin", "kind") in ("human", None)
