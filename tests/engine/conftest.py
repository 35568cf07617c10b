import pytest


@pytest.fixture
def no_model(monkeypatch):
    """For tests that are not about meaning, which are several times quicker without it."""
    monkeypatch.setenv("STET_EMBEDDER", "none")
