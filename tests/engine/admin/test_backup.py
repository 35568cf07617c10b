"""Backup, restore and encryption, on real files and beside other processes."""

import shutil
import stat
import sys
from contextlib import closing
from pathlib import Path
from random import Random

import apsw
import pytest

import stet
from stet.memory import change_key
from stet.store.sqlite import files
from tests import traces
from tests.traces import left_in, running

KEYS = [None, "it's a key; -- with quotes"]
PLANTED = traces.word(Random(9))
WRITER = """
    import itertools, sys, stet
    mem = stet.open(sys.argv[1], embedder="none", key=sys.argv[2] or None)
    for n in itertools.count():
        mem.add([{"text": f"Turn {n}", "ref": f"{n}a"}, {"text": f"Reply {n}", "ref": f"{n}b"}], conversation="c1")
        print(n)
"""


def opened(path, key=None):
    return stet.open(path, embedder="none", key=key)


def texts(mem, query="port"):
    return [hit.text for hit in mem.recall(query)]


@pytest.mark.parametrize("key", KEYS)
def test_a_backup_is_one_consistent_state_while_another_process_writes(db, tmp_path, key):
    with opened(db, key) as mem, running(WRITER, db, key or "") as writer:
        for name in ("first.db", "second.db"):
            acknowledged = int(next(writer)) + 1
            mem.upkeep.backup(backup := tmp_path / "backups" / name)
            assert stat.S_IMODE(backup.stat().st_mode) == 0o600
            assert (b"Reply" in backup.read_bytes()) == (key is None)
            with opened(backup, key) as copy:
                found = copy.audit.verify()
            assert (found.ok, found.records % 2) == (True, 0)
            assert found.records >= 2 * acknowledged
    assert sorted(path.name for path in backup.parent.iterdir()) == ["first.db", "second.db"]


@pytest.mark.parametrize("key", KEYS)
def test_a_restore_reaches_every_tenant_and_open_handle_but_brings_no_approval_back(db, tmp_path, key):
    with opened(db, key) as mem, opened(db, key) as running_meanwhile:
        acme = mem.for_tenant("acme")
        for tenant in (mem, acme):
            tenant.remember("The port is 80", key="port")
            tenant.guard.approve("delete bucket logs", once=True)
        mem.upkeep.backup(backup := tmp_path / "backup.db")
        as_made = backup.read_bytes()
        mem.remember(f"The port is {PLANTED}", key="port")
        assert texts(running_meanwhile) == [f"The port is {PLANTED}"]
        with pytest.raises(stet.InvalidInputError, match="not empty"):
            mem.upkeep.restore(backup)

        mem.upkeep.restore(backup, overwrite=True)

        for tenant in (mem, acme, running_meanwhile):
            assert texts(tenant) == ["The port is 80"]
            assert tenant.guard.check("delete bucket logs").decision == "ask"
            assert tenant.audit.verify().ok
        assert running_meanwhile.remember("The port is 443", key="port").outcome == "replaced"
        assert left_in(db.parent, traces.of_word(PLANTED), key) == set()
    assert backup.read_bytes() == as_made


def _tamper(path):
    with closing(apsw.Connection(str(path))) as raw:
        raw.execute("UPDATE contents SET text = 'The port is 22'")


@pytest.mark.parametrize(
    "spoil",
    [
        lambda path: path.unlink(),
        lambda path: path.write_bytes(b""),
        lambda path: path.write_text("Not a store at all. " * 99),
        lambda path: path.write_bytes(path.read_bytes()[:20_000]),
        lambda path: change_key(path, None, "another key"),
        _tamper,
    ],
)
def test_a_bad_backup_is_refused_and_the_store_stays(db, tmp_path, spoil):
    with opened(db) as mem:
        mem.remember("The port is 80", key="port")
        mem.upkeep.backup(backup := tmp_path / "backup.db")
        mem.remember("The port is 8080", key="port")
        spoil(backup)
        with pytest.raises(stet.StetError):
            mem.upkeep.restore(backup, overwrite=True)
        assert texts(mem) == ["The port is 8080"]
    assert [path.name for path in db.parent.iterdir()] == [db.name]


def test_only_the_owner_backs_up_and_never_over_a_file(db, tmp_path):
    with opened(db) as mem:
        for stranger in (mem.for_agent(), mem.for_tenant("acme")):
            for deed in (stranger.upkeep.backup, stranger.upkeep.restore):
                with pytest.raises(stet.NotPermittedError):
                    deed(tmp_path / "backup.db")
        with pytest.raises(stet.InvalidInputError, match="never overwrites"):
            mem.upkeep.backup(db)


def test_an_encrypted_store_holds_no_plaintext_and_opens_only_with_its_key(db, monkeypatch):
    monkeypatch.setenv("STET_KEY", "right")
    with opened(db) as mem:
        mem.remember(f"The port is {PLANTED}")
        assert mem.upkeep.status().encrypted
        assert left_in(db.parent, traces.of_word(PLANTED) | {"schema": b"CREATE TABLE"}) == set()
        assert left_in(db.parent, traces.of_word(PLANTED), "right")
    as_closed = db.read_bytes()
    monkeypatch.delenv("STET_KEY")
    for key in (None, "wrong"):
        with pytest.raises(stet.StoreFormatError, match="STET_KEY"):
            opened(db, key)
    assert db.read_bytes() == as_closed


def test_plaintext_is_never_written_in_place_of_what_was_to_be_encrypted(db, tmp_path, monkeypatch):
    opened(plain := tmp_path / "plain.db").close()
    with pytest.raises(stet.StoreFormatError):
        opened(plain, "a key")
    monkeypatch.setenv("STET_KEY", "")
    with pytest.raises(stet.InvalidInputError):
        opened(db)
    monkeypatch.setenv("STET_KEY", "a key")
    monkeypatch.setitem(sys.modules, "sqlcipher3", None)
    with pytest.raises(stet.MissingExtraError, match="encryption"):
        opened(db)
    assert not db.exists() or not db.read_bytes()


def test_encrypting_and_rekeying_keep_everything_and_leave_no_old_bytes(db, tmp_path, cli):
    with opened(db) as mem:
        mem.remember(f"The port is {PLANTED}")
        head = mem.audit.head()
    (old_blocks := tmp_path / "same-inode").hardlink_to(db)
    assert "no key" in cli("encrypt", status=1).stderr
    cli("encrypt", env={"STET_KEY": "first"})
    assert not old_blocks.read_bytes().strip(b"\0")
    assert left_in(db.parent, traces.of_word(PLANTED)) == set()
    assert "Traceback" not in cli("encrypt", env={"STET_KEY": "first"}, status=1).stderr
    cli("rekey", env={"STET_KEY": "wrong", "STET_NEW_KEY": "second"}, status=1)
    cli("rekey", env={"STET_KEY": "first", "STET_NEW_KEY": "second"})
    with pytest.raises(stet.StoreFormatError):
        opened(db, "first")
    with opened(db, "second") as mem:
        assert mem.audit.verify(head).ok
        mem.erasure.apply(mem.erasure.plan(containing=PLANTED))
        assert left_in(db.parent, traces.of_word(PLANTED), "second") == set()
    assert stat.S_IMODE(db.stat().st_mode) == 0o600


def test_a_store_that_is_open_elsewhere_is_not_encrypted_under_it(db, cli):
    with opened(db) as mem:
        mem.remember("The port is 80")
        assert "Close it first" in cli("encrypt", env={"STET_KEY": "first"}, status=1).stderr
        mem.remember("Lunch is at noon")
    with opened(db) as mem:
        assert mem.audit.verify().records == 2


@pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")
def test_a_key_is_changed_where_an_open_file_cannot_be_replaced_as_on_windows(db, tmp_path, monkeypatch):
    def replace_unless_open(source, target):
        if any(link.exists() and link.samefile(target) for link in Path("/proc/self/fd").iterdir()):
            raise PermissionError
        return source.rename(target)

    with opened(db) as mem:
        mem.remember("The port is 80")
    (old_blocks := tmp_path / "same-inode").hardlink_to(db)
    monkeypatch.setattr(files, "_REPLACES_OPEN_FILES", False)
    monkeypatch.setattr(Path, "replace", replace_unless_open)
    with db.open("rb"), pytest.raises(stet.StoreBusyError, match="nothing was changed"):
        change_key(db, None, "a key")
    change_key(db, None, "a key")
    assert not old_blocks.read_bytes().strip(b"\0") and not list(db.parent.glob("*.partial"))
    with opened(db, "a key") as mem:
        assert texts(mem) == ["The port is 80"]


def test_a_scratch_copy_is_swept_only_once_nobody_holds_it(db):
    with files.scratch_beside(db) as scratch:
        abandoned = shutil.copytree(scratch.parent, db.with_name(f"{db.name}.0123abcd.partial"))
        files.sweep(db)
        assert scratch.exists() and not abandoned.exists()


@pytest.mark.parametrize("key", [None, "new"])
def test_a_kill_on_either_side_of_the_swap_leaves_the_store_whole(db, key):
    script = """
        import os, pathlib, sys
        from stet.memory import change_key
        pathlib.Path.replace = lambda *paths: (sys.argv[2] and os.replace(*paths), os._exit(1))
        change_key(sys.argv[1], None, "new")
    """
    with opened(db) as mem:
        mem.remember("The port is 80")
    with running(script, db, key or "") as encrypting:
        next(encrypting)
    with opened(db, key) as mem:
        assert texts(mem) == ["The port is 80"]


def test_encrypting_takes_in_what_a_killed_process_left_in_the_log(db, tmp_path):
    with running(WRITER, db, "") as writer:
        next(writer)
    copy = shutil.copytree(db.parent, tmp_path / "copy") / db.name
    change_key(copy, None, "a key")
    assert left_in(copy.parent, {"text": b"Reply"}) == set()
    with opened(copy, "a key") as mem:
        assert mem.audit.verify().records >= 2


@pytest.mark.skipif(sys.platform != "linux", reason="other systems want a name in Unicode")
def test_a_folder_may_have_a_name_in_an_old_encoding(tmp_path):
    folder = tmp_path / "caf\udce9 100%?"
    with opened(folder / "memory.db") as mem:
        mem.remember("The port is 7412")
        mem.upkeep.backup(folder / "copy.db")
    change_key(folder / "copy.db", None, "a key")
    with opened(folder / "copy.db", "a key") as copy:
        assert texts(copy) == ["The port is 7412"]
