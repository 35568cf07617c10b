"""A tenant does all that can be done, once alone in a store and once beside others. It must not be able to tell."""

import io
import json
import queue
import re
from datetime import UTC, datetime
from types import SimpleNamespace

import stet

THEN, NOW = datetime(2024, 5, 1, tzinfo=UTC), datetime(2024, 6, 1, tzinfo=UTC)
QUERY = "which database does staging use?"
BY_CHANCE = re.compile(r"\b[0-9a-f]{15,}\b|\d{4}-\d\d-\d\d(?:[T ][\d:.+Z]+)?")
AN_ID = re.compile(r"\b[0-9a-hjkmnp-tv-z]{12}\b")

# In order. `t` is what the other tenant has: its ids, its plan, its receipt and its signed head.
CALLS = {
    "upkeep.status": lambda m, t: (m.upkeep.status(), m.audit.entries(), m.projects.list(), m.recall(QUERY)),
    "remember": lambda m, t: [
        m.remember("Staging uses db-1", key="db", at=THEN),
        m.remember("Staging uses db-2", key="db", at=NOW),
        m.remember("The launch is in May", at=THEN),
        attempt(m.remember, "It follows", derived_from=[t.id]),
    ],
    "capture": lambda m, t: m.capture("Never delete the walrus", at=THEN),
    "add": lambda m, t: m.add([{"text": "Ana checked staging", "ref": "1", "at": THEN}], conversation="chat"),
    "recall": lambda m, t: [
        (hits := m.recall(query, mode=mode, now=NOW, explain=True), hits.confidence, hits.degraded)
        for mode in ("hybrid", "keyword", "vector")
        for query in (QUERY, "zebra", "what did Ana say?")
    ],
    "context": lambda m, t: m.context(QUERY, now=NOW),
    "history": lambda m, t: (m.history("db"), attempt(m.history, t.id), attempt(m.history, "theirs")),
    "review.read": lambda m, t: (m.review.read("db"), attempt(m.review.read, t.id)),
    "review.conversations": lambda m, t: m.review.conversations(),
    "review.browse_conversations": lambda m, t: m.review.browse_conversations(),
    "review.transcript": lambda m, t: m.review.transcript("chat"),
    "review.notice": lambda m, t: (m.review.notice(), m.review.notice([t.id])),
    "review.unreviewed": lambda m, t: m.review.unreviewed(),
    "review.queue": lambda m, t: m.review.queue(),
    "review.keep": lambda m, t: m.review.keep(t.id),
    "review.drop": lambda m, t: m.review.drop(t.id),
    "review.move": lambda m, t: m.review.move(t.id),
    "review.share": lambda m, t: m.review.share(t.id),
    "review.unshare": lambda m, t: m.review.unshare(t.id),
    "review.unlink": lambda m, t: m.review.unlink(t.id, t.rule),
    "review.quote": lambda m, t: m.review.quote("The launch is off", replaces=t.id),
    "machines.list": lambda m, t: m.machines.list(),
    "machines.status": lambda m, t: m.machines.status(),
    "machines.sync": lambda m, t: m.machines.sync(),
    "machines.leave_out": lambda m, t: m.machines.leave_out("zebra-works"),
    "machines.include": lambda m, t: m.machines.include("zebra-works"),
    "machines.retire": lambda m, t: m.machines.retire("theirs"),
    "machines.stop": lambda m, t: m.machines.stop(),
    "review.state": lambda m, t: m.review.state(),
    "review.changes": lambda m, t: m.review.changes(THEN),
    "review.brief": lambda m, t: m.review.brief(),
    "review.conflicts": lambda m, t: m.review.conflicts(),
    "review.resolve": lambda m, t: m.review.resolve(t.id),
    "review.commitments": lambda m, t: m.review.commitments(),
    "review.close": lambda m, t: m.review.close("promise"),
    "review.pin": lambda m, t: m.review.pin(t.id, pinned=False),
    "review.browse": lambda m, t: [m.review.browse(query) for query in ("", "zeb", "stag")],
    "review.summary": lambda m, t: m.review.summary(now=NOW),
    "review.replacements": lambda m, t: m.review.replacements(),
    "review.correct": lambda m, t: m.review.correct(t.id, "The launch is off"),
    "review.timelines": lambda m, t: (m.review.timelines(), attempt(m.review.timelines, t.id)),
    "review.undo": lambda m, t: attempt(m.review.undo, [2]),
    "erasure.receipts": lambda m, t: m.erasure.receipts(),
    "guard.environment": lambda m, t: m.guard.environment(),
    "sources.present_text": lambda m, t: m.sources.present_text(t.id),
    "sources.reread": lambda m, t: m.sources.reread(t.id),
    "review.orient": lambda m, t: (m.review.orient(), m.review.orient(QUERY)),
    "review.log_injection": lambda m, t: m.review.log_injection([], client="codex", event="start", conversation="chat"),
    "review.injections": lambda m, t: (m.review.injections(), m.review.injections(conversation="chat")),
    "revert": lambda m, t: (attempt(m.revert, "db", to=t.id), m.revert("db")),
    "guard.rules": lambda m, t: m.guard.rules(),
    "guard.check": lambda m, t: [
        m.guard.check(action, use=use)
        for action in ("deploy", "reboot", "delete zebra")
        for use in ("answer", "external")
    ],
    "guard.screen": lambda m, t: [m.guard.screen(action) for action in ("reboot", "delete the zebra")],
    "guard.approve": lambda m, t: m.guard.approve("deploy", everywhere=True),
    "guard.forbid": lambda m, t: m.guard.forbid("reboot*", everywhere=True),
    "guard.revoke": lambda m, t: m.guard.revoke(t.rule),
    "guard.applicability": lambda m, t: m.guard.applicability(t.id),
    "sources.check": lambda m, t: m.sources.check(),
    "sources.last_scan": lambda m, t: (m.sources.last_scan(), m.sources.last_scan(t.notes)),
    "sources.watch": lambda m, t: first_scan(m, t.notes),
    "sources.sync": lambda m, t: m.sources.sync(t.notes),
    "projects.list": lambda m, t: m.projects.list(),
    "projects.merge": lambda m, t: m.projects.merge("apollo", "zebra-works"),
    "projects.switch": lambda m, t: [m.projects.switch(enabled=enabled) for enabled in (False, True)],
    "upkeep.policy": lambda m, t: (m.upkeep.policy(), m.upkeep.policy(revision=False)),
    "upkeep.reindex": lambda m, t: m.upkeep.reindex(),
    "shelf.put": lambda m, t: m.shelf.put([{"key": "a/b", "value": 1, "turn": {"text": "The walrus", "at": THEN}}]),
    "shelf.get": lambda m, t: (m.shelf.get("a/b"), m.shelf.get("a/theirs")),
    "shelf.list": lambda m, t: m.shelf.list(),
    "shelf.search": lambda m, t: [match.item for match in m.shelf.search("zebra")],
    "shelf.erase": lambda m, t: m.shelf.erase(folders=["a"]),
    "upkeep.export": lambda m, t: (exported(m), exported(m, format="markdown")),
    "sources.load": lambda m, t: m.sources.load(t.export),
    "sources.batches": lambda m, t: m.sources.batches(),
    "sources.undo": lambda m, t: (attempt(m.sources.undo, t.batch), m.sources.undo()),
    "upkeep.backup": lambda m, t: m.upkeep.backup(t.notes / "copy.db"),
    "upkeep.restore": lambda m, t: m.upkeep.restore(t.backup, overwrite=True),
    "erasure.plan": lambda m, t: [
        attempt(m.erasure.plan, everywhere=True, **what)
        for what in ({"containing": "zebra"}, {"matching": QUERY}, {"subject": "ana"}, {"ids": [t.id]}, {"before": NOW})
    ],
    "erasure.apply": lambda m, t: (attempt(m.erasure.apply, t.plan), m.erasure.apply(m.erasure.plan(containing="Ana"))),
    "erasure.finish": lambda m, t: m.erasure.finish(t.receipt),
    "upkeep.prune": lambda m, t: m.upkeep.prune(max_records=1),
    "projects.rename": lambda m, t: m.projects.rename("apollo", "zebra-works"),
    "audit.entries": lambda m, t: m.audit.entries(limit=1000),
    "audit.head": lambda m, t: m.audit.head(),
    "audit.verify": lambda m, t: (m.audit.verify(), attempt(m.audit.verify, t.head)),
    "for_agent": lambda m, t: m.for_agent().upkeep.status(),
    "for_project": lambda m, t: m.for_project("zebra-works").recall(QUERY, now=NOW),
    "for_tenant": lambda m, t: m.for_tenant("a third").recall(QUERY),
    "upkeep.warm": lambda m, t: m.upkeep.warm(),
    "close": lambda m, t: m.close(),
}


def attempt(call, *arguments, **named):
    try:
        return call(*arguments, **named)
    except stet.StetError as error:
        return f"{type(error).__name__}: {error}"


def exported(mem, **options):
    mem.upkeep.export(out := io.StringIO(), **options)
    return out.getvalue()


def first_scan(mem, folder):
    scans = queue.Queue()
    with mem.sources.watch(folder, on_scan=lambda _, result: scans.put(result)):
        return scans.get(timeout=60)


def operations(thing, prefix=""):
    for name in (name for name in dir(thing) if not name.startswith("_")):
        member = getattr(thing, name)
        yield from [prefix + name] if callable(member) else operations(member, f"{prefix}{name}.")


def settle_in(mem, notes):
    """The same keys, words, files and names as the tenant under test will use, and more."""
    mem.remember("Staging uses zebra-9", key="db", subjects=["ana"], at=THEN)
    id = mem.remember("The launch is in May, says the zebra", key="theirs", pinned=True).id
    mem.for_agent().remember("The zebra says June", key="theirs")
    mem.remember("Never delete the zebra"), mem.remember("Never delete the walrus")
    mem.remember("I promised to feed the zebra", key="promise")
    turns = [{"text": f"The staging database has {n} zebras", "ref": str(n), "speaker": "Ana"} for n in range(30)]
    mem.add(turns, conversation="chat")
    mem.sources.sync(notes, watched=True)
    (table := notes.with_name("zoo.csv")).write_text("text\nThe zebra eats at noon\n")
    batch = mem.sources.load(table, here=True).batch
    mem.review.log_injection([id], client="codex", event="prompt", conversation="chat")
    mem.shelf.put({"key": key, "value": "zebras", "turn": {"text": "the zebra"}} for key in ("a/b", "a/theirs"))
    mem.guard.approve("deploy", everywhere=True)
    rule = mem.guard.forbid("reboot*", everywhere=True).id
    mem.upkeep.policy(max_records=5000)
    receipt = mem.erasure.apply(mem.erasure.plan(containing="has 7 zebras"))
    plan = mem.erasure.plan(ids=[id])
    return {"id": id, "rule": rule, "batch": batch, "receipt": receipt, "plan": plan, "head": mem.audit.head()}


def walk(db, theirs):
    """Each operation's result, without what is random or tells the time."""
    ids, results = {}, {}
    mem = stet.open(db, project="apollo").for_tenant("acme")
    for name, call in CALLS.items():
        text = json.dumps(stet.plain(attempt(call, mem, theirs))).replace(db.name, "")
        text = re.sub(r"\d\.\d{4,}", lambda number: f"{float(number[0]):.2f}", BY_CHANCE.sub("", text))
        results[name] = AN_ID.sub(lambda id: f"#{ids.setdefault(id[0], len(ids))}", text)
    return results


def test_the_walk_leaves_out_no_public_operation(mem):
    assert set(operations(mem)) == CALLS.keys()


def test_no_operation_sees_or_changes_anything_of_another_tenant(tmp_path):
    (notes := tmp_path / "notes").mkdir()
    (notes / "ops.md").write_text("The staging database is restored nightly.\n")
    with stet.open(shared := tmp_path / "shared.db", project="apollo") as default:
        with stet.open(shared, project="zebra-works") as other:
            other.remember("Zebras are striped")
        neighbours = [default, default.for_tenant("Acme")]
        theirs = [settle_in(neighbour, notes) for neighbour in neighbours][-1]
        (visitor := default.for_tenant("visitor")).remember("The kettle is blue")
        (export := tmp_path / "export.jsonl").write_text(exported(visitor), encoding="utf-8")
        default.upkeep.backup(backup := tmp_path / "backup.db")
        given = SimpleNamespace(**theirs, notes=notes, export=export, backup=backup)
        before = [(exported(n), n.audit.head().hash, n.upkeep.policy(), n.projects.list()) for n in neighbours]

        alone, together = walk(tmp_path / "alone.db", given), walk(shared, given)

        assert together == alone
        assert "Staging uses db-2" in together["recall"]
        assert "NotPermittedError" in together["upkeep.backup"]
        assert not re.search("zebra-9|zebras|the zebra", json.dumps(together), re.IGNORECASE)
        assert [(exported(n), n.audit.head().hash, n.upkeep.policy(), n.projects.list()) for n in neighbours] == before
        assert all(neighbour.audit.verify().ok for neighbour in neighbours)
