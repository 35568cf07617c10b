"""Implements a storage backend for CrewAI's `Memory`.

CrewAI hands a backend a query's vector and not its words, while Stet searches by both and embeds for itself. So
`StetStorage.embedder` makes no embedding: it spells the text out as numbers, and `search` reads it back.
"""

import hashlib
from collections import Counter
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from typing import Any, Self

import numpy as np

from stet.aio import threaded
from stet.integrations._shared import AnyMemory, document, marked, needs, of_user, path, search
from stet.model.items import Item, Match, NewItem

with needs("CrewAI", "crewai"):
    from crewai.memory.types import MemoryRecord, ScopeInfo

__all__ = ["StetStorage"]

Scored = list[tuple[MemoryRecord, float]]
_BEST = 0.8  # from 0.85, CrewAI has its LLM merge two records. Stet leaves that to exact repeats
_SIGNS, _TINY = 256, 2.0**-40


class StetStorage:
    """Keeps CrewAI's records on the shelf. Use it as `Memory(storage=storage, embedder=storage.embedder)`."""

    def __init__(self, mem: AnyMemory, *, user: str | None = None) -> None:
        self._mem = of_user(mem, user)

    @staticmethod
    def embedder(texts: Sequence[str]) -> list[list[float]]:
        """Return each text spelled out as numbers, which `search` reads back.

        The signs of a hash outweigh the letters, so that CrewAI takes only equal texts for duplicates.
        """
        return [[*_signs(text), *(ord(letter) * _TINY for letter in text)] for text in texts]

    def save(self, records: list[MemoryRecord]) -> None:
        """Store records, replacing any with the same scope and id."""
        self._mem.shelf.put([_item(record) for record in records])

    def update(self, record: MemoryRecord) -> None:
        """Store a record, and erase its earlier copy if its scope has changed."""
        moved = [item.key for item in self._items() if item.value["id"] == record.id and item.key != _key(record)]
        self.save([record])
        if moved:
            self._mem.shelf.erase(keys=moved)

    def search(
        self,
        query_embedding: list[float],
        scope_prefix: str | None = None,
        categories: list[str] | None = None,
        metadata_filter: dict[str, Any] | None = None,
        limit: int = 10,
        min_score: float = 0.0,
    ) -> Scored:
        """Return the records that best match a query and pass the filters, each with its score."""
        wanted = _test(categories, metadata_filter)
        if (query := _spelled(query_embedding)) is None:
            found = self._nearest(query_embedding, scope_prefix, limit, wanted)
        else:
            matches = search(self._mem, query, _folder(scope_prefix), limit, wanted)
            found = [_scored(m, scope_prefix, 1.0 if m.hit.text == query else _squashed(m.hit.score)) for m in matches]
        return [(record, score) for record, score in found if score >= min_score]

    def delete(
        self,
        scope_prefix: str | None = None,
        categories: list[str] | None = None,
        record_ids: list[str] | None = None,
        older_than: datetime | None = None,
        metadata_filter: dict[str, Any] | None = None,
    ) -> int:
        """Erase the records that pass every filter that is given, and return how many there were."""
        keys = [
            item.key
            for item in filter(_test(categories, metadata_filter), self._items(scope_prefix))
            if record_ids is None or item.value["id"] in record_ids
            if older_than is None or _naive(_record(item).created_at) < _naive(older_than)
        ]
        self._mem.shelf.erase(keys=keys)
        return len(keys)

    def reset(self, scope_prefix: str | None = None) -> None:
        """Erase every record in a scope, or else all of them."""
        self._mem.shelf.erase(folders=[_folder(scope_prefix)])

    def get_record(self, record_id: str) -> MemoryRecord | None:
        """Return the record with this id, or `None`."""
        return next((_record(item) for item in self._items() if item.value["id"] == record_id), None)

    def list_records(self, scope_prefix: str | None = None, limit: int = 200, offset: int = 0) -> list[MemoryRecord]:
        """Return one page of a scope's records, newest first."""
        records = sorted(map(_record, self._items(scope_prefix)), key=lambda record: _naive(record.created_at))
        return records[::-1][offset : offset + limit]

    def get_scope_info(self, scope: str) -> ScopeInfo:
        """Return a scope's count of records, its categories, its span of time and its child scopes."""
        times = sorted((_record(item).created_at for item in self._items(scope)), key=_naive)
        return ScopeInfo(
            path="/" + "/".join(_parts(scope)),
            record_count=len(times),
            categories=sorted(self.list_categories(scope)),
            oldest_record=times[0] if times else None,
            newest_record=times[-1] if times else None,
            child_scopes=self.list_scopes(scope),
        )

    def list_scopes(self, parent: str = "/") -> list[str]:
        """Return the paths of the scopes directly below one."""
        depth, scopes = len(_parts(parent)), (_parts(item.value["scope"]) for item in self._items(parent))
        return sorted({"/" + "/".join(parts[: depth + 1]) for parts in scopes if len(parts) > depth})

    def list_categories(self, scope_prefix: str | None = None) -> dict[str, int]:
        """Return how many of a scope's records are in each category."""
        return dict(Counter(name for item in self._items(scope_prefix) for name in item.value["categories"]))

    def count(self, scope_prefix: str | None = None) -> int:
        """Return how many records a scope has."""
        return len(self._items(scope_prefix))

    asave = threaded(save)
    asearch = threaded(search)
    adelete = threaded(delete)

    def __deepcopy__(self, _: object) -> Self:
        """Return this same storage, so that the copies of a crew share its memory."""
        return self

    def _items(self, scope: str | None = None) -> list[Item]:
        return self._mem.shelf.list(_folder(scope))

    def _nearest(self, vector: list[float], scope: str | None, limit: int, wanted: Callable[[Item], bool]) -> Scored:
        """Return the records nearest to another embedder's vector.

        Each is then looked up in Stet, to learn of a correction.
        """
        items = [item for item in self._items(scope) if len(item.value["embedding"] or ()) == len(vector)]
        cosines = [(_cosine(item.value["embedding"], vector), item) for item in items if wanted(item)]
        found: dict[str, tuple[MemoryRecord, float]] = {}
        for cosine, item in sorted(cosines, key=lambda pair: -pair[0])[:limit]:
            around = search(self._mem, item.value["content"], _folder(scope), 10, wanted)
            own = next((match for match in around if match.item and match.item.key == item.key), None)
            later = {*own.hit.followed_by, own.hit.correction and own.hit.correction.id} if own else ()
            scored = [_scored(match, scope, cosine) for match in around if match is own or match.hit.id in later]
            for record, score in scored or [(_record(item), cosine)]:
                found.setdefault(record.id, (record, score))
        return list(found.values())[:limit]


def _item(record: MemoryRecord) -> NewItem:
    """Return a record as an item for the shelf.

    Records of two scopes, or private ones of two sources, differ in subject, and so never revise each other.
    """
    is_foreign = record.embedding and _spelled(record.embedding) is None
    value = record.model_dump(mode="json") | {"embedding": record.embedding if is_foreign else None}
    owner = repr((_parts(record.scope), record.private and record.source))
    subject = hashlib.sha256(owner.encode()).hexdigest()[:16]
    said = document(record.content, "crew", subjects=[subject], importance=record.importance)
    return {"key": _key(record), "value": value, "turn": said}


def _record(item: Item) -> MemoryRecord:
    return MemoryRecord.model_validate(item.value)


def _scored(match: Match, scope: str | None, score: float) -> tuple[MemoryRecord, float]:
    """Return a match as a record with its score.

    CrewAI sorts again, by score, age and importance, so what was corrected must lose on all three.
    """
    hit = match.hit
    if match.item is None:
        return MemoryRecord(id=hit.id, content=hit.text, scope=scope or "/", created_at=_naive(hit.at)), score
    record = _record(match.item)
    if (content := marked(hit, record.content)) == record.content:
        return record, score
    return record.model_copy(update={"content": content, "importance": 0.0}), score / 2


def _test(categories: list[str] | None, metadata: dict[str, Any] | None) -> Callable[[Item], bool]:
    def passes(item: Item) -> bool:
        is_of_category = not categories or not set(categories).isdisjoint(item.value["categories"])
        return is_of_category and all(item.value["metadata"].get(k) == v for k, v in (metadata or {}).items())

    return passes


def _parts(scope: str | None) -> list[str]:
    return [part for part in (scope or "").split("/") if part]


def _folder(scope: str | None) -> str:
    return path("crewai", *_parts(scope))


def _key(record: MemoryRecord) -> str:
    return path("crewai", *_parts(record.scope), record.id)


def _signs(text: str) -> list[float]:
    digest = np.frombuffer(hashlib.sha256(text.encode(errors="surrogatepass")).digest(), np.uint8)
    return [1.0 if bit else -1.0 for bit in np.unpackbits(digest)]


def _spelled(vector: Sequence[float]) -> str | None:
    """Return the text that `embedder` put into a vector, or `None` for another embedder's."""
    if len(vector) <= _SIGNS or not all(0 <= number < 0x110000 * _TINY for number in vector[_SIGNS:]):
        return None
    text = "".join(chr(round(number / _TINY)) for number in vector[_SIGNS:])
    return text if list(vector[:_SIGNS]) == _signs(text) else None


def _squashed(score: float) -> float:
    return _BEST * float(1 + np.tanh(score / 4)) / 2


def _cosine(one: list[float], other: list[float]) -> float:
    return max(float(np.dot(one, other) / (np.linalg.norm(one) * np.linalg.norm(other) or 1)), 0.0)


def _naive(moment: datetime) -> datetime:
    """Return a time as CrewAI keeps it: in UTC, with no zone."""
    return moment.astimezone(UTC).replace(tzinfo=None) if moment.tzinfo else moment
