"""Fit the network that tells routine prompts."""

import json
import math
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from torch import nn

from stet.search import routine
from training import data
from training.data import Prompt

HIDDEN, STEPS, RATE = 16, 120, 0.02
DECAY, TERM_DECAY = 1e-3, 1e-4
# What it costs to get one wrong. To silence a question loses an answer, where a task is often served as well without.
COSTS = {"routine": 1.0, "work": 0.4, "question": 4.0, "statement": 0.3}


def questions(folder: Path, projects: set[str]) -> list[str]:
    """Return the questions that were written about some projects."""
    files = [file for project in sorted(projects) for file in folder.glob(f"{project}.questions.json")]
    return [asked["question"] for file in files for asked in json.loads(file.read_text(encoding="utf-8"))]


def examples(prompts: Sequence[Prompt], asked: Sequence[str]) -> list[tuple[str, bool, float]]:
    """Return each distinct text, whether it is routine, and its weight, which grows slowly with repeats."""
    counts = Counter((prompt.text, "routine" if prompt.label == "routine" else "work") for prompt in prompts)
    counts.update((text, "routine") for text in data.examples("routine") * 2)
    counts.update((text, "question") for text in [*asked, *data.examples("asking")])
    counts.update((text, "statement") for text in data.examples("lasting"))
    return [
        (text, kind == "routine", COSTS[kind] * (1 + math.log(count)))
        for (text, kind), count in counts.items()
        if len(text) <= routine.LONGEST
    ]


def fit(rows: Sequence[tuple[str, bool, float]]) -> dict[str, np.ndarray]:
    """Return the network's tensors, by name."""
    torch.manual_seed(0)
    dense = torch.tensor(np.array([routine.form(text) for text, _, _ in rows]))
    terms = [routine.terms(text) for text, _, _ in rows]
    buckets, offsets = torch.tensor(np.concatenate(terms)), torch.tensor(np.cumsum([0, *map(len, terms[:-1])]))
    targets, weights = torch.tensor([float(row[1]) for row in rows]), torch.tensor([row[2] for row in rows])

    hidden, output = nn.Linear(dense.shape[1], HIDDEN), nn.Linear(HIDDEN, 1)
    bag = nn.EmbeddingBag.from_pretrained(torch.zeros(routine.BUCKETS, 1), freeze=False, mode="sum")
    groups = [{"params": [hidden.weight, output.weight], "weight_decay": DECAY}]
    groups += [{"params": [bag.weight], "weight_decay": TERM_DECAY}, {"params": [hidden.bias, output.bias]}]
    optimiser = torch.optim.Adam(groups, RATE)
    for _ in range(STEPS):
        logits = output(nn.functional.dropout(hidden(dense).relu(), 0.2)) + bag(buckets, offsets)
        nn.functional.binary_cross_entropy_with_logits(logits[:, 0], targets, weights / weights.mean()).backward()
        optimiser.step()
        optimiser.zero_grad()
    tensors = {
        "hidden": hidden.weight.T,
        "hidden_bias": hidden.bias,
        "output": output.weight[0],
        "terms": bag.weight[:, 0],
        "bias": output.bias[0],
    }
    return {name: tensor.detach().half().numpy() for name, tensor in tensors.items()}


def report(weights: Path, prompts: Sequence[Prompt], asked: Sequence[str]) -> None:
    """Print how many prompts of each sort are silenced."""
    sorts = {
        "routine prompts": [prompt.text for prompt in prompts if prompt.label == "routine"],
        "other prompts": [prompt.text for prompt in prompts if prompt.label != "routine"],
        "questions": asked,
    }
    for name, texts in sorts.items():
        silenced = sum(routine.probability(text, weights) >= routine.ROUTINE_FROM for text in texts)
        print(f"{name} silenced: {silenced}/{len(texts)}")


def main() -> None:
    given = data.arguments(__doc__, routine.WEIGHTS)
    prompts = data.prompts(given.data)
    fitted = [prompt for prompt in prompts if prompt.project not in given.leave_out]
    rows = examples(fitted, questions(given.data, {prompt.project for prompt in fitted}))
    np.savez(given.out, **fit(rows))
    if given.leave_out:
        left_out = [prompt for prompt in prompts if prompt.project in given.leave_out]
        report(given.out, left_out, questions(given.data, set(given.leave_out)))


if __name__ == "__main__":
    main()
