"""The statements that wait for a person's review."""

from dataclasses import dataclass

from stet.model.browsing import Destination
from stet.model.records import Record


@dataclass(frozen=True, slots=True, kw_only=True)
class Waiting:
    """A statement that waits for review, among the words that surrounded it."""

    statement: Record
    turn: str | None
    """The id of the latest turn in which it was said, if that is still stored."""
    before: str
    """The end of what that turn says before the statement."""
    after: str
    move_to: Destination | None
    """Where it can be moved. `None` for a global statement when no project is in use."""
    share_in: str | None
    """The project in whose repository it can be shared, if that has a checkout within the caller's reach."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ReviewQueue:
    """One page of the statements that wait for review, in the order of `unreviewed`."""

    waiting: list[Waiting]
    total: int
    """On all pages."""
