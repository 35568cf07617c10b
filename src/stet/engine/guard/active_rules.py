"""Finding the rules that the guard checks an action against: all of them, and not the best of a search."""

from collections.abc import Callable, Mapping
from functools import partial, reduce

import numpy as np

from stet.engine.core.transaction import Snapshot
from stet.engine.corrections import versioning
from stet.model.governance import ApprovalTerms
from stet.model.queries import Selection
from stet.model.reasons import FROM_A_TURN
from stet.model.records import GLOBAL, RULE_KINDS, Form, Record
from stet.rules.guard import action_terms, applicability, plain_rules
from stet.rules.guard.plain_rules import Action
from stet.rules.guard.typed_bans import standing_bans
from stet.search.indexing.arrays import Mask
from stet.text import lexicon

_RECENT = 500  # these are read whatever their words
_MANY, _GLANCED_AT = 1500, 30


def in_force(state: Snapshot, form: Form) -> list[Record]:
    """Return the live approvals, or the live prohibitions.

    An approval holds only in the scope that it was given in, unless it was given for everywhere.
    """
    found = state.select(forms=[form], statuses=["current"], scopes=_scopes(state))
    return [
        record
        for record in found
        if not (record.closed or record.has_expired(state.now))
        and (form == "prohibition" or record.scope in state.scope.own or ApprovalTerms.of(record).everywhere)
    ]


def rules(state: Snapshot, action: Action, environment: Mapping[str, str]) -> list[Record]:
    """Return the rules to check an action against. The caller decides which of them apply to it.

    Every live prohibition comes first, then the statements and the user's turns that could forbid the action.
    A rule that is bound to another environment is left out. If the environment is unknown, the rule is kept.
    """
    found = _with_prohibitions(state, prohibitive(state, action))
    return [rule for rule in found if not applicability.differing(rule.binding, environment)]


def lasting_rules(state: Snapshot, action: Action) -> list[Record]:
    """Return each prohibition, and the latest statements and turns that set a rule, in any environment.

    This is the quick look.

    "Don't commit yet" sets none.
    """
    index = state.index
    likely = _eligible(state) & _cued(state) & _sharing_a_word(state, action)
    stated = np.flatnonzero(likely & index.where(form="statement"))[-_RECENT:]
    said = np.flatnonzero(likely & index.where(form="turn", kind="constraint"))
    turns = _without_statements(state, said[-_GLANCED_AT:].tolist())
    return _with_prohibitions(state, _those(state, [*turns, *stated.tolist()], _lays_down))


def _without_statements(state: Snapshot, turns: list[int]) -> list[int]:
    """Return the turns in which nothing was noticed. For the others their statements speak, unless they are dropped."""
    spoken_for = {link.target for link in state.reader.links(turns, "derives") if link.reason in FROM_A_TURN}
    return [number for number in turns if number not in spoken_for]


def prohibitive(state: Snapshot, action: Action) -> list[int]:
    """Return the numbers of the statements and turns that forbid something, and could be about this action."""
    index, eligible = state.index, _eligible(state)
    sharing = _sharing_a_word(state, action)
    wanted = eligible & (index.where(kind=RULE_KINDS) | sharing)
    if np.count_nonzero(wanted) > _MANY:  # the index picks from the turns, which would take seconds to read
        wanted &= index.where(form="statement") | (_cued(state) & (sharing | index.where(kind="constraint")))
    wanted[np.flatnonzero(eligible)[-_RECENT:]] = True
    return _those(state, np.flatnonzero(wanted).tolist(), _forbids)


def _with_prohibitions(state: Snapshot, numbers: list[int]) -> list[Record]:
    """Return the live prohibitions, and then those of these records that still stand, newest first."""
    stated = state.select(numbers=numbers, scopes=_scopes(state)) if numbers else []
    return in_force(state, "prohibition") + [rule for rule in reversed(stated) if _stands(state, rule)]


def _those(state: Snapshot, numbers: list[int], test: Callable[[Record], bool]) -> list[int]:
    """Return those of the records that pass a test. Each is read and tested once in a process."""
    verdicts: dict[int, bool] = state.memo.setdefault(test.__name__, {})
    if unread := [number for number in numbers if number not in verdicts]:
        verdicts |= {record.number: test(record) for record in state.reader.records(Selection(numbers=unread))}
    return [number for number in numbers if verdicts.get(number)]


def _forbids(record: Record) -> bool:
    """Tell whether a record's text forbids anything."""
    return plain_rules.is_prohibitive(record.text)


def _lays_down(record: Record) -> bool:
    """Tell whether a record forbids something for good, and not just for the moment."""
    if record.form == "statement":
        return _forbids(record)
    return _forbids(record) and bool(standing_bans(record.text))


def _eligible(state: Snapshot) -> Mask:
    """Return the mask of the statements and the user's turns that could be a rule here."""
    index = state.index
    is_said = index.where(form="turn", role="user")
    is_here = index.where(scopes=_scopes(state)) & index.unerased()
    eligible: Mask = (is_said | index.where(form="statement")) & is_here
    return eligible


def _cued(state: Snapshot) -> Mask:
    """Return the mask of the records that have a word with which one forbids.

    A few new ones are simply taken to have one.
    """
    index = state.index
    known: Mask = state.memo.get("cued", np.zeros(0, bool))
    if len(known) and len(index) - len(known) < _RECENT:
        return np.concatenate([known, np.ones(len(index) - len(known), bool)])
    cued = np.zeros(len(index), bool)
    for cue in lexicon.load("actions")["cues"]["indexed"].split():
        holders = (matches.numbers for word in cue.split("+") for matches in index.find(index.terms(word)[:1]))
        cued[reduce(partial(np.intersect1d, assume_unique=True), holders)] = True
    state.memo["cued"] = cued
    return cued


def _sharing_a_word(state: Snapshot, action: Action) -> Mask:
    """Return the mask of the records that share a word or a synonym with an action.

    A rule must, to apply to it, and the index knows nearly all such.
    """
    index, sharing = state.index, np.zeros(len(state.index), bool)
    for text in (action.text, action_terms.spellings(action.said)):
        for matches in index.find(index.terms(text)):
            sharing[matches.numbers] = True
    return sharing


def _stands(state: Snapshot, rule: Record) -> bool:
    """Tell whether a rule still binds.

    What the user laid down stands until the user says otherwise, whatever an agent has stored over it.
    """
    if rule.has_expired(state.now):
        return False
    if rule.status == "current" or rule.provenance != "user":
        return rule.status == "current"
    numbers = {*state.reader.lineage(rule.number, later=True), versioning.current_version(state, rule)}
    later = state.fetch(number for number in numbers if number is not None).values()
    if any(record.is_noticed for record in later):  # it was only ever a guess, and its noticed version speaks for it
        return False
    return bool(later) and all(record.provenance != "user" or record.channel == "agent" for record in later)


def _scopes(state: Snapshot) -> tuple[int, ...]:
    """Return the scopes whose rules hold here. Switching a project off lifts none of its rules."""
    return (*state.scope.own, GLOBAL)
