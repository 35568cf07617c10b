"""Real processes, racing on one file and killed in mid-write."""

import sqlite3
import subprocess
import sys
from collections import Counter
from contextlib import ExitStack, closing

import pytest

import stet
from stet.store.sqlite import connection

OPENER = """
import sys, stet, stet.memory
print("ready", flush=True)
for path in sys.stdin:
    with stet.open(path.strip(), embedder="none") as mem:
        print(mem.add([{"text": f"Process {sys.argv[1]} was here"}])[0].outcome, flush=True)
"""
WRITER = """
import sys, stet
with stet.open(sys.argv[1]) as mem:
    for number in range(int(sys.argv[3])):
        text = f"{sys.argv[2]}x{number}"
        mem.remember(text, key=text)
        print(text, flush=True)
"""
IMPORTER = """
import sys, stet
with stet.open(sys.argv[1]) as mem:
    for batch in range(10):
        mem.add([{"text": f"Turn {turn} of batch {batch}"} for turn in range(20)], conversation=f"c{batch}")
"""
CORRECTOR = """
import sys, stet
with stet.open(sys.argv[1], embedder="none") as mem:
    print("ready", flush=True)
    input()
    for number in range(15):
        mem.remember(f"The port is {sys.argv[2]}0{number}", key="port")
"""


@pytest.fixture
def start():
    with ExitStack() as stack:

        def run(script, *arguments):
            command = [sys.executable, "-c", script, *map(str, arguments)]
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, bufsize=1)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        yield run


def release(processes, line=""):
    for process in processes:
        print(line, file=process.stdin)


def hear(processes):
    return [process.stdout.readline().strip() for process in processes]


def test_another_process_s_write_shows_in_the_next_recall(mem, cli):
    mem.remember("The cache is Redis", key="cache")
    assert mem.recall("cache")[0].text == "The cache is Redis"
    cli("remember", "The cache is Valkey", "--key", "cache")
    assert [hit.text for hit in mem.recall("key-value store", mode="vector")] == ["The cache is Valkey"]


def test_processes_that_race_to_create_a_store_all_succeed(tmp_path, start):
    processes = [start(OPENER, number) for number in range(8)]
    hear(processes)
    for round in range(20):
        release(processes, path := tmp_path / str(round) / "memory.db")
        assert hear(processes) == ["stored"] * 8
        with stet.open(path) as mem:
            assert mem.upkeep.status().memories["turn"] == 8


def test_every_acknowledged_write_is_there_once_after_a_race_and_a_kill(db, start):
    importer, victim = start(IMPORTER, db), start(WRITER, db, "victim", 10**6)
    writers = [start(WRITER, db, name, 50) for name in "abc"]
    acknowledged = [victim.stdout.readline().strip() for _ in range(25)]
    victim.kill()
    for process in (victim, *writers):
        acknowledged += [line.strip() for line in process.stdout if line.endswith("\n")]
    assert [process.wait() for process in (importer, *writers)] == [0] * 4
    with stet.open(db) as mem:
        stored = Counter(hit.text for hit in mem.recall("x", limit=1000, mode="vector") if hit.form == "statement")
        assert len(acknowledged) >= 175 and {stored[text] for text in acknowledged} == {1}
        assert mem.upkeep.status().memories["turn"] == 200
        assert mem.audit.verify().ok
    with closing(sqlite3.connect(db)) as raw:
        assert raw.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


def test_racing_corrections_leave_one_current_value(db, start):
    processes = [start(CORRECTOR, db, number) for number in (1, 2, 3)]
    hear(processes)
    release(processes)
    assert [process.wait() for process in processes] == [0] * 3
    with stet.open(db, embedder="none") as mem:
        assert [version.status for version in mem.history("port")] == ["superseded"] * 44 + ["current"]


def test_a_held_lock_stops_no_recall_and_a_write_can_be_retried(db, start, monkeypatch):
    monkeypatch.setattr(connection, "PATIENCE", 0.05)
    with stet.open(db, embedder="none") as mem:
        mem.remember("The port is 7412")
        lock = "import sqlite3, sys; db = sqlite3.connect(sys.argv[1]); db.execute('BEGIN IMMEDIATE')"
        holder = start(f"{lock}; print(flush=True); input()", db)
        hear([holder])
        assert mem.recall("port")
        with pytest.raises(stet.StoreBusyError, match="Try again"):
            mem.remember("Lunch is at noon")
        holder.kill()
        holder.wait()
        assert mem.remember("Lunch is at noon").outcome == "stored"
