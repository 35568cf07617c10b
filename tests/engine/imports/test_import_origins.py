"""An import keeps who said a thing, when, and whom it is about, and counts what it leaves out."""

import base64
import json
import zipfile
from datetime import UTC, datetime

import pytest

import stet
from stet.engine.capture import noticing

PICTURE = base64.b64encode(bytes(range(256)) * 40).decode()


@pytest.fixture
def plain(db):
    with stet.open(db, embedder="none") as mem:
        yield mem


@pytest.fixture
def saved(tmp_path):
    def save(name, content):
        (path := tmp_path.resolve() / "in" / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_text(content if isinstance(content, str) else "".join(f"{json.dumps(row)}\n" for row in content))
        return path

    return save


def stored(mem):
    return sorted(mem.review.browse(limit=100).memories, key=lambda hit: (hit.at, hit.text))


@pytest.mark.parametrize("field", ["user_id", "person", "title", "agent_id", "author"])
def test_the_same_words_of_two_people_headings_or_agents_are_two_memories(plain, saved, field):
    for name in ("Mira", "Tom"):
        path = saved(f"{name}.jsonl", [{"text": "Keeps bees", field: name}])
        assert (plain.sources.load(path).stored, plain.sources.load(path).stored) == (1, 0)
    context = str(plain.context("who keeps bees?"))
    assert "Mira" in context and "Tom" in context


def test_claudes_memory_files_keep_their_person_and_date(plain, saved):
    files = [
        {
            "path": f"/people/{name}.md",
            "updated_at": "2026-02-03T04:05:06Z",
            "content": "---\ntags: a\n---\n- Keeps bees",
        }
        for name in ("mira", "tom")
    ]
    plain.sources.load(saved("memories.json", [{"memory_files": files}]))
    found = {(hit.text, hit.subjects, hit.at.day) for hit in stored(plain)}
    assert found == {("Keeps bees", ("mira",), 3), ("Keeps bees", ("tom",), 3)}


def test_a_notes_own_date_beats_its_files_time(plain, saved):
    notes = {
        "2024-03-05.md": "---\nmodified: 2025-01-01\n---\n",
        "2024_03_05 standup.md": "",
        "202403051130 idea.md": "",
        "March 5th, 2024.md": "",
        "05.03.2024.txt": "",
        "2024/03/05.md": "",
        "decision.md": "# Bees\n\n**Date:** 2024-03-05\n\n",
        "2020-01-01.md": "---\ndate: 2024-03-05\n---\n",
    }
    undated = ["03-05-2024.md", "2099-01-01.md", "ticket 202403059.md"]
    for number, (name, opening) in enumerate([*notes.items(), *((name, "") for name in undated)]):
        saved(name, f"{opening}Hive number {number} was moved to the orchard.")
    plain.sources.load(saved("empty.md", "").parent)
    days = [f"{hit.at.astimezone():%F}" for hit in stored(plain)]
    assert days == ["2024-03-05"] * len(notes) + [f"{datetime.now():%F}"] * len(undated)


@pytest.mark.parametrize("field", ["valid_from", "date"])
def test_what_holds_only_from_a_future_date_says_so_and_ends_nothing(plain, saved, field):
    rows = [
        {"text": "The rent is 900", "key": "rent", field: "2025-01-01"},
        {"text": "The rent is now 950", "key": "rent", field: "2090-01-01"},
    ]
    assert plain.sources.load(saved("rent.jsonl", rows)).retired == 0
    found = {hit.text: (hit.status, hit.heading, hit.provenance) for hit in plain.recall("rent")}
    assert found == {
        "The rent is 900": ("current", None, "observation"),
        "The rent is now 950": ("current", "From 2090-01-01", "plan"),
    }
    assert plain.sources.load(saved("rent.jsonl", rows)).stored == 0
    context = str(plain.context("what is the rent?"))
    assert context.count("does not hold yet") == 1 and "see the later" not in context


@pytest.mark.parametrize("is_packed", [False, True])
def test_pictures_backups_and_trash_are_left_out_and_counted(plain, saved, tmp_path, is_packed):
    wrapped = "\n".join(PICTURE[start : start + 76] for start in range(0, len(PICTURE), 76))
    note = f'Valve ![a](data:image/png;base64,{PICTURE}) here\n<img src="data:image/jpeg;base64,{wrapped}">\nEnd'
    vault = saved("boiler.md", note).parent
    for name in ("logseq/bak/pages/a.md", ".trash/b.md", ".obsidian/c.md"):
        saved(name, "An old copy")
    with zipfile.ZipFile(tmp_path / "vault.zip", "w") as archive:
        for file in vault.rglob("*.md"):
            archive.write(file, file.relative_to(vault))
    done = plain.sources.load(tmp_path / "vault.zip" if is_packed else vault)
    assert " ".join(" ".join(hit.text for hit in stored(plain)).split()) == (
        'Valve ![a]([inline data left out]) here <img src="[inline data left out] "> End'
    )
    assert done.skipped == {
        "backups and trash": 2,
        "pictures and attached files": 2,
        "hidden or generated files and folders": 1,
    }


def test_a_fence_and_a_total_are_no_rows_of_a_table(plain, saved):
    table = (
        "Here it is:\n```csv\ntext,hours\nMended the gate,2\nTotal eclipse watched,1\nTotal,3\n```\nAnything else?\n"
    )
    done = plain.sources.load(saved("a.csv", table))
    assert {hit.text for hit in stored(plain)} == {"Mended the gate", "Total eclipse watched"}
    assert done.skipped == {"lines around a table": 4, "rows of totals": 1}


def rollout(ids, at, *prompts):
    parents = [*ids[1:], None]
    rows = [("session_meta", {"id": id, "forked_from_id": parent}, at) for id, parent in zip(ids, parents, strict=True)]
    rows += [("event_msg", {"type": "user_message", "message": text}, when) for text, when in prompts]
    return [{"timestamp": f"2026-{when}:00Z", "type": sort, "payload": payload} for sort, payload, when in rows]


@pytest.fixture
def rollouts(saved):
    march, june, july = "03-01T10:00", "06-01T10:00", "07-01T10:00"
    first, second = "Use the blue queue", "Add a retry"
    return {
        "A": saved("3.jsonl", rollout("A", march, (first, march))),
        "B": saved("2.jsonl", rollout("BA", june, (first, june), (second, "06-01T10:01"))),
        "C": saved("1.jsonl", rollout("CBA", july, (first, july), (second, july), (second, "07-01T10:01"))),
    }


@pytest.mark.parametrize("order", ["ABC", "CBA", "BCA", "together"])
def test_a_fork_stores_its_parents_turns_once(plain, rollouts, order):
    for path in [rollouts["A"].parent] if order == "together" else [rollouts[id] for id in order]:
        plain.sources.load(path)
    assert plain.sources.load(rollouts["A"].parent).stored == 0
    assert sorted(hit.text for hit in stored(plain)) == ["Add a retry", "Add a retry", "Use the blue queue"]
    if order in ("ABC", "together"):
        assert [(hit.conversation, hit.at.month) for hit in stored(plain)] == [("A", 3), ("B", 6), ("C", 7)]


def test_a_fork_does_not_bring_back_an_erased_turn(plain, rollouts):
    plain.sources.load(rollouts["A"])
    plain.erasure.apply(plain.erasure.plan(ids=[stored(plain)[0].id]))
    plain.sources.load(rollouts["B"])
    assert [hit.text for hit in stored(plain)] == ["Add a retry"]


def test_a_forks_own_turn_is_told_by_its_id_however_soon_it_comes(plain, saved):
    def timed(second):
        digits = f"{int(datetime(2026, 6, 1, 10, 0, second, tzinfo=UTC).timestamp() * 1000):012x}"
        return f"{digits[:8]}-{digits[8:]}-7000-8000-000000000000"

    rows = rollout([timed(30), timed(0)], "06-01T10:00")
    for second, text in ((1, "Copied"), (31, "Typed")):
        payload = {"type": "item_completed", "turn_id": timed(second), "item": {"type": "UserMessage", "content": text}}
        rows.append({**rows[0], "type": "event_msg", "payload": payload})
    plain.sources.load(saved("fork.jsonl", rows))
    assert {hit.text: hit.conversation for hit in stored(plain)} == {"Copied": timed(0), "Typed": timed(30)}


def test_an_import_that_was_killed_before_noticing_notices_when_run_again(db, saved, monkeypatch):
    def kill(*_):
        raise KeyboardInterrupt

    path = saved("a.jsonl", [{"role": "user", "text": "From now on, always run the linter before you commit."}])
    with stet.open(db) as mem:
        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(noticing, "_judge", kill)
            mem.sources.load(path)
        done = mem.sources.load(path)
        assert (done.stored, done.noticed, mem.sources.load(path).noticed) == (0, 1, 0)
