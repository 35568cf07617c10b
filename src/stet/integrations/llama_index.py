"""Implements LlamaIndex's memory block, a memory that is built on it, and a retriever."""

import asyncio
from datetime import UTC, datetime
from typing import Any, Self

from stet.aio import AsyncMemory
from stet.integrations._shared import HEADING, AnyMemory, erase, facts, marked, needs, of_user, path, question, turn
from stet.model.records import Role

with needs("LlamaIndex", "llama-index"):
    from llama_index.core.llms import ChatMessage, MessageRole
    from llama_index.core.memory import BaseMemoryBlock, Memory
    from llama_index.core.retrievers import BaseRetriever
    from llama_index.core.schema import NodeWithScore, QueryBundle, TextNode

__all__ = ["StetMemory", "StetMemoryBlock", "StetRetriever"]

_ROLES: dict[MessageRole, Role] = {MessageRole.USER: "user", MessageRole.ASSISTANT: "assistant"}


class StetRetriever(BaseRetriever):
    """Retrieves the `similarity_top_k` best memories as nodes."""

    def __init__(self, mem: AnyMemory, *, user: str | None = None, similarity_top_k: int = 5, **options: Any) -> None:
        super().__init__(**options)
        self._mem, self.similarity_top_k = of_user(mem, user), similarity_top_k

    def _retrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return [
            NodeWithScore(node=TextNode(id_=hit.id, text=marked(hit), metadata=facts(hit)), score=hit.score)
            for hit in self._mem.recall(question(query_bundle.query_str), limit=self.similarity_top_k)
        ]

    async def _aretrieve(self, query_bundle: QueryBundle) -> list[NodeWithScore]:
        return await asyncio.to_thread(self._retrieve, query_bundle)


class StetMemoryBlock(BaseMemoryBlock[str]):
    """Stores the messages that it is handed, and gives what bears on the latest, within `budget` tokens."""

    name: str = "stet"
    budget: int = 1000
    _mem: AsyncMemory
    _asked: tuple[int, datetime] | None = None
    """The hash of the last user's message that it stored, and its time."""

    def __init__(self, mem: AnyMemory, *, user: str | None = None, **fields: Any) -> None:
        super().__init__(**fields)
        self._mem = AsyncMemory(of_user(mem, user))

    async def _aget(self, messages: list[ChatMessage] | None = None, **block_kwargs: Any) -> str:
        query = next((m.content for m in reversed(messages or []) if m.role == MessageRole.USER and m.content), "")
        until = self._asked[1] if self._asked and self._asked[0] == hash(query) else None  # or it would find itself
        found = await self._mem.context(question(query), budget=self.budget, until=until) if query else ""
        return found and f"{HEADING}\n{found}"

    async def _aput(self, messages: list[ChatMessage]) -> None:
        await self._store(messages, None)

    async def _store(self, messages: list[ChatMessage], session: str | None) -> None:
        turns = []
        for message in messages:
            role, at = _ROLES.get(message.role), datetime.now(UTC)
            conversation = _conversation(session or message.additional_kwargs.get("session_id", ""))
            if role and (said := turn(message.content, role, at=at, conversation=conversation)):
                turns.append(said)
                self._asked = (hash(message.content), at) if role == "user" else self._asked
        await self._mem.add(turns)


class StetMemory(Memory):
    """Hands its block each message at once, and not only when the chat overflows. `reset` erases the session's."""

    @classmethod
    def of(cls, mem: AnyMemory, *, user: str | None = None, **options: Any) -> Self:
        """Return a memory that has a `StetMemoryBlock`. The options are those of `Memory.from_defaults`."""
        blocks = [StetMemoryBlock(mem, user=user, accept_short_term_memory=False), *options.pop("memory_blocks", ())]
        return cls.from_defaults(memory_blocks=blocks, **options)  # type: ignore[return-value, unused-ignore]

    async def aput(self, message: ChatMessage) -> None:
        """Store one message, and add it to the chat."""
        await self.aput_messages([message])

    async def aput_messages(self, messages: list[ChatMessage]) -> None:
        """Store messages, and add them to the chat."""
        for block in self._stet_blocks():
            if not block.accept_short_term_memory:
                await block._store(messages, self.session_id)
        await super().aput_messages(messages)

    async def areset(self, status: Any = None) -> None:
        """Clear the chat. Unless only one `status` is named, also erase the session's turns from Stet."""
        if status is None:
            for block in self._stet_blocks():
                await asyncio.to_thread(erase, block._mem.sync, source=_conversation(self.session_id))
        await super().areset(status)

    def _stet_blocks(self) -> list[StetMemoryBlock]:
        return [block for block in self.memory_blocks if isinstance(block, StetMemoryBlock)]


def _conversation(session: str) -> str:
    return path("llama-index", session)
