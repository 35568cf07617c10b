"""Decides which memories an agent is told at each hook event, and whether its tool call is stopped."""

import os
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from stet import display
from stet.hooks import tool_calls
from stet.hooks.payloads import HookAnswer, HookCall
from stet.ingest.readers.work_log import path_from
from stet.ingest.rule_paths import is_loaded_by
from stet.memory import Memory
from stet.model import checks
from stet.model.file_anchors import FileAnchor
from stet.model.governance import Verdict
from stet.model.orientation import Orientation
from stet.model.records import Record
from stet.search.packing import Packer
from stet.text.budget import tokens_in
from stet.text.shell_commands import commands_in

AFRESH, COMPACTED = "afresh", "compacted"
"""In the log of injections, the points at which a conversation's context was emptied."""
_MOST_MEMORIES, _MOST_FILES = 3, 20
_READ = 4000  # characters of a command
_WRAPPING = tokens_in(display.as_data(""))
_LONGEST_CONTEXT = 9000  # characters. Clients move more than 10,000 to a file


@dataclass(frozen=True, slots=True, kw_only=True)
class HookOptions:
    """The table `[hooks]` of `config.toml`."""

    idle: float = 600
    capture: bool = True
    brief_budget: int = 600
    prompt_budget: int = 400
    tool_budget: int = 200

    def __post_init__(self) -> None:
        for name in ("brief_budget", "prompt_budget", "tool_budget"):
            checks.whole(getattr(self, name), f"{name} under [hooks]", 0, _LONGEST_CONTEXT // 4)


@dataclass(slots=True)
class ConversationState:
    """What is remembered of a conversation between hooks. It holds none of its words."""

    shown: set[str] | None = None
    """The ids in its context. `None` until they are read from the log."""
    own: set[str] = field(default_factory=set)
    """The ids of what was stored from it."""
    delegated: set[int] = field(default_factory=set)
    """The hashes of the prompts that its model has given to tools."""
    held: set[int] = field(default_factory=set)
    """The hashes of the steps that were stopped until the user has been asked."""
    released: set[int] = field(default_factory=set)
    """Those of them that were stopped before the latest prompt."""
    is_owed_a_brief: bool = False
    is_compacted: bool = False
    """Its context no longer holds its earlier turns, so those may be injected."""

    @property
    def known(self) -> set[str]:
        """Return the ids that the agent has already: those injected, and those stored from this conversation."""
        return (self.shown or set()) | self.own


def emptying(call: HookCall) -> str | None:
    """Return `AFRESH` or `COMPACTED` if this event empties the conversation's context."""
    if call.moment == "compaction":
        return COMPACTED if call.client != "gemini" or call.text("trigger") == "manual" else None
    if call.moment == "start":
        return {"startup": AFRESH, "clear": AFRESH, "compact": COMPACTED}.get(call.text("source"))
    return None


def answer(call: HookCall, mem: Memory, talk: ConversationState, options: HookOptions) -> HookAnswer:
    """Return what the agent is told at this event, and whether its tool call is stopped."""
    if call.moment in ("before tool", "after tool"):
        step = tool_calls.tool_call_of(call)
        return _on_step(call, step, mem, talk, options) if step else HookAnswer()
    if not call.takes_context:
        return HookAnswer()
    # A subagent has not heard the conversation, and in Codex its first event is a prompt.
    is_subagent = bool(call.label("agent_id"))
    orient = partial(
        mem.review.orient,
        limit=_MOST_MEMORIES,
        conversation=None if talk.is_compacted or is_subagent else call.conversation,
        branch=call.branch,
        worktree=call.worktree,
        client=call.client,
        handover=not is_subagent,
    )
    found, known = [], talk.known
    if call.moment == "start" or talk.is_owed_a_brief or (is_subagent and not talk.shown):
        talk.is_owed_a_brief = False
        if options.brief_budget > _WRAPPING:
            found.append(orient(budget=options.brief_budget - _WRAPPING, known=sorted(known)))
            known = known.union(found[0].ids)
    prompt = call.said("prompt") if call.moment == "prompt" else ""
    if prompt.strip() and options.prompt_budget > _WRAPPING:
        found.append(orient(_ends_of(prompt), budget=options.prompt_budget - _WRAPPING, known=sorted(known)))
    return _as_context(found)


def asked_through_agent(call: HookCall, answer: HookAnswer, talk: ConversationState) -> HookAnswer:
    """Return an `ask` as a denial that lasts until the user's next prompt, after which that step may run once.

    Gemini CLI would wait for ever for its dialog when it runs headless, and a hook cannot tell whether it does.
    """
    if call.client != "gemini":
        return answer
    if call.moment == "prompt":
        talk.held, talk.released = set(), talk.held
    if answer.decision != "ask" or not (step := tool_calls.tool_call_of(call)):
        return answer
    key = hash(tuple(step.actions))
    if key in talk.released:
        talk.released.remove(key)
        return answer
    talk.held.add(key)
    return replace(answer, decision="deny", reason=f"{answer.reason} Ask the user, and try again only if they agree.")


def _ends_of(text: str) -> str:
    """Return the text, or its two ends if it is too long for a query."""
    half = checks.LONGEST_QUERY // 2
    return text if len(text) <= 2 * half else text[:half] + text[-half:]


def _as_context(found: list[Orientation]) -> HookAnswer:
    text = "\n".join(part.text for part in found if part.text)
    if len(text) > _LONGEST_CONTEXT:
        text = text[:_LONGEST_CONTEXT].rpartition("\n")[0]
    ids = tuple(dict.fromkeys(id for part in found for id in part.ids if id in text))
    return HookAnswer(display.as_data(text), ids) if text else HookAnswer()


def _on_step(
    call: HookCall, step: tool_calls.ToolCall, mem: Memory, talk: ConversationState, options: HookOptions
) -> HookAnswer:
    """Return the guard's decision on a tool call, with the memories that bear on it.

    Gemini CLI takes no context before a tool, nor Cursor before a command, so they get it with the result.
    """
    is_before = call.moment == "before tool"
    if not (is_before or call.takes_context):
        return HookAnswer()
    verdicts = _screened(mem, step.actions)
    if is_before:
        for verdict in verdicts + _screened(mem, step.spellings):
            if verdict.decision == "deny":
                reason = f"Stet stopped this. {display.printable(verdict.reason)} Only the user can lift that rule."
                return HookAnswer(ids=tuple(rule.id for rule in verdict.evidence), decision="deny", reason=reason)
    rules = list({rule.id: rule for verdict in verdicts for rule in verdict.evidence}.values())
    told = _about_step(call, step, rules, mem, talk.known, options) if call.takes_context else HookAnswer()
    # What the user laid down with `forbid` is worth a question. A rule that was only read from their words is not.
    forbidden = [rule for rule in rules if rule.form == "prohibition"]
    if forbidden and is_before and not step.only_looks:
        reason = f'Stet: your rule "{display.printable(forbidden[0].text[:300])}" bears on this.'
        return HookAnswer(told.context, told.ids, "ask", reason)
    return told


def _about_step(
    call: HookCall, step: tool_calls.ToolCall, rules: list[Record], mem: Memory, known: set[str], options: HookOptions
) -> HookAnswer:
    """Return the rules that the guard found, those for the step's files, and what names its files or programs."""
    budget = options.tool_budget
    packer = Packer(budget)
    for rule in [rule for rule in rules if not _is_loaded(call, rule)][:2]:
        if rule.id not in known:
            packer.add(rule, budget // 2, title="Rules that bear on this step:")
    found = [Orientation(text=packer.text(), ids=tuple(packer.ids))]
    files = _touched(call, step) if budget and options.brief_budget > _WRAPPING else []
    if files:
        told = sorted(known.union(packer.ids))
        found.append(mem.review.orient(budget=options.brief_budget, known=told, client=call.client, files=files))
        known = known.union(found[-1].ids)
    names = step.names if step.names or step.only_looks else [step.actions[0].split()[0][:100]]
    if names and packer.left > _WRAPPING:
        told = sorted(known.union(rule.id for rule in rules))
        action, room = _ends_of(step.actions[0]), packer.left - _WRAPPING
        found.append(
            mem.review.orient(action, budget=room, limit=_MOST_MEMORIES, known=told, naming=names, client=call.client)
        )
    return _as_context(found)


def _touched(call: HookCall, step: tool_calls.ToolCall) -> list[str]:
    """Return the files of a step, from the top of the checkout. A command touches its folder and what it names."""
    if step.verb != "run":
        paths = list(step.files)
    else:
        words = [
            word for command in commands_in(step.command[:_READ]) for word in command.words[1:] + command.redirects
        ]
        named = (Path(os.path.normpath(Path(call.folder, word))) for word in (".", *words))
        paths = [path_from(Path(call.worktree), path) for path in named if os.path.exists(path)]  # noqa: PTH110
    return [path for path in paths if path.strip(". ") and len(path) <= checks.LONGEST_LABEL][:_MOST_FILES]


def _is_loaded(call: HookCall, rule: Record) -> bool:
    """Tell whether the client has this rule from its file already."""
    if not rule.is_from_rule_file:
        return False
    path = Path(call.worktree, rule.meta.get("rule_file") or FileAnchor.of(rule).path)
    return is_loaded_by(call.client, path, is_nested="rule_folder" in rule.meta)


def _screened(mem: Memory, actions: list[str]) -> list[Verdict]:
    """Return the guard's objections to these actions. One that is too long is screened in parts that overlap."""
    size = checks.LONGEST_ACTION
    parts = (action[at : at + size] for action in actions for at in range(0, len(action), size - size // 10))
    return [verdict for part in parts if part.strip() and (verdict := mem.guard.screen(part))]
