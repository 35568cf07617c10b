"""What repeats a corrected value, and what is news."""

import pytest

from stet.rules.echo import echo_of, goes_back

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
The staging database is db-3 | We moved staging to db-7 | Staging DB Host: db-3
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
"""


def sequences(table):
    return [line.split(" | ") for line in table.strip().splitlines()]


@pytest.mark.parametrize(("old", "new", "text"), sequences(NEWS))
def test_under_one_key_a_new_value_or_qualifier_is_no_echo(old, new, text):
    assert echo_of(text, old, new, same_key=True) is None


@pytest.mark.parametrize(("old", "new", "text"), sequences(REWORDINGS))
def test_under_one_key_the_old_value_in_other_words_is_an_echo(old, new, text):
    assert echo_of(text, old, new, same_key=True) == "restates"


def test_a_first_name_stands_for_the_whole_but_not_for_another():
    change = "The account manager is John Smith", "The account manager is now Mary Lee"
    assert echo_of("Write to John, the account manager", *change)
    assert echo_of("The account manager is John Baker", *change) is None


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
