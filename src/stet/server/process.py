"""Runs `stet serve` as a process: the HTTP server, the hooks' socket and the watcher."""

import os
import signal
import threading
import time
from contextlib import ExitStack, suppress
from typing import Any

from stet import config
from stet.disk import write_atomically
from stet.errors import InvalidInputError
from stet.hooks import warm_process
from stet.memory import Memory
from stet.remote.connection import LOOPBACK, TOKEN_FILE, own_token
from stet.rules.access import DEFAULT_TENANT
from stet.server import logs, require_extra, running
from stet.server.logs import log
from stet.server.served_store import ServedStore
from stet.server.tokens import new_token, whole_tenant

_SHORTEST_TOKEN = 16  # characters, for a server that others can reach
_FOR_THE_MODEL = 10  # seconds


def serve(mem: Memory, location: str | None, options: dict[str, Any]) -> None:
    """Serve HTTP and hooks, and watch the configured folders, until SIGINT or SIGTERM."""
    store = ServedStore(mem)
    settings, signals = store.settings, list[int]()
    for number in (signal.SIGINT, signal.SIGTERM):  # no Event, whose lock the interrupted code might hold
        signal.signal(number, lambda number, _: signals.append(number))
    logs.to_stderr()
    require_extra()
    whole_tenant(store.tenant)
    _await_model(store)
    with ExitStack() as parts:
        server = parts.enter_context(running(mem, token=settings.token or _made_up_token(), **options))
        if store.tenant == DEFAULT_TENANT:  # the one that hooks write to
            parts.enter_context(warm_process.listening(mem, location))
        parts.enter_context(mem.sources.watch(settings.watch))
        log.info("Serving %s, with MCP at /mcp.", server.url)
        log.info("The owner's token is %s.", "the one given" if settings.token else f"in {config.home() / TOKEN_FILE}")
        if server.options.host not in LOOPBACK:
            log.warning("Other machines can reach it, and it speaks no TLS. Put a proxy in front of it.")
            if len(server.token) < _SHORTEST_TOKEN:
                log.warning("STET_TOKEN is short enough to guess. Give it %d or more random letters.", _SHORTEST_TOKEN)
        while not signals:
            time.sleep(0.2)
    log.info("Stopped.")


def _await_model(store: ServedStore) -> None:
    """Wait a few seconds for the embedder, so that the first answers are at full strength.

    A longer download goes on.
    """
    loading = threading.Thread(target=store.load_model, name="stet-load", daemon=True)
    loading.start()
    loading.join(_FOR_THE_MODEL)


def _made_up_token() -> str:
    """Return the owner's token from Stet's home, making one if need be.

    Only this user can read it, it outlasts a restart, and clients on this machine find it.
    """
    file = config.home() / TOKEN_FILE
    if not own_token():
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with suppress(FileExistsError):  # of two servers that start together, the first decides
            write_atomically(file, f"{new_token()}\n".encode(), publish=os.link)
    if not (token := own_token()):
        raise InvalidInputError(f"{file} holds no token. Remove it, or set STET_TOKEN.")
    return token
