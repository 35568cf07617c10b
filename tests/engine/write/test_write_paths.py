"""Every way into the store, crossed with every promise that a write must keep."""

import json

import pytest

import stet

pytestmark = pytest.mark.usefixtures("no_model")
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3
STALE = "Staging still runs on db-3.internal, as usual"


def remember(mem, texts, folder):
    for text in texts:
        mem.remember(text)


def add(mem, texts, folder):
    mem.add([{"text": text, "ref": f"t{n}"} for n, text in enumerate(texts)], conversation="standup")


def shelf(mem, texts, folder):
    items = [{"key": f"chat/{n}", "value": n, "turn": {"text": text}} for n, text in enumerate(texts)]
    mem.shelf.put(items)


def correct(mem, texts, folder):
    for n, text in enumerate(texts):
        mem.review.correct(mem.remember(f"Draft number {n}", key=f"draft-{n}").id or "draft", text)


def notes(mem, texts, folder):
    for n, text in enumerate(texts):
        (folder / f"{n}.md").write_text(text)
    mem.sources.sync(folder)


def rules(mem, texts, folder):
    (folder / "AGENTS.md").write_text("".join(f"- {text}\n" for text in texts))
    mem.sources.load(folder / "AGENTS.md", here=True)


def statements(mem, texts, folder, **fields):
    (folder / "a.jsonl").write_text("".join(json.dumps({"text": text, **fields}) + "\n" for text in texts))
    mem.sources.load(folder / "a.jsonl")


def turns(mem, texts, folder):
    statements(mem, texts, folder, role="user", conversation="standup")


def exported(write):
    """Return the path that goes through another store's export, which is made anew each time."""

    def load(mem, texts, folder):
        with stet.open(folder / f"{len(list(folder.glob('*.db')))}.db", project="apollo") as other:
            write(other, [text.replace(TOKEN, "TOKEN") for text in texts], folder)
            with (folder / "export.jsonl").open("w") as out:
                other.upkeep.export(out)
        (folder / "export.jsonl").write_text((folder / "export.jsonl").read_text().replace("TOKEN", TOKEN))
        mem.sources.load(folder / "export.jsonl")

    load.__name__ = f"exported_{write.__name__}"
    return load


exported_statements, exported_turns, exported_notes = map(exported, (remember, add, notes))
PATHS = [remember, add, shelf, correct, notes, rules, statements, turns]
PATHS += [exported_statements, exported_turns, exported_notes]


def paths(*left_out):
    return pytest.mark.parametrize("write", [path for path in PATHS if path not in left_out], ids=lambda f: f.__name__)


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "in").mkdir()
    return tmp_path / "in"


def held(mem):
    return mem.review.browse(limit=1000).memories


@paths(correct)  # a person who corrects a memory by hand means the value
def test_a_corrected_value_does_not_become_current_again(mem, folder, write):
    mem.remember("The staging database is db-3.internal", key="staging-db")
    mem.remember("The staging database is db-7.internal", key="staging-db")
    write(mem, ["The staging database is still db-3.internal"], folder)
    assert [hit.text for hit in held(mem) if hit.status == "current" and hit.form != "item"] == [
        "The staging database is db-7.internal"
    ]


@paths(notes, exported_notes, correct)  # the cap spares passages and corrections
def test_the_cap_holds(mem, folder, write):
    mem.upkeep.policy(max_records=5)
    write(mem, [f"Walrus{n} swam past buoy{n}" for n in range(20)], folder)
    assert 0 < len([hit for hit in held(mem) if "Walrus" in hit.text]) <= 5


@paths()
def test_nothing_is_stored_in_a_project_that_is_off(mem, folder, write):
    mem.remember("The office is in Porto")
    mem.projects.switch("apollo", enabled=False)
    try:
        write(mem, ["A walrus sleeps"], folder)
    except (stet.NotPermittedError, stet.NotFoundError):
        assert write in (shelf, correct)
    mem.projects.switch("apollo", enabled=True)
    assert [hit.text for hit in held(mem)] == ["The office is in Porto"]


@paths()
def test_a_credential_is_masked(mem, folder, write):
    write(mem, [f"The walrus deploys with {TOKEN} today"], folder)
    (text,) = [hit.text for hit in held(mem) if "walrus" in hit.text]
    assert TOKEN not in text


@paths(remember, correct, shelf, exported_statements)  # these say it anew, and have no source to be placed in
def test_what_was_erased_stays_out_and_blocks_nothing_else(mem, folder, write):
    texts = ["The desk is by the window", "The locker opens with 4821", "Lunch is served at noon on the roof"]
    write(mem, texts, folder)
    mem.erasure.apply(mem.erasure.plan(containing="4821"))
    write(mem, [*texts, "Parking is on level two, north"], folder)
    assert {hit.text for hit in held(mem)} == {texts[0], texts[2], "Parking is on level two, north"}


def test_an_export_does_not_bring_back_a_keys_corrected_value(mem, folder):
    mem.remember("The staging database is db-3.internal", key="staging-db")
    mem.remember("The staging database is db-7", key="staging-db")
    exported(lambda other, texts, _: other.remember(texts[0], key="staging-db"))(mem, [STALE], folder)
    assert [hit.text for hit in held(mem) if hit.status == "current"] == ["The staging database is db-7"]


@pytest.mark.parametrize("fate", ["deleted", "renamed", "edited", "kept"])
def test_a_synced_note_is_still_tied_to_its_file_after_an_export(mem, folder, fate):
    exported_notes(mem, ["A walrus sleeps"], folder)
    note, wanted = folder / "0.md", [("A walrus sleeps", "0.md")]
    if fate == "deleted":
        note.unlink()
        wanted = []
    elif fate == "renamed":
        note.rename(folder / "moved.md")
        wanted = [("A walrus sleeps", "moved.md")]
    elif fate == "edited":
        note.write_text("A walrus dives")
        wanted = [("A walrus dives", "0.md")]
    mem.sources.sync(folder)
    assert [(hit.text, hit.source) for hit in mem.recall("walrus")] == [(t, str(folder / name)) for t, name in wanted]


def test_an_export_comes_back_with_what_masking_or_inheritance_made_larger_than_a_caller_may_give(mem, tmp_path):
    for version in range(2):
        mem.remember(f"The port is 8{version}", key="port", tags=[f"tag{version}-{n}" for n in range(100)])
    mem.add([{"text": "short", "source": "postgres://ana:pw1@db " * 45}])
    with (tmp_path / "export.jsonl").open("w") as out:
        mem.upkeep.export(out)
    with stet.open(tmp_path / "other.db") as other:
        done = other.sources.load(tmp_path / "export.jsonl")
    assert (done.stored, done.problems) == (3, ())
