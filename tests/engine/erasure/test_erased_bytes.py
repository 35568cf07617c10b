"""What is erased is gone from the files, whoever else has them open and wherever the erasure is cut short."""

import hashlib
import hmac
import shutil
import signal
import subprocess
import sys
import time
from contextlib import closing
from random import Random

import apsw
import pytest

import stet
from stet.encoders import load_encoder
from stet.rules.audit import chain
from stet.search.indexing.facets import facet
from stet.search.indexing.postings import hashes
from tests import traces
from tests.traces import left_in, running

BYSTANDER = """
    import sys, stet
    with stet.open(sys.argv[1], project="apollo", embedder="none") as mem:
        while input() == "":
            print(len(mem.recall(sys.argv[2], mode="keyword")))
"""
READER = """
    import sys, apsw
    db = apsw.Connection(sys.argv[1])
    input()
    print(db.execute("BEGIN; SELECT count(*) FROM contents").fetchall())
    input()
    print(db.execute("COMMIT").fetchall())
    input()
"""
KILLED = """
import itertools, os, signal, sys, stet
from stet.store.sqlite.connection import SQLiteConnection

def erase(path, last):
    steps, run = itertools.count(1), SQLiteConnection.run
    def dying(self, sql, *parameters):
        rows = run(self, sql, *parameters)
        if not sql.lstrip().startswith(("SELECT", "WITH")) and next(steps) == last:
            os.kill(os.getpid(), signal.SIGKILL)
        return rows
    with stet.open(path, project="apollo", embedder="none") as mem:
        plan = mem.erasure.plan(containing=sys.argv[1])
        SQLiteConnection.run = dying
        mem.erasure.apply(plan)

stet.open, stet.is_genuine({})
for line in sys.stdin:
    last, path = line.strip().split(" ", 1)
    if not os.fork():
        erase(path, int(last))
        os._exit(0)
    print(os.waitstatus_to_exitcode(os.wait()[1]), flush=True)
"""


def test_the_word_its_stem_and_its_vector_go_while_another_process_has_the_store_open(mem, db):
    planted = traces.word(Random(1))
    mem.add([{"text": f"Shelf {n} holds the spare cables"} for n in range(30)], conversation="c1")
    mem.remember(text := f"The vault is called {planted}")
    looked_for = traces.of_word(planted) | traces.of_vector(load_encoder("default", threads=1).embed([text])[0])
    with running(BYSTANDER, db, planted) as bystander:
        assert next(bystander) == "1"
        assert left_in(db.parent, looked_for) == looked_for.keys()

        assert mem.erasure.apply(mem.erasure.plan(containing=planted)).state == "scrubbed"

        assert left_in(db.parent, looked_for) == set()
        assert next(bystander) == "0"


@pytest.mark.parametrize(("seed", "key"), [(1, None), (3, "a key")])
def test_nothing_stays_through_writes_merges_restores_and_erasures(db, tmp_path, seed, key):
    run_seeded(db, tmp_path / "backup.db", seed, key, steps=120)


def run_seeded(db, backup, seed, key, steps):
    random, live, gone = Random(seed), {}, {}
    with stet.open(db, embedder=traces.embed, key=key) as mem:
        tenants = [mem, mem.for_tenant("acme")]
        for step in range(steps):
            if live and random.random() < 0.3:
                tenant, looked_for = live.pop(id := random.choice(list(live)))
                assert tenant.erasure.apply(tenant.erasure.plan(ids=[id])).state == "scrubbed"
                gone |= looked_for
            else:
                live |= _write_some(random.choice(tenants), random)
            if step == steps // 2:
                mem.upkeep.backup(backup)
                mem.upkeep.restore(backup, overwrite=True)
            if step % (steps // 4) == 0 or step == steps - 1:
                assert left_in(db.parent, gone, key) == set()
        assert left_in(db.parent, {name: v for _, held in list(live.values())[:5] for name, v in held.items()}, key)
        assert all(tenant.audit.verify().ok for tenant in tenants)


def _write_some(tenant, random):
    written, is_statement = [], random.random() < 0.4
    for _ in range(1 if is_statement else random.choice([1, 2, 9])):
        planted, tag, subject, path, ref, note = (traces.word(random) for _ in range(6))
        text = f"{planted} {'and so on ' * random.choice([0, 0, 3, 12, 60, 500])}{planted}"
        fields = {"text": text, "tags": [tag], "subjects": [subject], "source": path, "ref": ref, "meta": {"a": note}}
        looked_for = [*traces.of_word(planted).values(), *(label.encode() for label in (tag, subject, path, ref, note))]
        looked_for += [hashes([facet(name, label)]).tobytes() for name, label in (("tag", tag), ("source", path))]
        looked_for += traces.of_vector(traces.embed([text])[0]).values()
        written.append((fields, {f"{planted} {place}": trace for place, trace in enumerate(looked_for)}))
    if is_statement:
        key = traces.word(random)
        written[0][1][key] = key.encode()
        writes = [tenant.remember(**written[0][0], key=key)]
    else:
        writes = tenant.add([fields for fields, _ in written])
    return {write.id: (tenant, looked_for) for write, (_, looked_for) in zip(writes, written, strict=True)}


def test_an_erased_project_leaves_neither_its_name_nor_its_path(db, tmp_path):
    random, names = Random(4), []
    for _ in range(25):
        names.append(name := traces.word(random))
        (folder := tmp_path / ("deep" * 30) / name).mkdir(parents=True)
        subprocess.run(["git", "init", "-q", folder], check=True)
        with stet.open(db, project=folder, embedder="none") as mem:
            mem.remember("The build takes ten minutes")
    with stet.open(db, embedder="none") as mem:
        for name in random.sample(names, len(names)):
            assert left_in(db.parent, {name: name.encode()})
            mem.erasure.apply(mem.erasure.plan(project=name))
            assert left_in(db.parent, {name: name.encode()}) == set()
        assert mem.projects.list() == []
        assert mem.audit.verify().ok


def test_a_blocked_clean_up_says_removed_and_then_finishes_by_itself(db):
    planted = traces.word(Random(5))
    with stet.open(db, embedder="none") as mem, running(READER, db) as reader:
        mem.remember(f"The vault is called {planted}")
        next(reader)
        receipt = mem.erasure.apply(mem.erasure.plan(containing=planted))
        assert receipt.state == "removed"
        assert stet.is_genuine(receipt)
        assert not mem.recall(planted)
        assert left_in(db.parent, traces.of_word(planted))

        next(reader)
        deadline = time.monotonic() + 60
        while left_in(db.parent, traces.of_word(planted)):
            assert time.monotonic() < deadline
            time.sleep(0.1)

        finished = mem.erasure.finish(receipt)
        assert (finished.state, finished.ids, stet.is_genuine(finished)) == ("scrubbed", receipt.ids, True)


def test_a_kill_at_any_step_erases_all_or_nothing_and_the_next_use_finishes(db, tmp_path):
    planted = traces.word(Random(6))
    with stet.open(db, project="apollo", embedder=traces.embed) as mem:
        first = mem.remember(text := f"The vault is called {planted}")
        mem.remember("So its sign needs repainting", derived_from=[first.id])
    looked_for = traces.of_word(planted) | traces.of_vector(traces.embed([text])[0])
    outcomes, status = [], None
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", KILLED, planted], **pipes) as killer:
        while status != 0:
            copy = shutil.copytree(db.parent, tmp_path / f"step-{len(outcomes)}") / db.name
            with stet.open(copy, project="apollo", embedder="none") as survivor:
                assert survivor.recall(planted, mode="keyword")
                print(len(outcomes) + 1, copy, file=killer.stdin, flush=True)
                status = int(killer.stdout.readline())
                assert status in (0, -signal.SIGKILL)
                verified = survivor.audit.verify()
                assert verified.ok
                outcomes.append(verified.erased)
                if not verified.erased:
                    survivor.erasure.apply(survivor.erasure.plan(containing=planted))
                assert left_in(copy.parent, looked_for) == set()
    assert outcomes == sorted(outcomes)
    assert set(outcomes) == {0, 2}
    assert outcomes.count(2) > 2


def test_a_killed_restore_leaves_no_copy_to_outlive_an_erasure(db, tmp_path):
    planted = traces.word(Random(7))
    script = """
        import os, sys, stet
        from stet.store.sqlite.connection import SQLiteConnection
        SQLiteConnection.overwrite_with = lambda *_: os._exit(1)
        stet.open(sys.argv[1]).upkeep.restore(sys.argv[2], overwrite=True)
    """
    with stet.open(db, embedder="none") as mem:
        mem.remember(f"The vault is called {planted}")
        mem.upkeep.backup(tmp_path / "backup.db")
        with running(script, db, tmp_path / "backup.db") as restoring:
            next(restoring)
        assert list(db.parent.glob("*.partial"))
        mem.erasure.apply(mem.erasure.plan(containing=planted))
        assert left_in(db.parent, traces.of_word(planted)) == set()


def test_what_is_pruned_is_scrubbed_too(db):
    planted = traces.word(Random(8))
    with stet.open(db, embedder="none") as mem:
        mem.add([{"text": f"The vault is called {planted}", "importance": 0}, {"text": "Lunch is at noon"}])
        assert len(mem.upkeep.prune(max_records=1)) == 1
        assert left_in(db.parent, traces.of_word(planted)) == set()


def _store_and_erase(db, pin):
    """Returns the record, its salt and the receipt."""
    with stet.open(db, project="apollo", embedder=traces.embed) as mem:
        mem.remember("The office is on the third floor")
        write = mem.remember(f"My PIN is {pin}", key=f"pin-{pin}", tags=[pin], subjects=[pin], source=pin, ref=pin)
        mem.add([{"text": f"It is {pin}", "speaker": pin, "ref": "t1"}, {"text": "Noted", "ref": "t2"}], source="c1")
        record = mem.history(write.id)[0]
        with closing(apsw.Connection(str(db))) as raw:
            salt = raw.execute("SELECT salt FROM contents WHERE key IS NOT NULL").get
        return record, salt, mem.erasure.apply(mem.erasure.plan(containing=pin))


def test_no_hash_that_is_left_confirms_a_guess_at_an_erased_pin(db):
    record, salt, receipt = _store_and_erase(db, "4821")
    held = traces.on_disk(db.parent) + repr(receipt).encode()
    with closing(apsw.Connection(str(db))) as raw:
        secret = raw.execute("SELECT secret FROM tenants").get
        salts = [b"", secret, *(salt for (salt,) in raw.execute("SELECT salt FROM contents WHERE salt NOT NULL"))]

    assert chain.commitment(record, salt) in held  # with its salt, the right guess would be confirmed
    assert salt not in held
    made = [chain.commitment(record, other) for other in salts]
    for text in ("4821", "pin-4821", record.text, "It is 4821"):
        made += [hashlib.new(name, text.encode()).digest() for name in ("md5", "sha1", "sha256", "blake2b")]
        made += [hmac.digest(other, text.encode(), "sha256") for other in salts]
        made += [hashes([term]).tobytes() for term in (text, facet("wording", text), facet("key", text))]
    assert [digest for digest in made if digest[:6] in held or digest.hex()[:12].encode() in held] == []


def test_two_stores_that_differed_only_in_an_erased_pin_are_the_same_to_the_byte(tmp_path, monkeypatch):
    """With chance and the clock held still, only what passes through the erased salts may differ."""

    def left_by(pin):
        monkeypatch.setattr("os.urandom", Random(0).randbytes)
        monkeypatch.setattr("stet.model.times.after", lambda earlier: earlier.replace(second=earlier.second + 1))
        _, _, receipt = _store_and_erase(db := tmp_path / pin / "memory.db", pin)
        return db.read_bytes(), receipt

    commitment = chain.commitment
    monkeypatch.setattr(chain, "commitment", lambda record, salt: salt * 2 or commitment(record, salt))
    assert left_by("4821") == left_by("7350")
