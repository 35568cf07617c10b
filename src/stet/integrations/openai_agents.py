"""Implements a session and tools for the OpenAI Agents SDK."""

import asyncio
from collections.abc import Mapping
from typing import Any

from stet.integrations._shared import AnyMemory, Messages, needs, of_user, turn

with needs("the OpenAI Agents SDK", "openai-agents"):
    from agents import SessionABC, SessionSettings, Tool, TResponseInputItem, function_tool

    from stet.integrations._tools import functions

__all__ = ["StetSession", "tools"]


def tools(mem: AnyMemory, *, user: str | None = None) -> list[Tool]:
    """Return the tools `recall`, `remember`, `read` and `forget`, with an agent's rights."""
    return [function_tool(function) for function in functions(mem, user)]


class StetSession(SessionABC):
    """A conversation's items, exactly. What the user and the assistant said can also be recalled from other ones."""

    def __init__(
        self,
        mem: AnyMemory,
        session_id: str,
        *,
        user: str | None = None,
        session_settings: SessionSettings | None = None,
    ) -> None:
        self.session_id, self.session_settings = session_id, session_settings
        self._messages = Messages(of_user(mem, user), "openai-agents", session_id)

    async def get_items(self, limit: int | None = None) -> list[TResponseInputItem]:
        """Return the conversation's items in order, or only the last `limit`."""
        if limit is None and self.session_settings:
            limit = self.session_settings.limit
        if limit == 0:
            return []
        return await asyncio.to_thread(self._messages.values, limit if limit and limit > 0 else None)

    async def add_items(self, items: list[TResponseInputItem]) -> None:
        """Store items at the end of the conversation."""
        await asyncio.to_thread(self._messages.add, [(item, _said(item)) for item in items])

    async def pop_item(self) -> TResponseInputItem | None:
        """Erase the last item and return it, or `None` if there is none."""
        item = await asyncio.to_thread(self._messages.pop)
        return item.value if item else None

    async def clear_session(self) -> None:
        """Erase the conversation's items."""
        await asyncio.to_thread(self._messages.clear)


def _said(item: Mapping[str, Any]) -> dict[str, Any] | None:
    if item.get("role") not in ("user", "assistant"):
        return None
    content = item.get("content") or ""
    text = content if isinstance(content, str) else "\n".join(part["text"] for part in content if "text" in part)
    return turn(text, item["role"])
