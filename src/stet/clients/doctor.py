"""Runs the checks of `stet doctor`. Their findings hold no memory, no secret and no name of the user's home."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache, partial
from pathlib import Path

import stet
from stet import config, display
from stet.clients import files, plugins, probes, wiring
from stet.clients.catalog import CLIENTS
from stet.clients.config_entries import Hooks, PluginFile, Provider, Server
from stet.clients.formats import Document
from stet.clients.launch import Launch, without_credentials
from stet.clients.wiring import Target
from stet.errors import NotFoundError, StetError
from stet.hooks.events import EVENTS
from stet.integrations.hermes import plugin
from stet.text.secrets import mask


@dataclass(frozen=True, slots=True)
class Check:
    """The result of one check."""

    name: str
    ok: bool
    detail: str
    """For a failure, the cause and then the remedy."""


def examine(open_store: Callable[[], "stet.Memory"], launch: Launch) -> Iterator[Check]:
    """Check the store, the model and every wired client, and yield each result.

    Outdated hooks are updated on the way.
    """
    store = _check("store", partial(_store, open_store, launch), launch)
    yield store
    if store.ok:
        yield _check("model and recall", partial(_recall, open_store), launch)
    for outcome in wiring.mend_hooks():
        detail = outcome.reason or f"the hooks in {outcome.files[0].path} were brought up to date; restart the client"
        yield Check(f"{outcome.client} wiring", outcome.state == "wired", _fit_to_paste(detail, launch))
    clients = _Clients(launch)
    trials = [trial for client in CLIENTS for target in wiring.known(client) for trial in clients.trials(target)]
    if not trials:
        yield Check("clients", True, "none is wired; `stet init` wires them")
    # Hermes needs no server, and the advice to install one would break its own MCP client.
    if store.ok and not any(name.endswith((Server.label, Provider.label)) for name, _ in trials):
        trials.append((Server.label, lambda: probes.server(launch.server, launch.environment, launch.secrets)))
    yield from (_check(name, trial, launch) for name, trial in trials)


def _check(name: str, trial: Callable[[], str], launch: Launch) -> Check:
    try:
        return Check(name, True, _fit_to_paste(trial(), launch))
    except StetError as error:
        return Check(name, False, _fit_to_paste(str(error), launch))


def _fit_to_paste(text: str, launch: Launch) -> str:
    """Return a finding without secrets or the home folder's name, so that it can go into a bug report."""
    for secret in filter(None, map(config.variable, launch.secrets)):
        text = re.sub(rf"(?<!\w){re.escape(secret)}(?!\w)", "[masked]", text)
    text = re.sub(rf"{re.escape(str(Path.home()))}(?![\w-])", "~", text)
    return mask(without_credentials(text))[0]


def _store(open_store: Callable[[], "stet.Memory"], launch: Launch) -> str:
    settings = config.load()
    location = launch.db or settings.store
    if "://" not in location and not Path(location).expanduser().exists():
        raise NotFoundError(f"There is no store at {location}. Run `stet init`.")
    with open_store() as mem:
        overview = mem.upkeep.status()
    return f"{overview.store} has {display.counted(sum(overview.memories.values()), 'memory', 'memories')} in view"


def _recall(open_store: Callable[[], "stet.Memory"]) -> str:
    with open_store() as mem:
        return probes.recall(mem)


class _Clients:
    """Tries out what is wired into clients. A command that several of them start is tried once."""

    def __init__(self, launch: Launch) -> None:
        self._served = cache(lambda words, variables: probes.server(words, dict(variables), launch.secrets))
        self._hooked = cache(probes.hook)

    def trials(self, target: Target) -> Iterator[tuple[str, Callable[[], str]]]:
        """Yield a name and a function to try for each of Stet's parts in a client's file."""
        try:
            document = target.document(files.read(target.path))
            present = [part for part in target.file.parts if part.is_in(document)]
        except StetError as error:
            if target.record():
                yield f"{target.client.name} settings", partial(_fail, str(error))
            return
        for part in target.file.parts:
            name = f"{target.client.name} {part.label}"
            if part not in present:
                if target.record():
                    yield name, partial(_fail, f"It has gone from {target.path}. {_remedy(target)}")
            elif isinstance(part, Server):
                yield name, partial(self._server, part, document)
            elif isinstance(part, Hooks):
                yield name, partial(self._hooks, part, document, target)
            elif isinstance(part, Provider):
                yield name, plugin.check
            elif isinstance(part, PluginFile) and (words := plugins.command_in(document.get(()))):
                yield name, partial(self._hooked, tuple(words))

    def _server(self, part: Server, document: Document) -> str:
        entry = document.get(part.keys)
        if entry.get("disabled") is True or entry.get("enabled") is False:
            raise StetError(f"It is switched off in {document.name}. Switch it on in the client.")
        words, environment = part.command(document)
        return self._served(tuple(map(str, words)), tuple((name, str(v)) for name, v in environment.items()))

    def _hooks(self, part: Hooks, document: Document, target: Target) -> str:
        commands = part.commands(document)
        if absent := [event.name for event in EVENTS[part.client] if event.name not in commands]:
            raise StetError(f"{target.path} has none for {', '.join(absent)}. {_remedy(target)}")
        if document.get(("disableAllHooks",)) is True or document.get(("hooksConfig", "enabled")) is False:
            raise StetError(f"All hooks are switched off in {target.path}. Switch them on there.")
        for command in commands.values():
            self._hooked(command)
        if part.client == "codex" and not _is_trusted(part, document, target):
            raise StetError(f"They answer, but are not approved. {target.client.note}")
        return f"the hook of each of {len(commands)} events answered"


def _is_trusted(part: Hooks, hooks: Document, target: Target) -> bool:
    """Return whether Codex has an approval on file for each hook.

    Only Codex can tell that one is for the hook as it is now.
    """
    file = target.client.files[0]
    settings = Target(target.client, file, file.path())
    approved = settings.document(files.read(settings.path))
    for _, event, group, *within in part.places(hooks):
        place = f"{re.sub('(?<=.)(?=[A-Z])', '_', str(event)).lower()}:{group}:{within[-1] if within else 0}"
        names = (f"{path}:{place}" for path in (target.path, target.path.resolve()))
        if not any(approved.get(("hooks", "state", name, "trusted_hash")) for name in names):
            return False
    return True


def _remedy(target: Target) -> str:
    return f"Run `stet init --client {target.client.name}` again, or `stet uninstall` for that client."


def _fail(message: str) -> str:
    raise StetError(message)
