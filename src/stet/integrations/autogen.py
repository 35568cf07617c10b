"""Implements AutoGen's `Memory`."""

import asyncio
import json
from typing import Any, Self

import stet
from stet.aio import AsyncMemory
from stet.errors import InvalidInputError
from stet.integrations._shared import HEADING, AnyMemory, erase, facts, marked, needs, of_user, question, whereabouts

with needs("AutoGen", "autogen"):
    from autogen_core import CancellationToken, Component
    from autogen_core.memory import Memory, MemoryContent, MemoryMimeType, MemoryQueryResult, UpdateContextResult
    from autogen_core.model_context import ChatCompletionContext
    from autogen_core.models import SystemMessage, UserMessage
    from pydantic import BaseModel

__all__ = ["StetMemory"]


class _Config(BaseModel):
    store: dict[str, Any]
    name: str
    limit: int


class StetMemory(Memory, Component[_Config]):
    """Puts the best `limit` memories before the model. `clear` erases what it added, whose source is `name`."""

    component_config_schema = _Config
    component_provider_override = "stet.integrations.autogen.StetMemory"

    def __init__(self, mem: AnyMemory, *, user: str | None = None, name: str = "autogen", limit: int = 5) -> None:
        self._mem, self.name, self._limit = AsyncMemory(of_user(mem, user)), name, limit
        self._opening, self._owns_store = f"[{name}] {HEADING}\n", False

    async def add(self, content: MemoryContent, cancellation_token: CancellationToken | None = None) -> None:
        """Remember a statement. A `key` in its metadata is the statement's key."""
        meta = dict(content.metadata or {})
        await self._mem.remember(_text(content), key=meta.pop("key", None), source=self.name, meta=meta)

    async def query(
        self, query: str | MemoryContent, cancellation_token: CancellationToken | None = None, **options: Any
    ) -> MemoryQueryResult:
        """Return the memories that best answer a query. The options are those of `recall`."""
        text = question(query if isinstance(query, str) else _text(query))
        hits = await self._mem.recall(text, **{"limit": self._limit, **options})
        return MemoryQueryResult(
            results=[
                MemoryContent(content=marked(hit), mime_type=MemoryMimeType.TEXT, metadata={**facts(hit), **hit.meta})
                for hit in hits
            ]
        )

    async def update_context(self, model_context: ChatCompletionContext) -> UpdateContextResult:
        """Add the memories that bear on the user's last message to the context, in place of an earlier turn's."""
        await self._withdraw(model_context)
        asked = [message.content for message in await model_context.get_messages() if isinstance(message, UserMessage)]
        parts = asked[-1] if asked and isinstance(asked[-1], list) else asked[-1:]
        found = await self.query("\n".join(part for part in parts if isinstance(part, str)))
        if found.results:
            lines = ("- " + "\n  ".join(str(result.content).splitlines()) for result in found.results)
            await model_context.add_message(SystemMessage(content=self._opening + "\n".join(lines)))
        return UpdateContextResult(memories=found)

    async def clear(self) -> None:
        """Erase all that this memory has added."""
        await asyncio.to_thread(erase, self._mem.sync, source=self.name)

    async def close(self) -> None:
        """Close the store if it was opened from a config. One that was passed in is its owner's to close."""
        if self._owns_store:
            await self._mem.close()

    async def _withdraw(self, context: ChatCompletionContext) -> None:
        """Take out what an earlier turn was told, since it may have been corrected or erased by now."""
        state = await context.save_state()
        messages = state.get("messages", [])
        kept = [m for m in messages if not (m["type"] == "SystemMessage" and m["content"].startswith(self._opening))]
        if len(kept) < len(messages):
            await context.load_state({**state, "messages": kept})

    def _to_config(self) -> _Config:
        return _Config(store=whereabouts(self._mem.sync), name=self.name, limit=self._limit)

    @classmethod
    def _from_config(cls, config: _Config) -> Self:
        made = cls(stet.open(**config.store), name=config.name, limit=config.limit)
        made._owns_store = True
        return made


def _text(content: MemoryContent) -> str:
    if isinstance(content.content, dict):
        return json.dumps(content.content, ensure_ascii=False)
    if not isinstance(content.content, str):
        raise InvalidInputError("Stet keeps words, not images or bytes. Add a description of it instead.")
    return content.content
