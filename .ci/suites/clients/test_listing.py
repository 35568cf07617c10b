"""Every client that has a command lists Stet, and connects to it where it can."""

import json
import re
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize(
    ("client", "command", "expected"),
    [
        ("claude-code", "claude mcp list", r"stet: .*Connected"),
        ("codex", "codex mcp list", r"stet +/.*enabled"),
        ("gemini", "gemini mcp list", r"stet: .*Connected"),
        ("copilot", "copilot mcp list", r"stet \(local\)"),
        ("openclaw", "openclaw mcp probe stet --json", r"stet__recall"),
        ("grok", "grok mcp doctor", r"(?s)stet.*\d+ tools"),
        ("opencode", "opencode mcp list", r"stet .*connected"),
        ("cline", "cline config mcp", r"stet \[stdio\]"),
    ],
)
def test_the_client_is_found_and_lists_stet(machine, client, command, expected):
    outcomes = json.loads(machine.stet("init", "--yes", "--json"))["clients"]
    assert client in [outcome["client"] for outcome in outcomes if outcome["state"] == "wired"]
    assert re.search(expected, listed := machine.run(*command.split())), listed
    machine.stet("uninstall", "--yes")
    assert json.loads(machine.stet("status", "--json"))["clients"] == []


@pytest.mark.parametrize(
    ("client", "command"),
    [("claude-code", "claude mcp list"), ("gemini", "gemini mcp list"), ("grok", "grok mcp list"),
     ("opencode", "opencode mcp list"), ("codex", "codex mcp list")],
)  # fmt: skip
def test_the_client_reads_the_projects_own_file(machine, client, command):
    trust = f'[projects.{json.dumps(str(machine.repository))}]\ntrust_level = "trusted"\n'
    (machine.home / ".codex/config.toml").write_text(trust)
    machine.stet("init", "--yes", "--client", client, "--project-scoped")
    assert "bin/stet" in machine.run(*command.split())


def test_copilot_offers_the_tools_to_its_model(machine):
    machine.stet("init", "--yes", "--client", "copilot")
    assert "stet-recall" in machine.ask("copilot", "Hello").sent


@contextmanager
def codex_server(machine):
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "bufsize": 1}
    command = ["timeout", "120", "codex", "app-server"]
    with subprocess.Popen(command, cwd=machine.repository, env=machine.environment, **pipes) as process:

        def call(method, parameters):
            print(json.dumps({"id": method, "method": method, "params": parameters}), file=process.stdin)
            return next(reply for reply in map(json.loads, process.stdout) if reply.get("id") == method)["result"]

        call("initialize", {"clientInfo": {"name": "test", "version": "1"}})
        print(json.dumps({"method": "initialized"}), file=process.stdin)
        yield call


def test_codex_connects_and_doctor_sees_when_its_hooks_are_approved(machine):
    machine.stet("init", "--yes", "--client", "codex")
    with codex_server(machine) as call:
        (server,) = call("mcpServerStatus/list", {})["data"]
        hooks = call("hooks/list", {})["data"][0]["hooks"]
    assert "recall" in server["tools"]
    assert {hook["trustStatus"] for hook in hooks} == {"untrusted"}
    with pytest.raises(AssertionError, match="/hooks"):
        machine.stet("doctor")
    with (machine.home / ".codex/config.toml").open("a") as settings:  # as /hooks would, in this scratch home
        settings.writelines(f'[hooks.state."{h["key"]}"]\ntrusted_hash = "{h["currentHash"]}"\n' for h in hooks)
    assert "FAILED" not in machine.stet("doctor")


@pytest.mark.parametrize(
    ("client", "commands"),
    [
        ("claude-code", [("plugin", "validate", ROOT / "plugins/claude-code"), ("plugin", "validate", ROOT),
                         ("plugin", "marketplace", "add", ROOT), ("plugin", "install", "stet@stet")]),
        ("gemini", [("extensions", "validate", ROOT / "plugins/gemini"),
                    ("extensions", "install", "--consent", ROOT / "plugins/gemini")]),
    ],
)  # fmt: skip
def test_the_plugin_brings_the_server_and_the_hooks(machine, client, commands):
    program = client.removesuffix("-code")
    machine.environment["PATH"] += f":{Path(sys.executable).parent}"
    for arguments in commands:
        machine.run(program, *arguments)
    assert re.search(r"stet.*Connected", machine.run(program, "mcp", "list"))
    machine.stet("remember", "We decided that invoices are numbered by year", "--kind", "decision")
    assert "numbered by year" in machine.ask(client, "Hello").sent
