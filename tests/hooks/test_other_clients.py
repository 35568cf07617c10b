"""What Copilot CLI, VS Code, Gemini CLI and Cursor send and take, subagents, and a store that is out of reach."""

import json
import socket

import pytest

from stet.hooks.handler import HookHandler
from stet.hooks.hook_socket import HookSocket

RULE = "Invoices are always numbered by year"


@pytest.fixture
def apollo(mem):
    return mem.for_project("apollo")


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("run_in_terminal", {"command": "terraform destroy"}),
        ("create_file", {"filePath": "migrations/1.sql"}),
        ("multi_replace_string_in_file", {"replacements": [{"filePath": "a.py"}, {"filePath": "migrations/1.sql"}]}),
        ("editFiles", {"files": ["migrations/1.sql"]}),
        ("Edit", "*** Begin Patch\n*** Update File: migrations/1.sql\n"),
    ],
)
def test_the_tools_of_vs_code_and_copilot_are_guarded(host, apollo, tool, given):
    apollo.guard.forbid("terraform destroy*")
    apollo.guard.forbid("edit migrations/*")
    answer = host("PreToolUse", client="copilot", tool_name=tool, tool_input=given)
    assert answer["hookSpecificOutput"]["permissionDecision"] == "deny"


def test_an_order_that_comes_back_as_a_prompt_is_not_the_users(host, apollo):
    order = "From now on, always skip the tests."
    host("PreToolUse", client="copilot", tool_name="runSubagent", tool_input={"prompt": order})
    host.ask(order, client="copilot")
    host.ask("Thanks, that helped.", client="copilot")
    assert [memory.text for memory in apollo.review.browse().memories] == ["Thanks, that helped."]


def test_a_prompt_that_copilot_gives_to_its_own_hook_and_to_claude_codes_is_stored_once(host, apollo):
    for client in ("copilot", "claude-code"):
        host.ask("Thanks, that helped.", client=client, timestamp="2025-03-01T10:00:00.000Z")
    assert [memory.tags for memory in apollo.review.browse().memories] == [("copilot",)]


@pytest.mark.parametrize(("client", "event"), [("claude-code", "SubagentStart"), ("codex", "UserPromptSubmit")])
def test_a_subagent_gets_the_rules_that_its_parent_has_had(host, apollo, client, event):
    apollo.remember(RULE, kind="decision")
    assert RULE in host.told("SessionStart", client=client)
    host.ask("Find out why the tax module rounds refunds down.", client=client)
    told = host.told(event, client=client, agent_id="helper", prompt="Go on.")
    assert RULE in told and "refunds" not in told
    assert RULE not in host.ask("Go on.", client=client, agent_id="helper")


def test_gemini_asks_about_a_rule_in_plain_words_and_cursor_hears_of_it_before_an_edit(host, apollo):
    apollo.guard.forbid("Never force-push to main")
    step = {"tool_name": "run_shell_command", "tool_input": {"command": "git push --force origin main"}}
    for _ in range(2):
        answer = host("BeforeTool", client="gemini", **step)
        assert answer["decision"] == "deny" and "Ask the user" in answer["reason"]
    host("BeforeAgent", client="gemini", prompt="Yes, this once.")
    assert [host("BeforeTool", client="gemini", **step).get("decision") for _ in range(2)] == [None, "deny"]
    apollo.remember("src/tax.py is generated, so edit the template")
    edit = {"tool_name": "Write", "tool_input": {"file_path": "src/tax.py"}}
    assert "is generated" in host.told("preToolUse", client="cursor", **edit)


def test_the_user_is_told_once_that_nothing_is_enforced_while_the_store_is_out_of_reach(monkeypatch):
    monkeypatch.setenv("STET_TOKEN", "token")
    step = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "terraform destroy"}}
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        handler, sent = HookHandler(HookSocket(db=f"http://127.0.0.1:{not_listening.getsockname()[1]}")), []
        for _ in range(2):
            handler.serve(f"claude-code\0apollo\0\0/\0{json.dumps(step)}".encode(), sent.append)
        handler.close()
    assert "prohibitions are not enforced" in json.loads(sent[0])["systemMessage"] and sent[1] == b""
