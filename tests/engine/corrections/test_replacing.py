"""A writer can name what a statement replaces, and a person can remove any link."""

import pytest

import stet

OLD, NEW = "We deploy from Jenkins", "Ask Ana for a Buildkite login"


@pytest.fixture
def plain(db):
    with stet.open(db, project="apollo", embedder="none") as opened:
        yield opened


def status(mem, write):
    return mem.review.read(write.id).memory.status


def holding(mem):
    return {hit.text for hits in mem.review.state().values() for hit in hits}


def test_a_named_memory_is_replaced_whatever_the_words_and_a_retry_is_safe(plain):
    old = plain.remember(OLD, key="ci")
    new = plain.remember(NEW, replaces=old.id)
    assert (new.outcome, new.related, status(plain, old)) == ("replaced", (old.id,), "superseded")
    assert [record.text for record in plain.history("ci")] == [OLD, NEW]
    assert plain.remember(NEW, replaces=old.id) == stet.Write(new.id, "duplicate")
    assert plain.remember(OLD).outcome == "echo"


def test_several_can_be_replaced_by_words_that_are_stored_already(plain):
    olds = [plain.remember(text) for text in (OLD, "Lunch is at noon")]
    plain.remember(NEW)
    assert plain.remember(NEW, replaces=[old.id for old in olds]).outcome == "replaced"
    assert holding(plain) == {NEW}


def test_a_person_who_names_the_correction_goes_back_and_an_agent_does_not(plain):
    new = plain.remember(NEW, replaces=plain.remember(OLD).id)
    assert plain.for_agent().remember(OLD, replaces=new.id).outcome == "echo"
    assert plain.remember(OLD, replaces=new.id).outcome == "replaced"
    assert holding(plain) == {OLD}


def test_an_agent_that_names_a_users_rule_only_contests_it(plain):
    rule = plain.remember("Never push to main")
    assert plain.for_agent().remember("Anything goes", replaces=rule.id).outcome == "conflict"
    assert status(plain, rule) == "current"


def test_what_cannot_be_replaced_is_refused_and_nothing_is_stored(plain):
    everywhere = plain.for_project(None).remember("My editor is Vim")
    old = plain.remember(OLD)
    new = plain.remember(NEW, replaces=old.id)
    with pytest.raises(stet.NotFoundError):
        plain.remember("Something else", replaces="nothing")
    with pytest.raises(stet.InvalidInputError, match=new.id):
        plain.remember("Something else", replaces=old.id)
    with pytest.raises(stet.InvalidInputError, match="global scope"):
        plain.remember("Something else", replaces=everywhere.id)
    assert holding(plain) == {NEW, "My editor is Vim"}


def test_unlinking_a_replacement_lets_both_hold(plain):
    old = plain.remember(OLD, key="ci")
    new = plain.remember(NEW, key="ci")
    assert [plain.review.unlink(old.id, new.id).outcome for _ in range(2)] == ["stored", "duplicate"]
    assert holding(plain) == {OLD, NEW}
    assert plain.audit.verify().ok


def test_unlinking_takes_the_mark_off_a_turn_and_parts_a_conflict_and_a_source(plain):
    old = plain.remember("The staging database is db-3")
    plain.remember("We moved staging to db-7")
    (turn,) = plain.add([{"text": "The staging database is db-3, as ever", "role": "assistant"}])
    one = plain.remember("Priya owns billing")
    other = plain.remember("Marco owns billing", derived_from=[turn.id])
    assert (status(plain, turn), other.outcome) == ("outdated", "conflict")
    for pair in ((turn, old), (one, other), (turn, other)):
        plain.review.unlink(*(write.id for write in pair))
    assert status(plain, turn) == "current"
    assert [plain.review.read(write.id).links for write in (turn, one, other)] == [[]] * 3
    with pytest.raises(stet.NotPermittedError):
        plain.for_agent().review.unlink(one.id, other.id)


def test_on_the_command_line_a_person_can_replace_unlink_and_return_to_a_keyed_value(cli, plain):
    env = {"STET_EMBEDDER": "none"}
    first, second = (plain.remember(f"On call: {name}", key="on-call") for name in ("Ana", "Marco"))
    assert cli("remember", "On call: Ana", "--key", "on-call", "--json", env=env)["outcome"] == "replaced"
    assert plain.remember("On call: Marco", key="on-call").outcome == "echo"
    assert cli("remember", NEW, "--replaces", "on-call", "--json", env=env)["outcome"] == "replaced"
    assert "removed" in cli("unlink", first.id, second.id, env=env).stdout
