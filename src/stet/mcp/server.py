"""The server. Its tools run on the agent's channel, so no argument can speak as the user."""

import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import timedelta
from functools import wraps
from typing import Annotated, Any

from mcp.server import MCPServer
from mcp.server.mcpserver import Context, Elicit, ElicitationResult, Resolve
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import Tool, ToolAnnotations
from pydantic import BaseModel, Field

import stet
from stet import display
from stet.mcp import replies
from stet.mcp.opening import INSTRUCTIONS
from stet.mcp.replies import Previews
from stet.mcp.settling import AGENTS_OWN, Action, Settling
from stet.mcp.tools import Tools
from stet.memory import Memory
from stet.model.governance import Use

_READS = ToolAnnotations(read_only_hint=True, idempotent_hint=True, open_world_hint=False)
_ADDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
_DESTROYS = ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=False)
_LONGEST_IN_DIALOG = 2000  # a person cannot be expected to have read a longer action


class Consent(BaseModel):
    approve: bool = Field(description="Allow exactly this action, once")


class _Server(MCPServer):
    async def list_tools(self) -> list[Tool]:
        """A model pays for these at every request, and their titles only repeat the names."""
        tools = await super().list_tools()
        return [tool.model_copy(update={"input_schema": _untitled(tool.input_schema)}) for tool in tools]

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        """The SDK would pass over a misspelt argument, and the model would believe that it was heeded."""
        for tool in await super().list_tools():
            if tool.name == name:
                arguments = _given(arguments, tool)
        return await super().call_tool(name, arguments, context)


def _given(arguments: dict[str, Any], tool: Tool) -> dict[str, Any]:
    """Return the arguments without the optional ones that are empty, as models send what they mean to leave out."""
    known, required = tool.input_schema["properties"], tool.input_schema.get("required", ())
    if unknown := arguments.keys() - known.keys():
        advice = f"Use any of: {', '.join(known)}." if known else "It takes none."
        raise ToolError(f"{tool.name} has no argument {min(unknown)[:40]!r}, and nothing was done. {advice}")
    given = {name: value for name, value in arguments.items() if name in required or not _is_empty(value)}
    if isinstance(one := given.get("replaces"), str) and not one.startswith("["):
        given["replaces"] = [one]
    return given


def _is_empty(value: object) -> bool:
    if isinstance(value, list):
        return all(item == "" for item in value)
    return value is None or (isinstance(value, str) and not value.strip())


def _untitled(schema: dict[str, Any]) -> dict[str, Any]:
    """Return a schema without titles, and without the null that an optional argument may also be."""
    if schema.get("default", ...) is None and len(choices := schema.get("anyOf", ())) == 2:
        schema = choices[0]
    return {key: _untitled(part) if isinstance(part, dict) else part for key, part in schema.items() if key != "title"}


def build(
    mem: Memory,
    *,
    owns_stdout: bool = False,
    previews: Previews | None = None,
    may_approve: Callable[[], bool] = lambda: True,
    **options: Any,
) -> MCPServer:
    """`mem` may stand for another caller at each request, so nothing is read from it here."""

    @asynccontextmanager
    async def lifespan(_: MCPServer) -> AsyncIterator[None]:
        if owns_stdout:  # the SDK has moved the descriptor by now, but not what Python buffers for it
            sys.stdout = sys.stderr
        mem.upkeep.warm()
        yield

    server = _Server(
        "stet", instructions=INSTRUCTIONS, version=stet.__version__, lifespan=lifespan, log_level="ERROR", **options
    )
    tools = Tools(mem.for_agent(), previews)
    for function, annotations in (
        (tools.orient, _READS), (tools.recall, _READS), (tools.remember, _ADDS), (tools.read, _READS),
        (_settle(mem, may_approve), _ADDS), (tools.status, _READS), (tools.forget, _DESTROYS),
        (_check_action(mem, may_approve), _ADDS),
    ):  # fmt: skip
        description = " ".join(str(function.__doc__).split())
        server.tool(description=description, annotations=annotations, structured_output=False)(_explained(function))
    return server


def _explained(function: Callable[..., Any]) -> Callable[..., Any]:
    """The SDK hides the message of any error but its own."""

    @wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        try:
            return function(*arguments, **named)
        except stet.StetError as error:
            raise ToolError(str(error)) from None

    return call


def _check_action(person: Memory, may_approve: Callable[[], bool]) -> Callable[..., str]:
    """Only the client's own dialog reaches the person's channel, and only for the action that it showed."""
    agent = person.for_agent()

    @_explained
    def ask(context: Context, action: str, use: Use = "destructive") -> Elicit[Consent] | Consent:
        can_ask = _can_ask(context) and len(action) <= _LONGEST_IN_DIALOG and may_approve()
        if can_ask and agent.guard.check(action, use=use, dry_run=True).lacks_approval:
            return Elicit(f"The agent asks for your approval of:\n\n{display.printable(action)}", Consent)
        return Consent(approve=False)

    def check_action(
        action: str, consent: Annotated[ElicitationResult[Consent], Resolve(ask)], use: Use = "destructive"
    ) -> str:
        """Before an external or destructive action, ask whether a person has approved or forbidden it. Give the exact
        command or deed with its target. Go ahead only on allow; on ask, ask the user."""
        if consent.action == "accept" and consent.data.approve:
            person.guard.approve(action, exact=True, once=True, expires_in=timedelta(minutes=1))
        return replies.bounded(display.of_verdict(agent.guard.check(action, use=use)))[0]

    return check_action


def _settle(person: Memory, may_approve: Callable[[], bool]) -> Callable[..., str]:
    agent = person.for_agent()

    @_explained
    def ask(context: Context, action: Action, id: str, keep_both: bool = False) -> Elicit[Consent] | Consent:
        question = _can_ask(context) and may_approve() and Settling(action, id, keep_both).question(agent)
        return Elicit(question, Consent) if question else Consent(approve=False)

    def settle(
        action: Action, id: str, consent: Annotated[ElicitationResult[Consent], Resolve(ask)], keep_both: bool = False
    ) -> str:
        """By id or key. revert: undo a wrong correction. close, reopen: a commitment. resolve: let this memory win its
        conflict. keep_both retires nothing. drop: a noticed statement that is wrong or was never meant to last. To
        overrule the user's own word, the user is asked."""
        settling = Settling(action, id, keep_both)
        if action in AGENTS_OWN:
            return settling.carry_out(agent)
        if settling.question(agent) and not (consent.action == "accept" and consent.data.approve):
            raise stet.NotPermittedError(
                f"That would overrule the user, who has not agreed. Ask them to run `stet {action}` on it."
            )
        return settling.carry_out(person)

    return settle


def _can_ask(context: Context) -> bool:
    return bool(context.client_capabilities and context.client_capabilities.elicitation)
