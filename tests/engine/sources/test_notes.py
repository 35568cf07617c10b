import os
import shutil
from pathlib import Path

import pytest

import stet
from stet.model import checks

DEPLOY = "# Deploying\n\n## When\n\nOn Tuesdays.\n\n## Rolling back\n\nRun the previous image.\n"


@pytest.fixture
def notes(tmp_path):
    (folder := tmp_path.resolve() / "notes").mkdir()
    (folder / "deploy.md").write_text(DEPLOY)
    (folder / "money.txt").write_text("Invoices are archived quarterly.\n")
    return folder


def did(synced):
    return synced.read, synced.added, synced.retired


def found(mem, word):
    return [
        (hit.text, Path(hit.source).name, hit.lines) for hit in mem.recall(word, mode="keyword") if word in hit.text
    ]


def test_a_hit_cites_its_file_lines_and_heading(mem, notes):
    assert did(mem.sources.sync(notes)) == (2, 3, 0)
    hit = mem.recall("how do I undo a deployment?")[0]
    assert (hit.text, hit.heading) == ("## Rolling back\n\nRun the previous image.", "Deploying > Rolling back")
    assert hit.citation == f"{notes / 'deploy.md'}:7-9"


def test_a_passage_is_found_by_the_headings_above_it(mem, notes):
    mem.sources.sync(notes)
    assert {hit.lines for hit in mem.recall("deploying", mode="keyword")} == {(3, 5), (7, 9)}


def test_a_second_run_does_nothing(mem, notes):
    mem.sources.sync(notes)
    head = mem.audit.head()
    assert did(mem.sources.sync(notes)) == (0, 0, 0)
    assert mem.audit.head().seq == head.seq


def test_an_edit_replaces_one_passage_and_renumbers_the_rest(mem, notes):
    mem.sources.sync(notes)
    kept = mem.recall("previous image")[0].id
    (notes / "deploy.md").write_text(DEPLOY.replace("On Tuesdays.", "On Fridays,\nafter lunch."))
    assert did(mem.sources.sync(notes)) == (1, 1, 1)
    assert found(mem, "Tuesdays") == []
    assert [(hit.id, hit.lines) for hit in mem.recall("previous image", limit=1)] == [(kept, (8, 10))]
    assert "Tuesdays" in mem.history(mem.recall("Fridays")[0].id)[0].text


def test_an_edit_that_keeps_size_and_time_is_seen(mem, notes):
    mem.sources.sync(notes)
    before = (notes / "deploy.md").stat()
    (draft := notes / "draft.tmp").write_text(DEPLOY.replace("Tuesdays", "Weekdays"))
    os.utime(draft, ns=(before.st_atime_ns, before.st_mtime_ns))
    draft.replace(notes / "deploy.md")
    assert did(mem.sources.sync(notes)) == (1, 1, 1)


def test_an_edit_can_be_undone(mem, notes):
    for text in (DEPLOY, DEPLOY.replace("Tuesdays", "Fridays"), DEPLOY):
        (notes / "deploy.md").write_text(text)
        mem.sources.sync(notes)
    assert (len(found(mem, "Tuesdays")), found(mem, "Fridays")) == (1, [])


@pytest.mark.parametrize("is_another_file", [False, True])
def test_a_renamed_note_is_cited_by_its_new_name_and_not_embedded_again(db, notes, is_another_file):
    embedded = []
    with stet.open(db, embedder=lambda texts: embedded.extend(texts) or [[1, len(text)] for text in texts]) as mem:
        mem.sources.sync(notes)
        embedded.clear()
        if is_another_file:  # as git and file syncing do it
            (notes / "release.md").write_text(DEPLOY)
            (notes / "deploy.md").unlink()
        else:
            (notes / "deploy.md").rename(notes / "release.md")
        mem.sources.sync(notes)
        assert embedded == []
        assert found(mem, "Tuesdays") == [("## When\n\nOn Tuesdays.", "release.md", (3, 5))]


def test_a_renamed_note_keeps_its_history_its_pins_and_its_corrections(mem, notes):
    mem.sources.sync(notes)
    (notes / "deploy.md").write_text(DEPLOY.replace("previous", "last good"))
    mem.sources.sync(notes)
    mem.review.pin(mem.recall("image", mode="keyword")[0].id)
    mem.review.correct(mem.recall("Tuesdays", mode="keyword")[0].id, "We release whenever the tests pass")
    (notes / "deploy.md").rename(notes / "release.md")
    assert did(mem.sources.sync(notes)) == (1, 2, 2)
    hits = {hit.lines: hit for hit in mem.recall("deploying", mode="keyword") if hit.form == "passage"}
    assert (hits[3, 5].status, hits[7, 9].pinned) == ("outdated", True)
    assert "previous" in mem.history(hits[7, 9].id)[0].text


def test_a_moved_folder_is_not_recalled_twice(mem, notes):
    mem.sources.sync(notes)
    mem.sources.sync(notes.rename(notes.with_name("wiki")))
    assert [Path(hit.source).parent.name for hit in mem.recall("Invoices", mode="keyword")] == ["wiki"]


@pytest.mark.parametrize("projects", [(None, "apollo"), ("apollo", None, "apollo")])
def test_notes_synced_globally_and_in_a_project_are_recalled_once_and_fresh(db, mem, notes, projects):
    for project in projects:
        with stet.open(db, project=project) as scoped:
            scoped.sources.sync(notes)
    assert len(found(mem, "Tuesdays")) == 1
    (notes / "deploy.md").write_text(DEPLOY.replace("Tuesdays", "Fridays"))
    (notes / "money.txt").unlink()
    mem.sources.sync(notes)
    assert (found(mem, "Tuesdays"), found(mem, "Invoices"), len(found(mem, "Fridays"))) == ([], [], 1)
    assert did(mem.sources.sync(notes)) == (0, 0, 0)


def test_deleting_every_note_leaves_none_and_spares_a_folder_of_a_like_name(mem, notes):
    mem.sources.sync(shutil.copytree(notes, notes.with_name("notes-old")))
    mem.sources.sync(notes)
    for file in notes.iterdir():
        file.unlink()
    assert did(mem.sources.sync(notes)) == (0, 0, 3)
    assert {Path(hit.source).parent.name for hit in mem.recall("invoices")} == {"notes-old"}


def test_a_missing_folder_is_refused_and_removes_nothing(mem, notes):
    mem.sources.sync(notes)
    shutil.rmtree(notes)
    with pytest.raises(stet.InvalidInputError, match="Check the path"):
        mem.sources.sync(notes)
    assert found(mem, "Tuesdays")


def test_a_note_that_cannot_be_read_is_named_and_the_rest_are_stored(mem, notes):
    (notes / "photo.md").write_bytes(bytes(range(256)) * 20)
    with (notes / "huge.txt").open("wb") as huge:
        huge.truncate(checks.LARGEST_NOTE + 1)
    synced = mem.sources.sync(notes)
    assert "binary" in synced.skipped[str(notes / "photo.md")]
    assert "Split it" in synced.skipped[str(notes / "huge.txt")]
    assert synced.added == 3


def test_hidden_and_generated_files_are_left_out(mem, notes):
    for name in (".git/a.md", "node_modules/b.md", ".c.md", "d.py", "deep/er/E.MD"):
        (notes / name).parent.mkdir(parents=True, exist_ok=True)
        (notes / name).write_text("A walrus")
    mem.sources.sync(notes)
    assert found(mem, "walrus") == [("A walrus", "E.MD", (1, 1))]


def test_untidy_notes_are_searchable_and_never_written_to(mem, notes):
    files = {
        "yaml.md": b"---\ntags: [a\n---\nA walrus",
        "windows.md": b"\xef\xbb\xbf# T\r\n\r\nA walrus\r\n",
        "notepad.txt": "A walrus".encode("utf-16"),
        "empty.md": b"",
    }
    for name, content in files.items():
        (notes / name).write_bytes(content)
    assert mem.sources.sync(notes).skipped == {}
    assert {name for _, name, _ in found(mem, "walrus")} == files.keys() - {"empty.md"}
    assert {name: (notes / name).read_bytes() for name in files} == files


def test_nothing_is_synced_into_a_project_that_is_off(mem, notes):
    mem.remember("Anything")
    mem.projects.switch(enabled=False)
    assert did(mem.sources.sync(notes)) == (0, 0, 0)
