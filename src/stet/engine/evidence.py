"""The memories that plainly bear on a text. Recall gives the best that there is; this gives nothing in doubt."""

import math
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from stet.engine import recall
from stet.engine.precedence import Precedence
from stet.engine.transaction import Snapshot
from stet.model.queries import Filter
from stet.model.records import Record
from stet.model.results import Hit
from stet.rules import durable
from stet.search.arrays import Mask, Numbers, Scores, union
from stet.search.candidates import Search
from stet.search.segments import FORM, ROLE
from stet.text import remembered

_DEPTH, _MOST_TURNS = 12, 3
_ENOUGH = 0.33
"""Of `_strength`. It was chosen on the working set of benchmarks/hooks."""
_WORDS_WEIGHT = 0.3
_HANDICAP = 0.04
_REPLY_HANDICAP = 0.15  # a turn says more besides the point than a statement does, and a reply still more
_CHANCE = 0.04  # more is needed for each tenfold of records above a hundred, as one comes close by chance
_BEHIND = 0.15  # how far a memory may trail the best
_tells_something = remembered(1024)(durable.tells_something)


@dataclass(frozen=True, slots=True)
class Found:
    hit: Hit
    strength: float


class Evidence:
    def __init__(self, state: Snapshot) -> None:
        self._state, self._view = state, recall.view_of(state, Filter())
        self._order = Precedence(state, self._view)
        self._is_turn: Mask = state.index["form"] == FORM["turn"]

    def bearing_on(self, asked: recall.Asked, *, with_turns: bool = True) -> list[Found]:
        """Strongest first, each after the later word on it. A retired memory brings its successor in its place."""
        state, matchable = self._state, self._view.matchable
        search = Search(state.index, matchable, asked.question, asked.meaning_in(state), _DEPTH)
        strengths = self._strong(search, matchable & ~self._is_turn)
        if with_turns:
            strengths |= self._telling(self._strong(search, matchable & self._is_turn), strengths)
        least = max(strengths.values(), default=0) - _BEHIND
        return [
            Found(hit, strength)
            for number, strength in sorted(strengths.items(), key=lambda pair: -pair[1])
            for hit in (self._placed(number, search) if strength >= least else ())
        ]

    def naming(self, names: Sequence[str]) -> list[Found]:
        """The statements that hold one of these names to the letter, newest first."""
        index, found = self._state.index, []
        stated = self._view.holds & (index["form"] == FORM["statement"])
        for name in names:
            holders = [matches.numbers[stated[matches.numbers]] for matches in index.find(index.terms(name))]
            self._order.load(numbers := min(holders, key=len)[::-1][:_DEPTH].tolist() if holders else [])
            spelling = re.compile(rf"(?<![\w.-]){re.escape(name)}(?![\w-]|\.\w)", re.IGNORECASE)
            named = (n for n in numbers if (record := self._order.record(n)) and spelling.search(record.text))
            found += [Found(hit, 1.0) for number in named for hit in self._placed(number)]
        return found

    def _strong(self, search: Search, allowed: Mask) -> dict[int, float]:
        if not (count := np.count_nonzero(allowed)):
            return {}
        nearest = [search.similarity.nearest(_DEPTH, allowed)[0]] if search.similarity else []
        numbers = union(search.keywords.best(_DEPTH, allowed)[0], *nearest)
        is_reply = self._state.index["role"][numbers] != ROLE["user"]
        strengths = _strength(search, numbers) - self._is_turn[numbers] * np.where(is_reply, _REPLY_HANDICAP, _HANDICAP)
        is_strong = strengths >= _ENOUGH + _CHANCE * max(math.log10(count) - 2, 0)
        self._order.load(numbers[is_strong].tolist())
        return dict(zip(numbers[is_strong].tolist(), strengths[is_strong].tolist(), strict=True))

    def _telling(self, turns: dict[int, float], statements: dict[int, float]) -> dict[int, float]:
        """Reading a turn is slow, so only the strongest are read."""
        stated = [record.text for number in statements if (record := self._order.record(number))]
        least = max(statements.values(), default=0) - _BEHIND
        strongest = sorted((number for number in turns if turns[number] >= least), key=lambda number: -turns[number])
        telling = (number for number in strongest if _tells(self._order.record(number), stated))
        return {number: turns[number] for number in islice(telling, _MOST_TURNS)}

    def _placed(self, number: int, search: Search | None = None) -> list[Hit]:
        records = filter(None, map(self._order.record, self._order.place(number)))
        hits = [self._order.hit(r.number, span=search and search.best_span(r.number, r.text)) for r in records]
        stated = [hit.text for hit in hits if hit.form == "statement"]
        return [hit for hit in hits if hit.status == "current" and (hit.form != "turn" or not _holds(hit, stated))]


def _strength(search: Search, numbers: Numbers) -> Scores:
    """Closeness of meaning, and the share of the words, rare ones weighing more. Either may be all that is known."""
    held = search.keywords.counts(numbers) > 0
    # In a small store a word that is there at all is common, and would count for nothing.
    share = np.maximum(search.keywords.weights @ held, 0.75 * held.sum(axis=0) / max(len(held), 1))
    by_words = 0.6 * share + 0.1 * np.minimum(held.sum(axis=0), 3)
    if search.similarity is None or search.is_foreign:
        return np.asarray(by_words, np.float32)
    both = search.closeness(search.cosines(numbers)) + _WORDS_WEIGHT * share
    return np.asarray(np.where(search.index.vectors.row_count.array[numbers] > 0, both, by_words), np.float32)


def _tells(turn: Record | None, stated: Iterable[str]) -> bool:
    """An earlier question, request or edit is no evidence, and nor is the turn that a statement was drawn from."""
    if turn is None or _holds(turn, stated) or (turn.role, turn.kind) == ("tool", "event"):
        return False
    return turn.role != "user" or _tells_something(turn.text)


def _holds(turn: Record, stated: Iterable[str]) -> bool:
    return any(text in turn.text for text in stated)
