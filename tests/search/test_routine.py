"""The shipped weights, on prompts of our own that they were not fitted on."""

import csv
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stet.encoders import load_encoder
from stet.search.routine import is_routine

HELD_OUT = Path(__file__).parents[2] / "training" / "examples" / "held-out-prompts.tsv"


def silenced(label, with_vector):
    """Return the share of the held-out prompts with a label that are taken to be routine."""
    rows = csv.DictReader(HELD_OUT.read_text(encoding="utf-8").splitlines(), delimiter="\t")
    texts = [row["text"] for row in rows if row["label"] == label]
    vectors = load_encoder("default", threads=1).embed(texts, query=True) if with_vector else [None] * len(texts)
    return sum(map(is_routine, texts, vectors)) / len(texts)


@pytest.mark.parametrize("with_vector", [True, False])
def test_routine_prompts_are_silenced_and_questions_are_not(with_vector):
    assert silenced("routine", with_vector) >= 0.9
    assert silenced("asking", with_vector) <= 0.05


def test_a_long_prompt_is_never_routine():
    assert not is_routine("yes, commit and push. " * 30)


@given(st.text(st.characters(), max_size=40))
def test_any_text_gets_an_answer(text):
    assert is_routine(text) in (True, False)
