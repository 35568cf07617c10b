"""The part of a search that needs no vector, done on another core while the query is being embedded."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache

from stet.engine.follower import Follower
from stet.search.candidates import Search
from stet.search.index import Index

WORTHWHILE = 2000
"""Records. With fewer, handing the work over takes as long as doing it."""


@contextmanager
def meanwhile(follower: Follower, make: Callable[[Index], Search]) -> Iterator[list[Search]]:
    """Gives a list that holds the search once the block is left, unless the thread or the index was busy."""
    searches: list[Search] = []
    work: Future[None] | None = None

    def prepare() -> None:
        if follower.lock.acquire(blocking=False):  # the caller may hold it, and is going to wait for this
            try:
                searches.append(make(follower.index).prepared())
            finally:
                follower.lock.release()

    with suppress(RuntimeError):  # no thread can be had, as when the interpreter is shutting down
        work = _thread(os.getpid()).submit(prepare)
    try:
        yield searches
    finally:
        if work and not work.cancel():
            work.result()


@cache
def _thread(process: int) -> ThreadPoolExecutor:
    """One a process, since a fork takes no thread with it. It sleeps when idle."""
    return ThreadPoolExecutor(1, "stet-words")
