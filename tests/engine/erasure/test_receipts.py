"""What a receipt says, and how it comes to say `scrubbed`."""

import threading
from contextlib import closing, contextmanager
from dataclasses import replace

import apsw
import pytest

import stet
from stet.engine.erasure import erase as erasing
from stet.engine.erasure import receipts
from stet.model.governance import LOGICAL
from stet.rules.guard.ban_parser import bans
from tests.engine.erasure.test_erase import erase

pytestmark = pytest.mark.usefixtures("no_model")


@contextmanager
def reading(db):
    """While it lasts, the log cannot be emptied."""
    with closing(apsw.Connection(str(db))) as reader, reader:
        reader.execute("SELECT count(*) FROM records").fetchall()
        yield


def scrubbers():
    return [thread for thread in threading.enumerate() if thread.name == "stet-scrub"]


def test_a_receipt_names_its_entry_and_what_is_beyond_reach(mem):
    id = mem.remember("The code is 4821").id
    receipt, head = erase(mem, ids=[id]), mem.audit.head()
    assert (receipt.seq, receipt.hash, receipt.at, receipt.ids) == (head.seq, head.hash, head.at, (id,))
    assert (receipt.state, receipt.beyond_reach) == ("scrubbed", receipts.BEYOND_REACH)
    assert mem.erasure.finish(receipt) == receipt and stet.is_genuine(receipt, head.public_key)


@pytest.mark.parametrize("turn", [{"conversation": "c1"}, {"ref": "t1"}, None])
def test_a_receipt_owns_up_to_the_hash_of_a_place(mem, turn):
    mem.add([{"text": "The code is 4821"} | turn]) if turn else mem.remember("The code is 4821")
    receipt = erase(mem, containing="4821") if turn else erase(mem, project="apollo")
    assert receipt.beyond_reach == (*receipts.BEYOND_REACH, receipts.PLACES_STAY)


def test_only_the_erasure_of_a_whole_project_takes_its_name(mem):
    for text in ("The code is 4821", "Lunch is at noon"):
        mem.remember(text)
    erase(mem, project="apollo", containing="4821")
    assert [project.name for project in mem.projects.list()] == ["apollo"]
    erase(mem, project="apollo")
    assert mem.projects.list() == []


def test_an_erasure_empties_the_caches_that_hold_words(mem):
    plan = mem.erasure.plan(ids=[mem.remember("The code is 4821").id])
    bans("Never say 4821")
    mem.erasure.apply(plan)
    assert bans.cache_info().currsize == 0


def test_a_blocked_clean_up_is_finished_in_the_background(mem, db, monkeypatch):
    monkeypatch.setattr(erasing, "_PATIENCE", 0.03)
    earlier = erase(mem, ids=[mem.remember("Lunch is at noon").id])
    mem.remember("The code is 4821")
    with reading(db):
        receipt = erase(mem, containing="4821")
        assert receipt.state == "removed" and stet.is_genuine(receipt)
        assert mem.erasure.finish(earlier) == earlier
        (scrubber,) = scrubbers()
        assert scrubber.daemon
    scrubber.join()
    assert not any(b"is 4821" in file.read_bytes() for file in db.parent.iterdir())
    assert mem.erasure.finish(receipt).state == "scrubbed"


def test_a_receipt_waits_for_a_short_read(mem, db, monkeypatch):
    mem.remember("The code is 4821")
    (read := reading(db)).__enter__()
    monkeypatch.setattr(erasing, "_PATIENCE", 0.5)
    monkeypatch.setattr(erasing.time, "monotonic", lambda: 0)
    monkeypatch.setattr(erasing.time, "sleep", lambda _: read.__exit__(None, None, None))
    assert erase(mem, containing="4821").state == "scrubbed"


def test_only_a_receipt_of_this_chain_is_renewed(mem, tmp_path):
    mem.remember("The code is 4821")
    mem.upkeep.backup(tmp_path / "backup.db")
    receipt = erase(mem, containing="4821")
    for wrong in (mem.audit.head(), replace(receipt, ids=())):
        with pytest.raises(stet.InvalidInputError, match=r"^That is not a receipt"):
            mem.erasure.finish(wrong)
    with stet.open(tmp_path / "backup.db") as copy:
        copy.add([{"text": text} for text in ("The chain grows", "past that entry")])
        with pytest.raises(stet.NotFoundError, match=r"^That erasure is not in this store"):
            copy.erasure.finish(receipt)


def test_an_erasure_that_is_not_yet_committed_is_not_called_scrubbed(mem):
    plan = mem.erasure.plan(ids=[mem.remember("The code is 4821").id])
    with mem._session.committing() as pending:
        receipt = erasing.apply(replace(mem._session, pending=pending), plan, copies=False)
        assert (receipt.state, scrubbers()) == ("removed", [])
    assert mem.erasure.finish(receipt).state == "scrubbed"


def test_a_receipt_from_a_store_that_cannot_scrub_is_never_called_scrubbed(mem, monkeypatch):
    """Not even after a move to one that can: the bytes may still be in the first."""
    with monkeypatch.context() as patch:
        patch.setattr(type(mem._session.backend.store), "scrubs", False)
        receipt = erase(mem, ids=[mem.remember("The code is 4821").id])
    assert (receipt.state, receipt.beyond_reach[0]) == ("removed", LOGICAL)
    assert mem.erasure.finish(receipt) == receipt


def test_a_receipt_speaks_of_no_place_unless_there_was_one(mem):
    (id,) = erase(mem, ids=[mem.remember("The code is 4821").id]).ids
    with mem._session.read() as state:
        head, to_erase = state.head, state.select(ids=[id], statuses=None)
    assert erasing.receipt_for(mem._session, head, to_erase).beyond_reach == receipts.BEYOND_REACH
