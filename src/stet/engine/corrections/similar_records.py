"""Finding the few stored records that a new one could revise, repeat or be revised by."""

from collections.abc import Collection
from dataclasses import dataclass

import numpy as np

from stet.engine.core.transaction import Snapshot
from stet.model.embedding import Embedding
from stet.model.records import Form, Record, Status
from stet.search.indexing.arrays import Mask, union
from stet.search.indexing.vectors import Similarity
from stet.search.keywords import keywords_of

_UNRELATED = 0.2  # a cosine below which only shared words make a record worth reading


@dataclass(frozen=True, slots=True)
class Related:
    """A stored record that is near a text, with their cosine if both have vectors."""

    record: Record
    similarity: float | None


def own(state: Snapshot, forms: Collection[Form], statuses: Collection[Status]) -> Mask:
    """Return the mask of this project's own records in these forms and statuses. Revision never leaves the project."""
    return state.index.where(form=forms, status=statuses, scopes=state.scope.own)


class SimilarRecords:
    """Finds the stored records that are near one text, by its words and by its meaning."""

    def __init__(self, state: Snapshot, text: str, embedding: Embedding | None) -> None:
        self._state, index = state, state.index
        self._keywords = keywords_of(index, text)
        self._similarity = (
            Similarity(index.vectors, embedding.rows.sum(axis=0)) if embedding and len(index.vectors) else None
        )

    def nearest(self, allowed: Mask, count: int) -> list[Related]:
        """Return up to `count` of the nearest allowed records by words, and as many by meaning.

        `allowed` may reach beyond the scope, as an erasure everywhere does.
        """
        if not allowed.any():
            return []
        numbers, _ = self._keywords.best(count, allowed)
        cosines = np.full(len(numbers), np.nan)
        if self._similarity:
            close, closeness = self._similarity.nearest(count, allowed)
            numbers = union(numbers, close[closeness >= _UNRELATED])
            cosines = self._similarity.of(numbers, np.nan)
        records = {record.number: record for record in self._state.select(numbers=numbers, scopes=None)}
        pairs = zip(numbers.tolist(), cosines.tolist(), strict=True)
        return [Related(records[number], None if np.isnan(cosine) else cosine) for number, cosine in pairs]
