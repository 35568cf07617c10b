"""How alike the embedder must find two claims for one to be taken as a later word on the other."""

import pytest

from stet.rules.kinship import Kinship, are_opposed, is_in
from stet.text.claims import claims
from tests.rules.tables import rows

# Each row is the earlier claim, the later one, and the least cosine that links them.
# At 0.8 the values do not compete: the whole subject is said to have changed, and the embedder alone decides.
OLD_VALUE_GIVEN_UP = """
The queue runs on Kafka => We dropped Kafka for the queue => 0.15
We use Jenkins => We switched from Jenkins to Buildkite => 0.15
We use Jenkins => We dropped Jenkins => 0.25
We use Jenkins => We replaced Jenkins with Harbormaster => 0.15
The north gate uses Okta => The south gate dropped Okta => never
The standup for Android is in the atrium => The standup is no longer in the atrium => 0.15
"""
OLD_VALUE_SET_ASIDE = """
Dinner is at the Ritz => The Ritz was full, so dinner is at Ottavo => 0.25
Dinner is at the Ritz => The Ritz was full, so we eat at Ottavo => never
Dinner is at the Ritz => The Ritz was full, we switched to Ottavo => 0.25
Dinner is at the Ritz => The Ritz is near Hyde Park => never
Dinner is at the Ritz => Dinner at the Ritz is not possible, we eat at Ottavo => 0.25
Dinner is at the Ritz => The Ritz is not open, we eat at Ottavo => never
Dinner is at the Ritz => Dinner at the Ritz was lovely, we thanked Marco => never
Dinner is at the Ritz => The Ritz was full, so dinner is at 8pm => never
Dinner is on the terrace => The terrace is wet, but dinner is delicious => never
Priya owns billing => Priya moved to Berlin => never
The team lead is Priya => Priya moved to Berlin => never
The release manager is Priya => Marco is now the release manager after Priya => 0.52
The release manager is Priya => Marco thanked the release manager Priya, at last => never
Dinner is at the Ritz => The Ritz cancelled dinner, we eat at Ottavo => 0.25
Dinner is at the Ritz => The Ritz no longer serves dinner, we eat at Ottavo => 0.25
Dinner is at the Ritz => The booking fell through for dinner at the Ritz, we eat at Ottavo => 0.25
Dinner is at the Ritz => After the Ritz we switched to Ottavo => 0.25
Priya负责账单 => 经理Marco现在替Priya负责账单 => 0.52
The gate creaks => The gate creaks now => never
"""
CHANGE_ANNOUNCED = """
The standup is on Monday => The standup moved to Tuesday => 0.15
The standup is on Monday => The standup is now on Tuesday => 0.15
The designer is Priya => The designer changed to Marco => 0.15
The designer is Priya => The designer is now Marco => 0.25
The standup is on Monday => The standup is now at 9am => 0.4
The standup is on Monday => The standup moved to 9am => 0.25
The design standup is on Monday => The standup moved to 9am => 0.4
The standup is on Monday => The standup is now Priya's => 0.8
The standup is on Monday => The standup is not moving to Tuesday => never
The standup is on Monday => The standup is now on Tuesday, not Friday => 0.15
The standup is now on Monday => The standup is now shorter => never
The design standup is on Monday => The standup is now shorter => never
The standup is on Monday => The standup is now shorter => 0.8
The standup is on Monday => The standup changed to async => 0.25
The standup uses Zoom => The standup is now shorter => never
The mascot is a walrus => The mascot is now a penguin => 0.25
The office mascot is a walrus => The mascot is now a penguin => never
The mascot is the walrus => The mascot is now 12 => 0.4
Ana likes jazz => Ana now likes techno => never
Ana likes jazz => Ana switched to techno => 0.15
Ana speaks French => Ana now speaks German => 0.15
My friend is Priya => My friend is now Marco => 0.8
会议在周一 => 会议改到周二 => 0.15
The standup runs on Monday => The standup moved => 0.8
The mascot is the walrus => The mascot changed => 0.8
The report is signed by Priya => The report changed to Marco => 0.15
The standup is on Monday => The standup isn't until Tuesday, we dropped the early slot => 0.15
The standup is on Monday with Priya => The standup is now in Paris => never
The standup is in Room 12 => The standup moved to Paris => 0.15
The 9am standup is informal => The standup is now with Priya => 0.8
The Monday standup is in the atrium => The standup is now on Tuesday => 0.15
The Acme Monday standup is informal => The standup is now with Priya => never
Priya designs the logo => Marco now designs the logo => 0.25
The designer is Priya => Marco is in as the new designer => 0.25
The designer is Priya => Marco switched in as designer => 0.15
The designer is in Berlin => Sadly the designer is now busy => 0.8
The barn gate creaks => The gate now sticks => 0.25
车是丰田 => 车换成本田了 => 0.15
数据库用MySQL => 数据库换成达梦 => 0.15
经理是Priya => 经理现在是Marco => 0.25
猫在北京 => 猫现在在上海 => 0.8
"""
SUBJECT_UNSAID = """
I live in Lisbon => Just moved to Porto => 0.25
I live in Lisbon => I'm now in Porto => 0.25
My dentist is Okafor => I switched to Lindqvist => 0.4
The dentist is Okafor => Switched to Lindqvist => 0.4
The dentist is Okafor => Switched to 9am => never
The wiki is on Confluence => The handbook moved to Notion => never
I adopted a beagle => I started pottery => never
We adopted a beagle => We started pottery => never
I switched to decaf => I started pottery => never
I switched to decaf => I switched to tea => 0.25
I moved to Lisbon => I'm now in Porto => 0.25
我住在北京 => 我搬到上海了 => 0.4
公司在北京 => 搬到上海了 => never
我在北京 => 现在在上海 => 0.4
I switched to decaf => I switched to 9am => never
I am in Lisbon => My flat is now in Porto => 0.52
My landlord is Acme => I now pay Globex => 0.4
The gym price is $40 => Members now get a price of $50 => 0.4
I prepared risotto => I started pottery => never
We picked Okafor => I started pottery with Marco => never
I walked to Lisbon => I now buy groceries at Aldi => never
They picked Okafor => Checkups are now with Lindqvist => 0.52
Everyone I asked prefers Okafor => I now see Lindqvist for checkups => 0.52
"""
NO_WORD_OF_CHANGE = """
The standup is on Monday => The standup is on Tuesday => 0.4
The standup is on Monday => The standup is not on Tuesday => never
The standup is on Monday => The standup was on Tuesday => never
The standup is on Monday => The old standup is on Tuesday => never
The standup was on Monday => The standup is on Tuesday => never
Ana bought a Toyota => Ana bought a Honda => never
My friend is in Paris => My friend is in Berlin => never
Ana speaks French => Ana speaks German => never
The team uses Slack => The team uses Discord => never
The hall has 40 seats => The hall has 60 seats => 0.4
The worker uses 4 GB => The worker uses 8 GB => 0.4
The session timeout is 30 minutes => The timeout is 45 minutes => 0.52
The admin portal session timeout is 30 minutes => The timeout is 45 minutes => never
The design standup is on Monday => The standup is on Tuesday => never
The limit is 40 => It is 50 => never
The designer is Priya => The designer is Marco => 0.52
The designer is Priya => Marco is great => never
The mascot is the walrus => The mascot is cute => never
The cat lives in the barn => The cat lives in the attic => 0.52
The cat lives in the barn => The cat lives in the attic with mice => never
The standup is on Monday => The standup is at 9am => never
This time Ana ran 5 km => Ana runs 8 km => never
The gift is a $30 voucher => The gift is a $40 voucher => never
The kitchen oven timer is 30 minutes => The timer is 45 minutes => never
"""
TWO_THINGS = """
The north gate opens at 8am => The south gate opens at 9am => two
The gate opens at 8am => The south gate opens at 9am => one
The north gate opens at 8am => The gate opens at 9am => one
The quota for guests is 5 GB => The quota for staff is 9 GB => two
Lunch is at noon => Dinner is at 7pm => two
Gate 7 is open at 8am => Gate 9 is open at 9am => two
The standup is on Monday => The standup is on Tuesday => one
The budget is $500 => Finance cut the budget to $300 => one
后端的端口是8080 => 前端的端口是3000 => two
Invoicing is owned by Priya => Marco owns billing => one
The standup is on Monday in the atrium => The standup moved to Tuesday in the garden => one
The standup is on Monday in the atrium => The standup is on Tuesday in the garden => two
"""
# Whether the words that only one has stand in one place: as written, and if the second may be a rewording.
PLACES = """
The north gate is shut => The south gate is shut => always
The north gate is shut => The gate is shut today => never
Lunch is free => Parking is free => always
Lunch is free => Finance cut the budget => never
The price is high => The length is high => never
The quota for guests is small => The quota for staff is small => always
The quota for guests is small => The quota in winter is small => never
The gate is red => The gate is heavy => unless reworded
We meet in the hall => We meet in the garden => always
It is in the hall => It is in the garden => unless reworded
The gate creaks => The gate sticks => unless reworded
The gate lock is broken => The gate hinge is broken => always
The gate price is high => The gate length is high => always
The gate price is high => The gate hinge is high => never
Take bus 12 => Take bus 15 => always
The shop opens at 9am => The shop closes at 9am => unless reworded
The gate lock is broken => The gate sticks => unless reworded
The gate creaks => The gate hinge is broken => unless reworded
The gate lock is broken => The gate buckled now => unless reworded
The quota for a guest is small => The quota for all staff is small => always
The standup in Berlin is informal => The Paris standup is informal => always
At Acme we shut the gate => The Globex gate is shut => always
At Acme I shut the gate => The Globex gate is shut => always
Lunch with Priya => The office in Berlin is shut => never
The gate is hosted by Acme => The gate is painted by Acme => never
The gate is used by Acme => The gate is painted by Acme => never
Gate 7 is shut => Door 9 is shut => always
The nap before lunch is short => The evening nap is short => always
The talk after lunch is short => The talk rehearsal is short => always
小王的电话是12345 => 小李的电话是67890 => always
"""
FORMS = """
therapy => therapist => same
JWTs => JWT => same
max_connections => connection => same
max_connections => max => same
scheduling => rescheduler => same
db-3 => db-3.internal => same
deadline => due => same
db-3 => db-7 => other
contact => contain => other
PostHog => PostHouse => other
cart => carton => other
Prometheus => promethazine => other
redraw => draw => same
"""


def read(sentence):
    (claim,) = claims(sentence)
    return claim


@pytest.mark.parametrize(
    ("old", "new", "cosine"),
    [
        row
        for table in (OLD_VALUE_GIVEN_UP, OLD_VALUE_SET_ASIDE, CHANGE_ANNOUNCED, SUBJECT_UNSAID, NO_WORD_OF_CHANGE)
        for row in rows(table)
    ],
)
def test_the_less_the_words_tell_the_higher_the_cosine_that_is_asked_for(old, new, cosine):
    kinship = Kinship(read(old), read(new))
    if cosine == "never":
        assert kinship.strength(1.0) == 0
    else:
        assert kinship.strength(float(cosine)) > 0
        assert kinship.strength(float(cosine) - 0.01) == 0


@pytest.mark.parametrize(("old", "new", "count"), rows(TWO_THINGS))
def test_claims_that_differ_in_more_than_the_value_are_of_two_things(old, new, count):
    assert Kinship(read(old), read(new)).are_two_things == (count == "two")


@pytest.mark.parametrize(("old", "new", "when"), rows(PLACES))
def test_words_are_opposed_if_they_stand_in_the_same_place(old, new, when):
    old, new = read(old), read(new)
    ours, theirs = (
        [word for word in one.words if word.is_content and not is_in(word, other.words)]
        for one, other in ((old, new), (new, old))
    )
    assert are_opposed(old, ours, new, theirs, is_reworded=False) == (when != "never")
    assert are_opposed(old, ours, new, theirs, is_reworded=True) == (when == "always")


@pytest.mark.parametrize(("one", "other", "answer"), rows(FORMS))
def test_a_word_is_found_in_any_of_its_forms(one, other, answer):
    one, other = (read(f"the {word}").words[-1] for word in (one, other))
    assert is_in(one, [other]) == is_in(other, [one]) == (answer == "same")


@pytest.mark.parametrize(
    ("old", "new", "share", "fit"),
    [
        ("The standup is on Monday", "The standup moved to Tuesday", 1, 3),
        ("The team standup is on Monday", "The standup moved to Tuesday", 1 / 2, 3),
        ("The designer is Priya", "The designer is now Marco", 1, 2),
        ("The standup is on Monday", "The standup moved to 9am", 1, 1),
        ("The standup uses Zoom", "The standup moved to Discord", 1, 3),
        ("The barn gate creaks", "The gate now sticks", 1 / 2, 2),
        ("We use Jenkins", "We dropped Jenkins", 0, 0),
    ],
)
def test_strength_grows_with_the_share_of_the_subject_and_the_fit_of_the_value(old, new, share, fit):
    assert Kinship(read(old), read(new)).strength(0.6) == pytest.approx(0.6 + share / 2 + fit / 10)
