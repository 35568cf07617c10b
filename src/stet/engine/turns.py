"""Storing raw turns in bulk. They are never retired, and adding the same ones again adds nothing."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from stet.engine import intake, pipeline
from stet.engine.intake import Draft
from stet.engine.session import Session
from stet.engine.transaction import Transaction
from stet.errors import InvalidInputError
from stet.model.batching import batched
from stet.model.reasons import Skip
from stet.model.records import Record
from stet.model.results import Write
from stet.rules import chain

_BATCH = 512
_BATCH_CHARACTERS = 1_000_000


def add(session: Session, turns: Iterable[Mapping[str, Any]], shared: Mapping[str, Any]) -> list[Write]:
    """A list is checked whole before any of it is stored. An iterator is checked, and committed, a batch at a time."""
    fields = checked(turns, shared)
    for _ in fields if isinstance(turns, Collection) else ():
        pass
    drafts = _each(turns, shared, lambda fields: intake.draft("turn", fields, session.channel))
    adding, writes = Adding(session), []
    for batch in batched(drafts, _BATCH, size=lambda draft: len(draft.record.text), largest=_BATCH_CHARACTERS):
        writes += adding.store(batch)
    return writes


def checked(turns: Any, shared: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Each turn's fields, with the shared ones."""
    if isinstance(turns, str | bytes | Mapping) or not isinstance(turns, Iterable):
        raise InvalidInputError("`add` takes a list of turns, such as [{'text': '…'}]. Put this one in a list.")
    return _each(turns, shared, intake.checked)


def _each(turns: Iterable[Any], shared: Mapping[str, Any], make: Any) -> Iterator[Any]:
    for place, turn in enumerate(turns, 1):
        try:
            if not isinstance(turn, Mapping) or "key" in turn:
                raise InvalidInputError("A turn is a dict with a text, and no key. Use `remember` for a keyed fact.")
            yield make({**shared, **{name: value for name, value in turn.items() if value is not None}})
        except InvalidInputError as error:
            raise InvalidInputError(f"Turn {place}: {error}") from None


class Adding:
    """One call of `add`, or one import, over its batches."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._places = Places()
        self._replayed: dict[int, int | None] = {}
        """For each thread, the last stored turn that this call has repeated, or `None` once it has gone past them."""

    def store(self, drafts: list[Draft]) -> list[Write]:
        places = [self._places.of(draft.record) for draft in drafts]
        with self._session.read() as state:
            head = state.head
            positions = [position(head.secret, place) if place else None for place in places]
            known = {
                _identity(r, r.position) for r in state.select(positions=_given(positions), scopes=state.scope.own)
            }
        wanted = [i for i, d in enumerate(drafts) if d.record.text and _identity(d.record, positions[i]) not in known]
        done = pipeline.commit(
            self._session, [drafts[i].record for i in wanted], lambda batch: self._place(batch, drafts, places)
        )
        if done.result is None:
            return [Write(None, "skipped", Skip.SWITCHED_OFF)] * len(drafts)
        return [
            replace(write, masked=draft.masked, degraded=done.degraded) if draft.masked or done.degraded else write
            for write, draft in zip(done.result, drafts, strict=True)
        ]

    def _place(self, batch: pipeline.Batch, drafts: list[Draft], places: list[Any]) -> list[Write]:
        tx = batch.tx
        names = {thread_name(draft.record) for draft in drafts}
        threads = {name: tx.thread(f"conversation {name}").number if name else 0 for name in names}
        records = [
            d.stamped(tx)._replace(thread=threads[thread_name(d.record)], position=p and position(tx.head.secret, p))
            for d, p in zip(drafts, places, strict=True)
        ]
        held = self._held(tx, records)
        writes, fresh = [], []
        for place, record in enumerate(records):
            identity = _identity(record, record.position)
            twin = held.get(place) or held.get(identity) or held.get((record.position, "", None))
            if not record.text:
                writes.append(Write(None, "skipped", Skip.ALL_PRIVATE))
            elif twin:
                writes.append(Write(twin.id, "duplicate") if twin.text else Write(None, "skipped", Skip.ERASED))
            else:
                writes.append(Write(record.id, "stored"))
                fresh.append(record)
                if record.position is not None:
                    held[identity] = record
        batch.insert(fresh)
        return writes

    def _held(self, tx: Transaction, records: list[Record]) -> dict[object, Record]:
        """What is stored already: by position and text, or for a turn without a position, by its place in the batch."""
        positions = _given(record.position for record in records)
        stored = tx.select(positions=positions, scopes=tx.scope.own, statuses=None)
        held: dict[object, Record] = {_identity(record, record.position): record for record in stored}
        unplaced: dict[int, list[int]] = {}
        for place, record in enumerate(records):
            if record.position is None and record.text:
                unplaced.setdefault(record.thread, []).append(place)
        for thread, places in unplaced.items():
            turns = [records[place] for place in places]
            twins = self._replay(tx, thread, turns) if thread else _loose_twins(tx, turns)
            held |= {place: twin for place, twin in zip(places, twins, strict=False) if twin}
        return held

    def _replay(self, tx: Transaction, thread: int, turns: list[Record]) -> list[Record]:
        """Turns with no label and no time are a repeat if they retell their conversation from its start."""
        if (after := self._replayed.get(thread, -1)) is None:
            return []
        stored = tx.select(thread=thread, above=after, limit=len(turns) + 1, statuses=None)
        pairs = list(zip(stored, turns, strict=False))
        agrees = all(_is_same(old, new) or _stood_in(new, old) for old, new in pairs)
        is_telling = after >= 0 or len(pairs) > 1 or (len(stored) == 1 and stored[0].text != "")
        twins = [old for old, _ in pairs] if agrees and is_telling else []
        self._replayed[thread] = twins[-1].number if len(twins) == len(turns) else None
        return twins


class Places:
    """Where each turn stands in its source: its label, or else its time and its rank among those of that time."""

    def __init__(self) -> None:
        self._ordinals: Counter[object] = Counter()

    def of(self, record: Record) -> tuple[object, ...] | None:
        is_dated = record.at != record.recorded_at
        place: tuple[object, ...] = (thread_name(record), record.ref, record.at if is_dated else None)
        if record.ref:
            return place[:2] if place[0] else place
        if not is_dated:
            return None
        self._ordinals[place] += 1
        return *place, record.role, self._ordinals[place]


def _loose_twins(tx: Transaction, turns: list[Record]) -> list[Record | None]:
    """Known by their words. An erased one is known by standing where it stood, beside one that is known."""
    twins = [_loose_twin(tx, turn) for turn in turns]
    for step, places in ((1, range(1, len(turns))), (-1, range(len(turns) - 2, -1, -1))):
        for place in places:
            if not twins[place] and (beside := twins[place - step]):
                holes = tx.select(numbers=[beside.number + step], statuses=["erased"], scopes=tx.scope.own)
                twins[place] = next((hole for hole in holes if _stood_in(turns[place], hole)), None)
    return twins


def _loose_twin(tx: Transaction, turn: Record) -> Record | None:
    numbers = tx.index.labelled("wording", turn.text)[-20:]
    found = tx.select(numbers=numbers, forms=["turn"], scopes=tx.scope.own)
    return next((r for r in found if _is_same(r, turn)), None)


def _is_same(one: Record, other: Record) -> bool:
    return all(getattr(one, name) == getattr(other, name) for name in ("text", "role", "speaker", "subjects"))


def _stood_in(turn: Record, hole: Record) -> bool:
    """Of an erased turn that had no position, only its role and its length are left."""
    left = hole.status, hole.form, hole.thread, hole.role, hole.position
    return left == ("erased", "turn", turn.thread, turn.role, len(turn.text))


def _identity(turn: Record, position: int | None) -> tuple[int | None, str, str | None]:
    return position, turn.text, turn.speaker


def thread_name(record: Record) -> str | None:
    return record.conversation or record.source


def position(secret: bytes, place: tuple[object, ...]) -> int:
    return int.from_bytes(chain.keyed(secret, "position", *place)[:8], signed=True)


def _given(positions: Iterable[Any]) -> set[int]:
    return {given for given in positions if given is not None}
