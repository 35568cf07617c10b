"""What hooks tell of the rules in a repository's files."""

import pytest

from tests.engine.checkouts import Checkout


@pytest.fixture
def repo(host, mem):
    repo, host.project = Checkout.new(host.folder), ""
    repo.write("CLAUDE.md", "- Never push to the walrus branch\n")
    repo.write("web/AGENTS.md", "- Components get a story\n")
    repo.write(".cursor/rules/sql.mdc", "---\nglobs: *.sql\n---\n- Keywords are in upper case\n")
    mem.sources.load(repo.path)
    return repo


def test_a_conversation_opens_with_the_rules_that_its_client_does_not_load(host, repo):
    repo.write(".stet/a.md", "Ship on Tuesdays")
    claude, codex = (
        host.told("SessionStart", name, client=name, source="startup") for name in ("claude-code", "codex")
    )
    assert "Tuesdays" in claude
    assert "Tuesdays" in codex
    assert ("walrus" in claude, "walrus" in codex) == (False, True)
    assert not host.run("PreToolUse", "git push origin walrus", "claude-code")
    repo.write("CLAUDE.md", "")
    assert "walrus" not in host.told("SessionStart", "later", client="codex", source="startup")


def test_a_rule_for_some_files_is_told_once_when_a_step_touches_one(host, repo):
    def edit(file):
        return host.told("PreToolUse", tool_name="Edit", tool_input={"file_path": str(repo.path / file)})

    assert "upper case" not in host.told("SessionStart", source="startup") + edit("api/a.py")
    assert "upper case" in edit("db/a.sql")
    assert not edit("db/b.sql")
    assert "only for web/" in str(host.run("PreToolUse", "ls web", "s2", client="codex"))
