"""LoCoMo's recall@10 on both stores. In PostgreSQL, each conversation is a tenant of one database."""

from pathlib import Path

import numpy as np

from benchmarks.postgres import team
from benchmarks.recall import stores
from benchmarks.recall.datasets import locomo

_SYSTEMS = ("SQLite", "PostgreSQL")


def report(data: Path, server: str) -> None:
    url, found = team.database(server, "locomo", template="template0"), {name: [] for name in _SYSTEMS}
    for corpus in locomo(data):
        questions = [question for question in corpus.questions if question.gold]

        def ask(system, mem, questions=questions):
            for question in questions:
                refs = {hit.ref for hit in mem.recall(question.text, now=question.now)}
                found[system].append(len(question.gold & refs) / len(question.gold))

        with stores.filled(corpus) as mem:
            ask(_SYSTEMS[0], mem)
        with stores.filled(corpus, location=url, tenant=corpus.name) as mem:
            ask(_SYSTEMS[1], mem)
    for system, shares in found.items():
        print(f"{system:26} recall@10 {np.mean(shares):.4f} over {len(shares):,} questions")
