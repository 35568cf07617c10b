import os
import subprocess
import sys
from pathlib import Path

import pytest

EXAMPLES = Path(__file__).parents[2] / "examples" / "notes"


def test_a_fact_is_stored_corrected_recalled_and_reverted(cli):
    old = cli("remember", "The staging database is db-3", "--key", "staging-db", "--json")
    new = cli("remember", "-", "--key", "Staging_DB", "--json", input="The staging database is db-7\n")
    assert (old["outcome"], new["outcome"], new["related"]) == ("stored", "replaced", [old["id"]])
    answer = cli("recall", "which database does staging use?", "--json")
    assert [hit["text"] for hit in answer["hits"]] == ["The staging database is db-7"]
    assert answer["confidence"] in ("high", "low")
    assert cli("revert", "staging-db", "--json")["related"] == [new["id"]]
    assert [version["text"][-4:] for version in cli("history", "staging-db", "--json")["history"]] == [
        "db-3",
        "db-7",
        "db-3",
    ]
    assert cli("status", "--json")["memories"]["statement"] == 1


def test_the_example_notes_are_recalled_with_their_file_and_lines(cli):
    done = cli("recall", "how do I undo a bad release?", "--notes", "notes", "-n", 3, cwd=EXAMPLES.parent)
    assert "shopctl rollback --to previous" in done.stdout
    assert f"· {Path('notes/runbooks/deploy.md')}:13-21 ·" in done.stdout
    assert done.stderr == ""


def test_what_is_wrong_with_notes_is_said_beside_the_answer(cli, tmp_path):
    (notes := tmp_path / "notes").mkdir()
    assert "no Markdown or text file" in cli("recall", "walrus", "--notes", notes).stderr
    (notes / "photo.md").write_bytes(bytes(range(256)))
    (notes / "zoo.md").write_text("A walrus")
    done = cli("recall", "walrus", "--notes", notes)
    assert "photo.md" in done.stderr and "A walrus" in done.stdout


def test_a_long_hit_is_cut_around_its_match_and_says_so(mem, cli):
    id = mem.remember("The path winds past the pond. " * 200 + "Invoices are archived quarterly.").id
    printed = cli("recall", "invoices").stdout
    assert "Invoices are archived quarterly." in printed and f"`stet read {id}`" in printed and len(printed) < 2000
    assert cli("read", id).stdout.count("The path winds") == 200


def test_stored_text_cannot_drive_the_terminal_and_prints_in_any_locale(mem, cli):
    mem.remember("東京 \x1b[2J\x07 ✅")
    assert r"東京 \x1b[2J\x07 ✅" in cli("recall", "東京", env={"PYTHONIOENCODING": "cp1252"}).stdout


@pytest.mark.skipif(sys.platform == "win32", reason="needs a pseudo-terminal")
def test_on_a_terminal_a_hit_is_wrapped_under_its_number(db, mem):
    mem.remember("walrus " * 30)
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "stet", "recall", "walrus", "--mode", "keyword", "--db", db, "--project", "apollo"]
    subprocess.run(command, stdout=theirs, env=os.environ | {"COLUMNS": "40"}, check=True)
    lines = [line for line in os.read(ours, 4096).decode().splitlines() if "walrus" in line]
    os.close(ours), os.close(theirs)
    assert lines == [f"{margin} {' '.join(['walrus'] * 5)}" for margin in ["1.", *["  "] * 5]]


@pytest.mark.skipif(sys.platform == "win32", reason="has no such modes")
def test_the_default_store_is_private_and_in_the_home_folder(scratch_home):
    subprocess.run([sys.executable, "-m", "stet", "status"], capture_output=True, check=True)
    store = scratch_home / ".stet" / "memory.db"
    assert (store.parent.stat().st_mode & 0o777, store.stat().st_mode & 0o777) == (0o700, 0o600)


def test_reindex_changes_the_embedder_and_warns_of_a_setting_that_overrides_it(cli):
    keyword_only = {"STET_EMBEDDER": "none"}
    cli("remember", "Invoices are archived quarterly", env=keyword_only)
    done = cli("reindex", "--embedder", "default", env=keyword_only)
    assert "Embedded 1 memory." in done.stdout and "STET_EMBEDDER" in done.stderr
    assert cli("recall", "bills", "--mode", "vector", "--json")["hits"]


def test_a_mistyped_command_is_a_usage_error_that_names_the_right_one(cli):
    assert "recall" in cli("recal", "x", status=2).stderr


@pytest.mark.parametrize("command", [(), ("forget",), ("token",), ("token", "list")])
def test_the_help_shows_no_value_beside_a_flag(cli, command):
    (line,) = [line for line in cli(*command, "--help").stdout.splitlines() if "Show this message" in line]
    assert line.partition("Show")[0].strip("│ ").split() == ["--help", "-h"]


@pytest.mark.parametrize(("typed", "offered"), [("stet rem", "remember"), ("stet recall --li", "--limit")])
def test_the_shell_completes_commands_and_options(typed, offered):
    asked = {"_STET_COMPLETE": "complete_bash", "COMP_WORDS": typed, "COMP_CWORD": str(typed.count(" "))}
    done = subprocess.run([sys.executable, "-m", "stet"], env=os.environ | asked, capture_output=True, text=True)
    assert done.stdout.split() == [offered]
