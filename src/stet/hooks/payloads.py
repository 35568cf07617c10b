"""Each client's payload as one `Call`, and one `Answer` in each client's words."""

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from stet.errors import InvalidInputError
from stet.hooks.events import EVENTS, Moment
from stet.text.wrappers import unwrapped

_MOMENTS: dict[str, Moment] = {event.name: event.moment for events in EVENTS.values() for event in events}
_MOMENTS |= {"PreCompact": "reply", "sessionEnd": "end", "stop": "reply"}  # wired by hand, they are of use too
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_CAPITAL = re.compile("(?<=[a-z])(?=[A-Z])")
_LONGEST_TURN = 200_000  # characters
_LONGEST_LABEL = 200


@dataclass(frozen=True, slots=True, kw_only=True)
class Call:
    client: str
    """Whose payload it is. Cursor and Grok Build also run the hooks in Claude Code's settings."""
    event: str
    moment: Moment | None
    tenant: str | None
    project: str | None
    folder: str
    payload: dict[str, Any]

    def text(self, *names: str) -> str:
        """The first of these fields that has any."""
        return text_in(self.payload, *names)

    def said(self, *names: str) -> str:
        return unwrapped(self.text(*names)[:_LONGEST_TURN])

    def label(self, *names: str) -> str | None:
        return self.text(*names).strip()[:_LONGEST_LABEL] or None

    @property
    def conversation(self) -> str:
        return self.label("conversation_id", "session_id") or self.client

    @property
    def reader(self) -> str:
        """Whose context an injection goes into. A subagent has its own."""
        return " ".join(filter(None, (self.conversation, self.label("agent_id"))))

    @property
    def takes_context(self) -> bool:
        """Whether the client shows its model what a hook says at this event."""
        if self.client == "grok":
            return self.moment == "before tool"
        if self.moment in ("before tool", "after tool"):
            return self.event in ("PreToolUse", "AfterTool", "postToolUse")
        return self.moment in ("start", "prompt")


@dataclass(frozen=True, slots=True)
class Answer:
    context: str = ""
    ids: tuple[str, ...] = ()
    decision: Literal["deny", "ask"] | None = None
    """Never `allow`, which would pass over the client's own permissions."""
    reason: str = ""


def parse(request: bytes) -> Call:
    *header, body = request.split(b"\0", 4)
    client, project, tenant, folder = map(os.fsdecode, header)
    if client not in EVENTS:
        raise InvalidInputError(f"There are no hooks for {client[:40]!r}. Use one of: {', '.join(EVENTS)}.")
    try:
        payload = json.loads(body.decode("utf-8-sig", "replace"))
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise InvalidInputError(
            f"The input of a {client} hook is no JSON object. A client sends one; check its set-up."
        )
    if "cursor_version" in payload:
        client = "cursor"
    elif "workspaceRoot" in payload:
        client, payload = "grok", {_CAPITAL.sub("_", name).lower(): value for name, value in payload.items()} | payload
    roots, event = payload.get("workspace_roots"), text_in(payload, "hook_event_name")
    places = payload.get("cwd"), payload.get("workspace_root"), *(roots if isinstance(roots, list) else ()), folder
    return Call(
        client=client,
        event=event,
        moment=_MOMENTS.get(event),
        tenant=tenant or None,
        project=project or None,
        folder=str(Path(folder, next(place for place in places if isinstance(place, str) and place))),
        payload=payload,
    )


def render(call: Call, answer: Answer) -> bytes:
    """Only keys that the client knows: Codex drops the whole answer for one that it does not."""
    reply: dict[str, Any] = {}
    if call.client == "cursor":
        reply = {"continue": True} if call.moment == "prompt" else {}
        reply |= {"additional_context": answer.context} if answer.context else {}
        if answer.decision == "deny" or (answer.decision and call.event == "beforeShellExecution"):
            reply |= {"permission": answer.decision, "user_message": answer.reason, "agent_message": answer.reason}
        return json.dumps(reply).encode()
    specific = {"additionalContext": answer.context} if answer.context else {}
    if answer.decision == "deny" and call.client in ("gemini", "grok"):
        reply = {"decision": "deny", "reason": answer.reason}
    # To Codex an `ask` is a failure of the hook, after which the tool runs.
    if (answer.decision == "deny" and call.client != "gemini") or (answer.decision and call.client == "claude-code"):
        specific |= {"permissionDecision": answer.decision, "permissionDecisionReason": answer.reason}
    reply |= {"hookSpecificOutput": {"hookEventName": call.event, **specific}} if specific else {}
    return json.dumps(reply).encode() if reply else b""


def text_in(fields: object, *names: str) -> str:
    """JSON can spell characters that no store can hold, and those are left out."""
    values = (fields.get(name) for name in names) if isinstance(fields, dict) else ()
    return _UNSTORABLE.sub("", next((value for value in values if isinstance(value, str) and value), ""))
