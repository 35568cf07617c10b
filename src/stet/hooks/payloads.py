"""Parses each client's payload into a `HookCall`, and renders a `HookAnswer` in that client's format."""

import json
import os
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any, Literal

from stet.errors import InvalidInputError
from stet.hooks.events import EVENTS, Moment
from stet.ingest.readers.transcripts import READERS
from stet.ingest.repository import Repository, storable, worktree_of
from stet.text.host_markup import unwrapped

_MOMENTS: dict[str, Moment] = {event.name: event.moment for events in EVENTS.values() for event in events}
_MOMENTS |= {"PreCompact": "reply", "sessionEnd": "end", "stop": "reply"}  # wired by hand, they are of use too
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_CAPITAL = re.compile("(?<=[a-z])(?=[A-Z])")
_DRIVE = re.compile("^/(?=[A-Za-z]:/)")  # on Windows, Cursor writes a root as /c:/…
_LONGEST_LABEL = 200
_WITHOUT_NOTICES = ("cursor", "grok", "copilot", "opencode", "openclaw")
"""These do not show the user what a hook says, so the agent is asked to."""
_CAN_ASK = ("claude-code", "copilot", "openclaw")
"""To Codex an `ask` is a failure of the hook, after which the tool runs."""


@dataclass(frozen=True, kw_only=True)
class HookCall:
    """One run of a hook, in a form that is the same for every client."""

    client: str
    """Whose payload it is. Cursor and Grok Build also run the hooks in Claude Code's settings."""
    event: str
    moment: Moment | None
    tenant: str | None
    project: str | None
    folder: str
    """Where the agent is now."""
    origin: str
    """Where the conversation began."""
    root: str
    """The git folder of the main checkout in which it began, which outlasts a worktree. Without one, the origin."""
    payload: dict[str, Any]

    @cached_property
    def worktree(self) -> str:
        """Return the checkout that the conversation works in, or outside a repository the folder where it began."""
        return worktree_of(self.folder, began_in=self.origin)

    @property
    def project_folder(self) -> str:
        """Return the folder by which the project can be found, also later.

        A bare repository is found by its worktree while that lasts.
        """
        return self.root if Path(self.root).exists() or not Path(self.origin, ".git").exists() else self.origin

    @cached_property
    def branch(self) -> str | None:
        """Return the git branch of the conversation's worktree, if it has one."""
        repository = Repository.enclosing(Path(self.worktree))
        return repository.branch if repository and storable(repository.workspace) == self.worktree else None

    @property
    def transcript(self) -> Path | None:
        """Return the transcript's path, if it is in a format that can be read. The file may not be there yet."""
        path = self.text("transcript_path")
        return Path(self.folder, path) if path and self.client in READERS else None

    def text(self, *names: str) -> str:
        """Return the first of these fields of the payload that holds text, or an empty string."""
        return text_in(self.payload, *names)

    def said(self, *names: str) -> str:
        """Return what `text` does, without the markup that the client wraps around a message."""
        return unwrapped(self.text(*names))

    def label(self, *names: str) -> str | None:
        """Return what `text` does, cut to the length of a label, or `None` if it is blank."""
        return self.text(*names).strip()[:_LONGEST_LABEL] or None

    @property
    def conversation(self) -> str:
        """Return the conversation's id, or the client's name if the payload has none."""
        return self.label("conversation_id", "session_id") or self.client

    @property
    def reader(self) -> str:
        """Return the name of the context that an injection goes into: the conversation's, or a subagent's own."""
        return " ".join(filter(None, (self.conversation, self.label("agent_id"))))

    @property
    def takes_context(self) -> bool:
        """Return whether the client shows its model what a hook says at this event."""
        if self.client == "grok":
            return self.moment == "before tool"
        if self.moment in ("before tool", "after tool"):
            return self.client != "openclaw" and self.event in ("PreToolUse", "AfterTool", "preToolUse", "postToolUse")
        return self.moment in ("start", "prompt")


@dataclass(frozen=True, slots=True)
class HookAnswer:
    """What a hook tells its client: text for the model, a decision on a tool call, and a warning for the user."""

    context: str = ""
    ids: tuple[str, ...] = ()
    decision: Literal["deny", "ask"] | None = None
    """Never `allow`, which would pass over the client's own permissions."""
    reason: str = ""
    warning: str = ""
    """For the user to see."""


def parse(request: bytes) -> HookCall:
    """Return the call in a request, which is the client, project, tenant, folder and JSON payload, parted by NULs."""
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
        client, payload = "grok", _in_snake_case(payload)
    elif client == "copilot" or (client == "claude-code" and _is_copilots(payload)):
        client, payload = "copilot", _of_copilot(_in_snake_case(payload))
    roots, event = payload.get("workspace_roots"), text_in(payload, "hook_event_name")
    given = payload.get("cwd"), payload.get("workspace_root"), *(roots if isinstance(roots, list) else ()), folder
    places = [str(Path(folder, _DRIVE.sub("", place))) for place in given if isinstance(place, str) and place]
    return HookCall(
        client=client,
        event=event,
        moment=next((own.moment for own in EVENTS.get(client, ()) if own.name == event), _MOMENTS.get(event)),
        tenant=tenant or None,
        project=project or None,
        folder=places[0],
        origin=places[0],
        root=places[0],
        payload=payload,
    )


def _in_snake_case(payload: dict[str, Any]) -> dict[str, Any]:
    return {_CAPITAL.sub("_", name).lower(): value for name, value in payload.items()} | payload


def _is_copilots(payload: dict[str, Any]) -> bool:
    """Tell a payload of Copilot, which also runs a project's Claude Code hooks, from Claude Code's own."""
    return "timestamp" in payload and not payload.keys() & {"permission_mode", "prompt_id"}


def _of_copilot(payload: dict[str, Any]) -> dict[str, Any]:
    """Return Copilot CLI's payload in the usual form.

    It gives a prompt no id, names no event at a subagent's start, and gives the subagent a session of its own.
    """
    payload = {"prompt_id": payload.get("timestamp")} | payload  # so that a hook that is tried again stores it once
    if parent := text_in(payload, "parent_agent_id"):
        return {"hook_event_name": "SubagentStart"} | payload | {"session_id": parent}
    return payload


def render(call: HookCall, answer: HookAnswer) -> bytes:
    """Return an answer with only the keys that the client knows: Codex drops it whole for one that it does not."""
    if answer.warning and call.client in _WITHOUT_NOTICES:
        answer = replace(answer, context=f"{answer.context}\nTell the user: {answer.warning}".lstrip(), warning="")
    if call.client == "cursor":
        return json.dumps(_for_cursor(call, answer)).encode()
    reply: dict[str, Any] = {}
    specific = {"additionalContext": answer.context} if answer.context else {}
    if call.client == "copilot" and call.moment != "before tool":  # the CLI looks here, and VS Code further in
        reply |= specific
    if answer.decision == "deny" and call.client in ("gemini", "grok"):
        reply |= {"decision": "deny", "reason": answer.reason}
    if (answer.decision == "deny" and call.client != "gemini") or (answer.decision and call.client in _CAN_ASK):
        specific |= {"permissionDecision": answer.decision, "permissionDecisionReason": answer.reason}
    if specific:
        reply["hookSpecificOutput"] = {"hookEventName": call.event, **specific}
    if answer.warning:
        reply["systemMessage"] = answer.warning
    return json.dumps(reply).encode() if reply else b""


def _for_cursor(call: HookCall, answer: HookAnswer) -> dict[str, Any]:
    reply: dict[str, Any] = {"continue": True} if call.moment == "prompt" else {}
    if answer.context:
        reply["additional_context"] = answer.context
    if answer.decision == "deny" or (answer.decision and call.event == "beforeShellExecution"):
        reply |= {"permission": answer.decision, "user_message": answer.reason, "agent_message": answer.reason}
    return reply


def text_in(fields: object, *names: str) -> str:
    """Return the first of these fields that holds text, without the characters that no store can hold."""
    values = (fields.get(name) for name in names) if isinstance(fields, dict) else ()
    return _UNSTORABLE.sub("", next((value for value in values if isinstance(value, str) and value), ""))
