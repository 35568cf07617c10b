from datetime import timedelta

import pytest

import stet
from stet.rules.guard.applicability import FIELDS

NOTE = "# Billing\n\nThe worker sends invoices, and listens on port 80\n\n# Search\n\nThe index is rebuilt nightly\n"
CONFIG = "[web]\ntimeout = 30\nworkers = 4\n[jobs]\ntimeout = 30\nretries = 5\n"


@pytest.fixture
def file(tmp_path):
    (tmp_path / "notes").mkdir()
    (file := tmp_path / "notes" / "ops.md").write_text(NOTE)
    return file


@pytest.fixture
def sourced(mem, file):
    return lambda **details: mem.remember("The index is rebuilt nightly", source=str(file), **details).id


def counts(mem):
    return {name: count for name, count in mem.sources.check().counts.items() if count}


def status(mem, id, **environment):
    return mem.guard.applicability(id, environment=environment).status


def test_only_the_passage_that_was_edited_drifts_and_recall_marks_it(mem, file):
    mem.sources.sync(file.parent)
    file.write_text("A new opening.\n\n" + NOTE + "\nA new ending.\n")
    assert counts(mem) == {"FRESH": 2}
    file.write_text(NOTE.replace("port 80", "port 8080"))
    (drifted,) = mem.sources.check().drifted
    assert "port 80" in drifted.text
    assert {hit.id: hit.origin for hit in mem.recall("invoices index") if hit.origin} == {drifted.id: "DRIFTED"}
    assert mem.guard.check("which port does the worker listen on?", use="answer").decision == "ask"
    file.unlink()
    assert counts(mem) == {"ORPHANED": 2}
    assert {hit.origin for hit in mem.recall("invoices index")} == {"ORPHANED"}


def test_every_piece_of_a_long_line_is_fresh(mem, file):
    file.write_text(" ".join(f"Step {number} follows the one before" for number in range(400)) + "\r\n")
    added = mem.sources.sync(file.parent).added
    assert counts(mem) == {"FRESH": added}


@pytest.mark.parametrize("spelling", ["{}", "{}:6", "{}:5-6", "{}#L6", "file://{}", "{}#jobs"])
def test_a_statement_follows_its_lines_wherever_they_move(mem, file, spelling):
    file.write_text(CONFIG)
    mem.remember("retries is 5", source=spelling.format(file))
    file.write_text("# A comment\n" + CONFIG.replace("workers = 4", "workers = 8"))
    assert counts(mem) == {"FRESH": 1}
    file.write_text(CONFIG.replace("retries = 5", "retries = 50"))
    assert counts(mem) == {"DRIFTED": 1}
    assert mem.recall("retries")[0].origin == "DRIFTED"
    assert "source drifted" in mem.context("retries")


def test_a_like_line_elsewhere_does_not_stand_in(mem, file):
    file.write_text(CONFIG)
    mem.remember("Jobs time out after 30 seconds", source=f"{file}:5")
    file.write_text(CONFIG.replace("30\nretries", "90\nretries"))
    assert counts(mem) == {"DRIFTED": 1}


def test_a_source_that_cannot_be_read_is_not_taken_for_gone(mem, file, sourced):
    sourced()
    file.unlink()
    file.mkdir()
    assert counts(mem) == {"UNCHECKABLE": 1}


def test_the_four_coverages_are_reported_apart(mem, file):
    mem.sources.sync(file.parent)
    mem.remember("Ana likes tea", binding={"actor": "ana"})
    mem.remember("The wiki is slow", source="https://wiki.example/page")
    mem.remember("Search is reindexed nightly", source=f"{file}:7")
    assert mem.sources.check().coverage == {"named": 0.8, "rereadable": 0.6, "listable": 0.4, "bound": 0.2}
    assert counts(mem) == {"FRESH": 3, "UNCHECKABLE": 2}


def test_turns_are_counted_with_their_bindings(location):
    with stet.open(location, embedder="none") as mem:
        mem.add([{"text": "Hello"}, {"text": "Ana likes tea", "binding": {"actor": "ana"}}], conversation="c1")
        mem.add([{"text": "On its own"}, {"text": "And again"}])
        assert mem.sources.check().coverage == {"named": 0.5, "rereadable": 0, "listable": 0, "bound": 0.25}
        assert counts(mem) == {"UNCHECKABLE": 4}


@pytest.mark.parametrize("field", FIELDS)
def test_a_bound_memory_matches_only_where_that_is_known_to_be_the_same(db, file, field):
    value = "9f86d081884c7d659a2feaa0c55ad015a3bf4f1b2b0b822cd15d6c15b0f00a08"
    with stet.open(db, embedder="none") as mem:
        id = mem.remember("The index is rebuilt nightly", source=str(file), binding={field: value}).id
        assert status(mem, id, **{field: value}) == "MATCH"
        for environment in ({field: "another"}, {field: ""}, {field: None}, {}):
            found = mem.guard.applicability(id, environment=environment)
            assert found.status == "REVALIDATE"
            assert field in found.reasons[0]


def test_a_named_tenant_cannot_claim_to_be_another(mem, file):
    acme = mem.for_tenant("acme")
    ours = acme.remember("The index is rebuilt nightly", source=str(file), binding={"tenant": "acme"}).id
    theirs = acme.remember("Invoices are sent by the worker", source=str(file), binding={"tenant": "bolt"}).id
    assert status(acme, ours) == "MATCH"
    assert status(acme, ours, tenant="bolt") == status(acme, theirs, tenant="bolt") == "REVALIDATE"


def test_the_first_status_that_fits_wins(mem, file, sourced):
    id = sourced(binding={"branch": "main"})
    assert status(mem, id, branch="main") == "MATCH"
    assert status(mem, id, branch="cart") == "REVALIDATE"
    file.write_text(NOTE.replace("nightly", "weekly"))
    assert status(mem, id, branch="cart") == "DRIFT"
    file.unlink()
    assert status(mem, id, branch="cart") == "ORPHAN"
    assert status(mem, id, branch="cart", status="MATCH", colour="red") == "REJECT"
    unsourced = mem.remember("Ana likes tea", binding={"branch": "main"}).id
    assert status(mem, unsourced, branch="main") == "UNRESOLVABLE"
    assert status(mem, unsourced, verdict="") == "REJECT"


def test_an_expired_memory_must_be_revalidated(mem, sourced):
    id = sourced(expires_in=timedelta(microseconds=1))
    assert mem.guard.applicability(id).reasons == ("it has expired",)


def test_a_retired_grandparent_calls_for_revalidation(mem, sourced):
    grandparent = mem.remember("The catalogue has 40 items", key="size").id
    id = sourced(derived_from=[mem.remember("Ana finds that small", derived_from=[grandparent]).id])
    assert status(mem, id) == "MATCH"
    mem.remember("The catalogue has 9000 items", key="size")
    assert status(mem, id) == "REVALIDATE"
