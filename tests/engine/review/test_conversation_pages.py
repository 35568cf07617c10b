"""The timeline of conversations, their exchanges, and the queue of statements to review."""

from pathlib import Path

import pytest

import stet
from tests.engine.checkouts import Checkout
from tests.inspector import agent_work
from tests.inspector.agent_work import CENTS, MIGRATIONS


@pytest.fixture
def mem(db):
    with stet.open(db, project="shop") as opened:
        yield opened


def chat(mem, name, *script):
    return mem.add([{"role": role, "text": text} for role, text in script], conversation=name)


def texts(records):
    return [record.text for record in records]


def test_exchanges_come_in_pages_and_a_turn_finds_its_page(mem):
    roles = ("user", "tool", "assistant")
    turns = chat(mem, "long", *((role, f"{role} {number}") for number in range(5) for role in roles))
    page = mem.review.transcript(turns[11].id, limit=2)
    assert (page.offset, page.entry.exchanges) == (2, 5)
    assert [texts(one.prompts + one.work + one.replies) for one in page.exchanges] == [
        [f"{role} {number}" for role in roles] for number in (2, 3)
    ]
    assert mem.review.transcript("long", offset=9).exchanges == []
    with pytest.raises(stet.NotFoundError):
        mem.for_project("other").review.transcript(turns[0].id)


def test_conversations_of_one_name_in_two_projects_stay_apart(mem):
    other = mem.for_project("other")
    chat(mem, "chat", ("assistant", "Hello"), ("user", "Ours"), ("user", "Ours again"))
    chat(other, "chat", ("user", "Theirs"))
    other.review.log_injection([other.remember("A fact").id], client="codex", event="BeforeAgent", conversation="chat")
    greeting, asked = mem.review.transcript("chat").exchanges
    assert (texts(greeting.replies), texts(asked.prompts), asked.injections) == (["Hello"], ["Ours", "Ours again"], [])
    assert [entry.project for entry in mem.review.browse_conversations().entries] == ["shop"]


def test_an_exchange_shows_its_statement_once_as_it_stands(mem):
    agent_work.fill(mem)
    migrations, cents, _ = mem.review.unreviewed()
    mem.review.keep(migrations.id, everywhere=True)
    mem.review.drop(cents.id)
    (kept,) = mem.review.transcript("refund-test").exchanges[1].noticed
    (dropped,) = mem.review.transcript("invoice-totals").exchanges[0].noticed
    assert (kept.text, kept.provenance, kept.project) == (MIGRATIONS, "user", None)
    assert (dropped.text, dropped.status) == (CENTS, "superseded")
    assert [entry.noticed for entry in mem.review.browse_conversations().entries] == [0, 0, 1]


def test_unshare_removes_the_file_or_brings_back_what_it_said_before(db, tmp_path):
    with stet.open(db, project=Checkout.new(tmp_path / "shop").path, embedder="none") as mem:
        first = mem.remember("Releases go out on Monday")
        file = Path(mem.review.share(first.id).path)
        before = file.read_text()
        second = mem.review.correct(first.id, "Releases go out on Thursday")
        mem.review.share(second.id)
        assert mem.review.unshare(second.id).changed
        assert file.read_text() == before

        other = mem.remember("The linter is ruff")
        file = Path(mem.review.share(other.id).path)
        assert [mem.review.unshare(other.id).changed for _ in range(2)] == [True, False]
        assert not file.exists()
        mem.review.share(other.id)
        file.write_text("The linter is ruff, with every rule on")
        with pytest.raises(stet.InvalidInputError, match="says something else"):
            mem.review.unshare(other.id)
