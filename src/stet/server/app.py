"""Builds the ASGI application: REST, MCP, the inspector and the server's own pages, all behind the access checks."""

from functools import cache

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Match, Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from stet.errors import InvalidInputError, NotFoundError, StoreError
from stet.model.plain import plain
from stet.remote.connection import proof
from stet.server import browser, openapi, rest
from stet.server.metrics import Metrics, MetricsMiddleware
from stet.server.middleware import AccessMiddleware
from stet.server.options import ServerOptions
from stet.server.replies import failure, success, unreachable
from stet.server.served_store import ServedStore
from stet.server.tokens import Tokens
from stet.server.tools import Tools


def build(store: ServedStore, tokens: Tokens, options: ServerOptions, made_up: str | None) -> ASGIApp:
    """Return the application.

    Its `/health` proves to a client that it holds the `made_up` token. A token that a person chose is never proved,
    since it could be guessed from the proof.
    """

    async def health(request: Request) -> Response:
        await run_in_threadpool(_reach, store)
        if made_up and (challenge := request.query_params.get("challenge")):
            return success({"status": "ok", "proof": proof(made_up, challenge, request.scope["server"])})
        return success({"status": "ok"})

    metrics, tools = Metrics(), Tools(store, options)
    public = [Route("/health", health), *browser.open_routes(tokens)]
    private = [
        *rest.routes(store),
        *(Route(path, tools, methods=["POST"]) for path in ("/mcp", "/mcp/")),  # clients' settings have either
        Route("/v1/whoami", _whoami),
        Route("/openapi.json", _openapi),
        Route("/metrics", metrics.page),
        *browser.routes(tokens),
    ]
    paths = {route.path for route in private}

    def is_open(scope: Scope) -> bool:
        return scope["path"] not in paths and any(route.matches(scope)[0] is not Match.NONE for route in public)

    router = Router([*private, *public], redirect_slashes=False, lifespan=lambda _: tools.running())
    gate = AccessMiddleware(_in_our_words(router), tokens, options, is_open)
    return MetricsMiddleware(gate, metrics, paths | {route.path for route in public}, options.log_requests)


def _in_our_words(router: Router) -> ASGIApp:
    """Return the router with its own refusals, such as an unknown route, turned into Stet's JSON errors."""

    async def app(scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await router({**scope, "app": app}, receive, send)  # with an app, Starlette raises its refusals
        except HTTPException as error:
            kind = NotFoundError if error.status_code == 404 else InvalidInputError
            said = kind(
                "The server has no such route, or not for that method. See /openapi.json, or upgrade the server."
            )
            await failure(said, error.status_code, error.headers)(scope, receive, send)

    return app


def _reach(store: ServedStore) -> None:
    try:
        store.ping()
    except StoreError:
        raise unreachable() from None


async def _whoami(request: Request) -> Response:
    return success(plain(request.state.grant))


async def _openapi(_: Request) -> Response:
    return success(_document())


_document = cache(openapi.document)
