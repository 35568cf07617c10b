"""Conversations, the review of noticed statements, the machines that sync, and the size of controls on a phone."""

import shutil
from datetime import timedelta

import pytest

import stet
from tests.engine.checkouts import Checkout
from tests.inspector import agent_work
from tests.inspector.agent_work import ANSWER, ASKED, CENTS, MIGRATIONS, NARRATION, PNPM

expect = pytest.importorskip("playwright.sync_api").expect
TOO_SMALL = """() => [...document.querySelectorAll("a[href], button, input, select, textarea, summary")]
  .filter((control) => control.checkVisibility({ opacityProperty: true }))
  .map((control) => getComputedStyle(control, "::after").position === "absolute" ? control.closest(".row") : control)
  .filter((target) => target.getBoundingClientRect().height < 43.9)
  .map((target) => target.outerHTML.slice(0, 120))"""


@pytest.fixture(scope="module")
def worked_store(sample_store, tmp_path_factory):
    with stet.open(db := shutil.copy(sample_store, tmp_path_factory.mktemp("worked")), project="apollo") as mem:
        for statement in mem.review.unreviewed():
            mem.review.drop(statement.id)
        agent_work.fill(mem)
    return db


@pytest.fixture
def mem(worked_store, tmp_path):
    with stet.open(shutil.copy(worked_store, tmp_path), project="apollo") as opened:
        yield opened


def waiting(mem):
    return [statement.text for statement in mem.review.unreviewed()]


def holding(mem, text):
    """Return the trust and the project of each current statement in these words."""
    found = mem.review.browse(form="statement", status="current", limit=200).memories
    return [(hit.provenance, hit.project) for hit in found if hit.text == text]


def test_the_timeline_is_by_day_branch_and_agent(ui, axe):
    ui.press("g", "c")
    lane = ui.page.locator(".lane", has_text=ASKED)
    expect(lane.locator("> .meta")).to_have_text("fix/refundsclaude-code")
    ui.shows("2 exchanges1 noticed", lane)
    expect(ui.page.locator("section.card", has_text=ASKED)).not_to_contain_text(PNPM)
    assert ui.serious_findings(axe) == []

    ui.field("Branch").select_option("main")
    ui.lists(CENTS, PNPM)
    ui.field("Agent").select_option("codex")
    ui.lists(PNPM)
    assert "main" not in ui.page.url
    ui.field("Branch").select_option("fix/refunds")
    ui.shows("No conversation matches")


def test_a_conversation_opens_to_its_exchanges_with_narration_folded_away(ui, mem, axe):
    at_start, with_prompt = (told.memories[0].text for told in mem.review.injections(conversation="refund-test")[::-1])
    ui.go("conversations")
    ui.click(ASKED, role="link")
    first, second = ui.card("Exchange 1"), ui.card("Exchange 2")
    expect(first.get_by_text(ANSWER)).to_be_visible()
    expect(first.get_by_text(NARRATION[0])).to_be_hidden()
    first.get_by_text("While it worked").click()
    expect(first.locator("ol .words")).to_have_text([*NARRATION, "Edited billing/rounding.py"])

    ui.lists(MIGRATIONS, within=second.locator(".noticed"))
    expect(first.locator(".noticed")).to_have_count(0)
    second.get_by_text("Injected: 1 memory").click()
    ui.lists(with_prompt, within=second.locator("details"))
    ui.shows(at_start, ui.page.locator("details", has_text="Injected at the start"))
    assert ui.serious_findings(axe) == []

    ui.click(MIGRATIONS, second, "link")
    ui.click("Pin", ui.panel)
    expect(first.get_by_text(NARRATION[0])).to_be_visible()
    ui.go("conversations?turn=gone")
    ui.shows("This conversation is not here")
    ui.refused(404)


def test_review_opens_on_the_noticed_statements_each_in_its_turn(ui, axe):
    ui.click("Review 3 statements that nobody has confirmed yet.", role="link")
    row = ui.page.locator("main .row").first
    expect(row.locator("mark")).to_contain_text(MIGRATIONS)
    ui.shows("Can you put the rename in a new file?", row)
    assert ui.serious_findings(axe) == []
    ui.click("See the conversation", row, "link")
    expect(ui.page.locator(".wanted")).to_have_attribute("aria-label", "Exchange 2")


@pytest.mark.parametrize(("key", "result"), [("y", [("user", "apollo")]), ("d", []), ("m", [("user", None)])])
def test_one_key_settles_a_statement_and_another_undoes_that(ui, mem, key, result):
    ui.go("review?project=apollo")
    ui.press("j", key)
    assert (waiting(mem), holding(mem, CENTS)) == ([MIGRATIONS, PNPM], result)
    ui.page.keyboard.down(key)
    ui.settle()
    ui.page.keyboard.down(key)  # held, and so repeated
    ui.page.keyboard.up(key)
    ui.settle()
    assert waiting(mem) == [MIGRATIONS]
    ui.press("u")
    assert (waiting(mem), holding(mem, PNPM)) == ([MIGRATIONS, PNPM], [("noticed", "apollo")])


def test_an_edit_confirms_the_new_words_and_can_be_undone(ui, mem):
    ui.go("review?project=apollo")
    ui.press("e")
    ui.field("What is right").fill(edited := "Merged migrations are never edited.")
    ui.press("Control+Enter")
    assert (waiting(mem), holding(mem, edited)) == ([CENTS, PNPM], [("user", "apollo")])
    expect(ui.row(CENTS).locator("a.words")).to_be_focused()
    ui.press("u")
    assert (waiting(mem), holding(mem, edited)) == ([MIGRATIONS, CENTS, PNPM], [])


def test_a_selection_is_settled_and_undone_as_one(ui, mem):
    ui.go("review")
    ui.press("x", "j", "j", "x", "d")
    ui.shows("Dropped 2 statements.")
    assert waiting(mem) == [CENTS]
    ui.click("Undo", ui.page.locator(".toasts"))
    ui.field("Select all on this page").check()
    ui.click("Keep", ui.page.locator(".toolbar"))
    ui.shows("Nothing waits for review")
    ui.press("u")
    assert waiting(mem) == [MIGRATIONS, CENTS, PNPM]


def test_a_global_statement_moves_to_the_project_in_view(ui, mem):
    mem.review.move(mem.review.unreviewed()[0].id)
    ui.go("review")
    expect(ui.row(MIGRATIONS).get_by_role("button")).to_have_count(3)
    ui.go("review?project=apollo")
    ui.click("Move to apollo", ui.row(MIGRATIONS))
    assert holding(mem, MIGRATIONS) == [("user", "apollo")]
    ui.press("u")
    assert holding(mem, MIGRATIONS) == [("noticed", None)]


def test_sharing_is_offered_with_a_checkout_and_its_undo_takes_the_file_back(ui, mem, tmp_path):
    ui.go("review?project=apollo")
    expect(ui.page.get_by_role("button", name="Share")).to_have_count(0)
    repository = Checkout.new(tmp_path / "apollo").path
    mem.for_project(repository).remember("The linter is ruff")
    ui.reload()
    ui.press("s")
    assert [MIGRATIONS in file.read_text() for file in repository.glob(".stet/*")] == [True]
    assert waiting(mem) == [CENTS, PNPM]
    ui.press("u")
    assert (list(repository.glob(".stet/*")), holding(mem, MIGRATIONS)) == ([], [("noticed", "apollo")])


def test_a_reader_sees_what_waits_and_cannot_settle_it(tab, server, mem):
    _, grant = server.tokens.create("default", "reader", ["apollo"])
    code = server.tokens.lend(grant, timedelta(minutes=1), once=True)
    tab.go(f"sign-in?code={code}")
    tab.go("review")
    tab.shows("3 to review")
    tab.press("y", "d")
    expect(tab.card("Noticed statements").get_by_role("button")).to_have_count(0)
    assert waiting(mem) == [MIGRATIONS, CENTS, PNPM]


def test_the_overview_shows_the_machines_that_sync(ui, mem, axe, tmp_path):
    expect(ui.card("Machines")).to_have_count(0)
    (folder := tmp_path / "drive").mkdir()
    with stet.open(tmp_path / "laptop" / "memory.db", embedder="none") as laptop:
        laptop.machines.sync(folder, passphrase="four words nobody would guess")
    mem.machines.sync(folder, passphrase="four words nobody would guess")
    this, other = mem.machines.list()
    mem.machines.retire(other.id)
    ui.reload()
    ui.shows("This machine", ui.row(this.id, ui.card("Machines")))
    ui.shows("Retired", ui.row(other.id, ui.card("Machines")))
    assert ui.serious_findings(axe) == []


def test_on_a_phone_every_control_is_44_pixels_high(ui, mem, axe):
    def states():
        turn = mem.review.queue().waiting[0].turn
        for view in ["overview", "history", "state", "injections", "guard", "sources", "erasure", "audit"]:
            ui.go(view)
            yield view
        for view in ["conversations", f"conversations?turn={turn}", "review"]:
            ui.go(view)
            assert ui.serious_findings(axe) == []
            yield view
        ui.go("memories?q=staging+database")
        for keys in [["j", "x"], ["Enter"], ["Delete"], ["Escape", "Escape"]]:
            ui.press(*keys)
            yield keys[0]
        ui.click("Menu")
        yield "menu"

    ui.page.emulate_media(color_scheme="dark")
    ui.page.set_viewport_size({"width": 360, "height": 800})
    overflows = "document.body.scrollWidth > innerWidth ? ['overflow'] : []"
    findings = {name: ui.page.evaluate(TOO_SMALL) + ui.page.evaluate(overflows) for name in states()}
    assert {name: found for name, found in findings.items() if found} == {}
