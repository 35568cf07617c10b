"""Erasure in two steps: a plan that shows all that would go, and its application."""

import re
import threading
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import datetime
from typing import Any

import numpy as np

from stet.engine import projects, recall
from stet.engine.related import Probe
from stet.engine.session import Session
from stet.engine.transaction import Snapshot
from stet.errors import InvalidInputError, NotFoundError, StalePlanError
from stet.model.governance import ErasurePlan, Receipt
from stet.model.queries import Query
from stet.model.records import CONTENT, GLOBAL, Link, Record
from stet.model.times import to_ticks
from stet.rules import revision, signing
from stet.search.arrays import Mask, Numbers, best
from stet.search.candidates import Search
from stet.search.segments import STATUS
from stet.search.visibility import among
from stet.text import forget_all, words
from stet.text.labels import same_words

BEYOND_REACH = (
    "backups and exports made before the erasure",
    "the files that it was read from, and the host's own transcripts",
    "whatever was sent to a model or to an embedding endpoint",
    "the file system's snapshots, swap, and the disk's own spare blocks",
)
_PATIENCE = 2.0  # seconds that a receipt waits for other processes' reads to end
_MOST_PROBED = 100
_SAME_MEANING = 0.85
_VALUE = re.compile(r"(?=.*[\d@]).{6,}")  # a telephone number, an address, an account
_RARE = 10


@dataclass(frozen=True, slots=True, kw_only=True)
class Request:
    """Every criterion that is given must hold."""

    ids: tuple[str, ...] = ()
    containing: str | None = None
    subject: str | None = None
    matching: str | None = None
    source: str | None = None
    project: str | None = None
    before: datetime | None = None
    limit: int = 10
    everywhere: bool = False


def plan(session: Session, request: Request) -> ErasurePlan:
    if request == Request(limit=request.limit, everywhere=request.everywhere):
        raise InvalidInputError("Say what to erase: ids, containing, subject, matching, source, project or before.")
    if request.everywhere or request.project:
        session.require_person("erase beyond this project")
    asked = recall.ask(session, Query(text=request.matching, now=datetime.now())) if request.matching else None
    with session.read() as state:
        return _plan(state, request, asked)


def apply(session: Session, planned: ErasurePlan, *, copies: bool) -> Receipt:
    if not isinstance(planned, ErasurePlan) or "request" not in planned.request:
        raise InvalidInputError("That is not an erasure plan. Make one with `erasure.plan`.")
    if not planned.targets:
        raise NotFoundError("What was to be erased was not found, so nothing was. Plan again with other words.")
    request: Request = planned.request["request"]
    if request.everywhere or request.project:
        session.require_person("erase beyond this project")
    with session.write() as tx:
        try:
            now = _plan(tx, request, planned.request["asked"])
        except NotFoundError:
            now = ErasurePlan(targets=(), copies=())
        if _ids(now.targets) != _ids(planned.targets) or _ids(now.copies) - _ids(planned.copies):
            raise StalePlanError("The store has changed since this plan was made, and nothing was erased. Plan again.")
        doomed = _closure(tx, [*now.targets, *planned.copies]) if copies else list(now.targets)
        if any(_is_a_persons(record) for record in doomed):
            session.require_person("erase a rule that the user set")
        tx.erase(doomed)
        if request == Request(project=request.project, limit=request.limit, everywhere=request.everywhere):
            projects.blank(tx, request.project or "")
        tx.catch_up()
        head = tx.head
    forget_all()
    ids = tuple(record.id for record in doomed)
    receipt = Receipt(
        seq=head.seq, hash=head.hash.hex(), at=head.at, state="removed", ids=ids, beyond_reach=BEYOND_REACH
    )
    return finish(session, signing.signed(receipt, head.secret))


def finish(session: Session, receipt: Receipt) -> Receipt:
    """The receipt as things stand now. While the clean-up is blocked, it is retried in the background."""
    secret = session.head().secret
    if not secret or not signing.is_genuine(receipt, signing.public_key(secret)):
        raise InvalidInputError("That receipt was not issued by this store and tenant. Check which store you opened.")
    if session.scrub(_PATIENCE):
        return signing.signed(replace(receipt, state="scrubbed"), secret)
    threading.Thread(target=_scrub_when_free, args=(session,), name="stet-scrub", daemon=True).start()
    return receipt


def _scrub_when_free(session: Session) -> None:
    while not session.backend.closed.wait(0.5) and not session.scrub():
        pass


def _plan(state: Snapshot, request: Request, asked: recall.Asked | None) -> ErasurePlan:
    index = state.index
    exists = index["status"] != STATUS["erased"]
    in_scope = exists if request.everywhere else exists & among(index["scope"], _scopes(state, request))
    chosen = exists & _chosen(state, request, in_scope)
    if asked:
        chosen = _only(len(index), _matching(state, asked, chosen & in_scope, request.limit))
    found = state.select(numbers=np.flatnonzero(chosen & in_scope), scopes=None)
    if request.containing:
        found = [record for record in found if _contains(record, request.containing)]
    targets = _closure(state, found)
    others = in_scope & ~_only(len(index), [record.number for record in targets])
    return ErasurePlan(
        targets=tuple(targets),
        copies=tuple(state.select(numbers=set(_copies(state, request, targets, others)), scopes=None)),
        elsewhere=0 if request.project else int(np.count_nonzero(chosen & ~in_scope)),
        request={"request": request, "asked": asked},
    )


def _scopes(state: Snapshot, request: Request) -> tuple[int, ...]:
    """Also in a project that is switched off."""
    return projects.numbers_of(state, request.project) if request.project else (*state.scope.own, GLOBAL)


def _chosen(state: Snapshot, request: Request, in_scope: Mask) -> Mask:
    index = state.index
    chosen = np.ones(len(index), bool)
    if request.ids:
        found = {r.id: r.number for r in state.select(ids=request.ids, scopes=None) if in_scope[r.number]}
        for id in (id for id in request.ids if id not in found):
            raise NotFoundError(f"The memory {id[:40]!r} was not found here, and nothing was erased. Check its id.")
        chosen &= _only(len(index), found.values())
    if request.subject:
        chosen &= _only(len(index), index.labelled("subject", request.subject))
    if request.source:
        chosen &= _only(len(index), index.labelled("source", request.source))
    if request.before:
        chosen &= index["at"] < to_ticks(request.before)
    if request.containing:  # part of a word is in no index, so every row is read
        needle = words.fold(request.containing)
        chosen &= _only(len(index), (number for number, text in state.reader.contents() if needle in words.fold(text)))
    return chosen


def _contains(record: Record, literal: str) -> bool:
    def holds(value: Any) -> bool:
        if isinstance(value, Mapping):
            return any(map(holds, (*value, *value.values())))
        if isinstance(value, list | tuple):
            return any(map(holds, value))
        return value is not None and words.fold(literal) in words.fold(str(value))

    return any(holds(getattr(record, name)) for name in CONTENT if name != "anchor") or holds(record.anchor.get("path"))


def _matching(state: Snapshot, asked: recall.Asked, allowed: Mask, limit: int) -> Numbers:
    search = Search(state.index, allowed, asked.question, asked.meaning_in(state), 2 * limit)
    numbers = np.union1d(search.by_words[0], search.by_meaning[0])
    relevance = search.relevance(numbers)
    return numbers[relevance > 0][best(relevance[relevance > 0], limit)]


def _closure(state: Snapshot, records: list[Record]) -> list[Record]:
    found, fresh = {record.number: record for record in records}, records
    while fresh:
        ties = state.reader.links([record.number for record in fresh])
        ends = {number for tie in ties for number in (tie.source, tie.target)} - found.keys()
        near = found | {record.number: record for record in state.select(numbers=ends, scopes=None)}
        taken = {tie.other(n) for tie in ties for n in (tie.source, tie.target) if n in found and _takes(tie, n, near)}
        fresh = [near[number] for number in taken - found.keys()]
        found |= {record.number: record for record in fresh}
    return sorted(found.values(), key=lambda record: record.number)


def _takes(tie: Link, number: int, records: Mapping[int, Record]) -> bool:
    """Whether erasing one end of a link takes the other. A note is a source of its own, and is not taken."""
    if (other := records.get(tie.other(number))) is None:
        return False
    if other.form == "passage" and records[number].form != "passage":
        return False
    if tie.relation == "replaces":
        return number == tie.source
    return tie.relation == "restores" or (tie.relation in ("echoes", "derives") and number == tie.target)


def _copies(state: Snapshot, request: Request, targets: list[Record], others: Mask) -> Iterator[int]:
    index = state.index
    for target in targets[-_MOST_PROBED:]:
        yield from (number for number in index.labelled("wording", target.text).tolist() if others[number])
        values = [(words.fold(token),) for token in words.tokens(target.text[:2000]) if _VALUE.fullmatch(token)]
        for numbers, _ in index.find(values):
            yield from numbers[others[numbers]].tolist() if len(numbers) <= _RARE else ()
        for related in Probe(state, target.text, index.vectors.embedding(target.number)).nearest(others, _RARE):
            if (related.similarity or 0) >= _SAME_MEANING or same_words(target.text) in same_words(related.record.text):
                yield related.record.number
    if request.subject and (named := index.find(index.terms(request.subject))):
        is_named = np.logical_and.reduce([_only(len(index), matches.numbers) for matches in named])
        yield from np.flatnonzero(others & (is_named | index.spoken_by(request.subject))).tolist()


def _is_a_persons(record: Record) -> bool:
    """To an agent, erasing a rule would be a way round it."""
    return record.form == "prohibition" or (record.form == "statement" and revision.is_laid_down(record))


def _only(size: int, numbers: Iterable[int]) -> Mask:
    mask = np.zeros(size, bool)
    mask[np.fromiter(numbers, np.intp)] = True
    return mask


def _ids(records: Iterable[Record]) -> set[str]:
    return {record.id for record in records}
