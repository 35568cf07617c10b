"""Real Chromium on a real server. Every test fails on a console error, or on a request to any other address."""

import os
import shutil
from contextlib import ExitStack
from datetime import timedelta
from pathlib import Path

import pytest

import stet
from stet.server import running
from tests.inspector import sample

AXE = Path(os.environ.get("STET_TOOLS") or Path(__file__).parents[2] / ".cache/tools").absolute()
AXE /= "axe/node_modules/axe-core/axe.min.js"


@pytest.fixture(scope="module")
def browser():
    """Not for the session: while Playwright runs, no other test can start an event loop."""
    if not (shutil.which("chromium-headless-shell") or shutil.which("chromium")):
        pytest.skip("Chromium is not on the PATH. On Debian, .ci/browser installs it.")
    pytest.importorskip("playwright")
    from tests.inspector.driving import chromium

    with chromium() as started:
        yield started


@pytest.fixture(scope="session")
def axe():
    if not AXE.exists():
        pytest.skip("axe-core is not installed. .ci/browser installs it.")
    return AXE.read_text(encoding="utf-8")


@pytest.fixture(scope="session")
def sample_store(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sample")
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("STET_")]:
            patch.delenv(name)
        patch.setenv("STET_HOME", str(folder))
        sample.fill(folder / "memory.db", folder)
    return folder / "memory.db"


@pytest.fixture
def mem(sample_store, tmp_path):
    with stet.open(shutil.copy(sample_store, tmp_path), project="apollo") as opened:
        yield opened


@pytest.fixture
def server(mem):
    with running(mem, port=0, reads_files=True) as started:
        yield started


@pytest.fixture(scope="module")
def shared_tab(browser):
    """Starting a renderer takes longer than most tests. Each of them still has an origin of its own."""
    from tests.inspector.driving import NOTING_WORK

    (context := browser.new_context(locale="en-GB", reduced_motion="reduce")).set_default_timeout(20_000)
    context.add_init_script(NOTING_WORK)
    return context.new_page()


def _forget(page, origin):
    """A later server may be given the same port."""
    (session := page.context.new_cdp_session(page)).send(
        "Storage.clearDataForOrigin", {"origin": origin, "storageTypes": "local_storage"}
    )
    session.detach()


@pytest.fixture
def tab(shared_tab, server):
    """Not yet signed in."""
    from tests.inspector.driving import Tab

    with ExitStack() as stack:
        stack.callback(_forget, shared_tab, server.url)
        stack.callback(shared_tab.goto, "about:blank")
        shared_tab.set_viewport_size({"width": 1360, "height": 860})
        shared_tab.emulate_media(color_scheme="light")
        yield (watched := stack.enter_context(Tab(shared_tab, server.url)))
    assert (watched.errors, watched.outside) == ([], [])


@pytest.fixture
def ui(tab, server):
    """Signed in as the owner."""
    tab.go(f"sign-in?code={server.tokens.lend(server.owner, timedelta(minutes=1), once=True)}&project=apollo")
    return tab
