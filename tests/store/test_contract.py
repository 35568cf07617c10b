"""What the engine may count on from any store. Each test runs on SQLite and on PostgreSQL."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import replace
from datetime import UTC, datetime, timedelta

import pytest

import stet
from stet.model.changes import (
    AddLink,
    Block,
    Erase,
    Event,
    Insert,
    KeyValue,
    Policy,
    Project,
    RemoveLink,
    SetState,
    TenantHead,
)
from stet.model.queries import Selection
from stet.model.records import Link, Record
from stet.rules.audit import chain
from stet.store import SERVER_TENANT
from stet.store.opening import open_store

THEN = datetime(2024, 5, 1, 12, 0, 0, 123456, tzinfo=UTC)
AWKWARD = "Đà Nẵng 東京 ✅ '); DROP TABLE records; -- %s $1 ? \\x00 \\ \" {a,b} NULL \r\n\t\x01\uffff"


@pytest.fixture
def store(location):
    with closing(open_store(location, None)) as opened:
        yield opened


def record(number, **fields):
    usual = {"id": f"id{number}", "text": f"text {number}", "at": THEN + timedelta(days=number), "recorded_at": THEN}
    return Record(number=number, **usual | fields)


def inserts(*records):
    return [Insert(each, b"salt\0" + bytes([each.number % 256])) for each in records]


def write(store, changes, tenant="t"):
    with store.write(tenant) as writer:
        if not (head := writer.head()):
            writer.put(head := TenantHead(secret=b"s", at=THEN))
        entries = [chain.entry_for(c, seq, b"", tenant, "library", THEN) for seq, c in enumerate(changes, head.seq + 1)]
        writer.apply(list(zip(changes, entries, strict=True)))
        writer.put(replace(head, seq=head.seq + len(entries)))
    return entries


def numbers(store, tenant="t", **selection):
    with store.read(tenant) as reader:
        return [found.number for found in reader.records(Selection(**selection))]


def test_a_tenant_that_never_wrote_has_nothing_and_reading_does_not_create_it(store):
    with store.read("t") as r:
        assert r.head() is None
        found = r.records(Selection()), r.entries(), r.blocks(), r.links(), r.projects(), r.key_values(), r.dump()
        assert not any(map(list, (*found, r.salted(), r.contents(), r.states(0), r.threads(), r.last_blocks())))
    assert store.tenants() == []


@pytest.mark.parametrize("batch", [1, 2])
def test_every_field_comes_back_as_it_was_written(store, batch):
    labels = dict.fromkeys(("text", "key", "source", "conversation", "ref", "speaker", "heading"), AWKWARD)
    full = record(
        0, **labels, tags=(AWKWARD,), subjects=("ana",), binding={"a": "b"}, meta={"z": [1.5, None, "\0"], "a": 2**70},
        anchor={"path": "x"}, importance=0.1 + 0.2, position=-(2**63), thread=3, expires_at=THEN, until=THEN,
        status="outdated", pinned=True, closed=True, lines=(1, 2), form="passage", role="tool", kind="bug",
    )  # fmt: skip
    written = [full, record(1, at=datetime(100, 1, 1, tzinfo=UTC), importance=1e-320)]
    for first in range(0, 2, batch):
        write(store, inserts(*written[first : first + batch]))
    with store.read("t") as reader:
        assert list(reader.records(Selection())) == written
        assert list(reader.salted()) == [(each.record.number, each.record, each.salt) for each in inserts(*written)]


def test_the_head_and_projects_come_back_as_they_were_put(store):
    head = TenantHead(
        secret=b"\0\xff", at=THEN, epoch=2**56, embedder="e", fingerprint="f", policy=Policy(max_records=3)
    )
    with store.write(AWKWARD) as writer:
        writer.put(head)
        writer.put(Project(number=1, name="old"))
        writer.put(project := Project(number=1, name=AWKWARD, enabled=False, identity={"root": "é"}))
    with store.read(AWKWARD) as reader:
        assert (reader.head(), reader.projects()) == (head, [project])
    assert store.tenants() == [AWKWARD]


def test_a_selection_means_the_same_everywhere(store):
    write(store, inserts(
        record(0), record(1, form="turn", thread=1, position=7), record(2, form="turn", thread=1, scope=1),
        record(3, kind="bug", status="superseded"), record(4, status="erased", text=""), record(5, form="approval"),
    ))  # fmt: skip
    for selection, expected in [
        ({}, [0, 1, 2, 3, 5]),
        ({"statuses": None}, [0, 1, 2, 3, 4, 5]),
        ({"statuses": ["superseded"]}, [3]),
        ({"numbers": {5, 0, 99}}, [0, 5]),
        ({"numbers": []}, []),
        ({"ids": ["id2", AWKWARD, "a\0b", "\ud800"]}, [2]),
        ({"ids": []}, []),
        ({"positions": [7]}, [1]),
        ({"scopes": [1]}, [2]),
        ({"forms": ["statement", "approval"]}, [0, 3, 5]),
        ({"forms": ["turn"], "newest_first": True}, [2, 1]),
        ({"kinds": ["bug"]}, [3]),
        ({"thread": 1, "newest_first": True, "limit": 1}, [2]),
        ({"thread": 0}, []),
        ({"above": 0, "below": 3}, [1, 2]),
        ({"said_before": THEN + timedelta(days=1)}, [0]),
    ]:
        assert numbers(store, **selection) == expected, selection


def test_long_results_come_whole_and_in_order_while_other_reads_go_on(store):
    write(store, inserts(*map(record, range(2001))))
    with store.read("t") as reader:
        pairs = zip(reader.records(Selection()), reader.entries(), strict=True)
        assert [(found.number, entry.seq) for found, entry in pairs] == [(n, n + 1) for n in range(2001)]


def test_states_links_and_entries_follow_the_changes(store):
    links = [Link(1, "replaces", 0, "a"), Link(2, "replaces", 1), Link(2, "derives", 0), Link(3, "echoes", 2)]
    entries = write(store, [*inserts(*map(record, range(4))), *map(AddLink, links)])
    relinked, retired = Link(1, "replaces", 0, "b"), record(0, status="superseded", until=THEN)
    entries += write(store, [AddLink(relinked), RemoveLink(links[3]), SetState(retired), Event("policy", {})])
    with store.read("t") as reader:
        assert [(n, status, bool(pin)) for n, status, _, pin in reader.states(8)] == [(0, "superseded", False)]
        assert reader.states(11) == []
        assert reader.links() == [relinked, links[2], links[1]]
        assert reader.links([0]) == [relinked, links[2]]
        assert reader.links([2], "replaces") == [links[1]]
        assert sorted(reader.lineage(0, later=True)) == [1, 2]
        assert sorted(reader.lineage(2, later=False)) == [0, 1]
        assert list(reader.entries()) == entries
        assert list(reader.entries(9, ops=["state", "link"])) == [entries[10]]
        assert list(reader.entries(ops=["store"], numbers=[2])) == [entries[2]]


def test_a_literal_search_misses_nothing_and_an_erasure_blanks_the_content(store):
    texts = record(0, text="Call 555-ABC"), record(1, text="Genève"), record(2, meta={"k": 'say "555-abc"'}), record(3)
    write(store, inserts(*texts))
    with store.read("t") as reader:
        found = dict(reader.contents("555-abc"))
        assert found.keys() == {0, 1, 2}
        assert 'say "555-abc"' in found[2]
        assert dict(reader.contents("555-abc", above=1)).keys() == {2}
    write(store, [Erase(gone := record(0, text="", status="erased"))])
    with store.read("t") as reader:
        assert next(reader.salted()) == (0, gone, b"")
        assert "555" not in dict(reader.contents()).get(0, "")


def test_a_block_replaces_those_that_it_covers(store):
    blocks = [Block(first, 2, bytes(range(256)) * 999, b"") for first in (0, 2, 4)]
    with store.write("t") as writer:
        writer.put(head := TenantHead(secret=b"s", at=THEN, revision=1))
        for block in blocks:
            writer.put(block)
        writer.put(replace(head, revision=2))
        writer.put(merged := Block(2, 5, b"w", b"v"))
    with store.read("t") as reader:
        assert list(reader.blocks()) == [blocks[0], merged]
        assert list(reader.blocks(after=1)) == list(reader.blocks(first=[2])) == [merged]
        assert reader.last_blocks() == [(0, 2), (2, 5)]


def test_a_thread_keeps_its_number(store):
    write(store, inserts(record(0)))
    with store.write("t") as writer:
        assert [writer.put_thread(*pair).number for pair in ((b"a", None), (b"b", None), (b"a", "1:2"))] == [1, 2, 1]
        assert [thread.stamp for thread in writer.threads()] == ["1:2"]
        assert [thread.number for thread in writer.threads(b"b")] == [2]


@pytest.mark.parametrize("tenant", ["t", SERVER_TENANT])
def test_slips_need_no_head_and_expire(store, tenant):
    later = datetime.now(UTC) + timedelta(hours=1)
    kept = [KeyValue("a", "Z", {"n": "\0"}), KeyValue("a", "a", {}, later), KeyValue("b", "a")]
    with store.write(tenant) as writer:
        for key_value in (KeyValue("a", "Z"), KeyValue("a", "gone"), *reversed(kept), KeyValue("a", "old", {}, THEN)):
            writer.put(key_value)
        writer.drop_key_value("a", "gone")
    with store.read(tenant) as reader:
        assert (reader.key_values(), reader.key_values("a"), reader.key_values("b", "a")) == (kept, kept[:2], kept[2:])
    with store.read("other") as reader:
        assert reader.key_values() == []
    with store.whole() as whole:
        assert whole.tenants() == [tenant]
    assert store.tenants() == []


def test_tenants_whose_names_nearly_agree_share_nothing(store):
    names = ["a", "A", "a ", " a", ":a", "a'", "a\\", "á"]
    for number, name in enumerate(names):
        write(store, inserts(record(number, id="same")), name)
    assert [numbers(store, name, ids=["same"]) for name in names] == [[number] for number in range(len(names))]
    assert store.tenants() == names


def test_a_write_that_fails_changes_nothing(store):
    write(store, inserts(record(0)))
    with pytest.raises(ZeroDivisionError), store.write("t") as writer:
        writer.put(replace(writer.head(), seq=9))
        writer.put(KeyValue("a", "b"))
        raise ZeroDivisionError
    with pytest.raises(stet.StoreError):
        write(store, inserts(record(1), record(0)))
    with store.read("t") as reader:
        assert (reader.head().seq, reader.key_values()) == (1, [])
    assert numbers(store) == [0]


def test_a_read_sees_one_state_and_holds_up_no_write(store):
    write(store, inserts(record(0)))
    with store.read("t") as reader:
        write(store, inserts(record(1)))
        assert len(list(reader.records(Selection()))) == len(list(reader.entries())) == 1
    assert numbers(store) == [0, 1]


def test_writers_that_race_for_a_new_tenant_leave_one_unbroken_chain(location):
    together = threading.Barrier(4)

    def work(who):
        together.wait()
        with stet.open(location, embedder="none") as mem:
            together.wait()
            for turn in range(5):
                mem.remember(f"The port is {who}0{turn}", key="port")

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(1, 5)))
    with stet.open(location, embedder="none") as mem:
        assert mem.audit.verify().ok
        assert sorted(version.status for version in mem.history("port")) == ["current"] + ["superseded"] * 19


def test_one_process_at_a_time_embeds_a_backlog(store, location):
    with closing(open_store(location, None)) as other:
        with store.indexing(wait=True) as ours, other.indexing(wait=False) as theirs:
            assert (ours, theirs) == (True, False)
        with other.indexing(wait=False) as theirs:
            assert theirs


def test_a_closed_store_says_so(store):
    store.close()
    with pytest.raises(stet.StoreError, match="closed"):
        numbers(store)


class Letters:
    """An embedder of the caller's own."""

    def __init__(self, letters):
        self.letters = letters

    def __call__(self, texts):
        return [[text.count(letter) + 0.1 for letter in self.letters] for text in texts]


def test_another_embedder_is_never_mixed_in_and_reindex_switches(location):
    with stet.open(location, embedder=Letters("aeiou")) as mem:
        mem.remember("The queue listens on 7412")
    with stet.open(location, embedder=Letters("stnrl")) as mem:
        hits = mem.recall("7412")
        assert len(hits) == 1
        assert "stet reindex" in hits.degraded
        assert mem.upkeep.reindex() == 1
        assert mem.recall("7412").degraded is None


def test_a_restore_brings_back_every_tenant_but_no_approval_or_token(location, tmp_path):
    with stet.open(location, embedder="none") as mem, stet.open(location, embedder="none") as running:
        store = mem._session.backend.store
        mem.for_tenant("acme").remember("The launch is in May")
        mem.guard.approve("deploy", everywhere=True)
        with store.write(SERVER_TENANT) as keys:
            keys.put(KeyValue("token", "revoked"))
        mem.upkeep.backup(tmp_path / "backup.db")
        with store.write(SERVER_TENANT) as keys:
            keys.drop_key_value("token", "revoked")
            keys.put(KeyValue("token", "new"))
        mem.for_tenant("later").remember("The launch is off")
        assert running.for_tenant("later").recall("launch")

        mem.upkeep.restore(tmp_path / "backup.db", overwrite=True)

        assert [hit.text for hit in running.for_tenant("acme").recall("launch")] == ["The launch is in May"]
        assert not running.for_tenant("later").recall("launch")
        assert running.guard.check("deploy", use="destructive").decision == "ask"
        assert running.audit.verify().ok
        with store.read(SERVER_TENANT) as keys:
            assert [key_value.key for key_value in keys.key_values()] == ["new"]
