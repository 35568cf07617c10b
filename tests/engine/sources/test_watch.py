import json
import os
import queue
import shutil
import subprocess
import sys
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
import watchfiles

import stet
from tests.engine.write import test_drafting

NEVER, OFTEN = timedelta(hours=1), timedelta(milliseconds=50)


@pytest.fixture
def notes(tmp_path):
    (folder := tmp_path.resolve() / "notes").mkdir()
    (folder / "a.md").write_text("A walrus sleeps")
    return folder


@pytest.fixture
def scans():
    found = queue.Queue()
    found.tell = lambda _, result: found.put(result)
    found.next = lambda: found.get(timeout=60)
    return found


def held(mem):
    return sorted(hit.text for hit in mem.recall("walrus", mode="keyword", limit=50))


def sources(mem):
    return {Path(hit.source).name for hit in mem.recall("walrus", mode="keyword", limit=50)}


def test_events_are_followed_through_a_save_by_rename_and_the_last_notes_deletion(mem, notes, scans):
    with mem.sources.watch(notes, every=NEVER, on_scan=scans.tell):
        assert scans.next().added == 1
        (notes / "a.md.tmp").write_text("A walrus dives")
        (notes / "a.md.tmp").replace(notes / "a.md")
        assert (scans.next().added, held(mem)) == (1, ["A walrus dives"])
        (notes / "a.md").unlink()
        assert (scans.next().retired, held(mem)) == (1, [])


def test_a_credential_in_a_note_that_is_saved_meanwhile_is_masked(mem, db, notes, scans):
    with mem.sources.watch(notes, every=NEVER, on_scan=scans.tell):
        scans.next()
        (notes / "b.tmp").write_text(test_drafting.TEXT)
        (notes / "b.tmp").replace(notes / "b.md")
        assert set(scans.next().masked) == test_drafting.KINDS
    test_drafting.assert_clean(mem, db)


@pytest.mark.parametrize("trouble", [None, OSError("The system has no more watches")])
def test_without_events_the_periodic_scan_finds_an_edit(mem, notes, scans, monkeypatch, trouble):
    def silent(*_, stop_event, **__):
        if trouble:
            raise trouble
        while not stop_event.wait(0.01):
            yield set()

    monkeypatch.setattr(watchfiles, "watch", silent)
    assert mem.sources.last_scan() is None
    with mem.sources.watch([notes], every=OFTEN, on_scan=scans.tell):
        scans.next()
        edited = datetime.now(UTC)
        (notes / "a.tmp").write_text("A walrus dives")
        (notes / "a.tmp").replace(notes / "a.md")
        scans.next()
    assert held(mem) == ["A walrus dives"]
    assert mem.sources.last_scan(notes) == mem.sources.last_scan() > edited
    assert mem.sources.last_scan(notes.parent) is None


def test_a_folder_that_goes_away_warns_removes_nothing_and_is_followed_when_it_is_back(mem, notes, scans):
    with mem.sources.watch(notes, every=OFTEN, on_scan=scans.tell):
        scans.next()
        away = notes.rename(notes.with_name("away"))
        assert isinstance(scans.next(), stet.InvalidInputError)
        last_good = mem.sources.last_scan(notes)
        assert held(mem) == ["A walrus sleeps"]
        (away / "b.md").write_text("A walrus swims")
        shutil.move(away, notes)
        assert scans.next().added == 1
    assert mem.sources.last_scan(notes) > last_good


def test_a_folder_that_goes_away_during_a_scan_removes_nothing(mem, notes, monkeypatch):
    def leaving(name):
        notes.rename(notes.with_name("away"))
        return True

    mem.sources.sync(notes)
    monkeypatch.setattr("stet.ingest.notes.is_note", leaving)
    with pytest.raises(stet.InvalidInputError, match="cannot be read"):
        mem.sources.sync(notes)
    assert held(mem) == ["A walrus sleeps"]


def test_a_folder_that_cannot_be_read_is_followed_once_it_can(mem, notes, scans, monkeypatch):
    def mend(folder, result):
        closed.undo()
        scans.tell(folder, result)

    def scandir(path, real=os.scandir):
        if not os.access(path, os.R_OK):
            raise PermissionError(13, "Permission denied")
        return real(path)

    mem.sources.sync(notes)
    monkeypatch.setattr(os, "scandir", scandir)  # no mode keeps root out
    with monkeypatch.context() as closed:
        closed.setattr(os, "access", lambda *_, **__: False)
        with mem.sources.watch(notes, every=NEVER, on_scan=mend):
            assert "Permission denied" in str(scans.next())
            assert scans.next().files == 1
    assert held(mem) == ["A walrus sleeps"]


def test_events_still_come_through_a_link_and_after_the_folder_is_made_anew(mem, notes, scans):
    (link := notes.with_name("link")).symlink_to(notes)
    with mem.sources.watch(link, every=NEVER, on_scan=scans.tell):
        scans.next()
        shutil.rmtree(notes)
        notes.mkdir()
        for text in ("A walrus dives", "A walrus swims"):
            (notes / "a.md").write_text(text)
            while held(mem) != [text]:
                scans.next()


@pytest.mark.skipif(sys.platform != "linux", reason="other systems refuse such a name")
def test_events_still_come_after_one_for_a_name_that_is_no_utf8(mem, notes, scans):
    with mem.sources.watch(notes, every=NEVER, on_scan=scans.tell):
        scans.next()
        for name, text in (("caf\udce9.md", "A walrus dives"), ("b.md", "A walrus swims")):
            (notes / name).write_text(text)
            while text not in held(mem):
                scans.next()


def test_a_subfolder_that_cannot_be_read_removes_nothing(mem, notes, monkeypatch):
    def scandir(path, real=os.scandir):
        if str(path).endswith("inner"):  # no mode keeps root out
            raise PermissionError(13, "Permission denied")
        return real(path)

    (notes / "inner").mkdir()
    (notes / "a.md").rename(notes / "inner" / "a.md")
    mem.sources.sync(notes)
    monkeypatch.setattr(os, "scandir", scandir)
    (notes / "inner" / "a.md").unlink()
    assert mem.sources.sync(notes).skipped == {str(notes / "inner"): "Permission denied."}
    assert held(mem) == ["A walrus sleeps"]


def test_ignore_files_apply_from_the_repository_down_and_to_what_is_stored_already(mem, notes):
    subprocess.run(["git", "init", "-q", notes.parent], check=True)
    (notes.parent / ".gitignore").write_text("*.draft.md\nnotes/build/\n!\n")
    for name in ("x.draft.md", "build/b.md", "inner/kept.draft.md", "private/c.md"):
        (notes / name).parent.mkdir(exist_ok=True)
        (notes / name).write_text("A walrus")
    (notes / "inner" / ".gitignore").write_text("!kept.*\r\n")
    mem.sources.sync(notes)
    assert sources(mem) == {"a.md", "kept.draft.md", "c.md"}
    (notes / ".stetignore").write_text("/private\n")
    mem.sources.sync(notes)
    assert sources(mem) == {"a.md", "kept.draft.md"}
    assert mem.sources.sync(notes / "build").added == 1


@pytest.mark.parametrize(
    "settings",
    [
        "---\ndate: 2024-05-13\ntags: [zoo, sea life]\n---",
        "---\ntitle: a: [b\ncreated: 'May 13, 2024'\ntags:\n  - zoo\n  - \"sea life\"\n---",
        '+++\ndate = 2024-05-13\ntags = ["zoo", "sea life"]\n+++',
        "---\ndate: 13.05.2024  # a Monday\ntags: [zoo, sea life\n---",
    ],
)
def test_front_matter_gives_the_date_and_the_tags(mem, notes, settings):
    (notes / "a.md").write_text(f"{settings}\nA walrus sleeps")
    mem.sources.sync(notes)
    assert [(h.at, h.tags) for h in mem.recall("walrus")] == [(datetime(2024, 5, 13).astimezone(), ("zoo", "sea life"))]


def test_a_new_tag_reaches_every_passage_and_only_the_edited_one_is_embedded(db, notes):
    embedded, body = [], "# One\n\nA walrus sleeps.\n\n# Two\n\nA walrus swims.\n"
    with stet.open(db, embedder=lambda texts: embedded.extend(texts) or [[1, len(text)] for text in texts]) as mem:
        for tag in ("old", "new"):
            embedded.clear()
            (notes / "a.md").write_text(f"---\ntags: {tag}\n---\n{body}")
            mem.sources.sync(notes)
        assert not any("swims" in text for text in embedded)
        assert [hit.tags for hit in mem.recall("walrus", mode="keyword")] == [("new",)] * 2


def test_once_scans_the_configured_folders_into_the_global_scope_past_one_that_is_missing(
    mem, cli, notes, scratch_home
):
    (scratch_home / ".stet").mkdir()
    (scratch_home / ".stet" / "config.toml").write_text(f"watch = ['missing', '{notes}']")
    done = cli("watch", "--once", project=None, status=1)
    assert "1 passage added" in done.stdout
    assert "Nothing was removed" in done.stderr
    assert held(mem.for_project(None)) == ["A walrus sleeps"]
    assert datetime.fromisoformat(cli("status", "--json")["last_scan"]) == mem.sources.last_scan(notes)


def test_the_command_reports_each_change_until_it_is_stopped(db, notes):
    command = [sys.executable, "-m", "stet", "--db", db, "--json", "watch", notes]
    with subprocess.Popen(command, stdout=subprocess.PIPE, env=os.environ | {"STET_EMBEDDER": "none"}) as watcher:
        try:
            assert json.loads(watcher.stdout.readline())["added"] == 1
            (notes / "a.md").unlink()
            assert json.loads(watcher.stdout.readline())["retired"] == 1
        finally:
            watcher.terminate()
    assert watcher.returncode == 0
