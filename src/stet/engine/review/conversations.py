"""Listing conversations and reading one whole. The index's columns find them, and only those shown are read."""

from collections.abc import Iterable, Iterator
from datetime import datetime
from itertools import islice

import numpy as np

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot
from stet.engine.recall import recall
from stet.model.batching import batched
from stet.model.conversations import AGENTS, Conversation
from stet.model.queries import Filter
from stet.model.records import Record
from stet.model.results import Reading
from stet.model.times import from_ticks
from stet.search.indexing.arrays import Mask, Numbers
from stet.search.routine import is_routine
from stet.text.budget import clip
from stet.text.overlap import telling_terms

MOST_SEARCHED = 12
"""So many prompts are tried for one that is a real request."""
_READ_AT_ONCE = 4
_FEWEST_TERMS = 2
_FIRST_REQUEST = 60  # tokens


def listing(
    session: Session, *, since: datetime | None = None, until: datetime | None = None, limit: int = 20
) -> list[Conversation]:
    """Return the conversations that have a turn in the period, the latest first."""
    with session.read() as state:
        whole, in_period = dialogue(state), dialogue(state, Filter(since=since, until=until))
        threads = islice(latest_threads(state, in_period), limit)
        return [summary_of(state, turns_of(state, thread, whole)) for thread in threads]


def read(state: Snapshot, id: str) -> Reading | None:
    """Return the conversation with that id as its first turn and all that follow it, or None if there is none."""
    named = dialogue(state, Filter(source=id))
    for thread in latest_threads(state, named):
        numbers = turns_of(state, thread, named)
        first, *rest = state.select(numbers=numbers)
        if id == (first.conversation or first.source):
            return Reading(first, [first], [], rest, [], summary_of(state, numbers))
    return None


def dialogue(state: Snapshot, only: Filter | None = None) -> Mask:
    """Return the mask of the prompts and replies that can be seen here and belong to a conversation."""
    index, view = state.index, recall.view_of(state, only or Filter())
    return view.returnable & index.where(form="turn", role=("user", "assistant")) & index.threaded()


def latest_threads(state: Snapshot, turns: Mask) -> list[int]:
    """Return the threads that have any of these turns, the one with the latest turn first."""
    numbers = np.flatnonzero(turns)
    threads, never = state.index.threads_of(numbers), np.iinfo(np.int64).min
    latest = np.full(threads.max(initial=0) + 1, never)
    np.maximum.at(latest, threads, state.index.said_at[numbers])
    present = np.flatnonzero(latest > never)
    return list(present[np.argsort(latest[present], kind="stable")][::-1].tolist())


def turns_of(state: Snapshot, thread: int, turns: Mask) -> Numbers:
    """Return the numbers of those of these turns that are in a thread, in the order in which they were said."""
    return np.flatnonzero(turns & state.index.where(threads=[thread]))


def prompts_in(state: Snapshot, numbers: Numbers) -> Numbers:
    """Return those of these turns that are the user's."""
    return state.index.keep(numbers, role="user")


def records_of(state: Snapshot, numbers: Iterable[int]) -> Iterator[Record]:
    """Yield the records in the order given, reading a few at a time and only when they are wanted."""
    for batch in batched(map(int, numbers), _READ_AT_ONCE):
        found = state.fetch(batch)
        yield from (found[number] for number in batch if number in found)


def is_request(prompt: Record) -> bool:
    """Tell whether a prompt says what the work is, as "yes" and "commit and push" do not."""
    return len(telling_terms(prompt.text[:1000])) >= _FEWEST_TERMS and not is_routine(prompt.text)


def first_request(state: Snapshot, numbers: Numbers) -> Record | None:
    """Return the first real request among the opening prompts of a conversation's turns."""
    return next(filter(is_request, records_of(state, prompts_in(state, numbers)[:MOST_SEARCHED])), None)


def agent_of(turn: Record) -> str | None:
    """Return the agent that held a turn's conversation, if it is known."""
    return next((tag for tag in turn.tags if tag in AGENTS), None)


def noted(record: Record, name: str) -> str | None:
    """Return a text in a record's `meta`, where a program may have put any value."""
    value = record.meta.get(name)
    return value if isinstance(value, str) and value else None


def summary_of(state: Snapshot, numbers: Numbers) -> Conversation:
    """Return the summary of the conversation that has these turns."""
    first, last = records_of(state, numbers[[0, -1]])
    request = first_request(state, numbers) or first
    times = state.index.said_at[numbers]
    return Conversation(
        id=first.conversation or first.source or first.id,
        agent=agent_of(last),
        branch=noted(last, "branch"),
        worktree=noted(last, "worktree"),
        began_at=from_ticks(int(times.min())),
        ended_at=from_ticks(int(times.max())),
        first_request=clip(" ".join(request.text[:2000].split()), _FIRST_REQUEST),
        turns=len(numbers),
    )
