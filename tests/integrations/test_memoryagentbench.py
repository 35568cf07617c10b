"""The agent, called in the order in which the harness calls it. Its reader, a paid model, only repeats the prompt."""

import sys

import pytest

from benchmarks.memoryagentbench.__main__ import main
from benchmarks.memoryagentbench.agent import StetAgent

CHUNKS = [
    "Some facts:\n0. The head of Acme is Priya Nair. 1. Lunch is at noon. 2.",
    "The head of Acme is Marco Bellini.",
]
QUERY = "Lunch, lunch and lunch are examples. Now Answer the Question: Who is the head of Acme?"


@pytest.fixture(autouse=True)
def parrot(monkeypatch):
    monkeypatch.setattr(StetAgent, "read", lambda _, prompt: (prompt, 1, 2))


def memorized(folder, unit, chunks=CHUNKS):
    agent = StetAgent({"stet_unit": unit, "retrieve_num": 1}, {}, load_agent_from=str(folder))
    assert [agent.send_message(chunk, memorizing=True) for chunk in chunks] == ["Memorized"] * len(chunks)
    return agent


def test_the_later_fact_is_read_with_its_number(tmp_path):
    (agent := memorized(tmp_path / "exp_0", "sentence")).save_agent()
    first, second = (agent.send_message(QUERY, memorizing=False, query_id=n, context_id=0) for n in range(2))
    assert first["output"] == f"Memory 1:\n2. The head of Acme is Marco Bellini.\n\n{QUERY}"
    assert first.keys() == {"output", "input_len", "output_len", "memory_construction_time", "query_time_len"}
    assert first["memory_construction_time"] > second["memory_construction_time"] == 0


def test_only_a_saved_context_is_loaded_again(tmp_path):
    memorized(folder := tmp_path / "exp_0", "passage", ["The head of Acme is nobody."])._mem.close()
    assert not folder.exists()
    memorized(folder, "passage", CHUNKS[1:]).save_agent()
    (again := StetAgent({}, {}, str(folder))).load_agent()
    assert again.send_message(QUERY)["output"] == f"Memory 1:\n{CHUNKS[1]}\n\n{QUERY}"


def test_the_harness_gets_stet_as_its_agent(tmp_path, monkeypatch, capsys):
    (tmp_path / "main.py").write_text("import sys\nfrom agent import AgentWrapper\nprint(AgentWrapper, sys.argv[3:])")
    monkeypatch.setattr(sys, "argv", ["", str(tmp_path), "--force"])
    monkeypatch.setattr(sys, "path", [*sys.path])
    monkeypatch.setitem(sys.modules, "agent", None)
    main()
    assert capsys.readouterr().out == f"{StetAgent} ['--force']\n"
