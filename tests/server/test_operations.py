"""The table of operations against the library, and the client's results against the library's own."""

import inspect
import io
import json
from dataclasses import is_dataclass
from datetime import UTC, datetime, timedelta, timezone
from typing import get_args

import jsonschema
import pytest
from hypothesis import given
from hypothesis import strategies as st

import stet
from stet.facades.operations import DECLARED
from stet.model.governance import Receipt, Verdict
from stet.model.records import Record
from stet.remote import wire
from stet.server import openapi
from stet.server.dispatch import handler
from stet.server.operations import OPERATIONS

MARCH = datetime(2025, 3, 1, 9, tzinfo=UTC)


def members(kind, prefix=""):
    for name in (name for name in dir(kind) if not name.startswith("_")):
        member = getattr(kind, name)
        yield from members(member, f"{name}.") if isinstance(member, type) else [prefix + name]


def test_every_member_is_a_declared_operation():
    assert sorted(members(stet.Memory)) == sorted([*DECLARED, "for_tenant", "for_project", "for_agent", "close"])
    assert len({operation.path for operation in OPERATIONS.values()}) == len(OPERATIONS)


def test_no_route_takes_a_path_and_an_adapter_takes_what_its_member_does():
    for operation in OPERATIONS.values():
        assert "Path" not in str(wire.hints(handler(operation)).values()), operation.member
        lost = wire.hints(operation.function).keys() - wire.hints(handler(operation)).keys()
        assert lost <= {"out", "progress", "changes"} or operation.member == "sources.load", operation.member


def test_a_reply_that_is_kept_for_retries_can_hold_no_content():
    def texts(hint):
        if hint in (Record, Verdict, Receipt, stet.Write):  # kept as an id, or made of ids and fixed phrases
            return []
        if is_dataclass(hint):
            return [f"{hint.__name__}.{name}" for name, part in wire.hints(hint).items() if texts(part)]
        return [hint] if hint is str else [text for part in get_args(hint) for text in texts(part)]

    kept = [wire.returned_by(handler(o)) for o in OPERATIONS.values() if o.writes and not o.resumes]
    assert [text for hint in kept for text in texts(hint)] == ["Undone.batch"]  # an id


def test_the_client_has_the_librarys_signatures(connect):
    remote = connect()
    assert isinstance(remote, stet.Memory)
    assert inspect.signature(type(remote).recall) == inspect.signature(stet.Memory.recall)
    assert remote.guard.approve.__doc__ == stet.Memory.guard.approve.__doc__
    with pytest.raises(TypeError):
        remote.recall()


def fill(mem):
    old = mem.remember("The staging database is db-3", key="staging-db", at=MARCH, tags={"ops"}, meta={"n": [1.5]})
    mem.remember("The staging database is db-7", key="staging-db", subjects=["ana"], derived_from=[old.id])
    mem.remember("I will send Ana the report", kind="commitment", key="report", expires_in=timedelta(days=1))
    mem.capture("We decided on Postgres for orders → 東京 ✅")
    mem.add(({"text": f"Turn {n} on staging", "at": MARCH, "speaker": "Ana"} for n in range(3)), conversation="c1")
    mem.guard.forbid("git push --force*")
    mem.guard.approve("drop table x", expires_in=timedelta(minutes=5), binding={"branch": "main"})
    mem.review.pin("staging-db")
    mem.review.log_injection([old.id], client="codex", event="prompt", conversation="c1")
    mem.shelf.put([{"key": "a/b", "value": {"n": 1}, "turn": {"text": "on the shelf", "at": MARCH}}])


NOW = datetime.now(timezone(timedelta(hours=9)))
READS = {
    "recall": lambda m: m.recall("staging database", explain=True, kind=("fact", "event"), since=MARCH, now=NOW),
    "context": lambda m: m.context("staging database", now=NOW),
    "history": lambda m: m.history("staging-db"),
    "review.read": lambda m: m.review.read("staging-db"),
    "review.conversations": lambda m: m.review.conversations(),
    "review.state": lambda m: m.review.state(),
    "review.changes": lambda m: m.review.changes(MARCH),
    "review.brief": lambda m: m.review.brief(),
    "review.commitments": lambda m: m.review.commitments(),
    "review.browse": lambda m: m.review.browse(),
    "review.summary": lambda m: m.review.summary(now=NOW),
    "review.injections": lambda m: m.review.injections(),
    "review.orient": lambda m: m.review.orient(),
    "erasure.plan": lambda m: m.erasure.plan(containing="db-3"),
    "audit.verify": lambda m: m.audit.verify(m.audit.head()),
    "audit.entries": lambda m: m.audit.entries(),
    "guard.rules": lambda m: m.guard.rules(),
    "guard.screen": lambda m: m.guard.screen("git push --force"),
    "guard.check": lambda m: m.guard.check("drop table x", environment={"branch": "main"}),
    "guard.applicability": lambda m: m.guard.applicability("staging-db"),
    "sources.check": lambda m: m.sources.check(),
    "projects.list": lambda m: m.projects.list(),
    "upkeep.policy": lambda m: m.upkeep.policy(expire_after={"event": timedelta(days=2)}),
    "upkeep.prune": lambda m: m.upkeep.prune(max_records=1, dry_run=True),
    "shelf.list": lambda m: m.shelf.list("a"),
}


def shape(value):
    """Its types, all the way down."""
    if is_dataclass(value):
        return type(value), {name: shape(getattr(value, name)) for name in wire.hints(type(value))}
    if isinstance(value, list | tuple):
        return type(value), [*map(shape, value)]
    return {name: shape(item) for name, item in value.items()} if isinstance(value, dict) else type(value)


def test_results_are_the_librarys_own_and_as_the_document_says(connect, db):
    fill(remote := connect())
    document = openapi.document()
    with stet.open(db, project="apollo", embedder="none") as local:
        for member, read in READS.items():
            theirs, ours = read(remote), read(local)
            assert ours and (stet.plain(theirs), shape(theirs)) == (stet.plain(ours), shape(ours)), member
            operation = OPERATIONS[member]
            schema = document["paths"][operation.route]["post"]["responses"]["200"]["content"]["application/json"]
            reply = wire.reply_of(ours, wire.returned_by(operation.function))
            if member != "erasure.plan":
                jsonschema.validate(reply, schema["schema"] | {"components": document["components"]})
        assert local.history("staging-db")[0].at == MARCH
        remote.upkeep.export(theirs := io.StringIO())
        local.upkeep.export(ours := io.StringIO())
        assert theirs.getvalue() == ours.getvalue()


def error_of(mistake, mem):
    with pytest.raises(stet.StetError) as raised:
        mistake(mem)
    return raised.type, str(raised.value)


def test_errors_are_the_librarys_own(connect, db):
    mistakes = [
        lambda m: m.remember(""),
        lambda m: m.remember(None),
        lambda m: m.remember("a\0b"),
        lambda m: m.remember("half \ud83d"),
        lambda m: m.remember("x", kind="rumour"),
        lambda m: m.remember("x", colour="red"),
        lambda m: m.remember("x", importance=float("nan")),
        lambda m: m.remember("x", expires_in=timedelta(0)),
        lambda m: m.remember("x", meta={"when": MARCH}),
        lambda m: m.capture("x", at="2025-03-01"),
        lambda m: m.shelf.put([{"key": "a", "value": MARCH}]),
        lambda m: m.add("text"),
        lambda m: m.add([{"text": "fine"}, {"text": "x", "at": "today"}]),
        lambda m: m.recall("x", limit=0),
        lambda m: m.history("nothing"),
        lambda m: m.erasure.plan(),
        lambda m: m.erasure.apply("everything"),
        lambda m: m.upkeep.export("out.jsonl"),
        lambda m: m.for_tenant(""),
    ]
    remote = connect()
    with stet.open(db, project="apollo", embedder="none") as local:
        for mistake in mistakes:
            assert error_of(mistake, remote) == error_of(mistake, local)
        assert local.audit.verify().records == 0


def test_a_long_list_of_turns_goes_in_parts(start, monkeypatch):
    monkeypatch.setattr("stet.remote.client._MOST_BYTES", 2000)
    server = start(max_body=2500)
    turns = [{"text": f"turn {n} " + "é" * 300} for n in range(9)]
    with stet.open(server.url, token=server.token) as remote:
        with pytest.raises(stet.InvalidInputError, match="Turn 10"):
            remote.add([*turns, {"text": ""}])
        assert [write.outcome for write in remote.add(turns, conversation="c")] == ["stored"] * len(turns)
        assert remote.add([]) == []


@given(st.datetimes(timezones=st.just(UTC)), st.timedeltas(timedelta(0), timedelta(days=999)), st.text())
def test_values_come_back_from_the_wire_as_they_were(moment, span, text):
    value = (moment, span, {text: [text]})
    assert wire.typed(json.loads(wire.encode(value)), tuple[datetime, timedelta, dict[str, list[str]]]) == value
