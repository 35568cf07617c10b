"""`install` makes the environments. `test [NAME…]` runs the tests in them, and writes what happened into the docs."""

import os
import re
import subprocess
import sys
import tempfile
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from xml.etree import ElementTree

import stet.server

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
PAGE = ROOT / "docs" / "frameworks.md"
QUIET = {
    "ANONYMIZED_TELEMETRY": "False", "CREWAI_DISABLE_TELEMETRY": "true", "CREWAI_TRACING_ENABLED": "false",
    "DO_NOT_TRACK": "1", "HAYSTACK_TELEMETRY_ENABLED": "False", "HF_HUB_OFFLINE": "1", "LANGSMITH_TRACING": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1", "OTEL_SDK_DISABLED": "true",
}  # fmt: skip
COLUMNS = ("Story", "Conformance", "example", "")
"""A test counts in the first column whose word is in its name."""


@dataclass(frozen=True)
class Framework:
    title: str
    package: str
    for_tests: tuple[str, ...] = ()
    environment: str = "shared"


FRAMEWORKS = {
    "langchain": Framework("LangChain", "langchain-core", ("langchain", "langchain-tests")),
    "langgraph": Framework("LangGraph", "langgraph", ("langgraph-checkpoint-conformance",)),
    "llama_index": Framework("LlamaIndex", "llama-index-core"),
    "haystack": Framework("Haystack", "haystack-ai"),
    "autogen": Framework("AutoGen", "autogen-core", ("autogen-agentchat", "autogen-ext")),
    "pydantic_ai": Framework("Pydantic AI", "pydantic-ai-slim"),
    "google_adk": Framework("Google ADK", "google-adk"),
    "crewai": Framework("CrewAI", "crewai", environment="crewai"),  # it holds openai and pydantic back
    "openai_agents": Framework("OpenAI Agents SDK", "openai-agents"),
}


def python_of(environment):
    return Path(os.environ["STET_TOOLS"]) / "frameworks" / environment / "bin" / "python"


def install():
    """Each framework at the version that it gets alone, so that a clash fails here and holds none back unseen."""
    for environment in dict.fromkeys(framework.environment for framework in FRAMEWORKS.values()):
        python, wanted = python_of(environment), ["pytest", "pytest-asyncio", "packaging", "mypy"]
        for framework in (each for each in FRAMEWORKS.values() if each.environment == environment):
            latest = ["uv", "pip", "compile", "-q", "--no-header", "--no-annotate", "-"]
            pinned = subprocess.check_output([*latest, "--python", sys.executable], input=framework.package, text=True)
            wanted += [re.search(rf"(?m)^{framework.package}==\S+", pinned)[0], *framework.for_tests]
        if not python.exists():
            subprocess.run(["uv", "venv", "-q", "--python", sys.executable, python.parents[1]], check=True)
        command = ["uv", "pip", "install", "-q", "--upgrade", "--python", python, "-e", f"{ROOT}[postgres]", *wanted]
        subprocess.run(command, check=True)


def test(names):
    """The server runs here, since not every framework's pins admit the server's own."""
    os.environ.update(QUIET)
    served = Path(tempfile.mkdtemp()) / "served.db"
    with stet.open(served) as mem, stet.server.running(mem, port=0, rate=0) as server:
        given = {"STET_TEST_SERVER": server.url, "STET_TEST_SERVED": str(served), "STET_TOKEN": server.token}
        failed = False
        for name in names or FRAMEWORKS:
            row, status = tested(name, os.environ | given)
            publish(row)
            failed |= bool(status)
    return int(failed)


def publish(row):
    """In place of the framework's row in the table."""
    print(line := f"| {' | '.join(row)} |", flush=True)
    page, count = re.subn(rf"(?m)^\| {row[0]} \|.*$", lambda _: line, PAGE.read_text("utf-8"))
    assert count == 1, f"{PAGE} needs one row for {row[0]}"
    PAGE.write_text(page, "utf-8")


def tested(name, variables):
    """Its row, and pytest's status. A run that broke off fails in every column, whatever it had passed."""
    framework, report = FRAMEWORKS[name], Path(tempfile.mkdtemp()) / "junit.xml"
    python = python_of(framework.environment)
    print(f"\n{framework.title}", flush=True)
    tests = [HERE / f"test_{name}.py", HERE / "test_package.py"]
    command = [python, "-m", "pytest", "-c", HERE / "pytest.ini", f"--junitxml={report}", *tests]
    status = subprocess.run(command, env=variables | {"ADAPTER": name, "TITLE": framework.title}).returncode
    asking = f"import importlib.metadata as m; print(m.version({framework.package!r}))"
    version = subprocess.check_output([python, "-c", asking], text=True).strip()
    cells = tally(report) if status in (0, 1) and report.exists() else ["**failed**"] * len(COLUMNS)
    return [framework.title, f"`{framework.package}` {version}", *cells], status


def tally(report):
    counts = {mark: Counter() for mark in COLUMNS}
    for case in ElementTree.parse(report).iter("testcase"):
        mark = next(mark for mark in COLUMNS if mark in f"{case.get('classname')} {case.get('name').split('[')[0]}")
        tags = {child.tag for child in case}
        counts[mark]["failed" if tags & {"failure", "error"} else "skipped" if "skipped" in tags else "passed"] += 1
    return [
        ", ".join(f"**{n} failed**" if word == "failed" else f"{n} {word}" for word, n in sorted(count.items())) or "–"
        for count in counts.values()
    ]


if __name__ == "__main__":
    sys.exit(install() if sys.argv[1] == "install" else test(sys.argv[2:]))
