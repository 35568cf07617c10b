"""Carries out one operation for one token. REST and MCP both come through here."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from stet.engine.core.session import Session
from stet.engine.scopes.remote_repository import Checkout
from stet.engine.scopes.scope import EVERYWHERE
from stet.errors import InvalidInputError
from stet.facades.operations import Operation
from stet.memory import Memory
from stet.model import checks
from stet.model.governance import Receipt
from stet.model.records import Channel
from stet.remote import wire
from stet.rules.access import Caller
from stet.server import idempotency
from stet.server.adapters import ADAPTERS
from stet.server.schemas import arguments_for
from stet.server.served_store import ServedStore
from stet.server.tokens import Grant

ALL_PROJECTS = "*"


@dataclass(frozen=True)
class RequestContext:
    """Who asks, by their token, and what they say of where they are."""

    grant: Grant
    project_ref: str | Checkout | None = None
    channel: Channel = "library"
    key: bytes | None = field(default=None, repr=False)
    """The token with an idempotency key, if one was given."""

    @property
    def caller(self) -> Caller:
        """Return the caller that the token and the claimed channel make."""
        grant = self.grant
        return Caller.with_token(
            tenant=grant.tenant,
            role=grant.role,
            projects=grant.projects,
            channel=self.channel,
            may_read_files=grant.reads_files,
        )


def project_ref_in(project: str | None, repository: str | None) -> str | Checkout | None:
    """Return the project that a request names, or else the repository that its header describes."""
    if project is not None:
        return checks.label(project, "project")
    if repository is None:
        return None
    try:
        identity = json.loads(repository)
    except (ValueError, RecursionError):
        identity = None
    if not isinstance(identity, list) or len(identity) != 3:
        raise InvalidInputError(f'{wire.REPOSITORY} cannot be read. Give ["folder", "first commit", "remote"].')
    return Checkout(*(part if part == "" else checks.label(part, "repository") for part in identity))


def handler(operation: Operation) -> Callable[..., Any]:
    """Return the function that serves an operation, and whose signature is the route's: its adapter, or else itself."""
    return ADAPTERS.get(operation.member) or operation.function


def perform(store: ServedStore, request_context: RequestContext, operation: Operation, body: Mapping[str, Any]) -> Any:
    """Return the reply's JSON for the request's."""
    return perform_with_changes(store, request_context, operation, body)[0]


def perform_with_changes(
    store: ServedStore, request_context: RequestContext, operation: Operation, body: Mapping[str, Any]
) -> tuple[Any, list[int]]:
    """Return the reply's JSON and, for a write with an idempotency key, the changes that it made."""
    session, function = _session(store, request_context, operation), handler(operation)
    arguments, hint = arguments_for(function, body), wire.returned_by(function)
    part = "" if operation.member in ADAPTERS else operation.member.rpartition(".")[0]

    def run(session: Session) -> Any:
        return function(getattr(Memory(session), part) if part else Memory(session), **arguments)

    if request_context.key and operation.writes and not operation.resumes:
        request = json.dumps([operation.path, repr(request_context.project_ref), body], sort_keys=True).encode()
        result, changes = idempotency.once(session, request_context.key, request, hint, run)
    else:
        result, changes = run(session), []
    if isinstance(result, Receipt) and operation.writes:  # the bytes can be scrubbed only after the commit
        result = Memory(session).erasure.finish(result)
    return wire.reply_of(result, hint), changes


def _session(store: ServedStore, request_context: RequestContext, operation: Operation) -> Session:
    """Return the session in which a request runs, if its token may run that operation there."""
    grant, caller, project_ref = request_context.grant, request_context.caller, request_context.project_ref
    operation.require_permitted(caller)
    if project_ref is None and grant.projects and len(grant.projects) == 1:
        project_ref = grant.projects[0]
    if project_ref != ALL_PROJECTS:
        return Session(store.backend, caller, project_ref)
    caller.require_all_projects()
    if operation.writes:
        raise InvalidInputError(f"The project {ALL_PROJECTS} stands for all, and is for reading. Name one.")
    return Session(store.backend, caller, EVERYWHERE)
