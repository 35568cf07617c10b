"""Fitting the ranker: a listwise softmax over each question's candidates, by Adam."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stet.search.ranker import Ranker

UNITS = 8
MEMBERS = 4
"""Small networks are fitted apart and averaged, which varies less than one large one."""
STEPS = 1200
BATCH = 32
RATE = 0.01
DECAY = 0.006


@dataclass(frozen=True)
class Example:
    set: str
    fold: int
    table: np.ndarray
    """A row a candidate, and a column a signal."""
    prior: np.ndarray
    gold: np.ndarray
    golds: int
    """With those that are no candidates."""


def fit(names: Sequence[str], examples: Sequence[Example], shares: dict[str, float]) -> Ranker:
    """`shares` says how much of the training each set makes up, whatever its size."""
    examples = [e for e in examples if e.set in shares and e.gold.any()]
    sets = [example.set for example in examples]
    chances = np.array([shares[name] / sets.count(name) for name in sets])
    sample = np.concatenate([example.table[::8] for example in examples])
    mean, spread = sample.mean(axis=0), np.maximum(sample.std(axis=0), 0.25)
    tables = [(example.table - mean) / spread for example in examples]
    members = [_member(tables, examples, chances / chances.sum(), seed) for seed in range(MEMBERS)]
    direct, hidden, bias, output = zip(*members, strict=True)
    weights = np.concatenate(hidden, axis=1).T / spread
    return Ranker(
        names,
        np.mean(direct, axis=0) / spread,
        weights,
        np.concatenate(bias) - weights @ mean,
        np.concatenate(output) / MEMBERS,
    )


def _member(tables: list[np.ndarray], examples: list[Example], chances: np.ndarray, seed: int) -> list[np.ndarray]:
    random, width = np.random.default_rng(seed), tables[0].shape[1]
    shapes = {(width,): 0.0, (width, UNITS): 0.1, (1, UNITS): 0.0, (UNITS,): 0.3}
    weights = [random.normal(0, scale, shape).astype(np.float32) for shape, scale in shapes.items()]
    speeds, sizes = ([np.zeros_like(w) for w in weights] for _ in range(2))
    for step, batch in enumerate(random.choice(len(tables), (STEPS, BATCH), p=chances), 1):
        gradients = _gradients(weights, np.concatenate([tables[i] for i in batch]), [examples[i] for i in batch])
        rate = RATE * min(step / 50, 1 - step / (STEPS + 1))
        for weight, gradient, speed, size in zip(weights, gradients, speeds, sizes, strict=True):
            gradient = gradient + DECAY * weight
            speed += 0.1 * (gradient - speed)
            size += 0.01 * (gradient**2 - size)
            weight -= rate * speed / (np.sqrt(size / (1 - 0.99**step)) + 1e-6)
    return [weights[0], weights[1], weights[2][0], weights[3]]


def _gradients(weights: list[np.ndarray], rows: np.ndarray, batch: list[Example]) -> list[np.ndarray]:
    direct, hidden, bias, output = weights
    lengths = [len(example.gold) for example in batch]
    starts = np.cumsum(lengths) - lengths
    units = np.maximum(rows @ hidden + bias, 0)
    scores = rows @ direct + units @ output + np.concatenate([example.prior for example in batch])
    odds = np.exp(scores - np.repeat(np.maximum.reduceat(scores, starts), lengths))
    wanted = np.concatenate([example.gold / np.float32(example.gold.sum()) for example in batch])
    error = (odds / np.repeat(np.add.reduceat(odds, starts), lengths) - wanted) / len(batch)
    behind = error[:, None] * output * (units > 0)
    return [error @ rows, rows.T @ behind, behind.sum(axis=0, keepdims=True), error @ units]


def logistic(rows: np.ndarray, labels: np.ndarray, weights: np.ndarray, decay: float | np.ndarray = 1e-4) -> np.ndarray:
    """Logistic regression by Newton's method. The last coefficient is the bias."""
    rows, fitted = np.column_stack([rows, np.ones(len(rows))]), np.zeros(rows.shape[1] + 1)
    ridge = np.eye(len(fitted)) * decay * weights.sum()
    for _ in range(30):
        chance = 1 / (1 + np.exp(-rows @ fitted))
        curvature = rows.T * (weights * chance * (1 - chance)) @ rows + ridge
        step = np.linalg.solve(curvature, rows.T @ (weights * (chance - labels)) + ridge @ fitted)
        fitted -= step
        if np.abs(step).max() < 1e-5:
            break
    return fitted


def listwise(tables: Sequence[np.ndarray], golds: Sequence[np.ndarray], decay: float) -> np.ndarray:
    """Return the linear weights under which a softmax over each table's rows gives most to its gold rows, together."""
    rows, gold, lengths = np.concatenate(tables), np.concatenate(golds), [len(table) for table in tables]
    starts, spread = np.cumsum(lengths) - lengths, rows.std(axis=0) + 1e-3
    rows, fitted = (rows - rows.mean(axis=0)) / spread, np.zeros(rows.shape[1])

    def normalised(odds: np.ndarray) -> np.ndarray:
        return odds / np.repeat(np.add.reduceat(odds, starts), lengths)

    for _ in range(200):
        odds = np.exp(rows @ fitted)
        fitted -= 0.1 * ((normalised(odds) - normalised(odds * gold)) @ rows / len(tables) + decay * fitted)
    return fitted / spread
