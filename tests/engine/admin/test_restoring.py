"""A restore over a store keeps that store's erasures and prohibitions."""

import pytest

import stet

TURN = {"text": "Her gate code is quokka", "ref": "1"}


def forget(mem, **criteria):
    return mem.erasure.apply(mem.erasure.plan(**criteria))


def held(mem, text):
    return [record.text for record in mem.erasure.plan(containing=text, everywhere=True).targets]


@pytest.fixture
def backup(mem, tmp_path):
    def make(name="backup.db"):
        mem.upkeep.backup(tmp_path / name)
        return tmp_path / name

    return make


def test_what_was_erased_is_gone_from_the_restored_bytes(tmp_path):
    with stet.open(db := tmp_path / "memory.db", embedder="none") as mem:
        mem.remember("The gate code is quokka")
        mem.remember("Lunch is at noon")
        mem.upkeep.backup(file := tmp_path / "elsewhere" / "backup.db")
        receipt = forget(mem, containing="quokka")
        mem.upkeep.restore(file, overwrite=True)
        assert (held(mem, "quokka"), held(mem, "lunch")) == ([], ["Lunch is at noon"])
        assert mem.audit.verify().ok and mem.erasure.finish(receipt).state == "scrubbed"
        assert all(b"quokka" not in part.read_bytes() for part in db.parent.glob(f"{db.name}*"))


@pytest.mark.parametrize("where", [lambda mem: mem.for_project("later"), lambda mem: mem.for_tenant("later")])
def test_an_erasure_outlasts_an_older_backup_then_a_newer_one_and_a_resend(mem, backup, where):
    mem.remember("Lunch is at noon")
    older, there = backup("older.db"), where(mem)
    there.add([TURN], conversation="c")
    newer = backup("newer.db")
    forget(there, containing="quokka")
    for file in (older, newer):
        mem.upkeep.restore(file, overwrite=True)
        there.add([TURN], conversation="c")
        assert held(there, "quokka") == []
        assert there.audit.verify().ok


@pytest.mark.parametrize("is_anothers", [False, True])
def test_prohibitions_stay_in_their_projects_and_a_project_stays_off(mem, backup, tmp_path, is_anothers):
    mem.for_project("zeus").remember("Lunch is at noon")
    file = backup()
    if is_anothers:
        with stet.open(file := tmp_path / "other.db", embedder="none", project="hera") as other:
            other.remember("Tea is at four")
    mem.for_project("apollo").guard.forbid("terraform destroy")
    mem.projects.switch("zeus", enabled=False)
    mem.upkeep.restore(file, overwrite=True)
    assert mem.for_project("apollo").guard.screen("terraform destroy").decision == "deny"
    assert mem.for_project("hera").guard.screen("terraform destroy") is None
    assert [project.name for project in mem.projects.list() if not project.enabled] == ["zeus"]
    assert mem.audit.verify().ok


def test_an_erased_project_keeps_no_name(mem, backup):
    mem.for_project("apollo").remember("Lunch is at noon")
    file = backup()
    forget(mem, project="apollo")
    mem.upkeep.restore(file, overwrite=True)
    assert "apollo" not in [project.name for project in mem.projects.list()]
    assert mem.audit.verify().ok


def test_a_shelf_value_that_was_only_overwritten_comes_back(mem, backup):
    mem.shelf.put([{"key": "a/1", "value": 1}, {"key": "a/2", "value": 2}])
    file = backup()
    mem.shelf.put([{"key": "a/1", "value": 10}])
    mem.shelf.erase(keys=["a/2"])
    mem.upkeep.restore(file, overwrite=True)
    assert (mem.shelf.get("a/1").value, mem.shelf.get("a/2")) == (1, None)
