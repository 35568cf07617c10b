"""Defines `mem.projects` and `mem.upkeep`."""

import builtins
import os
from contextlib import closing
from typing import Any, Literal, TextIO

from stet.engine.admin import export, upkeep
from stet.engine.erasure import retention
from stet.engine.scopes import projects
from stet.engine.write.vectorize import Progress
from stet.errors import InvalidInputError
from stet.facades.operations import Facade, operation
from stet.model import checks
from stet.model.changes import Policy
from stet.model.records import Record
from stet.model.results import Overview, ProjectSummary

ExportFormat = Literal["jsonl", "markdown"]


class Projects(Facade):
    """Lists, renames, merges and switches a tenant's projects."""

    @operation(role="reader")
    def list(self) -> builtins.list[ProjectSummary]:
        """Return the tenant's projects by name, each with its count of memories and its folders."""
        return projects.summaries(self._session)

    @operation(role="owner", action="rename a project", writes=True, is_tenant_wide=True)
    def rename(self, name: str, new: str) -> None:
        """Give a project another name.

        Args:
            name: Its present name.
            new: Its new name.

        Raises:
            InvalidInputError: Another project has the new name.
            NotFoundError: There is no project of the present name.
            NotPermittedError: The caller is an agent.
        """
        projects.rename(self._session, checks.label(name, "project"), checks.label(new, "project"), merge=False)

    @operation(role="owner", action="merge projects", writes=True, is_tenant_wide=True)
    def merge(self, name: str, into: str) -> None:
        """Merge one project into another.

        Where both have a value for one key, the later holds, unless it is an agent's against a rule of the user's.

        Args:
            name: The project whose name goes.
            into: The project whose name stays.

        Raises:
            InvalidInputError: The two are the same.
            NotFoundError: One of them does not exist.
            NotPermittedError: The caller is an agent.
        """
        projects.rename(self._session, checks.label(name, "project"), checks.label(into, "project"), merge=True)

    @operation(role="owner", action="switch a project on or off", writes=True, is_tenant_wide=True)
    def switch(self, name: str | None = None, *, enabled: bool) -> None:
        """Switch a project on or off. While it is off, nothing is stored or recalled in it.

        Args:
            name: The project. By default, this one.
            enabled: True for on.

        Raises:
            InvalidInputError: No name is given, and this is the global scope.
            NotFoundError: There is no project of that name.
            NotPermittedError: The caller is an agent.
        """
        projects.switch(self._session, None if name is None else checks.label(name, "project"), enabled=bool(enabled))


class Upkeep(Facade):
    """Looks after the store: its status, policy, index, size, backups and exports."""

    @operation(role="reader")
    def status(self) -> Overview:
        """Return the store's location, its counts, its embedder, and anything that weakens recall.

        It loads no model.
        """
        return upkeep.status(self._session)

    @operation(role="reader", is_served=False)
    def warm(self) -> None:
        """Load the model and fill in missing vectors in the background.

        A long-lived host calls it once, and no later call waits long for the model.
        """
        upkeep.warm(self._session)

    @operation(role="owner", action="reindex the store", writes=True, is_tenant_wide=True, resumes=True)
    def reindex(self, embedder: object = None, *, progress: Progress | None = None) -> int:
        """Mend a damaged index, and embed every memory that lacks a vector.

        Args:
            embedder: Switch to this embedder, as `stet.open` takes it. By default the store keeps its own.
            progress: Told how many memories are done, and of how many.

        Returns:
            How many memories were embedded.

        Raises:
            ModelError: The embedder cannot be loaded or run.
            NotPermittedError: The caller is an agent.
        """
        return upkeep.reindex(self._session, embedder, progress)

    @operation(role="reader")
    def policy(self, /, **changes: Any) -> Policy:
        """Return the tenant's policy, after making any changes to it.

        Args:
            **changes: New values for `revision`, `judge`, `max_records` or `expire_after`.

        Raises:
            InvalidInputError: The policy has no such field.
            NotPermittedError: The caller is an agent, and gives changes.
        """
        return upkeep.configure(self._session, changes)

    @operation(role="owner", action="prune the store", writes=True, is_tenant_wide=True)
    def prune(self, *, max_records: int | None = None, dry_run: bool = False) -> list[Record]:
        """Erase what has expired, and then the least valuable memories beyond the cap, in all of the tenant's projects.

        Args:
            max_records: The cap. By default, the policy's.
            dry_run: Erase nothing.

        Returns:
            The memories that were erased, or would be.

        Raises:
            NotPermittedError: The caller is an agent.
        """
        cap = None if max_records is None else checks.whole(max_records, "cap", 1, 2**31 - 1)
        return retention.prune(self._session, cap=cap, dry_run=bool(dry_run))

    @operation(role="owner", action="back up the store", is_served=False)
    def backup(self, file: str | os.PathLike[str]) -> None:
        """Write a copy of the whole store, with every tenant, to a new file.

        Args:
            file: Where to write it.

        Raises:
            InvalidInputError: The file exists.
            NotPermittedError: The caller is an agent, or not the default tenant.
        """
        upkeep.backup(self._session, checks.path(file))

    @operation(role="owner", action="restore a backup", writes=True, is_served=False)
    def restore(self, file: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Replace the store's contents with a backup's.

        The store's own erasures and prohibitions stay in force, and the backup's approvals and tokens do not come back.

        Args:
            file: What `backup` wrote.
            overwrite: Allow it in a store that is not empty.

        Raises:
            InvalidInputError: There is no such file, or the store is not empty and `overwrite` is not set.
            NotPermittedError: The caller is an agent, or not the default tenant.
            StoreFormatError: The backup is damaged, or fails its audit.
        """
        upkeep.restore(self._session, checks.path(file), overwrite=bool(overwrite))

    @operation(role="owner", action="export the store", is_tenant_wide=True)
    def export(self, out: TextIO, *, format: ExportFormat = "jsonl", everywhere: bool = True) -> None:
        """Write out all of this tenant's memories, or only those of the scope that is open.

        Args:
            out: An open text file.
            format: `jsonl` imports back whole, and `markdown` is for reading.
            everywhere: False gives only this project, or the global scope.

        Raises:
            InvalidInputError: `out` is not an open file.
            NotFoundError: Only this project was asked for, and there is none of its name.
            NotPermittedError: The caller is an agent.
        """
        if not hasattr(out, "writelines"):
            raise InvalidInputError("`export` writes to an open text file, not to a path. Open the file first.")
        write = export.as_json if checks.choice(format, ExportFormat, "format") == "jsonl" else export.as_markdown
        with closing(write(self._session, bool(everywhere))) as lines:
            out.writelines(f"{line}\n" for line in lines)
