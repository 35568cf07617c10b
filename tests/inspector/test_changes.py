"""Every change that the page can make, checked in the store."""

import json
from pathlib import Path

import pytest

from tests.inspector.sample import CHAT

expect = pytest.importorskip("playwright.sync_api").expect
DB = "The staging database is db-{}.internal".format


def holding(mem, words):
    return sorted(hit.text for hit in mem.review.browse(status="current", limit=500).memories if words in hit.text)


def downloaded(ui, button):
    with ui.page.expect_download() as download:
        ui.click(button)
    return Path(download.value.path())


def test_one_memory_is_corrected_pinned_reverted_and_forgotten_in_place(ui, mem):
    borealis = mem.for_project("borealis")
    ui.go("memories?form=statement")
    ui.click("The mobile app is built with Kotlin", role="link")
    ui.click("Correct", ui.panel)
    ui.field("What is right").fill("Nobody has chosen a stack for mobile")
    ui.click("Save correction")
    ui.shows("Nobody has chosen", ui.panel.locator("blockquote"))
    assert (holding(borealis, "mobile"), holding(mem, "mobile")) == (["Nobody has chosen a stack for mobile"], [])
    ui.click("Pin", ui.panel)
    assert [hit.project for hit in borealis.review.browse(pinned=True).memories] == ["borealis"]
    ui.click("Undo")
    assert not borealis.review.browse(pinned=True).total
    ui.click("Revert", ui.panel)
    assert holding(borealis, "mobile") == ["The mobile app is built with Kotlin"]
    ui.shows("Kotlin", ui.panel.locator("blockquote"))
    ui.click("Nobody has chosen a stack for mobile", ui.panel, "link")
    ui.click("Restore", ui.panel)
    assert holding(borealis, "mobile") == ["Nobody has chosen a stack for mobile"]
    ui.click("Forget", ui.panel)
    ui.click("Erase 4 memories for good")
    ui.shows("Erased 4 memories", ui.dialog)
    ui.lacks("mobile")
    assert not borealis.erasure.plan(containing="mobile").targets


def test_many_memories_are_changed_at_once(ui, mem):
    ui.go("memories?project=apollo&tag=billing")
    bar, before = ui.page.locator(".toolbar"), [hit.text for hit in mem.review.browse(tags=["billing"]).memories]
    ui.field("Select all on this page").check()
    ui.click("Pin", bar)
    assert mem.review.browse(tags=["billing"], pinned=True).total == 2
    ui.click("Correct", bar)
    ui.field("Memory 1").fill("Invoices are HTML")
    ui.field("Memory 2").fill("Money is stored as decimals")
    ui.click("Save correction")
    ui.lists("Money is stored as decimals", "Invoices are HTML")
    ui.field("Select all on this page").check()
    ui.click("Revert", bar)
    ui.lists(*before)
    ui.field("Select all on this page").check()
    ui.click("Forget", bar)
    ui.click("Cancel")
    assert mem.review.browse(tags=["billing"]).total == 2
    ui.click("Forget", bar)
    ui.click("Erase 6 memories for good")
    assert mem.review.browse(tags=["billing"]).total == 0


def test_the_keyboard_alone_finds_changes_and_adds(ui, mem):
    ui.press("Control+k")
    ui.page.keyboard.type("why did the migration time out")
    ui.shows(CHAT[0], ui.dialog)
    options = ui.dialog.get_by_role("option").all_text_contents()
    ui.press(*["ArrowDown"] * options.index(f"{CHAT[0]}Memory"), "Enter")
    ui.shows(CHAT[0], ui.panel.locator("blockquote"))
    ui.press("e", "Control+a")
    ui.page.keyboard.type("The migration did not fail")
    ui.press("Control+Enter")
    assert mem.review.browse(status="outdated").memories[0].text == CHAT[0]
    ui.press("u", "Escape")
    assert holding(mem, "migration time") + holding(mem, "did not fail") == [CHAT[0]]

    ui.press("g", "m", "j", "j", "k", "p", "x")
    assert mem.review.browse().memories[0].pinned
    ui.shows("1 selected")
    ui.press("Enter", "Escape")
    expect(ui.page.locator("main a.words").first).to_be_focused()

    ui.press("Meta+k")
    ui.page.keyboard.type("remember")
    ui.press("Enter")
    ui.page.keyboard.type("The office closes at six")
    ui.press("Control+Enter")
    assert holding(mem, "office closes") == ["The office closes at six"]


@pytest.mark.parametrize(("choice", "kept"), [("Keep this", ["Priya"]), ("Keep both", ["Marco", "Priya"])])
def test_a_conflict_a_commitment_and_a_replacement_each_take_one_click(ui, mem, choice, kept):
    ui.go("review")
    ui.card("Conflicts").get_by_role("button", name=choice).first.click()
    ui.shows("No conflicts")
    assert holding(mem, "owns the pager") == [f"{name} owns the pager" for name in kept]
    ui.click("Done", ui.row("Rotate the signing keys"))
    assert [hit.text for hit in mem.review.commitments()] == ["Write the runbook for restoring a backup"]
    ui.shows("because it announces a new value", replaced := ui.row("rate limit"))
    ui.click("Undo" if choice == "Keep this" else choice, replaced)
    expect(replaced).to_have_count(0)
    assert len(limits := holding(mem, "rate limit")) == len(kept)
    assert "100" in limits[0]


def test_a_version_is_restored_from_the_timeline(ui, mem):
    ui.go("history?belief=staging-db&project=apollo")
    ui.click("Restore", ui.page.locator(".timeline li", has_text=DB(1)))
    assert holding(mem, ".internal") == [DB(1)]


def test_the_guard_gives_verdicts_and_its_rules_are_granted_and_revoked(ui, mem):
    def verdict(action):
        ui.field("Action").fill(action)
        ui.click("Check")
        return ui.page.locator(".outcome strong").inner_text()

    ui.go("guard")
    expect(ui.field("Acting in")).to_have_value("apollo")
    assert verdict("git push --force origin main") == "Deny"
    ui.lists("git push --force*", within=ui.card("Try an action"))
    assert verdict("delete bucket logs") == "Ask"
    ui.click("Approve once")
    assert verdict("delete bucket logs") == "Allow"
    assert [mem.guard.check("delete bucket logs").decision for _ in range(2)] == ["allow", "ask"]

    ui.field("Action to approve").fill("* anything")
    ui.click("Approve")
    ui.shows("begins with a wildcard", ui.card("Approvals"))
    ui.refused(400)
    ui.field("Action to approve").fill("restart worker *")
    ui.click("Approve")
    assert mem.guard.check("restart worker 3").decision == "allow"
    ui.click("Revoke", ui.row("restart worker"))
    assert mem.guard.check("restart worker 3").decision == "ask"

    ui.field("Pattern or rule to forbid").fill("terraform destroy*")
    ui.card("Prohibitions").get_by_label("In every project").check()
    ui.click("Forbid")
    assert mem.for_project("borealis").guard.check("terraform destroy").decision == "deny"
    ui.click("Revoke", ui.row("terraform destroy*"))
    assert mem.guard.check("terraform destroy").decision != "deny"


def test_drifted_and_orphaned_memories_are_mended(ui, mem):
    ui.go("sources?project=apollo")
    ui.lists("The cache holds 512 MB", "Failed jobs are retried five times")
    ui.click("Correct", ui.card("Drifted"))
    ui.field("What is right").fill("The cache holds 2 GB")
    ui.click("Save correction")
    ui.click("Forget", ui.card("Orphaned"))
    ui.click("Erase 1 memory for good")
    ui.lists()
    assert holding(mem, "cache holds") == ["The cache holds 2 GB"]


def test_an_erasure_is_previewed_and_its_receipt_is_found_in_the_chain(ui, mem, tmp_path):
    ui.go("erasure")
    ui.field("Containing this text").fill("555-0142")
    ui.click("Preview")
    ui.lists("The support line is 555-0142")
    late = mem.remember("Call 555-0142 after hours")
    ui.click("Erase 1 memory for good")
    ui.shows("The store has changed since this plan was made")
    ui.refused(409)
    ui.click("Preview")
    ui.click("Erase 2 memories for good")
    receipt = json.loads((file := downloaded(ui, "Download receipt")).read_text())
    assert late.id in receipt["ids"] and receipt["state"] == "scrubbed" and mem.audit.verify(receipt).ok
    ui.lacks("555-0142")
    assert "555-0142" not in ui.page.url + ui.field("Containing this text").input_value()

    ui.go("audit")
    ui.shows("2 of them erased")
    ui.page.locator("input[type=file]").set_input_files(file)
    ui.shows(f"It includes entry {receipt['seq']}")
    (forged := tmp_path / "forged.json").write_text(json.dumps(receipt | {"seq": 1}))
    ui.page.locator("input[type=file]").set_input_files(forged)
    ui.shows("it has been altered")
    ui.refused(400)
    assert json.loads(downloaded(ui, "Download signed head").read_text())["hash"] == mem.audit.head().hash
    ui.click("Older", role="link")
    ui.shows(str(receipt["seq"] - 25), ui.page.locator("td").first)


def test_a_store_that_was_tampered_with_does_not_verify(ui, mem):
    import apsw

    ui.go("audit")
    ui.shows("The chain is intact")
    behind_its_back = apsw.Connection(mem.upkeep.status().store)
    behind_its_back.execute("UPDATE contents SET text = replace(text, 'Friday', 'Monday')")
    behind_its_back.close()
    ui.click("Verify now")
    ui.shows("The chain does not verify")


@pytest.mark.parametrize("is_ticked", [True, False])
def test_forgetting_a_noticed_statement_offers_its_turn_ticked(ui, mem, is_ticked):
    (turn,) = mem.add([{"text": "Never rebase the kestrel branch."}], conversation="one")
    (noticed,) = mem.review.notice([turn.id])
    ui.go(f"memories?project=apollo&memory={noticed.id}")
    ui.shows("Noticed in the user's words", ui.panel)
    ui.click("Forget", ui.panel)
    if not is_ticked:
        ui.field("Also erase 1 memory that holds the same words").uncheck()
    ui.click("Erase 2 memories for good" if is_ticked else "Erase 1 memory for good")
    ui.shows("Download receipt", ui.dialog)
    assert [record.id for record in mem.erasure.plan(containing="kestrel").targets] == ([] if is_ticked else [turn.id])
