"""The rules that the guard holds an action against: all of them, and not the best of a search."""

from collections.abc import Mapping

import numpy as np

from stet.engine import lineage
from stet.engine.transaction import Snapshot
from stet.model.queries import Selection
from stet.model.records import GLOBAL, Form, Record
from stet.rules import applicability, prohibitions
from stet.search.segments import FORM, ROLE, STATUS
from stet.search.visibility import among


def in_force(state: Snapshot, form: Form) -> list[Record]:
    """An approval holds only in the scope that it was given in, unless it was given for everywhere."""
    found = state.select(forms=[form], statuses=["current"], scopes=_scopes(state))
    return [
        record
        for record in found
        if not (record.closed or record.has_expired(state.now))
        and (form == "prohibition" or record.scope in state.scope.own or record.meta.get("everywhere"))
    ]


def rules(state: Snapshot, environment: Mapping[str, str]) -> list[Record]:
    """Prohibitions, then statements and the user's turns that forbid. Where the environment is unknown, they hold."""
    stated = state.select(numbers=_prohibitive(state), scopes=_scopes(state))
    found = in_force(state, "prohibition") + [rule for rule in reversed(stated) if _stands(state, rule)]
    return [rule for rule in found if not applicability.differing(rule.binding, environment)]


def _prohibitive(state: Snapshot) -> list[int]:
    """Each text is read once in a process."""
    index = state.index
    is_read, found = state.memo.setdefault("prohibitive", (set(), []))
    is_said = (index["form"] == FORM["turn"]) & (index["role"] == ROLE["user"])
    wanted = (is_said | (index["form"] == FORM["statement"])) & among(index["scope"], _scopes(state))
    unread = set(np.flatnonzero(wanted & (index["status"] != STATUS["erased"])).tolist()) - is_read
    if unread:
        found += [
            r.number for r in state.reader.records(Selection(numbers=unread)) if prohibitions.is_prohibitive(r.text)
        ]
        is_read |= unread
    return list(found)


def _stands(state: Snapshot, rule: Record) -> bool:
    """What the user laid down stands until the user says otherwise, whatever an agent has stored over it."""
    if rule.has_expired(state.now):
        return False
    if rule.status == "current" or rule.provenance != "user":
        return rule.status == "current"
    later = state.fetch(state.reader.lineage(rule.number, later=True)).values()
    is_overruled = any(record.provenance == "user" for record in (*later, *_holder(state, rule)))
    return bool(later) and not is_overruled


def _holder(state: Snapshot, rule: Record) -> list[Record]:
    number = lineage.holding(state, rule)
    return [] if number is None else list(state.fetch([number]).values())


def _scopes(state: Snapshot) -> tuple[int, ...]:
    """Switching a project off lifts none of its rules."""
    return (*state.scope.own, GLOBAL)
