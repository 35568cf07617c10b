"""MCP over streamable HTTP. It keeps no sessions or streams, so that any server may answer any request.

The tools are those of `stet mcp`. Their `Memory` passes each call to the same code as a REST request, as the token of
the request that is being answered.
"""

import json
import secrets
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from contextvars import ContextVar
from dataclasses import replace
from datetime import UTC, datetime, timedelta
from typing import Any, TypedDict

from mcp.server.request_state import RequestStateSecurity
from mcp.server.transport_security import TransportSecuritySettings
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from stet.engine.core.session import Backend
from stet.errors import NotFoundError, StalePlanError
from stet.facades.operations import Operation
from stet.mcp.replies import Previews
from stet.mcp.server import build
from stet.memory import Memory
from stet.model.governance import STALE_PLAN, ErasurePlan
from stet.model.key_values import KeyValueTable
from stet.remote import wire
from stet.remote.client import Client
from stet.remote.connection import Claims
from stet.server.dispatch import RequestContext, perform
from stet.server.options import ServerOptions
from stet.server.rest import asker_of
from stet.store import SERVER_TENANT

_request_context: ContextVar[RequestContext] = ContextVar("request_context")
_PREVIEW_LASTS = timedelta(hours=1)


class _Preview(TypedDict):
    """The targets of an erasure that an agent was shown."""

    ids: list[str]


class _Key(TypedDict):
    key: str


_PREVIEWS = KeyValueTable("preview", _Preview)
_KEYS = KeyValueTable("key", _Key)


class Tools:
    def __init__(self, backend: Backend, options: ServerOptions) -> None:
        mem = Memory(Client(_Here(backend), Claims()))
        self._server = build(
            mem,
            subscriptions=False,  # the tools never change, and an open stream would hold up a shutdown
            previews=_SharedPreviews(backend, mem.for_agent()),
            may_approve=lambda: _request_context.get().caller.is_person,
            request_state_security=RequestStateSecurity(
                keys=[_shared_key(backend)], bind_principal=lambda _: _request_context.get().grant.digest
            ),
        )
        self._server.streamable_http_app(
            stateless_http=True,
            json_response=True,
            max_request_body_size=options.max_body,
            transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),  # the gate has done it
        )

    def running(self) -> AbstractAsyncContextManager[None]:
        return self._server.session_manager.run()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        before = _request_context.set(replace(asker_of(Request(scope)), key=None))
        try:
            await self._server.session_manager.handle_request(scope, receive, send)
        finally:
            _request_context.reset(before)


class _Here:
    url = "this server"

    def __init__(self, backend: Backend) -> None:
        self._backend = backend

    def call(self, operation: Operation, arguments: Mapping[str, Any], claims: Claims) -> Any:
        request_context = (
            _request_context.get()
            if claims.channel == "library"
            else replace(_request_context.get(), channel=claims.channel)
        )
        return perform(self._backend, request_context, operation, json.loads(wire.encode(arguments)))

    def close(self) -> None:
        """The store is the server's to close."""


class _SharedPreviews(Previews):
    """In the store, for the token that asked, as ids alone: the words that found them are content."""

    def __init__(self, backend: Backend, agent: Memory) -> None:
        super().__init__()
        self._store, self._agent = backend.store, agent

    def keep(self, plan: ErasurePlan) -> str:
        grant, code = _request_context.get().grant, secrets.token_hex(4)
        preview = _Preview(ids=[record.id for record in plan.targets])
        with self._store.write(grant.tenant) as writer:
            _PREVIEWS.put(writer, f"{grant.id} {code}", preview, datetime.now(UTC) + _PREVIEW_LASTS)
        return code

    def take(self, code: str) -> ErasurePlan | None:
        grant = _request_context.get().grant
        if not (code.isascii() and code.isalnum()):
            return None
        key = f"{grant.id} {code}"
        with self._store.write(grant.tenant) as writer:
            preview = _PREVIEWS.get(writer, key)
            if preview is None:
                return None
            _PREVIEWS.drop(writer, key)
        shown = preview["ids"]
        try:
            plan = self._agent.erasure.plan(ids=shown, alone=True)
        except NotFoundError:
            plan = ErasurePlan(targets=(), copies=())
        if {record.id for record in plan.targets} != set(shown):
            raise StalePlanError(STALE_PLAN)
        return plan


def _shared_key(backend: Backend) -> str:
    """It seals a question to the user, whose answer may come to another server."""
    with backend.store.write(SERVER_TENANT) as writer:
        shared = _KEYS.get(writer, "mcp")
        if shared is None:
            shared = _Key(key=secrets.token_hex(32))
            _KEYS.put(writer, "mcp", shared)
    return shared["key"]
