"""What is read as the choice of a thing for a purpose, and how a later choice bears on it."""

import pytest

from stet.rules.choices import bearing, is_choice, is_meant
from stet.text.claims import claims
from tests.rules.tables import rows

MEANT = """
We use Redis for caching => yes
Wait, the timeout should stay at 10 seconds => yes
Actually, I want to use Valkey => yes
We'll use Valkey for caching => yes
Actually, maybe use Valkey => no
Actually, we should use Valkey later => no
Actually, should we use Valkey for caching? => no
Actually, we should not use Valkey => no
Actually, we moved to Valkey, but rolled it back => no
We should use Valkey for caching => no
We'll use Valkey for caching tomorrow => no
We'll see the dentist => no
"""
CHOICES = """
We use structlog for logging => yes
For logging, we use structlog => yes
For logging we use structlog => yes
Logging: we use structlog => yes
Usamos Redis para la caché => yes
We switched over to Valkey for caching => yes
The logging library is going to be structlog => yes
The logging library is structlog => yes
The cloud provider is Hetzner => yes
We use Amazon Elastic Beanstalk for hosting => yes
We use Python 3.12 for scripts => yes
We use Redis => no
We use Redis for now => no
The cache is Valkey => no
We don't use Redis for caching => no
We use Redis for jobs but never caching => no
We used to use Redis for caching => no
We no longer use Redis for caching => no
They stopped using Redis for caching => no
When it rains we use Uber for commuting => no
We use Redis or Valkey for caching => no
We use a spreadsheet for planning => no
We use no ORM for queries => no
We use 8080 for debugging => no
We use it for caching => no
We use big blue paper folders for invoices => no
The logging library is not structlog => no
I don't think the logging library is structlog => no
The old logging library is never imported => no
The logging library is slow => no
The logging library is pure magic => no
Every logging library is junk => no
The logging guide is junk => no
The logging library is unmaintained => no
The logging library is confusing => no
The logging library is unreliable => no
The logging library is incompatible => no
The logging library is dangerous => no
The logging library is expensive => no
The logging library is awful => no
The library is Pydantic => no
"""
CHANGED = """
We use Redis for caching => Actually, use Valkey for caching => sure
We use Redis for caching => We now use Valkey for caching => sure
We use Redis for caching => We switched to Valkey for caching => sure
We use Redis for caching => Switch to Valkey for caching => sure
We use Redis for caching => We use Valkey for caching after all => sure
For caching, we use Redis => Actually, use Valkey for caching => sure
Keep the queue in Redis => Actually, use Kafka for the queue => likely
The logging library is Winston => Actually, use Pino for logging => sure
The logging library is structlog => Actually, use loguru for logging => likely
We use structlog for logging => Actually, the logging library is loguru => likely
We use Redis for caching => We're going with Valkey for caching => likely
We use Redis for caching => We chose Valkey for caching => likely
We use Mailgun for email => We chose Zapmail for email => likely
The cache is Redis => The cache is Valkey now => likely
The cache is Redis => The cache is now Valkey => likely
The mailer is smtp-3 => The mailer is smtp-7 now => possible
The mailer is Mailgun => The mailer is Zapmail now => possible
The mailer is Mailgun => We moved the mailer to Zapmail => likely
The mailer is Mailgun => We're moving the mailer to Zapmail => likely
The mailer is Mailgun => The mailer is Postmark now => likely
"""
UNANNOUNCED = """
We chose Redis for caching => We use Valkey for caching => possible
We decided to use Redis for caching => We use Valkey for caching => possible
We'll use Redis for caching => We use Valkey for caching => possible
We should use Redis for caching => We use Valkey for caching => possible
We went with Mailgun for email => We use Zapmail for email => possible
We went with Redis for caching => We use Momento for caching => possible
We use Redis for caching => We use Valkey for caching =>
We chose MariaDB for orders => We use Kafka for orders =>
We chose Redis for caching => The caching is Valkey =>
"""
WITHOUT_PURPOSE = """
We use Redis for caching => Actually, use Valkey => bare
We use Redis for caching => We use Valkey after all => bare
We use structlog for logging => Actually, use loguru instead => bare
We use Redis for caching => Actually, use Python =>
We use Redis for caching => We use Valkey =>
Billing chose MariaDB => Billing now uses MySQL => likely
Billing chose MariaDB => Billing uses MySQL => possible
Billing chose MariaDB => Billing now uses Kafka =>
Billing uses MariaDB => Billing uses MySQL =>
Billing chose MariaDB => We now use MySQL for billing => likely
"""
FOR_LESS = """
We use Redis for session caching => Actually, use Valkey for caching => likely
Let's use Redis for session caching => Actually, use Valkey for caching => likely
We use Mailgun for marketing email => Actually, use Zapmail for email => possible
We use Redis for session caching => Actually, use Momento for caching => possible
We use Mailgun for marketing email => Actually, email is Zapmail =>
We use Redis for session caching => We use Valkey for caching =>
We use Redis for session caching => Actually, use MariaDB for caching =>
Acme uses Redis for caching => Actually, use Valkey for caching =>
"""
ENDED = """
We use Redis for caching => We use Valkey for caching instead of Redis => sure
We use Redis for caching => Use Valkey instead of Redis => likely
We use Redis for caching => The caching is Valkey, not Redis => likely
We use Redis for caching => We dropped Redis => likely
We use Redis for caching => We dropped Redis from caching => likely
We use Redis for caching => Caching no longer needs Redis => likely
We use Redis for caching => Acme dropped Redis =>
We use Redis => Acme dropped Redis =>
We use Redis for caching => We use Kafka for jobs instead of Redis =>
We use Redis for caching => We use Valkey for caching instead of Memcached =>
We use Stripe for Stripe payouts => Payouts no longer need Stripe => likely
"""
UNTOUCHED = """
Do we use Redis for caching? => Actually, use Valkey for caching =>
Last year we chose Redis for caching => Actually, use Valkey for caching =>
We use Redis for caching => Last year we chose Valkey for caching =>
We use Redis for caching => We now also use Valkey for caching =>
The sky is blue today => Actually, use Valkey for caching =>
We use Redis for caching => Lunch has moved to the roof terrace =>
We use Redis for caching => Actually, use Redis for caching =>
We use Redis for caching => Actually, use Redis Cluster for caching =>
We use Redis Cluster for caching => Actually, use Redis for caching =>
We use Redis for caching => Actually, use Kafka for jobs =>
We use Redis for caching => Actually, use Valkey for session caching =>
"""


def claim(text):
    (only,) = claims(text)
    return only


@pytest.mark.parametrize(("text", "answer"), rows(MEANT))
def test_a_correction_or_a_choice_may_be_softened_as_an_order_is(text, answer):
    assert is_meant(claim(text)) is (answer == "yes")


@pytest.mark.parametrize(("text", "answer"), rows(CHOICES))
def test_a_choice_names_one_thing_and_its_purpose(text, answer):
    assert is_choice(claim(text)) is (answer == "yes")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [row for table in (CHANGED, UNANNOUNCED, WITHOUT_PURPOSE, FOR_LESS, ENDED, UNTOUCHED) for row in rows(table)],
)
def test_how_surely_a_later_choice_takes_the_place_of_an_earlier(old, new, expected):
    assert bearing(claim(old), claim(new)) == (expected or None)


@pytest.mark.parametrize(("ending", "expected"), [("", False), (" after all", True), (" rather than Tauri", True)])
def test_a_plan_is_meant_if_it_overturns_something(ending, expected):
    assert is_meant(claims(f"The desktop app is going to be Electron{ending}")[0]) == expected
