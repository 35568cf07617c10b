"""Reads a safetensors checkpoint, and writes an ONNX graph."""

import json
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray
from onnx import NodeProto, TensorProto, helper, numpy_helper

from stet.model.embedding import Matrix

_FUSED = "com.microsoft"
_PAGE = 4096


class Checkpoint:
    """The tensors of a safetensors file, mapped from disk, by their names within the base model."""

    def __init__(self, file: Path) -> None:
        content = np.memmap(file, np.uint8, "r")
        start = 8 + int.from_bytes(content[:8].tobytes(), "little")
        self._data = content[start:]
        self._entries = {self._plain(name): entry for name, entry in json.loads(content[8:start].tobytes()).items()}

    @staticmethod
    def _plain(name: str) -> str:
        for prefix in ("bert.", "roberta.", "deberta."):
            name = name.removeprefix(prefix)
        return name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("LayerNorm.beta", "LayerNorm.bias")

    def __contains__(self, name: str) -> bool:
        return name in self._entries

    def __getitem__(self, name: str) -> Matrix:
        entry = self._entries[name]
        raw = np.asarray(self._data[slice(*entry["data_offsets"])])
        if entry["dtype"] == "BF16":  # the upper half of a float32
            values = (raw.view("<u2").astype(np.uint32) << 16).view(np.float32)
        else:
            values = raw.view({"F16": "<f2", "F32": "<f4", "F64": "<f8"}[entry["dtype"]])
        return values.astype(np.float32, copy=False).reshape(entry["shape"])


def quantise(rows: Matrix, top: int) -> tuple[NDArray[np.int8], Matrix]:
    """Return the rows as integers within ±top, and the scale of each row."""
    scales = np.maximum(np.maximum(rows.max(axis=1), -rows.min(axis=1)), np.float32(1e-12)) / np.float32(top)
    integers = np.empty(rows.shape, np.int8)
    for start in range(0, len(rows), 8192):  # a large vocabulary would need gigabytes at once
        part = slice(start, start + 8192)
        integers[part] = np.rint(rows[part] / scales[part, None])
    return integers, scales


class Graph:
    """An ONNX graph being built.

    Large constants go to a file of their own, which ONNX Runtime maps rather than reads.
    """

    def __init__(self, data: BinaryIO) -> None:
        self._data = data
        self._nodes: list[NodeProto] = []
        self._constants: list[TensorProto] = []

    def op(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node, and return its output's name. An input is another output's name, or the value of a constant."""
        return self.ops(kind, 1, *inputs, **attributes)[0]

    def fused(self, kind: str, *inputs: Any, **attributes: Any) -> str:
        """Add a node of one of ONNX Runtime's own fused operators, and return its output's name."""
        return self.op(kind, *inputs, domain=_FUSED, **attributes)

    def ops(self, kind: str, count: int, *inputs: Any, **attributes: Any) -> list[str]:
        """Add a node with `count` outputs, and return their names."""
        names = [value if isinstance(value, str) else self._constant(np.asarray(value)) for value in inputs]
        outputs = [f"n{len(self._nodes)}.{index}" for index in range(count)]
        self._nodes.append(helper.make_node(kind, names, outputs, **attributes))
        return outputs

    def _constant(self, value: NDArray[Any]) -> str:
        name = f"c{len(self._constants)}"
        if value.nbytes < 4 * _PAGE:
            self._constants.append(numpy_helper.from_array(value, name))
            return name
        kind = helper.np_dtype_to_tensor_dtype(value.dtype)
        tensor = TensorProto(name=name, dims=value.shape, data_type=kind, data_location=TensorProto.EXTERNAL)
        self._data.write(bytes(-self._data.tell() % _PAGE))
        place = {"location": Path(self._data.name).name, "offset": self._data.tell(), "length": value.nbytes}
        for key, entry in place.items():
            tensor.external_data.add(key=key, value=str(entry))
        self._data.write(np.ascontiguousarray(value).data)
        self._constants.append(tensor)
        return name

    def save(self, file: Path, result: str, output: str) -> None:
        """Write the graph to a file, with the value `result` as its one output, named `output`."""
        self._nodes.append(helper.make_node("Identity", [result], [output]))
        used = {name for node in self._nodes for name in node.input}
        inputs = [
            helper.make_tensor_value_info(name, TensorProto.INT64, [1, "tokens"])
            for name in ("input_ids", "token_type_ids")
            if name in used
        ]
        outputs = [helper.make_tensor_value_info(output, TensorProto.FLOAT, None)]
        graph = helper.make_graph(self._nodes, "stet", inputs, outputs, self._constants)
        versions = [helper.make_opsetid("", 17), helper.make_opsetid(_FUSED, 1)]
        file.write_bytes(helper.make_model(graph, opset_imports=versions, ir_version=8).SerializeToString())
