from google.adk import Agent, Runner
from google.adk.memory.memory_entry import MemoryEntry
from google.adk.models import BaseLlm, LlmResponse
from google.adk.sessions import InMemorySessionService
from google.adk.tools import preload_memory
from google.genai.types import Content, Part
from story import NEW, OLD, QUESTION, Story

from stet.integrations import scoped
from stet.integrations.google_adk import StetMemoryService

ANA = {"app_name": "shop", "user_id": "ana"}


class Scripted(BaseLlm):
    """ADK ships no test model."""

    model: str = "scripted"
    shown: str = ""

    async def generate_content_async(self, llm_request, stream=False):
        self.shown = llm_request.model_dump_json(include={"contents": True, "config": {"system_instruction"}})
        yield LlmResponse(content=Content(role="model", parts=[Part(text="Hmm", thought=True), Part(text="Noted.")]))


async def chat(mem, user, text):
    model, sessions = Scripted(), InMemorySessionService()
    agent = Agent(name="helper", model=model, tools=[preload_memory])
    runner = Runner(app_name="shop", agent=agent, session_service=sessions, memory_service=StetMemoryService(mem))
    id = (await sessions.create_session(app_name="shop", user_id=user)).id
    async for _ in runner.run_async(
        user_id=user, session_id=id, new_message=Content(role="user", parts=[Part(text=text)])
    ):
        pass
    return await sessions.get_session(app_name="shop", user_id=user, session_id=id), model.shown


class TestStory(Story):
    def scope(self, mem, user):
        return scoped(mem, "shop", user)

    async def tell(self, mem, user, text):
        await StetMemoryService(mem).add_session_to_memory((await chat(mem, user, text))[0])

    async def ask(self, mem, user, question):
        return (await chat(mem, user, question))[1]

    async def erase(self, mem, user):
        service, whose = StetMemoryService(mem), {"app_name": "shop", "user_id": user}
        for entry in (await service.search_memory(**whose, query=QUESTION)).memories:
            await service.delete_memory(**whose, memory_id=entry.id)


async def found(service, **whose):
    return (await service.search_memory(**ANA | whose, query=QUESTION)).memories


async def test_a_session_added_again_adds_nothing_and_revives_nothing(mem):
    service, (session, _) = StetMemoryService(mem), await chat(mem, "ana", OLD)
    await service.add_session_to_memory(session), await service.add_session_to_memory(session)
    said, reply = await found(service)
    assert [(e.author, e.content.parts[0].text) for e in (said, reply)] == [("user", OLD), ("helper", "Noted.")]
    await service.delete_memory(**ANA | {"user_id": "bob"}, memory_id=reply.id)
    await service.delete_memory(**ANA, memory_id=said.id)
    await service.add_session_to_memory(session)
    assert await found(service) == [reply]
    assert await found(service, app_name="other") == []


async def test_an_entry_is_a_statement_and_the_users_only_if_it_says_so(mem):
    service = StetMemoryService(mem)
    entries = [
        MemoryEntry(content=Content(parts=[Part(text=text)]), author=by) for text, by in ((OLD, "user"), (NEW, None))
    ]
    await service.add_memory(**ANA, memories=entries, custom_metadata={"topic": "ops"})
    (entry,) = await found(service)
    assert (entry.content.parts[0].text, entry.author, entry.custom_metadata["topic"]) == (NEW, "agent", "ops")
