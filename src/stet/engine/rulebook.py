"""The rules that the guard holds an action against: all of them, and not the best of a search."""

from collections.abc import Mapping

import numpy as np

from stet.engine import lineage
from stet.engine.transaction import Snapshot
from stet.model.queries import Selection
from stet.model.records import GLOBAL, RULE_KINDS, Form, Record
from stet.rules import applicability, deeds, prohibitions
from stet.rules.prohibitions import Action
from stet.search.arrays import Numbers
from stet.search.segments import FORM, KIND, ROLE, STATUS
from stet.search.visibility import among

_RECENT = 500  # these are read whatever their words


def in_force(state: Snapshot, form: Form) -> list[Record]:
    """An approval holds only in the scope that it was given in, unless it was given for everywhere."""
    found = state.select(forms=[form], statuses=["current"], scopes=_scopes(state))
    return [
        record
        for record in found
        if not (record.closed or record.has_expired(state.now))
        and (form == "prohibition" or record.scope in state.scope.own or record.meta.get("everywhere"))
    ]


def rules(state: Snapshot, action: Action, environment: Mapping[str, str]) -> list[Record]:
    """Prohibitions, then statements and the user's turns that forbid. Where the environment is unknown, they hold."""
    stated = state.select(numbers=prohibitive(state, action), scopes=_scopes(state))
    found = in_force(state, "prohibition") + [rule for rule in reversed(stated) if _stands(state, rule)]
    return [rule for rule in found if not applicability.differing(rule.binding, environment)]


def prohibitive(state: Snapshot, action: Action) -> list[int]:
    """The statements and turns that forbid something, and could be about this. Each is read once in a process."""
    verdicts: dict[int, bool] = state.memo.setdefault("prohibitive", {})
    numbers = _candidates(state, action).tolist()
    if unread := [number for number in numbers if number not in verdicts]:
        for record in state.reader.records(Selection(numbers=unread)):
            verdicts[record.number] = prohibitions.is_prohibitive(record.text)
    return [number for number in numbers if verdicts.get(number)]


def _candidates(state: Snapshot, action: Action) -> Numbers:
    """To bear on an action, a rule must share a word with it, or a synonym. The index knows nearly all such."""
    index = state.index
    is_said = (index["form"] == FORM["turn"]) & (index["role"] == ROLE["user"])
    is_here = among(index["scope"], _scopes(state)) & (index["status"] != STATUS["erased"])
    eligible = (is_said | (index["form"] == FORM["statement"])) & is_here
    wanted = among(index["kind"], [KIND[kind] for kind in RULE_KINDS])
    wanted[np.flatnonzero(eligible)[-_RECENT:]] = True
    for text in (action.text, deeds.spellings(action.said)):
        for matches in index.find(index.terms(text)):
            wanted[matches.numbers] = True
    return np.flatnonzero(eligible & wanted)


def _stands(state: Snapshot, rule: Record) -> bool:
    """What the user laid down stands until the user says otherwise, whatever an agent has stored over it."""
    if rule.has_expired(state.now):
        return False
    if rule.status == "current" or rule.provenance != "user":
        return rule.status == "current"
    numbers = {*state.reader.lineage(rule.number, later=True), lineage.holding(state, rule)}
    later = state.fetch(number for number in numbers if number is not None).values()
    return bool(later) and all(record.provenance != "user" for record in later)


def _scopes(state: Snapshot) -> tuple[int, ...]:
    """Switching a project off lifts none of its rules."""
    return (*state.scope.own, GLOBAL)
