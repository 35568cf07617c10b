"""Runs embedders and cross-encoders in this process."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from stet.encoders import cache, hub, spans
from stet.encoders.failures import explained
from stet.encoders.files import ModelFiles
from stet.encoders.tokens import Tokenizer
from stet.errors import ModelError
from stet.model.embedding import Matrix, Span

if TYPE_CHECKING:
    from stet.encoders.runtime import Network

_REMEDY = "Check that it is a sound text model, or choose another."
_POOLINGS: dict[str, Callable[[Matrix], Matrix]] = {
    "mean_tokens": lambda states: states.sum(axis=0),
    "cls_token": lambda states: states[0],
    "max_tokens": lambda states: states.max(axis=0),
    "lasttoken": lambda states: states[-1],
    "weightedmean_tokens": lambda states: np.arange(1, len(states) + 1, dtype=np.float32) @ states,
}
_POOLING_ALIASES = {
    "mean": "mean_tokens",
    "mean_sqrt_len_tokens": "mean_tokens",  # the same direction, and vectors are normalised
    "cls": "cls_token",
    "max": "max_tokens",
    "weightedmean": "weightedmean_tokens",
}


class LocalEncoder:
    """An embedder that runs in this process, from a folder or a hub name."""

    def __init__(self, name: str, *, threads: int) -> None:
        self._name = name
        with explained(f"The embedder {name} cannot be loaded", _REMEDY):
            files = hub.locate(name)
            self._network, self._tokenizer = _load(files, classifier=False, threads=threads)
            self._pooling, self._prefixes = _pooling(files), _prefixes(files)
            self._span = min(spans.AIM, files.length * 3 // 4)  # the rest is room for a prefix and a heading
            self._width = len(self._vector("width"))
            vocabulary = cache.file_digest(files.folder / "tokenizer.json")
            self.fingerprint = cache.short_digest(files.digests, vocabulary, self._pooling, self._prefixes)

    def split(self, text: str) -> list[Span]:
        """Return the spans of a text that get a vector each."""
        return spans.split(text, self._tokenizer.count, self._span)

    def embed(self, texts: Sequence[str], *, query: bool = False) -> Matrix:
        """Return a unit vector for each text. Some models embed a `query` with a prefix of its own."""
        prefix = self._prefixes[0 if query else 1]
        with explained(f"The embedder {self._name} failed", _REMEDY):
            return self._network.rows(self._vector, [prefix + text for text in texts], self._width)

    def _vector(self, text: str) -> Matrix:
        output = self._network.run(self._tokenizer.encode(text))
        vector = _POOLINGS[self._pooling](output) if output.ndim == 2 else output
        return vector / max(float(np.sqrt(vector @ vector)), 1e-12)


class CrossEncoder:
    """Reads two texts together: a reranker, or a model of entailment."""

    def __init__(self, model: str | ModelFiles, *, threads: int, adapter: Path | None = None) -> None:
        self._name = name = model if isinstance(model, str) else model.name
        with explained(f"The cross-encoder {name} cannot be loaded", _REMEDY):
            files = hub.locate(model) if isinstance(model, str) else model
            self._network, self._tokenizer = _load(files, classifier=True, threads=threads, adapter=adapter)
            labels = files.config.get("id2label", {"0": "relevance"})
            self.labels: list[str] = [labels[str(place)].lower() for place in range(len(labels))]

    def logits(self, pairs: Sequence[tuple[str, str]]) -> Matrix:
        """Return the model's scores, with a row for each pair and a column for each label."""
        with explained(f"The cross-encoder {self._name} failed", _REMEDY):
            return self._network.rows(self._logits, pairs, len(self.labels))

    def _logits(self, pair: tuple[str, str]) -> Matrix:
        return self._network.run(self._tokenizer.encode_pair(*pair))


def _load(
    files: ModelFiles, *, classifier: bool, threads: int, adapter: Path | None = None
) -> tuple["Network", Tokenizer]:
    """Return a model's network and tokenizer. They are built side by side, since each takes about as long."""
    with ThreadPoolExecutor(1, "stet-tokenizer") as pool:
        tokenizer = pool.submit(Tokenizer, files.folder / "tokenizer.json", length=files.length, threads=threads)
        from stet.encoders.runtime import Network

        return Network(files, classifier=classifier, threads=threads, adapter=adapter), tokenizer.result()


def _pooling(files: ModelFiles) -> str:
    """Return the name of the model's pooling, and refuse one that Stet would get wrong."""
    steps = [module["type"].rpartition(".")[2] for module in files.read("modules.json")]
    if "Dense" in steps and not files.is_onnx:
        raise ModelError(f"The model {files.name} has a dense layer. Export it to model.onnx, or choose another.")
    modes = _declared_poolings(files)
    if not modes:
        return "cls_token" if "bge" in _name_parts(files) else "mean_tokens"
    name = _POOLING_ALIASES.get(modes[0], modes[0])
    if len(modes) > 1 or name not in _POOLINGS:
        raise ModelError(f"The model {files.name} pools by {' and '.join(modes)}, which Stet cannot. Choose another.")
    return name


def _declared_poolings(files: ModelFiles) -> list[str]:
    """Return the modes that sentence-transformers saved: as `pooling_mode`, or in older versions as a flag each."""
    settings = files.read("1_Pooling/config.json")
    declared = settings.get("pooling_mode")
    if declared:
        return [declared] if isinstance(declared, str) else list(declared)
    flags = [name for name, is_on in settings.items() if name.startswith("pooling_mode_") and is_on]
    return [flag.removeprefix("pooling_mode_") for flag in flags]


def _prefixes(files: ModelFiles) -> tuple[str, str]:
    """Return the prefixes for a query and for a stored text.

    The E5 family needs them, and declares them only in prose.
    """
    prompts = files.read("config_sentence_transformers.json").get("prompts") or {}
    if not any(prompts.values()) and "e5" in _name_parts(files):
        return "query: ", "passage: "
    return prompts.get("query") or "", prompts.get("document") or prompts.get("passage") or ""


def _name_parts(files: ModelFiles) -> list[str]:
    return files.name.rstrip("/\\").replace("\\", "/").rpartition("/")[2].lower().split("-")
