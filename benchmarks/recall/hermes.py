"""Turn recall@5 of Stet beside Hermes Agent's built-in session search, on the same turns and questions."""

import json
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np

from benchmarks.recall import stores
from benchmarks.recall.datasets import READERS, Corpus, Question
from stet.text import words


def main() -> None:
    parser = stores.parser(__doc__)
    parser.add_argument("--python", required=True, help="the interpreter of an environment that has hermes-agent")
    parser.set_defaults(sets=["longmemeval"])
    given, shares = parser.parse_args(), defaultdict(list)
    stores.keep_vectors(given.vectors)
    for corpus in (corpus for name in given.sets for corpus in READERS[name](given.data)):
        if not (questions := [question for question in corpus.questions if question.gold]):
            continue
        with stores.filled(corpus) as mem:
            for question, theirs in zip(questions, _by_hermes(given.python, corpus, questions), strict=True):
                ours = [hit.ref for hit in mem.recall(question.text, limit=5, now=question.now)]
                for system, refs in (theirs | {"Stet": ours}).items():
                    shares[question.set, system].append(len(question.gold & set(refs[:5])) / len(question.gold))
    print(f"{'':60}{'n':>5}{'recall@5':>10}  95% interval")
    for names, values in shares.items():
        low, high = stores.interval(values)
        print(f"{': '.join(names):60}{len(values):5}{np.mean(values):10.3f}  {low:.3f} to {high:.3f}")


def _by_hermes(python: str, corpus: Corpus, questions: list[Question]) -> list[dict[str, list[str]]]:
    """Its search wants every word, and tells its model to use OR for more. So it gets each question both ways."""
    turns = [vars(item) | {"at": item.at.timestamp()} for item in corpus.items if item.conversation]
    queries = [{"as asked": question.text, "keywords with OR": _any_of(question.text)} for question in questions]
    with tempfile.TemporaryDirectory() as home:
        command = [python, "-I", str(Path(__file__).with_name("session_search.py"))]
        task, scratch = json.dumps({"turns": turns, "queries": queries}), {"HOME": home, "HERMES_HOME": home}
        return json.loads(subprocess.check_output(command, input=task, text=True, env=scratch))


def _any_of(question: str) -> str:
    keywords = (word for word in words.tokens(question) if word.lower() not in words.stop_words("en"))
    return " OR ".join(f'"{word}"' for word in dict.fromkeys(keywords))


if __name__ == "__main__":
    main()
