"""What an erasure finds by meaning, what it takes for a copy, and who may ask for what."""

import re
from datetime import timedelta
from pathlib import Path
from unittest.mock import Mock

import numpy as np
import pytest

import stet
from stet.engine.erasure import erase as erasing
from stet.model.governance import ErasurePlan
from tests.engine.erasure.test_erase import MARCH, erase, ids, texts

pytestmark = pytest.mark.usefixtures("no_model")


class Angles:
    """A text that ends in "at 30" lies 30 degrees from one that ends in "at 0", so that a test can set any cosine."""

    fingerprint = "angles"

    def split(self, text):
        return [(0, len(text))]

    def embed(self, texts, *, query=False):
        vectors = np.zeros((len(texts), 32), np.float32)
        for vector, text in zip(vectors, texts, strict=True):
            if degrees := re.search(r"at (\d+)$", text):
                vector[:2] = np.cos(angle := np.radians(int(degrees[1]))), np.sin(angle)
            else:
                vector[2 + len(text) % 30] = 1
        return vectors


@pytest.fixture
def angled(db):
    with stet.open(db, project="apollo", embedder=Angles()) as opened:
        yield opened


def added(mem, *said):
    return ids(mem.add([{"text": text} for text in said]))


def test_the_real_model_finds_other_words_for_the_same(db):
    with stet.open(db, embedder="default") as mem:
        allergy, _ = added(mem, "I am allergic to peanuts", "The office was repainted")
        assert ids(mem.erasure.plan(matching="food allergies").targets) == [allergy]


def test_matching_takes_the_nearest_up_to_the_limit_and_never_the_unrelated(angled):
    far, near, nearest = added(angled, "Elm at 20", "Oak at 15", "Ash at 2")
    added(angled, *(f"Yew at {angle}" for angle in range(80, 100)))
    added(angled.for_project("zeus"), "Fir at 0")
    assert ids(angled.erasure.plan(matching="Trees at 0").targets) == [far, near, nearest]
    assert ids(angled.erasure.plan(matching="Trees at 0", limit=2).targets) == [near, nearest]
    assert ids(angled.erasure.plan(matching="Trees at 0", containing="e", limit=1).targets) == [far]


def test_matching_may_speak_of_a_day(mem):
    (id,) = added(mem, "We had soup yesterday")
    assert ids(mem.erasure.plan(matching="soup yesterday").targets) == [id]


def test_a_copy_by_meaning_is_very_near(angled):
    target, near, _ = added(angled, "Ash at 0", "Oak at 29", "Elm at 35")
    assert ids(angled.erasure.plan(ids=[target]).copies) == [near]


@pytest.mark.parametrize(
    ("target", "other", "is_copy"),
    [
        ("Lunch is at noon", "lunch is at noon.", True),
        ("Lunch is at noon", "I hear that lunch is at noon today", True),
        ("Lunch is at noon", "Lunch is at one", False),
        ("The PIN is 4821", "Try 4821", True),
        ("Write to Ana@Example.org", "ana@example.org bounced", True),
        ("We began in 2019", "It rained in 2019", False),
        ("Take room 482", "It costs 482", False),
    ],
)
def test_a_copy_has_the_same_words_or_a_rare_value(mem, target, other, is_copy):
    plan = mem.erasure.plan(ids=added(mem, target, other)[:1])
    assert texts(plan.copies) == ([other] if is_copy else [])


@pytest.mark.parametrize(("others", "copies"), [(10, 10), (11, 0)])
def test_a_value_that_many_share_marks_no_copy(mem, others, copies):
    target, *_ = added(mem, "The port is 8443", *(f"Try 8443 on host {n}" for n in range(others)))
    assert len(mem.erasure.plan(ids=[target]).copies) == copies


def test_the_very_same_words_are_copies_however_many(mem):
    writes = [mem.for_project(f"p{n}").remember("Lunch is at noon") for n in range(13)]
    assert ids(mem.erasure.plan(ids=[writes[0].id], everywhere=True).copies) == ids(writes[1:])


@pytest.mark.parametrize("said", ["Lunch is at noon", "It is", "?!", "午饭在中午"])
def test_turns_in_the_very_same_words_are_copies_however_many(mem, said):
    added(mem, "At noon lunch is late", "...")
    added(mem.for_project("other"), said)
    target, *copies = (mem.add([{"text": said}], conversation=f"c{n}")[0].id for n in range(25))
    assert ids(mem.erasure.plan(ids=[target]).copies) == copies


def test_an_earlier_version_has_its_exact_copies_too(mem):
    turns = [mem.add([{"text": "Lunch is soup"}], conversation=f"c{n}")[0].id for n in range(25)]
    mem.upkeep.policy(revision=False)
    mem.for_project("other").remember("Lunch is soup", key="lunch")
    last = mem.for_project("other").remember("Lunch is pasta", key="lunch")
    assert ids(mem.erasure.plan(ids=[last.id], everywhere=True).copies) == turns


def test_each_of_very_many_targets_has_its_exact_copies(mem):
    said = [f"Guest {n} has arrived" for n in range(110)]
    targets, copies = (ids(mem.add([{"text": text} for text in said], conversation=name)) for name in "ab")
    assert ids(mem.erasure.plan(ids=targets).copies) == copies


def test_each_of_several_targets_has_its_copies(mem):
    *targets, one, other = added(mem, "The PIN is 4821", "The safe is 7350", "Try 4821", "Try 7350")
    assert ids(mem.erasure.plan(ids=targets).copies) == [one, other]


def test_a_parent_stays_when_what_was_derived_from_it_goes(mem):
    parent = mem.remember("Lunch is at noon")
    child = mem.remember("Book a table", derived_from=[parent.id])
    assert ids((plan := mem.erasure.plan(ids=[child.id])).targets + plan.copies) == [child.id]


def test_a_passage_takes_its_own_kind_but_is_taken_by_no_other(mem, tmp_path):
    (note := tmp_path / "ci.md").write_text("Our builds still run on Jenkins, as ever\n")
    mem.sources.sync(note)
    old = mem.remember("Builds run on Jenkins", key="ci")
    mem.remember("Builds run on Buildkite", key="ci")
    plan = mem.erasure.plan(ids=[old.id])
    assert (ids(plan.targets), [copy.form for copy in plan.copies]) == ([old.id], ["passage"])


def test_an_item_goes_with_its_turn(mem):
    mem.shelf.put([{"key": "pin", "value": 1, "turn": {"text": "The PIN is 4821"}}])
    (turn,) = mem.recall("4821")
    assert sorted(record.form for record in mem.erasure.plan(ids=[turn.id]).targets) == ["item", "turn"]


def test_what_replaced_a_target_is_no_copy_of_it_for_saying_much_the_same(angled):
    writes = [angled.remember(f"The dial stands at {angle}", key="dial") for angle in (1, 2, 3)]
    plan = angled.erasure.plan(ids=[writes[0].id])
    assert (ids(plan.targets), plan.copies) == ([writes[0].id], ())


def test_before_leaves_what_was_said_at_that_moment(mem):
    old = mem.remember("The office was repainted", at=MARCH - timedelta(microseconds=1))
    mem.remember("Lunch is at noon", at=MARCH)
    assert ids(mem.erasure.plan(before=MARCH).targets) == [old.id]


@pytest.mark.parametrize("other", [{"subjects": ["bo"]}, {"source": "wiki"}, {"at": None}, {"text": "Tea at four"}])
def test_every_criterion_must_hold(mem, other):
    fields = {"text": "Lunch at noon", "subjects": ["ana"], "source": "chat", "at": MARCH}
    both = [mem.add([fields | changes | {"ref": str(n)}])[0].id for n, changes in enumerate(({}, other))]
    criteria = {"subject": "ana", "source": "chat", "before": MARCH + timedelta(days=1), "containing": "lunch"}
    assert ids(mem.erasure.plan(ids=both, **criteria).targets) == both[:1]


def test_ids_narrow_a_subject(mem):
    first, _ = (mem.remember(text, subjects=["ana"]).id for text in ("Lunch is at noon", "She likes tea"))
    assert ids(mem.erasure.plan(ids=[first], subject="ana").targets) == [first]


def test_matching_reaches_as_many_as_the_limit_says(mem):
    added(mem, *(f"Shelf {n} holds cables" for n in range(102)))
    assert len(mem.erasure.plan(matching="cables", limit=101).targets) == 101


def test_a_subject_is_named_by_all_of_its_words(mem):
    whole, _ = added(mem, "Ana Ruiz likes tea", "Ana Soto likes coffee")
    assert ids(mem.erasure.plan(subject="Ana Ruiz").copies) == [whole]
    assert mem.erasure.plan(subject="?").copies == ()


def test_literal_text_is_found_in_a_name_of_the_metadata_and_in_a_path_but_not_in_stets_own_words(mem, monkeypatch):
    (folder := Path("ledger").absolute()).mkdir()
    monkeypatch.chdir(folder)
    (folder / "a.md").write_text("Lunch is at noon\n")
    named, drawn = mem.remember("x", meta={"pin4821": None}), mem.remember("Lunch is at noon", source="a.md")
    mem.shelf.put([{"key": "k", "value": {"hidden": "zebra"}}])
    assert ids(mem.erasure.plan(containing="pin48").targets) == [named.id]
    assert ids(mem.erasure.plan(containing="ledger").targets) == [drawn.id]
    assert mem.erasure.plan(containing="zebra").targets
    assert not any(mem.erasure.plan(containing=word).targets for word in ("null", "none", "digest"))


def test_the_global_scope_is_in_reach_and_another_projects_id_is_not_found(mem):
    shared, theirs = (added(mem.for_project(name), "Lunch is at noon")[0] for name in (None, "zeus"))
    assert ids(mem.erasure.plan(ids=[shared]).targets) == [shared]
    with pytest.raises(stet.NotFoundError, match=f"^The memory '{theirs}' was not found here"):
        mem.erasure.plan(ids=[theirs])
    with pytest.raises(stet.NotFoundError, match=f"^The memory '{'x' * 40}' was"):
        mem.erasure.plan(ids=["x" * 50])
    plan = mem.erasure.plan(project="zeus")
    assert (ids(plan.targets), plan.elsewhere) == ([theirs], 0)
    assert ids(mem.erasure.plan(ids=[theirs], everywhere=True).targets) == [theirs]


def test_what_another_project_derived_goes_too_and_is_not_counted_as_staying(mem):
    shared = mem.for_project(None).remember("The PIN is 4821").id
    derived = mem.for_project("zeus").remember("Type 4821 at the door", derived_from=[shared]).id
    plan = mem.erasure.plan(containing="4821")
    assert (ids(plan.targets), plan.elsewhere) == ([shared, derived], 0)
    with pytest.raises(stet.NotPermittedError, match="may erase what other projects have built on"):
        mem.for_agent().erasure.plan(containing="4821")


def test_an_agent_erases_only_here_and_only_while_the_project_is_on(mem):
    agent, (id,) = mem.for_agent(), added(mem, "Lunch is at noon")
    refused = pytest.raises(stet.NotPermittedError, match="may erase beyond this project")
    for beyond in ({"everywhere": True}, {"project": "apollo"}):
        with refused:
            agent.erasure.plan(ids=[id], **beyond)
    mem.projects.switch(enabled=False)
    with refused:
        agent.erasure.plan(ids=[id])


@pytest.mark.parametrize(
    ("write", "is_a_rule"),
    [
        (lambda mem: mem.guard.forbid("rm -rf*"), True),
        (lambda mem: mem.remember("Lunch is at noon", pinned=True), True),
        (lambda mem: mem.add([{"text": "Never touch the billing database"}])[0], True),
        (lambda mem: mem.add([{"text": "Lunch is at noon", "pinned": True}])[0], False),
        (lambda mem: mem.remember("Lunch is at noon"), False),
        (lambda mem: mem.for_agent().remember("Never touch the billing database"), False),
    ],
)
def test_an_agent_may_erase_all_but_a_persons_rule(mem, write, is_a_rule):
    id = write(mem).id
    if is_a_rule:
        with pytest.raises(stet.NotPermittedError, match="may erase a rule that the user set"):
            erase(mem.for_agent(), ids=[id])
    else:
        assert erase(mem.for_agent(), ids=[id]).ids == (id,)


def test_a_persons_plan_gives_an_agent_no_more_reach(mem):
    added(mem.for_project("zeus"), "The PIN is 4821")
    with pytest.raises(stet.NotPermittedError):
        mem.for_agent().erasure.apply(mem.erasure.plan(containing="4821", everywhere=True))


def test_a_copy_that_has_gone_spoils_a_plan_only_if_copies_were_to_go(mem):
    target, copy = added(mem, "The PIN is 4821", "Try 4821")
    plan = mem.erasure.plan(ids=[target])
    erase(mem, ids=[copy])
    with pytest.raises(stet.StalePlanError, match=r"^The store has changed"):
        mem.erasure.apply(plan, copies=True)
    assert mem.erasure.apply(plan).ids == (target,)


def test_a_plan_is_read_afresh_in_a_store_that_was_restored(mem, tmp_path):
    added(mem, "The zebra is loose")
    mem.upkeep.backup(tmp_path / "backup.db")
    added(mem, "Lunch is at noon")
    plan = mem.erasure.plan(containing="ebra")
    mem.upkeep.restore(tmp_path / "backup.db", overwrite=True)
    added(mem, "Algebra begins on Monday")
    with pytest.raises(stet.StalePlanError):
        mem.erasure.apply(plan)


@pytest.mark.parametrize("has_changed", [False, True])
def test_under_the_write_lock_only_what_is_new_is_scanned(mem, monkeypatch, has_changed):
    added(mem, "The zebra is loose", "Lunch is at noon")
    plan = mem.erasure.plan(containing="ebra")
    added(mem, *(["Tea is at four"] if has_changed else []))
    scan = Mock(wraps=erasing.Literal.holders)
    monkeypatch.setattr(erasing.Literal, "holders", lambda *arguments: scan(*arguments))
    mem.erasure.apply(plan)
    assert [call.args[2] for call in scan.call_args_list] == ([2] if has_changed else [])


def test_erasing_the_later_word_leaves_what_it_corrected_outdated(mem):
    mem.remember("The cluster has 3 nodes")
    erase(mem, ids=[mem.remember("The cluster has 7 nodes now").id])
    assert [hit.status for hit in mem.recall("cluster")] == ["outdated"]


@pytest.mark.parametrize(
    ("deed", "said"),
    [
        (lambda mem: mem.erasure.plan(), "Say what to erase"),
        (lambda mem: mem.erasure.plan(containing="\ufe0f"), "That text is only marks"),
        (lambda mem: mem.erasure.apply("plan"), "That is not an erasure plan"),
        (lambda mem: mem.erasure.apply(ErasurePlan(targets=(), copies=())), "That is not an erasure plan"),
        (lambda mem: mem.erasure.apply(mem.erasure.plan(containing="zebra"), copies=True), "What was to be erased"),
    ],
)
def test_a_refusal_says_why(mem, deed, said):
    with pytest.raises(stet.StetError, match=f"^{said}"):
        deed(mem)


def test_other_links_than_an_echo_of_a_target_mark_no_copy(mem):
    mem.remember("CI runs on Jenkins", key="ci")
    mem.remember("CI runs on Buildkite", key="ci")
    assert mem.for_agent().remember("Our CI runs on Jenkins").outcome == "echo"
    first = mem.remember("The cluster has 3 nodes")
    assert mem.remember("The cluster has 7 nodes now").related == (first.id,)
    assert mem.erasure.plan(ids=[first.id]).copies == ()


def test_a_version_takes_the_earlier_ones_and_a_later_one_may_quote_those(mem):
    said = "The door code is 4821", "The door code is 7350", "The door code is 1199, and 4821 opens the shed"
    writes = [mem.remember(text, key="door") for text in said]
    plan = mem.erasure.plan(ids=[writes[1].id])
    assert (ids(plan.targets), plan.copies) == (ids(writes[:2]), ())


def test_only_the_successors_of_targets_are_spared_in_whichever_project(angled):
    zeus = angled.for_project("zeus")
    firsts = [zeus.remember(f"The {key} stands at {angle}", key=key) for key, angle in (("dial", 1), ("fan", 90))]
    for key, angle in (("dial", 2), ("fan", 91), ("elm", 180)):
        zeus.remember(f"The {key} stands at {angle}", key=key)
    other = zeus.remember("Oak at 3", key="elm")
    assert other.id == (copies := angled.erasure.plan(ids=ids(firsts), everywhere=True).copies)[-1].id
    assert {copy.key for copy in copies} == {"elm"}


def test_an_items_words_mark_no_copy(mem):
    mem.shelf.put([{"key": key, "value": value} for key, value in (("a/482193", "zebra"), ("b/482193", "horse"))])
    added(mem, "Try a/482193")
    assert mem.erasure.plan(containing="zebra").copies == ()


def test_a_passage_takes_the_passage_that_it_replaced(mem, tmp_path):
    for code in ("4821", "735012"):
        (note := tmp_path / "door.md").write_text(f"The door code is {code}\n")
        mem.sources.sync(note)
    assert len(mem.erasure.plan(containing="735012").targets) == 2
