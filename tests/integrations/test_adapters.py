"""What holds without any framework. `.ci/integrations frameworks` tests the adapters against the real ones."""

import sys
import tomllib
from importlib import import_module
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import stet
from stet.aio import AsyncMemory
from stet.integrations import scoped

ADAPTERS = {
    "autogen": "autogen_core", "crewai": "crewai", "google_adk": "google.adk", "haystack": "haystack",
    "langchain": "langchain_core", "langgraph": "langgraph", "llama_index": "llama_index",
    "openai_agents": "agents", "pydantic_ai": "pydantic_ai",
}  # fmt: skip
NAMES = st.lists(st.text("aA/@%2F ", min_size=1, max_size=3), max_size=3)


@pytest.mark.parametrize(("adapter", "framework"), ADAPTERS.items())
def test_a_missing_framework_gives_its_install_command(adapter, framework, monkeypatch):
    monkeypatch.setitem(sys.modules, framework, None)
    extra = adapter.replace("_", "-")
    with pytest.raises(stet.MissingExtraError, match=rf"pip install '\.\[{extra}\]'"):
        import_module(f"stet.integrations.{adapter}")
    project = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]
    assert extra in project["optional-dependencies"]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(NAMES)
def test_a_scope_tells_its_names_apart_from_all_others(mem, names):
    tenant = scoped(mem, *names).upkeep.status().tenant
    parts = [part.replace("%2F", "/").replace("%25", "%") for part in tenant.split("/@")]
    assert parts == ["default", *names]


def test_a_user_shares_nothing_with_another_or_with_the_global_scope(db):
    with stet.open(db) as mem:
        mem.remember("The kettle is blue")
        scoped(mem, "ana").remember("The kettle is red")
        assert [hit.text for hit in scoped(AsyncMemory(mem), "ana").recall("kettle")] == ["The kettle is red"]
        assert [hit.text for hit in mem.recall("kettle")] == ["The kettle is blue"]
        for other in (scoped(mem, "Ana"), scoped(mem, "ana", "x"), scoped(mem.for_tenant("acme"), "ana")):
            assert other.recall("kettle") == []


def test_a_path_in_place_of_a_memory_is_refused_at_once():
    with pytest.raises(stet.InvalidInputError, match=r"stet\.open"):
        scoped("memory.db")


@pytest.mark.parametrize("name", ["", None, 7])
def test_a_missing_name_is_refused_and_does_not_mean_everyone(mem, name):
    with pytest.raises(stet.InvalidInputError, match="cannot name a user"):
        scoped(mem, name)
