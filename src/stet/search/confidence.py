"""Estimating how far to trust an answer. It labels the hits, and never removes one."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from stet.model.records import Record
from stet.model.results import Confidence
from stet.search import ranker
from stet.search.candidates import Search
from stet.search.exchanges import exchanges_in
from stet.search.indexing.arrays import Numbers
from stet.search.indexing.segments import FORM, ROLE
from stet.search.reply_gate import is_remark
from stet.text.overlap import telling_terms
from stet.text.sentences import sentences

_LOOKED_AT = 5
_LONGEST_REPEAT = 5  # words of a turn, for each telling word of the question
_OPENING = 600  # characters


def evidence(search: Search, ranked: Numbers) -> dict[str, float]:
    """Return the features of the best hits from which confidence is estimated.

    None depends on how they were ranked, so they serve every mode.
    """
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


def confidence(search: Search, ranked: Numbers, record_of: Callable[[int], Record | None]) -> Confidence:
    """Return how far to trust the ranked records. One that only repeats the question is no ground for `high`."""
    if not len(ranked):
        return "none"
    found = evidence(search, ranked)
    model = ranker.weights()["confidence"]["hybrid" if "closeness" in found else "keyword"]
    if chance(model["answers"], found) >= model["high"]:
        top = ranked[:_LOOKED_AT]
        telling = top[[not _only_repeats(search, number, record_of) for number in top.tolist()]]
        if len(telling) == len(top):
            return "high"
        if len(telling) and chance(model["answers"], evidence(search, telling)) >= model["high"]:
            return "high"
    is_as_asked = search.question.is_broad and search.said_within(ranked[:1])[0]
    is_as_asked |= len(search.keywords.idf) <= 2 and search.is_of_kind(ranked[:1])[0]
    return "low" if is_as_asked or chance(model["related"], found) >= model["low"] else "none"


def _only_repeats(search: Search, number: int, record_of: Callable[[int], Record | None]) -> bool:
    """Return whether a record is a turn that takes up the question without answering it.

    That is narration, a prompt to an agent that has no remark in it, or a turn that asks or adds no word.
    """
    index, exchanges = search.index, exchanges_in(search.index)
    if index["form"][number] != FORM["turn"]:
        return False
    if exchanges.narration[number]:
        return True
    is_prompt = index["role"][number] == ROLE["user"] and exchanges.of_record[number] < len(exchanges)
    if not is_prompt and index["length"][number] > _LONGEST_REPEAT * max(len(search.keywords.terms), 3):
        return False
    asked, record = telling_terms(search.question.text), record_of(number)
    parts = sentences(record.text[:_OPENING]) if record else []
    told = filter(is_remark, parts) if is_prompt else (part for part in parts if not part.endswith(("?", "？")))
    return all(telling_terms(part) <= asked for part in told)


def chance(weights: Mapping[str, float], found: Mapping[str, float]) -> float:
    """Return the probability that a logistic model gives these features."""
    logit = weights["bias"] + sum(weights[name] * value for name, value in found.items())
    return 1 / (1 + math.exp(-max(logit, -30)))
