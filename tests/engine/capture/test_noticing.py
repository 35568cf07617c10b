"""Noticed statements: how they are made, reviewed, moved and erased."""

import io
from datetime import UTC, datetime, timedelta

import pytest

import stet
from stet.rules.classify import kind_of_lasting

RULE, OTHER = "Never push straight to main.", "We always use pnpm in this repo."


def say(mem, text, conversation="one", **details):
    """Store a turn of the user's and notice it. Return the turn's id, and the outcomes."""
    (turn,) = mem.add([{"text": text, **details}], conversation=conversation, tags=["codex"])
    return turn.id, mem.review.notice([turn.id])


def waiting(mem):
    return [record.text for record in mem.review.unreviewed()]


def turns_of(mem, id):
    return [link.memory.id for link in mem.review.read(id).links if link.relation == "derived from"]


def test_a_noticed_statement_is_dated_and_labelled_as_its_turn_and_leads_to_it(mem):
    then = datetime(2026, 3, 1, tzinfo=UTC)
    turn, (write,) = say(mem, RULE, at=then, source="chat.jsonl")
    found = mem.review.read(write.id).memory
    assert (found.text, found.provenance, found.at, found.project) == (RULE, "noticed", then, "apollo")
    assert (found.source, found.conversation, found.tags) == ("chat.jsonl", "one", ("codex",))
    assert turns_of(mem, write.id) == [turn]
    assert say(mem, "commit")[1] == say(mem, OTHER, role="assistant")[1] == []
    assert say(mem, OTHER, provenance="observation")[1] == []


def test_words_said_again_gain_a_link_and_a_second_call_adds_nothing(mem):
    first, (write,) = say(mem, RULE)
    second, (again,) = say(mem, RULE.lower(), "two")
    head = mem.audit.head()
    mem.review.notice([first, second])
    assert (again.id, turns_of(mem, write.id), waiting(mem)) == (write.id, [first, second], [RULE])
    assert mem.audit.head() == head


@pytest.mark.parametrize("at_once", [False, True])
def test_a_rule_tacked_on_to_many_orders_adds_up_in_one_statement(mem, at_once):
    prompts = [f"{order} {RULE}" for order in ("Run the tests.", "Fix the typo.", "Open the log.", "Try again.")]
    turns = [mem.add([{"text": text}], conversation=text)[0].id for text in prompts]
    for ids in [turns] if at_once else [[turn] for turn in turns]:
        mem.review.notice(ids)
    noticed = {record.text: record.id for record in mem.review.unreviewed()}
    assert set(noticed) == {prompts[0], RULE}
    assert turns_of(mem, noticed[RULE]) == turns[1:]
    head = mem.audit.head()
    mem.review.notice(turns)
    assert mem.audit.head() == head


def test_a_confirmed_or_dropped_rule_does_not_come_back_with_another_order(mem):
    mem.remember(RULE)
    mem.review.drop(say(mem, "Always sign release tags.")[1][0].id)
    say(mem, f"Run the tests. {RULE}")
    say(mem, "Fix the typo. Always sign release tags.")
    assert waiting(mem) == []


def test_words_that_are_confirmed_dropped_erased_or_retired_do_not_come_back(mem):
    mem.for_project(None).remember(f"Reviews are required. {RULE}")
    say(mem, RULE)
    mem.review.drop(say(mem, OTHER)[1][0].id)
    say(mem, OTHER, "two")
    mem.remember("Always deploy with Capistrano.", key="deploys")
    mem.remember("Always deploy with Kamal.", key="deploys")
    say(mem, "Always deploy with Capistrano.")
    turn, (write,) = say(mem, "Always sign release tags.")
    mem.erasure.apply(mem.erasure.plan(ids=[write.id], alone=True))
    mem.review.notice([turn])
    assert waiting(mem) == []
    assert OTHER in [hit.text for hit in mem.recall("pnpm") if hit.form == "turn"]


def test_it_retires_nothing(mem):
    old = mem.remember("We always use npm in this repo.")
    say(mem, "From now on we always use pnpm instead of npm in this repo.")
    assert waiting(mem)
    assert (mem.review.read(old.id).memory.status, mem.review.conflicts()) == ("current", [])


def test_it_reminds_before_a_tool_until_it_is_dropped_and_never_denies_or_allows(mem):
    _, (write,) = say(mem, RULE)
    assert mem.guard.screen("git push origin main").decision == "ask"
    assert mem.guard.rules() == []
    mem.for_agent().review.drop(write.id)
    assert mem.guard.screen("git push origin main") is None
    assert mem.guard.check("git push origin main").decision == "ask"


def test_only_stet_notices_and_an_export_keeps_it(mem, tmp_path):
    turn, (write,) = say(mem, RULE)
    mem.review.drop(say(mem, OTHER)[1][0].id)
    with pytest.raises(stet.InvalidInputError, match="provenance"):
        mem.remember(OTHER, provenance="noticed")
    assert not mem.review.read(mem.remember("Work goes on branches", derived_from=[write.id]).id).memory.is_noticed
    mem.upkeep.export(out := io.StringIO())
    (file := tmp_path / "export.jsonl").write_text(out.getvalue())
    with stet.open(tmp_path / "other.db", project="apollo") as other:
        other.sources.load(file)
        say(other, OTHER, "two")
        assert (waiting(other), turns_of(other, write.id)) == ([RULE], [turn])


def test_without_the_classifier_turns_wait_and_are_noticed_later(db):
    with stet.open(db, project="apollo", embedder="none") as mem:
        _, (write,) = say(mem, RULE)
        assert (write.id, waiting(mem)) == (None, [])
        assert "noticed" in write.degraded
    with stet.open(db, project="zeus") as mem:
        mem.review.notice()
        assert (waiting(mem), waiting(mem.for_project("apollo")), mem.review.notice()) == ([], [RULE], [])


def test_keeping_confirms_it_with_a_fitting_kind_also_after_a_drop(mem):
    turn, (write,) = say(mem, RULE)
    mem.review.drop(write.id)
    with pytest.raises(stet.NotPermittedError):
        mem.for_agent().review.keep(write.id)
    kept = mem.review.read(mem.review.keep(write.id).id).memory
    assert (kept.provenance, kept.kind, turns_of(mem, kept.id), waiting(mem)) == ("user", "constraint", [turn], [])
    assert mem.review.keep(write.id).outcome == "duplicate"
    with pytest.raises(stet.InvalidInputError, match="confirmed"):
        mem.review.drop(kept.id)


def test_a_pin_keeps_agents_from_it_and_outlasts_a_review(mem):
    pinned = mem.review.pin(say(mem, RULE)[1][0].id)
    with pytest.raises(stet.NotPermittedError):
        mem.for_agent().review.drop(pinned.id)
    kept = mem.review.keep(pinned.id)
    changes = mem.review.changes(datetime.now(UTC) - timedelta(days=1))
    assert [(change.what, change.memory.id, change.memory.pinned) for change in changes] == [("added", kept.id, True)]


def test_an_edit_confirms_it(mem):
    edited = mem.review.correct(say(mem, OTHER)[1][0].id, "We always use pnpm 9.")
    assert mem.review.read(edited.id).memory.provenance == "user"


def test_what_is_made_global_outlives_its_project(mem):
    kept = mem.review.keep(say(mem, RULE)[1][0].id, everywhere=True)
    assert RULE in mem.for_project("zeus").review.brief()
    mem.erasure.apply(mem.erasure.plan(project="apollo"))
    assert mem.for_project("zeus").review.read(kept.id).memory.status == "current"


def test_erasing_a_statement_or_its_turn_takes_the_other_unless_it_is_to_go_alone(mem):
    first, (write,) = say(mem, RULE, at=datetime.now(UTC) - timedelta(days=9))
    second, _ = say(mem, RULE, "two")

    def planned(**request):
        plan = mem.erasure.plan(**request)
        return {record.id for record in plan.targets}, set(plan.paired)

    assert planned(ids=[write.id]) == ({write.id, first, second}, {first, second})
    assert planned(ids=[first]) == ({write.id, first}, {write.id})
    assert planned(ids=[first], alone=True) == ({first}, set())
    assert planned(source="one")[0] == {write.id, first}


def test_history_key_pin_and_links_survive_a_move_in_either_direction(mem):
    (turn,) = mem.add([{"text": "which editor do I use?"}])
    mem.remember("My editor is Vim", key="editor")
    mem.remember("My editor is Helix", key="editor", pinned=True, derived_from=[turn.id])
    for project in (None, "apollo"):
        moved = mem.review.read(mem.review.move("editor").id)
        assert (moved.memory.project, moved.memory.key, moved.memory.pinned) == (project, "editor", True)
        assert (moved.history[0].text, moved.history[-1].id) == ("My editor is Vim", moved.memory.id)
        assert turns_of(mem, moved.memory.id) == [turn.id]
        assert ("Helix" in mem.for_project("zeus").review.brief()) == (project is None)
        assert mem.remember("My editor is Vim").outcome == "echo"
    assert mem.review.move("editor", to="project").outcome == "duplicate"
    assert mem.audit.verify().ok


def test_a_move_leaves_one_value_under_a_key_and_a_revert_stays_where_it_was_moved(mem):
    mem.for_project(None).remember("My shell is bash", key="shell")
    mem.remember("My shell is zsh", key="shell")
    mem.review.move("shell")
    assert [hit.text for hit in mem.for_project("zeus").recall("shell")] == ["My shell is zsh"]
    assert mem.review.read(mem.revert("shell").id).memory.project is None


def test_only_a_person_moves_and_only_a_statement(mem):
    turn, (write,) = say(mem, RULE)
    with pytest.raises(stet.NotPermittedError):
        mem.for_agent().review.move(write.id)
    with pytest.raises(stet.InvalidInputError, match="no statement"):
        mem.review.move(turn)
    with pytest.raises(stet.InvalidInputError, match="no project"):
        mem.for_project(None).review.move(mem.for_project(None).remember("I live in Oslo").id)


def test_a_turn_that_has_expired_is_pruned_with_what_was_noticed_in_it(mem):
    say(mem, OTHER, expires_at=datetime.now(UTC) - timedelta(days=1))
    assert {record.form for record in mem.upkeep.prune()} == {"turn", "statement"}


@pytest.mark.parametrize(
    ("text", "kind"),
    [
        ("we should be squashing commits wherever we can", "convention"),
        ("Run the linter before each commit", "convention"),
        ("tidy up as you go, and don't leave dead code around", "constraint"),
        ("Our build server has 96 cores.", "fact"),
        ("The queue is in Redis. Should we move it?", "fact"),
    ],
)
def test_an_instruction_that_lasts_is_a_rule(text, kind):
    assert kind_of_lasting(text) == kind


def test_once_it_is_kept_it_corrects_as_the_users_word_would(mem):
    old = mem.remember("The staging database is db-3.internal")
    _, (write,) = say(mem, "The staging database is now db-7.internal.")
    assert mem.review.read(old.id).memory.status == "current"
    assert mem.review.keep(write.id).related == (write.id, old.id)


def test_a_noticed_statement_is_not_current_once_its_value_is_corrected(mem):
    say(mem, "Always deploy the API with Capistrano.")
    mem.remember("We deploy the API with Capistrano.", key="deploys")
    mem.remember("We deploy the API with Kamal.", key="deploys")
    assert waiting(mem) == []
    assert "Capistrano" not in mem.review.brief()
