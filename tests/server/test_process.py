"""`stet serve` as an operator meets it: a process of its own."""

import json
import os
import re
import signal
import socket
import stat
import subprocess
import sys
import time
from contextlib import contextmanager

import pytest

import stet
import stet.server


@contextmanager
def serving(db, **env):
    command = [sys.executable, "-m", "stet", "serve", "--db", str(db), "--port", "0"]
    env = os.environ | {"STET_EMBEDDER": "none"} | env
    with subprocess.Popen(command, env=env, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield process, re.search(r"http://[\d.:]+", line := process.stderr.readline())[0]
        except TypeError:
            pytest.fail(line)
        finally:
            process.kill()


def test_it_makes_up_a_token_watches_folders_and_ends_its_requests_when_told_to_stop(db, scratch_home):
    (notes := scratch_home / "notes").mkdir()
    (notes / "a.md").write_text("The zanzibar gate opens at nine.\n")
    (home := scratch_home / ".stet").mkdir()
    (home / "config.toml").write_text(f"watch = [{json.dumps(str(notes))}]\n[server]\nlog_requests = true\n")
    with serving(db) as (process, url), stet.open(url) as remote:
        token = (home / "token").read_text().strip()
        assert url.startswith("http://127.0.0.1:") and stat.S_IMODE((home / "token").stat().st_mode) == 0o600
        deadline = time.monotonic() + 60
        while not remote.recall("zanzibar"):
            assert time.monotonic() < deadline
            time.sleep(0.1)
        body = b'{"text": "Zanzibar, said at the last moment"}'
        head = f"POST /v1/memories HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {token}\r\n"
        with socket.create_connection(("127.0.0.1", int(url.rpartition(":")[2]))) as slow:
            slow.sendall(f"{head}Content-Length: {len(body)}\r\nExpect: 100-continue\r\n\r\n".encode())
            assert b" 100 " in slow.recv(1000)
            process.send_signal(signal.SIGTERM)
            time.sleep(0.3)
            slow.sendall(body)
            assert b" 200 " in slow.recv(1000)
        log = process.stderr.read()
        assert process.wait(60) == 0 and log.endswith("Stopped.\n")
    assert "zanzibar" not in log.lower() and token not in log and "/v1/memories 200" in log
    with stet.open(db, embedder="none") as mem:
        assert len(mem.recall("zanzibar")) == 2 and mem.audit.verify().ok


def test_a_retry_to_another_server_after_a_kill_does_not_duplicate(location, http, closing):
    turn, key = {"items": [{"text": "yes"}], "conversation": "c"}, {"Idempotency-Key": "k"}
    other = closing(stet.server.running(closing(stet.open(location, embedder="none")), port=0, token="secret"))
    http(other).post("/v1/turns", json={"items": [{"text": "one"}, {"text": "two"}], "conversation": "c"})
    with serving(location, STET_TOKEN="secret") as (_, url):
        first = http(other).post(f"{url}/v1/turns", json=turn, headers=key).json()
    assert http(other).post("/v1/turns", json=turn, headers=key).json() == first
    assert http(other).post("/v1/audit/verify").json()["records"] == 3


def test_what_cannot_be_served_is_refused_in_one_line(server, db, scratch_home):
    def refusal(location=db, **options):
        with (
            stet.open(location, token="x") as mem,
            pytest.raises(stet.InvalidInputError) as refused,
            stet.server.running(mem, **options),
        ):
            pass
        return str(refused.value)

    assert "in use" in refusal(port=int(server.url.rpartition(":")[2]))
    assert "65,535" in refusal(port=70_000)
    assert "ASCII" in refusal(port=0, token="two words")
    assert "would make it an owner's" in refusal(port=0, token=server.tokens.create("default", "reader")[0])
    assert "another server's" in refusal(server.url)
    (scratch_home / ".stet").mkdir(exist_ok=True)
    (scratch_home / ".stet" / "config.toml").write_text("[server]\nprot = 1\n")
    assert "unknown setting" in refusal()
