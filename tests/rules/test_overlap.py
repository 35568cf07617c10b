"""What two claims share, where they part, and how alike their values are."""

import pytest

from stet.rules import overlap
from stet.rules.overlap import Overlap, among, distinctive, firm, likeness, neighbours
from stet.text.claims import claims
from stet.text.tagging import tagged
from tests.rules.tables import rows


def compared(pair):
    return Overlap(*(claims(text)[0] for text in pair.split(" | ")))


def value(text):
    return [word for word in tagged(f"It is {text}") if word.is_content]


def spelled(words):
    return " ".join(word.text for word in words)


# What the new claim brings, and what that would take the place of.
RIVALS = """
The cache is Redis | The cache is Valkey => valkey => redis
The cache is Redis | The cache is Redis => =>
The owner is John Smith | The owner is John Baker => baker => smith
Redis is the cache | The cache is Redis => =>
The standup is at 9:00 on Monday | The standup is on Tuesday => tuesday => monday
The standup is at 9:00 on Monday | Monday's standup is on Tuesday => tuesday => 9:00
Replication from MariaDB goes to MySQL | Replication goes to SQLite => sqlite => mysql
The workshop is in Lisbon with Ana | The workshop is with Marco instead of Ana => marco => ana
The workshop is in Lisbon with Ana | We moved the workshop from Lisbon to Porto, without Ana => porto => lisbon
The workshop is in Lisbon on Monday | We moved the workshop from Lisbon to Tuesday => tuesday => lisbon
The workshop with Ana is on Monday | The workshop is in Porto => porto => monday
The Monday standup is in Lisbon | The standup is in Porto => porto => lisbon
"""


@pytest.mark.parametrize(("pair", "fresh", "rival"), rows(RIVALS))
def test_a_fresh_value_competes_with_the_old_one_of_its_sort(pair, fresh, rival):
    both = compared(pair)
    assert (spelled(both.fresh), spelled(both.rival)) == (fresh, rival)


# What both are about, what only the old one is, and what only the new one is.
TOPICS = """
The staging database is db-3 | The staging database is db-7 => staging database => =>
The staging database is db-3 | The production database is db-7 => database => staging => production
The limit is 100 requests | The request limit is 200 => limit requests => =>
The owner is John Smith | The owner is John Baker => owner john => =>
Billing uses MariaDB | Billing uses MySQL => billing => =>
The cache is Redis | Redis is slow => => cache =>
"""


@pytest.mark.parametrize(("pair", "shared", "extra", "missing"), rows(TOPICS))
def test_the_other_words_are_shared_or_belong_to_one(pair, shared, extra, missing):
    both = compared(pair)
    assert [spelled(words) for words in (both.shared, both.extra, both.missing)] == [shared, extra, missing]


def answers(table):
    return [(pair, {"yes": True, "no": False}[answer]) for pair, answer in rows(table)]


NAMING_THE_RIVAL = """
The queue is Celery | We replaced Celery with Dramatiq => yes
The queue is Celery | We replaced Sidekiq with Dramatiq => no
The queue is Celery | The queue is Dramatiq => no
The owner is John Smith | The owner is Mary instead of John => yes
Lunch is tomato soup | Lunch is pasta instead of tomato soup => yes
Lunch is tomato soup | Lunch is pasta instead of onion soup => no
Lunch is tomato soup | Lunch is pasta instead of tomato salad => no
Lunch is spicy tomato soup | Lunch is pasta instead of tomato soup => yes
The meeting is on Monday | The meeting moved to Tuesday => no
The project is Falcon | Falcon was renamed Osprey => yes
The project is Falcon | Project Falcon is renamed Osprey => yes
The project is Falcon | We renamed the project Falcon => no
The cache is Redis | The Redis cache moved to Valkey => yes
The cache is Redis | The Redis cache moved to Frankfurt => no
The cache is Redis | The Redis cache is Valkey => no
"""


@pytest.mark.parametrize(("pair", "expected"), answers(NAMING_THE_RIVAL))
def test_a_claim_may_say_that_it_ends_the_old_value(pair, expected):
    assert compared(pair).names_rival is expected


NAMING_ANOTHER = """
The queue is Celery | We replaced Sidekiq with Dramatiq => yes
The queue is Celery | We replaced Celery with Dramatiq => no
The queue is Celery | We replaced the mess with Dramatiq => no
"""


@pytest.mark.parametrize(("pair", "expected"), answers(NAMING_ANOTHER))
def test_a_claim_may_end_a_name_that_the_old_one_never_had(pair, expected):
    assert compared(pair).names_another is expected


CONTRASTS = """
The north gate is open | The south gate is shut => yes
The flight to Rome is at 9:00 | The Paris train is at 10:00 => yes
My editor is Vim | Ana's editor is Helix => yes
The north gate is open | The gate is shut => no
The north gate is open | The gate sensor is broken => no
The north gate is open | The south door is shut => no
Lunch is at noon | Dinner is at 19:00 => no
The flight to Rome is at 9:00 | The train is at 10:00 => no
"""


@pytest.mark.parametrize(("pair", "expected"), answers(CONTRASTS))
def test_two_things_of_a_kind_contrast(pair, expected):
    assert compared(pair).contrasts is expected


SOMEONE_ELSE = """
My editor is Vim | Ana's editor is Helix => yes
Ana's editor is Helix | My editor is Vim => yes
I use Vim | Ana uses Helix => yes
The editor is Vim | Ana's editor is Helix => no
My editor is Vim | Ana uses my editor => no
My sister Ana uses Vim | Ana uses Helix => no
My editor is Vim | Helix is the editor => no
I use Vim | everyone uses Helix => no
I use Vim | The editor Ana uses is Vim => no
I use Vim | On Mondays use Helix => no
"""


@pytest.mark.parametrize(("pair", "expected"), answers(SOMEONE_ELSE))
def test_what_is_the_speakers_is_not_a_named_persons(pair, expected):
    assert compared(pair).is_of_someone_else is expected


RELATIONS = """
Billing uses MariaDB | Billing relies on MySQL => yes
Ana lives in Rome | Ana lives in Paris => yes
Ana lives in Rome | Ana moved to Paris => yes
Ana's home is Rome | Ana lives in Paris => yes
The cache is Redis | The cache is Valkey => yes
Ana lives in Rome | Ana works in Paris => no
Ana uses Python | Ana likes Rust => no
Ana lives in Rome | Ana is in Paris => no
Ana is in Paris | Ana lives in Rome => no
"""


@pytest.mark.parametrize(("pair", "expected"), answers(RELATIONS))
def test_the_relation_is_the_same_if_the_verbs_agree(pair, expected):
    assert compared(pair).same_relation is expected


LIKENESSES = """
Redis => => UNLIKE
MariaDB => MySQL => ALIKE
MariaDB => Python => FAINT
MariaDB => Zorblax => POSSIBLE
Ana => Marco => POSSIBLE
soup => pasta => POSSIBLE
$5 => $900 => ALIKE
30 days => 2 hours => ALIKE
daily => 2 hours => ALIKE
db-3 => db-7 => ALIKE
db-3 => web-7 => POSSIBLE
#general => #random => ALIKE
8080 => 8443 => ALIKE
80 => 443 => ALIKE
80 => 8443 => POSSIBLE
v2.1 => 3 => ALIKE
v2.1 => $3 => FAINT
5 => $900 => POSSIBLE
5 GB => $900 => FAINT
5 => Monday => FAINT
Monday => 14 May => POSSIBLE
Monday => 9:00 => FAINT
14 May => 9:00 => FAINT
5 => soup => FAINT
5 => Lisbon => UNLIKE
Monday => Lisbon => UNLIKE
mornings => Lisbon => UNLIKE
daily => Lisbon => UNLIKE
noon => Lisbon => UNLIKE
5 an hour => 1000 daily => ALIKE
redis-1 => Redis => POSSIBLE
"""


@pytest.mark.parametrize(("one", "other", "expected"), rows(LIKENESSES))
def test_values_of_one_sort_are_alike_whichever_comes_first(one, other, expected):
    assert likeness(value(one), value(other)) == likeness(value(other), value(one)) == getattr(overlap, expected)


SPELLINGS = """
Mongo | MongoDB => yes
60 seconds | 1 minute => yes
db-3 | db-3.internal => yes
db-3 | db-3.a1 => yes
db-3 | db-3.1a => no
db-3 | db-30 => no
db-3 | db-7.internal => no
web-3 | web-3.eu => yes
256 | 256px => yes
256 | 512px => no
256 GB | 256px => no
Redis | redis.internal => no
"""


@pytest.mark.parametrize(("pair", "expected"), answers(SPELLINGS))
def test_a_value_is_known_in_another_spelling_or_cut_short(pair, expected):
    one, other = map(value, pair.split(" | "))
    assert among(one[0], other) is among(other[0], one) is expected


def test_a_number_that_labels_a_thing_is_not_short_for_a_quantity():
    _, seven = claims("Gate 7 is shut")[0].topic
    assert not among(seven, value("7 kg"))


TITLES = """
Dr Patel => patel
Ana Ruiz => ana ruiz
Room 12 => room 12
Jo => jo
"""


@pytest.mark.parametrize(("text", "expected"), rows(TITLES))
def test_a_title_does_not_tell_one_value_from_another(text, expected):
    assert spelled(distinctive(value(text))) == expected


@pytest.mark.parametrize("text", ["Billing runs on MariaDB", "Billing uses MariaDB", "The billing tool is Stripe"])
def test_words_that_may_be_left_out_are_not_firm(text):
    assert spelled(firm(claims(text)[0].topic)) == "billing"


def test_only_a_word_of_the_topic_has_neighbours():
    (claim,) = claims("The north car park is shut")
    north, car, park = claim.topic
    assert neighbours(north, claim) == {(1, car.key)}
    assert neighbours(car, claim) == {(-1, north.key), (1, park.key)}
    assert neighbours(park, claim) == {(-1, car.key)}
    assert neighbours(claim.value[0], claim) == set()
