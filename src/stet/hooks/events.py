"""Lists the events of each client that are wired to `stet-hook`, and what each means to Stet."""

from dataclasses import dataclass
from typing import Literal

Moment = Literal["start", "prompt", "before tool", "after tool", "reply", "compaction", "end"]

PROBE = "StetProbe"
"""An event that no client sends. The hook answers it with a report on itself, and stores nothing."""


@dataclass(frozen=True, slots=True)
class HookEvent:
    """One event of a client, with the moment that it stands for and the tools that it is wired for."""

    name: str
    moment: Moment
    matcher: str | None = None
    timeout: int = 30
    """Seconds. The hook gives up by itself before that."""


_CLAUDE_CHANGES = "Bash|PowerShell|Edit|MultiEdit|Write|NotebookEdit"
_GEMINI_TOOLS = "run_shell_command|write_file|replace|read_file"
_OF_PLUGINS = (
    HookEvent("SessionStart", "start"),
    HookEvent("UserPromptSubmit", "prompt"),
    HookEvent("PreToolUse", "before tool"),
    HookEvent("PostToolUse", "after tool"),
    HookEvent("Stop", "reply"),
)
"""Stet's own plugins translate their client's events into these, with Claude Code's fields."""

EVENTS: dict[str, tuple[HookEvent, ...]] = {
    "claude-code": (
        HookEvent("SessionStart", "start"),
        HookEvent("SubagentStart", "start"),
        HookEvent("UserPromptSubmit", "prompt"),
        HookEvent("PreToolUse", "before tool", f"{_CLAUDE_CHANGES}|Read"),
        HookEvent("PostToolUse", "after tool", _CLAUDE_CHANGES),
        HookEvent("PostToolUseFailure", "after tool", "Bash|PowerShell"),
        HookEvent("Stop", "reply"),
        HookEvent("SessionEnd", "end", timeout=3),
    ),
    "codex": (
        HookEvent("SessionStart", "start"),
        HookEvent("UserPromptSubmit", "prompt"),
        HookEvent("PreToolUse", "before tool"),
        HookEvent("PostToolUse", "after tool"),
        HookEvent("Stop", "reply"),
        HookEvent("SessionEnd", "end", timeout=3),
    ),
    "gemini": (
        HookEvent("SessionStart", "start"),
        HookEvent("BeforeAgent", "prompt"),
        HookEvent("BeforeTool", "before tool", _GEMINI_TOOLS),
        HookEvent("AfterTool", "after tool", _GEMINI_TOOLS),
        HookEvent("AfterAgent", "reply"),
        HookEvent("PreCompress", "compaction", "manual"),  # `auto` fires before every request, with nothing to compress
        HookEvent("SessionEnd", "end", timeout=3),
    ),
    "cursor": (
        HookEvent("sessionStart", "start"),
        HookEvent("beforeSubmitPrompt", "prompt"),
        HookEvent("beforeShellExecution", "before tool"),
        HookEvent("preToolUse", "before tool", "Write|Read|Delete"),
        HookEvent("postToolUse", "after tool"),
        HookEvent("postToolUseFailure", "after tool"),
        HookEvent("afterFileEdit", "after tool"),
        HookEvent("afterAgentResponse", "reply"),
        HookEvent("preCompact", "compaction"),
    ),
    "copilot": (  # VS Code runs these too, and ignores matchers
        HookEvent("SessionStart", "start"),
        HookEvent("SubagentStart", "start"),
        HookEvent("UserPromptSubmit", "prompt"),
        HookEvent("PreToolUse", "before tool"),
        HookEvent("PostToolUse", "after tool"),
        HookEvent("PreCompact", "compaction"),
        HookEvent("Stop", "reply"),
    ),
    "opencode": _OF_PLUGINS,
    "openclaw": _OF_PLUGINS,
}
