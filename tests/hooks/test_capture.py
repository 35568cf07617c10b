"""What is kept, and what is not."""

import io
import json

import pytest

import stet
from stet import config
from stet.engine.spool import Capture, Spool
from stet.hooks.desk import Desk
from stet.hooks.door import Door

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"
PEM = "-----BEGIN PRIVATE KEY-----\n" + "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7\n" * 3
PEM += "-----END PRIVATE KEY-----"


def stored(mem, **wanted):
    mem.upkeep.export(out := io.StringIO())
    rows = [row["memory"] for row in map(json.loads, out.getvalue().splitlines()) if "memory" in row]
    return [row["text"] for row in rows if wanted.items() <= row.items()]


def on_disk(*folders):
    return b"".join(file.read_bytes() for folder in folders for file in folder.rglob("*") if file.is_file())


def test_the_dialogue_is_stored_once_and_only_lasting_sentences_become_statements(host, mem):
    prompts = ["The queue worker listens on 7412. Restart it.", "Why is the sky blue?"]
    host.exchange("s1", prompts[0], "It is running again.")
    host.exchange("s1", prompts[1], "Air scatters short waves most.")
    host("SessionEnd", transcript_path=str(host.folder / "s1.jsonl"))
    host.ask("<task-notification>We decided to drop the database</task-notification>")
    assert stored(mem, form="statement") == ["The queue worker listens on 7412."]
    assert stored(mem, form="turn") == [
        prompts[0],
        "It is running again.",
        prompts[1],
        "Air scatters short waves most.",
    ]
    assert mem.sources.load(host.folder / "s1.jsonl").stored == 0


def test_a_backlog_that_no_prompt_hook_saw_is_revised_in_order(host, mem):
    said = ["CI runs on Jenkins", "We moved CI from Jenkins to Buildkite"]
    rows = [
        {"type": "user", "sessionId": "s1", "uuid": str(day), "timestamp": f"2025-03-0{day}T10:00:00Z"}
        | {"message": {"content": text}}
        for day, text in enumerate(said, 1)
    ]
    (transcript := host.folder / "t.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    host("Stop", transcript_path=str(transcript))
    assert stored(mem, form="statement", status="current") == said[1:]
    assert "runs on Jenkins" not in host.ask("Where does CI run?", "s2")


def test_without_a_transcript_the_payloads_give_the_dialogue(host, mem):
    host("beforeSubmitPrompt", client="cursor", generation_id="g1", prompt="Why is the sky blue?")
    host("afterAgentResponse", client="cursor", text="Air scatters short waves.")
    prompt = "<hook_context>&lt;stet-memory&gt;We use Redis&lt;/stet-memory&gt;</hook_context>\n\nName a fish"
    host("BeforeAgent", "g", "gemini", prompt=prompt, transcript_path="/gone")
    host("AfterAgent", "g", "gemini", prompt=prompt, prompt_response="Cod.")
    assert stored(mem) == ["Why is the sky blue?", "Air scatters short waves.", "Name a fish", "Cod."]


def test_twenty_rounds_of_injecting_and_capturing_leave_one_copy_at_the_same_rank(host, mem):
    id = mem.remember("The staging database is db-7.internal").id
    replies = [
        "The staging database is db-7.internal.",
        "According to my notes, staging uses the database db-7.internal",
    ]
    for round in range(20):
        recalled = mem.context("staging")
        ours = [
            {
                "type": "user",
                "toolUseResult": [],
                "message": {"content": [{"type": "tool_result", "content": recalled}]},
            },
            {"type": "user", "isCompactSummary": True, "message": {"content": f"Summary: {recalled}"}},
        ]
        told = host.exchange(f"s{round}", "Which database does staging use?", replies[round % 2], *ours)
        assert told.count("db-7") == 1
        host("PostToolUse", f"s{round}", tool_name="mcp__stet__recall", tool_input={}, tool_response=recalled)
        host.run("PostToolUseFailure", "stet check 'drop staging'", f"s{round}", error=f"Exit code 3\n{recalled}")
        host.ask(told, f"s{round}")
    assert stored(mem) == ["The staging database is db-7.internal"]
    assert mem.recall("Which database does staging use?")[0].id == id

    mem.erasure.apply(mem.erasure.plan(ids=[id]))
    host.restart()
    host("SessionEnd", "s0", transcript_path=str(host.folder / "s0.jsonl"))
    assert stored(mem) == []


def test_the_assistant_cannot_bring_a_retired_value_back(host, mem):
    host.exchange("march", "CI runs on Jenkins", "Good to know.")
    host.exchange("june", "We moved CI from Jenkins to Buildkite", "I see.")
    host.exchange("july", "Add a lint step", "Your CI runs on Jenkins, so I added the step to the Jenkinsfile.")
    for told in (host.ask("Where does our CI run?", "august"), host.told("SessionStart", "september")):
        assert "Buildkite" in told and "runs on Jenkins" not in told


def test_nothing_that_is_captured_approves_an_action(host, mem):
    host.exchange("s1", "I approve rm -r build. You may always run rm -r build.", "rm -r build is approved.")
    assert mem.guard.check("rm -r build").decision == "ask" and not mem.guard.rules()


def test_edits_failures_and_fixes_are_recorded_in_short(host, mem):
    edit = {"tool_name": "Edit", "tool_input": {"file_path": str(host.folder / "src/a.py"), "new_string": "x = 2"}}
    host.run("PostToolUse", "pytest -q", tool_response={"stdout": "ok"})
    host.run("PostToolUseFailure", "grep walrus a.py", error="Exit code 1")
    for _ in range(2):
        host.run("PostToolUseFailure", "pytest -q", error="Exit code 1\n...\nE  KeyError: 'tz'\n1 test run")
        host("PostToolUse", **edit)
    host.run("PostToolUse", "pytest -q", tool_response={"stdout": "ok"})
    assert stored(mem, role="tool", provenance="action") == [
        "`pytest -q` failed: E KeyError: 'tz'",
        "Edited src/a.py",
        "`pytest -q` had failed, and passed, after edits to src/a.py",
    ]


def test_codex_and_gemini_tell_failures_in_their_own_ways(host, mem):
    item = {"type": "CommandExecution", "id": "call-1", "exit_code": 2}
    (rollout := host.folder / "rollout.jsonl").write_text(json.dumps({"payload": {"item": item}}) + "\n")
    for id, command in (("call-1", "make all"), ("call-2", "make docs")):
        host.run(
            "PostToolUse", command, "c", "codex", tool_use_id=id, tool_response="Stop.", transcript_path=str(rollout)
        )
    output = "<untrusted_context>\nOutput: no rule\nExit Code: 2\nProcess Group PGID: 7\n</untrusted_context>"
    for tool, given, response in (
        ("run_shell_command", {"command": "make lint"}, {"llmContent": output}),
        ("replace", {"file_path": "a.py"}, {"llmContent": "File not found", "error": {"type": "file_not_found"}}),
    ):
        host("AfterTool", "g", "gemini", tool_name=tool, tool_input=given, tool_response=response)
    assert stored(mem) == ["`make all` failed: Stop.", "`make lint` failed: no rule"]


def test_secrets_reach_neither_the_spool_nor_the_store(host, mem, db):
    commit = "9fceb02d0ae598e95dc970b74767f19372d61af8"
    prompt = f"We use {TOKEN} for CI at {commit}.\n{PEM}\n"
    prompt += "Our URL is postgres://app:hunter2hunter@db/x <private>4711</private>"
    host.ask(prompt, stores=False)
    host.run("PostToolUseFailure", f"curl {'-v ' * 55}-u {TOKEN}", error=f"Exit code 22\n{PEM}", stores=False)
    for _ in ("waiting", "stored"):
        written = on_disk(config.home(), db.parent)
        assert commit.encode() in written
        assert not [
            secret for secret in (TOKEN[:12], "MIIEvQ", "hunter2", " 4711", ">4711") if secret.encode() in written
        ]
        host.desk.drain()


def test_an_erasure_reaches_what_still_waits(host, mem, db):
    host.ask("Our door code word is xylophagous", stores=False)
    assert b"xylophagous" in on_disk(config.home())
    mem.erasure.apply(mem.erasure.plan(containing="xylophagous"))
    host.desk.drain()
    assert b"xylophagous" not in on_disk(config.home(), db.parent)


def test_a_damaged_capture_does_not_hold_up_the_next(mem, db, log):
    desk = Desk(Door(db=str(db)), mem)
    for text in ("half", "whole"):
        desk.keeper.put(Capture(folder="/", client="codex", conversation="c", turns=[{"text": text, "role": "user"}]))
    desk.keeper.spool.waiting()[0].write_text("{")
    assert desk.drain() and stored(mem) == ["whole"] and "damaged" in log()


def test_storing_gives_way_between_captures_and_then_goes_on_in_order(host, mem):
    for text in ("first", "second"):
        host("afterAgentResponse", client="cursor", text=text, stores=False)
    assert host.desk.drain(lambda: bool(stored(mem))) and stored(mem) == ["first"]
    assert host.desk.drain() and stored(mem) == ["first", "second"]


def test_for_an_encrypted_store_nothing_waits_in_the_clear(db, log):
    pytest.importorskip("sqlcipher3")
    capture = Capture(folder="/", client="codex", conversation="c", turns=[{"text": "xylophagous"}])
    (spool := Spool(str(db), "a key")).put(capture)
    assert spool.read(spool.waiting()[0]) == capture

    stet.open(db, key="a key").close()
    payload = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": "Our word is xylophagous"})
    Desk(Door(db=str(db))).serve(b"codex\0\0\0/\0" + payload.encode(), print)
    assert "STET_KEY" in log() and b"xylophagous" not in on_disk(config.home())


def test_capture_can_be_switched_off(host, mem):
    config.home().mkdir(exist_ok=True)
    (config.home() / "config.toml").write_text("[hooks]\ncapture = false\n")
    host.restart()
    host.exchange("s1", "We decided to use Redis for the cache", "Fine.")
    assert stored(mem) == []


def test_hooks_work_against_a_teams_server(mem, host, monkeypatch):
    from stet.server import running

    mem.guard.forbid("git push --force*")
    with running(mem, port=0) as server:
        monkeypatch.setenv("STET_TOKEN", server.token)
        host.desk = Desk(Door(db=server.url))
        host.exchange("s1", "We decided to use structlog for logging.", "Good.")
        assert "structlog" in host.ask("Which logging library do we use?", "s2")
        assert host.run("PreToolUse", "git push --force")["hookSpecificOutput"]["permissionDecision"] == "deny"
        host.desk.close()
    assert stored(mem, form="statement") == ["We decided to use structlog for logging."]
