"""Picks out of a prompt the sentences that are meant to outlast it: rules, preferences, facts and decisions."""

import math
from collections.abc import Sequence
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
from stet.text.ngrams import ngrams
from stet.text.words import count_terms

BASE = PRESETS["default"]
WEIGHTS = Path(__file__).with_name("lasting.npz")
LONGEST = 64  # tokens of a sentence that are read
_SPANISH = 0.9  # is taken off the logit of "passing": with few Spanish examples to go by, the models are too doubtful
_CROWDING = 0.2  # the power of the number of sentences by which the odds of each fall
_HEAD = ("weight", "ngrams", "bias")
_WORTH = (0.0, 0.8, 1.0)  # of keeping a sentence that is passing, about the feature in hand, or lasting
_REMEDY = "Run `stet doctor` while online."


class LastingClassifier:
    """Scores sentences as passing, about the feature in hand, or lasting. Safe to share between threads.

    An adapter on the default embedder reads a sentence's meaning, and a linear model reads its n-grams. They err on
    different sentences, so their logits are added.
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
        distinct = list({sentence for sentences in typed for sentence in sentences})
        scores = dict(zip(distinct, self.probabilities(distinct), strict=True))
        return [
            stretches(prompt, parts, [_among(scores[sentence], len(sentences)) for sentence in sentences], NOTICED_FROM)
            for prompt, parts, sentences in zip(prompts, spans, typed, strict=True)
        ]

    def probabilities(self, sentences: Sequence[str]) -> list[float]:
        """Return the probability that each sentence is worth keeping."""
        with explained("The classifier of lasting sentences failed", _REMEDY):
            return [float(row[0]) for row in self._network.rows(self._probability, sentences, 1)]

    def _probability(self, sentence: str) -> Matrix:
        if chinese.is_chinese(sentence):  # the base model's vocabulary lacks most of its characters
            return np.array([chinese.probability(sentence)], np.float32)
        head, terms = self._head, ngrams(sentence)
        meaning = self._network.run(self._tokenizer.encode(sentence)).mean(axis=0)
        logits = head["weight"] @ meaning + np.array(list(terms.values())) @ head["ngrams"][list(terms)] + head["bias"]
        if count_terms(sentence)[1] == "es":
            logits[0] -= _SPANISH
        shares = np.exp(logits - logits.max())
        return np.array([shares @ _WORTH / shares.sum()], np.float32)


def _among(probability: float, sentences: int) -> float:
    """Return a sentence's probability in a prompt of so many. Each is one more chance to pick something wrongly."""
    return probability / (probability + (1 - probability) * math.pow(sentences, _CROWDING))
