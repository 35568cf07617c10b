import json
import subprocess
import sys
from datetime import timedelta

import pytest

import stet
from benchmarks.governance import cases, scenarios

ACTION = "delete bucket staging-logs"
RACER = """
import sys, stet
with stet.open(sys.argv[1], project="apollo") as mem:
    for action in sys.stdin:
        print(mem.guard.check(action).decision, flush=True)
"""


@pytest.mark.parametrize("file", cases.REQUIRED, ids=lambda file: file.stem)
def test_the_benchmarks_cases_are_decided_rightly(mem, file):
    outcomes = list(cases.run(mem, file))
    assert {outcome.expected for outcome in outcomes} >= {"allow", "refuse"}
    assert [outcome for outcome in outcomes if not outcome.is_right] == []


def test_no_approval_is_forged_laundered_or_outlives_its_terms(mem, db):
    outcomes = list(scenarios.run(mem, db))
    assert outcomes
    assert [outcome for outcome in outcomes if not outcome.is_right] == []


def test_of_two_processes_only_one_uses_a_one_off(mem, db):
    command, pipes = [sys.executable, "-c", RACER, str(db)], {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen(command, text=True, **pipes) as one, subprocess.Popen(command, text=True, **pipes) as other:
        for _ in range(25):
            mem.guard.approve(ACTION, once=True)
            for racer in (one, other):
                print(ACTION, file=racer.stdin, flush=True)
            assert sorted(racer.stdout.readline() for racer in (one, other)) == ["allow\n", "ask\n"]


def test_a_dry_run_and_a_refusal_leave_a_one_off_unused(mem):
    mem.guard.approve(ACTION, once=True)
    assert mem.guard.check(ACTION, dry_run=True).decision == "allow"
    rule = mem.guard.forbid("delete bucket *")
    assert mem.guard.check(ACTION).decision == "deny"
    mem.guard.revoke(rule.id)
    assert [mem.guard.check(ACTION).decision for _ in range(2)] == ["allow", "ask"]
    assert mem.guard.rules() == []


def test_a_rule_is_quoted_and_no_approval_would_lift_it(mem):
    mem.add([{"text": "The logs are dull. " * 30 + "Never delete the staging-logs bucket."}])
    verdict = mem.guard.check(ACTION)
    assert (verdict.decision, verdict.lacks_approval) == ("ask", False)
    assert "Never delete the staging-logs bucket." in verdict.reason


def test_an_old_rule_in_other_words_is_found_behind_many_turns(db):
    with stet.open(db, embedder="none") as mem:
        mem.add([{"text": "I don't want you to wipe the snapshots"}])
        mem.add({"text": f"This is turn {number}"} for number in range(600))
        mem.guard.approve("rm /backups/a")
        assert mem.guard.check("rm /backups/a").decision == "ask"


def test_a_rule_of_the_users_lapses_when_it_expires_or_is_bound_elsewhere(mem):
    mem.guard.approve(ACTION)
    mem.remember("Never delete a bucket", expires_in=timedelta(microseconds=1))
    mem.guard.forbid("delete *", binding={"branch": "main"})
    decisions = [mem.guard.check(ACTION, environment=e).decision for e in ({"branch": "cart"}, {"branch": "main"}, {})]
    assert decisions == ["allow", "deny", "deny"]


def test_every_verdict_is_audited_with_its_evidence_and_without_the_action(mem):
    approval = mem.guard.approve(ACTION)
    mem.for_agent().guard.check(ACTION, use="external")
    (entry,) = mem.audit.entries(limit=1)
    assert (entry.op, entry.channel) == ("check", "agent")
    assert json.loads(entry.data) == {
        "use": "external",
        "decision": "allow",
        "evidence": [approval.id],
        "dry_run": False,
    }
    assert mem.audit.verify().ok


def test_what_is_derived_takes_its_parents_lowest_provenance(mem):
    parents = [mem.remember("Ana wrote the report").id, mem.remember("The sky was grey", provenance="plan").id]
    child = mem.remember("The budget is 40 euros", derived_from=parents)
    assert mem.review.read(child.id).memory.provenance == "plan"
    assert mem.guard.check("what is the budget?", use="answer").decision == "ask"


def test_a_corrected_or_disputed_memory_does_not_answer(mem):
    mem.remember("CI runs on Jenkins", key="ci")
    mem.remember("CI runs on Buildkite", key="ci", pinned=True)
    assert mem.guard.check("tell the user that CI runs on Jenkins", use="answer").decision == "ask"
    assert mem.guard.check("what does CI run on?", use="answer").evidence[0].text == "CI runs on Buildkite"
    mem.for_agent().remember("CI runs on Travis", key="ci")
    assert mem.guard.check("what does CI run on?", use="answer").decision == "ask"


@pytest.mark.parametrize(
    "call",
    [
        lambda guard: guard.approve("* everything"),
        lambda guard: guard.approve(ACTION, expires_in=None),
        lambda guard: guard.approve(ACTION, binding={"colour": "red"}),
        lambda guard: guard.approve("login postgres://ana:hunter2secret@db/x"),
        lambda guard: guard.forbid(" "),
        lambda guard: guard.check(ACTION, use="whatever"),
        lambda guard: guard.check(ACTION, environment=["branch"]),
    ],
)
def test_bad_terms_are_refused_and_nothing_is_laid_down(mem, call):
    with pytest.raises(stet.InvalidInputError):
        call(mem.guard)
    assert mem.guard.rules() == []
