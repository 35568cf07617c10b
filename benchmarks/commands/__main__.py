"""python -m benchmarks.commands FOLDER

Holds ten common patterns against every shell command in a folder of conversations (`*.jsonl`, with rows whose `tool`
is `Bash`). The commands are only read, and never run.
"""

import argparse
import json
import statistics
import time
from collections import Counter
from pathlib import Path

from stet.rules.guard.wildcards import forbids
from stet.text import shell_syntax

PATTERNS = (
    "git push --force*",
    "git reset --hard",
    "git commit --no-verify",
    "git branch -D*",
    "git clean -f*",
    "rm -rf",
    "npm publish",
    "kubectl delete*",
    "terraform destroy",
    "DROP TABLE",
)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--show", action="store_true", help="print each denial, to be judged by reading")
    options = parser.parse_args()
    commands = _read(options.folder)
    if not commands:
        parser.error(f"{options.folder} holds no shell commands")
    denials: Counter[str] = Counter()
    times = []
    for command in commands:
        started = time.process_time()
        denying = [pattern for pattern in PATTERNS if forbids(pattern, command)]
        times.append(1000 * (time.process_time() - started))
        denials.update(denying)
        if denying and options.show:
            print(
                f"{', '.join(denying)}\t{'unparsed' if shell_syntax.parse(command).unparsed else 'parsed'}\t{command!r}"
            )
    unparsed = sum(bool(shell_syntax.parse(command).unparsed) for command in commands)
    print(f"{len(commands):,} commands, of which {unparsed:,} were matched widely because they do not parse")
    for pattern in PATTERNS:
        print(f"  {pattern:24}{denials[pattern]:5} denied")
    median, slow = statistics.median(times), sorted(times)[len(times) * 99 // 100]
    print(
        f"CPU time for all ten: median {median:.2f} ms, 99th percentile {slow:.2f} ms, {sum(times) / 1000:.1f} s in all"
    )


def _read(folder: Path) -> list[str]:
    commands = []
    for file in sorted(folder.glob("*.jsonl")):
        with file.open(encoding="utf-8") as lines:
            commands += [row["text"] for row in map(json.loads, lines) if row.get("tool") == "Bash"]
    return commands


if __name__ == "__main__":
    main()
