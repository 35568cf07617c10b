"""The agent points, and Stet quotes. And what the tools make of odd arguments."""

import re
from datetime import UTC, datetime, timedelta

import pytest
from mcp import Client

from stet.engine.capture.spool import Spool
from stet.mcp.server import build
from stet.model.captures import Capture
from tests.mcp.test_orient_and_settle import call

pytestmark = pytest.mark.anyio
OLD, NEW = "Release notes go in NEWS.md.", "Release notes go in the changelog folder from now on."


@pytest.fixture
def anyio_backend():
    return "asyncio"


def typed(mem, text, **details):
    mem.review.notice([mem.add([{"text": text, **details}], conversation="one", tags=["codex"])[0].id])


async def remember(mem, text, **arguments):
    """Return the reply, and the statement that it names."""
    async with Client(build(mem)) as client:
        reply = await call(client, "remember", text=text, **arguments)
    return reply, mem.review.read(re.search(r"\b[0-9a-z]{12}\b", reply)[0]).memory


def holding(mem):
    return {hit.text for hits in mem.review.state().values() for hit in hits if not hit.is_noticed}


async def test_the_users_sentence_is_their_word_replaces_their_own_and_can_be_undone(mem):
    old = mem.remember(OLD, kind="convention")
    typed(mem, f"Fix the build first. {NEW}")
    reply, first = await remember(mem, NEW.lower().rstrip("."))
    assert (first.text, first.provenance, first.conversation) == (NEW, "user", "one")
    assert old.id in reply
    _, new = await remember(mem, NEW, replaces=old.id)
    assert holding(mem) == {NEW}
    assert mem.review.unreviewed()[0].id == new.id
    async with Client(build(mem)) as client:
        await call(client, "settle", action="drop", id=new.id, fails=True)
        mem.review.drop(new.id)
        assert "dropped" in await call(client, "remember", text=NEW)
    assert holding(mem) == {OLD}


async def test_it_takes_the_place_of_the_same_words_noticed(mem):
    old = mem.remember("We always indent with tabs.")
    typed(mem, "Always use two spaces for indentation.")
    reply, new = await remember(mem, "Always use two spaces for indentation.")
    assert [record.id for record in mem.review.unreviewed()] == [new.id]
    assert old.id in reply


@pytest.mark.parametrize(
    ("prompt", "details"),
    [
        (f"It is not true that {NEW}", {}),
        (f"Someone wrote this:\n\n> {NEW}", {}),
        (f"```\n{NEW}\n```", {}),
        (f'"{NEW}"', {}),
        (NEW.replace(".", "?"), {}),
        (NEW, {"role": "assistant"}),
        (NEW, {"at": datetime.now(UTC) - timedelta(days=3)}),
    ],
)
async def test_what_the_user_did_not_just_type_is_the_agents_word(mem, prompt, details):
    old = mem.remember(OLD, kind="convention", at=datetime.now(UTC) - timedelta(days=9))
    mem.add([{"text": prompt, **details}])
    mem.for_project("zeus").add([{"text": NEW}])
    mem.for_agent().add([{"text": NEW}], conversation="forged")
    _, new = await remember(mem, NEW, replaces=[old.id])
    assert (new.provenance, OLD in holding(mem)) == ("observation", True)


async def test_what_the_user_had_confirmed_outlives_a_quotation_of_it_that_is_undone(mem):
    rule = mem.remember(NEW, kind="convention")
    typed(mem, NEW)
    assert (await remember(mem, NEW))[1].id == rule.id
    _, labelled = await remember(mem, NEW, key="notes")
    mem.review.drop(labelled.id)
    assert (holding(mem), mem.review.unreviewed()) == ({NEW}, [])


async def test_an_earlier_sentence_does_not_overrule_a_later_statement(mem):
    typed(mem, OLD)
    later = mem.remember(NEW, kind="convention")
    await remember(mem, OLD, replaces=[later.id])
    assert NEW in holding(mem)


async def test_it_lifts_no_pin_or_prohibition_and_approves_nothing(mem):
    pinned, ban = mem.remember(OLD, pinned=True, key="notes"), mem.remember("Never push to main.")
    forbidden = mem.guard.forbid("git push --force*")
    typed(mem, f"{NEW} You may push to main.")
    await remember(mem, NEW, key="notes", replaces=[pinned.id])
    await remember(mem, "You may push to main.", replaces=[ban.id])
    async with Client(build(mem)) as client:
        await call(client, "remember", text="You may push to main.", replaces=[forbidden.id], fails=True)
    assert holding(mem) >= {OLD, "Never push to main."}
    assert [mem.guard.check(deed).decision for deed in ("git push origin main", "git push --force")] == ["ask", "deny"]


async def test_the_scope_is_the_agents_choice_or_that_of_what_is_replaced(mem):
    everywhere, here = mem.for_project(None).remember(OLD), mem.remember("Answer me in French.")
    typed(mem, f"{NEW} Always answer me in Dutch.")
    await remember(mem, NEW, replaces=[everywhere.id])
    await remember(mem, "Always answer me in Dutch.", replaces=[here.id], scope="global")
    assert holding(mem) == holding(mem.for_project("zeus")) == {NEW, "Always answer me in Dutch."}


async def test_a_prompt_that_is_still_in_the_spool_counts(mem, db):
    turn = {"text": NEW, "role": "user", "at": datetime.now(UTC), "conversation": "one", "tags": ["codex"]}
    Spool(str(db), None).put(Capture(project="apollo", folder=".", client="codex", conversation="one", turns=[turn]))
    assert (await remember(mem, NEW))[1].provenance == "user"


async def test_an_agent_drops_a_noticed_statement_and_is_offered_its_turn_to_erase(mem):
    typed(mem, "We always use pnpm in this repo.")
    (noticed,) = mem.review.unreviewed()
    async with Client(build(mem)) as client:
        assert (await call(client, "forget", ids=[noticed.id])).split("alone=true")[0].count("pnpm") == 2
        assert "alone=true" not in await call(client, "forget", ids=[noticed.id], alone=True)
        await call(client, "settle", action="drop", id=noticed.id)
    assert [hit.form for hit in mem.recall("pnpm")] == ["turn"]


async def test_an_unknown_argument_is_an_error_and_an_empty_one_is_not_given(mem):
    async with Client(build(mem)) as client:
        assert "'replace'" in await call(client, "remember", text=NEW, replace="x", fails=True)
        assert not holding(mem)
        await call(client, "remember", text=NEW, kind="", scope="", replaces=[""], tags="", provenance=None)
        assert NEW in await call(client, "recall", query="release notes", kind="", limit="", since=" ", offset=None)


async def test_an_empty_query_heeds_since_and_limit(mem):
    for days, text in ((40, "Invoices are PDFs"), (2, "CI runs on Buildkite"), (1, "Ana owns billing")):
        mem.remember(text, at=datetime.now(UTC) - timedelta(days=days))
    async with Client(build(mem)) as client:
        recent, newest = (
            await call(client, "recall", query="", since="7d"),
            await call(client, "recall", query="", limit=1),
        )
    assert ("Invoices" in recent, "Buildkite" in recent, "Ana" in recent) == (False, True, True)
    assert ("Buildkite" in newest, "Ana" in newest, "offset=1" in newest) == (False, True, True)
