"""Expiry and the cap."""

from datetime import UTC, datetime, timedelta

import pytest

import stet


def held(mem):
    return {hit.text for hits in mem.review.state().values() for hit in hits}


def test_nothing_goes_by_default(mem):
    mem.remember("The kettle is broken", at=datetime(2001, 1, 1), importance=0)
    assert (mem.upkeep.prune(), held(mem)) == ([], {"The kettle is broken"})


def test_what_has_expired_is_not_recalled_and_can_be_said_again(mem):
    mem.remember("The door code is 1234", expires_at=datetime.now(UTC) - timedelta(seconds=1))
    mem.remember("The door is green", expires_in=timedelta(days=1))
    assert [hit.text for hit in mem.recall("door code")] == ["The door is green"]
    assert "is 1234" not in mem.context("door code") + mem.review.brief()
    mem.remember("The door code is 1234")
    assert "The door code is 1234" in held(mem)


def test_a_kind_can_expire_but_a_pin_does_not(mem):
    mem.upkeep.policy(expire_after={"event": timedelta(microseconds=1)})
    mem.remember("We shipped yesterday")
    mem.remember("We got married last year", pinned=True)
    mem.remember("The API speaks JSON")
    assert held(mem) == {"We got married last year", "The API speaks JSON"}
    assert [record.text for record in mem.upkeep.prune()] == ["We shipped yesterday"]


def test_an_expired_correction_does_not_bring_the_old_value_back(mem):
    mem.remember("The proxy port is 3128")
    mem.remember("Changed the proxy port to 8118", expires_in=timedelta(microseconds=1))
    mem.upkeep.prune()
    assert mem.recall("proxy port") == []


def test_the_cap_takes_the_least_valuable_and_spares_pins_rules_promises_and_history(mem):
    spared = {"Never deploy on Fridays", "I promised to send Ana the report", "Changed the proxy port to 8118"}
    old = mem.remember("The proxy port is 3128", importance=0)
    for text in spared:
        mem.remember(text, importance=0)
    mem.remember("The plant is a fern", pinned=True, importance=0)
    for text, importance in {"Lunch was fine": 0.1, "The API speaks JSON": 0.9, "Desks are oak": 0.4}.items():
        mem.remember(text, importance=importance)
    before = held(mem)

    planned = mem.upkeep.prune(max_records=5, dry_run=True)
    assert ([record.text for record in planned], held(mem)) == (["Lunch was fine", "Desks are oak"], before)
    assert mem.upkeep.prune(max_records=5) == planned
    mem.upkeep.prune(max_records=1)
    assert held(mem) == {*spared, "The plant is a fern"}
    assert (len(mem.history(old.id)), mem.audit.verify().ok) == (2, True)


def test_a_cap_in_the_policy_holds_at_every_write(mem):
    mem.upkeep.policy(max_records=5)
    for number in range(12):
        mem.add([{"text": f"Reading {number} came in from the sensor"}])
    assert {hit.text.split()[1] for hit in mem.recall("sensor reading", limit=20)} == {"7", "8", "9", "10", "11"}


def test_only_a_person_prunes_and_the_command_has_a_dry_run(mem, cli):
    mem.remember("The door code is 1234", expires_in=timedelta(microseconds=1))
    with pytest.raises(stet.NotPermittedError):
        mem.for_agent().upkeep.prune()
    assert "1 would be erased" in cli("prune", "--dry-run").stdout
    assert len(cli("prune", "--json")["erased"]) == 1
