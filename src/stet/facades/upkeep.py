"""`mem.projects` and `mem.upkeep`."""

import os
from contextlib import closing
from typing import Any, Literal, TextIO

from stet.engine import export, projects, retention, upkeep
from stet.engine.vectors import Progress
from stet.errors import InvalidInputError
from stet.facades import Facade
from stet.model import checks
from stet.model.ledger import Policy
from stet.model.records import Record
from stet.model.results import Overview, ProjectSummary

ExportFormat = Literal["jsonl", "markdown"]


class Projects(Facade):
    def list(self) -> list[ProjectSummary]:
        return projects.summaries(self._session)

    def rename(self, name: str, new: str) -> None:
        projects.rename(self._session, checks.label(name, "project"), checks.label(new, "project"), merge=False)

    def merge(self, name: str, into: str) -> None:
        projects.rename(self._session, checks.label(name, "project"), checks.label(into, "project"), merge=True)

    def switch(self, name: str | None = None, *, enabled: bool) -> None:
        """While a project, by default this one, is off, nothing is stored or recalled in it."""
        projects.switch(self._session, None if name is None else checks.label(name, "project"), enabled=bool(enabled))


class Upkeep(Facade):
    def status(self) -> Overview:
        return upkeep.status(self._session)

    def warm(self) -> None:
        """For a long-lived host: load the model and fill in vectors in the background, and never wait for either."""
        upkeep.warm(self._session)

    def reindex(self, embedder: object = None, *, progress: Progress | None = None) -> int:
        """Switch embedder, mend a damaged index, and embed all that lacks a vector. Returns how many that was."""
        return upkeep.reindex(self._session, embedder, progress)

    def policy(self, /, **changes: Any) -> Policy:
        """The tenant's policy, after any changes to `revision`, `judge`, `max_records` or `expire_after`."""
        return upkeep.configure(self._session, changes)

    def prune(self, *, max_records: int | None = None, dry_run: bool = False) -> list[Record]:
        """Erase what has expired, then the least valuable beyond the cap. Returns what went, or would go."""
        cap = None if max_records is None else checks.whole(max_records, "cap", 1, 2**31 - 1)
        return retention.prune(self._session, cap=cap, dry_run=bool(dry_run))

    def backup(self, file: str | os.PathLike[str]) -> None:
        upkeep.backup(self._session, checks.path(file))

    def restore(self, file: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        upkeep.restore(self._session, checks.path(file), overwrite=bool(overwrite))

    def export(self, out: TextIO, *, format: ExportFormat = "jsonl", everywhere: bool = True) -> None:
        """Write out all of this tenant's memories, or only those of the scope that is open.

        Args:
            out: An open text file.
            format: `jsonl` imports back whole, and `markdown` is for reading.
            everywhere: False gives only this project, or the global scope.

        Raises:
            NotFoundError: Only this project was asked for, and there is none of its name.
        """
        if not hasattr(out, "writelines"):
            raise InvalidInputError("`export` writes to an open text file, not to a path. Open the file first.")
        write = export.as_json if checks.choice(format, ExportFormat, "format") == "jsonl" else export.as_markdown
        with closing(write(self._session, bool(everywhere))) as lines:
            out.writelines(f"{line}\n" for line in lines)
