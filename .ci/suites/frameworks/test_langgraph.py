import operator
import random
from importlib import import_module
from typing import Annotated, TypedDict

import pytest
from langchain_core.language_models import ParrotFakeChatModel
from langgraph.channels.delta import DeltaChannel
from langgraph.checkpoint.conformance.capabilities import Capability
from langgraph.checkpoint.conformance.test_utils import generate_checkpoint, generate_config
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.store.memory import InMemoryStore
from langgraph.types import Command, interrupt
from story import NEW, OLD, QUESTION, Story, on_disk

from stet.integrations import scoped
from stet.integrations.langgraph import StetSaver, StetStore

THREAD = {"configurable": {"thread_id": "t"}}
SPECIFIED = [
    test
    for capability in Capability
    for name, test in vars(import_module(f"langgraph.checkpoint.conformance.spec.test_{capability.value}")).items()
    if name.startswith("test_")
]


def graph(node, state=MessagesState, **options):
    return StateGraph(state).add_node("node", node).add_edge(START, "node").compile(**options)


class TestStory(Story):
    def scope(self, mem, user):
        return scoped(mem, "users", user)

    def tell(self, mem, user, text):
        def save(state, runtime):
            said = state["messages"][-1]
            runtime.store.put(("users", user), said.id, {"text": said.text})

        compiled = graph(save, store=StetStore(mem), checkpointer=StetSaver(mem, user=user))
        compiled.invoke({"messages": [text]}, THREAD)

    async def ask(self, mem, user, question):
        async def answer(state, runtime):
            found = await runtime.store.asearch(("users", user), query=question)
            return {"messages": [await ParrotFakeChatModel().ainvoke(f"{[item.value for item in found]}")]}

        return (await graph(answer, store=StetStore(mem)).ainvoke({"messages": [question]}))["messages"][-1].text

    def erase(self, mem, user):
        store = StetStore(mem)
        for item in store.search(("users", user)):
            store.delete(item.namespace, item.key)
        StetSaver(mem, user=user).delete_thread("t")


class TestConformance:
    @pytest.mark.parametrize("specified", SPECIFIED, ids=lambda test: test.__name__)
    async def test_checkpointer(self, specified, anywhere):
        await specified(StetSaver(anywhere))


def test_a_run_is_resumed_by_another_saver_and_stays_out_of_recall(anywhere):
    anywhere.remember(OLD)

    def node(state):
        return {"messages": [interrupt("sure?")]}

    graph(node, checkpointer=StetSaver(anywhere)).invoke({"messages": [NEW]}, THREAD)
    state = graph(node, checkpointer=StetSaver(anywhere)).invoke(Command(resume="yes"), THREAD)
    assert [message.text for message in state["messages"]] == [NEW, "yes"]
    assert [(hit.text, hit.status) for hit in anywhere.recall(QUESTION)] == [(OLD, "current")]


def test_any_bytes_come_back_exactly(anywhere):
    values = {
        "bytes": random.Random(0).randbytes(300_000),
        "text": "\0\uf700\uf7ff é ghp_" + "a1B2" * 9 + "x" * 3_000_000,
    }
    saver, checkpoint = StetSaver(anywhere), generate_checkpoint(channel_values=values)
    assert saver.get(saver.put(generate_config("t"), checkpoint, {}, {})) == checkpoint


def test_the_latest_is_the_greatest_id_in_whatever_order_they_came(mem):
    saver = StetSaver(mem)
    for id in ("2", "3", "1"):
        saver.put(
            generate_config("t"), generate_checkpoint(checkpoint_id=id, channel_values={"v": f"word{id}"}), {}, {}
        )
    assert saver.get(THREAD)["id"] == "3"
    mem.erasure.apply(mem.erasure.plan(containing="word3"))
    assert saver.get(THREAD)["id"] == "2"


def test_erasing_words_takes_a_thread_back_to_before_them(mem, tmp_path):
    chat = graph(lambda state: {"messages": [("ai", "ok")]}, checkpointer=StetSaver(mem))
    for text in ("hello", "Zoë's number is 555-0142", "bye"):
        chat.invoke({"messages": [text]}, THREAD)
    mem.erasure.apply(mem.erasure.plan(containing="Zoë's number"))
    assert b"555-0142" not in on_disk(tmp_path / "data")
    assert [m.text for m in chat.invoke({"messages": ["again"]}, THREAD)["messages"]] == ["hello", "ok", "again", "ok"]


@pytest.mark.parametrize(
    "channel",
    [operator.add, DeltaChannel(lambda old, news: sum(news, old), snapshot_frequency=5)],
    ids=["whole", "delta"],
)
def test_pruning_keeps_the_state(mem, channel):
    saver = StetSaver(mem)
    counter = graph(lambda _: {"seen": [0]}, TypedDict("State", {"seen": Annotated[list, channel]}), checkpointer=saver)
    for n in range(1, 5):
        counter.invoke({"seen": [n]}, THREAD)
    saver.prune(["t"])
    assert len([*saver.list(THREAD)]) < 12
    assert counter.get_state(THREAD).values == {"seen": [1, 0, 2, 0, 3, 0, 4, 0]}


def test_the_store_answers_as_langgraphs_own_does(anywhere):
    """LangGraph publishes no suite for stores."""
    rng, stores = random.Random(0), (StetStore(anywhere), InMemoryStore())

    def namespace(least, labels=("a", "A", "a/@b", "b")):
        return tuple(rng.choices(labels, k=rng.randint(least, 2)))

    for _ in range(60):
        place, prefix, value = (
            (namespace(1), rng.choice(["k", "k/1", ""])),
            namespace(0),
            {"n": rng.randrange(4), "o": {"p": [1]}},
        )
        wanted = rng.choice([None, {"n": 1}, {"n": {"$gte": 1, "$ne": 2}}, {"o": {"p": [1]}}, {"o": 1}])
        listing = {"prefix": namespace(0, "a*"), "suffix": namespace(0, "b*"), "max_depth": rng.choice([None, 1])}
        puts, answers = rng.random() < 0.6, []
        for store in stores:
            store.put(*place, value) if puts else store.delete(*place)
            found = sorted((i.namespace, i.key, str(i.value)) for i in store.search(prefix, filter=wanted, limit=99))
            # InMemoryStore goes on listing a namespace once it is empty.
            listed = store.list_namespaces(**listing)
            listed = listed if store is stores[0] else [n for n in listed if _is_used(store, n, listing)]
            answers.append((getattr(store.get(*place), "value", None), found, listed))
        assert answers[0] == answers[1]


def _is_used(store, cut, listing):
    whole = store.list_namespaces(**listing | {"max_depth": None})
    return any(
        n[: listing["max_depth"]] == cut and any(i.namespace == n for i in store.search(n, limit=99)) for n in whole
    )


def test_a_query_spans_the_namespaces_below_its_prefix_and_none_corrects_another(mem):
    store = StetStore(mem, fields=["text"])
    store.put(("team", "ana"), "db", {"text": OLD, "n": 1})
    store.put(("team", "bob"), "db", {"text": NEW, "n": 2})
    store.put(("team", "bob"), "tea", {"text": "Bob likes tea", "n": 3})
    store.put(("team", "bob"), "raw", {"text": QUESTION, "n": 4}, index=False)
    store.put(("other",), "db", {"text": OLD, "n": 5})
    found = store.search(("team",), query=QUESTION)
    assert [(item.value["n"], item.score is None) for item in found] == [(1, False), (2, False), (3, False), (4, True)]
    assert [item.key for item in store.search(("team",), query=QUESTION, filter={"n": 3}, limit=1)] == ["tea"]
    assert [item.value["n"] for item in store.search(("team",), query=QUESTION, offset=1, limit=1)] == [2]

    scoped(mem, "team", "ana").remember(OLD), scoped(mem, "team", "ana").remember(NEW)
    assert [item.value for item in store.search(("team", "ana"), query=QUESTION)] == [{"text": NEW}]
