from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest

import stet
from stet.engine.recall import recall
from stet.model.queries import Filter, Query
from stet.search import ranker
from stet.search.candidates import Search
from stet.search.query_features import Signals

SUNDAY = datetime(2025, 3, 23, 15)
FACTS = [
    "Invoices are rendered to PDF by a nightly worker",
    "The office plants are watered on Mondays",
    "Session cookies last for two weeks",
    "Thumbnails are served from the edge cache",
    "The warehouse scanner app is written in Kotlin",
    "Support tickets are triaged by whoever is on call",
]


@pytest.fixture
def filled(mem):
    for text in FACTS:
        mem.remember(text, at=SUNDAY - timedelta(days=60))
    return mem


def chat(mem, name, *lines, **details):
    turns = [dict(zip(("speaker", "text"), line.split(": ", 1), strict=True)) for line in lines]
    mem.add(turns, conversation=name, **details)


def texts(hits):
    return [hit.text for hit in hits]


def test_the_weights_are_those_of_the_signals_that_are_computed(filled):
    asked = recall.ask(filled._session, Query(text="who waters the plants?", now=SUNDAY))
    with filled._session.read() as state:
        search = Search(state.index, recall.view_of(state, Filter()).returnable, asked.question, asked.meaning)
        assert Signals(search).table()[0] == ranker.fitted().names


def test_an_answer_is_found_through_the_question_before_it(filled):
    chat(filled, "a", "Ana: Morning!", "Luis: What did you name your new puppy?", "Ana: We went with Biscuit.")
    chat(filled, "b", "Ana: Lunch?", "Luis: Which place did you pick?", "Ana: We went with Thai.")
    found = texts(filled.recall("what is the name of Ana's puppy?"))
    assert found.index("We went with Biscuit.") < min(2, found.index("We went with Thai."))


def test_a_named_speaker_ranks_first(filled):
    chat(filled, "a", "Ana: I started learning the cello.")
    chat(filled, "b", "Luis: I started learning the oboe.")
    for name in ("Ana", "Luis"):
        assert filled.recall(f"which instrument is {name} learning?")[0].speaker == name


def test_the_assistants_words_are_found_when_they_are_asked_for(filled):
    turns = [
        {"text": "I need a tent for a week of hiking in Norway. Any ideas?"},
        {"text": "For Norway I recommend the Fjell 2 tent, as it stands up to wind.", "role": "assistant"},
    ]
    filled.add(turns, conversation="trip")
    assert filled.recall("which tent did you recommend?")[0].role == "assistant"
    assert filled.recall("where am I going hiking?")[0].role == "user"


@pytest.mark.parametrize(
    ("query", "days_ago"),
    [
        ("what did I cook yesterday?", 1),
        ("what did I cook last week?", 10),
        ("what did I cook three weeks ago?", 21),
        ("what did I cook in January?", 66),
        ("¿qué cociné el martes pasado?", 5),
        ("上周我做了什么菜？", 10),
    ],
)
def test_a_time_in_the_question_lifts_what_was_said_then_and_hides_nothing(mem, query, days_ago):
    for days, dish in {1: "risotto", 5: "paella", 10: "dumplings", 21: "goulash", 66: "ramen"}.items():
        mem.add([{"text": f"I cooked {dish} for dinner", "at": SUNDAY - timedelta(days=days)}], conversation=dish)
    hits = mem.recall(query, now=SUNDAY)
    assert hits[0].at == (SUNDAY - timedelta(days=days_ago)).astimezone()
    assert len(hits) == 5


def test_yesterday_is_in_the_askers_time_zone(mem):
    zone = ZoneInfo("Pacific/Auckland")
    mem.remember("I repainted the fence", at=datetime(2025, 4, 6, 0, 20, tzinfo=zone))
    mem.remember("I repaired the gate", at=datetime(2025, 4, 5, 23, 40, tzinfo=zone))
    now = datetime(2025, 4, 6, 23, 30, tzinfo=zone)
    assert mem.recall("what did I do today?", now=now)[0].text == "I repainted the fence"
    assert mem.recall("what did I do yesterday?", now=now)[0].text == "I repaired the gate"


def test_the_decisions_of_a_period_come_first_whatever_their_words(filled):
    wanted = ["Going with Redis streams for the event bus", "Decision: the mobile app drops tablets"]
    for days, text in {9: wanted[0], 11: wanted[1], 1: "We decided to hire", 30: "We decided to move desks"}.items():
        filled.remember(text, at=SUNDAY - timedelta(days=days))
    hits = filled.recall("what did we decide last week?", now=SUNDAY)
    assert set(texts(hits[:2])) == set(wanted)
    assert hits.confidence != "none"


@pytest.mark.parametrize("mode", ["hybrid", "vector", "keyword"])
def test_filters_narrow_every_mode(filled, mode):
    filled.remember("Cookies need a consent banner", kind="constraint", tags=["legal", "web"], source="wiki", at=SUNDAY)
    for only in ({"kind": "constraint"}, {"tags": ["Legal", "web"]}, {"source": "wiki"}, {"since": SUNDAY}):
        assert texts(filled.recall("cookies", mode=mode, **only)) == ["Cookies need a consent banner"]
    assert texts(filled.recall("cookies", mode=mode, until=SUNDAY, limit=1)) == [FACTS[2]]
    assert filled.recall("cookies", mode=mode, tags=["legal", "absent"]) == []


def test_only_meaning_finds_a_paraphrase(filled):
    assert filled.recall("who looks after greenery?", mode="keyword") == []
    for mode in ("vector", "hybrid"):
        assert filled.recall("who looks after greenery?", mode=mode)[0].text == FACTS[1]


@pytest.mark.parametrize(("fusion", "like"), [("rrf", "hybrid"), (0.5, "hybrid"), (1.0, "vector"), (0, "keyword")])
def test_each_fusion_can_be_chosen(filled, db, fusion, like):
    with stet.open(db, project="apollo", fusion=fusion) as fused:
        hits = fused.recall("how long do cookies last?", explain=True)
    assert hits[0].id == filled.recall("how long do cookies last?", mode=like)[0].id
    assert sum(hits[0].explanation.values()) == pytest.approx(hits[0].score, abs=0.002)


def test_a_reranker_is_blended_in_and_its_absence_is_told(filled, db, tmp_path):
    query = "what language is the scanner app in?"
    with stet.open(db, project="apollo", reranker="cross-encoder/ms-marco-MiniLM-L6-v2") as blended:
        hits = blended.recall(query, explain=True)
    assert (hits[0].text, hits.degraded) == (FACTS[4], None)
    assert hits[0].explanation["reranker"] > hits[1].explanation["reranker"]
    with stet.open(db, project="apollo", reranker=str(tmp_path / "no such folder")) as broken:
        hits = broken.recall(query)
    assert hits[0].text == FACTS[4]
    assert "reranker was left out" in hits.degraded


def test_a_hit_explains_its_score(filled):
    hits = filled.recall("session cookies", explain=True)
    assert hits[0].explanation["words"] > 0 < hits[0].explanation["meaning"]
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    assert filled.recall("session cookies")[0].explanation is None


def test_confidence_labels_an_answer_and_cuts_nothing(filled):
    assert filled.recall("how long do session cookies last?").confidence == "high"
    unrelated = filled.recall("who painted the Sistine Chapel?")
    assert (unrelated.confidence, len(unrelated)) == ("none", len(FACTS))
    assert filled.recall("volcano", mode="keyword").confidence == "none"


def test_a_projects_own_key_hides_the_global_one(mem, db):
    with stet.open(db) as everywhere:
        everywhere.remember("Indent with tabs", key="indent")
        mem.remember("Indent with two spaces", key="indent")
        assert texts(mem.recall("indent with tabs")) == ["Indent with two spaces"]
        assert texts(everywhere.recall("indent")) == ["Indent with tabs"]


def test_old_versions_do_not_crowd_out_other_answers(mem):
    mem.upkeep.policy(judge=None)  # the key decides
    for number in range(230):
        mem.remember(f"The nightly build number is {number}", key="build")
    mem.remember("Builds run in a container")
    assert len(mem.recall("nightly build number", limit=2)) == 2


@pytest.mark.parametrize(
    "arguments", [{"limit": 0}, {"mode": "fuzzy"}, {"kind": "rumour"}, {"since": "May"}, {"colour": "red"}, {"now": 3}]
)
def test_a_bad_argument_is_refused(mem, arguments):
    with pytest.raises(stet.InvalidInputError):
        mem.recall("anything", **arguments)
