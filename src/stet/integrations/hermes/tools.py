"""Implements Hermes's four tools. They run on the agent's channel, so no argument can speak as the user."""

import inspect
from collections.abc import Callable, Iterable, Iterator
from typing import Any, get_args

from stet import display
from stet.errors import InvalidInputError, NotFoundError, NotPermittedError
from stet.integrations.hermes.journal import SOURCE, Journal, Turn
from stet.integrations.hermes.settings import Settings
from stet.mcp import replies
from stet.memory import Memory
from stet.model import checks
from stet.model.governance import ErasurePlan
from stet.model.queries import Mode
from stet.model.reasons import Seen
from stet.model.records import Kind, Record
from stet.rules.guard.plain_rules import is_prohibitive

_MOST_TRACED = 60  # a larger plan cannot be previewed anyway
_A_SOURCE, _SOURCES = 300, 4000  # tokens of each, and bytes of all
_TEXT, _WHOLE = {"type": "string"}, {"type": "integer"}


def _schema(name: str, description: str, required: list[str], **properties: dict[str, Any]) -> dict[str, Any]:
    parameters = {"type": "object", "properties": properties, "required": required}
    return {"name": name, "description": description, "parameters": parameters}


def schemas() -> list[dict[str, Any]]:
    """Return the name, description and JSON schema of each tool."""
    return [
        _schema(
            "stet_recall",
            "Search long-term memory. Returns the stored words, dated, with corrections first. mode is hybrid, vector "
            "(by meaning) or keyword (exact words).",
            ["query"], query=_TEXT, mode=_TEXT | {"enum": list(get_args(Mode))}, limit=_WHOLE, offset=_WHOLE,
        ),
        _schema(
            "stet_remember",
            "Store one self-contained statement. Whole sentences copied exactly from the user's message count as the "
            "user's word. replaces takes the ids that it ends; so does a shared key, such as favourite-drink. reaffirm "
            "goes back to a corrected value.",
            ["text"], text=_TEXT, kind=_TEXT | {"enum": list(get_args(Kind))}, key=_TEXT, reaffirm={"type": "boolean"},
            replaces={"type": "array", "items": _TEXT},
        ),
        _schema(
            "stet_read",
            "One memory whole, by id or key, with its history and the turns that it came from.",
            ["id"], id=_TEXT, offset=_WHOLE,
        ),
        _schema(
            "stet_forget",
            "Erase memories and the turns that they came from, for good, when the user asks. First call it with ids, "
            "literal text (containing) or a meaning (matching), for a preview. Then call it with that preview's "
            "confirm code.",
            [], ids={"type": "array", "items": _TEXT}, containing=_TEXT, matching=_TEXT, confirm=_TEXT,
        ),
    ]  # fmt: skip


class Tools:
    """Runs the tools for one Hermes agent."""

    def __init__(self, mem: Memory, settings: Settings, journal: Journal | None) -> None:
        """Set the tools up. Without a journal they only read."""
        self._person, self._agent, self._settings, self._journal = mem, mem.for_agent(), settings, journal
        self._previews = replies.Previews()

    def call(self, name: str, arguments: dict[str, Any], turn: Turn | None) -> str:
        """Run a tool by its name, and return its reply.

        Models send null or "" for what they mean to leave out, and numbers as text.
        """
        tools: dict[str, Callable[..., str]] = {
            "stet_recall": self._recall, "stet_remember": self._remember, "stet_read": self._read,
            "stet_forget": self._forget,
        }  # fmt: skip
        if name not in tools:
            raise InvalidInputError(f"There is no tool {name!r}. Use any of: {', '.join(tools)}.")
        given = {key: value for key, value in arguments.items() if value not in (None, "", [])}
        given |= {key: int(given[key]) for key in ("limit", "offset") if str(given.get(key)).isdecimal()}
        try:
            inspect.signature(tools[name]).bind(turn, **given)
        except TypeError as error:
            raise InvalidInputError(f"The arguments do not fit ({str(error)[:100]}). See the tool's schema.") from None
        return tools[name](turn, **given)

    def _recall(
        self, turn: Turn | None, /, query: str, mode: Mode | None = None, limit: int | None = None, offset: int = 0
    ) -> str:
        limit = checks.whole(self._settings.top_k if limit is None else limit, "limit", 1, 50)
        end = checks.whole(offset, "offset", 0, 900) + limit
        hits = self._agent.recall(query, limit=end + 1, mode=mode or self._settings.mode)
        _note(turn, hits[offset:end])
        return replies.of_hits(hits, offset, limit)

    def _remember(
        self,
        turn: Turn | None,
        /,
        text: str,
        kind: Kind | None = None,
        key: str | None = None,
        reaffirm: bool = False,
        replaces: Iterable[str] = (),
    ) -> str:
        sources = self._writer().sources(turn)
        write = self._agent.review.quote(
            text,
            replaces=replaces,
            scope="project",
            kind=kind,
            key=key,
            reaffirm=reaffirm is True,
            source=SOURCE,
            derived_from=sources,
        )
        return replies.of_remembered(self._agent, write)

    def _read(self, turn: Turn | None, /, id: str, offset: int = 0) -> str:
        reading = self._agent.review.read(id)
        sources = [link.memory for link in reading.links if link.relation == Seen.DERIVED_FROM]
        _note(turn, [reading.memory, *sources])
        whole = replies.of_reading(reading, checks.whole(offset, "offset", 0, checks.LONGEST_TEXT))
        quoted, _ = replies.bounded((display.line(source, _A_SOURCE) for source in sources), _SOURCES)
        return f"{whole}\nIt came from:\n{quoted}" if quoted and not offset else whole

    def _forget(
        self,
        turn: Turn | None,
        /,
        ids: list[str] | None = None,
        containing: str | None = None,
        matching: str | None = None,
        confirm: str | None = None,
    ) -> str:
        journal = self._writer()
        if turn:
            journal.withdraw(turn)
        if confirm:
            return self._confirm(str(confirm), turn)
        plan = self._agent.erasure.plan(ids=ids or (), containing=containing, matching=matching)
        if not plan.targets:
            raise NotFoundError(replies.of_empty_plan(plan))
        plan = self._with_its_turns(plan)
        return replies.of_plan(plan, self._previews.keep(plan), tool="stet_forget")

    def _confirm(self, code: str, turn: Turn | None) -> str:
        """Apply the erasure that a code confirms.

        What was said in a chat can be forgotten in one, but to lift any other rule the user must type the code.
        """
        if (plan := self._previews.take(code)) is None:
            raise NotFoundError("That preview was not found, and nothing was erased. Call stet_forget without confirm.")
        is_allowed = (turn and code in turn.text) or all(map(_is_the_chats_own, plan.targets))
        try:
            receipt = (self._person if is_allowed else self._agent).erasure.apply(plan)
        except NotPermittedError:
            raise NotPermittedError(
                "This includes a rule that the user set, so nothing was erased. Ask the user to send the code "
                f"{self._previews.keep(plan)} in a message, and then call stet_forget with it as confirm."
            ) from None
        self._previews.clear()
        return "\n".join(display.of_receipt(receipt))

    def _with_its_turns(self, plan: ErasurePlan) -> ErasurePlan:
        """Return the plan with the turns that its targets came from added, or recall would still find the words."""
        traced: set[str] = set()
        while len(plan.targets) <= _MOST_TRACED:
            new = [record for record in plan.targets if record.id not in traced]
            if not new:
                break
            traced.update(record.id for record in new)
            if turns := {turn.id for record in new for turn in self._turns_of(record)} - traced:
                plan = self._agent.erasure.plan(ids=traced | turns)
        return plan

    def _turns_of(self, record: Record) -> Iterator[Record]:
        """Return the turns that a memory came from, the reply to it, and the replies that retold it."""
        reading = self._agent.review.read(record.id, around=1)
        found = [link.memory for link in reading.links if link.relation == Seen.DERIVED_FROM]
        found += [after for after in reading.after if (record.role, after.role) == ("user", "assistant")]
        found += self._agent.erasure.plan(containing=record.id, source=SOURCE).targets
        return (other for other in found if other.form == "turn")

    def _writer(self) -> Journal:
        if self._journal is None:
            raise NotPermittedError("A background task may only read the memory. Leave this to the main conversation.")
        return self._journal


def _note(turn: Turn | None, shown: Iterable[Record]) -> None:
    if turn:
        turn.shown.update(record.id for record in shown)


def _is_the_chats_own(record: Record) -> bool:
    """Return whether a chat may erase a record with no code from the user.

    It may if that is an agent's word, or was said in a chat and is neither pinned nor a ban.
    """
    is_ours = record.source == SOURCE and not record.pinned and not is_prohibitive(record.text)
    return record.form != "prohibition" and (is_ours or record.provenance != "user")
