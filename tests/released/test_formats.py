"""A store that any release wrote opens whole. Each fixture was written by that release, and never changes."""

import gzip
import os
from contextlib import closing
from datetime import UTC, datetime, timedelta
from pathlib import Path

import apsw
import pytest

import stet
from stet.model.changes import KeyValue
from stet.server.tokens import Tokens
from stet.store.opening import open_store
from stet.store.sqlite.schema import MIGRATIONS
from tests.databases import connect
from tests.released.write import CURRENT, HERE

FIXTURES = sorted(HERE.glob("format-*.db.gz"))


@pytest.fixture(params=FIXTURES, ids=lambda file: file.name)
def old(request, tmp_path):
    (file := tmp_path / "memory.db").write_bytes(gzip.decompress(request.param.read_bytes()))
    return file


@pytest.mark.parametrize("name", CURRENT)
def test_the_current_format_has_its_fixture(name):
    assert (HERE / name).exists(), "Run `.ci/postgres run python -m tests.released.write`."


def assert_has_the_tenants_memories(mem):
    hits = mem.recall("which database does staging use?")
    assert (hits[0].text, hits[0].tags, hits.degraded) == ("The staging database is db-7.internal", ("infra",), None)
    assert [version.status for version in mem.history("staging-db")] == ["superseded", "current"]
    assert "Buildkite" in mem.recall("what runs CI?")[0].text
    assert mem.recall("why is shipping on hold?")[0].conversation == "standup"
    assert [hit.pinned for hit in mem.review.commitments()] == [True]
    assert not mem.erasure.plan(containing="555-0142").targets
    assert [rule.text for rule in mem.guard.rules()] == ["git push --force*"]
    assert mem.audit.verify().ok


def assert_whole(mem):
    assert_has_the_tenants_memories(mem)
    assert [hit.text for hit in mem.for_tenant("acme").recall("currency")] == ["Acme pays in euros"]


def assert_takes_new_writes(mem):
    assert mem.remember("The staging database is db-3.internal").outcome == "echo"
    assert mem.remember("The staging database is db-9.internal", key="staging-db").outcome == "replaced"
    assert mem.audit.verify().ok


def assert_has_its_shelf_tokens_and_imports(mem):
    assert mem.shelf.get("chats/1").value == {"step": 3}
    assert [(grant.name, grant.role) for grant in Tokens(mem._session.backend.store).list()] == [("ci", "reader")]
    mem.sources.undo()
    assert not mem.recall("Marco", mode="keyword")


def test_it_opens_whole_and_takes_new_writes(old):
    with stet.open(old, project="apollo") as mem:
        assert_whole(mem)
        assert_takes_new_writes(mem)


@pytest.mark.parametrize("dump", sorted(HERE.glob("postgres-*.sql.gz")), ids=lambda file: file.name)
def test_a_store_in_postgresql_opens_whole_and_takes_new_writes(postgres, dump):
    with connect(postgres) as admin:
        admin.execute(gzip.decompress(dump.read_bytes()))
    with stet.open(postgres, project="apollo") as mem:
        assert_whole(mem)
        assert_has_its_shelf_tokens_and_imports(mem)
        assert_takes_new_writes(mem)
        assert mem.for_tenant("new").remember("A tenant that comes later").outcome == "stored"


@pytest.mark.parametrize("export", sorted(HERE.glob("export-*.jsonl.gz")), ids=lambda file: file.name)
def test_an_export_imports_whole(mem, tmp_path, export):
    (file := tmp_path / export.stem).write_bytes(gzip.decompress(export.read_bytes()))
    assert mem.sources.load(file).problems == ()
    assert_has_the_tenants_memories(mem)
    assert mem.shelf.get("chats/1").value == {"step": 3}
    assert_takes_new_writes(mem)


@pytest.mark.parametrize("old", FIXTURES[1:], indirect=True, ids=lambda file: file.name)
def test_it_is_read_as_it_is_where_it_cannot_be_written(old, monkeypatch):
    before, access = old.read_bytes(), os.access
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path) != old and access(path, mode))
    with stet.open(old, project="apollo") as mem, mem._session.backend.store.read("default") as reader:
        assert reader.key_values() == []
    with stet.open(old, project="apollo") as mem:
        assert_whole(mem)
    assert old.read_bytes() == before


@pytest.mark.parametrize("old", FIXTURES[:1], indirect=True)
def test_format_1_is_left_alone_where_it_cannot_be_upgraded(old, monkeypatch):
    before, access = old.read_bytes(), os.access
    monkeypatch.setattr(os, "access", lambda path, mode: Path(path) != old and access(path, mode))
    with pytest.raises(stet.StoreError, match="Open a copy"):
        stet.open(old)
    assert old.read_bytes() == before


@pytest.mark.parametrize("old", FIXTURES[:1], indirect=True)
def test_format_1_opens_whole_after_an_earlier_upgrade_to_format_2(old):
    with closing(apsw.Connection(str(old))) as db:
        db.execute(f"{MIGRATIONS[1]}; PRAGMA user_version = 2")
    with stet.open(old, project="apollo") as mem:
        assert_whole(mem)


def test_it_restores_as_a_backup(old, mem):
    mem.upkeep.restore(old)
    assert_whole(mem)


@pytest.mark.parametrize("old", FIXTURES[1:], indirect=True, ids=lambda file: file.name)
def test_its_shelf_tokens_and_imports_are_there(old):
    with stet.open(old, project="apollo") as mem:
        assert_has_its_shelf_tokens_and_imports(mem)


def test_it_gains_slips(old):
    store, now = open_store(old, None), datetime.now(UTC)
    kept = KeyValue("token", "a", {"role": "reader"}, now + timedelta(hours=1))
    with store.write("new") as writer:
        for key_value in (KeyValue("token", "dropped"), kept, KeyValue("token", "expired", {}, now)):
            writer.put(key_value)
        writer.drop_key_value("token", "dropped")
    with store.read("new") as reader:
        assert (reader.key_values(), reader.key_values("token", "a"), reader.key_values("other")) == (
            [kept],
            [kept],
            [],
        )
    with store.read("default") as reader:
        assert reader.key_values() == []
    store.close()
