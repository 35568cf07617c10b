"""No client of the real machine can be found from these tests."""

import json
import os
import shutil

import pytest

from stet import hooks
from stet.cli import app

_CLIENTS_OWN = (
    "CLAUDE", "CODEX", "GEMINI", "COPILOT", "OPENCLAW", "CLINE", "GROK", "HERMES", "CURSOR", "XDG_CONFIG_HOME",
    "APPDATA", "LOCALAPPDATA", "PGPASSWORD",
)  # fmt: skip


@pytest.fixture(autouse=True)
def home(scratch_home, tmp_path, monkeypatch):
    """Its name needs quoting in a shell."""
    (home := scratch_home / "Test Üser (x)").mkdir()
    (programs := tmp_path / "programs").mkdir()
    (programs / "git").symlink_to(shutil.which("git"))
    for name in [name for name in os.environ if name.startswith(_CLIENTS_OWN)]:
        monkeypatch.delenv(name)
    for name, value in {"HOME": home, "USERPROFILE": home, "PATH": programs}.items():
        monkeypatch.setenv(name, str(value))
    monkeypatch.chdir(home)
    yield home
    hooks.stop()


@pytest.fixture
def run(capsys):
    """Runs a command in this process, and gives its JSON."""

    def run(*arguments, status=0, as_json=True):
        words = [*map(str, arguments), *["--json"] * as_json]
        left_with = app.application(words)(words, standalone_mode=False)
        printed = capsys.readouterr().out
        assert (left_with or 0) == status, printed
        return json.loads(printed) if as_json else printed

    return run


@pytest.fixture
def snapshot(home):
    """Every file and folder outside Stet's own home, with its mode and its bytes or its link."""

    def state(path):
        return path.lstat().st_mode, path.readlink() if path.is_symlink() else path.is_file() and path.read_bytes()

    return lambda: {path: state(path) for path in home.rglob("*") if ".stet" not in path.parts}


@pytest.fixture
def write(home):
    def write(name, content):
        (path := home / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes((content if isinstance(content, str) else json.dumps(content, indent=2)).encode())
        return path

    return write
