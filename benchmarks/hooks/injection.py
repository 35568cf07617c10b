"""What the prompt hook injects. Each prompt goes through `stet-hook`, in a new conversation, with capture on."""

import json
import os
import subprocess
import sys
import tempfile
import tomllib
from collections.abc import Iterator
from pathlib import Path

import stet
from stet import hooks

PROJECTS = Path(__file__).parent / "projects"


def measure(name: str, *, failures: bool = False) -> Iterator[str]:
    project = tomllib.loads((PROJECTS / f"{name}.toml").read_text())
    with tempfile.TemporaryDirectory() as home:
        with stet.open(Path(home, "memory.db"), project=name) as mem:
            for key, text in project["corrected"].items():
                mem.remember(text, key=key)
            keys = {key: key for key in project["corrected"]}
            ids = {key: mem.remember(text, key=keys.get(key)).id for key, text in project["memories"].items()}
        try:
            told = {prompt: _injected(home, name, prompt) for prompt in [*project["unrelated"], *project["related"]]}
        finally:
            hooks.stop(home, str(Path(home, "memory.db")))
    missed = [prompt for prompt, key in project["related"].items() if ids[key] not in told[prompt]]
    needless = [prompt for prompt in project["unrelated"] if told[prompt]]
    related, unrelated = len(project["related"]), len(project["unrelated"])
    lines = sum(told[prompt].count("\n- ") for prompt in project["related"])
    yield (
        f"{name}: the right memory for {related - len(missed)} of {related} related prompts, among "
        f"{lines / related:.1f} on average; anything for {len(needless)} of {unrelated} unrelated ones"
    )
    for prompt in missed + needless if failures else ():
        yield f"  {prompt} -> {told[prompt].splitlines()[2:-1]}"


def _injected(home: str, project: str, prompt: str) -> str:
    command = [sys.executable, "-m", "stet.hooks", "claude-code", "--home", home, "--project", project]
    payload = {"hook_event_name": "UserPromptSubmit", "session_id": os.urandom(8).hex(), "prompt": prompt}
    environment = {name: value for name, value in os.environ.items() if not name.startswith("STET_")}
    answer = subprocess.check_output(command, input=json.dumps(payload).encode(), env=environment)
    return json.loads(answer)["hookSpecificOutput"]["additionalContext"] if answer else ""
