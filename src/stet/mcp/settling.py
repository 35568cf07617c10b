"""Carries out the tool `settle`: undoes a correction, closes a commitment, ends a conflict or drops a guess."""

from dataclasses import dataclass
from typing import Literal

from stet import display
from stet.memory import Memory
from stet.model.reasons import Seen
from stet.model.records import Record

Action = Literal["revert", "close", "reopen", "resolve", "drop"]
AGENTS_OWN: tuple[Action, ...] = ("close", "reopen", "drop")
"""These run on the agent's channel, and the user is never asked."""
_SHOWN = 150  # tokens of a memory, in a question to the user


@dataclass(frozen=True, slots=True)
class Settling:
    """One call of the tool `settle`."""

    action: Action
    id: str
    keep_both: bool

    def question(self, agent: Memory) -> str | None:
        """Return what the user must agree to first, or `None`.

        An agent may undo an agent's word, and never the user's.
        """
        if self.action in AGENTS_OWN:
            return None
        reading = agent.review.read(self.id, around=0)
        if self.action == "revert":
            ask, overruled = "undo the last correction of", [reading.memory]
        else:
            keeping = "keeping both" if self.keep_both else "keeping"
            ask = f"end a conflict by {keeping}:\n\n{display.line(reading.memory, _SHOWN)}\n\n"
            ask += "and" if self.keep_both else "and retiring"
            overruled = [link.memory for link in reading.links if link.relation == Seen.CONFLICTS_WITH]
            overruled = [rival for rival in overruled if rival.status == "current"]
        if all(map(_is_an_agents, overruled)):
            return None
        listed = "\n".join(display.line(record, _SHOWN) for record in overruled)
        return display.printable(f"The agent asks to {ask}:\n\n{listed}")

    def carry_out(self, mem: Memory) -> str:
        """Do the action with this memory's rights, and return the reply."""
        if self.action in ("close", "reopen"):
            record = mem.review.close(self.id, closed=self.action == "close")
            return f"{record.id} is {'closed' if record.closed else 'open'}."
        if self.action == "drop":
            return f"{mem.review.drop(self.id).id} is dropped. The turn that it came from stays."
        if self.action == "resolve":
            write = mem.review.resolve(self.id, keep_both=self.keep_both)
            return (
                f"{write.id} stands{', and so does' if self.keep_both else ', in place of'} {', '.join(write.related)}."
            )
        write = mem.revert(self.id, keep_both=self.keep_both)
        done = f"Nothing changed: {write.reason}" if write.outcome == "duplicate" else "Reverted"
        return f"{done}. This holds:\n{display.line(mem.review.read(write.id or self.id, around=0).memory, _SHOWN)}"


def _is_an_agents(record: Record) -> bool:
    """Return whether a record is an agent's word, current and not pinned.

    Through a retired version, a revert would reach a later one that may be the user's.
    """
    return record.provenance != "user" and record.status == "current" and not record.pinned
