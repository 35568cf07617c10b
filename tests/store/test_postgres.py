"""What only PostgreSQL has: roles, row-level security, a network in between, and logical erasure."""

import os
import socket
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from urllib.parse import urlsplit

import pytest

import stet
from stet.model.changes import KeyValue
from stet.store.opening import open_store
from stet.store.postgres import connection, schema
from tests.databases import connect, fresh_database

TABLES = ("tenants", "projects", "threads", "records", "contents", "links", "entries", "blocks", "slips")
OURS = "FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'stet'"


def sql(url, statement, *parameters):
    with connect(url) as admin:
        cursor = admin.execute(statement, parameters or None)
        return cursor.fetchall() if cursor.description else None


def with_login(url, login):
    parts = urlsplit(url)
    return parts._replace(netloc=f"{login}@{parts.netloc.rpartition('@')[2]}").geturl()


@pytest.fixture
def role(postgres_server):
    sql(postgres_server, f"CREATE ROLE {(name := f'stet_test_{os.urandom(6).hex()}')} LOGIN PASSWORD 'hunter2'")
    yield name
    sql(postgres_server, f"DROP ROLE {name}")


def fill(url):
    with stet.open(url, project="apollo", embedder="none") as mem:
        for tenant in map(mem.for_tenant, ("ours", "theirs")):
            tenant.add([{"text": "A turn"}], conversation="chat")
            tenant.remember("The port is 1", key="port")
            tenant.remember("The port is 2", key="port")
            with tenant._session.write() as tx:
                tx.writer.put(KeyValue("a", "b"))


@pytest.mark.parametrize("who", ["superuser", "owner", "owner who bypasses", "guest"])
def test_a_statement_that_forgets_its_tenant_reaches_no_other(postgres_server, role, who):
    with fresh_database(postgres_server, f"OWNER {role}" if "owner" in who else "") as admin:
        name, url = urlsplit(admin).path[1:], admin if who == "superuser" else with_login(admin, f"{role}:hunter2")
        sql(admin, f"GRANT CREATE ON DATABASE {name} TO {role}")
        sql(admin, f"ALTER ROLE {role} {'' if 'bypasses' in who else 'NO'}BYPASSRLS")
        fill(url)
        unsecured = "relkind = 'r' AND relnamespace = 'stet'::regnamespace AND NOT relforcerowsecurity"
        assert sql(admin, f"SELECT relname FROM pg_class WHERE {unsecured}") == [("format",)]
        with closing(open_store(url, None)) as store:
            with store.write("ours") as tables:
                for table in TABLES:
                    assert len(sql(admin, f"SELECT DISTINCT tenant FROM stet.{table}")) == 2
                    assert tables._db.run(f"SELECT DISTINCT tenant FROM {table}") in ([(1,)], [("ours",)]), table
                assert len(tables._db.run("UPDATE contents SET ref = 'x' RETURNING 1")) == 3
            with pytest.raises(stet.StoreError, match="row-level security"), store.write("ours") as tables:
                tables._db.run("INSERT INTO threads VALUES (2, 9, 'x', NULL)")
            with store.whole(write=True) as whole:  # on a connection that has just served a tenant
                assert not any(whole._db.run(f"SELECT 1 FROM {table}") for table in TABLES)


def test_a_role_that_security_would_not_bind_is_refused(postgres):
    fill(postgres)
    sql(postgres, "ALTER SCHEMA stet OWNER TO CURRENT_USER")
    with pytest.raises(stet.StoreError, match="would not bind"):
        stet.open(postgres)


def test_a_databases_owner_needs_no_extension_and_no_superuser(postgres_server, role):
    with fresh_database(postgres_server, f"OWNER {role}") as url, stet.open(with_login(url, f"{role}:hunter2")) as mem:
        mem.remember("The greyhound is called Pixel")
        assert mem.recall("the dog's name", mode="vector")[0].text.endswith("Pixel")


def test_a_database_in_another_encoding_is_refused(postgres_server):
    latin = fresh_database(postgres_server, "TEMPLATE template0 ENCODING 'LATIN1' LOCALE 'C'")
    with latin as url, pytest.raises(stet.StoreError, match="UTF8"):
        stet.open(url)


def test_a_foreign_or_newer_schema_is_left_alone(postgres):
    sql(postgres, "CREATE SCHEMA stet; CREATE TABLE stet.orders ()")
    with pytest.raises(stet.StoreFormatError, match="another program"):
        stet.open(postgres)
    sql(postgres, "DROP TABLE stet.orders; ALTER SCHEMA stet OWNER TO pg_database_owner")
    fill(postgres)
    sql(postgres, "UPDATE stet.format SET version = 99")
    with pytest.raises(stet.StoreFormatError, match="Upgrade Stet"):
        stet.open(postgres)


def test_format_1_loses_its_copies_of_the_vectors_and_nothing_else(postgres, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(schema, "MIGRATIONS", schema.MIGRATIONS[:1])
        fill(postgres)
    sql(postgres, "CREATE TABLE stet.graph_1 (number bigint); ALTER TABLE stet.graph_1 OWNER TO pg_database_owner")
    with stet.open(postgres, project="apollo", tenant="ours", embedder="none") as mem:
        assert mem.recall("port")[0].text == "The port is 2"
    assert {name for (name,) in sql(postgres, "SELECT tablename FROM pg_tables WHERE schemaname = 'stet'")} == {
        *TABLES,
        "format",
    }


def test_blocks_that_came_without_checksums_get_them(postgres, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(schema, "MIGRATIONS", schema.MIGRATIONS[:1])
        fill(postgres)
    sql(postgres, "UPDATE stet.blocks SET words = substr(words, 1, length(words) - 8)")
    with stet.open(postgres, project="apollo", tenant="ours", embedder="none") as mem:
        assert mem.recall("port")[0].text == "The port is 2"


def test_a_later_format_is_applied_once_and_whole(postgres, monkeypatch):
    fill(postgres)
    steps = [*schema.MIGRATIONS, "CREATE TABLE more ()"]
    monkeypatch.setattr(schema, "MIGRATIONS", [*steps, "SELECT no_such_function()"])
    with pytest.raises(stet.StoreError):
        stet.open(postgres)
    monkeypatch.setattr(schema, "MIGRATIONS", steps)
    with ThreadPoolExecutor(6) as pool:
        list(pool.map(lambda _: stet.open(postgres).close(), range(6)))
    assert sql(postgres, "SELECT version FROM stet.format") == [(len(steps),)]
    with stet.open(postgres, tenant="ours") as mem:
        assert mem.audit.verify().records == 3


def test_an_erasure_is_logical_and_its_receipt_says_so(postgres, cli, tmp_path):
    with stet.open(postgres, embedder="none") as mem:
        for text in ("Ring zyxwvu at home", "Ring zyxwvu at work", "Lunch is at noon"):
            mem.add([{"text": text, "tags": text.split()}], conversation="chat")
        sql(postgres, "ANALYZE")
        receipt = mem.erasure.apply(mem.erasure.plan(containing="zyxwvu"))
        assert (receipt.state, receipt.is_logical, len(receipt.ids)) == ("removed", True, 2)
        assert "logical" in stet.plain(receipt)["beyond_reach"][0]
        assert stet.is_genuine(receipt)
        assert mem.erasure.finish(receipt) == receipt
        assert mem.audit.verify(receipt).ok
        assert not any(thread.name == "stet-scrub" for thread in threading.enumerate())
        mem.upkeep.backup(tmp_path / "backup.db")
    everything = [sql(postgres, f"SELECT * FROM stet.{table}") for table in TABLES]
    everything.append(sql(postgres, "SELECT s::text FROM pg_stats s WHERE schemaname = 'stet'"))
    assert "noon" in repr(everything)
    assert "zyxwvu" not in repr(everything)
    assert b"zyxwvu" not in (tmp_path / "backup.db").read_bytes()


def test_the_audit_finds_an_edited_row(postgres):
    fill(postgres)
    sql(postgres, "UPDATE stet.contents SET text = 'The port is 9' WHERE tenant = 1 AND content = 2")
    with stet.open(postgres, tenant="ours") as mem:
        assert "was edited" in mem.audit.verify().problem
        assert mem.for_tenant("theirs").audit.verify().ok


def test_no_message_holds_the_password(postgres, role):
    host = urlsplit(postgres).netloc.rpartition("@")[2]
    for url in (
        with_login(postgres, f"{role}:s3cret"),
        with_login(postgres, role) + "?password=s3cret",
        with_login(postgres, f"{role}:s3cret%zz"),
        with_login(postgres, f"{role}:s3cret") + "?s3cret",
        f"postgresql://{role}:a@s3cret@{host}/db",
        f"postgresql://{role}:s3cret/x@{host}/db",
        f"postgresql://{role}:s3cret@[{host}",
        f"postgresql+psycopg://{role}:s3cret@{host}/db",
    ):
        with pytest.raises(stet.StetError) as caught:
            stet.open(url)
        assert "s3cret" not in str(caught.value)
        assert "\n" not in str(caught.value)
        assert not isinstance(caught.value, stet.StoreBusyError)
        assert caught.value.__context__ is None or caught.value.__suppress_context__
    with stet.open(postgres) as mem:
        assert mem.upkeep.status().store == with_login(postgres, urlsplit(postgres).username)


def test_a_key_and_a_missing_driver_are_explained(postgres, monkeypatch):
    with pytest.raises(stet.InvalidInputError, match="Unset STET_KEY"):
        stet.open(postgres, key="k")
    monkeypatch.setitem(sys.modules, "psycopg", None)
    with pytest.raises(stet.MissingExtraError, match=r"\[postgres\]"):
        stet.open(postgres)


def test_a_busy_tenant_holds_up_no_other_and_no_read(postgres, monkeypatch):
    fill(postgres)
    monkeypatch.setitem(schema._SETTINGS, "lock_timeout", "50ms")
    with closing(open_store(postgres, None)) as other, stet.open(postgres, embedder="none", tenant="ours") as mem:
        with other.write("ours"):
            with pytest.raises(stet.StoreBusyError, match="Try again"):
                mem.remember("Blocked")
            assert mem.recall("blocked") == []
            assert mem.for_tenant("theirs").remember("Free").outcome == "stored"
        assert mem.remember("Blocked").outcome == "stored"


def test_many_threads_share_a_few_connections(postgres, monkeypatch):
    monkeypatch.setattr("stet.store.postgres.POOL", 2)
    monkeypatch.setattr(connection, "PATIENCE", 20)
    with stet.open(postgres, embedder="none") as mem, ThreadPoolExecutor(12) as pool:

        def work(number):
            (tenant := mem.for_tenant(f"t{number % 3}")).add([{"text": f"Turn n{number}"}])
            return tenant.recall(f"n{number}")[0].text

        assert list(pool.map(work, range(48))) == [f"Turn n{number}" for number in range(48)]
        assert sql(postgres, f"SELECT count(*) {OURS}")[0][0] <= 4


class Relay:
    """Stands between Stet and the test's database, to fail as a network does."""

    def __init__(self, url):
        parts = urlsplit(url)
        self._target, self._sockets = (parts.hostname, parts.port or 5432), []
        self._listener = socket.create_server(("127.0.0.1", 0))
        login = parts.netloc.rpartition("@")[0]
        here = f"{login}@127.0.0.1:{self._listener.getsockname()[1]}"
        self.url = parts._replace(netloc=here, query="sslmode=disable").geturl()
        self.is_down = self.loses_commit = False
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self):
        while self._sockets:
            with closing(self._sockets.pop()) as each, suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)

    @contextmanager
    def down(self):
        self.is_down = True
        self.cut()
        yield
        self.is_down = False

    def close(self):
        self._sockets.append(self._listener)
        self.cut()

    def _accept(self):
        with suppress(OSError):
            while client := self._listener.accept()[0]:
                if self.is_down:
                    client.close()
                    continue
                self._sockets += [client, server := socket.create_connection(self._target)]
                for ends in ((client, server, False), (server, client, True)):
                    threading.Thread(target=self._pass, args=ends, daemon=True).start()

    def _pass(self, source, sink, is_reply):
        with suppress(OSError):
            while data := source.recv(65536):
                if is_reply and self.loses_commit and b"COMMIT" in data and self.loses_commit():
                    return self.cut()
                sink.sendall(data)
        return None


@pytest.fixture
def relay(postgres):
    with closing(Relay(postgres)) as made:
        yield made


def test_an_outage_is_retryable_and_the_first_call_after_it_succeeds(relay):
    with stet.open(relay.url, embedder="none") as mem:
        mem.remember("The port is 1", key="port")
        with relay.down():
            for call in (mem.recall, mem.remember):
                with pytest.raises(stet.StoreBusyError, match="cannot be reached"):
                    call("The port is 2")
        assert mem.remember("The port is 3", key="port").outcome == "replaced"
        relay.cut()  # idle connections die unnoticed
        assert [hit.text for hit in mem.recall("port")] == ["The port is 3"]


def test_a_write_that_is_cut_off_leaves_nothing_in_the_store_or_the_index(relay):
    with stet.open(relay.url, embedder="none") as mem:
        (draft,) = mem.history(mem.remember("The first").id)
        with pytest.raises(stet.StoreBusyError, match="nothing was changed"), mem._session.write() as tx:
            tx.insert(draft._replace(id="second", text="The second"))
            tx.catch_up()
            relay.cut()
        assert not mem.recall("second")
        assert mem.audit.verify().records == 1


def test_a_commit_whose_answer_is_lost_says_so_and_a_retry_stores_nothing_twice(relay, postgres):
    with stet.open(relay.url, embedder="none") as mem:
        relay.loses_commit = lambda: sql(postgres, "SELECT 1 FROM stet.records")
        with pytest.raises(stet.StoreBusyError, match="may have been stored"):
            mem.remember("The launch is in May")
        relay.loses_commit = False
        assert mem.remember("The launch is in May").outcome == "duplicate"
        assert len(mem.recall("launch")) == 1
