"""Finding a memory by its key or id, reading its versions and links, and reverting its corrections."""

from collections.abc import Collection, Iterable
from dataclasses import replace
from datetime import datetime

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot, Transaction
from stet.engine.corrections import outdating, versioning
from stet.engine.review import conversations
from stet.engine.write import drafting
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
_SAME_WORDS = (Reason.KEPT, Reason.MOVED, Reason.REGRADED, Reason.NOTE_MOVED)
_BY_HAND = (Reason.CORRECTED, Reason.REVERTED)
"""Why a statement replaces raw text, if it was written for no other purpose."""


def find(state: Snapshot, key_or_id: str) -> Record:
    """Return the memory with that id, or else the newest version under that key.

    The project's own comes before the global one.
    """
    checks.label(key_or_id, "key or id")
    if by_id := state.select(ids=[key_or_id.strip()]):
        return by_id[0]
    numbers = state.index.labelled("key", key_or_id)
    if state.scope.enabled:
        for scopes in (state.scope.own, [GLOBAL]):
            for statuses in (["current"], ["superseded"]):
                newest = state.select(numbers=numbers, scopes=scopes, statuses=statuses, newest_first=True, limit=1)
                if newest:
                    return newest[0]
    raise NotFoundError(f"The key or id {key_or_id[:60]!r} was not found here. Recall the memory to see its id.")


def _find_shown(session: Session, state: Snapshot, key_or_id: str) -> Record:
    """Return what `find` does, but no item of the shelf to an agent."""
    record = find(state, key_or_id)
    if record.form == "item" and not session.caller.is_person:
        raise NotFoundError(f"The memory {record.id!r} was not found here. Recall the memory to see its id.")
    return record


def history(session: Session, key_or_id: str) -> list[Record]:
    """Return every version of a memory, oldest first."""
    with session.read() as state:
        return versioning.versions(state, _find_shown(session, state, key_or_id))


def timelines(session: Session, key_or_id: str | None, limit: int) -> list[list[Record]]:
    """Return the versions under a key in each project that uses it, or else those of the latest corrected beliefs."""
    with session.read() as state:
        if key_or_id is None:
            links = [link for link in state.reader.links(relation="replaces") if link.reason not in _SAME_WORDS]
            numbers = [link.target for link in sorted(links, key=lambda link: -max(link.source, link.target))]
        else:
            named = _find_shown(session, state, key_or_id)
            is_an_id = named.id == key_or_id.strip()
            numbers = [named.number] if is_an_id else state.index.labelled("key", key_or_id).tolist()[::-1]
        is_visible = state.index.where(scopes=state.scope.visible)
        found: list[list[Record]] = []
        seen = set[int]()
        for number in numbers:
            if number in seen or not is_visible[number]:
                continue
            for record in state.select(numbers=[number], forms=None if key_or_id else RECALLED):
                versions = versioning.versions(state, record)
                seen.update(version.number for version in versions)
                if key_or_id or len(versions) > 1:
                    found.append(versions)
            if len(found) == limit:
                break
        return found


def read(session: Session, key_or_id: str, around: int) -> Reading:
    """Return a memory with its versions, its links and `around` neighbours on each side, or a whole conversation."""
    checks.whole(around, "number of neighbours", 0, 100)
    with session.read() as state:
        try:
            record = _find_shown(session, state, key_or_id)
        except NotFoundError:
            if conversation := conversations.read(state, key_or_id.strip()):
                return conversation
            raise
        latest_links = state.reader.links([record.number])[-_MOST_LINKS:]
        others = state.fetch(link.other(record.number) for link in latest_links)
        links = []
        for link in latest_links:
            other = others.get(link.other(record.number))
            if other and (other.form != "item" or session.caller.is_person):
                links.append(Connection(str(_seen_from(record, link)), other, link.reason))
        return Reading(record, versioning.versions(state, record), *_neighbours(state, record, around), links)


def _seen_from(record: Record, link: Link) -> str:
    """Return what a link is called from this record's end, such as "replaced by"."""
    if link.target == record.number:
        return _SEEN_FROM_TARGET[link.relation]
    return _SEEN_FROM_SOURCE.get(link.relation, link.relation)


def _neighbours(state: Snapshot, record: Record, count: int) -> tuple[list[Record], list[Record]]:
    """Return up to `count` records before this one in its conversation or file, and as many after it."""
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


def revert(
    session: Session, key_or_id: str, *, to: str | None, keep_both: bool, shown: Collection[str] | None = None
) -> Write:
    """Undo the last correction of a memory, and return the outcome. Asked again, it changes nothing.

    With `shown`, it is refused unless the version that holds is one of those.
    """
    with session.write() as tx:
        record = find(tx, key_or_id)
        if record.form not in RECALLED:
            raise InvalidInputError(f"The {record.form} {record.id} cannot be reverted. Make a new one.")
        links = tx.reader.links([record.number])
        current = _holder(tx, record)
        if shown is not None and record.status != "current" and record.id in shown:
            raise InvalidInputError(f"{record.id} no longer holds, so nothing was changed. See its history.")
        if record.status == "outdated" and to in (None, record.id):
            return _unmark(tx, record, links, None if keep_both else current, shown)
        if current is None and to == record.id and record.form == "statement":
            return _bring_back(tx, record)
        if current is None or record.form == "passage":
            raise InvalidInputError("That memory has no correction to undo. To state it again, use `remember`.")
        _require_shown(current, shown)
        is_echo = any(link.relation == "echoes" and link.source == record.number for link in links)
        if to is not None or is_echo:
            return _go_to(tx, current, record if to is None else tx.get(to), keep_both)
        return _undo(tx, current, keep_both)


def _holder(state: Snapshot, record: Record) -> Record | None:
    """Return what holds in a record's place: itself, a later statement, or raw text whose correction it was."""
    if record.status == "current":
        return record
    number = versioning.current_version(state, record)
    numbers = state.reader.lineage(record.number, later=True) if number is None else [number]
    return next(iter(state.select(numbers=numbers, statuses=["current"])), None)


def _require_shown(current: Record, shown: Collection[str] | None) -> None:
    """Raise `InvalidInputError` if the version that holds is not one that the person was shown."""
    if shown is not None and current.id not in shown:
        raise InvalidInputError(f"Another version, {current.id}, holds now, so nothing was changed. See its history.")


def unlink(session: Session, key_or_id: str, other: str) -> Write:
    """Remove every link between two memories, and undo what each did. Asked again, it changes nothing."""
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
    tx.remove_link(link)
    if link.relation == "follows":
        outdating.unlink_repeats(tx, target, source)
    marked = {"replaces": target, "echoes": source}.get(link.relation)
    if marked is None or marked.status == "current":
        return None
    if marked.key:  # two statements cannot hold under one key
        return tx.get(restore(tx, marked, [marked], keep_both=True).id or "")
    return tx.set_state(marked, status="current", until=None)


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
        holding = tx.select(numbers=[versioning.current_version(tx, old) or old.number], statuses=["current"])
        if holding and holding[0].text != new.text:
            raise InvalidInputError(f"{old.id} has been replaced already. Replace {holding[0].id}, which holds now.")
    return targets


def _go_to(tx: Transaction, current: Record, version: Record, keep_both: bool) -> Write:
    """Make the named version hold again, in place of the current one or beside it."""
    if version.status == "outdated" and version.form != "statement" and _holder(tx, version) == current:
        _lift_mark(tx, version, tx.reader.links([version.number]))
        if not keep_both:
            _give_way(tx, current, version)
        return Write(version.id, "stored" if keep_both else "replaced", Reason.REVERTED, (current.id,))
    if version.form != "statement" or _holder(tx, version) != current:
        raise InvalidInputError(f"{version.id} is not a version of that memory. See `history` for those that are.")
    if version.text == current.text:
        return Write(current.id, "duplicate", "that version holds already")
    return restore(tx, current, [version], keep_both)


def _undo(tx: Transaction, current: Record, keep_both: bool) -> Write:
    """Undo what a statement replaced, or if that is nothing, the links that it made."""
    first, links = _first_in_these_words(tx, current)
    if any(link.relation == "restores" for link in links) or _was_reverted(tx, current):
        return Write(current.id, "duplicate", "it has been reverted already")
    decided = [link for link in links if link.relation == "replaces"]
    decided = decided or [link for link in links if link.relation in ("follows", "conflicts")]
    targets = {old.number: old for old in tx.select(numbers=[link.target for link in decided], forms=RECALLED)}
    if not targets:
        raise InvalidInputError("That memory has no earlier version to go back to. To remove it, use `forget`.")
    retired = [old for old in targets.values() if old.status == "superseded" and old.until and old.until >= first.at]
    corrected = None
    for link in decided:
        old = targets.get(link.target)
        if old and old.status != "superseded":
            tx.remove_link(link)
            tx.set_state(old, status="current", until=None)
            corrected = old if link.reason in _BY_HAND else corrected
    tx.event("revert", number=current.number)
    if retired:
        return restore(tx, current, retired, keep_both)
    if corrected and not keep_both:
        _give_way(tx, current, corrected)
        return Write(corrected.id, "replaced", Reason.REVERTED, (current.id,))
    return Write(current.id, "stored", "its links were undone", tuple(old.id for old in targets.values()))


def _give_way(tx: Transaction, statement: Record, raw: Record) -> None:
    """Retire a statement in favour of the turn or passage that it had corrected. It stays in that one's history."""
    tx.add_link(Link(raw.number, "replaces", statement.number, Reason.REVERTED))
    tx.set_state(statement, status="superseded", until=max(tx.now, statement.at))


def _bring_back(tx: Transaction, old: Record) -> Write:
    """Store again a statement that was retired with nothing in its place."""
    again = _copy(tx, old, at=max(tx.now, old.at), key=old.key, scope=old.scope)
    tx.add_link(Link(again.number, "replaces", old.number, Reason.REVERTED))
    return Write(again.id, "stored", Reason.REVERTED, (old.id,))


def _first_in_these_words(tx: Transaction, record: Record) -> tuple[Record, list[Link]]:
    """Return the earliest version in a record's words, and the links that it made.

    A version that only added a label is not the decision that a person wants undone.
    """
    while True:
        links = [link for link in tx.reader.links([record.number]) if link.source == record.number]
        olds = tx.select(numbers=[link.target for link in links if link.relation == "replaces"], below=record.number)
        if [old.text for old in olds] != [record.text]:
            return record, links
        record = olds[0]


def _was_reverted(tx: Transaction, record: Record) -> bool:
    """Tell whether a record's correction has been reverted, and that revert not undone."""
    events = [entry.details for entry in tx.reader.entries(ops=["revert"])]
    own = [event for event in events if event["number"] == record.number]
    return bool(own) and not own[-1].get("undone")


def restore(tx: Transaction, current: Record, versions: list[Record], keep_both: bool) -> Write:
    """Bring old versions back as new records, so that what held in between stays on record."""
    at, restored = max(tx.now, current.at), []
    for old in versions:
        key = None if keep_both and old.key == current.key else old.key
        scope = current.scope if _has_moved(tx, current) else old.scope
        restored.append(_copy(tx, old, at=at, key=key, scope=scope))
        if keep_both:
            tx.remove_link(Link(current.number, "replaces", old.number))
            tx.add_link(Link(restored[-1].number, "replaces", old.number, Reason.REVERTED))
    if not keep_both:
        outdating.retire(tx, current, restored[0], Reason.REVERTED)
    for record in restored:
        outdating.unmark_outdated(tx, record)
    return Write(restored[0].id, "stored" if keep_both else "replaced", Reason.REVERTED, (current.id,))


def _copy(tx: Transaction, old: Record, *, at: datetime, key: str | None, scope: int) -> Record:
    """Store an old version anew, with what it was derived from and the conflicts that nobody has settled."""
    fresh = replace(old, id=drafting.new_id(), at=at, key=key, status="current", until=None, channel=tx.channel)
    again = tx.insert(fresh, tx.index.vectors.embedding(old.number), scope=scope)
    tx.add_link(Link(again.number, "restores", old.number, Reason.REVERTED))
    for link in tx.reader.links([old.number]):
        if link.relation == "derives" and link.source == old.number:
            tx.add_link(replace(link, source=again.number))
        elif link.relation == "conflicts":
            tx.add_link(replace(link, source=again.number, target=link.other(old.number)))
    return again


def _unmark(
    tx: Transaction, record: Record, links: list[Link], current: Record | None, shown: Collection[str] | None
) -> Write:
    """Let an outdated record hold again. If a person wrote `current` only to correct it, that is retired."""
    is_corrected = any(t.relation == "replaces" and t.target == record.number and t.reason in _BY_HAND for t in links)
    _lift_mark(tx, record, links)
    if not (is_corrected and current):
        return Write(record.id, "stored", "it is no longer marked outdated")
    _require_shown(current, shown)
    _give_way(tx, current, record)
    return Write(record.id, "replaced", Reason.REVERTED, (current.id,))


def _lift_mark(tx: Transaction, record: Record, links: list[Link]) -> None:
    """Make an outdated record current again, and remove the links that had marked it."""
    for link in links:
        if (link.relation, record.number) in (("echoes", link.source), ("replaces", link.target)):
            tx.remove_link(link)
    tx.set_state(record, status="current", until=None)
    tx.event("revert", number=record.number)


def _has_moved(state: Snapshot, record: Record) -> bool:
    """Tell whether a record was moved to or from another scope."""
    return any(link.reason == Reason.MOVED for link in state.reader.links([record.number], "replaces"))
