"""Builds the MCP server. Its tools run on the agent's channel, so no argument can speak as the user."""

import inspect
import sys
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from datetime import timedelta
from functools import partial, wraps
from typing import Annotated, Any

from mcp.server import MCPServer
from mcp.server.mcpserver import Context, Elicit, ElicitationResult, ListRoots, Resolve
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ListRootsResult, Tool, ToolAnnotations
from pydantic import BaseModel, Field

import stet
from stet import display
from stet.mcp import replies
from stet.mcp.early_handshake import INSTRUCTIONS
from stet.mcp.replies import Previews
from stet.mcp.settling import AGENTS_OWN, Action, Settling
from stet.mcp.tools import Tools
from stet.mcp.workspace import Placed, Workspace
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
        """Return the tools without their schemas' titles.

        Those only repeat the names, and cost tokens at every request.
        """
        tools = await super().list_tools()
        return [tool.model_copy(update={"input_schema": _untitled(tool.input_schema)}) for tool in tools]

    async def call_tool(self, name: str, arguments: dict[str, Any], context: Any = None) -> Any:
        """Run a tool, but refuse an unknown argument.

        The SDK would pass over it, and the model would believe that it was heeded.
        """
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
    one = given.get("replaces")
    if isinstance(one, str) and not one.startswith("["):
        given["replaces"] = [one]
    return given


def _is_empty(value: object) -> bool:
    if isinstance(value, list):
        return all(item == "" for item in value)
    return value is None or (isinstance(value, str) and not value.strip())


def _untitled(schema: dict[str, Any]) -> dict[str, Any]:
    """Return a schema without titles, and without the null that an optional argument may also be."""
    if schema.get("default", ...) is None and len(schema.get("anyOf", ())) == 2:
        schema = schema["anyOf"][0]
    return {key: _untitled(part) if isinstance(part, dict) else part for key, part in schema.items() if key != "title"}


def build(
    mem: Memory,
    *,
    owns_stdout: bool = False,
    finds_project: bool = False,
    previews: Previews | None = None,
    may_approve: Callable[[], bool] = lambda: True,
    **options: Any,
) -> MCPServer:
    """Return the server. With `finds_project`, each call's folder or the client's workspace decides the project.

    `mem` may stand for another caller at each request, so nothing is read from it here.
    """

    @asynccontextmanager
    async def lifespan(_: MCPServer) -> AsyncIterator[None]:
        if owns_stdout:  # the SDK has moved the descriptor by now, but not what Python buffers for it
            sys.stdout = sys.stderr
        mem.upkeep.warm()
        yield

    server = _Server(
        "stet", instructions=INSTRUCTIONS, version=stet.__version__, lifespan=lifespan, log_level="ERROR", **options
    )
    place = _placing(Workspace(mem, is_fixed=not finds_project))
    plain = partial(_plain_tool, place=place, previews=previews or Previews())
    for function, annotations in (
        (plain(Tools.orient), _READS),
        (plain(Tools.recall), _READS),
        (plain(Tools.remember), _ADDS),
        (plain(Tools.read), _READS),
        (_settle(place, may_approve), _ADDS),
        (plain(Tools.status), _READS),
        (plain(Tools.forget), _DESTROYS),
        (_check_action(place, may_approve), _ADDS),
    ):
        description = " ".join(str(function.__doc__).split())
        server.tool(description=description, annotations=annotations, structured_output=False)(_explained(function))
    return server


def _placing(workspace: Workspace) -> Resolve:
    """Return what gives a tool the memory of its call. The client is asked for its roots only as a last resort."""

    def roots(context: Context, folder: str | None = None) -> ListRoots | ListRootsResult:
        has_roots = context.client_capabilities and context.client_capabilities.roots is not None
        return ListRoots() if has_roots and workspace.needs_roots(folder) else ListRootsResult(roots=[])

    @_explained
    def place(listed: Annotated[ListRootsResult, Resolve(roots)], folder: str | None = None) -> Placed:
        return workspace.place(folder, [str(root.uri) for root in listed.roots])

    return Resolve(place)


def _plain_tool(method: Callable[..., str], place: Resolve, previews: Previews) -> Callable[..., str]:
    """Return a method of `Tools` as a tool that also takes a folder."""

    def tool(placed: Placed, folder: str | None = None, **arguments: Any) -> str:
        return _noted(placed, method(Tools(placed.mem.for_agent(), previews), **arguments))

    _, *own = inspect.signature(method).parameters.values()
    named = partial(inspect.Parameter, kind=inspect.Parameter.KEYWORD_ONLY)
    added = named("folder", default=None, annotation=str | None), named("placed", annotation=Annotated[Placed, place])
    tool.__name__, tool.__doc__ = method.__name__, method.__doc__
    tool.__signature__ = inspect.Signature([*own, *added], return_annotation=str)  # type: ignore[attr-defined]
    tool.__annotations__ = {parameter.name: parameter.annotation for parameter in (*own, *added)}
    return tool


def _noted(placed: Placed, reply: str) -> str:
    return f"{reply}\n{placed.note}" if placed.note else reply


def _explained(function: Callable[..., Any]) -> Callable[..., Any]:
    """Return a function that raises Stet's errors as `ToolError`, since the SDK hides the message of any other."""

    @wraps(function)
    def call(*arguments: Any, **named: Any) -> Any:
        try:
            return function(*arguments, **named)
        except stet.StetError as error:
            raise ToolError(str(error)) from None

    call.__annotations__ = function.__annotations__  # from Python 3.14, `wraps` drops those that were assigned
    return call


def _check_action(place: Resolve, may_approve: Callable[[], bool]) -> Callable[..., str]:
    """Return the tool `check_action`.

    Only the client's own dialog reaches the person's channel, and only for the action that it showed.
    """

    @_explained
    def ask(
        context: Context, placed: Annotated[Placed, place], action: str, use: Use = "destructive"
    ) -> Elicit[Consent] | Consent:
        agent = placed.mem.for_agent()
        can_ask = _can_ask(context) and len(action) <= _LONGEST_IN_DIALOG and may_approve()
        if can_ask and agent.guard.check(action, use=use, dry_run=True).lacks_approval:
            return Elicit(f"The agent asks for your approval of:\n\n{display.printable(action)}", Consent)
        return Consent(approve=False)

    def check_action(
        action: str,
        consent: Annotated[ElicitationResult[Consent], Resolve(ask)],
        placed: Annotated[Placed, place],
        use: Use = "destructive",
        folder: str | None = None,
    ) -> str:
        """Before an external or destructive action, ask whether a person has approved or forbidden it. Give the exact
        command or deed with its target. Go ahead only on allow; on ask, ask the user."""
        if consent.action == "accept" and consent.data.approve:
            placed.mem.guard.approve(action, exact=True, once=True, expires_in=timedelta(minutes=1))
        verdict = placed.mem.for_agent().guard.check(action, use=use)
        return _noted(placed, replies.bounded(display.of_verdict(verdict))[0])

    return check_action


def _settle(place: Resolve, may_approve: Callable[[], bool]) -> Callable[..., str]:
    """Return the tool `settle`, which asks the user through the client's dialog before it overrules them."""

    @_explained
    def ask(
        context: Context, placed: Annotated[Placed, place], action: Action, id: str, keep_both: bool = False
    ) -> Elicit[Consent] | Consent:
        agent = placed.mem.for_agent()
        question = _can_ask(context) and may_approve() and Settling(action, id, keep_both).question(agent)
        return Elicit(question, Consent) if question else Consent(approve=False)

    def settle(
        action: Action,
        id: str,
        consent: Annotated[ElicitationResult[Consent], Resolve(ask)],
        placed: Annotated[Placed, place],
        keep_both: bool = False,
        folder: str | None = None,
    ) -> str:
        """By id or key. revert: undo a wrong correction. close, reopen: a commitment. resolve: let this memory win its
        conflict. keep_both retires nothing. drop: a noticed statement that is wrong or was never meant to last. To
        overrule the user's own word, the user is asked."""
        settling, agent = Settling(action, id, keep_both), placed.mem.for_agent()
        if action in AGENTS_OWN:
            return _noted(placed, settling.carry_out(agent))
        if settling.question(agent) and not (consent.action == "accept" and consent.data.approve):
            raise stet.NotPermittedError(
                f"That would overrule the user, who has not agreed. Ask them to run `stet {action}` on it."
            )
        return _noted(placed, settling.carry_out(placed.mem))

    return settle


def _can_ask(context: Context) -> bool:
    return bool(context.client_capabilities and context.client_capabilities.elicitation)
