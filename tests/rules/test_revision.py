"""What one statement does to another, by the rules alone."""

from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stet.model.records import Record
from stet.rules import echo, revision
from stet.text.claims import announces_value
from stet.text.sentences import sentence_spans

THEN = datetime(2025, 1, 1, tzinfo=UTC)


def relation(old, new, *, similarity=0.6, judge=None, after=timedelta(days=1), **fields):
    earlier = Record(id="a", text=old, at=THEN, recorded_at=THEN)
    later = Record(id="b", text=new, at=THEN + after, recorded_at=THEN, **fields)
    finding = revision.compare(earlier, later, similarity, judge)
    return finding and finding.relation


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Tokens expire after 3600 seconds", "Tokens now expire after 15 minutes"),
        ("Jobs go through Celery", "We replaced Celery with Dramatiq"),
        ("The default branch is master", "Renamed the default branch to main"),
        ("Priya owns billing", "Marco has taken over billing"),
        ("I'm vegetarian", "I'm not vegetarian anymore"),
        ("Backups are stored in eu-west-1", "Backups are stored in eu-central-1"),
        ("El puerto del proxy es 3128", "Cambiamos el puerto del proxy a 8118"),
        ("日志保留时间是30天", "日志保留时间改为90天"),
    ],
)
def test_a_plain_correction_replaces(old, new):
    assert relation(old, new) == "replaces"


@pytest.mark.parametrize(
    "new",
    [
        "Is the cache Valkey now?", "Maybe we switched the cache to Valkey", "We plan to move the cache to Valkey",
        "We'll move the cache to Valkey next year", "We never moved the cache to Valkey",
        "Don't switch the cache to Valkey",
        "If it grows we move the cache to Valkey", "Quizá cambiamos la cache a Valkey", "cache可能换成Valkey",
    ],
)  # fmt: skip
def test_questions_hedges_and_plans_do_nothing(new):
    assert relation("The cache is Redis", new) is None


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The north gate code is 1188", "Changed the south gate code to 7340"),
        ("My sister lives in Leeds", "My brother moved to Cardiff"),
        ("Tom's laptop is a ThinkPad", "I switched my laptop to a MacBook"),
        ("We sell in Canada", "We now sell in Mexico as well"),
        ("I'm allergic to peanuts", "I'm allergic to shellfish"),
        ("I repaired the gate", "I repainted the fence"),
        ("Order 1001 ships on Monday", "Order 1002 was rescheduled to Friday"),
        ("测试环境的数据库是db-7", "生产环境的数据库是db-1"),
    ],
)
def test_two_things_are_left_alone_however_close_their_vectors(old, new):
    assert relation(old, new, similarity=0.95) is None


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("The meeting is on Monday", "The meeting was moved to Room 12"),
        ("The backend is written in Nim", "The backend moved to Contabo"),
        ("The project uses Black", "The project now uses mypy"),
        ("The proxy port is 3128 and its host is gw-1", "Changed the proxy port to 8118"),
    ],
)
def test_nothing_is_retired_that_may_still_be_true(old, new):
    assert relation(old, new, similarity=0.95) != "replaces"


def test_what_nothing_settles_is_a_conflict():
    assert relation("The cache is enabled", "The cache is not enabled") == "conflicts"
    assert relation("The proxy port is 3128", "The proxy port is 8118", after=timedelta(0)) == "conflicts"


def test_the_same_frame_with_another_ending_is_a_later_word():
    assert (
        relation("the waltz was invented in the town of Linz", "the waltz was invented in the town of Graz")
        == "follows"
    )
    assert relation("the waltz was invented in the town of Linz", "the polka was invented in the town of Graz") is None


def test_a_write_labelled_as_a_plan_replaces_nothing():
    assert relation("The proxy port is 3128", "Changed the proxy port to 8118", provenance="plan") is None


def test_a_judge_is_asked_only_about_the_unsure():
    unsure = "The cluster has 3 nodes", "The cluster has 7 nodes now"
    assert [relation(*unsure, judge=lambda *_, p=p: p) for p in (0.5, 1.0)] == ["follows", "replaces"]
    assert relation("My sister lives in Leeds", "My brother moved to Cardiff", judge=lambda *_: 1.0) is None


PIECES = """the a my 's is was not no longer now moved replaced with to from instead of and but , . ? : ->
port cache db-3 Ana Redis 5 May 30 days owns uses is gone we ya no de cambiamos 改为 是 的 不 库 ( ) back one"""
SENTENCES = st.lists(st.sampled_from(PIECES.split()), max_size=10).map(" ".join) | st.text(max_size=30)


@settings(max_examples=400)
@given(SENTENCES, SENTENCES, SENTENCES)
def test_any_words_can_be_compared_and_a_question_changes_nothing(old, new, third):
    assert relation(old, new) in (None, "replaces", "follows", "conflicts")
    assert echo.echo_of(third, old, new) in (None, "restates", "mentions")
    if len(sentence_spans(question := f"{new}?")) == 1:
        assert (relation(old, question), announces_value(question)) == (None, False)


@given(st.text())
def test_sentences_tile_their_text(text):
    assert "".join(text[start:end] for start, end in sentence_spans(text)) == text
