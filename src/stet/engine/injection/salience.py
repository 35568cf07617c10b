"""Choosing the noticed statements for the brief. They rise when they are said again, and fade when not."""

import math
from dataclasses import dataclass
from datetime import timedelta
from itertools import compress

import numpy as np

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot
from stet.engine.recall import recall
from stet.engine.review import views
from stet.model.lasting import BRIEFED_FROM
from stet.model.queries import Filter
from stet.model.times import from_ticks
from stet.search.indexing.arrays import Mask
from stet.search.indexing.index import Index
from stet.search.visibility import View

_LIFE = timedelta(days=45)
"""How long one saying keeps a statement in the brief. Each further conversation adds as much."""
_MOST_LIVES = 6
_SAME_POINT = 0.8  # the cosine from which two statements are one, said twice
_CONSIDERED = 150  # of the newest statements
_CREDIT_FOR_REPEAT = 0.05  # of probability, towards `BRIEFED_FROM`


@dataclass(slots=True)
class _Point:
    """One thing that the user has said, in whatever words."""

    number: int
    """Its newest wording."""
    probability: float
    conversations: set[int]
    last_said: int

    def salience(self, age: timedelta) -> float:
        """Return 0 for a point that is too doubtful or too old for the brief, and else more the more it matters."""
        times = max(len(self.conversations), 1)
        life = _LIFE * min(times, _MOST_LIVES)
        needed = BRIEFED_FROM - _CREDIT_FOR_REPEAT if times > 1 else BRIEFED_FROM
        if self.probability < needed or age >= life:
            return 0.0
        return self.probability * (1 + math.log2(times)) * (1 - age / life / 2)


def unconfirmed(state: Snapshot) -> Mask:
    """Return the mask of the noticed statements. One that a person has pinned is as good as confirmed."""
    mask = np.zeros(len(state.index), bool)
    mask[state.index.labelled("provenance", "noticed")] = True
    mask &= ~state.index.pinned()
    return mask


def has_confirmed(session: Session) -> bool:
    """Tell whether any confirmed statement holds here."""
    with session.read() as state:
        return bool((views.stated(state, recall.view_of(state, Filter())) & ~unconfirmed(state)).any())


def most_salient(state: Snapshot, view: View) -> list[int]:
    """Return the numbers of the noticed statements for the brief, one for each point, the weightiest first."""
    numbers = views.newest(state, views.stated(state, view) & unconfirmed(state), _CONSIDERED).tolist()
    if not numbers:
        return []
    points = _merged(state.index, _points(state, view, numbers))
    weights = {point.number: point.salience(state.now - from_ticks(point.last_said)) for point in points}
    return sorted((number for number in weights if weights[number] > 0), key=lambda number: -weights[number])


def _points(state: Snapshot, view: View, numbers: list[int]) -> list[_Point]:
    """Return a point for each statement, with the conversations in which its very words were typed."""
    index = state.index
    points = {n: _Point(n, index.importance_of(n), set(), int(index.said_at[n])) for n in numbers}
    for link in state.reader.links(numbers, "derives"):
        if link.source in points and view.exists[link.target]:
            point = points[link.source]
            point.conversations.add(index.thread_of(link.target))
            point.last_said = max(point.last_said, int(index.said_at[link.target]))
    return list(points.values())


def _merged(index: Index, points: list[_Point]) -> list[_Point]:
    """Return the points, which come newest first, with each merged into a newer one that means the same."""
    has_vector = index.vectors.has_vector(np.array([point.number for point in points], np.intp))
    embedded = list(compress(points, has_vector))
    units = index.vectors.first_vectors(np.array([point.number for point in embedded], np.intp))
    is_same = units @ units.T >= _SAME_POINT
    absorbed: set[int] = set()
    for newer, older in np.argwhere(np.triu(is_same, 1)).tolist():
        kept, repeat = embedded[newer], embedded[older]
        if kept.number not in absorbed and repeat.number not in absorbed:
            absorbed.add(repeat.number)
            kept.conversations |= repeat.conversations
            kept.probability = max(kept.probability, repeat.probability)
            kept.last_said = max(kept.last_said, repeat.last_said)
    return [point for point in points if point.number not in absorbed]
