"""Makes a REST route for each operation, and reads what a request says beside its body."""

import json
from collections.abc import Awaitable, Callable
from typing import Any
from urllib.parse import unquote

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from stet.errors import InvalidInputError
from stet.facades.operations import Operation
from stet.model import checks
from stet.model.records import Channel
from stet.remote import wire
from stet.server.dispatch import RequestContext, perform_with_changes, project_ref_in
from stet.server.middleware import bearer
from stet.server.operations import OPERATIONS
from stet.server.replies import success
from stet.server.served_store import ServedStore

_CHANGES = "Stet-Changes"


def routes(store: ServedStore) -> list[Route]:
    """Return a POST route for each operation that is served."""
    return [Route(operation.route, _endpoint(store, operation), methods=["POST"]) for operation in OPERATIONS.values()]


def _endpoint(store: ServedStore, operation: Operation) -> Callable[[Request], Awaitable[Response]]:
    def answer(request_context: RequestContext, body: bytes) -> Response:
        try:
            reply, changes = perform_with_changes(store, request_context, operation, _fields(body))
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
    """Return a request's context: its token's grant, and its tenant, project, channel and idempotency key."""
    grant, headers = request.state.grant, request.headers
    if wire.TENANT in headers:
        grant = grant.for_tenant(checks.label(unquote(headers[wire.TENANT]), "tenant"))
    channel: Any = checks.choice(headers.get(wire.CHANNEL, "library"), Channel, "channel")
    key = f"{bearer(request)} {checks.label(headers[wire.KEY], 'idempotency key')}" if wire.KEY in headers else None
    project_ref = project_ref_in(request.query_params.get("project"), headers.get(wire.REPOSITORY))
    return RequestContext(grant, project_ref, channel, key.encode() if key else None)
