"""Reading the exchanges that match a query: their final replies, and the prompts that those answered."""

from stet.engine.core.transaction import Snapshot
from stet.engine.recall.correction_order import CorrectionOrder
from stet.model.embedding import Span
from stet.model.results import Hit
from stet.search import blend
from stet.search.candidates import Search
from stet.search.exchanges import exchanges_in
from stet.search.indexing.arrays import Mask
from stet.search.ranking import Ranking
from stet.search.replies import ExchangeMatch, RankedReplies, rank_replies
from stet.search.visibility import View

_OPENING = 200  # characters of a prompt


def ranked_replies(search: Search, allowed: Mask, order: CorrectionOrder) -> RankedReplies | None:
    """Return the passages of the allowed final replies that match best, or None if none matches."""

    def texts(numbers: list[int]) -> dict[int, str]:
        order.load(numbers)
        records = filter(None, map(order.record, numbers))
        # A conversation that was broken off ends in narration, which only the transcript can tell.
        return {record.number: record.text for record in records if not record.meta.get("narration")}

    return rank_replies(ExchangeMatch(search, allowed), texts) if len(exchanges_in(search.index)) else None


def with_replies(
    search: Search, ranking: Ranking, order: CorrectionOrder, tokens: int
) -> tuple[Ranking, dict[int, tuple[Span, ...]]]:
    """Return the ranking with final replies moved up, and their passages, if the answer is likely to be in one."""
    share = blend.reply_share(search, ranking)
    replies = ranked_replies(search, search.allowed, order) if share else None
    if replies is None:
        return ranking, {}
    passages = {number: (span,) for number, span in replies.best_passages().items()} | replies.within(tokens)
    return blend.blended(search, ranking, replies, share), passages


def with_prompts(state: Snapshot, view: View, order: CorrectionOrder, hits: list[Hit]) -> list[Hit]:
    """Return the hits, each final reply with the opening of its prompt, unless that prompt has been corrected."""
    if all(hit.role != "assistant" for hit in hits):
        return hits
    exchanges = exchanges_in(state.index)
    prompts = {hit.number: exchanges.prompt_of(hit.number) for hit in hits}
    current = {reply: prompt for reply, prompt in prompts.items() if prompt is not None and view.holds[prompt]}
    order.load(current.values())
    openings = {reply: record.text[:_OPENING] for reply, prompt in current.items() if (record := order.record(prompt))}
    return [hit._replace(in_reply_to=openings[hit.number]) if hit.number in openings else hit for hit in hits]
