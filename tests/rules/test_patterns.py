import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stet.rules.patterns import approves, forbids

word = st.text("abcdefgh0123_", min_size=1, max_size=8)
command = st.lists(word, min_size=1, max_size=5)
shell = st.text("ab./-*~$`'\"\\;&|<>(){}# \t\n=,!?[]", max_size=12)
JOINTS = [
    ";",
    " ; ",
    "&&",
    " || ",
    "|",
    "&",
    "\n",
    "\r",
    " ",
    "\t",
    "$(",
    "`",
    ">",
    "<",
    "\u00a0",
    "\u2028",
    "；",
    "/../",
]


@given(st.text(min_size=1))
def test_an_action_approves_itself(action):
    assert approves(action, action)
    assert approves(action, action, exact=True)


@given(command, command)
def test_without_a_wildcard_only_the_same_words_are_approved(one, other):
    assert approves(" ".join(one), " ".join(other)) == (one == other)


@given(command, word)
def test_a_wildcard_stands_for_a_name_unless_the_approval_is_exact(words, name):
    start = " ".join(words)
    assert approves(f"{start} dir/*", f"{start} dir/{name}")
    assert not approves(f"{start} dir/*", f"{start} dir/{name}", exact=True)


@pytest.mark.parametrize("joint", JOINTS)
@given(word, word)
def test_a_wildcard_never_stretches_over_a_joint(joint, name, more):
    assert not approves("rm dir/*", f"rm dir/{name}{joint}{more}")
    assert not approves("rm dir/*.log", f"rm dir/{name}{joint}{more}.log")


@given(st.lists(st.text("ab./-", max_size=3) | shell, min_size=10, max_size=40))
def test_what_a_wildcard_approves_is_one_plain_argument_inside_the_folder(tails):
    for tail in (tail for tail in tails if tail.strip() != "*" and approves("rm dir/*", f"rm dir/{tail}")):
        _, path = shlex.split(f"rm dir/{tail}")
        assert path == f"dir/{tail}".strip()
        assert ".." not in path
        assert set(path.split("/")[1:]) - {"", "."}


@given(word)
def test_a_wildcard_is_never_an_option(name):
    assert not approves("git push origin *", f"git push origin -{name}")


@given(command, command, command, st.sampled_from([" ; ", "&&", "|", "\n", " $(", " "]))
def test_a_prohibition_is_found_anywhere_in_a_chain(before, banned, after, joint):
    assert forbids(" ".join(banned), joint.join(map(" ".join, (before, banned, after))))


@given(command, st.randoms(use_true_random=False))
def test_a_prohibition_sees_through_case_quotes_spacing_and_order(banned, random):
    disguises = [
        str.upper,
        '"{}"'.format,
        "\\{}".format,
        lambda w: f"{w[0]}''{w[1:]}",
        lambda w: f"{w[0]}\u200b{w[1:]}",
    ]
    action = " \t".join(random.choice(disguises)(word) for word in random.sample(banned, len(banned)))
    assert forbids(" ".join(banned), action)


@given(command, command)
def test_a_prohibition_spares_an_action_that_lacks_one_of_its_words(banned, action):
    assert not forbids(" ".join([*banned, "xyz"]), " ".join(action))


@given(command, word)
def test_whatever_a_pattern_would_approve_it_would_forbid(words, name):
    pattern, action = (" ".join([*words, last]) for last in ("dir/*", f"dir/{name}"))
    assert approves(pattern, action)
    assert forbids(pattern, action)


def test_many_wildcards_do_not_backtrack():
    assert not approves("rm " + "a*" * 200 + "b", "rm " + "a" * 50_000)
    assert not forbids("a*" * 200 + "b", "a" * 50_000)
