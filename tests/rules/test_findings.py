"""What revision finds between two memories: the relation, the reason given, and which of several findings wins."""

import math
from datetime import UTC, datetime, timedelta

import pytest

from stet.model.records import Record
from stet.rules.revision import Finding, compare, is_laid_down, is_outdone, is_protected, settle
from tests.rules.tables import rows

THEN = datetime(2025, 1, 1, tzinfo=UTC)
DAY = timedelta(days=1)
REASONS = {
    "named": "it names the value that it ends",
    "chosen": "it chooses another thing for the same purpose",
    "announced": "it announces a new value for the same thing",
    "single": "it gives another value to what can have only one",
    "reversed": "it reverses the earlier one",
    "ended": "it says that this has ended",
    "mentioned": "it ends something that the earlier one mentions",
    "probably": "it is probably a later word on the same thing",
    "later": "it says the same kind of thing about the same subject, later",
    "part": "it changes a part of what the earlier one says",
    "denied": "one affirms what the other denies",
    "unsettled": "they give different values, and neither speaks of a change",
    "at once": "they were said at the same time, and give different values",
    "judged": "the judge found that it contradicts the earlier one",
}
PORT, NEW_PORT = "The proxy port is 3128", "Changed the proxy port to 8118"


def memory(text, **fields):
    return Record(id=text, text=text, at=THEN, recorded_at=THEN, **fields)


def turn(text, **fields):
    return memory(text, form="turn", **fields)


def found(old, new, cosine=0.6, *, after=DAY, judge=None):
    earlier, later = (memory(one) if isinstance(one, str) else one for one in (old, new))
    return compare(earlier, later._replace(at=THEN + after), cosine, judge)


def verdict(*pair, **options):
    """Such as "replaces, named", or "nothing"."""
    finding = found(*pair, **options)
    names = {reason: name for name, reason in REASONS.items()}
    return f"{finding.relation}, {names[finding.reason]}" if finding else "nothing"


def padded(text, size):
    """As long as that, and saying no more."""
    return f"{text}.".ljust(size)


ANNOUNCED = """
I live in Madrid => I now live in Seville => replaces, announced
I prefer tea => I prefer coffee now => replaces, announced
Priya is the billing lead => We changed the billing lead to Marco => replaces, announced
The billing contact is Priya => The billing contact is now sales => replaces, announced
The EU billing lead is Priya => The billing lead is now Marco => replaces, announced
team-red owns billing => Marco owns billing now => replaces, announced
The platform team owns billing => The finance team owns billing now => replaces, announced
The meeting starts on Monday => The meeting now starts on Friday => replaces, announced
The meeting starts on Monday => Correction: the meeting is on Friday => replaces, announced
The cache is Valkey => Change the cache to Garnet => replaces, announced
The cache runs on Garnet => The cache is now Valkey => replaces, announced
The wiki runs on Outline => We moved the wiki to Slab => replaces, announced
Acme is funded by Ana => Acme is now funded by Luis => replaces, announced
The wiki vendor for Atlas is Outline => The Atlas vendor is now Slab => replaces, announced
The deadline is Friday => The deadline is now flexible => replaces, announced
The wiki uses Outline => We moved the wiki to Slab => follows, probably
The API has 3 replicas => The API now has 5 replicas => follows, probably
The API has 3 replicas => We scaled the API to 5 replicas => follows, probably
The cache uses Valkey => The cache now uses Garnet => follows, probably
The billing lead is an intern => The billing lead is now Marco => follows, probably
The budget meeting is on Monday => The meeting is now on 3 May => follows, probably
The timeout is 10 => The timeout is now 90000 => follows, probably
The meeting was on Monday => Correction: the meeting was on Friday => follows, probably
The backup interval is 2 hours => The backup window is now 6 hours => nothing
My car is a Volvo => My car is now a Volvo => nothing
I work at Stripe => I work at Stripe now => nothing
The cache is Postgres => The cache is now slow => nothing
Billing is owned by Priya => Marco has taken over billing => replaces, announced
The cache is Redis => We replaced the cache with Valkey => replaces, announced
The goal is 5 km => The goal is now 10 km => follows, probably
The wiki runs on Outline => The wiki now uses Slab => follows, probably
"""
ENDED = """
I work at Google => I no longer work at Google => replaces, named
We use Redis => We now use Valkey for sessions instead of Redis => follows, named
Cache: Redis => Sessions moved from Redis to Valkey => follows, named
The cache is Redis => Sessions are stored in Valkey instead of Redis => follows, probably
I prefer coffee => I drink tea instead of coffee => follows, probably
I drink black coffee => I no longer drink coffee => follows, mentioned
The newsletter goes out on Friday => We cancelled the newsletter => follows, mentioned
Ana is the lead => Ana is no longer the lead => replaces, ended
The standup is on Friday => We cancelled the standup on Friday => replaces, ended
The meeting was on Monday => The meeting is no longer on Monday => nothing
The budget meeting is not on Monday => The meeting is no longer on Monday => nothing
The cache is Redis => Sessions now use Valkey instead of Redis => follows, probably
"""
DENIED = """
The budget meeting is not on Monday => The budget meeting is on Monday => conflicts, denied
The budget meeting is on Monday => Actually, the budget meeting is not on Monday => replaces, reversed
The budget meeting is on Monday => Actually, the weekly budget meeting is not on Monday => replaces, reversed
The meeting is on Monday => Actually, the weekly budget meeting is not on Monday => follows, reversed
The meeting is on Monday => The budget meeting is not on Monday => nothing
The budget meeting is on Monday => The meeting is not on Monday => nothing
The meeting is on Monday => The meeting was not on Monday => nothing
The meeting was on Monday => The meeting is not on Monday => nothing
The meeting might be on Monday => The meeting is not on Monday => nothing
The meeting is not on Friday => The meeting is not on Monday => nothing
The meeting is not on Monday => Actually, the meeting is not on Monday => nothing
"""
RESTATED = """
The firm is in the small port town of Graz => The firm is in the small port town of Linz => replaces, single
My car is a Volvo => My car is a Ford => replaces, single
max_retries is capped at 3 => max_retries is capped at 5 => replaces, single
max_retries is shown as 3 => max_retries is shown as 5 => replaces, single
The billing lead prefers Zoom => The billing lead prefers Slack => replaces, single
We use Redis for the cache => We use Valkey for the cache => conflicts, unsettled
Marco owns billing => Priya owns billing => conflicts, unsettled
Timeout is 30 seconds => The timeout is 10 seconds => follows, later
Timeout: 30 seconds => Timeout: 10 seconds => follows, later
The timeout is 10 seconds => The timeout value is 30 seconds => follows, later
The API allows 100 requests => The API allows 200 calls => follows, later
The billing lead prefers Slack => The billing lead prefers email => follows, later
The cache uses Redis => The cache is Valkey => follows, later
The timeout is 30 seconds => The API timeout is 10 seconds => follows, probably
The timeout is 10 seconds => Timeout is 10 seconds => nothing
My friend is Ana => My friend is Luis => nothing
We use Valkey => We use Redis => nothing
The cache uses Valkey => The cache uses Zstandard => nothing
Ana is Swiss => Ana was Swiss => nothing
The nightly 2-hour job maintains the index => The crawler maintains the index => conflicts, unsettled
The timeout is 30 seconds => The timeout is 10 seconds max => follows, later
The backup interval is 2 hours => The backup window is 6 hours => nothing
The cache is Redis => The cache is slow => nothing
Actually, Ana paid $5 => The amount Ana paid is $7 => nothing
The timeout is 10 seconds max => The timeout threshold is 5 seconds => follows, probably
The office is in central Leeds => The office is in Leeds => nothing
The office is in Leeds => The office is in north York => follows, probably
"""
FRAMED = """
Acme was founded by Ana Ruiz => Acme was founded by Ana Soto => follows, later
the firm was founded in the city of Graz => the firm was founded in the city of Linz => follows, later
Acme trades under the name of Apex => Acme trades under the name of Zenith => replaces, single
Acme trades in the city of Linz => Acme trades in the city of Graz => follows, later
The motto of Acme is speed => The motto of Acme is quality => follows, later
Ana was married to Marco => Ana was married to Luis => follows, later
Ana was the treasurer => Ana was the secretary => nothing
Ana was the Treasurer => Ana was the Secretary => follows, later
Ana was Treasurer => Ana was Secretary => nothing
The founder of Acme was Ana => The founder of Globex was Luis => nothing
The first founder of Acme was Ana => The first founder of Globex was Luis => nothing
The new office of Acme is cheap => The new office of Globex is large => nothing
Acme sells tools to Initech => Acme sells tools to Globex => nothing
Acme runs Python on Atlas => Acme runs Python on Orion => nothing
Acme uses Python on Atlas => Acme uses Python on Orion => nothing
Acme is also funded by Luis => Acme is also funded by Ana => nothing
Ana flew home to Linz => Ana flew home to Graz => nothing
Acme was not founded by Luis => Acme was not founded by Ana => nothing
the firm is a member of EFTA => the firm is a member of NATO => nothing
the firm is in the small port town of Graz => the firm is in the port town of Graz => nothing
Acme was founded by Ana Soto => Acme was founded by Ana => nothing
Acme was founded by Ana => Acme was founded by students => nothing
the song is available in the key of Do => the song is available in the key of Sol => follows, later
Acme sells under the brand of Apex => Acme sells under the brand of Zenith => follows, later
The Acme office in Leeds is busy => The Acme office in York is busy => nothing
The Acme office in Leeds was busy => The Acme office in York was busy => nothing
Acme was funded by Ana too => Acme was funded by Luis => nothing
Acme asked Ana to sign in => Acme asked Ana to sign in and vote => nothing
The mill was our trusted supplier of paper => The mill was our trusted supplier of ink => nothing
"""


@pytest.mark.parametrize(("old", "new", "expected"), rows(ANNOUNCED))
def test_an_announced_value_replaces_only_one_that_surely_held_the_same_place(old, new, expected):
    assert verdict(old, new) == expected


@pytest.mark.parametrize(("old", "new", "expected"), rows(ENDED))
def test_what_is_said_to_have_ended_is_replaced_unless_the_subjects_may_differ(old, new, expected):
    assert verdict(old, new) == expected


@pytest.mark.parametrize(("old", "new", "expected"), rows(DENIED))
def test_a_denial_counts_only_against_the_same_thing_in_the_present(old, new, expected):
    assert verdict(old, new) == expected


@pytest.mark.parametrize(("old", "new", "expected"), rows(RESTATED))
def test_with_no_word_of_change_only_what_can_have_one_value_is_replaced(old, new, expected):
    assert verdict(old, new) == expected


@pytest.mark.parametrize(("old", "new", "expected"), rows(FRAMED))
def test_the_same_words_with_another_ending_are_linked_if_they_single_one_thing_out(old, new, expected):
    assert verdict(old, new) == expected


@pytest.mark.parametrize(
    ("old", "new"),
    rows("""
    Billing runs on Stripe => Marco has taken over billing
    The billing contact is in room 2 => Billing moved to room 7
    """),
)
def test_a_post_and_its_subject_do_not_replace_each_other(old, new):
    assert not verdict(old, new).startswith("replaces")


@pytest.mark.parametrize(
    ("new", "expected"),
    rows("""
    Actually, we use loguru for logging => replaces, chosen
    We use loguru for logging => follows, chosen
    """),
)
def test_another_choice_for_one_purpose_replaces_only_as_a_change(new, expected):
    assert verdict("We decided to use structlog for logging", new) == expected


def test_a_turn_of_over_400_characters_is_not_taken_for_a_terse_one():
    old, new = "The billing lead is Priya", turn("The billing lead is Marco")
    assert [verdict(turn(padded(old, size)), new) for size in (400, 401)] == ["follows, single", "nothing"]


def test_more_is_asked_of_a_statement_of_over_400_bytes():
    old, new = "Acme was founded by Ana", "Acme was founded by Luis"
    assert [verdict(padded(old, size), new) for size in (400, 401)] == ["follows, later", "nothing"]


BY_WORDING = """
The API has 3 replicas => The API now has 5 replicas => follows, probably
The API timeout is 30 seconds => The timeout is now 10 seconds => replaces, announced
The timeout is 30 seconds => The API timeout is now 10 seconds => follows, probably
We use Jenkins => Builds now run on Buildkite => follows, probably
The fee is $5 => Rent rose to $900 => nothing
"""


@pytest.mark.parametrize(("old", "new", "expected"), rows(BY_WORDING))
def test_values_of_one_sort_need_no_help_from_the_embedder(old, new, expected):
    assert verdict(old, new, 0.0) == expected


TALK = """
I live in Madrid => I don't live in Madrid => conflicts, denied
I prefer coffee => I gave up coffee => follows, named
Priya owns billing => Marco Rossi owns billing => conflicts, unsettled
Marco is the billing lead => The billing lead prefers Zoom => nothing
Acme was founded by Ana Ruiz => Acme was founded by Ana Soto => nothing
The billing lead prefers Zoom. Lunch is free. => The billing lead prefers Slack => follows, single
The timeout is 30 seconds. Lunch is free. => The timeout is no longer 30 seconds => follows, named
The timeout is 30 seconds. Lunch is free. => The API timeout is 10 seconds => nothing
The timeout is 30 seconds => The API timeout is 10 seconds => follows, probably
The billing lead is Priya => The billing lead is Marco => follows, single
The billing lead is Priya. Lunch is free. => The billing lead is Marco => nothing
The billing lead is Priya => The billing lead is now Marco. Lunch is free. => nothing
Ana is Swiss. Lunch is free. => Ana was Swiss => nothing
保证金是500元。午饭免费。 => 保证金额改为800元 => follows, probably
"""


@pytest.mark.parametrize(("old", "new", "expected"), rows(TALK))
def test_more_is_asked_of_two_turns_and_most_of_those_that_say_several_things(old, new, expected):
    assert verdict(turn(old), turn(new)) == expected


OUTDONE = """
Internal services talk over gRPC => The partner link uses REST instead of gRPC => no
The cache is Redis => The cache is no longer Redis => yes
The cache is Redis => We replaced Redis with Valkey => yes
Priya is the billing lead => We changed the billing lead to Marco => yes
The meeting is on Monday => The meeting now starts on Friday => yes
We use structlog for logging => Actually, we use loguru for logging => yes
The timeout is 30 seconds => We raised the timeout from 20 seconds to 60 seconds => no
The timeout is 30 seconds => Maybe we raised the timeout to 60 seconds => no
The timeout is 30 seconds => The timeout is 60 seconds => no
The timeout is 30 seconds => The API timeout is now 60 seconds => yes
The API timeout is 30 seconds => The timeout is now 60 seconds => yes
The office is in Leeds => The office is now in Bloom => no
The office is in Leeds => The office moved to York => yes
Marco owns billing and search => Marco owns billing => no
The office is in Leeds => Actually, the office is in York => yes
"""


@pytest.mark.parametrize(("old", "new", "expected"), rows(OUTDONE))
def test_a_memory_is_outdone_by_a_firm_change_of_the_same_thing(old, new, expected):
    assert is_outdone(old, new) == (expected == "yes")


@pytest.mark.parametrize(
    ("old", "new", "is_apart"),
    [
        ({"subjects": ("ana",)}, {"subjects": ("luis",)}, True),
        ({"subjects": ("ana",)}, {"subjects": ("ana", "luis")}, False),
        ({"key": "proxy"}, {"key": "gateway"}, True),
        ({}, {"provenance": "plan"}, True),
        ({"key": "proxy"}, {}, False),
        ({}, {"key": "proxy"}, False),
        ({"binding": {"env": "staging"}}, {"binding": {"env": "production"}}, True),
        ({"binding": {"env": "staging"}}, {"binding": {"env": "staging"}}, False),
    ],
)
def test_labels_keep_two_memories_apart(old, new, is_apart):
    assert (found(memory(PORT, **old), memory(NEW_PORT, **new)) is None) == is_apart


@pytest.mark.parametrize(
    ("old", "new", "is_one_person"),
    [
        ({"speaker": "Ana"}, {"speaker": "Ana"}, True),
        ({"speaker": "Ana"}, {}, True),
        ({"speaker": "Ana"}, {"speaker": "Luis"}, False),
        ({}, {"role": "assistant"}, False),
    ],
)
def test_two_people_mean_two_things_by_my(old, new, is_one_person):
    def is_revised(earlier, later):
        return bool(found(memory(earlier, **old), memory(later, **new)))

    assert is_revised("My door code is 1188", "My door code is now 7340") == is_one_person
    assert is_revised("My door code is 1188", "The door code is now 7340")
    assert is_revised("The door code is 1188", "I changed the door code to 7340")


def test_your_is_my_only_in_a_reply():
    mine, yours = "My door code is 1188", "Your door code is now 7340"
    assert verdict(mine, memory(yours, role="assistant")) == "replaces, announced"
    assert verdict(mine, yours) == "nothing"


def test_the_turn_that_a_statement_was_drawn_from_is_no_later_word_on_it():
    text, minute = f"{PORT}. {NEW_PORT}.", timedelta(minutes=1)
    drawn, holder = memory(PORT, source="chat-1"), turn(text, tags=("chat-1",))
    assert not found(drawn, holder, after=minute)
    assert found(drawn, holder, after=minute + timedelta(seconds=1))
    assert found(drawn, turn(text, tags=("chat-2",)), after=minute)
    assert found(drawn, turn(NEW_PORT, tags=("chat-1",)), after=minute)
    assert found(drawn, memory(text, tags=("chat-1",)), after=minute)


def test_two_statements_of_over_400_bytes_are_never_linked():
    long_old, long_new = padded(PORT, 401), padded(NEW_PORT, 401)
    assert not found(long_old, long_new)
    assert found(padded(PORT, 400), long_new)
    assert found(long_old, padded(NEW_PORT, 400))
    assert found(turn(long_old), long_new)


def test_a_statement_is_retired_only_if_it_is_short_and_says_one_thing():
    assert verdict(padded(PORT, 400), NEW_PORT) == "replaces, announced"
    for old in (padded(PORT, 401), f"{PORT}. Lunch is at noon.", f"{PORT} and its host is gw-1"):
        assert found(old, NEW_PORT) == Finding("follows", REASONS["part"], strength=math.inf)


def test_a_long_text_or_talk_must_announce_its_change():
    plain = "The proxy port is 8118"
    assert verdict(PORT, padded(plain, 400)) == "replaces, single"
    assert verdict(PORT, padded(plain, 401)) == "nothing"
    assert verdict(PORT, padded(NEW_PORT, 401)) == "replaces, announced"
    assert verdict(PORT, turn(plain)) == "follows, single"
    assert verdict(PORT, turn(f"Hello! {plain}")) == "nothing"


def test_a_turn_or_a_softened_order_is_linked_and_retires_nothing():
    assert found(PORT, turn(NEW_PORT)) == Finding("follows", REASONS["announced"], strength=math.inf)
    assert verdict("Tokens expire after 1 hour", "Wait, tokens should expire after 10 minutes").startswith("follows")


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    rows("""
    The proxy port is 3128. Lunch is at noon. => Changed the proxy port to 8118 => replaces, announced
    The API timeout is 30 seconds => The timeout is now 10 seconds => follows, announced
    Jobs go through Celery => We replaced Celery with Dramatiq => replaces, named
    """),
)
def test_a_turn_is_outdated_by_a_statement_that_names_its_whole_subject_or_its_value(old, new, expected):
    assert verdict(turn(old), new) == expected


@pytest.mark.parametrize("make", [memory, turn])
@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("I like oolong tea", "Actually I prefer black coffee now"),
        ("User likes oolong tea", "User now prefers black coffee"),
        ("User prefers oolong tea", "User now loves black coffee"),
    ],
)
def test_a_new_taste_follows_an_old_one_only_if_they_are_close_in_meaning(old, new, make):
    assert verdict(make(old), make(new), 0.45) == "follows, probably"
    assert verdict(make(old), make(new), 0.35) == "nothing"


def test_talk_is_not_read_for_choices():
    old, new = "Let's use structlog for logging.", "Actually, let's use loguru instead."
    two, three = f"Hello. {old}", f"Hello. Thanks. {old}"
    assert [bool(found(earlier, new)) for earlier in (turn(old), turn(two), turn(three), three)] == [1, 1, 0, 1]
    assert found(old, turn(new))
    assert not found(turn(old), turn(new))


def test_of_two_said_at_the_same_time_only_an_announced_change_wins():
    assert verdict(PORT, "The proxy port is 8118", after=timedelta(0)) == "conflicts, at once"
    assert verdict(PORT, NEW_PORT, after=timedelta(0)) == "replaces, announced"


@pytest.mark.parametrize(
    ("cosine", "minutes", "is_linked"),
    [(0.15, 30, True), (0.14, 30, False), (0.44, 31, False), (0.45, 31, True), (None, 31, True)],
)
def test_a_choice_with_no_purpose_needs_a_closer_cosine_after_half_an_hour(cosine, minutes, is_linked):
    old, new = "Let's use structlog for logging.", "Actually, let's use loguru instead."
    link = Finding("follows", REASONS["probably"], strength=cosine or 0.45)
    assert found(old, new, cosine, after=timedelta(minutes=minutes)) == (link if is_linked else None)


@pytest.mark.parametrize(
    ("old", "new", "strength"),
    [
        ("We use eliot for logging", "Correction: the logging library is now logbook", 1.6),
        ("The cluster has 3 nodes", "The cluster has 7 nodes now", 1.1),
        ("Acme was founded by Ana", "Acme was founded by Luis", math.inf),
    ],
)
def test_a_link_is_as_strong_as_its_cosine_and_its_wording(old, new, strength):
    assert found(old, new, 0.6).strength == pytest.approx(strength)


def test_without_an_embedder_a_middling_cosine_is_assumed():
    pair = "The cluster has 3 nodes", "The cluster has 7 nodes now"
    assert found(*pair, None) == found(*pair, 0.45)


@pytest.mark.parametrize(("cosine", "is_replaced"), [(0.44, False), (0.45, True)])
def test_an_attribute_that_only_the_later_one_names_needs_a_close_cosine(cosine, is_replaced):
    unnamed, named = "The timeout is 30 seconds", "The timeout limit is now 10 seconds"
    assert (verdict(unnamed, named, cosine) == "replaces, announced") == is_replaced
    assert verdict("The timeout limit is 30 seconds", "The timeout is now 10 seconds", cosine) == "replaces, announced"


@pytest.mark.parametrize(
    ("old", "new", "unsaid"),
    rows("""
    The proxy port is 3128 => Changed the proxy port to 8118 =>
    The proxy timeout is 30 seconds => The timeout is now 10 seconds => proxi
    The search cluster has 3 nodes => The cluster has 7 nodes now => search
    Jobs go through Celery => We replaced Celery with Dramatiq => job
    Search uses Solr => We moved the index from Solr to Typesense => search
    The team lunch is on Monday => We cancelled the lunch =>
    The budget review is on Monday => We cancelled the review => budget
    """),
)
def test_a_finding_tells_what_the_later_one_leaves_unsaid(old, new, unsaid):
    assert found(old, new).unsaid == set(unsaid.split())


def test_the_weightiest_finding_of_several_sentences_counts():
    old = "The cluster has 3 nodes. The cache is enabled. Acme was founded by Ana."
    link, firm_link = "The cluster has 7 nodes now.", "Acme was founded by Luis."
    assert verdict(old, f"{link} {firm_link}") == verdict(old, f"{firm_link} {link}") == "follows, later"
    assert verdict(old, f"{firm_link} The cache is not enabled.") == "conflicts, denied"
    assert verdict("The cluster has 3 nodes. I drink black coffee.", f"{link} I quit coffee.") != "follows, probably"


@pytest.mark.parametrize(
    ("forth", "back", "expected"),
    [(0.98, 0.98, "replaces, judged"), (0.97, 1, "follows, probably"), (1, 0.97, "follows, probably")],
)
def test_a_judge_must_be_sure_both_ways(forth, back, expected):
    old, new = "The cluster has 3 nodes", "The cluster has 7 nodes now"
    scores = {(old, new): forth, (new, old): back}
    assert verdict(old, new, judge=lambda *pair: scores[pair]) == expected


@pytest.mark.parametrize(
    ("old", "new"),
    rows("""
    Acme was founded by Ana => Acme was founded by Luis
    The timeout is 30 seconds => The API timeout is now 10 seconds
    The proxy port is 3128 => Changed the proxy port to 8118
    """),
)
def test_a_judge_has_no_say_without_a_word_of_change_on_a_new_subject_or_on_what_is_sure(old, new):
    assert found(old, new, judge=lambda *_: 1.0) == found(old, new) is not None


def replacing(*unsaid, reason="announced"):
    return Finding("replaces", REASONS[reason], frozenset(unsaid))


def link(strength, *unsaid, reason="probably"):
    return Finding("follows", REASONS[reason], frozenset(unsaid), strength)


UNSURE = Finding("follows", "it could be about this or another")
CONFLICT = Finding("conflicts", REASONS["denied"])
SETTLED = {
    "nothing": ([], []),
    "the only reading holds": ([replacing("api")], [replacing("api")]),
    "one reading holds for all that have it": ([replacing("api")] * 2, [replacing("api")] * 2),
    "two readings are both links": ([replacing("api"), replacing("db")], [UNSURE, UNSURE]),
    "a full reading rules out a partial one": ([replacing(), replacing("db"), link(None, "db")], [replacing()]),
    "a named value is still linked": ([replacing(), replacing("db", reason="named")], [replacing(), UNSURE]),
    "a partial reading spares a link": ([replacing("api"), link(None, "db")], [replacing("api"), link(None, "db")]),
    "a replacement rules out a weak link": ([replacing(), link(1.6)], [replacing()]),
    "a replacement spares a firm link": ([replacing(), link(math.inf)], [replacing(), link(math.inf)]),
    "the strongest links stay": ([link(0.94), link(1.0), link(0.95)], [link(1.0), link(0.95)]),
    "a conflict neither yields nor rules out": ([CONFLICT, link(0.5)], [CONFLICT, link(0.5)]),
}


@pytest.mark.parametrize(("findings", "kept"), SETTLED.values(), ids=SETTLED)
def test_one_statement_revises_only_what_it_fits_best(findings, kept):
    earlier = memory(PORT)
    assert settle([(earlier, finding) for finding in findings]) == [(earlier, finding) for finding in kept]


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, False),
        ({"kind": "constraint"}, True),
        ({"pinned": True}, True),
        ({"kind": "constraint", "pinned": True, "provenance": "observation"}, False),
    ],
)
def test_a_persons_rule_or_pin_is_protected_from_all_but_a_person(fields, expected):
    record = memory(PORT, **fields)
    assert is_laid_down(record) == is_protected(record, memory(NEW_PORT, provenance="observation")) == expected
    assert not is_protected(record, memory(NEW_PORT))


def test_only_a_short_memory_that_says_one_thing_is_outdone():
    assert is_outdone(padded(PORT, 400), NEW_PORT)
    assert not is_outdone(padded(PORT, 401), NEW_PORT)
    assert not is_outdone(f"{PORT} and its host is gw-1", NEW_PORT)


def test_a_long_text_outdoes_only_by_what_it_plainly_announces():
    old, new = "We use structlog for logging", "Actually, we use loguru for logging"
    assert is_outdone(old, padded(new, 400))
    assert not is_outdone(old, padded(new, 401))
    assert is_outdone(PORT, padded(NEW_PORT, 401))
