"""Storing raw turns in bulk. They are never retired, and adding the same ones again adds nothing."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from itertools import pairwise
from typing import Any

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot, Transaction
from stet.engine.write import drafting, pipeline
from stet.engine.write.drafting import Draft
from stet.engine.write.known_turns import KnownTurns
from stet.errors import InvalidInputError
from stet.model.batching import batched
from stet.model.reasons import Skip
from stet.model.records import Record
from stet.model.results import Write
from stet.rules.audit import chain
from stet.text.words import stop_words

_BATCH = 512
_BATCH_CHARACTERS = 1_000_000
_WORD = re.compile(r"\w+(?:[-.@]\w+)*")
PositionKey = tuple[object, ...] | None


def add(session: Session, turns: Iterable[Mapping[str, Any]], shared: Mapping[str, Any]) -> list[Write]:
    """Store turns, and return what became of each.

    A list is checked whole before any of it is stored. An iterator is checked, and committed, a batch at a time.
    """
    fields = checked(turns, shared)
    if isinstance(turns, Collection):
        for _ in fields:  # reading them checks them, so that one bad turn stops all before any is stored
            pass
    drafts = _each(turns, shared, lambda fields: drafting.draft("turn", fields, session.channel))
    writer, writes = TurnWriter(session), []
    for batch in batched(drafts, _BATCH, size=lambda draft: len(draft.record.text), largest=_BATCH_CHARACTERS):
        writes += writer.store(batch)
    return writes


def checked(turns: Any, shared: Mapping[str, Any]) -> Iterator[dict[str, Any]]:
    """Yield each turn's checked fields, with the shared ones filled in."""
    if isinstance(turns, str | bytes | Mapping) or not isinstance(turns, Iterable):
        raise InvalidInputError("`add` takes a list of turns, such as [{'text': '…'}]. Put this one in a list.")
    return _each(turns, shared, drafting.checked)


def _each(turns: Iterable[Any], shared: Mapping[str, Any], make: Any) -> Iterator[Any]:
    """Yield `make` of each turn's fields. An error names the turn by its place."""
    for position_key, turn in enumerate(turns, 1):
        try:
            if not isinstance(turn, Mapping) or "key" in turn:
                raise InvalidInputError("A turn is a dict with a text, and no key. Use `remember` for a keyed fact.")
            yield make({**shared, **{name: value for name, value in turn.items() if value is not None}})
        except InvalidInputError as error:
            raise InvalidInputError(f"Turn {position_key}: {error}") from None


class TurnWriter:
    """Stores the turns of one call of `add`, or of one import, a batch at a time."""

    def __init__(self, session: Session) -> None:
        self._session = session
        self._position_keys, self._known = PositionKeys(), KnownTurns(is_import=session.channel == "import")
        self._erased_prompts: dict[object, set[str]] = {}
        """For each transcript or thread whose latest prompt was skipped as erased, the telling words of that prompt."""

    def store(
        self, drafts: list[Draft], then: Callable[[Transaction, list[Record]], None] | None = None
    ) -> list[Write]:
        """Store those that are new, and return what became of each. `then` gets them in the same transaction."""
        position_keys = [self._position_keys.of(draft.record) for draft in drafts]
        with self._session.read() as state:
            positions = [
                position(state.head.secret, position_key) if position_key else None for position_key in position_keys
            ]
            stored = state.select(positions={at for at in positions if at is not None}, scopes=self._scopes(state))
        known = {(record.position, record.text) for record in stored}
        records = (draft.record for draft in drafts)
        wanted = [new for new, at in zip(records, positions, strict=True) if new.text and (at, new.text) not in known]

        def place(batch: pipeline.Batch) -> list[Write]:
            names = {thread_name(draft.record) for draft in drafts}
            threads = {name: batch.tx.thread(f"conversation {name}").number for name in names if name}
            writes, fresh = self._decide(batch.tx, drafts, position_keys, threads)
            stored = batch.insert(fresh)
            if then:
                then(batch.tx, stored)
            return writes

        done = pipeline.commit(self._session, wanted, place)
        if done.result is None:
            return [Write(None, "skipped", Skip.SWITCHED_OFF)] * len(drafts)
        return [
            replace(write, masked=draft.masked, degraded=done.degraded) if draft.masked or done.degraded else write
            for write, draft in zip(done.result, drafts, strict=True)
        ]

    def preview(self, drafts: list[Draft]) -> list[Write]:
        """Return what would become of each, and store nothing."""
        position_keys = [self._position_keys.of(draft.record) for draft in drafts]
        with self._session.read() as state:
            names = {thread_name(draft.record) for draft in drafts}
            found = {name: state.known_thread(f"conversation {name}") for name in names if name}
            return self._decide(state, drafts, position_keys, {name: t.number for name, t in found.items() if t})[0]

    def _scopes(self, state: Snapshot) -> tuple[int, ...]:
        """Return the scopes in which a turn counts as known.

        An import also leaves out what the global scope has, or it would be recalled twice.
        """
        return state.scope.visible if self._session.channel == "import" else state.scope.own

    def _decide(
        self, state: Snapshot, drafts: list[Draft], position_keys: list[PositionKey], threads: Mapping[str, int]
    ) -> tuple[list[Write], list[Record]]:
        """Return each turn's outcome, and the records to store."""
        turns = [
            draft.stamped(state)._replace(
                thread=threads.get(thread_name(draft.record) or "", 0),
                position=position(state.head.secret, position_key) if position_key else None,
            )
            for draft, position_key in zip(drafts, position_keys, strict=True)
        ]
        twins = self._known.find(state, turns, self._scopes(state))
        writes, fresh = [], dict[object, Record]()
        for index, turn in enumerate(turns):
            identity = index if turn.position is None else (turn.position, turn.text, turn.speaker)
            write = self._outcome(turn, twins.get(index) or fresh.get(identity))
            writes.append(write)
            if write.outcome == "stored":
                fresh[identity] = turn
        return writes, list(fresh.values())

    def _outcome(self, turn: Record, twin: Record | None) -> Write:
        """Return what becomes of a turn, given the store's record of it.

        A reply that repeats an erased prompt is left out with it, since the source has just given both texts.
        """
        is_erased = twin is not None and not twin.text
        talk = turn.source or turn.thread  # a transcript's log of work is a thread of its own
        if turn.role == "user":
            self._erased_prompts[talk] = _telling_words(turn.text) if is_erased else set()
        if not turn.text:
            return Write(None, "skipped", Skip.ALL_PRIVATE)
        if twin:
            return Write(None, "skipped", Skip.ERASED) if is_erased else Write(twin.id, "duplicate")
        prompt = self._erased_prompts.get(talk)
        if prompt and not prompt.isdisjoint(_telling_words(turn.text)):
            return Write(None, "skipped", Skip.REPEATS_ERASED)
        return Write(turn.id, "stored")


def _telling_words(text: str) -> set[str]:
    """Return a text's numbers and addresses, and its pairs of adjacent words that are no stop words."""
    words = _WORD.findall(text.casefold())
    values = {word for word in words if "@" in word or (len(word) > 2 and any(map(str.isdigit, word)))}
    return values | {" ".join(pair) for pair in pairwise(words) if stop_words("en").isdisjoint(pair)}


class PositionKeys:
    """Where each turn stands in its source: its label, or else its time and its rank among those of that time."""

    def __init__(self) -> None:
        self._ordinals: Counter[object] = Counter()

    def of(self, record: Record) -> PositionKey:
        """Return where the next turn stands in its source, or None if it has neither a label nor a time."""
        is_dated = record.at != record.recorded_at
        position_key: tuple[object, ...] = (thread_name(record), record.ref, record.at if is_dated else None)
        if record.ref:
            return position_key[:2] if position_key[0] else position_key
        if not is_dated:
            return None
        self._ordinals[position_key] += 1
        return *position_key, record.role, self._ordinals[position_key]


def thread_name(record: Record) -> str | None:
    """Return the name of a record's conversation, or else of its source."""
    return record.conversation or record.source


def position(secret: bytes, position_key: tuple[object, ...]) -> int:
    """Return the keyed hash of a place in a source, as an integer that can outlive an erasure."""
    return int.from_bytes(chain.keyed(secret, "position", *position_key)[:8], signed=True)
