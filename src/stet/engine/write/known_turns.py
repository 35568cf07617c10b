"""Telling which turns the store has already, or has erased. All else that was said is stored, repeats too."""

from collections import Counter
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import pairwise

import numpy as np

from stet.engine.core.transaction import Snapshot
from stet.engine.erasure import tombstones
from stet.engine.write import forked_turns
from stet.model.records import Record
from stet.model.times import to_ticks
from stet.search.indexing.segments import FULL

_RETRY = timedelta(minutes=10)
"""For so long, the same turns with no ref or time are a retry. Later they were said again."""
_SAME_MOMENT = timedelta(minutes=2)
"""How far a hook's time for a prompt may be from the transcript's."""
_SAME_MOMENT_TICKS = _SAME_MOMENT // timedelta(microseconds=1)
_MOST_AROUND = 512
_SPOOLED = timedelta(days=1)
"""How long a prompt may have waited to be stored."""
_TELLING = 16  # characters. A shorter neighbour, such as "Done.", stands beside many turns
_LATEST = 20  # records in the same words

Twins = dict[int, Record]
"""The store's record of a turn, or its tombstone, by the turn's index in its batch."""


class KnownTurns:
    """Follows one call of `add`, or one import, over its batches."""

    def __init__(self, *, is_import: bool) -> None:
        self._is_import = is_import
        self._replayed: dict[int, int | None] = {}
        """For each thread, the last stored turn that this call has repeated, or `None` once it has gone past them."""
        self._claimed: set[int] = set()
        """Records that are one turn of this call under another identity, and so are no other's."""

    def find(self, state: Snapshot, turns: Sequence[Record], scopes: Sequence[int]) -> Twins:
        """Return what those scopes hold of a batch of turns, which have their threads and positions."""
        twins = _by_position(state, turns, scopes)
        twins |= self._by_moment(state, turns, twins)
        twins = forked_turns.originals(state, turns, scopes) | twins
        if self._is_import:
            for index, copy in forked_turns.stored_copies(state, turns, scopes):
                if index not in twins and copy.number not in self._claimed:
                    twins[index] = copy
                    self._claimed.add(copy.number)
        if self._is_import and state.index.erased:
            twins = _by_neighbours(state, turns, scopes) | twins
        unplaced: dict[int, list[int]] = {}
        for index, turn in enumerate(turns):
            if turn.position is None and turn.text:
                unplaced.setdefault(turn.thread, []).append(index)
        for thread, indexes in unplaced.items():
            own = [turns[index] for index in indexes]
            found = self._by_order(state, thread, own) if thread else _by_words(state, own)
            twins |= {index: twin for index, twin in zip(indexes, found, strict=False) if twin}
        return twins

    def _by_moment(self, state: Snapshot, turns: Sequence[Record], placed: Twins) -> Twins:
        """Pair a prompt that a hook stored, which has no source, with the same one in a transcript, which has."""
        taken = self._claimed | {twin.number for twin in placed.values()}
        prompts = {
            index: turn
            for index, turn in enumerate(turns)
            if index not in placed and turn.role == "user" and turn.thread and turn.at != state.now
        }
        pairs = [*_same_words(state, prompts), *_same_length(state, prompts)]
        twins: Twins = {}
        for index, old in sorted(pairs, key=lambda pair: (not pair[1].text, abs(turns[pair[0]].at - pair[1].at))):
            if index not in twins and old.number not in taken:
                twins[index] = old
                taken.add(old.number)
                self._claimed.add(old.number)
        return twins

    def _by_order(self, state: Snapshot, thread: int, turns: list[Record]) -> list[Record]:
        """Return the stored turns that these, which have no ref or time, send again or retry."""
        after = self._replayed.get(thread, -1)
        if after is None:
            return []
        stored = state.select(thread=thread, above=after, limit=len(turns) + 1, statuses=None)
        twins = stored[: len(turns)] if _agree(stored, turns) else []
        if after < 0 and not _is_resent(state, twins, len(turns), is_whole=len(twins) == len(stored)):
            latest = state.select(thread=thread, newest_first=True, limit=len(turns), statuses=None)[::-1]
            is_retry = len(latest) == len(turns) and _agree(latest, turns) and any(old.text for old in latest)
            twins = latest if is_retry and _is_recent(state, latest[-1]) else []
        self._replayed[thread] = twins[-1].number if len(twins) == len(turns) else None
        return twins


def _by_position(state: Snapshot, turns: Sequence[Record], scopes: Sequence[int]) -> Twins:
    """Return the stored record of each turn whose place in its source is known.

    Several turns may share a ref. A tombstone stands only for one of its own role and length.
    """
    held: dict[int | None, list[Record]] = {}
    positions = {turn.position for turn in turns if turn.position is not None}
    for old in state.select(positions=positions, scopes=scopes, statuses=None):
        held.setdefault(old.position, []).append(old)
    twins: Twins = {}
    for index, turn in enumerate(turns):
        there = held.get(turn.position, [])
        same = [old for old in there if (old.text, old.speaker) == (turn.text, turn.speaker)]
        erased = [old for old in there if not old.text and tombstones.may_have_been(old, turn)]
        if same or erased:
            twins[index] = (same or erased)[0]
    taken = {twin.number for twin in twins.values()}
    for index, turn in enumerate(turns):
        # A client may write a prompt into its transcript a little otherwise than it gave it to a hook.
        if not turn.source or turn.role != "user":
            continue
        for old in held.get(turn.position, ()):
            if index not in twins and old.number not in taken and _was_a_hooks_prompt(old):
                twins[index] = old
                taken.add(old.number)
    return twins


def _was_a_hooks_prompt(record: Record) -> bool:
    """Tell whether a record is the tombstone of a prompt that a hook stored."""
    left = None if record.text else tombstones.remains(record)
    return left is not None and not left.had_source and record.role == "user"


def _by_neighbours(state: Snapshot, turns: Sequence[Record], scopes: Sequence[int]) -> Twins:
    """Find erased turns whose place has changed, as in a copy of a conversation, by the words beside them."""
    sizes = {(turn.role, len(turn.text)) for turn in turns}
    erased = np.flatnonzero(state.index.where(status="erased"))[-FULL:]
    beside: dict[object, Record] = {}
    for hole in state.select(numbers=erased, forms=["turn"], statuses=["erased"], scopes=scopes):
        left = tombstones.remains(hole)
        if left and hole.thread and (hole.role, left.length) in sizes:
            sides = {-1: {"below": hole.number, "newest_first": True}, 1: {"above": hole.number}}
            for step, side in sides.items():
                for old in state.select(thread=hole.thread, statuses=None, limit=1, **side):
                    beside[hole.role, left.length, step, old.text] = hole
    twins: Twins = {}
    if not beside:
        return twins
    for thread in {turn.thread for turn in turns}:
        own = [(index, turn) for index, turn in enumerate(turns) if turn.thread == thread]
        for first, second in pairwise(own):
            for step, (index, turn), (_, neighbour) in ((1, first, second), (-1, second, first)):
                found = beside.get((turn.role, len(turn.text), step, neighbour.text))
                if found and len(neighbour.text) >= _TELLING:
                    twins[index] = found
    return twins


def _same_words(state: Snapshot, prompts: dict[int, Record]) -> Iterator[tuple[int, Record]]:
    """Yield each prompt with the stored ones that it may be. A hook brings one at a time, and a transcript many."""
    by_text: dict[tuple[int, str], list[int]] = {}
    for index, turn in prompts.items():
        if turn.source or len(prompts) == 1:
            by_text.setdefault((turn.thread, turn.text), []).append(index)
    for old in _said_around(state, [prompts[index] for indexes in by_text.values() for index in indexes]):
        for index in by_text.get((old.thread, old.text), ()):
            turn = prompts[index]
            if bool(old.source) != bool(turn.source) and _is_same(old, turn) and abs(old.at - turn.at) <= _SAME_MOMENT:
                yield index, old


def _said_around(state: Snapshot, prompts: list[Record]) -> list[Record]:
    """Return the stored prompts of the same conversations and the same span of time."""
    if not prompts:
        return []
    index, times = state.index, [turn.at for turn in prompts]
    since, until = to_ticks(min(times)) - _SAME_MOMENT_TICKS, to_ticks(max(times)) + _SAME_MOMENT_TICKS
    numbers = np.flatnonzero((index.said_at >= since) & (index.said_at <= until))
    numbers = index.keep(numbers, role="user", threads={turn.thread for turn in prompts})
    return state.select(numbers=numbers[-_MOST_AROUND:], forms=["turn"])


def _same_length(state: Snapshot, prompts: dict[int, Record]) -> Iterator[tuple[int, Record]]:
    """Yield each transcript's prompt with the tombstones of hooks' prompts that it may be."""
    sourced = {index: turn for index, turn in prompts.items() if turn.source and state.index.erased}
    holes: dict[tuple[int, int], list[Record]] = {}
    for thread in {turn.thread for turn in sourced.values()}:
        for hole in state.select(thread=thread, statuses=["erased"]):
            left = tombstones.remains(hole)
            if left and _was_a_hooks_prompt(hole):
                holes.setdefault((thread, left.length), []).append(hole)
    for index, turn in sourced.items():
        for hole in holes.get((turn.thread, len(turn.text)), ()):
            if -_SAME_MOMENT <= hole.recorded_at - turn.at <= _SPOOLED:
                yield index, hole


def _by_words(state: Snapshot, turns: list[Record]) -> list[Record | None]:
    """Return the stored record of each of these turns, which have no conversation.

    An erased one is known by standing where it stood, beside one that is known.
    """
    twins = [_latest_like(state, turn) for turn in turns]
    for step, indexes in ((1, range(1, len(turns))), (-1, range(len(turns) - 2, -1, -1))):
        for index in indexes:
            beside = twins[index - step]
            if beside and not twins[index]:
                holes = state.select(numbers=[beside.number + step], statuses=["erased"], scopes=state.scope.own)
                twins[index] = next((hole for hole in holes if _stood_in(turns[index], hole)), None)
    found = [twin for twin in twins if twin]
    if _is_resent(state, found, len(turns), is_whole=False):
        return twins
    return [twin if twin and _is_recent(state, twin) else None for twin in twins]


def _latest_like(state: Snapshot, turn: Record) -> Record | None:
    """Return the latest stored turn that is the same as this one."""
    numbers = state.index.labelled("wording", turn.text)[-_LATEST:]
    found = state.select(numbers=numbers, forms=["turn"], scopes=state.scope.own, newest_first=True)
    return next((old for old in found if _is_same(old, turn)), None)


def _is_resent(state: Snapshot, twins: list[Record], sent: int, *, is_whole: bool) -> bool:
    """Tell whether turns that match stored ones are those same turns, and not an exchange that took place again.

    `sent` is how many came in all, and `is_whole` whether the twins are all that their conversation has.
    """
    if len(twins) == 1 and not (is_whole and twins[0].text):
        return False
    roles = Counter(twin.role for twin in twins)
    is_more_than_an_exchange = roles["user"] > 1 or sent > len(twins) > 0
    return is_more_than_an_exchange or any(not twin.text or _is_recent(state, twin) for twin in twins)


def _is_recent(state: Snapshot, twin: Record) -> bool:
    """Tell whether a record was stored so lately that sending it again is a retry."""
    return state.now - twin.recorded_at <= _RETRY


def _agree(stored: list[Record], turns: list[Record]) -> bool:
    """Tell whether each turn is the stored one at its place, or fits the tombstone there."""
    return all(_is_same(old, new) or _stood_in(new, old) for old, new in zip(stored, turns, strict=False))


def _is_same(one: Record, other: Record) -> bool:
    """Tell whether two turns have the same text, role, speaker and subjects."""
    return all(getattr(one, name) == getattr(other, name) for name in ("text", "role", "speaker", "subjects"))


def _stood_in(turn: Record, hole: Record) -> bool:
    """Tell whether a turn fits a tombstone.

    Of an erased turn that had no position, only its role and its length are left.
    """
    left = hole.status, hole.form, hole.thread, hole.role, tombstones.kept_length(hole)
    return left == ("erased", "turn", turn.thread, turn.role, len(turn.text))
