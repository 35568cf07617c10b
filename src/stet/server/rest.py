"""A route for each operation, and what a request says beside its body."""

import json
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import unquote

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from stet.engine.core.session import Backend
from stet.engine.scopes.remote_repository import Checkout
from stet.errors import InvalidInputError
from stet.facades.operations import Operation
from stet.model import checks
from stet.model.records import Channel
from stet.remote import wire
from stet.server.dispatch import RequestContext, perform_with_changes
from stet.server.middleware import bearer
from stet.server.operations import OPERATIONS
from stet.server.replies import success

_CHANGES = "Stet-Changes"


def routes(backend: Backend) -> list[Route]:
    return [
        Route(operation.route, _endpoint(backend, operation), methods=["POST"]) for operation in OPERATIONS.values()
    ]


def _endpoint(backend: Backend, operation: Operation) -> Callable[[Request], Awaitable[Response]]:
    def answer(request_context: RequestContext, body: bytes) -> Response:
        try:
            reply, changes = perform_with_changes(backend, request_context, operation, _fields(body))
            return success(reply, headers={_CHANGES: ", ".join(map(str, changes))} if changes else None)
        except RecursionError:
            raise InvalidInputError("The request is nested too deep. Flatten it.") from None

    async def endpoint(request: Request) -> Response:
        return await run_in_threadpool(answer, asker_of(request), await request.body())

    return endpoint


def _fields(body: bytes) -> dict[str, Any]:
    try:
        fields = json.loads(body or b"{}")
    except ValueError:
        fields = None
    if not isinstance(fields, dict):
        raise InvalidInputError('The body is not a JSON object. Send one, such as {"text": "…"}, in UTF-8.')
    return fields


def asker_of(request: Request) -> RequestContext:
    grant, headers = request.state.grant, request.headers
    if wire.TENANT in headers:
        grant = grant.for_tenant(checks.label(unquote(headers[wire.TENANT]), "tenant"))
    channel: Any = checks.choice(headers.get(wire.CHANNEL, "library"), Channel, "channel")
    key = f"{bearer(request)} {checks.label(headers[wire.KEY], 'idempotency key')}" if wire.KEY in headers else None
    return RequestContext(grant, _place(request), channel, key.encode() if key else None)


def _place(request: Request) -> str | Checkout | None:
    if "project" in request.query_params:
        return checks.label(request.query_params["project"], "project")
    if wire.REPOSITORY not in request.headers:
        return None
    try:
        identity = json.loads(request.headers[wire.REPOSITORY])
    except (ValueError, RecursionError):
        identity = None
    if not isinstance(identity, list) or len(identity) != 3:
        raise InvalidInputError(f'{wire.REPOSITORY} cannot be read. Give ["folder", "first commit", "remote"].')
    return Checkout(*(mark if mark == "" else checks.label(mark, "repository") for mark in identity))
