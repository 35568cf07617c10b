"""The rules that the guard holds an action against: all of them, and not the best of a search."""

from collections.abc import Callable, Mapping

import numpy as np

from stet.engine import lineage
from stet.engine.transaction import Snapshot
from stet.model.queries import Selection
from stet.model.records import GLOBAL, RULE_KINDS, Form, Record
from stet.rules import applicability, deeds, durable, prohibitions
from stet.rules.prohibitions import Action
from stet.search.arrays import Mask
from stet.search.segments import FORM, KIND, ROLE, STATUS
from stet.search.visibility import among

_RECENT = 500  # these are read whatever their words
_RULE_CODES = [KIND[kind] for kind in RULE_KINDS]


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
    found = _with_prohibitions(state, prohibitive(state, action))
    return [rule for rule in found if not applicability.differing(rule.binding, environment)]


def lasting_rules(state: Snapshot, action: Action) -> list[Record]:
    """The same in any environment, but of turns only those that lay a rule down, as "don't commit yet" does not."""
    index = state.index
    wanted = _eligible(state) & ((index["form"] == FORM["statement"]) | among(index["kind"], _RULE_CODES))
    wanted &= _recent(index["form"] == FORM["statement"], wanted, _RECENT // 10) | _sharing_a_word(state, action)
    return _with_prohibitions(state, _those(state, wanted, _lays_down))


def prohibitive(state: Snapshot, action: Action) -> list[int]:
    """The statements and turns that forbid something, and could be about this."""
    eligible = _eligible(state)
    wanted = among(state.index["kind"], _RULE_CODES) | _sharing_a_word(state, action)
    wanted[np.flatnonzero(eligible)[-_RECENT:]] = True
    return _those(state, eligible & wanted, _forbids)


def _with_prohibitions(state: Snapshot, numbers: list[int]) -> list[Record]:
    stated = state.select(numbers=numbers, scopes=_scopes(state)) if numbers else []
    return in_force(state, "prohibition") + [rule for rule in reversed(stated) if _stands(state, rule)]


def _those(state: Snapshot, wanted: Mask, test: Callable[[Record], bool]) -> list[int]:
    """Each is read once in a process."""
    verdicts: dict[int, bool] = state.memo.setdefault(test.__name__, {})
    numbers = np.flatnonzero(wanted).tolist()
    if unread := [number for number in numbers if number not in verdicts]:
        verdicts |= {record.number: test(record) for record in state.reader.records(Selection(numbers=unread))}
    return [number for number in numbers if verdicts.get(number)]


def _forbids(record: Record) -> bool:
    return prohibitions.is_prohibitive(record.text)


def _lays_down(record: Record) -> bool:
    if record.form == "statement":
        return _forbids(record)
    return _forbids(record) and any(map(prohibitions.is_prohibitive, durable.statements(record.text)))


def _eligible(state: Snapshot) -> Mask:
    index = state.index
    is_said = (index["form"] == FORM["turn"]) & (index["role"] == ROLE["user"])
    is_here = among(index["scope"], _scopes(state)) & (index["status"] != STATUS["erased"])
    eligible: Mask = (is_said | (index["form"] == FORM["statement"])) & is_here
    return eligible


def _recent(one: Mask, other: Mask, count: int) -> Mask:
    recent = np.zeros(len(one), bool)
    recent[np.flatnonzero(one & other)[-count:]] = True
    return recent


def _sharing_a_word(state: Snapshot, action: Action) -> Mask:
    """To bear on an action, a rule must share a word with it, or a synonym. The index knows nearly all such."""
    index, sharing = state.index, np.zeros(len(state.index), bool)
    for text in (action.text, deeds.spellings(action.said)):
        for matches in index.find(index.terms(text)):
            sharing[matches.numbers] = True
    return sharing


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
