"""Serves MCP over streamable HTTP. It keeps no sessions or streams, so that any server may answer any request.

The tools are those of `stet mcp`. Their `Memory` passes each call to the same code as a REST request, as the token of
the request that is being answered.
"""

import json
import secrets
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from contextvars import ContextVar
from dataclasses import replace
from typing import Any

from mcp.server.request_state import RequestStateSecurity
from mcp.server.transport_security import TransportSecuritySettings
from starlette.requests import Request
from starlette.types import Receive, Scope, Send

from stet.errors import NotFoundError, StalePlanError
from stet.facades.operations import Operation
from stet.mcp.replies import Previews
from stet.mcp.server import build
from stet.memory import Memory
from stet.model.governance import STALE_PLAN, ErasurePlan
from stet.remote import wire
from stet.remote.client import Client
from stet.remote.connection import Claims
from stet.server.dispatch import RequestContext, perform
from stet.server.options import ServerOptions
from stet.server.rest import asker_of
from stet.server.served_store import ServedStore

_request_context: ContextVar[RequestContext] = ContextVar("request_context")


class Tools:
    """The ASGI application at `/mcp`."""

    def __init__(self, store: ServedStore, options: ServerOptions) -> None:
        mem = Memory(Client(_Here(store), Claims()))
        self._server = build(
            mem,
            subscriptions=False,  # the tools never change, and an open stream would hold up a shutdown
            previews=_SharedPreviews(store, mem.for_agent()),
            may_approve=lambda: _request_context.get().caller.is_person,
            request_state_security=RequestStateSecurity(
                keys=[store.shared_key()], bind_principal=lambda _: _request_context.get().grant.digest
            ),
        )
        self._server.streamable_http_app(
            stateless_http=True,
            json_response=True,
            max_request_body_size=options.max_body,
            transport_security=TransportSecuritySettings(enable_dns_rebinding_protection=False),  # the gate has done it
        )

    def running(self) -> AbstractAsyncContextManager[None]:
        """Return the context within which MCP requests can be answered."""
        return self._server.session_manager.run()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Answer one MCP request, as its token."""
        before = _request_context.set(replace(asker_of(Request(scope)), key=None))
        try:
            await self._server.session_manager.handle_request(scope, receive, send)
        finally:
            _request_context.reset(before)


class _Here:
    """A transport that runs each operation in this process, as the token of the request being answered."""

    url = "this server"

    def __init__(self, store: ServedStore) -> None:
        self._store = store

    def call(self, operation: Operation, arguments: Mapping[str, Any], claims: Claims) -> Any:
        """Run an operation, and return its reply as JSON."""
        request_context = (
            _request_context.get()
            if claims.channel == "library"
            else replace(_request_context.get(), channel=claims.channel)
        )
        return perform(self._store, request_context, operation, json.loads(wire.encode(arguments)))

    def close(self) -> None:
        """Do nothing: the store is the server's to close."""


class _SharedPreviews(Previews):
    """Keeps erasure plans in the store, for the token that asked.

    Only ids are kept: the words that found them are content.
    """

    def __init__(self, store: ServedStore, agent: Memory) -> None:
        super().__init__()
        self._store, self._agent = store, agent

    def keep(self, plan: ErasurePlan) -> str:
        """Store a plan's ids for an hour, and return the code that confirms it."""
        code = secrets.token_hex(4)
        self._store.keep_preview(_request_context.get().grant, code, [record.id for record in plan.targets])
        return code

    def take(self, code: str) -> ErasurePlan | None:
        """Use up a code, and return its plan made afresh, or `None`.

        Raise `StalePlanError` if the targets have changed.
        """
        if not (code.isascii() and code.isalnum()):
            return None
        shown = self._store.take_preview(_request_context.get().grant, code)
        if shown is None:
            return None
        try:
            plan = self._agent.erasure.plan(ids=shown, alone=True)
        except NotFoundError:
            plan = ErasurePlan(targets=(), copies=())
        if {record.id for record in plan.targets} != set(shown):
            raise StalePlanError(STALE_PLAN)
        return plan
