"""Measure recall on public data sets, with default settings, beside four baselines."""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.recall import measure, stores
from benchmarks.recall.datasets import READERS, Corpus
from benchmarks.recall.measure import Row

_COLUMNS = (
    "recall@5",
    "recall@10",
    "recall@20",
    "mrr",
    "top 1",
    "top 3",
    "top 5",
    "any@1",
    "any@5",
    "all@5",
    "in context",
)


def main() -> None:
    parser = stores.parser(__doc__)
    parser.add_argument("--resume", type=Path, help="a file that keeps each finished corpus, to go on from")
    parser.add_argument("--embedder", help="in place of the default")
    parser.add_argument("--reranker", help="a cross-encoder to blend in")
    parser.add_argument("--no-revision", action="store_true")
    parser.add_argument("--no-baselines", action="store_true", help="leave out those, and the context")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="ask only every Nth question")
    given = parser.parse_args()
    stores.keep_vectors(given.vectors)
    options = {
        "embedder": given.embedder, "reranker": given.reranker,
        "revision": not given.no_revision, "baselines": not given.no_baselines,
    }  # fmt: skip
    finished, rows = _finished(given.resume, run := options | {"every": given.every}), []
    for corpus in (corpus for name in given.sets for corpus in READERS[name](given.data)):
        if corpus.name not in finished:
            corpus = replace(corpus, questions=corpus.questions[:: given.every])
            print(corpus.name, file=sys.stderr)
            finished[corpus.name] = list(measure.rows(_with_sessions(corpus), **options))
            if given.resume:
                with given.resume.open("a", encoding="utf-8") as file:
                    print("\n" + json.dumps([run, corpus.name, finished[corpus.name]]), file=file)
        rows += finished[corpus.name]
    for name in dict.fromkeys(row["set"] for row in rows):
        print(f"\n## {name}\n", *_table([row for row in rows if row["set"] == name]), sep="\n")


def _finished(file: Path | None, options: Row) -> dict[str, list[Row]]:
    """A line that was cut short, or that other options produced, is left out."""
    lines = file.read_text(encoding="utf-8").splitlines() if file and file.exists() else []
    runs = (json.loads(line) for line in lines if line.endswith("]]"))
    return {name: rows for used, name, rows in runs if used == options}


def _with_sessions(corpus: Corpus) -> Corpus:
    """Where a set labels only turns, a gold session is one that holds a gold turn."""
    session = {item.ref: item.conversation for item in corpus.items}
    held = [frozenset(filter(None, map(session.get, question.gold))) for question in corpus.questions]
    questions = [
        replace(q, sessions=q.sessions or sessions) for q, sessions in zip(corpus.questions, held, strict=True)
    ]
    return replace(corpus, questions=questions)


def _table(rows: list[Row]) -> Iterator[str]:
    groups, ours = defaultdict(list), [row for row in rows if row["system"] == "stet"]
    for row in (row for row in rows if "mrr" in row):
        groups[row["system"], ""].append(row)
        if row["system"] == "stet" or row["set"].startswith("xquad"):
            groups[row["system"], row["type"]].append(row)
    columns = [name for name in _COLUMNS if any(name in row for row in ours)]
    yield f"{'':34}{'n':>6}" + "".join(f"{name:>11}" for name in columns) + "  95% interval of recall@10"
    for (system, kind), group in sorted(groups.items(), key=lambda pair: (pair[0][0] == "stet", pair[0])):
        means = ([row[name] for row in group if name in row] for name in columns)
        figures = "".join(f"{np.mean(values):11.3f}" if values else " " * 11 for values in means)
        low, high = stores.interval([row["recall@10"] for row in group])
        yield f"{f'{system} {kind}':34}{len(group):6}{figures}  {low:.3f} to {high:.3f}"
    p50, p95 = np.percentile([row["ms"] for row in ours], [50, 95])
    yield f"\nlatency: p50 {p50:.1f} ms, p95 {p95:.1f} ms"
    levels = defaultdict(Counter)
    for row in ours:
        outcome = row["type"] if "mrr" not in row else "gold in the top 5" if row["top 5"] else "gold lower down"
        levels[outcome][row["confidence"]] += 1
    for kind, counts in levels.items():
        yield f"confidence, {kind}: " + ", ".join(f"{counts[level]} {level}" for level in ("high", "low", "none"))
    yield from _escalation(ours)


def _escalation(rows: list[Row]) -> Iterator[str]:
    """A miss is mendable if no answer is in the top 5, and one is among the candidates that a model would be shown."""
    mendable = [row for row in rows if row.get("recall@20") and not row["top 5"]]
    for rule in measure.RULES:
        asked, caught = (sum(rule in row["escalated"] for row in group) for group in (rows, mendable))
        rate = f"{asked / len(rows):.1%} of {len(rows)} questions"
        yield f"escalate={rule}: {rate}, with {caught} of the {len(mendable)} mendable misses"


main()
