import re
from datetime import datetime, timedelta

import pytest

from stet.text.budget import tokens_in

HABIT = "From now on, always run the linter before you commit anything."
OTHER = "Never use emojis in the user interface."


def days_ago(days):
    return datetime.now() - timedelta(days=days)


def say(mem, text, conversation, at, reply="Understood."):
    turns = [{"text": text, "at": at}, {"text": reply, "role": "assistant", "at": at}]
    prompt, _ = mem.add(turns, conversation=conversation, tags=["claude-code"])
    mem.review.notice([prompt.id])


def quotations(brief):
    return re.findall(r'user said: "(.*)"', brief)


def test_noticed_words_are_dated_quotations_after_the_confirmed_rules(mem):
    mem.remember("We use pnpm, not npm", kind="convention", at=days_ago(30))
    say(mem, HABIT, "first", days_ago(2))
    rules, _, noticed = mem.review.brief().partition("Said in passing")
    assert "pnpm" in rules and HABIT not in rules
    assert f'{days_ago(2):%Y-%m-%d} user said: "{HABIT}"' in noticed


def test_what_is_said_in_several_conversations_rises_and_is_told_once(mem):
    say(mem, HABIT, "first", days_ago(20))
    say(mem, HABIT, "second", days_ago(10))
    say(mem, OTHER, "third", days_ago(1))
    assert quotations(mem.review.brief()) == [HABIT, OTHER]


def test_what_is_neither_repeated_nor_confirmed_leaves_in_time_and_stays_findable(mem):
    say(mem, OTHER, "first", days_ago(200))
    say(mem, HABIT, "first", days_ago(200))
    say(mem, HABIT, "second", days_ago(20))
    assert quotations(mem.review.brief()) == [HABIT]
    assert mem.recall("emojis in the interface")[0].text == OTHER


@pytest.mark.parametrize("budget", [60, 150, 600])
def test_prohibitions_that_do_not_fit_are_counted(mem, budget):
    for number in range(60):
        mem.guard.forbid(f"deploy-tool destroy cluster-{number}*")
    brief = mem.review.brief(budget=budget)
    left_out = int(re.search(r"Prohibitions left out.*?(\d+)", brief)[1])
    assert brief.count("deploy-tool") + left_out == 60 and tokens_in(brief) <= budget


def test_many_rules_do_not_crowd_out_how_the_last_conversation_ended(mem):
    mem.upkeep.policy(revision=False)
    for number in range(40):
        mem.remember(f"Module {number} must keep its own changelog", kind="constraint", key=f"module-{number}")
    say(mem, "Work out why the invoice export times out", "first", days_ago(1), "The cause is a missing index.")
    brief = mem.review.brief()
    assert "invoice export times out" in brief and "a missing index" in brief and tokens_in(brief) <= 600
    assert brief.count("must keep") + int(re.search(r"Rules left out.*?(\d+)", brief)[1]) == 40


@pytest.mark.parametrize(
    ("question", "told", "untold"),
    [
        ("where did I leave off?", "missing index", "retry queue"),
        ("ok where were we", "missing index", "retry queue"),
        ("What did I do yesterday?", "missing index", "retry queue"),
        ("what was i working on yesterday", "missing index", "retry queue"),
        ("what did we decide last week?", "retry queue", "missing index"),
    ],
)
def test_a_question_about_past_work_gets_its_conversations(mem, time_machine, question, told, untold):
    time_machine.move_to(datetime.now() + timedelta(days=(3 - datetime.now().weekday()) % 7))  # a Thursday
    say(mem, "Pick a way to resend failed webhooks", "first", days_ago(7), "We settled on a retry queue.")
    say(mem, "Work out why the invoice export times out", "second", days_ago(1), "The cause is a missing index.")
    text = mem.review.orient(question).text
    assert told in text and untold not in text
