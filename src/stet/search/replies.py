"""Ranking the passages of final replies, each with its whole exchange as context."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from stet.model.embedding import Matrix, Span
from stet.search import passages, ranker
from stet.search.candidates import Search
from stet.search.exchanges import exchanges_in
from stet.search.indexing.arrays import Mask, Numbers, Scores, best, union
from stet.search.keywords import K1, B

READ = 14
"""How many replies are fetched and cut into passages."""
_BY_WORDS = 40
_UNSEEN_EXCHANGES = 50  # counted with those of the store, so that a word in a store of three is not taken for common
_LONGEST_READ = 14_000  # characters of one reply, around its match
_FADING = 0.85  # of what an earlier exchange of the conversation lends to the next
_LINE_TOKENS = 40  # what a line takes besides its passages: the date, the prompt's opening and the id
_CHARACTERS_A_TOKEN = 3.2
_FAR_BEHIND = 0.3  # of the likeliest reply's chance

Signal = tuple[str, Any]
Fetch = Callable[[list[int]], Mapping[int, str]]
"""Gives the texts of those of the records that may be seen."""


class ExchangeMatch:
    """How well each exchange, taken as one text, matches the query. It needs only the index."""

    def __init__(self, search: Search, allowed: Mask) -> None:
        self.search, self.exchanges = search, exchanges_in(search.index)
        exchanges, rows = self.exchanges, len(self.exchanges.reply)
        self.is_allowed: Mask = allowed[exchanges.reply] & (exchanges.reply >= 0)
        self.counts = np.zeros((len(search.keywords.matches), rows), np.float32)
        """A row a term, and a column an exchange."""
        for row, (numbers, counts) in zip(self.counts, search.keywords.matches, strict=True):
            row[:] = np.bincount(exchanges.of_record.take(numbers), counts, rows)
        self.counts[:, ~self.is_allowed] = 0
        holders, total = np.count_nonzero(self.counts, axis=1), int(self.is_allowed.sum())
        self.idf: Scores = np.log1p((total + _UNSEEN_EXCHANGES - holders) / (holders + 0.5)).astype(np.float32)
        self.weights: Scores = _shares(self.idf)
        repeated = (np.count_nonzero(self.counts > 1, axis=1) + 0.5) / (holders + 1.5)
        self.topical_weights: Scores = _shares(self.idf * repeated)
        """A subject comes up again within an exchange, and a turn of phrase such as "remind me" does not."""
        average = max(float(exchanges.length[self.is_allowed].sum()) / max(total, 1), 1)
        damping = (K1 * (1 - B + B * exchanges.length / average)).astype(np.float32)
        saturated: Matrix = self.counts / (self.counts + damping)
        self.bm25: Scores = self.weights @ saturated
        self.topical_bm25: Scores = self.topical_weights @ saturated

    @cached_property
    def nearest_turn(self) -> Scores:
        """Return, by exchange, the standard cosine of its nearest turn, if the vector search put one forward."""
        numbers, cosines = self.search.by_meaning
        standard = self.search.standard(cosines)
        nearest = np.full(len(self.bm25), standard.min() if len(numbers) else 0, np.float32)
        np.maximum.at(nearest, self.exchanges.of_record[numbers], standard)
        return nearest

    def leading(self) -> Numbers:
        """Return the exchanges whose replies are worth reading, by a rough score."""
        search, exchanges = self.search, self.exchanges
        by_words = best(self.bm25, _BY_WORDS)
        found = np.concatenate([search.by_words[0], search.by_meaning[0]])
        chosen = union(by_words[self.bm25[by_words] > 0], exchanges.of_record[found])
        chosen = chosen[self.is_allowed[chosen]]
        replies = exchanges.reply[chosen]
        by_meaning = 0.2 * search.standard(search.cosines(replies)) + 0.15 * self.nearest_turn[chosen]
        rough = 1.5 * _of_best(self.topical_bm25[chosen]) + 0.6 * _of_best(search.keywords.scores[replies])
        rough += 0.5 * _of_best(search.keywords.by_thread[0][search.index["thread"][replies]])
        return chosen[best(rough + (0.2 if search.is_foreign else 1) * by_meaning, READ)]


@dataclass(frozen=True, slots=True)
class Table:
    """The passages of the leading replies, with what is known of each."""

    replies: Numbers
    """The record number of each passage's reply."""
    spans: Sequence[Span]
    signals: dict[str, Scores]


@dataclass(frozen=True, slots=True)
class RankedReplies:
    """The passages of the leading replies, each with its chance of answering."""

    table: Table
    chances: Scores
    """For each passage, the chance that it answers, if one of them does."""

    def by_reply(self) -> dict[int, float]:
        """Return each reply's chance of answering the query (the sum over its passages), by record number."""
        totals: dict[int, float] = {}
        for reply, chance in zip(self.table.replies.tolist(), self.chances.tolist(), strict=True):
            totals[reply] = totals.get(reply, 0) + chance
        return totals

    def without_stragglers(self) -> "RankedReplies":
        """Return the ranking with no chance left to the replies that trail far behind the likeliest."""
        chances = self.by_reply()
        least = _FAR_BEHIND * max(chances.values())
        is_close = np.array([chances[reply] >= least for reply in self.table.replies.tolist()])
        return RankedReplies(self.table, self.chances * is_close)

    def best_passages(self) -> dict[int, Span]:
        """Return each reply's likeliest passage."""
        replies = self.table.replies.tolist()
        return {replies[place]: self.table.spans[place] for place in self.chances.argsort(kind="stable").tolist()}

    def within(self, tokens: int) -> dict[int, tuple[Span, ...]]:
        """Return, by reply and best first, the passages that are likeliest to hold the answer in about so many tokens.

        A second passage of a reply is cheaper than the first of another, since it shares its line.
        """
        replies, spans = self.table.replies, self.table.spans
        sizes = np.diff(spans)[:, 0] / _CHARACTERS_A_TOKEN
        costs, worth = sizes + _LINE_TOKENS, self.chances.copy()
        chosen: dict[int, tuple[Span, ...]] = {}
        left = float(tokens)
        while left > 0 and worth.any():
            place = int((worth / np.maximum(costs, _LINE_TOKENS)).argmax())
            worth[place] = 0
            if costs[place] <= left + _LINE_TOKENS / 2 or not chosen:
                reply = int(replies[place])
                chosen[reply] = (*chosen.get(reply, ()), spans[place])
                left -= costs[place]
                costs = np.where(replies == reply, sizes, costs)
        return chosen


def rank_replies(match: ExchangeMatch, fetch: Fetch) -> RankedReplies | None:
    """Return the passages of the replies that match best, with their chances, or None if no reply matches."""
    table = table_of(match, fetch)
    return scored(table, ranker.exchange_weights()["passages"][match.search.means]) if table else None


def scored(table: Table, weights: Mapping[str, float]) -> RankedReplies:
    """Return the passages with their chances under these weights."""
    scores = np.array(list(weights.values()), np.float32) @ np.array([table.signals[name] for name in weights])
    odds = np.exp(scores - scores.max())
    return RankedReplies(table, odds / odds.sum())


def table_of(match: ExchangeMatch, fetch: Fetch) -> Table | None:
    """Read the leading replies, and return the signals of their passages."""
    texts = fetch(match.exchanges.reply[match.leading()].tolist()) if match.is_allowed.any() else {}
    if not texts:
        return None
    signals = _Signals(match, texts)
    return Table(signals.replies[signals.owner], signals.spans, signals.all())


class _Signals:
    """Works out the features of each passage of some replies."""

    def __init__(self, match: ExchangeMatch, texts: Mapping[int, str]) -> None:
        self._match, self._search = match, match.search
        self.replies = np.array(list(texts), np.intp)
        self._exchanges = match.exchanges.of_record[self.replies]
        prompts = match.exchanges.prompt[self._exchanges]
        self._prompts = np.where(prompts >= 0, prompts, self.replies)
        self._cut: list[passages.Passages] = []
        self.spans: list[Span] = []
        for number, text in texts.items():
            start = self._reading_start(number, text)
            self._cut.append(passages.passages_of(text[start : start + _LONGEST_READ]))
            self.spans += [(start + first, start + last) for first, last in self._cut[-1].spans]
        self.owner = np.repeat(np.arange(len(texts)), [len(cut.spans) for cut in self._cut])
        """For each passage, the place of its reply in `replies`."""
        self._shape = dict(zip(passages.SHAPE, np.concatenate([cut.shape for cut in self._cut], axis=1), strict=True))

    def all(self) -> dict[str, Scores]:
        """Return every feature by its name, with a value for each passage."""
        names, rows = zip(*self._words(), *self._conversation(), *self._meaning(), *self._shape.items(), strict=True)
        return dict(zip(names, np.array(rows, np.float32), strict=True))

    def _reading_start(self, number: int, text: str) -> int:
        """Return the offset from which a reply is read. A very long one is read from its match."""
        span = self._search.best_span(number, text) if len(text) > _LONGEST_READ else None
        return span[0] if span and span[1] > _LONGEST_READ else 0

    def _counts(self, in_reply: Mask) -> Matrix:
        """Return how often each term, a row, occurs in each passage. Only replies that hold the term are searched."""
        counts = np.zeros((len(in_reply), len(self.owner)), np.float32)
        searchable = [part for cut in self._cut for part in cut.searchable]
        needles = [passages.needle(stems) for stems in self._search.keywords.terms]
        terms, places = in_reply[:, self.owner].nonzero()
        pairs = zip(terms.tolist(), places.tolist(), strict=True)
        counts[terms, places] = [searchable[place].count(needles[term]) for term, place in pairs]
        return counts

    def _words(self) -> Iterator[Signal]:
        """Yield the features of how the query's words match the passage, its reply, its prompt and its exchange."""
        match, keywords, owner, weights = self._match, self._search.keywords, self.owner, self._match.weights
        in_reply, in_prompt = np.split(keywords.counts(np.concatenate([self.replies, self._prompts])) > 0, 2, axis=1)
        counts = self._counts(in_reply)
        held = counts > 0
        before = np.roll(held, 1, axis=1) & (self._shape["opens the reply"] == 0)
        after = np.roll(held, -1, axis=1) & (self._shape["closes the reply"] == 0)
        yield "bm25", _of_best(weights @ (counts / (counts + K1)))
        yield "share", weights @ held
        yield "share of the subject", match.topical_weights @ held
        yield "share of the words", held.sum(axis=0) / max(len(held), 1)
        yield "share with the prompt", weights @ (held | in_prompt[:, owner])
        yield "share with its neighbours", weights @ (before | held | after)
        yield "reply: share", (weights @ in_reply)[owner]
        yield "reply: share of the subject", (match.topical_weights @ in_reply)[owner]
        yield "prompt: bm25", (keywords.scores[self._prompts] / self._search.best_bm25)[owner]
        yield "prompt: share", (weights @ in_prompt)[owner]
        yield "exchange: bm25", _of_best(match.bm25[self._exchanges])[owner]
        yield "exchange: bm25 of the subject", _of_best(match.topical_bm25[self._exchanges])[owner]
        yield "exchange: share", (weights @ (match.counts[:, self._exchanges] > 0))[owner]

    def _conversation(self) -> Iterator[Signal]:
        """Yield the features of how the rest of the conversation matches.

        A reply often answers in words that only earlier exchanges of its conversation spell out.
        """
        match, search, owner = self._match, self._search, self.owner
        threads = search.index["thread"][match.exchanges.reply]
        own_threads = threads[self._exchanges]
        wanted = np.zeros(len(search.index.thread_length) + 1, bool)
        wanted[own_threads] = True
        others = np.flatnonzero(wanted[threads] & match.is_allowed)
        is_kin = own_threads[:, None] == threads[others]
        is_earlier = is_kin & (others < self._exchanges[:, None])
        steps_back = is_earlier[:, ::-1].cumsum(axis=1)[:, ::-1]
        lent = np.where(is_earlier, _FADING**steps_back * _of_best(match.bm25)[others], 0)
        yield "conversation: bm25", _of_best(search.keywords.by_thread[0][own_threads])[owner]
        yield "conversation: bm25 before", lent.max(axis=1)[owner]
        if search.means == "hybrid":
            yield "conversation: cosine", np.where(is_kin, match.nearest_turn[others], -3).max(axis=1)[owner]

    def _meaning(self) -> Iterator[Signal]:
        """Yield the features of closeness in meaning, if there are vectors."""
        search, owner = self._search, self.owner
        if search.means != "hybrid":
            return
        _, of_reply = search.best_and_mean(self.replies)
        of_prompt = search.cosines(self._prompts)
        cosines = self._cosines()
        yield "cosine", search.standard(cosines)
        yield "closeness", search.closeness(cosines)
        yield "reply: mean cosine", search.standard(of_reply)[owner]
        yield "prompt: cosine", search.standard(of_prompt)[owner]
        yield "exchange: cosine", self._match.nearest_turn[self._exchanges][owner]

    def _cosines(self) -> Scores:
        """Return each passage's cosine: the mean of those of the embedded spans, by how much of it they cover."""
        assert self._search.similarity is not None
        owners, spans, cosines = self._search.similarity.by_span(self.replies)
        own = np.array(self.spans)
        overlap = np.minimum(own[:, 1:], spans[:, 1]) - np.maximum(own[:, :1], spans[:, 0])
        overlap = np.where(self.replies[self.owner, None] == owners, np.maximum(overlap, 0), 0)
        covered = overlap.sum(axis=1)
        mean = np.where(covered > 0, overlap @ cosines / np.maximum(covered, 1), self._search.usual_cosine[0])
        return mean.astype(np.float32)


def _of_best(scores: Scores) -> Scores:
    """Return each score as a share of the highest."""
    return scores / np.float32(scores.max(initial=1e-9))


def _shares(weights: Scores) -> Scores:
    """Return the weights scaled to add up to 1."""
    return (weights / max(float(weights.sum()), 1e-6)).astype(np.float32)
