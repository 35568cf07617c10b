"""Implements the tools that need no dialog with the user, and so no SDK. Any agent framework can offer them."""

from datetime import datetime
from functools import partial
from typing import Annotated, Any, Literal

from pydantic import Field

import stet
from stet import display
from stet.facades import FilterArgs
from stet.mcp import replies
from stet.mcp.replies import Previews
from stet.memory import Memory
from stet.model.browsing import Destination
from stet.model.records import Kind
from stet.text import dates

_RECALLED, _LISTED = 5, 20  # memories in a reply that sets no limit, with a query and without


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
        limit: Annotated[int, Field(ge=1, le=50)] | None = None,
        offset: Annotated[int, Field(ge=0, le=900)] = 0,
        kind: Kind | None = None,
        since: str | None = None,
        until: str | None = None,
    ) -> str:
        """Search memory by meaning and by keyword. Returns the stored words, dated, with corrections first.
        An empty query gives the standing rules and decisions, or with other arguments the newest statements. Times are
        like 2025-03-01 or "last week"."""
        if not (query.strip() or limit or offset or kind or since or until):
            return self._agent.review.brief(budget=1500) or "Nothing is stored here yet."
        now = datetime.now()
        only: FilterArgs = {
            "kind": kind or None,
            "since": dates.moment(since, now).start if since else None,
            "until": dates.moment(until, now).end if until else None,
        }
        if not query.strip():
            newest = partial(self._agent.review.browse, order="newest", offset=offset, limit=limit or _LISTED, **only)
            stated = newest(form="statement")
            return replies.of_newest(stated if stated.total else newest(), offset)
        limit = limit or _RECALLED
        return replies.of_hits(self._agent.recall(query, limit=offset + limit + 1, **only), offset, limit)

    def remember(
        self,
        text: str,
        replaces: list[str] | None = None,
        scope: Destination | None = None,
        key: str | None = None,
        kind: Kind | None = None,
        provenance: Literal["action", "observation", "plan"] = "observation",
        source: str | None = None,
        tags: list[str] | None = None,
        derived_from: list[str] | None = None,
        reaffirm: bool = False,
    ) -> str:
        """Store one self-contained statement. Whole sentences copied exactly from the user's recent message count as
        the user's word. replaces takes the ids that it ends; so does a shared key, such as staging-db. Use scope global
        for what holds in every project. source may be a file, as path:10-14. reaffirm goes back to a corrected
        value."""
        write = self._agent.review.quote(
            text,
            replaces=replaces or (),
            scope=scope or None,
            key=key or None,
            kind=kind or None,
            provenance=provenance or "observation",
            source=source or None,
            tags=tags or (),
            derived_from=derived_from or (),
            reaffirm=reaffirm,
        )
        return replies.of_remembered(self._agent, write)

    def read(self, id: str = "", offset: Annotated[int, Field(ge=0)] = 0) -> str:
        """One memory whole, by id or key, with its history and neighbours; or a conversation, by its id. With no id,
        lists the latest conversations."""
        if not id.strip():
            found = self._agent.review.conversations(limit=min(offset, 900) + _LISTED + 1)
            return replies.of_conversations(found, offset, _LISTED)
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
        alone: bool = False,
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
        plan = self._agent.erasure.plan(**{name: value for name, value in given.items() if value}, alone=alone)
        if not plan.targets:
            raise stet.NotFoundError(replies.of_empty_plan(plan))
        return replies.of_plan(plan, self._previews.keep(plan))
