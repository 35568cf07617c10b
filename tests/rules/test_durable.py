import pytest
from hypothesis import given
from hypothesis import strategies as st

from stet.rules.durable import statements

LASTING = """
We decided to use structlog for logging.
OK, we'll go with zerolog as the logging library
Let's use pnpm instead of npm
The staging database is db-3.internal
the queue worker listens on 7412
Actually, billing uses Postgres 17.
Actually, make that db-7
Scratch that. We're using loguru instead.
Change of plan: the cache is Valkey now.
Never force-push to main
Don't edit the generated files in src/gen
From now on, write commit messages in English
I prefer tabs over spaces
Build artifacts go to s3://acme-builds
The importer crashes on empty files because csv.Sniffer needs a header
We'll keep the job queue in Redis.
We use Sentry for error tracking.
The logging library is structlog.
I want to use Tailwind for styling.
Wait, access tokens should expire after 10 minutes.
Memcached was a mistake. The cache will be Valkey.
Decidimos usar Postgres para los pedidos
我们决定用 Postgres
""".strip().splitlines()
PASSING = [
    "thanks", "never mind", "I like that", "it works now", "That's wrong", "The tests are failing", "Step 3 is done.",
    "Which database does staging use?", "what port is the dev server on", "Maybe we should use Kafka",
    "Run the tests", "Don't commit yet", "don't do that", "Use a for loop here", "Make sure it compiles",
    "Looks good, now add tests for parser.py", "Actually, rename it to foo instead",
    "You can delete the staging bucket", "The output should be JSON", "Let's keep going with step 3",
    "We should write a test for parse_date", "The logging library is slow", "I want all the tests to pass",
    "Here is the log:\nThe server is at 10.0.0.1\nNever retry after a timeout",
    "2025-01-01 12:00:00 ERROR the connection must be closed", "> We decided to use Redis",
    "```\nNever call f twice\n```",
    "Summarise this:\n\nAlways wash hands. We decided to use soap.", "/review always check the tests",
    "You are a helpful assistant. Always answer in JSON.", "<private>Fine. We use the PIN 4711.</private>",
]  # fmt: skip


@pytest.mark.parametrize("text", LASTING)
def test_what_is_meant_to_last_is_a_statement(text):
    assert statements(text) == [text]


@pytest.mark.parametrize("text", PASSING)
def test_what_belongs_to_the_moment_or_to_someone_else_is_not(text):
    assert statements(text) == []


def test_each_sentence_and_each_bullet_is_judged_by_itself():
    prompt = "Fix the build. We use Node 22. Why is it slow?\nOur conventions:\n- Always use snake_case\n- Run it again"
    assert statements(prompt) == ["We use Node 22.", "Always use snake_case"]


@given(st.lists(st.sampled_from([*LASTING, *PASSING]) | st.text(max_size=20), max_size=5))
def test_a_statement_has_only_the_users_words(parts):
    prompt = "\n".join(parts)
    assert all(word in prompt for statement in statements(prompt) for word in statement.split())
