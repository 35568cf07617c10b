"""A store of each kind. The shared ones give each test a tenant of its own."""

import os
from urllib.parse import urlsplit
from uuid import uuid4

import pytest

import stet


@pytest.fixture(autouse=True)
def scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture(params=["sqlite", "postgres", "server"])
def where(request, tmp_path, monkeypatch):
    """The arguments of `stet.open`."""
    if request.param == "sqlite":
        return {"location": str(tmp_path / "data" / "memory.db")}
    monkeypatch.setenv("PGPASSWORD", urlsplit(os.environ["STET_TEST_POSTGRES"]).password)  # a saved agent holds none
    return {"location": os.environ[f"STET_TEST_{request.param.upper()}"], "tenant": f"default/@{uuid4().hex}"}


@pytest.fixture
def anywhere(where):
    with stet.open(**where) as opened:
        yield opened


@pytest.fixture
def mem(tmp_path):
    with stet.open(tmp_path / "data" / "memory.db") as opened:
        yield opened
