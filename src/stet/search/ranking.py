"""Putting the records in order, by the mode and the fusion that were chosen."""

from dataclasses import dataclass, field

import numpy as np

from stet.model.queries import Fusion, Mode
from stet.search import ranker
from stet.search.candidates import Search
from stet.search.indexing.arrays import Numbers, Scores, best, union
from stet.search.query_features import Signals

_RRF = 60
_UNREAD = 8.0
"""Added to the weight of words in a language that the embedder cannot read. Few such were there to fit on."""


@dataclass(frozen=True, slots=True)
class Ranking:
    """Records in order, with their scores."""

    numbers: Numbers
    scores: Scores
    """Highest first."""
    parts: dict[str, Scores] = field(default_factory=dict)
    """What each score is made of, if that was asked for."""


def rank(search: Search, mode: Mode, fusion: Fusion, *, explain: bool = False) -> Ranking:
    """Return a search's candidates in order: by vectors, by words, or by both under the chosen fusion."""
    if mode == "vector" and search.similarity:
        numbers, scores = search.by_meaning
        return Ranking(numbers, scores, {"meaning": scores})
    if mode != "hybrid":
        numbers, scores = search.by_words
        return Ranking(numbers, scores, {"words": scores})
    if fusion == "ranker":
        return _by_ranker(search, explain)
    numbers = union(search.by_words[0], search.by_meaning[0])
    parts = _reciprocal(search, numbers) if isinstance(fusion, str) else _linear(search, numbers, fusion)
    return _ordered(numbers, parts["words"] + parts["meaning"], parts)


def priors(search: Search, numbers: Numbers) -> Scores:
    """Return what each record's score gains from its pin, its importance, and the kind or period asked for.

    These are set and not fitted, because no labelled set has pins, or asks for a kind or for a bare period.
    """
    index, question = search.index, search.question
    prior = 1.0 * index["pinned"][numbers] + (index["importance"][numbers] / 255 - 0.5)
    if question.kinds:
        prior += (2.0 if question.is_broad else 0.5) * search.is_of_kind(numbers)
    if question.is_broad:
        prior += 5.0 * (search.said_within(numbers) | search.tells_of(numbers))
    weighed: Scores = prior.astype(np.float32)
    return weighed


def _by_ranker(search: Search, explain: bool) -> Ranking:
    """Return the candidates in the order of the fitted ranker's scores, plus their priors."""
    signals = Signals(search)
    numbers = signals.numbers
    if not len(numbers):
        return Ranking(numbers, np.empty(0, np.float32))
    (_, table), model, prior = signals.table(), ranker.fitted(), priors(search, numbers)
    weight_of_words = _UNREAD if search.is_foreign else 0.0
    literal = search.keywords.scores[numbers] * np.float32(weight_of_words / search.best_bm25)
    parts = {}
    if explain:
        parts = model.explain(table) | {"standing": prior}
        parts["words"] = parts["words"] + literal
    return _ordered(numbers, model.score(table) + prior + literal, parts)


def _reciprocal(search: Search, numbers: Numbers) -> dict[str, Scores]:
    """Return each search's part of the records' scores under reciprocal rank fusion."""
    parts = {}
    for name, (found, _) in (("words", search.by_words), ("meaning", search.by_meaning)):
        parts[name] = np.zeros(len(numbers), np.float32)
        parts[name][numbers.searchsorted(found)] = 1 / (_RRF + 1 + np.arange(len(found)))
    return parts


def _linear(search: Search, numbers: Numbers, share: float) -> dict[str, Scores]:
    """Return each search's part of a linear blend: its score as a share of its best, above the usual."""
    standard = search.standard(search.cosines(numbers))
    return {
        "words": search.keywords.scores[numbers] * np.float32((1 - share) / search.best_bm25),
        "meaning": standard * np.float32(share / float(standard.max(initial=1e-6))),
    }


def _ordered(numbers: Numbers, scores: Scores, parts: dict[str, Scores]) -> Ranking:
    """Return the records as a ranking, highest score first."""
    order = best(scores, len(scores))
    return Ranking(numbers[order], scores[order], {name: part[order] for name, part in parts.items()})
