from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stet.encoders import load_encoder
from stet.model.records import Record
from stet.search.packing import Packer
from stet.text.budget import clip, end_of, fits, tokens_in

MAY = datetime(2025, 5, 14, 12, tzinfo=UTC)


def test_a_line_is_dated_and_cited(mem):
    write = mem.remember("Deploys go out at noon", at=MAY, source="handbook", ref="p4")
    assert mem.context("when do deploys go out?", now=MAY) == f"- 2025-05-14 Deploys go out at noon [{write.id}]"


def test_a_repeat_is_shown_once(mem):
    for day in range(4):
        mem.add([{"text": "The linter is ruff."}], conversation=f"day {day}")
    assert mem.context("which linter?").count("The linter is ruff") == 1


def test_a_question_brings_its_answer(mem):
    turns = ["Lovely weather.", "Which venue did you book for the winter party?", "The old boathouse.", "Nice."]
    mem.add([{"text": text} for text in turns], conversation="chat")
    assert "winter party?" in (context := mem.context("venue for the winter party", budget=90))
    assert context.index("winter party?") < context.index("boathouse")


def test_a_long_text_is_cut_at_its_match_and_says_so(mem):
    mem.remember("The meeting went on about nothing much. " * 400 + "The vault code is kept by Ingrid.")
    context = mem.context("who keeps the vault code?", budget=150)
    assert "kept by Ingrid" in context
    assert context.endswith("cut]")


def test_a_poor_match_is_introduced_as_one_and_an_empty_store_gives_nothing(mem):
    assert mem.context("anything") == ""
    mem.remember("Deploys go out at noon")
    assert mem.context("who painted the Sistine Chapel?").startswith("Nothing stored matches well")


@pytest.mark.parametrize(
    "text", ["部署之前必须先备份数据库，然后通知值班的同事", "Back up the database before a deploy"]
)
@pytest.mark.parametrize("budget", [1, 60, 200])
def test_the_budget_holds_by_a_real_tokenizer(mem, text, budget):
    mem.add({"text": f"{text} {number}"} for number in range(30))
    context = mem.context(text, budget=budget)
    count = load_encoder("default", threads=1)._tokenizer.count
    assert sum(map(count, context.splitlines())) <= budget
    assert bool(context) == (budget > 1)


@given(st.lists(st.text(min_size=1, max_size=400), max_size=6), st.integers(1, 400))
def test_any_texts_fit_the_budget_and_none_can_pose_as_another_line(texts, budget):
    packer = Packer(budget)
    records = [Record(id=f"id{i}", text=text, at=MAY, recorded_at=MAY) for i, text in enumerate(texts)]
    taken = sum(packer.add(record, budget) for record in records)
    assert tokens_in(packer.text()) <= budget
    assert sum(not line.startswith("  ") for line in packer.text().splitlines()) == taken


@given(st.text(max_size=300), st.integers(0, 100))
def test_a_clipped_text_fits_and_shows_its_cut(text, tokens):
    clipped = clip(text, tokens)
    assert tokens_in(clipped) <= tokens
    assert clipped in (text, "") or (clipped.endswith("…") and text.startswith(clipped[:-1]))


@given(st.text(max_size=300), st.integers(2, 100))
def test_the_end_of_a_text_fits_and_shows_its_cut(text, tokens):
    end = end_of(text, tokens)
    assert fits(text, tokens) == (tokens_in(text) <= tokens)
    assert end == text or (end.startswith("…") and text.endswith(end[1:]))
    assert tokens_in(end) <= tokens
