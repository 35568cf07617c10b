"""Every view and every layer over it, in both themes and at both widths."""

import pytest

VIEWS = ["overview", "history", "state", "review", "injections", "guard", "sources", "erasure", "audit"]


def states(ui):
    """Brings the page into each in turn."""
    for view in VIEWS:
        ui.go(view)
        if view in ("guard", "erasure"):
            ui.page.locator("main input").first.fill("db-3")
            ui.press("Enter")
        yield view
    ui.go("memories?q=staging+database&form=statement&since=2020-01-01")
    ui.page.locator("summary").first.click()
    ui.press("x")
    yield "search"
    for name, keys in [("memory", ["j", "Enter"]), ("forget", ["Delete"]), ("palette", ["Escape", "Control+k"])]:
        ui.press(*keys)
        yield name


@pytest.mark.parametrize(("theme", "width"), [("light", 1360), ("dark", 360)])
def test_axe_finds_nothing_serious_and_nothing_overflows(ui, mem, axe, theme, width):
    mem.remember("unbroken" * 40, key="key" * 40, source="source" * 40, kind="commitment")
    ui.page.emulate_media(color_scheme=theme)
    ui.page.set_viewport_size({"width": width, "height": 800})
    findings = {
        name: ui.serious_findings(axe) + ["overflow"] * ui.page.evaluate(f"document.body.scrollWidth > {width}")
        for name in states(ui)
    }
    assert {name: found for name, found in findings.items() if found} == {}


def test_a_chosen_theme_outlasts_a_reload_and_the_menu_unfolds_on_a_phone(ui):
    def background():
        return ui.page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = background()
    ui.page.set_viewport_size({"width": 360, "height": 800})
    ui.click("Menu")
    ui.click("Dark theme")
    ui.click("Audit", role="link")
    assert not ui.page.get_by_role("navigation").is_visible()
    ui.reload()
    assert background() != light
    ui.press("?")
    ui.shows("Keyboard shortcuts", ui.dialog)
