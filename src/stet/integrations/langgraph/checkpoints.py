"""Keeps a graph's state on the shelf.

Each checkpoint is whole, so erasing some leaves the others fit to resume from.
"""

import asyncio
import builtins
import re
from collections.abc import AsyncIterator, Iterator, Sequence
from itertools import islice
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import (
    WRITES_IDX_MAP,
    BaseCheckpointSaver,
    ChannelVersions,
    Checkpoint,
    CheckpointMetadata,
    CheckpointTuple,
    get_checkpoint_id,
    get_checkpoint_metadata,
)
from langgraph.checkpoint.serde.base import SerializerProtocol

from stet.aio import threaded
from stet.errors import InvalidInputError
from stet.integrations._shared import AnyMemory, of_user, path
from stet.model.items import NewItem

Saved = dict[str, Any]
_CHECKPOINTS, _WRITES = "langgraph/checkpoints", "langgraph/writes"

# Bytes are kept as text, so that an erasure by `containing` finds the words in them. A byte that is no text becomes a
# private-use character, and so does each byte of such a character.
_NO_TEXT, _STAND_IN = re.compile("[\0\udc80-\udcff\uf700-\uf7ff]"), re.compile("[\uf700-\uf7ff]")


class StetSaver(BaseCheckpointSaver[int]):
    """A checkpointer whose checkpoints are audited and erasable, and are never recalled or revised."""

    def __init__(self, mem: AnyMemory, *, user: str | None = None, serde: SerializerProtocol | None = None) -> None:
        super().__init__(serde=serde)
        self._shelf = of_user(mem, user).shelf

    def get_tuple(self, config: RunnableConfig) -> CheckpointTuple | None:
        """Return the checkpoint that the config names, or else its thread's latest. It is `None` if there is none."""
        thread, namespace = _place(config)
        id = get_checkpoint_id(config) or self._newest(thread, namespace)
        item = self._shelf.get(_under(_CHECKPOINTS, thread, namespace, id)) if id else None
        if item is None and id and not get_checkpoint_id(config):  # it was erased
            return next(self.list(_config(thread, namespace), limit=1), None)
        return self._tuple(item.value) if item else None

    def list(
        self,
        config: RunnableConfig | None,
        *,
        filter: dict[str, Any] | None = None,
        before: RunnableConfig | None = None,
        limit: int | None = None,
    ) -> Iterator[CheckpointTuple]:
        """Return the checkpoints that fit the config and the filters, newest first."""
        given = (config or {}).get("configurable", {})
        place = [given.get(name) for name in ("thread_id", "checkpoint_ns")] if "thread_id" in given else []
        only, bound = given.get("checkpoint_id"), before and get_checkpoint_id(before)
        fitting = (
            saved
            for saved in self._saved(*(name for name in place if name is not None))
            if (not only or saved["id"] == only) and (not bound or saved["id"] < bound)
            if all(self._load(saved["metadata"]).get(name) == value for name, value in (filter or {}).items())
        )
        return map(self._tuple, islice(fitting, limit))

    def put(
        self,
        config: RunnableConfig,
        checkpoint: Checkpoint,
        metadata: CheckpointMetadata,
        new_versions: ChannelVersions,
    ) -> RunnableConfig:
        """Store a checkpoint, and return the config that names it."""
        (thread, namespace), id = _place(config), checkpoint["id"]
        saved = {
            "thread": thread, "namespace": namespace, "id": id, "parent": get_checkpoint_id(config),
            "newest": max(id, self._newest(thread, namespace) or id),
            "checkpoint": self._dump(checkpoint), "metadata": self._dump(get_checkpoint_metadata(config, metadata)),
        }  # fmt: skip
        self._shelf.put([{"key": _key(_CHECKPOINTS, saved), "value": saved}])
        return _config(config["configurable"]["thread_id"], namespace, id)

    def put_writes(
        self, config: RunnableConfig, writes: Sequence[tuple[str, Any]], task_id: str, task_path: str = ""
    ) -> None:
        """Store a task's pending writes.

        Ordinary ones are kept from its first try, and an error or an interrupt from its last.
        """
        folder = _under(_WRITES, *_place(config), config["configurable"]["checkpoint_id"])
        batches: dict[bool, builtins.list[NewItem]] = {}
        for place, (channel, value) in enumerate(writes):
            index = WRITES_IDX_MAP.get(channel, place)
            write = {"order": [task_path, task_id, index], "channel": channel, "value": self._dump(value)}
            batches.setdefault(index < 0, []).append({"key": _under(folder, task_id, index), "value": write})
        for is_special, batch in batches.items():
            self._shelf.put(batch, overwrite=is_special)

    def delete_thread(self, thread_id: str) -> None:
        """Erase a thread's checkpoints and writes."""
        self._shelf.erase(folders=[_under(_CHECKPOINTS, thread_id), _under(_WRITES, thread_id)])

    def delete_for_runs(self, run_ids: Sequence[str]) -> None:
        """Erase the checkpoints that these runs made, with their writes."""
        runs = {str(run) for run in run_ids}
        self._erase([saved for saved in self._saved() if str(self._load(saved["metadata"]).get("run_id")) in runs])

    def copy_thread(self, source_thread_id: str, target_thread_id: str) -> None:
        """Copy a thread's checkpoints and writes to another thread."""
        copies: builtins.list[NewItem] = []
        for root, changes in ((_CHECKPOINTS, {"thread": str(target_thread_id)}), (_WRITES, {})):
            source, target = _under(root, source_thread_id), _under(root, target_thread_id)
            for item in self._shelf.list(source):
                copies.append({"key": target + item.key.removeprefix(source), "value": item.value | changes})
        self._shelf.put(copies)

    def prune(self, thread_ids: Sequence[str], *, strategy: str = "keep_latest") -> None:
        """Erase these threads' checkpoints.

        `delete` erases all, and `keep_latest` spares the latest and those that they need.
        """
        if strategy not in ("keep_latest", "delete"):
            raise InvalidInputError(f"There is no strategy {strategy!r:.40}. Use keep_latest or delete.")
        for thread in thread_ids:
            if strategy == "delete":
                self.delete_thread(thread)
            else:
                self._erase(self._dispensable(self._saved(thread)))

    aget_tuple = threaded(get_tuple)
    aput = threaded(put)
    aput_writes = threaded(put_writes)
    adelete_thread = threaded(delete_thread)
    adelete_for_runs = threaded(delete_for_runs)
    acopy_thread = threaded(copy_thread)
    aprune = threaded(prune)

    async def alist(self, config: RunnableConfig | None, **options: Any) -> AsyncIterator[CheckpointTuple]:
        """Yield what `list` returns, which is read in a worker thread."""
        for found in await asyncio.to_thread(lambda: [*self.list(config, **options)]):
            yield found

    def _newest(self, thread: str, namespace: str) -> str | None:
        """Return a namespace's greatest checkpoint id.

        The one that was put last knows it, so the others need not be read.
        """
        last = self._shelf.list(_under(_CHECKPOINTS, thread, namespace), last=1)
        return last[0].value["newest"] if last else None

    def _saved(self, *place: str) -> builtins.list[Saved]:
        """Return the saved checkpoints of a thread and namespace, or of all, newest first."""
        found = (item.value for item in self._shelf.list(_under(_CHECKPOINTS, *place)))
        return sorted(found, key=lambda saved: saved["id"], reverse=True)

    def _dispensable(self, newest_first: Sequence[Saved]) -> builtins.list[Saved]:
        """Return the checkpoints that can go.

        Each namespace's latest stays, with the ancestors from whose writes its delta channels are rebuilt.
        """
        needed: dict[str, tuple[str | None, set[str]]] = {}
        to_erase = []
        for saved in newest_first:
            if saved["namespace"] not in needed:
                deltas = self._load(saved["metadata"]).get("counters_since_delta_snapshot") or ()
                needed[saved["namespace"]] = saved["id"], set(deltas)
            id, channels = needed[saved["namespace"]]
            if saved["id"] == id:
                channels = channels - self._load(saved["checkpoint"])["channel_values"].keys()
                needed[saved["namespace"]] = saved["parent"] if channels else None, channels
            else:
                to_erase.append(saved)
        return to_erase

    def _erase(self, to_erase: Sequence[Saved]) -> None:
        self._shelf.erase(keys=[_key(_CHECKPOINTS, s) for s in to_erase], folders=[_key(_WRITES, s) for s in to_erase])

    def _tuple(self, saved: Saved) -> CheckpointTuple:
        writes = sorted((item.value for item in self._shelf.list(_key(_WRITES, saved))), key=lambda w: w["order"])
        place = saved["thread"], saved["namespace"]
        return CheckpointTuple(
            config=_config(*place, saved["id"]),
            checkpoint=self._load(saved["checkpoint"]),
            metadata=self._load(saved["metadata"]),
            parent_config=_config(*place, saved["parent"]) if saved["parent"] else None,
            pending_writes=[(write["order"][1], write["channel"], self._load(write["value"])) for write in writes],
        )

    def _dump(self, value: object) -> tuple[str, str]:
        format, data = self.serde.dumps_typed(value)
        return format, _NO_TEXT.sub(_stand_ins, data.decode(errors="surrogateescape"))

    def _load(self, dumped: Sequence[str]) -> Any:
        return self.serde.loads_typed((dumped[0], _STAND_IN.sub(_byte, dumped[1]).encode(errors="surrogateescape")))


def _stand_ins(found: re.Match[str]) -> str:
    return "".join(chr(0xF700 + byte) for byte in found[0].encode(errors="surrogateescape"))


def _byte(found: re.Match[str]) -> str:
    return bytes([ord(found[0]) - 0xF700]).decode(errors="surrogateescape")


def _under(folder: str, *names: object) -> str:
    return f"{folder}/{path(*names)}"


def _key(root: str, saved: Saved) -> str:
    return _under(root, saved["thread"], saved["namespace"], saved["id"])


def _place(config: RunnableConfig) -> tuple[str, str]:
    return str(config["configurable"]["thread_id"]), config["configurable"].get("checkpoint_ns", "")


def _config(thread: str, namespace: str, id: str | None = None) -> RunnableConfig:
    return {"configurable": {"thread_id": thread, "checkpoint_ns": namespace, "checkpoint_id": id}}
