"""Items come back exactly, stay out of recall and of a model's sight, and are erased like any memory."""

import json
import math

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import stet
from tests.traces import left_in

SECRET = "ghp_" + "a1B2" * 9
ANY_TEXT = st.text(st.characters(exclude_categories=["Cs"]) | st.sampled_from('\0\udc80\\"/'))
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | ANY_TEXT,
    lambda inner: st.lists(inner) | st.dictionaries(ANY_TEXT, inner),
    max_leaves=8,
)


def put(mem, key, value, text=None, **options):
    return mem.shelf.put([{"key": key, "value": value, "turn": text and {"text": text}}], **options)


def keys(items):
    return [item.key for item in items]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(VALUES)
def test_any_json_comes_back_exactly(mem, value):
    put(mem, "k", value)
    assert json.dumps(mem.shelf.get("k").value) == json.dumps(value)
    assert not mem.erasure.plan(containing="no such words").targets


def test_nothing_is_masked_dropped_or_cut(mem):
    deep = json.loads("[" * 300 + "]" * 300)
    value = {"token": SECRET, "note": "<private>kept</private>", "long": "x" * 3_000_000, "deep": deep}
    put(mem, "a", value), put(mem, "b", value), put(mem, "c", math.nan)
    assert [item.value for item in mem.shelf.list()[:2]] == [value, value]
    assert math.isnan(mem.shelf.get("c").value)
    assert mem.audit.verify().ok


def test_keys_are_exact_and_a_folder_is_a_whole_part(mem):
    mem.shelf.put({"key": key, "value": key} for key in ("a/1", "A/1", "ab/1", "a/b/2", "a", "á/1"))
    assert keys(mem.shelf.list("a")) == keys(mem.shelf.list("a/")) == ["a/1", "a/b/2"]
    assert keys(mem.shelf.list(last=2)) == ["a", "á/1"]
    assert mem.shelf.get("A/1").value == "A/1"
    assert len(mem.shelf.erase(folders=["a"], keys=["á/1"]).ids) == 3
    assert keys(mem.shelf.list()) == ["A/1", "ab/1", "a"]
    assert mem.shelf.erase(keys=["a/1"]) is None
    assert mem.shelf.erase() is None


def test_a_new_value_erases_the_old_unless_told_not_to(mem, db):
    put(mem, "k", "quokka", "It is a quokka")
    first = mem.shelf.get("k")
    assert put(mem, "k", "wombat", overwrite=False) == 0
    assert put(mem, "k", "numbat", "It is a numbat") == 1
    (item,) = mem.shelf.list()
    assert (item.value, item.created_at) == ("numbat", first.created_at)
    assert item.updated_at > first.updated_at
    assert [hit.text for hit in mem.recall("what is it?")] == ["It is a numbat"]
    assert not left_in(db.parent, {"old": b"quokka", "refused": b"wombat"})


def test_items_change_no_recall_and_no_revision(mem):
    mem.remember("The staging database is db-3", key="db"), mem.remember("Lunch is at noon in the staging area")
    before = mem.recall("staging database", mode="keyword")
    mem.shelf.put({"key": key, "value": "We moved staging to db-7"} for key in ("db", *map(str, range(50))))
    after = mem.recall("staging database", mode="keyword")
    assert [(hit.id, hit.score) for hit in after] == [(hit.id, hit.score) for hit in before]
    assert len(mem.recall("db-7")) == len(mem.history("db")) + 1 == 2
    assert mem.upkeep.status().awaiting_vectors == 0


def test_search_keeps_to_its_folder_and_puts_corrections_first(mem):
    put(mem, "docs/old", 1, "The staging database is db-3")
    put(mem, "other/x", 2, "The staging database is backed up nightly")
    put(mem, "docs/new", 3, "We moved staging to db-7")
    put(mem, "docs/old", 4, "The staging database is db-3")  # the same words again are no news
    assert [match.item.value for match in mem.shelf.search("the staging database", "docs")] == [3, 4]

    put(mem, "tea/1", 5, "The launch is on 14 May")
    mem.remember("The launch was moved to 2 June")
    correction, old = mem.shelf.search("when is the launch?", "tea")
    assert (correction.item, correction.hit.text, old.item.value) == (None, "The launch was moved to 2 June", 5)


@pytest.mark.parametrize("how", ["its key", "the turn's id", "words in its value"])
def test_an_item_and_its_turn_are_erased_together(mem, db, how):
    put(mem, "chat/1", {"args": ['say "quokka"\n']}, "Call the numbat")
    put(mem, "chat/2", "stays", "Something else")
    if how == "its key":
        receipt = mem.shelf.erase(keys=["chat/1"])
    else:
        what = {"ids": [mem.recall("numbat")[0].id]} if how == "the turn's id" else {"containing": '"Quokka"'}
        plan = mem.erasure.plan(**what)
        assert not plan.copies
        receipt = mem.erasure.apply(plan)
    assert (receipt.state, len(receipt.ids)) == ("scrubbed", 2)
    assert keys(mem.shelf.list()) == ["chat/2"]
    assert not left_in(db.parent, {"value": b"quokka", "turn": b"numbat", "key": b"chat/1"})
    assert mem.audit.verify(receipt).ok


def test_an_agent_never_sees_a_value(mem):
    put(mem, "k", f"use {SECRET}", f"Deploy with {SECRET}")
    agent = mem.for_agent()
    plan = agent.erasure.plan(containing="Deploy with")
    seen = plan, agent.recall("deploy"), [agent.review.read(record.id) for record in plan.targets]
    assert len(plan.targets) == 1
    assert SECRET not in json.dumps(stet.plain(seen)) + repr(seen[1:])
    shelf = agent.shelf
    for call in (shelf.list, shelf.erase, lambda: shelf.get("k"), lambda: shelf.search("x"), lambda: shelf.put([])):
        with pytest.raises(stet.NotPermittedError):
            call()


def test_a_project_has_a_shelf_of_its_own(mem, db):
    with stet.open(db) as everywhere:
        put(everywhere, "k", "global", "The kettle is blue")
        assert (mem.shelf.list(), mem.shelf.search("kettle"), mem.shelf.erase(keys=["k"])) == ([], [], None)
        put(mem, "k", "apollo")
        assert everywhere.shelf.get("k").value == "global"
    mem.projects.switch(enabled=False)
    with pytest.raises(stet.NotPermittedError, match="switched off"):
        put(mem, "k", "lost")


def test_an_export_brings_items_back(mem, tmp_path):
    put(mem, "a/1", {"token": SECRET, "odd": "\0\udc80"}, "The kettle is blue")
    with (tmp_path / "all.jsonl").open("w", encoding="utf-8") as out:
        mem.upkeep.export(out)
    other = mem.for_tenant("other")
    other.sources.load(tmp_path / "all.jsonl")
    assert other.shelf.list("a") == mem.shelf.list("a")
    assert other.shelf.search("kettle", "a")[0].item.key == "a/1"


@pytest.mark.parametrize(
    "bad",
    [{"key": "", "value": 1}, {"key": "b"}, {"key": "b", "value": b"x"}, {"key": "b", "value": 1, "turn": "x"}, 7],
)
def test_one_bad_item_stores_none(mem, bad):
    with pytest.raises(stet.InvalidInputError):
        mem.shelf.put([{"key": "a", "value": 1}, bad])
    assert mem.shelf.list() == []
