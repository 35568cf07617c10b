import pytest
from hypothesis import given
from hypothesis import strategies as st

import stet
from stet import llm
from stet.llm import tiers

NOTES = ["The greyhound is called Pixel", "The cat sleeps on the sofa", "Invoices are archived", "The vet is Dr Amaral"]
QUERY = "which pet do we have?"


@pytest.fixture
def local(mem):
    mem.add([{"text": text} for text in NOTES])
    return [hit.text for hit in mem.recall(QUERY)]


@pytest.mark.parametrize(
    "reply", ['["3", "2"]', "3, 2", "[3] [2]", "```json\n[3,2,3]\n```", "I pick [3, 2], reworded."]
)
def test_the_picks_come_first_word_for_word(mem, local, reply):
    hits = llm.recall(mem, QUERY, llm_call=lambda prompt: reply, escalate="always", limit=3)
    assert [hit.text for hit in hits] == [local[2], local[1], local[0]]
    assert hits.escalated and hits.degraded is None


def test_a_failing_model_leaves_the_local_order(mem, local, failing):
    hits = llm.recall(mem, QUERY, escalate="always", **failing)
    assert [hit.text for hit in hits] == local and "local order" in hits.degraded


def test_a_model_cannot_lift_a_corrected_value_above_its_correction(mem):
    mem.add([{"text": "The staging database is db-3"}])
    mem.remember("The staging database is db-3", key="staging-db")
    mem.remember("The staging database is db-7", key="staging-db")
    stale = [hit.status for hit in mem.recall("staging database")].index("outdated")
    hits = llm.recall(mem, "staging database", llm_call=lambda prompt: f"[{stale + 1}]", escalate="always")
    assert hits.escalated and hits[0].text.endswith("db-7")


def test_a_confident_answer_and_a_foreign_subject_cost_no_call(mem, local, model):
    for query, confidence in (("What is the greyhound called?", "high"), ("quantum chromodynamics", "none")):
        hits = llm.recall(mem, query, llm_call=model.chat, escalate="low")
        assert (hits.confidence, hits.escalated, model.requests) == (confidence, False, [])


def test_by_default_a_low_answer_is_escalated_only_if_no_hit_stands_out(mem, local):
    found = mem.recall(QUERY)
    clear, close = ([hit._replace(score=-gap * place) for place, hit in enumerate(found)] for gap in (2, 0.01))
    assert tiers.needs_model(stet.Hits(close, "low"), "unsure") and tiers.needs_model(stet.Hits(clear, "low"), "low")
    assert not tiers.needs_model(stet.Hits(clear, "low"), "unsure")
    assert not tiers.needs_model(stet.Hits(close, "high"), "unsure")


@pytest.mark.parametrize(
    "wrong", [{"tier": "best"}, {"escalate": True}, {"limit": 0}, {"timeout": -1}, {"llm_call": "x"}]
)
def test_bad_arguments_are_refused(mem, wrong):
    with pytest.raises(stet.InvalidInputError):
        llm.recall(mem, QUERY, **{"llm_call": lambda prompt: "[]"} | wrong)


def test_each_step_refuses_what_is_no_memory():
    for step in (llm.recall, llm.extract, lambda mem, text, **given: stet.augment(text, mem=mem, **given)):
        with pytest.raises(stet.InvalidInputError, match=r"stet\.open"):
            step("memory.db", QUERY, llm_call=lambda prompt: "[]")


@given(st.text("[]0123456789, .-\n`a٣", max_size=30))
def test_any_reply_gives_places_in_range_or_an_error(reply):
    try:
        assert all(0 <= place < 20 for place in tiers._picks(reply, 20))
    except stet.ModelError as error:
        assert "stronger model" in str(error)
