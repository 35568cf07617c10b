"""Merges Stet's own trained weights into those of a base model.

An adapter is one `.npz` file. `<module>.lora_a` (rank by inputs) and `<module>.lora_b` (outputs by rank) hold a
low-rank change to `<module>.weight`. Any other entry is a whole tensor, which replaces the base model's of that name.
"""

from pathlib import Path

import numpy as np
import onnx

from stet.encoders.files import ModelFiles
from stet.encoders.graph import Checkpoint
from stet.model.embedding import Matrix


class Weights:
    """The tensors of a model as float32, by their names within the base model, with an adapter merged in."""

    def __init__(self, files: ModelFiles, adapter: Path | None = None) -> None:
        file = files.folder / files.weights
        self._base = _dequantised(file) if files.is_onnx else Checkpoint(file)
        self._own: dict[str, Matrix] = {}
        self.is_adapted = adapter is not None
        if adapter:
            with np.load(adapter) as stored:
                self._own = dict(stored)

    def __contains__(self, name: str) -> bool:
        return name in self._own or name in self._base

    def __getitem__(self, name: str) -> Matrix:
        if name in self._own:
            return self._own[name].astype(np.float32)
        module, _, part = name.rpartition(".")
        if part != "weight" or f"{module}.lora_a" not in self._own:
            return self._base[name]
        return self._base[name] + self[f"{module}.lora_b"] @ self[f"{module}.lora_a"]


def _dequantised(file: Path) -> dict[str, Matrix]:
    """Return the tensors of an int8 ONNX export of a BERT model, as its checkpoint would name and shape them."""
    graph = onnx.load(file).graph
    stored = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in graph.initializer}
    tensors = dict(stored)
    for name in stored:
        if name.endswith("_quantized"):
            stem = name.removesuffix("_quantized")
            tensors[stem] = (stored[name].astype(np.float32) - stored[f"{stem}_zero_point"]) * stored[f"{stem}_scale"]
    for node in graph.node:
        if node.op_type == "MatMulInteger":  # its matrix has only a number, but the node has the module's path
            module = ".".join(node.name.split("/")[1:-1])
            tensors[f"{module}.weight"] = tensors[node.input[1].removesuffix("_quantized")].T
    return tensors
