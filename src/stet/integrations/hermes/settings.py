"""Reads `plugins.stet` in Hermes's config.yaml, and decides whose memory a conversation gets."""

import atexit
import threading
from collections.abc import Mapping
from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Literal, Self

import stet
from stet import config
from stet.errors import InvalidInputError
from stet.model import checks
from stet.model.queries import Fusion, Mode

Sharing = Literal["shared", "profile"]
Extraction = Literal["capture", "llm", "off"]
_AT_THE_MACHINE = frozenset({"cli", "tui", "desktop", "acp", "cron"})
_OPENING = threading.Lock()
_OPEN: dict[tuple[object, ...], "stet.Memory"] = {}


@dataclass(frozen=True, kw_only=True)
class Settings:
    """The settings under `plugins.stet`, checked."""

    store: Sharing = "shared"
    project: str | None = None
    mode: Mode = "hybrid"
    top_k: int = 5
    fusion: Fusion | None = None
    reranker: str | None = None
    embedder: str | None = None
    extraction: Extraction = "capture"
    min_turns: int = 3
    owners: tuple[str, ...] = ()
    """The gateway accounts, as platform:id, that are the user's own."""

    @classmethod
    def of(cls, table: object) -> Self:
        """Return the settings in a table from config.yaml, or raise `InvalidInputError`.

        Numbers may be given as text.
        """
        names = [field.name for field in fields(cls)]
        try:
            table = table or {}
            if not isinstance(table, Mapping) or not table.keys() <= set(names):
                raise InvalidInputError(f"It has an unknown setting. Use any of: {', '.join(names)}.")
            return cls(**{name: _checked(name, value) for name, value in table.items() if value not in (None, "")})
        except InvalidInputError as error:
            raise InvalidInputError(f"plugins.stet in Hermes's config.yaml cannot be used. {error}") from None

    def location(self, hermes_home: str | Path) -> str:
        """Return where the store is: in the Hermes profile's folder, or else the default one."""
        return str(Path(hermes_home, "stet", "memory.db")) if self.store == "profile" else config.load().store

    def open(self, hermes_home: str | Path) -> "stet.Memory":
        """Return the store, which is opened once a process.

        A gateway makes a provider for every chat, and does not shut them all down.
        """
        location = self.location(hermes_home)
        given: dict[str, Any] = {name: getattr(self, name) for name in ("project", "embedder", "reranker", "fusion")}
        with _OPENING:
            key = (location, *given.values())
            mem = _OPEN.get(key)
            if mem is None:
                mem = _OPEN[key] = stet.open(location, **given)
                mem.upkeep.warm()
        return mem

    def scope(self, session_id: str, caller: Mapping[str, Any]) -> tuple[str, ...]:
        """Return the names of the tenant for a conversation, or none for the user's own.

        A reply in a group is read by all, so it draws only on that group's talk.
        """
        platform = str(caller.get("platform") or "cli")
        ids = [str(caller[name]) for name in ("user_id_alt", "user_id") if caller.get(name)]
        chat = caller.get("chat_id") or caller.get("gateway_session_key")
        is_private = (caller.get("chat_type") or "dm") == "dm"
        if platform in _AT_THE_MACHINE and not (ids or chat):
            return ()
        if is_private and any(f"{platform}:{id}" in self.owners for id in ids or ["*"]):
            return ()
        return (platform, ids[0]) if ids and is_private else (platform, "chat", str(chat or session_id), *ids[:1])


@atexit.register
def close_stores() -> None:
    """Close every store that `Settings.open` has opened."""
    while _OPEN:
        _OPEN.popitem()[1].close()


def _checked(name: str, value: Any) -> Any:
    choices = {"store": Sharing, "mode": Mode, "extraction": Extraction}
    if name in choices:  # to YAML, a bare off is false
        return checks.choice("off" if value is False else value, choices[name], name)
    if name in ("top_k", "min_turns"):
        return checks.whole(int(value) if isinstance(value, str) and value.isdecimal() else value, name, 1, 50)
    if name == "fusion":
        is_named = isinstance(value, str)
        return checks.choice(value, Literal["ranker", "rrf"], name) if is_named else checks.share(value, name)
    return checks.labels(value, name) if name == "owners" else checks.label(value, name)
