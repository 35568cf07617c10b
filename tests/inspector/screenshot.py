"""Draws the picture in the docs."""

import os
import tempfile
from datetime import timedelta
from pathlib import Path

import stet
from stet.server import running
from tests.inspector import sample
from tests.inspector.driving import Tab, chromium

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chromium() as browser:
        os.environ["STET_HOME"] = folder
        sample.fill(db := Path(folder, "memory.db"), Path(folder))
        with stet.open(db) as mem, running(mem, port=0) as server:
            tab = Tab(browser.new_page(viewport={"width": 1360, "height": 760}, locale="en-GB"), server.url)
            tab.go(f"sign-in?code={server.tokens.lend(server.owner, timedelta(minutes=1), once=True)}")
            tab.go("memories?project=apollo&q=which database does staging use?")
            tab.page.locator("summary").first.click()
            tab.page.locator("a.words").first.click()
            tab.page.mouse.move(0, 0)
            tab.settle()
            tab.page.screenshot(path=Path(__file__).parents[2] / "docs" / "inspector.png")
