"""Each system, through its fastest documented path. A peer is imported only in its own environment."""

import warnings
from datetime import UTC, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import numpy as np

from benchmarks.speed.corpus import TURNS, Corpus, Embedder

_FIRST_DAY = datetime(2022, 1, 1, tzinfo=UTC)


def turn(corpus: Corpus, number: int, size: int) -> dict[str, object]:
    """The conversations are spread over LoCoMo's two years, and one in a hundred has a tag to filter by."""
    conversation = number // TURNS
    return {
        "text": corpus.text(number),
        "conversation": f"c{conversation}",
        "speaker": corpus.speaker(number),
        "at": _FIRST_DAY + timedelta(days=730) * (conversation * TURNS / size),
        "tags": ["rare"] if conversation % 100 == 0 else None,
    }


class Stet:
    def __init__(self, folder: Path) -> None:
        import stet

        self.mem = stet.open(folder / "memory.db")

    @classmethod
    def build(cls, folder: Path, corpus: Corpus, size: int) -> None:
        from stet import encoders

        embedder = Embedder()
        embedder.sentences = corpus.sentence_vectors()
        encoders.load_encoder = lambda choice, *, threads: embedder
        with cls(folder).mem as mem:
            mem.upkeep.policy(revision=False)  # every sentence recurs like an echo
            for numbers, texts, vectors in corpus.batches(size):
                embedder.known = dict(zip(texts, vectors, strict=True))
                mem.add(turn(corpus, number, size) for number in numbers)
            mem.upkeep.policy(revision=True)

    def recall(self, query: str) -> list[str]:
        return [hit.text for hit in self.mem.recall(query, limit=10)]

    def filtered(self, query: str) -> list[str]:
        return [hit.text for hit in self.mem.recall(query, limit=10, tags=["rare"])]

    def write(self, text: str) -> None:
        self.mem.remember(text)


class Floor:
    """The fastest known way: embed the query, scan the signs, score a shortlist, and pass the postings once."""

    def __init__(self, folder: Path) -> None:
        self._embedder = Embedder()
        with Stet(folder).mem as mem, mem._session.read() as state:
            self._index = state.index
        self._allowed = np.ones(len(self._index), bool)

    def recall(self, query: str) -> object:
        from stet.search.indexing.vectors import Similarity
        from stet.search.keywords import Keywords

        vector = self._embedder.embed([query], query=True)[0]
        by_meaning = Similarity(self._index.vectors, vector).nearest(10, self._allowed)
        return by_meaning, Keywords(self._index, query).scores.argmax()


class Midas:
    def __init__(self, folder: Path) -> None:
        from midas import Memory
        from midas.sqlite_store import SQLiteStore

        self.embedder = model = Embedder()
        adapted = SimpleNamespace(dim=384, embed=lambda text: model.embed([text])[0], embed_many=model.embed)
        self._memory = Memory(store=SQLiteStore(folder / "midas.db"), embedder=adapted)

    @classmethod
    def build(cls, folder: Path, corpus: Corpus, size: int) -> None:
        made = cls(folder)
        for _, texts, vectors in corpus.batches(size):
            made.embedder.known = dict(zip(texts, vectors, strict=True))
            made._memory.remember_many([{"content": text} for text in texts])

    def recall(self, query: str) -> list[str]:
        return [hit.record.content for hit in self._memory.recall(query, limit=10, hybrid=True)]

    def write(self, text: str) -> None:
        self._memory.remember(text)


class Lance:
    def __init__(self, folder: Path) -> None:
        import lancedb

        self._embedder = Embedder()
        self._table = lancedb.connect(folder, read_consistency_interval=timedelta(0)).open_table("memories")

    @classmethod
    def build(cls, folder: Path, corpus: Corpus, size: int) -> None:
        import lancedb
        import pyarrow as pa

        batches = [
            pa.table({"text": texts, "vector": pa.FixedSizeListArray.from_arrays(vectors.ravel(), vectors.shape[1])})
            for _, texts, vectors in corpus.batches(size)
        ]
        table = lancedb.connect(folder).create_table("memories", pa.concat_tables(batches))
        table.create_fts_index("text")
        if cls is LanceHnsw:
            table.create_index(metric="l2", index_type="IVF_HNSW_SQ")
        with warnings.catch_warnings(action="ignore"):  # that other readers would fail, and there are none
            table.optimize(cleanup_older_than=timedelta(0))

    def recall(self, query: str) -> list[str]:
        vector = self._embedder.embed([query], query=True)[0]
        found = self._table.search(query_type="hybrid").vector(vector).text(query).select(["text"]).limit(10)
        return found.to_arrow()["text"].to_pylist()

    def write(self, text: str) -> None:
        self._table.add([{"text": text, "vector": self._embedder.embed([text])[0]}])


class LanceHnsw(Lance):
    pass


class Inspeximus:
    def __init__(self, folder: Path) -> None:
        import inspeximus

        self.embedder = model = Embedder()
        self._memory = inspeximus.Inspeximus(
            str(folder / "memory.json"), embed=lambda text: model.embed([text])[0].tolist(), persist_vectors=True
        )

    @classmethod
    def build(cls, folder: Path, corpus: Corpus, size: int) -> None:
        """It has no bulk write, so saving is held back until the end."""
        made = cls(folder)
        save, made._memory._save = made._memory._save, lambda force=False: None
        for _, texts, vectors in corpus.batches(size):
            made.embedder.known = dict(zip(texts, vectors, strict=True))
            for text in texts:
                made._memory.remember(text)
        save(force=True)

    def recall(self, query: str) -> list[str]:
        return [hit["text"] for hit in self._memory.recall(query, k=10)]

    def write(self, text: str) -> None:
        self._memory.remember(text)
        self._memory.flush()


SYSTEMS = {
    "stet": Stet, "floor": Floor, "lancedb-hnsw": LanceHnsw, "lancedb": Lance, "midas": Midas, "inspeximus": Inspeximus,
}  # fmt: skip
