"""Running the work that needs no vector on another core, while a text is being embedded."""

import os
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from functools import cache
from typing import TypeVar

from stet.engine.core.session import Session
from stet.search.indexing.index import Index

Result = TypeVar("Result")
WORTHWHILE = 500
"""Records. With fewer, handing the work over takes as long as doing it."""


@contextmanager
def run_while_embedding(session: Session, work: Callable[[Index], Result]) -> Iterator[list[Result]]:
    """Run `work` on a second thread during the block, and yield a list that holds its result afterwards.

    The list stays empty if the thread or the index is busy.
    """
    index_cache = session.backend.index_cache(session.tenant)
    results: list[Result] = []
    job: Future[None] | None = None

    def run() -> None:
        if index_cache.lock.acquire(blocking=False):  # the caller may hold it, and is going to wait for this
            try:
                results.append(work(index_cache.index))
            finally:
                index_cache.lock.release()

    if len(index_cache.index) >= WORTHWHILE and session.backend.settings.threads > 1:
        with suppress(RuntimeError):  # no thread can be had, as when the interpreter is shutting down
            job = _thread(os.getpid()).submit(run)
    try:
        yield results
    finally:
        if job and not job.cancel():
            job.result()


@cache
def _thread(process: int) -> ThreadPoolExecutor:
    """Return this process's worker thread. There is one for each process id, since a fork takes no thread with it."""
    return ThreadPoolExecutor(1, "stet-words")
