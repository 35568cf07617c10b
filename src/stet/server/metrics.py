"""Counts and logs requests for the server's operator. Neither ever holds a memory, a query or a name."""

import time
from collections.abc import Collection

from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, Counter, Gauge, Histogram, generate_latest
from prometheus_client.process_collector import ProcessCollector
from starlette.requests import Request
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from stet.errors import StetError
from stet.server.logs import log
from stet.server.replies import failure

_SECONDS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 10, 60)


class Metrics:
    """The server's Prometheus metrics."""

    def __init__(self) -> None:
        self._registry = registry = CollectorRegistry()
        ProcessCollector(registry=registry)
        self.requests = Counter("stet_requests", "Requests answered.", ["route", "status"], registry=registry)
        self.seconds = Histogram(
            "stet_request_seconds", "Time to answer a request.", ["route"], buckets=_SECONDS, registry=registry
        )
        self.active = Gauge("stet_requests_active", "Requests being answered.", registry=registry)

    async def page(self, _: Request) -> Response:
        """Return the metrics in Prometheus's text format."""
        return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_LATEST)


class MetricsMiddleware:
    """Counts and logs each request under its route, and never under a path that the caller made up."""

    def __init__(self, app: ASGIApp, metrics: Metrics, routes: Collection[str], log_requests: bool) -> None:
        self._app, self._metrics, self._routes, self._log_requests = app, metrics, routes, log_requests

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        """Pass a request on, time and count it, and answer an unexpected error with status 500."""
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        route, status, start = scope["path"] if scope["path"] in self._routes else "other", 0, time.perf_counter()

        async def noting(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            with self._metrics.active.track_inprogress():
                await self._app(scope, receive, noting)
        except Exception:
            log.exception("%s failed", route)
            if not status:
                await failure(StetError("The server failed. Its log says where."), 500)(scope, receive, noting)
        seconds = time.perf_counter() - start
        self._metrics.requests.labels(route, status).inc()
        self._metrics.seconds.labels(route).observe(seconds)
        if self._log_requests or status >= 500:
            grant = scope.get("state", {}).get("grant")
            log.info("%s %d %.1f ms token=%s", route, status, seconds * 1000, grant.id if grant else "-")
