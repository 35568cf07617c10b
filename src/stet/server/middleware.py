"""Checks every request before any route sees it: its host and origin, its token, its rate and its size."""

import asyncio
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager, nullcontext, suppress
from urllib.parse import urlsplit
from weakref import WeakValueDictionary

from starlette.concurrency import run_in_threadpool
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stet.errors import InvalidInputError, NotPermittedError, StetError, StoreBusyError, StoreError
from stet.remote.connection import LOOPBACK
from stet.server.options import ServerOptions
from stet.server.replies import Refusal, failure, unreachable
from stet.server.tokens import Grant, Tokens

_BURST = 10  # seconds' worth of requests
_MOST_BUCKETS = 10_000
_AT_ONCE = 8  # requests of one tenant. Starlette has 40 threads
_LARGEST_OPEN_BODY = 10_000  # bytes, of a request that has shown no token


class Buckets:
    """A token bucket for each caller, kept as the time at which it will be full again."""

    def __init__(self, rate: int, clock: Callable[[], float] = time.monotonic) -> None:
        self._rate, self._clock = rate, clock
        self._full_at: dict[str, float] = {}

    def admit(self, caller: str) -> bool:
        """Count a request against a caller's rate, and return whether it is within the limit."""
        if not self._rate:
            return True
        now = self._clock()
        if len(self._full_at) > _MOST_BUCKETS:
            self._full_at = {name: then for name, then in self._full_at.items() if then > now}
        full_at = max(self._full_at.get(caller, now), now)
        if full_at - now >= _BURST:
            return False
        self._full_at[caller] = full_at + 1 / self._rate
        return True


class AccessMiddleware:
    """Refuses a request that fails a check. Behind it, `request.state.grant` is what the token allows."""

    def __init__(self, app: ASGIApp, tokens: Tokens, options: ServerOptions, is_open: Callable[[Scope], bool]) -> None:
        """Guard an application, each of whose routes wants a token unless it `is_open`."""
        self._app, self._tokens, self._is_open, self._max_body = app, tokens, is_open, options.max_body
        self._named = {_host_of(f"//{host}") or host for host in options.allowed_hosts}
        self._hosts = {*LOOPBACK, options.host.lower(), *self._named} - {"0.0.0.0", "::"}
        self._buckets = Buckets(options.rate)
        self._turns: WeakValueDictionary[str, asyncio.Semaphore] = WeakValueDictionary()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Check a request, and either refuse it or pass it on with the body that was read."""
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        try:
            request = Request(scope, receive)
            waiting = [await self._admit(request)]

            async def replay() -> Message:
                return {"type": "http.request", "body": waiting.pop()} if waiting else await receive()

            async with self._turn(request):
                await self._app(scope, replay, send)
        except Refusal as refusal:
            await refusal.response(scope, receive, send)
        except StetError as error:
            await failure(error)(scope, receive, send)
        except ClientDisconnect:
            pass

    async def _admit(self, request: Request) -> bytes:
        """Check a request's origin, token, rate and size, and return its body."""
        self._check_origin(request)
        stranger = request.client.host if request.client else ""
        if self._is_open(request.scope):
            self._check_rate(f"open {stranger}")  # apart, so that wrong tokens do not fail a proxy's health check
            return await _body(request, _LARGEST_OPEN_BODY)
        if (grant := await self._grant(bearer(request))) is None:
            self._check_rate(stranger)
            error = NotPermittedError(await run_in_threadpool(self._tokens.why_refused, bearer(request)))
            raise Refusal(401, error, {"WWW-Authenticate": "Bearer"})
        self._check_rate(grant.digest)
        request.state.grant = grant
        return await _body(request, self._max_body)

    def _turn(self, request: Request) -> AbstractAsyncContextManager[None]:
        """Return the semaphore of a request's tenant.

        Requests behind a slow one wait on it, and keep no thread from other tenants.
        """
        if (grant := getattr(request.state, "grant", None)) is None:
            return nullcontext()
        return self._turns.setdefault(grant.tenant, asyncio.Semaphore(_AT_ONCE))

    def _check_origin(self, request: Request) -> None:
        """Refuse an unknown host or another origin.

        A page on the web can reach loopback under its own name, or post to it from another.
        """
        host = request.headers.get("host", "").lower()
        if "@" in host or _host_of(f"//{host}") not in self._hosts:
            error = NotPermittedError("The server does not go by that name. Start it with --allow-host and the name.")
            raise Refusal(421, error)
        for origin in map(str.lower, request.headers.getlist("origin")):
            is_proxied = origin.startswith("https://") and origin.removeprefix("https://") in self._named
            if origin not in (f"http://{host}", f"https://{host}") and not is_proxied:
                raise NotPermittedError("A page of another origin may not call this server. Use the server's own.")

    def _check_rate(self, caller: str) -> None:
        if not self._buckets.admit(caller):
            raise Refusal(429, StoreBusyError("There have been too many requests. Wait a second, and try again."))

    async def _grant(self, token: str) -> Grant | None:
        try:
            return await run_in_threadpool(self._tokens.find, token)
        except StoreError:
            raise unreachable() from None


def bearer(request: Request) -> str:
    """Return a request's bearer token, or an empty string if it has none."""
    scheme, _, token = request.headers.get("authorization", "").partition(" ")
    return token.strip() if scheme.lower() == "bearer" else ""


async def _body(request: Request, most: int) -> bytes:
    body, declared = bytearray(), request.headers.get("content-length", "0")
    is_small = len(declared) < 12 and int(declared) <= most
    if is_small:
        async for chunk in request.stream():
            body += chunk
            is_small = len(body) <= most
            if not is_small:
                break
    if not is_small:
        raise Refusal(413, InvalidInputError(f"The request has over {most:,} bytes. Send it in parts."))
    return bytes(body)


def _host_of(url: str) -> str | None:
    with suppress(ValueError):
        return urlsplit(url).hostname
    return None
