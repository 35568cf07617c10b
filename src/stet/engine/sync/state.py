"""What a store remembers of its syncing. It is kept in key-values, so it commits, and is restored, with the records."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, TypedDict

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot, Transaction
from stet.model.key_values import KeyValueTable


@dataclass
class State:
    """The progress of one store's syncing."""

    folder: str | None = None
    machine: str = ""
    location: str = ""
    """A hash of the store's path. A store that is found elsewhere is a copy, and so another machine."""

    collected: int = 0
    """The entry of the audit chain up to which changes have their timestamps and are in the outbox."""
    last_change: int = 0
    last_erasure: int = 0
    """With `last_change`, the latest entries that were made here, and not received."""
    outbox: list[list[int]] = field(default_factory=list)
    """The numbers of the records to send, as half-open ranges."""
    unreconciled: list[int] | None = None
    """The chain's length and the number of records before the first merge that is not yet reconciled."""
    must_scrub: bool = False
    """Files in the folder may hold the text of erased records."""

    serial: int = 0
    card: str = ""
    """With `serial`, the file in which this machine last announced itself."""
    cards: dict[str, dict[str, Any]] = field(default_factory=dict)
    """The latest announcement of each machine."""
    has_read: dict[str, int] = field(default_factory=dict)
    """For each other machine, the entry of its chain up to which this one has all its changes."""
    retired: dict[str, int] = field(default_factory=dict)
    """For each retired machine, the serial of its last announcement at the time."""

    projects: dict[str, int] = field(default_factory=dict)
    """The number here of each project that a machine has given an id."""
    left_out: list[int] = field(default_factory=list)
    withheld: list[int] = field(default_factory=list)
    """The projects that were left out or switched off at the last sync."""

    listing: str = ""
    """The folder's digest when a sync last left nothing to do."""
    problems: list[str] = field(default_factory=list)

    def queue(self, numbers: Iterable[int]) -> None:
        """Put records in the outbox."""
        self.outbox = ranges_of({*self.queued(), *numbers})

    def queued(self) -> list[int]:
        """Return the numbers in the outbox, in order."""
        return [number for start, stop in self.outbox for number in range(start, stop)]

    def is_retired(self, machine: str) -> bool:
        """Tell whether a machine was retired and has not been seen since."""
        return self.retired.get(machine, -1) >= int(self.cards.get(machine, {}).get("serial", 0))


@dataclass(frozen=True)
class KnownFile:
    """A file of records that this store has merged or written."""

    machine: str
    at: int
    """When its records were first sent. Files are merged in this order, which keeps a conversation in order."""
    root: str
    """The file that it is a scrubbed copy of, or its own name."""
    replaces: list[str]
    count: int
    stamp: str | None = None
    """Its size and time when it was last found sound. `None` has it merged again."""

    @classmethod
    def of(cls, header: dict[str, Any], stamp: str | None = None) -> "KnownFile":
        """Return what a file's header says."""
        return cls(header["machine"], header["at"], header["root"], header["replaces"], header["count"], stamp)


class _Contents(TypedDict):
    """The ids of the records that a file holds."""

    with_text: list[str]
    erased: list[str]


_STATE = KeyValueTable("sync", State)
_FILES = KeyValueTable("sync file", KnownFile)
_CONTENTS = KeyValueTable("sync contents", _Contents)


def load(view: Snapshot) -> State:
    """Return the state of this tenant's syncing."""
    return _STATE.get(view.reader, "state") or State()


def save(tx: Transaction, state: State) -> None:
    """Store the state."""
    _STATE.put(tx.writer, "state", state)


def current(session: Session) -> State:
    """Return the state as it is now."""
    with session.read() as view:
        return load(view)


@contextmanager
def editing(session: Session) -> Iterator[tuple[Transaction, State]]:
    """Yield a transaction with the state, and commit both together."""
    with session.write() as tx:
        state = load(tx)
        yield tx, state
        save(tx, state)


def known_files(session: Session) -> dict[str, KnownFile]:
    """Return the files that this store has merged or written, by name."""
    with session.read() as view:
        return _FILES.all(view.reader)


def note_file(tx: Transaction, name: str, file: KnownFile, entries: list[dict[str, Any]] | None = None) -> None:
    """Remember a file and, if they are given, which records it holds."""
    _FILES.put(tx.writer, name, file)
    if entries is not None:
        with_text = [entry["id"] for entry in entries if "erased" not in entry]
        erased = [entry["id"] for entry in entries if "erased" in entry]
        _CONTENTS.put(tx.writer, name, _Contents(with_text=with_text, erased=erased))


def forget_file(tx: Transaction, name: str) -> None:
    """Forget a file that is no longer in use."""
    _FILES.drop(tx.writer, name)
    _CONTENTS.drop(tx.writer, name)


def ids_in(view: Snapshot, name: str) -> list[str]:
    """Return the ids of the records that a file holds, erased ones included."""
    contents = _CONTENTS.get(view.reader, name)
    return [*contents["with_text"], *contents["erased"]] if contents else []


def files_with_text_of(view: Snapshot, ids: set[str]) -> dict[str, set[str]]:
    """Return, by file name, those of these records whose text the file holds."""
    found = {name: ids.intersection(contents["with_text"]) for name, contents in _CONTENTS.all(view.reader).items()}
    return {name: held for name, held in found.items() if held}


def ranges_of(numbers: Iterable[int]) -> list[list[int]]:
    """Return numbers as sorted half-open ranges."""
    ranges: list[list[int]] = []
    for number in sorted(numbers):
        if ranges and ranges[-1][1] == number:
            ranges[-1][1] += 1
        else:
            ranges.append([number, number + 1])
    return ranges
