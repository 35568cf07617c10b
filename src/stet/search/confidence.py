"""How far to trust an answer. It labels the hits, and never removes one."""

import math
from collections.abc import Mapping

import numpy as np

from stet.model.results import Confidence
from stet.search import ranker
from stet.search.arrays import Numbers
from stet.search.candidates import Search

_LOOKED_AT = 5


def evidence(search: Search, ranked: Numbers) -> dict[str, float]:
    """What is known of the best hits. None of it depends on how they were ranked, so it serves every mode."""
    keywords, top = search.keywords, np.sort(ranked[:_LOOKED_AT])
    held, weights = keywords.counts(top) > 0, keywords.weights
    is_known = np.array([len(matches.numbers) > 0 for matches in keywords.matches], bool)
    found = {
        "share in one hit": float((weights @ held).max()),
        "share of words in one hit": float(held.mean(axis=0).max()) if len(held) else 0.0,
        "share in the best hits": float(weights @ held.any(axis=1)),
        "share in the store": float(weights @ is_known),
        "any word": float(held.any()),
        "size": math.log10(search.index.worded),
    }
    if search.similarity is None or search.is_foreign:
        return found
    cosines = search.cosines(top)
    close = search.closeness(cosines)
    return found | {"closeness": float(close.max()), "standing out": min(float(search.standard(cosines).max()), 8.0)}


def confidence(search: Search, ranked: Numbers) -> Confidence:
    if not len(ranked):
        return "none"
    found = evidence(search, ranked)
    model = ranker.weights()["confidence"]["hybrid" if "closeness" in found else "keyword"]
    if chance(model["answers"], found) >= model["high"]:
        return "high"
    is_as_asked = search.question.is_broad and search.said_within(ranked[:1])[0]
    is_as_asked |= len(search.keywords.idf) <= 2 and search.is_of_kind(ranked[:1])[0]
    return "low" if is_as_asked or chance(model["related"], found) >= model["low"] else "none"


def chance(weights: Mapping[str, float], found: Mapping[str, float]) -> float:
    logit = weights["bias"] + sum(weights[name] * value for name, value in found.items())
    return 1 / (1 + math.exp(-max(logit, -30)))
