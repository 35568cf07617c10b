import json

import pytest
from mcp import Client
from mcp.types import ElicitResult

from stet.mcp.server import build

pytestmark = pytest.mark.anyio


@pytest.fixture
def anyio_backend():
    return "asyncio"


async def call(client, tool, *, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert result.is_error == fails, result.content
    return result.content[0].text


def user(agrees, asked):
    async def answer(_, request):
        asked.append(request.message)
        return ElicitResult(action="accept", content={"approve": agrees})

    return answer


async def test_the_tools_are_few_and_small_and_the_instructions_begin_with_their_gist(mem):
    async with Client(build(mem)) as client:
        tools = [tool.model_dump(by_alias=True, exclude_none=True) for tool in (await client.list_tools()).tools]
        assert len(tools) <= 8 and len(json.dumps(tools)) + len(client.instructions) <= 6600
        assert all(word in client.instructions[:250] for word in ("orient", "recall", "check_action", "approvals"))


async def test_orient_gives_the_brief_or_the_evidence_or_nothing(mem):
    mem.remember("Never deploy on Fridays")
    mem.remember("We chose Postmark to send email")
    async with Client(build(mem)) as client:
        assert "Fridays" in await call(client, "orient")
        found = await call(client, "orient", turn="Why did we choose Postmark?")
        assert "Evidence: decision" in found and "Postmark" in found and "Fridays" not in found
        assert (await call(client, "orient", turn="What is the capital of Peru?")).startswith("Nothing")


async def test_an_agent_closes_loops_and_undoes_an_agents_word(mem):
    loop = mem.remember("I promised Marco the tax report").id
    mem.remember("The staging database is db-3", key="staging-db")
    async with Client(build(mem)) as client:
        await call(client, "remember", text="The staging database is db-7", key="staging-db")
        assert "db-3" in await call(client, "settle", action="revert", id="staging-db")
        assert "closed" in await call(client, "settle", action="close", id=loop) and not mem.review.commitments()
        assert "open" in await call(client, "settle", action="reopen", id=loop) and mem.review.commitments()
        assert "not a commitment" in await call(client, "settle", action="close", id="staging-db", fails=True)
        assert "not found" in await call(client, "settle", action="revert", id="nope", fails=True)


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_users_correction_is_reverted_only_on_the_users_word(mem, mode):
    old = mem.for_agent().remember("The staging database is db-3", key="staging-db").id
    mem.remember("The staging database is db-7", key="staging-db")
    asked = []
    for dialog in (None, user(False, asked)):
        async with Client(build(mem), mode=mode, elicitation_callback=dialog) as client:
            for id in ("staging-db", old):
                assert "stet revert" in await call(client, "settle", action="revert", id=id, fails=True)
    assert "db-7" in asked[0] and "db-7" in mem.history("staging-db")[-1].text
    async with Client(build(mem), mode=mode, elicitation_callback=user(True, asked)) as client:
        assert "db-3" in await call(client, "settle", action="revert", id="staging-db")


async def test_an_agent_may_lose_a_conflict_but_not_win_one_against_the_user(mem):
    rule = mem.remember("Indent with tabs", key="indent", kind="convention").id
    rival = mem.for_agent().remember("Indent with spaces", key="indent").id
    async with Client(build(mem)) as client:
        assert "In conflict" in await call(client, "orient", turn="Is anything unresolved?")
        for keep_both in (False, True):
            await call(client, "settle", action="resolve", id=rival, keep_both=keep_both, fails=True)
        assert rival in await call(client, "settle", action="resolve", id=rule)
    assert not mem.review.conflicts() and mem.review.read(rival).memory.status == "superseded"
