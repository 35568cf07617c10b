"""The caller's own embedders, and going from one embedder to another."""

import zlib
from types import SimpleNamespace

import numpy as np
import pytest

import stet
from stet.engine.write.vectorize import BATCH


def toy(seed, width=384, noise=0.0):
    """A model that gives each text a vector of its own. With `noise`, it never gives quite the same twice."""
    jitter = np.random.default_rng(seed)

    def embed(texts):
        rows = [np.random.default_rng([seed, zlib.crc32(text.encode())]).normal(size=width) for text in texts]
        return rows + jitter.normal(scale=noise, size=(len(texts), width))

    return embed


def named(embed):
    return SimpleNamespace(embed=embed, fingerprint="ours")


def nearest(mem, text):
    hits = mem.recall(text, mode="vector")
    return hits[0].text, hits.degraded


@pytest.mark.parametrize("own", [toy(1), SimpleNamespace(encode=toy(1)), named(toy(1))])
def test_the_caller_s_own_embedder_is_a_function_or_an_object(db, own):
    with stet.open(db, embedder=own) as mem:
        mem.add({"text": text} for text in ("red", "green", "blue"))
    with stet.open(db, embedder=own) as mem:
        assert nearest(mem, "green") == ("green", None)


def test_an_embedder_that_asks_is_told_which_texts_are_queries(db):
    seen = {}

    def embed(texts, query):
        seen.update(dict.fromkeys(texts, query))
        return toy(1)(texts)

    with stet.open(db, embedder=embed) as mem:
        mem.remember("red")
        mem.recall("green")
    assert (seen["red"], seen["green"]) == (False, True)


@pytest.mark.parametrize(
    "own",
    [5, lambda texts: 1 / 0, lambda texts: [], lambda texts: [[np.nan]], lambda texts: [[1] * len(t) for t in texts]],
    ids=["a number", "raises", "no rows", "not finite", "changes width"],
)
def test_a_broken_embedder_loses_no_write(db, own):
    with stet.open(db, embedder=own) as mem:
        assert "keyword only" in mem.remember("The port is 7412").degraded
        hits = mem.recall("7412")
    assert hits[0].text == "The port is 7412" and "keyword only" in hits.degraded


@pytest.mark.parametrize(
    ("first", "second"),
    [(toy(1), toy(1, width=64)), (toy(1), toy(2)), (named(toy(1)), named(toy(2))), ("default", toy(1))],
    ids=["another width", "the same width", "the same name", "a local model"],
)
def test_two_models_are_never_mixed_and_reindex_is_the_way_on(db, first, second):
    with stet.open(db, embedder=first) as mem:
        mem.remember("red")
    with stet.open(db, embedder=second) as mem:
        mem.remember("green")
        hits = mem.recall("red")
        assert hits[0].text == "red" and "Your data is safe" in hits.degraded and "stet reindex" in hits.degraded
        assert mem.upkeep.status().awaiting_vectors == 1
        assert mem.upkeep.reindex() == 2
        assert nearest(mem, "red") == ("red", None)


def test_a_model_whose_answers_vary_a_little_is_still_the_same_model(db):
    own = toy(1, noise=0.05)
    for text in ("red", "green", "blue"):
        with stet.open(db, embedder=own) as mem:
            assert mem.remember(text).degraded is None
            assert mem.upkeep.reindex() == 0


def test_a_stopped_reindex_goes_on_where_it_was_and_recall_works_meanwhile(db):
    def stop(done, total):
        raise KeyboardInterrupt

    with stet.open(db, embedder=toy(1)) as mem:
        mem.add({"text": f"Turn {number}"} for number in range(BATCH * 2 + 10))
        with pytest.raises(KeyboardInterrupt):
            mem.upkeep.reindex(toy(2), progress=stop)
    with stet.open(db, embedder=toy(2)) as mem:
        assert mem.recall("7", mode="keyword")[0].text == "Turn 7"
        steps = []
        assert mem.upkeep.reindex(progress=lambda *step: steps.append(step)) == BATCH + 10
        assert steps == [(BATCH, BATCH + 10), (BATCH + 10, BATCH + 10)]
        assert nearest(mem, "Turn 7") == ("Turn 7", None)


def test_an_open_store_follows_another_s_reindex(db, mem):
    mem.remember("Invoices are archived")
    for embedder, found in (("none", 0), ("default", 1)):
        with stet.open(db) as other:
            other.upkeep.reindex(embedder)
        hits = mem.recall("bills")
        assert (len(hits), hits.degraded) == (found, None)


def test_a_reindex_to_a_model_that_does_not_load_changes_nothing(mem, tmp_path):
    mem.remember("Invoices are archived")
    with pytest.raises(stet.ModelError):
        mem.upkeep.reindex(str(tmp_path))
    assert nearest(mem, "bills") == ("Invoices are archived", None)
