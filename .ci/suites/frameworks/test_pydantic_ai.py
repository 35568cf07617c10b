import re

from pydantic_ai import Agent, ModelResponse, TextPart, ToolCallPart
from pydantic_ai.models import test
from pydantic_ai.models.function import FunctionModel
from story import OLD, Story

from stet.integrations.pydantic_ai import StetToolset


def call(toolset, tool, **arguments):
    """Runs an agent whose model calls the tool, and then repeats what it was shown."""

    def model(messages, _):
        first = len(messages) == 1
        return ModelResponse([ToolCallPart(tool, arguments) if first else TextPart(messages[-1].parts[0].content)])

    return Agent(FunctionModel(model), toolsets=[toolset]).run_sync("Go").output


class TestStory(Story):
    def tell(self, mem, user, text):
        call(StetToolset(mem, user=user), "remember", text=text)

    def ask(self, mem, user, question):
        return call(StetToolset(mem, user=user), "recall", query=question)

    def erase(self, mem, user):
        preview = call(toolset := StetToolset(mem, user=user), "forget", containing="db-")
        call(toolset, "forget", confirm=re.search(r'confirm="(\w+)"', preview)[1])


async def test_whatever_a_model_sends_the_run_goes_on(mem):
    result = await Agent(test.TestModel(), toolsets=[StetToolset(mem)]).run("Go")
    assert all(f'"{tool}":' in result.output for tool in ("recall", "remember", "read", "forget"))


def test_a_model_has_only_an_agents_rights(mem):
    mem.remember("Never push to main")
    call(toolset := StetToolset(mem), "remember", text=OLD)
    assert (mem.recall(OLD)[0].channel, mem.recall(OLD)[0].provenance) == ("agent", "observation")
    code = re.search(r'confirm="(\w+)"', call(toolset, "forget", containing="push"))[1]
    assert "Only a person may" in call(toolset, "forget", confirm=code)
