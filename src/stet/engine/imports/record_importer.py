"""Storing what a reader found, in one project: turns as they are, and statements through revision, oldest first."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime

from stet.engine.capture import noticing
from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot, Transaction
from stet.engine.corrections import outdating
from stet.engine.erasure import erased_statements
from stet.engine.sources import source_files
from stet.engine.write import drafting, pipeline, turn_writer
from stet.engine.write.drafting import Draft
from stet.errors import InvalidInputError
from stet.ingest.inputs import parts_of_path
from stet.ingest.readers.rules import is_rule_file
from stet.ingest.source_records import SourceRecord
from stet.model import checks
from stet.model.batching import batched
from stet.model.reasons import Reason, Skip
from stet.model.records import Record
from stet.model.results import Imported
from stet.rules.corrections import revision
from stet.text.labels import same_key, same_words

MOST_PROBLEMS = 100
_TOGETHER = 64  # statements in one transaction, so that other writers do not wait long


@dataclass
class ImportCounts:
    """The running counts and problems of an import."""

    counts: Counter[str] = field(default_factory=Counter)
    formats: Counter[str] = field(default_factory=Counter)
    projects: Counter[str] = field(default_factory=Counter)
    skipped: Counter[str] = field(default_factory=Counter)
    masked: dict[str, None] = field(default_factory=dict)
    problems: list[str] = field(default_factory=list)
    degraded: str | None = None
    rehearsed: set[int] = field(default_factory=set)
    """In a dry run, hashes of what would have been stored by now."""
    statements: set[int] = field(default_factory=set)
    """The numbers of the import's statements, stored or known. Without a key, they never correct each other."""

    def stored(self, count: int, project: str | None) -> None:
        """Count memories that were stored in a project."""
        self.counts["stored"] += count
        self.projects.update({project: count} if project and count else {})

    def known(self, *, is_erased: bool) -> None:
        """Count one that the store has, or has erased. The latter is also reported as skipped."""
        self.counts["known"] += 1
        if is_erased:
            self.skipped[Skip.ERASED] += 1

    def problem(self, message: str, file: str | None = None, line: int | None = None) -> None:
        """Count a record or a file that cannot be read, and keep its masked message."""
        self.skipped[Skip.UNREADABLE] += 1
        if len(self.problems) < MOST_PROBLEMS:
            place = f"{file}, line {line}" if line else file
            self.problems.append(drafting.Redactor().text(f"{place}: {message}" if place else message))

    def add(self, part: Imported) -> None:
        """Add the counts of one part of the import."""
        self.counts.update(stored=part.stored, known=part.known, retired=part.retired, noticed=part.noticed)
        self.projects.update(part.projects)
        self.skipped.update(part.skipped)
        self.masked |= dict.fromkeys(part.masked)
        self.problems += part.problems[: MOST_PROBLEMS - len(self.problems)]
        self.degraded = self.degraded or part.degraded

    def result(self, batch: str | None = None) -> Imported:
        """Return the counts as the import's result."""
        return Imported(
            stored=self.counts["stored"],
            known=self.counts["known"],
            retired=self.counts["retired"],
            batch=batch,
            masked=(*self.masked,),
            formats=dict(self.formats),
            projects=dict(self.projects),
            skipped={str(reason): count for reason, count in self.skipped.most_common()},
            problems=(*self.problems,),
            degraded=self.degraded,
            noticed=self.counts["noticed"],
        )


@dataclass(frozen=True, slots=True)
class _Entry:
    """A record that was read, with its checked and masked draft."""

    item: SourceRecord
    draft: Draft

    @property
    def has_id(self) -> bool:
        """Tell whether its source tells it from every other record, whatever stands around it."""
        return self.item.place == self.item.ref

    @property
    def position_key(self) -> tuple[object, ...]:
        """Return where it stands in its source."""
        record = self.draft.record
        return (
            (turn_writer.thread_name(record), record.ref) if record.form == "turn" else ("statement", self.item.place)
        )

    def position(self, state: Snapshot) -> int:
        """Return the keyed hash of where it stands in its source."""
        return turn_writer.position(state.head.secret, self.position_key)


class RecordImporter:
    """Stores an import's records in one project, and counts what became of them."""

    def __init__(self, session: Session, tally: ImportCounts, *, dry_run: bool, is_local: bool = True) -> None:
        """Only a reader on this machine can name files that the store may read again."""
        self._session, self._tally, self._dry_run, self._is_local = session, tally, dry_run, is_local
        self._numbers: dict[tuple[str | None, str | None], int] = {}
        """The statements by their source and ref, for their successors to find."""
        self._rules: dict[int, object] | None = None
        """The stored statements of rule files, with the files that each is for."""
        with session.read() as state:
            self._project, self._is_enabled = state.scope.name, state.scope.enabled

    def take(self, items: Sequence[SourceRecord]) -> Iterator[int]:
        """Store the items, and yield how many are done as it goes."""
        if not self._is_enabled:
            self._tally.skipped[Skip.SWITCHED_OFF] += len(items)
            return
        self._add(self._drafted(item for item in items if item.role))
        # What a source has retired goes in first, since it is no part of what holds.
        statements = self._drafted(item for item in items if not item.role)
        statements.sort(key=lambda entry: (not entry.item.retired, entry.draft.record.at))
        fresh = self._unknown(statements)
        done = len(items) - len(fresh)
        yield done
        for part in batched(fresh, _TOGETHER):
            self._state(part)
            done += len(part)
            yield done
        if not self._dry_run:
            self._link_retired([entry.item for entry in statements if entry.item.retired])

    def _drafted(self, items: Iterable[SourceRecord]) -> list[_Entry]:
        """Return the records checked and masked. Those that are invalid or wholly private are counted and left out."""
        entries = []
        for item in items:
            self._tally.masked |= dict.fromkeys(item.masked)
            try:
                draft = drafting.draft("turn" if item.role else "statement", item.fields(), self._session.channel)
                heading = item.heading and drafting.Redactor().text(checks.text(item.heading, "heading"))
                checks.label(item.ref if item.role else item.place, "id")
                checks.optional_moment(item.until, "until")
            except InvalidInputError as error:
                self._tally.problem(str(error), item.source, item.line)
                continue
            if draft.record.text:
                entries.append(_Entry(item, replace(draft, record=draft.record._replace(heading=heading or None))))
            else:
                self._tally.skipped[Skip.ALL_PRIVATE] += 1
        return entries

    def _unknown(self, entries: list[_Entry]) -> list[_Entry]:
        """Return the statements to store, and count those that the store has, or has erased."""
        twins = [twin for part in batched(entries, _TOGETHER) for twin in self._twins(part)]
        erased = self._erased(entries, twins)
        fresh = []
        for index, (entry, twin) in enumerate(zip(entries, twins, strict=True)):
            if twin:
                self._note(entry.item, twin)
            if twin or index in erased or self._is_rehearsed(entry):
                self._tally.known(is_erased=not twin.text if twin else index in erased)
            else:
                fresh.append(entry)
                self._tally.masked |= dict.fromkeys(entry.draft.masked)
        if self._dry_run:
            self._tally.stored(len(fresh), self._project)
        return [] if self._dry_run else fresh

    def _twins(self, entries: list[_Entry]) -> list[Record | None]:
        """Return the store's record or tombstone of each statement, or None where it has neither."""
        with self._session.read() as state:
            positions, held = [entry.position(state) for entry in entries], dict[int | None, list[Record]]()
            for record in state.select(positions=set(positions), statuses=None):
                held.setdefault(record.position, []).append(record)
            return [_twin(state, entry, held.get(at, [])) for entry, at in zip(entries, positions, strict=True)]

    def _erased(self, entries: list[_Entry], twins: list[Record | None]) -> set[int]:
        """Return the indexes of the statements with no id that stand where one of their file was erased."""
        files: dict[str | None, list[int]] = {}
        for index, entry in enumerate(entries):
            if not entry.has_id:
                files.setdefault(entry.draft.record.source, []).append(index)
        found, gone = set[int](), list[Record]()
        with self._session.read() as state:
            for indexes in files.values():
                said, known = [entries[index].draft.record for index in indexes], [twins[index] for index in indexes]
                is_dated = all(entries[index].item.dated for index in indexes)
                erased = erased_statements.find(state, said, known, is_dated=is_dated)
                found |= {indexes[at] for at in erased.indexes}
                if self._is_local and entries[indexes[0]].item.together:  # only then is all of the file at hand
                    gone += erased.gone
        if gone and not self._dry_run:
            with self._session.write() as tx:
                for hole in gone:
                    tx.set_state(hole, lines=None)
        return found

    def _is_rehearsed(self, entry: _Entry) -> bool:
        """Tell whether a dry run has met this one already, and so would have stored it by now."""
        if not self._dry_run:
            return False
        record, before = entry.draft.record, len(self._tally.rehearsed)
        is_placed = record.form == "turn" or entry.item.retired
        whose = record.subjects, record.heading, record.speaker
        self._tally.rehearsed.add(
            hash((self._project, is_placed and entry.position_key, same_words(record.text), whose))
        )
        return len(self._tally.rehearsed) == before

    def _note(self, item: SourceRecord, record: Record) -> None:
        """Remember which stored record a statement of the import is."""
        if item.ref:
            self._numbers[item.source, item.ref] = record.number
        self._tally.statements.add(record.number)

    def _add(self, entries: list[_Entry]) -> None:
        """Store turns, count the outcomes, and notice their lasting sentences."""
        if not entries:
            return
        writer, drafts = turn_writer.TurnWriter(self._session), [entry.draft for entry in entries]
        writes = writer.preview(drafts) if self._dry_run else writer.store(drafts, _postpone_noticing)
        stored = []
        for entry, write in zip(entries, writes, strict=True):
            if write.outcome == "stored" and not self._is_rehearsed(entry):
                stored.append(entry.draft.record)
                self._tally.masked |= dict.fromkeys(entry.draft.masked)
                self._tally.degraded = self._tally.degraded or write.degraded
            elif write.outcome == "skipped" and write.reason != Skip.ERASED:
                self._tally.skipped[str(write.reason)] += 1
            else:
                self._tally.known(is_erased=write.outcome == "skipped")
        self._tally.stored(len(stored), self._project)
        if not self._dry_run:
            self._notice({write.id for write in writes if write.id})

    def _notice(self, turn_ids: set[str]) -> None:
        """Notice the lasting sentences of these turns, and count them."""
        for write in noticing.resume(self._session, turn_ids):
            self._tally.counts["noticed"] += write.outcome == "stored"
            self._tally.degraded = self._tally.degraded or write.degraded

    def _spared(self, state: Snapshot, record: Record, item: SourceRecord) -> Collection[int]:
        """Return the statements that hold beside this one: those of this import, and rules for other files."""
        spared = self._tally.statements
        if not item.together:
            return spared
        if self._rules is None:
            imported = state.select(forms=["statement"], statuses=["current"], scopes=state.scope.own)
            self._rules = {old.number: _reach(old) for old in imported if is_rule_file(old.source or "")}
        reach = _reach(record)
        return spared | {number for number, other in self._rules.items() if other != reach}

    def _state(self, entries: list[_Entry]) -> None:
        """Store statements in one transaction, and count the outcomes."""
        entries = [replace(entry, draft=replace(entry.draft, record=self._anchored(entry))) for entry in entries]
        records = [entry.draft.record for entry in entries]
        done = pipeline.commit(self._session, records, lambda batch: sum(self._revise(batch, e) for e in entries))
        if done.result is None:
            self._tally.skipped[Skip.SWITCHED_OFF] += len(entries)
            return
        self._tally.stored(done.result, self._project)
        self._tally.counts["known"] += len(entries) - done.result
        self._tally.degraded = self._tally.degraded or done.degraded

    def _anchored(self, entry: _Entry) -> Record:
        """Return a rule with its lines in its file, by which it is cited and checked for changes."""
        record = entry.draft.record
        if not (entry.item.lines and self._is_local):
            return record
        first, last = entry.item.lines
        anchor = source_files.anchored(
            record._replace(source=f"{record.source}:{first}-{last}"), self._session.caller
        ).anchor
        return record._replace(anchor=anchor, lines=(first, last))

    def _revise(self, batch: pipeline.Batch, entry: _Entry) -> bool:
        """Store one statement, retire the versions that it replaces, and return whether it was new."""
        tx = batch.tx
        item, new = entry.item, entry.draft.stamped(tx)._replace(position=entry.position(tx))
        same_place = tx.select(positions=[new.position], scopes=tx.scope.own, statuses=None)
        if _twin(tx, entry, same_place):  # it stands twice in the file, or another process came first
            return False
        versions = [old for old in same_place if old.status == "current" and entry.has_id]
        later = next((old for old in versions if old.at > new.at), None)
        if item.retired or later:
            until = max(new.at, later.at if later else item.until or new.at)
            (stored,) = batch.insert([new._replace(status="superseded", until=until)])
            self._note(item, stored)
            if later:
                outdating.retire(tx, stored, later, Reason.IN_SOURCE)
            return True
        write, record = batch.revise(new, spared=self._spared(tx, new, item))
        if not record or record.id != new.id:
            return False
        self._note(item, record)
        replaced = tx.select(ids=write.related, statuses=["superseded"]) if write.outcome == "replaced" else []
        self._tally.counts["retired"] += len(replaced)
        if write.related and record.lines:
            # A rule that its file no longer has gives way to the line that was found to revise it.
            rules = [old for old in tx.select(ids=write.related) if old.source == record.source and old.lines]
            versions += [old for old in rules if source_files.freshness_of_hit(old, tx.caller) == "DRIFTED"]
        for old in tx.select(numbers=[old.number for old in versions], statuses=["current"]):
            if record.status == "current":
                self._retire(tx, old, record, None)
        return True

    def _link_retired(self, items: list[SourceRecord]) -> None:
        """Link each statement that its source has retired to its successor.

        One that held at an earlier import is retired now.
        """
        for part in batched([item for item in items if (item.source, item.ref) in self._numbers], _TOGETHER):
            with self._session.write() as tx:
                for item in part:
                    numbers = self._numbers[item.source, item.ref], self._numbers.get((item.source, item.successor), -1)
                    old, new = map(tx.fetch(numbers).get, numbers)
                    is_ours = old and old.channel == "import" and old.scope in tx.scope.own
                    if old and is_ours and not tx.reader.lineage(old.number, later=True):
                        self._retire(tx, old, new if new != old else None, item.until)

    def _retire(self, tx: Transaction, old: Record, new: Record | None, until: datetime | None) -> None:
        """Retire a statement that its source has replaced or ended, unless it is a rule of the user's."""
        if old.status == "current" and revision.is_laid_down(old):
            return
        self._tally.counts["retired"] += old.status == "current"
        if new:
            outdating.retire(tx, old, new, Reason.IN_SOURCE, max(old.at, until or new.at))
        elif old.status == "current":
            tx.set_state(old, status="superseded", until=max(old.at, until or tx.now))


def _postpone_noticing(tx: Transaction, stored: list[Record]) -> None:
    """List the new prompts as waiting, so that an import killed before it notices them does so when run again."""
    noticing.postpone(tx, [turn for turn in stored if _is_prompt(turn)])


def _is_prompt(turn: Record) -> bool:
    """Tell whether the user said this. A named speaker may be anyone, and so may the writer of a note."""
    return turn.role == "user" and not turn.speaker and turn.kind != "note"


def _reach(rule: Record) -> tuple[object, ...]:
    """Return what tells which files a rule is for: its file's folder, and its globs."""
    return parts_of_path(rule.source or "")[:-1], rule.meta.get("globs")


def _twin(state: Snapshot, entry: _Entry, same_place: list[Record]) -> Record | None:
    """Return the record or the tombstone that the store has of a statement, if it has one."""
    new = entry.draft.record
    for old in same_place:
        if old.text == new.text and (entry.has_id or not old.is_filed_apart_from(new)):
            return old
        # A place with neither id nor time fits text in any file, so it counts only for an older release's tombstone.
        if old.status == "erased" and (entry.has_id or entry.item.dated or not old.thread):
            return old
    if entry.item.retired and entry.item.dated:
        return None
    numbers = state.index.labelled("wording", new.text)[-200:]
    for old in state.select(numbers=numbers, forms=["statement"], newest_first=True):
        is_same = same_words(old.text) == same_words(new.text) and not old.is_filed_apart_from(new)
        has_its_key = not new.key or same_key(old.key or "") == same_key(new.key)
        still_holds = old.status == "current" and new.kind != "event" and not old.has_expired(state.now)
        if is_same and has_its_key and not old.is_noticed and (still_holds or old.at == new.at or not entry.item.dated):
            return old
    return None
