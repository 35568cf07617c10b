"""Carrying a store's erasures, prohibitions and switched-off projects over into a backup that is being restored."""

from dataclasses import replace

from stet.engine.core.session import Session, new_epoch
from stet.engine.core.transaction import Snapshot, Transaction
from stet.engine.corrections import outdating
from stet.engine.erasure.tombstones import is_undone
from stet.engine.sync import restored
from stet.engine.sync import state as sync_state
from stet.model.changes import Project, TenantHead
from stet.model.items import key_of
from stet.model.records import GLOBAL, Record


def carry_over(present: Session, staged: Session) -> None:
    """Enter what must outlast a restore into the staged copy of the backup, through its own audit chain."""
    for tenant in present.backend.store.tenants():
        with present.for_tenant(tenant).for_project(None).read() as state:
            erased = state.select(statuses=["erased"], scopes=None)
            prohibitions = state.select(forms=["prohibition"], statuses=["current"], scopes=None)
            is_any_off = any(not project.enabled for project in state.reader.projects())
            if not (erased or prohibitions or is_any_off or sync_state.load(state).left_out):
                continue
            with staged.backend.store.write(tenant) as writer:
                if writer.head() is None:  # with the same secret, the places of erased text are still known
                    writer.put(TenantHead(secret=state.head.secret, at=state.head.at, epoch=new_epoch()))
            with staged.for_tenant(tenant).write() as tx:
                scopes = _carry_projects(state, tx)
                _carry_erasures(state, tx, erased, scopes)
                _carry_prohibitions(tx, prohibitions, scopes)
                restored.carry_left_out(state, tx, scopes)


def _carry_projects(present: Snapshot, tx: Transaction) -> dict[int, int]:
    """Return the number in the backup of each present project. Another store's backup knows them only by name."""
    is_own_backup = present.head.secret == tx.head.secret
    scopes = {GLOBAL: GLOBAL}
    for project in present.reader.projects():
        rows = tx.reader.projects()
        same = [row for row in rows if (row.number == project.number if is_own_backup else row.name == project.name)]
        if same:
            scopes[project.number] = same[0].number
            changed = [_kept(row, project) for row in same if _kept(row, project) != row]
            if changed:
                tx.put_projects(changed)
        else:
            scopes[project.number] = len(rows) + 1
            tx.put_projects([replace(project, number=len(rows) + 1)])
    return scopes


def _kept(backed_up: Project, present: Project) -> Project:
    """Return a backup's project as it is restored: still off if it is off now, and blank if it was erased."""
    if not present.name:  # it was erased, with its name and its paths
        return replace(present, number=backed_up.number)
    return replace(backed_up, enabled=backed_up.enabled and present.enabled)


def _carry_erasures(present: Snapshot, tx: Transaction, erased: list[Record], scopes: dict[int, int]) -> None:
    """Erase what the backup still holds. The tombstones of the rest keep it out of a later import or restore."""
    holes = {hole.id: hole for hole in erased}
    held = tx.select(ids=holes, statuses=None, scopes=None)
    overwritten = _overwritten(present, tx, held)
    to_erase = [record for record in held if record.status != "erased" and record.number not in overwritten]
    undone = [record for record in to_erase if is_undone(holes[record.id])]
    evicted = restored.evicted(present, erased)
    if to_erase:
        outdating.keep_outdated(tx, [record for record in to_erase if not is_undone(holes[record.id])])
        _revive_what_was_replaced(present, tx, undone)
        placed = [r._replace(position=holes[r.id].position) if is_undone(holes[r.id]) else r for r in to_erase]
        _erase(tx, placed, evicted)
    known = {record.id for record in held}
    later = [hole for hole in erased if hole.id not in known and hole.form != "item"]
    threads = _carry_threads(present, tx, {hole.thread for hole in later} - {0})
    if later:
        tx.adopt([(h._replace(scope=scopes[h.scope], thread=threads.get(h.thread, 0)), None) for h in later])
        restored.carry_erasures(present, tx, [hole for hole in later if hole.id not in evicted])


def _erase(tx: Transaction, records: list[Record], evicted: set[str]) -> None:
    """Erase records. What a cap evicted is entered as a prune again, or a sync would erase it on every machine."""
    pruned = [record for record in records if record.id in evicted]
    asked_for = [record for record in records if record.id not in evicted]
    if pruned:
        tx.event("prune", count=len(pruned))
        tx.erase(pruned)
    if asked_for:
        tx.erase(asked_for)


def _overwritten(present: Snapshot, tx: Transaction, held: list[Record]) -> set[int]:
    """Return the backup's shelf items that only made way for a new value, with their turns."""
    items = [record for record in held if record.form == "item" and record.status != "erased"]
    if not items:
        return set()
    in_use = {(key_of(item), item.at) for item in present.select(forms=["item"], scopes=None)}
    numbers = {item.number for item in items if (key_of(item), item.at) in in_use}
    return numbers | {link.source for link in tx.reader.links(numbers, "derives") if link.target in numbers}


def _revive_what_was_replaced(present: Snapshot, tx: Transaction, undone: list[Record]) -> None:
    """Make current again, in the backup, what an import had retired and its undoing has given back."""
    numbers = {link.target for link in tx.reader.links([record.number for record in undone], "replaces")}
    retired = {record.id: record for record in tx.select(numbers=numbers, scopes=None)}
    for revived in present.select(ids=retired, statuses=["current"], scopes=None):
        tx.set_state(retired[revived.id], status="current", until=None)


def _carry_threads(present: Snapshot, tx: Transaction, wanted: set[int]) -> dict[int, int]:
    """Return the number in the backup of each of these conversations and files."""
    if not wanted:
        return {}
    rows = (row for table, batch in present.reader.dump() if table == "threads" for row in batch)
    digests = {number: bytes(digest) for number, digest, _ in rows if number in wanted}
    return {
        number: (next(iter(tx.reader.threads(digest)), None) or tx.writer.put_thread(digest, None)).number
        for number, digest in digests.items()
    }


def _carry_prohibitions(tx: Transaction, prohibitions: list[Record], scopes: dict[int, int]) -> None:
    """Make the present prohibitions hold in the backup too."""
    held = {record.id: record for record in tx.select(forms=["prohibition"], statuses=None, scopes=None)}
    for prohibition in prohibitions:
        if prohibition.id not in held:
            tx.adopt([(prohibition, None)], scope=scopes[prohibition.scope])
        elif held[prohibition.id].status == "superseded":
            tx.set_state(held[prohibition.id], status="current", until=None)
