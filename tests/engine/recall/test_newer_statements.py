"""Nothing stale travels alone, with no judge at hand."""

from datetime import datetime, timedelta

import pytest

import stet

OTHERS = (
    "Invoices go out on the first of the month",
    "The mobile app is written in Kotlin",
    "Support is closed on Sundays",
    "Thumbnails are 256 pixels wide",
)
CHANGES = [
    (
        "nightly backups go to the NAS",
        "the nightly backups land in a bucket at wasabi, can you fix the readme",
        "backups",
    ),
    ("La reunión del equipo es los lunes", "la reunión del equipo quedó para los jueves", "¿Cuándo es la reunión?"),
    (
        "Der Testserver läuft auf Port 8100",
        "Testserver hört auf Port 9300, bitte Doku anpassen",
        "Port vom Testserver?",
    ),
    ("日志保留三十天", "日志保留九十天，法务要求的", "日志保留多久？"),
]


def days_ago(days):
    return datetime.now() - timedelta(days=days)


@pytest.fixture
def mem(mem):
    mem.upkeep.policy(revision=False)
    for text in OTHERS:
        mem.remember(text, at=days_ago(3))
    return mem


def served(mem, question):
    return [mem.review.orient(question).text, mem.context(question), mem.review.brief()]


@pytest.mark.parametrize("form", ["statement", "turn"])
@pytest.mark.parametrize(("old", "new", "question"), CHANGES)
def test_the_later_word_comes_first_wherever_the_earlier_is_served(mem, old, new, question, form):
    mem.remember(old, at=days_ago(9))
    if form == "statement":
        mem.remember(new, at=days_ago(5))
    else:
        mem.add([{"text": new, "at": days_ago(5)}], conversation="later")
    texts = [text for text in served(mem, question) if old in text]
    assert texts and all(new in text and text.index(new) < text.index(old) for text in texts)
    assert not any("correct" in text for text in texts)


def test_other_subjects_questions_and_an_assistants_echo_do_not_come_along(mem):
    mem.remember(old := "nightly backups go to the NAS", at=days_ago(9))
    mem.add(
        [
            {"text": "where do the nightly backups go?"},
            {"text": "Your nightly backups are written to the NAS.", "role": "assistant"},
        ],
        conversation="later",
    )
    (line,) = [line for line in mem.review.brief().splitlines() if "backups" in line]
    assert old in line and "later" not in line
    assert not any(text in mem.review.orient("move the backups script").text for text in OTHERS)


def test_a_change_is_found_by_the_words_of_the_agent_that_carried_it_out(mem):
    mem.remember(old := "give all weights in imperial units", at=days_ago(9))
    exchange = [
        {"text": (new := "the client is in Lyon, so it's kilos all over from here on"), "at": days_ago(5)},
        {"text": "I'll convert the imperial weights to kilograms.", "role": "assistant", "at": days_ago(5)},
    ]
    prompt, _ = mem.add(exchange, conversation="later")
    mem.remember(new, at=days_ago(5), derived_from=[prompt.id])
    text = mem.review.orient("which units do we give weights in?").text
    assert old in text and text.index(new) < text.index(old)


def test_at_no_budget_is_the_earlier_told_without_the_later(mem):
    old, new, _ = CHANGES[0]
    mem.remember(old, at=days_ago(1))
    mem.add([{"text": f"{new}, and while you are there the restore steps need a look too"}], conversation="later")
    for budget in range(20, 200, 7):
        for text in (mem.review.brief(budget=budget), mem.context("nightly backups", budget=budget)):
            assert old not in text or "wasabi" in text


def test_recall_keeps_the_two_adjacent(mem):
    old = mem.remember("Builds run on the Jenkins box in the cellar", at=days_ago(9))
    for text in ("The cellar box holds spare cables", "Jenkins was the name of our first cat"):
        mem.remember(text, at=days_ago(20))
    new = mem.remember("builds run on hosted runners", at=days_ago(1))
    first, second, *_ = hits = mem.recall("builds on the Jenkins box in the cellar")
    assert (first.id, first.later, second.id) == (old.id, new.id, new.id)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)


def test_shared_words_will_do_without_an_embedder(db):
    with stet.open(db, embedder="none") as mem:
        mem.upkeep.policy(revision=False)
        mem.remember("nightly backups go to the NAS", at=days_ago(9))
        mem.add([{"text": "the nightly backups land in a bucket at wasabi"}], conversation="later")
        assert "wasabi" in mem.review.brief()
