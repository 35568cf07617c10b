"""Keeping the store level with a folder of notes, by doing only what has changed."""

import os
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from difflib import SequenceMatcher
from pathlib import Path

import numpy as np

from stet.engine import intake, vectors
from stet.engine.marks import carry, mark_new
from stet.engine.session import Session
from stet.engine.transaction import Snapshot, Transaction
from stet.engine.vectors import Progress
from stet.errors import InvalidInputError
from stet.ingest.notes import MARKDOWN, Listing, listing, masked_text
from stet.ingest.repository import storable
from stet.model.encoding import Embedding
from stet.model.ledger import Thread
from stet.model.records import Link, Record
from stet.model.results import Synced
from stet.model.times import from_ticks
from stet.search.segments import FORM, FULL, STATUS
from stet.search.visibility import among
from stet.text.passages import passages
from stet.text.secrets import mask


def source_of(path: Path) -> str:
    return mask(storable(path))[0]


@dataclass
class _Tally:
    counts: Counter[str] = field(default_factory=Counter)
    skipped: dict[str, str] = field(default_factory=dict)
    masked: dict[str, None] = field(default_factory=dict)
    degraded: str | None = None


def sync(session: Session, folder: str | os.PathLike[str], progress: Progress | None) -> Synced:
    found = listing(folder)
    tally = _Tally(skipped=dict(found.unreadable))
    with session.read() as state:
        is_enabled = state.scope.enabled
    if is_enabled and session.place is None:
        _level(session, found, set(found.stamps), tally, progress)
    elif is_enabled:
        # A project sees the global scope. A note that is there already stays there, or it would be recalled twice.
        everywhere = replace(session, place=None)
        with everywhere.read() as state:
            shared = {path for path, thread in _threads(state, found).items() if thread.stamp}
        _level(everywhere, found, shared, tally, progress)
        _level(session, found, found.stamps.keys() - shared, tally, progress)
    return Synced(
        files=len(found.stamps), read=tally.counts["read"], added=tally.counts["added"],
        retired=tally.counts["retired"], skipped=tally.skipped, masked=(*tally.masked,), degraded=tally.degraded,
    )  # fmt: skip


def _level(session: Session, found: Listing, wanted: set[Path], tally: _Tally, progress: Progress | None) -> None:
    """Make the session's own scope hold the wanted notes of a folder as they are now, and none of its others."""
    with session.read() as state:
        threads = _threads(state, found)
        stamps = {path: thread.stamp for path, thread in threads.items()}
        changed = {path: stamp for path, stamp in found.stamps.items() if path in wanted and stamps.get(path) != stamp}
        # A moved file keeps its time, size and inode. Its passages are not embedded again, nor erased ones revived.
        by_stamp = {_moveable(thread.stamp): thread for thread in state.reader.threads() if thread.stamp}
        earlier = {path: threads.get(path) or by_stamp.get(_moveable(stamp)) for path, stamp in changed.items()}
        moved = [thread.number for path, thread in earlier.items() if thread and path not in threads]
        gone = _vanished(state, found, [thread.number for thread in threads.values()], moved)
        gone += [thread for path, thread in threads.items() if thread.stamp and path not in wanted]
    for done, (path, stamp) in enumerate(changed.items(), 1):
        try:
            _sync_file(session, path, stamp, earlier[path], tally)
        except InvalidInputError as error:
            tally.skipped[storable(path)] = str(error)
        if progress:
            progress(done, len(changed))
    if gone:
        with session.write() as tx:
            for thread in gone:
                tally.counts["retired"] += len([_retire(tx, old) for old in _standing(tx, thread) if old.text])
                tx.writer.put_thread(thread.digest, None)


def _threads(state: Snapshot, found: Listing) -> dict[Path, Thread]:
    return {path: thread for path in found.stamps if (thread := state.known_thread(f"file {source_of(path)}"))}


def _moveable(stamp: str) -> str:
    return stamp.rpartition(" ")[0]


def _vanished(state: Snapshot, found: Listing, present: list[int], moved: list[int]) -> list[Thread]:
    """The files that the store has and the disk does not, of those under the folder or moved into it."""
    index = state.index
    numbers = index.labelled("source", source_of(found.root))
    if moved:
        numbers = np.union1d(numbers, np.flatnonzero(np.isin(index["thread"], moved)))
    for path in found.unreadable:
        numbers = np.setdiff1d(numbers, index.labelled("source", path))
    is_live = (index["form"][numbers] == FORM["passage"]) & (index["status"][numbers] < STATUS["superseded"])
    numbers = numbers[is_live & among(index["scope"][numbers], state.scope.own)]
    a_passage_of = dict(zip(index["thread"][numbers].tolist(), numbers.tolist(), strict=True))
    unlisted = [a_passage_of[thread] for thread in a_passage_of.keys() - present]
    # A hidden file is not listed, yet may have been synced by name.
    missing = {r.thread for r in state.fetch(unlisted).values() if not os.path.isfile(r.source or "")}  # noqa: PTH113
    return [thread for thread in state.reader.threads() if thread.number in missing]


def _sync_file(session: Session, path: Path, stamp: str, earlier: Thread | None, tally: _Tally) -> None:
    text, masked = masked_text(path)
    cut = passages(text, markdown=path.suffix.lower() in MARKDOWN)
    at = from_ticks(int(stamp.partition(" ")[0]) // 1000)
    drafts = [intake.passage(passage, source_of(path), at, session.channel) for passage in cut]
    with session.read() as state:
        head, known = state.head, _standing(state, earlier) if earlier else []
        reused = {_identity(old): state.index.vectors.embedding(old.number) for old in known if old.text}
    wanted = [draft for draft in drafts if not reused.get(_identity(draft))]
    made, embedder = session.backend.models.embedder(head).embed(wanted)
    embeddings = reused | {_identity(draft): embedding for draft, embedding in zip(wanted, made, strict=True)}

    with session.write() as tx:
        admitted, embedder = vectors.admit(tx, embedder, [embeddings[_identity(draft)] for draft in drafts])
        thread = tx.thread(f"file {source_of(path)}")
        if thread.stamp == stamp:  # another process came first
            return
        if earlier and earlier.number != thread.number and thread.stamp is None:
            for hole in (record for record in _standing(tx, earlier) if not record.text):
                tx.insert(replace(hole, id=intake.new_id(), thread=thread.number))
        _apply(tx, thread, drafts, admitted, tally)
        tx.writer.put_thread(thread.digest, stamp)
    tally.counts["read"] += 1
    tally.masked |= dict.fromkeys(masked)
    tally.degraded = tally.degraded or embedder.unwritten


def _apply(
    tx: Transaction, thread: Thread, drafts: list[Record], embeddings: Sequence[Embedding | None], tally: _Tally
) -> None:
    old = _standing(tx, thread)
    matched = _match(old, drafts)
    fresh = [place for place in range(len(drafts)) if place not in matched]
    for place, record in matched.items():
        tx.restate(record, lines=drafts[place].lines)
    kept = {record.number for record in matched.values()}
    retired: dict[str | None, list[Record]] = {}
    for record in (record for record in old if record.number not in kept):
        if record.text:
            retired.setdefault(record.heading, []).append(_retire(tx, record))
        else:
            tx.restate(record, lines=None)
    tally.counts.update(added=len(fresh), retired=sum(map(len, retired.values())))
    for start in range(0, len(fresh), FULL):
        batch = [(replace(drafts[i], thread=thread.number), embeddings[i]) for i in fresh[start : start + FULL]]
        added = tx.insert_all(batch)
        for record in added:
            if retired.get(record.heading):
                edited = retired[record.heading].pop(0)
                tx.tie(Link(record.number, "replaces", edited.number, "the note was edited"))
                carry(tx, edited, record)
        mark_new(tx, added)


def _match(old: list[Record], new: list[Record]) -> dict[int, Record]:
    """For each new passage that is stored already, or stands where one was erased, that record."""
    unchanged: dict[object, list[Record]] = {}
    for record in reversed(old):
        unchanged.setdefault(_identity(record), []).append(record)
    matched = {i: unchanged[key].pop() for i, record in enumerate(new) if unchanged.get(key := _identity(record))}
    # Nothing is left to know an erased passage by but its length and its place.
    holes = _holes(old, new)
    for fate in ("unchanged", "moved", "edited"):
        for hole, gap in list(holes):
            places = range(len(new)) if fate == "moved" else gap
            if free := [
                i for i in places if i not in matched and (fate == "edited" or new[i].position == hole.position)
            ]:
                matched[min((_unlikeness(new[i], hole), i) for i in free)[1]] = hole
                holes.remove((hole, gap))
    return matched


def _holes(old: list[Record], new: list[Record]) -> list[tuple[Record, range]]:
    """Each erased passage, with the new ones that lie between its unchanged neighbours."""
    if all(record.text for record in old):
        return []
    aligned = SequenceMatcher(None, [*map(_identity, old)], [*map(_identity, new)], autojunk=False).get_opcodes()
    return [(r, range(start, end)) for _, first, last, start, end in aligned for r in old[first:last] if not r.text]


def _unlikeness(new: Record, hole: Record) -> tuple[int, int]:
    """By length, then by first line."""
    return abs((new.position or 0) - (hole.position or 0)), abs((new.lines or (0,))[0] - (hole.lines or (0,))[0])


def _standing(state: Snapshot, thread: Thread) -> list[Record]:
    """A file's passages in their order, with the places of erased ones."""
    found = state.select(thread=thread.number, statuses=("current", "outdated", "erased"), scopes=None)
    return sorted((record for record in found if record.lines), key=lambda record: record.lines or ())


def _retire(tx: Transaction, record: Record) -> Record:
    return tx.restate(record, status="superseded", until=tx.now)


def _identity(record: Record) -> tuple[str | None, str]:
    return record.heading, record.text
