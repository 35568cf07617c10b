"""Fit the classifier of lasting sentences."""

import csv
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch
from scipy.sparse import csr_matrix
from sklearn.linear_model import LogisticRegression
from torch import Tensor

from stet.encoders import hub, lasting
from stet.encoders.tokens import Tokenizer
from stet.language.typed import typed_sentences, typed_spans
from stet.model.lasting import BRIEFED_FROM
from stet.text.ngrams import BUCKETS, joint_ngrams, ngrams
from training import data
from training.data import Prompt
from training.minilm import Classifier

EPOCHS, BATCH, RATE = 2, 24, 1.2e-3
# The shares of passing, maybe and lasting. "Beside" is an unlabelled sentence of a lasting or maybe prompt.
TARGETS = {"passing": (1, 0, 0), "beside": (0.75, 0.25, 0), "maybe": (0, 0.9, 0.1), "lasting": (0, 0.05, 0.95)}
ADAPTER_SHARE = 0.5  # of the logits; the n-grams have the rest
PROMPT_SHARE, PROMPT_OFFSET = 0.4, -0.15  # scale and shift the whole prompt's log odds, before they are added
OWN_PROMPT = 0.1  # the weight of an example of ours as a prompt. Without them, no short personal fact is picked.
_STRENGTH = list(TARGETS)


@dataclass(frozen=True)
class Example:
    text: str
    label: str
    is_real: bool


def real_examples(prompts: Sequence[Prompt]) -> list[Example]:
    """Return each distinct typed sentence once, however often its author repeats it, under its strongest label."""
    labelled = defaultdict(list)
    with (data.EXAMPLES / "sentences.tsv").open(encoding="utf-8") as file:
        for row in csv.DictReader(file, delimiter="\t"):
            labelled[row["project"], row["prompt"]].append((int(row["start"]), int(row["end"]), row["label"]))
    distinct: dict[str, Example] = {}
    for prompt in prompts:
        default = "beside" if prompt.label in ("lasting", "maybe") else "passing"
        for start, end in typed_spans(prompt.text):
            marks = labelled[prompt.project, prompt.id]
            label = next((label for first, last, label in marks if first < end and start < last), default)
            example = Example(prompt.text[start:end], label, is_real=True)
            key = "".join(filter(str.isalpha, example.text.lower()))
            distinct[key] = max(distinct.get(key, example), example, key=lambda one: _STRENGTH.index(one.label))
    return list(distinct.values())


def own_examples() -> list[Example]:
    """Return our own sentences, with or without a final stop by chance, so that punctuation tells nothing."""
    found = []
    for label in ("passing", "maybe", "lasting"):
        for text in data.examples(label):
            stop = "." if text.rstrip(".")[-1].isalnum() and random.random() < 0.5 else ""
            found.append(Example(text.rstrip(".") + stop, label, is_real=False))
    return found


def frozen_states(model: Classifier, tokenizer: Tokenizer, texts: Sequence[str]) -> list[Tensor]:
    """Return the frozen layers' output for each text. Texts of one length share a batch."""
    ids = [list(tokenizer.encode(text).ids) for text in texts]
    by_length = defaultdict(list)
    for place, row in enumerate(ids):
        by_length[len(row)].append(place)
    states: dict[int, Tensor] = {}
    for places in by_length.values():
        states.update(zip(places, model.frozen_states(torch.tensor([ids[place] for place in places])), strict=True))
    return [states[place] for place in range(len(texts))]


def epoch(examples: Sequence[Example], states: Sequence[Tensor], number: int) -> list[list[int]]:
    """Return batches of like length. Real passing sentences take turns, and the few real lasting ones count twice."""
    places = []
    for place, example in enumerate(examples):
        if example.is_real and example.label in ("passing", "beside") and (place + number) % 2:
            continue
        places += [place, place] if example.is_real and example.label == "lasting" else [place]
    places.sort(key=lambda place: len(states[place]) * random.uniform(0.85, 1.15))
    batches = [places[start : start + BATCH] for start in range(0, len(places), BATCH)]
    return random.sample(batches, len(batches))


def fit_adapter(prompts: Sequence[Prompt]) -> Classifier:
    """Return the embedder with its adapter, fitted on the prompts and on our own examples."""
    random.seed(0)
    torch.manual_seed(0)
    files = hub.locate(lasting.BASE)
    model = Classifier(files, classes=3)
    tokenizer = Tokenizer(files.folder / "tokenizer.json", length=lasting.LONGEST, threads=1)
    examples = real_examples(prompts) + own_examples()
    states = frozen_states(model, tokenizer, [example.text for example in examples])
    targets = torch.tensor([TARGETS[example.label] for example in examples])
    batches = [batch for number in range(EPOCHS) for batch in epoch(examples, states, number)]
    optimiser = torch.optim.AdamW(model.parameters(), RATE, weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, RATE, len(batches), pct_start=0.1, anneal_strategy="linear", cycle_momentum=False
    )
    for batch in batches:
        torch.nn.functional.cross_entropy(model([states[place] for place in batch]), targets[batch]).backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
        optimiser.step()
        schedule.step()
        optimiser.zero_grad()
    return model


def sparse(terms: Sequence[dict[int, float]]) -> csr_matrix:
    """Return a matrix with a row for each text's n-grams."""
    cells = [(weight, row, bucket) for row, found in enumerate(terms) for bucket, weight in found.items()]
    values, rows, buckets = zip(*cells, strict=True)
    return csr_matrix((values, (rows, buckets)), shape=(len(terms), BUCKETS))


def fit_ngrams(prompts: Sequence[Prompt]) -> LogisticRegression:
    """Return the linear model of n-grams, fitted on the same examples as the adapter."""
    random.seed(0)
    examples = real_examples(prompts) + own_examples()
    features = sparse([ngrams(example.text) for example in examples])
    weighted = [
        (row, place, 2 * share if example.is_real and example.label == "lasting" else share)
        for row, example in enumerate(examples)
        for place, share in enumerate(TARGETS[example.label])
        if share
    ]
    rows, classes, weights = map(np.array, zip(*weighted, strict=True))
    return LogisticRegression(C=3, tol=1e-3).fit(features[rows], classes, weights)


def fit_prompts(prompts: Sequence[Prompt]) -> LogisticRegression:
    """Return the linear model that tells a lasting or maybe prompt by all that was typed in it."""
    random.seed(0)
    real = {tuple(typed_sentences(prompt.text)): prompt.label in ("lasting", "maybe") for prompt in prompts}
    rows = [(sentences, is_worthy, 1.0) for sentences, is_worthy in real.items() if sentences]
    rows += [((example.text,), example.label != "passing", OWN_PROMPT) for example in own_examples()]
    texts, classes, weights = zip(*rows, strict=True)
    return LogisticRegression(C=2, tol=1e-3).fit(sparse(list(map(joint_ngrams, texts))), classes, np.array(weights))


def combine(
    adapter: dict[str, np.ndarray], linear: LogisticRegression, whole: LogisticRegression
) -> dict[str, np.ndarray]:
    """Return the tensors of the weights' file."""
    head = {
        "head.weight": ADAPTER_SHARE * adapter["head.weight"],
        "head.ngrams": (1 - ADAPTER_SHARE) * linear.coef_.T,
        "head.bias": ADAPTER_SHARE * adapter["head.bias"] + (1 - ADAPTER_SHARE) * linear.intercept_,
        "head.prompt_ngrams": PROMPT_SHARE * whole.coef_[0],
        "head.prompt_bias": PROMPT_SHARE * whole.intercept_[0] + PROMPT_OFFSET,
    }
    return adapter | {name: np.asarray(values, np.float16) for name, values in head.items()}


def report(weights: Path, prompts: Sequence[Prompt]) -> None:
    """Print how the weights do on some prompts, run as Stet runs them. A repeated statement counts once."""
    picks = lasting.LastingClassifier(threads=1, weights=weights).pick([prompt.text for prompt in prompts])
    pairs = list(zip(prompts, picks, strict=True))
    worthy = [prompt.text for prompt in prompts if prompt.label in ("lasting", "maybe")]
    statements = {
        (prompt.project, pick): any(pick.text in text for text in worthy) for prompt, found in pairs for pick in found
    }
    figures = {
        "kept right": list(statements.values()),
        "lasting kept": [bool(found) for prompt, found in pairs if prompt.label == "lasting"],
        "right, of those sure enough for a brief": [
            is_right for (_, pick), is_right in statements.items() if pick.probability >= BRIEFED_FROM
        ],
    }
    for name, outcomes in figures.items():
        print(f"{name}: {sum(outcomes)}/{len(outcomes)}")


def main() -> None:
    given = data.arguments(__doc__, lasting.WEIGHTS)
    prompts = data.prompts(given.data)
    fitted = [prompt for prompt in prompts if prompt.project not in given.leave_out]
    np.savez_compressed(given.out, **combine(fit_adapter(fitted).adapter(), fit_ngrams(fitted), fit_prompts(fitted)))
    if given.leave_out:
        report(given.out, [prompt for prompt in prompts if prompt.project in given.leave_out])


if __name__ == "__main__":
    main()
