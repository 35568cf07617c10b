"""Telling whether an old reply plainly answers a prompt, and which sentences are only a request or a passing state."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta
from typing import Any

import numpy as np

from stet.model.embedding import Span
from stet.search import ranker
from stet.search.candidates import Search
from stet.search.exchanges import exchanges_in
from stet.search.indexing.arrays import Mask
from stet.search.replies import RankedReplies
from stet.text import words
from stet.text.sentences import rough_words, sentence_spans

_OPENING = 400  # characters of a prompt whose wording is read
_FEWEST_WORDS = 3
_SURE = 1.5  # logits. Below this, a reply is mostly on the prompt's subject and no answer to it
_FEW_RECORDS = 50  # among so few, little comes close by chance, and half as much is asked
_AMID_WORK = 1.0  # more is asked, in logits, once the conversation in hand has touched on the prompt
_LATELY, _STANDS_OUT = timedelta(days=1), 0.8  # the age and the chance of a reply whose work a prompt takes up
_SAME_REQUEST = 0.7  # of closeness, or without vectors of the prompt's words
_MATCH = (
    "share",
    "share of the words",
    "share with its neighbours",
    "reply: share of the subject",
    "exchange: share",
    "prompt: share",
    "closeness",
    "cosine",
    "prompt: cosine",
)
_HAS_DIGIT = re.compile(r"\d")


def plainly_answers(search: Search, replies: RankedReplies, in_hand: Mask, now: datetime) -> bool:
    """Return whether the likeliest passages answer the prompt. `in_hand` marks the turns of its own conversation."""
    if in_hand.any() and len(search.keywords.terms) < _FEWEST_WORDS:
        return False  # "do we have tests for this?" is about the work in hand, however well an old reply fits
    margin = 0 if _takes_up(search, replies, now) else _SURE
    found = gate_evidence(search, replies, in_hand)
    return opens(ranker.exchange_weights(), search.means, search.question.is_english, found, margin)


def _takes_up(search: Search, replies: RankedReplies, now: datetime) -> bool:
    """Tell whether the prompt goes on from one recent reply.

    A prompt that repeats the request which the reply answered wants the chore done again, and not its last report.
    """
    reply, chance = max(replies.by_reply().items(), key=lambda pair: pair[1])
    if chance < _STANDS_OUT or now - search.index.time_of(reply) > _LATELY:
        return False
    prompt = exchanges_in(search.index).prompt_of(reply)
    if prompt is None:
        return True
    if search.means == "keyword":
        return search.keywords.share(prompt) < _SAME_REQUEST
    return bool(search.closeness(search.cosines(np.array([prompt])))[0] < _SAME_REQUEST)


def opens(
    weights: Mapping[str, Any], means: str, is_english: bool, found: Mapping[str, float], margin: float = _SURE
) -> bool:
    """Return whether the prompt wants an old answer, and the store has one. Wording was learned only for English."""
    wants = weights["wants an answer"][f"{means}, English" if is_english else means]
    margin *= 1 - _FEW_RECORDS / (_FEW_RECORDS + 10 ** found["size"])
    margin += _AMID_WORK if found["in hand: bm25"] > 0 else 0
    return logit(wants, found) > margin and logit(weights["has an answer"][means], found) > 0


def gate_evidence(search: Search, replies: RankedReplies, in_hand: Mask) -> dict[str, float]:
    """Return how well the passages match, whether the prompt asks, and whether its own conversation could answer."""
    signals, text, matches = replies.table.signals, search.question.text.strip(), search.keywords.matches
    found = {name: float(replies.chances @ signals[name]) for name in _MATCH if name in signals}
    found |= {
        "size": math.log10(1 + np.count_nonzero(search.allowed)),
        "best reply's share of the subject": float(signals["reply: share of the subject"].max()),
        "share in the store": sum(search.allowed[term.numbers].any() for term in matches) / max(len(matches), 1),
        "one reply stands out": max(replies.by_reply().values()),
        "terms": math.log1p(min(len(search.keywords.terms), 12)),
        "length": math.log1p(max(len(text) - 100, 0) / 50),
        "asks": float(any(mark in text for mark in "?？؟")),
        "ends asking": float(text.endswith(("?", "？", "؟"))),
        "several lines": float("\n" in text),
    }
    own = np.flatnonzero(in_hand)
    found["in hand: bm25"] = min(float(search.keywords.scores[own].max(initial=0)) / search.best_bm25, 1.5)
    if search.means == "hybrid":
        found["best closeness"] = float(signals["closeness"].max())
        closest = float(search.closeness(search.cosines(own)).max(initial=0))
        found["in hand: closer"] = max(closest - found["closeness"] + 0.1, 0)
    return found | dict.fromkeys(_function_words(text), 1.0)


def lasting_parts(text: str, spans: Sequence[Span]) -> tuple[Span, ...]:
    """Return the spans without the sentences that report a passing state, such as "All tests pass."."""
    weights = ranker.exchange_weights()["passing state"]
    kept: list[Span] = []
    for start, end in spans:
        runs: list[Span] = []
        for first, last in ((start + a, start + b) for a, b in sentence_spans(text[start:end])):
            if logit(weights, sentence_evidence(text[first:last])) > 0:
                continue
            if runs and runs[-1][1] == first:
                first = runs.pop()[0]
            runs.append((first, last))
        kept += [(first, last) for first, last in runs if any(map(str.isalpha, text[first:last]))]
    return tuple(kept)


def is_remark(sentence: str) -> bool:
    """Return whether a user's sentence tells something, and is no question and no request for work."""
    tokens = words.tokens(sentence)
    if any(mark in sentence for mark in "?？؟") or len(rough_words(sentence)) < _FEWEST_WORDS:
        return False
    is_read = words.language_of(tokens) == "en" and any(map(str.isascii, tokens))
    return not is_read or logit(ranker.exchange_weights()["request"], sentence_evidence(sentence)) < 0


def sentence_evidence(sentence: str) -> dict[str, float]:
    """Return a sentence's words, weighed so that one such word does not condemn a long explanation."""
    tokens = ["0" if _HAS_DIGIT.search(word) else word for word in rough_words(sentence)]
    found = dict.fromkeys(tokens, 1 / math.sqrt(max(len(tokens), 1)))
    return found | {f"first: {word}": 0.5 for word in tokens[:1]} | {"(length)": math.log1p(len(tokens)) / 2}


def logit(weights: Mapping[str, float], found: Mapping[str, float]) -> float:
    """Return the weighted sum of the evidence. What has no weight counts for nothing."""
    return weights["(bias)"] + sum(weights.get(name, 0.0) * value for name, value in found.items())


def _function_words(prompt: str) -> Iterator[str]:
    """Yield a feature for each of a prompt's stop words.

    These tell "why did we…" from "can you fix this", and nothing of the subject.
    """
    stop = words.stop_words("en")
    tokens = rough_words(prompt[:_OPENING])
    yield from (f"word: {word}" for word in tokens if word in stop)
    yield from (f"first: {word}" for word in tokens[:1] if word in stop)
