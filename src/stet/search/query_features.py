"""What the ranker is told of each candidate: its own match, its surroundings', and what sort of thing it is.

A signal is named "group: signal". A record that stands alone is its own window and its own conversation.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stet.model.embedding import Matrix
from stet.model.times import to_ticks
from stet.search.candidates import Search
from stet.search.indexing.arrays import Numbers, Scores, distinct
from stet.search.indexing.record_features import DAY, Wording
from stet.search.indexing.segments import FORM, KIND, ROLE
from stet.search.indexing.vectors import Similarity
from stet.search.keywords import K1, B

Signal = tuple[str, Any]
_OWN = 2  # the row of the candidates themselves, in a window of five
_FEEDBACK = 3
_PARTS = np.log([1, *range(1, 9)])


class Signals:
    """The ranker's features for the candidates of one search."""

    def __init__(self, search: Search) -> None:
        self.search, self._index = search, search.index
        self.numbers, self.leaders = search.candidates()
        self._window = self._neighbourhood()
        self._present = self._window >= 0
        self._members, self._places = distinct(np.where(self._present, self._window, self.numbers))
        self._threads = self._index["thread"][self.numbers]
        self._alone = self._threads == 0
        self._is_turn = self._index["form"][self.numbers] == FORM["turn"]
        self._is_reply = self._is_turn & (self._index["role"][self.numbers] != ROLE["user"])
        self._distinct_threads, self._thread_places = distinct(self._threads)
        self._idf = search.keywords.weights

    def table(self) -> tuple[tuple[str, ...], Matrix]:
        """Return the signals' names, and a row of values for each."""
        if not len(self.numbers):
            return (), np.empty((0, 0), np.float32)
        signals = [*self._words(), *self._meaning(), *self._sort(), *self._time(), *self._asking()]
        table = np.empty((len(signals), len(self.numbers)), np.float32)
        for row, (_, values) in enumerate(signals):
            table[row] = values
        return next(zip(*signals, strict=True)), table

    def _neighbourhood(self) -> Numbers:
        """Return each candidate with the two records on each side of it in its thread, or -1 where there is none."""
        window = np.empty((5, len(self.numbers)), np.intp)
        window[_OWN] = self.numbers
        for row, nearer, step in ((1, 2, "previous"), (0, 1, "previous"), (3, 2, "next"), (4, 3, "next")):
            window[row] = np.where(window[nearer] >= 0, self._index[step][window[nearer]], -1)
        return window

    def _words(self) -> Iterator[Signal]:
        """Yield the signals of how the query's words match a candidate, its neighbours and its conversation."""
        search, keywords = self.search, self.search.keywords
        scores = keywords.scores[self._window] * self._present / search.best_bm25
        counts = keywords.counts(self._members).take(self._places, axis=1) * self._present
        lengths = self._index["length"][self._window] * self._present
        held = counts > 0
        own = self._idf @ held[:, _OWN]
        yield "words: bm25", scores[_OWN]
        yield "words: bm25, for a foreign question", 0 if search.question.is_english else 3 * scores[_OWN]
        yield "words: rank", _rank(scores[_OWN])
        yield "words: share of the query", own
        yield "words: share of its words", held[:, _OWN].sum(axis=0) / max(len(held), 1)
        yield "words: new to the conversation", self._idf @ (held[:, _OWN] & ~held[:, 1] & ~held[:, 0])
        yield "question: best share", own.max()
        for name, row in (("two before", 0), ("before", 1), ("after", 3), ("two after", 4)):
            yield f"neighbours: bm25 {name}", scores[row]
        for name, rows in (("pair", slice(1, 3)), ("window", slice(None))):
            joined, size = counts[:, rows].sum(axis=1), self._present[rows].sum(axis=0)
            damping = K1 * (1 - B + B * lengths[rows].sum(axis=0) / (size * keywords.average_length))
            bm25 = _of_best(self._idf @ (joined / (joined + damping)))
            yield f"neighbours: bm25 of the {name}", bm25
            yield f"neighbours: share in the {name}", self._idf @ (joined > 0)
        threads, places = self._distinct_threads, self._thread_places
        whole, share = (values[threads] for values in keywords.by_thread)
        of_conversations = _of_best(np.where(threads > 0, whole, 0))
        yield "conversation: bm25", np.where(self._alone, scores[_OWN], of_conversations[places])
        yield "conversation: share", np.where(self._alone, own, share[places])
        yield "conversation: best window", self._best_in_thread(bm25)
        yield "speaker: bm25 behind the role's best", self._behind_in_role(scores[_OWN])

    def _meaning(self) -> Iterator[Signal]:
        """Yield the signals of how close in meaning a candidate, its neighbours and its conversation are."""
        search, vectors = self.search, self._index.vectors
        cosines, means = search.best_and_mean(self._members)
        cosines, means = cosines[self._places], means[self._places[_OWN]]
        standard = _standard(search, cosines) * self._present
        close, own = search.closeness(cosines[_OWN]), standard[_OWN]
        is_asked = self._present[1] & (self._index["wording"][self._window[1]] & Wording.ASKS.value > 0)
        yield "meaning: cosine", own
        yield "meaning: mean of its parts", _standard(search, means)
        parts = _PARTS.take(vectors.row_count.array[self.numbers], mode="clip") if search.similarity else 0
        yield "meaning: parts", parts
        yield "meaning: closeness", close
        yield "meaning: behind the best", close - close.max()
        yield "meaning: rank", _rank(own) if search.similarity else 0
        yield "question: best closeness", close.max()
        for name, row in (("two before", 0), ("before", 1), ("after", 3), ("two after", 4)):
            yield f"neighbours: cosine {name}", standard[row]
        yield "neighbours: cosine of a question before", np.where(is_asked, standard[1], 0)
        yield "neighbours: follows a question", is_asked
        yield "neighbours: mean cosine", standard.sum(axis=0) / self._present.sum(axis=0)
        yield "conversation: best cosine", self._best_in_thread(own) - own.max()
        odds = np.exp(own - own.max())
        mass = np.where(self._alone, odds, np.bincount(self._thread_places, odds)[self._thread_places])
        yield "conversation: share of the cosines", np.sqrt(mass / odds.sum())
        yield "speaker: cosine behind the role's best", self._behind_in_role(own)
        by_user = np.where(self._is_reply, -3, own)
        yield "conversation: the user's best cosine", self._best_in_thread(by_user) - by_user.max()
        yield "question: the assistant's lead", min(own.max() - by_user.max(), 3)
        leading = Similarity(vectors, vectors.centre(self.leaders[:_FEEDBACK])) if search.similarity else None
        echo = leading.of(self.numbers) if leading else np.zeros(1, np.float32)
        echo = echo - echo.sum() / len(echo)
        yield "feedback: like the leaders", echo / ((echo @ echo / len(echo)) ** 0.5 + 1e-3)

    def _sort(self) -> Iterator[Signal]:
        """Yield the signals of what sort of record a candidate is: its speaker, its place and its wording."""
        index, numbers, wants = self._index, self.numbers, self.search.question.wants
        is_named, is_reply, in_talk = self.search.is_by_named(numbers), self._is_reply, self._is_turn & ~self._alone
        yield "speaker: named", is_named
        yield "speaker: another is named", ~is_named & (index["speaker"][numbers] > 0) & is_named.any()
        yield "speaker: the assistant", is_reply & ("assistant" not in wants)
        yield "speaker: the assistant, as asked", is_reply & ("assistant" in wants)
        yield "conversation: opens it", in_talk & ~self._present[1]
        yield "conversation: near its start", in_talk & ~self._present[0]
        yield "conversation: closes it", in_talk & ~self._present[3]
        yield "conversation: stands alone", self._alone
        wording = np.unpackbits(index["wording"][numbers][None], axis=0, bitorder="little")
        flags = dict(zip(_FLAGS, wording, strict=True))
        yield "wording: a number, as asked", flags["number"] if "amount" in wants else 0
        yield "wording: a time, as asked", flags["time"] if "when" in wants else 0
        yield "wording: a change, as asked", flags["change"] if "latest" in wants else 0
        # A turn may be mere talk. A statement or a note was written to be kept, however it is worded.
        yield "wording: a turn", self._is_turn
        yield from ((f"wording: {name}", values * self._is_turn) for name, values in flags.items())
        yield "wording: length", (np.log1p(np.minimum(index["length"][numbers], 60)) - 3) * self._is_turn
        for kind in ("constraint", "preference"):
            yield f"wording: a {kind}", (index["kind"][numbers] == KIND[kind]) & self._is_turn & ~self._is_reply
        yield "wording: importance", (index["importance"][numbers] / 64 - 2) * self._is_turn
        for name in ("names", "deeds", "belongings", "revises"):
            yield f"wording: {name}", np.minimum(index[name][numbers], 2) * self._is_turn

    def _time(self) -> Iterator[Signal]:
        """Yield the signals of when a candidate was said, and of which time it tells."""
        search, numbers = self.search, self.numbers
        at, periods = self._index["at"][numbers], search.question.periods
        lateness = (at.argsort(kind="stable").argsort() + 0.5) / len(at) - 0.5
        yield "time: late", lateness
        yield "time: late, as asked", lateness if "latest" in search.question.wants else 0
        yield "time: said in the period", search.said_within(numbers) if periods else 0
        yield "time: tells of the period", search.tells_of(numbers) if periods else 0
        days = (at - to_ticks(periods[0].end)) / DAY if periods else np.zeros(1)
        is_retold = (days >= 0) & self._is_turn & bool(periods) & (not search.question.is_broad)
        yield "time: told soon after", is_retold / (1 + np.abs(days) / 7)

    def _asking(self) -> Iterator[Signal]:
        """Yield the signals of the question itself, which are the same for every candidate."""
        search, question = self.search, self.search.question
        yield "question: no vectors", search.similarity is None
        yield "question: foreign to the embedder", search.is_foreign
        yield "question: length", np.log1p(min(len(search.keywords.idf), 30))
        for want in ("assistant", "when", "advice", "several", "latest", "amount", "verdict"):
            yield f"question: wants {want}", want in question.wants

    def _behind_in_role(self, values: NDArray[Any]) -> NDArray[Any]:
        """Return how far each value is below the best in its role.

        An assistant's long turns match more than a person's.
        """
        bests = [values.max(where=is_in, initial=-3) for is_in in (self._is_reply, ~self._is_reply)]
        behind: NDArray[Any] = values - np.where(self._is_reply, *bests)
        return behind

    def _best_in_thread(self, values: NDArray[Any]) -> NDArray[Any]:
        """Return, for each candidate, the highest value among the candidates of its conversation."""
        places, highest = self._thread_places, np.full(len(self._distinct_threads), -np.inf, values.dtype)
        np.maximum.at(highest, places, values)
        return np.where(self._alone, values, highest[places])


_FLAGS = [str(flag.name).lower().replace("_", " ") for flag in Wording]


def _standard(search: Search, cosines: Scores) -> Scores:
    """Return cosines in standard deviations, within bounds."""
    return np.minimum(np.maximum(search.standard(cosines), -3), 8)  # `clip` takes several times as long


def _of_best(scores: NDArray[Any]) -> NDArray[Any]:
    """Return each score as a share of the highest."""
    share: NDArray[Any] = scores / max(float(scores.max()), 1e-9)
    return share


def _rank(scores: NDArray[Any]) -> NDArray[Any]:
    """Return, for each score, the log of how many are as high or higher."""
    order = scores.argsort()
    ascending, ranks = scores.take(order), np.empty(len(scores))
    ranks[order] = np.log(len(scores) - ascending.searchsorted(ascending))
    return ranks
