import json

import pytest

import stet
from stet import config
from stet.hooks.handler import HookHandler
from stet.hooks.hook_socket import HookSocket


@pytest.fixture
def ask():
    """Starts the hooks' handler with a settings file, and returns its answers to a forbidden command, asked twice."""

    def ask(settings):
        config.home().mkdir(exist_ok=True)
        with stet.open(config.home() / "team.db", project="apollo", embedder="none") as mem:
            mem.guard.forbid("terraform destroy")
        (config.home() / "config.toml").write_text(settings)
        step = {"hook_event_name": "PreToolUse", "tool_name": "PowerShell"}
        payload = json.dumps(step | {"tool_input": {"command": "terraform `\n destroy"}})
        handler, sent = HookHandler(HookSocket()), []
        for _ in range(2):
            handler.serve(f"claude-code\0apollo\0\0/\0{payload}".encode(), sent.append)
        handler.close()
        return [json.loads(answer or "{}") for answer in sent]

    return ask


@pytest.mark.parametrize(
    "settings",
    [
        'store = "team.db"\n[hooks]\nidel = 60\n',
        'store = "team.db"\n[hooks]\ntool_budget = -1\n',
        'store = "team.db"  # ours\n[hooks\n',
        'store = "team.db"\nfusion = "rff"\n',
        'stroe = "team.db"\n',
        "store = team.db\r\n",
    ],
)
def test_a_typo_leaves_the_guard_on_and_is_told_once(ask, settings):
    first, second = ask(settings)
    assert [answer["hookSpecificOutput"]["permissionDecision"] for answer in (first, second)] == ["deny", "deny"]
    assert "still enforces" in first["systemMessage"] and "systemMessage" not in second


def test_the_user_is_told_when_the_store_cannot_be_made_out(ask):
    first, _ = ask('database = "team.db"\n')
    assert "not enforced" in first["systemMessage"] and "'database'" in first["systemMessage"]
    assert not (config.home() / "memory.db").exists()
