"""Which replies only hand back what the memory gave."""

from datetime import UTC, datetime

import pytest

from stet.model.records import Record
from stet.rules.restating import restates

NOW = datetime(2025, 1, 1, tzinfo=UTC)
FIVE, THREE = "Red lorries carry fresh apples.", "Lorries carry apples."
MORE = " Meanwhile somebody ought to look into why the kitchen tap keeps dripping."


@pytest.mark.parametrize(
    ("memory", "reply", "is_restated"),
    [
        (THREE, f"I recall that LORRIES carry apples, yes.{MORE}", True),
        ("Lorries rust.", "Lorries rust.", False),
        (THREE, THREE.ljust(1500, "x"), True),
        (THREE, THREE.ljust(1501, "x"), False),
        (THREE, "Apples are carried by lorries.", True),
        (THREE, f"Apples are carried by lorries.{MORE}", False),
        (THREE, "Apples are carried by lorries. Somebody should mend the tap!", True),
        (THREE, "Apples are carried by lorries. Somebody should mend the taps!", False),
        (FIVE, "Apples are carried by lorries.", True),
        (FIVE, "Apples and lorries.", False),
        (THREE, "Apples are carried by lorries across wide green windy valleys.", True),
        (THREE, "Apples are carried by lorries across wide green windy silent sunny valleys.", False),
        (THREE, "Apples are carried by 12 lorries.", True),
        (FIVE, "Apples are carried by 12 lorries.", False),
        (FIVE, "Apples are carried by heavy lorries.", True),
        ("Yes. " * 19 + THREE, "Apples are carried by lorries.", True),
        ("Yes. " * 20 + THREE, "Apples are carried by lorries.", False),
    ],
)
def test_a_reply_restates_by_quoting_or_by_half_of_it_retelling(memory, reply, is_restated):
    assert restates(reply, [Record(id="a", text=memory, at=NOW, recorded_at=NOW)]) == is_restated


def test_with_no_memories_nothing_is_restated():
    assert not restates("", [])
