import pytest

from stet.engine.sync import keys
from tests.engine.sync.world import Machine


@pytest.fixture(autouse=True)
def cheap_keys(monkeypatch):
    """tests/released opens a folder at scrypt's real cost."""
    monkeypatch.setattr(keys, "SCRYPT_COST", 2**4)


@pytest.fixture
def machine(tmp_path):
    """Makes machines that see one folder, as on a network share, or else each its own."""
    made = []

    def make(name, *, apart=False, **options):
        made.append(Machine(tmp_path, name, None if apart else tmp_path / "folder", **options))
        return made[-1]

    yield make
    for one in made:
        one.mem.close()


@pytest.fixture
def laptop(machine):
    return machine("laptop")


@pytest.fixture
def desktop(machine):
    return machine("desktop")
