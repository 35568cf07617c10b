"""What one statement does to another by the plain rules, with no judge at hand."""

from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from stet.language.changes import announcements
from stet.model.embedding import Opinion
from stet.model.records import Record
from stet.rules.corrections import echo, revision
from stet.text.sentences import sentence_spans
from tests.rules.tables import rows

THEN = datetime(2025, 1, 1, tzinfo=UTC)
LABELLED = Path(__file__).parents[3] / "training" / "judge" / "data"


def relation(old, new, *, judge=None, **fields):
    earlier = Record(id="a", text=old, at=THEN, recorded_at=THEN)
    later = Record(id="b", text=new, at=THEN + timedelta(days=1), recorded_at=THEN, **fields)
    finding = revision.compare(earlier, later, judge)
    return finding and finding.relation


@pytest.mark.parametrize("rule", revision.RULES, ids=lambda rule: rule.reason)
def test_each_rule_fires_on_its_example_and_spares_the_other(rule):
    assert revision.rule_for(*rule.fires) is rule
    assert revision.rule_for(*rule.spares) is not rule


PLAIN = """
Tokens expire after 3600 seconds => Tokens now expire after 15 minutes
Jobs go through Celery => We replaced Celery with Dramatiq
CI runs on Jenkins => We moved CI to Buildkite
The default branch is master => Renamed the default branch to main
The port is 3000 => Actually, the port is 4000
The 54 Elm Road shop opens at 10 am => We moved the opening of the 54 Elm Road shop to 11 am
I'm vegetarian => I'm not vegetarian anymore
I drink coffee => I no longer drink coffee
El puerto del proxy es 3128 => Cambiamos el puerto del proxy a 8118
Usamos Celery => Reemplazamos Celery por Dramatiq
Me gusta el café => Ya no me gusta el café
日志保留时间是30天 => 日志保留时间改为90天
缓存是Redis => 缓存换成Valkey了
"""


@pytest.mark.parametrize(("old", "new"), rows(PLAIN))
def test_a_plain_announcement_replaces(old, new):
    assert relation(old, new) == "replaces"


NOT_MEANT = """
Is the cache Valkey now?
Maybe we switched the cache to Valkey
We plan to move the cache to Valkey
We never moved the cache to Valkey
Don't switch the cache to Valkey
We moved the cache to Valkey but rolled it back
We moved the cache to Valkey, then switched back
We moved the cache to Valkey. Then we reverted.
We decided against moving the cache to Valkey
The cache is now Valkey as well
Quizá cambiamos la cache a Valkey
Cambiamos la cache a Valkey pero lo revertimos
cache可能换成Valkey
cache换成Valkey，但是回滚了
"""


@pytest.mark.parametrize("new", NOT_MEANT.strip().splitlines())
def test_a_question_a_plan_or_a_change_that_did_not_last_does_nothing(new):
    assert relation("The cache is Redis", new) is None


STILL_TRUE = """
The default branch is main => Switched to branch develop
The default branch is main => Switched from main to develop
The API runs on port 3000 => The new API runs on port 5000
The API runs on port 3000 => The new API now runs on port 5000
The API runs on port 3000 => The old API moved to port 5000
The north gate code is 1188 => Changed the south gate code to 7340
My sister lives in Leeds => My brother moved to Cardiff
Tom's laptop is a ThinkPad => I switched my laptop to a MacBook
Order 1001 ships on Monday => Order 1002 was rescheduled to Friday
The meeting is on Monday => The meeting was moved to Room 12
The backend is written in Nim => The backend moved to Contabo
The budget is $500 => The budget was cut by $100
The project uses Black => The project now uses mypy
The proxy port is 3128 and its host is gw-1 => Changed the proxy port to 8118
Her phone number is 555-0101 => His phone number is now 555-0177
The train to Leeds is at 9:00 => The train from Leeds was moved to 17:00
The quota is 5 GB for guests => Raised the quota to 50 GB for staff
We use Postgres => Uber migrated from Postgres to MySQL
We use Redis => We removed the Redis password
Priya owns billing => Priya is out
Vivo en Madrid => Mi hermana se mudó a Sevilla
测试环境的数据库是db-7 => 生产环境的数据库改为db-1
"""


@pytest.mark.parametrize(("old", "new"), rows(STILL_TRUE))
def test_what_may_still_be_true_is_not_retired_however_sure_the_judge_is(old, new):
    assert relation(old, new) != "replaces"
    assert relation(old, new, judge=lambda *_: Opinion(corrects=1.0, repeats=0.0)) != "replaces"


def test_labelled_look_alikes_are_not_retired():
    lines = [line.split("\t") for file in LABELLED.glob("pairs-*.tsv") for line in file.read_text("utf-8").splitlines()]
    pairs = [(old, text) for old, _, *look_alikes in lines for text in look_alikes]
    assert len(pairs) > 5000
    retired = {old for old, text in pairs if relation(old, text) == "replaces"}
    # Its look-alike plainly announces a move, to Aura. No rule can know that Aura is Neo4j's own hosting.
    assert retired <= {"The graph of accounts is stored in Neo4j."}


def test_the_judge_can_veto_a_rule():
    doubt = Opinion(corrects=0.0, repeats=0.0)
    assert relation("CI runs on Jenkins", "We moved CI to Buildkite", judge=lambda *_: doubt) is None


@pytest.mark.parametrize(
    ("fields", "expected"),
    [({"provenance": "plan"}, None), ({"provenance": "noticed"}, "follows"), ({"form": "turn"}, "follows")],
)
def test_only_a_confirmed_statement_replaces(fields, expected):
    assert relation("The proxy port is 3128", "Changed the proxy port to 8118", **fields) == expected


PIECES = """the a my 's is was not no longer now moved replaced with to from instead of and but , . ? : ->
port cache db-3 Ana Redis 5 May 30 days owns uses is gone we ya no de cambiamos 改为 是 的 不 库 ( ) back one"""
SENTENCES = st.lists(st.sampled_from(PIECES.split()), max_size=10).map(" ".join) | st.text(max_size=30)


@settings(max_examples=400)
@given(SENTENCES, SENTENCES, SENTENCES)
def test_any_words_can_be_compared_and_a_question_changes_nothing(old, new, third):
    assert relation(old, new) in (None, "replaces", "follows", "conflicts")
    for same_key in (False, True):
        assert echo.echo_of(third, old, new, same_key=same_key) in (None, "restates", "mentions")
    if len(sentence_spans(question := f"{new}?")) == 1:
        assert (relation(old, question), announcements(question)) == (None, [])


@given(st.text())
def test_sentences_tile_their_text(text):
    assert "".join(text[start:end] for start, end in sentence_spans(text)) == text
