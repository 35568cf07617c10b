"""The one ASGI application: REST, MCP, the inspector, and the server's own pages, all behind the gate."""

from collections.abc import Sequence
from functools import cache

from starlette.concurrency import run_in_threadpool
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Match, Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from stet.engine.session import Backend
from stet.errors import InvalidInputError, NotFoundError, StoreBusyError, StoreError
from stet.model.plain import plain
from stet.server import openapi, rest
from stet.server.gate import Gate
from stet.server.metrics import Metrics, Watch
from stet.server.options import Options
from stet.server.replies import failure, success
from stet.server.tokens import Tokens
from stet.server.tools import Tools
from stet.store import KEYHOLDER


def build(backend: Backend, tokens: Tokens, options: Options, pages: Sequence[Route] = ()) -> ASGIApp:
    """Of `pages`, those outside /v1/ want no token."""

    async def health(_: Request) -> Response:
        await run_in_threadpool(_reach, backend)
        return success({"status": "ok"})

    metrics, tools = Metrics(), Tools(backend, options)
    public = [Route("/health", health), *(page for page in pages if not page.path.startswith("/v1/"))]
    private = [
        *rest.routes(backend),
        Route("/mcp", tools),
        Route("/v1/whoami", _whoami),
        Route("/openapi.json", _openapi),
        Route("/metrics", metrics.page),
        *(page for page in pages if page not in public),
    ]
    paths = {route.path for route in private}

    def is_open(scope: Scope) -> bool:
        return scope["path"] not in paths and any(route.matches(scope)[0] is not Match.NONE for route in public)

    router = Router([*private, *public], redirect_slashes=False, lifespan=lambda _: tools.running())
    gate = Gate(_in_our_words(router), tokens, options, is_open)
    return Watch(gate, metrics, paths | {route.path for route in public}, options.log_requests)


def _in_our_words(router: Router) -> ASGIApp:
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


def _reach(backend: Backend) -> None:
    try:
        with backend.store.read(KEYHOLDER) as reader:
            reader.head()
    except StoreError:
        raise StoreBusyError("The server cannot reach its store. Try again shortly.") from None


async def _whoami(request: Request) -> Response:
    return success(plain(request.state.grant))


async def _openapi(_: Request) -> Response:
    return success(_document())


_document = cache(openapi.document)
