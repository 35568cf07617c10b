"""What one machine does reaches the other, and what both did while apart is settled alike."""

import subprocess
from datetime import UTC, datetime, timedelta

import pytest

import stet
from tests import traces
from tests.engine.sync.world import PASSPHRASE, settle

TRANSCRIPT = [{"text": f"Step {n} of the plan is done", "at": datetime(2025, 1, 1, tzinfo=UTC)} for n in range(3)]


def test_statements_turns_corrections_pins_and_prohibitions_travel(laptop, desktop):
    laptop.mem.remember("The staging database is db-3", key="db", tags=["infra"])
    laptop.mem.add(TRANSCRIPT, conversation="standup")
    laptop.mem.guard.forbid("git push --force*")
    assert (laptop.sync().sent, desktop.sync().received) == (5, 5)
    desktop.mem.remember("The staging database is db-7", key="db")
    desktop.mem.review.pin("db")
    desktop.sync()
    assert laptop.sync().updated == 1
    assert laptop.memory() == desktop.memory()
    assert laptop.mem.recall("staging database")[0].pinned
    assert desktop.mem.guard.check("git push --force").decision == "deny"
    assert {write.outcome for write in desktop.mem.add(TRANSCRIPT, conversation="standup")} == {"duplicate"}
    laptop.mem.revert("db")
    settle(laptop, desktop)
    assert desktop.holding() == ["The staging database is db-3"]


def test_approvals_notes_rule_files_and_the_shelf_stay(laptop, desktop, tmp_path):
    (tmp_path / "notes").mkdir()
    (tmp_path / "notes" / "plan.md").write_text("# Plan\n\nShip on Friday.\n")
    laptop.mem.sources.sync(tmp_path / "notes")
    (tmp_path / "CLAUDE.md").write_text("- Always run the linter before a commit.\n")
    assert laptop.mem.sources.load(tmp_path / "CLAUDE.md", here=True).stored
    laptop.mem.guard.approve("drop table users")
    laptop.mem.shelf.put([{"key": "chats/1", "value": {"step": 3}}])
    settle(laptop, desktop)
    assert not desktop.records(statuses=None)


def test_the_folder_tells_nothing_without_the_passphrase(laptop):
    laptop.mem.remember("The mascot is a quokka")
    laptop.sync()
    held = traces.on_disk(laptop.folder) + " ".join(file.name for file in laptop.folder.iterdir()).encode()
    for telling in ("quokka", "apollo", laptop.mem.machines.list()[0].id):
        assert telling.encode() not in held
    assert PASSPHRASE.encode() not in traces.on_disk(laptop.home) + traces.on_disk(stet.config.home())


@pytest.mark.parametrize("key", ["db", None])
def test_of_two_corrections_the_later_holds_and_the_other_is_history(laptop, desktop, key):
    first = laptop.mem.remember("The staging database is db-3", key=key).id
    settle(laptop, desktop)
    desktop.mem.review.correct(first, "The staging database is db-5")
    last = laptop.mem.review.correct(first, "The staging database is db-7").id
    settle(laptop, desktop)
    for one in (laptop, desktop):
        assert one.holding() == ["The staging database is db-7"]
        assert [version.text[-4:] for version in one.mem.history(last)] == ["db-3", "db-5", "db-7"]


def test_an_agent_elsewhere_does_not_replace_the_users_rule(laptop, desktop):
    laptop.mem.remember("Never deploy on Fridays", key="deploys", kind="constraint")
    desktop.mem.for_agent().remember("Deploy on any day", key="deploys")
    settle(laptop, desktop)
    assert len(laptop.holding()) == 2
    assert len(laptop.mem.review.conflicts()) == len(desktop.mem.review.conflicts()) == 1


def test_of_two_opposite_choices_in_a_conflict_the_later_holds(laptop, desktop):
    rule = laptop.mem.remember("Never deploy on Fridays", key="deploys", kind="constraint").id
    rival = laptop.mem.for_agent().remember("Deploy on any day", key="deploys").id
    settle(laptop, desktop)
    desktop.mem.review.resolve(rival)
    laptop.mem.review.resolve(rule)
    settle(desktop, laptop)
    assert laptop.holding() == ["Never deploy on Fridays"]
    assert laptop.memory() == desktop.memory()


def test_a_long_conversation_arrives_in_order_with_its_marks(laptop, desktop):
    said = ["The staging database is db-3.internal", *(f"Remark number {n}" for n in range(300))]
    laptop.mem.add([{"text": text} for text in said], conversation="long")
    for host in ("db-3", "db-7"):
        laptop.mem.remember(f"The staging database is {host}.internal", key="db")
    settle(laptop, desktop)
    assert [turn.text for turn in desktop.records(forms=["turn"])] == said
    assert laptop.memory() == desktop.memory()


def test_a_machine_that_was_away_revives_nothing(laptop, desktop):
    old = laptop.mem.remember("The staging database is db-3.internal", key="db").id
    settle(laptop, desktop)
    laptop.mem.remember("The staging database is db-7.internal", key="db")
    laptop.sync()
    desktop.mem.review.pin(old)
    desktop.mem.add([{"text": "The staging database is db-3.internal, I think"}], conversation="late")
    desktop.sync()
    laptop.sync()
    for one in (laptop, desktop):
        assert one.holding() == ["The staging database is db-7.internal"]
        assert not one.holding("turn")
        assert one.mem.history("db")[-1].pinned


def test_what_both_machines_stored_is_there_once(laptop, desktop):
    for one in (laptop, desktop):
        one.mem.add(TRANSCRIPT, conversation="standup")
        one.mem.remember("We use tabs in Makefiles")
        corrected = one.mem.remember("The office is in Porto").id
    desktop.mem.review.correct(corrected, "The office is in Lisbon")
    settle(laptop, desktop)
    assert laptop.holding() == ["The office is in Lisbon", "We use tabs in Makefiles"]
    assert laptop.holding("turn") == [turn["text"] for turn in TRANSCRIPT]
    assert laptop.memory() == desktop.memory()


def test_reviews_travel(machine):
    laptop, desktop = machine("laptop", embedder=None), machine("desktop", embedder=None)
    said = ["From now on, always run the linter before you commit anything.", "Never use tabs in this repository."]
    turns = laptop.mem.add([{"text": text} for text in said], conversation="chat")
    kept, dropped = laptop.mem.review.notice([turn.id for turn in turns])
    settle(laptop, desktop)
    desktop.mem.review.keep(kept.id)
    desktop.mem.review.drop(dropped.id)
    settle(desktop, laptop)
    assert (laptop.holding(), laptop.mem.review.unreviewed()) == (said[:1], [])


def test_an_erasure_leaves_the_folder_whoever_wrote_the_text(laptop, desktop):
    secret = laptop.mem.remember("The door code is 4711-quokka").id
    laptop.mem.remember("The mascot is a wombat")
    settle(laptop, desktop)
    receipt = desktop.erase(secret)
    assert "quokka" not in desktop.readable()
    assert "wombat" in desktop.readable()
    told, waiting = " ".join(receipt.beyond_reach), laptop.mem.machines.list()[0].id
    assert waiting in told
    assert "carrier may keep" in told
    assert stet.is_genuine(receipt)
    assert desktop.mem.machines.list()[1].erasures_pending

    assert laptop.sync().erased == 1
    assert not traces.left_in(laptop.home, {"code": b"quokka"})
    finished = desktop.mem.erasure.finish(receipt)
    assert waiting not in " ".join(finished.beyond_reach)
    assert stet.is_genuine(finished)


def test_a_receipt_says_when_the_folder_was_out_of_reach(laptop, tmp_path):
    secret = laptop.mem.remember("The door code is 4711-quokka").id
    laptop.sync()
    laptop.folder.rename(tmp_path / "unplugged")
    assert "still holds the text" in " ".join(laptop.erase(secret).beyond_reach)
    (tmp_path / "unplugged").rename(laptop.folder)
    laptop.mem.machines.sync()
    assert "quokka" not in laptop.readable()


def test_an_erasure_while_syncing_is_stopped_says_so_and_travels_later(laptop):
    secret = laptop.mem.remember("The door code is 4711-quokka").id
    laptop.sync()
    laptop.mem.machines.stop()
    assert not laptop.mem.machines.list()
    assert "until it syncs again" in " ".join(laptop.erase(secret).beyond_reach)
    with pytest.raises(stet.InvalidInputError, match="STET_SYNC_KEY"):
        laptop.sync(passphrase=None)
    laptop.sync()
    assert "quokka" not in laptop.readable()


def test_an_erasure_takes_what_another_machine_made_of_the_words(laptop, desktop):
    secret = laptop.mem.remember("The door code is 4711-quokka").id
    settle(laptop, desktop)
    desktop.mem.review.move(secret)
    desktop.mem.remember("So the alarm takes 4711-quokka too", derived_from=[secret])
    laptop.erase(secret)
    settle(desktop, laptop)
    assert laptop.holding() == desktop.holding() == []
    assert "quokka" not in laptop.readable()


def test_an_erased_turn_does_not_come_back_from_the_other_machines_import(laptop, desktop):
    laptop.erase(laptop.mem.add(TRANSCRIPT, conversation="standup")[1].id)
    desktop.mem.add(TRANSCRIPT, conversation="standup")
    settle(desktop, laptop)
    assert "Step 1" not in repr(desktop.records()) + desktop.readable()


def test_an_erased_project_leaves_no_name(laptop, desktop):
    laptop.mem.for_project("skunkworks").remember("The launch is in May")
    settle(laptop, desktop)
    laptop.mem.erasure.apply(laptop.mem.erasure.plan(project="skunkworks"))
    desktop.sync()
    assert not desktop.mem.projects.list()
    assert "skunkworks" not in desktop.readable()


def test_one_machines_cap_erases_nothing_elsewhere(laptop, desktop):
    desktop.mem.add([{"text": f"Remark number {n}"} for n in range(9)], conversation="long")
    laptop.mem.upkeep.policy(max_records=3)
    settle(desktop, laptop)
    assert (len(laptop.records()), len(desktop.records())) == (3, 9)


def test_a_project_that_is_left_out_is_neither_sent_nor_received(laptop, desktop):
    laptop.mem.remember("The client is Initech")
    laptop.mem.for_project(None).remember("I like short answers")
    desktop.mem.remember("The budget is tight")
    laptop.mem.machines.leave_out("apollo")
    settle(laptop, desktop)
    assert "Initech" not in laptop.readable()
    assert laptop.holding() == ["I like short answers", "The client is Initech"]
    laptop.mem.machines.include("apollo")
    settle(laptop, desktop)
    assert len(laptop.holding()) == len(desktop.holding()) == 3


@pytest.mark.parametrize("is_cloned_first", [True, False])
def test_one_repository_is_one_project(laptop, desktop, tmp_path, is_cloned_first):
    def git(*arguments):
        subprocess.run(["git", "-c", "user.name=A", "-c", "user.email=a@example.com", *arguments], check=True)

    git("init", "-q", tmp_path / "shop")
    git("-C", tmp_path / "shop", "commit", "-q", "--allow-empty", "-m", "Start")
    git("clone", "-q", tmp_path / "shop", tmp_path / "work")
    here, there = laptop.mem.for_project(tmp_path / "shop"), desktop.mem.for_project(tmp_path / "work")
    here.remember("Prices are in cents", key="prices")
    if is_cloned_first:
        there.remember("The shop sells tea")
    settle(laptop, desktop)
    there.remember("Prices are in euros", key="prices")
    settle(desktop, laptop)
    assert [version.text[-5:] for version in here.history("prices")] == ["cents", "euros"]
    assert len(laptop.mem.projects.list()) == len(desktop.mem.projects.list()) == 1


def test_vectors_of_the_same_model_are_not_made_again(laptop, machine):
    asked = []

    def counting(texts):
        asked.extend(texts)
        return traces.embed(texts)

    laptop.mem.add(TRANSCRIPT, conversation="standup")
    laptop.sync()
    same, other = machine("same", embedder=counting), machine("other", embedder=lambda texts: -traces.embed(texts))
    for one in (same, other):
        one.sync()
        assert one.mem.recall(TRANSCRIPT[1]["text"], mode="vector")[0].text == TRANSCRIPT[1]["text"]
    assert TRANSCRIPT[0]["text"] not in asked


def test_what_was_known_at_an_earlier_time_travels(laptop, desktop):
    laptop.mem.remember("The staging database is db-3", key="db")
    between = laptop.records()[0].recorded_at + timedelta(microseconds=1)
    laptop.mem.remember("The staging database is db-7", key="db")
    settle(laptop, desktop)
    assert [hit.text[-4:] for hit in desktop.mem.recall("staging database", known_at=between)] == ["db-3"]


def test_a_store_in_postgresql_syncs_too(laptop, postgres):
    with stet.open(postgres, project="apollo", embedder=traces.embed) as mem:
        secret = mem.remember("The door code is 4711-quokka").id
        mem.remember("The staging database is db-3", key="db")
        laptop.mem.remember("The staging database is db-7", key="db")
        mem.machines.sync(laptop.folder, passphrase=PASSPHRASE)
        laptop.sync()
        laptop.erase(secret)
        assert mem.machines.sync().erased == 1
        assert [hit.text for hit in mem.recall("staging database door code")] == ["The staging database is db-7"]
        assert mem.audit.verify().ok


def test_an_agent_cannot_sync(laptop):
    with pytest.raises(stet.NotPermittedError):
        laptop.mem.for_agent().machines.sync(laptop.folder, passphrase=PASSPHRASE)
