"""Implements LangChain's retriever, chat history and tools."""

import asyncio
from collections.abc import Sequence
from typing import Any

from stet.integrations._shared import AnyMemory, Messages, facts, marked, needs, of_user, question, turn
from stet.memory import Memory

with needs("LangChain", "langchain"):
    from langchain_core.chat_history import BaseChatMessageHistory
    from langchain_core.documents import Document
    from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, message_to_dict, messages_from_dict
    from langchain_core.retrievers import BaseRetriever
    from langchain_core.tools import BaseTool, StructuredTool

    from stet.integrations._tools import functions

__all__ = ["StetChatMessageHistory", "StetRetriever", "tools"]


def tools(mem: AnyMemory, *, user: str | None = None) -> list[BaseTool]:
    """Return the tools `recall`, `remember`, `read` and `forget`, with an agent's rights."""
    return [StructuredTool.from_function(function) for function in functions(mem, user)]


class StetRetriever(BaseRetriever):
    """Retrieves the `k` best memories. Other arguments of `invoke` go to `recall`."""

    k: int = 4
    _mem: Memory

    def __init__(self, mem: AnyMemory, *, user: str | None = None, **fields: Any) -> None:
        super().__init__(**fields)
        self._mem = of_user(mem, user)

    def _get_relevant_documents(self, query: str, *, run_manager: Any, **options: Any) -> list[Document]:
        options.pop("verbose", None)
        hits = self._mem.recall(question(query), limit=options.pop("k", self.k), **options)
        return [
            Document(marked(hit), id=hit.id, metadata={**hit.meta, **facts(hit), "score": hit.score}) for hit in hits
        ]

    async def _aget_relevant_documents(self, query: str, *, run_manager: Any, **options: Any) -> list[Document]:
        return await asyncio.to_thread(self._get_relevant_documents, query, run_manager=run_manager, **options)


class StetChatMessageHistory(BaseChatMessageHistory):
    """A conversation's messages, exactly. What the user and the assistant said can also be retrieved."""

    def __init__(self, mem: AnyMemory, session_id: str, *, user: str | None = None) -> None:
        self.session_id = session_id
        self._messages = Messages(of_user(mem, user), "langchain", session_id)

    @property
    def messages(self) -> list[BaseMessage]:  # type: ignore[override, unused-ignore]
        """Return the conversation's messages, in order."""
        return messages_from_dict(self._messages.values())

    def add_messages(self, messages: Sequence[BaseMessage]) -> None:
        """Store messages at the end of the conversation."""
        self._messages.add((message_to_dict(message), _said(message)) for message in messages)

    def clear(self) -> None:
        """Erase the conversation's messages."""
        self._messages.clear()


def _said(message: BaseMessage) -> dict[str, Any] | None:
    if not isinstance(message, HumanMessage | AIMessage):
        return None
    return turn(str(message.text), "user" if isinstance(message, HumanMessage) else "assistant")
