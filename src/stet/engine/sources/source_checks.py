"""Checking memories against their source files, and against the environment that they are bound to."""

from collections import Counter
from collections.abc import Mapping
from typing import get_args

import numpy as np

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot
from stet.engine.corrections.history import find
from stet.engine.sources import named_paths, rule_files, source_files
from stet.errors import InvalidInputError
from stet.ingest.repository import Repository, storable
from stet.model.governance import Applicability, Freshness, SourceReport
from stet.model.queries import Selection
from stet.model.records import Record
from stet.model.results import Hit
from stet.rules.access import DEFAULT_TENANT
from stet.rules.guard import applicability
from stet.search.indexing.arrays import Mask


def check(session: Session) -> SourceReport:
    """Check every live memory against its source, and return the counts and those that have drifted or are orphaned.

    A passage's folder is listed at each sync, so its deletion would be noticed. A lone file's is not.
    """
    counts, covered = Counter[Freshness](), Counter[str]()
    found: dict[Freshness, list[Record]] = {"DRIFTED": [], "ORPHANED": []}
    missing_paths = []
    rule_files.follow(session)
    with session.read() as state:
        live, talk = _live(state)
        counts["UNCHECKABLE"] = covered["named"] = int(talk.sum())
        for record in state.reader.records(Selection(numbers=np.flatnonzero(live & ~talk).tolist())):
            freshness = _freshness(state, record)
            if freshness in found and record.status == "outdated":  # it has been corrected, so nothing is left to mend
                continue
            counts[freshness] += 1
            if missing := named_paths.missing(state, record):
                missing_paths.append(Hit.of(record, missing_paths=missing))
            found.get(freshness, []).append(record)
            covered["named"] += bool(record.source or record.conversation)
            covered["rereadable"] += freshness in ("FRESH", "DRIFTED")
            covered["listable"] += record.form == "passage"
            covered["bound"] += bool(record.binding)
    total = counts.total()
    return SourceReport(
        total=total,
        counts={freshness: counts[freshness] for freshness in get_args(Freshness)},
        coverage={name: covered[name] / max(total, 1) for name in ("named", "rereadable", "listable", "bound")},
        drifted=found["DRIFTED"],
        orphaned=found["ORPHANED"],
        missing_paths=missing_paths,
    )


def _freshness(state: Snapshot, record: Record) -> Freshness:
    """Return whether a record's file, in the checkout in hand, still says it."""
    return source_files.freshness(source_files.in_checkout(record, state.scope.workspace), state.caller)


def _live(state: Snapshot) -> tuple[Mask, Mask]:
    """Return the masks of the live memories, and of those that need not be read: turns with no file or binding."""
    index = state.index
    live = index.live() & index.where(scopes=state.scope.visible)
    talk = live & index.where(form="turn") & index.threaded()
    for label in ("anchor", "binding"):
        talk[[number for number, content in state.reader.contents(label) if label in content]] = False
    return live, talk


def assess(session: Session, key_or_id: str, supplied: Mapping[str, str] | None) -> Applicability:
    """Return whether a memory may drive an action in this environment, and why not."""
    here = environment(session, supplied)
    with session.read() as state:
        record = find(state, key_or_id)
        parents = _ancestors(state, record)
        return applicability.assess(record, _freshness(state, record), parents, located(state, here), state.now)


def doubts(state: Snapshot, record: Record, here: Mapping[str, str]) -> tuple[str, ...]:
    """Return the reasons why the guard should not rely on a record.

    What a person said needs no source to be read again, but one that it has must be fresh.
    """
    parents = _ancestors(state, record)
    if source_files.path_of(record):
        return applicability.assess(record, _freshness(state, record), parents, here, state.now).reasons
    return applicability.doubts(record, parents, here, state.now)


def environment(session: Session, supplied: Mapping[str, str] | None) -> dict[str, str]:
    """Return the environment: what the caller says of it, over what Stet can see for itself.

    A named tenant cannot claim to be another.
    """
    if supplied is not None and not isinstance(supplied, Mapping):
        raise InvalidInputError("An environment is a dict, such as {'branch': 'main'}. Give one.")
    reserved = applicability.reserved_in(supplied or {})
    given = {} if reserved else applicability.checked_binding({n: v for n, v in (supplied or {}).items() if v})
    known = seen_in(session.project_ref) if isinstance(session.project_ref, Repository) else {}
    known |= {"tenant": session.tenant, **given} | dict.fromkeys(reserved, "")
    if session.tenant not in (DEFAULT_TENANT, known["tenant"]):
        del known["tenant"]
    return known


def seen_in(repository: Repository) -> dict[str, str]:
    """Return a repository's workspace, branch and commit, as far as they are known."""
    seen = {"workspace": storable(repository.workspace), "branch": repository.branch, "commit": repository.commit}
    return {name: value for name, value in seen.items() if value}


def located(state: Snapshot, here: Mapping[str, str]) -> dict[str, str]:
    """Return the environment with the project's name as its repository, unless it names one."""
    return {"repository": state.scope.name, **here} if state.scope.name else dict(here)


def _ancestors(state: Snapshot, record: Record) -> list[Record | None]:
    """Return all that a record was derived from, directly or in turn. One that is erased, or has drifted, is `None`."""
    numbers, fresh = set[int](), {record.number}
    while fresh:
        fresh = {link.target for link in state.reader.links(fresh, "derives") if link.source in fresh} - numbers
        numbers |= fresh
    found = state.fetch(numbers)
    sound = {
        number: parent
        for number, parent in found.items()
        if source_files.freshness(parent, state.caller) in ("FRESH", "UNCHECKABLE")
    }
    return [sound.get(number) for number in numbers]
