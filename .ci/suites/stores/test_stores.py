"""Each tool writes with its own package. Only the embedders, which would call a model's API, are stand-ins."""

import json
import os
import subprocess
from datetime import UTC, datetime

import pytest

import stet

MARCH, JUNE = datetime(2025, 3, 1, tzinfo=UTC), datetime(2025, 6, 1, tzinfo=UTC)


class Embedder:
    dim = 4

    def embed(self, text, *_):
        return [1.0, len(text), 0.0, 1.0]


@pytest.fixture
def mem(tmp_path_factory):
    with stet.open(tmp_path_factory.mktemp("stet") / "memory.db", project="apollo") as opened:
        yield opened


def imported(mem, path, format):
    """Twice, and without a byte of the source changing."""

    def on_disk():
        return {
            file: file.is_file() and file.read_bytes() for file in (path if path.is_dir() else path.parent).rglob("*")
        }

    before, done = on_disk(), mem.sources.load(path)
    assert (done.formats, done.problems) == ({format: 1}, ())
    assert mem.sources.load(path).stored == 0
    assert on_disk() == before
    return done


def found(mem, query):
    return [hit for hit in mem.recall(query, mode="keyword") if hit.status == "current"]


def test_midas_while_it_has_its_store_open(mem, tmp_path):
    from midas import Memory
    from midas.continuity import close_loop
    from midas.sqlite_store import SQLiteStore

    theirs, ours = Memory(store=SQLiteStore(str(tmp_path / "memory.sqlite3"))), {"project": "apollo"}
    promise = theirs.remember("I will rotate the keys", kind="commitment", metadata=ours, created_at=MARCH.timestamp())
    close_loop(theirs, promise.id, "rotated the keys")
    theirs.remember("You may delete the bucket", kind="fact", provenance="user_confirmation", metadata=ours)
    theirs.remember("Lunch is at noon", kind="chat", actor="Ana", metadata={"session": "s1"})
    theirs.remember("Zeus runs on Rust", kind="fact", metadata={"namespace": "zeus"})

    assert imported(mem, tmp_path / "memory.sqlite3", "midas").projects == {"apollo": 4, "zeus": 1}
    versions = mem.history(found(mem, "rotated keys")[0].id)
    assert [(v.text, v.status) for v in versions] == [
        ("I will rotate the keys", "superseded"),
        ("Done: rotated the keys", "current"),
    ]
    assert versions[0].at == MARCH
    assert [(hit.form, hit.speaker, hit.conversation) for hit in found(mem, "lunch")] == [("turn", "Ana", "s1")]
    assert found(mem, "Rust") == []
    assert mem.guard.check("delete the bucket", use="destructive").decision != "allow"


@pytest.mark.parametrize("layout", ["rows", "json"])
def test_inspeximus(mem, tmp_path, monkeypatch, layout):
    from inspeximus import Inspeximus

    monkeypatch.setenv("INSPEXIMUS_STORE_FORMAT", layout)
    theirs = Inspeximus(str(file := tmp_path / "memory.json"))
    theirs.remember("The staging database is db-3", key="staging", tags=["infra"], valid_from=MARCH.timestamp())
    theirs.forget(ids=[theirs.remember("The door code is 4471")])
    theirs.flush()
    assert file.read_bytes().startswith(b"SQLite") == (layout == "rows")
    assert imported(mem, file, "inspeximus").stored == 1

    theirs.remember("The staging database is db-7", key="staging", valid_from=JUNE.timestamp())
    theirs.remember("The staging database is db-3", key="staging")  # an echo, which it turns away
    theirs.flush()
    assert imported(mem, file, "inspeximus").stored == 1
    assert [(v.text[-4:], v.at, v.until) for v in mem.history("staging")] == [
        ("db-3", MARCH, JUNE),
        ("db-7", JUNE, None),
    ]
    assert found(mem, "door code") == []


def test_fidelis_and_an_export_of_mem0(mem, tmp_path):
    from fidelis.config import load, mem0_config
    from fidelis.degrade import safe_add
    from mem0 import Memory

    settings = {"vector_store": mem0_config(load() | {"store_path": str(tmp_path / "store")})["vector_store"]}
    unused = {"provider": "openai", "config": {"api_key": "none"}}
    theirs = Memory.from_config(settings | {"llm": unused, "embedder": unused})
    theirs.embedding_model = Embedder()
    assert safe_add(theirs, "Backups run at 02:00", "agent", kind="store")["status"] == "stored"
    added = theirs.add("The office is in Lyon", user_id="agent", infer=False)["results"][0]["id"]

    def export():
        (tmp_path / "out").mkdir(exist_ok=True)
        (file := tmp_path / "out" / "mem0.json").write_text(json.dumps(theirs.get_all(filters={"user_id": "agent"})))
        return file

    other = mem.for_tenant("other")
    assert imported(mem, tmp_path / "store", "fidelis").stored == imported(other, export(), "mem0").stored == 2
    theirs.update(added, "Headquarters: Porto")
    assert imported(mem, tmp_path / "store", "fidelis").retired == imported(other, export(), "mem0").retired == 1
    for ours in (mem, other):
        assert [v.text for v in ours.history(found(ours, "Porto")[0].id)] == [
            "The office is in Lyon",
            "Headquarters: Porto",
        ]
        assert [hit.text for hit in found(ours, "backups")] == ["Backups run at 02:00"]


def test_a_lancedb_table_in_the_plugins_layout(mem, tmp_path):
    import lancedb

    shared = {"vector": [0.0] * 4, "session_id": "s1", "user_id": "", "tags": ["home"], "created_at": MARCH}
    rows = [
        {"id": f"turn_{n}", "kind": "turn", "content": f"Turn {n}", "role": "assistant", "category": ""}
        for n in range(30)
    ]
    rows.append({"id": "fact_0", "kind": "fact", "content": "Ana prefers tea", "role": "", "category": "preference"})
    rows.append({"id": "fact_1", "kind": "fact", "content": "A walrus", "role": "", "category": "general"})
    lancedb.connect(tmp_path / "lancedb").create_table("memories", [shared | row for row in rows]).delete(
        "id = 'fact_1'"
    )

    assert imported(mem, tmp_path, "lancedb").stored == 31
    assert [(h.form, h.kind, h.at, h.tags) for h in found(mem, "tea")] == [
        ("statement", "preference", MARCH, ("home",))
    ]
    assert {(hit.role, hit.conversation) for hit in found(mem, "turn")} == {("assistant", "s1")}


def test_zeps_objects_as_its_client_dumps_them(mem, tmp_path):
    from zep_cloud import types

    edge = getattr(types, "EntityEdge", None) or types.Edge
    shared = {"name": "LIVES_IN", "source_node_uuid": "a", "target_node_uuid": "b", "created_at": JUNE.isoformat()}
    objects = [
        edge(uuid_="e1", fact="Ana lives in Lyon", valid_at=MARCH.isoformat(), invalid_at=JUNE.isoformat(), **shared),
        edge(uuid_="e2", fact="Ana lives in Porto", **shared),
        types.Message(uuid_="m1", role="user", name="Ana", content="I play the oboe", created_at=MARCH.isoformat()),
    ]
    (file := tmp_path / "zep.json").write_text(json.dumps([each.dict() for each in objects], default=str))
    assert imported(mem, file, "zep").stored == 3
    assert [hit.text for hit in found(mem, "lives")] == ["Ana lives in Porto"]
    assert [(hit.speaker, hit.at) for hit in found(mem, "oboe")] == [("Ana", MARCH)]


def test_the_mcp_memory_server(mem, tmp_path):
    entities = [{"name": "Ana", "entityType": "person", "observations": ["Speaks Czech", "Speaks Welsh"]}]
    relations = [{"from": "Ana", "to": "Acme", "relationType": "works_at"}]
    requests = [
        (
            "initialize",
            {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "x", "version": "1"}},
        ),
        ("tools/call", {"name": "create_entities", "arguments": {"entities": entities}}),
        (
            "tools/call",
            {
                "name": "create_entities",
                "arguments": {"entities": [{**entities[0], "name": "Acme", "observations": []}]},
            },
        ),
        ("tools/call", {"name": "create_relations", "arguments": {"relations": relations}}),
    ]
    environment = os.environ | {"MEMORY_FILE_PATH": str(file := tmp_path / "memory.jsonl")}
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([os.environ["MEMORY_SERVER"]], env=environment, **pipes) as server:
        for id, (method, params) in enumerate(requests):
            print(
                json.dumps({"jsonrpc": "2.0", "id": id, "method": method, "params": params}),
                file=server.stdin,
                flush=True,
            )
            assert "result" in json.loads(server.stdout.readline())
    assert imported(mem, file, "mcp-memory").stored == 4
    assert {hit.text for hit in found(mem, "Ana")} >= {"Ana: Speaks Czech", "Ana: Speaks Welsh", "Ana works at Acme"}
