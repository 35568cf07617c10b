"""What the index knows of each record besides its words, and the named queries that read it.

A query returns a mask with one entry for each record, or record numbers. How the columns are named and coded is known
only inside `stet.search`.
"""

from collections.abc import Collection, Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any, TypedDict, TypeVar, Unpack, get_args

import numpy as np
from numpy.typing import NDArray

from stet.model.queries import RECALLED
from stet.model.records import Form, Kind, Role, Status
from stet.model.times import NEVER, from_ticks, to_ticks
from stet.search.indexing.arrays import Growing, Mask, Numbers
from stet.search.indexing.record_features import Wording
from stet.search.indexing.segments import COLUMNS, FORM, KIND, ROLE, STATUS

Ticks = NDArray[np.int64]
_Name = TypeVar("_Name")

DERIVED = {
    "status": (np.uint8, STATUS["current"]),
    "until": (np.int64, NEVER),
    "pinned": (np.bool_, False),
    "previous": (np.int32, -1),
    "next": (np.int32, -1),
}
"""The columns that no block stores, each with its type and its value for a new record."""

_FORMS: tuple[Form, ...] = get_args(Form)
_KINDS: tuple[Kind, ...] = get_args(Kind)
_ROLES: tuple[Role, ...] = get_args(Role)
_STATUSES: tuple[Status, ...] = get_args(Status)
_CODES = {"form": FORM, "kind": KIND, "role": ROLE, "status": STATUS}
_NUMBERED = {"scopes": "scope", "threads": "thread"}
_A_HANDFUL = 32


class Criteria(TypedDict, total=False):
    """A record must meet every criterion that is given. A collection stands for any one of its members."""

    form: Form | Collection[Form]
    kind: Kind | Collection[Kind]
    role: Role | Collection[Role]
    status: Status | Collection[Status]
    scopes: Collection[int]
    threads: Collection[int]


class Columns:
    """One array for each property of the records, addressed by record number.

    An erased record has only its status left: its other columns are zero, so it reads as a global statement.
    """

    def __init__(self) -> None:
        self._columns = {name: Growing(COLUMNS[name]) for name in COLUMNS.names or ()}
        self._columns |= {name: Growing(dtype) for name, (dtype, _) in DERIVED.items()}

    def __len__(self) -> int:
        return len(self._columns["at"])

    def __getitem__(self, column: str) -> NDArray[Any]:
        """Return a raw column, one of `segments.COLUMNS` or `DERIVED`. This is for `stet.search` alone."""
        return self._columns[column].array

    # Selecting records

    def where(self, **criteria: Unpack[Criteria]) -> Mask:
        """Return the mask of the records that meet the criteria."""
        return self._match(slice(None), criteria)

    def matches(self, numbers: Numbers, **criteria: Unpack[Criteria]) -> Mask:
        """Tell, for each of these records, whether it meets the criteria."""
        return self._match(numbers, criteria)

    def keep(self, numbers: Numbers, **criteria: Unpack[Criteria]) -> Numbers:
        """Return those of these records that meet the criteria, in the same order."""
        return numbers[self._match(numbers, criteria)]

    def live(self) -> Mask:
        """Return the mask of the statements, turns and passages that are neither superseded nor erased."""
        return self.where(form=RECALLED, status=("current", "outdated"))

    def unerased(self) -> Mask:
        """Return the mask of the records that are not erased."""
        return ~self.where(status="erased")

    def expired(self, now: datetime) -> Mask:
        """Return the mask of the records whose lifetime is over."""
        return self["expires_at"] <= to_ticks(now)

    def pinned(self) -> Mask:
        """Return the mask of the pinned records."""
        return self["pinned"].copy()

    def threaded(self) -> Mask:
        """Return the mask of the records that belong to a conversation or a file."""
        return self["thread"] > 0

    def wordless(self) -> Mask:
        """Return the mask of the records that have no term to be found by."""
        is_wordless: Mask = self["length"] == 0
        return is_wordless

    def announcing_change(self) -> Mask:
        """Return the mask of the records that are worded as a change, such as "we moved to db-7"."""
        return self["revises"] > 0

    def said_before(self, number: int) -> Mask:
        """Return the mask of the records said before this one. Of those said at once, the first stored is earlier."""
        times = self.said_at
        is_earlier: Mask = times < times[number]
        is_earlier[:number] |= times[:number] == times[number]
        return is_earlier

    def said_after(self, number: int) -> Mask:
        """Return the mask of the records said after this one. Of those said at once, the last stored is later."""
        times = self.said_at
        is_later: Mask = times > times[number]
        is_later[number + 1 :] |= times[number + 1 :] == times[number]
        return is_later

    # Ordering and counting

    def oldest_first(self, numbers: Numbers) -> Numbers:
        """Return these records by when they were said. Those said at once keep their order."""
        return numbers[self["at"][numbers].argsort(kind="stable")]

    def newest_first(self, numbers: Numbers, *, pins_first: bool = False) -> Numbers:
        """Return these records from the latest said to the earliest. Of those said at once, the last stored leads."""
        return numbers[np.lexsort((numbers, self["at"][numbers], self["pinned"][numbers] & pins_first))[::-1]]

    def least_important_first(self, numbers: Numbers) -> Numbers:
        """Return these records by rising importance, with the pinned ones last. Equal ones keep their order."""
        return numbers[np.lexsort((self["importance"][numbers], self["pinned"][numbers]))]

    def last_in_each_thread(self, numbers: Numbers) -> dict[int, int]:
        """Return, by thread, the last of these records that belongs to it."""
        return dict(zip(self["thread"][numbers].tolist(), numbers.tolist(), strict=True))

    def count_by_form(self, wanted: Mask) -> dict[Form, int]:
        """Return how many of the wanted records have each form that occurs among them."""
        return _count(self["form"][wanted], _FORMS)

    def count_by_kind(self, wanted: Mask) -> dict[Kind, int]:
        """Return how many of the wanted records have each kind that occurs among them."""
        return _count(self["kind"][wanted], _KINDS)

    def count_by_scope(self, wanted: Mask) -> dict[int, int]:
        """Return how many of the wanted records are in each scope that occurs among them."""
        scopes = self["scope"][wanted]
        return _count(scopes, range(int(scopes.max(initial=0)) + 1))

    # One record

    def is_current(self, number: int) -> bool:
        """Tell whether a record's status is "current"."""
        return self.status_of(number) == "current"

    def is_erased(self, number: int) -> bool:
        """Tell whether a record is erased."""
        return self.status_of(number) == "erased"

    def is_pinned(self, number: int) -> bool:
        """Tell whether a record is pinned."""
        return bool(self["pinned"][number])

    def is_worded(self, number: int, wording: Wording) -> bool:
        """Tell whether a record's text has this feature, such as asking a question."""
        return bool(self["wording"][number] & wording)

    def status_of(self, number: int) -> Status:
        """Return a record's status."""
        return _STATUSES[int(self["status"][number])]

    def form_of(self, number: int) -> Form:
        """Return a record's form."""
        return _FORMS[int(self["form"][number])]

    def role_of(self, number: int) -> Role:
        """Return a record's role."""
        return _ROLES[int(self["role"][number])]

    def time_of(self, number: int) -> datetime:
        """Return when a record was said."""
        return from_ticks(int(self["at"][number]))

    def importance_of(self, number: int) -> float:
        """Return a record's importance, from 0 to 1."""
        return float(self["importance"][number] / 255)

    def thread_of(self, number: int) -> int:
        """Return the number of a record's conversation or file, or 0 if it stands alone."""
        return int(self["thread"][number])

    def neighbours_of(self, number: int) -> tuple[int, int]:
        """Return the records before and after one in its thread, with -1 where there is none."""
        return int(self["previous"][number]), int(self["next"][number])

    # Values of many records, for arithmetic

    @property
    def said_at(self) -> Ticks:
        """Return when each record was said, in ticks. The array is the index's own: do not change it."""
        return self["at"]

    @property
    def held_until(self) -> Ticks:
        """Return when each record stopped holding, in ticks, or `NEVER`. The array is the index's own."""
        return self["until"]

    @property
    def recorded_at(self) -> Ticks:
        """Return when each record was stored, in ticks. The array is the index's own."""
        return self["recorded_at"]

    def threads_of(self, numbers: Numbers) -> NDArray[np.int32]:
        """Return the thread of each of these records."""
        return self["thread"][numbers]

    def importance_steps(self, numbers: Numbers) -> NDArray[np.uint8]:
        """Return the importance of each of these records, from 0 to 255."""
        return self["importance"][numbers]

    def statuses(self) -> list[Status]:
        """Return the status of every record."""
        return [_STATUSES[code] for code in self["status"].tolist()]

    def status_stamp(self, numbers: list[int]) -> bytes:
        """Return a value that changes whenever the status of one of these records does."""
        return self["status"][numbers].tobytes()

    def _match(self, records: Numbers | slice, criteria: Mapping[str, Any]) -> Mask:
        """Return which of these records meet every criterion."""
        masks = (among(self[column][records], values) for column, values in _coded(criteria))
        matching = next(masks, None)
        if matching is None:
            raise TypeError("Give at least one criterion.")
        for mask in masks:
            matching &= mask
        return matching


def among(column: NDArray[Any], values: Collection[int]) -> Mask:
    """Return `np.isin(column, values)`, sooner for a handful of values."""
    if len(values) == 0:
        return np.zeros(len(column), bool)
    if len(values) > _A_HANDFUL:
        return np.isin(column, list(values))
    first, *others = values
    mask: Mask = column == first
    for value in others:
        mask |= column == value
    return mask


def _coded(criteria: Mapping[str, Any]) -> Iterator[tuple[str, Collection[int]]]:
    """Yield each criterion as a column and the values that it may hold."""
    for name, wanted in criteria.items():
        if name in _NUMBERED:
            yield _NUMBERED[name], wanted
        elif isinstance(wanted, str):
            yield name, [_CODES[name][wanted]]
        else:
            yield name, [_CODES[name][member] for member in wanted]


def _count(codes: NDArray[Any], names: Sequence[_Name]) -> dict[_Name, int]:
    """Return how often each name's code occurs, without those that never do."""
    return {names[code]: count for code, count in enumerate(np.bincount(codes).tolist()) if count}
