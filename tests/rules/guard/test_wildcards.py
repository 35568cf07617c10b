import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stet.rules.guard.wildcards import approves, forbids, reaches
from stet.text.shell_commands import unquoted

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


@pytest.mark.parametrize(
    ("pattern", "action", "is_approved"),
    [
        ("Restart  the\tworker", " restart the worker\n", True),
        ("ls", "ls\u00a0", False),
        ("RESTART it", "restart it", False),
        ("Make2 it", "make2 it", False),
        ("restart X", "restart x", False),
        ("X it", "it", False),
        ("echo 'a  b'", "echo 'a b'", False),
        ("echo 'a' b*", "echo 'a' bc", True),
        ("echo 'a'\tb*", "echo 'a' bc", False),
        ("rm a* b", "rm ab c", False),
        ("rm a*", "rm a b", False),
        ("cp *.log d*", "cp *.log dir", True),
        ("rm a*", "rm b", False),
        ("rm a*a", "rm a", False),
        ("rm a*b", "rm ab", True),
        ("rm a*b*c", "rm a1b2c", True),
        ("rm a*b*c", "rm a1c", False),
        ("rm a*b*c", "rm a;b2c", False),
        ("rm a*b*c", "rm a1b;c", False),
        ("rm a*b*c*d", "rm a1b2c3d", True),
        ("rm ab*b*c", "rm abc", False),
        ("rm a*b*bc", "rm abbc", True),
        ("rm a*/*", "rm a1/2/", True),
        ("rm dir/*", "rm dir/../x", False),
        ("rm dir/*", "rm dir/a..b", False),
        ("rm ../dir/*", "rm ../dir/a", True),
        ("rm a/*..*", "rm a/b/../c", False),
        ("rm dir/*", "rm dir/./", False),
        ("rm dir/*", "rm dir/X", True),
        ("rm a*/*", "rm a1/", False),
        ("rm a*/*.log", "rm a/b.log", True),
        ("删除*", "删除日志", False),
        ("删除*", "删除logs", True),
        ("rm a*", "rm a日志", True),
        ("curl https://*.acme.com", "curl https://api.acme.com", True),
        ("curl https://*.acme.com", "curl https://other.org/.acme.com", False),
        ("curl https://acme.com*", "curl https://acme.com@other.org", False),
        ("curl https://acme.com*", "curl https://acme.com/a", True),
        ("curl https://acme.com/*.js", "curl https://acme.com/@a/b.js", True),
        ("curl https://a*.*.com", "curl https://a1.b/.com", False),
        ("curl https://a*.com*", "curl https://a1.com/x", True),
        ("mail *@acme.com", "mail ana@acme.com", True),
        ("mail *@acme.com", "mail ana@other.org@acme.com", False),
        ("mail a*.*@acme.com", "mail a@b.c@acme.com", False),
        ("rm *", "rm X", True),
        ("rm *", "rm a-b", True),
        ("rm *", "rm -r", False),
        ("rm *", "rm /a", False),
        ("rm *", "rm .", False),
        ("rm '*'", "rm '-r'", False),
        ("rm X*", "rm X-r", True),
        ("rm *.*", "rm a.-", True),
    ],
)
def test_what_a_pattern_approves(pattern, action, is_approved):
    assert approves(pattern, action) == is_approved


@pytest.mark.parametrize(
    ("pattern", "action", "is_forbidden"),
    [
        ("", "rm", False),
        ("rm", "farm it", False),
        ("rm *", "rm", True),
        ("curl * | sh", "curl a | sh", True),
        ("drop table", "TABLE drop", True),
        ("drop table", "drop it; table it", False),
        ("drop table", "ls; table drop", True),
        ("rm -rf", "/bin/rm -f -r", True),
        ("rm -rf", "rm -r", False),
        ("rm", "/usr/local/bin/rm", True),
        ("ls -la*", "-lart ls", True),
        ("deploy --env prod", "deploy --env=prod", True),
        ("delete backups", "Delete the backups.", True),
        ("delete backups", "backups, delete", True),
        ("rm .", "rm -r .", True),
        ("rm .", "rm -r ,", False),
        ("rm ~/notes", 'rm "$HOME"//x/../notes/', True),
        ("rm /data", "rm //data", True),
        ("rm .", "rm -a/..", False),
        ("rm -rf", "rm -f", False),
        ("rm /", "rm //", True),
        ("rm /", "rm", False),
        ("git push", 'git${IFS}pu""sh', True),
        ("drop", "drop(table)", True),
        ("ls;", "ls", True),
    ],
)
def test_what_a_pattern_forbids(pattern, action, is_forbidden):
    assert forbids(pattern, action) == is_forbidden


@pytest.mark.parametrize(
    ("path", "action", "is_reached"),
    [
        ("/Data/db", "rm /data/db/file", True),
        ("/data/db", "rm /data", True),
        ("/data/db", "rm /d*/db", True),
        ("/data/*", "rm /data/db", True),
        ("/data/db", "rm /data/other", False),
        ("data", "rm data/db", True),
        ("/data/db", "rm data/db", False),
        ("/data", "rm /", True),
        ("/", "rm /*", True),
        ("/", "rm /", True),
        ("/", "rm /tmp", False),
        ("~", "rm ~/notes", False),
        ("~/notes", "rm ~/notes/a", True),
    ],
)
def test_a_path_is_reached_through_its_parts_and_its_folders(path, action, is_reached):
    assert reaches(path, action) == is_reached


def test_unquoted_is_what_a_shell_would_pass_on():
    assert unquoted('r\u200bm$IFS"$home"/a\\b f(x)') == "rm ~/ab f (x)"
