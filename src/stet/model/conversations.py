"""A conversation as a whole, and the labels that tie its records together."""

from dataclasses import dataclass
from datetime import datetime

AGENTS = ("claude-code", "codex", "gemini", "cursor", "grok", "hermes")
"""The tags that name the agent which held a conversation."""
WORK_LOG = " tools"

FORKED, ANCESTORS = "forked", "forked_from"
"""The tag of a turn that a fork copied, and the key in its `meta` of the conversations that it may come from."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Conversation:
    """The summary of one conversation. `read` takes its id."""

    id: str
    agent: str | None
    branch: str | None
    """The git branch of its last turn."""
    worktree: str | None
    began_at: datetime
    ended_at: datetime
    first_request: str
    """The opening of the first prompt that asked for something, on one line."""
    turns: int


def work_log_of(conversation: str) -> str:
    """Return the name of the thread beside a conversation that holds its edits and failed commands."""
    return conversation + WORK_LOG
