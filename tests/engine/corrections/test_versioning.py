"""The versions of a belief, and which of them holds."""

from datetime import timedelta

import pytest

from stet.engine.corrections import outdating, versioning
from stet.engine.recall.recall import view_of
from stet.model.queries import Filter
from tests.engine.erasure.test_erase import MARCH, ids

pytestmark = pytest.mark.usefixtures("no_model")

DB = "The staging database is now db-{}".format


def holding(mem, write, as_of=None):
    with mem._session.read() as state:
        number = versioning.current_version(
            state, state.get(write.id), as_of and view_of(state, Filter(as_of=as_of)).holds
        )
        return None if number is None else state.fetch([number])[number].id


def corrected(mem, *values, **fields):
    return [mem.remember(DB(value), at=MARCH + timedelta(days=value), **fields) for value in values]


@pytest.mark.parametrize("key", ["staging", None])
def test_each_version_leads_to_all_and_to_the_one_that_holds(mem, key):
    mem.remember("Lunch is at noon", key="lunch")
    writes = corrected(mem, 1, 2, 3, key=key)
    assert [ids(mem.history(write.id)) for write in writes] == [ids(writes)] * 3
    assert [holding(mem, write) for write in writes] == [writes[2].id] * 2 + [key and writes[2].id]


def test_versions_are_in_the_order_in_which_they_were_said(mem):
    writes = corrected(mem, 3, 1, 2, key="staging")
    assert [version.text for version in mem.history(writes[1].id)] == [DB(1), DB(2), DB(3)]


def test_as_of_a_time_a_retired_version_leads_to_the_one_that_held_then(mem):
    for key, project in (("staging", "apollo"), (None, "zeus")):
        writes = corrected(there := mem.for_project(project), 1, 2, 9, key=key)
        assert holding(there, writes[0], MARCH + timedelta(days=5)) == writes[1].id


def test_a_key_is_one_projects_own(mem):
    theirs = corrected(mem.for_project(None), 1, 2, key="staging")
    ours = corrected(mem, 3, 4, key="staging")
    assert [holding(mem, writes[0]) for writes in (theirs, ours)] == [theirs[1].id, ours[1].id]
    assert [ids(mem.history(writes[0].id)) for writes in (theirs, ours)] == [ids(theirs), ids(ours)]


def test_a_key_joins_versions_that_no_link_does(mem):
    first, second = corrected(mem, 1, 2, key="staging")
    with mem._session.write() as tx:
        for link in tx.reader.links():
            tx.remove_link(link)
    assert (holding(mem, first), ids(mem.history(first.id))) == (second.id, [first.id, second.id])


def test_an_echo_is_no_version_but_leads_to_them(mem):
    writes = corrected(mem, 1, 2)
    echo = mem.for_agent().remember("Staging still runs on db-1")
    assert echo.outcome == "echo" and holding(mem, echo) == writes[1].id
    assert [ids(mem.history(write.id)) for write in (*writes, echo)] == [ids(writes)] * 3


def test_a_turn_that_states_a_retired_value_is_in_its_own_history(mem):
    writes = corrected(mem, 1, 2)
    (turn,) = mem.add([{"text": DB(1), "role": "assistant"}])
    assert (holding(mem, turn), ids(mem.history(turn.id))) == (writes[1].id, ids([*writes, turn]))
    assert ids(mem.history(writes[0].id)) == ids(writes)


def test_a_turn_that_was_corrected_by_hand_is_the_first_version(mem):
    (turn,) = mem.add([{"text": "Lunch is at noon", "at": MARCH}])
    write = mem.review.correct(turn.id, "We eat when we like")
    assert (holding(mem, turn), ids(mem.history(write.id))) == (write.id, [turn.id, write.id])


def test_one_statement_can_replace_two(mem):
    mem.upkeep.policy(revision=False)
    first, second, last = corrected(mem, 1, 2, 3)
    with mem._session.write() as tx:
        for old in (first, second):
            outdating.retire(tx, tx.get(old.id), tx.get(last.id), "test")
    assert ids(mem.history(first.id)) == ids([first, second, last])


def test_of_two_successors_the_one_said_last_holds(mem):
    mem.upkeep.policy(revision=False)
    first, latest, *others = corrected(mem, 1, 9, 2, 3)
    with mem._session.write() as tx:
        for new in (latest, *others):
            outdating.retire(tx, tx.get(first.id), tx.get(new.id), "test")
    assert holding(mem, first) == latest.id


def test_only_an_echo_leads_to_another_beliefs_versions(mem):
    writes = corrected(mem, 1, 2)
    mem.for_agent().remember("Staging still runs on db-1")
    derived = mem.remember("Lunch is at noon", derived_from=[writes[1].id])
    assert (holding(mem, derived), ids(mem.history(derived.id))) == (None, [derived.id])


def test_an_echo_of_a_middle_version_leads_to_the_first_too(mem):
    writes = corrected(mem, 1, 2, 3)
    (turn,) = mem.add([{"text": DB(2), "role": "assistant"}])
    assert ids(mem.history(turn.id)) == ids([*writes, turn])


def test_a_version_may_bring_a_key_that_the_earlier_lacked(mem):
    writes = corrected(mem, 1) + corrected(mem, 2, key="staging")
    assert ids(mem.history("staging")) == ids(writes)


def test_a_key_reaches_across_the_checkouts_of_one_project(mem):
    writes = corrected(mem.for_project("zeus"), 1, key="staging") + corrected(mem, 2, key="staging")
    mem.projects.merge("zeus", "apollo")
    with mem._session.write() as tx:
        for link in tx.reader.links():
            tx.remove_link(link)
    assert ids(mem.history(writes[0].id)) == ids(writes)
