"""Whether a memory answers a question."""

from datetime import UTC, datetime

import pytest

from stet.model.records import Record
from stet.rules.guard.answers import bearing, is_question
from tests.rules.tables import rows

NOW = datetime(2025, 1, 1, tzinfo=UTC)
BEARINGS = """
Ana owns billing => Who owns billing? => fact
Ana owns billing => Who owns search? =>
Ana owns billing => Tell the user who owns billing => fact
Ana owns billing => Who? =>
Does Ana own billing? => Who owns billing? =>
Maybe Ana owns billing => Who owns billing? => plan
Ana will own billing => Who owns billing? => plan
Next step: Ana owns billing => Who owns billing? => plan
It is late. Maybe Ana owns billing. => Who owns billing? => plan
The cache is Redis => Which cache do we use? => fact
We use Postgres => Which database do we use? => fact
We use Django => Which framework do we use? => fact
We use Django => Framework? =>
We use Redis => Which language do we use? =>
We use Foo => Which language do we use? => fact
We use Postgres => Which widget do we use? => fact
we use things => Which widget do we use? =>
Ana owns Foo => Which widget is it? =>
Foo is here => Which widget is it? =>
We use Foo => Which Widget do we use? => fact
Lunch is on Friday => When is lunch? => fact
Lunch is tasty => When is lunch? =>
Lunch is in the basement => Where is lunch? => fact
Lunch is on Friday => Where is lunch? =>
Lunch is tasty soup => Where is lunch? =>
Lunch is late because it rains => Why is lunch late? => fact
Lunch is late => Why is lunch late? =>
Lunch is at noon => When is the team lunch? =>
Ana owns billing => Which team owns billing? => fact
We use Redis => Does the team use Redis? => fact
We use Redis => Is Redis the team default? => fact
We use Redis => Is Redis for the team? => fact
We use Redis => Who chose Redis? =>
We use Redis => Did we choose Redis? => fact
The API key rotates daily => What is the API key? =>
The API key owner is Ana => What is the API key? =>
The API key is abc123 => What is the API key? => fact
The API key is abc123 and the key rotates => What is the API key? => fact
Use abc123 as the API key => What is the API key? => fact
The API key abc123 works => What is the API key? => fact
The API key value is abc123 => What is the API key? => fact
The key API is abc123 => What is the API key? => fact
The API key rotates daily => Is there an API key? => fact
We use Postgres => What is the database? => fact
The max connections are 10 => max_connections? => fact
The max connections are 10 => max-connections? => fact
It is Python => Language? => fact
Ana owns Foo => Which widget is Ana's? =>
Ana is late. Giraffes matter. => Which widget is Ana's? =>
Ana's editor is Vim => What is Ana's editor? => fact
From now on Ana will own billing => Who owns billing? => fact
Ana has taken over billing => Who owns billing? => fact
Redis => Redis? => fact
max connections => max_connections? => fact
We chose Redis => Who uses Redis? => fact
We use Postgres => Is there a database? => fact
Lunch is in a basement => Where is lunch? => fact
Lunch is soup => What is lunch? => fact
Lunch starts early => What is lunch? =>
The API key rotates daily => What's the API key? =>
The staging API key rotates daily => What is the staging API key? =>
Ana likes tea => Ana's tea? => fact
Use Django => Which framework do we use? => fact
We use Django => Which framework uses Django? =>
We use. Things => Which widget do we use? =>
Ana leads Foo => Which widget is it? =>
Ana owns billing with Foo => Which widget does Ana own? => fact
We use gizmo-3 => Which language do we use? => fact
We use Foo => Which Friday do we use? =>
Ana likes tea => Ana likes — tea? => fact
La base de datos es db-3 => ¿Cuál es la base de datos? => fact
生产数据库是 db-9 => 生产数据库是什么？ => fact
生产数据库是 db-9 => 测试数据库是什么？ =>
"""


def record(text, **fields):
    return Record(id="a", text=text, at=NOW, recorded_at=NOW, **fields)


@pytest.mark.parametrize(("text", "question", "found"), rows(BEARINGS))
def test_a_memory_answers_only_if_it_speaks_of_all_that_is_asked(text, question, found):
    assert bearing(record(text), question) == (found or None)


@pytest.mark.parametrize(
    ("text", "fields", "found"),
    [
        ("Ana owns it", {"key": "billing", "heading": "Teams"}, "fact"),
        ("Ana owns it", {"tags": ("billing", "teams")}, "fact"),
        ("Does Ana?", {"heading": "Who owns billing"}, None),
        ("Maybe Ana", {"heading": "Ana owns billing"}, "plan"),
        ("Ana owns billing", {"kind": "plan"}, "plan"),
        ("Ana owns billing", {"provenance": "plan"}, "plan"),
        ("Ana owns billing", {"kind": "commitment"}, "plan"),
        ("Ana owns billing, which is due on Friday", {"kind": "commitment"}, "fact"),
    ],
)
def test_labels_may_name_the_subject_or_mark_a_plan(text, fields, found):
    assert bearing(record(text, **fields), "Who owns billing?") == found


def test_a_question_is_told_from_a_deed():
    assert is_question("Did we drop the table?") and not is_question("Drop the table")
