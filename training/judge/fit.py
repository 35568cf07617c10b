"""Fit a low-rank adapter on the NLI model, and write it in the form that `stet.encoders` reads."""

import random
import time
from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import torch
from peft import LoraConfig, get_peft_model
from transformers import AutoModelForSequenceClassification, AutoTokenizer

from stet.encoders import JUDGE_BASE
from stet.encoders.judge import REVISION
from training.judge.examples import LABELS, Example, as_typed

RANK, SCALE = 16, 2
_ADAPTED_LAYERS = range(3, 12)  # nothing flows back through the lowest, which saves an eighth of the time
_BATCH = 18
_RATE = 6e-4
_AVERAGED_STEPS = 300
_LONGEST = 96  # tokens of a pair
_SMOOTHING = 0.02


class Trainer:
    def __init__(self) -> None:
        torch.manual_seed(0)
        self._tokenizer = AutoTokenizer.from_pretrained(JUDGE_BASE, revision=REVISION)
        layers = "|".join(map(str, _ADAPTED_LAYERS))
        config = LoraConfig(
            r=RANK,
            lora_alpha=RANK * SCALE,
            target_modules=rf".*(layer\.({layers})\..*(_proj|dense)|pooler\.dense|classifier)",
        )
        base = AutoModelForSequenceClassification.from_pretrained(JUDGE_BASE, revision=REVISION)
        self._encoder = base.deberta.encoder
        self._distances = self._encoder.get_rel_embedding().detach()
        # Evaluation mode leaves dropout out, which is slow on a CPU.
        self.model = get_peft_model(base, config).eval()
        self.weights = {name: weight for name, weight in self.model.named_parameters() if weight.requires_grad}

    def logits(self, examples: Sequence[Example]) -> Any:
        """Return the model's output for each example. It reads the later text first."""
        later, earlier = [e.later for e in examples], [e.earlier for e in examples]
        batch = self._tokenizer(later, earlier, padding=True, truncation=True, max_length=_LONGEST, return_tensors="pt")
        self._keep_distances_within(batch["input_ids"].shape[1])
        return self.model(**batch).logits

    def _keep_distances_within(self, length: int) -> None:
        """Drop the rows of the table of distances that a short batch cannot reach. The result is the same."""
        middle = len(self._distances) // 2
        self._encoder.get_rel_embedding = lambda: self._distances[middle - length : middle + length]
        for layer in self._encoder.layer:
            layer.attention.self.pos_ebd_size = length

    def fit(self, examples: Sequence[Example], epochs: int, file: Path) -> None:
        """Train with a rate that warms up and then falls to zero, and save a moving average of the weights."""
        rng = random.Random(len(examples))
        batches = [batch for _ in range(epochs) for batch in _batches(examples, rng)]
        optimizer = torch.optim.AdamW(self.weights.values(), _RATE, weight_decay=0.05)
        average = {name: weight.detach().clone() for name, weight in self.weights.items()}
        losses = []
        for step, batch in enumerate(batches, 1):
            optimizer.param_groups[0]["lr"] = _RATE * min(step / 30, 1, 1.8 * (1 - step / len(batches)))
            losses.append(self._learn(batch, optimizer))
            for name, weight in self.weights.items():
                average[name].lerp_(weight.detach(), 1 / min(step, _AVERAGED_STEPS))
            if step % 100 == 0 or step == len(batches):
                loss = np.mean(losses[-100:])
                print(f"step {step} of {len(batches)}: loss {loss:.3f}, {time.process_time():.0f} s", flush=True)
                save(average, file)

    def _learn(self, batch: Sequence[Example], optimizer: Any) -> float:
        scores = self.logits(batch).log_softmax(-1)
        allowed = torch.tensor([LABELS[example.label] for example in batch])
        loss = -scores.masked_fill(~allowed, -1e4).logsumexp(-1).mean() - _SMOOTHING * scores.mean()
        optimizer.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(self.weights.values(), 1.0)
        optimizer.step()
        return float(loss.detach())


def _batches(examples: Sequence[Example], rng: random.Random) -> list[list[Example]]:
    """Return shuffled batches of examples of about one length, so that little of a batch is padding.

    A correction and its look-alikes share a batch, so that a step learns what tells them apart.
    """
    by_statement = defaultdict(list)
    for example in examples:
        by_statement[example.earlier].append(as_typed(example, rng))

    def rough_length(group: list[Example]) -> float:
        return max(len(e.earlier) + len(e.later) for e in group) * rng.uniform(0.92, 1.08)

    ordered = [example for group in sorted(by_statement.values(), key=rough_length) for example in group]
    batches = [ordered[start : start + _BATCH] for start in range(0, len(ordered), _BATCH)]
    rng.shuffle(batches)
    return batches


def save(weights: Mapping[str, Any], file: Path) -> None:
    """Write the adapter's tensors as float16, under the names that they have in the base model's checkpoint."""
    tensors = {}
    for name, weight in weights.items():
        module, _, part = name.removeprefix("base_model.model.").removeprefix("deberta.").partition(".lora_")
        scaled = weight.detach() * SCALE if part.startswith("B") else weight.detach()
        tensors[f"{module}.lora_{part[0].lower()}"] = scaled.half().numpy()
    np.savez(file, **tensors)
