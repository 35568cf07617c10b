"""What an agent's tool is about to do or has done, whichever client's tool it is."""

import json
import os
import re
import shlex
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from stet.errors import InvalidInputError
from stet.hooks.payloads import Call, text_in
from stet.ingest.files import open_bytes
from stet.ingest.items import inner
from stet.ingest.repository import Repository
from stet.text import lexicon
from stet.text.secrets import drop_private, mask
from stet.text.wrappers import unwrapped

_WORDS = {name: frozenset(listed.split()) for name, listed in lexicon.load("steps").items()}
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+)$", re.MULTILINE)
_EXIT_CODE = re.compile(r"^(?:Exit [Cc]ode:?|Process exited with code) (-?\d+)$", re.MULTILINE)
_FRAMING = re.compile(r"^(?:</?untrusted_context>|Process Group PGID: \d+|Output: (?:\(empty\))?)", re.MULTILINE)
_SEPARATOR = re.compile(r"[;&|\n()`]+")
_FILE = re.compile(r"[\w.-]*[\w-](?:/[\w.-]+)+/?|[\w-]{2,}\.[A-Za-z]\w{0,7}|\.[a-z]{3,}")
_TELLING = re.compile(r"(?i)error|fail|fatal|exception|denied|not found|no such|cannot")
_READ, _TAIL = 4000, 1_000_000  # characters of a command or its output; bytes of a transcript
_MOST_NAMES = 12


@dataclass(frozen=True, slots=True, kw_only=True)
class Step:
    verb: str
    """`run`, `edit`, `read` or `delete`."""
    command: str = ""
    files: tuple[str, ...] = ()
    """From the root of the repository, for those that are in it."""
    root: str = ""

    @property
    def actions(self) -> list[str]:
        """As the guard is asked about it."""
        return [self.command] if self.verb == "run" else [f"{self.verb} {file}" for file in self.files]

    @property
    def spellings(self) -> list[str]:
        """The same, as a pattern with a whole path would have it."""
        return [f"{self.verb} {Path(self.root, file)}" for file in self.files]

    @property
    def programs(self) -> list[str]:
        commands = (part.split() for part in _SEPARATOR.split(self.command[:_READ].partition("<<")[0]))
        runs = ((word for word in words if word not in _WORDS["runners"] and "=" not in word) for words in commands)
        return [name for run in runs if (name := next((w for w in run if w[0] != "-"), "").rpartition("/")[2])]

    @property
    def names(self) -> list[str]:
        """What a memory about it would name: a program, a file, or a folder that holds the file."""
        names = [name for name in self.programs if name not in _WORDS["everyday"] and re.fullmatch(r"\w[\w.-]+", name)]
        for file in self.files or [word for word in self.command[:_READ].split() if _FILE.fullmatch(word)]:
            path = PurePosixPath(file)
            folders = [f"{folder}{'/' * (len(folder.parts) == 1)}" for folder in path.parents if folder.name]
            names += [file, path.name, *(folder for folder in folders if folder not in _WORDS["everyday"])]
        return [name for name in dict.fromkeys(names) if name.strip() and len(name) < 200][:_MOST_NAMES]

    @property
    def only_looks(self) -> bool:
        return self.verb == "read" or (self.verb == "run" and set(self.programs) <= _WORDS["looking"])


@dataclass(frozen=True, slots=True)
class Outcome:
    has_failed: bool
    error: str = ""


def step_of(call: Call) -> Step | None:
    """`None` for a tool that neither runs a command nor touches a file, as Stet's own do not."""
    is_flat = call.event in ("beforeShellExecution", "afterFileEdit")  # these two of Cursor's name no tool
    given, tool = (call.payload, call.event) if is_flat else (call.payload.get("tool_input"), call.text("tool_name"))
    verb = next((verb for verb in ("run", "edit", "read", "delete") if tool in _WORDS[verb]), None)
    if isinstance(words := inner(given, "command"), list):
        given = {"command": shlex.join(map(str, words))}
    command = text_in(given, "command", "cmd", "input", "patch")
    if verb == "run":
        return Step(verb=verb, command=command) if command.strip() else None
    paths = _PATCHED.findall(command) or [text_in(given, "file_path", "notebook_path", "path", "target_file")]
    if not verb or not any(paths):
        return None
    root = repository.workspace if (repository := Repository.enclosing(Path(call.folder))) else Path(call.folder)
    return Step(verb=verb, files=tuple(_from(root, Path(call.folder, path.strip())) for path in paths), root=str(root))


def outcome_of(call: Call, step: Step) -> Outcome | None:
    """`None` if it is not known, or tells nothing: the user broke in, or a search found no match."""
    if call.payload.get("is_interrupt") or (
        call.client == "cursor" and step.verb == "edit" and "tool_name" in call.payload
    ):
        return None
    response = _response(call)
    output = call.text("error", "error_message") or text_in(response, "llmContent", "output", "stderr", "stdout")
    code = next((n for name in ("exit_code", "exitCode") if isinstance(n := inner(response, name), int)), None)
    if call.event.endswith("Failure") or inner(response, "error"):
        code = int(found[1]) if (found := _EXIT_CODE.search(output)) else -1
    elif code is None and call.client == "codex" and step.verb == "run":
        code = _in_rollout(call)
        if code is None and not (found := _EXIT_CODE.search(output[:300])):
            return None
        code = int(found[1]) if code is None and found else code
    elif code is None and call.client == "gemini" and step.verb == "run":
        code = int([0, *_EXIT_CODE.findall(output[-300:])][-1])
    if code == 1 and _WORDS["asking"] & set(step.programs[-1:]):
        return None
    return Outcome(True, _gist(output)) if code else Outcome(False)


def shortened(text: str, longest: int) -> str:
    """Masked before it is cut, as half of a secret would not be recognised."""
    flat = " ".join(mask(drop_private(text))[0].split())
    return flat if len(flat) <= longest else f"{flat[:longest]}…"


def _response(call: Call) -> Any:
    response = call.payload.get("tool_response", call.payload.get("tool_output"))
    if isinstance(response, str) and call.client == "cursor":
        with suppress(ValueError, RecursionError):
            return json.loads(response)
    return {"output": response} if isinstance(response, str) else response


def _in_rollout(call: Call) -> int | None:
    """Codex tells a command's exit code only to its transcript."""
    id = call.text("tool_use_id")
    with suppress(InvalidInputError, OSError, ValueError), open_bytes(Path(call.text("transcript_path"))) as file:
        file.seek(max(file.seek(0, os.SEEK_END) - _TAIL, 0))
        for line in (line for line in file if id and id.encode() in line and b'"exit_code"' in line):
            if isinstance(code := inner(json.loads(line), "payload", "item", "exit_code"), int):
                return code
    return None


def _gist(output: str) -> str:
    """The last line that tells of an error, or else the last."""
    clean = mask(drop_private(unwrapped(output[-25 * _READ :])))[0]
    lines = [line for line in _EXIT_CODE.sub("", _FRAMING.sub("", clean)).splitlines() if line.strip()]
    return shortened(["", *lines, *filter(_TELLING.search, lines)][-1], 200)


def _from(root: Path, file: Path) -> str:
    whole = file.resolve()
    return (whole.relative_to(root.resolve()) if whole.is_relative_to(root.resolve()) else whole).as_posix()
