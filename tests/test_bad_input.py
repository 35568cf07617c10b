"""Each refusal is one line with a cause and a remedy, and loses nothing."""

import ctypes
import os
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

import stet
from stet.model import checks

posix = pytest.mark.skipif(sys.platform != "linux", reason="limits a process in Linux's ways")
BAD_TEXTS = {"": "empty", " \n": "empty", "a\0b": "NUL", "a\udcffb": "surrogate", "a" * 2_000_001: "2,000,000"}


def is_one_line_with_a_remedy(message):
    return len(message.strip().splitlines()) == 1 and ". " in message and len(message) < 400


def run_sql(file, statement):
    with closing(sqlite3.connect(file)) as connection:
        connection.execute(statement)


@pytest.mark.parametrize(("text", "cause"), [*BAD_TEXTS.items(), (None, "missing"), (b"a", "bytes")], ids=range(7))
def test_the_library_refuses_a_bad_text_and_all_of_its_batch(mem, text, cause):
    for write in (mem.remember, lambda text: mem.add([{"text": "A sound turn"}, {"text": text}])):
        with pytest.raises(stet.InvalidInputError, match=cause) as refusal:
            write(text)
        assert is_one_line_with_a_remedy(str(refusal.value))
    assert sum(mem.upkeep.status().memories.values()) == 0


@pytest.mark.parametrize(("text", "cause"), list(BAD_TEXTS.items())[1:], ids=range(4))
def test_the_command_refuses_a_bad_text(db, text, cause):
    command = [sys.executable, "-m", "stet", "remember", "-", "--db", db]
    done = subprocess.run(command, input=text.encode(errors="surrogateescape"), capture_output=True, check=False)
    assert (done.returncode, done.stdout) == (1, b"")
    assert cause in done.stderr.decode() and is_one_line_with_a_remedy(done.stderr.decode())


@pytest.mark.parametrize(
    "call",
    [
        lambda mem: mem.recall("a" * (checks.LONGEST_QUERY + 1)),
        lambda mem: mem.recall(None),
        lambda mem: mem.recall("a", limit=0),
        lambda mem: mem.recall("a", limit=checks.MOST_HITS + 1),
        lambda mem: mem.recall("a", mode="fuzzy"),
        lambda mem: mem.recall("a", since="yesterday"),
        lambda mem: mem.recall("a", colour="red"),
        lambda mem: mem.context("a", budget=-1),
        lambda mem: mem.remember("a", key=""),
        lambda mem: mem.remember("a", key="k" * (checks.LONGEST_LABEL + 1)),
        lambda mem: mem.remember("a", key="\ud800"),
        lambda mem: mem.remember("a", tags=map(str, range(checks.MOST_LABELS + 1))),
        lambda mem: mem.remember("a", at="2024-05-08"),
        lambda mem: mem.remember("a", importance=float("nan")),
        lambda mem: mem.remember("a", colour="red"),
        lambda mem: mem.add("a"),
        lambda mem: mem.add(None),
        lambda mem: mem.add([{"content": "a"}]),
        lambda mem: mem.add([{"text": "a", "role": "narrator"}]),
        lambda mem: mem.history("\ud800"),
        lambda mem: mem.revert(None),
        lambda mem: mem.sources.sync("a\0b"),
        lambda mem: stet.open(""),
        lambda mem: stet.open("a\0b"),
        lambda mem: stet.open(project=""),
    ],
)
def test_a_bad_argument_is_refused(mem, call):
    with pytest.raises(stet.InvalidInputError) as refusal:
        call(mem)
    assert is_one_line_with_a_remedy(str(refusal.value))


def test_the_longest_text_and_query_are_taken(db):
    text = "lorem ipsum. " * (checks.LONGEST_TEXT // 13 - 1) + "walrus"
    with stet.open(db, embedder="none") as mem:
        mem.add([{"text": text.ljust(checks.LONGEST_TEXT)}])
        assert mem.recall("walrus".ljust(checks.LONGEST_QUERY, "?"))[0].text.strip() == text


def a_letter(db):
    db.write_text("Dear Ana,\n" * 500)


def a_short_file(db):
    db.write_text("1")


def another_database(db):
    run_sql(db, "CREATE TABLE customers (name)")


def a_newer_store(db):
    stet.open(db).close()
    run_sql(db, "PRAGMA user_version = 99")


def a_torn_store(db):
    stet.open(db).close()
    db.write_bytes(db.read_bytes()[:6000])


@pytest.mark.parametrize(
    ("make", "cause"),
    [
        (a_letter, "not a Stet store"),
        (a_short_file, "not a Stet store"),
        (another_database, "another program's"),
        (a_newer_store, "Upgrade"),
        (a_torn_store, "damaged"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_and_left_as_it_was(db, cli, make, cause):
    db.parent.mkdir()
    make(db)
    before = db.read_bytes()
    with pytest.raises(stet.StoreFormatError, match=cause):
        stet.open(db)
    done = cli("mcp" if make is a_newer_store else "status", status=1)
    assert cause in done.stderr and is_one_line_with_a_remedy(done.stderr) and not done.stdout
    assert (db.read_bytes(), os.listdir(db.parent)) == (before, [db.name])  # noqa: PTH208


def test_a_loop_of_links_is_no_store(tmp_path):
    (loop := tmp_path / "loop").symlink_to(loop)
    with pytest.raises(stet.StoreError, match="loop"):
        stet.open(loop)


def test_a_closed_store_says_so(mem):
    mem.close()
    with pytest.raises(stet.StoreError, match="closed"):
        mem.recall("anything")


def confined(db, confine, *arguments):
    command = [sys.executable, "-B", "-m", "stet", "--db", db, *arguments]
    return subprocess.run(command, preexec_fn=confine, capture_output=True, text=True, check=False)


def obey_permissions():
    """Root ignores them, unless it gives up that capability."""
    drop_from_bounding_set, override_permissions = 24, 1
    ctypes.CDLL(None).prctl(drop_from_bounding_set, override_permissions, 0, 0, 0)


@posix
@pytest.mark.parametrize("folder_mode", [0o500, 0o700])
def test_a_read_only_store_is_recalled_and_refuses_a_write(db, folder_mode):
    with stet.open(db, embedder="none") as mem:
        mem.remember("The port is 7412")
    db.chmod(0o400)
    db.parent.chmod(folder_mode)
    if subprocess.run(["test", "-w", db], preexec_fn=obey_permissions, check=False).returncode == 0:
        pytest.skip("permissions do not bind this user")
    write, read = confined(db, obey_permissions, "remember", "More"), confined(db, obey_permissions, "recall", "port")
    assert write.returncode == 1 and "read-only" in write.stderr and is_one_line_with_a_remedy(write.stderr)
    assert "7412" in read.stdout
    db.parent.chmod(0o700)
    db.chmod(0o600)
    assert confined(db, obey_permissions, "remember", "More").returncode == 0


@posix
def test_a_write_that_the_disk_has_no_room_for_loses_nothing(db):
    import resource

    with stet.open(db) as mem:
        mem.remember("The port is 7412")
    done = confined(db, lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (40_000, 40_000)), "remember", "word " * 9000)
    assert done.returncode == 1 and "space" in done.stderr and is_one_line_with_a_remedy(done.stderr)
    with stet.open(db) as mem:
        assert [hit.text for hit in mem.recall("port word")] == ["The port is 7412"]
        assert mem.audit.verify().ok


def test_a_process_carries_on_after_a_full_disk(db):
    with stet.open(db, embedder="none") as mem:
        mem.remember("The port is 7412")
        writer = mem._session.backend.store._writer
        writer.run("PRAGMA max_page_count = 1")
        with pytest.raises(stet.StoreError, match="Free some space"):
            mem.remember("walrus " * 9000)
        writer.run("PRAGMA max_page_count = 100000")
        mem.remember("The walrus is called Wally")
        assert [hit.text for hit in mem.recall("walrus")] == ["The walrus is called Wally"]
        assert mem.audit.verify().ok
