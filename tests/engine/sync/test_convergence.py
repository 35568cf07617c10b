"""Three stores, random changes, and files that arrive late and out of order."""

import os
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from random import Random

import pytest

import stet
from stet.engine.sync import sending
from tests import traces
from tests.engine.sync.world import Carrier

SEEDS = int(os.environ.get("SYNC_SEEDS", "3"))


class Person:
    """Does random things on any machine. Every text has a word of its own, by which its bytes can be found."""

    def __init__(self, random):
        self.random, self.words, self.erased, self.written = random, {}, set(), set()
        self.transcript = [
            {"text": f"We talked of {self.word()}", "at": datetime(2025, 1, 1, tzinfo=UTC)} for _ in range(4)
        ]

    def word(self):
        return traces.word(self.random)

    def act(self, machine):
        actions = [self.state] * 4 + [self.correct] * 3 + [self.erase, self.pin] * 2
        actions += [self.say, self.read_transcript, self.revert, self.move, self.forbid, self.revoke]
        with suppress(stet.InvalidInputError, stet.NotFoundError):  # such as a revert with no earlier version
            self.random.choice(actions)(machine)
        self.written |= {record.id for record in machine.records()}

    def pick(self, machine, forms=("statement",)):
        found = machine.records(statuses=["current"], forms=forms)
        return self.random.choice(found).id if found else "none"

    def state(self, machine):
        key = self.random.choice(["database", "editor", None])
        machine.mem.remember(f"The {key or 'mascot'} is {self.word()}", key=key)

    def say(self, machine):
        machine.mem.add([{"text": f"Somebody said {self.word()}"}], conversation=self.word())

    def read_transcript(self, machine):
        machine.mem.add(self.transcript, conversation="shared")

    def correct(self, machine):
        machine.mem.review.correct(self.pick(machine), f"It is {self.word()} instead")

    def revert(self, machine):
        machine.mem.revert(self.pick(machine), keep_both=self.random.random() < 0.3)

    def move(self, machine):
        machine.mem.review.move(self.pick(machine))

    def pin(self, machine):
        machine.mem.review.pin(self.pick(machine), pinned=self.random.random() < 0.6)

    def forbid(self, machine):
        machine.mem.guard.forbid(f"{self.word()} --force*")

    def revoke(self, machine):
        machine.mem.guard.revoke(self.pick(machine, ["prohibition"]))

    def erase(self, machine):
        plan = machine.mem.erasure.plan(ids=[self.pick(machine, ["statement", "turn"])])
        machine.mem.erasure.apply(plan, copies=True)
        for record in (*plan.targets, *plan.copies):
            self.erased.add(record.id)
            self.words |= {word: word.encode() for word in record.text.split() if word.endswith("opening")}


@pytest.mark.parametrize("seed", range(SEEDS))
def test_three_stores_converge_and_keep_no_erased_byte(seed, machine, monkeypatch):
    monkeypatch.setattr(sending, "FILE_RECORDS", 16 if seed % 2 else 3)
    monkeypatch.setattr(sending, "SMALL_FILES", 3)
    monkeypatch.setattr(os, "urandom", Random(f"ids {seed + 4}").randbytes)  # ids and file names decide the order
    random = Random(seed)
    machines = [machine(name, apart=True) for name in "abc"]
    carrier, person = Carrier(machines, random), Person(random)
    for _ in range(60):
        one = random.choice(machines)
        person.act(one)
        if random.random() < 0.5:
            one.sync()
        carrier.deliver(random.choice([0, 0.2, 0.7]))

    for _ in range(10):
        reports = [one.sync() for one in machines]
        if not carrier.deliver():
            break
    else:
        pytest.fail("The machines never stop writing.")
    assert not any(report.problems for report in reports)

    newcomer = machine("d", apart=True)
    newcomer.folder = machines[0].folder
    assert not newcomer.sync().sent
    records, links = machines[0].memory()
    assert person.written <= records.keys()
    assert not any(records[id] for id in person.erased)
    holding = [record for record in records.values() if record and record["status"] == "current"]
    assert max(Counter((r["project"], r["key"] or r["id"]) for r in holding).values()) == 1
    assert max(Counter(r["text"] if r["form"] == "turn" else r["id"] for r in holding).values()) == 1
    for one in (*machines, newcomer):
        assert one.memory() == (records, links)
        assert one.mem.audit.verify().ok
        assert not traces.left_in(one.home, person.words)
        readable = one.readable()
        assert not [word for word in person.words if word in readable]
    assert not any(other.erasures_pending for other in machines[1].mem.machines.list())
