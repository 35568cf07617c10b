"""Telling the prompts that need no memory, such as "commit and push", from the rest.

A small network reads the prompt's words and form. The prompt's vector adds nothing measurable to that, so a routine
prompt is never embedded, and every embedder gives the same answer.
"""

import math
import re
import zlib
from functools import cache
from itertools import pairwise
from pathlib import Path

import numpy as np

from stet.model.embedding import Matrix
from stet.text.sentences import rough_words

WEIGHTS = Path(__file__).with_name("routine.npz")
BUCKETS = 4096
ROUTINE_FROM = 0.2
LONGEST = 400  # characters: a longer prompt is not routine
_IDENTIFIER = re.compile(r"`|\w[_/.]\w|[a-z][A-Z]")


def is_routine(text: str) -> bool:
    """Return whether a prompt only steers the work in hand, so that no memory can help with it."""
    return probability(text) >= ROUTINE_FROM


def probability(text: str, weights: Path = WEIGHTS) -> float:
    """Return the probability that a prompt is routine."""
    if len(text.strip()) > LONGEST:
        return 0.0
    stored = _load(weights)
    hidden = np.maximum(form(text) @ stored["hidden"] + stored["hidden_bias"], 0)
    logit = hidden @ stored["output"] + stored["terms"][terms(text)].sum() + stored["bias"]
    return (1 + math.tanh(float(logit) / 2)) / 2


def form(text: str) -> Matrix:
    """Return the features of a prompt that do not depend on its language."""
    text = text.strip()
    features = [
        math.log1p(len(text.encode(errors="replace"))) - 4,
        math.log1p(len(rough_words(text))) - 2,
        any(mark in text for mark in "?？¿"),
        text.startswith("/"),
        "\n" in text,
        bool(_IDENTIFIER.search(text)),
        not text.isascii(),
    ]
    return np.array(features, np.float32)


def terms(text: str) -> list[int]:
    """Return the buckets of a prompt's words and pairs of words, with its start and end counted as words."""
    words = ["<", *rough_words(text), ">"]
    return sorted(
        {zlib.crc32(term.encode(errors="replace")) % BUCKETS for term in [*words, *map(" ".join, pairwise(words))]}
    )


@cache
def _load(weights: Path) -> dict[str, Matrix]:
    """Return the arrays of a weights file, by name."""
    with np.load(weights) as stored:
        return {name: values.astype(np.float32) for name, values in stored.items()}
