"""Makes short records of an agent's work: the files that it edited and the commands that failed, never their content.

Tool hooks and transcripts both make them here, so that a step which both report gives the same record, stored once.
"""

import re
import zlib
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from stet.ingest.source_records import SourceRecord
from stet.text import lexicon
from stet.text.host_markup import unwrapped
from stet.text.secrets import drop_private, mask
from stet.text.shell_commands import commands_in

WORDS = {name: frozenset(listed.split()) for name, listed in lexicon.load("steps").items()}
EXIT_CODE = re.compile(r"^(?:Exit [Cc]ode:?|Process exited with code) (-?\d+)$", re.MULTILINE)
_FRAMING = re.compile(r"^(?:</?untrusted_context>|Process Group PGID: \d+|Output: (?:\(empty\))?)", re.MULTILINE)
_TELLING = re.compile(r"(?i)error|fail|fatal|exception|denied|not found|no such|cannot")
_MISTYPED = re.compile(r"(?i)command not found|un(?:known|recognized) (?:flag|option|subcommand)|\b(?:cd|cat|ls|tail):")
_OPERAND = re.compile(r"[^\s=-][^\s=]*")
_READ, _OUTPUT_READ = 4000, 20_000  # characters of a command, and of the end of its output
_MOST_FILES = _MOST_FAILING = 20


@dataclass(frozen=True, slots=True)
class _Goal:
    """What a command is run for, without its flags: `npm run test`, or `pytest` on some paths."""

    names: tuple[str, ...]
    paths: frozenset[str]

    def is_met_by(self, passed: "_Goal") -> bool:
        """Tell whether a command that passed did the same, on the same paths or on all."""
        shorter, longer = sorted((f" {' '.join(goal.names)} " for goal in (self, passed)), key=len)
        is_as_wide = passed.paths <= self.paths or "./..." in passed.paths or len(passed.names) > len(self.names)
        return shorter in longer and is_as_wide


@dataclass(slots=True)
class _Failure:
    goal: _Goal
    error: str | None
    """None once a new prompt has come, so that the next failure is noted again."""
    edits: dict[str, None] = field(default_factory=dict)


class WorkLog:
    """Follows one conversation's steps. The caller gives each record its conversation and its time."""

    def __init__(self) -> None:
        self._edited: set[str] = set()
        self._failing: dict[str, _Failure] = {}

    def prompted(self) -> None:
        """Note that a new exchange begins."""
        for failure in self._failing.values():
            failure.error = None

    def edited(self, files: Iterable[str], verb: str = "Edited") -> list[SourceRecord]:
        """Return a record for each of these files that has none yet."""
        items = []
        for file in [shortened(file, 300) for file in files][:_MOST_FILES]:
            for failure in self._failing.values():
                failure.edits[file] = None
            if (text := f"{verb} {file}") not in self._edited:
                self._edited.add(text)
                ref = f"edit-{zlib.crc32(text.encode()):08x}"
                items.append(SourceRecord(text=text, role="tool", kind="event", ref=ref, meta={"file": file}))
        return items

    def ran(self, id: str | None, command: str, code: int, output: str) -> list[SourceRecord]:
        """Return a record if the command failed in a new way, and one for each failure that it shows to be over."""
        if not code and not self._failing:
            return []
        programs, goals = programs_in(command), _goals_of(command)
        if not goals or "stet" in programs or (code == 1 and programs[-1] in WORDS["asking"]):
            return []
        command = shortened(command, 200)
        return self._failed(id, command, goals[-1], output) if code else self._passed(id, command, goals)

    def _failed(self, id: str | None, command: str, goal: _Goal, output: str) -> list[SourceRecord]:
        error = _gist(output)
        failure = self._failing.setdefault(command, _Failure(goal, None))
        if len(self._failing) > _MOST_FAILING:
            del self._failing[next(iter(self._failing))]
        if failure.error == error:
            return []
        failure.error = error
        text = f"`{command}` failed: {error}" if error else f"`{command}` failed"
        meta = None if _MISTYPED.search(error) else {"failed": command}  # only the others leave work to be done
        return [SourceRecord(text=text, role="tool", kind="bug", ref=id, meta=meta)]

    def _passed(self, id: str | None, command: str, goals: list[_Goal]) -> list[SourceRecord]:
        items = []
        for failed in [name for name, failure in self._failing.items() if any(map(failure.goal.is_met_by, goals))]:
            edits = list(self._failing.pop(failed).edits)[-5:]
            text = f"`{failed}` had failed, and {'passed' if failed == command else f'`{command}` passed'}"
            text += f", after edits to {', '.join(edits)}" if edits else ""
            items.append(
                SourceRecord(
                    text=text, role="tool", kind="pattern" if edits else "event", ref=id, meta={"passed": failed}
                )
            )
        return items


def verb_of(tool: object) -> str | None:
    """Return `run`, `edit`, `read` or `delete` for a client's tool, or None if it does none of these."""
    return next((verb for verb in ("run", "edit", "read", "delete") if str(tool) in WORDS[verb]), None)


def programs_in(command: str) -> list[str]:
    """Return the programs that a command runs."""
    return [words[0] for words in _simple_commands(command)]


def shortened(text: str, longest: int) -> str:
    """Return a text on one line and cut short. It is masked first, as half of a secret would not be recognised."""
    flat = " ".join(mask(drop_private(text[:_OUTPUT_READ]))[0].split())
    return flat if len(flat) <= longest else f"{flat[:longest]}…"


def path_from(root: Path, file: Path) -> str:
    """Return a file's path from the root if it lies under it, and otherwise whole."""
    whole, root = file.resolve(), root.resolve()
    return (whole.relative_to(root) if whole.is_relative_to(root) else whole).as_posix()


def _simple_commands(command: str) -> list[list[str]]:
    """Return the words of each command in a line, from its program's name on, without flags and quoted texts."""
    commands = []
    for found in commands_in(command[:_READ]):
        if found.is_certain and found.words:
            operands = [word for word in found.words[1:] if _OPERAND.fullmatch(word)]
            commands.append([found.program, *operands])
    return commands


def _goals_of(command: str) -> list[_Goal]:
    goals = []
    for program, *words in _simple_commands(command):
        if program not in WORDS["looking"]:
            paths = frozenset(word for word in words if "/" in word or "." in word)
            goals.append(_Goal((program, *(word for word in words if word not in paths)), paths))
    return goals


def _gist(output: str) -> str:
    """Return the last line that tells of an error, or else the last line."""
    clean = mask(drop_private(unwrapped(output[-_OUTPUT_READ:])))[0]
    lines = [line for line in EXIT_CODE.sub("", _FRAMING.sub("", clean)).splitlines() if line.strip()]
    telling = [line for line in lines if _TELLING.search(line)] or lines
    return shortened(telling[-1], 200) if telling else ""
