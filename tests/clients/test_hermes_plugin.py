"""Hermes gets the plugin's folder however it was installed. Run this file to write `src/plugin.yaml` anew."""

import tomllib
from pathlib import Path

import pytest

from stet.integrations.hermes import plugin

ROOT = Path(__file__).parents[2]
MANIFEST = ROOT / "src/plugin.yaml"


def manifest():
    return plugin.manifest(tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["dependencies"])


def test_the_folder_for_git_installs_names_the_present_dependencies():
    assert MANIFEST.read_text() == manifest(), "Run `python -m tests.clients.test_hermes_plugin`."


@pytest.mark.parametrize("is_on_path", [True, False])
def test_a_hermes_that_builds_its_environments_gets_the_folder_and_no_pip(run, home, write, monkeypatch, is_on_path):
    for python in (".local/bin/python", ".hermes/hermes-agent/venv/bin/python"):
        write(python, f'#!/bin/sh\n: > "{home}/ran"\n').chmod(0o700)
    write(".hermes/hermes-agent/venv/pyvenv.cfg", "")
    write(".hermes/installs/key/facts.json", {})
    write(".local/bin/hermes", '#!/bin/sh\nread -r status < "$HOME/status"; echo "Status:    $status"\n').chmod(0o700)
    if is_on_path:
        monkeypatch.setenv("PATH", str(home / ".local/bin"))

    (outcome,) = run("init", "--client", "hermes", "--yes")["clients"]
    assert outcome["state"] == "wired" and "hermes memory setup stet" in outcome["notes"][0]
    assert (home / ".hermes/plugins/stet/plugin.yaml").exists() and not (home / "ran").exists()
    if is_on_path:
        write("status", "available\n")
        assert plugin.check()
        write("status", "not available\n")
        with pytest.raises(Exception, match="hermes memory setup stet"):
            plugin.check()


if __name__ == "__main__":
    MANIFEST.write_text(manifest())
