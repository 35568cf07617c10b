"""Syncing the store with a folder of notes, by reading only the files that have changed."""

import os
from collections import Counter
from collections.abc import Container, Iterable, Iterator
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path
from typing import NamedTuple

import numpy as np

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot, Transaction
from stet.engine.corrections.outdating import inherit_corrections
from stet.engine.erasure import tombstones
from stet.engine.erasure.erased_passages import Withheld, without_erased
from stet.engine.write import drafting, pipeline
from stet.engine.write.vectorize import Progress
from stet.errors import InvalidInputError
from stet.ingest.front_matter import front_matter
from stet.ingest.note_dates import date_of
from stet.ingest.notes import MARKDOWN, NoteFiles, listing, masked_text
from stet.ingest.pictures import PLACEHOLDER
from stet.ingest.repository import storable
from stet.model.batching import batched
from stet.model.changes import RecordThread
from stet.model.reasons import Reason
from stet.model.records import GLOBAL, Channel, Link, Record
from stet.model.results import Synced
from stet.model.times import from_ticks
from stet.search.indexing.arrays import Mask, Numbers
from stet.search.indexing.segments import FULL
from stet.text.passages import Passage, passages
from stet.text.secrets import mask

_GROUP, _GROUP_BYTES = 128, 500_000  # notes that are embedded and committed together
_UNREAD = from_ticks(0)
STALE = "0 0"  # a stamp that no file has, so that the note is read again


def source_of(path: str | Path) -> str:
    """Return a note's path as it is stored, with any credential masked."""
    return mask(storable(path))[0]


def _name(path: str) -> str:
    """Return the name of a note's thread."""
    return f"file {source_of(path)}"


class _Twin(NamedTuple):
    """A stored passage that a new note has too."""

    number: int
    at: datetime
    is_leaving: bool
    """Its own note is gone, so the new one is that note under another name."""


@dataclass
class _Note:
    """A new or changed note, with all that is worked out for it during a sync."""

    path: str
    stamp: str
    earlier: RecordThread | None
    """Its thread, under this name or the one that it had."""
    is_new: bool
    """It is not followed under this name, or not all of it was stored."""
    text: str = ""
    cuts: list[Passage] = field(default_factory=list)
    at: datetime = _UNREAD
    tags: tuple[str, ...] = ()
    layout: int = 0
    """The thread that tells where its erased text stood: its own, or that of the note that it was copied from."""
    holes: list[Record] = field(default_factory=list)
    """That thread's tombstones, as they were when it was drafted."""
    withheld: list[Withheld] = field(default_factory=list)
    drafts: list[Record] = field(default_factory=list)
    is_dated: bool = False
    """By its name or its own words."""
    twins: dict[str, _Twin] = field(default_factory=dict)
    """By the ids of its drafts."""


@dataclass
class FolderScan:
    """One pass over a folder."""

    found: NoteFiles
    progress: Progress | None = None
    dry_run: bool = False
    only_new: bool = False
    """An import leaves out what another note has. A folder that is followed cannot: each file may change or go."""
    counts: Counter[str] = field(default_factory=Counter)
    skipped: dict[str, str] = field(default_factory=dict)
    masked: dict[str, None] = field(default_factory=dict)
    degraded: str | None = None
    _twins: dict[int, _Twin] = field(default_factory=dict)
    _holed: list[list[Record]] = field(default_factory=list)
    """The notes that have tombstones, in case a new one is a copy of one of them."""

    def run(self, session: Session) -> Synced:
        """Sync the folder's notes, and return what was read, added and retired."""
        found, shared = self.found, set[str]()
        with session.read() as state:
            is_enabled = state.scope.enabled
        if is_enabled and session.project_ref is not None:
            # A project sees the global scope. A note that is there already stays there, or it would be recalled twice.
            everywhere = replace(session, project_ref=None)
            with everywhere.read() as state:
                has_notes = np.any(state.index.where(form="passage", scopes=[GLOBAL]))
                shared = set(self._threads(state)) if has_notes else shared
            if has_notes:
                self._level(everywhere, shared)
        if is_enabled:
            self._level(session, found.stamps.keys() - shared)
        return Synced(
            files=len(found.stamps),
            read=self.counts["read"],
            added=self.counts["added"],
            retired=self.counts["retired"],
            skipped=found.unreadable | self.skipped,
            masked=(*self.masked,),
            degraded=self.degraded,
            erased=self.counts["erased"],
        )

    def _threads(self, state: Snapshot) -> dict[str, RecordThread]:
        """Return the threads of those of the folder's notes that this scope has already, by path."""
        synced = {thread.digest: thread for thread in state.reader.threads()}

        def named(name: str) -> RecordThread | None:
            digests = (state.digest(scope, name) for scope in state.scope.own)
            return next((synced[digest] for digest in digests if digest in synced), None)

        # Masking a path takes longer than all the rest, and nearly always leaves it as it was.
        found = ((path, named(f"file {path}") or named(_name(path))) for path in self.found.stamps if synced)
        return {path: thread for path, thread in found if thread}

    def _level(self, session: Session, wanted: set[str]) -> None:
        """Make the session's own scope hold the wanted notes as they are now, and none of the folder's others."""
        with session.read() as state:
            threads = self._threads(state)
            changed = [
                _Note(path, stamp, threads.get(path), is_new=path not in threads or threads[path].stamp == STALE)
                for path, stamp in self.found.stamps.items()
                if path in wanted and (path not in threads or threads[path].stamp != stamp)
            ]
            moved = self._trace(state, [note for note in changed if note.earlier is None])
            gone = _vanished(state, self.found, [thread.number for thread in threads.values()], moved)
            gone += [thread for path, thread in threads.items() if path not in wanted]
            unchanged = wanted - {note.path for note in changed}
            self.counts["kept"] += len(_live(state, _of(state, [threads[path] for path in unchanged])))
            self._twins = dict(self._find_twins(state, changed, gone))
            self._holed = list(_with_holes(state)) if any(note.earlier is None for note in changed) else []
        done = 0
        for group in batched(changed, _GROUP, size=lambda note: int(note.stamp.split()[1]), largest=_GROUP_BYTES):
            self._store(session, list(filter(None, map(self._read, group))))
            done += len(group)
            if self.progress:
                self.progress(done, len(changed))
        if gone and not self.dry_run:
            with session.write() as tx:
                for thread in gone:
                    for old in _standing(tx, thread.number):
                        if old.text:
                            _retire(tx, old)
                            self.counts["retired"] += 1
                    tx.writer.put_thread(thread.digest, None)

    def _trace(self, state: Snapshot, new: list[_Note]) -> list[int]:
        """Give each new note the thread that it had before, and return the threads of the files that were moved.

        A moved file keeps its time, size and inode. Its passages are not embedded again, nor erased ones revived.
        """
        by_stamp = {_moveable(thread.stamp): thread for thread in state.reader.threads() if thread.stamp} if new else {}
        moved = []
        for note in new:
            note.earlier = state.known_thread(_name(note.path))
            thread = by_stamp.get(_moveable(note.stamp))
            if thread and not note.earlier:
                note.earlier = thread
                moved.append(thread.number)
        return moved

    def _find_twins(
        self, state: Snapshot, changed: list[_Note], gone: list[RecordThread]
    ) -> Iterator[tuple[int, _Twin]]:
        """Yield the stored passages that a new note may have too, each under a hash of its words.

        No more than a block of texts is held at once.
        """
        is_leaving = _of(state, gone)
        is_staying = ~_of(state, [note.earlier for note in changed if note.earlier]) & self.only_new
        numbers = _live(state, is_leaving | is_staying).tolist() if any(note.is_new for note in changed) else []
        for part in batched(numbers, FULL):
            for number, old in state.fetch(part).items():
                yield _likeness(old), _Twin(number, old.at, bool(is_leaving[number]))

    def _read(self, note: _Note) -> _Note | None:
        """Return the note with its masked text, passages, date and tags, or None if it cannot be read."""
        path = Path(note.path)
        try:
            text, masked = masked_text(path)
        except InvalidInputError as error:
            self.skipped[storable(path)] = str(error)
            return None
        self.masked |= dict.fromkeys(masked)
        is_markdown = path.suffix.lower() in MARKDOWN
        settings = front_matter(text if is_markdown else "")
        date = date_of(note.path, text, settings)
        self.counts["pictures"] += text.count(PLACEHOLDER)
        at = date or from_ticks(int(note.stamp.partition(" ")[0]) // 1000)
        cuts = passages(text, markdown=is_markdown)
        layout = note.earlier.number if note.earlier else self._original_of(cuts)
        return replace(note, text=text, cuts=cuts, at=at, tags=settings.tags, layout=layout, is_dated=date is not None)

    def _original_of(self, cuts: list[Passage]) -> int:
        """Return the thread of a note with tombstones that this one was copied or renamed from, or 0."""
        texts = {cut.text for cut in cuts}
        for standing in self._holed:
            kept = [record.text in texts for record in standing if record.text]
            if kept and 2 * sum(kept) >= len(kept):
                return standing[0].thread
        return 0

    def _draft(self, note: _Note, layout: list[Record], channel: Channel) -> None:
        """Give a note its drafts: its passages, less the text that was erased."""
        cuts, note.withheld = without_erased(note.text, note.cuts, layout)
        note.holes = [record for record in layout if not record.text]
        source = source_of(note.path)
        note.drafts = [drafting.passage(cut, source, note.at, channel)._replace(tags=note.tags) for cut in cuts]
        found = {draft.id: self._twins.get(_likeness(draft)) for draft in note.drafts if note.is_new}
        note.twins = {id: twin for id, twin in found.items() if twin and (not note.is_dated or twin.at == note.at)}

    def _store(self, session: Session, notes: list[_Note]) -> None:
        """Draft and store a group of notes in one transaction, reusing the vectors of unchanged passages."""
        with session.read() as state:
            layouts = [_standing(state, note.layout) if note.layout else [] for note in notes]
            for note, layout in zip(notes, layouts, strict=True):
                self._draft(note, layout, session.channel)
            known = [layout if note.earlier else [] for note, layout in zip(notes, layouts, strict=True)]
            reused = {_identity(r): state.index.vectors.embedding(r.number) for old in known for r in old if r.text}
            twins = [(draft, note.twins[draft.id]) for note in notes for draft in note.drafts if draft.id in note.twins]
            reused |= {_identity(draft): state.index.vectors.embedding(twin.number) for draft, twin in twins}
        if self.dry_run or not notes:
            for old, note in zip(known, notes, strict=True):
                self._fresh(note, _match(old, note.drafts))
            return
        drafts = [draft for note in notes for draft in note.drafts]
        embedded = {draft.id: reused.get(_identity(draft)) for draft in drafts}
        done = pipeline.commit(session, drafts, lambda batch: self._place(batch, notes), embedded=embedded)
        self.degraded = self.degraded or done.degraded

    def _changes(self, tx: Transaction, note: _Note) -> list[tuple[Record, Record | None]]:
        """Retire what a note no longer says, and return each new passage with the stored one that it comes from."""
        thread = tx.thread(_name(note.path))
        if thread.stamp == note.stamp:  # another process came first
            return []
        old = _standing(tx, thread.number)
        layout = old if old or not note.layout else _standing(tx, note.layout)
        if [record for record in layout if not record.text] != note.holes:  # something was erased meanwhile
            self._draft(note, layout, tx.channel)
        _move_holes(tx, thread, note.withheld, old)
        drafts = note.drafts
        matched = {place: r for place, r in _match(old, drafts).items() if not _is_relabelled(r, drafts[place], note)}
        for place, record in matched.items():
            tx.set_state(record, lines=drafts[place].lines)
        kept, retired = {record.number for record in matched.values()}, dict[str | None, list[Record]]()
        for record in old:
            if record.text and record.number not in kept:
                retired.setdefault(record.heading, []).append(_retire(tx, record))
        fresh = [draft._replace(thread=thread.number) for draft in self._fresh(note, matched)]
        twins = {draft.id: note.twins[draft.id].number for draft in fresh if draft.id in note.twins}
        leaving = tx.select(numbers=set(twins.values()), statuses=("current", "outdated")) if twins else []
        moved = {record.number: _retire(tx, record) for record in leaving}
        self.counts["retired"] += sum(map(len, retired.values())) + len(moved)
        tx.writer.put_thread(thread.digest, note.stamp if len(matched) + len(fresh) == len(drafts) else STALE)

        def paired(draft: Record) -> tuple[Record, Record | None]:
            if same := moved.pop(twins.get(draft.id, -1), None):
                return draft._replace(pinned=same.pinned), same
            return draft, retired[draft.heading].pop(0) if retired.get(draft.heading) else None

        return [*map(paired, fresh)]

    def _fresh(self, note: _Note, matched: Container[int]) -> list[Record]:
        """Count a note's passages, and return those to store."""
        copied = {id for id, twin in note.twins.items() if not twin.is_leaving}
        fresh = [draft for place, draft in enumerate(note.drafts) if place not in matched and draft.id not in copied]
        moved = sum(draft.id in note.twins for draft in fresh)
        self.counts.update(read=1, added=len(fresh), kept=len(note.drafts) - len(fresh), moved=moved)
        self.counts["erased"] += len(note.withheld)
        return fresh

    def _place(self, batch: pipeline.Batch, notes: list[_Note]) -> None:
        """Insert the notes' new passages, and link each to the one that it replaces."""
        changes = [change for note in notes for change in self._changes(batch.tx, note)]
        for part in batched(changes, FULL):
            added = batch.insert([draft for draft, _ in part])
            batch.tx.flush()
            for record, (_, old) in zip(added, part, strict=True):
                if old:
                    reason = Reason.NOTE_EDITED if old.thread == record.thread else Reason.NOTE_MOVED
                    batch.tx.add_link(Link(record.number, "replaces", old.number, reason))
                    inherit_corrections(batch.tx, old, record)


def sync(session: Session, folder: str | os.PathLike[str], progress: Progress | None) -> Synced:
    """Sync the notes in a folder, or one note, and return what changed."""
    return FolderScan(listing(folder), progress).run(session)


def _moveable(stamp: str) -> str:
    """Return the part of a file's stamp that stays the same when the file is moved."""
    return stamp.rpartition(" ")[0]


def _of(state: Snapshot, threads: list[RecordThread]) -> Mask:
    """Return the mask of the records in these threads."""
    return state.index.where(threads=[thread.number for thread in threads])


def _live(state: Snapshot, chosen: Mask) -> Numbers:
    """Return those of the chosen records that are this scope's passages and are not retired."""
    index = state.index
    return np.flatnonzero(chosen & index.live() & index.where(form="passage", scopes=state.scope.own))


def _vanished(state: Snapshot, found: NoteFiles, present: list[int], moved: list[int]) -> list[RecordThread]:
    """Return the threads of the notes that are gone or now ignored, of those under the folder or moved into it."""
    index = state.index

    def under(paths: Iterable[str | Path]) -> Mask:
        chosen = np.zeros(len(index), bool)
        for path in paths:
            chosen[index.labelled("source", source_of(path))] = True
        return chosen

    chosen = (under([found.root]) | index.where(threads=moved)) & ~under(found.unreadable)
    numbers = _live(state, chosen & ~index.where(threads=present))
    if not len(numbers):
        return []
    unlisted = state.fetch(index.last_in_each_thread(numbers).values())
    is_ignored = under(found.ignored)
    # A hidden file is not listed, yet may have been synced by name.
    missing = {r.thread for n, r in unlisted.items() if is_ignored[n] or not os.path.isfile(r.source or "")}  # noqa: PTH113
    return [thread for thread in state.reader.threads() if thread.number in missing]


def _is_relabelled(old: Record, new: Record, note: _Note) -> bool:
    """Tell whether the front matter now gives an unchanged passage other tags or another date."""
    return bool(old.text) and (old.tags != new.tags or (note.is_dated and old.at != new.at))


def _match(old: list[Record], new: list[Record]) -> dict[int, Record]:
    """Return the stored record of each new passage that has one, by the passage's index."""
    unchanged: dict[object, list[Record]] = {}
    for record in reversed(old):
        unchanged.setdefault(_identity(record), []).append(record)
    matched = {}
    for place, record in enumerate(new):
        if same := unchanged.get(_identity(record)):
            matched[place] = same.pop()
    return matched


def _move_holes(tx: Transaction, thread: RecordThread, withheld: list[Withheld], old: list[Record]) -> None:
    """Make a note's tombstones say where the erased text lies now. One whose text has gone keeps nothing out."""
    unplaced = {record.number: record for record in old if not record.text}
    added = []
    for part in withheld:
        if part.length == tombstones.kept_length(part.hole) and part.hole.number in unplaced:
            tx.set_state(unplaced.pop(part.hole.number), lines=part.lines)
        else:
            added.append(replace(part.hole, id=drafting.new_id(), position=part.length, lines=part.lines))
    for hole in unplaced.values():
        tx.set_state(hole, lines=None)
    if added:
        tx.insert_all([(hole._replace(thread=thread.number), None) for hole in added])


def _with_holes(state: Snapshot) -> Iterator[list[Record]]:
    """Yield the passages and tombstones of each note here in which something was erased."""
    erased = np.flatnonzero(state.index.where(status="erased")).tolist()
    threads = set[int]()
    for part in batched(erased, FULL):
        holes = state.select(numbers=part, forms=["passage"], statuses=["erased"])
        threads |= {hole.thread for hole in holes if hole.lines}
    return (_standing(state, thread) for thread in sorted(threads))


def _standing(state: Snapshot, thread: int) -> list[Record]:
    """Return a file's passages in their order, with the tombstones of erased ones."""
    found = state.select(thread=thread, statuses=("current", "outdated", "erased"), scopes=None)
    return sorted((record for record in found if record.lines), key=lambda record: record.lines or ())


def _retire(tx: Transaction, record: Record) -> Record:
    """Supersede a passage as of now, and return it."""
    return tx.set_state(record, status="superseded", until=tx.now)


def _identity(record: Record) -> tuple[str | None, str]:
    """Return what an unchanged passage is known by: its heading and its text."""
    return record.heading, record.text


def _likeness(record: Record) -> int:
    """Return a hash of a passage's heading, text and tags."""
    return hash((_identity(record), record.tags))
