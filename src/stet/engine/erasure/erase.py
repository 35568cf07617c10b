"""Erasure in two steps: a plan that shows all that would go, and its application."""

import re
import threading
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import takewhile

import numpy as np

from stet.engine.capture import capture_writer
from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot
from stet.engine.corrections import inherited_subjects, outdating
from stet.engine.erasure import excerpts, literals, receipts
from stet.engine.erasure.erasure_targets import ErasureTargets, only
from stet.engine.erasure.literals import Literal
from stet.engine.erasure.receipts import BEYOND_REACH, PLACES_STAY, SHELF_STAYS
from stet.engine.recall import recall
from stet.engine.scopes import projects
from stet.engine.sources.source_names import from_source
from stet.engine.sync import state as sync_state
from stet.errors import InvalidInputError, NotFoundError
from stet.model.changes import TenantHead
from stet.model.governance import LOGICAL, ErasurePlan, Receipt, require_as_shown
from stet.model.queries import Query
from stet.model.reasons import FROM_A_TURN
from stet.model.records import GLOBAL, Record
from stet.model.times import to_ticks
from stet.rules.access import Caller
from stet.rules.audit import signing
from stet.rules.corrections import revision
from stet.rules.guard import plain_rules
from stet.search.candidates import Search
from stet.search.indexing.arrays import Mask, Numbers, best
from stet.text import clear_text_caches, words

_NAMED_BY_ID = re.compile(r"\.stet/[0-9a-z]{12}\.md")
_PATIENCE = 2.0  # seconds that a receipt waits for other processes' reads to end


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
    limit: int = field(default=10, compare=False)
    everywhere: bool = field(default=False, compare=False)
    alone: bool = field(default=False, compare=False)


@dataclass(frozen=True, slots=True)
class _Basis:
    """What a plan was made from, with the slow parts done, so that it can be made again under the write lock."""

    request: Request
    asked: recall.Asked | None
    epoch: int | None = None
    scanned: int = 0
    literal: frozenset[int] = frozenset()
    """Of the first `scanned` records, those that hold the literal text. A record's content never changes."""
    respelled: frozenset[int] = frozenset()
    """Those that hold a long number of that text, however it is punctuated."""
    setting: object = None
    found: ErasurePlan | None = None
    """What came of it in that setting, which need not be looked for again while the setting lasts."""

    def brought_up_to(self, state: Snapshot) -> "_Basis":
        """Return the basis with the records that were stored since also searched for the literal text."""
        if not self.request.containing:
            return self
        known = self if self.epoch == state.head.epoch else _Basis(self.request, self.asked)
        literal = known.literal | Literal.of_text(self.request.containing).holders(state, known.scanned)
        numbers = map(Literal.of_number, literals.long_numbers(self.request.containing))
        respelled = known.respelled.union(*(number.holders(state, known.scanned) for number in numbers))
        return replace(known, epoch=state.head.epoch, scanned=state.head.size, literal=literal, respelled=respelled)


def plan(session: Session, request: Request) -> ErasurePlan:
    """Return all that an erasure would remove, and its likely copies. Nothing is erased."""
    if request == Request():
        raise InvalidInputError("Say what to erase: ids, containing, subject, matching, source, project or before.")
    if request.containing and not words.fold(request.containing).strip():
        raise InvalidInputError("That text is only marks, which a search ignores. Give some of the words.")
    if request.everywhere or (request.project and not session.caller.has_project(request.project)):
        session.caller.require_all_projects()
    capture_writer.store_spooled(session)
    asked = recall.ask(session, Query(text=request.matching, now=datetime.now())) if request.matching else None
    with session.read() as state:
        found = _plan(session, state, _Basis(request, asked))
    session.caller.require_may_erase(found.targets)
    return _visible_to(session.caller, found)


def _visible_to(caller: Caller, found: ErasurePlan) -> ErasurePlan:
    """Return a plan without what it tells of projects beyond the caller's."""
    if not caller.is_limited:
        return found
    copies = tuple(record for record in found.copies if caller.has_project(record.project))
    shown = _ids([*found.targets, *copies])
    spans = {id: span for id, span in found.spans.items() if id in shown}
    return replace(found, copies=copies, spans=spans, elsewhere=0)


def apply(session: Session, planned: ErasurePlan, *, copies: bool) -> Receipt:
    """Erase what a plan shows, and return the signed receipt. It is refused if the plan is out of date."""
    basis = planned.basis if isinstance(planned, ErasurePlan) else None
    if not isinstance(basis, _Basis):
        raise InvalidInputError("That is not an erasure plan. Make one with `erasure.plan`.")
    if not (planned.targets or (copies and planned.copies)):
        raise NotFoundError("What was to be erased was not found, so nothing was. Plan again with other words.")
    with session.write() as tx:
        to_erase = _as_planned(session, tx, planned, basis, copies)
        if any(_is_a_persons(record) for record in to_erase):
            session.caller.require_person("erase a rule that the user set")
        outdating.keep_outdated(tx, to_erase)
        tx.erase([*to_erase, *inherited_subjects.disinherit(tx, to_erase)])
        is_whole_project = basis.request == Request(project=basis.request.project)
        if is_whole_project:
            projects.blank(tx, basis.request.project or "")
        tx.catch_up()
        head = tx.head
        receipts.keep(tx, _unsigned(session, head, to_erase, has_place=is_whole_project))
    return receipt_for(session, head, to_erase, has_place=is_whole_project)


def receipt_for(session: Session, head: TenantHead, to_erase: Sequence[Record], *, has_place: bool = False) -> Receipt:
    """Return the signed receipt for an erasure that has just been written, after clearing caches and old bytes."""
    clear_text_caches()
    receipt = _synced(session, _unsigned(session, head, to_erase, has_place=has_place))
    return signing.signed(receipt, head.secret) if session.pending else _finished(session, receipt, head.secret)


def _unsigned(session: Session, head: TenantHead, to_erase: Sequence[Record], *, has_place: bool) -> Receipt:
    """Return an erasure's receipt, with the places that it cannot reach and without a signature."""
    has_place = has_place or any(record.thread or record.position is not None for record in to_erase)
    beyond = None if session.backend.store.scrubs else LOGICAL, *BEYOND_REACH, PLACES_STAY if has_place else None
    files = dict.fromkeys(_shared_file(record) for record in to_erase if record.is_shared)
    shelf = None if session.caller.is_person else SHELF_STAYS
    return Receipt(
        seq=head.seq,
        hash=head.hash.hex(),
        at=head.at,
        state="removed",
        ids=tuple(record.id for record in to_erase),
        beyond_reach=tuple(filter(None, (*beyond, shelf, *files))),
    )


def _shared_file(record: Record) -> str:
    """Name the file of a shared memory. A name that a person chose is content, which a receipt must not hold."""
    name = str(record.meta["rule_file"])
    file = name if _NAMED_BY_ID.fullmatch(name) else "a file under .stet/"
    return f"{file} in the repository and in its history, which is yours to remove"


def finish(session: Session, receipt: Receipt) -> Receipt:
    """Try again to purge an erasure's old bytes, and return its receipt as things stand now."""
    with session.read() as state:
        secret = state.head.secret
        if not (isinstance(receipt, Receipt) and secret and signing.is_genuine(receipt, signing.public_key(secret))):
            raise InvalidInputError("That is not a receipt of this store and tenant. Check which store you opened.")
        entry = next(state.reader.entries(receipt.seq - 1), None)
        is_back = (entry is None or entry.hash.hex() != receipt.hash) and state.select(ids=receipt.ids, scopes=None)
    if is_back:
        raise NotFoundError("That erasure is not in this store, which is a copy from before it. Erase it again.")
    return _finished(session, _synced(session, receipt), secret)


def _synced(session: Session, receipt: Receipt) -> Receipt:
    """Take an erasure to the sync folder, if there is one. Return the receipt with what that has not reached."""
    if not sync_state.current(session).machine:  # it has never synced
        return receipt
    from stet.engine.sync import managing  # only a store that syncs loads the ciphers

    here = takewhile(lambda place: place != managing.CARRIER, receipt.beyond_reach)  # the rest is told anew
    return replace(receipt, beyond_reach=(*here, *managing.carry_erasure(session, receipt.seq)))


def _finished(session: Session, receipt: Receipt, secret: bytes) -> Receipt:
    """Purge the old bytes if that can be done now, and return the signed receipt.

    While it is blocked, it is retried in the background. A logical erasure has nothing to wait for.
    """
    if receipt.is_logical or not session.backend.store.scrubs:
        return signing.signed(receipt, secret)
    if receipt.state == "scrubbed" or _scrubbed_in_time(session):
        return signing.signed(replace(receipt, state="scrubbed"), secret)
    threading.Thread(target=_scrub_when_free, args=(session,), name="stet-scrub", daemon=True).start()
    return signing.signed(receipt, secret)


def _scrubbed_in_time(session: Session) -> bool:
    """Purge the old bytes, and return False if that stays blocked.

    It makes short tries: writers get their turn between them, and one fails at once if another process is at it too.
    """
    deadline = time.monotonic() + _PATIENCE
    while session.head().unscrubbed and not session.scrub(_PATIENCE / 8):
        if time.monotonic() > deadline:
            return False
        time.sleep(0.01)
    return True


def _scrub_when_free(session: Session) -> None:
    """Keep trying to purge the old bytes, until that succeeds or the store is closed."""
    while not session.backend.closed.wait(0.5) and not session.scrub():
        pass


def _as_planned(session: Session, state: Snapshot, planned: ErasurePlan, basis: _Basis, copies: bool) -> list[Record]:
    """Return the records to erase, read afresh.

    Raises `StalePlanError` unless they are just what was shown, and no new copy has turned up.
    """
    try:
        now = basis.found if basis.found and basis.setting == _setting(session, state) else _plan(session, state, basis)
    except NotFoundError:
        now = ErasurePlan(targets=(), copies=())
    require_as_shown(_visible_to(session.caller, now), _ids(planned.targets), _ids(planned.copies), with_copies=copies)
    if not copies:
        return [*now.targets]
    session.caller.require_may_erase_copies(now.copies)
    return [*now.targets, *now.copies]


def _plan(session: Session, state: Snapshot, basis: _Basis) -> ErasurePlan:
    """Return the targets and the likely copies of a request, in this snapshot."""
    request, index = basis.request, state.index
    if request.everywhere or request.project or not state.scope.enabled:
        session.caller.require_person("erase beyond this project, or in one that is switched off")
    basis = basis.brought_up_to(state)
    # An agent may not even test a guess at the shelf.
    hidden = index.where(form="item") & (not session.caller.is_person)
    exists = index.unerased() & ~hidden
    in_scope = exists & _scope(state, request)
    chosen = exists & _chosen(state, basis, in_scope)
    is_cut_short = False
    if basis.asked:
        matches = _matching(state, basis.asked, chosen & in_scope, request.limit + 1)
        chosen, is_cut_short = only(len(index), matches[: request.limit]), len(matches) > request.limit
    reach, paired = _with_pairs(state, request, chosen, in_scope)
    targets = [record for record in reach.targets if not hidden[record.number]]
    suspects = [
        *_naming(state, request.subject),
        *basis.respelled,
        *literals.with_same_number(state, targets, in_scope),
    ]
    if request.ids or request.matching:  # any other criterion is applied to the shelf itself
        suspects += literals.items_quoting(state, targets, in_scope)
    copies = [record for record in reach.copies(in_scope, suspects) if not hidden[record.number]]
    if not all(in_scope[record.number] for record in (*targets, *copies)):
        session.caller.require_person("erase what other projects have built on")
    elsewhere = chosen & ~in_scope & ~only(len(index), (record.number for record in reach.targets))
    shown = _ids(targets)
    found = ErasurePlan(
        targets=tuple(targets),
        copies=tuple(copies),
        paired=tuple(id for id in paired if id in shown),
        is_cut_short=is_cut_short,
        spans=excerpts.spans([*targets, *copies], request.containing or request.subject, request.matching),
        elsewhere=0 if request.project else int(np.count_nonzero(elsewhere)),
    )
    return replace(found, basis=replace(basis, setting=_setting(session, state), found=found))


def _with_pairs(
    state: Snapshot, request: Request, chosen: Mask, in_scope: Mask
) -> tuple[ErasureTargets, tuple[str, ...]]:
    """Return the erasure's reach, and the ids that are in it only as the turn of a statement or the reverse.

    To erase a source or a period is not to erase other turns in which the same was said, and to erase a project spares
    what was made global. Turns in other projects are added to `chosen`, to be counted.
    """
    asked_for = state.select(numbers=np.flatnonzero(chosen & in_scope), scopes=None)
    alone = ErasureTargets(state, asked_for, alone=True)
    numbers = {record.number for record in alone.targets}
    links = [link for link in state.reader.links(numbers, "derives") if link.reason in FROM_A_TURN]
    if request.alone or request.project or not links:
        return alone, ()
    if request.ids or request.matching:
        turns = only(len(chosen), (link.target for link in links if link.source in numbers))
        chosen |= turns & state.index.unerased()
    reach = ErasureTargets(state, state.select(numbers=np.flatnonzero(chosen & in_scope), scopes=None), alone=False)
    return reach, tuple(record.id for record in reach.targets if record.number not in numbers)


def _setting(session: Session, state: Snapshot) -> object:
    """Return all that a plan depends on besides its request: the state of the store, and who asks from where."""
    return state.head.epoch, state.head.revision, state.head.hash, state.scope, session.channel


def _scope(state: Snapshot, request: Request) -> Mask:
    """Return the mask of the records within the request's projects, also those that are switched off."""
    if request.project:
        return state.index.where(scopes=projects.numbers_of(state, request.project))
    return state.index.where(scopes=(*state.scope.own, GLOBAL)) | request.everywhere


def _chosen(state: Snapshot, basis: _Basis, in_scope: Mask) -> Mask:
    """Return the mask of the records that meet all of the request's exact criteria."""
    request, index = basis.request, state.index
    chosen = np.ones(len(index), bool)
    if request.ids:
        found = {r.id: r.number for r in state.select(ids=request.ids, scopes=None) if in_scope[r.number]}
        missing = [id for id in request.ids if id not in found]
        if missing:
            raise NotFoundError(
                f"The memory {missing[0][:40]!r} was not found here, and nothing was erased. Check its id."
            )
        chosen &= only(len(index), found.values())
    if request.subject:
        chosen &= only(len(index), index.labelled("subject", request.subject))
    if request.source:
        chosen &= only(len(index), from_source(state, request.source))
    if request.before:
        chosen &= index.said_at < to_ticks(request.before)
    if request.containing:
        chosen &= only(len(index), basis.literal)
    return chosen


def _matching(state: Snapshot, asked: recall.Asked, allowed: Mask, limit: int) -> Numbers:
    """Return up to `limit` records that are plainly about the query, the most relevant first."""
    search = Search(state.index, allowed, asked.question, asked.meaning_in(state), 2 * limit)
    numbers = np.union1d(search.by_words[0], search.by_meaning[0])
    relevance = search.relevance(numbers)
    return numbers[relevance > 0][best(relevance[relevance > 0], limit)]


def _naming(state: Snapshot, subject: str | None) -> list[int]:
    """Return the records that name the subject, or that it said, whether or not they are labelled with it."""
    index = state.index
    named = index.find(index.terms(subject)) if subject else []
    if not subject or not named:
        return []
    is_named = np.logical_and.reduce([only(len(index), matches.numbers) for matches in named])
    return list(np.flatnonzero(is_named | index.spoken_by(subject)).tolist())


def _is_a_persons(record: Record) -> bool:
    """Tell whether only a person may erase a record. To an agent, erasing a rule would be a way round it."""
    if record.form == "prohibition" or (record.form == "statement" and revision.is_laid_down(record)):
        return True
    return record.provenance == "user" and plain_rules.is_prohibitive(record.text)


def _ids(records: Iterable[Record]) -> set[str]:
    """Return the records' ids."""
    return {record.id for record in records}
