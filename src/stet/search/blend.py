"""Blending the two rankings of turns: that of records by themselves, and that of final replies with their exchanges.

In a personal chat the answer is mostly in the user's words, and in an agent's conversation in a final reply. A fitted
estimate of which it is, for this question, decides how much each ranking counts.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stet.search import ranker
from stet.search.candidates import Search
from stet.search.exchanges import exchanges_in
from stet.search.indexing.arrays import Mask, Numbers, Scores, best
from stet.search.indexing.record_features import Wording
from stet.search.indexing.segments import FORM, ROLE
from stet.search.ranking import Ranking
from stet.search.replies import RankedReplies
from stet.search.reply_gate import logit
from stet.text.sentences import rough_words

_LEAST_IF_NARRATED = 0.45
_LEAST_IN_A_CHAT = 0.65
_SUREST = 0.9  # so that what the user said, and narration, are still found
_LOOKED_AT = 20
_TERSE = 10  # terms
_PRONOUNS = {"asks about I": {"i", "my"}, "asks about we": {"we", "our", "us"}}


def reply_share(search: Search, ranking: Ranking) -> float:
    """Return how much the ranking of replies counts. At 0 they need not be read."""
    found = reply_evidence(search, ranking)
    return share_by(ranker.exchange_weights()["in a reply"][search.means], found) if found else 0.0


def share_by(weights: Mapping[str, float], found: Mapping[str, float]) -> float:
    """Return the chance that the answer is in a final reply, within bounds.

    An agent's replies always count. The ranker was fitted on plain chats, so there it is overruled only if the
    estimate is sure, and never for a question about the user, or where most prompts are about the user.
    """
    chance = min((1 + math.tanh(logit(weights, found) / 2)) / 2, _SUREST)
    if found["narrated"] > 1 / 2:
        return max(chance, _LEAST_IF_NARRATED)
    is_about_the_user = found["asks about I"] and not found["asks what the assistant said"]
    is_personal = found["prompts tell of self"] > 1 / 2
    return 0.0 if is_about_the_user or is_personal or chance < _LEAST_IN_A_CHAT else chance


def reply_evidence(search: Search, ranking: Ranking) -> dict[str, float]:
    """Return what tells of that chance, or nothing if none of the leading turns has a reply."""
    index, exchanges = search.index, exchanges_in(search.index)
    if not len(exchanges) or search.question.is_broad:
        return {}
    is_turn = index["form"][ranking.numbers] == FORM["turn"]
    turns, scores = ranking.numbers[is_turn][:_LOOKED_AT], ranking.scores[is_turn][:_LOOKED_AT]
    own = exchanges.of_record[turns]
    is_answered = own < len(exchanges)
    if not is_answered.any():
        return {}
    chances, by_user, wording = _softmax(scores), index["role"][turns] == ROLE["user"], index["wording"][turns]
    tells = by_user & (wording & Wording.ASKS.value == 0)
    replies, asked = exchanges.reply[own[is_answered]], set(rough_words(search.question.text[:1000]))
    prompts = exchanges.prompt[exchanges.of_record[ranking.numbers]]
    prompts = prompts[prompts >= 0]
    found = {
        "narrated": exchanges.is_narrated[own].mean(),
        "the assistant leads": chances[~by_user].sum(),
        "the user tells": chances[tells].max(initial=0),
        "the user tells of self": chances[by_user & (wording & Wording.OF_SELF.value > 0)].sum(),
        "the user's own life": chances[index["deeds"][turns] | index["belongings"][turns] > 0].sum(),
        "prompts tell of self": _share(index["wording"][prompts] & Wording.OF_SELF.value),
        "prompts tell of deeds": _share(index["deeds"][prompts]),
        "prompts tell of belongings": _share(index["belongings"][prompts]),
        "prompts are terse": _share(index["length"][prompts] < _TERSE),
        "asks what the assistant said": "assistant" in search.question.wants,
        "replies' lead in words": _lead(search.keywords.scores[replies], search.keywords.scores[turns[tells]])
        / search.best_bm25,
    }
    found |= {name: not pronouns.isdisjoint(asked) for name, pronouns in _PRONOUNS.items()}
    if search.means == "hybrid":
        closeness = search.closeness(search.cosines(np.concatenate([replies, turns[tells]])))
        found["replies' lead in meaning"] = _lead(closeness[: len(replies)], closeness[len(replies) :])
    return {name: float(value) for name, value in found.items()}


def blended(search: Search, ranking: Ranking, replies: RankedReplies, share: float) -> Ranking:
    """Return the ranking with its turns in a new order. Statements and notes keep their places and their scores.

    `share` is how much the ranking of replies counts. A reply that was no candidate is added.
    """
    by_reply = replies.by_reply()
    missing = np.array(sorted(by_reply.keys() - set(ranking.numbers.tolist())), np.intp)
    numbers = np.concatenate([ranking.numbers, missing])
    scores = np.concatenate([ranking.scores, np.full(len(missing), ranking.scores[-1], np.float32)])
    is_turn: Mask = search.index["form"][numbers] == FORM["turn"]
    places: Numbers = np.flatnonzero(is_turn)
    as_reply = np.array([by_reply.get(number, 0.0) for number in numbers[places].tolist()])
    order = np.arange(len(numbers))
    order[places] = places[best((1 - share) * _softmax(scores[places]) + share * as_reply, len(places))]
    parts = {name: np.pad(part, (0, len(missing)))[order] for name, part in ranking.parts.items()}
    if parts:
        parts["exchange"] = scores - scores[order]
    return replace(ranking, numbers=numbers[order], scores=scores, parts=parts)


def _share(values: NDArray[Any]) -> float:
    """Return the share of the values that are set, damped for a small number of them."""
    return np.count_nonzero(values) / (len(values) + 1)


def _lead(ours: Scores, theirs: Scores) -> float:
    """Return how far the best of our scores is above the best of theirs."""
    return float(ours.max(initial=0) - theirs.max(initial=0))


def _softmax(scores: Scores) -> Scores:
    """Return the scores as probabilities that add up to 1."""
    odds: Scores = np.exp(scores - scores.max())
    return odds / np.float32(odds.sum())
