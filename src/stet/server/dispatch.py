"""Carrying out one operation for one token. REST and MCP both come through here."""

import inspect
import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, is_dataclass
from functools import cache
from typing import Any, Literal, get_args, get_origin, is_typeddict

from stet.engine.core.session import Backend, Session
from stet.engine.scopes.remote_repository import Checkout
from stet.engine.scopes.scope import EVERYWHERE
from stet.errors import InvalidInputError
from stet.facades.operations import Operation
from stet.memory import Memory
from stet.model.governance import Receipt
from stet.model.records import Channel
from stet.remote import wire
from stet.rules.access import Caller
from stet.server import idempotency
from stet.server.adapters import ADAPTERS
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
        """The caller that the token and the claimed channel make."""
        grant = self.grant
        return Caller.with_token(
            tenant=grant.tenant,
            role=grant.role,
            projects=grant.projects,
            channel=self.channel,
            may_read_files=grant.reads_files,
        )


def handler(operation: Operation) -> Callable[..., Any]:
    """The function whose signature is the route's."""
    return ADAPTERS.get(operation.member) or operation.function


def perform(backend: Backend, request_context: RequestContext, operation: Operation, body: Mapping[str, Any]) -> Any:
    """Return the reply's JSON for the request's."""
    return perform_with_changes(backend, request_context, operation, body)[0]


def perform_with_changes(
    backend: Backend, request_context: RequestContext, operation: Operation, body: Mapping[str, Any]
) -> tuple[Any, list[int]]:
    """Return the reply's JSON and, for a write with an idempotency key, the changes that it made."""
    session, function = _session(backend, request_context, operation), handler(operation)
    arguments, hint = _arguments(function, body), wire.returned_by(function)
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


def _session(backend: Backend, request_context: RequestContext, operation: Operation) -> Session:
    """Return the session in which a request runs, if its token may run that operation there."""
    grant, caller, project_ref = request_context.grant, request_context.caller, request_context.project_ref
    operation.require_permitted(caller)
    if project_ref is None and grant.projects and len(grant.projects) == 1:
        project_ref = grant.projects[0]
    if project_ref != ALL_PROJECTS:
        return Session(backend, caller, project_ref)
    caller.require_all_projects()
    if operation.writes:
        raise InvalidInputError(f"The project {ALL_PROJECTS} stands for all, and is for reading. Name one.")
    return Session(backend, caller, EVERYWHERE)


def _arguments(function: Callable[..., Any], body: Mapping[str, Any]) -> dict[str, Any]:
    if "project" in body and "project" not in wire.hints(function):
        raise InvalidInputError("The project is no part of the body. Put it in the address, as ?project=NAME.")
    try:
        _signature(function).bind(None, **body)
    except TypeError as error:
        known = ", ".join(wire.hints(function)) or "none"
        raise InvalidInputError(f"The request is wrong: {str(error)[:100]}. Its fields are: {known}.") from None
    arguments = wire.each_typed(body, function)
    for name, hint in wire.hints(function).items():
        if any(map(is_dataclass, (hint, *get_args(hint)))) and not _is_a(arguments.get(name), hint):
            raise InvalidInputError(f"`{name}` is not of the right shape. Give it as /openapi.json describes it.")
    return arguments


def _is_a(value: Any, hint: Any) -> bool:
    """The library checks what callers pass, but trusts the fields of its own classes."""
    if len(parts := wire.alternatives(hint)) > 1:
        return any(_is_a(value, part) for part in parts)
    if get_origin(hint) is Literal:
        return value in get_args(hint)
    if wire.container(hint) is list:
        each = get_args(hint)
        is_sized = (
            get_origin(hint) is not tuple or ... in each or (isinstance(value, tuple) and len(value) == len(each))
        )
        return isinstance(value, list | tuple) and is_sized and all(_is_a(item, each[0]) for item in value)
    if is_typeddict(hint) or wire.container(hint) is dict:
        return isinstance(value, dict)
    kind: Any = type(value)
    if kind is not hint:
        return (hint, kind) == (float, int)
    known = wire.hints(hint) if is_dataclass(value) else {}
    return all(_is_a(getattr(value, name), part) for name, part in known.items())


_signature = cache(inspect.signature)
