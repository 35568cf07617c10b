"""pgvector's graph: it proposes for a large tenant, changes no answer, and forgets what is erased."""

import time
from zlib import crc32

import numpy as np
import pytest

import stet
from stet.engine import graphs, upkeep
from stet.store.postgres.graphs import Hnsw
from tests.databases import connect

CENTRES = np.random.default_rng(0).normal(size=(20, 32))
QUERIES = [f"query {number}" for number in range(20)]


def embed(texts):
    dice = [np.random.default_rng(crc32(text.encode())) for text in texts]
    return [CENTRES[each.integers(20)] + each.normal(size=32) for each in dice]


def add(mem, numbers, **details):
    return [write.id for write in mem.add([{"text": f"n{number}", "role": "tool"} for number in numbers], **details)]


def graphed(url):
    """The numbers in each graph."""
    with connect(url) as admin:
        indexes = admin.execute("SELECT tablename FROM pg_indexes WHERE indexdef LIKE '%USING hnsw%'").fetchall()
        return [{n for (n,) in admin.execute(f"SELECT number FROM stet.{table}")} for (table,) in indexes]


def top(mem, query, **options):
    return [hit.text for hit in mem.recall(query, mode="vector", **options)]


@pytest.fixture
def mem(postgres, monkeypatch):
    monkeypatch.setattr(graphs, "LARGE", 1000)
    monkeypatch.setattr(graphs, "LAG", 10)
    with stet.open(postgres, embedder=embed) as opened:
        add(opened, range(1200))
        yield opened


@pytest.fixture
def plans(monkeypatch):
    """How PostgreSQL ran each search of a graph."""
    seen, nearest = [], Hnsw.nearest

    def spy(graph, codes, count):
        sql = f"EXPLAIN SELECT number FROM {graph._table} ORDER BY embedding <=> '{codes}' LIMIT {count}"
        seen.append(str(graph.db.script(sql)))
        return nearest(graph, codes, count)

    monkeypatch.setattr(Hnsw, "nearest", spy)
    return seen


def test_a_large_tenant_is_searched_through_its_graph_and_a_small_one_gets_its_full_top_ten(mem, postgres, plans):
    add(small := mem.for_tenant("small"), range(5000, 5030))
    add(mem, range(2000, 2012), tags=["rare"])
    asks = [(mem, {}), (mem, {"tags": ["rare"]}), (mem, {"limit": 200}), (small, {})]
    exact = [[top(who, query, **options) for query in QUERIES] for who, options in asks]
    mem.upkeep.reindex()
    small.upkeep.reindex()

    assert graphed(postgres) == [set(range(1212))]
    assert [[top(who, query, **options) for query in QUERIES] for who, options in asks] == exact
    assert all(len(found) == 10 for found in exact[-1])
    assert len(plans) == len(QUERIES)
    assert all("embedding_idx" in plan and "Sort" not in plan for plan in plans)


def test_new_records_are_found_at_once_and_join_the_graph_in_the_background(mem, postgres, monkeypatch):
    mem.upkeep.reindex()
    add(mem, range(1200, 1220))
    assert top(mem, "n1219")[0] == "n1219"
    monkeypatch.setattr(upkeep, "_GRAPH_EVERY", 0.01)
    mem.upkeep.warm()
    deadline = time.monotonic() + 60
    while graphed(postgres) != [set(range(1220))]:
        assert time.monotonic() < deadline
        time.sleep(0.05)
    assert top(mem, "n1219")[0] == "n1219"


def test_an_erasure_reaches_the_graph_also_while_it_is_being_built(mem, postgres, monkeypatch):
    def erase(text):
        mem.erasure.apply(mem.erasure.plan(ids=[mem.recall(text, mode="keyword")[0].id]))

    build = Hnsw.add
    monkeypatch.setattr(Hnsw, "add", lambda *arguments: (build(*arguments), erase("n7")))
    mem.upkeep.reindex()
    erase("n8")
    assert graphed(postgres) == [set(range(1200)) - {7, 8}]
    assert "n7" not in top(mem, "n7")


def test_a_graph_is_made_anew_for_another_embedder_or_if_it_is_lost_and_goes_in_a_restore(mem, postgres, tmp_path):
    mem.upkeep.reindex()
    mem.upkeep.backup(tmp_path / "backup.db")
    mem.upkeep.reindex(lambda texts: [vector[:16] for vector in embed(texts)])
    assert graphed(postgres) == [set(range(1200))]
    assert top(mem, "n5")[0] == "n5"
    with connect(postgres) as admin:
        admin.execute("DROP TABLE stet.graph_1")
    assert top(mem, "n5")[0] == "n5"
    mem.upkeep.reindex()
    assert graphed(postgres) == [set(range(1200))]
    mem.upkeep.restore(tmp_path / "backup.db", overwrite=True)
    assert graphed(postgres) == []
