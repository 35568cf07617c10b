"""Listing and reading conversations, and telling how the last one ended."""

import json
from datetime import UTC, datetime, timedelta
from random import Random

import pytest

import stet
from stet.engine.injection import handover
from stet.mcp.tools import Tools
from stet.text.budget import tokens_in

MONDAY = datetime(2025, 3, 3, 9, tzinfo=UTC)
TAX = "Find out why the tax module rounds refunds down", "Refunds were truncated. They are rounded half up now."
LOGIN = "Add a rate limit to the login endpoint in auth.py", "The login endpoint allows five tries a minute."


def hold(mem, name, *said, day=0, agent="codex", narration=False, **place):
    """Store prompts and replies in turn."""
    turns = [
        {
            "text": text,
            "role": ("user", "assistant")[n % 2],
            "at": MONDAY + timedelta(days=day, minutes=n),
            "meta": place,
        }
        for n, text in enumerate(said)
    ]
    if narration:
        turns[-1]["meta"] = place | {"narration": True}
    mem.add(turns, conversation=name, tags=[agent])


def told(mem, branch="main", worktree="/w", **options):
    return handover.handover(mem._session, branch=branch, worktree=worktree, **options).text


def test_conversations_are_listed_latest_first_and_read_whole(mem, cli):
    hold(mem, "one", "yes", "Done.", *TAX, branch="main")
    hold(mem, "two", *LOGIN, day=1, agent="gemini")
    hold(mem.for_project("another"), "three", *LOGIN, day=2)
    listed = [(c.id, c.agent, c.branch, c.first_request, c.turns) for c in mem.review.conversations()]
    assert listed == [("two", "gemini", None, LOGIN[0], 2), ("one", "codex", "main", TAX[0], 4)]
    assert [c.id for c in mem.review.conversations(until=MONDAY + timedelta(hours=9))] == ["one"]

    reading = mem.review.read("one")
    assert [turn.text for turn in (reading.memory, *reading.after)] == ["yes", "Done.", *TAX]
    with pytest.raises(stet.NotFoundError):
        mem.review.read("three")
    assert [c["id"] for c in cli("conversations", "--json")["conversations"]] == ["two", "one"]
    assert TAX[1] in json.dumps(cli("read", "one", "--json"))
    tools = Tools(mem.for_agent())
    assert f"{TAX[0]} [" in tools.read() and TAX[1] in tools.read("one") and "Done." not in tools.read("one", 2)


def test_the_handover_has_the_last_real_request_and_not_only_the_commit(mem):
    hold(mem, "old", *LOGIN, branch="main", worktree="/w")
    hold(mem, "new", *TAX, "commit", "Committed.", "/exit", day=1, agent="gemini", branch="main", worktree="/w")
    text = told(mem)
    assert text.startswith("The last conversation on this branch, 2025-03-0") and "with gemini" in text
    assert f"Last request: {TAX[0]}" in text and TAX[1] in text and "Committed." in text and "login" not in text
    assert "Unfinished" not in text and LOGIN[1] in told(mem, but_for="new")


def test_another_branch_or_worktree_is_given_only_for_want_of_this_one_and_is_named(mem):
    hold(mem, "mine", *TAX, branch="main", worktree="/w")
    hold(mem, "theirs", *LOGIN, day=1, branch="main", worktree="/clone")
    hold(mem, "apart", *LOGIN, day=2, branch="limits", worktree="/linked")
    assert TAX[1] in told(mem) and "login" not in told(mem)
    assert "on another branch (main)" in told(mem, branch="fresh")
    assert "in another worktree (/linked)" in told(mem, branch="limits")
    assert told(mem, branch="fresh", worktree="/new") == told(mem.for_project("another")) == ""


def test_a_conversation_that_changed_branch_is_told_up_to_the_change(mem):
    hold(mem, "c", *TAX, branch="main", worktree="/w")
    hold(mem, "c", *LOGIN, day=1, branch="limits", worktree="/w")
    assert TAX[1] in told(mem) and "login" not in told(mem)
    assert LOGIN[1] in told(mem, branch="limits")


def test_one_that_was_cut_off_says_so_and_brings_the_one_before(mem):
    hold(mem, "old", *TAX, branch="main", worktree="/w")
    hold(mem, "new", LOGIN[0], "Let me look.", day=1, narration=True, branch="main", worktree="/w")
    last, earlier = told(mem).split("An earlier conversation")
    assert LOGIN[0] in last and "Unfinished, its last words: Let me look." in last and TAX[1] in earlier


def test_what_was_erased_is_not_handed_over(mem):
    hold(mem, "c", *TAX, branch="main", worktree="/w")
    mem.erasure.apply(mem.erasure.plan(containing="truncated"))
    assert TAX[0] in told(mem) and "truncated" not in told(mem)


def test_a_period_tells_its_conversations_and_counts_those_that_do_not_fit(mem):
    hold(mem, "before", "Rename the billing tables in schema.sql", "They are renamed.", day=-3)
    hold(mem, "one", *TAX, branch="main")
    hold(mem, "two", *LOGIN, day=1)
    whole, short = (handover.period(mem._session, since=MONDAY, until=None, budget=n).text for n in (600, 130))
    assert whole.index(LOGIN[1]) < whole.index(TAX[1]) and "billing" not in whole
    assert LOGIN[1] in short and short.endswith("left out: 1.")


def test_any_conversation_is_quoted_verbatim_within_any_budget(db):
    random, words = Random(1), ["commit", "yes", "src/tax.py", "rounding", "退款", "\n", "the", "x" * 90]
    with stet.open(db, embedder="none") as mem:
        for day in range(25):
            said = [f"a {' '.join(random.choices(words, k=random.choice([1, 9, 300])))}" for _ in range(day % 5 + 1)]
            hold(mem, f"c{day}", *said, day=day, narration=random.random() < 0.3, branch="main")
            budget = random.choice([0, 40, 120, 250, 900])
            found = handover.handover(mem._session, branch="main", worktree="/w", budget=budget)
            assert tokens_in(found.text) <= budget and (found.text or budget < 120)
            for id in found.ids:
                quote = next(line for line in found.text.split("\n") if id in line).partition(": ")[2][:-15]
                assert quote.strip("…") in " ".join(mem.review.read(id).memory.text.split())


def test_a_huge_turn_is_found_by_the_meaning_of_its_end_and_by_any_of_its_words(mem, monkeypatch):
    monkeypatch.setattr("stet.engine.core.model_loader._HUGE_TURN", 2000)
    monkeypatch.setattr("stet.engine.core.model_loader._END", 200)
    log = "worker 7 is idle\n" * 200
    huge, _ = mem.add([{"text": f"{log}segfault\n{log}Why is my dog barking at night?"}, {"text": "The cat sleeps."}])
    assert mem.recall("a noisy puppy", mode="vector")[0].id == mem.recall("segfault")[0].id == huge.id
