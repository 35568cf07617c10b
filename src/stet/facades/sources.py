"""`mem.sources`."""

import os
from collections.abc import Iterable
from contextlib import AbstractContextManager
from datetime import datetime, timedelta

from stet.engine import batches, notes, rereading, sources, watch
from stet.engine.vectors import Progress
from stet.engine.watch import OnScan
from stet.facades import Facade
from stet.ingest.items import Format
from stet.ingest.times import DateOrder
from stet.model import checks
from stet.model.governance import SourceReport
from stet.model.results import Batch, Imported, Synced, Undone, Write

Location = str | os.PathLike[str]


class Sources(Facade):
    def sync(self, folder: Location, *, progress: Progress | None = None, watched: bool = False) -> Synced:
        """Bring the store level with a folder of Markdown and text, reading only what has changed.

        With `watched`, it counts as a scan of `watch`, and `last_scan` tells of it.
        """
        return (watch.scan if watched else notes.sync)(self._session, checks.path(folder), progress)

    def watch(
        self,
        folders: Location | Iterable[Location],
        *,
        every: timedelta = timedelta(minutes=1),
        on_scan: OnScan | None = None,
    ) -> AbstractContextManager[None]:
        """Within a `with` block, sync folders on each file event and `every` so often.

        `on_scan` is given the folder and the result or the error, whenever a scan has news.
        """
        paths = [checks.path(folder) for folder in checks.several(folders)]
        return watch.watching(self._session, paths, checks.lifetime(every, "every"), on_scan)

    def last_scan(self, folder: Location | None = None) -> datetime | None:
        """When a watched folder, or else any of them, was last scanned to its end."""
        return watch.last_scan(self._session, None if folder is None else checks.path(folder))

    def load(
        self,
        file: Location,
        *,
        dry_run: bool = False,
        format: Format | None = None,
        here: bool = False,
        dates: DateOrder | None = None,
        progress: Progress | None = None,
    ) -> Imported:
        """Import a file, a folder or a ZIP: transcripts, rule files, notes, exports, or another tool's store.

        Only what is new is stored. It goes to the project that it came from, unless `here` is set. `dates` says
        whether 01/02/2024 has its day first (`dmy`) or its month (`mdy`).
        """
        from stet.engine import importing  # the readers would slow `recall --notes`

        options = importing.Options(
            format=format, dates=dates, dry_run=bool(dry_run), here=bool(here), progress=progress
        )
        return importing.load(self._session, checks.path(file), options)

    def batches(self) -> list[Batch]:
        """The tenant's imports, oldest first."""
        return batches.batches(self._session)

    def undo(self, batch: str | None = None) -> Undone:
        """Remove what an import stored, by default the last, and bring back what it superseded."""
        return batches.undo(self._session, None if batch is None else checks.label(batch, "batch"))

    def check(self) -> SourceReport:
        """Read each memory's origin again."""
        return sources.check(self._session)

    def present_text(self, key_or_id: str) -> str | None:
        """Return what a memory's file now says in its place, or `None` if it says nothing like it.

        Raises:
            InvalidInputError: The memory has no file, or that cannot be read.
            NotPermittedError: The store is on a team's server, which reads no files.
        """
        return rereading.present_text(self._session, key_or_id)

    def reread(self, id: str) -> Write:
        """Sync the note that this passage came from, and return whether that changed anything.

        Raises:
            InvalidInputError: The memory is no passage, or its file cannot be read.
            NotPermittedError: The caller is an agent, or the store is on a team's server.
        """
        return rereading.reread(self._session, id)
