"""Erasing expired records, and the least valuable beyond a cap.

Nothing runs unless a policy or a record asks for it.
"""

import numpy as np

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot, Transaction
from stet.model.reasons import FROM_A_TURN
from stet.model.records import RULE_KINDS, Record
from stet.model.times import to_ticks
from stet.rules.guard import plain_rules
from stet.search.indexing.arrays import Numbers

_HALF_LIFE = 180 * 86_400e6  # in ticks
_HEADROOM = 100  # a hundredth of the cap is freed at once, since each eviction rewrites a block of the index


def enforce(tx: Transaction) -> None:
    """Erase the least valuable records if the tenant has more than its cap."""
    cap = tx.head.policy.max_records
    if cap is not None and _count(tx) > cap:
        tx.caller = tx.caller.with_all_projects()  # the cap is the tenant's, whichever token's write reaches it
        _evict(tx, _to_evict(tx, cap - cap // _HEADROOM))


def prune(session: Session, *, cap: int | None, dry_run: bool) -> list[Record]:
    """Erase what has expired, and then the least valuable beyond the cap, in every project. Return those records."""
    with session.read() if dry_run else session.write() as state:
        to_erase = _to_evict(state, cap or state.head.policy.max_records)
        if isinstance(state, Transaction):
            _evict(state, to_erase)
    return to_erase


def _count(state: Snapshot) -> int:
    """Return how many memories count towards the cap."""
    return int(np.count_nonzero(state.index.live()))


def _to_evict(state: Snapshot, cap: int | None) -> list[Record]:
    """Return the records to evict: the expired ones, and then the least valuable until the cap is met."""
    index, now = state.index, to_ticks(state.now)
    is_live = index.live()
    has_expired = is_live & index.expired(state.now)
    is_rule = index.where(form="statement", kind=RULE_KINDS)
    is_spared = index.pinned() | is_rule | index.where(form="passage")
    is_new = is_live & (index.recorded_at == now)
    if cap is None or np.count_nonzero(is_new) <= cap:  # a write evicts its own only if it passes the cap alone
        is_spared |= is_new
    numbers = np.flatnonzero(is_live & ~is_spared & ~has_expired)
    age = np.maximum(now - index.said_at[numbers], 0) / _HALF_LIFE
    worth = np.log2(index.importance_steps(numbers) + 1.0) + index.matches(numbers, form="statement") - np.log1p(age)
    to_erase = _dispensable(state, np.flatnonzero(has_expired))
    excess = 0 if cap is None else _count(state) - len(to_erase) - cap
    queue = numbers[np.argsort(worth, kind="stable")]
    while excess > 0 and len(queue):
        more, queue = _dispensable(state, queue[:excess]), queue[excess:]
        to_erase, excess = to_erase + more, excess - len(more)
    records = {record.number: record for record in state.select(numbers=to_erase, scopes=None)}
    return [records[number] for number in to_erase]


def _dispensable(state: Snapshot, numbers: Numbers) -> list[int]:
    """Return those of the records that may be evicted.

    Kept are corrections, which hold old values down, sources of other memories, open commitments and the user's rules.
    """
    links = state.reader.links(numbers.tolist())
    kept = {link.source for link in links if link.relation == "replaces"}
    kept |= {link.target for link in links if link.relation == "derives" and link.reason not in FROM_A_TURN}
    quoted = {link.target for link in links if link.reason in FROM_A_TURN and state.index.is_current(link.source)}
    for record in state.select(numbers=numbers, scopes=None):
        is_owed = record.kind == "commitment" and record.form == "statement" and not record.closed
        is_rule = record.provenance == "user" and plain_rules.is_prohibitive(record.text)
        if (is_owed or is_rule or record.number in quoted) and not record.has_expired(state.now):
            kept.add(record.number)
    return [number for number in numbers.tolist() if number not in kept]


def _evict(tx: Transaction, records: list[Record]) -> None:
    """Erase records, and audit that as a prune."""
    if records:
        tx.event("prune", count=len(records))
        tx.erase(records)
