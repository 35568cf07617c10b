"""What would be run. The suite `update` runs it, with each real installer."""

import json
import sys

import pytest

from stet import NotFoundError
from stet.clients import update

METADATA = """Name: stet-memory
Version: 0.1.0
Provides-Extra: here
Provides-Extra: absent
Requires-Dist: pytest; extra == 'here'
Requires-Dist: pytest<1; extra == 'absent'
"""


@pytest.fixture
def installed(write, home, monkeypatch):
    def installed(origin, installer="pip"):
        for name, content in {"METADATA": METADATA, "INSTALLER": installer, "direct_url.json": origin}.items():
            if content:
                write(f"site/stet_memory-0.1.0.dist-info/{name}", content)
        monkeypatch.syspath_prepend(home / "site")
        monkeypatch.setattr(sys, "prefix", str(home))

    return installed


def test_a_git_install_follows_its_branch_with_the_extras_that_are_there(installed):
    vcs = {"vcs": "git", "requested_revision": "main", "commit_id": "0" * 40}
    installed({"url": "https://git.example/stet", "vcs_info": vcs}, "uv")
    ((*tool, source),) = update.plan()
    assert (tool[:3], source) == (["uv", "pip", "install"], "stet-memory[here] @ git+https://git.example/stet@main")


def test_an_editable_install_stays_one(installed, home):
    installed({"url": home.as_uri(), "dir_info": {"editable": True}})
    pip = [sys.executable, "-m", "pip", "install", "--no-cache-dir"]
    assert update.plan()[-1] == [*pip, "--editable", f"{home}[here]"]


@pytest.mark.parametrize("origin", [None, "{", json.dumps({"url": "file:///gone/stet", "dir_info": {}})])
def test_without_an_origin_no_registry_is_asked(installed, origin):
    installed(origin)
    with pytest.raises(NotFoundError, match="Install it again"):
        update.plan()
