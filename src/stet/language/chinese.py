"""Cues for lasting sentences in Chinese, which the classifier's English base model cannot read."""

import re

from stet.text import lexicon

_CUES = {name: re.compile(pattern, re.VERBOSE) for name, pattern in lexicon.load("lasting")["zh"].items()}
_HAN = re.compile(r"[\u4e00-\u9fff]")
_KANA = re.compile(r"[\u3040-\u30ff]")
_LATIN_WORD = re.compile(r"[A-Za-z]+")
_SHORTEST = 5  # characters
_OUTRIGHT, _LIKELY = 0.9, 0.72  # set by judgement: the first enters a brief at once, the second when it is said again


def is_chinese(sentence: str) -> bool:
    """Return whether a sentence has more Chinese characters than Latin words, and is not Japanese."""
    return len(_HAN.findall(sentence)) > len(_LATIN_WORD.findall(sentence)) and not _KANA.search(sentence)


def probability(sentence: str) -> float:
    """Return how likely a Chinese sentence is to state a rule, a preference, a fact or a decision."""
    gist = _CUES["lead"].sub("", sentence)
    if len(gist) < _SHORTEST or _CUES["question"].search(gist):
        return 0.0
    if _CUES["always"].search(gist):
        return _OUTRIGHT
    if _CUES["passing"].search(gist) or _CUES["request"].search(gist):
        return 0.0
    return _LIKELY if _CUES["settled"].search(gist) else 0.0
