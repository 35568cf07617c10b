"""What an agent is told at each moment, and what is kept of it."""

from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

from stet import display
from stet.engine.spool import Fields
from stet.hooks import steps
from stet.hooks.keeper import statements_of
from stet.hooks.payloads import Answer, Call
from stet.ingest.transcripts import READERS
from stet.memory import Memory
from stet.model import checks
from stet.model.governance import Verdict
from stet.model.orientation import Orientation
from stet.text.budget import tokens_in

AFRESH = "afresh"
"""In the log of injections, the point at which a conversation's context was emptied."""
_WRAPPING = tokens_in(display.as_data(""))
_LONGEST_CONTEXT = 9000  # characters. Clients move more than 10,000 to a file
_MOST_FILES = 20


@dataclass(frozen=True, slots=True, kw_only=True)
class Options:
    """The table `[hooks]` of `config.toml`."""

    idle: float = 600
    capture: bool = True
    brief_budget: int = 600
    prompt_budget: int = 300
    tool_budget: int = 200

    def __post_init__(self) -> None:
        for name in ("brief_budget", "prompt_budget", "tool_budget"):
            checks.whole(getattr(self, name), f"{name} under [hooks]", 0, _LONGEST_CONTEXT // 4)


@dataclass(slots=True)
class Conversation:
    """What is remembered of one between hooks. It holds no words of it but the names of edited files."""

    shown: set[str] | None = None
    """The ids in its context. `None` until they are read from the log."""
    own: set[str] = field(default_factory=set)
    """The ids of what was stored from it."""
    is_owed_a_brief: bool = False
    edits_since_failure: dict[int, dict[str, None]] = field(default_factory=dict)
    """By the hash of each command that has failed."""

    @property
    def known(self) -> set[str]:
        return (self.shown or set()) | self.own


def empties_context(call: Call) -> bool:
    if call.moment == "compaction":
        return call.client != "gemini" or call.text("trigger") == "manual"
    return call.moment == "start" and call.text("source") in ("startup", "compact", "clear")


def answer(call: Call, mem: Memory, talk: Conversation, options: Options) -> Answer:
    if call.moment in ("before tool", "after tool"):
        return _on_step(call, step, mem, talk, options) if (step := steps.step_of(call)) else Answer()
    if not call.takes_context:
        return Answer()
    found = []
    if call.moment == "start" or talk.is_owed_a_brief:
        found.append(_oriented(mem, "", options.brief_budget, talk.known))
        talk.is_owed_a_brief = False
    if call.moment == "prompt" and (prompt := call.said("prompt")):
        known = talk.known.union(*(brief.ids for brief in found))
        found.append(_oriented(mem, prompt, options.prompt_budget, known))
    return _as_context(found)


def heard(call: Call, talk: Conversation) -> Fields:
    """The fields of a `Capture`, or none if there is nothing to keep."""
    if call.moment == "prompt":
        return _of_prompt(call)
    if call.moment == "after tool" and (step := steps.step_of(call)) and "stet" not in step.programs:
        return {"turns": records} if (records := _of_step(call, step, talk)) else {}
    if call.moment not in ("reply", "end"):
        return {}
    if transcript := transcript_of(call):
        return {"transcript": str(transcript)}
    said = {"user": call.said("prompt"), "assistant": call.said("last_assistant_message", "prompt_response", "text")}
    return {"turns": turns} if (turns := [_turn(call, role, text) for role, text in said.items() if text]) else {}


def transcript_of(call: Call) -> Path | None:
    file = Path(call.folder, call.text("transcript_path"))
    return file if call.client in READERS and file.is_file() else None


def _oriented(mem: Memory, turn: str, budget: int, known: set[str], naming: list[str] | None = None) -> Orientation:
    if budget <= _WRAPPING:
        return Orientation()
    if len(turn) > checks.LONGEST_QUERY:
        turn = turn[: checks.LONGEST_QUERY // 2] + turn[-checks.LONGEST_QUERY // 2 :]
    return mem.review.orient(turn, budget=budget - _WRAPPING, limit=3, known=sorted(known), naming=naming)


def _as_context(found: list[Orientation]) -> Answer:
    text = "\n".join(part.text for part in found if part.text)
    if len(text) > _LONGEST_CONTEXT:
        text = text[:_LONGEST_CONTEXT].rpartition("\n")[0]
    ids = tuple(id for part in found for id in part.ids if id in text)
    return Answer(display.as_data(text), ids) if ids else Answer()


def _on_step(call: Call, step: steps.Step, mem: Memory, talk: Conversation, options: Options) -> Answer:
    """Gemini CLI and Cursor take no context before a tool, so they get it with the result, as the others do."""
    is_before = call.moment == "before tool"
    if not (is_before or call.takes_context):
        return Answer()
    verdicts = _screened(mem, step.actions)
    for verdict in verdicts + _screened(mem, step.spellings) if is_before else ():
        if verdict.decision == "deny":
            reason = f"Stet stopped this. {display.printable(verdict.reason)} Only the user can lift that rule."
            return Answer(ids=tuple(rule.id for rule in verdict.evidence), decision="deny", reason=reason)
    rules = {rule.id: rule for verdict in verdicts for rule in verdict.evidence}
    told = Answer()
    if call.takes_context:
        lines = [display.line(r, options.tool_budget // 2) for r in [*rules.values()][:2] if r.id not in talk.known]
        found = [Orientation(text="\n".join(["Rules that bear on this step:", *lines]), ids=tuple(rules))] * any(lines)
        if names := step.names if step.only_looks else step.names or [step.actions[0].split()[0][:100]]:
            left = options.tool_budget - sum(map(tokens_in, lines))
            found.append(_oriented(mem, step.actions[0], left, talk.known | rules.keys(), names))
        told = _as_context(found)
    # What the user laid down with `forbid` is worth a question. A rule that was only read from their words is not.
    for rule in (rule for rule in rules.values() if rule.form == "prohibition" and is_before and not step.only_looks):
        return Answer(
            told.context, told.ids, "ask", f'Stet: your rule "{display.printable(rule.text[:300])}" bears on this.'
        )
    return told


def _screened(mem: Memory, actions: list[str]) -> list[Verdict]:
    """A command that is too long for the guard is shown to it in parts that overlap."""
    size = checks.LONGEST_ACTION
    parts = (action[at : at + size] for action in actions for at in range(0, len(action), size - size // 10))
    return [verdict for part in parts if part.strip() and (verdict := mem.guard.screen(part))]


def _of_prompt(call: Call) -> Fields:
    """The turn itself is stored now only if the transcript will know it again, and if it is not a mere question."""
    if not (text := call.said("prompt")):
        return {}
    ref = call.label("prompt_id", "turn_id", "generation_id")
    turn = _turn(call, "user", text) | ({"ref": ref} if ref else {})
    statements = statements_of(turn, call.client)
    comes_again = call.client == "gemini" or (call.client in READERS and call.text("transcript_path"))
    can_wait = comes_again and (not ref or (not statements and text.endswith(("?", "？"))))
    return {name: said for name, said in (("statements", statements), ("turns", [] if can_wait else [turn])) if said}


def _of_step(call: Call, step: steps.Step, talk: Conversation) -> list[Fields]:
    """A file is noted once in a conversation, and so is each way in which a command fails. No content of a file is."""
    if step.verb == "read" or not (outcome := steps.outcome_of(call, step)):
        return []
    if step.verb != "run":
        files = [] if outcome.has_failed else [steps.shortened(file, 300) for file in step.files[:_MOST_FILES]]
        for edits in talk.edits_since_failure.values():
            edits |= dict.fromkeys(files)
        verb = "Deleted" if step.verb == "delete" else "Edited"
        return [_record(call, f"{verb} {file}", "event") for file in files]
    command = steps.shortened(step.command, 200)
    if outcome.has_failed:
        talk.edits_since_failure.setdefault(hash(command), {})
        return [_record(call, f"`{command}` failed{': ' * bool(outcome.error)}{outcome.error}", "bug")]
    if (fixes := talk.edits_since_failure.pop(hash(command), None)) is None:
        return []
    after = f", after edits to {', '.join(list(fixes)[-5:])}" if fixes else ""
    return [_record(call, f"`{command}` had failed, and passed{after}", "pattern" if fixes else "event")]


def _record(call: Call, text: str, kind: str) -> Fields:
    """With one `ref` for all, a record is known by its words. They have a thread of their own, beside the dialogue."""
    own = {"conversation": f"{call.conversation} tools", "ref": kind, "kind": kind, "provenance": "action"}
    return _turn(call, "tool", text) | own


def _turn(call: Call, role: str, text: str) -> Fields:
    tags = [call.client]
    return {"text": text, "role": role, "at": datetime.now(UTC), "conversation": call.conversation, "tags": tags}
