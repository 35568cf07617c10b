import os
from pathlib import Path

import pytest
from machine import Machine

from stet import hooks


@pytest.fixture
def machine(tmp_path):
    machine = Machine(tmp_path / "Test Üser (x)", Path(os.environ["STET_TOOLS"]), HF_HOME=os.environ["HF_HOME"])
    yield machine
    for run in machine.home.glob("*/run"):
        hooks.stop(home=str(run.parent))
