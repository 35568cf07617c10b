"""Following rule files: those that were imported once, and a repository's `.stet/`.

A rule in a repository is known by its file's path from the top, so every checkout of the project speaks for the same
rules, and the one in hand decides which of them hold.
"""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypedDict

import numpy as np

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot
from stet.engine.sources import source_files
from stet.errors import InvalidInputError, NotPermittedError, StoreBusyError, StoreError
from stet.ingest.readers import shared_statements
from stet.ingest.repository import storable
from stet.ingest.rule_paths import SHARED, governed, is_rule_file, is_shared
from stet.model.file_anchors import FileAnchor
from stet.model.key_values import KeyValueTable
from stet.model.reasons import Reason
from stet.model.records import GLOBAL, Record
from stet.model.times import to_ticks
from stet.rules.audit import chain

_RULE_FOLDERS = ("rules", "instructions", "memory")


class Agreement(TypedDict):
    """The fingerprints of a rule file with which the store was found to agree, the latest last."""

    states: list[str]


UP_TO_DATE = KeyValueTable("rule file", Agreement)


@dataclass(slots=True)
class RuleFile:
    """A followed rule file, with the rules that were stored from it."""

    name: str
    """Its path from the top of the project's checkout, or else its whole path."""
    path: Path
    is_global: bool
    rules: list[Record] = field(default_factory=list)
    """All that was ever stored from it. Their states may be old."""
    folder: str = ""
    """The folder that it is for, if that is not the top."""
    exists: bool = True
    stamp: object = None
    """What `stat` said of it before it was read."""

    def state_key(self, state: Snapshot) -> str:
        """Return the keyed hash under which the file's agreed states are noted."""
        return chain.keyed(state.head.secret, UP_TO_DATE.kind, self.is_global or state.scope.name, self.name).hex()

    def fingerprint(self, state: Snapshot) -> str:
        """Return a hash of the file's stamp and of which of its rules hold."""
        return hashlib.sha256(repr((self.stamp, self.holding(state))).encode()).hexdigest()[:16]

    def holding(self, state: Snapshot) -> list[int]:
        """Return the numbers of the file's rules that are current."""
        index = state.index
        return sorted(rule.number for rule in self.rules if index.is_current(rule.number))


@dataclass(slots=True)
class _Stored:
    """The rules of every project, kept for as long as the process's index is."""

    rules: dict[int, Record] = field(default_factory=dict)
    scanned: int = 0


@dataclass(frozen=True, slots=True)
class _Seen:
    """What a pass looked at. While none of it changes, there is nothing to do."""

    stamps: dict[str, object]
    statuses: bytes

    def is_unchanged(self, state: Snapshot) -> bool:
        """Tell whether the files and their rules' statuses are as they were at that pass."""
        is_same_on_disk = all(source_files.stamp(path) == stamp for path, stamp in self.stamps.items())
        return is_same_on_disk and self.statuses == _statuses(state)


def follow(session: Session) -> None:
    """Bring the rules in sight up to date with their files. A store that cannot be written to is left as it is."""
    if session.pending or not session.caller.may_read_files:
        return
    with session.read() as state:
        key = f"rule files seen from {state.scope.name} in {state.scope.workspace}"
        if not state.scope.enabled or (key in state.memo and state.memo[key].is_unchanged(state)):
            return
        stamps: dict[str, object] = {}
        changed, seq = _changed(state, _on_disk(state, stamps)), state.head.seq
        if not changed:
            state.memo[key] = _Seen(stamps, _statuses(state))
            return
    from stet.engine.sources import rule_updates  # the readers are slow to import

    try:
        if not rule_updates.catch_up(session.for_channel("import"), changed):
            return
    except StoreBusyError:
        return
    except (StoreError, NotPermittedError, InvalidInputError):
        pass  # a rule that its file no longer has is then marked as drifted
    with session.read() as state:
        if state.head.seq == seq:  # else the next pass checks, since another checkout may have written after this one
            state.memo[key] = _Seen(stamps, _statuses(state))


def checkouts(state: Snapshot) -> list[Path]:
    """Return the project's checkouts that are on this machine, the one in hand first."""
    rows = [row for row in state.reader.projects() if row.name == state.scope.name and "path" in row.identity]
    others = [Path(row.identity["path"]) for row in rows if os.path.exists(Path(row.identity["path"], ".git"))]  # noqa: PTH110
    return [state.scope.workspace, *others] if state.scope.workspace else others


def followed(state: Snapshot) -> dict[tuple[bool, str], RuleFile]:
    """Return the files of the rules that this scope sees, by whether they are global and by name."""
    rules = [rule for rule in stored(state).values() if rule.scope in state.scope.visible]
    roots = checkouts(state) if rules else []
    files: dict[tuple[bool, str], RuleFile] = {}
    names: dict[tuple[bool, str], str] = {}
    for rule in rules:
        is_global, spelled = rule.scope == GLOBAL, str(rule.meta.get("rule_file") or FileAnchor.of(rule).path)
        if (is_global, spelled) not in names:
            names[is_global, spelled] = name_of(Path(spelled), [] if is_global else roots)
        name = names[is_global, spelled]
        if (is_global, name) not in files:
            path = roots[0] / name if roots and not is_global else Path(FileAnchor.of(rule).path)
            files[is_global, name] = RuleFile(name, path, is_global, folder=rule.meta.get("rule_folder", ""))
        files[is_global, name].rules.append(rule)
    return {key: file for key, file in files.items() if is_rule_file(file.name) and ".." not in file.path.parts}


def name_of(path: Path, roots: Iterable[Path]) -> str:
    """Return a file's path from the first of these checkouts that holds it, or else as it is."""
    inside = (path.relative_to(root) for root in roots if path.is_relative_to(root))
    return storable(next(inside, path).as_posix())


def stored(state: Snapshot) -> dict[int, Record]:
    """Return every rule that came from a file on this machine, by its number."""
    known: _Stored = state.memo.setdefault("rules of files", _Stored())
    index = state.index
    if known.scanned < len(index):
        numbers = known.scanned + np.flatnonzero(index.where(form="statement")[known.scanned :])
        if len(numbers):
            known.rules |= _rules_among(state, numbers)
        known.scanned = len(index)
    return known.rules


def _rules_among(state: Snapshot, numbers: np.ndarray) -> dict[int, Record]:
    """Return those of these statements that are rules from files, by number.

    Read one statement of each file, and the others only if it is a rule file.
    """
    index, rules = state.index, dict[int, Record]()
    numbers = numbers[np.isin(numbers, index.labelled("source", Path.home().anchor))]
    numbers = numbers[~np.isin(numbers, index.labelled("provenance", "noticed"))]
    unread = set(numbers.tolist())
    while unread:
        for sample in state.select(numbers=[unread.pop()], scopes=None):
            alike = unread.intersection(index.labelled("source", sample.source or "").tolist())
            unread -= alike
            if is_rule_file(sample.source or ""):
                found = [sample, *state.select(numbers=alike, scopes=None)]
                rules |= {rule.number: rule for rule in found if rule.is_from_rule_file}
    moved = (
        {link.source for link in state.reader.links(rules, "replaces") if link.reason == Reason.MOVED} if rules else ()
    )
    return {number: rules[number] for number in sorted(rules) if number not in moved}


def _statuses(state: Snapshot) -> bytes:
    """Return the statuses of all rules from files, as bytes to compare."""
    return state.index.status_stamp(list(stored(state)))


def _on_disk(state: Snapshot, stamps: dict[str, object]) -> list[RuleFile]:
    """Return the followed files and any new ones, as they are now. All that was looked at is noted in `stamps`."""
    files, roots = followed(state), checkouts(state)[:1]
    listed = set[Path]()
    for root in roots:
        stamps[str(root / SHARED)] = source_files.stamp(str(root / SHARED))
        listed = set(shared_statements.listing(root))
    new = [(False, path) for path in sorted(listed)] + list(_arrivals(files.values(), stamps))
    for is_global, path in new:
        name = name_of(path, [] if is_global else roots)
        files.setdefault((is_global, name), RuleFile(name, path, is_global))
    found = []
    for file in files.values():
        file.stamp = stamps[str(file.path)] = source_files.stamp(str(file.path))
        is_in_checkout = bool(roots) and not Path(file.name).is_absolute()
        file.exists = file.path in listed if is_in_checkout and is_shared(file.name) else _is_there(file.path)
        if file.exists or is_in_checkout or _was_deleted(file.path):
            found.append(file)
    return found


def _was_deleted(path: Path) -> bool:
    """Tell a deleted file from one whose folder was moved or unmounted, or whose client was uninstalled."""
    folder = Path(governed(str(path)))
    return os.path.isdir(path.parent) or (folder != Path.home() and os.path.isdir(folder))  # noqa: PTH112


def _is_there(path: Path) -> bool:
    """Tell whether a rule file exists.

    A link counts only if it leads to Markdown or another rule file, since a branch could aim it anywhere.
    """
    target = os.path.realpath(path)
    return not source_files.is_gone(target) and (target.endswith(".md") or is_rule_file(target))


def _arrivals(files: Iterable[RuleFile], stamps: dict[str, object]) -> Iterator[tuple[bool, Path]]:
    """Yield the rule files that have since appeared in a folder of rules, or beside one that is gone."""
    folders: dict[tuple[bool, Path], int] = {}
    for file in files:
        is_open = file.path.parent.name in _RULE_FOLDERS or source_files.is_gone(str(file.path))
        if is_open and not is_shared(file.name):
            folder, since = (file.is_global, file.path.parent), to_ticks(file.rules[0].recorded_at)
            folders[folder] = min(since, folders.get(folder, since))
    for (is_global, path), since in folders.items():
        stamps[str(path)] = source_files.stamp(str(path))
        with suppress(OSError), os.scandir(path) as entries:
            for entry in entries:
                if is_rule_file(entry.path) and entry.is_file() and entry.stat().st_ctime_ns // 1000 > since:
                    yield is_global, Path(entry.path)


def _changed(state: Snapshot, files: list[RuleFile]) -> list[RuleFile]:
    """Return the files that are not known to agree with the store."""
    agreements = UP_TO_DATE.all(state.reader) if files else {}
    agreed = {key: agreement["states"] for key, agreement in agreements.items()}
    wanted = [file for file in files if file.exists or file.holding(state)]
    return [file for file in wanted if file.fingerprint(state) not in agreed.get(file.state_key(state), ())]
