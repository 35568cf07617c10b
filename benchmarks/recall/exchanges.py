"""Fit the ranking of replies, its blend with the ranker, and the gate of what is told unasked.

The weights are fitted once on all the projects, and once without each fold. Figures come from the latter.
"""

import json
import random
import tomllib
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from unittest.mock import patch

import numpy as np

import stet
from benchmarks.recall import conversations, network, stores
from benchmarks.recall.conversations import FOLDS, Asking, Project
from benchmarks.recall.datasets import READERS, Corpus
from stet.engine.recall import recall
from stet.model.queries import Filter, Query
from stet.search import blend, ranker, ranking, replies, reply_gate
from stet.search.candidates import Search
from stet.search.exchanges import exchanges_in
from stet.search.indexing.arrays import Mask
from stet.text.sentences import sentences

CHATS = ("beam", "longmemeval", "memops")
"""Sets with an assistant in which the user's words hold most answers."""
ALL = "all"
_PASSAGE_DECAY = 0.25
_OPENED = 0.08  # of the sampled real prompts, few of which are routine
_LOST = 0.005  # of the answered questions, for a match that looks too weak
_NOT_OF_THE_MATCH = ("word: ", "first: ", "in hand: ", "asks", "ends asking", "length", "several lines")
_HOOK_BUDGET = 366  # 400 tokens, less the wrapping
_TOLD = 260  # tokens
Weights = dict[str, float]


@dataclass(frozen=True)
class Sample:
    fold: str
    model: str
    set: str
    evidence: Weights
    label: bool
    weight: float = 1.0


class Store:
    """A filled store, searched below the facade so that any part of it can be hidden."""

    def __init__(self, mem: stet.Memory) -> None:
        self.mem, self._session = mem, mem._session
        with self._session.read() as state:
            self.index, self.records = state.index, state.select()
            self.everything = recall.view_of(state, Filter()).returnable
        self.numbers = {record.ref: record.number for record in self.records}
        self.asked: dict[str, recall.Asked] = {}

    def searches(self, text: str, now: datetime, allowed: Mask) -> Iterator[Search]:
        """Yield the search with vectors, and the one without."""
        if text not in self.asked:
            asked = recall.ask(self._session, Query(text=text, now=now))
            self.asked[text] = recall.Asked(asked.question, asked.meaning)
        asked = self.asked[text]
        for meaning in (asked.meaning, None):
            yield Search(self.index, allowed, asked.question, meaning)

    def table(self, search: Search) -> replies.Table | None:
        match = replies.ExchangeMatch(search, search.allowed)
        return replies.table_of(match, lambda numbers: {number: self.records[number].text for number in numbers})

    def exchange_of(self, number: int) -> Mask:
        of_record = exchanges_in(self.index).of_record
        return self.conversation_of(number) & (of_record == of_record[number])

    def conversation_of(self, number: int) -> Mask:
        return self.index["thread"] == self.index["thread"][number]

    def before(self, number: int) -> Mask:
        return np.arange(len(self.index)) < number


Filled = Sequence[tuple[Project, Store]]


def fit_passages(filled: Filled) -> dict[str, dict[str, Weights]]:
    """Return the passages' weights for each fold that is left out, with vectors and without."""
    examples = defaultdict(list)
    for project, store in filled:
        for question in (question for question in project.questions if question.set != "prompt"):
            for search in store.searches(question.text, project.now, store.everything):
                if table := store.table(search):
                    places = zip(table.replies, table.spans, strict=True)
                    gold = np.array([question.is_answered_by(store.records[n].text[a:b]) for n, (a, b) in places])
                    examples[search.means] += [(project.fold, table.signals, gold)] if gold.any() else []
    fitted: dict[str, dict[str, Weights]] = {fold: {} for fold in (*FOLDS, ALL)}
    for fold, models in fitted.items():
        for means, found in examples.items():
            tables = [np.array(list(signals.values())).T for own, signals, _ in found if own != fold]
            weights = network.listwise(tables, [gold for own, _, gold in found if own != fold], _PASSAGE_DECAY)
            models[means] = _rounded(dict(zip(found[0][1], weights, strict=True)))
    return fitted


def blend_samples(project: Project, store: Store) -> Iterator[Sample]:
    """Yield whether each answer is in a reply: in the whole store, and in one that holds only its exchange."""
    for question in (question for question in project.questions if question.ref in store.numbers):
        is_in_reply = question.set != "prompt"
        for allowed in (store.everything, store.exchange_of(store.numbers[question.ref])):
            for search in store.searches(question.text, project.now, allowed):
                if evidence := blend.reply_evidence(search, ranking.rank(search, "hybrid", "ranker")):
                    weight = 1 if allowed is store.everything else 0.3
                    yield Sample(project.fold, search.means, question.set, evidence, is_in_reply, weight)


def chat_samples(corpus: Corpus, store: Store, fold: str) -> Iterator[Sample]:
    """Yield the same for a personal chat, without the questions that are kept as a test."""
    for question in (question for question in corpus.questions if question.gold and question.set != "assistant"):
        is_in_reply = all(store.records[store.numbers[ref]].role == "assistant" for ref in question.gold)
        for search in store.searches(question.text, question.now, store.everything):
            if evidence := blend.reply_evidence(search, ranking.rank(search, "hybrid", "ranker")):
                yield Sample(fold, search.means, question.set, evidence, is_in_reply, 3)


def gate_samples(project: Project, store: Store, strangers: Sequence[Asking], passages: Mapping[str, Weights]):
    """Yield questions whose answer would be told, against real prompts and questions that have no answer there."""

    def judged(name: str, text: str, allowed: Mask, in_hand: Mask, weight: float, asking: Asking | None = None):
        for search in store.searches(text, project.now, allowed & ~in_hand):
            if not (table := store.table(search)):
                continue
            ranked = replies.scored(table, passages[search.means])
            told = (store.records[n].text[a:b] for n, spans in ranked.within(_TOLD).items() for a, b in spans)
            if asking is None or any(map(asking.is_answered_by, told)):
                evidence = reply_gate.gate_evidence(search, ranked, in_hand & allowed)
                yield Sample(project.fold, search.means, name, evidence, asking is not None, weight)

    chosen, nothing, size = random.Random(project.name), ~store.everything, len(store.records)
    for question in (question for question in project.questions if question.set != "prompt"):
        source, other = store.numbers[question.ref], chosen.randrange(size)
        yield from judged("answered", question.text, store.everything, nothing, 2, question)
        yield from judged("amid work", question.text, store.everything, store.conversation_of(other), 2, question)
        yield from judged("alone", question.text, store.exchange_of(source), nothing, 1, question)
        yield from judged("another alone", question.text, store.exchange_of(other), nothing, 1)
    for question in chosen.sample(strangers, 40):
        yield from judged("another project's", question.text, store.everything, nothing, 1)
    for ref, label in project.labels.items():
        if chosen.random() < (0.125 if label == "routine" else 0.5):
            number = store.numbers[ref]
            text, in_hand = store.records[number].text[:2000], store.conversation_of(number)
            yield from judged("real", text, store.before(number), in_hand, 1)


def fit_gates(samples: Sequence[Sample]) -> dict[str, Weights]:
    """Return each gate, with its bias set so that it opens for a given share of real prompts."""
    gates = {}
    for means in ("hybrid", "keyword"):
        own = [sample for sample in samples if sample.model == means]
        for name, words_decay in ((f"{means}, English", 6e-3), (means, None)):
            weights = _logistic(own, decay=4e-4, words_decay=words_decay)
            logits = [reply_gate.logit(weights, sample.evidence) for sample in own if sample.set == "real"]
            weights["(bias)"] -= float(np.quantile(logits, 1 - _OPENED))
            gates[name] = _rounded(weights)
    return gates


def fit_answerable(samples: Sequence[Sample]) -> dict[str, Weights]:
    """Return the weights that tell an answered question from one that has no answer there, by the match alone."""
    fitted = {}
    for means in ("hybrid", "keyword"):
        own = [sample for sample in samples if sample.model == means and sample.set != "real"]
        names = {name for name in own[0].evidence if not name.startswith(_NOT_OF_THE_MATCH)}
        weights = _logistic(own, decay=4e-4, names=names)
        logits = [reply_gate.logit(weights, sample.evidence) for sample in own if sample.label]
        weights["(bias)"] -= float(np.quantile(logits, _LOST))
        fitted[means] = _rounded(weights)
    return fitted


def fit_passing_state(projects: Sequence[Project]) -> Weights:
    """Return the weights of words. The written examples are widened by like sentences from short, routine replies."""
    written = tomllib.loads((conversations.QUESTIONS / "states.toml").read_text(encoding="utf-8"))
    brief, inner = [], []
    for project in projects:
        prompts = {}
        for turn in project.corpus(narrated=False).items:
            if turn.role == "user":
                prompts[turn.conversation] = project.labels[turn.ref]
            elif len(turn.text) < 400 and prompts.get(turn.conversation) == "routine":
                brief += sentences(turn.text)
            elif prompts.get(turn.conversation) == "task":
                inner += sentences(turn.text)[2:-3]

    samples = [
        sample for name in written for sample in _labelled(written[name].strip().splitlines(), name == "passing", 8)
    ]
    vocabulary = {name for sample in samples for name in sample.evidence}
    samples += _labelled(random.Random(0).sample(inner, 3000), False, 1)
    first = _logistic(samples, decay=3e-5, names=vocabulary)
    samples += [sample for sample in _labelled(brief, True, 1) if reply_gate.logit(first, sample.evidence) > -1]
    return _rounded(_logistic(samples, decay=3e-5, names=vocabulary))


def fit_requests(projects: Sequence[Project], remarks: Sequence[str]) -> Weights:
    """Return the weights of words. Short prompts that set a task are requests."""
    requests = [
        turn.text
        for project in projects
        for turn in project.turns
        if project.labels.get(turn.ref) in ("task", "routine") and "?" not in turn.text
        if 3 <= len(turn.text.split()) <= 25 and len(sentences(turn.text)) == 1
    ]
    samples = _labelled(requests, True, len(remarks) / len(requests)) + _labelled(remarks, False, 1)
    counts = Counter(name for sample in samples for name in sample.evidence)
    common = {name for name, count in counts.items() if count >= (3 if name.startswith("first: ") else 25)}
    return _rounded(_logistic(samples, decay=1e-4, names=common))


def remarks_in(data: Path) -> list[str]:
    """Return sentences that tell something: this project's own statements, and the later words that end them."""
    rows = (data / "correction-pairs.tsv").read_text(encoding="utf-8").splitlines()
    return [text for row in rows for text in row.split("\t")[:2] if "?" not in text and text.isascii()]


def _labelled(texts: Sequence[str], label: bool, weight: float) -> list[Sample]:
    return [Sample(ALL, "", "", reply_gate.sentence_evidence(text), label, weight) for text in texts]


def _logistic(
    samples: Sequence[Sample], decay: float, words_decay: float | None = None, names: set[str] | None = None
) -> Weights:
    """Return a weight for each piece of evidence. A prompt's common words count only if `words_decay` is given."""
    counts = Counter(name for sample in samples for name in sample.evidence)
    is_word = {name: names is None and name.startswith(("word: ", "first: ")) for name in counts}
    kept = sorted(names or (name for name in counts if not is_word[name] or (words_decay and counts[name] >= 25)))
    rows = np.array([[sample.evidence.get(name, 0) for name in kept] for sample in samples])
    labels, weights = np.array([[sample.label, sample.weight] for sample in samples]).T
    decays = np.array([*(words_decay if is_word[name] else decay for name in kept), 1e-8])
    return dict(zip([*kept, "(bias)"], network.logistic(rows, labels, weights, decays).tolist(), strict=True))


def _rounded(weights: Mapping[str, float]) -> Weights:
    return {name: round(float(weight), 3) + 0.0 for name, weight in weights.items()}


def assembled(
    fold: str,
    projects: Sequence[Project],
    passages: dict,
    blends: list[Sample],
    gates: list[Sample],
    remarks: Sequence[str],
) -> dict:
    """Return all the weights, fitted without the fold."""
    projects = [project for project in projects if project.fold != fold]
    blends, gates = ([sample for sample in samples if sample.fold != fold] for samples in (blends, gates))
    return {
        "about": "Written by benchmarks.recall.exchanges.",
        "passages": passages[fold],
        "in a reply": {
            means: _rounded(_logistic([sample for sample in blends if sample.model == means], decay=3e-4))
            for means in ("hybrid", "keyword")
        },
        "wants an answer": fit_gates(gates),
        "has an answer": fit_answerable(gates),
        "passing state": fit_passing_state(projects),
        "request": fit_requests(projects, remarks),
    }


def report(
    fitted: Mapping[str, dict], blends: list[Sample], gates: list[Sample], answers: Mapping[str, list[bool]]
) -> None:
    """Print how often answers are served, replies are read and the gate opens, on the folds that were left out."""
    shares = defaultdict(list, answers)
    for sample in blends:
        weights = fitted[sample.fold]["in a reply"][sample.model]
        shares[f"replies read, {sample.model}: {sample.set}"].append(blend.share_by(weights, sample.evidence) > 0)
    for sample in gates:
        is_open = reply_gate.opens(fitted[sample.fold], sample.model, True, sample.evidence)
        shares[f"gate open, {sample.model}: {sample.set}"].append(is_open)
    for name, values in sorted(shares.items()):
        print(f"{name:56}{np.mean(values):6.3f} of {len(values)}")


def answers_found(filled: Filled, fitted: Mapping[str, dict]) -> dict[str, list[bool]]:
    """Return whether each question's answer is served, through the public interface, by weights not fitted on it."""
    found = defaultdict(list)
    for project, store in filled:
        with patch.object(ranker, "exchange_weights", return_value=fitted[project.fold]):
            for question in (question for question in project.questions if question.set != "prompt"):
                served = {
                    "in the top 3": "\n".join(hit.text for hit in store.mem.recall(question.text)[:3]),
                    "in context": store.mem.context(question.text, budget=1000),
                    "told": store.mem.review.orient(question.text, budget=_HOOK_BUDGET, limit=3).text,
                }
                for name, text in served.items():
                    found[f"answer {name}: {question.set}"].append(question.is_answered_by(text))
    return found


def write(fitted: Mapping[str, dict], folds: Path | None) -> None:
    paths = {fold: folds / fold / "search" / ranker.EXCHANGE_WEIGHTS.name for fold in FOLDS} if folds else {}
    for fold, path in (paths | {ALL: ranker.EXCHANGE_WEIGHTS}).items():
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(fitted[fold], indent=1, ensure_ascii=False) + "\n", encoding="utf-8")


def main() -> None:
    parser = stores.parser(__doc__)
    parser.add_argument("--folds", type=Path, help="a folder for the weights that were fitted without each fold")
    given = parser.parse_args()
    stores.keep_vectors(given.vectors)
    projects, blends, gates = list(conversations.projects(given.data)), [], []
    with ExitStack() as stack:
        filled = [(p, Store(stack.enter_context(stores.filled(p.corpus(), revision=False)))) for p in projects]
        passages = fit_passages(filled)
        for project, store in filled:
            strangers = [question for other in projects if other is not project for question in other.questions]
            gates += gate_samples(project, store, strangers, passages[project.fold])
            blends += blend_samples(project, store)
        for project in (project for project in projects if project.fold != "skill-forge"):
            with stores.filled(project.corpus(narrated=False), revision=False) as mem:
                blends += blend_samples(project, Store(mem))
        for place, corpus in enumerate(corpus for name in CHATS for corpus in chats(name, given.data)):
            with stores.filled(corpus, revision=False) as mem:
                blends += chat_samples(corpus, Store(mem), FOLDS[place % len(FOLDS)])
        fitted = {
            fold: assembled(fold, projects, passages, blends, gates, remarks_in(given.data)) for fold in (*FOLDS, ALL)
        }
        write(fitted, given.folds)
        report(fitted, blends, gates, answers_found(filled, fitted))


def chats(name: str, data: Path) -> list[Corpus]:
    """Return the part of a set that is fitted on. The rest is left for measuring."""
    return list(READERS[name](data))[{"beam": slice(5), "memops": slice(0, None, 3)}.get(name, slice(0, None, 5))]


if __name__ == "__main__":
    main()
