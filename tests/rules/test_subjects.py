"""Pairs of sentences that share their words, and are about two people or things, or about one."""

import pytest

from stet.rules.subjects import are_of_two
from stet.text.claims import claims
from tests.rules.tables import rows

PERSONS = """
Her number is 555-0101 => His number is 555-0199 => two
My locker is 12 => Your locker is 14 => two
Her number is 555-0101 => Her number is 555-0199 => one
Her number is 555-0101 => His guess is that the number is 555-0199 => one
My locker is 12 => Your locker is fine, but my locker is 14 now => one
She moved to Lyon => He moved to Paris => one
Her standup is at 9am => I moved the standup to 10am => one
"""
DIRECTIONS = """
The flight to Rome is at 9am => The flight from Rome is at 6pm => two
The flight from Rome is at 9am => The flight to Rome is at 6pm => two
The flight from Rome is at 9am => The flight to Rome moved to 6pm => two
The flight to Rome is at 9am => The flight to Rome is at 6pm => one
The flight to Rome is at 9am => The flight from Oslo is at 6pm => one
The flight to Rome is at 9am => The flight changed from Rome to Milan => one
The flight to Rome is at 9am => We changed the flight from Rome to 6pm => two
The bus from the depot leaves at 9am => The bus moved to the depot at 10am => one
The bus from the depot leaves at 9am => The bus moved into the depot at 10am => one
Backups go to Glacier => Backups moved from Glacier on Monday => one
The shuttle to Hillside is at 9am => The shuttle changed from Hillside to Lakeview => one
"""
PHASES = """
The shop opens at 9am => The shop closes at 6pm => two
The start date is 3 May => The end date is 9 May => two
The start date is 3 May => The start date is 9 May => one
The start date is 3 May => The date is 9 May => one
"""
PURPOSES = """
The limit is 10 MB for images => The limit is 2 GB for video => two
El límite es 10 MB para imágenes => El límite es 2 GB para vídeo => two
The limit is 10 MB for images => The limit is 20 MB for images => one
The limit is 10 MB for images => The limit is 20 MB => one
The limit is 10 MB for images => The image limit is 20 MB for guests => one
The image limit is 10 MB for guests => The limit is 20 MB for images => one
The limit is 10 MB for images, says Ana => The limit is 2 GB for video, says Ana => two
The limit is 10 MB in staging => The limit is 20 MB in total => one
Entry is $9 for members => It's $5 for everyone, good news => one
"""
PEOPLE = """
I live in Leeds => My parents live in York => two
My parents live in York => I live in Leeds => two
My sister lives in Leeds => My brother lives in York => two
My dentist is Dr Shah => My sister goes to Dr Lee => two
My sister lives in Leeds => My sister lives in York => one
I live in Leeds => My wife and I moved to York => one
We live in Leeds => My wife says we live in York => one
My checkup is on Friday => My wife moved the checkup to Monday => one
My checkup is on Friday => My wife moved the party to Monday => two
My music app is Tidal => My wife dropped Tidal as the music app => one
My phone plan is Basic => My wife has a phone plan => two
I live in Leeds => My parents moved to York => two
The wifi password is tulip7 => My son says the wifi password is rose9 => one
I think the wifi password is tulip7 => My son says the wifi password is rose9 => one
My sister lives in Leeds => The house is in York => one
I live in Leeds => I live with my sister in York => one
I hear he lives in Leeds => My brother lives in York => one
I hear she lives in Leeds => My sister lives in York => one
I hear their home is in Leeds => My parents live in York => one
I live in Leeds => My aunt and uncle live in York => two
Mom lives in Leeds => Dad lives in York => two
The password on my router is tulip7 => My son says the password is rose9 => one
I live in Leeds => Back with my parents in York => one
"""
STRANGERS = """
I live in Leeds => Tom moved to York => two
We use Slack => Acme dropped Slack => two
We use Slack => Acme switched from Slack to Discord => two
We use Slack => Acme moved to Discord => one
I live in Leeds => Tom moved me to York => one
We live in Leeds => Tom moved us to York => one
I live in Leeds => Tom is moving to York => one
I pay $800 => Rent rose to $900 => one
I live in Leeds => Home moved to York => one
We use Slack => Chats moved from Slack to Discord => one
We use Slack => Messaging moved from Slack to Discord => one
We use Slack => Discussion moved from Slack to Discord => one
We use Jenkins => Deployment moved from Jenkins to Buildkite => one
We use Dropbox => Storage moved from Dropbox to Box => one
We use Slack => Recently switched from Slack to Discord => one
We use Slack => Team switched from Slack to Discord => one
We use Slack => The crew switched from Slack to Discord => one
CI runs on Jenkins => Acme switched from Jenkins to Buildkite => one
Our builds use Jenkins => Acme switched from Jenkins to Buildkite => one
I work at Acme => Acme moved to York => one
I live in Leeds => Tom moved the shop to York => two
We use Okta => Auth moved from Okta to Keycloak => one
"""
PARTS = """
The conference is in Lisbon => The conference hotel is the Avenida => two
The annual conference is in Lisbon => The annual conference hotel is the Avenida => two
The conference is in Lisbon => The spring conference hotel is the Avenida => two
The conference is in Lisbon => The conference is in Porto => one
The conference is in Lisbon => The spring conference is in Porto => one
The annual conference is in Lisbon => The conference hotel is the Avenida => one
The conference is in Lisbon => The conference venue is the Avenida => one
The conference is in Lisbon => The conference 2026 is at the Avenida => one
The conference is in Lisbon => The conference Devoxx is at the Avenida => one
The budget is in review => The budget meeting is on Monday => one
The conference is on Monday => The conference kickoff is on Tuesday => one
The conference is in Lisbon => The conference hotel moved from Lisbon to Porto => one
The conference is in Lisbon => The conference apparently moved to Porto => one
The conference is in Lisbon => The conference suddenly moved to the Avenida => one
The conference is in Lisbon => The conference mentioned is at the Avenida => one
The conference is at the hotel => The conference hotel is the Avenida => one
The conference happens in Lisbon => The conference hotel is the Avenida => one
The conference is in Lisbon => The airport hotel is the Avenida => one
会议在上海 => 会议室在三楼 => one
The conference is in Lisbon => The conference Ana organises is at the Avenida => one
Stet API 在东京 => Stet API 层在 AWS => one
"""
REPLIES = """
My locker is 12 => Your locker is 14 => one
Your locker is 12 => My locker is 14 => one
My locker is 12 => Her locker is 14 => two
"""


def reading(old, new, *, is_reply):
    (earlier,), (later,) = claims(old), claims(new)
    return "two" if are_of_two(earlier, later, is_reply=is_reply) else "one"


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [row for table in (PERSONS, DIRECTIONS, PHASES, PURPOSES, PEOPLE, STRANGERS, PARTS) for row in rows(table)],
)
def test_another_owner_direction_phase_purpose_or_part_is_another_subject(old, new, expected):
    assert reading(old, new, is_reply=False) == expected


@pytest.mark.parametrize(("old", "new", "expected"), rows(REPLIES))
def test_in_a_reply_your_is_the_my_of_the_first_speaker(old, new, expected):
    assert reading(old, new, is_reply=True) == expected
