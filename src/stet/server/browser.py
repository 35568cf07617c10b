"""Serves the inspector's page, and signs a browser in. All else that the page does is plain REST.

A one-time code travels in a link's fragment, and the page trades it for a bearer token. No cookie is set, so a browser
never sends anything on another site's behalf.
"""

import json
from datetime import timedelta

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from stet import inspector
from stet.errors import NotPermittedError
from stet.server.middleware import bearer
from stet.server.replies import success
from stet.server.tokens import Tokens

LINK_LIFETIME, SESSION_LIFETIME = timedelta(minutes=5), timedelta(hours=12)


def open_routes(tokens: Tokens) -> list[Route]:
    """Return the routes that a browser needs before it has a token: the page's files, and signing in."""

    def page(request: Request) -> Response:
        content, media_type = inspector.file(request.path_params.get("name", "index.html"))
        return Response(content, headers=inspector.HEADERS, media_type=media_type)

    async def sign_in(request: Request) -> Response:
        grant = await run_in_threadpool(tokens.redeem, _code_in(await request.body()))
        if grant is None:
            raise NotPermittedError("That link has been used, or has expired. Run `stet inspect` for a new one.")
        return success({"token": await run_in_threadpool(tokens.lend, grant, SESSION_LIFETIME)})

    return [
        Route("/", page),
        Route("/inspector/session", sign_in, methods=["POST"]),
        Route("/inspector/{name:path}", page),
    ]


def routes(tokens: Tokens) -> list[Route]:
    """Return the routes that need a token: making a sign-in code, and signing out."""

    def link(request: Request) -> Response:
        grant = request.state.grant
        if grant.is_lent:
            raise NotPermittedError("A browser that is signed in cannot sign in another. Run `stet inspect`.")
        return success({"code": tokens.lend(grant, LINK_LIFETIME, once=True), "tenant": grant.tenant})

    def sign_out(request: Request) -> Response:
        tokens.take_back(bearer(request))
        return success({})

    return [Route("/v1/links", link, methods=["POST"]), Route("/v1/session", sign_out, methods=["DELETE"])]


def _code_in(body: bytes) -> str:
    try:
        return str(json.loads(body)["code"])
    except (ValueError, TypeError, KeyError, RecursionError):
        return ""
