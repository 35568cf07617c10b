"""The async facade is the library itself, off the event loop."""

import asyncio
import inspect
import threading

import pytest

import stet
from stet import aio
from tests.async_stub import STUB, stub
from tests.traces import embed


def test_it_stores_corrects_and_erases(db):
    async def story():
        async with aio.open(db, project="apollo") as mem:
            await mem.remember("The staging database is db-3")
            assert (await mem.remember("We moved staging to db-7")).outcome == "replaced"
            assert (await mem.recall("staging database"))[0].text == "We moved staging to db-7"
            assert await mem.for_tenant("other").recall("staging") == []
            with pytest.raises(stet.NotPermittedError):
                await mem.for_agent().guard.approve("deploy")
            receipt = await mem.erasure.apply(await mem.erasure.plan(containing="db-7"))
            assert (receipt.state, mem.sync.recall("staging")) == ("scrubbed", [])
        with pytest.raises(stet.StoreError):
            await mem.recall("staging")

    asyncio.run(story())


def test_it_has_every_member_with_its_signature(mem):
    def compare(sync, twin):
        assert dir(twin) == [name for name in dir(sync) if not name.startswith("_")]
        for name in dir(twin):
            ours, theirs = getattr(twin, name), getattr(sync, name)
            if not callable(theirs):
                compare(theirs, ours)
            elif not name.startswith("for_"):
                assert inspect.iscoroutinefunction(ours), name
                assert inspect.signature(ours) == inspect.signature(theirs)

    compare(mem, aio.AsyncMemory(mem))
    assert not hasattr(aio.AsyncMemory(mem), "no_such_member")


def test_the_types_of_its_members_are_up_to_date():
    assert STUB.read_text("utf-8") == stub(), "Run `python -m tests.surface`."


def test_the_loop_goes_on_during_a_call_and_a_cancelled_write_is_whole(db):
    entered, may_go_on = threading.Event(), threading.Event()

    def slow(texts):
        if any("kettle" in text for text in texts):
            entered.set()
            assert may_go_on.wait(60)
        return embed(texts)

    async def story():
        mem = await aio.open(db, embedder=slow)
        writing = asyncio.create_task(mem.remember("The kettle is blue"))
        assert await asyncio.to_thread(entered.wait, 60)
        writing.cancel()
        may_go_on.set()
        return mem.sync

    with asyncio.run(story()) as mem:
        assert [hit.text for hit in mem.recall("kettle")] == ["The kettle is blue"]
        assert mem.audit.verify().ok


def test_many_calls_at_once_lose_nothing(db):
    async def story():
        async with aio.open(db, embedder=embed) as mem:
            await asyncio.gather(*(mem.add([{"text": f"Turn {n}", "ref": str(n)}]) for n in range(20)))
            return (await mem.upkeep.status()).memories["turn"]

    assert asyncio.run(story()) == 20
