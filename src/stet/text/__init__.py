"""Pure functions of text."""

from collections.abc import Callable
from functools import lru_cache
from typing import ParamSpec, TypeVar, cast

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")

_forgetters: list[Callable[[], None]] = []


def remembered(size: int) -> Callable[[Callable[Arguments, Result]], Callable[Arguments, Result]]:
    """`lru_cache` for a function of people's words, which an erasure must be able to empty."""

    def decorate(function: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
        cached = lru_cache(maxsize=size)(function)
        _forgetters.append(cached.cache_clear)
        return cast(Callable[Arguments, Result], cached)

    return decorate


def forget_all() -> None:
    for forget in _forgetters:
        forget()
