"""The index against brute force, whatever the order of writes, merges and erasures."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import stet
from stet.model.embedding import Embedding
from stet.search.indexing import segments, sign_bits, vectors
from stet.search.indexing.vectors import Rows, Similarity, Vectors

WORDS = ["kiwi", "plum", "fig", "melon", "grape", "lemon", "mango"]
texts = st.lists(st.sampled_from(WORDS), min_size=1, max_size=6).map(" ".join)
steps = st.lists(st.one_of(st.lists(texts, min_size=1, max_size=4), st.integers(0, 99)), min_size=1, max_size=30)


def bm25(documents, query):
    lengths = {id: len(text.split()) for id, text in documents.items()}
    scores = {}
    for word in set(query.split()):
        counts = {id: text.split().count(word) for id, text in documents.items() if word in text.split()}
        idf = math.log(1 + (len(documents) - len(counts) + 0.5) / (len(counts) + 0.5))
        for id, count in counts.items():
            damping = 1.2 * (0.25 + 0.75 * lengths[id] * len(lengths) / sum(lengths.values()))
            scores[id] = scores.get(id, 0) + idf * count * 2.2 / (count + damping)
    return scores


@given(steps, texts)
def test_keyword_scores_are_bm25_in_the_writer_a_follower_and_a_newcomer(tmp_path_factory, steps, query):
    path, documents = tmp_path_factory.mktemp("index") / "memory.db", {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(segments, "FULL", 16)
        patch.setattr(segments, "_LONGEST_TAIL", 2)
        with stet.open(path, embedder="none") as writer, stet.open(path, embedder="none") as index_cache:
            for place, step in enumerate(steps):
                if isinstance(step, list):
                    turns = [{"text": text, "ref": f"{place}.{i}"} for i, text in enumerate(step)]
                    writes = writer.add(turns, conversation=f"c{place % 3}")
                    documents |= {write.id: text for write, text in zip(writes, step, strict=True)}
                elif documents:
                    to_erase = list(documents)[step % len(documents)]
                    writer.erasure.apply(writer.erasure.plan(ids=[to_erase]))
                    del documents[to_erase]
                if place % 4 == 0:
                    index_cache.recall(query)
            with stet.open(path, embedder="none") as newcomer:
                readers = writer, index_cache, newcomer
                for mem in readers:
                    found = {hit.id: hit.score for hit in mem.recall(query, mode="keyword", limit=200)}
                    assert found == pytest.approx(bm25(documents, query), rel=1e-4)
                ranked = [{hit.id: hit.score for hit in mem.recall(query, limit=200)} for mem in readers]
    assert ranked[0] == pytest.approx(ranked[1]) == ranked[2]


@given(st.lists(st.integers(1, 600), max_size=300))
def test_the_tail_of_blocks_stays_short_and_no_block_grows_large(batches):
    sizes = []
    for batch in batches:
        sizes.append(batch)
        merged = segments.blocks_to_merge(sizes)
        sizes[-merged:] = [sum(sizes[-merged:])]
        assert sum(size < segments.FULL for size in sizes) <= 13
    assert sum(sizes) == sum(batches)
    assert max(sizes, default=0) < segments.FULL + 600


def clustered(random, count):
    rows = random.normal(size=(50, 384))[random.integers(50, size=count)] + random.normal(size=(count, 384))
    return (rows / np.linalg.norm(rows, axis=1, keepdims=True)).astype(np.float32)


@pytest.mark.parametrize("exact_up_to", [10**6, 100])
@pytest.mark.parametrize("share", [1, 0.5, 0.01])
def test_the_nearest_vectors_are_those_of_a_full_scan(monkeypatch, exact_up_to, share):
    monkeypatch.setattr(vectors, "EXACT_UP_TO", exact_up_to)
    random, index = np.random.default_rng(7), Vectors()
    rows, counts = clustered(random, 20_020), random.integers(1, 3, size=12_000)
    owners = np.repeat(np.arange(len(counts)), counts)
    each = np.split(rows[: len(owners)], np.cumsum(counts)[:-1])
    for first in range(0, len(each), 4000):
        block = {i: Embedding(own, [(0, 1)] * len(own)) for i, own in enumerate(each[first : first + 4000])}
        index.absorb(first, 4000, Rows.decode(Rows.of(block).encode()), 0)
    allowed = random.random(len(each)) < share
    for query in rows[-20:]:
        truth = np.full(len(each), -1.0)
        np.maximum.at(truth, owners, rows[: len(owners)] @ query)
        numbers, cosines = Similarity(index, query).nearest(10, allowed)
        assert allowed[numbers].all()
        assert len(set(numbers)) == 10
        assert cosines == pytest.approx(truth[numbers], abs=0.004)
        assert cosines == pytest.approx(np.sort(truth[allowed])[::-1][:10], abs=0.004)


@pytest.mark.parametrize("kernel", sign_bits.KERNELS)
def test_the_signs_follow_additions_and_erasures(kernel, monkeypatch):
    monkeypatch.setattr(sign_bits, "fastest_kernel", lambda: sign_bits.KERNELS[kernel])
    monkeypatch.setattr(sign_bits, "_STRETCH", 4096)
    random, index = np.random.default_rng(3), Vectors()
    rows = Rows.of({i: Embedding(row[None], [(0, 1)]) for i, row in enumerate(clustered(random, 3000))})
    query = rows.codes[:1]
    for first, block in ((0, rows), (3000, rows), (0, rows.only(rows.owners % 2 == 0)), (6000, rows)):
        index.absorb(first, 3000, block, 0)
        codes = index.codes.array
        assert (index.signs.distances(codes, query) == ((codes > 0) != (query > 0)).sum(axis=1)).all()
