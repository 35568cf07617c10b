"""The server as clients meet it: a process of its own, on standard input and output."""

import json
import os
import re
import subprocess
import sys
import time
from contextlib import asynccontextmanager, contextmanager
from datetime import datetime
from itertools import count
from zoneinfo import ZoneInfo

import pytest
from mcp import Client, StdioServerParameters

import stet
from stet.mcp.replies import LONGEST
from stet.mcp.server import build

pytestmark = pytest.mark.anyio

# It makes a noise, and does not load until the test lets it.
SLOW_SERVER = """
import os, sys, time, stet, stet.mcp

def embed(texts):
    print("loading"), os.write(1, b"still loading\\n")
    while not os.path.exists(sys.argv[2]):
        time.sleep(0.01)
    return [[1.0, "queue" in text] for text in texts]

stet.mcp.serve(stet.open(sys.argv[1], embedder=embed))
"""
# The wall clock is set by the test.
AT_A_SET_TIME = """
import datetime, os

class Set(datetime.datetime):
    @classmethod
    def now(cls, zone=None):
        return datetime.datetime.fromtimestamp(float(os.environ["NOW"]), zone)

import stet.cli.app, stet.mcp.tools
stet.cli.app.datetime = stet.mcp.tools.datetime = Set
stet.cli.main()
"""


@pytest.fixture
def anyio_backend():
    return "asyncio"


@asynccontextmanager
async def connected(db, mode="auto", start=("-m", "stet"), **env):
    arguments = [*start, "mcp", "--db", str(db), "--project", "apollo"]
    server = StdioServerParameters(command=sys.executable, args=arguments, env={**os.environ, **env})
    async with Client(server, mode=mode) as client:
        yield client


async def call(client, tool, *, fails=False, **arguments):
    result = await client.call_tool(tool, arguments)
    assert (result.is_error, result.structured_content) == (fails, None), result.content
    (content,) = result.content
    assert len(content.text.encode()) <= LONGEST + 1000
    return content.text


@contextmanager
def by_hand(*arguments, **env):
    """Speaks the protocol itself, so that every byte of the server's output is seen."""
    ids, pipe = count(), subprocess.PIPE
    with subprocess.Popen([sys.executable, *arguments], stdin=pipe, stdout=pipe, env=os.environ | env) as server:

        def send(**message):
            line = json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False)
            server.stdin.write(line.encode(errors="backslashreplace") + b"\n")
            server.stdin.flush()

        def request(method, **params):
            send(id=(id := next(ids)), method=method, params=params)
            reply = json.loads(server.stdout.readline())
            assert reply["id"] == id
            return reply.get("result") or {"content": [{"text": f"Refused: {reply['error']['message']}"}]}

        try:
            client = {"name": "test", "version": "1"}
            request("initialize", protocolVersion="2025-11-25", capabilities={}, clientInfo=client)
            send(method="notifications/initialized")
            assert len(request("tools/list")["tools"]) == 8
            yield lambda tool, **given: request("tools/call", name=tool, arguments=given)["content"][0]["text"]
            server.stdin.close()
            assert (server.stdout.read(), server.wait()) == (b"", 0)
        finally:
            server.kill()


@pytest.mark.parametrize(("mode", "protocol"), [("auto", "2026-07-28"), ("legacy", "2025-11-25")])
async def test_one_process_remembers_and_another_recalls(db, mode, protocol):
    async with connected(db, mode) as writer, connected(db, mode) as reader:
        assert writer.protocol_version == protocol
        assert (await call(reader, "recall", query="staging")).startswith("Nothing was found.")
        await call(writer, "remember", text="The staging database is db-3", key="staging-db")
        assert "replaces" in await call(writer, "remember", text="The staging database is db-7", key="staging-db")
        answer = await call(reader, "recall", query="which database does staging use?")
        assert "The staging database is db-7" in answer and "db-3" not in answer
        assert re.search("db-7.*History.*db-3", await call(reader, "read", id="staging-db"), re.DOTALL)
        assert "1 statement," in await call(reader, "status")


async def test_every_tool_is_described_and_annotated(mem):
    async with Client(build(mem)) as client:
        tools = (await client.list_tools()).tools
        assert "recall" in client.instructions[:250] and "remember" in client.instructions[:250]
    assert all(tool.description and tool.output_schema is None for tool in tools)
    assert {tool.name for tool in tools if tool.annotations.read_only_hint} == {"orient", "recall", "read", "status"}
    assert {tool.name for tool in tools if tool.annotations.destructive_hint} == {"forget"}


async def test_read_shows_the_neighbouring_turns(mem):
    turns = mem.add([{"text": text} for text in ("Which port?", "Use 7412", "Thanks, done")], conversation="c1")
    async with Client(build(mem)) as client:
        assert re.search("Use 7412.*Which port.*Thanks, done", await call(client, "read", id=turns[1].id), re.DOTALL)


async def test_a_tool_call_cannot_speak_as_the_user(mem):
    async with Client(build(mem)) as client:
        await call(client, "remember", text="Deploy on Fridays", provenance="user", fails=True)
        await call(client, "remember", text="The build is green")
    assert [(hit.provenance, hit.channel) for hit in mem.recall("build deploy")] == [("observation", "agent")]


async def test_bad_input_is_a_tool_error_with_its_cause(mem):
    async with Client(build(mem)) as client:
        for tool, arguments, cause in [
            ("remember", {"text": ""}, "empty"),
            ("remember", {"text": "a\0b"}, "NUL"),
            ("remember", {"text": "a" * 2_000_001}, "2,000,000"),
            ("remember", {"text": "a", "kind": "k" * 100_000}, "kind"),
            ("remember", {"text": "a", "tags": [None] * 5000}, "tags"),
            ("remember", {}, "text"),
            ("recall", {"query": "a" * 100_001}, "100,000"),
            ("recall", {"query": "a", "limit": 0}, "limit"),
            ("recall", {"query": "a", "since": "banana"}, "not a time"),
            ("read", {"id": "nope"}, "not found"),
        ]:
            assert cause in await call(client, tool, fails=True, **arguments)
        assert "0 statements" in await call(client, "status")


def test_any_text_round_trips_in_any_locale_and_a_broken_one_gets_a_reply(db):
    text = "Đà Nẵng → 東京 ✅"
    with by_hand("-m", "stet", "mcp", "--db", db, PYTHONIOENCODING="cp1252", LC_ALL="C", PYTHONUTF8="0") as tool:
        tool("remember", text=text)
        assert tool("remember", text="half \ud83d").startswith("Refused")
        assert text in tool("recall", query="東京")


def test_nothing_waits_for_a_slow_and_noisy_embedder(db, tmp_path):
    with stet.open(db, embedder="none") as mem:
        mem.add({"text": f"Turn {number}"} for number in range(2000))
    with by_hand("-c", SLOW_SERVER, db, loaded := tmp_path / "loaded") as tool:
        assert "keyword only" in tool("remember", text="the queue worker listens on 7412")
        assert re.search("keyword only.*listens on 7412", tool("recall", query="7412"), re.DOTALL)
        loaded.touch()
        for _ in range(4800):
            if not re.search("loading|no vector", tool("status")):
                break
            time.sleep(0.05)
        assert "keyword" not in tool("recall", query="7412")


def test_the_server_leaves_with_its_client_while_the_embedder_still_loads(db, tmp_path):
    with by_hand("-c", SLOW_SERVER, db, tmp_path / "never") as tool:
        assert "loading" in tool("status")


async def test_replies_are_bounded_and_say_how_to_go_on(db):
    note = "".join(f"Line {number} of the walrus's 日记.\n" for number in range(30_000))
    with stet.open(db, embedder="none") as mem:
        mem.add(({"text": f"Entry {n} is on a walrus. " + "日记" * (n % 50)} for n in range(3000)), conversation="c")
        mem.add({"text": f"Narwhal {number}. " + "很长的记录。" * 400} for number in range(60))
        rules = [mem.remember(f"Never touch rack r{n}: {'警告' * 300}", kind="constraint") for n in range(30)]
        long = mem.remember(note, derived_from=[rule.id for rule in rules]).id
        async with Client(build(mem)) as client:
            assert f"{long}, cut]" in await call(client, "recall", query="Line 29999")
            assert "Never touch" in await call(client, "recall", query="")

            seen, offset = [], 0
            while offset is not None:
                page = await call(client, "recall", query="narwhal", limit=50, offset=offset)
                seen += re.findall(r"Narwhal (\d+)", page)
                offset = next(map(int, re.findall(r"recall with offset=(\d+)", page)), None)
            assert sorted(map(int, seen)) == list(range(60))

            parts, offset = [], 0
            while offset is not None:
                page = await call(client, "read", id=long, offset=offset)
                parts.append(page.split("\n", 2)[2].partition("\n[Cut at")[0])
                offset = next(map(int, re.findall(r"read with offset=(\d+)", page)), None)
            assert "".join(parts) == note


@pytest.mark.skipif(sys.platform == "win32", reason="TZ does not set the zone there")
@pytest.mark.parametrize("day", ["2025-04-06", "2025-09-28"], ids=["of 25 hours", "of 23 hours"])
async def test_today_is_the_local_day_by_command_and_by_tool(db, mem, day):
    midnight = datetime.fromisoformat(day).replace(tzinfo=ZoneInfo("Pacific/Auckland"))
    mem.remember("The owl flew", at=datetime.fromtimestamp(midnight.timestamp() - 600, midnight.tzinfo))
    mem.remember("The lark flew", at=midnight.replace(minute=20))
    mem.remember("The kiwi ran", at=midnight.replace(hour=23, minute=40))
    env = {"TZ": "Pacific/Auckland", "NOW": str(midnight.replace(hour=23, minute=50).timestamp())}
    async with connected(db, start=("-c", AT_A_SET_TIME), **env) as client:
        for when, birds in (("today", ["kiwi", "lark"]), ("yesterday", ["owl"])):
            command = ["recall", "owl lark kiwi", "--since", when, "--until", when, "--db", db, "--project", "apollo"]
            printed = subprocess.check_output(
                [sys.executable, "-c", AT_A_SET_TIME, *command], env=os.environ | env, encoding="utf-8"
            )
            for answer in (printed, await call(client, "recall", query="owl lark kiwi", since=when, until=when)):
                assert sorted(re.findall("owl|lark|kiwi", answer)) == birds
                assert answer.count(day) == (2 if when == "today" else 0)
