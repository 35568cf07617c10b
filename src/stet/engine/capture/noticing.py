"""Noticing: keeping the sentences of a user's turn that a classifier expects to last.

A noticed statement is a guess. It retires nothing, and a `derives` link leads to each turn in which it was said.
"""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import partial, reduce
from itertools import groupby
from typing import TYPE_CHECKING, TypedDict

import numpy as np

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot, Transaction
from stet.engine.corrections import versioning
from stet.engine.review import confirming
from stet.engine.write import drafting, pipeline
from stet.language.quoting import holds_sentences
from stet.model.batching import batched
from stet.model.key_values import KeyValueTable
from stet.model.lasting import Lasting
from stet.model.reasons import Reason
from stet.model.records import Link, Record
from stet.model.results import Write
from stet.rules import classify
from stet.text.labels import same_words

if TYPE_CHECKING:
    from stet.encoders.lasting import LastingClassifier

_BATCH = 32  # turns in one transaction


class _Postponed(TypedDict):
    ids: list[str]


_WAITING = KeyValueTable("unnoticed", _Postponed)
"""The turns that the classifier has still to read, in batches. The keys sort from the oldest batch."""


def notice(session: Session, turn_ids: Iterable[str]) -> list[Write]:
    """Keep what is lasting in these turns, and return what became of each stretch that the classifier picked.

    All but the user's own turns are ignored, and a second call adds nothing. Without the classifier the turns wait for
    `catch_up`, and the one result says why.
    """
    with session.read() as state:
        turns = [turn for turn in state.select(ids=set(turn_ids), forms=["turn"]) if is_users(turn)]
    if not turns:
        return []
    classifier = session.backend.models.lasting()
    if classifier is None:
        with session.write() as tx:
            postpone(tx, turns)
        return [_waits(session)]
    return _judge(session, classifier, turns)


def postpone(tx: Transaction, turns: Sequence[Record]) -> None:
    """List these turns as waiting for the classifier, which reads them at `catch_up`."""
    for batch in batched(turns, _BATCH):
        key = f"{batch[0].number:012}-{batch[-1].number}-{len(batch)}"
        _WAITING.put(tx.writer, key, _Postponed(ids=[turn.id for turn in batch]))


def waiting(state: Snapshot) -> int:
    """Return how many turns the classifier has still to read."""
    return len({id for batch in _WAITING.all(state.reader).values() for id in batch["ids"]})


def catch_up(session: Session, *, batches: int | None = None) -> list[Write]:
    """Notice the turns that wait, in every project and the oldest first: all of them, or so many batches."""
    with session.read() as state:
        postponed = [] if session.caller.is_limited else list(_WAITING.all(state.reader).items())[:batches]
    return _work_off(session, dict(postponed))


def resume(session: Session, turn_ids: Collection[str]) -> list[Write]:
    """Notice those of these turns that wait, with the others that were postponed beside them."""
    with session.read() as state:
        postponed = _WAITING.all(state.reader) if turn_ids else {}
    wanted = {key: batch for key, batch in postponed.items() if any(id in turn_ids for id in batch["ids"])}
    return _work_off(session, wanted)


def _work_off(session: Session, postponed: dict[str, _Postponed]) -> list[Write]:
    """Notice the turns of these waiting batches, and take each batch off the list."""
    classifier = session.backend.models.lasting() if postponed else None
    if classifier is None:
        return [_waits(session)] if postponed else []
    writes = []
    for key, batch in postponed.items():
        with session.read() as state:
            turns = state.select(ids=batch["ids"], scopes=None)
        writes += _judge(session, classifier, turns)
        with session.write() as tx:
            _WAITING.drop(tx.writer, key)
    return writes


def _waits(session: Session) -> Write:
    """Return the result which says that the classifier is not available."""
    return Write(None, "skipped", "it waits for the classifier", degraded=session.backend.models.lasting_trouble)


def is_users(turn: Record) -> bool:
    """Tell whether a turn is the user's own. A caller who could have vouched for it, and did not, says it is not."""
    return turn.role == "user" and (turn.provenance == "user" or turn.channel in ("import", "agent"))


def statement_of(turn: Record, said: Lasting) -> Record:
    """Return the noticed statement for a stretch of a turn. The turn is masked already."""
    return Record(
        id=drafting.new_id(),
        text=said.text,
        at=turn.at,
        recorded_at=turn.recorded_at,
        kind=classify.kind_of_lasting(said.text),
        provenance="noticed",
        channel=turn.channel,
        importance=round(said.probability, 3),
        expires_at=turn.expires_at,
        source=turn.source,
        conversation=turn.conversation,
        tags=turn.tags,
        subjects=turn.subjects,
    )


def _judge(session: Session, classifier: "LastingClassifier", turns: list[Record]) -> list[Write]:
    """Run the classifier outside the write lock, and store what it picks in each turn's own project."""
    writes: list[Write] = []
    for project, run in groupby(turns, lambda turn: turn.project):
        for batch in batched(run, _BATCH):
            picks = classifier.pick([turn.text for turn in batch])
            writes += _store(replace(session, project_ref=project), batch, picks)
    return writes


def _store(session: Session, turns: list[Record], picks: list[list[Lasting]]) -> list[Write]:
    """Store the stretches that were picked from these turns, and return what became of each."""
    with session.read() as state:
        said = _statements(state, turns, picks)
        if not said and not _unjudged(state, turns):
            return []
    done = pipeline.commit(session, [statement for _, statement in said], partial(_place, turns, said))
    return [replace(write, degraded=done.degraded) for write in done.result or ()]


def _statements(state: Snapshot, turns: list[Record], picks: list[list[Lasting]]) -> list[tuple[Record, Record]]:
    """Return each turn with a statement for each of its stretches.

    A rule that is tacked on to one order after another is kept without the order from the second time on. Its sayings
    then add up in one statement.
    """
    said: list[tuple[Record, Record]] = []
    for turn, picked in zip(turns, picks, strict=True):
        for one in picked:
            is_repeat = one.core != one.text and _is_repeat(state, turn, one, [statement for _, statement in said])
            said.append((turn, statement_of(turn, replace(one, text=one.core) if is_repeat else one)))
    return said


def _is_repeat(state: Snapshot, turn: Record, said: Lasting, unstored: list[Record]) -> bool:
    """Tell whether a stretch is new as a whole, while a statement holds its core already."""
    unjudged = {record.id for record in _unjudged(state, [turn])}
    holders = [
        record
        for record in (*_holders(state, said.core), *unstored)
        if record.id not in unjudged and holds_sentences(record.text, said.core)
    ]
    return bool(holders) and all(same_words(holder.text) != same_words(said.text) for holder in holders)


def _place(turns: list[Record], said: list[tuple[Record, Record]], batch: pipeline.Batch) -> list[Write]:
    """Store the noticed statements, and retire the earlier picks that the classifier has not confirmed."""
    open_turns = _without_erasures(batch.tx, {turn.number for turn, _ in said})
    writes = [_place_one(batch, turn, statement) for turn, statement in said if turn.number in open_turns]
    for rejected in _unjudged(batch.tx, turns):
        batch.tx.set_state(rejected, status="superseded", until=rejected.at)
    return writes


def _unjudged(state: Snapshot, turns: list[Record]) -> list[Record]:
    """Return the noticed statements of these turns that an earlier Stet picked, and the classifier has not."""
    links = state.reader.links([turn.number for turn in turns], "derives")
    picked = state.select(
        numbers=[link.source for link in links if link.reason == Reason.UNJUDGED], statuses=["current"]
    )
    return [record for record in picked if record.is_noticed]


def _without_erasures(state: Snapshot, turns: set[int]) -> set[int]:
    """Return the turns that are not erased, and from which no statement was erased that would now come back."""
    index = state.index
    links = state.reader.links(turns, "derives")
    bereft = {link.target for link in links if index.is_erased(link.source)}
    return {number for number in turns - bereft if not index.is_erased(number)}


def _place_one(batch: pipeline.Batch, turn: Record, statement: Record) -> Write:
    """Store one noticed statement, unless its words are known, corrected or dropped. Return the outcome."""
    tx = batch.tx
    if confirmed := _confirmed_holder(tx, statement.text):
        return Write(None, "skipped", "a confirmed statement says it already", (confirmed.id,))
    twins = _twins(tx, statement)
    if noticed := next((twin for twin in twins if twin.is_noticed and twin.status == "current"), None):
        if any(link.reason == Reason.UNJUDGED for link in tx.reader.links([noticed.number], "derives")):
            judged = {"importance": statement.importance, "kind": statement.kind}
            noticed = confirming.succeed(tx, noticed, Reason.REGRADED, **judged)
        _link_to_turn(tx, noticed, turn)
        return Write(noticed.id, "duplicate")
    for twin in twins:
        if later := tx.fetch(_successor(tx, twin)):
            return Write(twin.id, "echo", Reason.REPEATS, tuple(record.id for record in later.values()))
    if dropped := next((twin for twin in twins if twin.is_noticed or twin.channel == "agent"), None):
        return Write(None, "skipped", "it was dropped", (dropped.id,))
    write, stored = batch.revise(statement)
    if stored:
        _link_to_turn(tx, stored, turn)
    return write


def _successor(state: Snapshot, retired: Record) -> list[int]:
    """Return the number of the statement that holds in a retired one's place, in a list that may be empty."""
    number = versioning.current_version(state, retired)
    return [] if number is None else [number]


def _link_to_turn(tx: Transaction, statement: Record, turn: Record) -> None:
    """Link a statement to a turn in which it was typed, unless it is linked already."""
    link = Link(statement.number, "derives", turn.number, Reason.TYPED)
    if link not in tx.reader.links([turn.number], "derives"):
        tx.add_link(link)


def _twins(state: Snapshot, statement: Record) -> list[Record]:
    """Return the statements in the same words that this project sees, newest first."""
    numbers = state.index.labelled("wording", statement.text)
    return [
        twin
        for twin in state.select(numbers=numbers, forms=["statement"], newest_first=True)
        if same_words(twin.text) == same_words(statement.text)
        and not twin.has_expired(state.now)
        and not twin.is_of_others_than(statement)
    ]


def _confirmed_holder(state: Snapshot, text: str) -> Record | None:
    """Return a confirmed statement that holds every sentence of the text, if there is one."""
    return next((held for held in _holders(state, text) if held.status == "current" and not held.is_noticed), None)


def _holders(state: Snapshot, text: str) -> list[Record]:
    """Return the statements, current or retired, that hold every sentence of the text."""
    index = state.index
    matching = [matches.numbers for matches in index.find(index.terms(text))]
    numbers = reduce(np.intersect1d, matching) if matching else index.labelled("wording", text)
    return [
        record
        for record in state.select(numbers=index.keep(numbers, form="statement"))
        if not record.has_expired(state.now) and holds_sentences(record.text, text)
    ]
