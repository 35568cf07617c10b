"""What a plan finds, what it says of itself, and what an agent's may touch."""

import io
import json

import pytest

import stet

SPELLINGS = ["Call 415-555-0142", "Desk: (415) 555 0142", "Text +14155550142 first", "Fax 415.555.0142"]


def texts(records):
    return {record.text for record in records}


def add(mem, *said):
    return [write.id for write in mem.add([{"text": text, "ref": text} for text in said], conversation="c")]


@pytest.mark.parametrize("asked", ["415-555-0142", "(415) 555 0142", "+14155550142", "+1 415 555 0142"])
def test_a_plan_offers_every_spelling_of_a_number(mem, asked):
    add(mem, *SPELLINGS, "Order 415-555-0199", "Parcel 41555501429")
    plan = mem.erasure.plan(containing=asked)
    assert texts((*plan.targets, *plan.copies)) == set(SPELLINGS)
    mem.erasure.apply(plan, copies=True)
    assert texts(mem.erasure.plan(containing="555").targets) == {"Order 415-555-0199", "Parcel 41555501429"}


@pytest.mark.parametrize("which", range(len(SPELLINGS)))
def test_so_does_a_plan_by_id(mem, which):
    plan = mem.erasure.plan(ids=[add(mem, *SPELLINGS, "Tea is at four")[which]])
    assert texts((*plan.targets, *plan.copies)) == set(SPELLINGS)


@pytest.mark.parametrize("asked", ["12 Elm Street", "  12 elm street\n", "12 Elm\nStreet"])
def test_containing_ignores_line_wraps_and_outer_spaces(mem, asked):
    wrapped = ["12 Elm Street", "At 12 Elm\r\n   Street.", "> at 12\n> Elm Street", "12\u00a0Elm  Street"]
    add(mem, *wrapped, "12 Elm Road, off High Street")
    assert texts(mem.erasure.plan(containing=asked).targets) == set(wrapped)


def test_a_plan_says_when_its_limit_cut_it_short(mem):
    add(mem, "The kiln is hot", "The kiln is in the shed", "Sell the kiln")
    short, whole = (mem.erasure.plan(matching="kiln", limit=limit, alone=True) for limit in (2, 3))
    assert (len(short.targets), short.is_cut_short, whole.is_cut_short) == (2, True, False)


def test_an_inherited_subject_is_erased_with_the_version_that_had_it(mem):
    first = mem.remember("The desk is by the door", key="desk", subjects=["quokka"]).id
    mem.remember("The desk is by the window", key="desk")
    mem.review.correct("desk", "The desk is upstairs")
    mem.erasure.apply(mem.erasure.plan(ids=[first]))
    assert mem.erasure.plan(containing="quokka").targets == ()
    assert [(one.text, one.status) for one in mem.history("desk") if one.text] == [
        ("The desk is by the window", "superseded"),
        ("The desk is upstairs", "current"),
    ]
    assert [hit.text for hit in mem.recall("desk")] == ["The desk is upstairs"]
    assert mem.audit.verify().ok


def test_a_subject_that_the_later_version_was_given_stays(mem):
    first = mem.remember("Her desk is by the door", key="desk", subjects=["ana"]).id
    second = mem.remember("Her desk is upstairs", key="desk", subjects=["ana"]).id
    mem.erasure.apply(mem.erasure.plan(ids=[first]))
    assert [record.id for record in mem.erasure.plan(subject="ana").targets] == [second]


def test_an_agent_neither_sees_nor_erases_the_shelf(mem):
    mem.shelf.put([{"key": "cart/1", "value": {"pin": "4821"}, "turn": {"text": "A cart with two lamps"}}])
    (item,) = (record for record in mem.erasure.plan(containing="4821").targets if record.form == "item")
    agent = mem.for_agent()
    for criteria in ({"containing": "4821"}, {"source": "cart/1"}, {"containing": "cart/1"}):
        assert agent.erasure.plan(**criteria).targets == ()
        assert agent.for_project("other").erasure.plan(**criteria).elsewhere == 0
    assert [one.form for one in agent.review.browse().memories] == ["turn"]
    assert agent.review.read(agent.recall("lamps")[0].id).links == []
    for reach in (lambda: agent.erasure.plan(ids=[item.id]), lambda: agent.review.read(item.id)):
        with pytest.raises(stet.NotFoundError):
            reach()
    receipt = agent.erasure.apply(agent.erasure.plan(containing="lamps"), copies=True)
    assert mem.shelf.get("cart/1").value == {"pin": "4821"}
    assert any("shelf" in place for place in receipt.beyond_reach)


def test_a_plan_by_id_offers_the_shelf_items_that_quote_it(mem):
    id = mem.remember("The spare key is under the mat").id
    mem.shelf.put([{"key": "chat/1", "value": ["- The spare key is under the mat"]}, {"key": "chat/2", "value": "key"}])
    mem.erasure.apply(mem.erasure.plan(ids=[id]), copies=True)
    assert [item.key for item in mem.shelf.list("chat")] == ["chat/2"]


def test_an_export_of_a_named_project_holds_only_that(mem):
    for project in ("apollo", "zeus", None):
        mem.for_project(project).remember(f"This belongs to {project}")

    def exported(project, everywhere=False, **options):
        mem.for_project(project).upkeep.export(out := io.StringIO(), everywhere=everywhere, **options)
        return out.getvalue()

    rows = map(json.loads, exported("apollo").splitlines())
    assert [row["memory"]["text"] for row in rows if "memory" in row] == ["This belongs to apollo"]
    assert "zeus" not in exported("apollo") + exported("apollo", format="markdown") + exported(None)
    assert "zeus" in exported("apollo", everywhere=True)
    with pytest.raises(stet.NotFoundError):
        exported("apolo")
