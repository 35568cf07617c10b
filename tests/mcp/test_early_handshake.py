"""What is answered before the SDK is loaded is what the SDK would answer. Run as a module, this writes tools.json."""

import json
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import anyio
import pytest
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter

import stet
from stet.mcp import early_handshake
from stet.mcp.server import build

CLIENT = {"name": "test", "version": "1"}
ENVELOPE = {"protocolVersion": early_handshake.STATELESS, "clientInfo": CLIENT, "clientCapabilities": {}}
META = {"_meta": {f"io.modelcontextprotocol/{name}": value for name, value in ENVELOPE.items()}}
LISTS = ("tools/list", "prompts/list", "resources/list", "resources/templates/list")
# The SDK cannot be imported until the test lets it.
HELD_BACK = """
import os, sys, time, stet, stet.mcp

def hold(event, arguments):
    while event == "import" and arguments[0] == "mcp.server" and not os.path.exists(sys.argv[2]):
        time.sleep(0.01)

sys.addaudithook(hold)
stet.mcp.serve(stet.open(sys.argv[1], embedder="none"))
"""


def request(method, **params):
    return {"jsonrpc": "2.0", "id": method, "method": method, "params": params}


def hello(version="2025-11-25", **changes):
    return request("initialize", **{"protocolVersion": version, "capabilities": {}, "clientInfo": CLIENT} | changes)


def by_greeter(requests):
    responder = early_handshake.EarlyResponder()
    return [responder.take(json.dumps(one).encode())[0] for one in requests]


async def by_sdk(mem, requests):
    server, replies = build(mem)._lowlevel_server, []
    (ask, asked), (answer, answered) = (anyio.create_memory_object_stream(9) for _ in range(2))
    async with anyio.create_task_group() as tasks, ask, answered:
        tasks.start_soon(server.run, asked, answer, server.create_initialization_options())
        for one in requests:
            await ask.send(SessionMessage(jsonrpc_message_adapter.validate_python(one)))
            replies.append((await answered.receive()).message.model_dump(by_alias=True, exclude_unset=True))
    return replies


@pytest.mark.parametrize("version", [*early_handshake.WITH_HANDSHAKE, early_handshake.STATELESS])
def test_the_early_answers_are_the_sdks_own(mem, version):
    if version == early_handshake.STATELESS:
        requests = [request(method, **META) for method in ("server/discover", *LISTS)]
    else:
        requests = [hello(version), *map(request, LISTS)]
    assert by_greeter(requests) == anyio.run(by_sdk, mem, requests), "Run: python -m tests.mcp.test_early_handshake"


@pytest.mark.parametrize(
    "requests",
    [
        [request("tools/list")], [hello("1999-01-01")], [hello(clientInfo=None)], [hello(capabilities={"roots": 1})],
        [hello() | {"id": None}], [hello() | {"params": 7}], [[hello()]], [7], [hello(), hello()],
        [hello(), request("tools/list", cursor="2")], [hello(), request("tools/list", **META)],
        [request("tools/call", name="status", **META), hello()],
    ],
)  # fmt: skip
def test_anything_odd_is_left_to_the_sdk(requests):
    assert by_greeter(requests)[-1] is None


def test_the_opening_does_not_wait_for_the_sdk_even_after_a_discovery_that_was_given_up(db, tmp_path):
    command, pipe = [sys.executable, "-c", HELD_BACK, db, loaded := tmp_path / "loaded"], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe, text=True) as server:

        def reply_to(*messages):
            print(*map(json.dumps, messages), sep="\n", file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())

        try:
            assert "result" in reply_to(request("server/discover", **META))
            assert reply_to(hello())["result"]["protocolVersion"] == "2025-11-25"
            ready = {"jsonrpc": "2.0", "method": "notifications/initialized"}
            assert len(reply_to(ready, request("tools/list"))["result"]["tools"]) == 8
        finally:
            loaded.touch()
        assert "0 statements" in reply_to(request("tools/call", name="status"))["result"]["content"][0]["text"]
        server.stdin.close()
        assert (server.stdout.read(), server.wait()) == ("", 0)


def test_a_client_that_only_lists_the_tools_is_not_outlived_by_the_sdks_import(db, tmp_path):
    command = [sys.executable, "-c", HELD_BACK, db, tmp_path / "never"]
    sent = f"{json.dumps(hello())}\n{json.dumps(request('tools/list'))}\n"
    assert len(subprocess.check_output(command, input=sent, text=True, timeout=240).splitlines()) == 2


if __name__ == "__main__":
    with TemporaryDirectory() as folder, stet.open(Path(folder, "memory.db"), embedder="none") as scratch:
        _, listed = anyio.run(by_sdk, scratch, [hello(), request("tools/list")])
    early_handshake.TOOLS.write_text(json.dumps(listed["result"]["tools"], indent=1) + "\n")
