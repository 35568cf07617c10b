"""Reads the dialogue, edits and failed commands in the transcripts of Claude Code, Codex and Gemini CLI.

These formats are private, so each reader selects the lines that it knows and passes over the rest. A turn is known by
its session's id and its own, which for a prompt is the id that a hook is given. So it is stored once, whether a hook or
an import comes to it first.
"""

from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from stet import config
from stet.errors import InvalidInputError
from stet.ingest.files import open_bytes
from stet.ingest.readers import tool_answers
from stet.ingest.readers.codex import Codex
from stet.ingest.readers.transcript_reader import SUMMARY, Said, rows_in
from stet.ingest.readers.transcript_reader import TranscriptReader as TranscriptReader
from stet.ingest.readers.transcript_reader import pieces as pieces
from stet.ingest.readers.work_log import EXIT_CODE, verb_of
from stet.ingest.source_records import HARNESS, TOOLS, Row, inner, label, parts_of

_OPENING = 20  # lines
_NOT_RUN = ("<tool_use_error>", "The user doesn't want", "[Request interrupted", "Hook ", "PreToolUse", "Permission ")
"""How Claude Code's result opens when a tool was refused or called off, and so did not fail."""


class ClaudeCode(TranscriptReader):
    """Reads a transcript of Claude Code."""

    name = "claude-code"
    home = "CLAUDE_CONFIG_DIR", "~/.claude", "projects"
    pattern = "*/*.jsonl"
    has_branches = True

    def __init__(self, path: Path | None = None) -> None:
        super().__init__(path)
        self._calls: dict[str, tuple[str, Any]] = {}
        """For each call that has no result yet, what it does, and its command or its file."""
        self._not_questions: set[str] = set()
        """The calls with no result yet whose output, whatever it looks like, is no person's answer."""

    def take(self, row: Row) -> Said:
        """Return the turns, records of work and omissions in one row of the transcript."""
        self._locate(row)
        id = inner(row, "forkedFrom", "messageUuid") or row.get("uuid")
        content, queued = inner(row, "message", "content"), row.get("attachment")
        match row.get("type"):
            case "user" if row.get("isCompactSummary"):
                return [SUMMARY]
            case "user" if "toolUseResult" in row or _blocks(content, "tool_result"):
                return self._results(content, id, row)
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
            if call.get("name") != "AskUserQuestion":
                self._not_questions.add(str(call.get("id")))
            verb, given = verb_of(call.get("name")), call.get("input")
            target = inner(given, "command") or inner(given, "file_path") or inner(given, "notebook_path")
            if verb in ("run", "edit") and not inner(given, "run_in_background"):
                self._calls[str(call.get("id"))] = verb, target
            # A timer's prompt comes back as if it were typed, so it is known here before it does.
            if call.get("name") in ("CronCreate", "ScheduleWakeup"):
                self._prompted(inner(given, "prompt"))

    def _results(self, content: Any, id: Any, row: Row) -> Said:
        """Return the records of work in a line of results, and what the user typed to allow, refuse or answer."""
        said, results = Said(), _blocks(content, "tool_result")
        for result in results:
            call = str(result.get("tool_use_id"))
            typed = [] if call in self._not_questions else tool_answers.of_claude_code(row.get("toolUseResult"))
            self._not_questions.discard(call)
            if reason := tool_answers.reason_for_refusal(result):
                typed.append(("", reason))
            said += [*self._result(result, row), *self._answered(typed, call, row)]
        is_hosts = row.get("isMeta") or any(_blocks(result.get("content"), "tool_reference") for result in results)
        if results and _blocks(content, "text") and not is_hosts:
            said += self._turn("user", _blocks(content, "text"), id, row)
        return said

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


class Gemini(TranscriptReader):
    """Reads a transcript of Gemini CLI."""

    name = "gemini"
    home = "GEMINI_CLI_HOME", "~", ".gemini/tmp"
    pattern = "*/chats/session-*.json*"

    def __init__(self, path: Path | None = None) -> None:
        super().__init__(path)
        self._is_replaying = False
        self._finished: set[str] = set()
        """The calls that have been seen. A message is written again whenever one of its calls changes."""

    def take(self, row: Row) -> Said:
        """Return the turns, records of work and omissions in one row of the transcript."""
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
        results = call.get("result")
        if not isinstance(results, list) or not results:
            return []
        output = str(inner(results[0], "functionResponse", "response", "output") or "")
        if call.get("name") == "ask_user":
            return self._answered(tool_answers.of_gemini(call.get("args"), output), id, call)
        if verb != "run":
            return []
        codes = EXIT_CODE.findall(output[-300:])
        code = int(codes[-1]) if codes else 0
        return self._ran(id, inner(call, "args", "command"), code, output, call)


READERS: dict[str, type[TranscriptReader]] = {reader.name: reader for reader in (ClaudeCode, Codex, Gemini)}


def past(client: str) -> tuple[Path, list[Path]]:
    """Return the folder where a client keeps its transcripts, and the sorted paths of the transcripts there."""
    variable, otherwise, within = READERS[client].home
    folder = Path(config.variable(variable) or otherwise).expanduser() / within
    return folder, sorted(folder.glob(READERS[client].pattern))


def first_folder(path: Path, client: str) -> str | None:
    """Return the folder in which a transcript's conversation began, if its opening lines tell."""
    transcript = READERS[client](path)
    with suppress(InvalidInputError, OSError), open_bytes(path) as file:
        for row in (row for line in islice(file, _OPENING) for row in rows_in(line)):
            transcript.take({name: value for name, value in row.items() if name != "message"})
            if transcript.folder:
                break
    return transcript.folder


def working_folder(project: Path) -> str:
    """Return the folder that one of Claude Code's projects stands for. Its name cannot tell: slashes became dashes."""
    folders = (first_folder(transcript, ClaudeCode.name) for transcript in sorted(project.glob("*.jsonl")))
    return next(filter(None, folders), project.name)


def _blocks(content: Any, sort: str) -> list[Row]:
    return [block for block in content if inner(block, "type") == sort] if isinstance(content, list) else []


def _is_human(row: Any) -> bool:
    """Return whether a person wrote a row's prompt.

    A headless prompt, and any in an older transcript, names no origin.
    """
    return inner(row, "origin", "kind") in ("human", None)
