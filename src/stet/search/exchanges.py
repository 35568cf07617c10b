"""Exchanges: a prompt, and all that the assistant says until the next one.

The last of the assistant's turns is the final reply. Those before it ("Let me check…") are narration. All of this is
read from the order of a conversation's turns, so it holds for any store, however the turns came.
"""

from dataclasses import dataclass

import numpy as np

from stet.search.indexing.arrays import Mask, Numbers, Scores
from stet.search.indexing.index import Index
from stet.search.indexing.segments import FORM, ROLE


@dataclass(frozen=True, slots=True)
class Exchanges:
    """The exchanges that have a reply, numbered from 0. Each array has one more row, for all other records."""

    of_record: Numbers
    """By record number, its exchange."""
    prompt: Numbers
    """The record number of the last prompt before the reply, or -1."""
    reply: Numbers
    length: Scores
    """Terms in all of its turns."""
    is_narrated: Mask
    """Its conversation has narration, as an agent's has and a plain chat's has not."""
    narration: Mask
    """By record number."""

    def __len__(self) -> int:
        return len(self.reply) - 1

    def prompt_of(self, number: int) -> int | None:
        """Return the prompt that a final reply answered, and None for any other record."""
        exchange = self.of_record[number]
        return int(self.prompt[exchange]) if self.reply[exchange] == number and self.prompt[exchange] >= 0 else None


def exchanges_in(index: Index) -> Exchanges:
    """Return the index's exchanges, which are worked out once after each change."""
    if "exchanges" not in index.cache:
        index.cache["exchanges"] = _group(index)
    found: Exchanges = index.cache["exchanges"]
    return found


def _group(index: Index) -> Exchanges:
    """Return the exchanges, worked out from each turn's role and its neighbours in its thread."""
    is_turn = index["form"] == FORM["turn"]
    by_user = is_turn & (index["role"] == ROLE["user"])
    replies = np.flatnonzero(is_turn & (index["role"] == ROLE["assistant"]))
    if not len(replies):
        of_record, nobody = np.zeros(len(index), np.intp), np.full(1, -1, np.intp)
        return Exchanges(of_record, nobody, nobody, np.zeros(1, np.float32), np.zeros(1, bool), np.zeros_like(is_turn))
    last = _last_of_exchange(index["next"], by_user)

    has_reply = np.zeros(len(index), bool)
    has_reply[last[replies]] = True
    count = np.count_nonzero(has_reply)
    of_record = np.where(has_reply, has_reply.cumsum() - 1, count)[last]

    prompt, reply = np.full((2, count + 1), -1, np.intp)
    np.maximum.at(reply, of_record[replies], replies)
    np.maximum.at(prompt, of_record[by_user], np.flatnonzero(by_user))
    prompt[count] = -1

    narration = np.zeros(len(index), bool)
    narration[replies] = reply[of_record[replies]] != replies
    narrated_threads = np.zeros(len(index.thread_length) + 1, bool)
    narrated_threads[index["thread"][narration]] = True
    is_narrated = np.append(narrated_threads[index["thread"][reply[:count]]], False)
    length = np.bincount(of_record, index["length"], count + 1).astype(np.float32)
    return Exchanges(of_record, prompt, reply, length, is_narrated, narration)


def _last_of_exchange(following: Numbers, by_user: Mask) -> Numbers:
    """Return, for each record, the last one of its exchange. Each pass doubles how far the pointers reach."""
    goes_on = (following >= 0) & (by_user | ~by_user[following])
    last = np.where(goes_on, following, np.arange(len(following)))
    further = last[last]
    while not np.array_equal(further, last):
        last, further = further, further[further]
    return last
