import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import stet
from stet import hooks
from stet.clients import launch
from stet.hooks.events import EVENTS

DECISION = "We decided that billing uses Postgres 17."


@pytest.fixture
def past(write, home):
    line = {
        "type": "user", "uuid": "u1", "sessionId": "s1", "cwd": str(home), "timestamp": "2025-01-02T03:04:05Z",
        "message": {"role": "user", "content": DECISION},
    }  # fmt: skip
    write(".claude/projects/-home/s1.jsonl", json.dumps(line) + "\n")


def failures(report):
    return {check["name"]: check["detail"] for check in report["checks"] if not check["ok"]}


def test_init_imports_the_past_and_proves_a_recall_without_storing_or_showing_anything_else(run, past):
    assert run("init", "--yes", "--no-import")["transcripts"] == []
    assert not any(run("status")["memories"].values())
    receipt = run("init", "--yes")
    assert receipt["recall"]["ok"]
    assert [(found["client"], found["files"], found["stored"]) for found in receipt["transcripts"]] == [
        ("claude-code", 1, 1)
    ]
    assert "Postgres" not in json.dumps(receipt)
    assert run("recall", "billing database")["hits"][0]["text"] == DECISION
    assert [found["client"] for found in run("status")["clients"]] == ["claude-code"]


def test_nothing_changes_in_a_dry_run_or_without_leave(run, past, home, snapshot):
    before = snapshot()
    assert run("init", "--dry-run") == run("init", status=1)
    assert snapshot() == before
    assert not (home / ".stet").exists()
    run("init", "--yes")
    wired = snapshot()
    assert run("uninstall", "--dry-run") == run("uninstall", status=1)
    assert snapshot() == wired
    assert "claude-code: removed" in run("uninstall", "--yes", as_json=False)
    assert snapshot() == before


@pytest.mark.parametrize(("answers", "is_wired"), [(b"n\n", False), (b"y\nn\n", True)])
def test_at_a_terminal_init_asks_about_the_clients_and_then_about_the_past(past, home, answers, is_wired):
    ours, theirs = pytest.importorskip("pty").openpty()
    os.write(ours, answers)
    done = subprocess.run([sys.executable, "-m", "stet", "init"], stdin=theirs, capture_output=True, timeout=300)
    os.close(ours), os.close(theirs)
    assert (home / ".claude.json").exists() == is_wired == (b"Did not import 1 past conversation" in done.stdout)


def test_a_refusal_shows_in_the_status_of_the_command(run, write):
    write(".cursor/mcp.json", "{")
    assert "not valid" in run("init", "--client", "cursor", "--yes", status=1)["clients"][0]["reason"]


@pytest.mark.parametrize("arguments", [["--client", "emacs"], ["--settings", "x.json"], ["--global"]])
def test_bad_options_are_refused_before_anything_is_made(run, home, arguments):
    with pytest.raises(stet.InvalidInputError):
        run("init", "--yes", *arguments)
    assert not list(home.iterdir())


def test_a_session_under_an_awkward_home_changes_only_what_the_dry_run_listed(run, home, snapshot, monkeypatch):
    program = Path(launch._program("stet-hook"))
    (home / "bin").mkdir()
    for name in ("stet", "stet-hook"):
        (home / "bin" / name).symlink_to(program.with_name(name))
    monkeypatch.setattr("sysconfig.get_path", lambda *_: str(home / "bin"))
    (home / "python").symlink_to(sys.prefix)
    monkeypatch.setattr("sys.executable", str(home / "python" / Path(sys.executable).relative_to(sys.prefix)))
    subprocess.run(["git", "init", "-q", home / "repo"], check=True)
    monkeypatch.chdir(home / "repo")
    before = snapshot()
    listed = {Path(change["path"]) for change in run("init", "--client", "codex", "--dry-run")["clients"][0]["files"]}
    run("init", "--client", "codex", "--yes")
    run("remember", DECISION, "--kind", "decision")

    wired, answers = json.loads((home / ".codex/hooks.json").read_text())["hooks"], {}
    for event in EVENTS["codex"]:
        command = wired[event.name][0]["hooks"][0]["command"]
        payload = {"hook_event_name": event.name, "session_id": "s", "cwd": str(home / "repo"), "prompt": "Hello"}
        answers[event.name] = subprocess.check_output(command, shell=True, input=json.dumps(payload), text=True)
    hooks.stop()
    assert str(home) in command
    assert DECISION in answers["SessionStart"]
    assert {path for path, state in snapshot().items() if before.get(path) != state} == {*listed, home / ".codex"}


def test_doctor_tries_each_piece_and_names_a_remedy_in_a_report_that_is_safe_to_paste(run, home, write, monkeypatch):
    assert "stet init" in failures(run("doctor", status=1))["store"]
    assert not (home / ".stet").exists()
    monkeypatch.setenv("STET_KEY", "correct-horse")
    run("init", "--client", "claude-code", "--client", "zed", "--yes")
    run("remember", DECISION)
    healthy = run("doctor")
    assert {"claude-code MCP server", "claude-code hooks", "zed MCP server"} < {c["name"] for c in healthy["checks"]}
    assert sum(run("status")["memories"].values()) == 1

    run("init", "--client", "codex", "--client", "cursor", "--yes")
    for name in (".claude.json", ".claude/settings.json"):
        write(name, (home / name).read_text().replace(str(Path(launch._program("stet")).parent), "/moved"))
    write(".cursor/mcp.json", "{}")
    write(".cursor/hooks.json", "{ correct-horse")
    found = failures(sick := run("doctor", status=1))
    remedies = {
        "claude-code MCP server": "stet init", "claude-code hooks": "stet init", "codex hooks": "/hooks",
        "cursor MCP server": "stet init", "cursor settings": "Mend it",
    }  # fmt: skip
    assert found.keys() == remedies.keys()
    assert all(remedy in found[name] for name, remedy in remedies.items())
    pasted = json.dumps([healthy, sick], ensure_ascii=False)
    assert not [word for word in ("correct-horse", "Postgres", home.name) if word in pasted]


def test_without_a_model_init_still_wires_and_doctor_says_what_is_wrong(run, home, monkeypatch):
    (home / "no-model").mkdir()
    monkeypatch.setenv("STET_EMBEDDER", str(home / "no-model"))
    receipt = run("init", "--client", "zed", "--yes")
    assert (receipt["recall"]["ok"], receipt["clients"][0]["state"]) == (False, "wired")
    assert list(failures(run("doctor", status=1))) == ["model and recall"]
