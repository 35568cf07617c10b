import time

import stet
from stet.engine.admin import upkeep


def until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def test_a_warm_process_lets_go_of_the_tenants_that_were_asked_least_lately(db, monkeypatch):
    monkeypatch.setattr(upkeep, "MOST_HELD", 300)
    monkeypatch.setattr(upkeep, "_LOOK_EVERY", 0.01)
    with stet.open(db, embedder="none") as mem:
        for name in "abc":
            mem.for_tenant(name).add([{"text": f"Turn {number} of {name}"} for number in range(100)])
        for name in ("nobody", "b", "c", "a", "default"):
            mem.for_tenant(name).recall("turn")
        mem.upkeep.warm()
        until(lambda: set(mem._session.backend.index_caches.used_within(600)) == {"a", "c", "default"})
        assert len(mem.for_tenant("b").recall("turn")) == 10


def test_a_warm_process_leaves_an_idle_tenant_alone(db, monkeypatch):
    looked = []
    monkeypatch.setattr(upkeep, "_fill", lambda session: looked.append(session.tenant) or False)
    monkeypatch.setattr(upkeep, "_LOOK_EVERY", 0.01)
    with stet.open(db, embedder="none") as mem:
        (acme := mem.for_tenant("acme")).remember("Acme pays in euros")
        mem._session.backend.index_cache("acme").asked_at -= upkeep._IDLE_AFTER
        mem.upkeep.warm()
        until(lambda: len(looked) > 2)
        assert set(looked) == {"default"}
        acme.remember("Acme ships on Mondays")
        until(lambda: "acme" in looked)
