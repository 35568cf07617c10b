"""Reading from the audit chain which memories were pinned, closed or in conflict at an earlier time."""

from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import Any

from stet.engine.core.transaction import Snapshot
from stet.model.records import Link, Record


class Past:
    """The states and conflicts of one earlier moment. The index knows only each record's status then."""

    def __init__(self, state: Snapshot, moment: datetime) -> None:
        self._state, self._moment = state, moment

    def marked(self, record: Record) -> Record:
        """Return the record, pinned and done as it was then."""
        was = self.states.get(record.number)
        return replace(record, pinned=was["pinned"], closed=was["closed"]) if was else record

    @cached_property
    def states(self) -> dict[int, dict[str, Any]]:
        """Return the state then of each record that has changed since. One that was stored later has its first."""
        states = {}
        for number, history in self._state.histories().items():
            if history[-1][0] > self._moment:
                earlier = [state for known_at, state in history if known_at <= self._moment]
                states[number] = earlier[-1] if earlier else history[0][1]
        return states

    @cached_property
    def settled_since(self) -> list[Link]:
        """Return the conflicts that a person has settled since."""
        links = set()
        for entry in self._state.reader.entries(ops=["unlink"]):
            details = entry.details
            if entry.at > self._moment and details["relation"] == "conflicts":
                links.add(Link(entry.number or 0, "conflicts", details["target"], details["reason"]))
        return sorted(links, key=lambda link: (link.source, link.target))
