"""Defines `mem.machines`."""

import builtins
import os

from stet.engine.sync import managing, running
from stet.engine.write.vectorize import Progress
from stet.errors import InvalidInputError
from stet.facades.operations import Facade, operation
from stet.model import checks
from stet.model.machines import Machine, SyncReport, SyncStatus


class Machines(Facade):
    """Keeps one person's stores on several machines in step, through a shared folder."""

    @operation(role="owner", action="sync the store", writes=True, is_served=False)
    def sync(
        self,
        folder: str | os.PathLike[str] | None = None,
        *,
        passphrase: str | None = None,
        progress: Progress | None = None,
    ) -> SyncReport:
        """Exchange memories with your other machines, through a folder that something else carries.

        Args:
            folder: It is remembered, so only the first call needs it.
            passphrase: The same on every machine. By default it is `STET_SYNC_KEY`, or the one that was last used.
            progress: Told how many memories are done, and of how many.

        Returns:
            What was received and sent, and any problems with single files or other machines.

        Raises:
            InvalidInputError: The folder or the passphrase is missing or wrong.
            NotPermittedError: The caller is an agent.
            StoreError: The folder cannot be read or written.
        """
        if passphrase is not None and not (isinstance(passphrase, str) and passphrase):
            raise InvalidInputError("A passphrase is a text that is not empty. Give one, or leave it out.")
        path = None if folder is None else checks.path(folder).resolve()
        return running.sync(self._session, path, passphrase, progress)

    @operation(role="reader", is_tenant_wide=True)
    def status(self) -> SyncStatus:
        """Return the sync folder, its machines, the projects that are left out, and the last sync's problems."""
        return managing.status(self._session)

    @operation(role="reader", is_tenant_wide=True)
    def list(self) -> builtins.list[Machine]:
        """Return the machines that share the sync folder, this one first. It is empty if the store does not sync."""
        return [*managing.status(self._session).machines]

    @operation(role="owner", action="retire a machine", writes=True, is_served=False)
    def retire(self, machine: str) -> Machine:
        """Stop waiting for a machine that is gone. The others learn of it from the next sync.

        Args:
            machine: Its id, or its name if no other has that.

        Returns:
            The machine. If it ever syncs again, it is no longer retired.

        Raises:
            InvalidInputError: It is this machine, or the name is that of several.
            NotFoundError: No machine is called that.
            NotPermittedError: The caller is an agent.
        """
        return managing.retire(self._session, checks.label(machine, "machine"))

    @operation(role="owner", action="leave a project out of syncing", writes=True, is_served=False)
    def leave_out(self, project: str) -> None:
        """Neither send nor receive a project's memories on this machine. Erasures still travel.

        Args:
            project: The project's name.

        Raises:
            NotFoundError: This store has no project of that name.
            NotPermittedError: The caller is an agent.
        """
        managing.leave_out(self._session, checks.label(project, "project"), is_left_out=True)

    @operation(role="owner", action="take a project into syncing", writes=True, is_served=False)
    def include(self, project: str) -> None:
        """Sync a project that was left out. The next sync catches up on it.

        Args:
            project: The project's name.

        Raises:
            NotFoundError: This store has no project of that name.
            NotPermittedError: The caller is an agent.
        """
        managing.leave_out(self._session, checks.label(project, "project"), is_left_out=False)

    @operation(role="owner", action="stop syncing", writes=True, is_served=False)
    def stop(self) -> None:
        """Stop syncing on this machine, and forget the passphrase. The store and the folder keep what they hold.

        Raises:
            NotPermittedError: The caller is an agent.
        """
        managing.stop(self._session)
