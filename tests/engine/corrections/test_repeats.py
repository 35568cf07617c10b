"""The same words again: when that is a duplicate or an echo, and when it is news."""

from datetime import UTC, datetime, timedelta

import pytest

import stet

MARCH, APRIL, JUNE = (datetime(2025, month, 1, 12, tzinfo=UTC) for month in (3, 4, 6))
OLD, NEW = "The staging database is db-3.internal", "The staging database is db-7.internal"


def first(mem, query):
    return mem.recall(query)[0].text


def test_an_agent_cannot_revive_a_value_under_a_key_of_its_own_making(mem):
    for text in (OLD, NEW):
        mem.remember(text, key="staging-db")
    assert mem.for_agent().remember(OLD, key="staging-database").outcome == "echo"
    assert first(mem, "which database does staging use?") == NEW


def test_a_key_that_names_another_thing_may_hold_a_retired_value(mem):
    for seconds in (30, 60):
        mem.remember(f"The timeout is {seconds} seconds", key="read-timeout")
    assert mem.for_agent().remember("The timeout is 30 seconds", key="write-timeout").outcome == "stored"


def test_an_agent_cannot_hide_a_global_correction_with_the_old_value_but_a_person_can(mem, db):
    with stet.open(db) as everywhere:
        for editor in ("Vim", "Helix"):
            everywhere.remember(f"My editor is {editor}", key="editor")
        assert mem.for_agent().remember("My editor is Vim", key="editor").outcome == "echo"
        assert first(mem, "editor") == "My editor is Helix"
        assert mem.remember("My editor is Vim", key="editor", reaffirm=True).outcome in ("stored", "replaced")
        assert (first(mem, "editor"), first(everywhere, "editor")) == ("My editor is Vim", "My editor is Helix")


def test_the_same_words_of_another_subject_are_another_fact(mem):
    writes = [mem.remember("The home city is Madrid", subjects=[name]) for name in ("ana", "bob")]
    assert [write.outcome for write in writes] == ["stored", "stored"]
    assert mem.remember("The home city is now Lisbon", subjects=["ana"]).related == (writes[0].id,)
    assert mem.remember("The home city is Madrid", subjects=["cai"]).outcome == "stored"


def test_an_event_may_happen_twice(mem):
    outcomes = [mem.remember("I went to the gym", kind="event", at=at).outcome for at in (MARCH, APRIL, APRIL)]
    assert outcomes == ["stored", "stored", "duplicate"]
    assert [hit.at for hit in mem.recall("gym", since=MARCH + timedelta(days=9))] == [APRIL]


@pytest.mark.parametrize("terms", [{"kind": "decision"}, {"importance": 0.99}, {"expires_at": JUNE.replace(year=2999)}])
def test_new_terms_for_the_same_words_are_kept(mem, terms):
    mem.remember("The cache is Redis", expires_in=timedelta(hours=1))
    mem.remember("The cache is Redis", **terms)
    (hit,) = mem.recall("cache")
    assert {name: getattr(hit, name) for name in terms} == terms


@pytest.mark.parametrize("key", [None, "it"])
@pytest.mark.parametrize(
    "values", [("/srv/App", "/srv/app"), ("-v", "-V"), ("5 Mb", "5 MB"), ("%y", "%Y"), ("getUser", "getuser")]
)
def test_case_that_tells_two_values_apart_makes_no_duplicate(db, key, values):
    with stet.open(db, embedder="none") as mem:
        writes = [mem.remember(f"The setting is {value}", key=key) for value in values]
        assert writes[1].outcome == ("replaced" if key else "stored")
        assert values[1] in mem.context("setting")


def test_other_case_makes_a_duplicate_and_under_a_key_a_new_version(mem):
    assert [mem.remember(text).outcome for text in ("We use Postgres", "we use POSTGRES.")][1] == "duplicate"
    assert [mem.remember(text, key="k").outcome for text in ("It reads Path", "It reads PATH")][1] == "replaced"


def test_a_label_neither_hides_a_correction_from_revert_nor_makes_it_the_agents(mem):
    for text in (OLD, NEW):
        mem.remember(text, key="db")
    agent = mem.for_agent()
    agent.remember(NEW, key="db", tags=["infra"])
    assert agent.remember(OLD, key="db", reaffirm=True).outcome == "echo"
    assert [mem.revert("db").outcome for _ in range(2)] == ["replaced", "duplicate"]
    assert first(mem, "staging database") == OLD


def test_an_expired_correction_guards_nothing(mem):
    mem.remember("On call is Ana", key="on-call", at=MARCH)
    mem.remember("On call is Luis", key="on-call", at=APRIL, expires_at=JUNE)
    mem.remember("On call is Ana", key="on-call")
    assert first(mem, "who is on call?") == "On call is Ana"


def test_editing_a_note_does_not_undo_its_correction(mem, tmp_path):
    note = tmp_path / "infra.md"
    for text in (f"{OLD}.", None, f"{OLD}. Ask Ana for access."):
        if text:
            note.write_text(text)
            mem.sources.sync(note)
        else:
            mem.remember("We moved staging to db-7")
    assert first(mem, "which database does staging use?") == "We moved staging to db-7"


@pytest.mark.parametrize("at", [None, MARCH])
def test_two_people_may_say_the_same(mem, at):
    for speaker, outcome in (("Ana", "stored"), ("Bob", "stored")):
        assert mem.add([{"text": "I agree", "speaker": speaker, "at": at}], conversation="vote")[0].outcome == outcome


def test_context_shows_an_outdated_turn_with_a_correction_that_a_filter_leaves_out(mem):
    mem.remember("CI runs on Jenkins", key="ci", at=MARCH)
    mem.add([{"text": "CI runs on Jenkins, as ever", "at": MARCH}])
    mem.remember("CI runs on Buildkite", key="ci", at=JUNE)
    correction, turn = mem.context("where does CI run?", until=APRIL).splitlines()
    assert "Buildkite" in correction
    assert "outdated" in turn


@pytest.mark.parametrize("narrow", [{"binding": {"branch": "dev"}}, {"expires_in": timedelta(hours=1)}])
def test_saying_it_again_without_its_limits_lifts_them(mem, narrow):
    mem.remember("Never deploy to the production cluster", **narrow)
    mem.remember("Never deploy to the production cluster")
    assert [(hit.binding, hit.expires_at) for hit in mem.recall("deploy")] == [({}, None)]


def test_an_erased_exchange_keeps_out_itself_and_no_other(mem):
    def exchange(said, replied):
        writes = mem.add([{"text": said}, {"text": replied, "role": "assistant"}], conversation="chat")
        return {write.outcome for write in writes}

    exchange("My PIN is 1234", "Noted: 1234")
    mem.erasure.apply(mem.erasure.plan(containing="1234"))
    assert exchange("My PIN is 1234", "Noted: 1234") == {"skipped"}
    assert exchange("What is for lunch?", "Soup.") == {"stored"}


def test_erasing_a_later_word_leaves_the_earlier_one_marked(mem):
    mem.add([{"text": "My phone number is 555-0101", "at": MARCH}])
    (later,) = mem.add([{"text": "My phone number is now 555-0142", "at": JUNE}])
    mem.erasure.apply(mem.erasure.plan(ids=[later.id]))
    assert [hit.status for hit in mem.recall("my phone number")] == ["outdated"]
