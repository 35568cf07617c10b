"""An action does what it says to what is on the screen, nothing typed is lost, and lists tell the truth."""

import json
import subprocess
from datetime import datetime, timedelta

import pytest

import stet
from tests.inspector.sample import CHAT, ago
from tests.inspector.test_changes import DB, downloaded, holding

expect = pytest.importorskip("playwright.sync_api").expect
MINUTE = timedelta(minutes=1)


def id_of(mem, words):
    return next(hit.id for hit in mem.review.browse(limit=500).memories if words in hit.text)


def correct(ui, text, within=None):
    ui.click("Correct", within or ui.panel)
    ui.field("What is right").fill(text)
    ui.click("Save correction")


def test_a_corrected_turn_is_reverted_and_each_project_has_its_timeline(ui, mem):
    ui.go(f"memories?project=apollo&memory={id_of(mem, CHAT[0])}")
    correct(ui, "The migration never timed out")
    ui.click("Revert", ui.panel)
    ui.shows("Reverted 1 memory")
    assert (holding(mem, "never timed"), holding(mem, CHAT[0])) == ([], [CHAT[0]])
    ui.go("history?project=apollo")
    expect(ui.card("Timeline").locator("ol .words")).to_have_text(["The migration never timed out", CHAT[0]])

    borealis = mem.for_project("borealis")
    for number in (20, 21):
        theirs = borealis.remember(DB(number), key="staging-db")
    ui.go("history?belief=staging-db")
    expect(ui.card("Timeline").locator("h3")).to_have_text(["borealis", "apollo"])
    expect(ui.card("Timeline").locator("ol").first.locator(".words")).to_have_text([DB(21), DB(20)])
    ui.go(f"memories?memory={theirs.id}")
    ui.click("Revert", ui.panel)
    assert (holding(borealis, ".internal"), holding(mem, ".internal")) == ([DB(20)], [DB(7)])


def test_a_value_that_was_not_shown_is_never_retired(ui, mem):
    ui.go("review?project=apollo")
    mem.remember(DB(8), key="staging-db")
    ui.click("Undo", ui.row(DB(7)))
    ui.shows("no longer holds, so nothing was changed")
    assert holding(mem, ".internal") == [DB(8)]

    ui.click("Undo", ui.row(DB(8)))
    assert holding(mem, ".internal") == [DB(7)]
    ui.click("Undo", ui.page.locator(".toasts"))
    ui.click("Keep both", ui.row(DB(8)))
    assert holding(mem, ".internal") == [DB(7), DB(8)]

    ui.go(f"memories?project=apollo&as_of={ago(10):%Y-%m-%d}&form=statement")
    ui.row(DB(3)).hover()
    ui.click("Revert", ui.row(DB(3)))
    ui.shows("no longer holds")
    assert holding(mem, ".internal") == [DB(7), DB(8)]
    ui.refused(400, 400)


def test_other_conflicts_and_done_marks_stay_and_a_wrong_guess_is_removed(ui, mem):
    third = mem.remember("Ana owns the pager", at=ago(1))
    assert len(mem.review.conflicts()) == 3
    ui.go(f"review?project=apollo&memory={third.id}")
    correct(ui, "Nobody is on call")
    ui.click("Undo", ui.page.locator(".toasts"))
    assert len(mem.review.conflicts()) == 3
    for choice, left, kept in [("Keep both", 2, 3), ("Keep this", 1, 2)]:
        ui.card("Conflicts").get_by_role("button", name=choice).first.click()
        ui.settle()
        assert (len(mem.review.conflicts()), len(holding(mem, "owns the pager"))) == (left, kept)
        ui.press("u")
        assert len(mem.review.conflicts()) == 3

    done = mem.review.close(id_of(mem, "Rotate the signing keys"))
    ui.go(f"review?project=apollo&memory={done.id}")
    correct(ui, "Rotate the signing keys before June")
    ui.shows("Done", ui.panel.locator(".meta"))
    assert len(mem.review.commitments()) == 1

    (turn,) = mem.add([{"text": "The office printer is on floor 2"}], conversation="office", at=ago(2))
    mem.add([{"text": "Correction: the office printer is now on floor 5"}], conversation="office")
    ui.go(f"memories?project=apollo&source=office&memory={turn.id}")
    ui.shows("Probably corrected")
    ui.click("Not a correction", ui.panel)
    ui.lacks("Probably corrected")
    ui.press("u")
    ui.shows("Probably corrected")


def test_remembering_among_all_projects_asks_where(ui, mem):
    ui.go("memories")
    ui.click("Remember")
    ui.field("What to remember").fill("The office closes at six")
    ui.click("Remember", ui.dialog)
    assert holding(mem, "office closes") == []
    ui.field("Where").select_option(label="borealis")
    ui.click("Remember", ui.dialog)
    assert (len(holding(mem.for_project("borealis"), "office closes")), holding(mem, "office closes")) == (1, [])
    ui.click("Undo")
    assert holding(mem.for_project("borealis"), "office closes") == []


def test_the_guard_judges_the_action_in_the_field_as_the_command_would(ui, mem, tmp_path):
    subprocess.run(["git", "init", "-q", "-b", "feature", tmp_path / "orion"], check=True)
    orion = mem.for_project(tmp_path / "orion")
    orion.guard.forbid("deploy*", binding={"branch": "main"})
    orion.guard.approve("deploy docs", binding={"branch": "feature"})
    ui.go("guard?project=orion")
    ui.shows("Only where branch is main")
    expect(ui.field("Branch")).to_have_value("feature")
    ui.field("Action").fill("deploy docs")
    ui.click("Check")
    ui.shows("Allow", ui.page.locator(".outcome"))
    assert orion.guard.check("deploy docs").decision == "allow"
    ui.field("Branch").fill("main")
    ui.click("Check")
    ui.shows("Deny", ui.page.locator(".outcome"))

    ui.field("Action").fill("empty the bucket")
    ui.click("Check")
    ui.shows("Approve once")
    ui.field("Action").fill("list the bucket")
    ui.lacks("Approve once")


def test_a_drifted_note_shows_what_it_says_now_and_each_choice_mends_it(ui, mem, tmp_path):
    (folder := tmp_path / "zoo").mkdir()
    animals = ("walrus", "heron", "otter")
    for pen in (1, 2):
        for animal in animals:
            (folder / f"{animal}.md").write_text(f"The {animal} lives in pen {pen}\n")
        if pen == 1:
            mem.sources.sync(folder)
    ui.go("sources?project=apollo")
    ui.shows("Its file now says:The walrus lives in pen 2")
    ui.click("Read again", ui.row("walrus"))
    ui.click("Undo")
    assert holding(mem, "walrus") == ["The walrus lives in pen 1"]
    ui.click("Read again", ui.row("walrus"))
    correct(ui, "The heron lives in pen 2", ui.row("heron"))
    ui.click("Forget", ui.row("otter"))
    ui.click("Erase 1 memory for good")
    ui.press("Escape")
    ui.lists("The cache holds 512 MB", within=ui.card("Drifted"))
    assert holding(mem, "lives in") == [f"The {animal} lives in pen 2" for animal in sorted(animals)]

    ui.go("memories?project=apollo")
    ui.click("More filters")
    ui.field("Source").fill("zoo/walrus.md:1")
    ui.lists("The walrus lives in pen 2")
    ui.shows("zoo/walrus.md:1", ui.row("walrus"))
    assert {record.text[:10] for record in mem.erasure.plan(source="zoo/walrus.md").targets} == {"The walrus"}


def test_every_injection_is_reached_and_a_forgotten_statement_is_not_told_again(ui, mem):
    (turn,) = mem.add([{"text": "Never rebase the kestrel branch."}], conversation="one")
    (noticed,) = mem.review.notice([turn.id])
    assert mem.review.orient("Can I rebase the kestrel branch?").ids
    mem.review.log_injection([noticed.id], client="gemini", event="BeforeAgent", conversation="old", at=ago(2))
    for number in range(20):
        mem.review.log_injection([turn.id[::-1]], client="codex", event="SessionStart", conversation=str(number))
    ui.go("injections?project=apollo")
    ui.click("Older")
    ui.shows("21–23")
    ui.click("Never rebase the kestrel branch.", role="link")
    ui.click("Forget", ui.panel)
    ui.click("Erase 2 memories for good")
    assert "kestrel" not in mem.review.orient("Can I rebase the kestrel branch?").text


def test_a_receipt_outlasts_a_lost_reply_a_keystroke_and_the_page(ui, mem, tmp_path):
    def cut(route):
        route.fetch()
        route.abort()

    mem.add([{"text": "Nothing much happened in the café. " * 60 + "The safe opens with Zürich-77."}])
    ui.go("erasure")
    ui.field("Containing this text").fill("zurich-77")
    ui.click("Preview")
    expect(ui.card("Preview and receipt").locator("mark")).to_have_text("Zürich-77")
    ui.page.route("**/erasure/apply*", cut, times=1)
    ui.click("Erase 1 memory for good")
    ui.shows("The change may have been made")
    ui.click("Erase 1 memory for good")
    ui.field("Containing this text").fill("x")
    ui.shows("Erased 1 memory", ui.card("Preview and receipt"))
    ui.reload()
    ui.click("Show receipt")
    assert mem.audit.verify(json.loads(downloaded(ui, "Download receipt").read_text())).ok
    ui.press("Escape")
    ui.refused("ERR_FAILED")

    (other := mem.for_tenant("other")).remember("Lunch is at noon")
    (foreign := tmp_path / "foreign.json").write_text(json.dumps(stet.plain(other.audit.head())))
    ui.go("audit")
    ui.page.locator("input[type=file]").set_input_files(foreign)
    ui.shows("That file is from another store")


def test_a_draft_outlasts_a_failure_another_change_and_the_session(tab, mem, server):
    def sign_in():
        _, grant = server.tokens.create("default", "owner")
        tab.go(f"sign-in?code={server.tokens.lend(grant, MINUTE, once=True)}")
        tab.go(f"memories?project=apollo&form=statement&memory={id_of(mem, 'flaky')}")
        return grant

    grant = sign_in()
    tab.page.route("**/review/correct*", lambda route: route.abort(), times=1)
    correct(tab, "The checkout test is sound")
    tab.row("PDF/A").hover()
    tab.click("Pin", tab.row("PDF/A"))
    tab.shows("Stet is not answering", tab.panel)
    expect(tab.field("What is right")).to_have_value("The checkout test is sound")

    server.tokens.revoke(grant.id)
    tab.click("Save correction")
    tab.shows("because the token that it was made with was revoked")
    tab.lacks("checkout")
    sign_in()
    tab.click("Save correction")
    assert holding(mem, "checkout test") == ["The checkout test is sound"]
    tab.refused("ERR_FAILED", 401)

    with stet.server.running(mem, port=0) as earlier:
        session = earlier.tokens.lend(earlier.owner, MINUTE)
    tab.page.evaluate("token => localStorage.setItem('stet.token', token)", session)
    tab.reload()
    tab.shows("because Stet was restarted")
    tab.refused(401)


def test_lists_say_what_matches_what_is_only_near_and_what_held_then(ui, mem):
    ui.go("memories?project=apollo&form=statement&q=banana bread recipe")
    ui.shows("Nothing matches")
    mem.remember("We use pnpm, not npm")
    ui.field("Search memories").fill("which package manager?")
    ui.shows("We use pnpm, not npm")

    mem.for_project(None).remember("The staging database is shared", key="staging-db")
    ui.go("memories?project=apollo&form=statement")
    ui.shows("Overridden in this project", ui.row("is shared"))
    assert holding(mem, "is shared") == []

    then = datetime.now().astimezone()
    mem.review.close(id_of(mem, "Rotate the signing keys"))
    mem.review.resolve(id_of(mem, "Marco owns"), keep_both=True)
    ui.go(f"memories?project=apollo&form=statement&as_of={then.isoformat().replace('+', '%2B')}")
    expect(ui.row("Rotate the signing keys").locator(".badge")).to_have_count(0)
    ui.shows("In conflict", ui.row("Marco owns"))


def test_a_token_is_offered_only_what_it_may_do_and_no_file_is_claimed_read(tab, server):
    _, grant = server.tokens.create("default", "owner", ["apollo"])
    tab.go(f"sign-in?code={server.tokens.lend(grant, MINUTE, once=True)}")
    tab.go("memories?project=apollo&kind=preference")
    for text, offered in [("small pull requests", 1), ("British English", 0)]:
        tab.row(text).get_by_role("link").click()
        tab.shows(text, tab.panel)
        expect(tab.row(text).get_by_role("checkbox")).to_have_count(offered)
        expect(tab.panel.get_by_role("button", name="Correct")).to_have_count(offered)
    tab.go("sources?project=apollo")
    tab.shows("No file was read")
    tab.lacks("Nothing has drifted")
