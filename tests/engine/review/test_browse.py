"""Browsing, the summary, and a correction by hand, on both stores."""

import random
from dataclasses import replace
from datetime import UTC, datetime, timedelta, timezone

import pytest

import stet
from stet.engine.scopes.scope import EVERYWHERE

NOW = datetime.now(UTC)


def ago(days):
    return NOW - timedelta(days=days)


def texts(page):
    return [hit.text for hit in page.memories]


@pytest.fixture
def mem(location):
    with stet.open(location, project="apollo", embedder="none") as opened:
        yield opened


def test_pages_agree_with_filtering_and_sorting_every_record(mem):
    pick = random.Random(0)
    turns = [
        {"text": f"Turn {n}", "at": ago(pick.randrange(20)), "kind": pick.choice(["fact", "bug"])}
        | {"importance": pick.choice([0.2, 0.8]), "pinned": pick.random() < 0.2}
        for n in range(60)
    ]
    mem.add(turns, conversation="c")
    mem.for_project("other").add([{"text": "Elsewhere"}])
    orders = {
        "oldest": lambda found: sorted(found, key=lambda turn: turn["at"]),
        "newest": lambda found: orders["oldest"](found)[::-1],
        "importance": lambda found: sorted(orders["newest"](found), key=lambda t: (-t["pinned"], -t["importance"])),
    }
    for _ in range(30):
        only = {"kind": pick.choice([None, "bug"]), "pinned": pick.choice([None, True, False])}
        order, as_of, offset = pick.choice([*orders]), ago(pick.randrange(15)), pick.randrange(20)
        found = [t for t in turns if t["at"] <= as_of and all(v in (None, t[name]) for name, v in only.items())]
        page = mem.review.browse(order=order, as_of=as_of, offset=offset, limit=7, **only)
        assert (page.total, texts(page)) == (len(found), [t["text"] for t in orders[order](found)[offset:][:7]])


def test_a_search_is_filtered_before_it_is_cut_and_completes_only_from_what_may_be_seen(mem):
    mem.add([{"text": f"The staging build {n} passed"} for n in range(150)], conversation="c")
    mem.remember("Far too many words surround the one word staging in this sentence", key="k", at=ago(2))
    mem.remember("Nothing else", key="k")
    mem.for_project("other").remember("The codename is zephyr")
    assert mem.review.browse("staging").total == 100
    assert texts(mem.review.browse("staging", form="statement")) == ["Nothing else"]
    assert texts(mem.review.browse("staging", status="superseded"))[0].startswith("Far too many")
    assert mem.review.browse("the Stagi").query == "the staging"
    assert (page := mem.review.browse("zeph")).query == "zeph" and not page.total


def test_the_summary_counts_days_in_the_callers_zone_and_only_what_the_scope_sees(mem):
    late = datetime(2025, 3, 9, 23, 30, tzinfo=UTC)
    mem.remember("The port is 1", key="port", at=late - timedelta(days=400))
    mem.remember("The port is 2", key="port", at=late, source="standup", pinned=True)
    mem.add([{"text": "Hello there"}, {"text": "And again"}], conversation="chat", at=late - timedelta(days=3))
    mem.for_project(None).remember("Answer briefly", at=late - timedelta(days=40))
    mem.for_project("other").remember("Elsewhere", source="hidden")
    summary = mem.review.summary(now=(late + timedelta(hours=2)).astimezone(timezone(timedelta(hours=2))))
    assert (summary.memories, summary.superseded, summary.pinned, summary.traced) == (4, 1, 1, 3)
    assert [(day.date, day.added, day.retired) for day in summary.activity if day.added] == [
        ("2025-03-07", 2, 0),
        ("2025-03-10", 1, 1),
    ]
    assert (summary.sources, summary.projects) == ({"chat": 2, "standup": 1}, {"apollo": 3, "": 1})
    assert summary.ages == {"day": 1, "week": 2, "month": 0, "year": 1, "older": 0}

    mem.erasure.apply(mem.erasure.plan(source="standup"))
    everywhere = stet.Memory(replace(mem._session, project_ref=EVERYWHERE))
    assert everywhere.review.summary().sources == {"chat": 2, "hidden": 1}
    mem.projects.switch("other", enabled=False)
    assert everywhere.review.summary().sources == {"chat": 2}
    assert mem.for_tenant("new").review.summary().earliest is None


def test_a_correction_replaces_that_very_memory_and_keeps_its_place_and_labels(mem):
    old = mem.for_project(None).remember("Lunch is at noon", tags=["office"], kind="convention", source="wiki")
    write = mem.review.correct(old.id, "We eat whenever we like")
    first, second = mem.history(write.id)
    assert (write.outcome, first.status, second.project) == ("replaced", "superseded", None)
    assert (second.tags, second.kind, second.source) == (("office",), "convention", None)
    assert mem.review.correct(write.id, second.text).outcome == "duplicate"
    assert mem.review.correct(write.id, "The password=hunter2hunter2").masked
    assert mem.review.replacements() == [] and mem.audit.verify().ok
    with pytest.raises(stet.InvalidInputError, match="superseded already"):
        mem.review.correct(old.id, "Lunch is at one")
    with pytest.raises(stet.InvalidInputError, match="Revoke it"):
        mem.review.correct(mem.guard.forbid("rm *").id, "nothing")
    with pytest.raises(stet.NotPermittedError):
        mem.for_agent().review.correct(write.id, "Lunch is at one")


@pytest.mark.parametrize("keep_both", [False, True])
def test_a_replacement_is_listed_until_it_is_undone(mem, keep_both):
    mem.remember("The port is 1", key="port")
    mem.remember("The port is 2", key="port")
    (change,) = mem.review.replacements()
    assert (change.previous.text, change.reason) == ("The port is 1", "it has the same key")
    mem.revert(change.memory.id, keep_both=keep_both)
    assert mem.review.replacements() == []


def test_an_erasure_everywhere_finds_copies_in_other_projects(mem):
    target = mem.remember("The staging database is db-3.internal")
    (copy,) = mem.add([{"text": "So the staging database is db-3.internal, then"}])
    plan = mem.for_project(None).erasure.plan(ids=[target.id], everywhere=True)
    assert [record.id for record in plan.copies] == [copy.id]


@pytest.mark.parametrize("wrong", [{"order": "best"}, {"form": "approval"}, {"status": "erased"}, {"offset": -1}])
def test_a_wrong_argument_is_refused(db, wrong):
    with stet.open(db) as mem, pytest.raises(stet.InvalidInputError):
        mem.review.browse(**wrong)


def test_a_search_leaves_out_what_ranks_only_by_its_pin(db):
    with stet.open(db) as mem:
        mem.remember("Answer in British English", pinned=True)
        mem.remember("The staging database is db-7")
        assert len(mem.recall("staging database")) == 2
        assert texts(mem.review.browse("staging database")) == ["The staging database is db-7"]
