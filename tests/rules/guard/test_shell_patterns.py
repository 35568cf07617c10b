"""A pattern denies what a command line would run, and not what it only mentions."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from stet.rules.guard.plain_rules import Action, applies_to
from stet.rules.guard.wildcards import forbids

PUSH = "git push --force*"
RUNS = [
    "{}",
    "cd app && {} 2>&1 | tail -3",
    "(cd app; {})",
    "echo $({})",
    'echo "done: $({})"',
    "echo `{}`",
    "echo ${{x:-`{}`}}",
    "diff <({}) old",
    'git commit -m "$({})"',
    "for r in a b; do {}; done",
    "while true; do {}; done",
    "if {}; then echo ok; fi",
    "case $x in a) {};; esac",
    "ship() {{ {}; }}; ship",
    "A=1 sudo -u git env B=2 timeout -k 1 5 nice {}",
    "ls | xargs -I{{}} {}",
    "find . -name x -exec {} \\;",
    "find . -exec echo {{}} \\; -exec {} \\;",
    "docker exec -it echo {}",
    "docker run --rm img {}",
    "kubectl -n a exec pod -c b -- {}",
    "ssh -p 22 host {}",
    "unheard-of --then {}",
    "cat <<EOF\n  $({})\nEOF",
    "cat <<EOF\nsee `{}`\nEOF",
    "cat <<EOF && {}\ntext\nEOF",
    "echo a | tr a b | cat\n{}\nls > out",
    "echo a\n\\{}",
    "echo a\r{}",
    "echo 'unclosed; {}",
    "Please don't wait, just {} (now)",
    "close #12 and {}",
]
RUNS_QUOTED = [
    "sh -c {}",
    "sudo bash -lc {}",
    "eval {}",
    "ssh host {}",
    "watch -n 5 {}",
    "su deploy -c {}",
    "env -S {}",
    "echo {} | sh",
    "echo {} | tee log | sudo bash -s",
    "printf '%s\\n' {} | ssh host",
    "echo {} | ssh host bash",
    "{{ echo ls; echo {}; }} | sh",
    "echo {} | while read line; do $line; done",
    "echo {} | xargs -I@ sh -c @",
    "echo {} > >(sh)",
    "bash <<< {}",
    "source <(echo {})",
    'eval "$(echo {})"',
    "$(echo {})",
    "echo {} > run.sh && chmod +x run.sh && ./run.sh",
    "say() {{ echo {}; }}; say | sh",
    "CMD={}; $CMD",
    "export PAGER={}; git log",
    "git rebase --exec {} main",
    "git -c core.pager={} log",
    "git submodule foreach {}",
    "tmux send-keys {} Enter",
    "trap {} EXIT",
]
MENTIONS = [
    "git commit -m {}",
    "git commit -am {} && git status",
    "git -C app commit --message={}",
    "git log --grep {} | head",
    "gh pr create --title x --body {}",
    "echo {}",
    "echo {} >> notes.md && git add notes.md",
    "grep -rn {} docs/ | sort | wc -l",
    "rg -e {} -g '*.md'",
    "sudo timeout 5 grep -A 3 {} log",
    "find . -name '*.md' -exec grep -l {} {{}} +",
    "ls | xargs grep {}",
    "docker exec web grep {} log",
    'MESSAGE={}; git commit -m "$MESSAGE"',
    "git commit -m \"$(cat <<'EOF'\nExplain (briefly) why `x` isn't {}\nEOF\n)\"",
    "cat > notes.md <<'EOF'\n$({})\nEOF",
    "ls # {}",
]
FORBIDDEN = [
    (PUSH, "git push origin $(git branch --show-current) --force"),
    ("kubectl delete*", "kubectl -n ${NS} delete pod x"),
    ("git reset --hard", 'git -C "${REPO}" reset --hard'),
    ("rm -rf", "rm -r -f build"),
]


@pytest.mark.parametrize(("pattern", "command"), FORBIDDEN)
def test_a_command_is_denied_wherever_it_would_run(pattern, command):
    lines = [line.format(command) for line in RUNS] + [line.format(shlex.quote(command)) for line in RUNS_QUOTED]
    lines += [f"bash <<'EOF'\n{command}\nEOF", f"cat <<'EOF' | sh\n{command}\nEOF", f"ssh h <<'EOF'\n{command}\nEOF"]
    assert [line for line in lines if not forbids(pattern, line)] == []


@pytest.mark.parametrize(("pattern", "command"), FORBIDDEN)
def test_a_mention_is_neither_denied_nor_asked_about(pattern, command):
    lines = [line.format(shlex.quote(command)) for line in MENTIONS]
    lines += [f"{shell} {shlex.quote(line)}" for line in lines for shell in ("bash -c", "ssh host")]
    assert [line for line in lines if forbids(pattern, line) or applies_to(pattern, Action.of(line))] == []


@given(st.lists(st.sampled_from(RUNS_QUOTED), min_size=1, max_size=3))
def test_nesting_hides_no_command(layers):
    line = "git push origin main --force"
    for layer in layers:
        line = layer.format(shlex.quote(line))
    assert forbids(PUSH, line)


@given(st.text("ab $(){}[]<>|&;'\"`\\\n#=-\0\ud800é", max_size=30))
def test_any_text_can_be_read(text):
    assert not forbids("zzz", text)
    assert not forbids(f"zzz {text}", "ls")


@pytest.mark.parametrize(
    ("pattern", "action", "is_forbidden"),
    [
        ("DROP TABLE", 'psql -c"DROP TABLE users"', True),
        ("DROP TABLE", "mysql --execute='select 1;drop/**/table `a`'", True),
        ("DROP TABLE", "psql <<SQL\nDROP\n  TABLE a;\nSQL", True),
        ("DROP TABLE", "echo 'drop table a' | docker exec -i db psql", True),
        ("DROP TABLE", """python -c 'db.execute("DROP TABLE a")'""", True),
        ("DROP TABLE users", "sqlite3 app.db 'DROP TABLE IF EXISTS users'", True),
        ("psql prod DROP", "psql -c 'DROP TABLE a' prod", True),
        ("DROP TABLE", 'psql -c "ALTER TABLE users DROP COLUMN x"', False),
        ("DROP TABLE", "ssh db \"psql -c 'ALTER TABLE users DROP COLUMN x'\"", False),
        ("git branch -D*", "git branch -d x", False),
        ("git branch -D*", "git branch -D x", True),
        ("git branch -d", "git branch -D x", False),
        ("rm -rf", "rm -Rf x", True),
        ("rm -rf", "RM -RF X", True),
        ("Remove-Item -Recurse", "remove-item C:\\build -recurse", True),
        ("kubectl delete*", "kubectl -n a logs deleter-1", False),
        ("kubectl delete*", "kubectl apply -f delete-job.yaml", False),
        ("kubectl delete*", "kubectl exec deleter-1 -- ls", False),
        ("kubectl delete*", "kubectl run job -- kubectl delete pod x", True),
        ("kubectl delete*", "VERB=delete; kubectl $VERB pod exec", True),
        ("kubectl secrets", "kubectl get secrets", True),
        ("aws delete*", "aws s3api delete-bucket", True),
        ("git push", "git stash push", False),
        ("git commit --no-verify", "git commit -m 'fix(auth): x' --no-verify", True),
        ("git commit --no-verify", "git commit -m 'Explain --no-verify'", False),
        ("git commit --no-verify", 'git commit -m "$(echo avoid --no-verify)"', False),
        ("git commit *WIP*", "git commit -m 'WIP: login'", True),
        ("echo $TOKEN", 'echo "it is $TOKEN"', True),
        (".env", "cat .env", True),
        (".env", "grep KEY .env", True),
        (".env", "echo .env >> .gitignore", False),
        ("> /etc/hosts", "echo x >/etc/hosts", True),
        ("curl * | sh", "curl -s x | sudo sh", True),
        ("curl * | sh", "curl -O x; sh build.sh", False),
        ("sudo", "sudo ls", True),
        ("ssh prod*", "ssh prod-1 uptime", True),
        ("rm -rf /data", "rm -rf /{tmp,data}", True),
        ("rm -rf /data", "for d in /tmp /data; do rm -rf $d; done", True),
        ("rm -rf /data", "echo /data | xargs rm -rf", True),
        (PUSH, "git push >/dev/null origin --force", True),
        (PUSH, "git pu\\\nsh \\\n  $'--for\\x63e'", True),
        (PUSH, "F=--force; git push $F", True),
        (PUSH, "$(which git) push --force", True),
        (PUSH, "ssh host echo 'a; git push --force'", True),
        (PUSH, """python -c 'run(["git", "push", "--force"])'""", True),
        (PUSH, """awk 'BEGIN { system("git push --force") }'""", True),
        (PUSH, "sed -i 's/git push --force/git push/' README.md", False),
        (PUSH, "git push && git worktree remove --force x", False),
        (PUSH, "a=b; " + 'a="$a$a"; ' * 2000 + "git push --force", True),
        (PUSH, "echo " + "$(" * 2000 + "git push --force" + ")" * 2000, True),
    ],
    ids=lambda value: str(value)[:40],
)
def test_what_a_pattern_forbids_in_a_command_line(pattern, action, is_forbidden):
    assert forbids(pattern, action) == is_forbidden
