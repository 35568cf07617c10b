"""Undoing any change, and reverting only what was shown."""

import random
from contextlib import suppress
from datetime import UTC, datetime

import pytest

import stet

NOON = datetime(2025, 3, 1, 12, tzinfo=UTC)


@pytest.fixture
def mem(db):
    with stet.open(db, project="apollo", embedder="none") as opened:
        yield opened


def last(mem):
    return [mem.audit.head().seq]


def holding(mem):
    return sorted(hit.text for hit in mem.review.browse(status="current").memories)


def seen(mem):
    """Return all that a person would see of what holds."""
    listed = mem.review.browse(limit=500).memories
    marks = {hit.id: (hit.status, hit.pinned, hit.closed, set(hit.conflicts), set(hit.followed_by)) for hit in listed}
    return marks, [rule.id for rule in mem.guard.rules()]


@pytest.mark.parametrize("seed", range(3))
def test_any_change_is_undone_exactly_and_so_is_the_undo(mem, seed):
    pick = random.Random(seed)
    for name in ("Priya", "Marco", "Ana"):
        mem.remember(f"{name} owns billing", at=NOON)
    assert len(mem.review.conflicts()) == 3
    mem.remember("Send the report", kind="commitment")
    mem.add([{"text": "The port is 1, I think"}], conversation="chat")
    changes = [
        lambda hit: mem.remember(f"The port is {pick.randrange(4)}", key="port", reaffirm=True),
        lambda hit: mem.review.correct(hit.id, f"Lunch is in room {pick.randrange(1000)}"),
        lambda hit: mem.review.pin(hit.id, pinned=not hit.pinned),
        lambda hit: mem.review.close(hit.id, closed=not hit.closed),
        lambda hit: mem.review.resolve(hit.id, keep_both=pick.random() < 0.5),
        lambda hit: mem.revert(hit.id, keep_both=pick.random() < 0.3),
        lambda hit: mem.review.move(hit.id),
        lambda hit: mem.guard.forbid("reboot*"),
    ]
    for _ in range(40):
        before, head = seen(mem), last(mem)
        with suppress(stet.InvalidInputError):
            pick.choice(changes)(pick.choice(mem.review.browse().memories))
        if last(mem) == head:
            continue
        after = seen(mem)
        mem.review.undo(last(mem))
        assert seen(mem) == before
        if pick.random() < 0.7:
            mem.review.undo(last(mem))
            assert seen(mem) == after
    assert mem.audit.verify().ok


def test_a_change_that_was_built_on_is_not_undone(mem):
    mem.remember("The port is 1", key="port")
    second, change = mem.remember("The port is 2", key="port"), last(mem)
    mem.remember("The port is 3", key="port")
    with pytest.raises(stet.InvalidInputError, match="has changed again"):
        mem.review.undo(change)
    with pytest.raises(stet.InvalidInputError, match="no longer holds"):
        mem.revert(second.id, shown=[second.id])
    with pytest.raises(stet.InvalidInputError, match="Another version"):
        mem.revert(second.id, to=second.id, shown=[])
    with pytest.raises(stet.InvalidInputError, match="no longer holds"):
        mem.review.pin(second.id)
    assert holding(mem) == ["The port is 3"]
    mem.review.undo([*change, *last(mem)])
    assert holding(mem) == ["The port is 1"]


def test_erasures_turns_and_agents_are_refused(mem):
    (turn,) = mem.add([{"text": "Hello there"}], conversation="chat")
    with pytest.raises(stet.InvalidInputError, match="source material"):
        mem.review.undo(last(mem))
    mem.review.pin(turn.id)
    pinned = last(mem)
    with pytest.raises(stet.NotPermittedError):
        mem.for_agent().review.undo(pinned)
    receipt = mem.erasure.apply(mem.erasure.plan(ids=[turn.id]))
    with pytest.raises(stet.InvalidInputError, match="cannot be undone"):
        mem.review.undo(last(mem))
    for gone in (pinned, [10_000]):
        with pytest.raises(stet.NotFoundError):
            mem.review.undo(gone)
    assert mem.erasure.receipts() == [receipt]


def test_an_undone_correction_is_erased_with_what_it_corrected(mem):
    old = mem.remember("Ana lives at 12 Elm Street")
    new = mem.review.correct(old.id, "Her home has number twelve")
    mem.review.undo(last(mem))
    assert {record.id for record in mem.erasure.plan(ids=[old.id]).targets} == {old.id, new.id}


@pytest.mark.parametrize("named", ["the turn", "the correction"])
def test_reverting_the_correction_of_a_turn_retires_it_and_it_can_be_restored(mem, named):
    (turn,) = mem.add([{"text": "The lift is broken"}], conversation="chat")
    correction = mem.review.correct(turn.id, "The lift works")
    mem.revert(turn.id if named == "the turn" else correction.id)
    assert holding(mem) == ["The lift is broken"]
    assert [[version.id for version in line] for line in mem.review.timelines()] == [[turn.id, correction.id]]
    mem.revert(correction.id, to=correction.id, shown=[turn.id])
    assert holding(mem) == ["The lift works"]
