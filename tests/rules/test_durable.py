import pytest
from hypothesis import given
from hypothesis import strategies as st

from stet.rules.durable import statements, tells_something
from tests.rules.tables import rows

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
JUDGED = """
Redis is out. We're on Valkey. => kept
Sessions aren't in Redis any more. They're stored in DynamoDB. => kept
Hash passwords with bcrypt. => kept
Format files in src/app with black => passes
Coverage must stay above 80%. => kept
Write-ups go in Notion. => kept
New policy: PRs get a rebase merge => kept
Can you remember that we deploy on Fridays? => kept
Do we always deploy on Fridays? => passes
Do you remember that bug in the importer? => passes
Dear Priya => passes
Hello from Lisbon => passes
Thanks a lot, Claude => passes
Many thanks, Claude => passes
We now use loguru => kept
Dear Priya, the launch is on 14 May => kept
Things changed a lot => passes
Plans changed => passes
I updated the file => passes
The code changed quite a bit => passes
We dropped mocks => kept
The theme changed to dark => kept
Switched to loguru => kept
I need to send Priya the plan by Friday => kept
I need to sort this by name => passes
Always do that => passes
Always run it first => passes
That must always match the schema => kept
That must always match production => passes
Always lint => kept
Always => passes
Avoid mocks => kept
From now on you can delete the staging bucket => passes
We decided to use Redis for now => kept
We use Redis for now => passes
Use that instead => passes
Make it 30 seconds => kept
We'll deploy with care => kept
We'll deploy with Helm tomorrow => passes
That will be Postgres => passes
Lunch will be lovely => passes
Lunch will be at 1pm => kept
Postgres will be annoying => passes
The logging library will be structlog => kept
It moved to port 8080 => kept
It runs on port 8080 => passes
The importer crashes on empty files => passes
We use Sentry for errors => kept
We might use Sentry for errors => passes
Our build is slow => passes
Our office has a garden => kept
Our office was a bakery => passes
The office is lovely => passes
The office is in Lisbon => kept
Priya owns billing => kept
The importer uses pandas => kept
The cache is redis => kept
The office in Lisbon => kept
You are in Lisbon => passes
I saw Priya in Lisbon => passes
"Always lint" => kept
OK, so, run the tests on Python 3.12 => passes
*Run the tests on Python 3.12* => passes
Patience is the key => passes
OK, Lunch will be lovely => passes
All JWTs should expire quickly => kept
Over in Buenos Aires => passes
PDF thumbnails => passes
You have 3 unread messages => passes
"""
TELLING = """
The garden gate sticks in wet weather => yes
Always lint => yes
Garden gate sticks => yes
Garden gate => no
The garden gate sticks in wet weather? => no
Describe the garden gate in wet weather => no
The garden gate sticks for now => no
It sticks in wet weather => no
You can paint the garden gate => no
The garden gate looks rusty => no
Maybe the garden gate sticks => no
> The garden gate sticks in wet weather => no
"""
RULE, OTHER_RULE = "Never force-push to main.", "Always sign commits."


@pytest.mark.parametrize("text", LASTING)
def test_what_is_meant_to_last_is_a_statement(text):
    assert statements(text) == [text]


@pytest.mark.parametrize("text", PASSING)
def test_what_belongs_to_the_moment_or_to_someone_else_is_not(text):
    assert statements(text) == []


@pytest.mark.parametrize(("length", "are_one"), [(400, True), (401, False)])
def test_a_sentence_that_completes_another_stays_with_it_up_to_a_length(length, are_one):
    first, second = "We dropped Redis.", "We're on Valkey."
    prompt = f"We use Node 22. {first.replace('.', ' ' * (length - 34) + '.')} {second}"
    assert statements(prompt)[0] == "We use Node 22."
    assert any("Redis" in text and second in text for text in statements(prompt)) == are_one


def test_each_sentence_and_each_bullet_is_judged_by_itself():
    prompt = "Fix the build. We use Node 22. Why is it slow?\nOur conventions:\n- Always use snake_case\n- Run it again"
    assert statements(prompt) == ["We use Node 22.", "Always use snake_case"]


@pytest.mark.parametrize(("text", "answer"), rows(JUDGED))
def test_a_sentence_is_kept_if_it_is_firm_definite_and_stands_by_itself(text, answer):
    assert statements(text) == ([text] if answer == "kept" else [])


@pytest.mark.parametrize(("text", "answer"), rows(TELLING))
def test_less_is_asked_of_a_prompt_that_tells_something(text, answer):
    assert tells_something(text) is (answer == "yes")


@pytest.mark.parametrize(("terms", "tells"), [(30, True), (31, False)])
def test_a_long_heap_of_words_tells_nothing(terms, tells):
    assert tells_something(" ".join(f"{a}{b}ox" for a in "bcdfghj" for b in "aeiou")[: terms * 5]) is tells


@pytest.mark.parametrize(
    ("prompt", "kept"),
    [
        (f"Here is the log:\n{RULE}", []),
        (f"Here is the log:  \n{RULE}", []),
        (f"日志如下：\n{RULE}", []),
        (f"Translate into French:\n{RULE}", []),
        (f"{RULE} Here is the log:\n{OTHER_RULE}", [RULE]),
        (f"Remember the following:\n{RULE}", [RULE]),
        (f"> quoted\n{RULE}", [RULE]),
        (f"{RULE}```make```{OTHER_RULE}", [RULE, OTHER_RULE]),
        (f"{RULE} {RULE}", [RULE]),
    ],
)
def test_what_is_pasted_is_left_out_and_what_is_typed_around_it_is_not(prompt, kept):
    assert statements(prompt) == kept


def padded(text, length):
    return f"{text}\n".ljust(length, ">")


@pytest.mark.parametrize(
    ("lengths", "kept"),
    [((999, 1002, 999), [0, 1, 2]), ((999, 1003, 999), [0, 2]), ((1000, 1003, 999), [2]), ((999, 1003, 1000), [0])],
)
def test_of_a_long_prompt_only_a_short_first_and_last_paragraph_count(lengths, kept):
    rules = [RULE, OTHER_RULE, "Never skip reviews."]
    assert statements("\n\n".join(map(padded, rules, lengths))) == [rules[place] for place in kept]


@pytest.mark.parametrize(("length", "count"), [(400, 1), (401, 0)])
def test_a_very_long_sentence_is_no_statement(length, count):
    assert len(statements(("Always sign commits" + " and tags" * 50)[:length])) == count


@pytest.mark.parametrize(("cue", "longest"), [("Scratch that", 29), ("That was a mistake", 79)])
def test_only_a_short_cue_stays_with_the_next_sentence(cue, longest):
    short, long = cue.ljust(longest, "!"), cue.ljust(longest + 1, "!")
    assert statements(f"{short} {RULE}") == [f"{short} {RULE}"]
    assert statements(f"{long} {RULE}") == [RULE]


def test_a_prompt_gives_at_most_twenty_statements():
    rules = [f"Never restart db-{number}" for number in range(21)]
    assert statements("\n".join(rules)) == rules[:20]


@given(st.lists(st.sampled_from([*LASTING, *PASSING]) | st.text(max_size=20), max_size=5))
def test_a_statement_has_only_the_users_words(parts):
    prompt = "\n".join(parts)
    assert all(word in prompt for statement in statements(prompt) for word in statement.split())
