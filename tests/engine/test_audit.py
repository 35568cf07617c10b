"""Each edit behind Stet's back is caught at the right entry, and nothing that Stet itself does is taken for one."""

import json
import shutil
from contextlib import closing
from datetime import timedelta
from random import Random

import apsw
import pytest

import stet


def edit(db, sql):
    with closing(apsw.Connection(str(db))) as raw:
        raw.execute(sql).fetchall()


def opened(db):
    return stet.open(db, project="apollo", embedder="none")


@pytest.fixture
def ids(db):
    """By record number. The entries are: 1 project, 2 to 4 store 0 to 2, 5 link, 6 state of 1, 7 and 8 store 3 and 4,
    9 erase 3, 10 policy, 11 store 5, 12 state of 5, 13 check."""
    with opened(db) as mem:
        writes = [
            mem.remember("Lunch is at noon", tags=["office"]),
            mem.remember("The staging database is db-3", key="staging"),
            mem.remember("The staging database is db-7", key="staging"),
            mem.remember("My locker code is 4821"),
            mem.remember("Parking is free"),
        ]
        mem.erasure.apply(mem.erasure.plan(containing="4821"))
        mem.upkeep.policy(max_records=100)
        writes.append(mem.guard.approve("delete bucket logs", once=True))
        assert mem.guard.check("delete bucket logs").decision == "allow"
        mem.for_tenant("acme").remember("Invoices go out monthly")
        ops = "project store store store link state store store erase policy store state check"
        assert [entry.op for entry in mem.audit.entries()] == ops.split()
    return [write.id for write in writes]


def record(number, change):
    return f"UPDATE records SET {change} WHERE tenant = 1 AND number = {number};"


def content(number, change):
    return f"UPDATE contents SET {change} WHERE content = {number + 1};"


def entry(seq, change):
    return f"UPDATE entries SET {change} WHERE tenant = 1 AND seq = {seq};"


def copied(table, where, change):
    return f"""CREATE TEMP TABLE t AS SELECT * FROM {table} WHERE tenant = 1 AND {where}; UPDATE t SET {change};
               INSERT INTO {table} SELECT * FROM t"""


TAMPERING = {
    "text edited": (content(4, "text = 'Parking is dear'"), 8, 4, "edited"),
    "tag edited": (content(0, "labels = NULL"), 2, 0, "edited"),
    "labels garbled": (content(0, "labels = '['"), 2, 0, "edited"),
    "text garbled": (content(4, "text = CAST(x'ff' AS TEXT)"), 8, 4, "cannot be read"),
    "time edited": (record(2, "at = at - 1"), 4, 2, "edited"),
    "provenance edited": (record(0, "provenance = 'plan'"), 2, 0, "edited"),
    "moved to the global scope": (record(0, "scope = 0"), 2, 0, "edited"),
    "pinned": (record(0, "pinned = 1"), 2, 0, "state edited"),
    "record inserted": (copied("records", "number = 0", "number = 6, id = 'forged'"), 14, "forged", "inserted"),
    "content inserted": (copied("contents", "content = 1", "content = 99"), 14, None, "no record"),
    "record dropped": ("DELETE FROM records WHERE number = 4", 8, 4, "dropped"),
    "content dropped": ("DELETE FROM contents WHERE content = 5", 8, 4, "no erasure on record"),
    "erasure faked": (record(4, "status = 'erased'") + content(4, "text = NULL, salt = NULL"), 8, 4, "no erasure"),
    "records reordered": (record(2, "number = 9") + record(4, "number = 2") + record(9, "number = 4"), 4, 2, "reorder"),
    "old value revived": (record(1, "status = 'current', until = NULL"), 6, 1, "revived"),
    "revived in the index": (record(1, "restated = NULL"), 6, 1, "revived"),
    "erased text revived": (record(3, "status = 'current'") + content(3, "text = 'It is 4821'"), 9, 3, "revived"),
    "used approval revived": (record(5, "closed = 0"), 12, 5, "revived"),
    "moved to a tenant": (record(4, "tenant = 2") + content(4, "tenant = 2"), 8, 4, "another tenant"),
    "entry edited": (entry(7, "channel = 'agent'"), 7, None, "edited"),
    "entry garbled": (entry(7, "at = 9223372036854775807"), 7, None, "cannot be read"),
    "entry dropped": ("DELETE FROM entries WHERE seq = 6", 6, None, "missing"),
    "last entry dropped": ("DELETE FROM entries WHERE seq = 13", 13, None, "missing"),
    "entry inserted": (copied("entries", "seq = 2", "seq = 14"), 14, None, "inserted"),
    "entries reordered": (entry(7, "seq = 99") + entry(8, "seq = 7") + entry(99, "seq = 8"), 7, None, "moved"),
    "tenants swapped": (
        "UPDATE tenants SET name = 'x' WHERE tenant = 1; UPDATE tenants SET name = 'default' WHERE tenant = 2",
        1, None, "tenant",
    ),
    "link dropped": ("DELETE FROM links", 5, 2, "link"),
    "link inserted": ("INSERT INTO links VALUES (1, 4, 'replaces', 0, '')", 14, None, "link"),
    "policy edited": ("UPDATE tenants SET policy = '{}'", 10, None, "policy"),
    "project switched off": ("UPDATE projects SET enabled = 0", 1, None, "project"),
    "project dropped": ("DELETE FROM projects", 1, None, "project"),
    "index dropped": ("DELETE FROM blocks", 14, None, "reindex"),
    "the earlier of two": (entry(10, "op = 'x'") + content(2, "text = 'db-9'"), 4, 2, "edited"),
}  # fmt: skip


@pytest.mark.parametrize("kind", TAMPERING)
def test_tampering_is_caught_at_the_right_entry(db, ids, kind):
    sql, seq, which, said = TAMPERING[kind]
    edit(db, sql)
    with opened(db) as mem:
        found = mem.audit.verify()
    assert (found.ok, found.seq, found.id) == (False, seq, ids[which] if isinstance(which, int) else which)
    assert said in found.problem


def test_a_moved_record_shows_in_both_tenants_and_other_edits_in_only_one(db, ids):
    with opened(db) as mem:
        edit(db, TAMPERING["text edited"][0])
        assert mem.for_tenant("acme").audit.verify().ok
        edit(db, TAMPERING["moved to a tenant"][0])
        assert mem.for_tenant("acme").audit.verify().id == mem.audit.verify().id == ids[4]


def test_an_erasure_is_not_tampering(db, ids):
    with opened(db) as mem:
        found = mem.audit.verify()
        assert (found.ok, found.entries, found.records, found.erased) == (True, 13, 6, 1)
        assert "4821" not in "".join(entry.data for entry in mem.audit.entries())


def test_a_signed_head_exposes_a_chain_that_was_shortened_or_rebuilt(db, ids, tmp_path):
    earlier = shutil.copy(db, tmp_path / "earlier.db")
    with opened(db) as mem:
        mem.remember("The audit is in May")
        head = json.loads(json.dumps(stet.plain(mem.audit.head())))
        mem.remember("The lift is broken")
        assert mem.audit.verify(head).ok
        with pytest.raises(stet.InvalidInputError, match="altered"):
            mem.audit.verify(head | {"seq": 12})
    with opened(earlier) as mem:
        assert mem.audit.verify().ok
        assert "shortened" in mem.audit.verify(head).problem
        mem.remember("The audit is in June")
        assert (mem.audit.verify().ok, mem.audit.verify(head).seq) == (True, 14)
        assert "rebuilt" in mem.audit.verify(head).problem
    with opened(tmp_path / "empty.db") as mem:
        assert not mem.audit.verify(head).ok


@pytest.mark.parametrize("seed", range(3))
def test_whatever_stet_itself_does_verifies(db, tmp_path, seed):
    random, note = Random(seed), tmp_path / "note.md"

    def said():
        return f"The {random.choice(['staging', 'billing'])} database is {random.choice(['db-3', 'db-7', 'db-9'])}"

    with opened(db) as mem:
        deeds = [
            lambda: mem.remember(said(), key=random.choice(["db", None]), reaffirm=random.random() < 0.3),
            lambda: mem.remember(said(), pinned=True, meta={"b": 1.5, "a": [None]}, expires_in=timedelta(days=1)),
            lambda: mem.add([{"text": said()}], conversation="c1"),
            lambda: (note.write_text(said()), mem.sources.sync(note)),
            lambda: mem.revert("db", keep_both=random.random() < 0.3),
            lambda: mem.erasure.apply(mem.erasure.plan(containing="db-9"), copies=random.random() < 0.5),
            lambda: mem.guard.revoke(mem.guard.forbid("rm -rf*").id),
            lambda: mem.upkeep.policy(expire_after={"event": timedelta(days=random.randint(1, 9))}),
            lambda: mem.upkeep.prune(max_records=5),
            lambda: (mem.projects.switch(enabled=False), mem.projects.switch(enabled=True)),
        ]
        for deed in random.choices(deeds, [5, 2, 3, 2, 2, 1, 1, 1, 1, 1], k=60):
            try:
                deed()
            except (stet.NotFoundError, stet.InvalidInputError):
                continue
            assert mem.audit.verify().problem is None
