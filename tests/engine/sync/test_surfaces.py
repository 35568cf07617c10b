"""The command, and the warm process."""

import threading

from stet.engine.sync import running
from tests.hooks.conftest import Host


def test_the_command_remembers_folder_and_passphrase_and_status_lists_the_machines(cli, mem, tmp_path):
    folder, other = tmp_path / "folder", ("--db", tmp_path / "other.db")
    environment = {"STET_SYNC_KEY": "a long passphrase", "STET_EMBEDDER": "none"}
    mem.remember("The mascot is a quokka")
    assert "1 sent" in cli("sync", folder, env=environment).stdout
    assert cli("sync", folder, *other, "--json", env=environment)["received"] == 1
    assert "nothing new" in cli("sync").stdout
    shown = cli("status").stdout
    assert str(folder) in shown
    assert shown.count("last seen") == 2


def test_the_warm_process_syncs_when_a_conversation_starts_and_ends_and_no_hook_waits(
    laptop, desktop, tmp_path, monkeypatch
):
    laptop.sync()
    desktop.mem.remember("The mascot is a quokka")
    desktop.sync()
    may_run, has_run, sync = threading.Event(), threading.Semaphore(0), running.sync

    def held_up(*arguments):
        assert may_run.wait(60)
        sync(*arguments)
        has_run.release()

    with monkeypatch.context() as patch:
        patch.setattr(running, "sync", held_up)
        host = Host(laptop.mem, laptop.home / "memory.db", tmp_path)
        host("SessionStart")
        may_run.set()
        assert has_run.acquire(timeout=60)
        assert "The mascot is a quokka" in laptop.holding()
        host.ask("Why does the importer skip the last row?")
        host("SessionEnd")
        assert has_run.acquire(timeout=60)
    desktop.sync()
    assert desktop.holding("turn") == ["Why does the importer skip the last row?"]
