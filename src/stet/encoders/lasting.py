"""Picks out of a prompt the sentences that are meant to outlast it: rules, preferences, facts and decisions."""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np

from stet.encoders import PRESETS, hub
from stet.encoders.failures import explained
from stet.encoders.runtime import Network
from stet.encoders.tokens import Tokenizer
from stet.language import chinese
from stet.language.stretches import stretches
from stet.language.typed import typed_spans
from stet.model.embedding import Matrix
from stet.model.lasting import NOTICED_FROM, Lasting
from stet.text.ngrams import joint_ngrams, ngrams
from stet.text.words import count_terms

BASE = PRESETS["default"]
WEIGHTS = Path(__file__).with_name("lasting.npz")
LONGEST = 64  # tokens of a sentence that are read
_SPANISH = 0.9  # is taken off the logit of "passing": with few Spanish examples to go by, the models are too doubtful
_CROWDING = 0.2  # the power of the number of sentences by which the odds of each fall
_HEAD = ("weight", "ngrams", "bias", "prompt_ngrams", "prompt_bias")
_WORTH = (0.0, 0.8, 1.0)  # of keeping a sentence that is passing, about the feature in hand, or lasting
_REMEDY = "Run `stet doctor` while online."


class LastingClassifier:
    """Scores sentences as passing, about the feature in hand, or lasting. Safe to share between threads.

    An adapter on the default embedder reads a sentence's meaning, and a linear model reads its n-grams. They err on
    different sentences, so their logits are added. A second linear model reads the whole prompt: the same sentence is
    likelier to last where its author lays things down than in a bug report or a pasted review.
    """

    def __init__(self, *, threads: int, weights: Path = WEIGHTS) -> None:
        with explained("The classifier of lasting sentences cannot be loaded", _REMEDY):
            files = hub.locate(BASE)
            self._tokenizer = Tokenizer(files.folder / "tokenizer.json", length=LONGEST, threads=threads)
            self._network = Network(files, classifier=False, threads=threads, adapter=weights)
            with np.load(weights) as stored:
                self._head = {name: stored[f"head.{name}"].astype(np.float32) for name in _HEAD}

    def pick(self, prompts: Sequence[str]) -> list[list[Lasting]]:
        """Return the lasting stretches of each prompt, in the order in which they were typed."""
        spans = [typed_spans(prompt) for prompt in prompts]
        typed = [[prompt[start:end] for start, end in parts] for prompt, parts in zip(prompts, spans, strict=True)]
        # The base model's vocabulary lacks most Chinese characters.
        distinct = list({sentence for sentences in typed for sentence in sentences if not chinese.is_chinese(sentence)})
        with explained("The classifier of lasting sentences failed", _REMEDY):
            logits = dict(zip(distinct, self._network.rows(self._logits, distinct, len(_WORTH)), strict=True))
        return [
            stretches(prompt, parts, self._probabilities(sentences, logits), NOTICED_FROM)
            for prompt, parts, sentences in zip(prompts, spans, typed, strict=True)
        ]

    def _logits(self, sentence: str) -> Matrix:
        """Return the logits of the three classes for a sentence by itself."""
        head = self._head
        meaning = self._network.run(self._tokenizer.encode(sentence)).mean(axis=0)
        logits: Matrix = head["weight"] @ meaning + _weighed(ngrams(sentence), head["ngrams"]) + head["bias"]
        return logits

    def _probabilities(self, sentences: Sequence[str], logits: Mapping[str, Matrix]) -> list[float]:
        """Return the probability that each sentence of one prompt is worth keeping."""
        setting = float(_weighed(joint_ngrams(sentences), self._head["prompt_ngrams"]) + self._head["prompt_bias"])
        alone = (
            _worth(sentence, logits[sentence], setting) if sentence in logits else chinese.probability(sentence)
            for sentence in sentences
        )
        return [_among(probability, len(sentences)) for probability in alone]


def _weighed(terms: Mapping[int, float], weights: Matrix) -> Matrix:
    """Return the sum of the terms' rows of `weights`, each times the term's own weight."""
    return np.array(list(terms.values()), np.float32) @ weights[list(terms)]


def _worth(sentence: str, logits: Matrix, setting: float) -> float:
    """Return the probability that a sentence is worth keeping. `setting` is what its prompt adds to the log odds."""
    # The prompts that were fitted on are English, so their model takes any Spanish one for passing.
    lift = _SPANISH if count_terms(sentence)[1] == "es" else setting
    shares = np.exp(logits - logits.max() - (lift, 0, 0))
    return float(shares @ _WORTH / shares.sum())


def _among(probability: float, sentences: int) -> float:
    """Return a sentence's probability in a prompt of so many. Each is one more chance to pick something wrongly."""
    return probability / (probability + (1 - probability) * math.pow(sentences, _CROWDING))
