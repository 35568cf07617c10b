"""Rule files are living sources."""

import shutil
import time
from random import Random

import pytest

import stet
from stet.ingest.readers.rules import rules_in
from tests.engine.checkouts import Checkout

NPM, PNPM, FRIDAYS = "Always use npm for installs", "Always use pnpm for installs", "Never run migrations on Fridays"


@pytest.fixture
def repo(tmp_path):
    return Checkout.new(tmp_path / "shop")


@pytest.fixture
def mem(db, repo):
    with stet.open(db, project=repo.path, embedder="none") as opened:
        yield opened


def listed(*rules):
    return "".join(f"- {rule}\n" for rule in rules)


def holding(mem):
    return sorted(hit.text for hits in mem.review.state().values() for hit in hits)


def test_an_edit_or_a_deletion_is_followed_with_no_second_import(mem, repo):
    mem.sources.load(file := repo.write("CLAUDE.md", listed(NPM, FRIDAYS)))
    assert mem.guard.screen("run migrations on Fridays")
    repo.write("CLAUDE.md", listed(PNPM))
    assert mem.guard.screen("run migrations on Fridays") is None
    assert PNPM in mem.review.brief()
    assert [version.text for version in mem.history(mem.recall("installs")[0].id)] == [NPM, PNPM]
    file.unlink()
    assert mem.review.brief() == ""
    assert mem.audit.verify().ok


def test_the_rules_that_hold_are_always_those_of_the_file(mem, repo):
    random, rules = Random(7), [NPM, PNPM, FRIDAYS, "The API is on port 80", "We moved the API to port 81"]
    mem.sources.load(repo.write("AGENTS.md", listed(NPM)))
    for _ in range(25):
        chosen = random.sample(rules, random.randrange(len(rules)))
        repo.write("AGENTS.md", listed(*chosen))
        assert holding(mem) == sorted(chosen)
    assert len(mem.review.browse().memories) <= len(rules)


def test_each_worktree_has_the_rules_of_its_own_branch(mem, repo, tmp_path):
    repo.commit({"CLAUDE.md": listed(NPM, FRIDAYS)})
    mem.sources.load(repo.path / "CLAUDE.md")
    repo.git("worktree", "add", tmp_path / "side")
    Checkout(tmp_path / "side").write("CLAUDE.md", listed(PNPM, FRIDAYS))
    side = mem.for_project(tmp_path / "side")
    for _ in range(2):
        assert (holding(side), holding(mem)) == ([PNPM, FRIDAYS], [NPM, FRIDAYS])
    assert "source" not in side.review.brief()
    shutil.rmtree(tmp_path / "side")
    assert holding(mem) == [NPM, FRIDAYS]


def test_a_renamed_file_and_a_new_one_in_a_folder_of_rules_are_found(mem, repo):
    repo.write(".cursor/rules/a.mdc", listed(NPM))
    repo.write("CLAUDE.md", listed(FRIDAYS))
    mem.sources.load(repo.path)
    assert holding(mem) == [NPM, FRIDAYS]
    time.sleep(0.02)  # a file's times lag the clock by up to a tick of the kernel, and could predate the import
    (repo.path / "CLAUDE.md").rename(repo.path / "AGENTS.md")
    repo.write(".cursor/rules/b.mdc", listed("Write tests first"))
    assert holding(mem) == [NPM, FRIDAYS, "Write tests first"]


def test_undoing_the_import_ends_the_following(mem, repo):
    done = mem.sources.load(repo.write("CLAUDE.md", listed(NPM)))
    repo.write("CLAUDE.md", listed(NPM, FRIDAYS))
    assert holding(mem) == [NPM, FRIDAYS]
    mem.sources.undo(done.batch)
    repo.write("CLAUDE.md", listed(PNPM))
    assert holding(mem) == []


def test_what_a_person_corrected_or_erased_stays_so_through_edits_and_branches(mem, repo):
    mem.sources.load(repo.write("CLAUDE.md", listed(NPM, "Page the Walrus at night", FRIDAYS)))
    mem.review.correct(mem.recall("installs")[0].id, PNPM)
    mem.erasure.apply(mem.erasure.plan(containing="Walrus"))
    for rules in ([FRIDAYS], [NPM, "Page the Walrus at night", FRIDAYS]):
        repo.write("CLAUDE.md", listed(*rules))
        assert holding(mem) == [PNPM, FRIDAYS]


def test_a_file_that_cannot_be_read_or_whose_folder_is_away_loses_no_rule(mem, repo, tmp_path):
    (tmp_path / "stick").mkdir()
    (tmp_path / "stick/AGENTS.md").write_text(listed(NPM))
    mem.sources.load(tmp_path / "stick")
    mem.sources.load(file := repo.write("CLAUDE.md", listed(FRIDAYS)))
    shutil.rmtree(tmp_path / "stick")
    file.write_text("x" * 1_000_001)
    assert holding(mem) == [NPM, FRIDAYS]
    assert "source orphaned" in mem.review.brief()


def test_a_rule_is_shown_with_its_heading_and_reach_and_told_for_its_files(mem, repo):
    rule = "Lines have at most 88 characters"
    repo.write("web/AGENTS.md", "# Web\n\n## Style\n" + listed(rule))
    repo.write(".cursor/rules/py.mdc", "---\nglobs:\n---\n---\nglobs: src/**/*.{py,pyi}\n---\n" + listed(rule))
    repo.write(".cursor/rules/all.mdc", "---\nglobs: *.ts\nalwaysApply: true\n---\n" + listed(NPM))
    mem.sources.load(repo.path)
    assert holding(mem) == [NPM, rule, rule]
    assert all(part in mem.review.brief() for part in ("Web > Style", "only for web/", "only for src/**/*.{py,pyi}"))
    told = {file: mem.review.orient(files=[file]).text for file in ("web/a/b.ts", "src/a/b.pyi", "webs/b.py")}
    assert "web/" in told["web/a/b.ts"]
    assert "src/" in told["src/a/b.pyi"]
    assert [text.count(rule) for text in told.values()] == [1, 1, 0]


@pytest.mark.parametrize(
    ("client", "claude_md", "told"),
    [
        ("claude-code", "", {"Agents", "Cursor"}),
        ("claude-code", "@AGENTS.md\n\n", {"Cursor"}),
        ("codex", "", {"Claude", "Cursor"}),
        ("gemini", "", {"Agents", "Claude", "Cursor"}),
        ("cursor", "", set()),
    ],
)
def test_a_client_is_not_told_what_it_loads_by_itself(mem, repo, client, claude_md, told):
    repo.write("CLAUDE.md", claude_md + listed("Feed the Claude walrus"))
    repo.write("AGENTS.md", listed("Feed the Agents walrus"))
    repo.write(".cursor/rules/a.mdc", listed("Feed the Cursor walrus"))
    mem.sources.load(repo.path)
    for turn in ("", "Which walrus do I feed?"):
        text = mem.review.orient(turn, client=client).text
        assert {name for name in ("Agents", "Claude", "Cursor") if f"{name} walrus" in text} == told


def test_a_long_rule_file_does_not_crowd_the_user_out_of_the_brief(mem, repo):
    mem.remember("We chose Postgres for billing", kind="decision")
    mem.sources.load(repo.write("CLAUDE.md", listed(*(f"Always polish widget number {n}" for n in range(80)))))
    brief = mem.review.brief()
    assert all(part in brief for part in ("Postgres", "widget number 0", "Rules left out"))


@pytest.mark.parametrize(
    "lead",
    [
        "You must not do any of the following.",
        "Never do this.",
        "In this repository you should never",
        "These are banned!",
        "A long story. " * 20 + "So we gave up on:",
        "Тут такое запрещено.",
    ],
)
def test_an_item_keeps_the_sentence_that_leads_into_its_list(lead):
    *_, sudo, push = rules_in(f"# Shell\n\n{lead}\n\n- Use sudo\n- Push to main\n")
    for rule in (sudo, push):
        assert lead.rpartition(". ")[2] in f"{rule.heading} {rule.text}"


def test_a_rule_that_was_stored_without_its_files_name_in_the_repository_is_followed_too(mem, repo, tmp_path):
    """The first release stored only the whole path."""
    mem.sources.load(repo.write("CLAUDE.md", listed(NPM, FRIDAYS)))
    with (export := tmp_path / "export.jsonl").open("w") as out:
        mem.upkeep.export(out)
    label = '"rule_file": "CLAUDE.md"'
    assert label in export.read_text()
    export.write_text(export.read_text().replace(label, ""))
    with stet.open(tmp_path / "old.db", project=repo.path, embedder="none") as old:
        old.sources.load(export)
        kept = old.recall("installs")[0].id
        repo.write("CLAUDE.md", listed(NPM))
        assert [hit.id for hits in old.review.state().values() for hit in hits] == [kept]


@pytest.mark.parametrize("before", ["|a|b|\n|-|-|\n|1|2|", "...", "@README.md", "```\nmake\n```"])
def test_what_is_no_sentence_leads_into_no_list(before):
    *_, rule = rules_in(f"# Shell\n\n{before}\n\n- Lint first\n")
    assert (rule.heading, rule.text) == ("Shell", "Lint first")
