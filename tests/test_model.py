"""Any run of writes, reverts, erasures and reopenings, against a model that keeps plain lists."""

from dataclasses import dataclass
from datetime import UTC, datetime
from itertools import count

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule, run_state_machine_as_test

import stet
from stet.store.opening import is_postgres

KEYS = st.sampled_from(["alpha", "beta"])


@dataclass
class Version:
    id: str
    key: str
    text: str
    holds: bool = True
    is_restored: bool = False


class Machine(RuleBasedStateMachine):
    """One handle writes and is reopened. The other stays open, and has to keep up."""

    def __init__(self, open):
        super().__init__()
        self.open, self.mem, self.onlooker = open, open(), open()
        self.versions, self.turns, self.erased, self.past, self.fresh = [], {}, set(), [], count(7000)

    def living(self, key=None):
        return [v for v in self.versions if v.id not in self.erased and key in (None, v.key)]

    def holding(self, key=None):
        return [v for v in self.living(key) if v.holds]

    def state(self, version):
        for old in self.holding(version.key):
            old.holds = False
        self.versions.append(version)
        self.past.append((datetime.now(UTC), {v.id for v in self.holding()}))

    @rule(key=KEYS)
    def remember(self, key):
        write = self.mem.remember(text := f"The {key} port is {next(self.fresh)}", key=key)
        assert write.outcome == ("replaced" if self.holding(key) else "stored")
        self.state(Version(write.id, key, text))

    @precondition(holding)
    @rule(data=st.data())
    def say_it_again(self, data):
        current = data.draw(st.sampled_from(self.holding()))
        said = data.draw(st.sampled_from(self.living(current.key)))
        assert self.mem.remember(said.text, key=said.key).outcome == (
            "duplicate" if said.text == current.text else "echo"
        )

    @precondition(holding)
    @rule(data=st.data())
    def revert(self, data):
        current = data.draw(st.sampled_from(self.holding()))
        line = [v for v in self.versions if v.key == current.key]
        if current.is_restored:
            assert self.mem.revert(current.key).outcome == "duplicate"
        elif len(line) == 1 or line[-2].id in self.erased:
            with pytest.raises(stet.InvalidInputError):
                self.mem.revert(current.key)
        else:
            self.state(Version(self.mem.revert(current.key).id, current.key, line[-2].text, is_restored=True))

    @rule(ref=st.sampled_from("abcd"))
    def add(self, ref):
        (write,) = self.mem.add([{"text": f"We sailed into port {ref * 5}", "ref": ref}], conversation="log")
        known = self.turns.get(ref)
        assert write.outcome == ("stored" if not known else "skipped" if known in self.erased else "duplicate")
        self.turns.setdefault(ref, write.id)

    @precondition(lambda self: self.living() or set(self.turns.values()) - self.erased)
    @rule(data=st.data())
    def erase(self, data):
        id = data.draw(
            st.sampled_from([i for i in [*(v.id for v in self.versions), *self.turns.values()] if i not in self.erased])
        )
        asked = next((v for v in self.versions if v.id == id), None)
        line = self.living(asked.key) if asked else []
        gone = set(self.mem.erasure.apply(self.mem.erasure.plan(ids=[id])).ids)
        assert {id, *(v.id for v in line if v.text == asked.text)} <= gone <= {id, *(v.id for v in line)}
        self.erased |= gone

    @rule()
    def reopen(self):
        self.mem.close()
        self.mem = self.open()

    @precondition(lambda self: self.past)
    @rule(data=st.data(), by=st.sampled_from(["as_of", "known_at"]))
    def travel(self, data, by):
        moment, held = data.draw(st.sampled_from(self.past))
        assert {hit.id for hit in self.mem.recall("port", limit=99, **{by: moment}) if hit.key} == held - self.erased

    @invariant()
    def recall_gives_what_holds(self):
        wanted = {v.id for v in self.holding()} | set(self.turns.values()) - self.erased
        for mem in (self.mem, self.onlooker):
            assert {hit.id for hit in mem.recall("port", limit=99)} == wanted

    def teardown(self):
        with self.mem, self.onlooker:
            assert self.mem.audit.verify().ok


def test_the_store_agrees_with_the_model(location):
    tenants = count()

    def machine():
        tenant = f"run {next(tenants)}"
        return Machine(lambda: stet.open(location, tenant=tenant, embedder="none"))

    runs = 4 if is_postgres(location) else 15  # the rules are the same, and each step there is many round trips
    run_state_machine_as_test(machine, settings=settings(max_examples=runs, stateful_step_count=30))
