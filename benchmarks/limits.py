"""python -m benchmarks.limits

Each limit is tried at a tenth of its size, just below it and twenty times above it, with several shapes of text. Every
try has a process of its own, capped in memory and processor time. No embedder runs, since a model's cost would hide
Stet's own. It needs Linux.
"""

import multiprocessing
import resource
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from itertools import count
from pathlib import Path
from random import Random

import stet
from stet.model import checks

MEMORY, SECONDS = 3 << 30, 300
_WORDS = "the cache port moved to a new host on Friday and we now use it instead of the old queue because tests failed"


def _prose(chance: Random) -> str:
    return " ".join(chance.choices(_WORDS.split(), k=12)) + chance.choice([". ", ". ", ".\n\n"])


SHAPES = {
    "prose": _prose,
    "one word": lambda chance: "x" * 64,
    "all different": lambda chance: f"{chance.getrandbits(40):x} ",
    "Chinese": lambda chance: "".join(chr(chance.randrange(0x4E00, 0x5A00)) for _ in range(64)),
    "headings": lambda chance: f"# {chance.getrandbits(20):x}\n{chance.getrandbits(20):x}\n",
    "punctuation": lambda chance: "".join(chance.choices("([{<*_`'\"$;|&-=:/@#>a1 \n", k=64)),
}


def _sync(mem: stet.Memory, text: str) -> None:
    (note := Path(mem.upkeep.status().store).with_name("note.md")).write_text(text, "utf-8")
    if skipped := mem.sources.sync(note).skipped:
        raise stet.InvalidInputError(*skipped.values())


LIMITS = {
    "a statement": (checks.LONGEST_TEXT, lambda mem, text: mem.remember(text)),
    "a turn": (checks.LONGEST_TEXT, lambda mem, text: mem.add([{"text": text}])),
    "a query": (checks.LONGEST_QUERY, lambda mem, text: mem.recall(text)),
    "an action": (checks.LONGEST_ACTION, lambda mem, text: mem.guard.check(text)),
    "a key": (checks.LONGEST_LABEL, lambda mem, text: mem.remember("It is 7412", key=text)),
    "a note": (checks.LARGEST_NOTE, _sync),
}


def _try(limit: str, shape: str, size: int) -> tuple[float, float, bool]:
    resource.setrlimit(resource.RLIMIT_DATA, (MEMORY, MEMORY))
    resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))
    chance, use = Random(0), LIMITS[limit][1]
    size //= 3 if (limit, shape) == ("a note", "Chinese") else 1  # that limit is in bytes
    piece = "".join(SHAPES[shape](chance) for _ in range(min(size, LIMITS[limit][0]) // 8))[:size]
    text = next(piece * times for times in count(1) if len(piece) * times >= size)[:size]
    with tempfile.TemporaryDirectory() as folder, stet.open(Path(folder, "m.db"), embedder="none") as mem:
        mem.remember("The cache port is 6379")
        mem.guard.forbid("Never delete the old queue")
        use(mem, "We moved the queue to a new host")
        started, is_refused = time.process_time(), False
        try:
            use(mem, text)
        except stet.InvalidInputError:
            is_refused = True
        return time.process_time() - started, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024, is_refused


def main() -> None:
    print(f"{'':28} {'a tenth':>8} {'just below':>11} {'growth':>7} {'peak':>9}  far above")
    for limit, (size, _) in LIMITS.items():
        for shape in SHAPES:
            try:
                with ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), max_tasks_per_child=1) as pool:
                    tenth, below, above = (
                        pool.submit(_try, limit, shape, n).result() for n in (size // 10, size - 1, size * 20)
                    )
            except (BrokenProcessPool, MemoryError):
                print(f"{f'{limit}, {shape}':28} went over a cap", flush=True)
                continue
            took = f"{tenth[0]:7.2f}s {below[0]:10.2f}s {below[0] / tenth[0]:6.1f}× {below[1]:5.0f} MiB"
            ending = f"{'refused' if above[2] else 'TAKEN'} in {above[0]:.2f}s{', but so was one below' * below[2]}"
            print(f"{f'{limit}, {shape}':28} {took}  {ending}", flush=True)


if __name__ == "__main__":
    main()
