from llama_index.core.agent.workflow import FunctionAgent
from llama_index.core.llms import ChatMessage, MockLLM
from llama_index.core.llms.mock import MockFunctionCallingLLM
from llama_index.core.memory import Memory
from llama_index.core.query_engine import RetrieverQueryEngine
from story import NEW, OLD, QUESTION, Story

from stet.integrations.llama_index import StetMemory, StetMemoryBlock, StetRetriever


async def chat(memory, text):
    shown = []

    def answer(messages, **_):
        shown.extend(message.content for message in messages)
        return ChatMessage(role="assistant", content="Noted.")

    await FunctionAgent(llm=MockFunctionCallingLLM(response_generator=answer)).run(text, memory=memory)
    return "\n".join(shown)


class TestStory(Story):
    async def tell(self, mem, user, text):
        await chat(StetMemory.of(mem, user=user, session_id="monday"), text)

    async def ask(self, mem, user, question):
        return await chat(StetMemory.of(mem, user=user), question)

    def erase(self, mem, user):
        StetMemory.of(mem, user=user, session_id="monday").reset()


async def test_a_question_does_not_recall_itself(mem):
    mem.remember(OLD)
    shown = await chat(StetMemory.of(mem), QUESTION)
    assert (shown.count(OLD), shown.count(QUESTION)) == (1, 1)


def test_the_block_alone_takes_what_overflows(mem):
    memory = Memory.from_defaults(token_limit=60, token_flush_size=10, memory_blocks=[StetMemoryBlock(mem)])
    for text in (OLD, *["Nothing much happened today, or yesterday"] * 6):
        memory.put_messages([ChatMessage(text), ChatMessage("I see", role="assistant")])
    system, *recent = memory.get(input=QUESTION)
    assert OLD in system.content
    assert OLD not in str(recent)


async def test_a_query_engine_is_shown_the_correction_first(anywhere):
    anywhere.add([{"text": OLD}]), anywhere.remember(NEW)
    engine = RetrieverQueryEngine.from_args(StetRetriever(anywhere), llm=MockLLM())
    for shown in (str(engine.query(QUESTION)), str(await engine.aquery(QUESTION))):
        assert shown.index(NEW) < shown.index(f"[outdated] {OLD}")
    assert StetRetriever(anywhere, user="bob").retrieve(QUESTION) == []
