"""Implements LangGraph's store. Each namespace is the memory `scoped(mem, *namespace)`, and `mem` lists them."""

import operator
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from langgraph.store.base import (
    BaseStore,
    GetOp,
    Item,
    ListNamespacesOp,
    MatchCondition,
    Op,
    PutOp,
    Result,
    SearchItem,
    SearchOp,
    get_text_at_path,
)

from stet.aio import threaded
from stet.errors import InvalidInputError
from stet.integrations import scoped
from stet.integrations._shared import AnyMemory, document, of_user, path, search
from stet.model import items

Namespace = tuple[str, ...]
_ITEMS, _NAMESPACES = "langgraph/items", "langgraph/namespaces"
_ORDERINGS = {"$gt": operator.gt, "$gte": operator.ge, "$lt": operator.lt, "$lte": operator.le}


class StetStore(BaseStore):
    """Keeps values exactly. A query searches their `fields`, or else all the strings in them."""

    def __init__(self, mem: AnyMemory, *, user: str | None = None, fields: Sequence[str] | None = None) -> None:
        self._mem, self._fields = of_user(mem, user), fields

    def batch(self, ops: Iterable[Op]) -> list[Result]:
        """Run get, put, search and list operations in order, and return the result of each."""
        return [self._run(op) for op in ops]

    abatch = threaded(batch)

    def _run(self, op: Op) -> Result:
        match op:
            case GetOp():
                item = scoped(self._mem, *op.namespace).shelf.get(_key(op.key))
                return Item(**_fields(op.namespace, item)) if item else None
            case SearchOp():
                found = self._search(op, op.query) if op.query else self._list(op)
                return list(islice(found, op.offset, op.offset + op.limit))
            case ListNamespacesOp():
                fitting = (n for n in self._namespaces(()) if all(_fits(n, c) for c in op.match_conditions or ()))
                return sorted({namespace[: op.max_depth] for namespace in fitting})[op.offset : op.offset + op.limit]
            case PutOp(value=None):
                self._delete(op.namespace, op.key)
            case PutOp():
                self._put(op, dict(op.value or {}))
        return None

    def _put(self, op: PutOp, value: dict[str, Any]) -> None:
        fields = self._fields if op.index is None else op.index or ()
        texts = _strings(value) if fields is None else (t for field in fields for t in get_text_at_path(value, field))
        said = document("\n".join(texts), "item")
        scoped(self._mem, *op.namespace).shelf.put([{"key": _key(op.key), "value": [op.key, value], "turn": said}])
        self._enter(op.namespace)

    def _delete(self, namespace: Namespace, key: str) -> None:
        shelf = scoped(self._mem, *namespace).shelf
        if shelf.erase(keys=[_key(key)]) and not shelf.list(_ITEMS, last=1):
            self._mem.shelf.erase(keys=[_entry(namespace)])
            if shelf.list(_ITEMS, last=1):  # a put came between
                self._enter(namespace)

    def _enter(self, namespace: Namespace) -> None:
        key = _entry(namespace)
        if not self._mem.shelf.get(key):
            self._mem.shelf.put([{"key": key, "value": namespace}], overwrite=False)

    def _namespaces(self, prefix: Namespace) -> Iterator[Namespace]:
        """Yield the namespaces below a prefix, without those that an erasure from elsewhere has emptied."""
        for entry in self._mem.shelf.list(f"{_NAMESPACES}/{path(*prefix)}"):
            if scoped(self._mem, *entry.value).shelf.list(_ITEMS, last=1):
                yield tuple(entry.value)

    def _list(self, op: SearchOp) -> Iterator[SearchItem]:
        for namespace in self._namespaces(op.namespace_prefix):
            for item in scoped(self._mem, *namespace).shelf.list(_ITEMS):
                if _passes(item.value[1], op.filter or {}):
                    yield SearchItem(**_fields(namespace, item))

    def _search(self, op: SearchOp, query: str) -> Iterator[SearchItem]:
        """Yield the items that match a query, best first. Those that it did not find come last, with no score."""

        def wanted(item: items.Item) -> bool:
            return _passes(item.value[1], op.filter or {})

        found = [
            (namespace, match)
            for namespace in self._namespaces(op.namespace_prefix)
            for match in search(scoped(self._mem, *namespace), query, _ITEMS, op.offset + op.limit, wanted)
        ]
        shown = set()
        for namespace, match in sorted(found, key=lambda pair: -pair[1].hit.score):
            hit = match.hit
            item = match.item or items.Item(hit.id, [hit.id, {"text": hit.text}], hit.at, hit.recorded_at)
            shown.add((namespace, item.value[0]))
            if hit.status == "current":  # a value has no room for a mark
                yield SearchItem(**_fields(namespace, item), score=hit.score)
        yield from (rest for rest in self._list(op) if (rest.namespace, rest.key) not in shown)


def _key(key: str) -> str:
    return f"{_ITEMS}/{path(key)}"


def _entry(namespace: Namespace) -> str:
    """Return the key that lists a namespace.

    It is in the namespace's own folder, where a listing of that prefix finds it.
    """
    return f"{_NAMESPACES}/{path(*namespace)}/"


def _fields(namespace: Namespace, item: items.Item) -> dict[str, Any]:
    times = {"created_at": item.created_at, "updated_at": item.updated_at}
    return {"namespace": namespace, "key": item.value[0], "value": item.value[1], **times}


def _strings(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list | tuple):
        for inner in value.values() if isinstance(value, dict) else value:
            yield from _strings(inner)


def _fits(namespace: Namespace, condition: MatchCondition) -> bool:
    step = 1 if condition.match_type == "prefix" else -1
    pairs = zip(namespace[::step], condition.path[::step], strict=False)
    return len(namespace) >= len(condition.path) and all(wanted in ("*", label) for label, wanted in pairs)


def _passes(value: Any, wanted: Any) -> bool:
    if not isinstance(wanted, dict):
        return bool(value == (list(wanted) if isinstance(wanted, tuple) else wanted))
    if any(name.startswith("$") for name in wanted):
        return all(_compares(value, name, other) for name, other in wanted.items())
    return isinstance(value, dict) and all(_passes(value.get(name), inner) for name, inner in wanted.items())


def _compares(value: Any, name: str, other: Any) -> bool:
    if name in ("$eq", "$ne"):
        return bool(value == other) == (name == "$eq")
    if name not in _ORDERINGS:
        raise InvalidInputError(f"There is no operator {name[:40]!r}. Use one of: $eq, $ne, {', '.join(_ORDERINGS)}.")
    try:
        return bool(_ORDERINGS[name](value, other))
    except TypeError:
        return False
