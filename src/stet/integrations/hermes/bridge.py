"""Connects one Hermes agent to the memory.

Hermes calls in from its main thread, a worker, and a thread for each recall.
"""

import threading
import time
from collections import deque
from collections.abc import Mapping
from typing import Any

from stet import display
from stet.integrations import scoped
from stet.integrations.hermes.journal import Journal, Turn
from stet.integrations.hermes.prefetch import attached
from stet.integrations.hermes.settings import Settings
from stet.integrations.hermes.tools import Tools
from stet.integrations.hermes.waiting import Waiting
from stet.llm.calling import LLMCall
from stet.model import checks
from stet.model.embedding import LOADING
from stet.text.host_markup import unwrapped

_WARM_UP, _GLANCE = 5.0, 0.05  # seconds. Hermes waits eight for a recall
_MOST_OPEN, _MOST_EARLIER = 8, 40


class Bridge:
    """The state of one Hermes agent's memory: its open turns, and what its model has been shown."""

    def __init__(self, settings: Settings, session_id: str, caller: Mapping[str, Any], llm_call: LLMCall) -> None:
        """Open the memory of the agent's user or chat. `caller` is what Hermes gives to `initialize`."""
        names = settings.scope(session_id, caller)
        self._mem = scoped(settings.open(caller["hermes_home"]), *names)
        self._settings = settings
        is_primary = caller.get("agent_context", "primary") == "primary"
        tenant = self._mem.upkeep.status().tenant if names else None
        waiting = Waiting(self._mem, settings.location(caller["hermes_home"]), tenant, settings.project)
        self._journal = Journal(self._mem, settings, llm_call, waiting) if is_primary else None
        self._tools = Tools(self._mem, settings, self._journal)
        self._session_id, self._continued = session_id, dict[str, str]()
        self._turn: Turn | None = None
        self._open: deque[Turn] = deque(maxlen=_MOST_OPEN)
        """Begun and not handed over. The worker may be some turns behind, and never gets an interrupted one."""
        self._known: list[str] = []
        """The ids of what is in the model's context already."""
        self._warm_by: float | None = None

    def begin_turn(self, message: str) -> Turn:
        """Note that a message is being answered, and return its turn."""
        self._turn = turn = Turn(self._conversation(), message)
        self._open.append(turn)
        return turn

    def prefetch(self, query: str) -> str:
        """Return the memories to attach to the user's message, as text, and store the message in the background."""
        turn = self._turn if self._turn and not self._turn.text else self.begin_turn(query)
        turn.text = query
        if not (prompt := unwrapped(query)[: checks.LONGEST_QUERY].encode(errors="replace").decode()):
            return ""
        self._await_model()
        found = attached(self._mem, prompt, self._settings, set(self._known))
        self._known.extend(found.ids)
        turn.shown.update(found.ids)
        if self._journal:  # only now, or it would be recalled itself; and aside, since the store may be busy
            threading.Thread(target=self._journal.record_prompt, args=(turn,), name="stet-prompt").start()
        return found.text and display.as_data(found.text)

    def call(self, tool: str, arguments: dict[str, Any]) -> str:
        """Run one of the tools within the present turn, and return its reply."""
        self._await_model()
        return self._tools.call(tool, arguments, self._turn)

    def end_turn(self, said: str, reply: str, session_id: str = "") -> None:
        """Store a finished turn: what the user said, and the reply."""
        begun = (t for t in reversed(list(self._open)) if said in (t.text, t.message) or not (t.text or t.message))
        if turn := next(begun, None):
            self._open.remove(turn)
        turn = turn or Turn(self._conversation(session_id), said)
        turn.text = said
        if turn is self._turn:
            self._turn = None
        if self._journal:
            turn.earlier = self._known[-_MOST_EARLIER:]
            self._known.extend(self._journal.record(turn, reply))

    def mirror(self, action: str, target: str, content: str, old_text: str) -> None:
        """Copy a change to Hermes's own memory into the store, unless this agent may only read."""
        if self._journal:
            self._journal.mirror(action, target, content, old_text, self._turn)

    def keep_facts(self) -> None:
        """Keep the lasting facts of the turns so far, unless this agent may only read."""
        if self._journal:
            self._journal.keep_facts()

    def switch(self, session_id: str, *, is_continued: bool) -> None:
        """Go on under a new session id, with an empty context.

        After a compression, it is still the same conversation.
        """
        if is_continued:
            self._continued[session_id] = self._conversation()
        self._session_id, self._known = session_id, []

    def _conversation(self, session_id: str = "") -> str:
        session_id = session_id or self._session_id
        return self._continued.get(session_id, session_id) or "hermes"

    def _await_model(self) -> None:
        """Wait a few seconds for the model to load, once.

        A one-shot run has only its first turn, which would be answered by keyword.
        """
        if self._warm_by is None:
            self._warm_by = time.monotonic() + _WARM_UP
        while time.monotonic() < self._warm_by and self._is_warming():
            time.sleep(_GLANCE)
        self._warm_by = 0.0

    def _is_warming(self) -> bool:
        trouble = self._mem.recall("anything", limit=1, mode=self._settings.mode).degraded
        return trouble is not None and (LOADING in trouble or "no vector yet" in trouble)
