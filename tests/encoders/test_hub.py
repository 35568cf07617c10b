"""The one download, from a hub on loopback that serves the real model."""

import hashlib
import json
import os
import select
import shutil
import socket
import subprocess
import sys
import threading
from socketserver import ThreadingTCPServer
from types import SimpleNamespace

import pytest

from stet.encoders import PRESET_REVISIONS, PRESETS
from stet.encoders.hub import locate

COMMIT = PRESET_REVISIONS[PRESETS["default"]]
WATCHED = """
import sys, stet.cli
sys.addaudithook(lambda event, _: event in ("socket.connect", "socket.getaddrinfo") and print(event, file=sys.stderr))
stet.cli.main()
"""


@pytest.fixture
def hub(serve, tmp_path):
    folder = locate(PRESETS["default"]).folder
    files = {file.relative_to(folder).as_posix(): file.read_bytes() for file in folder.rglob("*") if file.is_file()}
    hub = SimpleNamespace(is_up=True, asked=[])

    def answer(request):
        hub.asked.append(request.path)
        if not hub.is_up:
            return 503, {}, b""
        if "/resolve/" not in request.path:
            listing = {"id": PRESETS["default"], "sha": COMMIT, "siblings": [{"rfilename": name} for name in files]}
            return 200, {}, json.dumps(listing).encode()
        content = files[request.path.partition("/resolve/")[2].partition("/")[2]]
        return 200, {"ETag": hashlib.sha256(content).hexdigest(), "X-Repo-Commit": COMMIT}, content

    unrelated = {name: value for name, value in os.environ.items() if not name.startswith(("HF_", "HUGGINGFACE_"))}
    hub.env = unrelated | {"HF_ENDPOINT": serve(answer), "HF_HOME": str(tmp_path / "cache"), "no_proxy": "127.0.0.1"}
    hub.port = int(hub.env["HF_ENDPOINT"].rpartition(":")[2])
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


@pytest.fixture
def socks_proxy(hub):
    """A SOCKS5 proxy that connects every client to the hub, and counts them."""
    clients = []

    def relay(client, *_):
        clients.append(client)
        for reply in (b"\5\0", b"\5\0\0\1" + bytes(6)):  # no password is needed; connected
            client.recv(512)
            client.sendall(reply)
        with socket.create_connection(("127.0.0.1", hub.port)) as upstream:
            while True:
                source = select.select([client, upstream], [], [])[0][0]
                data = source.recv(1 << 16)
                if not data:
                    return
                (upstream if source is client else client).sendall(data)

    with ThreadingTCPServer(("127.0.0.1", 0), relay) as proxy:
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        yield SimpleNamespace(url=f"socks5://127.0.0.1:{proxy.server_address[1]}", clients=clients)
        proxy.shutdown()


def test_a_preset_comes_at_its_own_revision_and_through_a_socks_proxy(hub, run, socks_proxy, tmp_path):
    other = tmp_path / "cache/hub/models--Xenova--all-MiniLM-L6-v2/snapshots" / ("f" * 40)
    shutil.copytree(locate(PRESETS["default"]).folder, other)  # as another program may have fetched it
    hub.env = {name: value for name, value in hub.env.items() if not name.lower().endswith("_proxy")}
    hub.env["ALL_PROXY"] = socks_proxy.url
    assert run("remember", "Invoices are archived quarterly")[0]["degraded"] is None
    assert socks_proxy.clients and hub.asked and all(COMMIT in path for path in hub.asked)
