"""python -m benchmarks.erasure [--rounds N] [--folder DIR]

Erases one record at a time from a store of 10,000 and one of 100,000, turn about, so that both meet the same load.
"""

import argparse
import statistics
import tempfile
import time
import zlib
from collections import defaultdict
from contextlib import ExitStack
from itertools import accumulate
from pathlib import Path
from random import Random

import numpy as np

import stet
from stet.text.secrets import mask

SIZES = (10_000, 100_000)
TURN = (
    "Yesterday I went to the market with my sister and we bought some fresh vegetables, then we talked about her new "
    "job at the hospital and how she likes the night shifts. I think she is going to move closer to work next spring, "
    "which would be nice because I could visit more often and help with the two kids there."
)
HOSTILE = (
    "sk-", "eyJ", "://a:", "key=", 'token="', "pwd=1", "password for ", "curl ", "@tcp(",
    "-----BEGIN " + "PRIVATE KEY-----",
)  # fmt: skip


def embed(texts):
    """A stand-in as wide as the default model, which would take minutes. An erasure by id or text runs no model."""
    return [np.random.default_rng(zlib.crc32(text.encode())).standard_normal(384) for text in texts]


def turns(count):
    """Thirty words each, as frequent as in a language, and a ticket of its own. One in ten is not ASCII."""
    random = Random(0)
    vocabulary = ["".join(random.choices("abcdefghilmnoprstu", k=random.randint(2, 9))) for _ in range(20_000)]
    weights = list(accumulate(1 / rank for rank in range(1, len(vocabulary) + 1)))
    for n in range(count):
        words = " ".join(random.choices(vocabulary, cum_weights=weights, k=30))
        text = f"{words} {ticket(n)}{' café' if n % 10 == 0 else ''}"
        yield {"text": text, "conversation": f"c{n // 50}", "ref": f"t{n}"}


def ticket(number):
    return f"ticket-{number:06}"


def timed(work, *arguments, **named):
    start = time.perf_counter()
    return work(*arguments, **named), time.perf_counter() - start


def erasures(folder, rounds):
    seconds = defaultdict(list)
    with ExitStack() as stack:
        stores = {size: stack.enter_context(stet.open(folder / f"{size}.db", embedder=embed)) for size in SIZES}
        ids = {size: [write.id for write in mem.add(turns(size))] for size, mem in stores.items()}
        victims = {size: Random(1).sample(range(size), 2 * rounds) for size in SIZES}
        for _ in range(rounds):
            for by in ("id", "literal text"):
                for size, mem in stores.items():
                    number = victims[size].pop()
                    request = {"ids": [ids[size][number]]} if by == "id" else {"containing": ticket(number)}
                    plan, planning = timed(mem.erasure.plan, **request)
                    receipt, applying = timed(mem.erasure.apply, plan)
                    assert (receipt.state, receipt.ids) == ("scrubbed", (ids[size][number],))
                    for step, taken in (("plan", planning), ("apply", applying), ("both", planning + applying)):
                        seconds[by, step, size].append(taken)
    print(f"{'Median of ' + str(rounds):22}", *(f"{size:>10,}" for size in SIZES), "  ratio")
    for by, step in dict.fromkeys(key[:2] for key in seconds):
        small, large = (1000 * statistics.median(seconds[by, step, size]) for size in SIZES)
        print(f"{f'by {by}, {step}':22} {small:7.1f} ms {large:7.1f} ms {large / small:6.1f}x")


def masking():
    def work(*texts):
        start = time.process_time()
        for text in texts:
            mask(text)
        return time.process_time() - start

    turn = min(work(*[TURN, "Ana", "t12", "conversation-7"] * 1000) for _ in range(9))
    print(f"\nMasking a 60-word turn with three labels: {turn * 1000:.0f} µs")
    print(f"2 MB of prose: {work(TURN * (2_000_000 // len(TURN))):.2f} s")
    long, short, unit = max((work(u * (2_000_000 // len(u))), work(u * (200_000 // len(u))), u) for u in HOSTILE)
    print(f"2 MB of the worst hostile text, {unit!r} repeated: {long:.1f} s, {long / short:.0f}x a tenth of it")


def main():
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("--rounds", type=int, default=31)
    parser.add_argument("--folder", help="where to build the stores, to measure that disk")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=given.folder) as folder:
        erasures(Path(folder), given.rounds)
    masking()


if __name__ == "__main__":
    main()
