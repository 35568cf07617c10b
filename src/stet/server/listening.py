"""Runs the application on a port, in a thread of its own."""

import os
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import uvicorn
from starlette.types import ASGIApp

from stet.errors import InvalidInputError, StetError

_GRACE = 20  # seconds that requests under way may take at a shutdown
_KEEP_ALIVE = 75  # seconds; longer than most proxies keep a connection


def bind(host: str, port: int) -> socket.socket:
    """Return a socket that listens on this host and port, or raise `InvalidInputError` with the cause."""
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, TypeError, UnicodeError) as error:
        code = getattr(error, "errno", None) or 0
        why = os.strerror(code) if code > 0 else "there is no such address"
        raise InvalidInputError(f"Cannot listen on {host}:{port} ({why}). Choose another --port or --host.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply's body waits for its head's ACK
    return listener


@contextmanager
def listening(app: ASGIApp, listener: socket.socket) -> Iterator[None]:
    """Serve an application until the block ends. It then takes no more requests, and answers those that it has."""
    settings = uvicorn.Config(
        app, interface="asgi3", lifespan="on", ws="none", log_config=None, access_log=False, server_header=False,
        proxy_headers=False, timeout_graceful_shutdown=_GRACE, timeout_keep_alive=_KEEP_ALIVE,
    )  # fmt: skip
    server = uvicorn.Server(settings)
    thread = threading.Thread(target=server.run, args=([listener],), name="stet-http", daemon=True)
    thread.start()
    try:
        while not server.started:
            thread.join(0.01)
            if not thread.is_alive():
                raise StetError("The HTTP server did not start. Its log says where it failed.")
        yield
    finally:
        server.should_exit = True
        thread.join()
