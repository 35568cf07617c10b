"""Reading the conversations and our own examples, and the arguments that the commands share."""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path

EXAMPLES = Path(__file__).with_name("examples")


@dataclass(frozen=True)
class Prompt:
    project: str
    id: str
    text: str
    label: str
    """One of lasting, maybe, task and routine."""


def prompts(folder: Path) -> list[Prompt]:
    """Return the labelled prompts of every project in a folder of conversations."""
    found = []
    for file in sorted(folder.glob("*.jsonl")):
        with file.open(encoding="utf-8") as lines:
            rows = [row for row in map(json.loads, lines) if row["role"] == "user"]
        found += [Prompt(file.stem, row["id"], row["text"], row["label"]) for row in rows]
    return found


def examples(name: str) -> list[str]:
    """Return the lines of one of our own files of examples, without its comments."""
    lines = (EXAMPLES / f"{name}.txt").read_text(encoding="utf-8").splitlines()
    return [line for line in lines if line and not line.startswith("# ")]


def arguments(description: str | None, shipped: Path) -> argparse.Namespace:
    """Return a command's arguments: `data`, `leave_out` and `out`."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("data", type=Path, help="a folder of labelled conversations, one PROJECT.jsonl each")
    parser.add_argument("--leave-out", nargs="+", default=[], metavar="PROJECT", help="score these, and fit the rest")
    parser.add_argument("--out", type=Path, help="where to write the weights (default: over the shipped ones)")
    given = parser.parse_args()
    projects = {file.stem for file in given.data.glob("*.jsonl")}
    if not projects:
        parser.error(f"{given.data} holds no conversations")
    if unknown := set(given.leave_out) - projects:
        parser.error(f"{given.data} has no project {', '.join(sorted(unknown))}")
    if given.leave_out and not given.out:
        parser.error("--leave-out needs --out, because the shipped weights are fitted on every project")
    given.out = given.out or shipped
    given.out.parent.mkdir(parents=True, exist_ok=True)
    return given
