"""Reads from a hook's payload what a tool is about to do or has done, whichever client's tool it is."""

import json
import os
import re
import shlex
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from stet.errors import InvalidInputError
from stet.hooks.payloads import HookCall, text_in
from stet.ingest.files import open_bytes
from stet.ingest.readers.work_log import EXIT_CODE, WORDS, path_from, programs_in, verb_of
from stet.ingest.source_records import inner
from stet.text.shell_commands import commands_in

_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
_FILE = re.compile(r"[\w.-]*[\w-](?:/[\w.-]+)+/?|[\w-]{2,}\.[A-Za-z]\w{0,7}|\.[a-z]{3,}")
_CONTINUED_IN_POWERSHELL = re.compile(r"`\r?\n")
_READ, _TAIL = 4000, 1_000_000  # characters of a command or its output; bytes of a transcript
_MOST_NAMES = 12
_COMMAND_FIELDS = ("command", "cmd", "input", "patch", "patchText")
_PATH_FIELDS = ("file_path", "filePath", "notebook_path", "path", "target_file")
_COPILOT_EXIT_CODE = re.compile(r"exit(?:ed with)? code (\d+)>?\s*$")


@dataclass(frozen=True, slots=True, kw_only=True)
class ToolCall:
    """A command that an agent runs, or the files that it reads, edits or deletes."""

    verb: str
    """`run`, `edit`, `read` or `delete`."""
    command: str = ""
    files: tuple[str, ...] = ()
    """From the root of the repository, for those that are in it."""
    root: str = ""

    @property
    def actions(self) -> list[str]:
        """Return the call as actions for the guard: the command, or the verb with each file."""
        return [self.command] if self.verb == "run" else [f"{self.verb} {file}" for file in self.files]

    @property
    def spellings(self) -> list[str]:
        """Return the actions on files with absolute paths, which a pattern may be written with."""
        return [f"{self.verb} {Path(self.root, file)}" for file in self.files]

    @property
    def programs(self) -> list[str]:
        """Return the programs that the command runs."""
        return programs_in(self.command)

    @property
    def names(self) -> list[str]:
        """Return what a memory about the call would name: its programs, its files, and the folders that hold them."""
        names = [name for name in self.programs if name not in WORDS["everyday"] and re.fullmatch(r"\w[\w.-]+", name)]
        for file in self.files or self._files_named():
            path = PurePosixPath(file)
            folders = [
                f"{folder}/" if len(folder.parts) == 1 else str(folder) for folder in path.parents if folder.name
            ]
            names += [file, path.name, *(folder for folder in folders if folder not in WORDS["everyday"])]
        return [name for name in dict.fromkeys(names) if name.strip() and len(name) < 200][:_MOST_NAMES]

    @property
    def only_looks(self) -> bool:
        """Return whether the call only reads a file, or runs only programs that are known for looking."""
        return self.verb == "read" or (self.verb == "run" and set(self.programs) <= WORDS["looking"])

    def _files_named(self) -> list[str]:
        commands = [command for command in commands_in(self.command[:_READ]) if command.is_certain]
        return [word for command in commands for word in command.words + command.redirects if _FILE.fullmatch(word)]


@dataclass(frozen=True, slots=True)
class ToolResult:
    """How a tool call ended."""

    code: int
    """The exit code, or -1 for a failure that has none."""
    output: str


def tool_call_of(call: HookCall) -> ToolCall | None:
    """Return a payload's tool call, or `None` for a tool that neither runs a command nor touches a file."""
    is_flat = call.event in ("beforeShellExecution", "afterFileEdit")  # these two of Cursor's name no tool
    given, tool = (call.payload, call.event) if is_flat else (call.payload.get("tool_input"), call.text("tool_name"))
    verb = verb_of(tool)
    words = inner(given, "command")
    if isinstance(words, list):
        given = {"command": shlex.join(map(str, words))}
    command = text_in({"input": given} if isinstance(given, str) else given, *_COMMAND_FIELDS)
    if tool.lower() == "powershell":
        command = _CONTINUED_IN_POWERSHELL.sub(" ", command)
    if verb == "run":
        return ToolCall(verb=verb, command=command) if command.strip() else None
    paths = _PATCHED.findall(command) or _paths_in(given)
    if not verb or not paths:
        return None
    root = Path(call.worktree)
    files = tuple(path_from(root, Path(call.folder, path.strip())) for path in paths)
    return ToolCall(verb=verb, files=files, root=str(root))


def _paths_in(given: object) -> list[str]:
    """Return the files that a tool's input names. Some of VS Code's tools take a list of them."""
    listed = inner(given, "replacements") or inner(given, "files")
    entries = [given]
    if isinstance(listed, list):
        entries += [{"path": entry} if isinstance(entry, str) else entry for entry in listed]
    return list(dict.fromkeys(filter(None, (text_in(entry, *_PATH_FIELDS) for entry in entries))))


def tool_result_of(call: HookCall, step: ToolCall) -> ToolResult | None:
    """Return how a step ended, or None if that is not known or the step was stopped."""
    is_stopped = call.payload.get("is_interrupt") or call.text("failure_type") == "permission_denied"
    if is_stopped or (call.client == "cursor" and step.verb == "edit" and "tool_name" in call.payload):
        return None
    response = _response(call)
    output = call.text("error", "error_message") or text_in(response, "llmContent", "output", "stderr", "stdout")
    stated = (inner(response, "exit_code"), inner(response, "exitCode"))
    code = next((value for value in stated if isinstance(value, int)), None)
    if call.event.endswith("Failure") or inner(response, "error"):
        found = EXIT_CODE.search(output)
        code = int(found[1]) if found else -1
    elif code is None and call.client == "codex" and step.verb == "run":
        code = _in_rollout(call)
        if code is None:
            found = EXIT_CODE.search(output[:300])
            return ToolResult(int(found[1]), output) if found else None
    elif code is None and call.client == "copilot" and step.verb == "run":
        found = _COPILOT_EXIT_CODE.search(output[-100:])
        return ToolResult(int(found[1]), output.rstrip().rpartition("\n")[0]) if found else None
    elif code is None and call.client in ("opencode", "openclaw") and step.verb == "run":
        return None  # it is still running, or was stopped
    elif code is None and call.client == "gemini" and step.verb == "run":
        codes = EXIT_CODE.findall(output[-300:])
        code = int(codes[-1]) if codes else 0
    return ToolResult(code or 0, output)


def _response(call: HookCall) -> Any:
    response = call.payload.get("tool_response", call.payload.get("tool_output"))
    response = response or inner(call.payload, "tool_result", "text_result_for_llm")
    if isinstance(response, str) and call.client == "cursor":
        with suppress(ValueError, RecursionError):
            return json.loads(response)
    return {"output": response} if isinstance(response, str) else response


def _in_rollout(call: HookCall) -> int | None:
    """Return a command's exit code from Codex's transcript, the only place where Codex gives it."""
    id = call.text("tool_use_id")
    with suppress(InvalidInputError, OSError, ValueError), open_bytes(Path(call.text("transcript_path"))) as file:
        file.seek(max(file.seek(0, os.SEEK_END) - _TAIL, 0))
        for line in (line for line in file if id and id.encode() in line and b'"exit_code"' in line):
            code = inner(json.loads(line), "payload", "item", "exit_code")
            if isinstance(code, int):
                return code
    return None
