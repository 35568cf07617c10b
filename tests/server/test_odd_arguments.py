"""Each field of each operation, given each kind of wrong value beside right ones. Only a `StetError` may come of it."""

from contextlib import suppress

import stet
from stet.remote import wire
from stet.server.dispatch import RequestContext, handler, perform
from stet.server.operations import OPERATIONS
from stet.server.served_store import ServedStore
from stet.server.tokens import Grant

ODD = [None, True, -1, 1e300, 10**30, "", "\0\ud800", "0001-01-01T00:00:00+23:00", [None], [[{}]], {"": {"a": []}}]


def variants(value, hint):
    """The value with one part of it made odd."""
    yield from ODD
    inner = next((part for part in wire.alternatives(hint) if wire.is_object(part)), None)
    if isinstance(value, list) and value and wire.container(hint) is list:
        yield from ([item] for item in variants(value[0], hint.__args__[0]) if isinstance(item, dict))
    elif isinstance(value, dict) and inner:
        for name, part in wire.hints(inner).items():
            yield from (value | {name: item} for item in variants(value.get(name), part))


def test_no_argument_breaks_the_server(location):
    with stet.open(location, embedder="none") as mem:
        request_context = RequestContext(Grant(tenant="default", role="owner"), "apollo")

        def ask(member, **body):
            return perform(ServedStore(mem), request_context, OPERATIONS[member], body)

        ask("remember", text="Staging is db-3", key="db")
        receipt = ask("erasure.apply", plan=ask("erasure.plan", ids=[ask("remember", text="Gone soon")["id"]]))
        sound = {
            "text": "Staging is db-7", "query": "db", "key_or_id": "db", "action": "ls", "rule": "rm*", "key": "k",
            "since": "2020-01-01T00:00:00Z", "name": "apollo", "new": "apollo", "into": "apollo", "enabled": True,
            "client": "c", "event": "e", "conversation": "c", "id": "x", "batch": "0" * 12, "containing": "nothing",
            "plan": ask("erasure.plan", containing="nothing"), "receipt": receipt, "head": receipt,
        }  # fmt: skip
        items = {"shelf.put": [{"key": "k", "value": 1, "turn": {"text": "t"}}]}
        for member, operation in OPERATIONS.items():
            takes = wire.hints(handler(operation))
            body = {name: value for name, value in sound.items() if name in takes}
            body |= {"items": items.get(member, [{"text": "A turn"}])} if "items" in takes else {}
            body |= {"ids": []} if "ids" in takes else {}
            for name, hint in takes.items():
                for odd in variants(body.get(name), hint):
                    with suppress(
                        stet.InvalidInputError, stet.NotFoundError, stet.NotPermittedError, stet.StalePlanError
                    ):
                        wire.encode(ask(member, **body | {name: odd}))
        assert mem.audit.verify().ok
