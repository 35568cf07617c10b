import asyncio
import random
import re

from agents import Agent, Runner, Session, SessionSettings, SQLiteSession
from agents.testing import ScriptedModel, assistant_message, function_call
from story import OLD, Story

from stet.integrations.openai_agents import StetSession, tools


async def call(given, tool, **arguments):
    """Runs an agent whose model calls the tool, and gives what the model was then shown."""
    model = ScriptedModel([[function_call(tool, arguments, call_id="1")], [assistant_message("Done")]])
    await Runner.run(Agent("a", model=model, tools=given), "Go")
    return model.last_call.input[-1]["output"]


class TestSessionStory(Story):
    async def tell(self, mem, user, text):
        agent = Agent("a", model=ScriptedModel([[assistant_message("Noted.")]]))
        await Runner.run(agent, text, session=StetSession(mem, "monday", user=user))

    async def ask(self, mem, user, question):
        return await call(tools(mem, user=user), "recall", query=question)

    async def erase(self, mem, user):
        await StetSession(mem, "monday", user=user).clear_session()


class TestToolsStory(TestSessionStory):
    async def tell(self, mem, user, text):
        await call(tools(mem, user=user), "remember", text=text)

    async def erase(self, mem, user):
        preview = await call(given := tools(mem, user=user), "forget", containing="db-")
        await call(given, "forget", confirm=re.search(r'confirm="(\w+)"', preview)[1])


async def test_the_next_run_is_shown_the_whole_conversation(anywhere):
    steps = [[function_call("remember", {"text": OLD}, call_id="1")], [assistant_message("Done")]]
    model = ScriptedModel([*steps, [assistant_message("Hello")]])
    agent = Agent("a", model=model, tools=tools(anywhere))
    first = await Runner.run(agent, "Note it", session=StetSession(anywhere, "s"))
    await Runner.run(agent, "Hi", session=StetSession(anywhere, "s"))
    assert model.last_call.input == [*first.to_input_list(), {"role": "user", "content": "Hi"}]


async def test_the_session_answers_as_the_sdks_own_does(anywhere):
    """The SDK publishes no suite for sessions."""
    rng, settings = random.Random(0), SessionSettings(limit=4)
    sessions = StetSession(anywhere, "s", session_settings=settings), SQLiteSession("s", session_settings=settings)
    items = [
        {"role": "user", "content": "yes"},
        {"role": "user", "content": ""},
        {"type": "x", "token": "sk-" + "aB1" * 16},
    ]
    assert isinstance(sessions[0], Session)
    for _ in range(60):
        adding = "add_items", rng.choices(items, k=rng.randrange(4))
        reading = "get_items", rng.choice([None, 0, 2, 99])
        name, *arguments = rng.choices([adding, reading, ("pop_item",), ("clear_session",)], [5, 5, 3, 1])[0]
        ours, theirs = [await getattr(session, name)(*arguments) for session in sessions]
        assert ours == theirs


async def test_each_item_is_popped_once(mem):
    await (session := StetSession(mem, "s")).add_items([{"n": n} for n in range(6)])
    popped = await asyncio.gather(*(session.pop_item() for _ in range(8)))
    assert sorted(item["n"] for item in popped if item) == [*range(6)]
