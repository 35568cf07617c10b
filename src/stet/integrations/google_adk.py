"""Implements a memory service for Google's Agent Development Kit."""

import asyncio
from collections.abc import Mapping, Sequence
from datetime import UTC, datetime

from stet.aio import AsyncMemory
from stet.integrations import scoped
from stet.integrations._shared import AnyMemory, erase, facts, marked, needs, question, turn
from stet.model.results import Hit

with needs("Google ADK", "google-adk"):
    from google.adk.events import Event
    from google.adk.memory.base_memory_service import BaseMemoryService, SearchMemoryResponse
    from google.adk.memory.memory_entry import MemoryEntry
    from google.adk.sessions import Session
    from google.genai.types import Content, Part

__all__ = ["StetMemoryService"]


class StetMemoryService(BaseMemoryService):
    """A memory service in which each user of each app has the memory `scoped(mem, app_name, user_id)`."""

    def __init__(self, mem: AnyMemory, *, limit: int = 5) -> None:
        self._mem, self._limit = mem, limit

    async def add_session_to_memory(self, session: Session) -> None:
        """Store a session's events as turns."""
        await self.add_events_to_memory(
            app_name=session.app_name, user_id=session.user_id, events=session.events, session_id=session.id
        )

    async def add_events_to_memory(
        self,
        *,
        app_name: str,
        user_id: str,
        events: Sequence[Event],
        session_id: str | None = None,
        custom_metadata: Mapping[str, object] | None = None,
    ) -> None:
        """Store events as turns.

        An event is known by its id, so adding it again adds nothing, and does not bring it back once erased.
        """
        turns = [
            turn(
                _text(event.content),
                "user" if event.author == "user" else "assistant",
                speaker=None if event.author == "user" else event.author or None,
                ref=event.id or None,
                at=datetime.fromtimestamp(event.timestamp, UTC),
            )
            for event in events
            if not event.partial
        ]
        mem = await self._of(app_name, user_id)
        await mem.add([said for said in turns if said], conversation=session_id, meta=custom_metadata)

    async def add_memory(
        self,
        *,
        app_name: str,
        user_id: str,
        memories: Sequence[MemoryEntry],
        custom_metadata: Mapping[str, object] | None = None,
    ) -> None:
        """Remember each entry as a statement, an agent's unless its author is `user`.

        A `key` in its metadata is its key.
        """
        mem = await self._of(app_name, user_id)
        for entry in memories:
            meta = {**(custom_metadata or {}), **entry.custom_metadata}
            at = datetime.fromisoformat(entry.timestamp) if entry.timestamp else None
            author = mem if entry.author == "user" else mem.for_agent()
            await author.remember(_text(entry.content), key=meta.pop("key", None), at=at, meta=meta)

    async def search_memory(self, *, app_name: str, user_id: str, query: str) -> SearchMemoryResponse:
        """Return the user's memories that best answer a query."""
        hits = await (await self._of(app_name, user_id)).recall(question(query), limit=self._limit)
        return SearchMemoryResponse(memories=[_entry(hit) for hit in hits])

    async def delete_memory(self, *, app_name: str, user_id: str, memory_id: str | None = None) -> None:
        """Erase the memory with this id. With no id, erase nothing."""
        if memory_id:
            await asyncio.to_thread(erase, (await self._of(app_name, user_id)).sync, ids=[memory_id])

    async def _of(self, app_name: str, user_id: str) -> AsyncMemory:
        return AsyncMemory(await asyncio.to_thread(scoped, self._mem, app_name, user_id))


def _text(content: Content | None) -> str:
    return "\n".join(part.text for part in (content and content.parts) or () if part.text and not part.thought)


def _entry(hit: Hit) -> MemoryEntry:
    is_users = hit.provenance == "user"
    return MemoryEntry(
        id=hit.id,
        content=Content(role="user" if is_users else "model", parts=[Part(text=marked(hit))]),
        author=hit.speaker or ("user" if is_users else "agent"),
        timestamp=hit.at.isoformat(),
        custom_metadata={**facts(hit), **hit.meta},
    )
