"""Which project a folder is, with real git."""

import shutil
import subprocess
from pathlib import Path

import pytest

import stet

pytestmark = pytest.mark.skipif(not shutil.which("git"), reason="needs git")
FACT = "The queue worker listens on 7412"


def git(folder, *arguments):
    command = ["git", "-C", folder, "-c", "user.name=Test", "-c", "user.email=test@example.com", *arguments]
    return subprocess.run(command, check=True, capture_output=True, text=True).stdout.strip()


@pytest.fixture
def repository(tmp_path):
    def make(name, *, commit=True):
        (folder := tmp_path / name).mkdir(parents=True)
        git(folder, "init", "-b", "main")
        if commit:
            git(folder, "commit", "--allow-empty", "-m", f"Begin {name}")
        return folder

    return make


@pytest.fixture
def at(db):
    return lambda project: stet.open(db, project=project, embedder="none")


@pytest.fixture
def write(at):
    def remember(project, text=FACT, **details):
        with at(project) as mem:
            return mem.remember(text, **details)

    return remember


@pytest.fixture
def sees(at):
    def recall(project):
        with at(project) as mem:
            return [hit.text for hit in mem.recall("queue worker")]

    return recall


def test_a_subfolder_and_a_worktree_are_the_project_and_a_namesake_is_not(repository, write, sees, tmp_path):
    write(one := repository("one/api"))
    (one / "src").mkdir()
    git(one, "worktree", "add", tmp_path / "linked")
    assert sees(one / "src") == sees(tmp_path / "linked") == [FACT]
    two = repository("two/api")
    assert sees(two) == sees(None) == []
    write(two, "The queue worker is off")
    assert (sees(one), sees(two)) == ([FACT], ["The queue worker is off"])


@pytest.mark.parametrize("commit", [True, False])
def test_a_project_outlives_a_new_remote_and_a_move(repository, write, sees, at, tmp_path, commit):
    git(one := repository("one/api", commit=commit), "remote", "add", "origin", "https://example.com/a/api.git")
    write(one)
    git(one, "remote", "set-url", "origin", "git@example.com:b/shop.git")
    assert sees(one) == [FACT]
    moved = one.rename(tmp_path / "shop")
    assert sees(moved) == [FACT]
    assert sees(repository("one/api", commit=False)) == []
    write(moved, "Ana likes tea")
    with at(None) as mem:
        assert [(p.name, p.memories, p.paths) for p in mem.projects.list()] == [("api", 2, (str(moved),))]


def test_a_move_to_another_disk_is_a_move(repository, write, sees, tmp_path):
    write(one := repository("one/api"))
    shutil.copytree(one, tmp_path / "copy", copy_function=shutil.copy)
    shutil.rmtree(one)
    assert sees(tmp_path / "copy") == [FACT]


def test_a_new_repository_in_the_place_of_a_deleted_one_is_new(repository, write, sees):
    write(one := repository("api"))
    shutil.rmtree(one)
    git(one := repository("api", commit=False), "commit", "--allow-empty", "-m", "Something else")
    assert sees(one) == []


def test_clones_are_one_project_and_offspring_of_a_template_are_not(repository, write, sees, tmp_path):
    origin = repository("origin")
    for name in ("a", "b", "c"):
        git(tmp_path, "clone", origin, name)
    git(tmp_path / "c", "remote", "set-url", "origin", "https://example.com/other.git")
    write(tmp_path / "a")
    assert (sees(tmp_path / "b"), sees(tmp_path / "c")) == ([FACT], [])


def test_the_command_finds_its_project_and_leaves_the_repository_alone(repository, cli):
    one = repository("api")
    before = sorted(one.rglob("*"))
    cli("remember", FACT, cwd=one, project=None)
    assert cli("projects", "rename", "api", "shop", "--json")["projects"][0]["name"] == "shop"
    assert cli("recall", "queue", "--json", cwd=one, project=None)["hits"][0]["project"] == "shop"
    assert sorted(one.rglob("*")) == before


def test_the_guard_sees_the_branch_and_the_commit_for_itself(repository, at):
    with at(one := repository("api")) as mem:
        mem.guard.approve("deploy", binding={"branch": "main", "workspace": str(one), "repository": "api"})
        mem.guard.approve("publish", binding={"commit": git(one, "rev-parse", "--short", "HEAD")})
        assert {mem.guard.check(action).decision for action in ("deploy", "publish")} == {"allow"}
        git(one, "checkout", "-b", "cart")
        git(one, "commit", "--allow-empty", "-m", "More")
        assert {mem.guard.check(action).decision for action in ("deploy", "publish")} == {"ask"}


def test_a_merged_project_has_both_memories_and_one_value_a_key(repository, write, sees, at):
    write(one := repository("one"), key="port")
    write("two", "The queue worker listens on 9000", key="port")
    write(one, "Ana wrote the queue worker")
    with at(None) as mem:
        mem.projects.merge("one", "two")
        assert [(project.name, project.memories) for project in mem.projects.list()] == [("two", 2)]
        assert mem.audit.verify().ok
    assert (
        sorted(sees(one)) == sorted(sees("two")) == ["Ana wrote the queue worker", "The queue worker listens on 9000"]
    )


def test_a_project_that_is_off_stores_and_recalls_nothing_but_keeps_its_rules(write, sees, at):
    write("shop")
    with at("shop") as mem:
        rule = mem.guard.forbid("deploy*")
        mem.projects.switch(enabled=False)
        assert mem.remember("Ana likes tea").outcome == mem.add([{"text": "Hello Ana"}])[0].outcome == "skipped"
        assert sees("shop") == []
        assert mem.guard.check("deploy").decision == "deny"
        mem.guard.revoke(rule.id)
        mem.projects.switch(enabled=True)
        assert [(project.enabled, project.memories) for project in mem.projects.list()] == [(True, 1)]
    assert sees("shop") == [FACT]


def test_a_folder_outside_any_repository_is_the_global_scope(write, sees, tmp_path):
    write(Path(tmp_path))
    assert sees(None) == sees("any") == [FACT]


def test_projects_are_changed_only_by_a_person_and_by_their_names(write, at):
    write("one"), write("two")
    with at("one") as mem:
        agent = mem.for_agent().projects
        for error, call in (
            (stet.InvalidInputError, lambda: mem.projects.rename("one", "two")),
            (stet.InvalidInputError, lambda: mem.projects.merge("one", "one")),
            (stet.NotFoundError, lambda: mem.projects.merge("one", "three")),
            (stet.NotFoundError, lambda: mem.projects.switch("three", enabled=False)),
            (stet.NotPermittedError, lambda: agent.merge("two", "one")),
            (stet.NotPermittedError, lambda: agent.switch(enabled=False)),
        ):
            with pytest.raises(error):
                call()
        assert [(project.name, project.enabled) for project in mem.projects.list()] == [("one", True), ("two", True)]


@pytest.mark.parametrize("remote", ["its own", "none", "the template's"])
def test_a_templates_clone_inherits_nothing_from_a_deleted_one(repository, write, sees, tmp_path, remote):
    def clone(name):
        git(tmp_path, "clone", template, name)
        if remote == "none":
            git(tmp_path / name, "remote", "remove", "origin")
        elif remote == "its own":
            git(tmp_path / name, "remote", "set-url", "origin", f"https://example.com/{name}.git")
        return tmp_path / name

    template = repository("template")
    write(first := clone("bakery"))
    shutil.rmtree(first)
    assert sees(clone("florist")) == []
    assert sees(clone("bakery")) == [FACT]


def test_a_checkout_that_has_left_its_template_is_no_clone_of_it(repository, write, sees, tmp_path):
    for name in ("bakery", "florist"):
        git(tmp_path, "clone", tmp_path / "template" if name == "florist" else repository("template"), name)
    write(tmp_path / "bakery")
    git(tmp_path / "bakery", "remote", "set-url", "origin", "https://example.com/bakery.git")
    write(tmp_path / "bakery", "Ana likes tea")
    assert sees(tmp_path / "florist") == []


def test_a_prohibition_that_is_bound_to_a_project_outlives_its_name(repository, write, at):
    write(one := repository("api"))
    with at(None) as mem:
        mem.guard.forbid("make release*", binding={"repository": "api"})
        mem.projects.rename("api", "shop")
        assert mem.for_project(one).guard.check("make release").decision == "deny"
        assert len(mem.guard.rules()) == 1 and mem.audit.verify().ok
