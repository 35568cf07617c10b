"""`install [NAME…]` makes the environments. `test [NAME…]` runs the tests, and records the versions that pass."""

import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import stet.server

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[2]
PAGE = ROOT / "docs" / "frameworks.md"
QUIET = {
    "ANONYMIZED_TELEMETRY": "False", "CREWAI_DISABLE_TELEMETRY": "true", "CREWAI_TRACING_ENABLED": "false",
    "DO_NOT_TRACK": "1", "HAYSTACK_TELEMETRY_ENABLED": "False", "HF_HUB_OFFLINE": "1", "LANGSMITH_TRACING": "false",
    "OPENAI_AGENTS_DISABLE_TRACING": "1", "OTEL_SDK_DISABLED": "true",
}  # fmt: skip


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


def install(names):
    """Each framework at the version that it gets alone, so that a clash fails here and holds none back unseen."""
    chosen = [FRAMEWORKS[name] for name in names]
    for environment in dict.fromkeys(framework.environment for framework in chosen):
        python, wanted = python_of(environment), ["pytest", "pytest-asyncio", "packaging", "mypy"]
        for framework in (each for each in chosen if each.environment == environment):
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
        for name in names:
            if passes(name, os.environ | given):
                publish(FRAMEWORKS[name])
            else:
                failed = True
    return int(failed)


def passes(name, variables):
    """Run one adapter's tests, and tell whether all of them passed."""
    framework = FRAMEWORKS[name]
    print(f"\n{framework.title}", flush=True)
    tests = [HERE / f"test_{name}.py", HERE / "test_package.py"]
    command = [python_of(framework.environment), "-m", "pytest", "-c", HERE / "pytest.ini", *tests]
    return subprocess.run(command, env=variables | {"ADAPTER": name, "TITLE": framework.title}).returncode == 0


def publish(framework):
    """Write the framework's installed version into its row of the table."""
    asking = f"import importlib.metadata as m; print(m.version({framework.package!r}))"
    version = subprocess.check_output([python_of(framework.environment), "-c", asking], text=True).strip()
    row = f"| {framework.title} | `{framework.package}` {version} |"
    page, count = re.subn(rf"(?m)^\| {framework.title} \|.*$", lambda _: row, PAGE.read_text("utf-8"))
    assert count == 1, f"{PAGE} needs one row for {framework.title}"
    PAGE.write_text(page, "utf-8")


if __name__ == "__main__":
    step = install if sys.argv[1] == "install" else test
    sys.exit(step(sys.argv[2:] or list(FRAMEWORKS)))
