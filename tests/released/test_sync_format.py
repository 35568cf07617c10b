"""A sync folder that any release wrote is still read whole."""

import shutil
from pathlib import Path

import pytest

from stet.engine.sync.folder import VERSION
from tests.released.sync_folder import PASSPHRASE


@pytest.mark.parametrize("version", range(1, VERSION + 1))
def test_a_released_sync_folder_is_read(mem, tmp_path, version):
    folder = shutil.copytree(Path(__file__).with_name(f"sync-{version}"), tmp_path / "folder")
    done = mem.machines.sync(folder, passphrase=PASSPHRASE)
    assert (done.received, done.sent, done.problems) == (4, 0, ())
    old, new = mem.history("staging-db")
    assert (old.status, old.tags, new.text[-13:], new.pinned) == ("superseded", ("infra",), "db-7.internal", True)
    assert mem.recall("deliveries are paused", mode="vector")[0].speaker == "Ana"
    assert mem.guard.check("git push --force").decision == "deny"
    assert mem.audit.verify().erased == 1
    assert [machine.name for machine in mem.machines.list()[1:]] == ["desktop", "laptop"]
