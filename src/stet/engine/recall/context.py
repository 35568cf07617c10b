"""Answering a query with lines for a prompt, within a budget of tokens."""

from dataclasses import replace

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot
from stet.engine.recall import recall
from stet.engine.recall.correction_order import CorrectionOrder
from stet.engine.recall.newer_statements import NewerStatements
from stet.engine.sources import rule_files
from stet.language.typed import typed_sentences
from stet.model.queries import Query
from stet.model.results import Hit
from stet.search.exchanges import exchanges_in
from stet.search.indexing.record_features import Wording
from stet.search.packing import Packer, pack_with_newer
from stet.search.reply_gate import is_remark
from stet.search.visibility import View

_WEAK = "Nothing stored matches well. The nearest:"
_WITH_NEIGHBOURS = 3  # of the best hits
_BRIEF_REPLY = 160  # characters. A shorter turn often makes no sense without the question that it answers
_SHORTEST_LINE = 20  # tokens
_A_PASSAGE = 120  # tokens
_MOST_HITS = 200


def context(session: Session, query: Query, budget: int) -> str:
    """Return the best hits as lines within the budget, without narration and without the same words twice."""
    rule_files.follow(session)
    query = replace(query, limit=min(max(budget // _SHORTEST_LINE, 5), _MOST_HITS))
    asked, packer = recall.ask(session, query), Packer(budget, query.now.tzinfo)
    with session.read() as state:
        view = _without_narration(state, recall.view_of(state, query.filter))
        hits = recall.answer(session, state, query, asked, view, tokens=budget)
        order = CorrectionOrder(state, view)
        later_words = NewerStatements(state, view, CorrectionOrder(state, view), asked.meaning_in(state))
        title = _WEAK if hits.confidence == "none" else None
        for place, hit in enumerate(hits[:3] if title else hits):
            if packer.left < _SHORTEST_LINE:
                break
            if hit.meta.get("narration") or _is_answered_request(state, hit, packer, order):
                continue
            share = _share(state, hit, place, budget)
            if hit.correction and not view.returnable[hit.correction.number]:  # a filter left it out
                packer.add(hit.correction, share, title=title)
            was_held = packer.holds(hit)
            pack_with_newer(
                packer, later_words.leading_to(hit) if hit.form == "statement" else [hit], share, title=title
            )
            if packer.holds(hit) and not was_held and place < _WITH_NEIGHBOURS and not title:
                _add_neighbours(packer, order, _neighbours(state, view, hit, len(packer.lines)), share // 2)
    return packer.text()


def _without_narration(state: Snapshot, view: View) -> View:
    """Return the view in which narration cannot be returned. It still counts towards its exchange's match."""
    narration = exchanges_in(state.index).narration
    return replace(view, returnable=view.returnable & ~narration) if narration.any() else view


def _share(state: Snapshot, hit: Hit, place: int, budget: int) -> int:
    """Return the most tokens that a hit may take. A reply's passages have been chosen to fit already."""
    if hit.passages:
        return budget
    exchanges = exchanges_in(state.index)
    if exchanges.is_narrated[exchanges.of_record[hit.number]]:
        return _A_PASSAGE
    return max(budget // (3 if place == 0 else 6), _A_PASSAGE)


def _is_answered_request(state: Snapshot, hit: Hit, packer: Packer, order: CorrectionOrder) -> bool:
    """Return whether the hit is a mere question or request, whose reply is shown with the opening of it."""
    exchanges = exchanges_in(state.index)
    reply = int(exchanges.reply[exchanges.of_record[hit.number]])
    if reply < 0 or exchanges.prompt_of(reply) != hit.number:
        return False
    record = order.record(reply)
    return record is not None and packer.holds(record) and not any(map(is_remark, typed_sentences(hit.text)))


def _add_neighbours(packer: Packer, order: CorrectionOrder, neighbours: list[tuple[int, int]], most: int) -> None:
    """Add each neighbouring turn at its place among the lines, unless it has been corrected."""
    for number, at in neighbours:
        if order.rank(number)[-1:] == [number] and not order.hit(number).followed_by:
            packer.add(order.hit(number), most, at=at)


def _neighbours(state: Snapshot, view: View, hit: Hit, end: int) -> list[tuple[int, int]]:
    """Return the answer to a question, and the question before a brief answer, each with its place among the lines."""
    index, exchanges, wanted = state.index, exchanges_in(state.index), []
    if hit.form != "turn" or hit.passages:
        return []
    before, after = index.neighbours_of(hit.number)
    if after >= 0 and index.is_worded(hit.number, Wording.ENDS_ASKING):
        wanted.append((int(exchanges.reply[exchanges.of_record[after]]) if exchanges.narration[after] else after, end))
    is_brief = len(hit.text) <= _BRIEF_REPLY and not hit.in_reply_to
    if before >= 0 and index.is_worded(before, Wording.ASKS) and is_brief:
        wanted.append((before, end - 1))
    return [(number, at) for number, at in wanted if view.returnable[number]]
