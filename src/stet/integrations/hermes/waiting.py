"""Keeps the turns that are unstored when Hermes ends. They wait in the hooks' spool, where an erasure reaches them."""

import os
from pathlib import Path
from typing import Any

from stet import config
from stet.hooks.backlog import Backlog
from stet.ingest.repository import Repository, locate
from stet.memory import Memory
from stet.model.captures import Capture
from stet.rules.access import DEFAULT_TENANT


class Waiting:
    """Puts one agent's unstored turns into the spool, and later stores what waits there."""

    def __init__(self, mem: Memory, location: str, tenant: str | None, project: str | None) -> None:
        self._mem, self._tenant, self._project = mem, tenant, project
        self._backlog = Backlog(location, config.load().key, self._memory_of, lambda _: set())

    def put(self, turns: list[dict[str, Any]]) -> None:
        """Write turns down, so that they outlast this process."""
        capture = Capture(
            tenant=self._tenant,
            project=self._project,
            folder=os.sep,
            client="hermes",
            conversation=turns[0]["conversation"],
            turns=turns,
        )
        self._backlog.spool.put(capture)
        self._backlog.spool.flush()

    def store(self) -> None:
        """Store all that waits."""
        self._backlog.drain(lambda: False)

    def _memory_of(self, capture: Capture) -> Memory:
        place = capture.project or locate(Path(capture.folder))
        scoped = self._mem.for_project(place.workspace if isinstance(place, Repository) else place)
        return scoped.for_tenant(capture.tenant or DEFAULT_TENANT)
