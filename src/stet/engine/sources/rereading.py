"""Showing what the changed source file of a memory says now, and syncing that file again."""

from dataclasses import replace
from pathlib import Path

from stet.engine.core.session import Session
from stet.engine.corrections.history import find
from stet.engine.sources import notes, source_files
from stet.errors import InvalidInputError
from stet.ingest.notes import MARKDOWN, masked_text
from stet.model.reasons import Skip
from stet.model.records import Record
from stet.model.results import Write
from stet.text.passages import Passage, passages
from stet.text.sentences import rough_words


def present_text(session: Session, key_or_id: str) -> str | None:
    """Return the passage that now stands where a memory came from, or `None` if the file has nothing like it."""
    with session.read() as state:
        record = find(state, key_or_id)
        siblings = state.select(thread=record.thread, statuses=["current", "outdated"]) if record.lines else []
    path = _file_of(session, record)
    text, _ = masked_text(path)
    elsewhere = {sibling.text for sibling in siblings} - {record.text}
    cuts = [cut for cut in passages(text, markdown=path.suffix.lower() in MARKDOWN) if cut.text not in elsewhere]
    wanted = set(rough_words(record.text))

    def likeness(cut: Passage) -> tuple[bool, int]:
        return bool(record.lines) and cut.heading == record.heading, len(wanted.intersection(rough_words(cut.text)))

    closest = max(cuts, key=likeness, default=None)
    return closest.text if closest and any(likeness(closest)) else None


def reread(session: Session, key_or_id: str) -> Write:
    """Sync the one note that a passage came from, in the scope that holds it."""
    with session.read() as state:
        record = find(state, key_or_id)
        is_enabled = state.scope.enabled
    if not is_enabled:
        return Write(None, "skipped", Skip.SWITCHED_OFF)
    if record.form != "passage":
        raise InvalidInputError(f"{record.id} is no passage of a note. Correct it with what its file says now.")
    path = _file_of(session, record)
    masked_text(path)  # a sync only counts a file that it cannot read, and this names the cause
    home = replace(session, project_ref=record.project)
    with home.write() as tx:  # a sync passes over a file that it has read, even if that reading was undone
        for thread in tx.reader.threads():
            if thread.number == record.thread:
                tx.writer.put_thread(thread.digest, notes.STALE)
    synced = notes.sync(home, path, None)
    if not (synced.added or synced.retired):
        return Write(record.id, "duplicate", "its file says nothing new")
    reason = f"passages added: {synced.added}, retired: {synced.retired}"
    return Write(None, "replaced", reason, (record.id,), synced.masked, synced.degraded)


def _file_of(session: Session, record: Record) -> Path:
    """Return the file that a memory came from. Raises an error if it has none, or the caller may not read files."""
    session.caller.require_file_reads()
    path = source_files.path_of(record)
    if path is None:
        raise InvalidInputError(f"{record.id} did not come from a file. Correct it instead.")
    return Path(path)
