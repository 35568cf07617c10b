"""Importing Stet's own export: whole into an empty store, and into any other under the rules of every write."""

import hashlib
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from stet.engine.admin import regrading
from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot, Transaction
from stet.engine.erasure import tombstones
from stet.engine.erasure.tombstones import is_undone
from stet.engine.imports import export_reader
from stet.engine.imports.export_reader import ExportedLink, ExportedRecord
from stet.engine.imports.record_importer import ImportCounts
from stet.engine.scopes.scope import resolve
from stet.engine.sources import notes
from stet.engine.write import pipeline
from stet.engine.write.turn_writer import PositionKey, PositionKeys, position, thread_name
from stet.ingest.inputs import Input
from stet.ingest.readers.json_rows import json_rows
from stet.ingest.source_records import Fault
from stet.model.batching import batched
from stet.model.changes import Project
from stet.model.queries import RECALLED
from stet.model.reasons import Skip
from stet.model.records import Link, Record
from stet.search.indexing.segments import FULL
from stet.text.labels import same_key, same_words

_BATCH, _BATCH_CHARACTERS = 512, 1_000_000


def load(session: Session, file: Input, tally: ImportCounts, *, dry_run: bool) -> None:
    """Import an export. Ids are kept, so a second run adds only what a first one did not get to."""
    first_row = next(json_rows(file, longest=export_reader.LONGEST_LINE), None)
    importer = ExportImporter(session, _readable(file, tally), tally, dry_run=dry_run)
    items = export_reader.parsed(json_rows(file, longest=export_reader.LONGEST_LINE))
    is_ungraded = isinstance(first_row, tuple) and str(first_row[1].get("version")) == "1"
    importer.run((item for item in items if isinstance(item, ExportedRecord)), is_ungraded=is_ungraded)


def _readable(file: Input, tally: ImportCounts) -> Iterator[ExportedRecord | ExportedLink | Project]:
    """Yield what can be read of an export, and report the rest."""
    is_whole = True
    for item in export_reader.parsed(json_rows(file, longest=export_reader.LONGEST_LINE)):
        if isinstance(item, Fault):
            tally.problem(item.reason, file.name, item.line)
            is_whole = False
        else:
            yield item
    if not is_whole:
        tally.skipped[Skip.INCOMPLETE] += 1


class ExportImporter:
    """Takes in another store's records, links and projects.

    If the store holds nothing but records of this export, the export is restored as it stands. Otherwise it is merged:
    a statement that holds there is revised like any new one, and raw text is checked against corrected values.
    """

    def __init__(
        self,
        session: Session,
        items: Iterable[ExportedRecord | ExportedLink | Project],
        tally: ImportCounts,
        *,
        dry_run: bool,
    ):
        """Survey all of the export first, since a project's line and a link may stand anywhere in it."""
        self._session, self._tally, self._dry_run = replace(session, project_ref=None), tally, dry_run
        self._position_keys = PositionKeys()
        self._ids: set[str] = set()
        self._links: list[ExportedLink] = []
        self._projects: list[Project] = []
        self._in_use: set[str | None] = set()
        for item in items:
            self._survey(item)
        self._twins: dict[str, str] = {}
        """For an id in the export, that of the store's own record of the same thing."""
        self._ours = set(self._ids)
        """The ids that the export's records have, or will have, in the store."""
        self._numbers: set[int] = set()
        """The export's records in the store. What holds side by side there does so here."""
        self._counted: set[str] = set()
        with self._session.read() as state:
            self._size_before = state.head.size
            for ids in batched(self._ids if self._size_before else (), FULL):
                self._numbers |= {record.number for record in self._held(state, ids).values() if record.text}
            self._is_restore = len(self._numbers) == state.index.unerased().sum()
            self._once_retired = _once_retired(state)
            known = {project.name for project in state.reader.projects()}
        self._off_at_source = {p.name for p in self._projects if not p.enabled}
        """The projects that take the export's records although they are off, since it was the export that said so."""
        if not self._is_restore:
            self._off_at_source -= known

    def run(self, memories: Iterable[ExportedRecord], *, is_ungraded: bool) -> None:
        """Store the export's memories, a batch at a time, and then its links.

        `is_ungraded` says that it is from a release whose hooks stored their guesses as confirmed statements.
        """
        first = 0 if self._is_restore else self._size_before
        for batch in batched(memories, _BATCH, size=lambda one: len(one.record.text), largest=_BATCH_CHARACTERS):
            self._take(batch)

        def finish(batch: pipeline.Batch) -> None:
            self._finish(batch.tx)
            if is_ungraded and batch.tx.head.size > self._size_before:
                regrading.regrade(batch.tx, first)

        if not self._dry_run:
            pipeline.commit(self._session, [], finish, mark=False)

    def _survey(self, item: ExportedRecord | ExportedLink | Project) -> None:
        """Note one line of the export, before anything is stored."""
        if isinstance(item, ExportedRecord):
            self._ids.add(item.record.id)
            self._in_use.add(item.record.project)
            self._tally.masked |= dict.fromkeys(item.masked)
        elif isinstance(item, ExportedLink):
            self._links.append(item)
        elif item not in self._projects:
            self._projects.append(item)

    def _take(self, batch: list[ExportedRecord]) -> None:
        """Store one batch of the export's memories, or in a dry run only count them."""
        position_keys = {
            one.record.id: self._position_keys.of(one.record) for one in batch if one.record.form == "turn"
        }
        with self._session.read() as state:
            batch = self._allowed(state, batch)
            held = self._held(state, (one.record.id for one in batch))
            unheld = [one for one in batch if one.record.id not in held]
            fresh = [one for one in unheld if not self._has_twin(state, one, position_keys.get(one.record.id))]
            if self._dry_run:
                self._count(batch, self._held(state, (one.record.id for one in batch)), {o.record.id for o in fresh})
                return
        records = [one.record for one in fresh]
        position_key = partial(self._place, arrived=batch, position_keys=position_keys)
        done = pipeline.commit(self._session, records, position_key, mark=not self._is_restore, cap=False)
        self._tally.degraded = self._tally.degraded or done.degraded

    def _allowed(self, state: Snapshot, batch: list[ExportedRecord]) -> list[ExportedRecord]:
        """Return the memories whose projects are switched on, and count the others."""
        off = {project.name for project in state.reader.projects() if not project.enabled} - self._off_at_source
        allowed = [one for one in batch if one.record.project not in off]
        if len(allowed) < len(batch):
            self._tally.skipped[Skip.SWITCHED_OFF] += len(batch) - len(allowed)
        return allowed

    def _place(
        self, batch: pipeline.Batch, arrived: list[ExportedRecord], position_keys: dict[str, PositionKey]
    ) -> None:
        """Store the new memories of a batch, and retire the known ones that the export has retired."""
        tx, stored = batch.tx, set[str]()
        arrived = self._allowed(tx, arrived)
        held = self._held(tx, (one.record.id for one in arrived))
        for one in arrived:
            if one.record.id in held:
                self._follow(tx, held[one.record.id], one.latest)
        for one in arrived:
            if one.record.id not in held:
                record = held[one.record.id] = self._store(batch, one, position_keys.get(one.record.id))
                if record.id in self._ours:
                    stored.add(one.record.id)
                    self._numbers.add(record.number)
        self._count(arrived, held, stored)

    def _count(self, batch: list[ExportedRecord], held: dict[str, Record], stored: set[str]) -> None:
        """Count each memory of a batch once, as stored or as known."""
        for id in {one.record.id for one in batch} - self._counted:
            self._counted.add(id)
            if id in stored:
                self._tally.counts["stored"] += 1
            else:
                self._tally.known(is_erased=id in held and not held[id].text)

    def _store(self, batch: pipeline.Batch, arrival: ExportedRecord, position_key: PositionKey) -> Record:
        """Store a memory that is new here, and return the record that has its words."""
        tx, record = batch.tx, arrival.record
        if record.project != tx.scope.name:
            self._open(tx, record.project)
        own_id, embedding = self._twins.get(record.id, record.id), batch.embeddings.get(record.id)
        if not self._is_restore and record.form == "statement" and arrival.latest.status == "current":
            return self._revise(replace(batch, embeddings={own_id: embedding}), arrival, own_id)
        thread = _thread(tx, arrival.latest)
        fields = {"id": own_id, "scope": tx.home(), "thread": thread, "position": _position(tx, record, position_key)}
        (record,) = tx.adopt([(record, embedding)], **fields)
        for known_at, state in arrival.later:
            record = tx.set_state(record, known_at, **state)
        if record.form == "approval" and record.status != "superseded":  # no file can stand in for a person
            record = tx.set_state(record, status="superseded", until=tx.now)
        return record

    def _revise(self, batch: pipeline.Batch, arrival: ExportedRecord, own_id: str) -> Record:
        """Store a current statement as any new one is stored, and return the record that has its words."""
        arriving = arrival.latest._replace(id=own_id, position=_position(batch.tx, arrival.record, None))
        write, record = batch.revise(arriving, spared=self._numbers)
        assert record is not None  # only a selective write has none
        self._twins[arrival.record.id] = record.id
        if write.outcome == "replaced":
            self._tally.counts["retired"] += len(batch.tx.select(ids=write.related, statuses=["superseded"]))
        return record

    def _finish(self, tx: Transaction) -> None:
        """Add the projects that have no memories, and the links. A link that was undone here is not made again."""
        for name in dict.fromkeys(project.name for project in self._projects if project.name not in self._in_use):
            self._open(tx, name)
        switched_off = self._ids - self._counted
        held = self._held(tx, {id for link in self._links for id in (link.source, link.target)} - switched_off)
        known = {(link.source, link.relation, link.target) for link in tx.reader.links()} | set(_removed_links(tx))
        for link in (link for link in self._links if link.source in held and link.target in held):
            new, old = held[link.source], held[link.target]
            ends = new.number, link.relation, old.number
            if ends in known or new.number == old.number:
                continue
            tx.add_link(Link(*ends, link.reason))
            known.add(ends)
            if link.relation == "replaces" and link.target not in self._ids:  # the line that says so is lost
                status = "superseded" if old.form == new.form != "turn" else "outdated"
                self._follow(tx, old, old._replace(status=status, until=max(old.at, new.at)))

    def _held(self, state: Snapshot, ids: Iterable[str]) -> dict[str, Record]:
        """Return the store's record of each of these, by its id in the export."""
        ours = {id: self._twins.get(id, id) for id in ids}
        found = {record.id: record for record in state.select(ids=set(ours.values()), scopes=None, statuses=None)}
        held = {id: found[own] for id, own in ours.items() if own in found}
        # An import that was undone has used up its ids, so the same memories come in under the next ones.
        spent = {id: hashlib.sha256(old.id.encode()).hexdigest()[:12] for id, old in held.items() if is_undone(old)}
        self._twins |= spent
        self._ours |= {*spent.values()}
        return {id: old for id, old in held.items() if id not in spent} | (self._held(state, spent) if spent else {})

    def _has_twin(self, state: Snapshot, arrival: ExportedRecord, position_key: PositionKey) -> bool:
        """Tell whether the store has the same thing under another id, or has erased or corrected it."""
        if not self._size_before:
            return False
        state.scope = resolve(arrival.record.project, state.reader.projects())
        for twin in _like(state, arrival.latest, position_key):
            if twin.id not in self._ours:
                self._twins[arrival.record.id] = twin.id
                return True
        return False

    def _follow(self, tx: Transaction, ours: Record, theirs: Record) -> None:
        """Retire or close a memory as a newer export did. None is brought back, and only a person ends a rule."""
        if ours.form in RECALLED and ours.status == "current" and ours.number not in self._once_retired:
            tx.set_state(ours, status=theirs.status, until=theirs.until, closed=ours.closed or theirs.closed)

    def _open(self, tx: Transaction, name: str | None) -> None:
        """Write to that project from now on. One that the store has keeps its own paths and switch."""
        if name is not None and all(row.name != name for row in tx.reader.projects()):
            rows = [project for project in self._projects if project.name == name] or [Project(number=0, name=name)]
            tx.put_projects([replace(row, number=n) for n, row in enumerate(rows, len(tx.reader.projects()) + 1)])
        tx.scope = resolve(name, tx.reader.projects())


def _like(state: Snapshot, record: Record, position_key: PositionKey) -> list[Record]:
    """Return the records of this scope that a second store may have made of the same source or words, latest first."""
    anywhere = {"scopes": state.scope.own, "statuses": None, "newest_first": True}
    if position_key:
        found = state.select(positions=[_position(state, record, position_key)], **anywhere)
        return [
            old for old in found if old.text == record.text or (not old.text and tombstones.may_have_been(old, record))
        ]
    if record.status == "superseded":
        return []
    if record.form == "passage" and (thread := state.known_thread(_thread_name(record) or "")):
        found = state.select(thread=thread.number, **anywhere)
        return [
            old
            for old in found
            if old.text == record.text or (not old.text and tombstones.kept_length(old) == len(record.text))
        ]
    if record.form != "statement":
        return []
    found = state.select(numbers=state.index.labelled("wording", record.text), forms=["statement"], **anywhere)
    return [old for old in found if _wording(old) == _wording(record)]


def _wording(record: Record) -> tuple[object, ...]:
    """Return what two statements share if they are the same memory."""
    return same_words(record.text), same_key(record.key or ""), record.binding


def _thread(tx: Transaction, record: Record) -> int:
    """Return the number of a record's conversation or file. A note is followed again, and read at the next sync."""
    name = _thread_name(record)
    if name is None:
        return 0
    thread = tx.thread(name)
    if record.form == "passage" and record.status != "superseded" and thread.stamp != notes.STALE:
        tx.writer.put_thread(thread.digest, notes.STALE)
    return thread.number


def _thread_name(record: Record) -> str | None:
    """Return the name of a turn's conversation or a passage's file, or None for any other record."""
    sort, name = {"turn": "conversation", "passage": "file"}.get(record.form), thread_name(record)
    return f"{sort} {name}" if sort and name else None


def _position(state: Snapshot, record: Record, position_key: PositionKey) -> int | None:
    """Return a record's position as this store would have given it."""
    if record.form == "passage":
        return len(record.text)
    if record.form == "statement" and record.channel == "import" and record.ref:
        position_key = "statement", record.ref  # as its own import knew it
    return position(state.head.secret, position_key) if position_key else None


def _once_retired(state: Snapshot) -> set[int]:
    """Return the numbers of the records that have at some time not been current."""
    histories = state.histories().items()
    return {number for number, history in histories if any(was["status"] != "current" for _, was in history)}


def _removed_links(state: Snapshot) -> Iterator[tuple[int | None, str, int]]:
    """Yield the source, relation and target of each link that has ever been removed."""
    for entry in state.reader.entries(ops=["unlink"]):
        link = entry.details
        yield entry.number, link["relation"], link["target"]
