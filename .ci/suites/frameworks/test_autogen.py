import pytest
from autogen_agentchat.agents import AssistantAgent
from autogen_core.memory import Memory, MemoryContent, MemoryMimeType
from autogen_ext.models.replay import ReplayChatCompletionClient
from story import NEW, OLD, QUESTION, Story

import stet
from stet.integrations.autogen import StetMemory


def text(content, **metadata):
    return MemoryContent(content=content, mime_type=MemoryMimeType.TEXT, metadata=metadata)


class TestStory(Story):
    async def tell(self, mem, user, said):
        await StetMemory(mem, user=user).add(text(said))

    async def ask(self, mem, user, question):
        model, memory = ReplayChatCompletionClient(["Noted."]), StetMemory(mem, user=user)
        loaded = Memory.load_component(memory.dump_component())
        await AssistantAgent("a", model, memory=[loaded]).run(task=question)
        await loaded.close()
        return str(model.create_calls[-1]["messages"])

    async def erase(self, mem, user):
        await StetMemory(mem, user=user).clear()


async def test_a_running_agent_stops_seeing_what_was_corrected_or_erased(mem):
    model, memory = ReplayChatCompletionClient(["Noted."] * 3), StetMemory(mem)
    agent = AssistantAgent("a", model, memory=[memory])
    for step in (memory.add(text(OLD)), memory.add(text(NEW)), memory.clear()):
        await step
        await agent.run(task=QUESTION)
    shown = [str(call["messages"]) for call in model.create_calls]
    assert [(OLD in each, NEW in each) for each in shown] == [(True, False), (False, True), (False, False)]
    assert shown[-1].count(QUESTION) == 3


async def test_keys_metadata_and_json_are_taken_and_clear_spares_other_memories(mem):
    mem.remember("Lunch is at noon")
    memory = StetMemory(mem)
    await memory.add(text("Celsius", key="units")), await memory.add(text("Kelvin", key="units", by="form"))
    await memory.add(MemoryContent(content={"city": "Lisbon"}, mime_type=MemoryMimeType.JSON))
    (units,) = (await memory.query("units", mode="keyword")).results
    assert (units.content, units.metadata["by"]) == ("Kelvin", "form")
    assert (await memory.query(text("Lisbon"))).results[0].content == '{"city": "Lisbon"}'
    with pytest.raises(stet.InvalidInputError, match="not images or bytes"):
        await memory.add(MemoryContent(content=b"\0", mime_type=MemoryMimeType.BINARY))
    await memory.clear(), await memory.clear(), await memory.close()
    assert [hit.text for hit in mem.recall("anything")] == ["Lunch is at noon"]
