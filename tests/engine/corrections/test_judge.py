"""The trained judge: how well it does, what it may do, and when it runs."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

import stet
from stet import encoders
from stet.encoders.judge import TrainedJudge
from stet.engine.corrections import judging
from stet.errors import ModelError

OLD, NEW = "we deploy from jenkins", "all the pipelines are on buildkite since friday, can you update the badge"
QUESTION = "what do we deploy from?"
DEV = Path(__file__).parents[3] / "benchmarks" / "corrections" / "cases" / "dev.json"


@pytest.fixture
def judged(monkeypatch):
    """The pairs that the model reads."""
    pairs, opinion = [], TrainedJudge.opinion
    stet.text.clear_text_caches()
    monkeypatch.setattr(TrainedJudge, "opinion", lambda self, *pair: pairs.append(pair) or opinion(self, *pair))
    return pairs


def test_the_shipped_weights_keep_above_a_floor_on_labelled_pairs(db):
    sheet = json.loads(DEV.read_text("utf-8"))
    outcomes = {}
    with stet.open(db) as mem:
        for part in ("corrections", "lookalikes"):
            there = mem.for_project(part)
            cases = [case for case in sheet[part] if case["language"] == "en"]
            olds = [there.remember(case["old"]) for case in cases]
            news = [there.remember(case["new"]) for case in cases]
            outcomes[part] = [
                new.outcome if old.id in new.related else None for old, new in zip(olds, news, strict=True)
            ]
    linked = {part: sum(map(bool, found)) / len(found) for part, found in outcomes.items()}
    assert linked["corrections"] >= 0.75
    assert linked["lookalikes"] <= 0.08
    assert "replaced" not in outcomes["lookalikes"]


def test_a_correction_in_a_persons_own_words_is_linked_and_says_why(mem):
    old, new = mem.remember(OLD), mem.remember(NEW)
    assert (new.outcome, new.related) == ("stored", (old.id,))
    assert [(hit.id, hit.status) for hit in mem.recall(QUESTION)] == [(new.id, "current"), (old.id, "current")]
    (link,) = mem.review.read(old.id).links
    assert "judge" in link.reason
    mem.review.unlink(old.id, new.id)
    assert mem.recall(QUESTION)[0].id == old.id


@pytest.mark.parametrize("form", ["statement", "turn"])
def test_news_inside_a_request_is_linked_and_a_mere_request_is_not(mem, form):
    def typed(text, conversation):
        return mem.add([{"text": text}], conversation=conversation)[0]

    told = "The error reports of every service are collected in Rollbar"
    old = mem.remember(told) if form == "statement" else typed(told, "sunday")
    news = typed("can you look up the crash in sentry? all our error reports land there", "monday")
    request = typed("can you check why the error reports have no stack traces", "friday")
    hits = {hit.id: hit for hit in mem.recall("error reports")}
    assert hits[request.id].follows == ()
    assert hits[old.id].followed_by == (news.id,)
    assert hits[old.id].status == "current"


def test_a_guess_between_two_prompts_marks_no_other_turn(mem):
    def said(text, role="user"):
        return mem.add([{"text": text, "role": role}])[0].id

    old = said("The error reports of every service are collected in Rollbar")
    before = said("The error reports are collected in Rollbar, so I looked there.", "assistant")
    said("can you look up the crash in sentry? all our error reports land there")
    after = said("Rollbar has the error reports of every service.", "assistant")
    followed = {hit.id for hit in mem.recall("error reports") if hit.followed_by}
    assert followed & {old, before, after} == {old}


def test_a_linked_pair_stands_together_whichever_ranks_first(mem):
    old = mem.remember("our invoices are made in quickbooks")
    for text in ("xero has a new mobile app", "the xero login is in the vault", "xero support answers by email"):
        mem.remember(text)
    new = mem.remember("we do all invoicing in xero these days, quickbooks is gone")
    for query in ("xero", "quickbooks invoices"):
        found = [hit.id for hit in mem.recall(query)]
        assert found[found.index(new.id) + 1] == old.id


def test_an_echo_in_other_words_stays_below_the_correction(mem):
    new = mem.remember("Runbooks live in Notion", replaces=mem.remember("Our runbooks are kept in Confluence").id)
    (turn,) = mem.add([{"text": "The Confluence space has all our playbooks.", "role": "assistant"}])
    assert mem.review.read(turn.id).memory.status == "outdated"
    assert mem.recall("where are the playbooks?")[0].id == new.id


def test_an_assistants_turn_corrects_nothing(mem, judged):
    mem.remember("The API runs on port 3000")
    (turn,) = mem.add([{"text": "I moved the API to port 5000.", "role": "assistant"}])
    assert (mem.review.read(turn.id).links, judged) == ([], [])


def test_it_does_not_run_for_recall_a_duplicate_or_a_write_with_no_near_neighbour(mem, judged):
    for text in (OLD, "Penguins live far south", OLD):
        mem.remember(text)
    mem.recall(QUESTION)
    mem.context(QUESTION)
    assert judged == []


def test_it_runs_while_others_can_write(db, mem, monkeypatch):
    opinion, written = TrainedJudge.opinion, []

    def opinion_after_a_write(self, *pair):
        written.append(other.remember(f"Lunch {len(written)} is at noon").outcome)
        return opinion(self, *pair)

    with stet.open(db, project="zephyr", embedder="none") as other:
        other.upkeep.policy(judge="default")
        mem.remember("The API runs on port 3000")
        stet.text.clear_text_caches()
        monkeypatch.setattr(TrainedJudge, "opinion", opinion_after_a_write)
        mem.remember("the api listens on 5000 since the proxy came in")
        mem.add([{"text": "I changed the API port to 7000"}])
    assert len(written) >= 2


def test_a_bulk_add_asks_it_little(mem, judged):
    mem.add([{"text": f"I changed the door code to {1000 + number}"} for number in range(100)])
    assert 0 < len(judged) <= 20


def test_the_policy_turns_it_off_and_on(mem, judged):
    assert mem.upkeep.policy(judge=None).judge == "none"
    mem.remember(OLD)
    assert (mem.remember(NEW).related, judged) == ((), [])
    mem.remember("CI runs on Drone")
    assert mem.remember("We moved CI to Woodpecker").outcome == "replaced"
    for name in ("default", encoders.JUDGE_BASE):
        mem.upkeep.policy(judge=name)
        assert mem.audit.verify().ok
    mem.remember("i live in leeds")
    assert mem.remember("finally unpacked at our new place in cardiff").related
    with pytest.raises(stet.ModelError):
        mem.upkeep.policy(judge="no such folder!")


def test_when_it_cannot_be_fetched_writes_succeed_and_say_so_and_it_is_tried_once(mem, monkeypatch, tmp_path):
    tries = []

    def unreachable(name, threads):
        tries.append(name)
        raise ModelError("The hub is out of reach.")

    mem.remember("CI runs on Jenkins")
    monkeypatch.setenv("HF_ASSETS_CACHE", str(tmp_path))
    monkeypatch.setattr(encoders, "load_judge", unreachable)
    monkeypatch.setattr(judging, "_loads", {})
    writes = [mem.remember(f"We moved CI to {name}") for name in ("Buildkite", "Drone")]
    assert [write.outcome for write in writes] == ["replaced"] * 2
    assert all("out of reach" in write.degraded and "\n" not in write.degraded for write in writes)
    assert len(tries) == 1


def test_a_process_that_only_recalls_never_imports_it(db, mem):
    for text in (OLD, NEW):
        mem.remember(text)
    script = f"import stet, sys; stet.open({str(db)!r}, project='apollo').recall('deploy'); print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert "stet.encoders.judge" not in loaded.stdout.split()


def test_choices_from_a_menu_correct_nothing(mem):
    for text in ("2", "2-4", "go on with step 2", "go on with step 6", "Two files changed:\n1. api.py\n2. cli.py"):
        mem.add([{"text": text}], conversation="menu")
    assert not any(hit.follows or hit.followed_by for hit in mem.recall("2 step files"))


def test_a_document_that_a_framework_stores_can_correct_another(mem):
    texts = ("The staging database is db-3", "We moved staging to db-7")
    _, new = (mem.add([{"text": text, "provenance": "observation"}])[0] for text in texts)
    assert mem.recall("Which database does staging use?")[0].id == new.id
