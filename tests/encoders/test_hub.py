"""The one download, from a hub on loopback that serves the real model."""

import hashlib
import json
import os
import subprocess
import sys
from types import SimpleNamespace

import pytest

from stet.encoders import PRESETS
from stet.encoders.hub import locate

COMMIT = "c0ffee" + "0" * 34
WATCHED = """
import sys, stet.cli
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and print(event, file=sys.stderr))
stet.cli.main()
"""


@pytest.fixture
def hub(serve, tmp_path):
    folder = locate(PRESETS["default"]).folder
    files = {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}
    hub = SimpleNamespace(is_up=True)

    def answer(request):
        if not hub.is_up:
            return 503, {}, b""
        if "/resolve/" not in request.path:
            listing = {"id": PRESETS["default"], "sha": COMMIT, "siblings": [{"rfilename": name} for name in files]}
            return 200, {}, json.dumps(listing).encode()
        content = files[request.path.partition("/resolve/")[2].partition("/")[2]]
        return 200, {"ETag": hashlib.sha256(content).hexdigest(), "X-Repo-Commit": COMMIT}, content

    unrelated = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "HUGGINGFACE_"))}
    hub.env = unrelated | {"HF_ENDPOINT": serve(answer), "HF_HOME": str(tmp_path / "cache"), "no_proxy": "127.0.0.1"}
    return hub


@pytest.fixture
def run(db, hub):
    def command(*arguments):
        line = [sys.executable, "-c", WATCHED, "--db", db, "--json", *arguments]
        done = subprocess.run(line, env=hub.env, capture_output=True, encoding="utf-8", check=False)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout), done.stderr

    return command


def test_without_the_hub_a_write_succeeds_and_gets_its_vector_later(hub, run):
    hub.is_up = False
    assert "keyword only" in run("remember", "Invoices are archived quarterly")[0]["degraded"]
    answer, _ = run("recall", "invoices")
    assert len(answer["hits"]) == 1 and "keyword only" in answer["degraded"]
    hub.is_up = True
    answer, _ = run("recall", "bills", "--mode", "vector")
    assert (len(answer["hits"]), answer["degraded"]) == (1, None)


def test_the_model_downloads_once_and_again_only_if_it_is_damaged(run, tmp_path):
    _, first = run("remember", "Invoices are archived quarterly")
    assert "socket.connect" in first
    assert (run("remember", "Lunch is at noon")[1], run("recall", "bills")[1]) == ("", "")
    (weights,) = tmp_path.glob("cache/hub/*/snapshots/*/onnx/*")
    weights.write_bytes(weights.read_bytes()[:-1000] + bytes(1000))
    answer, repair = run("recall", "bills")
    assert "socket.connect" in repair and answer["degraded"] is None


def test_with_no_embedder_nothing_is_downloaded(hub, run):
    hub.env["STET_EMBEDDER"] = "none"
    assert run("remember", "Invoices are archived quarterly")[1] == ""
    answer, connections = run("recall", "invoice")
    assert (len(answer["hits"]), answer["degraded"], connections) == (1, None, "")
