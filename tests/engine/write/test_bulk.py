"""Much work at once: bounded threads and batches, one indexer, and a file that does not swell."""

import subprocess
import sys
import threading
import time

import numpy as np
import pytest

import stet
from stet.encoders import runtime
from stet.encoders.local import LocalEncoder

BACKLOG = """
import sys, stet
from stet.encoders.local import LocalEncoder

def embed(self, texts, *, query=False, real=LocalEncoder.embed):
    print(*(text for text in texts if text.startswith("Turn")), sep="\\n")
    return real(self, texts, query=query)

LocalEncoder.embed = embed
with stet.open(sys.argv[1], embedder="default") as mem:
    while mem.recall("which one?").degraded:
        pass
"""

IMPORT = """
import resource, sys, stet
from stet.encoders import load_encoder

model = load_encoder("default", threads=2)

def embed(texts):  # the real model reads one text in a hundred, of every length
    return model.embed(texts[::100]).repeat(100, axis=0)[: len(texts)]

def chunks():
    for number in range(20_001):
        if number % 5000 == 0:
            print(int(open("/proc/self/statm").read().split()[1]) * resource.getpagesize() >> 20)
        yield {"text": f"Chunk {number}" + " and so on" * (300 if number % 97 == 0 else number % 7), "role": "tool"}

with stet.open(sys.argv[1], embedder=embed) as mem:
    mem.add(chunks(), conversation="import")
"""


class Counting:
    fingerprint = "counting"

    def __init__(self, fail_at=None):
        self.batches, self.fail_at = [], fail_at

    def embed(self, texts):
        if len(self.batches) == self.fail_at:
            raise KeyboardInterrupt
        self.batches += [texts] if texts[0].startswith("Turn") else []
        return np.ones((len(texts), 8))


def turns(count, padding=""):
    return ({"text": f"Turn {number}{padding}", "ref": str(number)} for number in range(count))


def test_five_processes_embed_a_backlog_once_between_them(db):
    with stet.open(db, embedder="none") as mem:
        mem.add(turns(2000), conversation="backlog")
    command = [sys.executable, "-c", BACKLOG, db]
    logs = [db.parent / f"{number}.log" for number in range(5)]
    processes = []
    for log in logs:
        with log.open("w") as out:
            processes.append(subprocess.Popen(command, stdout=out))
    assert [process.wait(600) for process in processes] == [0] * 5
    embedded = [line for log in logs for line in log.read_text().splitlines() if line]
    assert sorted(embedded) == sorted(turn["text"] for turn in turns(2000))


def test_many_callers_share_the_configured_threads(monkeypatch):
    encoder, running, seen = LocalEncoder("Xenova/all-MiniLM-L6-v2", threads=2), set(), []

    def run(self, encoding, real=runtime.Network.run):
        running.add(threading.get_ident())
        seen.append(len(running))
        try:
            return real(self, encoding)
        finally:
            running.remove(threading.get_ident())

    monkeypatch.setattr(runtime.Network, "run", run)
    callers = [threading.Thread(target=encoder.embed, args=(["a few words"] * 20,)) for _ in range(5)]
    for caller in callers:
        caller.start()
    for caller in callers:
        caller.join()
    assert (len(seen), max(seen)) == (100, 2)
    assert encoder._network._session.get_session_options().intra_op_num_threads == 1


@pytest.mark.parametrize(("count", "padding"), [(3000, ""), (40, " and so on" * 10_000)], ids=["many", "long"])
def test_a_stream_is_stored_a_bounded_batch_at_a_time(db, count, padding):
    waiting = []

    def watched():
        for number, turn in enumerate(turns(count, padding)):
            if number % (count // 20) == 0:
                waiting.append(number - mem.upkeep.status().memories["turn"])
            yield turn

    with stet.open(db, embedder="none") as mem:
        assert len(mem.add(watched(), conversation="stream")) == count
    assert max(waiting) <= min(512, 1_100_000 // (len(padding) + 1))


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_resident_memory_levels_off_during_a_long_import(db):
    printed = subprocess.run([sys.executable, "-c", IMPORT, db], capture_output=True, check=True, timeout=900).stdout
    *_, half, _, whole = map(int, printed.split())
    assert whole < 250  # MiB
    assert whole - half < 25  # the index of 10,000 more takes about 7


def test_an_interrupted_import_goes_on_where_it_stopped(db):
    with stet.open(db, embedder=Counting(fail_at=2)) as mem, pytest.raises(KeyboardInterrupt):
        mem.add(turns(1500), conversation="import")
    with stet.open(db, embedder=(embedder := Counting())) as mem:
        outcomes = [write.outcome for write in mem.add(turns(1500), conversation="import")]
        assert outcomes == ["duplicate"] * 1024 + ["stored"] * 476
        assert sum(map(len, embedder.batches)) == 476
        assert mem.audit.verify().ok


def test_under_churn_the_file_grows_only_by_its_audit_trail_and_receipts(db):
    random, ids, sizes = np.random.default_rng(0), [], []
    with stet.open(db, embedder=lambda texts: random.normal(size=(len(texts), 1024))) as mem:
        for number, turn in enumerate(turns(450, " and so on" * 20), 1):
            ids.append(mem.add([turn], conversation="churn")[0].id)
            if len(ids) > 50:
                mem.erasure.apply(mem.erasure.plan(ids=[ids.pop(0)]))
            if number % 150 == 0:
                sizes.append(sum(file.stat().st_size for file in db.parent.iterdir()))
    audit_trail, receipt = 1000, 300  # bytes. A record's vector, if it stayed, would add 1,024
    assert (sizes[2] - sizes[0]) / 300 < audit_trail + receipt


def test_a_warm_process_fills_in_the_vectors_of_every_tenant_that_it_serves(db):
    with stet.open(db, embedder="none") as mem:
        mem.for_tenant("acme").remember("Invoices go out on Fridays")
    with stet.open(db, embedder="default") as mem:
        mem.upkeep.warm()
        for _ in range(600):
            if not mem.for_tenant("acme").upkeep.status().awaiting_vectors:
                break
            time.sleep(0.1)
        assert mem.for_tenant("acme").recall("when do we bill?", mode="vector")
