"""Looking back over a belief, and undoing what was decided about it."""

from collections.abc import Iterable
from dataclasses import replace

from stet.engine import conversations, intake, lineage, marks
from stet.engine.session import Session
from stet.engine.transaction import Snapshot, Transaction
from stet.errors import InvalidInputError, NotFoundError
from stet.model import checks
from stet.model.queries import RECALLED
from stet.model.reasons import Reason, Seen
from stet.model.records import GLOBAL, Link, Record
from stet.model.results import Connection, Reading, Write

_SEEN_FROM_TARGET = {
    "replaces": Seen.REPLACED_BY,
    "restores": Seen.RESTORED_BY,
    "follows": Seen.FOLLOWED_BY,
    "conflicts": Seen.CONFLICTS_WITH,
    "echoes": Seen.ECHOED_BY,
    "derives": Seen.SOURCE_OF,
}
_SEEN_FROM_SOURCE = {"conflicts": Seen.CONFLICTS_WITH, "derives": Seen.DERIVED_FROM}
_MOST_LINKS = 50


def find(state: Snapshot, key_or_id: str) -> Record:
    """By id, or else the newest version under that key: this project's own before the global one."""
    checks.label(key_or_id, "key or id")
    for record in state.select(ids=[key_or_id.strip()]):
        return record
    numbers = state.index.labelled("key", key_or_id)
    for scopes in (state.scope.own, [GLOBAL]) if state.scope.enabled else ():
        for statuses in (["current"], ["superseded"]):
            for record in state.select(numbers=numbers, scopes=scopes, statuses=statuses, newest_first=True, limit=1):
                return record
    raise NotFoundError(f"The key or id {key_or_id[:60]!r} was not found here. Recall the memory to see its id.")


def _find_shown(session: Session, state: Snapshot, key_or_id: str) -> Record:
    """Return what `find` does, but no item of the shelf to an agent."""
    record = find(state, key_or_id)
    if record.form == "item" and not session.is_person:
        raise NotFoundError(f"The memory {record.id!r} was not found here. Recall the memory to see its id.")
    return record


def history(session: Session, key_or_id: str) -> list[Record]:
    with session.read() as state:
        return lineage.versions(state, _find_shown(session, state, key_or_id))


def read(session: Session, key_or_id: str, around: int) -> Reading:
    checks.whole(around, "number of neighbours", 0, 100)
    with session.read() as state:
        try:
            record = _find_shown(session, state, key_or_id)
        except NotFoundError:
            if conversation := conversations.read(state, key_or_id.strip()):
                return conversation
            raise
        ties = state.reader.links([record.number])[-_MOST_LINKS:]
        others = state.fetch(tie.other(record.number) for tie in ties)
        links = [
            Connection(str(_seen_from(record, tie)), other, tie.reason)
            for tie in ties
            if (other := others.get(tie.other(record.number))) and (other.form != "item" or session.is_person)
        ]
        return Reading(record, lineage.versions(state, record), *_neighbours(state, record, around), links)


def _seen_from(record: Record, tie: Link) -> str:
    if tie.target == record.number:
        return _SEEN_FROM_TARGET[tie.relation]
    return _SEEN_FROM_SOURCE.get(tie.relation, tie.relation)


def _neighbours(state: Snapshot, record: Record, count: int) -> tuple[list[Record], list[Record]]:
    if not record.thread or not count:
        return [], []
    live = {"thread": record.thread, "statuses": ("current", "outdated")}
    if record.lines:
        passages = sorted(state.select(**live), key=lambda passage: passage.lines or ())
        before = [p for p in passages if p.lines and p.lines < record.lines][-count:]
        return before, [p for p in passages if p.lines and p.lines > record.lines][:count]
    before = state.select(**live, below=record.number, newest_first=True, limit=count)[::-1]
    after = state.select(**live, above=record.number, limit=count)
    return [r for r in before if not r.has_expired(state.now)], [r for r in after if not r.has_expired(state.now)]


def revert(session: Session, key_or_id: str, *, to: str | None, keep_both: bool) -> Write:
    """Undo the last decision about a belief. Asked again, it changes nothing."""
    session.require_person("revert a memory")
    with session.write() as tx:
        record = find(tx, key_or_id)
        if record.form not in RECALLED:
            raise InvalidInputError(f"The {record.form} {record.id} cannot be reverted. Make a new one.")
        ties = tx.reader.links([record.number])
        if record.status == "outdated":
            return _unmark(tx, record, ties)
        number = record.number if record.status == "current" else lineage.holding(tx, record)
        current = tx.fetch([number] if number is not None else []).get(number or 0)
        if current is None or record.form == "passage":
            raise InvalidInputError("That memory has no correction to undo. To state it again, use `remember`.")
        is_echo = any(tie.relation == "echoes" and tie.source == record.number for tie in ties)
        if to is not None or is_echo:
            return _go_to(tx, current, record if to is None else tx.get(to), keep_both)
        return _undo(tx, current, keep_both)


def unlink(session: Session, key_or_id: str, other: str) -> Write:
    """Remove every link between two memories, and undo what each did. Asked again, it changes nothing."""
    session.require_person("remove a link")
    with session.write() as tx:
        one, two = find(tx, key_or_id), find(tx, other)
        links = [link for link in tx.reader.links([one.number]) if link.other(one.number) == two.number]
        if not links:
            return Write(one.id, "duplicate", f"it has no link to {two.id}")
        standing = one
        for link in links:
            source, target = (one, two) if link.source == one.number else (two, one)
            standing = _remove_link(tx, link, source, target) or standing
        return Write(standing.id, "stored", "the link was removed", (one.id, two.id))


def _remove_link(tx: Transaction, link: Link, source: Record, target: Record) -> Record | None:
    """Remove one link. Return the record that it had retired or marked, which now holds again."""
    if link.relation == "replaces" and target.status == "superseded":
        return tx.get(restore(tx, source, [target], keep_both=True).id or "")
    tx.untie(link)
    if link.relation == "follows":
        marks.unlink_repeats(tx, target, source)
    marked = {"replaces": target, "echoes": source}.get(link.relation)
    if marked is None or marked.status == "current":
        return None
    if marked.key:  # two statements cannot hold under one key
        return tx.get(restore(tx, marked, [marked], keep_both=True).id or "")
    return tx.restate(marked, status="current", until=None)


def replaced_by(tx: Transaction, new: Record, keys_or_ids: Iterable[str]) -> list[Record]:
    """Return the memories that a writer says a new statement replaces. A retry finds its work done, and gets none."""
    targets = []
    for old in (find(tx, key_or_id) for key_or_id in keys_or_ids):
        if old.form not in RECALLED:
            raise InvalidInputError(f"{old.id} is a rule of the guard. Revoke it, and make a new one.")
        if old.scope not in tx.scope.own:
            raise InvalidInputError(f"{old.id} holds in every project. Write its replacement in the global scope.")
        if old.status == "current":
            targets.append(old)
            continue
        holding = tx.select(numbers=[lineage.holding(tx, old) or old.number], statuses=["current"])
        if holding and holding[0].text != new.text:
            raise InvalidInputError(f"{old.id} has been replaced already. Replace {holding[0].id}, which holds now.")
    return targets


def _go_to(tx: Transaction, current: Record, version: Record, keep_both: bool) -> Write:
    if version.form != "statement" or current.number not in (version.number, lineage.holding(tx, version)):
        raise InvalidInputError(f"{version.id} is not a version of that memory. See `history` for those that are.")
    if version.text == current.text:
        return Write(current.id, "duplicate", "that version holds already")
    return restore(tx, current, [version], keep_both)


def _undo(tx: Transaction, current: Record, keep_both: bool) -> Write:
    first, ties = _first_in_these_words(tx, current)
    if any(tie.relation == "restores" for tie in ties) or _was_reverted(tx, current):
        return Write(current.id, "duplicate", "it has been reverted already")
    decided = [tie for tie in ties if tie.relation in ("replaces", "follows", "conflicts")]
    targets = {old.number: old for old in tx.select(numbers=[tie.target for tie in decided], forms=RECALLED)}
    if not targets:
        raise InvalidInputError("That memory has no earlier version to go back to. To remove it, use `forget`.")
    retired = [old for old in targets.values() if old.status == "superseded" and old.until and old.until >= first.at]
    for tie in decided:
        if (old := targets.get(tie.target)) and old.status != "superseded":
            tx.untie(tie)
            tx.restate(old, status="current", until=None)
    tx.event("revert", number=current.number)
    if retired:
        return restore(tx, current, retired, keep_both)
    return Write(current.id, "stored", "its links were undone", tuple(old.id for old in targets.values()))


def _first_in_these_words(tx: Transaction, record: Record) -> tuple[Record, list[Link]]:
    """With what it decided. A version that only added a label is not the decision that a person wants undone."""
    while True:
        ties = [tie for tie in tx.reader.links([record.number]) if tie.source == record.number]
        olds = tx.select(numbers=[tie.target for tie in ties if tie.relation == "replaces"], below=record.number)
        if [old.text for old in olds] != [record.text]:
            return record, ties
        record = olds[0]


def _was_reverted(tx: Transaction, record: Record) -> bool:
    return any(entry.details["number"] == record.number for entry in tx.reader.entries(ops=["revert"]))


def restore(tx: Transaction, current: Record, versions: list[Record], keep_both: bool) -> Write:
    """Bring old versions back as new records, so that what held in between stays on record."""
    at, restored = max(tx.now, current.at), []
    for old in versions:
        again = replace(old, id=intake.new_id(), at=at, status="current", until=None, channel=tx.channel)
        again = replace(again, key=None) if keep_both and old.key == current.key else again
        scope = current.scope if _has_moved(tx, current) else old.scope
        restored.append(tx.insert(again, tx.index.vectors.embedding(old.number), scope=scope))
        tx.tie(Link(restored[-1].number, "restores", old.number, Reason.REVERTED))
        for parent in tx.reader.links([old.number], "derives"):
            if parent.source == old.number:
                tx.tie(replace(parent, source=restored[-1].number))
        if keep_both:
            tx.untie(Link(current.number, "replaces", old.number))
            tx.tie(Link(restored[-1].number, "replaces", old.number, Reason.REVERTED))
    if not keep_both:
        marks.retire(tx, current, restored[0], Reason.REVERTED)
    for record in restored:
        marks.lift(tx, record)
    return Write(restored[0].id, "stored" if keep_both else "replaced", Reason.REVERTED, (current.id,))


def _unmark(tx: Transaction, record: Record, ties: list[Link]) -> Write:
    for tie in ties:
        if (tie.relation, record.number) in (("echoes", tie.source), ("replaces", tie.target)):
            tx.untie(tie)
    tx.restate(record, status="current", until=None)
    tx.event("revert", number=record.number)
    return Write(record.id, "stored", "it is no longer marked outdated")


def _has_moved(state: Snapshot, record: Record) -> bool:
    return any(tie.reason == Reason.MOVED for tie in state.reader.links([record.number], "replaces"))
