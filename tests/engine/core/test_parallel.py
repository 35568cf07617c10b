"""What is worked out while a text is being embedded changes no answer."""

import os
import threading
from datetime import datetime

import numpy as np
import pytest

import stet
from stet.engine.core import parallel
from stet.engine.recall import recall
from stet.model.queries import Query

NOW = datetime(2024, 6, 1)
FRUIT = ["kiwi", "plum", "fig", "melon", "grape", "lemon", "mango"]


class Embedder:
    """Counts fruit. It answers only once the other thread has done its work, and can let something happen meanwhile."""

    def __init__(self):
        self.meanwhile = lambda: None

    def embed(self, texts):
        parallel._thread(os.getpid()).submit(int).result()
        act, self.meanwhile = self.meanwhile, lambda: None
        act()
        return np.array([[0.1, *map(text.count, FRUIT)] for text in texts])


@pytest.fixture
def embedder():
    return Embedder()


@pytest.fixture
def mem(db, embedder, monkeypatch, scratch_home):
    monkeypatch.setattr(parallel, "WORTHWHILE", 1)
    (scratch_home / ".stet").mkdir()
    (scratch_home / ".stet" / "config.toml").write_text("threads = 2")
    with stet.open(db, embedder=embedder) as opened:
        for number, picks in enumerate(np.random.default_rng(0).choice(FRUIT, (12, 10, 3))):
            turns = [{"text": " ".join(words), "at": datetime(2024, 1 + number % 4, 5)} for words in picks]
            opened.add(turns, conversation=f"c{number}", tags=["odd"] if number % 2 else [])
        yield opened


@pytest.mark.parametrize("only", [{}, {"tags": ["odd"]}, {"limit": 80}, {"mode": "vector"}])
def test_the_hits_are_those_of_one_thread(mem, monkeypatch, only):
    def scores():
        return [(hit.id, hit.score) for hit in mem.recall("which plum or fig in March?", now=NOW, **only)]

    assert recall.ask(mem._session, Query(text="plum", now=NOW)).begun
    overlapped = scores()
    monkeypatch.setattr(parallel, "WORTHWHILE", 10**9)
    assert overlapped == scores() != []


def test_a_write_and_an_erasure_during_the_embedding_are_seen(mem, db, embedder):
    to_erase = mem.remember("the quince is ripe").id
    with stet.open(db, embedder=Embedder()) as other:

        def change():
            other.erasure.apply(other.erasure.plan(ids=[to_erase]))
            other.remember("a quince fell")

        embedder.meanwhile = change
        assert [hit.text for hit in mem.recall("quince") if "quince" in hit.text] == ["a quince fell"]


def test_an_injection_sees_a_write_made_during_the_embedding(mem, db, embedder):
    with stet.open(db, embedder=Embedder()) as other:
        embedder.meanwhile = lambda: other.remember("The quince orchard is behind the barn")
        assert "behind the barn" in mem.review.orient("Where is the quince orchard?").text


def test_a_write_revises_what_was_stored_during_its_embedding(mem, db, embedder):
    with stet.open(db, embedder=Embedder()) as other:
        embedder.meanwhile = lambda: other.remember("The staging database is db-3.internal")
        assert mem.remember("We moved the staging database to db-7.internal").outcome == "replaced"


def test_a_caller_that_holds_the_index_is_not_waited_for(mem):
    with mem._session.backend.index_cache("default").lock:
        assert mem.recall("plum")


def test_a_recall_needs_no_new_thread(mem, db, monkeypatch):
    def refuse(self):
        raise RuntimeError("can't start new thread")

    monkeypatch.setattr(parallel, "_thread", parallel._thread.__wrapped__)
    monkeypatch.setattr(threading.Thread, "start", refuse)
    with stet.open(db, embedder=lambda texts: np.ones((len(texts), 8))) as other:
        assert other.recall("plum")
