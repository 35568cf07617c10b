"""Adds Stet's entries to a client's settings file, recognises them there, and removes them again."""

import shlex
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from stet.clients.formats import Document, Keys
from stet.clients.launch import CALL, MARK, Launch, bare_line, hook_arguments, is_program, is_windows, safe_line
from stet.errors import InvalidInputError
from stet.hooks.events import EVENTS, HookEvent


class Part(ABC):
    """Something that Stet adds to a settings file: a server, hooks, a plugin or a provider."""

    label: ClassVar[str]

    @abstractmethod
    def is_in(self, document: Document) -> bool:
        """Return whether the document has Stet's entry."""

    @abstractmethod
    def add(self, document: Document, launch: Launch, *, force: bool) -> str | None:
        """Add or update Stet's entry. Return a note for the user if it displaced something."""

    @abstractmethod
    def remove(self, document: Document, original: Document) -> None:
        """Remove Stet's entry, and put back what it displaced in `original`, the file as it was without Stet."""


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
    """The entry that makes a client start Stet's MCP server."""

    label = "MCP server"
    extra: Mapping[str, Any] = field(default_factory=dict)
    is_one_array: bool = False
    """The command holds its arguments, and `env` is spelled out."""
    forwards: str | None = None
    """The key that lists the variables to pass on by name."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """Added to its environment, for the client to fill in."""
    is_run_by_cmd: bool = False
    """On Windows the client joins the words for cmd.exe, and quotes none."""

    def command(self, document: Document) -> tuple[list[str], dict[str, str]]:
        """Return the command and the environment that the client would start. Both are empty if there is no entry."""
        entry = document.get(self.keys)
        if isinstance(entry, dict) and isinstance(entry.get("transport"), dict):  # as Cline writes it back
            entry = entry["transport"]
        try:
            words = entry["command"] if self.is_one_array else [entry["command"], *entry["args"]]
            if self.is_run_by_cmd:
                words = [str(word).strip('"') for word in words]
            return list(words), dict(entry.get(self._env) or {})
        except (TypeError, KeyError, ValueError):
            return [], {}

    def is_in(self, document: Document) -> bool:
        """Return whether the entry starts `stet mcp`, and has the mark that `stet init` writes."""
        words, environment = self.command(document)
        return MARK in environment and "mcp" in words and is_program(words[0], "stet")

    def add(self, document: Document, launch: Launch, *, force: bool) -> str | None:
        """Write the entry, keeping what the user added to it. Someone else's is replaced only with `force`."""
        entry = document.get(self.keys)
        words, environment = self.command(document)
        note = None
        if not self.is_in(document) and (words, environment) != (launch.server, {}):
            note = None if entry is None else self._displace(document, "a `stet` server", force)
            entry, environment = {}, {}
        program, *arguments = map(_quoted_for_cmd, launch.server) if self.is_run_by_cmd else launch.server
        ours: dict[str, Any] = (
            {"command": launch.server} if self.is_one_array else {"command": program, "args": arguments}
        )
        # What the user added to the entry stays. The home must not, or the server and the hooks would part ways.
        ours[self._env] = {name: v for name, v in environment.items() if name != "STET_HOME"} | launch.environment
        ours[self._env] |= self.variables
        if self.forwards and launch.secrets:
            ours[self.forwards] = sorted({*entry.get(self.forwards, ()), *launch.secrets})
        document.put(self.keys, {**self.extra, **{k: v for k, v in entry.items() if k != "transport"}, **ours})
        return note

    @property
    def _env(self) -> str:
        return "environment" if self.is_one_array else "env"


@dataclass(frozen=True)
class Provider(_Entry):
    """The setting that makes Stet the memory provider of Hermes."""

    label = "memory provider"

    def is_in(self, document: Document) -> bool:
        """Return whether Stet is the memory provider."""
        return bool(document.get(self.keys) == "stet")

    def add(self, document: Document, launch: Launch, *, force: bool) -> str | None:
        """Make Stet the memory provider, and return a note if that replaces another."""
        other = None if self.is_in(document) else document.get(self.keys)
        document.put(self.keys, "stet")
        return self._displace(document, f"the memory provider {other}", force=True) if other else None


@dataclass(frozen=True)
class PluginFile(_Entry):
    """One file of a plugin, which Stet writes whole."""

    label = "plugin"
    name: str
    texts: Callable[[Launch], Mapping[str, str]]
    """Gives the plugin's files, by name."""

    def is_in(self, document: Document) -> bool:
        """Return whether the file is Stet's."""
        return "Stet" in (document.get(self.keys) or "")

    def add(self, document: Document, launch: Launch, *, force: bool) -> str | None:
        """Write the file. Someone else's is replaced only with `force`."""
        is_free = document.is_blank or self.is_in(document)
        note = None if is_free else self._displace(document, "a `stet` plugin", force)
        document.put(self.keys, self.texts(launch)[self.name])
        return note


@dataclass(frozen=True)
class PluginPermit(Part):
    """The settings that let OpenClaw load the plugin, and show it the conversation."""

    label = "plugin's permit"
    _ENTRY: ClassVar[Keys] = ("plugins", "entries", "stet")
    _ALLOWED: ClassVar[Keys] = ("plugins", "allow")

    def is_in(self, document: Document) -> bool:
        """Return whether the settings have an entry for the plugin."""
        return document.get(self._ENTRY) is not None

    def add(self, document: Document, launch: Launch, *, force: bool) -> None:
        """Enable the plugin, let it see the conversation, and add it to any list of allowed plugins."""
        document.put((*self._ENTRY, "enabled"), True)
        document.put((*self._ENTRY, "hooks", "allowConversationAccess"), True)
        allowed = document.get(self._ALLOWED)
        if document.get((*self._ALLOWED, 0)) and "stet" not in allowed:
            document.put((*self._ALLOWED, len(allowed)), "stet")

    def remove(self, document: Document, original: Document) -> None:
        """Remove the plugin's entry, and its name from the list of allowed plugins unless that would be left empty."""
        if self.is_in(document):
            _drop(document, self._ENTRY, original)
        allowed = document.get(self._ALLOWED)
        if isinstance(allowed, list) and "stet" in allowed and len(allowed) > 1:  # an empty list would allow all
            document.drop((*self._ALLOWED, allowed.index("stet")))


@dataclass(frozen=True)
class Hooks(Part):
    """The entries that make a client run `stet-hook` at each of its events."""

    label = "hooks"
    client: str
    is_flat: bool = False
    """Hooks stand in an event's list without groups around them, and the file states its version."""
    ticks_a_second: int = 1

    def commands(self, document: Document) -> dict[str, str | tuple[str, ...]]:
        """Return what each event runs: a line for a shell, or the words of a hook that needs none."""
        hooks = {str(keys[1]): _hooks_in(document.get(keys))[0] for keys in self.places(document)}
        return {
            name: tuple(_words_of(hook)) if "args" in hook else bare_line(hook["command"])
            for name, hook in hooks.items()
        }

    def is_in(self, document: Document) -> bool:
        """Return whether any event runs `stet-hook`."""
        return any(self.places(document))

    def add(self, document: Document, launch: Launch, *, force: bool) -> None:
        """Give each of the client's events one hook of Stet's, and remove any others of Stet's."""
        wanted = {event.name: self._group(event, launch) for event in EVENTS[self.client]}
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
        """Remove every hook of Stet's, with the containers that were made only for them."""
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
                if not is_windows() and "args" not in hook and bare_line(hook["command"]) == hook["command"]:
                    document.put((*at, "command"), safe_line(self.client, hook["command"]))
            wanted = matchers.get(str(keys[1]))
            if wanted and group.get("matcher") == wanted.replace("|PowerShell", ""):
                document.put((*keys, "matcher"), wanted)
        wired = {keys[1]: keys for keys in self.places(document) if len(keys) == 3}
        if self.client == "claude-code" and "SessionStart" in wired and "SubagentStart" not in self.commands(document):
            place = len(document.get(("hooks", "SubagentStart")) or ())
            document.put(("hooks", "SubagentStart", place), {"hooks": _hooks_in(document.get(wired["SessionStart"]))})

    def _group(self, event: HookEvent, launch: Launch) -> dict[str, Any]:
        """Return the entry for one event, in this client's layout."""
        hook: dict[str, Any] = {} if self.client == "cursor" else {"type": "command"}
        if is_windows() and self.client == "claude-code":  # its shell there is Git Bash or PowerShell, so use neither
            program, *arguments = launch.hook_words(self.client)
            hook |= {"command": program, "args": arguments}
        else:
            hook["command"] = launch.hook(self.client)
        hook["timeout"] = event.timeout * self.ticks_a_second
        matcher = {"matcher": event.matcher} if event.matcher else {}
        return hook | matcher if self.is_flat else {**matcher, "hooks": [hook]}

    def places(self, document: Document) -> Iterator[Keys]:
        """Yield the keys of each group that is Stet's alone, and of each hook of Stet's in a group that it shares."""
        events = document.get(("hooks",))
        if not isinstance(events, dict):
            return
        for name, groups in events.items():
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


def _words_of(hook: Any) -> list[str]:
    if "args" in hook:
        return [hook["command"], *map(str, hook["args"])]
    return shlex.split(bare_line(hook["command"]).removeprefix(CALL))


def _quoted_for_cmd(word: str) -> str:
    return f'"{word}"' if is_windows() and any(mark in word for mark in " &()^,;=<>|") else word


def _is_ours(hook: Any) -> bool:
    """Return whether a hook only runs `stet-hook`. A line that does more is the user's own."""
    try:
        _client, *options = hook_arguments(_words_of(hook))
    except (TypeError, KeyError, ValueError, AttributeError):
        return False
    return all(word.startswith("--") for word in options[::2])


def _drop(document: Document, keys: Keys, original: Document) -> None:
    """Remove a value, along with any container that was made only to hold it."""
    document.drop(keys)
    if len(keys) > 1 and not document.get(keys[:-1]) and original.get(keys[:-1]) is None:
        _drop(document, keys[:-1], original)
