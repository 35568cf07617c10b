"""How often the recall tiers would ask a model, and how many misses it would be shown. No model is called."""

from collections import Counter, defaultdict

from benchmarks.recall import stores
from benchmarks.recall.datasets import READERS
from stet.llm import tiers

RULES = ("low", "unsure")


def main() -> None:
    parser = stores.parser(__doc__)
    parser.set_defaults(sets=["locomo", "beam", "longmemeval", "statements", "notes"])
    given, counts = parser.parse_args(), defaultdict(Counter)
    stores.keep_vectors(given.vectors)
    for corpus in (corpus for name in given.sets for corpus in READERS[name](given.data)):
        with stores.filled(corpus) as mem:
            for question in corpus.questions:
                hits = mem.recall(question.text, limit=tiers.CANDIDATES["filter"], now=question.now)
                is_gold = [stores.ref_of(hit, question) in question.gold for hit in hits]
                for rule in ("all", *(rule for rule in RULES if tiers.needs_model(hits, rule))):
                    counts[question.set].update({rule: 1, f"{rule}, mendable": any(is_gold) and not any(is_gold[:5])})
    print("A miss is mendable if no answer is in the top 5, and one is among the candidates.")
    for name, count in counts.items():
        rates = (f"{rule} {count[rule] / count['all']:.1%} ({count[f'{rule}, mendable']} of those)" for rule in RULES)
        print(f"{name}: {count['all']} questions, {count['all, mendable']} mendable misses; escalated by", *rates)


if __name__ == "__main__":
    main()
