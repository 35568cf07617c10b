"""Finding the paths that a statement names, which were in the repository when it was said and are no longer.

Whether a path was there is noted at the write. For what was said earlier or elsewhere, git's history tells.
"""

import os
from collections.abc import Sequence
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot, Transaction
from stet.ingest import path_history
from stet.model.key_values import KeyValueTable
from stet.model.records import GLOBAL, Record
from stet.model.results import Hit, MissingPath, Reading
from stet.text.paths import paths_in

_NOTED = KeyValueTable("named paths", dict[str, bool])
"""By a statement's id, whether each path that it names was there when it was stored. A path goes by its ordinal."""
_JUST_NOW = timedelta(minutes=1)


def note(tx: Transaction, records: Sequence[Record]) -> None:
    """Note which of the paths in new statements are there. The key-value holds their places in the text, and no name.

    A rule is said anew when it is read. A path that it names and that is absent may have gone since it was written.
    """
    for record in records:
        is_rule = record.is_from_rule_file
        workspace = _workspace(tx, record)
        if workspace is None or not (is_rule or tx.now - record.at < _JUST_NOW):
            continue
        is_there = [_is_there(workspace, places) for places in _paths(tx, record, workspace)]
        if found := {str(at): there for at, there in enumerate(is_there) if there or not is_rule}:
            _NOTED.put(tx.writer, record.id, found)


def missing(state: Snapshot, record: Record) -> tuple[MissingPath, ...]:
    """Return the paths that a statement names and that have gone from the checkout in hand since it was said."""
    workspace = _workspace(state, record)
    if workspace is None or record.status != "current":
        return ()
    paths = _paths(state, record, workspace)
    absent = [at for at, places in enumerate(paths) if not _is_there(workspace, places)]
    if not absent:
        return ()
    known: dict[tuple[int, int], str | None] = state.memo.setdefault(f"former paths in {workspace}", {})
    if any((record.number, at) not in known for at in absent):
        known |= {(record.number, at): path for at, path in _former(state, record, workspace, paths, absent).items()}
    gone = filter(None, (known[record.number, at] for at in absent))
    return tuple(MissingPath(path, path_history.new_name(workspace, path)) for path in gone)


def marked(session: Session, reading: Reading) -> Reading:
    """Return a reading whose memory is marked, as a hit would be, if it names a path that has gone."""
    with session.read() as state:
        gone = missing(state, reading.memory)
    return replace(reading, memory=Hit.of(reading.memory, missing_paths=gone)) if gone else reading


def _former(
    state: Snapshot, record: Record, workspace: Path, paths: list[list[str]], absent: list[int]
) -> dict[int, str | None]:
    """Return, for each of the absent paths, where it was when the statement was said, if anywhere."""
    stored = _NOTED.get(state.reader, record.id) or {}
    noted = {int(at): there for at, there in stored.items()}
    unknown = [place for at in absent if at not in noted or len(paths[at]) > 1 for place in paths[at]]
    committed = path_history.were_committed(workspace, unknown, record.at) if unknown else set()
    former: dict[int, str | None] = {}
    for at in absent:
        fallback = paths[at][0] if noted.get(at) else None
        former[at] = next((place for place in paths[at] if place in committed), fallback)
    return former


def _paths(state: Snapshot, record: Record, workspace: Path) -> list[list[str]]:
    """Return, for each path in the text, where it may be from the top. A folder's rule may give it from that folder."""
    known: dict[str, list[list[str]]] = state.memo.setdefault(f"named paths in {workspace}", {})
    if record.id not in known:
        folder = record.meta.get("rule_folder") if record.is_from_rule_file else None
        paths = [path.removeprefix(f"{workspace.as_posix()}/").rstrip("/") for path in paths_in(record.text)]
        places = ([f"{folder}/{path}", path] if folder else [path] for path in paths)
        # A path outside the checkout keeps its place in the list, as the top, which is always there.
        known[record.id] = [["."] if both[-1].startswith("/") else both for both in places]
    return known[record.id]


def _workspace(state: Snapshot, record: Record) -> Path | None:
    """Return the checkout to look in. A global statement may be about any repository, so it has none."""
    is_checked = record.form == "statement" and record.scope != GLOBAL and state.caller.may_read_files
    return state.scope.workspace if is_checked else None


def _is_there(workspace: Path, places: list[str]) -> bool:
    """Tell whether any of these paths exists in the checkout."""
    return any(os.path.lexists(f"{workspace}/{place}") for place in places)
