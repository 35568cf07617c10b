"""Runs the operations of a `Memory` on a server. Most are sent as they are, and a few have an override here."""

import inspect
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from datetime import datetime
from functools import partial
from typing import Any, Protocol

from stet.engine.scopes.scope import ProjectRef
from stet.engine.sources import source_checks, source_files
from stet.engine.write import drafting, turn_writer
from stet.errors import InvalidInputError, NotPermittedError
from stet.facades.operations import DECLARED, Facade, Operation
from stet.ingest.readers import shared_statements
from stet.ingest.repository import Repository
from stet.model import checks
from stet.model.batching import batched
from stet.model.governance import ErasurePlan
from stet.model.items import anchor_of
from stet.model.records import Channel
from stet.remote import wire
from stet.remote.connection import Claims, ServerConnection
from stet.rules.access import DEFAULT_TENANT, PERSON_CHANNELS, Caller

Arguments = dict[str, Any]
_MOST_TURNS, _MOST_BYTES = 2048, 2_000_000  # in one request, which the server commits as one transaction
_FOR_THE_SPOOL = 3.0  # seconds


class Transport(Protocol):
    """Carries operations to a store."""

    @property
    def url(self) -> str:
        """Return the server's address, to show to users."""

    def call(self, operation: Operation, arguments: Mapping[str, Any], claims: Claims) -> Any:
        """Send an operation, and return the reply as JSON."""

    def close(self) -> None:
        """Release any connections."""


class Client:
    """What a `Memory` holds in place of a session, if its store is on a server."""

    def __init__(self, transport: Transport, claims: Claims) -> None:
        self.transport, self.claims = transport, claims

    def for_tenant(self, tenant: str) -> "Client":
        """Return a client on the same connection that claims another tenant."""
        return Client(self.transport, replace(self.claims, tenant=tenant))

    def for_project(self, project_ref: ProjectRef) -> "Client":
        """Return a client on the same connection that works in another project."""
        return Client(self.transport, replace(self.claims, project_ref=project_ref))

    def for_channel(self, channel: Channel) -> "Client":
        """Return a client on the same connection that claims another channel."""
        return Client(self.transport, replace(self.claims, channel=channel))

    def close(self) -> None:
        """Close the connection, also for every client that shares it."""
        self.transport.close()

    def send(self, member: str, arguments: Arguments) -> Any:
        """Return the server's reply as JSON. The time and the checkout are added, which the server cannot see."""
        operation, project_ref = DECLARED[member], self.claims.project_ref
        takes = wire.hints(operation.function)
        if "now" in takes and arguments.get("now") is None:
            arguments["now"] = datetime.now()
        if "environment" in takes and isinstance(project_ref, Repository):
            given = arguments.get("environment")
            if given is None:
                given = {}
            if isinstance(given, Mapping):
                arguments["environment"] = source_checks.seen_in(project_ref) | dict(given)
        arguments.pop("progress", None)
        return self.transport.call(operation, arguments, self.claims)

    def run(self, member: str, arguments: Arguments) -> Any:
        """Return an operation's result, from its override if it has one."""
        if member in _CLIENT_OVERRIDES:
            return _CLIENT_OVERRIDES[member](self, **arguments)
        if not DECLARED[member].is_served:
            advice = "Use `stet import`, or run it there." if member.startswith("sources.") else "Run it there."
            raise NotPermittedError(f"`{member}` needs files beside the store, which is on a server. {advice}")
        return self.ask(member, arguments)

    def ask(self, member: str, arguments: Arguments) -> Any:
        """Return the server's reply, as the type that the operation returns."""
        return wire.result_of(self.send(member, arguments), wire.returned_by(DECLARED[member].function))


def _state(member: str, client: Client, /, **arguments: Any) -> Any:
    """Send `remember` or `capture`, after checking its details here, since in JSON a time and a string look alike."""
    own = inspect.signature(DECLARED[member].function).parameters.keys() - {"text", "details"}
    drafting.checked({name: value for name, value in arguments.items() if name not in own})
    return client.ask(member, arguments)


def _approve(client: Client, /, **arguments: Any) -> Any:
    """Send an approval, but refuse a `source` that is a local file.

    The server could not end the approval when that changes.
    """
    if (source := arguments.get("source")) is not None:
        draft = drafting.draft("approval", {"text": "-", "source": source}, "library").record
        if source_files.anchored(draft, Caller.local()).anchor:
            raise InvalidInputError("A server cannot hold an approval against a file of yours. Leave out `source`.")
    return client.ask("guard.approve", arguments)


def _quote(client: Client, /, **arguments: Any) -> Any:
    """Send `quote`, after a short wait for this machine's spool to empty.

    The prompt may still be there, unseen by the server.
    """
    if isinstance(client.transport, ServerConnection):
        from stet.engine.capture.spool import Spool

        spool, deadline = Spool(client.transport.url, None), time.monotonic() + _FOR_THE_SPOOL
        while spool.waiting() and time.monotonic() < deadline:
            time.sleep(0.02)
    return client.ask("review.quote", arguments)


def _share(client: Client, /, key_or_id: str) -> Any:
    """Write a shared statement into the caller's own checkout, or have the server do it if there is none."""
    project_ref = client.claims.project_ref
    if not isinstance(project_ref, Repository) or client.claims.channel not in PERSON_CHANNELS:
        return client.ask("review.share", {"key_or_id": key_or_id})
    reading = client.ask("review.read", {"key_or_id": key_or_id, "around": 0})
    return shared_statements.write(project_ref.workspace, reading.memory, reading.history)


def _put(client: Client, /, items: Any, **options: Any) -> Any:
    items = checks.several(items)
    for item in items:
        if isinstance(item, Mapping):
            anchor_of(item.get("key"), item.get("value"))
    return client.ask("shelf.put", {"items": items, **options})


def _add(client: Client, /, items: Any, **shared: Any) -> Any:
    checked = turn_writer.checked(items, shared)
    given = list(checked) if isinstance(items, Collection) else checked
    batches = batched(given, _MOST_TURNS, size=lambda turn: len(wire.encode(turn)), largest=_MOST_BYTES)
    return [write for batch in batches for write in client.ask("add", {"items": batch})]


def _plan(client: Client, /, **request: Any) -> ErasurePlan:
    """Return the server's erasure plan with the request attached, since the server keeps nothing of it."""
    reply = client.send("erasure.plan", request)
    plan: ErasurePlan = wire.typed(reply, ErasurePlan)
    return replace(plan, basis=reply["request"])


def _apply(client: Client, /, plan: Any, **options: Any) -> Any:
    if not isinstance(plan, ErasurePlan) or not isinstance(plan.basis, dict):
        raise InvalidInputError("That is not an erasure plan. Make one with `erasure.plan`.")
    shown = {name: [{"id": record.id} for record in getattr(plan, name)] for name in ("targets", "copies")}
    return client.ask("erasure.apply", {"plan": {"request": plan.basis, **shown}, **options})


def _status(client: Client, /) -> Any:
    return replace(client.ask("upkeep.status", {}), store=client.transport.url)


def _export(client: Client, /, out: Any, **options: Any) -> None:
    if not hasattr(out, "writelines"):
        raise InvalidInputError("`export` writes to an open text file, not to a path. Open the file first.")
    out.writelines([client.send("upkeep.export", options)[wire.RESULT]])


def _load(client: Client, /, **arguments: Any) -> Any:
    from stet.remote import importing

    return importing.load(partial(client.ask, "sources.load"), **arguments)


_CLIENT_OVERRIDES: dict[str, Callable[..., Any]] = {
    "remember": partial(_state, "remember"),
    "capture": partial(_state, "capture"),
    "add": _add,
    "review.quote": _quote,
    "review.share": _share,
    "guard.approve": _approve,
    "shelf.put": _put,
    "erasure.plan": _plan,
    "erasure.apply": _apply,
    "sources.load": _load,
    "sources.last_scan": lambda *_, **__: None,
    "upkeep.status": _status,
    "upkeep.export": _export,
    "upkeep.warm": lambda _: None,
}


def connect(url: str, token: str | None, tenant: str, project_ref: ProjectRef, channel: Channel) -> Client:
    """Return a client, without making a request. Unless a tenant is named, it is the token's."""
    claims = Claims(project_ref, channel, None if tenant == DEFAULT_TENANT else tenant)
    return Client(ServerConnection(url, token), claims)


def connection_of(mem: Facade) -> ServerConnection | None:
    """Return the connection to a memory's server, or `None` if the store is open in this process."""
    target = mem._target
    if isinstance(target, Client) and isinstance(target.transport, ServerConnection):
        return target.transport
    return None
