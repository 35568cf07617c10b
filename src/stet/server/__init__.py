"""Serves MCP, REST and the inspector on one port, for `stet serve`.

It needs the extra `mcp`, which is imported only on use.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from stet.errors import InvalidInputError, MissingExtraError

if TYPE_CHECKING:
    from stet.memory import Memory
    from stet.server.options import ServerOptions
    from stet.server.tokens import Grant, Tokens


@dataclass(frozen=True)
class Server:
    """A server that is running: its address, its owner's token, and its options."""

    url: str
    token: str = field(repr=False)
    """An owner's, of the tenant that the store was opened for."""
    owner: "Grant"
    tokens: "Tokens"
    options: "ServerOptions"


@contextmanager
def running(mem: "Memory", *, token: str | None = None, reads_files: bool = False, **options: Any) -> Iterator[Server]:
    """Serve an open store until the block ends. `options` go over those of `[server]` in `config.toml`.

    `reads_files` lets this token, and no other, check sources on this machine. It is for `stet inspect`.
    """
    from stet.remote.connection import TOKEN, own_token
    from stet.server.options import ServerOptions
    from stet.server.served_store import ServedStore
    from stet.server.tokens import new_token, owner_of

    require_extra()
    from stet.server import app, listening

    store = ServedStore(mem)
    chosen = replace(store.settings.table("server", ServerOptions), **options)
    token = (token or new_token()).strip()
    if not TOKEN.fullmatch(token):
        raise InvalidInputError("STET_TOKEN cannot be sent in a header. Give it printable ASCII, with no spaces.")
    if store.tokens().find(token):
        raise InvalidInputError("STET_TOKEN is a client's token, and serving would make it an owner's. Unset it.")
    owner = owner_of(store.tenant, token, reads_files=reads_files)
    tokens = store.tokens(owner)
    with listening.bind(chosen.host, chosen.port) as listener:
        host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(chosen.host, chosen.host)
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        mem.upkeep.warm()
        application = app.build(store, tokens, chosen, token if token == own_token() else None)
        with listening.listening(application, listener):
            yield Server(url, token, owner, tokens, chosen)


def require_extra() -> None:
    """Raise `MissingExtraError` unless the libraries for the HTTP server are installed."""
    if not all(map(find_spec, ("mcp", "prometheus_client", "starlette", "uvicorn"))):
        raise MissingExtraError.of("The HTTP server", "mcp")
