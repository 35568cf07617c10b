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
        ("The 54 Elm Road shop opens at 10 am", "We moved the opening of the 54 Elm Road shop to 11 am"),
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
        ("The cache is Redis", "We moved the cache to Valkey but went back to Redis"),
        ("The project uses Black", "The project now uses mypy"),
        ("The proxy port is 3128 and its host is gw-1", "Changed the proxy port to 8118"),
    ],
)
def test_nothing_is_retired_that_may_still_be_true(old, new):
    assert relation(old, new, similarity=0.95) != "replaces"


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Her phone number is 555-0101", "His phone number is 555-0177"),
        ("My phone number is 555-0101", "Your phone number is 555-0177"),
        ("Our deadline is 3 May", "Their deadline moved to 9 May"),
        ("He lives in Leeds", "She lives in Cardiff"),
        ("Mi teléfono es 555-0101", "Su teléfono es 555-0177"),
        ("他的电话是555-0101", "她的电话是555-0177"),
        ("The flight to Rome is at 9:00", "The flight from Rome is at 17:00"),
        ("The train to Leeds is at 9:00", "The train from Leeds was moved to 17:00"),
        ("The price with tax is $12", "The price without tax is $10"),
        ("The dose before dinner is 5 mg", "The dose after dinner is 10 mg"),
        ("El vuelo a Roma es a las 9:00", "El vuelo desde Roma es a las 17:00"),
        ("The quota is 5 GB for guests", "Raised the quota to 50 GB for staff"),
        ("We use Postgres", "Uber migrated from Postgres to MySQL"),
        ("I live in Madrid", "My parents moved from Madrid to Seville"),
        ("I work at Google", "Tom left Google"),
        ("My uncle drives a Ford", "I switched to a Volvo"),
        ("Vivo en Madrid", "Mi hermana se mudó a Sevilla"),
        ("我住在北京", "我妈妈搬到了上海"),
        ("The wedding is in Porto", "The wedding caterer changed to Sabores"),
        ("The pool opens at 7 am", "The pool now closes at 9 pm"),
        ("One of our carriers is Maersk", "One of our carriers is Hapag"),
    ],
)
def test_another_owner_direction_purpose_or_part_is_another_thing(old, new):
    assert relation(old, new, similarity=0.95) is None


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("Her phone number is 555-0101", "I changed her phone number to 555-0177"),
        ("The flight to Rome is at 9:00", "The flight to Rome is at 17:00"),
        ("My door code is 1188", "My wife changed the door code to 7340"),
        ("My sister lives in Leeds", "My sister moved to Cardiff"),
        ("I live in Madrid", "My wife and I moved to Seville"),
        ("I live in Madrid", "Recently moved to Seville"),
        ("Search uses Solr", "We switched from Solr to Typesense"),
        ("We use Slack", "Chat moved to Discord"),
        ("Staging is db-3", "The staging cluster moved to db-7"),
        ("Mi número de sala es el 12", "Me cambiaron a la sala 30"),
        ("We use Postgres", "We migrated from Postgres to MySQL"),
        ("We use Jenkins", "Builds moved from Jenkins to Buildkite"),
        ("We moved the standup to 9:00", "She moved the standup to 10:00"),
        ("The cache is Redis", "We moved the cache to Valkey and it works"),
        ("The cache is Redis", "We moved the cache to Valkey because it failed"),
        ("The cache is Redis", "We rolled the cache back to Valkey"),
    ],
)
def test_the_same_thing_is_corrected_whoever_acts(old, new):
    assert relation(old, new) in ("replaces", "follows")


def test_your_in_a_reply_is_the_users_my():
    assert relation("My phone number is 555-0101", "Your phone number is now 555-0177", provenance="observation")


@pytest.mark.parametrize(
    "new",
    [
        "We moved the cache to Valkey but rolled it back", "We moved the cache to Valkey, then switched back",
        "We switched the cache to Valkey and undid it an hour later", "We moved the cache to Valkey. Then we reverted.",
        "We moved the cache to Valkey but it didn't work",
        "We decided against moving the cache to Valkey", "Nobody moved the cache to Valkey",
        "We ruled out switching the cache to Valkey", "Cambiamos la cache a Valkey pero lo revertimos",
        "cache换成Valkey，但是回滚了",
    ],
)  # fmt: skip
def test_a_change_that_was_refused_or_undone_does_nothing(new):
    assert relation("The cache is Redis", new) is None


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


@pytest.mark.parametrize(
    ("new", "is_replaced"),
    [
        ("Actually, let's use loguru for logging.", True),
        ("Scratch that, we'll use loguru for logging instead.", True),
        ("Change of plan. We're going with loguru as our logging library.", True),
        ("We switched to loguru for logging.", True),
        ("We use loguru for logging.", False),
        ("Actually, we also use loguru for logging.", False),
        ("Actually, don't use loguru for logging.", False),
        ("Actually, maybe we should use loguru for logging.", False),
        ("Actually, let's use loguru for tracing.", False),
        ("Actually, we use loguru for logging in the tests.", False),
        ("Actually, billing uses loguru for logging.", False),
        ("Actually, we use structlog for logging.", False),
    ],
)
def test_another_thing_for_the_same_purpose_replaces_a_choice_only_as_a_change(new, is_replaced):
    assert (relation("We decided to use structlog for logging.", new) == "replaces") == is_replaced


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("For logging, we'll use structlog.", "Actually, use loguru for logging instead of structlog.", "replaces"),
        ("I decided on bcrypt for hashing.", "New decision: argon2 for hashing.", "replaces"),
        ("We use eliot for logging.", "Correction: the logging library is now logbook.", "follows"),
        ("We'll keep the job queue in Redis.", "We're moving the job queue to RabbitMQ.", "follows"),
        ("Tokens expire after 1 hour.", "Wait, tokens should expire after 10 minutes.", "follows"),
        ("Let's use structlog for logging.", "Actually, let's use loguru instead.", "follows"),
        ("We use Postgres as the database.", "Actually, let's use Tailwind instead.", None),
        ("We use Kafka for events.", "Use SQS for emails, not Kafka.", None),
    ],
)
def test_a_choice_is_known_again_in_another_form_and_only_a_sure_change_retires_it(old, new, expected):
    assert relation(old, new) == expected


@pytest.mark.parametrize(
    ("old", "new", "is_outdone"),
    [
        ("The API timeout is 30 seconds.", "Change the API timeout to 10 seconds.", True),
        ("We use Sentry for error tracking.", "We dropped Sentry in favour of Rollbar.", True),
        ("The API listens on port 8080.", "The admin panel now listens on port 9090.", False),
        ("We use Postgres for billing.", "Actually, billing is broken.", False),
        ("We use eliot for logging.", "Actually, the logging library is outdated.", False),
        ("Let's use structlog for logging.", "Actually, let's use loguru instead.", False),
    ],
)
def test_a_linked_memory_is_outdone_only_by_one_that_can_stand_in_for_it(old, new, is_outdone):
    assert revision.is_outdone(old, new) == is_outdone
