"""Runs the judge, a model that tells whether the later of two sentences corrects the earlier or repeats it."""

from pathlib import Path

import numpy as np

from stet.encoders import JUDGE_BASE, hub
from stet.encoders.failures import explained
from stet.encoders.local import CrossEncoder
from stet.errors import ModelError
from stet.model.embedding import Opinion

WEIGHTS = Path(__file__).with_name("judge.npz")
REVISION = "a150876415327c80daeff35ca6f68f5ed8cf5c24"
"""Of the base model. The adapter fits these weights and no others."""
_UNTRAINED_SURE = 0.98


class TrainedJudge:
    """Stet's adapter on a small NLI model, run in int8."""

    def __init__(self, *, threads: int, weights: Path = WEIGHTS) -> None:
        with explained("The judge cannot be loaded", "Run `stet init` while online."):
            files = hub.pinned(JUDGE_BASE, REVISION)
        self._model = CrossEncoder(files, threads=threads, adapter=weights)

    def opinion(self, earlier: str, later: str) -> Opinion:
        """Return the probabilities that the later sentence corrects the earlier, and that it repeats it."""
        return _opinion(self._model, later, earlier)


class UntrainedJudge:
    """Any NLI model. It sees a contradiction between most sentences, so it counts only when sure both ways round."""

    def __init__(self, name: str, *, threads: int) -> None:
        self._model = CrossEncoder(name, threads=threads)
        if not {"contradiction", "entailment"} <= set(self._model.labels):
            raise ModelError(f"The model {name} cannot tell a contradiction. Choose a model of entailment (NLI).")

    def opinion(self, earlier: str, later: str) -> Opinion:
        """Return what `TrainedJudge.opinion` does, but discount a contradiction that is not sure both ways round."""
        forth, back = _opinion(self._model, later, earlier), _opinion(self._model, earlier, later)
        corrects = min(forth.corrects, back.corrects)
        return Opinion(corrects if corrects >= _UNTRAINED_SURE else corrects / 3, forth.repeats)


def _opinion(model: CrossEncoder, premise: str, hypothesis: str) -> Opinion:
    logits = model.logits([(premise, hypothesis)])[0]
    odds = np.exp(logits - logits.max())
    chances = dict(zip(model.labels, (odds / odds.sum()).tolist(), strict=True))
    return Opinion(chances["contradiction"], chances["entailment"])
