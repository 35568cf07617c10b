"""Run Stet beside other memories, with the same records, queries and embedder. It needs Linux.

The systems take turns, round after round, so that a busy machine slows them all alike.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, closing
from itertools import count, cycle, islice
from pathlib import Path

import numpy as np

from benchmarks.speed import alone, chart, corpus
from benchmarks.speed.systems import SYSTEMS

ROOT = Path(__file__).parents[2]
PEERS = ("midas-memory==1.0.0", "lancedb==0.42.1", "inspeximus==3.23.1")
WITH_PEERS = 100_000
"""Larger stores are Stet's alone."""
_OURS = ("stet", "floor")
_ROUNDS = 8
_SECONDS_A_TURN = 0.5
_PATIENCE = 20  # seconds, after which a slow measure is not repeated
_ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith(("STET_", "PYTHONDONT"))}
Figures = dict[str, dict[str, float]]


class Worker:
    def __init__(self, python: Path, name: str, folder: Path) -> None:
        command = [python, "-m", "benchmarks.speed.worker", name, folder]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
        self._process = subprocess.Popen(command, cwd=ROOT, env=_ENVIRONMENT, text=True, **pipes)
        self.peak = 0.0

    def call(self, method: str, items: list[str]) -> list[float]:
        print(json.dumps([method, items]), file=self._process.stdin, flush=True)
        if not (answer := self._process.stdout.readline()):
            raise SystemExit(f"This failed. Run it to see why: {' '.join(map(str, self._process.args))}")
        seconds, self.peak = json.loads(answer)
        return seconds

    def close(self) -> None:
        self._process.communicate()


class Bench:
    def __init__(self, work: Path, names: list[str]) -> None:
        self._work, self._names = work, names
        self._queries = corpus.Corpus(work / "corpus").queries
        self._statements = iter(corpus.Corpus(work / "corpus").statements)
        self._corrections = _corrections()

    def measure(self, size: int) -> Figures:
        names = [name for name in self._names if size <= WITH_PEERS or name in _OURS]
        folders = {name: self._fresh_copy(name, size) for name in names if name != "floor"}
        folders["floor"] = folders["stet"]
        figures: Figures = {name: {"disk MB": _bytes_in(folders[name]) / 1e6} for name in names}
        times = {name: defaultdict(list) for name in names}
        for _ in range(3):
            for name in (name for name in names if sum(times[name]["cold"]) < _PATIENCE):
                started = time.perf_counter()
                with closing(self._worker(name, folders)) as worker:
                    worker.call("recall", self._queries[:1])
                    times[name]["cold"].append(time.perf_counter() - started)
        with ExitStack() as running:
            readers = {name: running.enter_context(closing(self._worker(name, folders))) for name in names}
            self._read(readers, times)
            for name in names:
                figures[name]["peak MiB"] = readers[name].peak
            writers = {n: running.enter_context(closing(self._worker(n, folders))) for n in names if n != "floor"}
            small = {"stet": self._fresh_copy("stet", 1000, "small")}
            writers["small"] = running.enter_context(closing(self._worker("stet", small)))
            self._write(readers, writers, times)
        for name in names:
            figures[name] |= {f"{what} ms": 1000 * float(np.median(taken)) for what, taken in times[name].items()}
            figures[name]["warm p95 ms"] = 1000 * float(np.percentile(times[name]["warm"], 95))
        return figures

    def _read(self, readers: dict[str, Worker], times: dict[str, dict[str, list[float]]]) -> None:
        """A slow system gets the first few of each round's queries."""
        paces = {name: min(reader.call("recall", self._queries[:3])) for name, reader in readers.items()}
        for start in range(3, 3 + 50 * _ROUNDS, 50):
            for name, reader in readers.items():
                queries = self._queries[start : start + min(max(int(_SECONDS_A_TURN / paces[name]), 2), 50)]
                times[name]["warm"] += reader.call("recall", queries)
                if name == "stet":
                    times[name]["filtered"] += reader.call("filtered", queries)

    def _write(self, readers: dict[str, Worker], writers: dict[str, Worker], times: dict) -> None:
        queries = cycle(self._queries)
        for writer in writers.values():
            writer.call("write", [next(self._statements)])
        for _ in range(_ROUNDS):
            statements = list(islice(self._statements, 6))
            times["stet"]["write, hard"] += writers["stet"].call("write", list(islice(self._corrections, 6)))
            for name, writer in writers.items():
                if name == "small":
                    times["stet"]["write at 1,000"] += writer.call("write", statements)
                    continue
                times[name]["write"] += writer.call("write", statements)
                if sum(times[name]["after a write"]) < _PATIENCE:
                    times[name]["after a write"] += readers[name].call("recall", [next(queries)])
                for _ in range(5 if name == "stet" else 0):
                    writer.call("write", [next(self._statements)])
                    times[name]["after a write"] += readers[name].call("recall", [next(queries)])

    def _worker(self, name: str, folders: dict[str, Path]) -> Worker:
        return Worker(self._python(name), name, folders[name])

    def _fresh_copy(self, name: str, size: int, label: str = "copy") -> Path:
        """Each store is built once, and each run writes to a copy."""
        built, copy = self._work / f"{name}-{size}", self._work / f"{name}-{label}"
        if not built.exists():
            print(f"Building {name} with {size:,} records", file=sys.stderr)
            shutil.rmtree(partial := self._work / f"{name}-{size}.partial", ignore_errors=True)
            partial.mkdir()
            command = [self._python(name), "-m", "benchmarks.speed.worker", name, partial, self._work / "corpus"]
            subprocess.run([*command, str(size)], cwd=ROOT, env=_ENVIRONMENT, check=True)
            partial.rename(built)
        shutil.rmtree(copy, ignore_errors=True)
        return shutil.copytree(built, copy)

    def _python(self, name: str) -> Path:
        """The peers' environment has Stet too, only for its embedder."""
        python, marker = self._work / "peers" / "bin" / "python", self._work / "peers" / "installed"
        if name not in _OURS and not marker.exists():
            subprocess.run([sys.executable, "-m", "venv", self._work / "peers"], check=True)
            subprocess.run([python, "-m", "pip", "install", "--quiet", *PEERS, "--editable", ROOT], check=True)
            marker.touch()
        return Path(sys.executable) if name in _OURS else python


def _corrections() -> Iterator[str]:
    """The hard case for revision: each is nearly the same as all before it, and every other one corrects the last."""
    for number in count():
        yield f"The {number} Acacia Road office opens at {number % 5 + 6} am"
        yield f"We moved the opening of the {number} Acacia Road office to {number % 5 + 7} am"


def _bytes_in(folder: Path) -> int:
    return sum(file.stat().st_size for file in folder.rglob("*") if file.is_file())


def _print(size: int, figures: Figures) -> None:
    print(f"\n{f'{size:,} records':20}", *(f"{name:>13}" for name in figures))
    for measure in sorted({measure for own in figures.values() for measure in own}):
        print(f"{measure:20}", *(f"{own[measure]:13,.1f}" if measure in own else " " * 13 for own in figures.values()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that holds locomo/")
    parser.add_argument("work", type=Path, help="a folder for the vectors, the stores and the peers' environment")
    parser.add_argument("--sizes", nargs="*", type=int, default=[10_000, 100_000, 1_000_000])
    parser.add_argument("--systems", nargs="+", choices=list(SYSTEMS), default=list(SYSTEMS))
    parser.add_argument("--alone", nargs="*", choices=list(alone.MEASURES), default=list(alone.MEASURES))
    parser.add_argument("--chart", type=Path, help="an SVG file to draw the figures at 100,000 in")
    parser.add_argument("--real-vectors", action="store_true", help="embed the first 100,000 records before building")
    given = parser.parse_args()
    work = given.work.absolute()
    _ENVIRONMENT["STET_HOME"] = os.environ["STET_HOME"] = str(work / "home")
    corpus.prepare(given.data, work / "corpus", max([*given.sizes, 10_000]) if given.real_vectors else 0)
    bench = Bench(work, list(dict.fromkeys(["stet", *given.systems])))
    for size in given.sizes:
        _print(size, figures := bench.measure(size))
        if given.chart and size == WITH_PEERS:
            given.chart.write_text(chart.draw(figures), encoding="utf-8")
    for name in given.alone:
        print(f"\n{name}")
        for line in alone.MEASURES[name](work):
            print(line, flush=True)


main()
