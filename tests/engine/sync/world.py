"""Machines, each with a store and its own copy of the sync folder, and a carrier that is as unreliable as asked."""

import shutil
from pathlib import Path

import stet
from stet.engine.sync.folder import Folder
from stet.engine.sync.keys import Keys
from stet.model.queries import Selection
from tests.traces import embed

PASSPHRASE = "correct horse battery staple"


class Machine:
    def __init__(self, root, name, folder=None, embedder=embed):
        self.home, self.folder, self.embedder = root / name, folder or root / f"{name}-folder", embedder
        self.folder.mkdir(exist_ok=True)
        self.open()

    def open(self):
        self.mem = stet.open(self.home / "memory.db", project="apollo", embedder=self.embedder)
        self.mem.upkeep.policy(judge=None)

    def sync(self, **options):
        return self.mem.machines.sync(self.folder, **{"passphrase": PASSPHRASE} | options)

    def erase(self, *ids, **options):
        return self.mem.erasure.apply(self.mem.erasure.plan(ids=ids, **options))

    def records(self, **selection):
        with self.mem._session.read() as view:
            return list(view.reader.records(Selection(**selection)))

    def holding(self, form="statement"):
        return sorted(record.text for record in self.records(statuses=["current"], forms=[form]))

    def memory(self):
        """Return all that machines must agree on."""
        records = self.records(statuses=None)
        ids = {record.number: record.id for record in records}
        with self.mem._session.read() as view:
            links = {(ids[link.source], link.relation, ids[link.target], link.reason) for link in view.reader.links()}
        return {record.id: stet.plain(record) if record.text else None for record in records}, links

    def readable(self):
        """Return all that someone with the passphrase can read in this machine's folder."""
        folder = Folder(self.folder)
        return repr([folder.read(name, Keys(PASSPHRASE)).body() for name in folder.names()])

    def files(self, kind):
        folder = Folder(self.folder)
        names = [name for name in folder.names() if folder.read(name, Keys(PASSPHRASE)).header["kind"] == kind]
        return [self.folder / f"{name}.stet" for name in names]


def settle(*machines):
    """Sync machines that share one folder until each has seen the others' last words."""
    for machine in machines * 3:
        assert not machine.sync().problems


class Carrier:
    """Copies new files and deletions from each machine's folder to the others', one at a time and in any order."""

    def __init__(self, machines, random):
        self._folders, self._random = [machine.folder for machine in machines], random
        self._seen = {folder: set() for folder in self._folders}
        self._queue = []

    def deliver(self, share=1.0):
        """Make about that share of the deliveries that wait. Return how many there were."""
        self._look()
        self._random.shuffle(self._queue)
        due = [delivery for delivery in self._queue if self._random.random() < share]
        self._queue = [delivery for delivery in self._queue if delivery not in due]
        for folder, name, data in sorted(due, key=lambda delivery: delivery[2] is None):
            if data is None:
                self._queue = [other for other in self._queue if other[:2] != (folder, name)]
                (folder / name).unlink(missing_ok=True)
                self._seen[folder].discard(name)
            else:
                (folder / name).write_bytes(data)
                self._seen[folder].add(name)
        return len(due)

    def _look(self):
        for folder in self._folders:
            present = {file.name for file in folder.iterdir()}
            changes = [(name, (folder / name).read_bytes()) for name in sorted(present - self._seen[folder])]
            changes += [(name, None) for name in sorted(self._seen[folder] - present)]
            self._queue += [(other, *change) for other in self._folders if other != folder for change in changes]
            self._seen[folder] = present


def copy_of(machine, name):
    """Return a machine that was made by copying another's home."""
    machine.mem.close()
    shutil.copytree(machine.home, Path(machine.home.parent, name))
    machine.open()
    return Machine(machine.home.parent, name, machine.folder)
