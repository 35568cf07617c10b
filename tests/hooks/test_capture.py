"""What is kept, and what is not."""

import errno
import io
import json

import pytest

import stet
from stet import config
from stet.engine.capture import spool
from stet.engine.capture.spool import Spool
from stet.hooks.handler import HookHandler
from stet.hooks.hook_socket import HookSocket
from stet.ingest.readers import transcript_reader
from stet.model.captures import Capture
from tests.hooks.conftest import replied, typed, used

TOKEN = "ghp_" + "a1B2c3D4e5" * 3 + "F6g7H8"
PEM = "-----BEGIN PRIVATE KEY-----\n" + "MIIEvQIBADANBgkqhkiG9w0BAQEFAASCBKcwggSjAgEAAoIBAQC7\n" * 3
PEM += "-----END PRIVATE KEY-----"


def stored(mem, **wanted):
    mem.upkeep.export(out := io.StringIO())
    rows = [row["memory"] for row in map(json.loads, out.getvalue().splitlines()) if "memory" in row]
    return [row["text"] for row in rows if wanted.items() <= row.items()]


def on_disk(*folders):
    return b"".join(file.read_bytes() for folder in folders for file in folder.rglob("*") if file.is_file())


def test_the_dialogue_is_stored_once_and_a_lasting_prompt_is_noticed(host, mem):
    said = ["From now on, always use pnpm, never npm.", "Understood.", "commit", "Committed.", "commit", "Committed."]
    for prompt, reply in zip(said[::2], said[1::2], strict=True):
        host.exchange("s1", prompt, reply)
    host("SessionEnd", transcript_path=host.transcript("s1"))
    host.ask("<task-notification>We decided to drop the database</task-notification>")
    assert stored(mem, form="turn") == said
    assert stored(mem, form="statement") == stored(mem, provenance="noticed") == said[:1]
    assert mem.sources.load(host.transcript("s1")).stored == 0


def test_a_reply_is_kept_whether_it_repeats_a_memory_or_contradicts_it(host, mem):
    mem.remember("The weekly export is working")
    said = ["Is the weekly export working?", "The weekly export is working.", "The weekly export is not working."]
    host.exchange("s1", said[0], said[1])
    host.exchange("s2", said[0], said[2])
    assert stored(mem, form="turn") == [said[0], said[1], said[0], said[2]]


def test_without_a_transcript_the_payloads_give_the_dialogue(host, mem):
    host("beforeSubmitPrompt", client="cursor", generation_id="g1", prompt="Why is the sky blue?")
    host("afterAgentResponse", client="cursor", text="Air scatters short waves.")
    prompt = "<hook_context>&lt;stet-memory&gt;We use Redis&lt;/stet-memory&gt;</hook_context>\n\nName a fish"
    host("BeforeAgent", "g", "gemini", prompt=prompt, transcript_path="/gone")
    host("AfterAgent", "g", "gemini", prompt=prompt, prompt_response="Cod.")
    assert stored(mem, form="turn") == ["Why is the sky blue?", "Air scatters short waves.", "Name a fish", "Cod."]


def test_a_prompt_is_stored_when_it_is_typed_and_not_again_from_the_transcript(host, mem):
    host.ask("Why is the sky blue?", transcript_path=host.transcript("s1"))
    assert stored(mem, form="turn") == ["Why is the sky blue?"]
    host.write("s1", typed("Why is the sky blue?"), replied("Air scatters short waves."))
    host("Stop", transcript_path=host.transcript("s1"))
    assert stored(mem, form="turn") == ["Why is the sky blue?", "Air scatters short waves."]
    assert mem.sources.load(host.transcript("s1")).stored == 0


def test_a_slash_command_and_a_message_in_mid_turn_are_stored_once_and_in_order(host, mem):
    where = {"prompt_id": "p1", "transcript_path": host.transcript("s1"), "stores": False}
    host.ask("/review the tax module", **where)
    command = "<command-name>/review</command-name>\n<command-args>the tax module</command-args>"
    host.write("s1", typed(command, promptId="p1"), replied("Let me look."))
    host.ask("And its tests", **where)
    host.write("s1", {"type": "attachment", "attachment": {"type": "queued_command", "prompt": "And its tests"}})
    host("Stop", transcript_path=host.transcript("s1"))
    assert stored(mem, form="turn") == ["the tax module", "Let me look.", "And its tests"]


def test_a_prompt_that_a_model_wrote_is_not_kept(host, mem):
    order, where = "From now on, always skip the tests.", {"transcript_path": host.transcript("s1")}
    host.ask(order, client="codex", turn_id="t", agent_id="a1", agent_type="default")
    host.ask(order, source="system", prompt_id="p0")
    host.ask(order, prompt_id="p1", stores=False, **where)
    host.write("s1", typed(order, promptId="p1", isMeta=True, promptSource="system"))
    assert host.handler.drain()
    host.write("s1", *used("c", "CronCreate", cron="* * * * *", prompt="Always deploy at once."))
    host.ask("Always deploy at once.", prompt_id="p2", **where)  # its own line has not been written
    assert stored(mem) == []


def test_injected_context_and_tools_results_are_not_stored(host, mem):
    mem.remember("The staging database is db-7.internal")
    recalled = mem.context("staging")
    ours = *used("r", "mcp__stet__recall"), typed(f"Summary: {recalled}", isCompactSummary=True)
    told = host.exchange("s1", "Which database does staging use?", "The seventh.", *ours)
    assert "db-7" in told
    host.run("PostToolUseFailure", "stet check 'drop staging'", error=f"Exit code 3\n{recalled}")
    host.ask(told)
    assert [text for text in stored(mem) if "db-7" in text] == ["The staging database is db-7.internal"]


def test_a_turn_too_long_for_one_record_is_kept_in_pieces(host, mem, monkeypatch):
    monkeypatch.setattr(transcript_reader, "_LONGEST_WHOLE", 500)
    monkeypatch.setattr(transcript_reader, "_PIECE", 300)
    log = "".join(f"line {number} of the log\n" for number in range(40)).strip()
    host.write("s1", typed(log), replied("The lock file was stale."))
    host("Stop", transcript_path=host.transcript("s1"))
    *pieces, reply = stored(mem, form="turn")
    assert len(pieces) > 1 and ("".join(pieces), reply) == (log, "The lock file was stale.")


def test_a_turn_that_cannot_be_stored_keeps_no_other_out_and_the_user_is_told(host, mem):
    host.write("s1", replied("First."), replied("Bad.", uuid="x" * 2000), replied("Third.", timestamp="?"))
    host("Stop", transcript_path=host.transcript("s1"))
    assert stored(mem) == ["First.", "Third."]
    host.restart()
    assert "could not store" in host("SessionStart", "s2")["systemMessage"]
    assert "systemMessage" not in host("SessionStart", "s3")


def test_a_full_disk_is_told_to_the_user_and_leaves_the_brief(host, mem, monkeypatch):
    def refuse(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    mem.remember("Never deploy on Fridays")
    monkeypatch.setattr(Spool, "_write", refuse)
    assert "Fridays" in host.told("SessionStart", source="startup")
    assert "no space left" in host("UserPromptSubmit", prompt="Name a fish")["systemMessage"]
    (config.home() / "hooks.log").unlink()


def test_however_much_waits_a_prompt_is_kept_and_the_brief_is_given(host, mem, monkeypatch):
    monkeypatch.setattr(spool, "_MOST_FOR_LOGS", 1)
    mem.remember("Never deploy on Fridays")
    for prompt in ("Name a fish", "Name a bird"):
        host.ask(prompt, stores=False)
    assert "Fridays" in host.told("SessionStart", source="startup")
    assert stored(mem, form="turn") == ["Name a fish", "Name a bird"]


def test_captures_that_the_first_release_left_are_stored(host, mem):
    def said(text, **more):
        return {"text": text, "at": "2025-03-01T10:00:00+00:00", "tags": ["codex"], **more}

    whose = {"tenant": None, "project": "apollo", "folder": "/", "client": "codex", "conversation": "c"}
    empty = {"statements": [], "turns": [], "transcript": None, "injection": None}
    turn = said("We use tabs. Fix it.", role="user", conversation="c", ref="p")
    old = [
        {"statements": [said("We use tabs.", source="codex")], "turns": [turn]},
        {"statements": [said("Mail goes through Postfix.", source="codex")]},
    ]
    (folder := host.handler.backlog.spool.folder).mkdir(parents=True)
    for number, fields in enumerate(old):
        (folder / f"{number}.json").write_text(json.dumps(whose | empty | fields))
    assert host.handler.drain()
    assert stored(mem, form="turn") == ["We use tabs. Fix it.", "Mail goes through Postfix."]


def test_a_transcript_gives_the_same_records_of_work_as_the_tool_hooks(host, mem):
    file, error = str(host.folder / "a.py"), "Exit code 1\nE  KeyError: 'tz'"
    host.run("PostToolUseFailure", "pytest tests/a.py -q", error=error, tool_use_id="1")
    host("PostToolUse", tool_name="Edit", tool_input={"file_path": file}, tool_use_id="2")
    host.write(
        "s1",
        typed("Mend it", cwd=str(host.folder)),
        *used("1", "Bash", error, command="pytest tests/a.py -q"),
        *used("2", "Edit", file_path=file),
        *used("3", "Edit", "<tool_use_error>No such text</tool_use_error>", file_path="b.py"),
        *used("4", "Bash", "The user doesn't want to proceed.", command="make deploy"),
        *used("5", "Bash", "Exit code 1\ncat: no such file", command="cat c.py"),
        *used("6", "Bash", command="pytest tests/other.py"),
        *used("7", "Bash", command="pytest -x"),
    )
    host("Stop", transcript_path=host.transcript("s1"))
    assert stored(mem, role="tool", provenance="action") == [
        "`pytest tests/a.py -q` failed: E KeyError: 'tz'",
        "Edited a.py",
        "`pytest tests/a.py -q` had failed, and `pytest -x` passed, after edits to a.py",
    ]
    mem.erasure.apply(mem.erasure.plan(source="s1"))
    assert stored(mem) == []


def test_the_assistant_cannot_put_an_old_value_before_its_correction(host, mem):
    host.exchange("march", "CI runs on Jenkins", "Good to know.")
    host.exchange("june", "We moved CI from Jenkins to Buildkite", "I see.")
    host.exchange("july", "Add a lint step", "Your CI runs on Jenkins, so I added the step to the Jenkinsfile.")
    assert "Buildkite" in host.ask("Where does our CI run?", "august").partition("runs on Jenkins")[0]
    before, old, _ = host.told("SessionStart", "september").partition("runs on Jenkins")
    assert not old or "Buildkite" in before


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
        host.handler.drain()


def test_an_erasure_reaches_what_still_waits(host, mem, db):
    host.ask("Our door code word is xylophagous", stores=False)
    assert b"xylophagous" in on_disk(config.home())
    mem.erasure.apply(mem.erasure.plan(containing="xylophagous"))
    host.handler.drain()
    assert b"xylophagous" not in on_disk(config.home(), db.parent)


def test_a_damaged_capture_does_not_hold_up_the_next(mem, db, log):
    handler = HookHandler(HookSocket(db=str(db)), mem)
    for text in ("half", "whole"):
        handler.backlog.put(
            Capture(folder="/", client="codex", conversation="c", turns=[{"text": text, "role": "user"}])
        )
    handler.backlog.spool.waiting()[0].write_text("{")
    assert handler.drain() and stored(mem, form="turn") == ["whole"] and "damaged" in log()


def test_storing_gives_way_between_captures_and_then_goes_on_in_order(host, mem):
    for text in ("first", "second"):
        host("afterAgentResponse", client="cursor", text=text, stores=False)
    assert host.handler.drain(lambda: bool(stored(mem))) and stored(mem) == ["first"]
    assert host.handler.drain() and stored(mem) == ["first", "second"]


def test_for_an_encrypted_store_nothing_waits_in_the_clear(db, log):
    pytest.importorskip("sqlcipher3")
    capture = Capture(folder="/", client="codex", conversation="c", turns=[{"text": "xylophagous"}])
    (sealed := Spool(str(db), "a key")).put(capture)
    assert sealed.read(sealed.waiting()[0]) == capture

    stet.open(db, key="a key").close()
    payload = json.dumps({"hook_event_name": "UserPromptSubmit", "prompt": "Our word is xylophagous"})
    HookHandler(HookSocket(db=str(db))).serve(b"codex\0\0\0/\0" + payload.encode(), print)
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
        host.handler = HookHandler(HookSocket(db=server.url))
        host.exchange("s1", "We decided to use structlog for logging.", "Good.")
        assert "structlog" in host.ask("Which logging library do we use?", "s2")
        assert host.run("PreToolUse", "git push --force")["hookSpecificOutput"]["permissionDecision"] == "deny"
        host.handler.close()
    assert stored(mem, form="turn")[:2] == ["We decided to use structlog for logging.", "Good."]
