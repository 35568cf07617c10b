"""Pure functions of text."""

from collections.abc import Callable
from functools import lru_cache
from typing import ParamSpec, TypeVar, cast

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_clearers: list[Callable[[], None]] = []


def text_cache(size: int) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """Return an `lru_cache` decorator for a function of people's words, whose cache an erasure empties."""

    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        cached = lru_cache(maxsize=size)(function)
        _clearers.append(cached.cache_clear)
        return cast(Callable[Arguments, Result], cached)

    return decorate


def clear_text_caches() -> None:
    """Empty every cache that may hold people's words."""
    for forget in _clearers:
        forget()
