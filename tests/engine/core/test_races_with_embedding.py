"""What another process does while a text is being embedded is seen."""

from datetime import datetime

import numpy as np
import pytest

import stet

FRUIT = ["kiwi", "plum", "fig", "melon", "grape", "lemon", "mango"]


class Embedder:
    """Counts fruit. It can let something happen meanwhile."""

    def __init__(self):
        self.meanwhile = lambda: None

    def embed(self, texts):
        act, self.meanwhile = self.meanwhile, lambda: None
        act()
        return np.array([[0.1, *map(text.count, FRUIT)] for text in texts])


@pytest.fixture
def embedder():
    return Embedder()


@pytest.fixture
def mem(db, embedder):
    with stet.open(db, embedder=embedder) as opened:
        for number, picks in enumerate(np.random.default_rng(0).choice(FRUIT, (12, 10, 3))):
            turns = [{"text": " ".join(words), "at": datetime(2024, 1 + number % 4, 5)} for words in picks]
            opened.add(turns, conversation=f"c{number}", tags=["odd"] if number % 2 else [])
        yield opened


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
