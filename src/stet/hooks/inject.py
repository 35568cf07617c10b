"""What an agent is told at each moment."""

from dataclasses import dataclass, field

from stet import display
from stet.hooks import steps
from stet.hooks.payloads import Answer, Call
from stet.memory import Memory
from stet.model import checks
from stet.model.governance import Verdict
from stet.model.orientation import Orientation
from stet.text.budget import tokens_in

AFRESH = "afresh"
"""In the log of injections, the point at which a conversation's context was emptied."""
_WRAPPING = tokens_in(display.as_data(""))
_LONGEST_CONTEXT = 9000  # characters. Clients move more than 10,000 to a file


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
    """What is remembered of one between hooks. It holds no words of it."""

    shown: set[str] | None = None
    """The ids in its context. `None` until they are read from the log."""
    own: set[str] = field(default_factory=set)
    """The ids of what was stored from it."""
    is_owed_a_brief: bool = False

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
