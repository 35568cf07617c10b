"""Driving the inspector as a person would: by what its controls are called."""

import shutil
from contextlib import contextmanager

from playwright.sync_api import expect, sync_playwright

_QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
_QUIET += ["--disable-component-update", "--disable-sync", "--disable-features=AutofillServerCommunication"]
# Run before the page's own scripts. A long timer never fires, so an offer to undo waits for the slowest machine.
NOTING_WORK = """{
  const [send, start, stop] = [fetch, setTimeout, clearTimeout];
  const pending = (window.pending = new Set());
  window.fetch = async (...request) => {
    pending.add(request);
    try {
      const reply = await send(...request);
      await reply.clone().blob();
      return reply;
    } finally {
      pending.delete(request);
    }
  };
  window.setTimeout = (action, wait) => {
    if (wait > 5000) return 0;
    const id = start(() => (pending.delete(id), action()), wait);
    return pending.add(id), id;
  };
  window.clearTimeout = (id) => (pending.delete(id), stop(id));
}"""
_SETTLED = """async () => {
  const tick = () => new Promise((resolve) => setTimeout(resolve, 10));
  const has = (selector) => document.querySelector(selector);
  const isBusy = () => window.pending?.size || !has("h1") || has("[aria-busy=true], dialog:not([open])");
  for (let calm = 0; calm < 3; calm = isBusy() ? 0 : calm + 1) await tick(); // one step may be handing over to the next
}"""
_SERIOUS = """async () => (await axe.run({ resultTypes: ["violations"], preload: false })).violations
  .filter(({ impact }) => ["serious", "critical"].includes(impact))
  .map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`)"""
expect.set_options(timeout=20_000)


@contextmanager
def chromium():
    program = shutil.which("chromium-headless-shell") or shutil.which("chromium")  # the first starts far sooner
    with sync_playwright() as playwright:
        yield (browser := playwright.chromium.launch(executable_path=program, args=_QUIET))
        browser.close()


class Tab:
    def __init__(self, page, url):
        self.page, self.url, self.errors, self.outside = page, url, [], []
        self._listeners = {
            "console": lambda message: message.type in ("error", "warning") and self.errors.append(message.text),
            "pageerror": lambda error: self.errors.append(str(error)),
            "request": lambda sent: sent.url.startswith((f"{url}/", f"blob:{url}/")) or self.outside.append(sent.url),
        }

    def __enter__(self):
        for event, listener in self._listeners.items():
            self.page.on(event, listener)
        return self

    def __exit__(self, *_):
        for event, listener in self._listeners.items():
            self.page.remove_listener(event, listener)

    def settle(self):
        self.page.evaluate(_SETTLED)

    def go(self, address):
        self.page.goto(f"{self.url}/#/{address}")
        self.settle()

    def reload(self):
        self.page.reload()
        self.settle()

    def click(self, name, within=None, role="button"):
        (within or self.page).get_by_role(role, name=name, exact=True).click()
        self.settle()

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)
            self.settle()

    def field(self, label):
        return self.page.get_by_label(label, exact=True)

    def card(self, title):
        return self.page.get_by_role("region", name=title, exact=True)

    def row(self, text, within=None):
        return (within or self.page).locator(".row", has_text=text)

    def shows(self, text, within=None):
        expect(within or self.page.locator("body")).to_contain_text(text)

    def lacks(self, text):
        """Nowhere in the page, not even in an attribute."""
        expect(self.page.locator("body")).not_to_contain_text(text)
        self.settle()
        assert text not in self.page.content()

    def lists(self, *texts, within=None):
        """These memories and no others, in this order."""
        expect((within or self.page.locator("main")).locator(".row > .body > .words")).to_have_text(list(texts))

    def refused(self, *statuses):
        """Chromium itself logs each request that fails. The test expects just these."""
        while len(self.errors) < len(statuses):  # the log comes by another way than the reply
            self.page.wait_for_event("console")
        assert len(self.errors) == len(statuses), self.errors
        assert all(str(status) in error for status, error in zip(statuses, self.errors, strict=True)), self.errors
        self.errors.clear()

    def serious_findings(self, axe):
        if not self.page.evaluate("'axe' in window"):
            self.page.evaluate(axe)
        return self.page.evaluate(_SERIOUS)

    @property
    def panel(self):
        return self.page.get_by_role("complementary", name="Memory")

    @property
    def dialog(self):
        return self.page.get_by_role("dialog")
