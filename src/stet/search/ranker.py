"""The fitted models: one scores candidates from their signals, and one says how far to trust the answer."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from stet.model.embedding import Matrix
from stet.search.indexing.arrays import Scores

WEIGHTS = Path(__file__).with_name("weights.json")
EXCHANGE_WEIGHTS = Path(__file__).with_name("exchange_weights.json")


@dataclass(frozen=True, slots=True)
class Ranker:
    """A weight for each signal, plus one small hidden layer for how signals bear on each other."""

    names: Sequence[str]
    direct: Scores
    hidden: Matrix
    """A row a unit, and a column a signal."""
    bias: Scores
    output: Scores

    @classmethod
    def of(cls, data: Mapping[str, Any]) -> "Ranker":
        """Return the ranker that has these stored weights."""
        rows = np.array(list(data["signals"].values()), np.float32)
        bias, output = (np.array(data[name], np.float32) for name in ("bias", "output"))
        return cls(tuple(data["signals"]), rows[:, 0].copy(), rows[:, 1:].T.copy(), bias, output)

    def score(self, table: Matrix) -> Scores:
        """Return each candidate's score, given a row for each signal and a column for each candidate."""
        # A unit at a time: for one product of two matrices, BLAS would wake its threads, which then spin.
        units = np.maximum((self.hidden[:, None] @ table)[:, 0] + self.bias[:, None], 0)
        scores: Scores = self.direct @ table + self.output @ units
        return scores

    def explain(self, table: Matrix) -> dict[str, Scores]:
        """Return, for each group of signals, what each candidate would lose if it had only the average of them."""
        scores, groups = self.score(table), np.array([name.partition(":")[0] for name in self.names])
        average = table.mean(axis=1, keepdims=True)
        return {
            group: scores - self.score(np.where((groups == group)[:, None], average, table))
            for group in dict.fromkeys(groups.tolist())
            if group != "question"
        }


@cache
def weights() -> dict[str, Any]:
    """Return the fitted weights of the ranker and of confidence."""
    data: dict[str, Any] = json.loads(WEIGHTS.read_text(encoding="utf-8"))
    return data


@cache
def exchange_weights() -> dict[str, Any]:
    """Return the fitted weights for ranking and gating the passages of replies."""
    data: dict[str, Any] = json.loads(EXCHANGE_WEIGHTS.read_text(encoding="utf-8"))
    return data


@cache
def fitted() -> Ranker:
    """Return the ranker that ships with Stet."""
    return Ranker.of(weights()["ranker"])
