"""Eight writers are killed at random, 200 times, while the disk fills up and the clock jumps back."""

import os
import random
import resource
import select
import signal
import sqlite3
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing, suppress
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path

import time_machine

import stet

WRITERS, KILLS = 8, 200


def write_for_ever(db, life, report):
    """Each line that it reports is a write that was acknowledged."""
    chance = random.Random(life)
    if life % 5 == 1:
        time_machine.travel(datetime.now(UTC) - timedelta(days=life)).start()
    with stet.open(db, embedder="none") as mem:
        if life % 5 == 2:
            resource.setrlimit(resource.RLIMIT_FSIZE, (Path(f"{db}-wal").stat().st_size + 30_000,) * 2)
        for step in count():
            text = f"w{life}x{step}"
            with suppress(stet.StoreError):
                if chance.random() < 0.5:
                    mem.remember(text, key=f"key {life % WRITERS}")
                else:
                    (write,) = mem.add([{"text": text}])
                    if chance.random() < 0.2:
                        mem.erasure.apply(mem.erasure.plan(ids=[write.id]))
                        text = f"-{text}"
                os.write(report, f"{text}\n".encode())


def wreak_havoc(db):
    """In a process of its own, which has no threads and so can fork."""
    for warm in (lambda mem: mem.remember("It is now warm"), lambda mem: mem.erasure.plan(containing="warm")):
        with stet.open(f"{db}.warm", embedder="none") as mem:
            warm(mem)
    chance, (heard, report), alive = random.Random(0), os.pipe(), []
    try:
        for life in range(WRITERS + KILLS):
            if not (pid := os.fork()):
                try:
                    write_for_ever(db, life, report)
                except stet.StoreError:
                    pass
                except BaseException as error:
                    os.write(report, f"!{error!r}\n".encode())
                os._exit(1)
            alive.append(pid)
            if len(alive) > WRITERS:
                if select.select([heard], [], [], 1)[0]:
                    sys.stdout.buffer.write(os.read(heard, 1 << 16))
                time.sleep(chance.random() / 100)
                os.kill(victim := alive.pop(chance.randrange(len(alive))), signal.SIGKILL)
                os.waitpid(victim, 0)
    finally:
        for pid in alive:
            os.kill(pid, signal.SIGKILL)
            os.waitpid(pid, 0)
    os.close(report)
    sys.stdout.buffer.write(os.read(heard, 1 << 16))


def test_nothing_that_was_acknowledged_is_lost(db):
    db.parent.mkdir()
    lines = subprocess.run([sys.executable, __file__, db], capture_output=True, text=True, check=True).stdout.split(
        "\n"
    )
    assert [line for line in lines if line.startswith("!")] == []
    kept, erased = [line for line in lines if line[:1] == "w"], [line[1:] for line in lines if line[:1] == "-"]
    with stet.open(db, embedder="none") as mem:
        lines_of_keys = [mem.history(f"key {key}") for key in range(WRITERS)]
        turns = [hit for text in {*kept, *erased} for hit in mem.recall(text) if hit.text == text and not hit.key]
        stored = Counter(record.text for records in (turns, *lines_of_keys) for record in records)
        assert len(kept) > KILLS / 2 and {stored[text] for text in kept} == {1}
        assert erased and not any(stored[text] for text in erased)
        for versions in lines_of_keys:
            last_written = max(versions, key=lambda version: version.number)
            assert [version for version in versions if version.status == "current"] == [last_written]
        assert mem.audit.verify().ok
    with closing(sqlite3.connect(db)) as raw:
        assert raw.execute("PRAGMA integrity_check").fetchall() == [("ok",)]


if __name__ == "__main__":
    wreak_havoc(sys.argv[1])
