"""`mem.sources`."""

import os

from stet.engine import notes, sources, transfer
from stet.engine.vectors import Progress
from stet.facades import Facade
from stet.model import checks
from stet.model.governance import SourceReport
from stet.model.results import Imported, Synced


class Sources(Facade):
    def sync(self, folder: str | os.PathLike[str], *, progress: Progress | None = None) -> Synced:
        """Bring the store level with a folder of Markdown and text, reading only what has changed."""
        return notes.sync(self._session, checks.path(folder), progress)

    def load(self, file: str | os.PathLike[str], *, dry_run: bool = False) -> Imported:
        """Take in what `upkeep.export` wrote. The whole file is checked before any of it is stored."""
        return transfer.load(self._session, checks.path(file), dry_run=bool(dry_run))

    def check(self) -> SourceReport:
        """Read each memory's origin again."""
        return sources.check(self._session)
