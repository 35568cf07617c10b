import pytest
from langchain.agents import create_agent
from langchain_core.language_models import GenericFakeChatModel, ParrotFakeChatModel
from langchain_core.messages import AIMessage, HumanMessage, SystemMessage, ToolMessage
from langchain_core.prompts import ChatPromptTemplate
from langchain_core.runnables import RunnablePassthrough
from langchain_core.runnables.history import RunnableWithMessageHistory
from langchain_tests.integration_tests import RetrieversIntegrationTests, ToolsIntegrationTests
from story import NEW, OLD, QUESTION, Story

from stet.integrations.langchain import StetChatMessageHistory, StetRetriever, tools


class TestStory(Story):
    def tell(self, mem, user, text):
        model = GenericFakeChatModel(messages=iter(["Noted."]))
        chat = RunnableWithMessageHistory(model, lambda session: StetChatMessageHistory(mem, session, user=user))
        chat.invoke([HumanMessage(text)], {"configurable": {"session_id": "monday"}})

    async def ask(self, mem, user, question):
        found = StetRetriever(mem, user=user) | (lambda documents: "\n".join(d.page_content for d in documents))
        prompt = ChatPromptTemplate([("human", "{found}\n{question}")])
        chain = {"found": found, "question": RunnablePassthrough()} | prompt | ParrotFakeChatModel()
        return (await chain.ainvoke(question)).text

    async def erase(self, mem, user):
        await StetChatMessageHistory(mem, "monday", user=user).aclear()


class TestRetrieverConformance(RetrieversIntegrationTests):
    retriever_constructor, retriever_query_example = StetRetriever, QUESTION

    @pytest.fixture(autouse=True)
    def _filled(self, mem):
        mem.add([{"text": f"Staging database fact number {n}"} for n in range(5)])
        self.mem = mem

    @property
    def retriever_constructor_params(self):
        return {"mem": self.mem}


class TestToolConformance(ToolsIntegrationTests):
    tool_invoke_params_example = {"query": QUESTION}  # noqa: RUF012

    @pytest.fixture(autouse=True)
    def _opened(self, mem):
        self.mem = mem

    @property
    def tool_constructor(self):
        return tools(self.mem)[0]


async def test_messages_come_back_exactly(anywhere):
    messages = [
        SystemMessage("Be brief"), HumanMessage("yes"), HumanMessage("yes"), HumanMessage(""),
        HumanMessage([{"type": "text", "text": "password=hunter2hunter2 \0"}, {"type": "image", "url": "x"}], id="h"),
        AIMessage("", tool_calls=[{"name": "f", "args": {"a": [1.5, None]}, "id": "1"}]),
        ToolMessage("<private>x</private>", tool_call_id="1"),
    ]  # fmt: skip
    history, other = StetChatMessageHistory(anywhere, "a"), StetChatMessageHistory(anywhere, "a/b")
    other.add_user_message("elsewhere")
    await history.aadd_messages(messages)
    assert history.messages == await history.aget_messages() == messages
    assert "hunter2" not in str(StetRetriever(anywhere).invoke("password"))
    history.clear()
    assert (history.messages, len(other.messages)) == ([], 1)


def test_a_corrected_turn_is_marked_and_an_erased_one_leaves_the_history(mem):
    history = StetChatMessageHistory(mem, "a")
    history.add_user_message(OLD)
    mem.remember(OLD), mem.remember(NEW)
    new, old = StetRetriever(mem).invoke(QUESTION)
    assert (new.page_content, old.page_content) == (NEW, f"[outdated] {OLD}")
    mem.erasure.apply(mem.erasure.plan(ids=[old.id]))
    assert history.messages == []


def test_what_an_agent_stores_is_not_the_users_word(mem):
    class Model(GenericFakeChatModel):
        def bind_tools(self, tools, **_):
            return self

    calling = AIMessage("", tool_calls=[{"name": "remember", "args": {"text": OLD}, "id": "1"}])
    create_agent(Model(messages=iter([calling, "Done"])), tools(mem)).invoke({"messages": [OLD]})
    assert [(hit.text, hit.channel, hit.provenance) for hit in mem.recall(QUESTION)] == [(OLD, "agent", "observation")]
