"""What repeats a corrected value, and what is news."""

import pytest

from stet.rules.corrections.echo import echo_of, goes_back, retired
from tests.rules.tables import rows

OLD, NEW = "The staging database is db-3.internal", "We moved staging to db-7"

NEWS = """
The owner is John Smith | The owner is Mary Lee | The owner is John Baker
Sprint 12 ends on Friday | Sprint 13 ends on Monday | Sprint 14 ends on Friday
Allowed regions: eu-west-1 | Allowed regions: us-east-1 | Allowed regions: eu-west-1, ap-south-1
The standup is at 9:00 on Monday | The standup is at 10:00 on Monday | The standup is at 9:00 on Tuesday
Tests are failing | Tests are passing | Tests are failing on Windows only
The venue is Victoria Hall | The venue is Elm Court | The venue is Victoria Park
The reviewer is Inés | The reviewer is Kofi | The reviewer is Inés Prado
We stay at the Grand Hotel Central | We stay at the Ibis | We stay at the Grand Hotel
Release 4.1 is blocked | Release 4.2 is ready | Release 4.3 is blocked
Yoga is at 18:00 on Monday | Yoga is at 19:00 on Thursday | Yoga is at 18:00 on Thursday
Open ports: 80, 443 | Open ports: 22 | Open ports: 80
The build is broken | The build is fine | The build is broken on older phones
The walls are beige | The walls are ochre | The walls are pale beige
Working on the signup form | Working on the invoices | Working on the signup form validation
The cache is Redis | The cache is Valkey | The cache is Redis 7
The dose is 10 mg | The dose is 20 mg | The dose is 10 mg on weekends
The quota is 5 GB | The quota is 8 GB | The quota is 5 GB for guests
Deploys are paused | Deploys are open | Frontend deploys are paused
Lunch is soup | Lunch is pasta | Lunch is soup and bread
The courier is DHL | The courier is UPS | The courier is DHL. Tracking number 884213.
The flight is BA117 on 3 May | The flight is VS45 on 3 May | The flight is BA117 on 9 May
La responsable es Ana Ruiz | La responsable es Eva Gil | La responsable es Ana Soto
La clase es el lunes a las 9:00 | La clase es el lunes a las 11:00 | La clase es el jueves a las 9:00
第3期的截止日期是5月14日 | 第4期的截止日期是5月21日 | 第5期的截止日期是5月14日
Staging runs on db-3 | Staging runs on db-7 | Staging runs on db-3 and replicas
Staging runs on db-3 | Staging runs on db-7 | Staging runs on db-3 except holidays
Staging runs on db-3 | Staging runs on db-7 | Port 5432: db-3
The quota is 5 GB | The quota is 8 GB | The quota is 5 GB. It lasts 5 days.
"""
REWORDINGS = """
Staging runs on db-3 | Staging runs on db-7 | Staging still runs on db-3, as usual
Staging runs on db-3 | Staging runs on db-7 | Staging uses the db-3 cluster
Staging runs on db-3 | Staging runs on db-7 | Connect to db-3 for staging
Staging runs on db-3 | Staging runs on db-7 | Staging was moved from db-7 to db-3
The owner is John Smith | The owner is Mary Lee | John Smith is the owner
The owner is John Smith | The owner is Mary Lee | It belongs to John Smith, of course
Tests are failing | Tests are passing | The tests are still failing
CI runs on Jenkins | CI runs on Buildkite | We use Jenkins for builds
CI runs on Jenkins | CI runs on Buildkite | CI runs on Jenkins, so edit the Jenkinsfile
CI runs on Jenkins | CI runs on Buildkite | CI runs on Jenkins according to the README
The staging database is db-3 | We moved staging to db-7 | STAGING_DB=db-3
Builds run on Jenkins | We moved CI to Buildkite | CI is Jenkins
The timeout is 60 seconds | The timeout is 5 seconds | Requests time out after 1 minute
The standup is at 9:00 on Monday | The standup is at 10:00 on Monday | Monday's standup starts at 9:00
The launch is on 14 May | The launch is on 2 June | We launch on May 14th
Allowed regions: eu-west-1 | Allowed regions: us-east-1 | Only eu-west-1 is allowed
The budget is $500 | The budget is $800 | We can spend 500 dollars
My editor is Vim | My editor is Helix | The user edits code in Vim
The cache is Postgres | The cache is Valkey | The cache is PostgreSQL, as far as I know
The walls are beige | The walls are ochre | The walls are beige as always
El puerto es 3128 | El puerto es 8118 | El puerto sigue siendo 3128, como siempre
日志保留时间是30天 | 日志保留时间是90天 | 日志还是保留30天
Staging runs on db-3 | Staging runs on db-7 | Staging on db-3 is fine for testing
Staging runs on db-3 | Staging runs on db-7 | Staging runs on db-3, with no trouble
Staging runs on db-3 | Staging runs on db-7 | We confirmed staging runs on db-3
Staging runs on db-3 | Staging runs on db-7 | Existing staging runs on db-3
Staging runs on db-3 | Staging runs on db-7 | The log confirms staging runs on db-3
Staging runs on db-3 | Staging runs on db-7 | Evidently staging runs on db-3
Staging runs on db-3 | Staging runs on db-7 | I know staging runs on db-3
The nightly billing export format is CSV | It is Parquet now | The export is CSV
Practice is 2 hours daily | It is 3 hours weekly now | It is 2 hours daily
It is John Smith | It is Mary Lee | It is John. John Smith.
Never deploy on Fridays | Deploy on Fridays | Deploy on Fridays is not allowed
日志保留时间是30天 | 日志保留时间是90天 | 看来日志保留时间是30天
"""


def sequences(table):
    return [line.split(" | ") for line in table.strip().splitlines()]


@pytest.mark.parametrize(("old", "new", "text"), sequences(NEWS))
def test_under_one_key_a_new_value_or_qualifier_is_no_echo(old, new, text):
    assert echo_of(text, old, new, same_key=True) is None


@pytest.mark.parametrize(("old", "new", "text"), sequences(REWORDINGS))
def test_under_one_key_the_old_value_in_other_words_is_an_echo(old, new, text):
    assert echo_of(text, old, new, same_key=True) == "restates"


RETURNS = [
    "Staging was migrated to db-3.internal",
    "Staging was moved to db-3.internal",
    "The staging database was changed to db-3.internal yesterday",
    "We moved staging from db-7 to db-3.internal",
    "The staging database is db-3.internal, not db-7",
    "Staging is on db-3 instead of db-7",
    "We replaced db-7 with db-3",
    "Staging is no longer on db-7, it is on db-3",
]


@pytest.mark.parametrize("text", RETURNS)
def test_a_return_to_the_old_value_is_an_echo_that_goes_back(text):
    assert echo_of(text, OLD, NEW)
    assert goes_back(text, OLD)


def test_a_return_needs_no_subject_if_it_names_both_values():
    assert echo_of("We switched from Buildkite to Jenkins", "CI runs on Jenkins", "We moved CI to Buildkite")


@pytest.mark.parametrize(
    "text",
    [
        "not db-7 but db-3",
        "Staging is not db-7 but db-3",
        "It's not db-7, it's db-3",
    ],
)
def test_to_deny_the_new_value_for_the_old_is_an_echo_that_goes_back(text):
    assert echo_of(text, OLD, NEW)
    assert goes_back(text, OLD)


@pytest.mark.parametrize(
    "text",
    [
        "Staging is not db-3 but db-7",
        "Production is not on db-7 but on db-3",
        "Staging is not only on db-7 but also on db-3",
    ],
)
def test_another_contrast_is_no_echo(text):
    assert echo_of(text, OLD, NEW) is None


@pytest.mark.parametrize("more", [1, 30])
def test_a_short_form_of_the_value_is_an_echo_beside_other_sentences(more):
    assert echo_of("Staging is on db-3. " + "Lunch is at noon. " * more, OLD, NEW) == "mentions"


def test_the_sentences_with_the_value_in_a_long_text_are_not_run_together():
    assert echo_of(f"Is it db-3? Staging is on db-3\n{'Lunch is at noon. ' * 30}Is it db-3?", OLD, NEW)


def test_a_host_or_a_port_is_known_within_an_address_unless_the_address_was_the_value():
    assert echo_of("Staging is at postgres://app@db-3.internal/shop", OLD, NEW)
    assert echo_of("The API is at localhost:3000", "The API runs on port 3000", "The API moved to port 4000")
    old, new = "The API is at https://acme.test/v1", "The API moved to https://acme.test/v2"
    assert echo_of("Call the API at https://acme.test/v1", old, new)
    assert echo_of("Call the API at https://acme.test/v3", old, new) is None


NEWS_OF_THE_VALUE = [
    "db-3 will be decommissioned on 4 June",
    "db-3 is now the QA database",
    "db-3 has 2 TB of free disk",
    "db-3 is in Frankfurt",
    "The staging host db-3 will be retired on Friday",
    "The staging database was db-3",
    "We moved staging from db-3 to db-7",
]


@pytest.mark.parametrize("text", NEWS_OF_THE_VALUE)
def test_news_of_the_old_value_itself_is_no_echo(text):
    assert echo_of(text, OLD, NEW) is None


@pytest.mark.parametrize("text", ["db-3 is the staging database", "db-3 hosts staging"])
def test_the_old_value_as_the_subject_can_still_be_an_echo(text):
    assert echo_of(text, OLD, NEW)


KEPT = """
The cache is Redis | The cache is Redis
The cache is Redis | Redis is the cache
The cache is Redis | OK
The staging cache is Redis | The cache is Redis
The cache is Redis | Redis cache
"""


@pytest.mark.parametrize(("old", "new"), sequences(KEPT))
def test_a_text_that_keeps_the_value_retires_nothing(old, new):
    assert retired(old, new) is None
    assert echo_of(old, old, new) is None


# Under each correction, later texts and how they echo what it retired, if they do.
ECHOES = {
    "The staging database is db-3 | We moved staging to db-7": """
        The staging database is db-3 => restates
        Staging is on db-3 => restates
        The staging database is db-3. Lunch is at noon. => mentions
        The staging database is db-3, the cache is Redis => mentions
        Connect to db-3 =>
        Use db-3 => restates
        Is the staging database db-3? =>
        The staging database is not db-3 =>
        The production database is db-3 =>
        The staging database is db-3. No, it is db-7. =>
        The staging host db-3 is retired =>
        Staging was back on db-3 => restates
        Last year staging ran on db-3 =>
        The staging host db-3 is retired for good =>
    """,
    "Billing uses MariaDB | Billing uses MySQL now": """
        Billing uses MariaDB => restates
        Search uses MariaDB =>
        Search for billing uses MariaDB => mentions
        The billing export uses MariaDB =>
        We use MariaDB =>
        MariaDB is fast =>
        We told billing to use MariaDB => mentions
    """,
    "I drive a Civic | I drive a Corolla now": """
        I drive a Civic => restates
        Ana drives a Civic =>
        The Civic is a popular model =>
    """,
    "We use Slack | We switched to Discord": """
        We use Slack => restates
        It is Slack => restates
        Acme uses Slack =>
        Slack is expensive =>
    """,
    "Never deploy on Fridays | Deploy on Fridays": """
        Never deploy on Fridays => restates
        Deploy on Fridays =>
    """,
    "The launch was on Monday | The launch was on Tuesday": """
        The launch was on Monday => restates
        The launch party was on Monday =>
    """,
    "The billing database is MariaDB | It is MySQL now": """
        Ana says the billing database is MariaDB => mentions
        The billing database replica is MariaDB =>
        The Acme billing database is MariaDB =>
    """,
    "The nightly billing export format is CSV | It is Parquet now": """
        Finance opens the export in CSV =>
    """,
    "The launch happened yesterday at 9:00 | The launch happened at 10:00": """
        Yesterday at 9:00 the launch happened => restates
    """,
    "Billing migrated to MariaDB | Billing migrated to MySQL": """
        The billing export migrated to MariaDB =>
    """,
    "Lunch is tomato soup | Lunch is pasta": """
        Lunch is tomato salad =>
    """,
    "Ana likes Python | Ana likes Rust": """
        Everyone likes Python =>
    """,
    "I use db-3 | I use db-7 now": """
        Your billing service uses db-3 =>
    """,
    "日志保留时间是30天 | 日志保留时间是90天": """
        日志保留时间确实是30天 => mentions
    """,
}


@pytest.mark.parametrize(
    ("pair", "text", "echo"), [(pair, *row) for pair, table in ECHOES.items() for row in rows(table)]
)
def test_with_no_key_an_echo_asserts_the_old_value_of_the_same_thing(pair, text, echo):
    assert echo_of(text, *pair.split(" | ")) == (echo or None)


GOING_BACK = """
Staging is back on db-3 => yes
We moved staging to db-3 => yes
We are moving staging to db-3 => yes
Switch staging to db-3 => yes
Actually, staging is on db-3 => yes
Staging is now on db-3 => yes
Staging is on db-3, not db-7 => yes
Staging is on db-3 => no
Is staging back on db-3? => no
Maybe staging is back on db-3 => no
Staging was replaced by db-3 => yes
"""


@pytest.mark.parametrize(("text", "answer"), rows(GOING_BACK))
def test_going_back_takes_a_firm_word_of_change(text, answer):
    assert goes_back(text, OLD) is (answer == "yes")


def test_a_word_of_change_that_the_old_text_had_is_only_repeated():
    assert not goes_back("We moved staging to db-3", "We moved staging to db-3")


ASIDES = ["It was slow but staging is db-3", "Staging is on db-3 and old backups are removed nightly"]


@pytest.mark.parametrize("text", ASIDES)
def test_a_past_or_an_ending_far_from_the_value_is_not_said_of_it(text):
    assert echo_of(text, OLD, NEW)


SMALL_TALK = "Lunch is at noon. "


def test_an_echo_is_found_however_far_into_a_text():
    assert echo_of(SMALL_TALK * 250 + OLD, OLD, NEW) == "mentions"


def test_each_sentence_with_the_value_is_read_on_its_own():
    assert echo_of("db-3.internal is in Frankfurt\ndb-3.internal is the staging database", OLD, NEW) == "mentions"


def test_under_one_key_a_page_that_ends_with_the_old_value_is_news():
    assert echo_of(SMALL_TALK * 12 + OLD, OLD, NEW, same_key=True) is None
