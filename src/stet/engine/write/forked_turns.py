"""Telling the turns that a fork copied from its parent, which have new times and perhaps new ids, by their words."""

from collections.abc import Iterator, Sequence

from stet.engine.core.transaction import Snapshot
from stet.engine.erasure import tombstones
from stet.model.conversations import ANCESTORS, FORKED
from stet.model.records import Record


def originals(state: Snapshot, turns: Sequence[Record], scopes: Sequence[int]) -> dict[int, Record]:
    """Return, by a copy's index, the turn that it repeats: a stored one, its tombstone, or another of these turns."""
    copies = {index: turn for index, turn in enumerate(turns) if FORKED in turn.tags}
    if not copies:
        return {}
    by_text: dict[str, list[Record]] = {}
    originals_here = [turn for turn in turns if FORKED not in turn.tags]
    for turn in (
        *_stored_in(state, {name for copy in copies.values() for name in _kin(copy)}, scopes),
        *originals_here,
    ):
        by_text.setdefault(turn.text, []).append(turn)
    holes = [hole for hole in by_text.get("", ()) if tombstones.remains(hole)]
    found = {}
    for index, copy in copies.items():
        same = [other for other in by_text.get(copy.text, ()) if _repeats(copy, other)]
        same += [hole for hole in holes if tombstones.may_have_been(hole, copy)]
        if same:
            found[index] = same[0]
        else:
            by_text.setdefault(copy.text, []).append(copy)  # another fork of the same parent may follow
    return found


def stored_copies(state: Snapshot, turns: Sequence[Record], scopes: Sequence[int]) -> list[tuple[int, Record]]:
    """Return the indexes of a parent's turns, each with a copy of it that came in earlier with a fork."""
    numbers = state.index.labelled("tag", FORKED)
    if not len(numbers):
        return []
    by_text: dict[str, list[Record]] = {}
    for copy in state.select(numbers=numbers, forms=["turn"], scopes=scopes):
        by_text.setdefault(copy.text, []).append(copy)
    return [
        (index, copy) for index, turn in enumerate(turns) for copy in by_text.get(turn.text, ()) if _repeats(copy, turn)
    ]


def _stored_in(state: Snapshot, conversations: set[str], scopes: Sequence[int]) -> Iterator[Record]:
    """Yield the stored turns and tombstones of these conversations."""
    for name in sorted(conversations):
        if thread := state.known_thread(f"conversation {name}"):
            yield from state.select(thread=thread.number, statuses=None, scopes=scopes)


def _kin(copy: Record) -> list[str]:
    """Return the conversations in which a copy may first have been said."""
    ancestors = copy.meta.get(ANCESTORS)
    return [str(name) for name in ancestors] if isinstance(ancestors, list) else []


def _repeats(copy: Record, other: Record) -> bool:
    """Tell whether a fork's turn is a copy of the other, which is from a related conversation."""
    is_kin = not {other.conversation, *_kin(other)}.isdisjoint(_kin(copy))
    return is_kin and (other.role, other.text) == (copy.role, copy.text) and other.source != copy.source
