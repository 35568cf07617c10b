"""Whole sentences that the user typed are found, and nothing else is."""

from hypothesis import given
from hypothesis import strategies as st

from stet.language.quoting import typed_words

SENTENCES = [
    "Use pnpm.",
    "Use pnpm for the web app.",
    "Don’t touch the vendor folder!",
    "Is CI green?",
    "以后都用中文。",
]


@given(st.permutations(SENTENCES), st.sampled_from([" ", "\n", "\n- "]), st.data())
def test_any_run_of_sentences_is_given_back_as_typed(sentences, gap, data):
    start = data.draw(st.integers(0, len(sentences) - 1))
    run = sentences[start : data.draw(st.integers(start + 1, len(sentences)))]
    found = typed_words(gap.join(sentences), " ".join(run).upper().replace("’", "'"))
    assert found.split() == " ".join(run).split()


def test_part_of_a_sentence_another_order_or_more_words_are_not():
    prompt = "Never use npm. Use pnpm 9.1. Is yarn fine?"
    for text in (
        "use npm.",
        "Use pnpm 9",
        "Use pnpm 91",
        "Is yarn fine",
        "Use pnpm 9.1. Never use npm.",
        "Use pnpm 9.1. Ok.",
        ".",
    ):
        assert typed_words(prompt, text) is None, text
