"""Cutting a stream of values into batches."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Value = TypeVar("Value")


def batched(
    values: Iterable[Value], most: int, *, size: Callable[[Value], int] = lambda _: 0, largest: int = 0
) -> Iterator[list[Value]]:
    """Yield the values in order, in lists of at most `most` whose sizes add up to at most `largest`.

    A value that is larger than that by itself gets a list of its own. No list is empty.
    """
    batch: list[Value] = []
    total = 0
    for value in values:
        own = size(value)
        if batch and total + own > largest:
            yield batch
            batch, total = [], 0
        batch.append(value)
        total += own
        if len(batch) == most:
            yield batch
            batch, total = [], 0
    if batch:
        yield batch
