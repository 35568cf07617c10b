"""What is known of the machines that share a sync folder."""

from dataclasses import dataclass
from datetime import datetime

from stet.errors import InvalidInputError


class PassphraseNeededError(InvalidInputError):
    """No passphrase was given, and this machine has kept none."""

    def __init__(self, *, is_first: bool) -> None:
        super().__init__("Sync needs a passphrase. Set STET_SYNC_KEY, or run `stet sync` in a terminal to type it.")
        self.is_first = is_first
        """Whether the folder is empty, so that the passphrase is being chosen."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Machine:
    """One store that syncs through the folder."""

    id: str
    name: str
    """Its host name."""
    last_seen: datetime
    """When it last synced, by its own clock and to the hour if it had nothing new."""
    is_this: bool
    retired: bool
    erasures_pending: bool
    """Whether it has yet to apply an erasure that was made on this machine."""


@dataclass(frozen=True, slots=True, kw_only=True)
class SyncStatus:
    """How a store syncs, as of its last sync."""

    folder: str | None
    """`None` if the store does not sync."""
    machines: tuple[Machine, ...]
    left_out: tuple[str, ...]
    """The projects that are neither sent nor received."""
    problems: tuple[str, ...]
    """What went wrong in the last sync, each with what to do about it."""


@dataclass(frozen=True, slots=True, kw_only=True)
class SyncReport:
    """What one sync did."""

    folder: str
    received: int = 0
    """Memories that are new to this store."""
    updated: int = 0
    """Memories of this store that another machine had corrected, pinned or otherwise changed."""
    erased: int = 0
    """Memories that were erased here because another machine had erased them."""
    sent: int = 0
    """New, changed and erased memories that were written to the folder."""
    problems: tuple[str, ...] = ()
    """What went wrong with single files or other machines."""
    degraded: str | None = None
    """`None`, or why the result is weaker than usual."""
