"""A server that is started outside the repository still finds its project, or says that it has none."""

import subprocess

import pytest
from mcp import Client
from mcp.types import ElicitResult, ListRootsResult, Root

import stet
from stet.mcp.server import build

pytestmark = pytest.mark.anyio
FACT = "The billing service listens on port 8471"


@pytest.fixture
def shop(tmp_path, monkeypatch):
    subprocess.run(["git", "init", "-q", tmp_path / "my shöp"], check=True)
    monkeypatch.chdir(tmp_path)
    return tmp_path / "my shöp"


@pytest.fixture
def outside(shop, tmp_path):
    with stet.open(tmp_path / "memory.db", project=None, embedder="none") as mem:
        mem.for_project(shop).remember(FACT)
        mem.for_project(shop).guard.forbid("git push --force*")
        yield mem


async def said(client, tool, **arguments):
    return (await client.call_tool(tool, arguments)).content[0].text


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_clients_roots_tell_the_project(outside, shop, mode):
    async def roots(_):
        return ListRootsResult(roots=[Root(uri=shop.parent.as_uri()), Root(uri=shop.as_uri())])

    async def agree(*_):
        return ElicitResult(action="accept", content={"approve": True})

    server = build(outside, finds_project=True)
    async with Client(server, mode=mode, list_roots_callback=roots, elicitation_callback=agree) as client:
        assert FACT in await said(client, "recall", query="billing port")
        assert (await said(client, "check_action", action="git push --force")).lower().startswith("deny")
        assert (await said(client, "check_action", action="rm -r build")).lower().startswith("allow")
        assert "No project" not in await said(client, "remember", text="This repository uses pnpm")
    assert not outside.recall("pnpm") and outside.for_project(shop).recall("pnpm")


@pytest.mark.parametrize("is_expanded", [True, False])
async def test_the_workspace_variable_tells_it_if_the_client_filled_it_in(outside, shop, monkeypatch, is_expanded):
    monkeypatch.setenv("STET_WORKSPACE", str(shop) if is_expanded else "${workspaceFolder}")
    async with Client(build(outside, finds_project=True)) as client:
        reply = await said(client, "recall", query="billing port")
    assert (FACT in reply, "No project is open" in reply) == (is_expanded, not is_expanded)


async def test_a_call_names_its_folder_or_its_project_for_itself_alone(outside, shop):
    async with Client(build(outside, finds_project=True)) as client:
        for folder in (str(shop), shop.name):
            assert FACT in await said(client, "recall", query="billing port", folder=folder)
        assert "No project is open" in await said(client, "check_action", action="git push --force")
        for wrong in (str(shop.parent / "gone"), "shp", "/" + "x" * 5000, "/a\0b"):
            assert "nothing was done" in await said(client, "remember", text="We use pnpm", folder=wrong)


async def test_a_fixed_project_cannot_be_left(outside, shop):
    async with Client(build(outside.for_project("other"))) as client:
        assert "Leave out folder" in await said(client, "recall", query="billing port", folder=str(shop))
