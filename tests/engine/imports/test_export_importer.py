"""An export imports back whole, and into a store with a life of its own it undoes nothing."""

import io
import json
import subprocess
from datetime import UTC, datetime, timedelta

import pytest

import stet
from stet.model.reasons import Skip

MARCH = datetime(2025, 3, 1, tzinfo=UTC)
TURNS = [{"text": "CI runs on Jenkins", "ref": "t1", "at": MARCH}, {"text": "My locker code is 4821", "ref": "t2"}]
ODD = 'Đà Nẵng → 東京 ✅\r\n\t"quoted" \\ \u2028 \x85 <b>'


@pytest.fixture
def other(tmp_path):
    with stet.open(tmp_path / "other" / "memory.db", project="apollo") as opened:
        yield opened


@pytest.fixture
def exported(tmp_path):
    def export(mem):
        with (file := tmp_path / f"{len(list(tmp_path.iterdir()))}.jsonl").open("w", encoding="utf-8") as out:
            mem.upkeep.export(out)
        return file

    return export


def current(mem, query):
    return [hit.text for hit in mem.recall(query, mode="keyword") if hit.status == "current"]


def test_an_export_imports_back_whole(mem, db, other, exported, tmp_path):
    (note := tmp_path / "notes.md").write_text("# Desk\n\nIt is by the window.\n")
    mem.sources.sync(note)
    note.write_text("# Desk\n\nIt is by the door.\n")
    mem.sources.sync(note)
    mem.add([*TURNS, {"text": ODD, "role": "tool", "speaker": "Bo"}], conversation="c1")
    first = mem.remember("CI runs on Jenkins", key="ci", at=MARCH, tags=["build"], subjects=["ana"], meta={"n": [1]})
    before_the_correction = datetime.now(UTC)
    mem.remember("CI runs on Buildkite", key="ci", at=MARCH + timedelta(days=90))
    mem.remember("The desk is by the door", source=str(note), derived_from=[first.id], expires_in=timedelta(days=9))
    mem.remember("Always indent with tabs", key="indent", kind="convention", pinned=True)
    assert mem.for_agent().remember("Indent with spaces", key="indent").outcome == "conflict"
    for text in ("The port is 80", "The port is 8080"):
        mem.remember(text, key="port", binding={"branch": "main"})
    mem.revert("port")
    mem.guard.forbid("git push --force*")
    subprocess.run(["git", "init", "-q", tmp_path / "zeus"], check=True)
    for project in (None, tmp_path / "zeus"):
        with stet.open(db, project=project) as elsewhere:
            elsewhere.remember(f"This was said in {project}")
    with stet.open(db, project="diary") as private:
        private.projects.switch(enabled=False)
    mem.for_tenant("acme").remember("Not this tenant's")

    done = other.sources.load(file := exported(mem))

    assert exported(other).read_text("utf-8").splitlines() == file.read_text("utf-8").splitlines()
    assert "Not this" not in file.read_text("utf-8")
    assert other.projects.list() == mem.projects.list()
    assert stet.plain(other.history("port")) == stet.plain(mem.history("port"))
    for times in ({}, {"as_of": MARCH + timedelta(days=1)}, {"known_at": before_the_correction}):
        theirs, ours = ({(hit.id, hit.status) for hit in m.recall("CI runs on", **times)} for m in (other, mem))
        assert theirs == ours
    assert first.id in {id for id, _ in theirs}
    assert other.guard.check("git push --force").decision == "deny"
    assert other.audit.verify().ok
    head = other.audit.head()
    again = other.sources.load(file)
    assert (again.stored, again.known, other.audit.head()) == (0, done.stored, head)
    assert {write.outcome for write in other.add(TURNS, conversation="c1")} == {"duplicate"}
    assert other.sources.sync(note).added == 0


def test_history_survives_the_batches_of_a_long_export(db, exported, tmp_path):
    with stet.open(db, embedder="none") as mem, stet.open(tmp_path / "new.db", embedder="none") as other:
        mem.remember("The port is 80", key="port")
        mem.add([{"text": f"Turn {n}", "at": MARCH} for n in range(600)], conversation="c1")
        mem.remember("The port is 8080", key="port")
        file = exported(mem)
        assert other.sources.load(file, dry_run=True).stored == 602
        assert not other.audit.entries()
        other.sources.load(file)
        assert exported(other).read_text() == file.read_text()


@pytest.mark.parametrize("status", ["current", "outdated"])
def test_an_approval_never_arrives_live(mem, other, exported, status):
    mem.guard.approve("delete bucket logs")
    file = exported(mem)
    file.write_text(file.read_text().replace('"current"', f'"{status}"'))
    other.sources.load(file)
    assert other.guard.check("delete bucket logs").decision == "ask"
    assert '"superseded"' in exported(other).read_text()


def test_what_was_erased_is_neither_exported_nor_brought_back(mem, other, exported, tmp_path):
    (note := tmp_path / "notes.md").write_text("The safe opens with 4821\n")
    for store in (mem, other):
        store.add(TURNS, conversation="c1")
        store.sources.sync(note)
    mem.remember("The bicycle lock is 4821")
    files = [exported(mem), exported(other)]
    mem.erasure.apply(mem.erasure.plan(containing="4821"))
    assert [mem.sources.load(file).stored for file in files] == [0, 0]
    assert " 4821" not in exported(mem).read_text()
    mem.erasure.apply(mem.erasure.plan(project="apollo"))
    mem.sources.load(files[0])
    assert "apollo" not in exported(mem).read_text()


def test_a_newer_export_carries_its_corrections_and_an_older_one_undoes_none(mem, other, exported):
    mem.remember("The staging database is db-3.internal")
    other.sources.load(older := exported(mem))
    assert mem.remember("We moved the staging database to db-7").outcome == "replaced"
    for file in (exported(mem), older):
        other.sources.load(file)
        assert current(other, "staging") == ["We moved the staging database to db-7"]
    assert other.audit.verify().ok


def test_another_stores_old_value_does_not_displace_a_correction(mem, other, exported):
    other.remember("The region is Oslo", key="region", at=MARCH)
    other.remember("The staging database is db-3.internal")
    mem.remember("The region is Porto", key="region")
    mem.remember("The staging database is db-3.internal")
    mem.remember("We moved the staging database to db-7")
    mem.sources.load(exported(other))
    assert current(mem, "region") == ["The region is Porto"]
    assert current(mem, "staging") == ["We moved the staging database to db-7"]


@pytest.mark.parametrize(
    ("spoil", "stored", "said"),
    [
        (lambda lines: lines[1:], 2, "line 1: What comes before this is missing"),
        (lambda lines: lines[:-1], 2, "cut short"),
        (lambda lines: [*lines[:3], *lines], 2, "line 4: The export is cut short"),
        (lambda lines: [*lines[:3], lines[3][:40]], 1, "line 4: The file ends within a record"),
        (lambda lines: [*lines[:2], "[1]", *lines[2:]], 2, "line 3"),
        (lambda lines: [*lines[:2], lines[2].replace('"text"', '"txt"'), *lines[3:]], 1, "line 3: The text is missing"),
        (lambda lines: [*lines[:2], lines[2].replace('"id": "', '"id": "my pin '), *lines[3:]], 1, "not an id"),
        (lambda lines: [*lines[:2], lines[2].replace("false", '"false"'), *lines[3:]], 1, "true or false"),
    ],
)
def test_a_bad_line_is_reported_and_the_rest_is_stored(mem, other, exported, spoil, stored, said):
    mem.add(TURNS)
    file = exported(mem)
    file.write_text("\n".join(spoil(file.read_text().splitlines())))
    done = other.sources.load(file)
    assert (done.stored, done.skipped[Skip.INCOMPLETE]) == (stored, 1)
    assert done.problems[0].startswith(str(file)) and said in done.problems[0]


@pytest.mark.parametrize("has_the_old_value", [False, True])
def test_no_lost_line_revives_a_value_and_a_whole_copy_completes_the_import(db, exported, tmp_path, has_the_old_value):
    with stet.open(db, embedder="none") as mem:
        mem.remember("The staging database is db-3.internal")
        older, new = exported(mem), mem.remember("We moved the staging database to db-7")
        lines = (whole := exported(mem)).read_text().splitlines()
        damaged = [[*lines[:n], lines[n][:12], *lines[n + 1 :]] for n in range(len(lines))]
        damaged += [lines[:n] for n in range(2, len(lines))]
        damaged += [[line.replace('"superseded"', '"current"', 1) for line in lines]]
        damaged += [['"current"'.join(line.rsplit('"superseded"', 1)) for line in lines]]
        for number, spoiled in enumerate(damaged):
            other = mem.for_tenant(f"t{number}")
            if has_the_old_value:
                other.sources.load(older)
            (file := tmp_path / "damaged.jsonl").write_text("\n".join(spoiled))
            assert Skip.INCOMPLETE in other.sources.load(file).skipped
            assert not any("db-3" in text for text in current(other, "staging"))
            other.sources.load(whole)
            assert [(v.id, v.status) for v in other.history(new.id)] == [(v.id, v.status) for v in mem.history(new.id)]
            assert other.audit.verify().ok


def test_the_command_fails_on_an_export_that_is_not_whole(mem, cli, exported):
    mem.add(TURNS)
    (file := exported(mem)).write_text("\n".join(file.read_text().splitlines()[:-2]))
    done = cli("--tenant", "other", "import", str(file), status=1)
    assert "Stored 1" in done.stdout and "cut short" in done.stderr


@pytest.mark.parametrize(("text", "said"), [("", "empty"), ('{"format": "stet", "version": 3}', "version 3")])
def test_an_export_that_is_empty_or_of_a_newer_stet_is_refused(mem, tmp_path, text, said):
    (file := tmp_path / "export.jsonl").write_text(text)
    with pytest.raises(stet.InvalidInputError, match=said):
        mem.sources.load(file, format="stet")


@pytest.mark.parametrize("version", ["2.0", '"2"'])
def test_a_version_that_another_program_has_respelled_is_not_taken_for_a_newer_one(mem, other, exported, version):
    id = mem.remember(ODD).id
    header, rest = (file := exported(mem)).read_text("utf-8").split("\n", 1)
    file.write_text(f"{header.replace('2', version)}\n{rest}", "utf-8")
    other.sources.load(file)
    assert other.review.read(id).memory.text == ODD


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "utf-16-le"])
def test_an_export_that_windows_has_saved_again_still_imports(mem, other, exported, encoding):
    id = mem.remember(ODD).id
    file = exported(mem)
    lines = [json.dumps(json.loads(line), sort_keys=True) for line in file.read_text("utf-8").splitlines()]
    file.write_bytes("\r\n\r\n".join(lines * 2).encode(encoding))
    assert other.sources.load(file).stored == 1
    assert other.history(id)[0].text == ODD


def test_markdown_shows_each_text_as_text_with_its_standing(mem):
    mem.remember("The port is 80", key="port")
    mem.remember("The port is 8080\n# not a heading <script>", key="port")
    mem.upkeep.export(out := io.StringIO(), format="markdown")
    lines = out.getvalue().splitlines()
    assert [line for line in lines if line.startswith("#")] == ["# Memories", "## `apollo`"]
    assert "superseded" in lines[lines.index("    The port is 80") - 2]
    assert "    # not a heading <script>" in lines


def test_an_agent_neither_exports_nor_imports(mem, exported):
    with pytest.raises(stet.NotPermittedError):
        mem.for_agent().sources.load(exported(mem))
    with pytest.raises(stet.NotPermittedError):
        exported(mem.for_agent())
