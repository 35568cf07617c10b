"""Answering a query: catch up, search, rank, then fetch the winners and put corrections first."""

import time
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime

import numpy as np

from stet.engine.core.model_loader import Embedder
from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot
from stet.engine.recall import exchanges
from stet.engine.recall.correction_order import CorrectionOrder
from stet.engine.recall.newer_statements import NewerStatements
from stet.engine.sources import rule_files
from stet.engine.sources.source_names import from_source
from stet.engine.write import vectorize
from stet.errors import ModelError
from stet.language.questions import Question, question
from stet.model.embedding import QueryVector, Span
from stet.model.queries import Filter, Query
from stet.model.records import Status
from stet.model.results import Hit, Hits
from stet.search import visibility
from stet.search.candidates import DEPTH, Search
from stet.search.confidence import confidence
from stet.search.indexing.arrays import Mask, best
from stet.search.indexing.record_features import title_of
from stet.search.ranking import Ranking, rank
from stet.search.visibility import View

_SHOWN = 1000  # tokens
_RERANKED = 20
_RERANKER_WEIGHT = 0.7  # of the spread of the scores that it is blended with
_READ_BY_RERANKER = 1500


@dataclass(frozen=True, slots=True)
class Asked:
    """A query that has been parsed and embedded, ready to be answered in any snapshot."""

    question: Question
    meaning: QueryVector | None = None
    embedder: Embedder | None = None
    """`None` if no vectors were wanted."""

    def meaning_in(self, state: Snapshot) -> QueryVector | None:
        """Return the query's vector, or None if it does not fit the store's.

        Another process may have changed the store's model since the query was embedded.
        """
        return self.meaning if self.embedder and self.embedder.fitting(state.head).encoder else None

    def search(self, state: Snapshot, allowed: Mask, depth: int) -> Search:
        """Return the search of the allowed records."""
        return Search(state.index, allowed, self.question, self.meaning_in(state), depth)


@dataclass(slots=True)
class _Found:
    """The hits of one search, with what they were made from."""

    hits: list[Hit]
    search: Search
    ranking: Ranking
    order: CorrectionOrder
    trouble: str | None


def recall(session: Session, query: Query) -> Hits:
    """Return the best hits for a query, each after any correction of it."""
    rule_files.follow(session)
    asked = ask(session, query)
    with session.read() as state:
        return answer(session, state, query, asked)


def ask(session: Session, query: Query) -> Asked:
    """Parse and embed a query, and return it ready to be answered.

    This is the slow part, so the store is not locked.
    """
    session.backend.index_cache(session.tenant).asked_at = time.monotonic()
    with session.read() as state:
        head, is_behind = state.head, len(vectorize.unembedded(state)) > 0
        asked = question(query.text, query.now, state.index.is_speaker)
    if query.mode == "keyword" or not head.size or not query.text.strip():
        return Asked(asked)
    embedder = session.backend.models.embedder(head)
    if is_behind:
        vectorize.embed_backlog(session, embedder)
    return Asked(asked, *embedder.query(asked.gist))


def _depth(query: Query) -> int:
    """Return how many candidates each search puts forward."""
    return max(DEPTH, 2 * query.limit)


def answer(
    session: Session, state: Snapshot, query: Query, asked: Asked, view: View | None = None, tokens: int = _SHOWN
) -> Hits:
    """Return the best hits. The passages of replies are chosen for a reader who has room for so many tokens."""
    if not state.scope.enabled:
        return Hits(degraded="This project is switched off. Run `stet projects on` to recall in it again.")
    degraded = _weakness(state, asked.embedder.fitting(state.head)) if asked.embedder else None
    view = view or view_of(state, query.filter)
    if not len(state.index):
        return Hits(degraded=degraded)
    found = _find(session, state, query, asked, view, view.matchable, tokens)
    degraded = degraded or found.trouble
    if _is_crowded_out(found, view, query):
        found = _find(session, state, query, asked, view, view.returnable, tokens)
        degraded = degraded or found.trouble
    order, ranked = found.order, found.ranking.numbers
    hits = NewerStatements(state, view, order).kept_adjacent(found.hits, ranked)[: query.limit]
    hits = exchanges.with_prompts(state, view, order, hits)
    return Hits(hits, confidence(found.search, ranked, order.record) if hits else "none", degraded)


def _find(
    session: Session, state: Snapshot, query: Query, asked: Asked, view: View, allowed: Mask, tokens: int
) -> _Found:
    """Search the allowed records, rank them, and return the best as hits with corrections first."""
    settings = session.backend.settings
    search = asked.search(state, allowed, _depth(query))
    ranking = rank(search, query.mode, settings.fusion, explain=query.explain)
    order = CorrectionOrder(state, view, search.looked_up())

    passages: Mapping[int, tuple[Span, ...]] = {}
    if query.mode == "hybrid" and settings.fusion == "ranker":
        ranking, passages = exchanges.with_replies(search, ranking, order, tokens)

    trouble = None
    if query.mode == "hybrid" and settings.reranker:
        try:
            ranking = _reranked(session, ranking, search, order)
        except ModelError as error:
            trouble = f"The reranker was left out. {error}"

    return _Found(list(_hits(ranking, search, order, query, passages)), search, ranking, order, trouble)


def _is_crowded_out(found: _Found, view: View, query: Query) -> bool:
    """Tell whether there are too few hits because superseded statements took up the candidates' places.

    They are searched at all since they lead to their successors.
    """
    if len(found.hits) == query.limit:
        return False
    ranked = found.ranking.numbers
    return len(ranked) >= found.search.depth and not view.returnable[ranked].all()


def view_of(state: Snapshot, only: Filter) -> View:
    """Return which records this scope may see under a filter, and in what state."""
    known = _states_at(state, only.known_at) if only.known_at else ()
    if not only.source or len(state.index.labelled("source", only.source)):
        return visibility.view(state.index, state.scope.visible, only, state.now, known)
    view = visibility.view(state.index, state.scope.visible, replace(only, source=None), state.now, known)
    named = np.zeros(len(state.index), bool)
    named[from_source(state, only.source)] = True
    return replace(view, matchable=view.matchable & named, returnable=view.returnable & named)


def _states_at(state: Snapshot, moment: datetime) -> Iterator[tuple[int, Status, datetime | None]]:
    """Yield the status and end, at that moment, of each record that has changed since.

    They are read from the audit chain.
    """
    for number, history in state.histories().items():
        if history[-1][0] > moment:
            _, was = next((past for past in reversed(history) if past[0] <= moment), history[0])
            yield number, was["status"], was["until"]


def _hits(
    ranking: Ranking, search: Search, order: CorrectionOrder, query: Query, passages: Mapping[int, tuple[Span, ...]]
) -> Iterator[Hit]:
    """Yield up to the query's limit of hits, each after its corrections.

    What is moved up to stand before a hit takes that hit's score, so that scores never rise down the list.
    """
    numbers, left = ranking.numbers.tolist(), query.limit
    order.leaders = set(numbers[: query.limit])
    for place, number in enumerate(numbers):
        if place % query.limit == 0:
            order.load(numbers[place : place + query.limit])
        parts = {name: round(float(part[place]), 3) for name, part in ranking.parts.items()} if query.explain else None
        for placed in order.rank(number)[:left]:
            record = order.record(placed)
            yield order.hit(
                placed,
                score=float(ranking.scores[place]),
                span=passages[placed][0] if placed in passages else record and search.best_span(placed, record.text),
                passages=passages.get(placed, ()),
                explanation=parts if parts is None or placed == number else parts | {"later word": 0.0},
            )
            left -= 1
        if not left:
            return


def _reranked(session: Session, ranking: Ranking, search: Search, order: CorrectionOrder) -> Ranking:
    """Return the ranking with its leaders reordered by the reranker.

    A cross-encoder alone mostly ranks worse, so it only shifts the leaders among themselves.
    """
    top = ranking.numbers[:_RERANKED].tolist()
    if len(top) < 2:
        return ranking
    order.load(top)
    texts = []
    for record in filter(None, map(order.record, top)):
        start, end = search.best_span(record.number, record.text) or (0, _READ_BY_RERANKER)
        texts.append(": ".join(filter(None, (record.speaker or title_of(record), record.text[start:end]))))
    logits = session.backend.models.cross_encoder(session.backend.settings.reranker or "").logits(
        [(search.question.text, text) for text in texts]
    )[:, -1]
    shift = np.zeros_like(ranking.scores)
    shift[: len(top)] = (logits - logits.min()) / (logits.std() + 1e-6) * ranking.scores[: len(top)].std()
    shift *= _RERANKER_WEIGHT
    scores = ranking.scores + shift
    moved = best(scores, len(scores))
    parts = {name: part[moved] for name, part in (ranking.parts | {"reranker": shift}).items()}
    return replace(ranking, numbers=ranking.numbers[moved], scores=scores[moved], parts=parts)


def _weakness(state: Snapshot, embedder: Embedder) -> str | None:
    """Return why a recall is weaker than usual, or None if it is not."""
    if embedder.trouble:
        return f"By keyword only. {embedder.trouble}"
    count = len(vectorize.unembedded(state)) if embedder.encoder else 0
    if count:
        return f"{count:,} memories have no vector yet, and are found by keyword only. `stet reindex` fills them in."
    return None
