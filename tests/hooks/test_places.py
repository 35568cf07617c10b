"""A conversation belongs where it began, and the next one there is told how it ended."""

import shutil
import subprocess

import pytest

from stet.engine.injection import handover
from tests.hooks.conftest import replied, typed, used

SAID = "The launch is planned for the ninth of May"


def git(folder, *arguments):
    settings = "-c", "user.name=t", "-c", "user.email=t@example.com", "-c", "protocol.file.allow=always"
    subprocess.run(["git", *settings, *map(str, arguments)], cwd=folder, check=True, capture_output=True)


@pytest.fixture
def repository(host, tmp_path):
    def make(name):
        (folder := tmp_path / name).mkdir(exist_ok=True)
        git(folder, "init", "-b", "main")
        git(folder, "commit", "--allow-empty", "-m", name)
        return folder

    host.project = ""
    return make


def turns(mem, project):
    return [hit.text for hit in mem.for_project(project).review.browse(form="turn").memories]


def test_leaving_the_folder_changes_neither_the_project_nor_its_prohibitions(host, mem, repository, tmp_path):
    home, visited = repository("apollo"), repository("visited")
    mem.for_project(home).guard.forbid("make release*")
    mem.for_project(visited).guard.forbid("make clean*")
    host("SessionStart", source="startup")
    host.restart()
    for folder in (tmp_path, visited):
        host.ask(SAID, cwd=str(folder))
        assert "deny" in str(host.run("PreToolUse", "make release", cwd=str(folder)))
    assert "deny" in str(host.run("PreToolUse", "make clean", cwd=str(visited)))
    assert (turns(mem, home), turns(mem, visited), turns(mem, None)) == ([SAID, SAID], [], [])


def test_nothing_is_kept_of_a_project_that_is_off_wherever_its_agent_goes(host, mem, repository, tmp_path):
    mem.for_project(home := repository("apollo")).projects.switch(enabled=False)
    host.write("s1", typed(SAID, cwd=str(home)))
    host("Stop", cwd=str(tmp_path), transcript_path=host.transcript("s1"))
    mem.for_project(home).projects.switch(enabled=True)
    assert turns(mem, home) == []


def test_a_submodule_is_part_of_its_repository(host, mem, repository):
    git(home := repository("apollo"), "submodule", "add", repository("lib"), "vendor/lib")
    mem.for_project(home).guard.forbid("make release*")
    assert "deny" in str(host.run("PreToolUse", "make release", cwd=str(home / "vendor/lib")))
    assert mem.for_project(home / "vendor/lib").upkeep.status().project == "apollo"


def test_a_removed_worktree_is_still_its_project_and_an_unknown_folder_is_not_global(host, mem, repository, tmp_path):
    git(home := repository("apollo"), "worktree", "add", linked := tmp_path / "linked")
    host("SessionStart", source="startup", cwd=str(linked))
    git(home, "worktree", "remove", linked)
    host.ask(SAID, cwd=str(linked))
    host.ask("Name a fish", "s2", cwd=str(tmp_path / "never seen"))
    assert (turns(mem, home), turns(mem, None)) == ([SAID], [])
    assert turns(mem, str(tmp_path / "never seen")) == ["Name a fish"]

    shutil.rmtree(home / ".git")
    host.ask("Name a bird", cwd=str(home))
    assert (turns(mem, "apollo"), turns(mem, None)) == (["Name a bird", SAID], [])


@pytest.mark.parametrize("is_imported", [False, True])
def test_a_killed_conversation_is_handed_over_with_its_edits_and_its_failure(host, mem, repository, is_imported):
    home, request = repository("apollo"), "Find out why the tax module rounds refunds down"
    if not is_imported:
        host.ask(request, client="claude-code", transcript_path=host.transcript("s1"))
    host.write(
        "s1",
        typed(request, cwd=str(home), gitBranch="main"),
        *used("1", "Bash", "Exit code 1\nerror: line too long", command="ruff check"),
        *used("2", "Edit", file_path=str(home / "src/tax.py")),
        *used("3", "Bash", command="ruff check"),
        replied("The cause is a cast to int."),
        *used("4", "Bash", "Exit code 1\nFAILED test_refund", command="pytest"),
    )
    if is_imported:
        mem.sources.load(host.transcript("s1"))
    host.restart()
    host("SessionStart", "s2", "codex", source="startup", stores=False)
    session = mem.for_project(home)._session
    text = handover.handover(session, branch="main", worktree=str(home)).text
    assert "with claude-code" in text and request in text and "The cause is a cast to int." in text
    assert "Files edited: src/tax.py" in text and "Still failing: `pytest` failed: FAILED test_refund" in text
