"""An agent's conversations: the answer is found in the final reply, and told only when it plainly answers."""

import random
from datetime import UTC, datetime, timedelta

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import stet
from stet.model.records import Record
from stet.model.results import Hit
from stet.search.exchanges import exchanges_in
from stet.search.indexing.index import Index
from stet.search.indexing.segments import Segment
from stet.search.packing import Packer
from stet.search.passages import passages_of
from stet.text.budget import tokens_in

MAY = datetime(2025, 5, 14, 12, tzinfo=UTC)
QUESTION = "why were the thumbnail uploads timing out?"
CAUSE = "The `resizeWorker` held the only database connection while it fetched the original."
PADDING = "\n\n".join(f"- Tidied the wording of section {number} in the contributors' guide." for number in range(40))
CONVERSATIONS = {
    "uploads": [
        ("user", "the thumbnail uploads keep timing out, any idea why?"),
        ("assistant", "Let me check why the thumbnail uploads are timing out."),
        ("assistant", f"{PADDING}\n\nThe uploads timed out for want of a connection. {CAUSE}\n\nAll tests pass."),
        ("user", "commit this"),
        ("assistant", "I'll commit the changes."),
        ("assistant", "Commit successful. All tests pass."),
    ],
    "invoices": [
        ("user", "add a VAT column to the invoice export"),
        ("assistant", "Let me read the exporter first."),
        ("assistant", "The export has the column now. `round_half_even` rounds each line, as the tax office asks."),
        ("user", "run the linter and the tests"),
        ("assistant", "Lint is clean, and all 212 tests pass."),
    ],
    "broken off": [("user", "migrate the newsletter templates to Jinja")],
}


@pytest.fixture(scope="module", params=[None, "none"], ids=["with vectors", "by keyword"])
def mem(request, tmp_path_factory):
    with stet.open(tmp_path_factory.mktemp("exchanges") / "memory.db", embedder=request.param) as mem:
        for day, (name, turns) in enumerate(CONVERSATIONS.items()):
            said = [{"role": role, "text": text} for role, text in turns]
            mem.add(said, conversation=name, at=MAY + timedelta(days=day), tags=["claude-code"])
        yield mem


def test_the_final_reply_ranks_above_the_old_question_and_the_narration(mem):
    hits = mem.recall(QUESTION)
    assert hits[0].text == CONVERSATIONS["uploads"][2][1]
    assert "timed out" in hits[0].text[slice(*hits[0].span)]
    assert hits[0].in_reply_to == CONVERSATIONS["uploads"][0][1]
    assert any(hit.text.startswith("Let me check why") for hit in hits)


def test_a_reply_is_found_by_the_words_of_its_prompt_and_the_parts_of_a_name(mem):
    assert "round_half_even" in mem.recall("how did we do the VAT for invoices?")[0].text
    assert CAUSE in mem.context("what was the resize worker holding?", budget=200)


def test_context_gives_the_passage_with_its_prompt_and_no_narration(mem):
    context = mem.context(QUESTION, budget=300)
    assert CAUSE in context and 'assistant, to "the thumbnail uploads keep timing' in context
    assert "Let me" not in context and "section 20 " not in context
    assert context.count("the thumbnail uploads keep timing") == 1


def test_an_answer_is_told_without_the_state_of_its_task(mem):
    told = mem.review.orient(QUESTION, budget=260).text
    assert CAUSE in told and "tests pass" not in told and "Let me" not in told


def test_the_conversation_in_hand_is_not_told_to_itself(mem):
    assert CAUSE not in mem.review.orient(QUESTION, conversation="uploads").text
    assert CAUSE in mem.review.orient(QUESTION, conversation="invoices").text


def test_a_question_is_answered_though_it_is_stored_before_it_is_asked(db):
    with stet.open(db) as mem:
        mem.add([{"role": role, "text": text} for role, text in CONVERSATIONS["uploads"]], conversation="uploads")
        mem.add([{"text": QUESTION}], conversation="today")
        assert CAUSE in mem.review.orient(QUESTION, conversation="today").text


@pytest.mark.parametrize(
    "prompt",
    [
        "commit this",
        "was the commit successful?",
        "did the linter and the tests pass?",
        "run the linter and the tests",
        "migrate the newsletter templates to Jinja",
        "who painted the Sistine Chapel?",
    ],
)
def test_another_tasks_state_and_an_old_request_are_not_told(mem, prompt):
    assert mem.review.orient(prompt).text == ""


def test_hits_that_only_repeat_the_question_give_no_high_confidence(db):
    with stet.open(db) as mem:
        for day in range(3):
            turns = [
                ("user", QUESTION),
                ("assistant", "Let me check why thumbnail uploads time out."),
                ("assistant", "Hm."),
            ]
            mem.add([{"role": role, "text": text} for role, text in turns], conversation=f"day {day}")
        assert mem.recall(QUESTION).confidence == "low"
        mem.remember("The thumbnail uploads were timing out because the disk was full")
        assert mem.recall(QUESTION).confidence == "high"


def test_in_a_personal_chat_the_users_words_stay_first_and_are_told(db):
    with stet.open(db) as mem:
        turns = [("user", "My dog is called Pickle, I adopted her in March."), ("assistant", "What a lovely name!")]
        mem.add([{"role": role, "text": text} for role, text in turns], conversation="chat")
        assert "Pickle" in mem.recall("what is my dog called?")[0].text
        assert "Pickle" in mem.review.orient("what is my dog called?").text


def test_an_erased_prompt_is_not_shown_with_its_reply(db):
    with stet.open(db, embedder="none") as mem:
        writes = mem.add([{"role": r, "text": text} for r, text in CONVERSATIONS["uploads"]], conversation="uploads")
        assert "any idea" in mem.recall(QUESTION)[0].in_reply_to
        mem.erasure.apply(mem.erasure.plan(ids=[writes[0].id]))
        assert "keep timing" not in mem.context(QUESTION)


def test_the_same_words_are_shown_once_and_a_noticed_statement_is_quoted():
    rule, packer = "Never edit the generated client by hand.", Packer(500)
    common = {"at": MAY, "recorded_at": MAY}
    assert packer.add(Record(id="a", text=rule, provenance="noticed", **common), 100)
    assert not packer.add(Record(id="b", text=rule.lower(), form="turn", **common), 100)
    assert packer.add(Record(id="c", text=f"{rule} Regenerate it instead.", form="turn", **common), 100)
    reply = Record(id="d", text="Understood, I will regenerate.", form="turn", role="assistant", **common)
    assert packer.add(Hit.of(reply, in_reply_to=rule), 100)
    assert f'user said: "{rule}" [a, noticed]' in packer.lines[0]
    assert packer.text().count("Never edit") == 1 and "Regenerate it instead." in packer.text()


@given(st.text(min_size=1, max_size=1500), st.integers(30, 300))
def test_passages_tile_any_text_and_pack_within_the_budget(text, budget):
    spans = passages_of(text).spans
    assert "".join(text[start:end] for start, end in spans) == text
    reply = Record(id="a", text=text, form="turn", role="assistant", at=MAY, recorded_at=MAY)
    packer = Packer(budget)
    packer.add(Hit.of(reply, passages=tuple(spans[::-2]), in_reply_to=text), budget)
    assert tokens_in(packer.text()) <= budget
    assert all(line.startswith("  ") for line in packer.text().splitlines()[1:])


@pytest.mark.parametrize("seed", range(20))
def test_exchanges_agree_with_reading_each_conversation_in_order(seed):
    chosen, index = random.Random(seed), Index()
    roles = chosen.choices(["user", "assistant", "tool"], [2, 4, 1], k=60)
    turns = [
        Record(
            id="", text="word", form="turn", role=role, at=MAY, recorded_at=MAY, number=n, thread=chosen.randint(1, 3)
        )
        for n, role in enumerate(roles)
    ]
    index.absorb(Segment.of(turns, [None] * len(turns)))
    exchanges = exchanges_in(index)
    for turn in (turn for turn in turns if turn.role == "assistant"):
        spoken = [other for other in turns if other.thread == turn.thread and other.role != "tool"]
        after = [other.role for other in spoken if other.number > turn.number]
        prompts = [other.number for other in spoken if other.number < turn.number and other.role == "user"]
        is_narration = after[:1] == ["assistant"]
        assert exchanges.narration[turn.number] == is_narration
        assert exchanges.prompt_of(turn.number) == (prompts[-1] if prompts and not is_narration else None)
    assert not exchanges.narration[np.array(roles) != "assistant"].any()
