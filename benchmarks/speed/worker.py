"""One system in a process of its own. It reads a call a line, and answers with the seconds that each item took."""

import json
import os
import sys
import time
from pathlib import Path

from benchmarks.speed.corpus import Corpus
from benchmarks.speed.systems import SYSTEMS


def peak_memory() -> float:
    """In MiB. `getrusage` would count the parent's memory too."""
    line = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return int(line.split()[1]) / 1024


def serve(name: str, folder: Path) -> None:
    answers, sys.stdout = os.fdopen(os.dup(1), "w"), sys.stderr
    system = SYSTEMS[name](folder)
    for line in sys.stdin:
        method, items = json.loads(line)
        seconds = []
        for item in items:
            started = time.perf_counter()
            getattr(system, method)(item)
            seconds.append(time.perf_counter() - started)
        print(json.dumps([seconds, peak_memory()]), file=answers, flush=True)


if __name__ == "__main__":
    name, folder, *building = sys.argv[1:]
    if building:
        SYSTEMS[name].build(Path(folder), Corpus(Path(building[0])), int(building[1]))
    else:
        serve(name, Path(folder))
