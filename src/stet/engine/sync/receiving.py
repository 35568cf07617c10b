"""Merging one file into the store. Nothing is judged again: state and links arrive as facts."""

from collections import Counter
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import partial
from typing import Any

from stet import encoders
from stet.engine.core.session import Session
from stet.engine.core.transaction import Transaction
from stet.engine.erasure import tombstones
from stet.engine.scopes import projects as stored_projects
from stet.engine.sync import entries, projects, registers
from stet.engine.sync import state as states
from stet.engine.sync.entries import Fields
from stet.engine.sync.registers import UNCHANGED, Registry
from stet.engine.sync.state import KnownFile
from stet.engine.write import pipeline
from stet.engine.write.turn_writer import position, thread_name
from stet.model.batching import batched
from stet.model.embedding import Embedding
from stet.model.queries import RECALLED
from stet.model.reasons import IN_THE_SAME_WORDS
from stet.model.records import GLOBAL, Link, Record
from stet.model.times import from_ticks, to_ticks
from stet.text.labels import same_words

CLOCK_SLACK = timedelta(minutes=10)
"""How far ahead another machine's clock may be for this store's to follow it."""
_TURNS_AT_ONCE = 128


@dataclass
class SyncCounts:
    """What the files of one sync did."""

    counts: Counter[str] = field(default_factory=Counter)
    degraded: str | None = None


def merge(session: Session, name: str, file: KnownFile, body: Fields, tally: SyncCounts) -> None:
    """Merge a file, and remember that it was merged.

    Its statements, links and erasures are committed together. Many new turns go ahead of them in short transactions,
    since a hook that reads in this process waits for each.
    """
    fresh, by_id = _new_records(session, body), {entry["id"]: entry for entry in body["records"]}
    vectors = _vectors(session, body, {record.id for record in fresh if record.text})
    turns = [record for record in fresh if record.form == "turn" and record.text]
    ahead = list(batched(turns, _TURNS_AT_ONCE))[:-1]
    for part in ahead:
        unlinked = [by_id[turn.id] | {"links": {}} for turn in part]
        _commit(session, unlinked, part, vectors, tally, then=lambda _: None)
    done = {turn.id for part in ahead for turn in part}
    rest = [record for record in fresh if record.id not in done]
    note_file = partial(states.note_file, name=name, file=file, entries=body["records"])
    _commit(session, body["records"], rest, vectors, tally, then=note_file)


def _commit(
    session: Session,
    arrived: list[Fields],
    fresh: list[Record],
    vectors: Mapping[str, Embedding | None],
    tally: SyncCounts,
    *,
    then: Callable[[Transaction], None],
) -> None:
    """Merge entries in one transaction. `fresh` are the records of those that are new here."""

    def place(batch: pipeline.Batch) -> None:
        """Merge the received entries into the store, erase copies of erased records, and save the sync state."""
        tx, state = batch.tx, states.load(batch.tx)
        registers.collect(tx, state)
        state.unreconciled = state.unreconciled or [tx.head.seq, tx.head.size]
        merger = _Merger(tx, arrived, tally.counts)
        copies = merger.run(fresh, batch.embeddings)
        state.must_scrub = state.must_scrub or merger.concerns_erasure
        state.collected = tx.head.seq  # what was received is not sent again, but the copies' erasure is news
        if copies:
            tx.erase(copies)
            tally.counts["erased"] += len(copies)
        merger.blank_erased_projects()
        states.save(tx, state)
        then(tx)

    recalled = [record for record in fresh if record.text and record.form in RECALLED]
    embedded = {record.id: vectors.get(record.id) for record in recalled}
    done = pipeline.commit(session, recalled, place, embedded=embedded, mark=False, judged=False)
    tally.degraded = tally.degraded or done.degraded


def _new_records(session: Session, body: Fields) -> list[Record]:
    """Return the file's records that this store lacks and takes, each in its project here."""
    with states.editing(session) as (tx, state):
        held = {r.id for r in tx.select(ids=[entry["id"] for entry in body["records"]], scopes=None, statuses=None)}
        lacking = [entry for entry in body["records"] if entry["id"] not in held]
        keys = dict.fromkeys(entry["project"] for entry in lacking if "project" in entry)
        rows = {key: projects.match(tx, state, body["projects"][key]) for key in keys}
        withheld = projects.withheld(tx, state)
    fresh = []
    for entry in lacking:
        record, row = entries.record_of(entry), rows.get(entry.get("project"))
        if row is None:
            fresh.append(record)
        elif row.number not in withheld:
            binding = dict(record.binding)
            if binding.get("repository") == body["projects"][entry["project"]]["name"]:
                binding["repository"] = row.name
            fresh.append(record._replace(scope=row.number, project=row.name, binding=binding))
    return fresh


def _vectors(session: Session, body: Fields, wanted: set[str]) -> dict[str, Embedding | None]:
    """Return the vectors that came with the file, if they are from the model that this store uses."""
    encoder = session.backend.models.embedder(session.head(), wait=True).encoder if wanted else None
    if encoder is None or not encoders.same_space(encoder.fingerprint, body["fingerprint"]):
        return {}
    return {entry["id"]: entries.embedding_of(entry) for entry in body["records"] if entry["id"] in wanted}


class _Merger:
    """Merges the entries of one file within one transaction."""

    def __init__(self, tx: Transaction, arrived: list[Fields], counts: Counter[str]) -> None:
        self._tx, self._counts, self._registry = tx, counts, Registry(tx)
        self._arrived = {entry["id"]: entry for entry in arrived}
        self._held = {record.id: record for record in tx.select(ids=self._arrived, scopes=None, statuses=None)}
        self._erased_projects: set[str] = set()
        self.concerns_erasure = False
        """Whether it brought an erasure, or holds the text of an erased record."""

    def run(self, fresh: list[Record], embeddings: Mapping[str, Embedding | None]) -> list[Record]:
        """Merge records, state, links and erasures. Return the records that must go with what is erased."""
        self._follow_clock()
        for id, record in self._held.items():
            if record.text and "erased" not in self._arrived[id]:
                self._merge_state(record)
        self._insert([record for record in fresh if record.id not in self._held], embeddings)
        self._merge_links()
        copies = self._erase()
        self._registry.save(self._tx)
        return copies

    def blank_erased_projects(self) -> None:
        """Remove the name of each project that another machine erased whole, unless it has memories left here."""
        tx = self._tx
        for name in self._erased_projects:
            is_its = tx.index.where(scopes=stored_projects.numbers_of(tx, name))
            if not (is_its & tx.index.unerased()).any():
                stored_projects.blank(tx, name)

    def _follow_clock(self) -> None:
        """Date what is written here from now on after what has arrived, though the other clock is a little ahead."""
        limit = to_ticks(datetime.now(UTC) + CLOCK_SLACK)
        times = [entry["recorded_at"] for entry in self._arrived.values() if entry["recorded_at"] <= limit]
        self._tx.now = max(self._tx.now, from_ticks(max(times, default=0)))

    def _merge_state(self, record: Record) -> None:
        """Give a stored record each state field that another machine changed more lately."""
        ours = self._registry.of(record.id).merged_with(record)
        theirs = entries.state_of(self._arrived[record.id])
        newer = {name: register for name, register in theirs.items() if registers.wins(register, ours[name])}
        if newer:
            self._registry.edit(record.id).state |= newer
            fields = registers.fields_of({name: value for name, (_, value) in (ours | newer).items()})
            if self._tx.set_state(record, **fields) != record:
                self._counts["updated"] += 1

    def _insert(self, fresh: list[Record], embeddings: Mapping[str, Embedding | None]) -> None:
        """Store the records that are new here, with their registers and their present state."""
        if not fresh:
            return
        tx, threads = self._tx, dict[tuple[int, str], int]()
        placed = [self._placed(record, threads) if record.text else record for record in fresh]
        for record in tx.adopt([(record, embeddings.get(record.id)) for record in placed]):
            self._held[record.id] = record
            if not record.text:
                continue
            self._counts["received"] += 1
            entry = self._arrived[record.id]
            if entry["state"] or "origin" in entry:
                kept = self._registry.edit(record.id)
                kept.state, kept.origin = entry["state"], entry.get("origin")
            timestamp, _ = entry["state"].get("status", [0, None])
            if timestamp:  # it held at first, and a query for what was known then must say so
                values = {name: value for name, (_, value) in entries.state_of(entry).items()}
                known_at = max(from_ticks(timestamp), record.recorded_at)
                tx.set_state(record, known_at, **registers.fields_of(values))

    def _placed(self, record: Record, threads: dict[tuple[int, str], int]) -> Record:
        """Return a new record with its first state, its conversation and its position in this store."""
        tx, entry = self._tx, self._arrived[record.id]
        values = {name: value for name, (_, value) in entries.state_of(entry).items()}
        if entry["state"].get("status", [0])[0]:
            values["status"] = UNCHANGED["status"]
        fields = registers.fields_of(values)
        name = thread_name(record) if record.form == "turn" else None
        if name:
            if (record.scope, name) not in threads:
                threads[record.scope, name] = self._thread(record, f"conversation {name}")
            fields["thread"] = threads[record.scope, name]
        position_key = entries.position_key_of(record, entry["rank"]) if "rank" in entry else None
        return record._replace(**fields, position=position(tx.head.secret, position_key) if position_key else None)

    def _thread(self, record: Record, name: str) -> int:
        """Return the number of a conversation, which may have begun in any checkout of the record's project."""
        tx = self._tx
        scopes = stored_projects.numbers_of(tx, record.project) if record.project else [GLOBAL]
        known = [thread for scope in scopes for thread in tx.reader.threads(tx.digest(scope, name))]
        return (known[0] if known else tx.thread_in(record.scope, name)).number

    def _merge_links(self) -> None:
        """Merge every arrived link that has both its ends in this store."""
        tx, held = self._tx, self._held
        targets = [held[id] for id, entry in self._arrived.items() if "links" in entry and id in held]
        standing = {(t.source, t.relation, t.target): t for t in tx.reader.links([r.number for r in targets])}
        for target in targets:
            for key, theirs in self._arrived[target.id]["links"].items():
                source_id, relation = key.split()
                if source_id in held:
                    ends = held[source_id].number, relation, target.number
                    self._merge_link(target.id, key, Link(*ends), standing.get(ends), theirs)

    def _merge_link(self, target: str, key: str, link: Link, standing: Link | None, theirs: list[Any]) -> None:
        """Add or remove one link, if the other machine's register for it wins."""
        ours = self._registry.of(target).links.get(key, [0, standing.reason] if standing else [-1, None])
        if not registers.wins(theirs, ours):
            return
        timestamp, reason = theirs
        if timestamp:
            self._registry.edit(target).links[key] = theirs
        if reason is None and standing:
            self._tx.remove_link(standing)
        elif reason is not None and (standing is None or standing.reason != reason):
            self._tx.add_link(Link(link.source, link.relation, link.target, reason))

    def _erase(self) -> list[Record]:
        """Erase what the other machine erased, and return the copies here that its erasure did not know of."""
        to_erase, gone = [], dict[int, Record]()
        for id, record in self._held.items():
            erasure = self._arrived[id].get("erased")
            if erasure and self._registry.of(id).spared is None:
                self._registry.edit(id).spared = erasure["spared"]
                self.concerns_erasure = True
            if erasure and record.text:
                to_erase.append(tombstones.as_undone(record) if erasure["undone"] else record)
                if erasure["with_project"] and record.project:
                    self._erased_projects.add(record.project)
            if (erasure or not record.text) and self._registry.of(id).spared is not None:
                gone[record.number] = record
                self.concerns_erasure = self.concerns_erasure or not erasure
        copies = self._unknown_copies(gone)
        if to_erase:
            self._tx.erase(to_erase)
            self._counts["erased"] += len(to_erase)
        return copies

    def _unknown_copies(self, gone: dict[int, Record]) -> list[Record]:
        """Return the records that carry the words of erased ones, and that their erasure did not know of."""
        tx, copies, frontier = self._tx, dict[int, Record](), gone
        spared = {id for record in gone.values() for id in self._registry.of(record.id).spared or ()}
        while frontier:
            links = tx.reader.links(frontier)
            ends = {end for link in links for end in (link.source, link.target)} - gone.keys() - copies.keys()
            others = {r.number: r for r in tx.select(numbers=ends, scopes=None) if r.form != "passage"}
            found = {}
            for link in links:
                erased = frontier.get(link.source) or frontier[link.target]
                other = others.get(link.other(erased.number))
                if other and self._is_unknown(other, erased, gone, spared) and _carries_words(link, erased, other):
                    found[other.number] = other
            copies |= found
            frontier = found
        return list(copies.values())

    def _is_unknown(self, other: Record, erased: Record, gone: dict[int, Record], spared: set[str]) -> bool:
        """Tell whether the erasure did not see a record. A copy that goes with it spares what any erasure here did."""
        if erased.number not in gone:
            return other.id not in spared
        return other.id not in (self._registry.of(erased.id).spared or ())


def _carries_words(link: Link, erased: Record, other: Record) -> bool:
    """Tell whether a record holds the words of the erased one that it is linked to."""
    if link.relation == "replaces":
        return link.reason in IN_THE_SAME_WORDS or same_words(other.text) == same_words(erased.text)
    return link.relation == "restores" or (link.relation in ("echoes", "derives") and link.target == erased.number)
