"""Filling a store from a corpus, through the public interface."""

import argparse
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import groupby
from pathlib import Path

import numpy as np

import stet
from benchmarks.recall.cache import CachedEncoder
from benchmarks.recall.datasets import READERS, Corpus, Question
from stet import encoders


def parser(description: str | None) -> argparse.ArgumentParser:
    made = argparse.ArgumentParser(description=description)
    made.add_argument("data", type=Path, help="the folder that holds the data sets")
    made.add_argument("--sets", nargs="+", choices=list(READERS), default=list(READERS))
    made.add_argument("--vectors", type=Path, help="a folder in which to keep the texts' vectors between runs")
    return made


def keep_vectors(folder: Path | None) -> None:
    """Put a cache behind every embedder that is loaded by name, so that stores still open with default settings."""
    if folder:
        load = encoders.load_encoder
        encoders.load_encoder = lambda choice, *, threads: CachedEncoder(load(choice, threads=threads), folder)


@contextmanager
def filled(
    corpus: Corpus, *, revision: bool = True, location: str | None = None, **settings: object
) -> Iterator[stet.Memory]:
    with tempfile.TemporaryDirectory() as folder, stet.open(location or Path(folder, "memory.db"), **settings) as mem:
        if not revision:
            mem.upkeep.policy(revision=False)
        for conversation, items in groupby(corpus.items, lambda item: item.conversation):
            if conversation:
                fields = ("text", "ref", "at", "role", "speaker")
                mem.add([{name: getattr(item, name) for name in fields} for item in items], conversation=conversation)
            else:
                for item in items:
                    mem.remember(item.text, at=item.at, ref=item.ref)
        for parent in {note.parent for note in corpus.notes}:
            mem.sources.sync(parent)
        yield mem


def interval(values: list[float]) -> np.ndarray:
    """By bootstrap over the questions."""
    means = np.random.default_rng(0).choice(values, (1000, len(values))).mean(axis=1)
    return np.percentile(means, [2.5, 97.5])


def ref_of(record: stet.Record, question: Question) -> str | None:
    """For a passage of a note, the gold label that it satisfies, if any."""
    if record.form != "passage":
        return record.ref
    labels = (label.split(":", 1) for label in question.gold)
    name, text = Path(record.source).name, " ".join(record.text.split())
    return next((f"{number}:{words}" for number, words in labels if name.startswith(number) and words in text), None)
