"""Which events of each client are wired to `stet-hook`, and what each means to Stet."""

from dataclasses import dataclass
from typing import Literal

Moment = Literal["start", "prompt", "before tool", "after tool", "reply", "compaction", "end"]

PROBE = "StetProbe"
"""An event that no client sends. The hook answers it with a report on itself, and stores nothing."""


@dataclass(frozen=True, slots=True)
class Event:
    name: str
    moment: Moment
    matcher: str | None = None
    timeout: int = 30
    """Seconds. The hook gives up by itself before that."""


_CLAUDE_CHANGES = "Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit"
_GEMINI_TOOLS = "run_shell_command|write_file|replace|read_file"
_OF_PLUGINS = (
    Event("SessionStart", "start"),
    Event("UserPromptSubmit", "prompt"),
    Event("PreToolUse", "before tool"),
    Event("PostToolUse", "after tool"),
    Event("Stop", "reply"),
)
"""Stet's own plugins translate their client's events into these, with Claude Code's fields."""

EVENTS: dict[str, tuple[Event, ...]] = {
    "claude-code": (
        Event("SessionStart", "start"),
        Event("SubagentStart", "start"),
        Event("UserPromptSubmit", "prompt"),
        Event("PreToolUse", "before tool", f"{_CLAUDE_CHANGES}|Read"),
        Event("PostToolUse", "after tool", _CLAUDE_CHANGES),
        Event("PostToolUseFailure", "after tool", "Bash|PowerShell"),
        Event("Stop", "reply"),
        Event("SessionEnd", "end", timeout=3),
    ),
    "codex": (
        Event("SessionStart", "start"),
        Event("UserPromptSubmit", "prompt"),
        Event("PreToolUse", "before tool"),
        Event("PostToolUse", "after tool"),
        Event("Stop", "reply"),
        Event("SessionEnd", "end", timeout=3),
    ),
    "gemini": (
        Event("SessionStart", "start"),
        Event("BeforeAgent", "prompt"),
        Event("BeforeTool", "before tool", _GEMINI_TOOLS),
        Event("AfterTool", "after tool", _GEMINI_TOOLS),
        Event("AfterAgent", "reply"),
        Event("PreCompress", "compaction", "manual"),  # `auto` fires before every request, with nothing to compress
        Event("SessionEnd", "end", timeout=3),
    ),
    "cursor": (
        Event("sessionStart", "start"),
        Event("beforeSubmitPrompt", "prompt"),
        Event("beforeShellExecution", "before tool"),
        Event("preToolUse", "before tool", "Write|Read|Delete"),
        Event("postToolUse", "after tool"),
        Event("postToolUseFailure", "after tool"),
        Event("afterFileEdit", "after tool"),
        Event("afterAgentResponse", "reply"),
        Event("preCompact", "compaction"),
    ),
    "copilot": (  # VS Code runs these too, and ignores matchers
        Event("SessionStart", "start"),
        Event("SubagentStart", "start"),
        Event("UserPromptSubmit", "prompt"),
        Event("PreToolUse", "before tool"),
        Event("PostToolUse", "after tool"),
        Event("PreCompact", "compaction"),
        Event("Stop", "reply"),
    ),
    "opencode": _OF_PLUGINS,
    "openclaw": _OF_PLUGINS,
}
