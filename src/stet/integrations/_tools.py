"""Offers the MCP server's tools as plain functions, for frameworks that take those."""

from collections.abc import Callable
from functools import wraps
from typing import Any

from stet.errors import StetError
from stet.integrations._shared import AnyMemory, of_user
from stet.mcp.tools import Tools


def functions(mem: AnyMemory, user: str | None) -> list[Callable[..., str]]:
    """Return the tools `recall`, `remember`, `read` and `forget`, with an agent's rights on a user's memory."""
    tools = Tools(of_user(mem, user).for_agent())
    return [_explained(tool) for tool in (tools.recall, tools.remember, tools.read, tools.forget)]


def _explained(tool: Callable[..., str]) -> Callable[..., str]:
    """Return a tool that gives a refusal as its reply, which the model can act on. Raised, it would end the run."""

    @wraps(tool)
    def call(*arguments: Any, **named: Any) -> str:
        try:
            return tool(*arguments, **named)
        except StetError as error:
            return f"Error: {error}"

    call.__doc__ = " ".join(str(tool.__doc__).split())
    return call
