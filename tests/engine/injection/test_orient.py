from datetime import datetime, timedelta

import pytest

import stet


@pytest.fixture(scope="module")
def mem(tmp_path_factory):
    with stet.open(tmp_path_factory.mktemp("orient") / "memory.db", project="apollo") as mem:
        long_ago = datetime.now() - timedelta(days=90)
        mem.remember("The staging database is db-3", key="staging-db", at=long_ago)
        mem.remember("The staging database is db-7", key="staging-db")
        mem.remember("Kestrel is our service that resizes uploaded images", at=long_ago)
        (reason,) = mem.add([{"text": "Two hundred orders a day need no broker.", "role": "assistant", "at": long_ago}])
        mem.remember("We decided against Kafka", derived_from=[reason.id], at=long_ago)
        mem.remember("We chose Postmark to send email", at=datetime.now() - timedelta(days=1))
        mem.remember("Redis holds the sessions", at=long_ago)
        mem.remember("Memcached holds the rendered pages", at=long_ago)
        mem.remember("I promised Marco the tax report")
        mem.remember("The sync deadlock was fixed by locking rows in id order", kind="pattern", at=long_ago)
        mem.add([{"text": "Which database does staging use?"}, {"text": "Go and look at the staging database"}])
        yield mem


@pytest.mark.parametrize(
    ("turn", "need", "evidence"),
    [
        ("", "brief", ["Marco", "Kafka"]),
        ("Where were we?", "brief", ["Marco"]),
        ("What is Kestrel?", "definition", ["resizes"]),
        ("What is the current staging database?", "state", ["db-7"]),
        ("Why did we decide against Kafka?", "decision", ["against Kafka", "need no broker"]),
        ("What have we decided so far?", "decision", ["Postmark", "Kafka"]),
        ("What did we decide yesterday?", "decision", ["Postmark"]),
        ("How has the staging database changed?", "history", ["db-7", "No longer true", "db-3", "superseded"]),
        ("Compare Redis and Memcached", "comparison", ["sessions", "rendered pages"]),
        ("What is still open?", "upkeep", ["Marco"]),
        ("Is there anything to follow up on?", "upkeep", ["Marco"]),
        ("Can we reuse the fix for that deadlock?", "reuse", ["id order"]),
        ("Send a welcome email to each new user", "related", ["Postmark"]),
    ],
)
def test_each_kind_of_question_gets_its_evidence(mem, turn, need, evidence):
    found = mem.review.orient(turn)
    assert found.need == need and all(words in found.text for words in evidence)
    assert all(id in found.text for id in found.ids)
    assert ("db-3" in found.text) == (need == "history") and "?" not in found.text and "Go and" not in found.text


@pytest.mark.parametrize("turn", ["thanks", "What is a monad?", "Compare cats and dogs", "The history of Peru", "?"])
def test_it_abstains_on_unrelated_turns(mem, turn):
    found = mem.review.orient(turn)
    assert (found.need, found.text, found.ids) == (None, "", ())


def test_what_is_known_is_left_out_and_keywords_alone_will_do(mem):
    found = mem.review.orient("the staging database", mode="keyword")
    assert "db-7" in found.text
    assert not mem.review.orient("the staging database", mode="keyword", known=found.ids).ids


def test_an_empty_store_and_a_project_that_is_off_give_nothing(db):
    with stet.open(db, project="apollo", embedder="none") as mem:
        assert not mem.review.orient("staging").text and not mem.review.orient("ls", naming=["ls"]).text
        mem.remember("The staging database is db-7")
        mem.projects.switch(enabled=False)
        assert not mem.review.orient("staging").text and not mem.review.orient().text
