"""For the adapter that ADAPTER names: its examples, its extra and its types."""

import os
import re
import subprocess
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path

import pytest
from packaging.requirements import Requirement

ROOT, ADAPTER = Path(__file__).resolve().parents[3], os.environ["ADAPTER"]
SECTIONS = dict(re.findall(r"(?ms)^## (.+?)\n(.*?)(?=^## |\Z)", (ROOT / "docs" / "frameworks.md").read_text("utf-8")))


@pytest.mark.parametrize(
    "code", re.findall(r"(?s)```python\n(.*?)```", SECTIONS[os.environ["TITLE"]]) or [None], ids=lambda _: ""
)
def test_the_example_runs_as_written(code):
    Path("example.py").write_text(code, "utf-8")
    assert "db-7" in subprocess.check_output([sys.executable, "example.py"], text=True, timeout=300)


def test_the_extra_admits_this_release():
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]
    for requirement in map(Requirement, extras[ADAPTER.replace("_", "-")]):
        assert version(requirement.name) in requirement.specifier


def test_its_types_fit_the_frameworks_own():
    (source,) = (ROOT / "src" / "stet" / "integrations").glob(f"{ADAPTER}*")
    command = [sys.executable, "-m", "mypy", "--follow-imports=silent", f"--cache-dir={sys.prefix}/mypy", source]
    checked = subprocess.run(command, cwd=ROOT, capture_output=True, text=True)
    assert checked.returncode == 0, checked.stdout
