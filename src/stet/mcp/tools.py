"""The tools that need no dialog with the user, and so no SDK. Any agent framework can offer them."""

from datetime import datetime
from typing import Annotated, Any, Literal

from pydantic import Field

import stet
from stet import display
from stet.mcp import replies
from stet.mcp.replies import Previews
from stet.memory import Memory
from stet.model.records import Kind
from stet.text import dates


class Tools:
    """Each method is a tool, described by its docstring. They raise `StetError`."""

    def __init__(self, agent: Memory, previews: Previews | None = None) -> None:
        self._agent, self._previews = agent, previews or Previews()

    def orient(self, turn: str = "") -> str:
        """Call it first. With no turn: the standing rules, decisions and open commitments. With the user's turn, if it
        leans on past work: the evidence for that kind of question (what is it, current state, decision, history,
        comparison, upkeep, reuse), or nothing if it is unrelated."""
        return replies.of_orientation(self._agent.review.orient(turn, budget=1200, limit=8), turn)

    def recall(
        self,
        query: str,
        limit: Annotated[int, Field(ge=1, le=50)] = 5,
        offset: Annotated[int, Field(ge=0, le=900)] = 0,
        kind: Kind | None = None,
        since: str | None = None,
        until: str | None = None,
    ) -> str:
        """Search memory by meaning and by keyword. Returns the stored words, dated, with corrections first.
        An empty query gives the standing rules, decisions and open commitments. Times are like 2025-03-01 or
        "last week"."""
        if not query.strip():
            return self._agent.review.brief(budget=1500) or "Nothing is stored here yet."
        now = datetime.now()
        start, end = dates.moment(since, now).start if since else None, dates.moment(until, now).end if until else None
        hits = self._agent.recall(query, limit=offset + limit + 1, kind=kind, since=start, until=end)
        return replies.of_hits(hits, offset, limit)

    def remember(
        self,
        text: str,
        key: str | None = None,
        kind: Kind | None = None,
        provenance: Literal["action", "observation", "plan"] = "observation",
        source: str | None = None,
        tags: list[str] | None = None,
        derived_from: list[str] | None = None,
        reaffirm: bool = False,
    ) -> str:
        """Store one self-contained statement, in the user's words where you can. A correction replaces what it
        corrects; give a key, such as staging-db, to make sure. source may be a file, as path:10-14. reaffirm goes
        back to a value that an agent corrected."""
        write = self._agent.remember(
            text, key=key or None, kind=kind, provenance=provenance, source=source or None, tags=tags or (),
            derived_from=derived_from or (), reaffirm=reaffirm,
        )  # fmt: skip
        return "\n".join(display.of_write(write))

    def read(self, id: str, offset: Annotated[int, Field(ge=0)] = 0) -> str:
        """One memory whole, by id or key, with its history, source and neighbouring turns."""
        return replies.of_reading(self._agent.review.read(id), offset)

    def status(self) -> str:
        """Which store and project this is, how much it holds, and whether recall is at full strength."""
        return "\n".join(display.of_overview(self._agent.upkeep.status()))

    def forget(
        self,
        ids: list[str] | None = None,
        containing: str | None = None,
        matching: str | None = None,
        subject: str | None = None,
        confirm: str | None = None,
    ) -> str:
        """Erase memories for good, when the user asks. First call it with ids, literal text (containing), a meaning
        (matching) or a subject, for a preview. Then call it with the confirm code from that preview."""
        if confirm:
            if (plan := self._previews.take(confirm)) is None:
                raise stet.NotFoundError(
                    "That preview was not found, and nothing was erased. Call forget without confirm."
                )
            receipt = self._agent.erasure.apply(plan)
            self._previews.clear()
            return "\n".join(display.of_receipt(receipt))
        given: dict[str, Any] = {"ids": ids, "containing": containing, "matching": matching, "subject": subject}
        plan = self._agent.erasure.plan(**{name: value for name, value in given.items() if value})
        if not plan.targets:
            raise stet.NotFoundError("What was to be erased was not found, so nothing was. Try other words.")
        return replies.of_plan(plan, self._previews.keep(plan))
