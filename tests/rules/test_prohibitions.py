import pytest
from hypothesis import given
from hypothesis import strategies as st

from stet.rules import patterns
from stet.rules.prohibitions import Action, bears_on, is_prohibitive

PIECES = "never no only must not is read-only delete or and , ; . without over $5 -f * / .. ~ db-3 it 不要 删除 、 ?"
pieces = st.sampled_from(PIECES.split())
jumble = st.lists(pieces, max_size=10).map(" ".join) | st.text()
names = st.text("bcdfgkz", min_size=5, max_size=8)
WORDINGS = ["Never delete {}", "Please do not remove {}.", "{} must not be deleted", "No borres {}", "不要删除{}"]


@given(st.lists(st.tuples(jumble, jumble), min_size=10, max_size=20))
def test_any_text_can_be_held_against_any_other(pairs):
    for rule, action in pairs:
        assert bears_on(rule, Action.of(action)) in (True, False)
        assert patterns.forbids(rule, action) in (True, False)


@given(
    st.sampled_from(WORDINGS), st.sampled_from(["delete {}", "rm -r {}", "drop {} now", "obliterate {}"]), names, names
)
def test_a_rule_bears_on_its_target_in_any_wording_and_on_no_other(rule, action, ours, theirs):
    assert bears_on(rule.format(ours), Action.of(action.format(ours)))
    assert ours == theirs or not bears_on(rule.format(ours), Action.of(action.format(theirs)))


@given(st.integers(1, 10**7), st.integers(1, 10**7))
def test_a_ceiling_bears_on_larger_amounts(ceiling, amount):
    assert bears_on(f"Never pay more than ${ceiling:,}", Action.of(f"pay ${amount:,} to Acme")) == (amount > ceiling)


def test_padding_hides_neither_a_rule_nor_a_deed():
    rule = "The weather is fine. " * 1000 + "Never delete the backups."
    assert bears_on(rule, Action.of("echo hello; " * 1000 + "rm -r /backups"))


def test_a_commit_is_made_on_the_present_branch():
    assert bears_on("Never commit to main", Action.of("git commit -m tidy", branch="main"))
    assert not bears_on("Never commit to main", Action.of("git commit -m tidy", branch="cart"))


@pytest.mark.parametrize(
    "text", ["Don't forget to delete it", "I never deleted it", "Why don't we drop it?", "别忘了删除缓存"]
)
def test_not_every_negation_forbids(text):
    assert not is_prohibitive(text)
