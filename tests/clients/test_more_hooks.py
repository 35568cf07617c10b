"""The hooks that Copilot CLI and VS Code share, the plugins' wiring, and what is written for Windows."""

import json

import pytest

from stet.clients import config_entries, launch, wiring

SHARED = ".copilot/hooks/stet.json"


@pytest.mark.parametrize(("first", "last"), [("vscode", "copilot"), ("copilot", "vscode")])
def test_the_shared_hooks_stay_until_the_last_client_that_reads_them_is_removed(run, home, snapshot, first, last):
    before = snapshot()
    run("init", "--client", first, "--yes")
    assert json.dumps(launch.Launch.of(None).hook("copilot")) in (home / SHARED).read_text()
    assert not wiring.named(last).is_installed()
    run("init", "--client", last, "--yes")
    run("uninstall", "--client", first, "--yes")
    assert (home / SHARED).exists()
    run("uninstall", "--client", last, "--yes")
    assert [path for path in snapshot().keys() - before.keys() if path.is_file()] == []


def test_openclaws_list_of_allowed_plugins_gains_and_loses_only_stet(run, write):
    settings = write(".openclaw/openclaw.json", {"plugins": {"allow": ["voice-call"]}})
    run("init", "--client", "openclaw", "--yes")
    wired = json.loads(settings.read_text())
    assert wired["plugins"]["allow"] == ["voice-call", "stet"]
    settings.write_text(json.dumps(wired | {"theirs": 1}))
    run("uninstall", "--yes")
    assert json.loads(settings.read_text()) == {"plugins": {"allow": ["voice-call"]}, "theirs": 1}


def test_claude_codes_hooks_of_an_earlier_version_gain_the_one_for_subagents(write):
    group = {"hooks": [{"type": "command", "command": "(/old/stet-hook claude-code || exit 1)"}]}
    settings = write(".claude/settings.json", {"hooks": {"SessionStart": [group]}})
    assert wiring.mend_hooks() and not wiring.mend_hooks()
    assert json.loads(settings.read_text())["hooks"]["SubagentStart"] == [group]


def test_on_windows_each_line_suits_the_shell_that_runs_it(home, monkeypatch):
    folder = "C:/Users/Ana O'Neil"
    for module in (launch, config_entries):
        monkeypatch.setattr(module, "is_windows", lambda: True)
    monkeypatch.setattr(launch, "_program", lambda name: f"{folder}/{name}.exe")
    chosen = wiring.ClientSelection.of(["claude-code,gemini,cline"], False, None)
    for state in ("wired", "unchanged"):
        assert {outcome.state for outcome in wiring.wire(chosen, launch.Launch(home=r"C:\stet"))} == {state}

    def start(name):
        return json.loads((home / name).read_text())["hooks"]["SessionStart"][0]["hooks"][0]

    claude = start(".claude/settings.json")
    assert [claude["command"], *claude["args"]] == [f"{folder}/stet-hook.exe", "claude-code", "--home", "C:/stet"]
    line = "& 'C:/Users/Ana O''Neil/stet-hook.exe' 'gemini' '--home' 'C:/stet'; exit 0"
    assert start(".gemini/settings.json")["command"] == line
    cline = json.loads((home / ".cline/data/settings/cline_mcp_settings.json").read_text())
    assert cline["mcpServers"]["stet"]["command"] == f'"{folder}/stet.exe"'
    assert {outcome.state for outcome in wiring.unwire(chosen)} == {"removed"}
