"""The shipped weights, on prompts of our own that they were not fitted on."""

import csv
from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st

from stet.search.routine import is_routine

HELD_OUT = Path(__file__).parents[2] / "training" / "examples" / "held-out-prompts.tsv"


def silenced(label):
    """Return the share of the held-out prompts with a label that are taken to be routine."""
    rows = csv.DictReader(HELD_OUT.read_text(encoding="utf-8").splitlines(), delimiter="\t")
    texts = [row["text"] for row in rows if row["label"] == label]
    return sum(map(is_routine, texts)) / len(texts)


def test_routine_prompts_are_silenced_and_questions_are_not():
    assert silenced("routine") >= 0.9
    assert silenced("asking") <= 0.05


def test_a_long_prompt_is_never_routine():
    assert not is_routine("yes, commit and push. " * 30)


@given(st.text(st.characters(), max_size=40))
def test_any_text_gets_an_answer(text):
    assert is_routine(text) in (True, False)
