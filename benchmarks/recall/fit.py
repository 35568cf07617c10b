"""Fit the ranker and the confidence model, judge them by cross-validation, and write their weights."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

import numpy as np

import stet
from benchmarks.recall import network, stores
from benchmarks.recall.datasets import READERS, Corpus, Question
from benchmarks.recall.network import Example
from stet.engine.recall import recall
from stet.model.queries import Filter, Query
from stet.search import confidence, ranker, ranking
from stet.search.candidates import Search
from stet.search.indexing.arrays import best
from stet.search.query_features import Signals

FOLDS = 5
SHARES = {
    "locomo": 8, "beam": 5, "longmemeval": 1.3, "assistant-fit": 0.7, "facts": 1.5, "mixed": 1, "xquad": 4,
    "xquad-alone": 2, "memops": 1.5, "unattributed": 0.4, "notes-fit": 1.5, "notes-fit, no vectors": 0.3,
    "locomo, no vectors": 1, "beam, no vectors": 0.4, "facts, no vectors": 0.4, "xquad, no vectors": 0.6,
}  # fmt: skip
"""The other sets are only ever tested on."""
_THINNED = {"xquad": 4, "mixed": 2}
_MOST_LOST = 0.012  # of answerable questions, to confidence "none"


@dataclass
class Collected:
    names: Sequence[str] = ()
    examples: list[Example] = field(default_factory=list)
    judged: list[tuple[str, int, bool, dict[str, float]]] = field(default_factory=list)
    """For confidence: a question's set or "unrelated", its fold, whether its top 5 hold gold, and the evidence."""


def collect(corpora: Iterator[Corpus]) -> Collected:
    collected, folds, turns = Collected(), {}, defaultdict(count)
    corpora = list(corpora)
    strangers = [q for corpus in corpora for q in corpus.questions[::7] if q.type in ("en", "single-hop", "assistant")]
    for place, corpus in enumerate(corpora):
        family = corpus.name.partition("/")[0]
        if corpus.group not in folds:
            folds[corpus.group] = next(turns[family]) % FOLDS
        questions = corpus.questions[:: _THINNED.get(family, 1)]
        is_fitted = any(question.set in SHARES for question in questions)
        others = [q for q in strangers[place % 5 :: 5] if not q.set.startswith(_KIN.get(family, "-"))][
            : len(questions) // 2
        ]
        unrelated = [replace(q, gold=frozenset(), set="unrelated") for q in others if is_fitted and not corpus.notes]
        with stores.filled(corpus) as mem:
            with mem._session.read() as state:
                records = state.select()
            for question in questions + unrelated:
                fold = int(min(question.gold)[:4]) % FOLDS if corpus.notes and question.gold else folds[corpus.group]
                _look(mem, records, question, fold, collected)
    return collected


_KIN = dict.fromkeys(("locomo", "facts", "mixed"), ("locomo", "facts", "mixed")) | {
    "beam": "assistant",
    "xquad": "xquad",
}
"""For each family of corpora, the sets whose questions it might answer."""


def _look(mem: stet.Memory, records: list[stet.Record], question: Question, fold: int, collected: Collected) -> None:
    asked = recall.ask(mem._session, Query(text=question.text, now=question.now))
    with mem._session.read() as state:
        allowed = recall.view_of(state, Filter()).returnable
        for meaning, name in ((asked.meaning, question.set), (None, f"{question.set}, no vectors")):
            search = Search(state.index, allowed, asked.question, meaning)
            signals = Signals(search)
            if not len(signals.numbers):
                continue
            gold = np.array([stores.ref_of(records[number], question) in question.gold for number in signals.numbers])
            leaders = signals.leaders[:5]
            if question.gold or question.set == "unrelated":
                is_found = gold[signals.numbers.searchsorted(leaders)].any()
                collected.judged.append((question.set, fold, is_found, confidence.evidence(search, leaders)))
            if question.gold:
                collected.names, table = signals.table()
                prior = ranking.priors(search, signals.numbers)
                collected.examples.append(Example(name, fold, table.T.copy(), prior, gold, len(question.gold)))


def cross_validated(names: Sequence[str], examples: list[Example]) -> dict[str, np.ndarray]:
    """For each set: recall@10, any@1, any@3, any@5, and the share of gold among the candidates."""
    results = defaultdict(list)
    for fold in range(FOLDS):
        model = network.fit(names, [e for e in examples if e.fold != fold], SHARES)
        for example in (e for e in examples if e.fold == fold):
            hits = example.gold[best(model.score(example.table.T) + example.prior, 10)]
            found = [hits[:depth].any() for depth in (1, 3, 5)]
            results[example.set].append(
                [min(hits.sum() / example.golds, 1), *found, min(example.gold.sum() / example.golds, 1)]
            )
    return {name: np.mean(rows, axis=0) for name, rows in sorted(results.items())}


def ablation(names: Sequence[str], examples: list[Example]) -> None:
    """Each group of signals in turn is blanked, and the model is fitted again without it."""
    shown = ("locomo", "beam", "longmemeval", "facts", "memops")
    print(f"\n{'recall@10 without':20}", *(f"{name:>12}" for name in shown))
    for group in dict.fromkeys(name.partition(":")[0] for name in names):
        kept = np.array([not name.startswith(f"{group}:") for name in names], np.float32)
        results = cross_validated(names, [replace(e, table=e.table * kept) for e in examples])
        print(f"{group:20}", *(f"{results[name][0]:12.3f}" for name in shown), flush=True)


def confidence_model(judged: list[tuple[str, int, bool, dict[str, float]]]) -> dict[str, object]:
    judged = [row for row in judged if row[0] in (*SHARES, "unrelated")]
    names, sets = list(judged[0][3]), [row[0] for row in judged]
    rows = np.array([list(row[3].values()) for row in judged])
    weights = np.array([(SHARES.get(name, 8) / sets.count(name)) for name in sets])
    is_related, is_found = np.array(sets) != "unrelated", np.array([row[2] for row in judged])
    related, answers = (network.logistic(rows, labels, weights) for labels in (is_related, is_found))
    chances = 1 / (1 + np.exp(-(rows @ related[:-1] + related[-1])))
    return {
        "related": dict(zip([*names, "bias"], _rounded(related), strict=True)),
        "answers": dict(zip([*names, "bias"], _rounded(answers), strict=True)),
        "low": round(float(np.quantile(chances[np.array(sets) == "locomo"], _MOST_LOST)), 3),
        "high": 0.7,
    }


def write(model: ranker.Ranker, judged: list[tuple[str, int, bool, dict[str, float]]]) -> None:
    rows = np.column_stack([model.direct, model.hidden.T])
    data = {
        "about": "Written by benchmarks.recall.fit. A signal's first weight is direct; the rest are the hidden units'.",
        "ranker": {
            "signals": dict(zip(model.names, map(_rounded, rows), strict=True)),
            "bias": _rounded(model.bias),
            "output": _rounded(model.output),
        },
        "confidence": {
            name: confidence_model([row for row in judged if ("closeness" in row[3]) == has_vectors])
            for name, has_vectors in (("hybrid", True), ("keyword", False))
        },
    }
    text = re.sub(r"\[[^]]*\]", lambda found: json.dumps(json.loads(found[0])), json.dumps(data, indent=2))
    ranker.WEIGHTS.write_text(f"{text}\n", encoding="utf-8")


def _rounded(values: np.ndarray) -> list[float]:
    return [round(float(value), 3) + 0.0 for value in values]


def main() -> None:
    parser = stores.parser(__doc__)
    parser.add_argument("--ablate", action="store_true", help="also fit again without each group of signals")
    arguments = parser.parse_args()
    stores.keep_vectors(arguments.vectors)
    collected = collect(corpus for name in arguments.sets for corpus in READERS[name](arguments.data))
    write(network.fit(collected.names, collected.examples, SHARES), collected.judged)
    report(cross_validated(collected.names, collected.examples))
    if arguments.ablate:
        ablation(collected.names, collected.examples)


def report(results: dict[str, np.ndarray]) -> None:
    print(f"{'cross-validated':28} recall@10  any@1  any@3  any@5  among the candidates")
    for name, figures in results.items():
        print(f"{name:31}", *(f"{figure:6.3f}" for figure in figures))


if __name__ == "__main__":
    main()
