import time

import stet
from stet.engine import upkeep


def test_a_warm_process_lets_go_of_the_tenants_that_were_asked_least_lately(db, monkeypatch):
    monkeypatch.setattr(upkeep, "MOST_HELD", 25)
    monkeypatch.setattr(upkeep, "_LOOK_EVERY", 0.01)
    with stet.open(db, embedder="none") as mem:
        for name in "abc":
            mem.for_tenant(name).add([{"text": f"Turn {number} of {name}"} for number in range(10)])
        for name in "bca":
            mem.for_tenant(name).recall("turn")
        mem.upkeep.warm()
        deadline = time.monotonic() + 60
        while [len(mem._session.backend.follower(name).index) for name in "abc"] != [10, 0, 10]:
            assert time.monotonic() < deadline
            time.sleep(0.01)
        assert len(mem.for_tenant("b").recall("turn")) == 10
