"""The `stet` command on two machines, with Syncthing as the carrier."""

import json
import os
import subprocess
import sys
import time
from contextlib import ExitStack, contextmanager

import pytest

SYNCTHING = os.environ["SYNCTHING"]
CONFIG = """<configuration version="37">
  <folder id="stet" path="{folder}" rescanIntervalS="1" fsWatcherEnabled="false">
    <device id="{own}"/><device id="{other}"/><minDiskFree unit="%">0</minDiskFree>
  </folder>
  <device id="{own}"/>
  <device id="{other}"><address>tcp://127.0.0.1:{other_port}</address></device>
  <gui enabled="false"/>
  <options>
    <listenAddress>tcp://127.0.0.1:{port}</listenAddress>
    <globalAnnounceEnabled>false</globalAnnounceEnabled>
    <localAnnounceEnabled>false</localAnnounceEnabled>
    <relaysEnabled>false</relaysEnabled>
    <natEnabled>false</natEnabled>
    <stunKeepaliveStartS>0</stunKeepaliveStartS>
    <autoUpgradeIntervalH>0</autoUpgradeIntervalH>
    <urAccepted>-1</urAccepted>
    <crashReportingEnabled>false</crashReportingEnabled>
    <reconnectionIntervalS>5</reconnectionIntervalS>
    <minHomeDiskFree unit="%">0</minHomeDiskFree>
  </options>
</configuration>
"""


class Machine:
    def __init__(self, home, port):
        self.home, self.port, self.folder = home, port, home / "carried"
        (self.folder / ".stfolder").mkdir(parents=True)
        self._syncthing = ["--home", str(home / "syncthing")]
        subprocess.run([SYNCTHING, "generate", "--no-port-probing", *self._syncthing], check=True, capture_output=True)
        self.id = subprocess.check_output([SYNCTHING, "device-id", *self._syncthing], text=True).strip()

    @contextmanager
    def carrying_to(self, other):
        config = CONFIG.format(folder=self.folder, own=self.id, other=other.id, port=self.port, other_port=other.port)
        (self.home / "syncthing" / "config.xml").write_text(config)
        command = [SYNCTHING, "serve", "--no-browser", "--no-restart", "--no-upgrade", *self._syncthing]
        with subprocess.Popen(command) as process:
            try:
                yield
            finally:
                process.terminate()

    def stet(self, *arguments):
        environment = {"HOME": str(self.home), "STET_EMBEDDER": "none", "STET_SYNC_KEY": "a long passphrase"}
        command = [sys.executable, "-m", "stet", "--global", "--json", *map(str, arguments)]
        done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def files(self):
        return sorted(file.name for file in self.folder.glob("*.stet"))


def wait_until_carried(one, other):
    deadline = time.monotonic() + 120
    while one.files() != other.files():
        assert time.monotonic() < deadline, "Syncthing did not carry the files."
        time.sleep(0.5)


@pytest.fixture
def machines(tmp_path):
    laptop, desktop = Machine(tmp_path / "laptop", 22001), Machine(tmp_path / "desktop", 22002)
    with ExitStack() as running:
        running.enter_context(laptop.carrying_to(desktop))
        running.enter_context(desktop.carrying_to(laptop))
        yield laptop, desktop


def test_corrections_and_an_erasure_are_carried_without_a_conflict(machines):
    laptop, desktop = machines
    secret = laptop.stet("remember", "The door code is 4711-quokka")["id"]
    laptop.stet("remember", "The staging database is db-3", "--key", "db")
    laptop.stet("sync", laptop.folder)
    first_files = set(laptop.files())
    wait_until_carried(laptop, desktop)
    assert desktop.stet("sync", desktop.folder)["received"] == 2

    laptop.stet("remember", "The staging database is db-5", "--key", "db")
    desktop.stet("remember", "The staging database is db-7", "--key", "db")
    laptop.stet("sync")
    receipt = desktop.stet("forget", secret, "--yes")
    assert any("yet to apply" in place for place in receipt["beyond_reach"])
    for machine in (laptop, desktop, laptop):
        wait_until_carried(laptop, desktop)
        machine.stet("sync")

    wait_until_carried(laptop, desktop)
    assert first_files.isdisjoint(laptop.files())
    for machine in machines:
        assert [hit["text"][-4:] for hit in machine.stet("recall", "staging database door code")["hits"]] == ["db-7"]
        assert machine.stet("audit")["ok"]
        assert not any(b"quokka" in file.read_bytes() for file in machine.home.rglob("*") if file.is_file())
        assert not [*machine.folder.glob("*sync-conflict*")]
    assert [one["erasures_pending"] for one in desktop.stet("status")["sync"]["machines"]] == [False, False]
