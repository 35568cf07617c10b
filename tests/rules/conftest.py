"""The rules are pure, and so are their tests. Mutation testing runs each of them thousands of times."""

import pytest


@pytest.fixture(autouse=True, scope="session")
def scratch_home():
    """Nothing here opens a store or reads the home, so none is made."""
