"""The same records and queries for every system: three random sentences of LoCoMo each, and LoCoMo's questions.

What is written one at a time are LoCoMo's observations.
"""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from pathlib import Path

import numpy as np

from stet.encoders import load_encoder
from stet.text.sentences import sentences

TURNS = 20
"""In a conversation."""
EMBEDDED = 100_000
"""So many records can be given their real vectors. Any other has the mean of its sentences'."""
_MOST = 1_100_000


def prepare(data: Path, folder: Path, size: int) -> None:
    """Embed the sentences, and the first `size` records, once."""
    from benchmarks.recall.datasets import facts, locomo

    chats, encoder = list(locomo(data)), load_encoder("default", threads=2)
    said = sorted({sentence for chat in chats for item in chat.items for sentence in sentences(item.text)})
    queries = [question.text for chat in chats for question in chat.questions]
    speakers = [sorted({item.speaker for item in chat.items}) for chat in chats]
    folder.mkdir(parents=True, exist_ok=True)
    statements = [item.text for noted in facts(data) for item in noted.items if not item.conversation]
    texts = {"sentences": said, "queries": queries, "speakers": speakers, "statements": [*dict.fromkeys(statements)]}
    (folder / "texts.json").write_text(json.dumps(texts))
    corpus = Corpus(folder)
    if not (folder / "sentences.npy").exists():
        np.save(folder / "sentences.npy", encoder.embed(said))
    for start in range(0, min(size, EMBEDDED), 10_000):
        if not (file := folder / f"vectors-{start}.npy").exists():
            np.save(file, encoder.embed([corpus.text(number) for number in range(start, start + 10_000)]))


class Corpus:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        texts = json.loads((folder / "texts.json").read_text())
        self._sentences, self._speakers = texts["sentences"], texts["speakers"]
        self.statements: list[str] = texts["statements"]
        self.queries: list[str] = np.random.default_rng(1).permutation(texts["queries"]).tolist()

    @cached_property
    def _picks(self) -> np.ndarray:
        return np.random.default_rng(0).integers(len(self._sentences), size=(_MOST, 3))

    def text(self, number: int) -> str:
        return " ".join(self._sentences[pick] for pick in self._picks[number])

    def sentence_vectors(self) -> dict[str, np.ndarray]:
        return dict(zip(self._sentences, np.load(self._folder / "sentences.npy"), strict=True))

    def stand_ins(self, numbers: range) -> np.ndarray:
        """For each record, the mean of its sentences' vectors."""
        vectors = np.load(self._folder / "sentences.npy")[self._picks[numbers]].sum(axis=1)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def speaker(self, number: int) -> str:
        return self._speakers[number // TURNS % len(self._speakers)][number % 2]

    def batches(self, size: int) -> Iterator[tuple[range, list[str], np.ndarray]]:
        for start in range(0, size, 10_000):
            numbers = range(start, min(start + 10_000, size))
            embedded = self._folder / f"vectors-{start}.npy"
            vectors = np.load(embedded)[: len(numbers)] if embedded.exists() else self.stand_ins(numbers)
            yield numbers, [self.text(n) for n in numbers], vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


class Embedder:
    """The default model, which answers from `known` while a store is being built."""

    def __init__(self) -> None:
        self._model = load_encoder("default", threads=2)
        self.fingerprint = self._model.fingerprint
        self.known: dict[str, np.ndarray] = {}
        self.sentences: dict[str, np.ndarray] = {}

    def split(self, text: str) -> list[tuple[int, int]]:
        return [(0, len(text))] if text in self.known else self._model.split(text)

    def embed(self, texts: Sequence[str], *, query: bool = False) -> np.ndarray:
        if query or not self.known:
            return self._model.embed(texts, query=query)
        return np.stack([self.known[text] if text in self.known else self._part(text) for text in texts])

    def _part(self, text: str) -> np.ndarray:
        """Stet cuts a long turn into parts of a sentence or two."""
        parts = [self.sentences[sentence] for sentence in sentences(text) if sentence in self.sentences]
        total = np.sum(parts, axis=0) if parts else self._model.embed([text])[0]
        return total / np.linalg.norm(total)
