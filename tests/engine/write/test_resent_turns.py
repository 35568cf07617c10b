"""Turns with no ref and no time: which are sent again, and which were said again."""

from datetime import timedelta

import pytest

from stet.model import times

pytestmark = pytest.mark.usefixtures("no_model")


def exchange(prompt, reply):
    return [{"text": prompt}, {"text": reply, "role": "assistant"}]


FIRST, SECOND = exchange("Is the build green?", "Yes."), exchange("Then ship it", "Shipped.")


@pytest.fixture
def wait(monkeypatch):
    def wait(**duration):
        after = times.after
        monkeypatch.setattr(
            times, "after", lambda last: max(after(last), after(times.from_ticks(0)) + timedelta(**duration))
        )

    return wait


@pytest.mark.parametrize("conversation", ["c", None])
@pytest.mark.parametrize(
    ("stored", "pause", "sent", "new"),
    [
        (FIRST, {"minutes": 2}, FIRST, 0),
        (FIRST + SECOND, {"minutes": 2}, SECOND, 0),
        (FIRST, {"days": 1}, FIRST + SECOND, 2),
        (FIRST + SECOND, {"days": 1}, FIRST + SECOND, 0),
        (FIRST, {"days": 1}, FIRST, 2),
        (FIRST + SECOND, {"days": 1}, FIRST, 2),
        (FIRST[:1], {"days": 1}, FIRST[:1], 1),
    ],
    ids=["retry", "retry of the latest", "longer", "all again", "another day", "the start, another day", "one turn"],
)
def test_a_retry_or_a_resend_adds_nothing_and_the_same_exchange_later_does(
    mem, wait, conversation, stored, pause, sent, new
):
    mem.add(stored, conversation=conversation)
    wait(**pause)
    outcomes = [write.outcome for write in mem.add(sent, conversation=conversation)]
    assert outcomes == ["duplicate"] * (len(sent) - new) + ["stored"] * new
    assert {write.outcome for write in mem.add(sent, conversation=conversation)} == {"duplicate"}
