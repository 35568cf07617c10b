import copy
import json
from datetime import UTC, datetime

import pytest
from crewai import Agent, BaseLLM, Crew, Memory, Task
from crewai.memory.storage.backend import StorageBackend
from crewai.memory.types import MemoryRecord
from story import NEW, OLD, QUESTION, Story

from stet.integrations.crewai import StetStorage

FILED = {"scope": "/ops", "categories": ["ops"], "importance": 0.5}


class Scripted(BaseLLM):
    """CrewAI ships no test model. This one gives `answer` as a task's result and as the memory to draw from it."""

    answer: str = ""
    shown: list = []  # noqa: RUF012

    def call(self, messages, *_, from_task=None, **options):
        if from_task:
            self.shown.append(str(messages))
            return f"Final Answer: {self.answer or 'Done'}"
        filing = {"suggested_scope": "/ops", "categories": [], "importance": 0.5, "actions": [], "insert_new": True}
        return json.dumps({"memories": [self.answer] if self.answer else [], **filing})

    def supports_function_calling(self):
        return False


def memory_of(mem, user=None, **options):
    storage = StetStorage(mem, user=user)
    return Memory(**{"storage": storage, "embedder": storage.embedder, "llm": Scripted(model="scripted"), **options})


def crew(mem, user, task, answer=""):
    llm = Scripted(model="scripted", answer=answer)
    agent = Agent(role="helper", goal="Help", backstory="None", llm=llm)
    tasks = [Task(description=task, expected_output="A sentence", agent=agent)]
    return Crew(agents=[agent], tasks=tasks, memory=memory_of(mem, user, llm=llm)), llm


class TestStory(Story):
    def tell(self, mem, user, text):
        crew(mem, user, "Report on staging", text)[0].kickoff()

    def ask(self, mem, user, question):
        made, llm = crew(mem, user, question)
        made.kickoff()
        return "\n".join(llm.shown)

    def erase(self, mem, user):
        crew(mem, user, "None")[0].reset_memories("memory")


def letters(texts):
    return [[float(text.lower().count(letter)) for letter in "abcdefghijklmnopqrstuvwxyz"] for text in texts]


@pytest.mark.parametrize("depth", ["shallow", "deep"])
@pytest.mark.parametrize("embedder", [StetStorage.embedder, letters])
def test_a_correction_wins_over_importance_with_any_embedder(mem, depth, embedder):
    memory = memory_of(mem, embedder=embedder)
    memory.remember(OLD, **FILED | {"importance": 1.0}), memory.remember(NEW, **FILED | {"importance": 0.1})
    new, old = (match.record.content for match in memory.recall(QUESTION, depth=depth))
    assert (new, old) == (NEW, f"[probably corrected] {OLD}")


def test_scopes_neither_see_nor_correct_each_other(mem):
    memory = memory_of(mem)
    memory.remember(OLD, **FILED | {"scope": "/ana"}), memory.remember(NEW, **FILED | {"scope": "/anabel"})
    assert [match.record.content for match in memory.recall(QUESTION, scope="/ana")] == [OLD]


def test_texts_of_one_length_are_no_duplicates(mem):
    memory = memory_of(mem)
    memory.remember_many(["Room 101 is free", "Room 102 is free", "Room 102 is free"], **FILED)
    memory.drain_writes()
    assert len(memory.list_records()) == 2


async def test_records_are_kept_listed_moved_and_deleted(anywhere):
    storage = StetStorage(anywhere)
    assert isinstance(copy.deepcopy(storage), StorageBackend)
    records = [
        MemoryRecord(content=f"Note {n}", scope=scope, categories=[f"c{n % 2}"], metadata={"n": n},
                     created_at=datetime(2025, 1, n))
        for n, scope in enumerate(["/", "/a", "/a/b", "/ab"], 1)
    ]  # fmt: skip
    await storage.asave(records)
    assert storage.list_records() == records[::-1]
    assert (storage.list_records("/a", limit=1, offset=1), storage.get_record(records[2].id)) == (
        [records[1]],
        records[2],
    )
    assert (storage.list_scopes(), storage.list_categories(), storage.count("/a")) == (
        ["/a", "/ab"],
        {"c0": 2, "c1": 2},
        2,
    )
    info = storage.get_scope_info("/a")
    assert (info.record_count, info.child_scopes, info.newest_record) == (2, ["/a/b"], datetime(2025, 1, 3))
    found = await storage.asearch(storage.embedder(["note"])[0], categories=["c1"], metadata_filter={"n": 3})
    assert [record for record, _ in found] == [records[2]]

    storage.update(records[1].model_copy(update={"scope": "/z"}))
    assert (storage.count(), storage.count("/z")) == (4, 1)
    assert storage.delete(record_ids=[]) == 0
    assert await storage.adelete(categories=["c1"], older_than=datetime(2025, 1, 2, tzinfo=UTC)) == 1
    storage.reset("/a")
    assert [record.scope for record in storage.list_records()] == ["/ab", "/z"]
