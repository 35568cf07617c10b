"""A store whose hooks kept their guesses as confirmed is put right when it is opened. `hooked.py` tells its story."""

import gzip
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

import stet
from stet.engine.admin import regrading
from stet.engine.admin.copy_store import migrate
from stet.store.opening import open_store
from tests.databases import connect


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "old.db").write_bytes(gzip.decompress(Path(__file__).with_name("hooked-2.db.gz").read_bytes()))
    return path


@pytest.fixture(params=["sqlite", "postgres"])
def old(request, file):
    if request.param == "sqlite":
        return file
    url = request.getfixturevalue("postgres")
    migrate(str(file), url, None)  # it copies the records as they are
    with connect(url) as admin:
        admin.execute("DELETE FROM stet.slips; UPDATE stet.format SET version = 1")
    return url


def holding(mem):
    return {hit.text: hit for hits in mem.review.state().values() for hit in hits}


def noticed(mem):
    return {record.text for record in mem.review.unreviewed()}


def test_guesses_become_noticed_and_what_a_person_vouched_for_stays(old):
    with stet.open(old, project="apollo") as mem:
        assert noticed(mem) == {
            "Never push straight to main.",
            "We always use pnpm in this repo.",
            "yes, let's go with B",
            "The staging database is now db-7.internal.",
        }
        assert holding(mem).keys() - noticed(mem) == {
            "Always sign release tags.",
            "The office printer is called Caxton.",
            "The staging database is db-3.internal",
            "We moved CI from Buildkite to Woodpecker",
            "Invoices are always sent in euros",
        }
        assert noticed(mem.for_tenant("acme")) == {"Never deploy on Fridays."}
        assert mem.audit.verify().ok


def test_what_a_guess_retired_holds_again_below_it(old):
    with stet.open(old, project="apollo") as mem:
        first, second = [hit for hit in mem.recall("staging database") if hit.form == "statement"][:2]
        assert (first.is_noticed, second.key, second.followed_by) == (True, "staging-db", (first.id,))
        assert not any(hit.follows or hit.followed_by for hit in mem.recall("cache size") if "cache" in hit.text)


def test_the_classifier_judges_them_again_and_no_text_is_lost(old):
    with stet.open(old, project="apollo") as mem:
        assert "wait for the classifier" in mem.upkeep.status().degraded
        mem.review.notice()
        assert "yes, let's go with B" not in noticed(mem)
        assert mem.recall("go with B")[0].text == "yes, let's go with B"
        rule = holding(mem)["We always use pnpm in this repo."]
        said = [link.memory.conversation for link in mem.review.read(rule.id).links if link.relation == "derived from"]
        assert (rule.is_noticed, rule.importance > 0.5, said) == (True, True, ["claude-code 1", "codex 1"])
        assert not any("Gutenberg" in text or "Jenkins" in text for text in holding(mem))
        assert not holding(mem.for_project("zeus")), "an erased statement came back from its turn"
        assert (mem.upkeep.status().degraded, mem.audit.verify().ok) == (None, True)


def test_it_happens_once(old):
    with stet.open(old, project="apollo") as mem:
        mem.remember("We always squash commits.", source="codex", tags=["codex"])
        head = mem.audit.head()
    with stet.open(old, project="apollo") as mem:
        assert mem.audit.head() == head


def test_it_goes_on_after_a_process_died_halfway(old, monkeypatch):
    real, calls = regrading._make_noticed, []

    def dying(*arguments):
        calls.append(real(*arguments))
        if len(calls) == 2:
            raise KeyboardInterrupt
        return calls[-1]

    monkeypatch.setattr(regrading, "_make_noticed", dying)
    with pytest.raises(KeyboardInterrupt):
        stet.open(old)
    with stet.open(old, project="apollo") as mem:
        for tenant, count in ((mem, 4), (mem.for_tenant("acme"), 1)):
            assert (len(tenant.review.unreviewed()), tenant.audit.verify().ok) == (count, True)


def test_an_old_backup_is_regraded_as_it_is_restored(file, mem):
    mem.upkeep.restore(file)
    assert "Never push straight to main." in noticed(mem)


def test_the_format_rises_so_that_the_earlier_release_refuses_it(file):
    open_store(file, None).close()
    with closing(sqlite3.connect(file)) as db:
        assert db.execute("PRAGMA user_version").fetchone()[0] > 2


def test_a_rule_still_reminds_before_a_tool_until_it_is_dropped(file):
    with stet.open(file, project="apollo") as mem:
        (rule,) = mem.guard.screen("git push origin main").evidence
        mem.review.drop(rule.id)
        assert mem.guard.screen("git push origin main") is None


@pytest.mark.parametrize("by_review", [True, False])
def test_a_guess_that_was_right_replaces_again_once_it_is_confirmed(file, by_review):
    with stet.open(file, project="apollo") as mem:
        guess = holding(mem)["The staging database is now db-7.internal."]
        write = mem.review.keep(guess.id) if by_review else mem.remember(guess.text)
        assert mem.review.read("staging-db").memory.id == write.id
