"""What Stet puts into a client's file, how it knows its own, and how it takes that out again."""

import os
import shlex
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from stet.clients.formats import Document, Keys
from stet.clients.launch import MARK, Launch, bare_line, is_program, safe_line
from stet.errors import InvalidInputError
from stet.hooks.events import EVENTS, Event
from stet.integrations.hermes import plugin


class Part(ABC):
    label: ClassVar[str]

    @abstractmethod
    def is_in(self, document: Document) -> bool: ...

    @abstractmethod
    def add(self, document: Document, launch: Launch, *, force: bool) -> str | None:
        """Returns what the user should know about what it displaced."""

    @abstractmethod
    def remove(self, document: Document, original: Document) -> None:
        """`original` is the file as it was without Stet."""


@dataclass(frozen=True)
class _Entry(Part):
    """One value, which may have displaced another."""

    keys: Keys

    def remove(self, document: Document, original: Document) -> None:
        if not self.is_in(document):
            return
        if (displaced := original.get(self.keys)) is None:
            _drop(document, self.keys, original)
        else:
            document.put(self.keys, displaced)

    def _displace(self, document: Document, what: str, force: bool) -> str:
        if not force:
            raise InvalidInputError(f"{document.name} has {what} that `stet init` did not write. --force replaces it.")
        return f"This replaces {what} in {document.name}. `stet uninstall` puts it back."


@dataclass(frozen=True)
class Server(_Entry):
    label = "MCP server"
    extra: Mapping[str, Any] = field(default_factory=dict)
    is_one_array: bool = False
    """The command holds its arguments, and `env` is spelled out."""
    forwards: str | None = None
    """The key that lists the variables to pass on by name."""

    def command(self, document: Document) -> tuple[list[str], dict[str, str]]:
        """The words and the environment that the client would start."""
        entry = document.get(self.keys)
        if isinstance(entry, dict) and isinstance(entry.get("transport"), dict):  # as Cline writes it back
            entry = entry["transport"]
        try:
            words = entry["command"] if self.is_one_array else [entry["command"], *entry["args"]]
            return list(words), dict(entry.get(self._env) or {})
        except (TypeError, KeyError, ValueError):
            return [], {}

    def is_in(self, document: Document) -> bool:
        words, environment = self.command(document)
        return MARK in environment and "mcp" in words and is_program(words[0], "stet")

    def add(self, document: Document, launch: Launch, *, force: bool) -> str | None:
        entry, (words, environment), note = document.get(self.keys), self.command(document), None
        if not self.is_in(document) and (words, environment) != (launch.server, {}):
            note = None if entry is None else self._displace(document, "a `stet` server", force)
            entry, environment = {}, {}
        program, *arguments = launch.server
        ours: dict[str, Any] = (
            {"command": launch.server} if self.is_one_array else {"command": program, "args": arguments}
        )
        # What the user added to the entry stays. The home must not, or the server and the hooks would part ways.
        ours[self._env] = {name: v for name, v in environment.items() if name != "STET_HOME"} | launch.environment
        if self.forwards and launch.secrets:
            ours[self.forwards] = sorted({*entry.get(self.forwards, ()), *launch.secrets})
        document.put(self.keys, {**self.extra, **{k: v for k, v in entry.items() if k != "transport"}, **ours})
        return note

    @property
    def _env(self) -> str:
        return "environment" if self.is_one_array else "env"


@dataclass(frozen=True)
class Provider(_Entry):
    label = "memory provider"

    def is_in(self, document: Document) -> bool:
        return bool(document.get(self.keys) == "stet")

    def add(self, document: Document, launch: Launch, *, force: bool) -> str | None:
        other = None if self.is_in(document) else document.get(self.keys)
        document.put(self.keys, "stet")
        return self._displace(document, f"the memory provider {other}", force=True) if other else None


@dataclass(frozen=True)
class PluginFile(_Entry):
    label = "plugin"
    name: str

    def is_in(self, document: Document) -> bool:
        return "Stet" in (document.get(self.keys) or "")

    def add(self, document: Document, launch: Launch, *, force: bool) -> str | None:
        is_free = document.is_blank or self.is_in(document)
        note = None if is_free else self._displace(document, "a `stet` plugin", force)
        document.put(self.keys, plugin.files(launch.home, launch.db)[self.name])
        return note


@dataclass(frozen=True)
class Hooks(Part):
    label = "hooks"
    client: str
    is_flat: bool = False
    """Hooks stand in an event's list without groups around them, and the file states its version."""
    ticks_a_second: int = 1

    def commands(self, document: Document) -> dict[str, str]:
        """By event."""
        return {str(keys[1]): _hooks_in(document.get(keys))[0]["command"] for keys in self.places(document)}

    def is_in(self, document: Document) -> bool:
        return any(self.places(document))

    def add(self, document: Document, launch: Launch, *, force: bool) -> None:
        wanted = {event.name: self._group(event, launch.hook(self.client)) for event in EVENTS[self.client]}
        if self.is_flat and document.get(("version",)) is None:
            document.put(("version",), 1)
        # Codex files its trust in a hook under the hook's place in the list, so each keeps its place if it can.
        kept: dict[str | int, Keys] = {
            keys[1]: keys for keys in self.places(document) if keys[1] in wanted and len(keys) == 3
        }
        for name, keys in kept.items():
            document.put(keys, wanted[str(name)])
        for keys in reversed([keys for keys in self.places(document) if keys not in kept.values()]):
            _drop(document, keys, _NOTHING)
        for name in (name for name in wanted if name not in kept):
            document.get(("hooks", name, 0))  # refuses what is no list
            document.put(("hooks", name, len(document.get(("hooks", name)) or ())), wanted[name])

    def remove(self, document: Document, original: Document) -> None:
        found = list(self.places(document))
        for keys in reversed(found):
            _drop(document, keys, original)
        if found and self.is_flat and document.get(("hooks",)) is None and original.get(("version",)) is None:
            document.drop(("version",))

    def mend(self, document: Document) -> None:
        """Bring hooks that an earlier version wired up to date. Each keeps its program, its store and its place."""
        matchers = {event.name: event.matcher for event in EVENTS[self.client] if event.matcher}
        for keys in list(self.places(document)):
            group = document.get(keys)
            for place, hook in enumerate(_hooks_in(group)):
                at = keys if hook is group else (*keys, "hooks", place)
                if os.name != "nt" and bare_line(hook["command"]) == hook["command"]:
                    document.put((*at, "command"), safe_line(self.client, hook["command"]))
            wanted = matchers.get(str(keys[1]))
            if wanted and group.get("matcher") == wanted.replace("|PowerShell", ""):
                document.put((*keys, "matcher"), wanted)

    def _group(self, event: Event, command: str) -> dict[str, Any]:
        hook = {"command": command, "timeout": event.timeout * self.ticks_a_second}
        matcher = {"matcher": event.matcher} if event.matcher else {}
        return hook | matcher if self.is_flat else {**matcher, "hooks": [{"type": "command", **hook}]}

    def places(self, document: Document) -> Iterator[Keys]:
        """The way to each group that is Stet's alone, and to each hook of Stet's in a group that it shares."""
        events = document.get(("hooks",))
        for name, groups in events.items() if isinstance(events, dict) else ():
            for place, group in enumerate(groups if isinstance(groups, list) else ()):
                hooks = _hooks_in(group)
                ours = [index for index, hook in enumerate(hooks) if _is_ours(hook)]
                if ours and len(ours) == len(hooks):
                    yield "hooks", name, place
                else:
                    yield from (("hooks", name, place, "hooks", index) for index in ours)


_NOTHING = Document("", "JSON", b"")


def _hooks_in(group: object) -> list[Any]:
    return group["hooks"] if isinstance(group, dict) and isinstance(group.get("hooks"), list) else [group]


def _is_ours(hook: Any) -> bool:
    """A line that does more than run the hook is the user's own."""
    try:
        program, _, *options = shlex.split(bare_line(hook["command"]))
    except (TypeError, KeyError, ValueError, AttributeError):
        return False
    return is_program(program, "stet-hook") and all(word.startswith("--") for word in options[::2])


def _drop(document: Document, keys: Keys, original: Document) -> None:
    """Along with whatever was made only to hold it."""
    document.drop(keys)
    if len(keys) > 1 and not document.get(keys[:-1]) and original.get(keys[:-1]) is None:
        _drop(document, keys[:-1], original)
