"""Taking in an export: whole into an empty store, and into any other without undoing what it has decided."""

import hashlib
import json
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

from stet.engine import arrivals, marks, vectors
from stet.engine.arrivals import Arrival, Tie
from stet.engine.batches import is_undone
from stet.engine.receive import Tally
from stet.engine.scope import resolve
from stet.engine.session import Session
from stet.engine.transaction import Snapshot, Transaction
from stet.engine.turns import Places, position, thread_name
from stet.ingest.inputs import Input
from stet.ingest.items import Fault
from stet.ingest.json_rows import json_rows
from stet.model.encoding import Embedding
from stet.model.ledger import Project
from stet.model.queries import RECALLED
from stet.model.reasons import Skip
from stet.model.records import Link, Record
from stet.model.results import Imported
from stet.rules import revision
from stet.text.labels import same_key, same_words

_BATCH = 512
Place = tuple[object, ...] | None


def load(session: Session, file: Input, tally: Tally, *, dry_run: bool) -> None:
    """Ids are kept, so a second run adds nothing, or what a first one did not get to. What is erased stays so."""
    loading = _Loading(replace(session, place=None), _sound(file, tally))
    memories = (item for item in arrivals.parsed(json_rows(file)) if isinstance(item, Arrival))
    while batch := list(islice(memories, _BATCH)):
        loading.take(batch, dry_run=dry_run)
    if not dry_run:
        loading.finish()
    tally.add(Imported(stored=len(loading.fresh), known=len(loading.ids - loading.fresh), masked=(*loading.masked,)))


def _sound(file: Input, tally: Tally) -> Iterator[Arrival | Tie | Project]:
    """What can be read of it. The rest is reported."""
    is_whole = True
    for item in arrivals.parsed(json_rows(file)):
        if isinstance(item, Fault):
            tally.problem(item.reason, file.name, item.line)
            is_whole = False
        else:
            yield item
    tally.skipped.update([] if is_whole else [Skip.INCOMPLETE])


class _Loading:
    def __init__(self, session: Session, items: Iterable[Arrival | Tie | Project]) -> None:
        """Reads the whole file first, since a project's line and a link may stand anywhere in it."""
        self._session, self._places = session, Places()
        self.ids, self.fresh, self.masked = set[str](), set[str](), dict[str, None]()
        self._ties: list[Tie] = []
        self._projects: list[Project] = []
        self._in_use: set[str | None] = set()
        self._twins: dict[str, str] = {}
        """For an id in the file, that of the store's own record of the same thing."""
        for item in items:
            if isinstance(item, Arrival):
                self.ids.add(item.record.id)
                self._in_use.add(item.record.project)
                self.masked |= dict.fromkeys(item.masked)
            elif isinstance(item, Tie):
                self._ties.append(item)
            elif item not in self._projects:
                self._projects.append(item)
        self._ours = set(self.ids)
        with session.read() as state:
            self._has_own = state.head.size > 0
            histories = state.histories().items()
        self._once_retired = {n for n, history in histories if any(was["status"] != "current" for _, was in history)}

    def take(self, batch: list[Arrival], *, dry_run: bool) -> None:
        placed = [(a, self._places.of(a.record) if a.record.form == "turn" else None) for a in batch]
        with self._session.read() as state:
            head, held = state.head, self._held(state, (arrival.record.id for arrival in batch))
            fresh = [(a, place) for a, place in placed if a.record.id not in held and not self._twin(state, a, place)]
        self.fresh |= {arrival.record.id for arrival, _ in fresh}
        if dry_run:
            return
        made, embedder = self._session.backend.models.embedder(head).embed([arrival.record for arrival, _ in fresh])
        with self._session.write() as tx:
            held = self._held(tx, (arrival.record.id for arrival in batch))
            for arrival in (arrival for arrival in batch if arrival.record.id in held):
                self._follow(tx, held[arrival.record.id], arrival.latest)
            for (arrival, place), embedding in zip(fresh, vectors.admit(tx, embedder, made)[0], strict=True):
                if arrival.record.id not in held:
                    held[arrival.record.id] = self._adopt(tx, arrival, place, embedding)
            for id in (arrival.record.id for arrival, _ in fresh if self._has_own):
                self._settle_key(tx, held[id])

    def finish(self) -> None:
        """A link that was undone here is not made again."""
        with self._session.write() as tx:
            for name in dict.fromkeys(project.name for project in self._projects if project.name not in self._in_use):
                self._open(tx, name)
            held = self._held(tx, (id for tie in self._ties for id in (tie.source, tie.target)))
            known = {(link.source, link.relation, link.target) for link in tx.reader.links()} | set(_untied(tx))
            for tie in (tie for tie in self._ties if tie.source in held and tie.target in held):
                ends = held[tie.source].number, tie.relation, held[tie.target].number
                if ends not in known and ends[0] != ends[2]:
                    tx.tie(Link(*ends, tie.reason))
                    known.add(ends)
                    if tie.relation == "replaces" and tie.target not in self.ids:  # the line that says so is lost
                        old, new = held[tie.target], held[tie.source]
                        status = "superseded" if old.form == new.form != "turn" else "outdated"
                        self._follow(tx, old, old._replace(status=status, until=max(old.at, new.at)))

    def _held(self, state: Snapshot, ids: Iterable[str]) -> dict[str, Record]:
        ours = {id: self._twins.get(id, id) for id in ids}
        found = {record.id: record for record in state.select(ids=set(ours.values()), scopes=None, statuses=None)}
        held = {id: found[own] for id, own in ours.items() if own in found}
        # An import that was undone has used up its ids, so the same memories come in under the next ones.
        spent = {id: hashlib.sha256(old.id.encode()).hexdigest()[:12] for id, old in held.items() if is_undone(old)}
        self._twins |= spent
        self._ours |= {*spent.values()}
        return {id: old for id, old in held.items() if id not in spent} | (self._held(state, spent) if spent else {})

    def _twin(self, state: Snapshot, arrival: Arrival, place: Place) -> bool:
        """Whether the store has the same thing under another id, or has erased or corrected it."""
        if not self._has_own:
            return False
        state.scope = resolve(arrival.record.project, state.reader.projects())
        for twin in (twin for twin in _like(state, arrival.latest, place) if twin.id not in self._ours):
            self._twins[arrival.record.id] = twin.id
            return True
        return False

    def _follow(self, tx: Transaction, ours: Record, theirs: Record) -> None:
        """A newer export may retire or close a memory, and never brings one back. A rule is only a person's to end."""
        if ours.form in RECALLED and ours.status == "current" and ours.number not in self._once_retired:
            tx.restate(ours, status=theirs.status, until=theirs.until, closed=ours.closed or theirs.closed)

    def _open(self, tx: Transaction, name: str | None) -> None:
        """A project that the store has keeps its own paths and switch."""
        if name is not None and all(row.name != name for row in tx.reader.projects()):
            rows = [project for project in self._projects if project.name == name] or [Project(number=0, name=name)]
            tx.put_projects([replace(row, number=n) for n, row in enumerate(rows, len(tx.reader.projects()) + 1)])
        tx.scope = resolve(name, tx.reader.projects())

    def _adopt(self, tx: Transaction, arrival: Arrival, place: Place, embedding: Embedding | None) -> Record:
        record = arrival.record
        if record.project != tx.scope.name:
            self._open(tx, record.project)
        thread = tx.thread(name).number if (name := _thread_of(record)) else 0
        fields = {"scope": tx.home(), "thread": thread, "position": _position(tx, record, place)}
        record = tx.adopt([(record, embedding)], id=self._twins.get(record.id, record.id), **fields)[0]
        for known_at, state in arrival.later:
            record = tx.restate(record, known_at, **state)
        if record.form == "approval" and record.status != "superseded":  # no file can stand in for a person
            record = tx.restate(record, status="superseded", until=tx.now)
        return record

    def _settle_key(self, tx: Transaction, record: Record) -> None:
        """Where the store had its own value for a key, the one that was said later holds."""
        if not record.key or record.status != "current":
            return
        tx.scope = resolve(record.project, tx.reader.projects())
        for rival in tx.select(numbers=tx.index.labelled("key", record.key), scopes=tx.scope.own, statuses=["current"]):
            old, new = sorted((rival, record), key=lambda version: (version.at, version.number))
            if rival.id not in self._ours and not revision.is_protected(old, new):
                marks.retire(tx, old, new, "it has the same key")


def _like(state: Snapshot, record: Record, place: Place) -> list[Record]:
    """Records of this scope that a second store may have made of the same source or words, the latest first."""
    anywhere = {"scopes": state.scope.own, "statuses": None, "newest_first": True}
    if place:
        found = state.select(positions=[_position(state, record, place)], **anywhere)
        return [old for old in found if old.text in ("", record.text)]
    if record.status == "superseded":
        return []
    if record.form == "passage" and (thread := state.known_thread(_thread_of(record) or "")):
        found = state.select(thread=thread.number, **anywhere)
        return [old for old in found if old.text == record.text or (not old.text and old.lines == record.lines)]
    found = state.select(numbers=state.index.labelled("wording", record.text), forms=["statement"], **anywhere)
    return [old for old in found if record.form == "statement" and _wording(old) == _wording(record)]


def _wording(record: Record) -> tuple[object, ...]:
    return same_words(record.text), same_key(record.key or ""), record.binding


def _thread_of(record: Record) -> str | None:
    sort = {"turn": "conversation", "passage": "file"}.get(record.form)
    return f"{sort} {name}" if sort and (name := thread_name(record)) else None


def _position(state: Snapshot, record: Record, place: Place) -> int | None:
    if record.form == "passage":
        return len(record.text)
    return position(state.head.secret, place) if place else None


def _untied(state: Snapshot) -> Iterator[tuple[int | None, str, int]]:
    for entry in state.reader.entries(ops=["unlink"]):
        link = json.loads(entry.data)
        yield entry.number, link["relation"], link["target"]
