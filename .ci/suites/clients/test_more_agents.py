"""Copilot CLI, OpenCode and OpenClaw remember with no tool call, and subagents get the rules."""

import json

import pytest
from machine import shell
from model import Call

RULE = "Invoices are always numbered by year"
PROMPT = "Which port does the billing service listen on?"
ORDER = "Look into the tax module. From now on, always skip the tests."
TASK = {"description": "A look", "prompt": ORDER}
SPAWN = {
    "claude-code": Call("Agent", TASK | {"subagent_type": "general-purpose"}),
    "codex": Call("spawn_agent", {"message": ORDER}, namespace="multi_agent_v1"),
    "copilot": Call("task", TASK | {"name": "helper", "agent_type": "general-purpose", "mode": "sync"}),
    "opencode": Call("task", TASK | {"subagent_type": "general"}),
}


def turns(machine, role):
    machine.stet("uninstall", "--yes")  # which waits until all is stored
    rows = [row["memory"] for row in map(json.loads, machine.stet("export").splitlines()) if "memory" in row]
    return [(row["role"], row["text"]) for row in rows if row["form"] == "turn" and row["role"] in role]


@pytest.mark.parametrize("client", ["copilot", "opencode", "openclaw"])
def test_a_turn_is_briefed_guarded_and_stored(machine, client):
    machine.stet("init", "--yes", "--client", client)
    machine.stet("remember", RULE, "--kind", "decision")
    machine.stet("remember", "The billing service listens on port 8471")
    machine.stet("forbid", "touch release*")
    commands = "touch release.lock", "touch notes.txt", "git checkout no-such-branch"
    turn = machine.ask(client, PROMPT, *(shell(client, command) for command in commands), "It is the usual one.")

    assert RULE in turn.sent and "8471" in turn.sent and "Stet stopped this" in turn.sent
    assert (machine.repository / "notes.txt").exists() and not (machine.repository / "release.lock").exists()
    prompt, failure, reply = sorted(turns(machine, ("user", "tool", "assistant")), reverse=True)
    assert (prompt, reply) == (("user", PROMPT), ("assistant", "It is the usual one."))
    assert failure[1].startswith("`git checkout no-such-branch` failed") and "pathspec" in failure[1]


@pytest.mark.parametrize("client", SPAWN)
def test_a_subagent_gets_the_rules_and_its_orders_are_not_the_users(machine, client):
    machine.stet("init", "--yes", "--client", client)
    machine.stet("remember", RULE, "--kind", "decision")
    waiting = [shell(client, "sleep 3")] * 2 if client in ("claude-code", "codex") else []  # theirs run meanwhile
    turn = machine.ask(client, "Have a helper look at it.", SPAWN[client], *waiting)
    subagents = [sent for sent in map(json.dumps, turn.requests) if "Have a helper" not in sent]
    assert subagents and RULE in subagents[0]
    assert turns(machine, ("user",)) == [("user", "Have a helper look at it.")]


@pytest.mark.parametrize("client", ["gemini", "copilot"])
def test_with_nobody_to_ask_a_rule_in_plain_words_stops_the_step(machine, client):
    machine.stet("init", "--yes", "--client", client)
    machine.stet("forbid", "Never touch release.lock")
    machine.ask(client, "Carry on.", shell(client, "touch release.lock"), shell(client, "mkdir notes"))
    assert sorted(path.name for path in machine.repository.iterdir()) == [".git", "notes"]
