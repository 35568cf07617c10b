"""Counting the memories by form, kind, source, project and age, from the index."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime, time, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot
from stet.engine.recall import recall
from stet.model.browsing import Day, Summary
from stet.model.queries import Filter
from stet.model.times import NEVER, from_ticks, to_ticks
from stet.search.indexing.arrays import Mask
from stet.search.indexing.record_features import DAY

_DAYS = 30
_AGES = {"day": DAY, "week": 7 * DAY, "month": 30 * DAY, "year": 365 * DAY, "older": NEVER}
_MOST_SOURCES = 8


def summary(session: Session, now: datetime) -> Summary:
    """Return the memory in figures. Days begin in the time zone of `now`."""
    with session.read() as state:
        index, view = state.index, recall.view_of(state, Filter())
        live, at = view.returnable, index.said_at
        ages = np.searchsorted(list(_AGES.values()), to_ticks(now) - at[live], side="right")
        sources = _sources(state, live)
        return Summary(
            memories=int(live.sum()),
            superseded=int((view.exists & ~live).sum()),
            pinned=int((live & index.pinned()).sum()),
            traced=sources.total(),
            earliest=from_ticks(int(at[view.exists].min())) if view.exists.any() else None,
            activity=_activity(now, at[view.exists], index.held_until[view.exists]),
            forms=_largest_first(index.count_by_form(live).items()),
            kinds=_largest_first(index.count_by_kind(live).items()),
            sources=dict(sources.most_common(_MOST_SOURCES)),
            projects=_by_project(state, live),
            ages=dict(zip(_AGES, np.bincount(ages, minlength=len(_AGES)).tolist(), strict=True)),
        )


def _activity(now: datetime, begun: NDArray[Any], ended: NDArray[Any]) -> list[Day]:
    """Return how many memories were added and retired on each of the last days."""
    days = [now.date() + timedelta(days=ahead) for ahead in range(1 - _DAYS, 2)]
    midnights = [to_ticks(datetime.combine(day, time(), now.tzinfo)) for day in days]
    added, retired = (np.diff(np.sort(ticks).searchsorted(midnights)).tolist() for ticks in (begun, ended))
    return [Day(day.isoformat(), *counts) for day, *counts in zip(days[:-1], added, retired, strict=True)]


def _by_project(state: Snapshot, live: Mask) -> dict[str, int]:
    """Return how many of the records each project has. The checkouts of one project are counted together."""
    names = {row.number: row.name for row in state.reader.projects()}
    counts = Counter[str]()
    for scope, count in state.index.count_by_scope(live).items():
        counts[names.get(scope, "")] += count
    return _largest_first(counts.items())


def _largest_first(counts: Iterable[tuple[str, int]]) -> dict[str, int]:
    """Return the counts by name, the largest first."""
    return dict(sorted(counts, key=lambda pair: -pair[1]))


def _sources(state: Snapshot, live: Mask) -> Counter[str]:
    """Return how many of the live records come from each source.

    Names are not in the index. The first record of a thread speaks for all of it, and none is read twice.
    """
    is_threaded = state.index.threaded()
    threaded = np.flatnonzero(live & is_threaded)
    _, firsts, sizes = np.unique(state.index.threads_of(threaded), return_index=True, return_counts=True)
    weights = dict.fromkeys(np.flatnonzero(live & ~is_threaded).tolist(), 1)
    weights |= zip(threaded[firsts].tolist(), sizes.tolist(), strict=True)

    names: dict[int, str | None] = state.memo.setdefault("sources", {})
    if unread := weights.keys() - names.keys():
        names |= {record.number: record.source or record.conversation for record in state.select(numbers=unread)}
    counts = Counter[str]()
    for number, weight in weights.items():
        if name := names.get(number):
            counts[name] += weight
    return counts
