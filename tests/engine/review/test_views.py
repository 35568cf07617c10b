"""The views, in the library and on the command line."""

from datetime import UTC, datetime, timedelta

import pytest

import stet
from stet.text.budget import tokens_in

RULE, PROMISE = "Never deploy on Fridays", "I promised to send Ana the report"
OLD, NEW = "The proxy port is 3128", "Changed the proxy port to 8118"
RIVALS = ("Priya owns the billing service", "Marco owns the billing service")


def ago(days):
    return datetime.now(UTC) - timedelta(days=days)


@pytest.fixture
def ids(mem):
    said = {RULE: 30, OLD: 20, "We decided to keep the monorepo": 10, PROMISE: 3, NEW: 2}
    mem.add([{"text": "Nice weather today in Lisbon"}])
    return {text: mem.remember(text, at=ago(days)).id for text, days in said.items()}


def texts(records):
    return [record.text for record in records]


def test_state_is_what_holds_by_kind(mem, ids):
    assert {kind: texts(hits) for kind, hits in mem.review.state().items()} == {
        "constraint": [RULE], "decision": ["We decided to keep the monorepo"], "commitment": [PROMISE], "fact": [NEW],
    }  # fmt: skip
    assert texts(mem.review.state(kind="fact", as_of=ago(5))["fact"]) == [OLD]


def test_state_narrows_by_tag_and_puts_pins_first(mem):
    first = mem.remember("Lunch is at noon", tags=["office"])
    mem.remember("The printer is called Gutenberg", tags=["office"])
    mem.remember("The API speaks JSON")
    mem.review.pin(first.id)
    assert texts(mem.review.state(tags=["office"])["fact"]) == ["Lunch is at noon", "The printer is called Gutenberg"]


def test_changes_tell_what_was_added_replaced_and_closed(mem, ids):
    mem.review.close(ids[PROMISE])
    mem.remember(OLD)
    found = [(c.what, c.memory.text, c.previous and c.previous.text) for c in mem.review.changes(ago(5))]
    assert found == [("closed", PROMISE, None), ("replaced", NEW, OLD), ("added", PROMISE, None)]


def test_a_commitment_is_open_until_it_is_closed(mem, ids):
    assert texts(mem.review.commitments()) == [PROMISE]
    mem.review.close(ids[PROMISE])
    assert (mem.review.commitments(), PROMISE in mem.review.brief()) == ([], False)
    mem.review.close(ids[PROMISE], closed=False)
    assert texts(mem.review.commitments()) == [PROMISE]
    with pytest.raises(stet.InvalidInputError, match="not a commitment"):
        mem.review.close(ids[RULE])


@pytest.mark.parametrize("winner", [0, 1])
def test_a_conflict_waits_until_a_person_resolves_it(mem, winner):
    writes = [mem.remember(text) for text in RIVALS]
    assert [(c.earlier.text, c.later.text) for c in mem.review.conflicts()] == [RIVALS]
    mem.review.resolve(writes[winner].id)
    assert (mem.review.conflicts(), texts(mem.recall("who owns billing?"))) == ([], [RIVALS[winner]])
    assert mem.remember(RIVALS[1 - winner]).outcome == "echo"
    assert [change.previous.text for change in mem.review.changes(ago(1)) if change.previous] == [RIVALS[1 - winner]]
    with pytest.raises(stet.InvalidInputError, match="no open conflict"):
        mem.review.resolve(writes[winner].id)

    mem.revert(writes[winner].id)
    assert texts(mem.recall("who owns billing?")) == [RIVALS[1 - winner]]


def test_both_sides_of_a_conflict_can_be_kept(mem):
    _, second = map(mem.remember, RIVALS)
    mem.review.resolve(second.id, keep_both=True)
    assert (mem.review.conflicts(), {*texts(mem.recall("who owns billing?"))}) == ([], {*RIVALS})


@pytest.mark.parametrize("budget", [50, 120, 600])
def test_the_brief_keeps_its_budget_and_puts_rules_first(mem, ids, budget):
    for number in range(20):
        mem.remember(f"Error E{4000 + number} is explained on page {number} of the handbook")
    brief = mem.review.brief(budget=budget)
    assert tokens_in(brief) <= budget
    assert RULE in brief.splitlines()[1]
    assert OLD not in brief


def test_an_agents_notes_do_not_crowd_the_user_out_of_the_brief(mem, ids):
    for number in range(30):
        mem.for_agent().remember(f"Error E{4000 + number} is explained on page {number} of the handbook")
    assert NEW in mem.review.brief(budget=300)


def test_an_empty_store_has_empty_views(mem):
    review = mem.review
    assert not any((review.state(), review.changes(ago(9)), review.conflicts(), review.commitments(), review.brief()))


def test_every_view_has_a_command(mem, ids, cli):
    first, _ = map(mem.remember, RIVALS)
    assert cli("state", "--kind", "constraint", "--json")["constraint"][0]["text"] == RULE
    assert f"was {ago(20).astimezone():%Y-%m-%d} {OLD}" in cli("changes", "--since", "5d").stdout
    assert RULE in cli("brief", "--budget", "80").stdout
    assert RIVALS[1] in cli("conflicts").stdout
    assert PROMISE in cli("commitments").stdout
    assert "stands" in cli("resolve", first.id).stdout
    assert cli("close", ids[PROMISE], "--json")["closed"]
    assert cli("pin", ids[NEW], "--json")["pinned"]
    assert (mem.review.conflicts(), mem.review.commitments()) == ([], [])
