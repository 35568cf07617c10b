"""The hook as a host meets it: a process of its own, with a warm one behind it."""

import json
import os
import signal
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from pathlib import Path

import pytest

import stet
from stet import config, hooks
from stet.hooks import warm_process
from stet.hooks.hook_socket import HookSocket
from tests.test_bad_input import obey_permissions

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="processes are counted through /proc")
HOOK = [sys.executable, "-m", "stet.hooks"]
PUSH = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "git push --force"}}
# It has a server that has answered, and a hook that still waits for its input.
CLIENT = """
import subprocess, sys, time
start = lambda *words: subprocess.Popen([sys.executable, "-m", *words], stdin=-1, stdout=-1, bufsize=0)
server, hook = start("stet", "mcp"), start("stet.hooks", "codex")
server.stdin.write(b'{"jsonrpc": "2.0", "id": 1, "method": "ping"}\\n')
server.stdout.readline()
print("ready", flush=True)
time.sleep(600)
"""


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """It lies deeper than a socket's address may be long."""
    (folder := tmp_path / ("Test Üser (x) " * 6) / "stet").mkdir(parents=True)
    monkeypatch.setenv("STET_HOME", str(folder))
    monkeypatch.setenv("STET_EMBEDDER", "none")
    yield folder
    hooks.stop()
    kill_ours(folder)


@pytest.fixture
def mem(home):
    with stet.open(project=None) as opened:
        opened.guard.forbid("git push --force*")
        yield opened


def hook(payload, *arguments, confine=None, **env):
    sent = payload if isinstance(payload, bytes) else json.dumps(payload, ensure_ascii=False).encode()
    command = [*HOOK, *(arguments or ["claude-code"])]
    done = subprocess.run(
        command, input=sent, capture_output=True, env=os.environ | env, timeout=60, preexec_fn=confine
    )
    assert (done.returncode, done.stderr) == (0, b"")
    return done.stdout.decode("ascii")


def prompt(text, session="s1"):
    return {"hook_event_name": "UserPromptSubmit", "session_id": session, "prompt": text}


def ours(home, command=b"stet"):
    """The processes that this test's hooks have started, known by their scratch home."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with suppress(OSError):
            is_ours = b"STET_HOME=%s\0" % os.fsencode(home) in (process / "environ").read_bytes()
            if is_ours and command in (process / "cmdline").read_bytes():
                found.append(int(process.name))
    return found


def kill_ours(home):
    for pid in ours(home):
        with suppress(ProcessLookupError):  # it was just leaving
            os.kill(pid, signal.SIGKILL)


def until(condition):
    for _ in range(4800):
        if result := condition():
            return result
        time.sleep(0.05)
    pytest.fail("It never came about.")


def test_the_hook_imports_next_to_nothing():
    code = "import sys; before = set(sys.modules); import stet.hooks; print(*set(sys.modules) - before)"
    added = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert added <= {
        "stet",
        "stet.errors",
        "stet.hooks",
        "stet.hooks.hook_socket",
        "_socket",
        "importlib",
        "warnings",
    } | {name for name in added if name.startswith("importlib.")}


def test_bad_input_never_blocks_the_host_and_is_logged(mem, log):
    for payload, arguments, cause in [
        (b"", ["claude-code"], "no JSON object"),
        (b'{"hook_event_name": "Pre', ["codex"], "no JSON object"),
        (b"[" * 100_000, ["gemini"], "no JSON object"),
        (PUSH, ["claude-code", "--wrong"], "wrong flag"),
        (PUSH, ["emacs"], "no hooks for 'emacs'"),
    ]:
        logged = len(log())
        assert hook(payload, *arguments) == ""
        assert cause in log()[logged:]
    for event in ("SessionStart", "UserPromptSubmit", "PreToolUse", "PostToolUse", "Stop", "Unheard of"):
        odd = dict.fromkeys(("session_id", "cwd", "prompt", "tool_name", "tool_input", "transcript_path"), (7,))
        assert "Decision" not in hook({"hook_event_name": event, **odd})
    assert hook({"hook_event_name": "SessionEnd", "transcript_path": "/no/such/file"}) == ""
    assert "no transcript" in log()


def assert_only_warns(answer):
    ((field, warning),) = json.loads(answer).items()
    assert field == "systemMessage" and "prohibitions are not enforced" in warning


def test_a_store_that_cannot_be_used_blocks_nothing_and_is_reported(home, log):
    (home / "memory.db").write_text("This is no database. " * 100)
    assert_only_warns(hook(PUSH))
    ((field, warning),) = json.loads(hook(prompt("We use Redis 7"))).items()
    assert field == "systemMessage" and "could not store" in warning
    problem = json.loads(hook({"hook_event_name": "StetProbe"}))["problem"]
    assert problem and problem in log()


def test_a_read_only_store_blocks_nothing_and_is_logged_and_the_capture_waits(home, log):
    with stet.open(project=None) as mem:
        mem.remember("Never deploy on Fridays")
    (store := home / "memory.db").chmod(0o400)
    if subprocess.run(["test", "-w", store], preexec_fn=obey_permissions, check=False).returncode == 0:
        pytest.skip("permissions do not bind this user")
    assert "Fridays" in hook({"hook_event_name": "SessionStart"}, confine=obey_permissions)
    assert hook(prompt("The queue worker listens on 7412")) == hook(PUSH) == ""
    until(lambda: "read-only" in log())
    hooks.stop()
    store.chmod(0o600)
    hook({"hook_event_name": "SessionEnd"})
    with stet.open(project=None) as mem:
        until(lambda: mem.recall("7412"))


def test_a_killed_client_leaves_no_server_and_only_the_shared_process(mem, home):
    pytest.importorskip("mcp")
    with subprocess.Popen([sys.executable, "-c", CLIENT], stdout=subprocess.PIPE) as client:
        assert client.stdout.readline() == b"ready\n" and ours(home, b"\0mcp")
        client.kill()
    until(lambda: not ours(home, b"\0mcp") and not ours(home, b"stet.hooks"))
    assert len(ours(home)) <= 1


def test_any_text_round_trips_in_any_locale(mem):
    env = {"PYTHONIOENCODING": "cp1252", "LC_ALL": "C", "PYTHONUTF8": "0"}
    hook(json.dumps(prompt("We decided on half \ud83d of the tiles")).encode(), **env)
    hook(prompt(text := "We decided on Đà Nẵng → 東京 ✅"), **env)
    until(lambda: mem.recall("tiles") and mem.recall("東京"))
    told = json.loads(hook({"hook_event_name": "SessionStart", "session_id": "s2"}, **env))
    assert text in told["hookSpecificOutput"]["additionalContext"]


def test_a_capture_outlasts_a_held_lock_and_a_killed_process(mem, home):
    with closing(sqlite3.connect(home / "memory.db", isolation_level=None)) as other:
        other.execute("BEGIN IMMEDIATE")
        assert hook(prompt("The queue worker listens on 7412")) == ""
        assert "deny" in hook(PUSH)
        kill_ours(home)
        until(lambda: not ours(home))
        assert "deny" in hook(PUSH) and not mem.recall("7412")
        other.execute("ROLLBACK")
        until(lambda: mem.recall("7412"))
    until(lambda: not list(home.rglob("*.json")))


def test_hooks_fired_together_share_one_process_which_leaves_when_idle(mem, home, tmp_path):
    rows = (
        {"type": "assistant", "sessionId": "s", "uuid": str(n), "message": {"content": f"w{n}"}} for n in range(2000)
    )
    (transcript := tmp_path / "t.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    stop = {"hook_event_name": "Stop", "session_id": "s", "transcript_path": str(transcript)}
    with ThreadPoolExecutor(5) as pool:
        assert set(pool.map(hook, [stop] * 5)) == {""}
    until(lambda: mem.upkeep.status().memories["turn"] == 2000)
    until(lambda: len(ours(home)) == 1)

    (home / "config.toml").write_text("[hooks]\nidle = 0.1\n")
    assert hook(stop) == ""
    until(lambda: not ours(home))
    assert mem.upkeep.status().memories["turn"] == 2000 and not hooks.is_warm()


def test_the_warm_process_is_private_and_is_replaced_when_it_is_out_of_date(mem, home):
    for _ in range(50):
        assert hook({"hook_event_name": "SessionEnd"}) == ""
    (first,) = until(lambda: len(found := ours(home)) == 1 and found)
    assert os.getsid(first) == first
    assert {Path(f"/proc/{first}/fd/{number}").readlink() for number in range(3)} == {Path(os.devnull)}
    assert [Path(file).stat().st_mode & 0o777 for file in (HookSocket().socket, home / "run")] == [0o600, 0o700]

    (config.home() / "config.toml").write_text("[hooks]\nbrief_budget = 0\n")
    assert hook({"hook_event_name": "SessionStart"}) == ""
    until(lambda: first not in ours(home))
    assert hooks.stop() and not hooks.stop()


def test_where_no_socket_can_be_made_the_hook_still_answers_and_stores(mem, home):
    (home / "run").touch()
    assert "deny" in hook(PUSH)
    hook(prompt("The queue worker listens on 7412"))
    until(lambda: mem.recall("7412"))
    until(lambda: not ours(home))


def test_a_server_that_is_running_serves_the_hooks(mem, home):
    with warm_process.listening(mem, None):
        assert "deny" in hook(PUSH) and not ours(home, b"--on-demand")
    assert not hooks.is_warm() and mem.review.injections()


def test_a_process_that_lacks_the_key_makes_way_for_one_that_has_it():
    pytest.importorskip("sqlcipher3")
    with stet.open(project=None, key="a key") as mem:
        mem.guard.forbid("git push --force*")
    assert_only_warns(hook(PUSH))
    assert "deny" in hook(PUSH, STET_KEY="a key")
