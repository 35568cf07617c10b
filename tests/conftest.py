"""Every test runs in a scratch home and folder, and shares one download of each model."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

import stet

pytest_plugins = ["tests.databases"]
os.environ.setdefault("HF_HOME", str(Path(__file__).parent.parent / ".cache" / "huggingface"))
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")

_FETCH_MODELS = """
from stet import encoders

encoders.load_encoder("default", threads=1)
encoders.load_lasting(1)
encoders.load_judge(encoders.JUDGE_BASE, 1)
"""


def pytest_sessionstart(session):
    """Download and convert the default models once, before any worker starts.

    A server waits only seconds for a model, and a failure to load the judge is remembered for an hour. So on a new
    machine, a test's result would depend on which test came first. With no network, only the tests of models fail.
    """
    if not hasattr(session.config, "workerinput") and not session.config.option.collectonly:
        subprocess.run([sys.executable, "-c", _FETCH_MODELS], check=False)


@pytest.fixture(autouse=True)
def scratch_home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    for name in [name for name in os.environ if name.startswith(("STET_", "GIT_DIR", "GIT_WORK_TREE"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.chdir(home)
    return home


@pytest.fixture
def db(request, tmp_path):
    """A new store's file, or a database in the suites that tests/databases.py runs on both."""
    is_postgres = getattr(request, "param", None) == "postgres"
    return request.getfixturevalue("postgres") if is_postgres else tmp_path / "data" / "memory.db"


@pytest.fixture
def mem(db):
    """A store with default settings and the real model."""
    with stet.open(db, project="apollo") as opened:
        yield opened


@pytest.fixture
def cli(db):
    """Runs the command in a process of its own, on the same store and project as `mem`."""

    def run(*arguments, status=0, input="", env=None, cwd=None, project="apollo"):
        command = [sys.executable, "-m", "stet", "--db", str(db), *(["--project", project] if project else [])]
        done = subprocess.run(
            [*command, *map(str, arguments)], input=input, env=os.environ | (env or {}), cwd=cwd,
            capture_output=True, encoding="utf-8", timeout=300, check=False,
        )  # fmt: skip
        assert done.returncode == status, done.stderr
        return json.loads(done.stdout) if "--json" in arguments and done.stdout else done

    return run
