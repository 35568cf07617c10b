"""`stet migrate`: a store goes to PostgreSQL and back, and nobody can tell."""

import gzip
import io
import sqlite3
from contextlib import closing
from datetime import UTC, datetime
from pathlib import Path

import pytest

import stet
from stet.engine.admin.copy_store import migrate
from stet.model.changes import KeyValue
from stet.store import SERVER_TENANT, copying
from stet.store.opening import open_store
from stet.store.tables import Tables
from tests.released.test_formats import assert_whole

NOW = datetime(2024, 6, 1, tzinfo=UTC)


@pytest.fixture
def full(mem, db):
    for tenant in (mem, mem.for_tenant("acme")):
        tenant.remember("The staging database is db-3", key="db", tags=["é"])
        tenant.remember("The staging database is db-7", key="db")
        tenant.add([{"text": "Ring 555-0142", "ref": "1"}, {"text": "Staging is slow", "ref": "2"}], conversation="c")
        tenant.erasure.apply(tenant.erasure.plan(containing="555-0142"))
        tenant.guard.approve("deploy")
        tenant.upkeep.policy(max_records=99)
    with mem._session.backend.store.write(SERVER_TENANT) as keys:
        keys.put(KeyValue("token", "hash", {"role": "owner"}))
    return str(db)


@pytest.fixture(params=["sqlite", "postgres"])
def location(request, tmp_path):
    """Not the file that `full` is in."""
    return str(tmp_path / "other" / "memory.db") if request.param == "sqlite" else request.getfixturevalue("postgres")


def seen(location, **options):
    with stet.open(location, project="apollo", **options) as mem:
        with mem._session.backend.store.read(SERVER_TENANT) as keys:
            found = [keys.key_values()]
        for tenant in (mem, mem.for_tenant("acme")):
            tenant.upkeep.export(exported := io.StringIO())
            hits = tenant.recall("which database does staging use?", now=NOW)
            found += [exported.getvalue(), hits, hits.degraded, tenant.audit.head(), tenant.audit.verify()]
            found += [tenant.upkeep.policy(), tenant.guard.rules(), tenant.history("db")]
        return found


def is_empty(location):
    with closing(open_store(location, None)) as store, store.whole() as whole:
        return not whole.tenants()


def test_a_store_goes_there_and_back_whole(full, postgres, tmp_path, cli):
    done = cli("migrate", full, postgres, "--json")
    assert (done["tenants"], done["records"], done["behind"]) == (2, 10, [])
    migrate(postgres, back := str(tmp_path / "back.db"), "a key")
    assert seen(full) == seen(postgres) == seen(back, key="a key")
    with stet.open(postgres, project="apollo") as mem:
        assert mem.add([{"text": "Ring 555-0142", "ref": "1"}], conversation="c")[0].outcome == "skipped"
        assert mem.remember("The staging database is db-9", key="db").outcome == "replaced"
        assert mem.audit.verify().ok


def test_a_store_of_the_first_release_goes_there_and_back(postgres, tmp_path):
    released = Path(__file__).parents[1] / "released" / "format-1.db.gz"
    (old := tmp_path / "old.db").write_bytes(gzip.decompress(released.read_bytes()))
    migrate(str(old), postgres, None)
    migrate(postgres, back := str(tmp_path / "back.db"), None)
    for location in (postgres, back):
        with stet.open(location, project="apollo") as mem:
            assert_whole(mem)
            assert mem.remember("The staging database is db-3.internal").outcome == "echo"


def test_a_store_that_holds_anything_is_never_overwritten(full, location):
    with stet.open(location, embedder="none") as mem:
        mem.for_tenant("someone").remember("Mine")
    for target in (location, full):
        with pytest.raises(stet.InvalidInputError, match="not empty"):
            migrate(full, target, None)


def test_a_missing_or_empty_source_makes_no_target(tmp_path, location):
    stet.open(location).close()
    for source, why in ((str(tmp_path / "typo.db"), "no store at"), (location, "nothing to copy")):
        with pytest.raises(stet.InvalidInputError, match=why):
            migrate(source, str(tmp_path / "new.db"), None)
    assert not list(tmp_path.glob("*.db"))


def test_a_source_that_fails_its_audit_leaves_nothing(full, location):
    with closing(sqlite3.connect(full)) as db, db:
        db.execute("UPDATE contents SET text = 'Edited' WHERE content = (SELECT max(content) FROM contents)")
    with pytest.raises(stet.StoreFormatError, match="'acme' fails its audit"):
        migrate(full, location, None)
    assert is_empty(location)


def test_a_copy_that_differs_leaves_nothing(full, location, monkeypatch):
    load = Tables.load
    monkeypatch.setattr(Tables, "load", lambda self, table, batch: table == "threads" or load(self, table, batch))
    with pytest.raises(stet.StoreError, match="differs in its threads"):
        migrate(full, location, None)
    assert is_empty(location)


def test_a_write_to_the_source_meanwhile_is_reported(full, mem, location, monkeypatch):
    difference = copying.difference

    def meanwhile(*arguments):
        mem.for_tenant("acme").remember("A late word")
        return difference(*arguments)

    monkeypatch.setattr(copying, "difference", meanwhile)
    assert migrate(full, location, None).behind == ("acme",)
