"""Running one sync, step by step.

Each step commits by itself and can be repeated, so a sync may be killed at any point.
"""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np

from stet import config
from stet.disk import file_lock
from stet.engine.core.session import Session
from stet.engine.sync import keys as key_store
from stet.engine.sync import machines, projects, receiving, reconciling, registers, sending
from stet.engine.sync import state as states
from stet.engine.sync.folder import Folder, UnreadableError
from stet.engine.sync.keys import Keys
from stet.engine.sync.machines import Card
from stet.engine.sync.state import KnownFile, State
from stet.engine.write.vectorize import Progress
from stet.errors import InvalidInputError, StetError, StoreError
from stet.model.machines import PassphraseNeededError, SyncReport
from stet.text import clear_text_caches


def sync(
    session: Session, path: Path | None = None, passphrase: str | None = None, progress: Progress | None = None
) -> SyncReport:
    """Sync with a folder, or else with the one that the store remembers, and return what was done."""
    session = replace(session, caller=session.caller.with_all_projects(), project_ref=None).for_channel("import")
    with exclusively(session) as secret:
        try:
            return _sync(session, secret, path, passphrase or config.variable("STET_SYNC_KEY"), progress)
        except OSError as error:
            failure: StetError = StoreError(
                f"Sync cannot use {error.filename or 'its folder'} ({error.strerror}). Check that it is there and has "
                "room, and sync again."
            )
        except InvalidInputError as error:
            failure = error
        if path is None:  # a sync in the background has no other way to tell
            with states.editing(session) as (_, state):
                state.problems, state.listing = [str(failure)] if state.folder else [], ""
        raise failure


@contextmanager
def exclusively(session: Session) -> Iterator[bytes]:
    """Keep other processes from syncing this tenant, and yield its secret."""
    if not session.head().secret:
        with session.write():
            pass  # a tenant gets its secret with its first write
    secret = session.head().secret
    file = key_store.key_file(secret)
    config.home().mkdir(mode=0o700, parents=True, exist_ok=True)
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with file_lock(file.with_name("lock"), wait=True):
        yield secret


def _sync(
    session: Session, secret: bytes, path: Path | None, passphrase: str | None, progress: Progress | None
) -> SyncReport:
    """Open and unlock the folder, and sync with it unless nothing has changed on either side."""
    state = states.current(session)
    folder = _open_folder(state, path)
    keys = _unlock(session, secret, folder, passphrase)
    location = hashlib.sha256(session.backend.store.location.encode(errors="replace")).hexdigest()[:16]
    state = states.current(session)
    now = str(folder.path), folder.digest(), session.head().seq, location
    if (state.folder, state.listing, state.collected, state.location) == now and machines.is_card_fresh(state):
        return SyncReport(folder=str(folder.path))
    _prepare(session, folder, location)
    return _Run(session, folder, keys, progress).finish()


def _open_folder(state: State, path: Path | None) -> Folder:
    """Return the named folder, which is created if need be, or else the one that the store remembers."""
    if path is not None:
        if not path.parent.is_dir() or path.is_file():
            raise InvalidInputError(f"{path} is not a folder, and cannot be made one. Check the path, or mount it.")
        path.mkdir(exist_ok=True)
        return Folder(path)
    if state.folder is None:
        raise InvalidInputError("This store does not sync yet. Name a folder: stet sync FOLDER.")
    folder = Folder(Path(state.folder)) if Path(state.folder).is_dir() else None
    if folder is None or (state.card and not folder.names()):
        raise InvalidInputError(
            f"The sync folder {state.folder} is missing or empty. Mount it, or run `stet sync FOLDER` to fill one anew."
        )
    return folder


def _unlock(session: Session, secret: bytes, folder: Folder, passphrase: str | None) -> Keys:
    """Return the keys that were kept, or check and keep those of a passphrase that is new to this machine."""
    kept, given = key_store.load(secret), Keys(passphrase) if passphrase else None
    if kept and (given is None or given.passphrase == kept.passphrase):
        if states.current(session).folder != str(folder.path):
            _salt_for(folder, kept)
        return kept
    if given is None:
        raise PassphraseNeededError(is_first=not folder.names())
    given.salt = _salt_for(folder, given)
    if kept:  # what this machine wrote under the old passphrase, no erasure could reach any more
        state, known = states.current(session), states.known_files(session)
        for name in (state.card, *(name for name, file in known.items() if file.machine == state.machine)):
            folder.remove(name)
        _start_afresh(session)
    key_store.save(secret, given)
    return given


def _salt_for(folder: Folder, keys: Keys) -> bytes:
    """Return a salt that the folder uses with this passphrase, or the keys' own for an empty folder."""
    salts = folder.salts_opened_by(keys)
    if salts and not any(salts.values()):
        raise InvalidInputError(
            f"That is not the passphrase of {folder.path}, and nothing was synced. Set STET_SYNC_KEY to the one that "
            "the other machines use."
        )
    return min((salt for salt, opens in salts.items() if opens), default=keys.salt)


def _start_afresh(session: Session) -> None:
    """Forget the folder's files and machines, and queue the whole store."""
    known = states.known_files(session)
    with states.editing(session) as (tx, state):
        for name in known:
            states.forget_file(tx, name)
        state.cards, state.has_read, state.listing = {}, {}, ""
        state.queue(range(tx.head.size))


def _prepare(session: Session, folder: Folder, location: str) -> None:
    """Remember the folder, settle who this machine is, and queue what it has to send."""
    known = states.known_files(session)
    has_moved = states.current(session).folder != str(folder.path)
    if known and not any(name in folder for name in known) and (has_moved or not folder.names()):
        _start_afresh(session)
        known = {}
    with states.editing(session) as (tx, state):
        if state.location != location:
            machines.become_new(state)
        state.folder, state.location, state.listing = str(folder.path), location, ""
        registers.collect(tx, state)
        withheld = projects.withheld(tx, state)
        if taken_back := set(state.withheld) - withheld:
            state.queue(np.flatnonzero(tx.index.where(scopes=taken_back)).tolist())
            for name, file in known.items():
                states.note_file(tx, name, replace(file, stamp=None))
        state.withheld = sorted(withheld)


class _Run:
    """One sync with a folder that is open and unlocked."""

    def __init__(self, session: Session, folder: Folder, keys: Keys, progress: Progress | None) -> None:
        self._session, self._folder, self._keys, self._progress = session, folder, keys, progress
        self._cards: dict[str, Card] = {}
        self._unreadable: dict[str, str] = {}
        """Why each file that cannot be read cannot."""
        self._tally = receiving.SyncCounts()
        self._done = self._total = 0

    def finish(self) -> SyncReport:
        """Receive, reconcile, scrub, send and announce. Return what was done."""
        session, folder = self._session, self._folder
        unmerged = self._survey()
        with states.editing(session) as (_, state):
            machines.take_cards(state, self._cards)
        self._total = sum(file.count for file in unmerged.values()) + len(state.queued())
        self._receive(unmerged)
        reconciling.reconcile(session)
        with states.editing(session) as (tx, state):
            registers.collect(tx, state)

        sender = sending.Sender(session, folder, self._keys, state.machine)
        folder.remove_unfinished(state.machine)
        if state.must_scrub:
            clear_text_caches()
        sender.scrub()
        for name, file in self._lost(state).items():
            sender.write_again({name: file})
        sent = sender.send_outbox(self._advance)
        sender.compact()

        merged = _with_replaced(states.known_files(session))
        with states.editing(session) as (_, state):
            problems = machines.check_cards(state, self._cards.values(), merged, folder)
        machines.announce(session, folder, self._keys, self._cards)
        problems += self._about_unreadable()
        with states.editing(session) as (_, state):
            state.problems, state.listing = problems, "" if problems else folder.digest()
        counts = {name: self._tally.counts[name] for name in ("received", "updated", "erased")}
        return SyncReport(
            folder=str(folder.path), **counts, sent=sent, problems=tuple(problems), degraded=self._tally.degraded
        )

    def _survey(self) -> dict[str, KnownFile]:
        """Read the header of each file that is new or has changed. Return the files of records to merge."""
        known, unmerged = states.known_files(self._session), {}
        for name in self._folder.names():
            stamp, before = self._folder.stamp(name), known.get(name)
            if before and before.stamp == stamp:
                continue
            try:
                header = self._folder.read(name, self._keys).header
            except UnreadableError as error:
                self._unreadable[name] = str(error)
                continue
            if header["kind"] == "card":
                self._cards[name] = header
            elif before and before.stamp:
                with self._session.write() as tx:
                    states.note_file(tx, name, replace(before, stamp=stamp))
            else:
                unmerged[name] = KnownFile.of(header, stamp)
        replaced = _replaced({**known, **unmerged})
        return {name: file for name, file in unmerged.items() if name not in replaced}

    def _receive(self, unmerged: dict[str, KnownFile]) -> None:
        """Merge files, the oldest first, and delete those that a merged one replaces."""
        for name, file in sorted(unmerged.items(), key=lambda item: item[1].at):
            try:
                body = self._folder.read(name, self._keys).body()
            except UnreadableError as error:
                self._unreadable[name] = str(error)
                continue
            receiving.merge(self._session, name, file, body, self._tally)
            self._advance(file.count)
        known = states.known_files(self._session)
        outdated = [name for name in _replaced(known) if name in known or name in self._folder]
        sending.discard(self._session, self._folder, outdated)

    def _lost(self, state: State) -> dict[str, KnownFile]:
        """Return the missing and damaged files that this machine answers for: its own, and those of retired ones."""
        return {
            name: file
            for name, file in states.known_files(self._session).items()
            if name not in self._folder or name in self._unreadable
            if file.machine == state.machine or state.is_retired(file.machine)
        }

    def _about_unreadable(self) -> list[str]:
        """Return one message for each reason why files could not be read."""
        by_reason: dict[str, list[str]] = {}
        for name, reason in self._unreadable.items():
            if name in self._folder:
                by_reason.setdefault(reason, []).append(name)
        problems = []
        for reason, (name, *more) in by_reason.items():
            others = f", like {len(more):,} more," if more else ""
            problems.append(f"{self._folder.path / name}.stet{others} {reason}.")
        return problems

    def _advance(self, count: int) -> None:
        """Report that so many more records are done."""
        self._done += count
        if self._progress:
            self._progress(self._done, max(self._done, self._total))


def _replaced(files: dict[str, KnownFile]) -> set[str]:
    """Return the names of the files that these replace."""
    return {name for file in files.values() for name in file.replaces}


def _with_replaced(files: dict[str, KnownFile]) -> set[str]:
    """Return the names of these files, and of those that they replace."""
    return files.keys() | _replaced(files)
