"""Defines `mem.sources`."""

import os
from collections.abc import Iterable
from contextlib import AbstractContextManager
from datetime import datetime, timedelta

from stet.engine.imports import import_batches
from stet.engine.sources import notes, rereading, source_checks, watch
from stet.engine.sources.watch import OnScan
from stet.engine.write.vectorize import Progress
from stet.facades.operations import Facade, operation
from stet.ingest.source_records import Format, SourceRecord
from stet.ingest.times import DateOrder
from stet.model import checks
from stet.model.governance import SourceReport
from stet.model.results import Batch, Imported, Synced, Undone, Write

Location = str | os.PathLike[str]


class Sources(Facade):
    """Takes in notes and other files, and checks memories against the files that they came from."""

    @operation(role="agent", writes=True, is_served=False)
    def sync(self, folder: Location, *, progress: Progress | None = None, watched: bool = False) -> Synced:
        """Bring the store up to date with a folder of Markdown and text, reading only what has changed.

        Args:
            folder: The folder of notes.
            progress: Told how much is done, and of how much.
            watched: Count it as a scan of `watch`, so that `last_scan` tells of it.

        Returns:
            Counts of what changed, and the files that could not be read.

        Raises:
            InvalidInputError: The folder cannot be read.
        """
        return (watch.scan if watched else notes.sync)(self._session, checks.path(folder), progress)

    @operation(role="agent", writes=True, is_served=False)
    def watch(
        self,
        folders: Location | Iterable[Location],
        *,
        every: timedelta = timedelta(minutes=1),
        on_scan: OnScan | None = None,
    ) -> AbstractContextManager[None]:
        """Return a context manager that keeps folders synced in the background while it is entered.

        Args:
            folders: The folders of notes. Each is synced on every file event in it.
            every: How often to scan them anyway. By default, each minute.
            on_scan: Given the folder and the result or the error, whenever a scan has news.
        """
        paths = [checks.path(folder) for folder in checks.several(folders)]
        return watch.watching(self._session, paths, checks.lifetime(every, "every"), on_scan)

    @operation(role="reader", is_served=False)
    def last_scan(self, folder: Location | None = None) -> datetime | None:
        """Return when a watched folder was last scanned to its end, or `None` if no scan is on record.

        Args:
            folder: Left out, it is whichever folder was scanned last.
        """
        return watch.last_scan(self._session, None if folder is None else checks.path(folder))

    @operation(role="owner", action="import", writes=True, resumes=True)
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
        """Import transcripts, rule files, notes, exports, or another tool's store. Only what is new is stored.

        Args:
            file: A file, a folder or a ZIP.
            dry_run: Count what would be stored, and store nothing.
            format: The format. By default it is detected.
            here: Store it all in this project, and not in the projects that it came from.
            dates: Whether 01/02/2024 has its day first (`dmy`) or its month (`mdy`).
            progress: Told how much is done, and of how much.

        Returns:
            Counts of what was stored and skipped, any problems, and the batch that `undo` takes.

        Raises:
            InvalidInputError: The file cannot be read, or is in no known format.
            NotPermittedError: The caller is an agent.
        """
        from stet.engine.imports import importing  # the readers would slow `recall --notes`

        options = importing.ImportOptions(
            format=format, dates=dates, dry_run=bool(dry_run), here=bool(here), progress=progress
        )
        return importing.load(self._session, checks.path(file), options)

    @operation(role="reader", is_tenant_wide=True)
    def batches(self) -> list[Batch]:
        """Return the tenant's imports, oldest first."""
        return import_batches.batches(self._session)

    @operation(role="owner", action="undo an import", writes=True, is_tenant_wide=True)
    def undo(self, batch: str | None = None) -> Undone:
        """Remove what an import stored, and bring back what it superseded.

        Args:
            batch: The import, as `batches` names it. By default, the last.

        Returns:
            What was removed and brought back.

        Raises:
            NotFoundError: There is no such import.
            NotPermittedError: The caller is an agent.
        """
        return import_batches.undo(self._session, None if batch is None else checks.label(batch, "batch"))

    @operation(role="reader")
    def check(self) -> SourceReport:
        """Read each memory's source again, and return which sources have changed or are gone."""
        return source_checks.check(self._session)

    @operation(role="owner", action="read a memory's file")
    def present_text(self, key_or_id: str) -> str | None:
        """Return what a memory's file now says in its place, or `None` if it says nothing like it.

        Args:
            key_or_id: The memory.

        Raises:
            InvalidInputError: The memory has no file, or that cannot be read.
            NotFoundError: No memory has that key or id here.
            NotPermittedError: The store is on a team's server, which reads no files.
        """
        return rereading.present_text(self._session, key_or_id)

    @operation(role="owner", action="read a note again", writes=True)
    def reread(self, id: str) -> Write:
        """Sync the note that this passage came from, and return whether that changed anything.

        Args:
            id: The passage.

        Raises:
            InvalidInputError: The memory is no passage, or its file cannot be read.
            NotFoundError: No memory has that key or id here.
            NotPermittedError: The caller is an agent, or the store is on a team's server.
        """
        return rereading.reread(self._session, id)


def load_sent_records(sources: Sources, records: list[SourceRecord], batch: str, *, dry_run: bool) -> Imported:
    """Store one part of what a client's `load` has read, and return the counts. This is a server's half of `load`."""
    from stet.engine.imports import importing

    return importing.receive(sources._session, records, batch, dry_run=dry_run)
