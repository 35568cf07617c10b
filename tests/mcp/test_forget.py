"""Through the SDK's own client: `forget` erases only what it has previewed, and `remember` masks."""

import os
import re
import sys

import anyio
from mcp import Client, StdioServerParameters

from tests.engine.write.test_drafting import TEXT, assert_clean
from tests.traces import left_in


def converse(db, talk):
    async def run():
        arguments = ["-m", "stet", "--db", str(db), "--project", "apollo", "mcp"]
        env = {**os.environ, "STET_EMBEDDER": "none"}  # so that no thread is filling in vectors during an erasure
        async with Client(StdioServerParameters(command=sys.executable, args=arguments, env=env)) as client:

            async def call(tool, fails=False, **given):
                result = await client.call_tool(tool, given)
                assert result.is_error == fails, result
                return result.content[0].text

            await talk(call)

    anyio.run(run)


def code_in(preview):
    return re.search(r'confirm="(\w+)"', preview)[1]


def test_forget_erases_only_a_plan_that_it_has_previewed(mem, db):
    mem.remember("Ana's number is 555-0142")
    rule = mem.remember("Never deploy on Fridays", kind="constraint").id

    async def talk(call):
        assert "not found" in await call("forget", ids=["nothing"], fails=True)
        assert "not found" in await call("forget", containing="555-0142", confirm="yes", fails=True)
        preview = await call("forget", containing="555-0142")
        assert "Ana's number" in preview
        mem.add([{"text": "ring 555-0142"}])
        assert "changed" in await call("forget", confirm=code_in(preview), fails=True)
        assert "person" in await call("forget", confirm=code_in(await call("forget", ids=[rule])), fails=True)
        assert mem.audit.verify().erased == 0

        code = code_in(await call("forget", containing="555-0142"))
        assert "Erased 2 memories: scrubbed" in await call("forget", confirm=code, containing="Fridays")
        assert left_in(db.parent, {"number": b"555-0142", "rule": b"Fridays"}) == {"rule"}
        assert "not found" in await call("forget", confirm=code, fails=True)

    converse(db, talk)


def test_remember_masks_and_says_so(mem, db):
    async def talk(call):
        assert "Masked before storing: github token" in await call("remember", text=TEXT)
        assert_clean(mem, db)

    converse(db, talk)
