"""Searching by words and by meaning, and choosing the few candidates that are then ranked."""

from collections.abc import Iterator
from functools import cached_property
from typing import Literal

import numpy as np

from stet.language.questions import Question
from stet.model.embedding import QueryVector, Span
from stet.model.times import to_ticks
from stet.search.indexing.arrays import Mask, Numbers, Scores, best, union
from stet.search.indexing.columns import among
from stet.search.indexing.index import Index
from stet.search.indexing.record_features import DAY, name_hash
from stet.search.indexing.segments import FORM, KIND, ROLE
from stet.search.indexing.vectors import Similarity
from stet.search.keywords import Keywords

DEPTH = 100
"""How many each search puts forward, at least."""
_WIDENED = 24  # the best so far bring their neighbours
_FOCUSED = 30
_SHORT = 600  # characters
_USUAL_SPREAD = 0.1  # of cosines, which a store of a few records cannot show by itself
_PRIOR_WEIGHT = 16
_NONE: tuple[Numbers, Scores] = (np.empty(0, np.intp), np.empty(0, np.float32))


class Search:
    """One question against the records that it may see. Each search runs over all of them, apart from the other."""

    def __init__(
        self, index: Index, allowed: Mask, question: Question, meaning: QueryVector | None, depth: int = DEPTH
    ) -> None:
        self.index, self.allowed, self.question, self.depth = index, allowed, question, depth
        self.keywords = Keywords(index, question.text)
        self.meaning = meaning if len(self.index.vectors) else None
        self.similarity = Similarity(self.index.vectors, self.meaning.vector) if self.meaning else None

    @cached_property
    def by_words(self) -> tuple[Numbers, Scores]:
        """Return the best records by BM25, and their scores."""
        return self.keywords.best(self.depth, self.allowed)

    @cached_property
    def by_meaning(self) -> tuple[Numbers, Scores]:
        """Return the nearest records by vector, and their cosines. There are none without vectors."""
        return self.similarity.nearest(self.depth, self.allowed) if self.similarity else _NONE

    @cached_property
    def best_bm25(self) -> float:
        """Return the highest BM25 score, which is never quite 0, so that it can be divided by."""
        return float(self.by_words[1].max(initial=1e-6))

    @cached_property
    def usual_cosine(self) -> tuple[float, float]:
        """Return the mean and the spread of this query's cosine to any record."""
        if not (self.similarity and self.meaning):
            return 0.0, 1.0
        sample, baseline = self.similarity.sample, self.meaning.baseline
        weight = len(sample) + _PRIOR_WEIGHT
        mean = (float(sample.sum()) + _PRIOR_WEIGHT * baseline) / weight
        deviations = sample - mean
        variance = float(deviations @ deviations) + _PRIOR_WEIGHT * (_USUAL_SPREAD * (1 - baseline)) ** 2
        return mean, (variance / weight) ** 0.5

    @property
    def is_foreign(self) -> bool:
        """Tell whether the embedder cannot read the question's language."""
        return bool(self.meaning and self.meaning.is_only_english and not self.question.is_english)

    @property
    def means(self) -> Literal["hybrid", "keyword"]:
        """Return "hybrid" if vectors can be used and otherwise "keyword", which chooses the fitted weights."""
        return "keyword" if self.similarity is None or self.is_foreign else "hybrid"

    def cosines(self, numbers: Numbers) -> Scores:
        """Return each record's cosine to the query, which is that of its best part."""
        return self.best_and_mean(numbers)[0]

    def best_and_mean(self, numbers: Numbers) -> tuple[Scores, Scores]:
        """Return the best and the mean cosine of each record's parts.

        One that has no vector yet counts as an ordinary one.
        """
        if self.similarity is None:
            nothing = np.zeros(len(numbers), np.float32)
            return nothing, nothing
        return self.similarity.best_and_mean(numbers, self.usual_cosine[0])

    def standard(self, cosines: Scores) -> Scores:
        """Return cosines in standard deviations above what is usual for this query."""
        mean, spread = self.usual_cosine
        return (cosines - np.float32(mean)) / np.float32(spread)

    def closeness(self, cosines: Scores) -> Scores:
        """Return cosines scaled from about 0 for unrelated texts to 1 for the same text, whatever the model."""
        baseline = self.meaning.baseline if self.meaning else 0.0
        return (cosines - np.float32(baseline)) / np.float32(1 - baseline)

    def looked_up(self) -> set[int]:
        """Return the best records that hold the question whole, if it is one identifier, such as `node-07`."""
        text = self.question.text.strip()
        if " " in text or not any(map(str.isdigit, text)) or not self.keywords.matches:
            return set()
        return set(self.by_words[0][self.keywords.counts(self.by_words[0])[0] > 0].tolist())

    def relevance(self, numbers: Numbers) -> Scores:
        """Return scores above 0 for the records that are plainly about the question, whatever else is stored."""
        held = self.keywords.counts(numbers) > 0
        share = held.mean(axis=0) if len(held) else np.zeros(len(numbers))
        if self.similarity is None or self.is_foreign:
            return np.asarray(share - 0.55, np.float32)
        for_missing_words = np.where(share < 1, 0.4, 0.0)
        return np.asarray(self.closeness(self.cosines(numbers)) + 0.35 * share**2 - for_missing_words, np.float32)

    def best_span(self, number: int, text: str) -> Span | None:
        """Return where in a long text the match is: at the query's rarest word that it holds, or else by meaning."""
        if len(text) <= _SHORT:
            return None
        closest = self.similarity.best_span(number) if self.similarity else None
        is_telling = self.keywords.scores[number] > 0 and (closest is None or self.keywords.share(number) > 0.5)
        return (is_telling and self.keywords.locate(text, number)) or closest

    def is_by_named(self, numbers: Numbers) -> Mask:
        """Return which of the records were said by a speaker whom the question names."""
        return among(self.index["speaker"][numbers], [name_hash(name) for name in self.question.speakers])

    def said_within(self, numbers: Numbers | slice) -> Mask:
        """Return which of the records were said in a period that the question names."""
        at = self.index["at"][numbers]
        within = np.zeros(len(at), bool)
        for period in self.question.periods:
            within |= (at >= to_ticks(period.start)) & (at < to_ticks(period.end))
        return within

    def tells_of(self, numbers: Numbers | slice) -> Mask:
        """Return which of the records name a time in the question's period, and not a far longer one."""
        first, last = self.index["about_from"][numbers], self.index["about_until"][numbers]
        tells = np.zeros(len(first), bool)
        for period in self.question.periods:
            start, end = to_ticks(period.start) // DAY, -(-to_ticks(period.end) // DAY)
            tells |= (first < end) & (last > start) & (last - first <= max(32, 2 * (end - start)))
        return tells

    def is_of_kind(self, numbers: Numbers | slice) -> Mask:
        """Return which of the records are statements of a kind that the question asks for."""
        is_asked = among(self.index["kind"][numbers], [KIND[kind] for kind in self.question.kinds])
        is_stated: Mask = self.index["form"][numbers] == FORM["statement"]
        return is_asked & is_stated

    def candidates(self) -> tuple[Numbers, Numbers]:
        """Return the records to rank, ascending, and those that lead by a rough score, best first."""
        index = self.index
        numbers = union(self.by_words[0], self.by_meaning[0], *self._focused())
        rough = self.keywords.scores[numbers] / self.best_bm25
        rough += self.standard(self.cosines(numbers)) * (0.05 if self.is_foreign else 0.25)
        if "assistant" not in self.question.wants:
            rough -= np.where(index["role"][numbers] == ROLE["user"], 0.0, 0.3)
        leaders = numbers[best(rough, _WIDENED)]
        before, after = index["previous"][leaders], index["next"][leaders]
        near = np.concatenate([before, after, index["previous"][before[before >= 0]], index["next"][after[after >= 0]]])
        near = near[near >= 0]
        return union(numbers, near[self.allowed[near]]), leaders

    def _focused(self) -> Iterator[Numbers]:
        """Yield the best records of the period and of the kind that the question names.

        They may share no word with it.
        """
        for by_words, crowded in self._focuses:
            yield by_words
            if self.similarity and crowded is not None:
                yield self.similarity.nearest(_FOCUSED, crowded)[0]

    @cached_property
    def _focuses(self) -> list[tuple[Numbers, Mask | None]]:
        """Return the best by words in the question's period and of its kind, each with its mask if that has more."""
        everything, masks = slice(None), []
        if self.question.periods:
            masks.append(self.allowed & (self.said_within(everything) | self.tells_of(everything)))
        if self.question.kinds:
            masks.append((masks[0] if masks else self.allowed) & self.is_of_kind(everything))
        focuses: list[tuple[Numbers, Mask | None]] = []
        for mask in masks:
            numbers = mask.nonzero()[0]
            by_words = numbers[best(self.keywords.scores[numbers], _FOCUSED)]
            focuses.append((by_words, mask if len(numbers) > _FOCUSED else None))
        return focuses
