"""Following folders of notes. A file event only says when to look: what is stored always follows the disk."""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import TypedDict

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot
from stet.engine.sources import notes
from stet.engine.write.vectorize import Progress
from stet.errors import StetError
from stet.ingest.folders import IGNORE_FILES
from stet.ingest.notes import is_note
from stet.model.key_values import KeyValueTable
from stet.model.results import Synced
from stet.rules.audit import chain

OnScan = Callable[[Path, Synced | StetError], None]
_KEPT = timedelta(days=90)
_TICK = 250  # milliseconds between looks at the clock
_RETRY = 2.0  # seconds until a folder is tried again
_FAREWELL = 5.0  # seconds that a scan is given to commit what it has, before it is left behind
_log = logging.getLogger("stet.watch")


class _Scan(TypedDict):
    at: str


_SCANS = KeyValueTable("scan", _Scan)
"""When each watched folder was last scanned, by a keyed hash of its path."""


class _Stopped(Exception):
    """Ends a scan early, because the watching has stopped."""


def scan(session: Session, folder: Path, progress: Progress | None = None) -> Synced:
    """Sync a folder of notes, record when that was, and return what changed."""
    synced = notes.sync(session, folder, progress)
    with session.write() as tx:
        now = datetime.now(UTC)
        _SCANS.put(tx.writer, _key(tx, folder), _Scan(at=now.isoformat()), now + _KEPT)
    return synced


def last_scan(session: Session, folder: Path | None) -> datetime | None:
    """Return when a folder, or else any folder, was last scanned."""
    with session.read() as state:
        scans = [_SCANS.get(state.reader, _key(state, folder))] if folder else _SCANS.all(state.reader).values()
    return max((datetime.fromisoformat(found["at"]) for found in scans if found), default=None)


def _key(state: Snapshot, folder: Path) -> str:
    """Return the keyed hash under which a folder's last scan is noted."""
    return chain.keyed(state.head.secret, _SCANS.kind, os.path.realpath(folder)).hex()


@contextmanager
def watching(session: Session, folders: Sequence[Path], every: timedelta, on_scan: OnScan | None) -> Iterator[None]:
    """Keep these folders in sync during the block, with a thread for each."""
    stop = threading.Event()
    watchers = [_Watcher(session, folder, every.total_seconds(), on_scan or _logged, stop) for folder in folders]
    threads = [threading.Thread(target=watcher.run, name="stet-watch", daemon=True) for watcher in watchers]
    for thread in threads:
        thread.start()
    try:
        yield
    finally:
        stop.set()
        for thread in threads:
            thread.join(_FAREWELL)


class _Watcher:
    """Scans one folder at each file event, and at an interval."""

    def __init__(self, session: Session, folder: Path, every: float, on_scan: OnScan, stop: threading.Event) -> None:
        self._session, self._folder, self._every, self._on_scan, self._stop = session, folder, every, on_scan, stop
        self._due = 0.0
        self._troubles: object = {}

    def run(self) -> None:
        """Watch the folder until it is told to stop. Where file events fail, it only scans at intervals."""
        while not self._stop.is_set():
            try:
                self._follow()
            except (OSError, RuntimeError) as error:  # it cannot be read, or the system has no more watches to give
                was_followed = self._due > 0  # so one event broke it, as a name that is no UTF-8 does
                self._scan()
                may_mend = was_followed or isinstance(error, FileNotFoundError | PermissionError)
                self._stop.wait(min(self._every, _RETRY) if may_mend else self._every)

    def _follow(self) -> None:
        """Scan at each event and interval, until the folder itself is touched.

        One that is deleted and made again sends no more events.
        """
        import watchfiles

        root, self._due = os.path.realpath(self._folder, strict=True), 0.0
        if not os.access(root, os.R_OK):  # it would be watched in silence, even once it can be read again
            raise PermissionError(root)

        def matters(change: watchfiles.Change, path: str) -> bool:
            """Not the store's own files, should they lie in the folder."""
            *above, name = path.removeprefix(root).split(os.sep)  # noqa: PTH206
            may_hold_notes = change == watchfiles.Change.deleted or Path(path).is_dir()
            is_shown = not any(part.startswith(".") for part in above)
            return is_shown and (is_note(path) or name in IGNORE_FILES or may_hold_notes)

        for changes in watchfiles.watch(
            root,
            watch_filter=matters,
            stop_event=self._stop,
            rust_timeout=_TICK,
            yield_on_timeout=True,
            raise_interrupt=False,
            ignore_permission_denied=True,
        ):
            if any(path == root for _, path in changes):
                return
            if changes or time.monotonic() >= self._due:
                self._scan()

    def _scan(self) -> None:
        """Sync the folder, and report the result if something changed or its troubles did."""
        result: Synced | StetError
        try:
            result = scan(self._session, self._folder, self._check)
        except _Stopped:
            return
        except StetError as error:
            result = error
        self._due = time.monotonic() + self._every
        troubles = result.skipped if isinstance(result, Synced) else str(result)
        if not self._stop.is_set() and (
            troubles != self._troubles or (isinstance(result, Synced) and _changed(result))
        ):
            self._on_scan(self._folder, result)
        self._troubles = troubles

    def _check(self, *_: int) -> None:
        """Raise `_Stopped` if the watching has stopped."""
        if self._stop.is_set():
            raise _Stopped


def _changed(synced: Synced) -> bool:
    """Tell whether a sync added or retired anything."""
    return bool(synced.added or synced.retired)


def _logged(_: Path, result: Synced | StetError) -> None:
    """Log a scan's trouble without any path. Paths are content, which a log would keep beyond an erasure."""
    if isinstance(result, StetError):
        _log.warning("A watched folder cannot be scanned, and nothing was removed. `stet watch --once` says why.")
    elif result.skipped:
        _log.warning("%d notes or folders cannot be read. `stet watch --once` names them.", len(result.skipped))
