"""What is not told on a prompt, though it is on the prompt's subject."""

from datetime import UTC, datetime, timedelta

import pytest

import stet

LINT_FIX = "`make lint` had failed, and passed, after edits to {}"


@pytest.fixture
def mem(db):
    with stet.open(db, project="apollo") as mem:
        yield mem


def exchange(mem, conversation, prompt, reply, hours_ago=0):
    turns = [("user", prompt), ("assistant", "Let me look."), ("assistant", reply)]
    at = datetime.now(UTC) - timedelta(hours=hours_ago)
    mem.add([{"role": role, "text": text} for role, text in turns], conversation=conversation, at=at, tags=["codex"])


def test_amid_work_going_on_means_the_conversation_in_hand(mem):
    exchange(mem, "monday", "add a VAT column to the invoice export", "The export has the VAT column now.", 30)
    exchange(mem, "today", "move the newsletter to Jinja", "Two of the five templates are moved.")
    assert "VAT" in mem.review.orient("Continue where we left off.", conversation="new", branch="main").text
    assert "VAT" in mem.review.orient("Where did we leave off?", conversation="today", branch="main").text
    assert not mem.review.orient("Continue where we left off.", conversation="today", branch="main").text


def test_a_command_that_is_mended_anew_each_time_has_no_fix_to_tell(mem):
    def mended(file):
        mem.add([{"role": "tool", "kind": "pattern", "text": LINT_FIX.format(file)}], conversation=f"{file} tools")

    mended("ruff.toml")
    assert "ruff.toml" in mem.review.orient("why does make lint fail?").text
    mended("src/tax.py")
    assert not mem.review.orient("why does make lint fail?").text
