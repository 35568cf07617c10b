"""Nothing is lost, and the user is told where they must act."""

import itertools
import shutil
from datetime import datetime, timedelta

import pytest

import stet
from stet.engine.core.session import Session
from stet.engine.sync import machines, sending
from stet.engine.sync.folder import Folder
from stet.model import times
from tests.engine.sync.world import copy_of, settle

DAMAGE = {
    "half there": (lambda data: data[: len(data) // 2], "incomplete or altered"),
    "empty": (lambda _: b"", "incomplete or altered"),
    "altered": (lambda data: data[:-1] + bytes([data[-1] ^ 1]), "incomplete or altered"),
    "newer": (lambda data: data[:8] + b"\2" + data[9:], "Upgrade Stet"),
    "missing": (None, "lacks 1 of the files"),
}


@pytest.mark.parametrize(("damage", "message"), DAMAGE.values(), ids=DAMAGE)
def test_a_bad_file_is_reported_holds_up_nothing_and_is_written_again(laptop, desktop, damage, message):
    laptop.mem.remember("The mascot is a quokka")
    laptop.sync()
    (file,) = laptop.files("records")
    laptop.mem.remember("We ship on Tuesdays")
    laptop.sync()
    if damage:
        file.write_bytes(damage(file.read_bytes()))
    else:
        file.unlink()
    (problem,) = desktop.sync().problems
    assert message in problem
    assert desktop.mem.machines.status().problems == (problem,)
    assert desktop.holding() == ["We ship on Tuesdays"]
    settle(laptop, desktop)
    assert len(desktop.holding()) == 2


def test_a_conflicted_copy_is_the_same_file_and_loses_erased_text_too(laptop, desktop):
    secret = laptop.mem.remember("The door code is 4711-quokka").id
    laptop.sync()
    (file,) = laptop.files("records")
    copies = [file.with_stem(file.stem + end) for end in (" (Ana's conflicted copy)", ".sync-conflict-20250101-ABC")]
    for copy in copies:
        shutil.copy(file, copy)
    file.write_bytes(b"")
    (laptop.folder / "shopping.txt").write_text("milk")
    done = desktop.sync()
    assert (done.received, done.problems) == (1, ())
    desktop.erase(secret)
    assert not any(copy.exists() for copy in copies)
    assert (laptop.folder / "shopping.txt").exists()


def test_a_wrong_passphrase_changes_nothing(laptop, desktop):
    laptop.mem.remember("The mascot is a quokka")
    laptop.sync()
    before = sorted(laptop.folder.iterdir())
    for one in (laptop, desktop):
        with pytest.raises(stet.InvalidInputError, match="not the passphrase"):
            one.sync(passphrase="guess")
    with pytest.raises(stet.InvalidInputError, match="STET_SYNC_KEY"):
        desktop.sync(passphrase=None)
    assert sorted(laptop.folder.iterdir()) == before
    assert desktop.mem.machines.status().folder is None
    assert not laptop.mem.machines.sync().problems


def test_machines_that_began_apart_under_two_passphrases_can_agree_on_one(laptop, machine):
    other = machine("other", apart=True)
    laptop.mem.remember("The mascot is a quokka")
    other.mem.remember("We ship on Tuesdays")
    laptop.sync()
    other.sync(passphrase="mistyped")
    shutil.copytree(other.folder, laptop.folder, dirs_exist_ok=True)
    other.folder = laptop.folder
    assert "another passphrase" in laptop.sync().problems[0]
    settle(other, laptop)
    assert len(laptop.holding()) == len(other.holding()) == 2


def test_a_folder_that_is_not_mounted_is_not_filled_unasked(laptop, desktop):
    laptop.mem.remember("The mascot is a quokka")
    laptop.sync()
    shutil.rmtree(laptop.folder)
    laptop.folder.mkdir()
    with pytest.raises(stet.InvalidInputError, match="missing or empty"):
        laptop.mem.machines.sync()
    assert "missing or empty" in laptop.mem.machines.status().problems[0]
    settle(laptop, desktop)
    assert desktop.holding() == ["The mascot is a quokka"]


@pytest.mark.parametrize("ahead", [timedelta(minutes=5), timedelta(days=400)])
def test_a_wrong_clock_does_not_beat_a_change_that_came_after(laptop, desktop, monkeypatch, ahead):
    class Fast(datetime):
        @classmethod
        def now(cls, zone=None):
            return datetime.now(zone) + ahead

    with monkeypatch.context() as patch:
        patch.setattr(times, "datetime", Fast)
        patch.setattr(machines, "datetime", Fast)
        laptop.mem.remember("The staging database is db-3", key="db")
        pinned = laptop.mem.review.pin(laptop.mem.remember("We ship on Tuesdays").id).id
        laptop.sync()
    assert any("clock" in problem for problem in desktop.sync().problems) == (ahead.days > 0)
    desktop.mem.remember("The staging database is db-7", key="db")
    desktop.mem.review.pin(pinned, pinned=False)
    desktop.sync()
    laptop.sync()
    assert laptop.holding() == ["The staging database is db-7", "We ship on Tuesdays"]
    assert not any(record.pinned for record in laptop.records())


def test_a_copied_home_becomes_a_machine_of_its_own(laptop):
    laptop.mem.remember("The mascot is a quokka")
    laptop.sync()
    twin = copy_of(laptop, "twin")
    laptop.mem.remember("We ship on Tuesdays")
    twin.mem.remember("The office is in Porto")
    settle(twin, laptop)
    assert len(laptop.holding()) == 3
    assert laptop.memory() == twin.memory()
    assert [machine.retired for machine in laptop.mem.machines.list()] == [False, False]
    twin.mem.close()


@pytest.mark.parametrize("is_store_lost", [True, False])
def test_a_restored_backup_revives_nothing(laptop, desktop, tmp_path, is_store_lost):
    secret = laptop.mem.remember("The door code is 4711-quokka").id
    laptop.mem.remember("The staging database is db-3", key="db")
    settle(laptop, desktop)
    laptop.mem.remember("We ship on Tuesdays")
    laptop.mem.upkeep.backup(tmp_path / "backup.db")
    laptop.mem.remember("The staging database is db-7", key="db")
    laptop.erase(secret)
    if is_store_lost:
        laptop.mem.close()
        shutil.rmtree(laptop.home)
        laptop.open()
    laptop.mem.upkeep.restore(tmp_path / "backup.db", overwrite=True)
    settle(laptop, desktop)
    assert laptop.holding() == desktop.holding() == ["The staging database is db-7", "We ship on Tuesdays"]
    assert "quokka" not in laptop.readable()
    assert sorted(machine.retired for machine in desktop.mem.machines.list()) == [False, False, True]


def test_a_restore_does_not_pass_on_what_a_cap_evicted(laptop, desktop, tmp_path):
    laptop.mem.add([{"text": f"Remark number {n}"} for n in range(9)], conversation="long")
    settle(laptop, desktop)
    laptop.mem.upkeep.backup(tmp_path / "backup.db")
    laptop.mem.upkeep.prune(max_records=3)
    laptop.mem.upkeep.restore(tmp_path / "backup.db", overwrite=True)
    settle(laptop, desktop)
    assert (len(laptop.records()), len(desktop.records())) == (3, 9)


def test_a_project_that_was_left_out_after_the_backup_stays_out(laptop, desktop, tmp_path):
    settle(laptop, desktop)
    laptop.mem.remember("The client is Initech")
    laptop.mem.upkeep.backup(tmp_path / "backup.db")
    laptop.mem.machines.leave_out("apollo")
    laptop.mem.upkeep.restore(tmp_path / "backup.db", overwrite=True)
    settle(laptop, desktop)
    assert "Initech" not in laptop.readable()
    assert (laptop.holding(), desktop.holding()) == (["The client is Initech"], [])


def test_an_erasure_that_had_not_reached_the_folder_outlasts_a_restore(laptop, desktop, tmp_path):
    settle(laptop, desktop)
    laptop.mem.upkeep.backup(tmp_path / "backup.db")
    secret = laptop.mem.remember("The door code is 4711-quokka").id
    settle(laptop, desktop)
    unmounted = laptop.folder.rename(tmp_path / "unmounted")
    laptop.erase(secret)
    laptop.mem.upkeep.restore(tmp_path / "backup.db", overwrite=True)
    unmounted.rename(laptop.folder)
    settle(laptop, desktop)
    assert "quokka" not in laptop.readable()
    assert laptop.holding() == desktop.holding() == []


def test_a_retired_machine_is_not_waited_for_and_its_lost_files_are_written_again(laptop, desktop, machine):
    secret = laptop.mem.remember("The door code is 4711-quokka").id
    desktop.mem.remember("The mascot is a wombat")
    desktop.sync()
    (file,) = desktop.files("records")
    laptop.sync()
    this, other = laptop.mem.machines.list()
    with pytest.raises(stet.InvalidInputError, match="this machine"):
        laptop.mem.machines.retire(this.id)
    assert laptop.mem.machines.retire(other.id).retired
    file.unlink()
    assert "yet to apply" not in " ".join(laptop.erase(secret).beyond_reach)
    new = machine("new")
    assert not new.sync().problems
    assert new.holding() == ["The mascot is a wombat"]
    settle(desktop, laptop)
    assert not any(one.retired for one in laptop.mem.machines.list())


class Killed(BaseException):
    pass


def test_a_kill_at_any_step_loses_nothing(machine, monkeypatch):
    """A step is a commit, or a change to the folder."""
    monkeypatch.setattr(sending, "FILE_RECORDS", 2)
    for last in itertools.count():
        one, other = machine(f"one{last}", apart=True), machine(f"other{last}", apart=True)
        other.folder = one.folder
        secret = other.mem.remember("The door code is 4711-quokka").id
        other.mem.remember("The staging database is db-3", key="db")
        other.sync()
        one.sync()
        other.mem.remember("The staging database is db-5", key="db")
        other.sync()
        one.mem.remember("The staging database is db-7", key="db")
        with one.mem._session.write() as tx:  # `erase` would sync by itself
            tx.erase([tx.get(secret)])

        was_killed = _sync_until(last, one, monkeypatch)
        settle(one, other)
        assert other.holding() == ["The staging database is db-7"]
        assert one.memory() == other.memory()
        assert "quokka" not in one.readable()
        assert len(other.mem.machines.list()) == 2
        if not was_killed:
            break
    assert last > 10


def _sync_until(last, one, monkeypatch):
    steps = itertools.count()

    def mortal(function):
        def step(*arguments):
            if next(steps) == last:
                raise Killed
            return function(*arguments)

        return step

    with monkeypatch.context() as patch:
        for owner, name in ((Session, "write"), (Folder, "write"), (Folder, "remove")):
            patch.setattr(owner, name, mortal(getattr(owner, name)))
        try:
            one.sync()
        except Killed:
            return True
    return False


def test_a_first_sync_shows_progress_and_goes_on_where_it_stopped(laptop, desktop, monkeypatch):
    monkeypatch.setattr(sending, "FILE_RECORDS", 4)
    laptop.mem.add([{"text": f"Remark number {n}"} for n in range(12)])
    told = []
    laptop.sync(progress=lambda *step: told.append(step))
    assert told == [(4, 12), (8, 12), (12, 12)]

    def interrupt(*_):
        raise Killed

    with pytest.raises(Killed):
        desktop.sync(progress=interrupt)
    assert desktop.mem.machines.sync().received == 8


def test_a_sync_with_nothing_new_opens_no_file_and_writes_nothing(laptop, desktop, monkeypatch):
    laptop.mem.remember("The mascot is a quokka")
    settle(laptop, desktop)
    monkeypatch.delattr(Folder, "read")
    monkeypatch.delattr(Session, "write")
    assert not laptop.mem.machines.sync().sent


def test_many_small_files_become_few(laptop, desktop, monkeypatch):
    monkeypatch.setattr(sending, "SMALL_FILES", 4)
    for n in range(9):
        laptop.mem.add([{"text": f"Remark number {n}"}])
        laptop.sync()
    assert len(laptop.files("records")) == 3
    assert desktop.sync().received == 9
