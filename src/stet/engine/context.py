"""What a prompt should be told about a query."""

from dataclasses import replace

from stet.engine import recall
from stet.engine.precedence import Precedence
from stet.engine.session import Session
from stet.engine.transaction import Snapshot
from stet.model.queries import Query
from stet.model.results import Hit
from stet.search.packing import Packer
from stet.search.traits import Wording
from stet.search.visibility import View

_WEAK = "Nothing stored matches well. The nearest:"
_WITH_NEIGHBOURS = 3  # of the best hits
_BRIEF_REPLY = 160  # characters. A shorter turn often makes no sense without the question that it answers
_SHORTEST_LINE = 20  # tokens
_MOST_HITS = 200


def context(session: Session, query: Query, budget: int) -> str:
    query = replace(query, limit=min(max(budget // _SHORTEST_LINE, 5), _MOST_HITS))
    asked, packer = recall.ask(session, query), Packer(budget, query.now.tzinfo)
    with session.read() as state:
        hits, view = recall.answer(session, state, query, asked), recall.view_of(state, query.filter)
        order = Precedence(state, view)
        title = _WEAK if hits.confidence == "none" else None
        for place, hit in enumerate(hits[:3] if title else hits):
            share = max(budget // (3 if place == 0 else 6), 120)
            if packer.left < _SHORTEST_LINE:
                break
            if hit.correction and not view.returnable[hit.correction.number]:  # a filter left it out
                packer.add(hit.correction, share, title=title)
            if packer.add(hit, share, title=title) and place < _WITH_NEIGHBOURS and not title:
                for number, at in _neighbours(state, view, hit, len(packer.lines)):
                    if order.place(number)[-1:] == [number] and not (neighbour := order.hit(number)).followed_by:
                        packer.add(neighbour, share // 2, at=at)
    return packer.text()


def _neighbours(state: Snapshot, view: View, hit: Hit, end: int) -> list[tuple[int, int]]:
    """The answer to a question, and the question before a brief answer, each with its place among the lines."""
    index, wanted = state.index, []
    before, after = int(index["previous"][hit.number]), int(index["next"][hit.number])
    if after >= 0 and index["wording"][hit.number] & Wording.ENDS_ASKING:
        wanted.append((after, end))
    if before >= 0 and index["wording"][before] & Wording.ASKS and len(hit.text) <= _BRIEF_REPLY:
        wanted.append((before, end - 1))
    return [(number, at) for number, at in wanted if hit.form == "turn" and view.returnable[number]]
