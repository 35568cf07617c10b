"""Describes the files that make up a model, in a folder or in a snapshot of a hub repository."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from stet.encoders.cache import file_digest
from stet.errors import ModelError

REQUIRED = ("config.json", "tokenizer.json")
OPTIONAL = (
    "tokenizer_config.json",
    "modules.json",
    "sentence_bert_config.json",
    "config_sentence_transformers.json",
    "1_Pooling/config.json",
)
_WEIGHTS = (  # best first
    "onnx/model_quantized.onnx",
    "model_quantized.onnx",
    "onnx/model_quint8_avx2.onnx",
    "onnx/model.onnx",
    "model.onnx",
    "model.safetensors",
)
_CONVERTIBLE = ("bert", "roberta", "xlm-roberta", "camembert", "deberta-v2")
_LONGEST = 512  # attention's memory grows with the square of the length


def choose_weights(name: str, has: Callable[[str], bool]) -> str:
    """Return the name of the best weights that a model `has`, or raise `ModelError` if it lacks a file it needs."""
    weights = next(filter(has, _WEIGHTS), None)
    missing = [file for file in REQUIRED if not has(file)] + ([] if weights else ["model.onnx or model.safetensors"])
    if missing or not weights:
        raise ModelError(f"The model {name} has no {' and no '.join(missing)}. Add what is missing, or choose another.")
    return weights


@dataclass(frozen=True)
class ModelFiles:
    """A model on disk: its name, its folder, and the file of weights to use."""

    name: str
    folder: Path
    weights: str

    @classmethod
    def in_folder(cls, name: str, folder: Path) -> "ModelFiles":
        """Return the model in a folder, with the best weights that it has."""
        return cls(name, folder, choose_weights(name, lambda file: (folder / file).is_file()))

    @property
    def is_onnx(self) -> bool:
        """Return whether the weights are an ONNX graph, and not a checkpoint to convert."""
        return self.weights.endswith(".onnx")

    @cached_property
    def weight_files(self) -> list[Path]:
        """Return the weights, then any data files that a large ONNX graph keeps beside it."""
        main = self.folder / self.weights
        return [main, *sorted(main.parent.glob(f"{main.name}[._]data*"))]

    @cached_property
    def digests(self) -> list[str]:
        """Return the SHA-256 of each file of weights."""
        return [file_digest(file) for file in self.weight_files]

    @cached_property
    def config(self) -> Any:
        """Return the content of `config.json`."""
        return self.read("config.json")

    @cached_property
    def length(self) -> int:
        """Return the most tokens that the model reads at once."""
        positions = self.config.get("max_position_embeddings", _LONGEST) - self.first_position
        declared = self.read("sentence_bert_config.json").get("max_seq_length")
        declared = declared or self.read("tokenizer_config.json").get("model_max_length") or _LONGEST
        return int(min(declared, positions, _LONGEST))

    @property
    def first_position(self) -> int:
        """Return the first token's position. RoBERTa and its kin number them from after the padding token."""
        shifted = self.config.get("model_type") in ("roberta", "xlm-roberta", "camembert", "mpnet")
        return int(self.config.get("pad_token_id", 1)) + 1 if shifted else 0

    def read(self, file: str) -> Any:
        """Return the content of one of the model's JSON files, or an empty dict if it has no such file."""
        try:
            return json.loads((self.folder / file).read_bytes())
        except FileNotFoundError:
            return {}

    def check_runnable(self) -> None:
        """Raise `ModelError` unless the model is ONNX, or of an architecture that Stet can convert."""
        if not self.is_onnx and (family := self.config.get("model_type")) not in _CONVERTIBLE:
            raise ModelError(
                f"The model {self.name} has no ONNX file, and Stet cannot convert its architecture ({family}). "
                f"Export it to model.onnx, or choose one of these kinds: {', '.join(_CONVERTIBLE)}."
            )
