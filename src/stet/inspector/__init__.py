"""The inspector: the files of its page, and signing a browser in. All else that the page does is plain REST.

A one-time code travels in a link's fragment, and the page trades it for a bearer token. No cookie is set, so a browser
never sends anything on another site's behalf.
"""

import json
from datetime import timedelta
from pathlib import Path

from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import Route

from stet.errors import NotFoundError, NotPermittedError
from stet.server.gate import bearer
from stet.server.replies import success
from stet.server.tokens import Tokens

LINK_LIFETIME, SESSION_LIFETIME = timedelta(minutes=5), timedelta(hours=12)
_PAGE = Path(__file__).with_name("page")
# Not from `mimetypes`: on Windows it reads the registry, which may call a script plain text.
_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none'; "
    "form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cache-Control": "no-store",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def routes(tokens: Tokens) -> list[Route]:
    """The server asks for a token on those under /v1/."""
    files = {file.relative_to(_PAGE).as_posix(): file for file in _PAGE.rglob("*") if file.suffix in _TYPES}

    def page(request: Request) -> Response:
        if (file := files.get(request.path_params.get("name", "index.html"))) is None:
            raise NotFoundError("The inspector has no such file. Reload the page.")
        return Response(file.read_bytes(), headers=_HEADERS, media_type=_TYPES[file.suffix])

    def link(request: Request) -> Response:
        if (grant := request.state.grant).is_lent:
            raise NotPermittedError("A browser that is signed in cannot sign in another. Run `stet inspect`.")
        return success({"code": tokens.lend(grant, LINK_LIFETIME, once=True), "tenant": grant.tenant})

    async def sign_in(request: Request) -> Response:
        if (grant := await run_in_threadpool(tokens.redeem, _code_in(await request.body()))) is None:
            raise NotPermittedError("That link has been used, or has expired. Run `stet inspect` for a new one.")
        return success({"token": await run_in_threadpool(tokens.lend, grant, SESSION_LIFETIME)})

    def sign_out(request: Request) -> Response:
        tokens.take_back(bearer(request))
        return success({})

    return [
        Route("/", page),
        Route("/inspector/session", sign_in, methods=["POST"]),
        Route("/inspector/{name:path}", page),
        Route("/v1/links", link, methods=["POST"]),
        Route("/v1/session", sign_out, methods=["DELETE"]),
    ]


def _code_in(body: bytes) -> str:
    try:
        return str(json.loads(body)["code"])
    except (ValueError, TypeError, KeyError, RecursionError):
        return ""
