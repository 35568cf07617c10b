"""`as_of` and `known_at`, against a model that keeps a list and looks through all of it."""

import tempfile
from datetime import UTC, datetime, timedelta
from pathlib import Path

from hypothesis import given, settings
from hypothesis import strategies as st

import stet

START = datetime(2025, 1, 1, tzinfo=UTC)
WRITES = st.lists(st.tuples(st.sampled_from(["alpha", "beta"]), st.integers(0, 6)), min_size=1, max_size=6)


def holding(log, as_of, known):
    """Of the first `known` writes, the last said of each subject by then. A tie goes to the later write."""
    said = sorted((day, place) for place, (_, day, _) in enumerate(log[:known]) if as_of is None or day <= as_of)
    return set({log[place][0]: log[place][2] for _, place in said}.values())


def check(writes, store):
    with tempfile.TemporaryDirectory() as folder, stet.open(Path(folder, "m.db"), embedder="none") as mem:
        log, known_at = [], []
        for place, (subject, day) in enumerate(writes):
            write = store(mem, subject, 100 + place, START + timedelta(days=day))
            log.append((subject, day, write.id))
            known_at.append(mem.review.read(write.id).memory.recorded_at)
        for as_of in (None, -1, *range(7)):
            for known, moment in [*enumerate(known_at, 1), (len(log), None)]:
                when = {"as_of": None if as_of is None else START + timedelta(days=as_of), "known_at": moment}
                wanted = holding(log, as_of, known)
                assert {hit.id for hit in mem.recall("port", limit=20, **when)} == wanted, when
                assert {hit.id for hits in mem.review.state(**when).values() for hit in hits} == wanted, when


@settings(max_examples=12)
@given(WRITES)
def test_keyed_writes_in_any_order(writes):
    check(writes, lambda mem, subject, value, at: mem.remember(f"port {value}", key=subject, at=at))


@settings(max_examples=12)
@given(WRITES)
def test_keyless_corrections_in_any_order(writes):
    check(writes, lambda mem, subject, value, at: mem.remember(f"The {subject} port is now {value}", at=at))


def test_a_turn_is_outdated_only_from_when_it_was_corrected_and_known_to_be(mem):
    (turn,) = mem.add([{"text": "The proxy port is 3128", "at": START}])
    mem.remember("The proxy port is 3128", at=START)
    before = datetime.now(UTC)
    mem.remember("Changed the proxy port to 8118", at=START + timedelta(days=9))

    def status(**when):
        return next(hit.status for hit in mem.recall("proxy port", **when) if hit.id == turn.id)

    assert [status(), status(as_of=START + timedelta(days=8)), status(known_at=before)] == [
        "outdated",
        *["current"] * 2,
    ]
