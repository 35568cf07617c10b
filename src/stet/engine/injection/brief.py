"""The brief: what someone who resumes the work must know, within a budget."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot
from stet.engine.guard.active_rules import in_force
from stet.engine.injection import handover, salience
from stet.engine.recall import recall
from stet.engine.recall.correction_order import CorrectionOrder
from stet.engine.recall.newer_statements import NewerStatements
from stet.engine.review import views
from stet.engine.sources import rule_selection
from stet.model.orientation import Orientation
from stet.model.queries import Filter
from stet.model.records import RULE_KINDS, Kind
from stet.model.results import Hit
from stet.search.indexing.arrays import Mask
from stet.search.packing import Packer, pack_with_newer
from stet.text.budget import tokens_in

_FORBIDDEN, _RULES = "Forbidden:", "Rules:"
_NOTICED = "Said in passing, and not confirmed:"
_FROM_FILES = "From rule files, each after any later word on it:"
_SECTIONS: dict[str, tuple[Kind, ...]] = {
    _RULES: tuple(RULE_KINDS),
    "Open commitments:": ("commitment",),
    "Decisions:": ("decision",),
    "Known pitfalls:": ("bug", "pattern"),
    "Facts and plans:": ("fact", "entity", "plan", "event", "note"),
}
_LONGEST_LINE, _LONGEST_QUOTATION, _SHORTEST_LINE = 120, 80, 15  # tokens
_HANDOVER_SHARE, _SHARE_WITHOUT_RULES = 0.42, 0.55
_LONGEST_HANDOVER = 400  # tokens
_LONGEST_NOTE, _TINY = 22, 55  # tokens
_MOST_MISSES = 3  # lines in a row that do not fit, after which a section ends
_READ_AT_ONCE, _MOST_PUT_BACK = 16, 200  # records


@dataclass(frozen=True, slots=True, kw_only=True)
class Audience:
    """For whom a brief or an orientation is made."""

    branch: str | None = None
    worktree: str | None = None
    conversation: str | None = None
    """The conversation in hand, which is not quoted to itself."""
    known: frozenset[str] = frozenset()
    """The ids that are in the reader's context already."""
    client: str | None = None
    """The agent whose hooks ask. It is not told the rules that it loads by itself."""
    wants_handover: bool = True


def brief(session: Session, budget: int, reader: Audience) -> Orientation:
    """Return the prohibitions, the confirmed and the noticed statements, and how the last conversation ended."""
    packer = _packer(budget)
    left_out = _add_prohibitions(session, packer, reader.known)
    share = _HANDOVER_SHARE if salience.has_confirmed(session) else _SHARE_WITHOUT_RULES
    ending = _last_ending(session, min(int(packer.left * share), _LONGEST_HANDOVER), reader)
    if reader.known.issuperset(ending.ids):
        ending = Orientation()
    packer.left -= size_of(ending)
    return _completed(session, budget, packer, left_out, ending, reader)


def resumption(session: Session, budget: int, reader: Audience) -> Orientation:
    """Return the answer to "where did I leave off?": the brief, in which the last conversation is served first."""
    packer = _packer(budget)
    ending = _last_ending(session, min(packer.left, _LONGEST_HANDOVER), reader)
    packer.left -= size_of(ending)
    left_out = _add_prohibitions(session, packer, reader.known)
    return _completed(session, budget, packer, left_out, ending, reader)


def _packer(budget: int) -> Packer:
    """Return a packer that keeps room for the count of what is left out, unless the budget is tiny."""
    return Packer(budget - _LONGEST_NOTE if budget > _TINY else budget)


def _last_ending(session: Session, budget: int, reader: Audience) -> Orientation:
    """Return how the last conversation ended where the reader works, or else where the session does."""
    if not reader.wants_handover:
        return Orientation()
    branch, worktree = reader.branch, reader.worktree
    if not branch and not worktree:
        branch, worktree = handover.branch_and_worktree(session)
    return handover.handover(session, branch=branch, worktree=worktree, but_for=reader.conversation, budget=budget)


def _completed(
    session: Session, budget: int, packer: Packer, prohibitions_left_out: int, ending: Orientation, reader: Audience
) -> Orientation:
    """Fill the room that is left with statements, and return the whole."""
    ending_text = ending.text
    if prohibitions_left_out:
        note = f"Prohibitions left out for lack of room: {prohibitions_left_out}. They hold all the same."
    else:
        with session.read() as state:
            rules_left_out = _add_statements(packer, state, reader)
            if ending.ids:
                for told in state.select(ids=packer.ids):
                    ending_text = ending_text.replace(f": {' '.join(told.text.split())} [", ": as quoted above [")
        note = f"Rules left out for lack of room: {rules_left_out}. Recall finds them." if rules_left_out else ""
    text = "\n".join(filter(None, (packer.text(), note, ending_text)))
    if tokens_in(text) > budget:
        text = "\n".join(filter(None, (packer.text(), ending_text)))
    return Orientation("brief", text, tuple(dict.fromkeys((*packer.ids, *ending.ids)))) if text else Orientation()


def _add_prohibitions(session: Session, packer: Packer, known: Collection[str]) -> int:
    """Add the prohibitions, and return how many did not fit."""
    with session.read() as state:
        rules = [rule for rule in in_force(state, "prohibition") if rule.id not in known]
    added = sum(packer.add(rule, _LONGEST_LINE, title=_FORBIDDEN) or packer.has_said(rule) for rule in rules)
    return len(rules) - added


def _add_statements(packer: Packer, state: Snapshot, reader: Audience) -> int:
    """Add the sections, and return how many rules did not fit.

    Rules take all the room that they need. Each later section leaves half to those after it.
    """
    view = recall.view_of(state, Filter())
    order = CorrectionOrder(state, view)
    later_words = NewerStatements(state, view, order)
    confirmed = views.stated(state, view) & ~salience.unconfirmed(state)
    filed = [
        rule
        for rule in rule_selection.current_rules(state)
        if confirmed[rule.number] and not state.index.is_pinned(rule.number)
    ]
    confirmed[[rule.number for rule in filed]] = False
    masks = {title: confirmed & state.index.where(kind=kinds) for title, kinds in _SECTIONS.items()}
    sections: dict[str, Iterable[Hit]] = {
        title: _users_first(state, order, mask) for title, mask in masks.items() if mask.any()
    }
    loaded = rule_selection.loaded_by(state, reader.client)
    # A hook tells a rule for some files when a step touches one of them.
    from_files = [rule.number for rule in filed if rule.number not in loaded and not (reader.client and rule.reach)]
    if from_files:
        own_rules = {title: hits for title, hits in sections.items() if title == _RULES}
        sections = own_rules | {_FROM_FILES: _hits(order, from_files)} | sections
    known = reader.known | rule_selection.ids_of(state, loaded)
    if noticed := salience.most_salient(state, view):
        sections[_NOTICED] = _hits(order, noticed)
    rules_left_out = 0
    for title, hits in sections.items():
        spared = 0 if title in (_RULES, list(sections)[-1]) else packer.left // 2
        dealt_with = _fill(packer, title, hits, later_words, known, spared)
        if title == _RULES and packer.left < _LONGEST_LINE:
            rules_left_out = int(np.count_nonzero(masks[title])) - dealt_with
        elif title == _FROM_FILES:
            rules_left_out += len(from_files) - dealt_with
    return rules_left_out


def _fill(
    packer: Packer, title: str, hits: Iterable[Hit], later_words: NewerStatements, known: Collection[str], spared: int
) -> int:
    """Add hits under a title until only `spared` tokens are left, and return how many the reader then has."""
    dealt_with = misses = 0
    most = _LONGEST_QUOTATION if title == _NOTICED else _LONGEST_LINE
    for hit in hits:
        if hit.id not in known and not packer.holds(hit):
            if packer.left <= max(spared, _SHORTEST_LINE) or misses == _MOST_MISSES:
                break
            pack_with_newer(packer, later_words.leading_to(hit), most, title=title, known=known)
        is_told = hit.id in known or packer.holds(hit) or packer.has_said(hit)
        dealt_with += is_told
        misses = 0 if is_told else misses + 1
    return dealt_with


def _users_first(state: Snapshot, order: CorrectionOrder, wanted: Mask) -> Iterator[Hit]:
    """Yield open statements, pinned and newest first. An agent's notes do not crowd out what the user said."""
    put_back: list[Hit] = []
    for hit in _hits(order, views.newest(state, wanted, len(wanted), pins_first=True).tolist()):
        if hit.pinned or hit.provenance == "user":
            yield hit
        else:
            put_back.append(hit)
        if len(put_back) == _MOST_PUT_BACK:
            break
    yield from put_back


def _hits(order: CorrectionOrder, numbers: list[int]) -> Iterator[Hit]:
    """Yield these records as hits, without the closed and the overridden ones, reading a few at a time."""
    for start in range(0, len(numbers), _READ_AT_ONCE):
        batch = numbers[start : start + _READ_AT_ONCE]
        order.load(batch)
        shown = (order.hit(number) for number in batch if order.is_shown(number))
        yield from (hit for hit in shown if not hit.closed)


def size_of(part: Orientation) -> int:
    """Return the tokens that a part takes up in a longer text."""
    return tokens_in(f"{part.text}\n") if part.text else 0
