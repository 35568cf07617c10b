"""A tenant's memories as lines of JSON, out and back in whole, and as Markdown to read."""

import json
from collections.abc import Generator, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from itertools import islice
from typing import Any

from stet.engine import intake, marks, vectors
from stet.engine.session import Session
from stet.engine.transaction import History, Snapshot, Transaction
from stet.engine.turns import Places, position, thread_name
from stet.errors import InvalidInputError
from stet.model import checks
from stet.model.encoding import Embedding
from stet.model.ledger import Project
from stet.model.plain import plain
from stet.model.queries import Selection
from stet.model.records import GLOBAL, STATE, Channel, Form, Link, Record, Relation, Status
from stet.model.results import Imported
from stet.rules import revision
from stet.search.packing import marks as marks_of
from stet.text.secrets import mask

FORMAT = {"format": "stet", "version": 1}
_BATCH = 512
_GIVEN = (
    "text", "key", "source", "conversation", "ref", "speaker", "tags", "subjects", "role", "kind", "provenance",
    "importance", "binding", "meta",
)  # fmt: skip


def as_json(session: Session) -> Generator[str, None, None]:
    """The header, each record with the states that it has had, then the links. What was erased is left out."""
    session.require_person("export the store")
    with session.read() as state:
        yield json.dumps(FORMAT)
        histories, ids = state.histories(), {}
        for record in state.reader.records(Selection()):
            ids[record.number] = record.id
            states = [{"known_at": at, **was} for at, was in histories.get(record.number, ())]
            fields = plain(record) | plain({"anchor": record.anchor, "states": states})
            kept = {name: value for name, value in fields.items() if value not in (None, [], {})}
            yield json.dumps({"memory": kept}, ensure_ascii=False)
        for tie in state.reader.links():
            if tie.source in ids and tie.target in ids:
                yield json.dumps({"link": plain(tie) | {"source": ids[tie.source], "target": ids[tie.target]}})


def as_markdown(session: Session) -> Generator[str, None, None]:
    session.require_person("export the store")
    with session.read() as state:
        yield "# Memories"
        heading = None
        for scope in (GLOBAL, *(project.number for project in state.reader.projects())):
            for record in state.reader.records(Selection(scopes=[scope])):
                title = " / ".join(
                    filter(None, (record.project or "Global", thread_name(record) if record.thread else None))
                )
                if title != heading:
                    yield f"\n## {_code(heading := title)}"
                labels = (record.form if record.form != "statement" else record.kind, *marks_of(record))
                named = (record.key, record.speaker, record.citation, *record.tags, record.id)
                cited = " ".join(_code(name) for name in named if name)
                yield f"\n**{record.at.astimezone():%Y-%m-%d %H:%M}** {', '.join(labels)} {cited}\n"
                yield from (f"    {line}" for line in record.text.splitlines())


def _code(label: str) -> str:
    return "`" + " ".join(label.replace("`", "'").split()) + "`"


@dataclass(frozen=True, slots=True)
class _Arrival:
    record: Record
    later: History


@dataclass(frozen=True, slots=True)
class _Tie:
    source: str
    relation: Relation
    target: str
    reason: str


def load(session: Session, lines: Iterable[str], *, dry_run: bool = False) -> Imported:
    """Ids are kept, so a second run adds nothing, and what was erased here stays erased."""
    session.require_person("import an export")
    items, places, stored, known = _parsed(lines), Places(), 0, 0
    while batch := list(islice(items, _BATCH)):
        arrivals = [(a, places.of(a.record)) for a in batch if isinstance(a, _Arrival)]
        with session.read() as state:
            head, held = state.head, _held(state, (arrival.record.id for arrival, _ in arrivals))
        fresh = [(arrival, place) for arrival, place in arrivals if arrival.record.id not in held]
        stored, known = stored + len(fresh), known + len(arrivals) - len(fresh)
        if dry_run:
            continue
        made, embedder = session.backend.models.embedder(head).embed([arrival.record for arrival, _ in fresh])
        with replace(session, channel="import").write() as tx:
            held = _held(tx, (arrival.record.id for arrival, _ in fresh))
            for (arrival, place), embedding in zip(fresh, vectors.admit(tx, embedder, made)[0], strict=True):
                if arrival.record.id not in held:
                    held[arrival.record.id] = _adopt(tx, arrival, place, embedding)
            _settle_keys(tx, list(held.values()))
            _tie(tx, [tie for tie in batch if isinstance(tie, _Tie)])
    return Imported(stored=stored, known=known)


def _held(state: Snapshot, ids: Iterable[str]) -> dict[str, Record]:
    return {record.id: record for record in state.select(ids=set(ids), scopes=None, statuses=None)}


def _adopt(tx: Transaction, arrival: _Arrival, place: tuple[object, ...] | None, embedding: Embedding | None) -> Record:
    record, scope = arrival.record, _scope(tx, arrival.record.project)
    name = thread_name(record) if record.form in ("turn", "passage") else None
    thread = (
        tx.thread_in(scope, f"{'file' if record.form == 'passage' else 'conversation'} {name}").number if name else 0
    )
    spot = position(tx.head.secret, place) if place and record.form == "turn" else None
    record = tx.adopt([(replace(record, scope=scope, thread=thread, position=spot), embedding)])[0]
    for known_at, state in arrival.later:
        record = tx.restate(record, known_at, **state)
    if record.form == "approval" and record.status == "current":  # no file can stand in for a person
        record = tx.restate(record, status="superseded", until=tx.now)
    return record


def _scope(tx: Transaction, name: str | None) -> int:
    if name is None:
        return GLOBAL
    rows = tx.reader.projects()
    if (number := next((row.number for row in rows if row.name == name), None)) is None:
        tx.put_projects([Project(number=(number := len(rows) + 1), name=name)])
    return number


def _settle_keys(tx: Transaction, records: list[Record]) -> None:
    """Where the store had its own value for a key, the one that was said later holds."""
    for record in (record for record in records if record.key and record.status == "current"):
        numbers = tx.index.labelled("key", record.key or "")
        rivals = tx.select(numbers=numbers, scopes=[record.scope], statuses=["current"])
        disputed = {n for tie in tx.reader.links(numbers.tolist(), "conflicts") for n in (tie.source, tie.target)}
        *olds, latest = sorted(rivals, key=lambda rival: (rival.at, rival.number))
        for old in olds:
            if old.number not in disputed and not revision.is_protected(old, latest):
                marks.retire(tx, old, latest, "it has the same key")


def _tie(tx: Transaction, ties: list[_Tie]) -> None:
    held = _held(tx, (id for tie in ties for id in (tie.source, tie.target)))
    present = set(tx.reader.links([record.number for record in held.values()]))
    for tie in (tie for tie in ties if tie.source in held and tie.target in held):
        if (link := Link(held[tie.source].number, tie.relation, held[tie.target].number, tie.reason)) not in present:
            tx.tie(link)


def _parsed(lines: Iterable[str]) -> Iterator[_Arrival | _Tie]:
    is_begun = False
    for number, line in enumerate(lines, 1):
        try:
            if not line.strip():
                continue
            data = json.loads(line)
            if is_begun:
                yield _arrival(data["memory"]) if "memory" in data else _tie_in(data["link"])
            elif not (is_begun := data == FORMAT):
                raise InvalidInputError("This is not an export that this Stet can read. Make one with `stet export`.")
        except InvalidInputError as error:
            raise InvalidInputError(f"Line {number}: {error}") from None
        except (ValueError, KeyError, TypeError, AttributeError, RecursionError) as error:
            raise InvalidInputError(f"Line {number} is not a line of an export ({error!r:.80}). Mend it.") from None
    if not is_begun:
        raise InvalidInputError("The file is empty. Make an export with `stet export`.")


def _arrival(data: Mapping[str, Any]) -> _Arrival:
    form = checks.choice(data["form"], Form, "form")
    times = {name: _time(data.get(name)) for name in ("at", "expires_at")}
    record = intake.draft(form, {name: data.get(name) for name in _GIVEN} | times, "library").record
    states = [(_time(state["known_at"]), _state(state)) for state in data.get("states", ())]
    anchor = {name: kind(data["anchor"][name]) for name, kind in _ANCHOR.items()} if data.get("anchor") else {}
    record = replace(
        record,
        id=checks.text(data["id"], "id", 64),
        text=checks.text(record.text),
        recorded_at=checks.moment(_time(data["recorded_at"]), "recorded_at"),
        channel=checks.choice(data["channel"], Channel, "channel"),
        project=checks.label(data["project"], "project") if data.get("project") else None,
        heading=mask(checks.text(data["heading"], "heading"))[0] if data.get("heading") else None,
        anchor=anchor,
        **(states[0][1] if states else _state(data)),
    )
    return _Arrival(record, [(checks.moment(at, "known_at"), state) for at, state in states[1:]])


_ANCHOR = {"path": str, "opening": str, "digest": str, "lines": int}


def _state(data: Mapping[str, Any]) -> dict[str, Any]:
    if (status := checks.choice(data["status"], Status, "status")) == "erased":
        raise InvalidInputError("An export holds no erased memory. Remove the line.")
    first, last = (checks.whole(n, "line number", 1, 2**31) for n in data["lines"]) if data.get("lines") else (0, 0)
    values = status, _time(data.get("until")), bool(data.get("pinned")), bool(data.get("closed"))
    return dict(zip(STATE, (*values, (first, last) if first else None), strict=True))


def _tie_in(data: Mapping[str, Any]) -> _Tie:
    source, target, reason = (checks.label(data[name] or "-", name) for name in ("source", "target", "reason"))
    return _Tie(source, checks.choice(data["relation"], Relation, "relation"), target, reason if data["reason"] else "")


def _time(text: str | None) -> Any:
    return None if text is None else checks.moment(datetime.fromisoformat(text), "time")
