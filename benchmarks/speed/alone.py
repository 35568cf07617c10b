"""What is measured of Stet by itself."""

import tempfile
import time
import timeit
from collections.abc import Iterator
from contextlib import ExitStack
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import cycle
from pathlib import Path

import numkong
import numpy as np

import stet
from benchmarks.speed.corpus import EMBEDDED, Corpus
from benchmarks.speed.systems import turn
from stet import config
from stet.encoders import load_encoder
from stet.engine.write.drafting import new_id
from stet.engine.write.vectorize import check_model
from stet.model.embedding import Embedding
from stet.search.indexing import sign_bits, vectors

_BULK = 1024
_CHURN = 100_000
_KEPT = 200


def exactness(work: Path) -> Iterator[str]:
    """The shortlist by sign bits against a scan of every vector, and int8 against the model's own floats."""
    if not (store := work / f"stet-{EMBEDDED}" / "memory.db").exists():
        yield f"It needs a run with --sizes {EMBEDDED}."
        return
    corpus, usual, now = Corpus(work / "corpus"), vectors.EXACT_UP_TO, datetime.now()
    with stet.open(store) as mem:
        for mode in ("vector", "hybrid"):
            tops = []
            for vectors.EXACT_UP_TO in (EMBEDDED * 2, usual):
                tops.append([{hit.id for hit in mem.recall(q, mode=mode, now=now)} for q in corpus.queries[:500]])
            kept = np.mean([len(exact & found) / len(exact) for exact, found in zip(*tops, strict=True)])
            yield f"{mode}: {kept:.4f} of the exact top 10 is kept"


def bulk(work: Path) -> Iterator[str]:
    """`add` with the real model, in turns with the model by itself on the same texts."""
    corpus, model = Corpus(work / "corpus"), load_encoder("default", threads=config.load().threads)
    with tempfile.TemporaryDirectory(dir=work) as folder, stet.open(Path(folder, "memory.db")) as mem:
        for start in range(0, 6 * _BULK, _BULK):
            turns = [turn(corpus, number, EMBEDDED) for number in range(start, start + _BULK)]
            bare = _timed(model.embed, [one["text"] for one in turns])
            whole = _timed(mem.add, turns)
            pace = f"{_BULK / whole:4.0f} a second, {bare / whole:.2f} of the model's own pace"
            yield f"{start + _BULK:7,} added: {pace}; {_resident()}"


def churn(work: Path) -> Iterator[str]:
    """Single writes and erasures in equal numbers, on a store that stays the same size.

    A write is timed by the processor's clock, which shows the upkeep that it does and not how busy the machine is.
    """
    corpus, random, ids, seconds = Corpus(work / "corpus"), np.random.default_rng(0), [], []

    def embed(texts: list[str]) -> np.ndarray:
        return random.normal(size=(len(texts), 384))

    with tempfile.TemporaryDirectory(dir=work) as folder, stet.open(Path(folder, "memory.db"), embedder=embed) as mem:
        for number in range(_CHURN // 2 + _KEPT):
            started = time.thread_time()
            ids.append(mem.add([turn(corpus, number, _CHURN)])[0].id)
            seconds.append(time.thread_time() - started)
            if len(ids) > _KEPT:
                mem.erasure.apply(mem.erasure.plan(ids=[ids.pop(0)]))
            if (done := 2 * (number + 1 - _KEPT)) >= 0 and done % (_CHURN // 10) == 0:
                size = sum(file.stat().st_size for file in Path(folder).iterdir()) / 1e6
                p50, p99, worst = 1000 * np.percentile(seconds, [50, 99, 100])
                yield f"{done:7,} done: {size:5.1f} MB; a write takes {p50:.1f} ms, p99 {p99:.1f}, at worst {worst:.0f}"
                seconds.clear()


def idle(work: Path) -> Iterator[str]:
    with tempfile.TemporaryDirectory(dir=work) as folder, stet.open(Path(folder, "memory.db")) as mem:
        mem.add({"text": text} for text in Corpus(work / "corpus").queries)
        mem.recall("what was it?")
        mem.upkeep.warm()
        started = time.process_time()
        time.sleep(5)
        yield f"{1000 * (time.process_time() - started):.0f} ms of processor time in 5 s after a write and a recall"


def brief(work: Path) -> Iterator[str]:
    """The opening brief with few statements and with many, in turns, by the processor's clock."""
    corpus, seconds = Corpus(work / "corpus"), {100: [], 10_000: []}
    with tempfile.TemporaryDirectory(dir=work) as folder, ExitStack() as opened:
        stores = {size: opened.enter_context(stet.open(Path(folder, f"{size}.db"))) for size in seconds}
        for size, mem in stores.items():
            store_statements(mem, corpus, size)
            mem.upkeep.policy(revision=False)
        for number in range(30):
            for size, mem in stores.items():
                mem.add([turn(corpus, number, EMBEDDED)])  # no brief finds the store as the last one left it
                started = time.process_time()
                mem.review.brief()
                seconds[size].append(time.process_time() - started)
    few, many = (1000 * np.median(taken) for taken in seconds.values())
    yield f"{few:.1f} ms with 100 statements, {many:.1f} ms with 10,000: {many / few:.2f}×"


def store_statements(mem: stet.Memory, corpus: Corpus, size: int) -> None:
    """Store LoCoMo's sentences as statements of five kinds, half of them noticed, without revising any."""
    sentences, now = [pair for pair in corpus.sentence_vectors().items() if len(pair[0]) > 30], datetime.now(UTC)
    sentences = [sentences[place] for place in np.random.default_rng(0).permutation(len(sentences))]
    kinds, drafts = ("constraint", "preference", "decision", "fact", "bug"), []
    for number, (text, vector) in zip(range(size), cycle(sentences)):
        at, provenance = now - timedelta(days=30) * (1 - number / size), ("user", "noticed")[number % 2]
        record = stet.Record(
            id=new_id(), text=text, at=at, recorded_at=at, kind=kinds[number % 5], provenance=provenance, importance=0.9
        )
        drafts.append((record, Embedding(vector[None], [(0, len(text))])))
    session = mem._session
    embedder = session.backend.models.embedder(session.head())
    with session.write() as tx:
        check_model(tx, embedder, [])
        tx.insert_all(drafts)


def kernels(work: Path) -> Iterator[str]:
    """Each kernel beside its plain numpy form, on 100,000 rows, so that a slow path of a library shows."""
    codes = np.random.default_rng(0).integers(-127, 128, (EMBEDDED, 384), np.int8)
    bits, floats = sign_bits.bits_of(codes), codes.astype(np.float32)
    for name, kernel in sign_bits.KERNELS.items():
        chosen = ", which is chosen" if kernel is sign_bits.fastest_kernel() else ""
        packed = [kernel.pack(part) for part in np.array_split(bits, 6)]
        taken = sum(_least_ms(kernel.compare, bits[:1], part) for part in packed)
        yield f"signs by {name}: {taken:.2f} ms{chosen}"
    for rows in (1536, EMBEDDED):
        in_int8 = _least_ms(partial(numkong.cdist, metric="dot"), codes[:1], codes[:rows])
        converted = _least_ms(lambda part: part.astype(np.float32) @ floats[0], codes[:rows])
        in_floats = _least_ms(np.dot, floats[:rows], floats[0])
        yield f"{rows:,} dots: numkong {in_int8:.2f} ms, numpy {converted:.2f}, numpy on stored floats {in_floats:.2f}"


def _least_ms(function, *arguments) -> float:
    return 1000 * min(timeit.repeat(partial(function, *arguments), timer=time.process_time, repeat=7, number=1))


def _timed(function, argument) -> float:
    started = time.perf_counter()
    function(argument)
    return time.perf_counter() - started


def _resident() -> str:
    return f"{int(Path('/proc/self/statm').read_text().split()[1]) / 256:.0f} MiB resident"


MEASURES = {measure.__name__: measure for measure in (exactness, kernels, brief, bulk, churn, idle)}
