"""Keeping the receipts of erasures, so that they can be listed again. A receipt holds ids, and no content."""

from dataclasses import replace
from typing import TypedDict

from stet.engine.core.session import Session
from stet.engine.core.transaction import Transaction
from stet.engine.sync import state as sync_state
from stet.model.governance import LOGICAL, Receipt
from stet.model.key_values import KeyValueTable
from stet.model.records import GLOBAL
from stet.model.times import from_ticks, to_ticks
from stet.rules.audit import signing

BEYOND_REACH = (
    "backups and exports made before the erasure",
    "the files that it was read from, and the host's own transcripts",
    "whatever was sent to a model or to an embedding endpoint",
    "the file system's snapshots, swap, and the disk's own spare blocks",
)
PLACES_STAY = "salted hashes of the names of its conversation, ref, file or project, which keep a re-import out"
SHELF_STAYS = "whatever an application keeps on the shelf, which only a person can erase"
_USUAL_PLACES = (LOGICAL, PLACES_STAY, SHELF_STAYS, *BEYOND_REACH)
"""A kept receipt names these by their index, since they would be most of its size. Add only to the end."""


class _KeptReceipt(TypedDict):
    seq: int
    hash: str
    at: int
    ids: list[str]
    beyond_reach: list[int | str]
    scope: int


_RECEIPTS = KeyValueTable("receipt", _KeptReceipt)


def keep(tx: Transaction, receipt: Receipt) -> None:
    """Store a receipt in the transaction of its erasure."""
    value: _KeptReceipt = {
        "seq": receipt.seq,
        "hash": receipt.hash,
        "at": to_ticks(receipt.at),
        "ids": list(receipt.ids),
        "beyond_reach": [_shortened(place) for place in receipt.beyond_reach],
        "scope": next(iter(tx.scope.own), GLOBAL),
    }
    _RECEIPTS.put(tx.writer, f"{receipt.seq:012}", value)


def latest(session: Session, offset: int, limit: int) -> list[Receipt]:
    """Return the tenant's receipts, newest first. A token for some projects gets those that were made in this one."""
    with session.read() as state:
        kept = list(_RECEIPTS.all(state.reader).values())
        if session.caller.is_limited:
            kept = [value for value in kept if value["scope"] in state.scope.own]
        head = state.head
    is_scrubbed = session.backend.store.scrubs and not head.unscrubbed
    receipts = []
    for value in sorted(kept, key=lambda value: -value["at"])[offset : offset + limit]:
        receipt = Receipt(
            seq=value["seq"],
            hash=value["hash"],
            at=from_ticks(value["at"]),
            state="removed",
            ids=tuple(value["ids"]),
            beyond_reach=(*map(_spelled_out, value["beyond_reach"]), *_unreached(session, value["seq"])),
        )
        if is_scrubbed and not receipt.is_logical:
            receipt = replace(receipt, state="scrubbed")
        receipts.append(signing.signed(receipt, head.secret))
    return receipts


def _shortened(place: str) -> int | str:
    """Return a place beyond reach as it is stored."""
    return _USUAL_PLACES.index(place) if place in _USUAL_PLACES else place


def _spelled_out(place: int | str) -> str:
    """Return a stored place beyond reach as a receipt names it."""
    return _USUAL_PLACES[place] if isinstance(place, int) else place


def _unreached(session: Session, seq: int) -> list[str]:
    """Return the synced places that an erasure has not reached, if the store syncs."""
    if sync_state.current(session).folder is None:
        return []
    from stet.engine.sync import managing  # only a store that syncs loads the ciphers

    return managing.unreached_by(session, seq)
