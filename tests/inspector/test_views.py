"""What each view shows."""

import re

import pytest

from tests.inspector.sample import CHAT, ago

expect = pytest.importorskip("playwright.sync_api").expect
DB = "The staging database is db-{}.internal".format


def test_the_overview_counts_and_splits_and_leads_to_what_it_counts(ui, mem):
    summary = mem.review.summary()
    expect(ui.page.locator(".tile strong")).to_have_text(
        [str(summary.memories), f"{summary.traced / summary.memories:.0%}", "1", "2"]
    )
    expect(ui.card("Last 30 days").get_by_role("link")).to_have_count(30)
    older = f"Over a year{summary.ages['older']}"
    for title, text in [("source", "slow-migration4"), ("project", "Global1"), ("age", older)]:
        ui.shows(text, ui.card(f"By {title}"))
    ui.click("Bugs 1", role="link")
    ui.lists("The checkout test is flaky when the clock crosses midnight")

    ui.go("memories?project=apollo&kind=convention")
    ui.lists("Money is stored in cents, as integers")
    ui.field("Project").select_option(label="All projects")
    ui.shows(f"{summary.memories + 2} memories")


def test_search_follows_the_typing_and_explains_each_rank(ui):
    ui.press("/")
    ui.page.keyboard.type("stagi")
    ui.shows("for “staging”")
    ui.page.keyboard.type("ng database")
    expect(ui.page).to_have_url(re.compile("q=held-"))
    expect(ui.page.get_by_text("for “staging”")).to_have_count(0)
    assert "stag" not in ui.page.url
    ui.settle()
    (best := ui.page.locator(".row").first).locator("summary").click()
    ui.shows(DB(7), best)
    expect(best.locator(".ranking li", has_text="Shared words")).to_contain_text("+")
    expect(ui.row(DB(3))).to_have_count(0)

    ui.row(CHAT[2]).get_by_role("link").click()
    ui.reload()
    expect(ui.field("Search memories")).to_have_value("staging database")
    expect(ui.panel.locator("ol .words")).to_have_text(CHAT)
    ui.click("slow-migration", ui.panel, "link")
    ui.lists(*CHAT[::-1])


def test_a_note_is_listed_by_its_words_and_opens_with_its_front_matter(ui, mem, tmp_path):
    (note := tmp_path / "zoo.md").write_text("---\ntitle: Zoo\ntags: zoo\n---\nA walrus sleeps")
    mem.sources.sync(note)
    ui.go("memories?tag=zoo")
    ui.click("A walrus sleeps", role="link")
    ui.shows("title: Zoo", ui.panel.locator("blockquote"))


def test_filters_sorting_and_pages_are_kept_in_the_address(ui, mem):
    ui.go("memories?project=apollo")
    ui.click("Next")
    ui.reload()
    ui.shows(f"51–100 of {mem.review.summary().memories}")
    ui.field("Status").select_option("superseded")
    ui.field("Sort order").select_option("oldest")
    ui.lists(DB(1), DB(3), "The API rate limit is 100 requests a minute")
    ui.click("More filters")
    ui.field("Said until").fill(f"{ago(26):%Y-%m-%d}")
    ui.lists(DB(1), DB(3))
    ui.field("Tag").fill("billing")
    ui.shows("Nothing matches")
    ui.click("Clear the search", role="link")
    ui.shows("1–50 of")


def test_the_date_control_shows_a_belief_and_the_whole_memory_as_they_were(ui):
    ui.go("history?project=apollo")
    ui.field("Key or id").fill("staging-db")
    ui.click("Show")
    expect(ui.card("Timeline").locator("ol .words")).to_have_text([DB(7), DB(3), DB(1)])
    ui.field("Date").fill(f"{ago(70):%Y-%m-%d}")
    whole = ui.card("The whole memory")
    statements = whole.locator(".row", has_not=ui.page.locator(".meta > b", has_text="Note")).locator(".body > .words")
    expect(statements).to_have_text([DB(1), "Answer in British English"])
    ui.shows("Kafka", whole)  # that note gives its own date
    ui.shows(DB(1), ui.page.locator(".timeline li", has_text="Held on this date"))
    ui.field("Date").fill(f"{ago(200):%Y-%m-%d}")
    expect(statements).to_have_text(["Answer in British English"])
    ui.field("Day").press("Home")  # the day of the oldest note
    expect(statements).to_have_count(0)
    ui.shows("PostgreSQL", whole)
    ui.card("Timeline").locator("ol .link").nth(1).click()
    ui.shows(DB(3), ui.page.locator(".row").first)


def test_project_state_and_what_changed_since_a_date(ui):
    ui.go("state?project=apollo")
    ui.lists("Never deploy on a Friday", within=ui.card("Constraints"))
    expect(ui.card("Changes").locator("del")).to_have_text(["db-3.internal", "100"])
    ui.field("Changed since").fill(f"{ago(30):%Y-%m-%d}")
    expect(ui.card("Changes").locator("del")).to_have_text(["db-3.internal", "100", "db-1.internal"])


def test_injections_show_what_was_given_and_not_what_was_erased(ui, mem):
    ui.go("injections")
    ui.lists(DB(7), CHAT[2], within=(latest := ui.page.locator("li.card", has_text="codex")))
    mem.erasure.apply(mem.erasure.plan(ids=[mem.history("staging-db")[-1].id]))
    ui.click("Refresh")
    ui.lists(CHAT[2], within=latest)
    ui.shows("1 memory in it has since been erased")


def test_an_empty_memory_says_what_to_do_in_every_view(tab, server):
    _, grant = server.tokens.create("newcomer", "owner")
    tab.go(f"sign-in?code={server.tokens.lend(grant, ago(0) - ago(1), once=True)}")
    for link in tab.page.locator("nav a").all():
        link.click()
        tab.settle()
        expect(tab.page.locator(".empty").first).to_be_visible()


def test_a_bad_link_and_a_lost_server_are_explained(ui):
    ui.go("nowhere")
    ui.shows("This link leads to no view")
    ui.go("memories?kind=nonsense&page=x&since=soon")
    ui.shows("'nonsense' is not a kind")
    ui.go("state?memory=missing")
    ui.shows("This memory is not here", ui.panel)
    ui.page.route("**/review/browse*", lambda route: route.abort(), times=1)
    ui.go("memories")
    ui.shows("Stet is not answering")
    ui.click("Try again")
    ui.shows("1–50 of")
    ui.refused(400, 404, "ERR_FAILED")
