"""Each measure fills a store through the public interface, and gives what it asked and what went wrong."""

import json
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import stet
from benchmarks.recall import datasets

_START = datetime(2025, 3, 3, 12)
Policy = Mapping[str, Any]
Case = Mapping[str, str]


@dataclass
class Tally:
    asked: int = 0
    held: int = 0
    misses: list[str] = field(default_factory=list)

    def count(self, holds: bool, miss: str, *, is_wanted: bool | None = True) -> None:
        self.asked += 1
        self.held += holds
        if is_wanted is not None and holds != is_wanted:
            self.misses.append(miss)


@contextmanager
def _store(policy: Policy) -> Iterator[stet.Memory]:
    with tempfile.TemporaryDirectory() as folder, stet.open(Path(folder, "memory.db")) as mem:
        if policy:
            mem.upkeep.policy(**policy)
        yield mem


def _day(number: int, place: int = 0) -> datetime:
    return _START + timedelta(days=number, minutes=place)


def _first(mem: stet.Memory, cases: Sequence[Case]) -> Tally:
    tally = Tally()
    for case in cases:
        top = [hit.text for hit in mem.recall(case["question"], limit=1)]
        tally.count(top == [case["new"]], f"{case['old']} => {case['new']} | {top}")
    return tally


def corrections(cases: Sequence[Case], policy: Policy) -> Iterator[tuple[str, Tally]]:
    """All the cases share one store, and no write has a key."""
    with _store(policy) as mem:
        olds = [mem.remember(case["old"], at=_day(0, place)) for place, case in enumerate(cases)]
        for place, case in enumerate(cases):
            mem.remember(case["new"], at=_day(30, place))
        yield "correction first", _first(mem, cases)

        retired = Tally()
        for old in olds:
            retired.count(_is_retired(mem, old), "", is_wanted=None)
        yield "old value retired, not just outranked", retired

        for place, case in enumerate(cases):
            mem.add([{"text": case["echo"], "role": "assistant", "at": _day(40, place)}], conversation=f"chat {place}")
        yield "first after an assistant's echo", _first(mem, cases)

        for place, case in enumerate(cases):
            mem.for_agent().remember(case["echo"], at=_day(41, place))
        yield "first after an agent stores the echo, too", _first(mem, cases)


def as_turns(cases: Sequence[Case], policy: Policy) -> Iterator[tuple[str, Tally]]:
    with _store(policy) as mem:
        for day, side in ((0, "old"), (30, "new")):
            for place, case in enumerate(cases):
                mem.add([{"text": case[side], "at": _day(day, place)}], conversation=f"{side} {place}")
        yield "first when both are only chat turns", _first(mem, cases)


def look_alikes(cases: Sequence[Case], policy: Policy) -> Iterator[tuple[str, Tally]]:
    retired, linked = Tally(), Tally()
    with _store(policy) as mem:
        firsts = [mem.remember(case["old"], at=_day(0, place)) for place, case in enumerate(cases)]
        seconds = [mem.remember(case["new"], at=_day(30, place)) for place, case in enumerate(cases)]
        for case, first, second in zip(cases, firsts, seconds, strict=True):
            miss = f"{case['old']} | {case['new']} | {second.reason}"
            retired.count(_is_retired(mem, first) or _is_retired(mem, second), miss, is_wanted=False)
            linked.count(first.id in second.related, miss, is_wanted=False)
    yield "look-alikes wrongly retired", retired
    yield "look-alikes wrongly linked or put in conflict", linked


def _is_retired(mem: stet.Memory, write: stet.Write) -> bool:
    return mem.review.read(write.id, around=0).memory.status != "current"


def fact_consolidation(data: Path, policy: Policy) -> Iterator[tuple[str, Tally]]:
    for row in json.loads((data / "factconsolidation" / "conflict_resolution.json").read_text("utf-8")):
        _, hops, size, _ = row["metadata"]["qa_pair_ids"][0].split("_")
        if hops != "sh":
            continue
        tally = Tally()
        with _store(policy) as mem:
            for line in row["context"].splitlines()[1:]:
                mem.remember(line.split(". ", 1)[1])
            for question, answers in zip(row["questions"], row["answers"], strict=True):
                top = "".join(hit.text for hit in mem.recall(question, limit=1))
                tally.count(any(a.lower() in top.lower() for a in answers), f"{question} {answers} | {top}")
        yield f"single-hop {size}, answer in the top hit", tally


def memops(data: Path, policy: Policy) -> Iterator[tuple[str, Tally]]:
    tallies = {3: Tally(), 1: Tally()}
    for corpus in datasets.memops(data):
        with _store(policy) as mem:
            for name in dict.fromkeys(item.conversation for item in corpus.items):
                items = [item for item in corpus.items if item.conversation == name]
                mem.add([{"text": i.text, "role": i.role, "at": i.at, "ref": i.ref} for i in items], conversation=name)
            for question in corpus.questions:
                hits = mem.recall(question.text, limit=3, now=question.now)
                for depth, tally in tallies.items():
                    is_found = any(hit.ref in question.gold for hit in hits[:depth])
                    tally.count(is_found, f"{corpus.name}: {question.text} | {[hit.ref for hit in hits]}")
    for depth, tally in tallies.items():
        yield f"current value in the top {depth}", tally
