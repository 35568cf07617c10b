"""The store as a server needs it, beyond what a `Memory` offers: its tokens, its health and what servers share."""

import secrets
from datetime import UTC, datetime, timedelta
from typing import TypedDict

from stet.errors import InvalidInputError
from stet.memory import Memory
from stet.model.key_values import KeyValueTable
from stet.remote.client import connection_of
from stet.server.tokens import Grant, Tokens
from stet.store import SERVER_TENANT

_PREVIEW_LASTS = timedelta(hours=1)


class _Preview(TypedDict):
    """The targets of an erasure that an agent was shown."""

    ids: list[str]


class _Key(TypedDict):
    key: str


_PREVIEWS = KeyValueTable("preview", _Preview)
_KEYS = KeyValueTable("key", _Key)


class ServedStore:
    """A store that is open in this process, for all of its tenants."""

    def __init__(self, mem: Memory, action: str = "serve it") -> None:
        """Take the store of a `Memory`. One on another server is refused, and `action` says what it was wanted for."""
        if connection_of(mem):
            raise InvalidInputError(
                f"That store is another server's. To {action}, name its file or database with --db."
            )
        self._session = mem._session
        self.backend = self._session.backend
        self.settings = self.backend.settings
        self.tenant = self._session.tenant
        """The tenant that it was opened for."""

    def tokens(self, owner: Grant | None = None) -> Tokens:
        """Return its tokens. `owner` is for a token that only this process knows."""
        return Tokens(self.backend.store, owner)

    def load_model(self) -> None:
        """Load the embedder, and wait until that is done."""
        self.backend.models.embedder(self._session.head(), wait=True)

    def ping(self) -> None:
        """Read from the database, and raise `StoreError` if it is out of reach."""
        with self.backend.store.read(SERVER_TENANT) as reader:
            reader.head()

    def shared_key(self) -> str:
        """Return the key that seals a question to the user, whose answer may come to another server."""
        with self.backend.store.write(SERVER_TENANT) as writer:
            shared = _KEYS.get(writer, "mcp")
            if shared is None:
                shared = _Key(key=secrets.token_hex(32))
                _KEYS.put(writer, "mcp", shared)
        return shared["key"]

    def keep_preview(self, grant: Grant, code: str, ids: list[str]) -> None:
        """Keep the ids of an erasure that a token was shown, for any server to confirm."""
        with self.backend.store.write(grant.tenant) as writer:
            _PREVIEWS.put(writer, f"{grant.id} {code}", _Preview(ids=ids), datetime.now(UTC) + _PREVIEW_LASTS)

    def take_preview(self, grant: Grant, code: str) -> list[str] | None:
        """Return the ids that were kept for that token and code, only once, or `None` if there are none."""
        key = f"{grant.id} {code}"
        with self.backend.store.write(grant.tenant) as writer:
            preview = _PREVIEWS.get(writer, key)
            if preview is None:
                return None
            _PREVIEWS.drop(writer, key)
        return preview["ids"]
