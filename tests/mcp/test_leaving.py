"""However its client goes, the server goes too."""

import json
import os
import signal
import subprocess
import sys

import pytest

from tests.mcp.test_early_handshake import hello, request

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="it forks without exec")
STATUS = request("tools/call", name="status")
# Every process is a fork, so that the SDK is imported once. Each holds `held`, which ends when the last of them has.
CYCLES = """
import os, signal, sys, stet.cli.app, stet.mcp.server

def server(requests, replies):
    os.dup2(requests, 0), os.dup2(replies, 1)
    signal.alarm(300)
    sys.argv[1:] = ["mcp"]
    stet.cli.main()

def client(is_killed, opening):
    (requests, ask), (answers, replies) = os.pipe(), os.pipe()
    if not (pid := os.fork()):
        os.close(ask), os.close(answers)
        server(requests, replies)
    os.close(replies)
    os.write(ask, opening.encode())
    assert "result" in open(answers).readline()
    if is_killed:
        os.kill(os.getpid(), signal.SIGKILL)
    os.close(ask)
    os._exit(os.waitpid(pid, 0)[1] != 0)

for cycle in range(50):
    watched, held = os.pipe()
    if not (pid := os.fork()):
        client(cycle % 2, sys.argv[1])
    os.close(held)
    assert os.read(watched, 1) == b""
    print(os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]), flush=True)
"""


@pytest.fixture(autouse=True)
def without_a_model(monkeypatch):
    monkeypatch.setenv("STET_EMBEDDER", "none")


def lines(*messages):
    return "".join(f"{json.dumps(message)}\n" for message in messages)


def test_fifty_clients_that_hang_up_or_are_killed_in_a_call_leave_no_server():
    command = [sys.executable, "-Wignore::DeprecationWarning", "-c", CYCLES, lines(hello(), STATUS)]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, text=True, timeout=240)
    assert (done.stdout.split(), done.stderr) == (["0", str(-signal.SIGKILL)] * 25, "")


def test_requests_that_are_piped_in_are_answered_before_it_leaves():
    patient = (
        "import stet.cli, stet.mcp.early_handshake; stet.mcp.early_handshake._FOR_LAST_REPLIES = 600; stet.cli.main()"
    )
    sent = lines(hello(), request("tools/call", name="remember", arguments={"text": "The kettle is blue"}))
    replies = subprocess.check_output([sys.executable, "-c", patient, "mcp"], input=sent, text=True, timeout=240)
    assert json.loads(replies.splitlines()[-1])["result"]["content"][0]["text"].startswith("Stored")


def test_an_interrupt_ends_it_while_its_input_is_open():
    command, pipe = [sys.executable, "-m", "stet", "mcp"], subprocess.PIPE
    with subprocess.Popen(command, stdin=pipe, stdout=pipe) as server:
        os.write(server.stdin.fileno(), lines(hello(), STATUS).encode())
        assert [json.loads(server.stdout.readline())["id"] for _ in range(2)] == ["initialize", "tools/call"]
        server.send_signal(signal.SIGINT)
        assert server.wait(240) == -signal.SIGINT
