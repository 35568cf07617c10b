"""`stet review`, `stet edit` and `stet move`."""

import os
import select
import subprocess
import sys

import pytest

SAID = [
    "Never push straight to main.",
    "We always use pnpm in this repo.",
    "Always sign release tags.",
    "I always prefer short commit messages.",
    "Never mock the database in tests.",
]


@pytest.fixture
def noticed(mem):
    """The ids of the noticed statements, in the order in which they are reviewed."""
    turns = [mem.add([{"text": text}], conversation=text[:9])[0].id for text in reversed(SAID)]
    return [write.id for write in mem.review.notice(turns)][::-1]


def read_until(terminal, wanted):
    seen = ""
    while wanted not in seen:
        assert select.select([terminal], [], [], 120)[0], seen
        seen += os.read(terminal, 4096).decode()
    return seen


def test_one_key_each_keeps_drops_edits_or_makes_global(mem, db, noticed):
    ours, theirs = pytest.importorskip("pty").openpty()
    command = [sys.executable, "-m", "stet", "--db", str(db), "--project", "apollo", "review"]
    env = {name: value for name, value in os.environ.items() if name not in ("EDITOR", "VISUAL")}
    with subprocess.Popen(command, stdin=theirs, stdout=theirs, stderr=theirs, env=env) as process:
        os.close(theirs)
        try:
            for text, key in zip(SAID, "kdegq", strict=True):
                assert text in read_until(ours, "[q]uit")
                os.write(ours, key.encode())
                if key == "e":
                    read_until(ours, "leaves it")
                    os.write(ours, b"Sign every tag.\n")
            read_until(ours, "Reviewed 4 of 5")
            assert process.wait(60) == 0
        finally:
            process.kill()
            os.close(ours)
    held = {hit.text: (hit.provenance, hit.project) for hits in mem.review.state().values() for hit in hits}
    assert held == {
        SAID[0]: ("user", "apollo"),
        "Sign every tag.": ("user", "apollo"),
        SAID[3]: ("user", None),
        SAID[4]: ("noticed", "apollo"),
    }


def test_without_a_terminal_it_lists_them_and_takes_ids(cli, noticed):
    assert all(text in cli("review").stdout for text in (SAID[0], "--keep"))
    cli("review", "--keep", noticed[0], "--drop", noticed[1], "--make-global", noticed[2])
    assert [record["id"] for record in cli("review", "--json")["unreviewed"]] == noticed[3:]


def test_edit_takes_words_or_opens_the_editor_and_move_changes_the_scope(cli, mem, tmp_path):
    mem.remember("My editor is Vim", key="editor")
    (script := tmp_path / "editor.py").write_text("import sys; open(sys.argv[1], 'a').write('With plugins.')")
    cli("edit", "editor", "My editor is Helix.")
    cli("edit", "editor", env={"VISUAL": f"{sys.executable} {script}"})
    assert "global scope" in cli("move", "editor", "--global").stdout
    assert mem.for_project("zeus").review.read("editor").memory.text == "My editor is Helix.\nWith plugins."
