"""No test may reach the machine's own service manager, so a script on the path notes what it would have been told."""

import plistlib
import shutil
import subprocess
import sys

import pytest

import stet
from stet.server import service

ANALYZE = shutil.which("systemd-analyze")
MANAGER = """#!/bin/sh
echo "$*" >> "$HOME/told"
# Like launchd, it keeps a job for a while after `bootout`, and refuses to load it again meanwhile.
job="$HOME/job"
state=gone
[ -f "$job" ] && read -r state < "$job"
case "$* $state" in
    *is-active*) echo active ;;
    bootstrap*gone) echo loaded > "$job" ;;
    bootstrap*) echo "Bootstrap failed: 5: Input/output error" >&2; exit 5 ;;
    bootout*loaded) echo leaving > "$job" ;;
    print*leaving) echo gone > "$job" ;;
    print*loaded) echo "state = running" ;;
    print*) exit 113 ;;
esac
"""


@pytest.fixture(autouse=True)
def told(scratch_home, monkeypatch):
    (folder := scratch_home / "bin").mkdir()
    for name in ("systemctl", "launchctl"):
        (folder / name).write_text(MANAGER)
        (folder / name).chmod(0o700)
    monkeypatch.setenv("PATH", str(folder))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    return lambda: (scratch_home / "told").read_text()


@pytest.mark.parametrize(
    ("kind", "start", "stop"), [(service.Systemd, "enable", "disable --now"), (service.Launchd, "bootstrap", "bootout")]
)
def test_install_and_uninstall_can_be_repeated(kind, start, stop, told, scratch_home):
    manager = kind()
    assert manager.file.is_relative_to(scratch_home) and not service.status(manager).installed
    for port in (1, 2):
        assert service.install(manager, service.definition(manager, None, [f"--port={port}"]), start=True).running
    assert "--port=2" in manager.file.read_text() and start in told()
    assert not any(service.uninstall(manager).installed for _ in range(2))
    assert stop in told().rpartition(start)[2]


def test_a_file_of_the_users_own_is_left_alone():
    (manager := service.Systemd()).file.parent.mkdir(parents=True)
    manager.file.write_text("[Service]\n")
    with pytest.raises(stet.InvalidInputError):
        service.install(manager, b"", start=True)
    with pytest.raises(stet.InvalidInputError):
        service.uninstall(manager)
    assert manager.file.read_text() == "[Service]\n"


def test_a_missing_manager_is_reported(monkeypatch):
    monkeypatch.setenv("PATH", "/nonexistent")
    text = service.definition(manager := service.Systemd(), None, [])
    with pytest.raises(stet.StetError, match="written but not started"):
        service.install(manager, text, start=True)
    assert (service.status(manager).installed, service.status(manager).running) == (True, False)


def test_paths_stay_whole_and_secrets_stay_out(monkeypatch):
    monkeypatch.setenv("STET_TOKEN", "hunter2")
    odd = '/data/my "50%" <$HOME>\\.db'
    job = plistlib.loads(service.definition(service.Launchd(), odd, ["--port=1"]))
    assert job["ProgramArguments"] == [sys.executable, "-P", "-m", "stet", "serve", "--port=1"]
    assert job["EnvironmentVariables"]["STET_DB"] == odd and "hunter2" not in str(job)
    unit = service.definition(service.Systemd(), odd, ["--tenant=$a"]).decode()
    assert r'Environment="STET_DB=/data/my \"50%%\" <$HOME>\\.db"' in unit and '"--tenant=$$a"' in unit
    for store in ("postgresql://ana:hunter2@localhost/stet", "a\nExecStartPre=x"):
        with pytest.raises(stet.InvalidInputError):
            service.definition(service.Systemd(), store, [])


@pytest.mark.skipif(not ANALYZE, reason="needs systemd-analyze")
def test_systemd_accepts_the_unit_that_the_command_writes(cli):
    file = cli("service", "install", "--port", "9000", "--no-start", "--json")["file"]
    done = subprocess.run([ANALYZE, "verify", "--man=no", file], capture_output=True, text=True, check=False)
    assert (done.returncode, "stet.service" in done.stderr) == (0, False), done.stderr
