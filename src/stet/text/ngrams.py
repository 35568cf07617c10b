"""A sentence's wording as hashed n-grams, for linear models whose weights hold no text."""

import math
import re
import zlib
from collections.abc import Iterable
from itertools import pairwise

from stet.text.words import stem

BUCKETS = 1 << 16
_LONGEST = 600  # characters that are read
_LETTERS, _LETTERS_WEIGHT = 4, 0.4  # runs of letters carry over typos and inflections, and count less than a word
_TOKEN = re.compile(r"""`[^`]*`|[@/.]?\w[\w'’]*(?:[./:@-]+\w+)*|[?:("!=]""")
_IDENTIFIER = re.compile(r"[a-z][A-Z]|\w_\w")
_PATH = re.compile(r"^[`@/.]|\w[./:]+\w")


def ngrams(sentence: str) -> dict[int, float]:
    """Return the weight of each bucket that the sentence's words, pairs of words and runs of letters fall into."""
    words = ["^", *map(_normalise, _TOKEN.findall(sentence[:_LONGEST])), "$"]
    terms = dict.fromkeys([*words[1:-1], *map(" ".join, pairwise(words))], 1.0)
    for word in (f" {word} " for word in words):
        terms |= {f"#{word[at : at + _LETTERS]}": _LETTERS_WEIGHT for at in range(len(word) - _LETTERS + 1)}
    # Halfway to unit length, so that a long sentence can say more than a short one, but not by its length alone.
    scale = 2 * math.sqrt(math.hypot(*terms.values()))
    return {zlib.crc32(term.encode(errors="replace")) % BUCKETS: weight / scale for term, weight in terms.items()}


def joint_ngrams(sentences: Iterable[str]) -> dict[int, float]:
    """Return the n-grams of several sentences as those of one text. Each counts once, at its greatest weight."""
    terms: dict[int, float] = {}
    for sentence in sentences:
        terms |= {bucket: max(weight, terms.get(bucket, 0)) for bucket, weight in ngrams(sentence).items()}
    scale = math.sqrt(math.hypot(*terms.values()))
    return {bucket: weight / scale for bucket, weight in terms.items()}


def _normalise(token: str) -> str:
    """Return a word's stem, or the kind of a token that is particular to one project."""
    if _IDENTIFIER.search(token) and "/" not in token:
        return "<name>"
    if _PATH.search(token):
        return "<path>"
    if any(map(str.isdigit, token)):
        return "<n>"
    return stem(token.lower().replace("'", "").replace("’", ""))
