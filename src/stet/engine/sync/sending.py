"""Writing files of records: new changes, and replacements for files that are lost, small or hold erased text."""

from collections.abc import Callable, Collection
from dataclasses import replace
from datetime import UTC, datetime
from itertools import groupby

import numpy as np

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot
from stet.engine.sync import entries, registers
from stet.engine.sync import state as states
from stet.engine.sync.entries import Fields
from stet.engine.sync.folder import Folder, UnreadableError, new_name
from stet.engine.sync.keys import Keys
from stet.engine.sync.registers import Registry
from stet.engine.sync.state import KnownFile
from stet.model.batching import batched
from stet.model.records import Record
from stet.model.times import to_ticks

FILE_RECORDS, _FILE_CHARACTERS = 2048, 4_000_000
SMALL_FILES = 32
"""So many files of this machine's that are small become one, so that years of syncing leave few to list."""


class Sender:
    """Writes this machine's files to the sync folder."""

    def __init__(self, session: Session, folder: Folder, keys: Keys, machine: str) -> None:
        self._session, self._folder, self._keys, self._machine = session, folder, keys, machine
        self._encoder = entries.EntryEncoder()

    def send_outbox(self, advance: Callable[[int], None]) -> int:
        """Write the records that wait, a file at a time. Return how many were sent."""
        sent = 0
        while True:
            with self._session.read() as view:
                state = states.load(view)
                queued = state.queued()
                if not queued:
                    return sent
                records = _next_file(view, queued)
                body = self._encoder.body(view, state, records)
            sent += len({record.id for record in records} & {entry["id"] for entry in body["records"]})
            if body["records"]:
                self._write(body, at=to_ticks(datetime.now(UTC)))
            with states.editing(self._session) as (_, state):
                state.outbox = states.ranges_of(queued[len(records) :])
            advance(len(records))

    def write_again(self, files: dict[str, KnownFile]) -> None:
        """Replace files by one that holds their records as they are now."""
        with self._session.read() as view:
            ids = {id for name in files for id in states.ids_in(view, name)}
            body = self._encoder.body(view, states.load(view), view.select(ids=ids, scopes=None, statuses=None))
        self._write(body, at=min(file.at for file in files.values()), replacing=files)

    def compact(self) -> None:
        """Join this machine's small files, if there are many."""
        known = sorted(states.known_files(self._session).items(), key=lambda item: item[1].at)
        own = [(name, file) for name, file in known if file.machine == self._machine and not file.replaces]
        small = [(name, file) for name, file in own if file.count < FILE_RECORDS // 8]
        if len(small) >= SMALL_FILES:
            for group in batched(small, len(small), size=lambda item: item[1].count, largest=FILE_RECORDS):
                self.write_again(dict(group))

    def scrub(self) -> None:
        """Replace every file that holds the text of an erased record, whichever machine wrote it."""
        with self._session.read() as view:
            if not states.load(view).must_scrub:
                return
            erased = _erased(view)
            dirty = states.files_with_text_of(view, set(erased))
            registry = Registry(view)
            ids = [id for id in set().union(*dirty.values()) if registry.of(id).spared is not None]
            tombstones = {id: entries.tombstone(erased[id], registry) for id in ids}
        known = states.known_files(self._session)
        names = sorted((name for name in dirty if dirty[name] & tombstones.keys()), key=lambda name: known[name].root)
        for _, same in groupby(names, lambda name: known[name].root):
            self._scrub_copies({name: known[name] for name in same}, tombstones)
        with states.editing(self._session) as (_, state):
            state.must_scrub = False

    def _scrub_copies(self, files: dict[str, KnownFile], tombstones: dict[str, Fields]) -> None:
        """Replace files by one without the erased text. Several machines may each have scrubbed the same original."""
        for name, file in files.items():
            try:
                body = self._folder.read(name, self._keys).body()
            except UnreadableError:
                continue
            self._write(_without_text(body, tombstones), at=file.at, replacing=files, root=file.root)
            return
        # Their owner writes them again. If they come back as they were, they are merged, and so scrubbed, once more.
        with self._session.write() as tx:
            for name, file in files.items():
                states.note_file(tx, name, replace(file, stamp=None))
                self._folder.remove(name)

    def _write(
        self, body: Fields, *, at: int, replacing: dict[str, KnownFile] | None = None, root: str | None = None
    ) -> None:
        """Write a new file of records, remember it, and delete the files that it replaces."""
        name, replacing = new_name(), replacing or {}
        replaces = sorted({*replacing, *(older for file in replacing.values() for older in file.replaces)})
        header = {"kind": "records", "machine": self._machine, "at": at, "root": root or name, "replaces": replaces}
        header["count"] = len(body["records"])
        self._folder.write(name, header, body, self._keys)
        with self._session.write() as tx:
            states.note_file(tx, name, KnownFile.of(header, self._folder.stamp(name)), body["records"])
        discard(self._session, self._folder, replacing)


def discard(session: Session, folder: Folder, names: Collection[str]) -> None:
    """Delete files that another has replaced, and forget them."""
    for name in names:
        folder.remove(name)
    if names:
        with session.write() as tx:
            for name in names:
                states.forget_file(tx, name)


def _next_file(view: Snapshot, queued: list[int]) -> list[Record]:
    """Return as many of the first records as fill a file, ending with a conversation where that costs little."""
    found = view.select(numbers=queued[: FILE_RECORDS + 1], scopes=None, statuses=None)
    records = next(batched(found, FILE_RECORDS, size=lambda record: len(record.text), largest=_FILE_CHARACTERS))
    end = len(records)
    thread = found[end].thread if len(found) > end else 0
    while thread and end > len(records) // 2 + 1 and records[end - 1].thread == thread:
        end -= 1
    return records[:end]


def _erased(view: Snapshot) -> dict[str, Record]:
    """Return the tombstones of the records that are synced, by id."""
    found = view.select(numbers=np.flatnonzero(view.index.where(status="erased")), scopes=None, statuses=["erased"])
    return {record.id: record for record in found if registers.travels(record)}


def _without_text(body: Fields, tombstones: dict[str, Fields]) -> Fields:
    """Return a body with tombstones in place of erased records. Their links stay, so that nothing older is revived."""
    records = []
    for entry in body["records"]:
        links = {"links": entry["links"]} if "links" in entry else {}
        records.append(tombstones[entry["id"]] | links if entry["id"] in tombstones else entry)
    in_use = {entry.get("project") for entry in records}
    return body | {"records": records, "projects": {k: p for k, p in body["projects"].items() if k in in_use}}
