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


# A chat channel needs an account, so this calls the plugin as OpenClaw's gateway would.
CHANNELS = """
const handlers = {}, plugin = (await import(process.argv[1])).default;
plugin.register({ config: { commands: { ownerAllowFrom: ["telegram:1"] } }, on: (name, f) => (handlers[name] = f) });
const runs = {
  owner: { senderId: "1" },
  stranger: { senderId: "2" },
  group: { senderId: "1", sessionKey: "agent:main:telegram:group:7" },
  heartbeat: { trigger: "heartbeat" },
};
for (const [name, run] of Object.entries(runs)) {
  const context = { channel: "telegram", sessionKey: name, sessionId: name, workspaceDir: process.cwd(), ...run };
  const told = await handlers.before_prompt_build({ prompt: `A word from the ${name}.` }, context);
  if (told?.prependContext) console.log(name);
}
"""


def test_in_openclaws_chats_only_the_owner_is_told_and_remembered(machine):
    machine.stet("init", "--yes", "--client", "openclaw")
    machine.stet("remember", RULE, "--kind", "decision")
    plugin = (machine.home / ".openclaw/extensions/stet/index.js").as_uri()
    assert machine.run("node", "--input-type=module", "-e", CHANNELS, plugin).split() == ["owner", "heartbeat"]
    assert turns(machine, ("user",)) == [("user", "A word from the owner.")]
