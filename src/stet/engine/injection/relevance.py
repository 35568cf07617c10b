"""Choosing the memories that are plainly relevant to a prompt.

Recall gives the best there is; this gives none in doubt.
"""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise

import numpy as np

from stet.engine.core.transaction import Snapshot
from stet.engine.recall import exchanges, recall
from stet.engine.recall.correction_order import CorrectionOrder
from stet.engine.review.conversations import agent_of
from stet.language.typed import typed_sentences
from stet.model.queries import Filter
from stet.model.records import Record
from stet.model.results import Hit
from stet.search import reply_gate
from stet.search.candidates import DEPTH, Search
from stet.search.exchanges import exchanges_in
from stet.search.indexing.arrays import Mask, Numbers, Scores, union
from stet.search.routine import is_routine
from stet.text.overlap import telling_terms

_DEPTH, _MOST_TURNS = 12, 3
_ENOUGH = 0.33
"""Of `_strength`. It was chosen on model-written prompts."""
_WORDS_WEIGHT = 0.3
_REMARK_HANDICAP = 0.04  # a turn says more besides the point than a statement does
_FIX_HANDICAP = 0.15
_PROMPT_HANDICAP, _LONGEST_REMARK = 0.25, 200  # of strength; characters
_CHANCE = 0.04  # more is needed for each tenfold of records above a hundred, as one comes close by chance
_BEHIND = 0.15  # how far a memory may trail the best
_MUCH_TALK, _SHOP_TALK, _FEW_TURNS_IN_ALL = 0.12, 2.0, 150
_UNASKED = 0.1  # more of a match is put down to chance if the prompt is no question
_LENGTH, _SHORT_PROMPT = 0.07, 6  # for each doubling of a prompt's words
_COMMON_NAME, _FEW_TURNS = 0.005, 5  # a name in more than this share of the turns, and this many, is the project's own
_SAME_WORDS = 0.5  # of the terms of two texts
_LONGEST_CHORE, _ROUNDS_READ = 1000, 6  # characters; prompts
_REPLY_STRENGTH = 0.55
"""A reply that passes the gate stands after a statement that is stronger than this, and before a weaker one."""


@dataclass(frozen=True, slots=True)
class Found:
    """A relevant memory, with how strongly it matches."""

    hit: Hit
    strength: float


class Evidence:
    """Finds the memories to inject for a prompt or an action, in one snapshot."""

    def __init__(self, state: Snapshot) -> None:
        self._state, self._view = state, recall.view_of(state, Filter())
        self._order = CorrectionOrder(state, self._view)
        self._is_turn = state.index.where(form="turn")
        self._is_noticed = np.zeros(len(state.index), bool)
        self._is_noticed[state.index.labelled("provenance", "noticed")] = True

    def bearing_on(
        self, asked: recall.Asked, *, with_turns: bool = True, but_for: str | None = None, tokens: int = 260
    ) -> list[Found]:
        """Return what plainly bears on a prompt, strongest first. A retired memory brings its successor in its place.

        A chore that has been set before gets only what is confirmed, since the rest is about its earlier rounds.

        Args:
            asked: The prompt.
            with_turns: Whether what was merely said may be told, besides statements and notes.
            but_for: The conversation in hand, whose turns the reader has already.
            tokens: About how much room there is for passages of replies.
        """
        state, in_hand = self._state, self._turns_in(but_for)
        allowed = self._view.matchable & ~in_hand
        search = asked.search(state, allowed, DEPTH)
        strengths = self._strong(search, allowed & ~self._is_turn & ~self._is_noticed)
        is_chore = with_turns and self._is_chore(search)
        with_turns = with_turns and not is_chore
        noticed = {} if is_chore else self._strong(search, allowed & self._is_noticed, in_passing=True)
        strengths |= {number: value for number, value in noticed.items() if not self._is_from(but_for, number)}
        if with_turns:
            strengths |= self._said(search, strengths)
        least = max(strengths.values(), default=0) - _BEHIND
        found = [
            Found(hit, strength)
            for number, strength in sorted(strengths.items(), key=lambda pair: -pair[1])
            if strength >= least
            for hit in self._placed(number, search)
        ]
        if with_turns and not is_routine(asked.question.text):  # "can you push?" asks nothing of an old reply
            found += [Found(hit, _REPLY_STRENGTH) for hit in self._replies(search, in_hand, tokens)]
        if with_turns and not found and is_question(asked.question.text):
            found = self._remark_that_answers(search)
        return sorted(found, key=lambda one: -one.strength)

    def naming(self, names: Sequence[str]) -> list[Found]:
        """Return the statements that hold one of these names to the letter, newest first.

        A noticed statement counts only for a name that is seldom spoken, since people mention the others in passing.
        """
        index, found = self._state.index, []
        stated = self._view.holds & index.where(form="statement")
        most_turns = max(_COMMON_NAME * np.count_nonzero(self._is_turn), _FEW_TURNS)
        for name in names:
            holders = min((matches.numbers for matches in index.find(index.terms(name))), key=len, default=None)
            if holders is None:
                continue
            is_common = np.count_nonzero(self._is_turn[holders]) > most_turns
            wanted = stated[holders] & ~self._is_noticed[holders] if is_common else stated[holders]
            numbers = holders[wanted][::-1][:_DEPTH].tolist()
            self._order.load(numbers)
            spelling = re.compile(rf"(?<![\w.-]){re.escape(name)}(?![\w-]|\.\w)", re.IGNORECASE)
            named = [record for record in map(self._order.record, numbers) if record and spelling.search(record.text)]
            found += [Found(hit, 1.0) for record in named for hit in self._placed(record.number)]
        return found

    def is_under_way(self, conversation: str | None) -> bool:
        """Tell whether a conversation has had a reply, so that its next prompt may be about that."""
        return bool(self._answered(self._turns_in(conversation)).any())

    def _answered(self, turns: Mask) -> Mask:
        """Return those of the turns whose exchange has a reply. The prompt in hand may be stored already."""
        known = exchanges_in(self._state.index)
        answered: Mask = turns & (known.of_record < len(known))
        return answered

    def _turns_in(self, conversation: str | None) -> Mask:
        """Return which records are turns of the conversation, or of the notes on its tools."""
        turns = np.zeros(len(self._is_turn), bool)
        if not conversation:
            return turns
        for name in (conversation, f"{conversation} tools"):
            if thread := self._state.known_thread(f"conversation {name}"):
                turns |= self._state.index.where(threads=[thread.number])
        return turns & self._is_turn & self._view.exists

    def _is_chore(self, search: Search) -> bool:
        """Tell whether the prompt sets an agent the same work as before.

        A question does if it led to work then, or if its answer changes from one time to the next.
        """
        rounds = self._earlier_rounds(search)
        if not is_question(search.question.text):
            return bool(rounds)
        has_changed = any(not _says_the_same(one.text, other.text) for (_, one), (_, other) in pairwise(rounds))
        return has_changed or any(self._led_to_work(prompt, reply) for prompt, reply in rounds)

    def _earlier_rounds(self, search: Search) -> list[tuple[Record, Record]]:
        """Return the prompts to an agent that are much the same as this one, each with its final reply."""
        index, known = self._state.index, exchanges_in(self._state.index)
        prompts = self._answered(search.allowed & self._is_turn & index.where(role="user"))
        numbers = search.keywords.best(_ROUNDS_READ, prompts)[0].tolist()
        self._order.load(numbers)
        rounds = []
        for prompt in filter(None, map(self._order.record, numbers)):
            is_short = len(prompt.text) <= _LONGEST_CHORE
            if is_short and agent_of(prompt) and _says_the_same(prompt.text, search.question.text):
                number = int(known.reply[known.of_record[prompt.number]])
                self._order.load([number])
                rounds += [(prompt, reply)] if (reply := self._order.record(number)) else []
        return rounds

    def _led_to_work(self, prompt: Record, reply: Record) -> bool:
        """Tell whether an edit or a failing command was noted between a prompt and its final reply."""
        index = self._state.index
        noted = self._turns_in(prompt.conversation) & index.where(role="tool")
        return bool((noted & index.said_after(prompt.number) & index.said_before(reply.number)).any())

    def _is_from(self, conversation: str | None, number: int) -> bool:
        """Tell whether a record was said in that conversation."""
        record = self._order.record(number)
        return bool(conversation and record and record.conversation == conversation)

    def _replies(self, search: Search, in_hand: Mask, tokens: int) -> list[Hit]:
        """Return the final replies that answer, cut to their passages that are likeliest to and that still hold."""
        ranked = exchanges.ranked_replies(search, search.allowed & self._view.holds, self._order)
        answered_in_hand = self._answered(in_hand)
        if ranked is None or not reply_gate.plainly_answers(search, ranked, answered_in_hand, self._state.now):
            return []
        hits = []
        for number, spans in ranked.without_stragglers().within(tokens).items():
            record = self._order.record(number)
            passages = reply_gate.lasting_parts(record.text, spans) if record else ()
            if passages:
                hits.append(self._order.hit(number, span=passages[0], passages=passages))
            elif not hits:
                return []  # what matches best is a report of another task, so the prompt is about the task in hand
        return exchanges.with_prompts(self._state, self._view, self._order, hits)

    def _said(self, search: Search, stated: Collection[int]) -> dict[int, float]:
        """Return the strength of what a user remarked in a plain chat, and of how a failing command was mended.

        What lasts of the prompts to an agent is noticed, and the rest are requests.
        """
        index, all_exchanges = self._state.index, exchanges_in(self._state.index)
        turns = search.allowed & self._is_turn
        remarks = turns & index.where(role="user") & ~all_exchanges.is_narrated[all_exchanges.of_record]
        fixes = turns & index.where(role="tool", kind="pattern")
        strengths = self._strong(search, remarks, _REMARK_HANDICAP)
        strengths |= self._only_fix(search, fixes)
        statements = [record.text for record in map(self._order.record, stated) if record]
        strongest = sorted(strengths, key=lambda number: -strengths[number])
        telling = (number for number in strongest if _tells(self._order.record(number), statements))
        return {number: strengths[number] for number in islice(telling, _MOST_TURNS)}

    def _only_fix(self, search: Search, fixes: Mask) -> dict[int, float]:
        """Return the strength of how a command was mended, unless it is mended anew each time, as a linter is."""
        strengths = self._strong(search, fixes, _FIX_HANDICAP, in_passing=True)
        ways = {record.text for record in map(self._order.record, strengths) if record}
        return strengths if len(ways) == 1 else {}

    def _remark_that_answers(self, search: Search) -> list[Found]:
        """Return the short prompt that plainly answers a question, if there is one. Not all that lasts is noticed."""
        if len(search.keywords.matches) < 2:  # "what do you recommend?" is about the work in hand
            return []
        prompts = search.allowed & self._is_turn & self._state.index.where(role="user")
        strengths = self._strong(search, prompts, _PROMPT_HANDICAP, in_passing=True)
        for number in sorted(strengths, key=lambda number: -strengths[number]):
            turn = self._order.record(number)
            if turn and _is_short_remark(turn) and not self._state.reader.links([number], "derives"):
                return [Found(hit, strengths[number]) for hit in self._placed(number, search)]
        return []

    def _strong(
        self, search: Search, allowed: Mask, handicap: float = 0, *, in_passing: bool = False
    ) -> dict[int, float]:
        """Return the strength of each allowed record that has enough."""
        count = np.count_nonzero(allowed)
        if not count:
            return {}
        nearest = [search.similarity.nearest(_DEPTH, allowed)[0]] if search.similarity else []
        numbers = union(search.keywords.best(_DEPTH, allowed)[0], *nearest)
        strengths = _strength(search, numbers, in_passing) - handicap
        is_strong = strengths >= _ENOUGH + _CHANCE * max(math.log10(count) - 2, 0)
        self._order.load(numbers[is_strong].tolist())
        return dict(zip(numbers[is_strong].tolist(), strengths[is_strong].tolist(), strict=True))

    def _placed(self, number: int, search: Search | None = None) -> list[Hit]:
        """Return the record, after what corrects it, without those that no longer hold."""
        records = filter(None, map(self._order.record, self._order.rank(number)))
        hits = [self._order.hit(r.number, span=search and search.best_span(r.number, r.text)) for r in records]
        stated = [hit.text for hit in hits if hit.form == "statement"]
        return [hit for hit in hits if hit.status == "current" and (hit.form != "turn" or not _holds(hit, stated))]


def is_question(turn: str) -> bool:
    """Tell whether a turn ends in a question mark."""
    return turn.rstrip().endswith(("?", "？"))


def _strength(search: Search, numbers: Numbers, in_passing: bool) -> Scores:
    """Return closeness of meaning plus the share of the words, rare ones weighing more. Either may be unknown."""
    held = search.keywords.counts(numbers) > 0
    # In a small store a word that is there at all is common, and would count for nothing.
    share = np.maximum(search.keywords.weights @ held, 0.75 * held.sum(axis=0) / max(len(held), 1))
    strength = 0.6 * share + 0.1 * np.minimum(held.sum(axis=0), 3)
    if search.means == "hybrid":
        of_best_part, of_whole = search.best_and_mean(numbers)
        both = search.closeness(of_whole if in_passing else of_best_part) + _WORDS_WEIGHT * share
        strength = np.where(search.index.vectors.has_vector(numbers), both, strength)
    return np.asarray(strength - _by_chance(search, share) if in_passing else strength, np.float32)


def _by_chance(search: Search, share: Scores) -> Scores:
    """Return how much of the strength of words said in passing is put down to chance.

    A long prompt shares some words with anything. And all the talk in one project is close in meaning, so that much is
    taken off where there is much talk, in as far as shared words do not bear the match out.
    """
    turns = np.count_nonzero(search.index.where(form="turn"))
    usual = search.closeness(np.array([search.usual_cosine[0]], np.float32))[0] if search.means == "hybrid" else 0
    shop_talk = _MUCH_TALK + _SHOP_TALK * max(usual, 0) * (1 - share)
    shop_talk += 0 if is_question(search.question.text) else _UNASKED
    length = _LENGTH * math.log2(max(len(search.keywords.terms) / _SHORT_PROMPT, 1))
    return np.asarray(shop_talk * turns / (turns + _FEW_TURNS_IN_ALL) + length, np.float32)


def _tells(turn: Record | None, stated: Collection[str]) -> bool:
    """Return whether a turn is evidence, as a question, a request and the source of a statement are not."""
    if turn is None or _holds(turn, stated):
        return False
    if turn.role == "tool":
        return True
    return agent_of(turn) is None and any(map(reply_gate.is_remark, typed_sentences(turn.text)))


def _says_the_same(one: str, other: str) -> bool:
    """Tell whether two texts have most of their terms in common."""
    first, second = telling_terms(one), telling_terms(other)
    return len(first & second) > _SAME_WORDS * len(first | second)


def _is_short_remark(turn: Record) -> bool:
    """Tell whether a prompt is short, and asks for nothing."""
    typed = typed_sentences(turn.text) if len(turn.text) <= _LONGEST_REMARK else []
    return bool(typed) and all(map(reply_gate.is_remark, typed))


def _holds(turn: Record, stated: Collection[str]) -> bool:
    """Tell whether a turn contains any of these statements word for word."""
    return any(text in turn.text for text in stated)
