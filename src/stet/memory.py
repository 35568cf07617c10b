"""Defines `open` and `Memory`, the library's entry points.

What a recall does not need is imported where it is used, so that a new process gives its first result sooner.
"""

import os
from collections.abc import Iterable, Mapping
from dataclasses import replace
from datetime import datetime
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, Literal, Self, TypeVar, Unpack

from stet import config
from stet.engine.admin import upgrade
from stet.engine.core.session import Backend, Session
from stet.engine.recall import recall
from stet.engine.scopes.scope import ProjectRef
from stet.errors import InvalidInputError
from stet.facades import FilterArgs, filter_of
from stet.facades.operations import Facade, operation
from stet.ingest.repository import locate
from stet.model import checks
from stet.model.details import Details
from stet.model.queries import Fusion, Mode, Query
from stet.model.records import Channel, Record
from stet.model.results import Hits, Write
from stet.rules.access import DEFAULT_TENANT, Caller
from stet.store.opening import file_at, open_store
from stet.store.sqlite import files

if TYPE_CHECKING:
    from stet.engine.admin.copy_store import Migrated
    from stet.engine.write.vectorize import Progress
    from stet.facades.governance import Audit, Erasure, Guard
    from stet.facades.machines import Machines
    from stet.facades.review import Review
    from stet.facades.shelf import Shelf
    from stet.facades.sources import Sources
    from stet.facades.upkeep import Projects, Upkeep

Part = TypeVar("Part", bound=Facade)
Location = str | os.PathLike[str] | None
_UNSAID: Any = ...


def open(
    location: Location = None,
    *,
    project: str | os.PathLike[str] | None = _UNSAID,
    tenant: str = DEFAULT_TENANT,
    channel: Channel = "library",
    embedder: object = None,
    reranker: str | None = None,
    fusion: Fusion | None = None,
    key: str | None = None,
    token: str | None = None,
) -> "Memory":
    """Open a store, creating it if need be. What is left out comes from the environment and `config.toml`.

    Args:
        location: A path, a `postgresql://` URL, or the `http(s)://` address of `stet serve`. Left out, the default
            store.
        project: A name, a `Path` in a git repository, or `None` for the global scope. Left out, it is global in a store
            that is named here, and in the default store it is the repository that encloses the working folder.
        tenant: Whose memory it is. Tenants share nothing.
        channel: `library` or `cli` for a person; `agent` or `import` for a caller that cannot speak as the user.
        embedder: A model's name, an `Endpoint`, your own embedder, or "none" to search by keyword alone.
        reranker: The name of a cross-encoder that reorders the best hits.
        fusion: How keyword and vector scores are combined: `ranker`, `rrf`, or the vectors' share from 0 to 1.
        key: The key of an encrypted store.
        token: The token to show to a server.

    Returns:
        The store, as seen by that tenant from that project. Close it, or use it in a `with` block.

    Raises:
        InvalidInputError: A setting cannot be used, or is one that only the server may choose.
        MissingExtraError: The store needs an extra that is not installed.
        StoreFormatError: The file is not a store, is damaged, needs another key, or is from a newer Stet.
    """
    given: dict[str, Any] = {"embedder": embedder, "reranker": reranker, "fusion": fusion, "key": key}
    settings = replace(config.load(), **{name: value for name, value in given.items() if value is not None})
    if isinstance(settings.fusion, str):
        checks.choice(settings.fusion, Literal["ranker", "rrf"], "fusion")
    else:
        checks.share(settings.fusion, "fusion weight")
    if project is _UNSAID:
        project = Path() if location is None else None
    tenant, project_ref = checks.label(tenant, "tenant"), project_ref_of(project)
    channel = checks.choice(channel, Channel, "channel")
    location = settings.store if location is None else location
    if is_a_server(location):
        if chosen := [name for name, value in given.items() if value is not None]:
            raise InvalidInputError(f"The {chosen[0]} of a store on a server is the server's to set. Leave it out.")
        settings = settings if token is None else replace(settings, token=checks.label(token, "token"))
    return open_with(settings, location, tenant=tenant, project_ref=project_ref, channel=channel)


def open_with(
    settings: config.Settings,
    location: str | os.PathLike[str],
    *,
    tenant: str = DEFAULT_TENANT,
    project_ref: ProjectRef = None,
    channel: Channel = "library",
) -> "Memory":
    """Return a store that is opened with these settings alone."""
    if is_a_server(location):
        from stet.remote.client import connect

        return Memory(connect(str(location), settings.token, tenant, project_ref, channel))
    backend = Backend(open_store(location, settings.key), settings)
    upgrade.finish(backend)
    return Memory(Session(backend, Caller.local(tenant, channel), project_ref))


def is_a_server(location: Location) -> bool:
    """Return whether a location is the address of `stet serve`, and not a database."""
    return isinstance(location, str) and location.lower().startswith(("http://", "https://"))


def change_key(location: Location, old: str | None, new: str) -> None:
    """Encrypt a store that no process has open, or give it another key."""
    files.change_key(file_at(config.load().store if location is None else location), old, checks.label(new, "key"))


def migrate(source: str, target: str, progress: "Progress | None" = None) -> "Migrated":
    """Copy a store whole into an empty one, between SQLite and PostgreSQL, and return what was copied."""
    from stet.engine.admin import copy_store

    return copy_store.migrate(source, target, config.load().key, progress)


def project_ref_of(project: str | os.PathLike[str] | None) -> ProjectRef:
    """Return the project that a name, or a path in a repository, stands for. `None` is the global scope."""
    if isinstance(project, os.PathLike):
        try:
            return locate(checks.path(project))
        except FileNotFoundError:
            raise InvalidInputError("The working folder is gone. Change to another, or name the project.") from None
    return None if project is None else checks.label(project, "project")


class _Part(Generic[Part]):
    """A part of `Memory`, imported on first use, so that a process which only recalls starts sooner."""

    def __init__(self, module: str) -> None:
        self._module = f"stet.facades.{module}"

    def __set_name__(self, _: type, name: str) -> None:
        self._name = name

    def __get__(self, mem: "Memory | None", _: type | None = None) -> Part:
        kind = getattr(import_module(self._module), self._name.capitalize())
        part: Part = kind if mem is None else vars(mem).setdefault(self._name, kind(mem._target))
        return part


class Memory(Facade):
    """A store, as seen by one tenant from one project.

    `stet.open` makes it, and threads may share it. Reads see the project and the global scope. Besides the errors that
    it lists, any method raises `InvalidInputError` for an argument of the wrong type or out of range, and `StoreError`
    if the store cannot be read or written.
    """

    review: _Part["Review"] = _Part("review")
    sources: _Part["Sources"] = _Part("sources")
    projects: _Part["Projects"] = _Part("upkeep")
    upkeep: _Part["Upkeep"] = _Part("upkeep")
    erasure: _Part["Erasure"] = _Part("governance")
    audit: _Part["Audit"] = _Part("governance")
    guard: _Part["Guard"] = _Part("governance")
    shelf: _Part["Shelf"] = _Part("shelf")
    machines: _Part["Machines"] = _Part("machines")

    @operation(role="agent", writes=True, path="memories")
    def remember(
        self,
        text: str,
        *,
        key: str | None = None,
        replaces: str | Iterable[str] = (),
        derived_from: Iterable[str] = (),
        reaffirm: bool = False,
        keep_secrets: bool = False,
        **details: Unpack[Details],
    ) -> Write:
        """Store a statement, which may correct others.

        Args:
            text: One self-contained statement.
            key: A name for the fact. The next value under it replaces this one.
            replaces: The ids or keys of memories that this one ends, whatever their words.
            derived_from: The ids of what it rests on.
            reaffirm: Go back to a value that was corrected.
            keep_secrets: Leave credentials in it unmasked.
            **details: Its time, kind, source, tags and other `Details`.

        Returns:
            What became of it, and why.

        Raises:
            InvalidInputError: A memory in `replaces` has been replaced already, or is outside this project.
            NotFoundError: A memory in `replaces` or `derived_from` is not here.
            NotPermittedError: The caller is an agent, and sets `keep_secrets`.
        """
        from stet.engine.write import statement_writer

        fields = {**details, "text": text, "key": key}
        return statement_writer.remember(
            self._session,
            fields,
            replaces=replaces,
            derived_from=derived_from,
            reaffirm=reaffirm,
            keep_secrets=keep_secrets,
        )

    @operation(role="agent", writes=True)
    def capture(
        self, text: str, *, key: str | None = None, derived_from: Iterable[str] = (), **details: Unpack[Details]
    ) -> Write:
        """Store a statement as `remember` does, unless it is filler or a repeat.

        Args:
            text: The statement.
            key: A name for the fact. The next value under it replaces this one.
            derived_from: The ids of what it rests on.
            **details: Its time, kind, source, tags and other `Details`.

        Returns:
            What became of it. If it was skipped, `reason` says why.

        Raises:
            NotFoundError: A memory in `derived_from` is not here.
        """
        from stet.engine.write import statement_writer

        fields = {**details, "text": text, "key": key}
        return statement_writer.remember(self._session, fields, derived_from=derived_from, selective=True)

    @operation(role="agent", writes=True, path="turns")
    def add(
        self, items: Iterable[Mapping[str, Any]], *, conversation: str | None = None, **details: Unpack[Details]
    ) -> list[Write]:
        """Store the raw turns of a conversation, in order.

        Args:
            items: The turns. Each has a `text`, and may have a `role`, a `speaker` and `Details` of its own.
            conversation: The name of the conversation that they belong to.
            **details: `Details` for every turn that does not give its own.

        Returns:
            What became of each turn. One that is stored already is a `duplicate`.

        Raises:
            InvalidInputError: A turn is not a dict with a text, or it has a key.
        """
        from stet.engine.write import turn_writer

        return turn_writer.add(self._session, items, {**details, "conversation": conversation})

    @operation(role="reader")
    def recall(
        self,
        query: str,
        *,
        limit: int = 10,
        mode: Mode = "hybrid",
        now: datetime | None = None,
        explain: bool = False,
        **only: Unpack[FilterArgs],
    ) -> Hits:
        """Return the stored texts that best answer a query, each correction above what it corrects.

        Args:
            query: Any text.
            limit: The most hits.
            mode: Search by `keyword`, by `vector`, or by both (`hybrid`).
            now: The time from which phrases such as "last week" are counted. By default, the present.
            explain: Give each hit an `explanation` of its score.
            **only: Filters by kind, tags, source or time.

        Returns:
            The hits, best first, with a `confidence`. Without its model the search goes by keyword, and `degraded` says
            so.
        """
        return recall.recall(self._session, _query(query, mode, now, only, checks.limit(limit), explain))

    @operation(role="reader")
    def context(
        self,
        query: str,
        *,
        budget: int = 1000,
        mode: Mode = "hybrid",
        now: datetime | None = None,
        **only: Unpack[FilterArgs],
    ) -> str:
        """Return the answer to a query as text for a prompt: dated, cited and without repeats.

        Args:
            query: Any text.
            budget: The most tokens that the text may take.
            mode: How to search, as in `recall`.
            now: The time from which phrases such as "last week" are counted. By default, the present.
            **only: Filters by kind, tags, source or time.
        """
        from stet.engine.recall import context

        return context.context(self._session, _query(query, mode, now, only), checks.budget(budget))

    @operation(role="reader")
    def history(self, key_or_id: str) -> list[Record]:
        """Return every version of a memory, oldest first.

        Args:
            key_or_id: The memory's key, or the id of any of its versions.

        Raises:
            NotFoundError: No memory has that key or id here.
        """
        from stet.engine.corrections import history

        return history.history(self._session, key_or_id)

    @operation(role="owner", action="revert a memory", writes=True)
    def revert(
        self, key_or_id: str, *, to: str | None = None, keep_both: bool = False, shown: Iterable[str] | None = None
    ) -> Write:
        """Undo the last correction, or go back to a version. Asked again, it changes nothing.

        Args:
            key_or_id: Any version of the memory.
            to: The id of the version that is to hold.
            keep_both: Let the version that holds now stay too.
            shown: The ids of the versions that the caller saw as current. No other is retired.

        Returns:
            The outcome, with the id of what holds now.

        Raises:
            InvalidInputError: There is nothing to go back to, or another version holds than was shown.
            NotFoundError: No memory has that key or id here.
            NotPermittedError: The caller is an agent.
        """
        shown = None if shown is None else checks.labels(shown, "id")
        to = None if to is None else checks.label(to, "id")
        from stet.engine.corrections import history

        return history.revert(self._session, key_or_id, to=to, keep_both=keep_both, shown=shown)

    def for_tenant(self, tenant: str) -> "Memory":
        """Return the same store and project for another tenant, who shares nothing with this one.

        Args:
            tenant: The tenant's name.
        """
        return Memory(self._target.for_tenant(checks.label(tenant, "tenant")))

    def for_project(self, project: str | os.PathLike[str] | None) -> "Memory":
        """Return the same store and tenant, as seen from another project.

        Args:
            project: A name, a `Path` in a repository, or `None` for the global scope.
        """
        return Memory(self._target.for_project(project_ref_of(project)))

    def for_agent(self) -> "Memory":
        """Return the same memory with an agent's rights, to put behind a model's tools.

        It cannot speak as the user, or do what only a person may.
        """
        return Memory(self._target.for_channel("agent"))

    def close(self) -> None:
        """Close the store, also for every `Memory` that was made from this one."""
        self._target.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _query(
    text: str, mode: Mode, now: datetime | None, only: FilterArgs, limit: int = 10, explain: bool = False
) -> Query:
    checks.optional_moment(now, "now")
    text, mode = checks.query(text), checks.choice(mode, Mode, "mode")
    return Query(text=text, now=now or datetime.now(), limit=limit, mode=mode, filter=filter_of(only), explain=explain)
