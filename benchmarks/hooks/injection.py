"""What the prompt hook injects. Each prompt goes through `stet-hook`, in a new conversation, with capture on."""

import tomllib
from collections.abc import Iterator
from pathlib import Path
from uuid import uuid4

import stet
from benchmarks.hooks.host import scratch

PROJECTS = Path(__file__).parent / "projects"


def measure(name: str, *, failures: bool = False) -> Iterator[str]:
    project = tomllib.loads((PROJECTS / f"{name}.toml").read_text())
    with scratch() as host:
        with stet.open(host.store, project=name) as mem:
            for key, text in project["corrected"].items():
                mem.remember(text, key=key)
            keys = {key: key for key in project["corrected"]}
            ids = {key: mem.remember(text, key=keys.get(key)).id for key, text in project["memories"].items()}
        told = {
            prompt: host.told("claude-code", name, "UserPromptSubmit", str(uuid4()), prompt=prompt)
            for prompt in [*project["unrelated"], *project["related"]]
        }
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
