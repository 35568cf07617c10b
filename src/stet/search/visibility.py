"""Deciding which records a recall may see, and in what state: now, or as things stood at another time."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stet.model.queries import RECALLED, Filter
from stet.model.records import Record, Status
from stet.model.times import NEVER, from_ticks, to_ticks
from stet.search.indexing.arrays import Mask
from stet.search.indexing.index import Index
from stet.search.indexing.segments import FORM, STATUS

_STATUSES: list[Any] = list(STATUS)


@dataclass(frozen=True, slots=True)
class View:
    """Each record's state, and masks of what may be searched and returned, for one scope, filter and time."""

    status: NDArray[np.uint8]
    until: NDArray[np.int64]
    exists: Mask
    """In scope, unexpired, and already said and recorded."""
    matchable: Mask
    """May be searched. A superseded statement may, because it leads to its successor."""
    returnable: Mask
    holds: Mask
    """Exists and is current, whatever the filter."""
    past: datetime | None = None
    """The time that it shows, unless that is the present."""

    def has_status(self, status: Status) -> Mask:
        """Return the mask of the records that have this status in this view."""
        matching: Mask = self.status == STATUS[status]
        return matching

    def dated(self, record: Record) -> Record:
        """Return the record in the state that it has in this view."""
        status, ticks = _STATUSES[self.status[record.number]], int(self.until[record.number])
        until = None if ticks == NEVER else from_ticks(ticks)
        return (
            record if (status, until) == (record.status, record.until) else replace(record, status=status, until=until)
        )


def view(
    index: Index,
    scopes: Collection[int],
    only: Filter,
    present: datetime,
    known: Iterable[tuple[int, Status, datetime | None]] = (),
) -> View:
    """Return the view of these scopes under a filter, which is cached until the index changes or a record expires.

    With `only.known_at`, `known` gives the state that each record which has changed since had at that time.
    """
    moment = to_ticks(only.as_of or only.known_at or present)
    key = ("view", tuple(scopes), only)
    cached, good_until = index.cache.get(key, (None, 0))
    if isinstance(cached, View) and moment < good_until:
        return cached
    result = _view(index, scopes, only, moment, known)
    if len(index.cache) > 8:
        index.cache.clear()
    expiries = index["expires_at"]
    index.cache[key] = result, int(expiries.min(where=expiries > moment, initial=NEVER))
    return result


def _view(
    index: Index,
    scopes: Collection[int],
    only: Filter,
    moment: int,
    known: Iterable[tuple[int, Status, datetime | None]],
) -> View:
    """Work out and return the view at one moment."""
    status, until = index["status"], index["until"]
    exists = index.where(scopes=scopes, form=RECALLED) & (index["expires_at"] > moment)
    exists &= status != STATUS["erased"]
    if only.known_at:
        exists &= index["recorded_at"] <= to_ticks(only.known_at)
        status, until = status.copy(), until.copy()
        for number, was, ended in known:
            status[number], until[number] = STATUS[was], to_ticks(ended) if ended else NEVER
    if only.as_of:
        exists &= index["at"] <= moment
        status = np.where((until > moment) & (until != NEVER), STATUS["current"], status).astype(np.uint8)

    matchable = exists.copy()
    if only.kinds:
        matchable &= index.where(kind=only.kinds)
    if only.since:
        matchable &= index["at"] >= to_ticks(only.since)
    if only.until:
        matchable &= index["at"] < to_ticks(only.until)
    labels = [index.labelled("tag", tag) for tag in only.tags]
    if only.source:
        labels.append(index.labelled("source", only.source))
    for numbers in labels:
        labelled = np.zeros(len(index), bool)
        labelled[numbers] = True
        matchable &= labelled
    returnable = matchable & (status != STATUS["superseded"])
    matchable = returnable | matchable & (index["form"] == FORM["statement"])
    past = from_ticks(moment) if only.as_of or only.known_at else None
    return View(status, until, exists, matchable, returnable, exists & (status == STATUS["current"]), past)
