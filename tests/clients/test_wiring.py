import json
import shutil
import stat
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from stet import InvalidInputError, StetError
from stet.clients import catalog, files, wiring
from stet.clients.launch import Launch, hook_arguments
from stet.clients.wiring import ClientSelection
from stet.hooks.events import EVENTS

NAMES = [client.name for client in catalog.CLIENTS]
THEIRS = {"hooks": [{"type": "command", "command": "echo stet-hook"}]}
LIVED_IN = {
    "JSON": '{ "unknown":   [1.50] }',
    "JSONC": '// mine\n{\n\t"unknown": 1, // why\n}\n',
    "JSON5": "{unknown: 'x', /* mine */}",
    "TOML": "# mine\nunknown = 1",
    "YAML": "# mine\nmemory:\n  provider: mem0 # why\n",
}


@pytest.fixture(autouse=True)
def hermes(home):
    """This interpreter stands where Hermes's would, and lacks nothing."""
    python = home / ".hermes/hermes-agent/venv/bin/python"
    python.parent.mkdir(parents=True)
    python.write_text(f'#!/bin/sh\nexec "{sys.executable}" "$@"\n')
    python.chmod(0o755)


def wire(*names, launch=None, project=False, settings=None, **options):
    return wiring.wire(ClientSelection.of(names, project, settings), launch or Launch(), **options)


def unwire(*names):
    return wiring.unwire(ClientSelection.of(names, False, None))


def load(path):
    return json.loads(path.read_bytes())


@pytest.mark.parametrize("is_lived_in", [False, True])
def test_uninstall_leaves_every_byte_and_folder_as_it_was(snapshot, write, home, is_lived_in):
    for file in (file for client in catalog.CLIENTS for file in client.files if file.format in LIVED_IN):
        if is_lived_in:
            write(file.path(), LIVED_IN[file.format]).chmod(0o640)
    before = snapshot()
    assert {outcome.state for outcome in wire(*NAMES)} == {"wired"}
    assert [found.client for found in wiring.wired()] == NAMES
    wired = snapshot()
    assert all(wired[path][0] == mode for path, (mode, _) in before.items())
    assert {outcome.state for outcome in wire(*NAMES)} == {"unchanged"}
    assert snapshot() == wired
    (home / ".hermes/plugins/stet/__pycache__").mkdir()
    assert [unwire(name)[0].state for name in NAMES] == ["removed"] * len(NAMES)
    assert snapshot() == before
    assert not (home / ".stet/wired").exists()


def test_foreign_hooks_stay_and_ours_appear_once(write):
    settings = write(".claude/settings.json", {"unknown": {}, "hooks": {"SessionStart": [THEIRS], "Stop": []}})
    wire("claude-code")
    wire("claude-code", launch=Launch(db="/elsewhere.db"))
    found = load(settings)
    assert found["hooks"]["SessionStart"][0] == THEIRS
    assert settings.read_text().count(" claude-code --db /elsewhere.db") == len(EVENTS["claude-code"])
    assert settings.read_text().count(" claude-code") == len(EVENTS["claude-code"])

    found["hooks"]["UserPromptSubmit"][0]["hooks"] += THEIRS["hooks"]
    write(settings, found | {"later": True})
    wire("claude-code")
    unwire()
    hooks = {"SessionStart": [THEIRS], "Stop": [], "UserPromptSubmit": [THEIRS]}
    assert load(settings) == {"unknown": {}, "hooks": hooks, "later": True}


def test_wiring_again_moves_no_hook_since_codex_trusts_them_by_place(home, write):
    wire("codex")
    found = load(path := home / ".codex/hooks.json")
    found["hooks"]["Stop"].append(THEIRS)
    write(path, found)
    wire("codex", launch=Launch(project="apollo"))
    assert load(path)["hooks"]["Stop"][1:] == [THEIRS]
    assert "trust" not in (home / ".codex/config.toml").read_text()


@pytest.mark.parametrize("name", NAMES)
def test_what_the_user_wrote_later_outlives_uninstall(name):
    wire(name)
    file = catalog.named(name).files[0]
    later = {"JSON": "\n\n", "TOML": "\n# later\n[later]\n", "YAML": "later: 1\n"}.get(file.format, "// later\n")
    file.path().write_text(file.path().read_text() + later)
    unwire(name)
    assert not list(wiring.wired())
    left = file.path().read_text() if file.path().exists() else ""
    assert left.removeprefix("{}").strip() == later.strip()


def test_entries_are_known_without_the_ledger(home, write):
    before = write(".gemini/settings.json", '{\n  "a": 1 // why\n}\n').read_text()
    wire("gemini")
    shutil.rmtree(home / ".stet")
    unwire()
    assert (home / ".gemini/settings.json").read_text() == before


@pytest.mark.parametrize("exists", [True, False])
def test_a_symlink_stays_one(home, write, snapshot, exists):
    real = write("dotfiles/claude.json", "{}") if exists else home / "dotfiles/claude.json"
    (home / ".claude.json").symlink_to("dotfiles/claude.json")
    before = snapshot()
    wire("claude-code")
    assert (home / ".claude.json").is_symlink()
    assert "stet" in load(real)["mcpServers"]
    unwire()
    assert snapshot() == before


@pytest.mark.parametrize("text", ['{"hooks": ', "[]", '{"hooks": []}', '{"hooks": {"Stop": {}}}', '{"hooks": 3}'])
def test_a_client_with_an_unusable_file_is_left_alone_and_the_others_are_wired(home, write, text):
    path = write(".claude/settings.json", text)
    refused, other = wire("claude-code", "zed", force=True)
    assert (refused.state, other.state) == ("refused", "wired")
    assert str(path) in refused.reason
    assert path.read_text() == text
    assert not (home / ".claude.json").exists()


def test_a_read_only_file_is_refused(write):
    write(".cursor/mcp.json", "{}").chmod(0o444)
    assert "read-only" in wire("cursor")[0].reason


@pytest.mark.parametrize("entry", [{"command": "npx", "args": ["other"]}, {"command": "stet", "args": ["mcp"]}, "x"])
def test_an_entry_that_is_not_ours_needs_force_and_comes_back(write, snapshot, entry):
    path = write(".cursor/mcp.json", {"mcpServers": {"stet": entry}})
    before = snapshot()
    assert "--force" in wire("cursor")[0].reason
    assert unwire("cursor")[0].state == "skipped"
    assert snapshot() == before
    wire("cursor", force=True)
    assert load(path)["mcpServers"]["stet"]["command"] == Launch().server[0]
    write(path, load(path) | {"later": 1})
    unwire()
    assert load(path) == {"mcpServers": {"stet": entry}, "later": 1}


def test_a_moved_installation_is_rewired_and_the_users_additions_stay(home, write):
    wire("zed")
    found = load(path := catalog.named("zed").files[0].path())
    found["context_servers"]["stet"] |= {"command": "/old/bin/stet", "timeout": 5}
    write(path, found)
    wire("zed")
    entry = load(path)["context_servers"]["stet"]
    assert (entry["command"], entry["timeout"]) == (Launch().server[0], 5)


def test_backups_are_private_and_hold_the_file_as_it_was(home, write):
    write(".claude.json", '{"apiKey": "k"}')
    wire("claude-code")
    backups = [path for path in (home / ".stet").rglob("*") if path.is_file() and b"apiKey" in path.read_bytes()]
    assert {path.read_text() for path in backups} == {'{"apiKey": "k"}'}
    assert {stat.S_IMODE(p.stat().st_mode) for p in (home / ".stet", *(home / ".stet").rglob("*"))} == {0o600, 0o700}


def test_a_failed_or_overtaken_write_changes_nothing(write, snapshot, monkeypatch):
    path = write("settings.json", "theirs")
    before = snapshot()
    with pytest.raises(StetError, match="Another program"):
        files.replace(path, b"older", b"ours")

    def full(_):
        raise OSError(28, "No space left on device")

    monkeypatch.setattr("os.fsync", full)
    with pytest.raises(StetError, match="No space"):
        files.replace(path, b"theirs", b"ours")
    assert snapshot() == before


def test_the_store_reaches_server_and_hooks_but_no_secret_does(home, monkeypatch):
    for name, value in {"STET_HOME": "own home", "STET_KEY": "hunter2", "STET_TOKEN": "hunter3"}.items():
        monkeypatch.setenv(name, value)
    wire("codex", launch=Launch.of("my.db"))
    server = tomllib.loads((home / ".codex/config.toml").read_text())["mcp_servers"]["stet"]
    assert (server["args"], server["env"]["STET_HOME"]) == (["mcp", "--db", f"{home}/my.db"], f"{home}/own home")
    assert server["env_vars"] == ["STET_KEY", "STET_TOKEN"]
    command = load(home / ".codex/hooks.json")["hooks"]["Stop"][0]["hooks"][0]["command"]
    words = subprocess.check_output(f"printf '%s\\n' {command}", shell=True, text=True).splitlines()
    assert hook_arguments(words) == ["codex", "--home", f"{home}/own home", "--db", f"{home}/my.db"]
    assert not any(b"hunter" in path.read_bytes() for path in home.rglob("*") if path.is_file())
    with pytest.raises(InvalidInputError, match=r"config\.toml"):
        wire("codex", launch=Launch.of("postgresql://ana:hunter2@127.0.0.1/stet"))


def test_only_installed_clients_are_wired_at_the_places_that_they_read(home, write, tmp_path, monkeypatch):
    shutil.rmtree(home / ".hermes")
    shutil.copy(shutil.which("git"), tmp_path / "programs/grok")
    monkeypatch.setenv("CODEX_HOME", str(write("codex/config.toml", "").parent))
    monkeypatch.setenv("LOCALAPPDATA", str(home / "local"))
    expected = [
        home / "codex/config.toml", home / "codex/hooks.json",
        write("local/Packages/Claude_abc/LocalCache/Roaming/Claude/claude_desktop_config.json", ""),
        write(".config/devin/mcp_config.json", ""), home / ".grok/config.toml",
        write(".config/opencode/opencode.jsonc", "// mine\n"), home / ".config/opencode/plugins/stet.js",
    ]  # fmt: skip
    assert [Path(change.path) for outcome in wire() for change in outcome.files] == expected


def test_project_scope_and_named_files_leave_the_users_own_alone(home, snapshot, monkeypatch):
    subprocess.run(["git", "init", "-q", home / "repo"], check=True)
    (inner := home / "repo/src").mkdir()
    monkeypatch.chdir(inner)
    before = snapshot()
    assert [outcome.state for outcome in wire("claude-code", "cline", project=True)] == ["wired", "refused"]
    wire("zed", settings=Path("zed.json"))
    made = {str(path.relative_to(home)) for path in snapshot().keys() - before if path.is_file()}
    assert made == {"repo/.mcp.json", "repo/.claude/settings.local.json", "repo/src/zed.json"}
    monkeypatch.chdir(home)
    unwire()
    assert snapshot() == before


def test_a_file_named_like_that_of_the_hooks_gets_the_hooks(home):
    wire("claude-code", settings=home / "work/settings.json")
    assert list(load(home / "work/settings.json")) == ["hooks"]
    assert not (home / ".claude").exists()
