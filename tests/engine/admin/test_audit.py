"""Each edit behind Stet's back is caught at the right entry, and nothing that Stet itself does is taken for one."""

import json
import os
import re
import shutil
from contextlib import closing
from dataclasses import replace
from datetime import timedelta
from random import Random
from unittest.mock import patch

import apsw
import pytest

import stet
from stet.model.governance import Signed
from stet.rules.audit import signing


def edit(db, sql):
    with closing(apsw.Connection(str(db))) as raw:
        raw.execute(sql).fetchall()


def opened(db):
    return stet.open(db, project="apollo", embedder="none")


@pytest.fixture(scope="module")
def sample(tmp_path_factory):
    """By record number. The entries are: 1 project, 2 to 4 store 0 to 2, 5 link, 6 state of 1, 7 and 8 store 3 and 4,
    9 erase 3, 10 policy, 11 store 5, 12 state of 5, 13 check."""
    folder = tmp_path_factory.mktemp("sample")
    with patch.dict(os.environ, STET_HOME=str(folder)), opened(folder / "memory.db") as mem:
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
    return folder / "memory.db", [write.id for write in writes]


@pytest.fixture
def ids(db, sample):
    db.parent.mkdir()
    shutil.copy(sample[0], db)
    return sample[1]


def record(number, change):
    return f"UPDATE records SET {change} WHERE tenant = 1 AND number = {number};"


def content(number, change):
    return f"UPDATE contents SET {change} WHERE content = {number + 1};"


def entry(seq, change):
    return f"UPDATE entries SET {change} WHERE tenant = 1 AND seq = {seq};"


def copied(table, where, change):
    return f"""CREATE TEMP TABLE t AS SELECT * FROM {table} WHERE tenant = 1 AND {where}; UPDATE t SET {change};
               INSERT INTO {table} SELECT * FROM t"""


EDITED, REVIVED = "record {} was edited", "record {} was revived"
BLANKED = "record {} was blanked, with no erasure on record"
DROPPED = "record {} was dropped, or moved to another tenant"
INSERTED = "record {} was inserted, or moved from another tenant"
MOVED = "it was edited, inserted, or moved from another place or tenant"
AHEAD = "an entry was inserted before it"
PROJECT = "a project was inserted, merged or switched by hand"
GARBLED = "CAST(x'ff' AS TEXT)"
TAMPERING = {  # what is done, and the entry, the record and the problem that are named
    "text edited": (content(4, "text = 'Parking is dear'"), 8, 4, EDITED),
    "tag edited": (content(0, "labels = NULL"), 2, 0, EDITED),
    "labels garbled": (content(0, "labels = '['"), 2, 0, EDITED),
    "text garbled": (content(4, f"text = {GARBLED}"), 8, 4, "a record cannot be read"),
    "time edited": (record(2, "at = at - 1"), 4, 2, EDITED),
    "provenance edited": (record(0, "provenance = 'plan'"), 2, 0, EDITED),
    "moved to the global scope": (record(0, "scope = 0"), 2, 0, EDITED),
    "pinned": (record(0, "pinned = 1"), 2, 0, "record {} had its state edited"),
    "retired": (record(2, "status = 'superseded'"), 4, 2, "record {} had its state edited"),
    "record inserted": (copied("records", "number = 0", "number = 6, id = 'forged'"), 14, "forged", INSERTED),
    "garbled record inserted": (
        copied("records", "number = 0", f"number = 6, id = {GARBLED}"), 14, None, "a record cannot be read"
    ),
    "unreadable record inserted": (
        copied("records", "number = 0", f"number = 6, id = 'forged', at = {2**63 - 1}"), 14, None, INSERTED
    ),
    "the first found of two at one entry": (
        "INSERT INTO links VALUES (1, 4, 'replaces', 0, '');" + copied("records", "number = 0", "number = 6, id = 'x'"),
        14, "x", INSERTED,
    ),
    "content inserted": (
        copied("contents", "content = 1", "content = 99"), 14, None, "content was inserted that belongs to no record"
    ),
    "record dropped": ("DELETE FROM records WHERE number = 4", 8, 4, DROPPED),
    "content dropped": ("DELETE FROM contents WHERE content = 5", 8, 4, BLANKED),
    "erasure faked": (record(4, "status = 'erased'") + content(4, "text = NULL, salt = NULL"), 8, 4, BLANKED),
    "records reordered": (
        record(2, "number = 9") + record(4, "number = 2") + record(9, "number = 4"),
        4, 2, "record {} was replaced or reordered",
    ),
    "old value revived": (record(1, "status = 'current', until = NULL"), 6, 1, REVIVED),
    "revived in the index": (record(1, "restated = NULL"), 6, 1, "record {} was revived in the index"),
    "erased text revived": (record(3, "status = 'current'") + content(3, "text = 'It is 4821'"), 9, 3, REVIVED),
    "used approval revived": (record(5, "closed = 0"), 12, 5, REVIVED),
    "moved to a tenant": (record(4, "tenant = 2") + content(4, "tenant = 2"), 8, 4, DROPPED),
    "entry edited": (entry(7, "channel = 'agent'"), 7, None, MOVED),
    "entry garbled": (entry(7, "at = 9223372036854775807"), 7, None, "it cannot be read"),
    "entry dropped": ("DELETE FROM entries WHERE seq = 6", 6, None, "it is missing"),
    "last entry dropped": ("DELETE FROM entries WHERE seq = 13", 13, None, "it is missing"),
    "entry inserted": (copied("entries", "seq = 2", "seq = 14"), 14, None, MOVED),
    "entry put first": (copied("entries", "seq = 2", "seq = 0"), 1, None, AHEAD),
    "entry put far ahead": (copied("entries", "seq = 2", f"seq = {1 - 2**63}"), 1, None, AHEAD),
    "entries reordered": (entry(7, "seq = 99") + entry(8, "seq = 7") + entry(99, "seq = 8"), 7, None, MOVED),
    "head set back": ("UPDATE tenants SET seq = 12 WHERE tenant = 1", 13, None, "it is past the chain's head"),
    "head edited": ("UPDATE tenants SET hash = x'00'", 13, None, "it is not the entry that the chain's head names"),
    "tenants swapped": (
        "UPDATE tenants SET name = 'x' WHERE tenant = 1; UPDATE tenants SET name = 'default' WHERE tenant = 2",
        1, None, MOVED,
    ),
    "link dropped": ("DELETE FROM links", 5, 2, "a link of record {} was dropped or edited"),
    "link inserted": ("INSERT INTO links VALUES (1, 4, 'replaces', 0, '')", 14, None, "a link was inserted"),
    "link garbled": (f"UPDATE links SET reason = {GARBLED}", 14, None, "a link or a project cannot be read"),
    "policy edited": ("UPDATE tenants SET policy = '{}'", 10, None, "the policy was edited"),
    "project switched off": ("UPDATE projects SET enabled = 0", 1, None, PROJECT),
    "project inserted": (copied("projects", "number = 1", "number = 2, name = 'zeus'"), 14, None, PROJECT),
    "project dropped": ("DELETE FROM projects", 1, None, "a project was dropped"),
    "index dropped": ("DELETE FROM blocks", 14, None, "the index is damaged, which `stet reindex` mends"),
    "the earlier of two": (entry(10, "op = 'x'") + content(2, "text = 'db-9'"), 4, 2, EDITED),
    "only the break, before an erasure": (entry(9, "op = 'x'"), 9, None, MOVED),
    "only the break, before a new state": (entry(6, "op = 'x'"), 6, None, MOVED),
}  # fmt: skip


@pytest.mark.parametrize("kind", TAMPERING)
def test_tampering_is_caught_at_the_right_entry(db, ids, kind):
    sql, seq, which, said = TAMPERING[kind]
    edit(db, sql)
    with opened(db) as mem:
        found = mem.audit.verify()
    id = ids[which] if isinstance(which, int) else which
    assert (found.ok, found.seq, found.id, found.problem) == (False, seq, id, f"At entry {seq}: {said.format(id)}.")


def test_a_policy_that_was_never_set_cannot_be_set_by_hand(db, ids):
    edit(db, """UPDATE tenants SET policy = '{"revision": false}' WHERE tenant = 2""")
    with opened(db) as mem:
        assert mem.for_tenant("acme").audit.verify().problem == "At entry 3: the policy was edited."


def test_entries_are_the_latest_or_those_after_one(db, ids):
    with opened(db) as mem:
        for asked, seqs in [({"limit": 2}, [12, 13]), ({"limit": 2, "after": 0}, [1, 2]), ({}, [*range(1, 14)])]:
            assert [entry.seq for entry in mem.audit.entries(**asked)] == seqs


def test_a_head_is_the_last_entry_signed_and_an_empty_chain_has_none(db, ids):
    with opened(db) as mem:
        head, last = mem.audit.head(), mem.audit.entries()[-1]
        assert (head.seq, head.hash, head.at) == (13, last.hash.hex(), last.at)
        with pytest.raises(stet.NotFoundError, match=r"^The chain is empty"):
            mem.for_tenant("new").audit.head()


def test_a_head_must_name_a_place_in_this_chain_under_this_key(db, ids):
    with opened(db) as mem:
        first = mem.audit.entries()[0]
        theirs = Signed(seq=1, hash=first.hash.hex(), at=first.at)
        foreign = mem.audit.verify(signing.signed(theirs, b"theirs"))
        assert (foreign.ok, foreign.is_foreign) == (False, True) and "another store" in foreign.problem
        for seq in (0, 2**62, "1"):
            with pytest.raises(stet.InvalidInputError, match=r"^That is not a signed head"):
                mem.audit.verify(signing.signed(replace(theirs, seq=seq), b"theirs"))
        assert mem.audit.verify(signing.signed(replace(theirs, seq=200), b"theirs")).is_foreign
        head = mem.audit.head()
        edit(db, entry(13, "at = 9223372036854775807"))
        assert mem.audit.verify(head).problem == "At entry 13: it cannot be read."


def test_a_link_that_was_undone_is_not_missed(db):
    with opened(db) as mem:
        old = mem.add([{"text": "Lunch is at noon"}])[0]
        mem.review.correct(old.id, "We eat at one")
        mem.revert(old.id)
        assert "unlink" in [entry.op for entry in mem.audit.entries()] and mem.audit.verify().ok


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
        assert not any(re.search(r"locker|\b4821\b", entry.data) for entry in mem.audit.entries())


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


def test_undoing_a_link_that_never_was_is_no_tampering(db):
    with opened(db) as mem:
        first, *_ = [mem.remember(f"The port is {port}", key="port") for port in (1, 2, 3)]
        mem.revert("port", to=first.id, keep_both=True)
        assert mem.audit.verify().ok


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
