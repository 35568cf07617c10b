"""Whatever becomes of `stet-hook`, and wherever the store is, the client goes on working."""

import json
import re
import shlex
import subprocess
import sys

import pytest

from stet.clients import probes, wiring
from stet.clients.launch import bare_line, safe_line


def shell(line):
    return subprocess.run(["/bin/sh", "-c", line], input="", capture_output=True, text=True, check=False)


@pytest.mark.parametrize("client", ["claude-code", "codex", "gemini", "cursor", "copilot"])
@pytest.mark.parametrize("script", [None, "#!/gone/python\n", "#!/bin/sh\nexit 2\n", "#!/bin/sh\nkill -9 $$\n"])
def test_a_missing_or_broken_hook_blocks_nothing(tmp_path, client, script):
    program = tmp_path / "stet-hook"
    if script:
        program.write_text(script)
        program.chmod(0o700)
    assert shell(safe_line(client, shlex.join([str(program), client]))).returncode in (0, 1)


@pytest.mark.parametrize("store", ["http://127.0.0.1:7/a", "postgresql:///db?a=b&c", "/a/*/b", "/$HOME/${X}/it's //"])
def test_a_store_reaches_the_hook_past_what_clients_do_to_their_settings(store):
    line = safe_line("cursor", shlex.join(["printf", "%s", store]))
    assert not re.search(r"//|/\*|\$[\w{]", json.dumps(line))
    assert shell(line).stdout == shlex.split(bare_line(line))[2] == store


@pytest.mark.parametrize("client", ["cursor", "claude-code"])
def test_the_payload_that_cursor_appends_reaches_the_hook(client):
    assert shell(f"{safe_line(client, '/bin/cat -')} <<'END'\npayload\nEND").stdout == "payload\n"


def _launcher(folder, imports, monkeypatch):
    """Install a `stet-hook` as pip writes it, with these imports."""
    launcher = folder / "stet-hook"
    launcher.write_text(f"#!{sys.executable}\n{imports}\nfrom stet.hooks import main\nsys.exit(main())\n")
    launcher.chmod(0o700)
    (folder / "stet").touch(0o700)
    monkeypatch.setattr("sysconfig.get_path", lambda *_: str(folder))
    return launcher


def test_a_slow_launcher_is_passed_over_and_either_command_replaces_the_other(run, home, tmp_path, monkeypatch):
    def wired():
        run("init", "--client", "claude-code", "--yes")
        (group,) = json.loads((home / ".claude/settings.json").read_text())["hooks"]["SessionStart"]
        (hook,) = group["hooks"]
        assert probes.hook(hook["command"]) == "it answered"
        return shlex.split(bare_line(hook["command"]))[0]

    (home / "stet.py").write_text("raise SystemExit('a module of the project')")
    for imports in ("import sys", "import re\nimport sys", "import sys", "import re\nimport sys"):
        launcher = _launcher(tmp_path, imports, monkeypatch)
        assert wired() == (sys.executable if "import re" in imports else str(launcher))
    run("uninstall", "--yes")
    assert not (home / ".claude/settings.json").exists()


def test_hooks_of_an_earlier_version_are_mended_and_can_still_be_removed(run, home, write):
    theirs = {"command": "./audit.sh"}
    ours = {"command": "/old/stet-hook cursor --db http://127.0.0.1:7", "timeout": 5}
    write(".cursor/hooks.json", json.dumps({"version": 1, "hooks": {"beforeShellExecution": [theirs, ours]}}))
    group = {"matcher": "Bash", "hooks": [{"type": "command", "command": "~/bin/stet-hook claude-code"}]}
    write(".claude/settings.json", json.dumps({"hooks": {"PostToolUseFailure": [group]}}))

    assert [outcome.client for outcome in wiring.mend_hooks()] == ["claude-code", "cursor"]
    assert wiring.mend_hooks() == []
    cursor = (home / ".cursor/hooks.json").read_text()
    kept, mended = json.loads(cursor)["hooks"]["beforeShellExecution"]
    assert "//" not in cursor and kept == theirs and mended["timeout"] == 5
    assert shlex.split(bare_line(mended["command"])) == shlex.split(ours["command"])
    (group,) = json.loads((home / ".claude/settings.json").read_text())["hooks"]["PostToolUseFailure"]
    assert group["matcher"] == "Bash|PowerShell"
    assert group["hooks"][0]["command"] == "(~/bin/stet-hook claude-code || exit 1)"

    run("uninstall", "--yes")
    assert json.loads((home / ".cursor/hooks.json").read_text())["hooks"] == {"beforeShellExecution": [theirs]}
