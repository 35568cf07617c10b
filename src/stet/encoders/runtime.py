"""Running a model on ONNX Runtime.

Each input runs alone, on one thread. An int8 model scales its activations by the whole batch, so in a batch a text's
vector would depend on its neighbours. Alone it does not, nothing is padded, and memory has a bound.
"""

import os
import tempfile
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from stet.encoders import cache
from stet.encoders.files import ModelFiles
from stet.model.encoding import Matrix

# ONNX Runtime reports to its maker, and keeps a device id on disk, unless this is set before it is imported.
os.environ["ORT_DISABLE_TELEMETRY"] = "1"

import onnxruntime

onnxruntime.disable_telemetry_events()  # for Windows, and for a host that imported it first

Item = TypeVar("Item")
_ONLY_FATAL = 4  # errors are raised too, so logging them would say everything twice


def _open(graph: Path) -> Any:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.enable_mem_pattern = False  # it would keep a plan for every length of input
    options.log_severity_level = _ONLY_FATAL
    return onnxruntime.InferenceSession(str(graph), options, ["CPUExecutionProvider"], enable_fallback=False)


def _graph(files: ModelFiles, *, classifier: bool) -> Path:
    """The model's own ONNX file, or else one that is converted from its safetensors, once."""
    if files.is_onnx:
        return files.folder / files.weights
    folder = cache.assets() / "converted" / cache.short_digest(files.digests, files.config, files.length, classifier)
    if not folder.is_dir():
        from stet.encoders.convert import convert

        files.check_runnable()
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
            (draft := Path(scratch, "model")).mkdir()
            convert(files, draft / "model.onnx", classifier=classifier)
            with suppress(OSError):  # another process came first
                draft.rename(folder)
    return folder / "model.onnx"


class Network:
    def __init__(self, files: ModelFiles, *, classifier: bool, threads: int) -> None:
        self._session = session = _open(_graph(files, classifier=classifier))
        self._inputs = {entry.name: np.int32 if "int32" in entry.type else np.int64 for entry in session.get_inputs()}
        offered = [entry.name for entry in session.get_outputs()]
        self.output: str = "sentence_embedding" if "sentence_embedding" in offered else offered[0]
        self._threads = threads
        self._turns = threading.Semaphore(threads)

    def run(self, encoding: Any) -> Matrix:
        feed = {name: np.array([_INPUTS[name](encoding)], kind) for name, kind in self._inputs.items()}
        output: Matrix = self._session.run([self.output], feed)[0][0]
        return output

    def rows(self, compute: Callable[[Item], Matrix], items: Sequence[Item], width: int) -> Matrix:
        """A row an item. However many callers bring bulk work, it shares `threads`; a lone item never queues."""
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
        from concurrent.futures import ThreadPoolExecutor

        with ThreadPoolExecutor(self._threads, "stet-model") as pool:
            for start in range(0, len(items), _QUEUED):
                list(pool.map(fill, range(start, min(start + _QUEUED, len(items)))))
        return rows


_QUEUED = 512
_INPUTS: dict[str, Callable[[Any], Sequence[int]]] = {
    "input_ids": lambda encoding: encoding.ids,
    "token_type_ids": lambda encoding: encoding.type_ids,
    "attention_mask": lambda encoding: encoding.attention_mask,
    "position_ids": lambda encoding: range(len(encoding)),
}
