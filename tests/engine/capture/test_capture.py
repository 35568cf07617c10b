"""The rules of admission and of echoes, as a store applies them."""

import pytest

from stet.rules.classify import filler
from tests.rules.corrections.test_echo import NEW, NEWS_OF_THE_VALUE, OLD, RETURNS


def test_filler_is_skipped_with_a_reason(mem):
    for text in ("ok cool", "👍", "run the tests", "why?"):
        write = mem.capture(text)
        assert (write.id, write.outcome, write.reason) == (None, "skipped", filler(text))


def test_capture_skips_a_repeat_but_never_a_correction(mem):
    first = mem.capture("The proxy port is 3128")
    again = mem.capture("the proxy port is 3128.")
    assert (again.outcome, again.reason, again.related) == ("skipped", "it repeats a memory", (first.id,))
    assert mem.capture("The proxy port is now 8118").outcome == "replaced"


@pytest.mark.parametrize("text", RETURNS)
def test_only_a_person_can_announce_a_return_to_the_old_value(mem, text):
    mem.remember(OLD)
    mem.remember(NEW)
    assert mem.for_agent().remember(text).outcome == "echo"


@pytest.mark.parametrize("text", NEWS_OF_THE_VALUE)
def test_news_of_the_old_value_itself_is_current(mem, text):
    mem.remember(OLD)
    mem.remember(NEW)
    assert mem.review.read(mem.for_agent().remember(text).id).memory.status == "current"
