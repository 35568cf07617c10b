import json
import re
from pathlib import Path

import pytest

import stet
from stet.clients import catalog
from stet.clients.launch import Launch, safe_line

ROOT = Path(__file__).parents[2]
MANIFESTS = "plugins/claude-code/.claude-plugin/plugin.json", "plugins/gemini/gemini-extension.json", "server.json"


@pytest.mark.parametrize("name", MANIFESTS)
def test_a_manifest_has_this_version_and_installs_nothing_by_name(name):
    text = (ROOT / name).read_text()
    assert json.loads(text)["version"] == stet.__version__
    assert not re.search(r"stet-memory|uvx|pipx", text)


@pytest.mark.parametrize("client", ["claude-code", "gemini"])
def test_a_plugin_has_the_hooks_that_init_wires(run, monkeypatch, client):
    monkeypatch.setattr(Launch, "hook", lambda _, client: safe_line(client, f"stet-hook {client}"))
    run("init", "--client", client, "--yes")
    wired = json.loads(catalog.named(client).files[-1].path().read_text())["hooks"]
    assert json.loads((ROOT / "plugins" / client / "hooks/hooks.json").read_text())["hooks"] == wired
