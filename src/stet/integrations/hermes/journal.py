"""Stores what one Hermes agent writes: its turns, the facts in them, and copies of its own memory's entries."""

import logging
import re
import secrets
import threading
from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime
from typing import Any

from stet.errors import NotFoundError, StetError
from stet.ingest.readers.transcript_reader import pieces
from stet.ingest.source_records import SourceRecord
from stet.integrations.hermes.settings import Settings
from stet.integrations.hermes.waiting import Waiting
from stet.llm import deriving
from stet.llm.calling import LLMCall, Model
from stet.memory import Memory
from stet.model.records import Record, Role
from stet.text.host_markup import unwrapped
from stet.text.overlap import telling_terms

SOURCE, _MIRROR = "hermes:chat", "hermes:memory"
_UNSTORABLE = re.compile("[\0\ud800-\udfff]")
_PATIENCE = 25.0  # seconds for each of the model's replies. Hermes ends its process 30 s after the user leaves
_RETOLD_AT_ONCE, _RETOLD_LATER = 0.2, 0.6  # shares of a memory's words
_log = logging.getLogger("stet.hermes")


@dataclass(eq=False)
class Turn:
    """A message of the user's that is being answered."""

    conversation: str
    message: str
    """As the model gets it, which may be with a skill's text."""
    text: str = ""
    """The user's own part of it, once Hermes has told."""
    at: datetime = field(default_factory=datetime.now)
    shown: set[str] = field(default_factory=set)
    """The ids of the memories that the model has been given for it."""
    earlier: Collection[str] = ()
    """And of the latest that it had in its context already."""
    is_kept: bool = True
    """Not if it asks to forget: it would store the very words again."""
    stored: list[str] = field(default_factory=list)
    """The ids under which it was stored when it was typed."""


class Journal:
    """Makes the writes of one Hermes agent, and holds the turns that the store has yet to take."""

    def __init__(self, mem: Memory, settings: Settings, llm_call: LLMCall, waiting: Waiting) -> None:
        self._mem, self._agent, self._settings, self._llm_call = mem, mem.for_agent(), settings, llm_call
        self._waiting, self._has_caught_up = waiting, False
        self._lock = threading.RLock()
        self._unsent: list[dict[str, Any]] = []
        self._unread: dict[str, dict[str, None]] = {}
        """By conversation, the ids of the turns that have not been searched for facts."""

    def record_prompt(self, turn: Turn) -> None:
        """Store a message as it is typed. Hermes never hands over a turn that is interrupted or killed."""
        with self._lock:
            try:
                turn.stored = self.record(turn, "")[-1:] if unwrapped(turn.text) else []
            except StetError as error:
                _log.warning("A message waits to be stored. %s", error)

    def withdraw(self, turn: Turn) -> None:
        """Keep nothing of a turn that asks to forget, unless something was remembered from it."""
        with self._lock:
            turn.is_kept = False
            self._unsent = [fields for fields in self._unsent if fields["at"] != turn.at]
            if stored := [record.id for record in self._read(turn.stored)]:
                plan = self._mem.erasure.plan(ids=stored)
                if len(plan.targets) == len(stored):
                    self._mem.erasure.apply(plan)

    def record(self, turn: Turn, reply: str) -> list[str]:
        """Store a turn and return its ids. What a busy store did not take goes in with the next turn."""
        said = _fields(turn, turn.text, "user") + _fields(turn, reply, "assistant")
        with self._lock:
            if not turn.is_kept:
                return []
            self._unsent += [fields for fields in said if fields not in self._unsent]
            has_reply = bool(said) and said[-1]["role"] == "assistant"
            recited = self._recited(turn, reply) if has_reply else []
            if recited:
                said[-1]["meta"] = {"recites": recited}
            return self._send()

    def sources(self, turn: Turn | None) -> list[str]:
        """Store the user's message now, and return its id in a list.

        What is remembered during the turn derives from it, and Hermes hands a turn over only when it has ended.
        """
        return self.record(turn, "")[-1:] if turn and unwrapped(turn.text) else []

    def keep_facts(self) -> None:
        """Store the turns that wait, and then keep the lasting facts of each conversation that has enough turns."""
        with self._lock:
            try:
                self._send()
            except StetError:  # there may be no next turn
                self._waiting.put(self._unsent)
                self._unsent, self._has_caught_up = [], False
                raise
            due = {name: turns for name in self._unread if (turns := self._due(name))}
            for name in due:
                del self._unread[name]
        for turns in due.values():
            if self._settings.extraction == "llm":
                derived = deriving.derive(self._mem, Model(self._llm_call, _PATIENCE), deriving.EXTRACTION, turns)
                if not derived.degraded:
                    continue
                _log.info("Keeping the user's own sentences instead. %s", derived.degraded)
            if self._settings.extraction != "off":
                self._mem.review.notice([turn.id for turn in turns if turn.role == "user"])

    def mirror(self, action: str, target: str, content: str, old_text: str, turn: Turn | None) -> None:
        """Add, replace or remove the copy of an entry in Hermes's own memory.

        Hermes names an entry by any part of its text, so each copy has a key, which makes a replacement certain.
        """
        old = self._entry(target, old_text or content) if action != "add" else None
        if action != "remove":
            key = old.key if old else f"hermes-{secrets.token_hex(4)}"
            self._agent.remember(
                content, key=key, source=_MIRROR, tags=[f"hermes-{target}"], derived_from=self.sources(turn)
            )
        elif old:
            plan = self._agent.erasure.plan(ids=[old.id])
            if all(record.source == _MIRROR for record in plan.targets):  # what it corrected would go unpreviewed
                self._agent.erasure.apply(plan)

    def _send(self) -> list[str]:
        writes = self._mem.add(self._unsent) if self._unsent else []
        for fields, write in zip(self._unsent, writes, strict=True):
            self._unread.setdefault(fields["conversation"], {}).update({write.id: None} if write.id else {})
        self._unsent = []
        if not self._has_caught_up:
            with suppress(StetError, OSError):  # it goes on waiting
                self._waiting.store()
                self._has_caught_up = True
        return [write.id for write in writes if write.id]

    def _recited(self, turn: Turn, reply: str) -> list[str]:
        """Return the ids of the memories whose words the reply repeats, so that forgetting them can find it."""
        news = telling_terms(reply) - telling_terms(turn.text)
        return [
            record.id
            for record in self._read({*turn.shown, *turn.earlier})
            if record.role != "assistant" and (terms := telling_terms(record.text))
            if len(terms & news) >= len(terms) * (_RETOLD_AT_ONCE if record.id in turn.shown else _RETOLD_LATER)
        ]

    def _due(self, conversation: str) -> list[Record]:
        """Return the turns to search for facts, or none while there are too few.

        A resumed conversation counts its earlier turns, and brings them along if they were too few to be read.
        """
        turns, least = self._read(self._unread[conversation]), self._settings.min_turns
        before = self._mem.review.read(turns[0].id, around=2 * least).before if turns else []
        if (earlier := _count_of_users(before)) >= least:
            return turns
        return before + turns if earlier + _count_of_users(turns) >= least else []

    def _read(self, ids: Iterable[str]) -> list[Record]:
        """Return the memories with these ids, without any that have been erased."""
        found = []
        for id in list(ids):
            with suppress(NotFoundError):
                found.append(self._mem.review.read(id, around=0).memory)
        return found

    def _entry(self, target: str, part: str) -> Record | None:
        part = part.strip()
        if not part:
            return None
        entries = self._mem.review.browse(source=_MIRROR, tags=[f"hermes-{target}"], limit=500).memories
        return next((entry for entry in entries if part in entry.text), None)


def _fields(turn: Turn, text: str, role: Role) -> list[dict[str, Any]]:
    """Return one side of a turn as `Memory.add` takes it. It has the turn's time, so storing it twice is harmless."""
    text = _UNSTORABLE.sub("\ufffd", unwrapped(text))
    item = SourceRecord(
        text=text, role=role, at=turn.at, conversation=turn.conversation, source=SOURCE, tags=("hermes",)
    )
    return [piece.fields() for piece in pieces(item)] if text.strip() else []


def _count_of_users(turns: Iterable[Record]) -> int:
    return sum(turn.role == "user" for turn in turns)
