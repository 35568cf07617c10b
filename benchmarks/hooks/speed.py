"""A warm hook as a whole process, started as `stet init` wires it, in turns with a bare start of the same Python."""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import cycle
from pathlib import Path
from random import Random
from unittest.mock import patch

import numpy as np

import stet
from benchmarks.speed import corpus
from benchmarks.speed.systems import turn
from stet import hooks
from stet.clients.launch import Launch

_PROJECT = tomllib.loads((Path(__file__).parent / "projects" / "shop.toml").read_text())
_COMMANDS = ("git push origin main", "pytest -q tests", "rm -rf build", "pip install httpx", "ls -la", "make deploy")


def build(data: Path, work: Path, size: int) -> Path:
    """Turns made of LoCoMo's sentences, each with the mean of their vectors, and one project's statements."""
    if (store := work / f"{size}.db").exists():
        return store
    corpus.prepare(data, work / "corpus", 0)
    texts, embedder = corpus.Corpus(work / "corpus"), corpus.Embedder()
    embedder.sentences = embedder.known = texts.sentence_vectors()
    (partial := store.with_suffix(".partial")).unlink(missing_ok=True)
    with patch("stet.encoders.load_encoder", return_value=embedder), stet.open(partial) as mem:
        mem.upkeep.policy(revision=False)  # each sentence is said many times, and would look like an echo
        mem.add(turn(texts, number, size) for number in range(size))
        mem.upkeep.policy(revision=True)
        for text in _PROJECT["memories"].values():
            mem.remember(text)
        mem.guard.forbid("git push --force*")
    return partial.rename(store)


def measure(data: Path, work: Path, size: int, rounds: int, pause: float) -> Iterator[str]:
    """Time the hooks on a built store, with one project's prompts and LoCoMo's questions in turn."""
    store = build(data, work, size)
    questions = iter(corpus.Corpus(work / "corpus").queries)
    prompts = [prompt for related in _PROJECT["related"] for prompt in (related, next(questions))]
    return _time_hooks(store, work, cycle(prompts), [], "main", rounds, pause)


def measure_own(store: Path, work: Path, rounds: int, pause: float) -> Iterator[str]:
    """Time the hooks on a copy of a store, with its own prompts, in the project that has most of them.

    They run on the branch of the last prompt, so that a start has a conversation to hand over.
    """
    work.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=work) as folder:
        with stet.open(store, project=None) as mem:
            mem.upkeep.backup(copy := Path(folder, "copy.db"))
            with mem._session.read() as state:
                said = [turn for turn in state.select(forms=["turn"], scopes=None) if turn.role == "user"]
        project = Counter(turn.project for turn in said).most_common(1)[0][0]
        prompts = [turn.text for turn in said if turn.project == project]
        Random(0).shuffle(prompts)
        branch = [turn.meta.get("branch") for turn in said if turn.project == project][-1] or "main"
        flags = ["--project", project] if project else []
        yield from _time_hooks(copy, work, cycle(prompts), flags, branch, rounds, pause)


def _time_hooks(
    store: Path, work: Path, prompts: Iterator[str], flags: list[str], branch: str, rounds: int, pause: float
) -> Iterator[str]:
    hook = [*Launch().hook_words("claude-code"), *flags]
    with tempfile.TemporaryDirectory(dir=work) as home:
        shutil.copy(store, Path(home, "memory.db"))
        subprocess.run(["git", "init", "-q", "-b", branch, home], check=True)
        environment = {name: value for name, value in os.environ.items() if not name.startswith("STET_")}
        seconds, answered = defaultdict(list), defaultdict(int)

        def run(name: str, command: list[str], **payload: object) -> None:
            sent, started = json.dumps({"cwd": home, **payload}).encode(), time.perf_counter()
            done = subprocess.run(command, input=sent, capture_output=True, env=environment | {"STET_HOME": home})
            seconds[name].append(time.perf_counter() - started)
            answered[name] += b"stet-memory" in done.stdout
            time.sleep(pause)

        try:
            run("cold", hook, hook_event_name="UserPromptSubmit", session_id="cold", prompt="Where does CI run?")
            yield f"With no warm process, a prompt takes {seconds.pop('cold')[0]:.2f} s"
            time.sleep(5)
            for number, command in zip(range(rounds), cycle(_COMMANDS)):
                session = {"session_id": f"s{number}"}
                tool = {"tool_name": "Bash", "tool_input": {"command": command}, **session}
                run("bare Python", [sys.executable, "-c", "pass"])
                run("start", hook, hook_event_name="SessionStart", source="startup", **session)
                run("prompt", hook, hook_event_name="UserPromptSubmit", prompt=next(prompts), session_id=f"p{number}")
                run("before a tool", hook, hook_event_name="PreToolUse", **tool | {"session_id": f"t{number}"})
                run("after a tool", hook, hook_event_name="PostToolUseFailure", error="Exit code 1", **tool)
                run("reply", hook, hook_event_name="Stop", last_assistant_message=f"Step {number} is done.", **session)
        finally:
            hooks.stop(home)
        if (log := Path(home, "hooks.log")).exists() and log.stat().st_size:
            raise SystemExit(log.read_text())
        listed, called = np.median([_opening(environment | {"STET_HOME": home}) for _ in range(5)], axis=0)
        yield f"`stet mcp` has listed its tools after {listed:.2f} s, and answered a first call after {called:.2f} s"
    bare_p50, bare_p95 = np.percentile(seconds["bare Python"], [50, 95])
    for name, taken in seconds.items():
        p50, p95 = np.percentile(taken, [50, 95])
        times = f"p50 {1000 * p50:5.1f} ms, {p50 / bare_p50:.2f}× bare; p95 {1000 * p95:5.1f} ms, {p95 / bare_p95:.2f}×"
        yield f"{name:14} {times}; injected {answered[name]} of {rounds} times"


def _opening(environment: dict[str, str]) -> list[float]:
    """From the start of the server's process to its list of tools, and to its answer to a call."""
    hello = {"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}
    requests = {"initialize": hello, "tools/list": {}, "tools/call": {"name": "status"}}
    command, started, seconds = [Path(sys.executable).with_name("stet"), "mcp"], time.perf_counter(), []
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment, text=True) as server:
        for method, given in requests.items():
            request = {"jsonrpc": "2.0", "id": method, "method": method, "params": given}
            print(json.dumps(request), file=server.stdin, flush=True)
            assert "result" in json.loads(server.stdout.readline())
            seconds.append(time.perf_counter() - started)
    return seconds[1:]
