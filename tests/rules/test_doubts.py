"""What looks like a correction and is none retires nothing, while the correction that it looks like still does."""

import pytest

from tests.rules.tables import rows
from tests.rules.test_findings import found

CIRCUMSTANCES = """
The budget is $500 => We cut the budget by $100 => stays
The budget is $500 => Lower the budget by $100 => stays
The budget is $500 => We cut the budget to $100 => goes
The price is $10 => The price went up $2 => stays
The price is $10 => The price went down $2 => stays
The price is $10 => The price went up to $12 => goes
The timeout is 30 seconds => The timeout was changed 5 minutes ago => stays
The timeout is 30 seconds => The timeout was changed to 5 minutes a while ago => goes
The timeout is 30 seconds => Raised the timeout for 10 minutes => stays
The timeout is 30 seconds => Capped the timeout at 10 minutes => goes
The meeting is at 3pm => I updated the meeting at 11am => stays
The deadline is Friday => The deadline was changed on Monday => stays
The deadline is Friday => The deadline was rescheduled for Monday => goes
The retry limit is 3 => The retry limit was changed in v2.1 => stays
The repo is on GitHub => The repo was renamed by Marco => stays
The staging database is db-3 => Restored the staging database from db-7 => stays
The API runs on port 3000 => The API moved from port 4000 => stays
The API runs on port 3000 => The API moved from port 3000 to port 4000 => goes
Priya owns billing => Marco took over billing => goes
Acme is funded by Ana => Acme is now funded by Luis => goes
"""
LESSER = """
Priya owns the billing service => Priya is out => stays
Priya owns the billing service => Priya is out, Marco owns the billing service now => goes
The cache is Redis => Redis is out => goes
I live in Lisbon => I left Lisbon for a holiday => stays
I live in Lisbon => I left Lisbon => goes
I live in Lisbon => I left Lisbon for good => goes
I drive a Honda Civic => Traded the Civic in for a Kia Niro => goes
The timeout is 30s => the timeout is under 60s => stays
The timeout is under 30s => the timeout is under 60s => goes
The timeout is 30s => the timeout is 60s => goes
"""
PARTS = """
We use Redis => We removed Redis => goes
We use Redis => We removed the Redis password => stays
We use Python => We dropped Python 3.8 => stays
We use Postgres => We replaced the Postgres driver with asyncpg => stays
We use Postgres => We replaced the Postgres cluster with MySQL => goes
We use Postgres => We stopped Postgres for maintenance => stays
We use Netflix => We cancelled the Netflix subscription => goes
We use Acme => We dropped Acme Cloud => goes
We use Redis for caching => We dropped Redis caching => goes
We use Postgres => Don't replace Postgres with MySQL => stays
We use Stripe => Forget Stripe for a moment => stays
We use Alembic => Scratch Alembic => goes
We use Alembic => We wrote the scratch Alembic => stays
"""
RULES = """
Never push to main => Now push to main => stays
Always run the tests => Don't run the tests now => stays
Never push to main => Actually, push to main this once => stays
Never commit secrets => Oops, I committed secrets => stays
Always run the tests => Sorry, I didn't run the tests => stays
Never use npm => Tom uses npm now => stays
Do not use mocks => The new tests use mocks => stays
Never use npm => You can use npm now => goes
Never use npm => Anyone can use npm now => stays
Never deploy on Fridays => We deploy on Fridays now => goes
Never deploy on Fridays => We started to deploy on Fridays => goes
Never push to main => From now on push to main => goes
不要用npm => 现在可以用npm => goes
No dogs => Dogs are fine now => goes
Staging doesn't sleep => Staging sleeps now => goes
We never audited billing => Actually we audited billing => goes
"""
UNMARKED_QUESTIONS = [
    "was the API moved to port 4000", "have we moved the API to port 4000", "wait, did we move the API to port 4000",
    "btw is the API on port 4000 now", "we moved the API to port 4000, right", "we moved the API to port 4000?!",
    "we moved the API to port 4000, didn't we", "iirc we moved the API to port 4000",
    "we havent moved the API to port 4000", "The API runs on port 4000 now, just kidding",
]  # fmt: skip
CASUAL = [
    "3000 was taken, so we moved the API to port 4000", "The API port changed. It's 4000.",
    "ok so we moved the API to port 4000", "the API port is 4000 not 3000", "the API port isn't 3000, it's 4000",
    "The API port isn't 3000. It's 4000.", "The API port is not 3000 but 4000", "no the API port is 4000",
    "we've since moved the API to port 4000",
]  # fmt: skip


@pytest.mark.parametrize(("old", "new", "fate"), [*rows(CIRCUMSTANCES), *rows(LESSER), *rows(PARTS), *rows(RULES)])
def test_a_memory_goes_only_if_the_later_one_says_as_much(old, new, fate):
    finding = found(old, new)
    assert bool(finding and finding.relation == "replaces") == (fate == "goes")


@pytest.mark.parametrize("new", UNMARKED_QUESTIONS)
def test_a_question_or_a_doubt_does_nothing_however_it_is_typed(new):
    assert found("The API port is 3000", new) is None


@pytest.mark.parametrize("new", CASUAL)
def test_a_correction_replaces_however_it_is_typed(new):
    assert found("The API port is 3000", new).relation == "replaces"


@pytest.mark.parametrize(
    "new", ["wrong port, it's 4000", "Have moved the API to port 4000", "make the API port 4000 rather than 3000"]
)
def test_a_clipped_correction_is_at_least_linked(new):
    assert found("The API port is 3000", new)
