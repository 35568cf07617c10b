"""Every test runs in a scratch home and folder, and shares one download of each model."""

import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ.setdefault("HF_HOME", str(Path(__file__).parent.parent / ".cache" / "huggingface"))
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=50)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def scratch_home(tmp_path_factory, monkeypatch):
    home = tmp_path_factory.mktemp("home")
    for name in [name for name in os.environ if name.startswith(("STET_", "GIT_DIR", "GIT_WORK_TREE"))]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("USERPROFILE", str(home))
    monkeypatch.chdir(home)
    return home
