"""MCP over HTTP, with the SDK's own client."""

import re
from contextlib import asynccontextmanager
from itertools import cycle

import httpx2
import pytest
from mcp import Client
from mcp.client.streamable_http import streamable_http_client
from mcp.types import ElicitResult

from stet.mcp.server import build

pytestmark = pytest.mark.anyio


@asynccontextmanager
async def tools(servers, token, query="?project=apollo", **options):
    """Each request goes to the next of the servers, as behind a load balancer."""
    ports = cycle(httpx2.URL(server.url).port for server in servers)

    async def balance(request):
        request.url = request.url.copy_with(port=next(ports))

    async def call(name, **arguments):
        result = await client.call_tool(name, arguments)
        return ("error: " if result.is_error else "") + result.content[0].text

    headers, hooks = {"Authorization": f"Bearer {token}"}, {"request": [balance]}
    async with (
        httpx2.AsyncClient(headers=headers, event_hooks=hooks, trust_env=False, verify=False, timeout=60) as http,
        Client(streamable_http_client(f"{servers[0].url}/mcp{query}", http_client=http), **options) as client,
    ):
        yield call


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_any_server_answers_any_request(server, start, connect, mode):
    ana, ben = (server.tokens.create("acme", "agent", ["apollo"])[0] for _ in range(2))
    async with tools([server, start()], ana, "", mode=mode) as call, tools([server], ben, mode=mode) as bens:
        await call("remember", text="Ana's phone is 555-0142")
        (hit,) = connect(tenant="acme").recall("phone")
        assert (hit.project, hit.channel) == ("apollo", "agent") and not connect().recall("phone")
        code = re.search(r'confirm="(\w+)"', await call("forget", containing="555-0142"))[1]
        assert "not found" in await bens("forget", confirm=code)
        assert "555-0142" in await call("recall", query="phone")
        assert "scrubbed" in await call("forget", confirm=code)
        assert "not found" in await call("forget", confirm=code)
        assert "555-0142" not in await call("recall", query="phone")


async def test_no_stream_is_left_open_to_hold_up_a_shutdown(server, http):
    assert http(server).get("/mcp", headers={"Accept": "text/event-stream"}).status_code == 405
    async with (
        httpx2.AsyncClient(headers=http(server).headers, trust_env=False, verify=False) as connection,
        Client(streamable_http_client(f"{server.url}/mcp", http_client=connection)) as client,
    ):
        assert not client.server_capabilities.tools.list_changed


async def test_a_reader_only_reads(server, connect):
    connect().remember("Lunch is at noon")
    async with tools([server], server.tokens.create("default", "reader")[0]) as call:
        assert "noon" in await call("recall", query="lunch") and "apollo" in await call("status")
        for name, arguments in (("remember", {"text": "x"}), ("forget", {"containing": "noon"})):
            assert re.match("error: .*role reader", await call(name, **arguments))


async def test_only_an_owners_dialog_approves(server, start):
    asked = []

    async def accept(_, question):
        asked.append(question.message)
        return ElicitResult(action="accept", content={"approve": True})

    servers = [server, start()]
    for role, decision in (("agent", "ask"), ("owner", "allow")):
        async with tools(servers, server.tokens.create("default", role)[0], elicitation_callback=accept) as call:
            assert (await call("check_action", action="drop table x")).lower().startswith(decision)
        assert len(asked) == (role == "owner")


async def test_the_stdio_tools_work_on_a_store_that_is_on_a_server(connect):
    async with Client(build(connect("agent"))) as client:
        await client.call_tool("remember", {"text": "Lunch is at noon"})
        preview = (await client.call_tool("forget", {"containing": "noon"})).content[0].text
        assert connect().recall("lunch")
        await client.call_tool("forget", {"confirm": re.search(r'confirm="(\w+)"', preview)[1]})
        assert not connect().recall("lunch")
