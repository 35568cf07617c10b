"""python -m benchmarks.importing [transcript] [notes] [--megabytes N] [--notes N] [--folder DIR] [--cpu]

Imports each input at a tenth of its size and whole, with the configured model, into an empty store and in a process of
its own. Then it does so again, with nothing changed. The inputs are generated, and kept in the folder for another run.
"""

import argparse
import json
import multiprocessing
import resource
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from datetime import UTC, datetime, timedelta
from functools import partial
from pathlib import Path
from random import Random

import stet

WHO = ["The billing job", "Our gateway", "The search index", "This migration", "The nightly export", "The mobile app"]
DOES = ["reads from", "retries against", "waits for", "writes its results to", "is deployed beside", "sends alerts to"]
WHAT = ["the queue", "a replica", "the cache", "the audit table", "cold storage", "the staging cluster", "a webhook"]
WHEN = ["after each release", "when the disk is full", "on Mondays", "under heavy load", "before the backup begins"]


def prose(random: Random, sentences: int) -> str:
    return " ".join(
        f"{random.choice(WHO)} {random.choice(DOES)} {random.choice(WHAT)} {random.choice(WHEN)}, "
        f"as ticket {random.randrange(10**5)} describes."
        for _ in range(sentences)
    )


def write_transcript(path: Path, megabytes: int) -> None:
    """As in real ones, nearly all of it is what tools returned. One result in 500 has 5 MB."""
    random, at, output = Random(0), datetime(2025, 1, 1, tzinfo=UTC), prose(Random(1), 60_000)
    with path.open("w") as file:
        while file.tell() < megabytes * 1_000_000:
            size = 5_000_000 if random.random() < 0.002 else random.randrange(40_000)
            for role, content in (
                ("user", prose(random, 1)),
                ("assistant", [{"type": "tool_use", "id": "t", "name": "Bash", "input": {"command": "make"}}]),
                ("user", [{"type": "tool_result", "tool_use_id": "t", "content": output[:size]}]),
                ("assistant", [{"type": "text", "text": prose(random, 3)}]),
            ):
                at += timedelta(seconds=20)
                line = {"type": role, "sessionId": "s", "uuid": str(uuid.uuid4()), "timestamp": at.isoformat()}
                print(json.dumps(line | {"message": {"role": role, "content": content}}), file=file)


def write_notes(folder: Path, count: int) -> None:
    random = Random(0)
    for number in range(count):
        (file := folder / f"{number // 100}" / f"{number}.md").parent.mkdir(parents=True, exist_ok=True)
        sections = f"## Context\n\n{prose(random, 4)}\n\n## Decision\n\n{prose(random, 4)}"
        file.write_text(f"---\ndate: 2025-01-{number % 28 + 1:02}\ntags: [ops]\n---\n# Note {number}\n\n{sections}\n")


def measure(path: Path, clock: Callable[[], float]) -> dict[str, float]:
    def timed(step: Callable[[Path], object]) -> float:
        started = clock()
        step(path)
        return clock() - started

    with tempfile.TemporaryDirectory() as scratch, stet.open(Path(scratch, "memory.db")) as mem:
        mem.remember("This loads the model")
        found = {"first": timed(mem.sources.load), "imported": timed(mem.sources.load)}
        found |= {"scanned": timed(partial(mem.sources.sync, watched=True))} if path.is_dir() else {}
        (batch,) = mem.sources.batches()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return found | {"stored": batch.stored, "peak": peak}


def report(name: str, found: dict[str, float]) -> None:
    first = found["first"]
    print(f"{name}: {found['stored']:,} stored in {first:.1f} s, with a peak of {found['peak']:.0f} MiB")
    for how in sorted(found.keys() & {"imported", "scanned"}):
        print(f"    {how} again in {found[how]:.2f} s, {found[how] / first:.1%} of that", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("inputs", nargs="*", default=["transcript", "notes"])
    parser.add_argument("--megabytes", type=int, default=500)
    parser.add_argument("--notes", type=int, default=10_000)
    parser.add_argument("--folder", type=Path, default=Path(".cache/importing"))
    parser.add_argument("--cpu", action="store_true", help="count processor time, for a machine that is busy")
    given = parser.parse_args()
    clock = time.process_time if given.cpu else time.perf_counter
    given.folder.mkdir(parents=True, exist_ok=True)
    for name in given.inputs:
        write, whole = (write_notes, given.notes) if name == "notes" else (write_transcript, given.megabytes)
        results = []
        for size in (whole // 10, whole):
            if not (path := given.folder / f"{name}-{size}").exists():
                write(part := path.with_suffix(".part"), size)
                part.rename(path)
            with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
                from benchmarks.importing.__main__ import measure  # under a name that the new process can import

                results.append(process.submit(measure, path, clock).result())
            report(path.name, results[-1])
        time_ratio, memory_ratio = (results[1][what] / results[0][what] for what in ("first", "peak"))
        print(f"Ten times the {name}: {time_ratio:.1f} times the time, {memory_ratio:.2f} times the memory")


if __name__ == "__main__":
    main()
