"""The main job, through the library: store, recall verbatim, correct."""

import subprocess
import sys
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import stet

OTHERS = ["Lunch is at noon", "The office plants need water", "Parking costs four euros"]


def texts(records):
    return [record.text for record in records]


@pytest.fixture
def words(db):
    """A store with no embedder, in which only a word can find a text."""
    with stet.open(db, embedder="none") as opened:
        yield opened


def test_a_hit_is_the_stored_text_with_where_and_when(mem):
    text, when = "  Invoices are archived\tevery quarter. ✅\r\n", datetime(2024, 5, 8, 9, tzinfo=UTC)
    mem.add({"text": other} for other in OTHERS)
    write = mem.remember(text, at=when, source="handbook")
    hits = mem.recall("how often do we put bills into storage?")
    assert (hits[0].text, hits[0].id, hits[0].at, hits[0].source) == (text, write.id, when, "handbook")
    assert (write.outcome, write.degraded, hits[0].status, hits.degraded) == ("stored", None, "current", None)


def test_a_turn_keeps_its_speaker_and_ref(mem):
    turns = [{"text": "I adopted a greyhound", "speaker": "Ana", "ref": "t1"}, {"text": "Lovely!", "role": "assistant"}]
    assert [write.outcome for write in mem.add(turns, conversation="c1")] == ["stored", "stored"]
    hit = mem.recall("what dog does Ana have?")[0]
    assert (hit.ref, hit.speaker, hit.role, hit.conversation) == ("t1", "Ana", "user", "c1")


def test_a_key_corrects_however_it_is_spelled(mem):
    old = mem.remember("The staging database is db-3", key="staging-db")
    new = mem.remember("The staging database is db-7", key="Staging_DB")
    assert (new.outcome, new.related) == ("replaced", (old.id,))
    assert texts(mem.recall("staging database db-3")) == ["The staging database is db-7"]
    assert [(r.id, r.status) for r in mem.history("staging db")] == [(old.id, "superseded"), (new.id, "current")]


def test_a_duplicate_is_stored_once(mem):
    first, again = (mem.remember("CI runs on Buildkite", key="ci") for _ in range(2))
    assert (again.outcome, again.id, len(mem.history("ci"))) == ("duplicate", first.id, 1)


def test_an_old_value_comes_back_only_when_it_is_reaffirmed(mem):
    mem.remember("CI runs on Jenkins", key="ci")
    mem.remember("CI runs on Buildkite", key="ci")
    assert mem.remember("CI runs on Jenkins", key="ci").outcome == "echo"
    assert mem.recall("what does CI run on?")[0].text == "CI runs on Buildkite"
    assert mem.remember("CI runs on Jenkins", key="ci", reaffirm=True).outcome == "replaced"
    assert mem.recall("what does CI run on?")[0].text == "CI runs on Jenkins"


def test_a_revert_is_safe_to_retry(mem):
    for port in (80, 8080, 9090):
        mem.remember(f"The port is {port}", key="port")
    assert mem.revert("port").id == mem.revert("port").id
    assert texts(mem.recall("port")) == ["The port is 8080"]


def test_a_project_sees_itself_and_the_global_scope(db, mem):
    for project in (None, "zeus"):
        with stet.open(db, project=project) as other:
            other.remember(f"A note of {project}")
    mem.remember("A note of apollo")
    assert sorted(texts(mem.recall("note"))) == ["A note of None", "A note of apollo"]
    assert mem.for_tenant("acme").recall("note") == []


def test_threads_share_one_memory(mem):
    def write_and_find(number):
        write = mem.add([{"text": f"Parcel zq{number}x has left"}])[0]
        return write.id in [hit.id for hit in mem.recall(f"zq{number}x", limit=40)]

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(write_and_find, range(24)))


@pytest.mark.parametrize(
    ("stored", "queries"),
    [
        ("We were deploying all night", ["deploy", "DEPLOYED"]),
        ("Réunion à Genève", ["geneve", "RÉUNION", unicodedata.normalize("NFD", "Genève")]),
        (unicodedata.normalize("NFD", "Đà Nẵng"), ["Nẵng", "nang"]),
        ("部署前先备份数据库", ["备份", "数据库"]),
        ("東京で会議があります", ["会議", "東京"]),
        ("สำรองข้อมูลก่อนติดตั้ง", ["ข้อมูล"]),
        ("Call getUserById first", ["getUserById", "getuserbyid", "user", "get_user_by_id"]),
        ("See parse_invoice_v2", ["parse_invoice_v2", "invoice", "v2"]),
        ("Drain node-07", ["node-07", "node", "07"]),
        ("Frozen since 2025-11-02", ["2025-11-02", "2025"]),
        ("Prefer std::vector", ["std::vector", "vector"]),
        ("Written in C++", ["C++", "c++"]),
        ("The flag is a.b.c", ["a.b.c"]),
        ("NOT", ["NOT"]),
    ],
)
def test_a_word_is_found_however_it_is_written(words, stored, queries):
    words.add({"text": text} for text in [*OTHERS, stored])
    assert [texts(words.recall(query))[:1] for query in queries] == [[stored]] * len(queries)


@pytest.mark.parametrize(
    "kin",
    [["C", "C++", "C#"], ["node-07", "node-08", "node-070"], ["2025-11-02", "2025-02-11"], ["काम", "कम", "कौम"]],
)
@pytest.mark.parametrize("mode", ["keyword", "hybrid"])
def test_a_literal_comes_before_its_look_alikes(mem, kin, mode):
    for literal in kin:
        mem.add([{"text": f"The ticket mentions {literal} twice"}])
    assert [mem.recall(literal, mode=mode)[0].text.split()[3] for literal in kin] == kin


SYNTAX = [*"\"'*()[]{}^:-+\\%_\0 ", "\ud800", "NOT", "NEAR", "a", "备", "\u0301", "last week", "31 February", "9999"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.sampled_from(SYNTAX) | st.text(max_size=3), max_size=6).map("".join))
def test_no_query_is_a_syntax_error(mem, query):
    mem.remember("It is NOT a problem")
    for mode in ("hybrid", "keyword", "vector"):
        assert texts(mem.recall(query, mode=mode)) in ([], ["It is NOT a problem"])
    assert isinstance(mem.context(query), str)


@pytest.mark.parametrize(
    "filler",
    [
        "The garden path winds past the old pond. " * 375,
        "9f86d081 884c7d65 9a2feaa0 " * 300,
        "花园小路经过池塘。" * 300,
    ],
    ids=["prose", "hex", "chinese"],
)
def test_the_tail_of_a_long_text_is_found_by_meaning_and_shown(mem, filler):
    tail, query = "Invoices are archived quarterly.", "how often do we put bills into storage"
    mem.add({"text": other} for other in OTHERS)
    mem.remember(f"{filler}\n{tail}")
    hit = mem.recall(query, mode="vector")[0]
    assert hit.text == f"{filler}\n{tail}"
    assert tail in hit.text[slice(*hit.span)]
    assert tail in mem.context(query, mode="vector", budget=400)


def test_a_recall_imports_neither_the_guard_nor_the_masking(db, mem):
    mem.remember("Deploys go out at noon")
    script = f"import stet, sys; assert stet.open({str(db)!r}, project='apollo').recall('deploy'); print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"tree_sitter", "stet.rules.guard", "stet.text.secrets"} & set(loaded)


def test_importing_stet_loads_nothing_heavy():
    script = "import stet, sys; print(*sorted({'numpy', 'apsw', 'onnxruntime', 'typer'} & sys.modules.keys()))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == ""
