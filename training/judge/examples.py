"""The judge's training examples: our own pairs, and real neighbours that are mined from conversations.

The files in `data/` are model-written and model-labelled. Their columns, by the start of the file's name:

    pairs-*     a statement, a later one that ends it, and two that do not
    echoes-*    a statement, its correction, a text that repeats the old value, and one that does not
    labelled-*  a statement, a later text, and `corrects`, `repeats` or `stands`
    rules-*     one rule a line; they all hold together
"""

import json
import random
import re
from collections.abc import Collection, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stet.encoders import load_encoder
from stet.model.embedding import Matrix
from stet.rules.corrections.revision import ONE_THOUGHT
from stet.text.sentences import sentences

DATA = Path(__file__).parent / "data"

# Which of the base model's classes (contradiction, entailment, neutral) count as right.
Classes = tuple[bool, bool, bool]
LABELS: dict[str, Classes] = {
    "corrects": (True, False, False),
    "repeats": (False, True, False),
    "unrelated": (False, False, True),
    "stands": (False, True, True),
    "does not repeat": (True, False, True),
}

_SOUNDS_LIKE_A_CHANGE = re.compile(
    r"\b(now|instead|actually|no longer|anymore|chang\w+|mov\w+|switch\w*|renam\w+|replac\w+|updat\w+|remov\w+"
    r"|never|always|don'?t|should|\d+)\b",
    re.IGNORECASE,
)
_OPENERS = ("ok so ", "btw ", "fyi ", "heads up, ", "also, ", "hey, ", "oh and ", "note: ", "just so you know, ")
_REQUESTS = (
    ", can you update the docs",
    ", keep that in mind",
    ", please check the config",
    " btw",
    ", anything i should do about it?",
    ", so take a look when you can",
)


class Example(NamedTuple):
    earlier: str
    later: str
    label: str


def written() -> list[Example]:
    """Return the examples that our own files spell out."""
    examples = []
    for old, new, *look_alikes in _rows("pairs"):
        examples.append(Example(old, new, "corrects"))
        examples += [Example(old, text, "stands") for text in look_alikes]
    for old, new, echo, other in _rows("echoes"):
        examples += [
            Example(old, new, "corrects"),
            Example(old, echo, "repeats"),
            Example(old, other, "does not repeat"),
        ]
    return examples + [Example(*row) for row in _rows("labelled")]


def within_reach(examples: Sequence[Example]) -> list[Example]:
    """Return the examples without corrections that are too far from their subject ever to be judged.

    "Fired them" would teach that news of any change corrects any statement.
    """
    corrections = [example for example in examples if example.label == "corrects"]
    olds, news = _embed([e.earlier for e in corrections]), _embed([e.later for e in corrections])
    far = {example for example, cosine in zip(corrections, (olds * news).sum(axis=1), strict=True) if cosine < 0.22}
    return [example for example in examples if example not in far]


def strangers() -> list[Example]:
    """Return pairs from different rows that are near in meaning, as they would meet in one store."""
    rows = _rows("pairs")
    olds, news = (_embed([row[column] for row in rows]) for column in (0, 1))
    examples = []
    for row, old, new in zip(rows, olds, news, strict=True):
        # Two rows may be about one subject, and then the correction of one does correct the other.
        cosines = np.where(olds @ old < 0.4, olds @ new, -1)
        examples.append(Example(rows[int(cosines.argmax())][0], row[1], "unrelated"))
    rules = [rule for (rule,) in _rows("rules")]
    if rules:
        vectors = _embed(rules)
        for rule, cosines in zip(rules, vectors @ vectors.T, strict=True):
            examples += [Example(rules[near], rule, "stands") for near in np.argsort(-cosines)[1:3]]
    return examples


def faint_strangers(rng: random.Random) -> list[Example]:
    """Return each statement and correction with the nearest text of a hundred other rows, as in a small store."""
    rows = _rows("pairs")
    rng.shuffle(rows)
    examples = []
    for start in range(0, len(rows), 100):
        texts = [text for row in rows[start : start + 100] for text in row[:2]]
        vectors, row_of = _embed(texts), np.arange(len(texts)) // 2
        for text, row, cosines in zip(texts, row_of, vectors @ vectors.T, strict=True):
            cosines = np.where((row_of != row) & (cosines < 0.45), cosines, -1)
            examples.append(Example(texts[int(cosines.argmax())], text, "unrelated"))
    return examples


def real_neighbours(folder: Path, count: int, left_out: Collection[str], rng: random.Random) -> list[Example]:
    """Return sentences of real prompts that correct nothing, each with the nearest one that was typed before it."""
    examples = []
    for file in sorted(folder.glob("*.jsonl")):
        if file.stem in left_out:
            continue
        typed = list(dict(_typed_sentences(file)).items())
        typed = [typed[place] for place in sorted(rng.sample(range(len(typed)), min(len(typed), count // 2)))]
        vectors = _embed([text for text, _ in typed])
        for place, (text, is_lasting) in enumerate(typed[1:], 1):
            cosines = vectors[:place] @ vectors[place]
            is_tempting = is_lasting or _SOUNDS_LIKE_A_CHANGE.search(text) or rng.random() < 0.2
            if is_tempting and 0.35 <= cosines.max() <= 0.95:
                examples.append(Example(typed[int(cosines.argmax())][0], text, "stands"))
    return rng.sample(examples, min(count, len(examples)))


def real_prompts(folder: Path, left_out: Collection[str]) -> list[Example]:
    """Return short real prompts that correct nothing, each with the nearest of our statements and of its author's."""
    ours = [row[0] for row in _rows("pairs")]
    our_vectors = _embed(ours)
    examples = []
    for file in sorted(folder.glob("*.jsonl")):
        if file.stem in left_out:
            continue
        lasting = list({text: None for text, is_lasting in _typed_sentences(file) if is_lasting})
        asked = [row["text"] for row in _prompts(file) if row["label"] == "task"]
        prompts = list(dict.fromkeys(text for text in asked if 20 <= len(text) <= ONE_THOUGHT))
        prompt_vectors = _embed(prompts)
        for statements, vectors in ((ours, our_vectors), (lasting, _embed(lasting))):
            for prompt, cosines in zip(prompts, prompt_vectors @ vectors.T, strict=True):
                if cosines.max() >= 0.25:
                    examples.append(Example(statements[int(cosines.argmax())], prompt, "stands"))
    return examples


def as_typed(example: Example, rng: random.Random) -> Example:
    """Return the example with chance changes of case and wrapping, so that style tells nothing of the label."""
    earlier, later = _restyled(example.earlier, rng), _restyled(example.later, rng)
    if rng.random() < 0.08:
        later = rng.choice(_OPENERS) + later
    if rng.random() < 0.08 and not later.endswith("?"):
        later = later.rstrip(".") + rng.choice(_REQUESTS)
    return Example(earlier, later, example.label)


def _restyled(text: str, rng: random.Random) -> str:
    chance = rng.random()
    if chance < 0.12:
        return text.lower().rstrip(".")
    if chance < 0.24:
        return text[0].upper() + text[1:].rstrip(".")
    return text


def _typed_sentences(file: Path) -> Iterator[tuple[str, bool]]:
    for row in _prompts(file):
        for sentence in sentences(row["text"])[:6]:
            if 20 <= len(sentence) <= 150:
                yield sentence, row["label"] in ("lasting", "maybe")


def _prompts(file: Path) -> list[dict[str, str]]:
    rows = map(json.loads, file.read_text("utf-8").splitlines())
    return [row for row in rows if row["role"] == "user" and not row.get("revises")]


def _rows(kind: str) -> list[list[str]]:
    files = sorted(DATA.glob(f"{kind}-*.tsv"))
    return [line.split("\t") for file in files for line in file.read_text("utf-8").splitlines() if line]


def _embed(texts: Sequence[str]) -> Matrix:
    return load_encoder("default", threads=1).embed(texts)
