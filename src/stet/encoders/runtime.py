"""Runs a model on ONNX Runtime.

Each input runs alone, on one thread. An int8 model scales its activations by the whole batch, so in a batch a text's
vector would depend on its neighbours. Alone it does not, nothing is padded, and memory has a bound.
"""

import os
import platform
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from stet.encoders import cache
from stet.encoders.files import ModelFiles
from stet.model.embedding import Matrix

# ONNX Runtime reports to its maker, and keeps a device id on disk, unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

onnxruntime.disable_telemetry_events()  # for Windows, and for a host that imported it first

Item = TypeVar("Item")
_ONLY_FATAL = 4  # errors are raised too, so logging them would say everything twice
_QUEUED = 512
_LARGEST_COPIED = 200_000_000  # bytes
_LEVELS = onnxruntime.GraphOptimizationLevel
_INPUTS: dict[str, Callable[[Any], Sequence[int]]] = {
    "input_ids": lambda encoding: encoding.ids,
    "token_type_ids": lambda encoding: encoding.type_ids,
    "attention_mask": lambda encoding: encoding.attention_mask,
    "position_ids": lambda encoding: range(len(encoding)),
}


def _load(files: ModelFiles, *, classifier: bool, adapter: Path | None) -> Any:
    """Return a session of the model's own ONNX file, or of one that is built once from its weights and an adapter."""
    if adapter or not files.is_onnx:
        digests = [*files.digests, cache.file_digest(adapter)] if adapter else files.digests
        name = f"converted/{cache.short_digest(digests, files.config, files.length, classifier)}"
        make = partial(_convert, files, classifier=classifier, adapter=adapter)
        return _open_derived(name, make, _LEVELS.ORT_ENABLE_EXTENDED)
    graph = files.folder / files.weights
    if sum(file.stat().st_size for file in files.weight_files) <= _LARGEST_COPIED:
        # Fusing a graph takes four fifths of the time to load it, so the fused one is kept, where the cache allows.
        with suppress(Exception):
            name = f"fused/{cache.short_digest(files.digests, onnxruntime.__version__, platform.machine())}"
            return _open_derived(name, partial(_fuse, graph), _LEVELS.ORT_DISABLE_ALL)
    return _open(graph, _options(_LEVELS.ORT_ENABLE_EXTENDED))


def _open_derived(name: str, make: Callable[[Path], None], level: Any) -> Any:
    return _open(cache.derived(name, make) / "model.onnx", _options(level))


def _convert(files: ModelFiles, folder: Path, *, classifier: bool, adapter: Path | None) -> None:
    from stet.encoders.convert import convert

    files.check_runnable()
    convert(files, folder / "model.onnx", classifier=classifier, adapter=adapter)


def _fuse(graph: Path, folder: Path) -> None:
    options = _options(_LEVELS.ORT_ENABLE_EXTENDED)  # the highest level that suits every processor
    options.optimized_model_filepath = str(folder / "model.onnx")
    options.add_session_config_entry("session.optimized_model_external_initializers_file_name", "model.data")
    _open(graph, options)


def _options(level: Any) -> Any:
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = level
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for every length of input
    options.log_severity_level = _ONLY_FATAL
    return options


def _open(graph: Path, options: Any) -> Any:
    return onnxruntime.InferenceSession(str(graph), options, ["CPUExecutionProvider"], enable_fallback=False)


class Network:
    """A model that is loaded in ONNX Runtime."""

    def __init__(self, files: ModelFiles, *, classifier: bool, threads: int, adapter: Path | None = None) -> None:
        self._session = session = _load(files, classifier=classifier, adapter=adapter)
        self._inputs = {entry.name: np.int32 if "int32" in entry.type else np.int64 for entry in session.get_inputs()}
        offered = [entry.name for entry in session.get_outputs()]
        self.output: str = "sentence_embedding" if "sentence_embedding" in offered else offered[0]
        self._threads = threads
        self._turns = threading.Semaphore(threads)

    def run(self, encoding: Any) -> Matrix:
        """Return the model's output for one tokenized input."""
        feed = {name: np.array([_INPUTS[name](encoding)], kind) for name, kind in self._inputs.items()}
        output: Matrix = self._session.run([self.output], feed)[0][0]
        return output

    def rows(self, compute: Callable[[Item], Matrix], items: Sequence[Item], width: int) -> Matrix:
        """Return a matrix with the row that `compute` gives for each item.

        All callers' bulk work shares `threads`, and a lone item never queues.
        """
        rows = np.empty((len(items), width), np.float32)
        if len(items) == 1:
            rows[0] = compute(items[0])
            return rows

        def fill(index: int) -> None:
            with self._turns:
                rows[index] = compute(items[index])

        if self._threads == 1:
            for index in range(len(items)):
                fill(index)
            return rows
        with ThreadPoolExecutor(self._threads, "stet-model") as pool:
            for start in range(0, len(items), _QUEUED):
                list(pool.map(fill, range(start, min(start + _QUEUED, len(items)))))
        return rows
