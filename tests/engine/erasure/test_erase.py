"""What a plan takes, what it spares, when it is refused, and that nothing comes back."""

import json
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

import stet
from tests.traces import running

MARCH = datetime(2025, 3, 1, tzinfo=UTC)
pytestmark = pytest.mark.usefixtures("no_model")
SAID = ["Good morning", "My locker code is 4821", "Noted, thank you", "Lunch is at noon"]


def texts(records):
    return [record.text for record in records]


def ids(records):
    return [record.id for record in records]


def erase(mem, **request):
    return mem.erasure.apply(mem.erasure.plan(**request))


def holding(mem, literal):
    return texts(mem.erasure.plan(containing=literal, everywhere=True).targets)


def test_each_criterion_finds_its_memories_and_a_plan_changes_nothing(mem):
    phone = mem.remember("Ana's number is 555-0142", subjects=["Ana"]).id
    old = mem.remember("The office was repainted", at=MARCH).id
    turn = mem.add([{"text": "I am allergic to peanuts"}], conversation="clinic")[0].id
    head = mem.audit.head()
    for request, found in [
        ({"ids": [phone, turn]}, [phone, turn]),
        ({"containing": "55-01"}, [phone]),
        ({"subject": "ana"}, [phone]),
        ({"matching": "allergic to peanuts"}, [turn]),
        ({"source": "clinic"}, [turn]),
        ({"project": "apollo"}, [phone, old, turn]),
        ({"before": MARCH + timedelta(days=1)}, [old]),
        ({"containing": "a", "subject": "ana"}, [phone]),
    ]:
        assert ids(mem.erasure.plan(**request).targets) == found, request
    assert mem.audit.head() == head


@pytest.mark.parametrize(
    ("fields", "literal"),
    [
        ({"text": "Réunion à Genève"}, "GENEVE"),
        ({"text": "Reunion a Geneve"}, "genève"),
        ({"text": "部署前先备份数据库"}, "备份"),
        ({"text": "Ｃｏｄｅ ４８２１"}, "4821"),
        ({"text": "It is 100% done_now"}, "0% done_"),
        ({"text": "x", "key": "locker-4821"}, "4821"),
        ({"text": "x", "tags": ['say "hi"\\now']}, '"hi"\\n'),
        ({"text": "x", "meta": {"deep": [{"pin": 4821}]}}, "4821"),
    ],
)
def test_literal_text_is_found_in_any_case_script_or_field(db, fields, literal):
    with stet.open(db, embedder="none") as mem:
        write = mem.remember(**fields)
        mem.remember("It is 1000 done now", tags=["other"])
        assert ids(mem.erasure.plan(containing=literal).targets) == [write.id]
        assert mem.erasure.plan(containing="tags").targets == ()


def test_retired_versions_echoes_and_all_that_was_derived_go_too(mem):
    first = mem.remember("CI runs on Jenkins", key="ci", at=MARCH)
    turn = mem.add([{"text": "CI runs on Jenkins", "at": MARCH}], conversation="c1")[0]
    second = mem.remember("CI runs on Buildkite", key="ci")
    echo = mem.remember("Our CI runs on Jenkins", provenance="observation")
    child = mem.remember("Pipelines need a token", derived_from=[second.id])
    grandchild = mem.remember("Ask Bo for access", derived_from=[child.id])
    mem.remember("Lunch is at noon")
    assert echo.outcome == "echo"

    receipt = erase(mem, ids=[second.id])

    assert set(receipt.ids) == {write.id for write in (first, turn, second, echo, child, grandchild)}
    assert texts(mem.erasure.plan(project="apollo").targets) == ["Lunch is at noon"]
    assert not mem.recall("Jenkins", mode="keyword", as_of=MARCH + timedelta(days=1))
    assert mem.audit.verify().erased == 6


def test_erasing_a_correction_leaves_a_note_outdated_and_shows_it_as_a_copy(mem, tmp_path):
    (note := tmp_path / "ci.md").write_text("CI runs on Jenkins\n")
    mem.sources.sync(note)
    mem.remember("CI runs on Jenkins", key="ci")
    plan = mem.erasure.plan(ids=[mem.remember("CI runs on Buildkite", key="ci").id])
    assert [copy.form for copy in plan.copies] == ["passage"]
    mem.erasure.apply(plan)
    assert [hit.status for hit in mem.recall("Jenkins")] == ["outdated"]


def test_erasing_a_retired_version_spares_the_value_that_holds(mem):
    first = mem.remember("The staging database is db-3", key="staging")
    second = mem.remember("The staging database is db-7", key="staging")
    third = mem.revert("staging")

    receipt = mem.erasure.apply(mem.erasure.plan(containing="db-7"), copies=True)

    assert receipt.ids == (second.id,)
    assert ids(mem.history("staging")) == [first.id, third.id]
    assert [(hit.id, hit.status) for hit in mem.recall("staging database")] == [(third.id, "current")]
    assert set(erase(mem, ids=[third.id]).ids) == {first.id, third.id}


def test_erasing_a_value_that_was_reverted_to_takes_the_versions_between(mem):
    writes = [mem.remember(f"The staging database is db-{n}", key="staging") for n in (3, 7)] + [mem.revert("staging")]
    assert ids(mem.erasure.plan(ids=[writes[2].id]).targets) == ids(writes)
    assert ids(mem.erasure.plan(containing="db-3").targets) == ids(writes[::2])


def test_a_correction_that_quotes_the_erased_value_is_shown_as_a_copy(mem):
    first = mem.remember("The door code is 4821", key="door")
    second = mem.remember("The door code changed from 4821 to 7350", key="door")
    mem.remember("The door code is 1199", key="door")
    plan = mem.erasure.plan(ids=[first.id])
    assert (ids(plan.targets), ids(plan.copies)) == ([first.id], [second.id])


@pytest.mark.parametrize("copies", [False, True])
def test_undeclared_copies_are_shown_with_what_they_would_take_and_go_only_when_told(mem, copies):
    target = mem.remember("Ana's number is 555-0142")
    turns = mem.add([{"text": "ring 555-0142 after six"}, {"text": "Lunch is at noon"}], conversation="c1")
    child = mem.remember("Evenings suit her", derived_from=[turns[0].id])
    plan = mem.erasure.plan(ids=[target.id])
    assert ids(plan.copies) == [turns[0].id, child.id]
    assert list(mem.erasure.apply(plan, copies=copies).ids) == ids(plan.targets + plan.copies * copies)


def test_what_names_a_subject_without_its_label_can_be_erased_as_copies(mem):
    said = [{"text": "I moved to Porto", "speaker": "Ana"}, {"text": "Ana likes tea"}, {"text": "Lunch is at noon"}]
    writes = mem.add(said, conversation="c1")
    plan = mem.erasure.plan(subject="Ana")
    with pytest.raises(stet.NotFoundError):
        mem.erasure.apply(plan)
    assert list(mem.erasure.apply(plan, copies=True).ids) == ids(writes[:2])


@pytest.mark.parametrize(
    "change",
    [
        lambda mem, id: mem.add([{"text": "ring 555-0142"}]),
        lambda mem, id: mem.remember("Evenings suit her", derived_from=[id]),
        lambda mem, id: erase(mem, ids=[id]),
    ],
)
@pytest.mark.parametrize("by_id", [False, True])
def test_a_stale_plan_is_refused(mem, change, by_id):
    id = mem.remember("Ana's number is 555-0142").id
    plan = mem.erasure.plan(ids=[id]) if by_id else mem.erasure.plan(containing="555-0142")
    change(mem, id)
    head = mem.audit.head()
    with pytest.raises(stet.StalePlanError):
        mem.erasure.apply(plan)
    assert mem.audit.head() == head


def test_an_unrelated_write_does_not_spoil_a_plan(mem):
    mem.remember("Ana's number is 555-0142")
    plan = mem.erasure.plan(containing="555-0142")
    mem.remember("Lunch is at noon")
    assert len(mem.erasure.apply(plan).ids) == 1


def test_a_plan_works_only_where_it_was_made_and_as_it_was_made(mem):
    acme = mem.for_tenant("acme")
    for tenant in (mem, acme):
        tenant.remember("Ana's number is 555-0142")
    bystander = mem.history(mem.remember("Lunch is at noon").id)[0]
    plan = mem.erasure.plan(containing="555-0142")
    with pytest.raises(stet.StalePlanError):
        acme.erasure.apply(plan)
    with pytest.raises(stet.StalePlanError):
        mem.erasure.apply(replace(plan, copies=(bystander,)), copies=True)
    mem.erasure.apply(plan)
    assert holding(acme, "555-0142")


def test_what_is_not_there_is_not_found(mem):
    known = mem.remember("Lunch is at noon").id
    for request in ({"ids": ["nothing"]}, {"ids": [known, "nothing"]}, {"containing": "zebra"}, {"project": "other"}):
        with pytest.raises(stet.NotFoundError, match="not found"):
            erase(mem, **request)
    erase(mem, ids=[known])
    with pytest.raises(stet.NotFoundError, match="not found"):
        erase(mem, ids=[known])


@pytest.mark.parametrize("request_", [{}, {"containing": ""}, {"containing": "\ufe0f"}, {"everywhere": True}])
def test_an_empty_request_never_means_everything(mem, request_):
    with pytest.raises(stet.InvalidInputError):
        mem.erasure.plan(**request_)


def test_other_projects_are_counted_and_reached_only_when_asked(mem, db):
    with stet.open(db, project="zeus") as other:
        other.remember("Ring 555-0142 for keys")
    mem.remember("Ana's number is 555-0142")
    plan = mem.erasure.plan(containing="555-0142")
    assert (len(plan.targets), plan.elsewhere) == (1, 1)
    assert len(erase(mem, containing="555-0142", everywhere=True).ids) == 2


def test_an_agent_erases_no_rule_and_sees_no_other_project(mem, db):
    with (
        stet.open(db, project=None) as everywhere,
        stet.open(db, project="zeus") as other,
    ):
        shared = everywhere.remember("The office is in Porto").id
        other.remember("The launch party is by the river", derived_from=[shared])
    rule = mem.remember("Never deploy on Fridays", kind="constraint").id
    said = mem.add([{"text": "Do not touch the billing database"}])[0].id
    for request in ({"ids": rule}, {"ids": said}, {"ids": mem.guard.forbid("rm -rf*").id}, {"project": "apollo"}):
        with pytest.raises(stet.NotPermittedError):
            erase(mem.for_agent(), **request)
    with pytest.raises(stet.NotPermittedError):
        mem.for_agent().erasure.plan(ids=[shared])


def test_a_receipt_holds_no_content_and_is_checked_without_the_store(mem):
    mem.remember("Ana's number is 555-0142", key="ana-phone", tags=["contacts"])
    receipt, key = erase(mem, containing="555-0142"), mem.audit.head().public_key
    document = json.loads(written := json.dumps(stet.plain(receipt)))
    assert not any(content in written for content in ("555-0142", "ana-phone", "contacts", "apollo"))
    assert "backups" in written
    assert "transcripts" in written
    assert stet.is_genuine(document, key)
    for name, forged in {"ids": [], "state": "other", "seq": 1, "beyond_reach": [], "signature": "00"}.items():
        assert not stet.is_genuine(document | {name: forged})
    acme = mem.for_tenant("acme")
    acme.remember("Lunch is at noon")
    assert not any(stet.is_genuine(document, other) for other in (acme.audit.head().public_key, ""))
    with pytest.raises(stet.InvalidInputError):
        acme.erasure.finish(receipt)


def test_a_receipt_is_not_renewed_by_a_copy_from_before_it(mem, tmp_path):
    mem.remember("Ana's number is 555-0142")
    mem.upkeep.backup(tmp_path / "backup.db")
    receipt = erase(mem, containing="555-0142")
    with stet.open(tmp_path / "backup.db") as copy, pytest.raises(stet.NotFoundError, match="Erase it again"):
        copy.erasure.finish(receipt)


def test_a_running_process_fills_its_answer_from_what_is_left(mem, db):
    script = """
        import sys, stet
        mem = stet.open(sys.argv[1], project="apollo")
        while input() == "":
            print(*(hit.id for hit in mem.recall("spare cables", limit=5)))
    """
    stored = ids(mem.add([{"text": f"Shelf {letter} holds spare cables"} for letter in "ABCDEFGHJK"]))
    with running(script, db) as other:
        erase(mem, ids=(top := next(other).split()))
        assert sorted(next(other).split() + top) == sorted(stored)


TRANSCRIPTS = {
    "refs": ([{"text": text, "ref": f"t{n}"} for n, text in enumerate(SAID)], "c1"),
    "times": ([{"text": text, "at": MARCH + timedelta(minutes=n)} for n, text in enumerate(SAID)], "c1"),
    "one time": ([{"text": text, "at": MARCH} for text in SAID], "c1"),
    "neither": ([{"text": text} for text in SAID], "c1"),
    "refs alone": ([{"text": text, "ref": f"t{n}"} for n, text in enumerate(SAID)], None),
    "times alone": ([{"text": text, "at": MARCH} for text in SAID], None),
    "order alone": ([{"text": text} for text in SAID], None),
}


@pytest.mark.parametrize("shape", TRANSCRIPTS)
def test_adding_a_transcript_again_brings_nothing_back(mem, shape):
    turns, conversation = TRANSCRIPTS[shape]
    mem.add(turns[:3], conversation=conversation)
    erase(mem, containing="4821")
    outcomes = [write.outcome for write in mem.add(turns, conversation=conversation)]
    assert outcomes == ["duplicate", "skipped", "duplicate", "stored"]
    assert holding(mem, "4821") == []


@pytest.mark.parametrize("shape", ["refs", "times", "neither"])
def test_a_conversation_that_was_erased_whole_stays_out(mem, shape):
    turns, conversation = TRANSCRIPTS[shape]
    mem.add(turns, conversation=conversation)
    assert "hashes" in erase(mem, source=conversation).beyond_reach[-1]
    assert {write.outcome for write in mem.add(turns, conversation=conversation)} == {"skipped"}


def _section(title, body):
    return f"# {title}\n\n{body} {'There is more to say about it, at some length. ' * 6}\n\n"


PARTS = [_section("Desk", "It is by the window."), _section("Locker", "The code is 4821."), _section("Lunch", "Noon.")]
NEW = _section("Parking", "Use level two.\nMind the pillar.")


@pytest.mark.parametrize(
    ("name", "parts"),
    [
        ("office.md", PARTS),
        ("office.md", [*PARTS, NEW]),
        ("office.md", [NEW, *PARTS]),
        ("office.md", [PARTS[0], NEW, *PARTS[1:]]),
        ("office.md", [PARTS[0], _section("Keys", "Ask at the front desk."), *PARTS[1:]]),
        ("office.md", PARTS[1:]),
        ("office.md", [PARTS[1], PARTS[2], PARTS[0]]),
        ("office.md", [PARTS[0].replace("window", "door"), *PARTS[1:]]),
        ("renamed.md", None),
    ],
)
def test_a_note_that_is_synced_again_brings_nothing_back(mem, tmp_path, name, parts):
    (folder := tmp_path / "notes").mkdir()
    (folder / "office.md").write_text("".join(PARTS))
    mem.sources.sync(folder)
    assert len(erase(mem, containing="4821").ids) == 1
    note = (folder / "office.md").rename(folder / name)
    if parts:
        note.write_text("".join(parts))
    for _ in range(2):
        mem.sources.sync(folder)
        assert holding(mem, "4821") == []
        assert bool(holding(mem, "pillar")) == (NEW in (parts or ()))
        assert mem.recall("Noon", mode="keyword")
        note.touch()


def test_an_erased_project_does_not_come_back_with_its_sources(mem, tmp_path):
    (note := tmp_path / "office.md").write_text("".join(PARTS))
    turns, conversation = TRANSCRIPTS["refs"]
    for is_erased in (False, True, True):
        mem.sources.sync(note)
        mem.add(turns, conversation=conversation)
        assert mem.remember("The team has moved upstairs").outcome != "skipped"
        assert len(holding(mem, "4821")) == (0 if is_erased else 2)
        assert [hit.project for hit in mem.recall("upstairs", mode="keyword")] == ["apollo"]
        erase(mem, project="apollo")
    assert mem.audit.verify().ok
