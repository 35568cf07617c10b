"""What one corpus scores, by each way of ranking, through the public interface."""

import io
import json
import re
import time
from collections.abc import Iterator, Sequence
from typing import Any

import stet
from benchmarks.recall import stores
from benchmarks.recall.datasets import Corpus, Question
from stet.llm import tiers

BUDGET = 1000
DEPTH = 50
"""Hits asked for. Five distinct sessions can take more than twenty turns."""
RULES = ("unsure", "low")
"""For asking a model to reorder the hits. None is called."""
Row = dict[str, Any]


def rows(corpus: Corpus, *, revision: bool, baselines: bool, **settings: object) -> Iterator[Row]:
    """One for each question and system."""
    with stores.filled(corpus, revision=revision, **settings) as mem:
        ids = _refs_by_id(mem)
        with stet.open(mem.upkeep.status().store, **settings | {"fusion": "rrf"}) as fused:
            latest = sorted(enumerate(corpus.items), key=lambda pair: (pair[1].at, pair[0]), reverse=True)[:DEPTH]
            for question in corpus.questions:
                about = {"corpus": corpus.name, "set": question.set, "type": question.type}
                yield about | _default(mem, question, ids if baselines else None)
                if not (baselines and question.gold):
                    continue
                yield about | _scored("recency", [(item.ref, item.conversation) for _, item in latest], question)
                for name, by, mode in (("bm25", mem, "keyword"), ("vector", mem, "vector"), ("rrf", fused, "hybrid")):
                    hits = by.recall(question.text, limit=DEPTH, now=question.now, mode=mode)
                    yield about | _scored(name, _labels(hits, question), question)


def _refs_by_id(mem: stet.Memory) -> dict[str, str]:
    mem.upkeep.export(exported := io.StringIO())
    memories = (json.loads(line).get("memory", {}) for line in exported.getvalue().split("\n") if line)
    return {memory["id"]: memory["ref"] for memory in memories if "ref" in memory}


def _default(mem: stet.Memory, question: Question, ids: dict[str, str] | None) -> Row:
    """Without `ids`, it makes one call and leaves out the context."""
    started = time.perf_counter()
    hits = mem.recall(question.text, limit=DEPTH if ids is None else 10, now=question.now)
    row = {"system": "stet", "ms": 1000 * (time.perf_counter() - started), "confidence": hits.confidence}
    hits = hits if ids is None else mem.recall(question.text, limit=DEPTH, now=question.now)
    row["escalated"] = [rule for rule in RULES if tiers.needs_model(hits, rule)]
    if not question.gold:
        return row
    row |= _scored("stet", _labels(hits, question), question)
    if ids:
        cited = re.findall(r" \[(\w{12})[],]", mem.context(question.text, budget=BUDGET, now=question.now))
        row["in context"] = len(question.gold & {ids.get(id) for id in cited}) / len(question.gold)
    return row


def _labels(hits: stet.Hits, question: Question) -> list[tuple[str | None, str | None]]:
    return [(stores.ref_of(hit, question), hit.conversation) for hit in hits]


def _scored(system: str, found: Sequence[tuple[str | None, str | None]], question: Question) -> Row:
    refs, gold = [ref for ref, _ in found], question.gold
    first = next((place for place, ref in enumerate(refs, 1) if ref in gold), float("inf"))
    row = {"system": system, "mrr": 1 / first, **{f"top {k}": first <= k for k in (1, 3, 5)}}
    row |= {f"recall@{k}": len(gold & set(refs[:k])) / len(gold) for k in (5, 10, 20)}
    if wanted := question.sessions:
        sessions = list(dict.fromkeys(session for _, session in found))
        row |= {f"any@{k}": not wanted.isdisjoint(sessions[:k]) for k in (1, 5)} | {"all@5": wanted <= {*sessions[:5]}}
    return row
