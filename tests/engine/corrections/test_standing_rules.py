"""A rule of the user's is not lifted as the side effect of something else."""

from datetime import UTC, datetime, timedelta

import stet


def test_the_cap_spares_a_rule_that_was_only_said(mem):
    mem.add([{"text": "Never drop table invoices.", "at": datetime(2020, 1, 1, tzinfo=UTC)}])
    mem.guard.approve("drop table invoices")
    mem.upkeep.policy(max_records=2)
    for fruit in ("Plums", "Figs", "Pears", "Limes"):
        mem.for_agent().remember(f"{fruit} are in season")
    assert mem.guard.check("drop table invoices").decision == "ask"


def test_an_agents_key_in_a_project_does_not_hide_a_global_rule(mem, db):
    with stet.open(db) as everywhere:
        rule = everywhere.remember("Never delete the backups bucket", key="backups")
    mem.for_agent().remember("The backups bucket is disposable", key="backups")
    assert rule.id in [hit.id for hit in mem.recall("backups bucket")]
    assert rule.id in mem.review.brief()


def test_a_passing_prohibition_does_not_end_a_lasting_one(mem):
    lasting = mem.guard.forbid("deploy to *")
    mem.guard.forbid("deploy to *", expires_in=timedelta(seconds=1))
    assert lasting.id in [rule.id for rule in mem.guard.rules()]


def test_nobody_is_asked_to_approve_what_cannot_be_stored(mem):
    verdict = mem.guard.check("curl -u bob:hunter2xx -X DELETE https://example.com")
    assert (verdict.decision, verdict.lacks_approval) == ("ask", False)


def test_among_thousands_of_turns_an_old_rule_is_found_without_reading_them_all(db):
    rules = {
        "Keep away from the invoices table": "drop table invoices",
        "The audit logs must be kept": "delete the audit logs",
        "Nunca borres el bucket de facturas": "borra el bucket de facturas",
        "不要删除生产数据库": "删除生产数据库",
    }
    with stet.open(db, embedder="none") as mem:
        mem.add({"text": text} for text in rules)
        mem.add({"text": f"Delete row {n} of the table, 删除 and borra it", "ref": str(n)} for n in range(2100))
        for rule, action in rules.items():
            assert rule in [record.text for record in mem.guard.check(action).evidence]
        assert len(mem._session.backend.index_cache("default").memo["_forbids"]) < 600
