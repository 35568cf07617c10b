"""Times are aware `datetime`s in memory, and microseconds since 1970 in the store and the index."""

from datetime import UTC, datetime, timedelta

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)

NEVER = 2**63 - 1


def to_ticks(moment: datetime) -> int:
    """Return a time as microseconds since 1970. A naive time is local time."""
    return ((moment if moment.tzinfo else moment.astimezone()) - _EPOCH) // _TICK


def from_ticks(ticks: int) -> datetime:
    """Return microseconds since 1970 as a time in UTC."""
    return _EPOCH + ticks * _TICK


def after(earlier: datetime) -> datetime:
    """Return the present, or the instant after `earlier` if the clock has been set back."""
    return max(datetime.now(UTC), earlier + _TICK)
