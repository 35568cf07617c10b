"""The library for asyncio: `Memory`, with each call made in a worker thread."""

import asyncio
import os
from collections.abc import Callable, Coroutine, Generator
from functools import partial, wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypeVar

from stet import memory
from stet.memory import Memory

if TYPE_CHECKING:
    from stet._aio_members import Members  # a generated stub, with the type of every operation
else:

    class Members:
        """Stands in for the stub. At run time `_Awaited` finds each member."""


__all__ = ["AsyncMemory", "open"]

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def threaded(
    method: Callable[Concatenate[Any, Arguments], Result],
) -> Callable[Concatenate[Any, Arguments], Coroutine[Any, Any, Result]]:
    """Return an async version of a method, which runs it in a worker thread.

    It goes by the method's name, so that it follows a subclass.
    """

    @wraps(method)
    async def twin(self: Any, /, *arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        bound: Callable[Arguments, Result] = getattr(self, method.__name__)
        return await asyncio.to_thread(bound, *arguments, **named)

    return twin


class _Awaited:
    """Offers each method of an object as a coroutine. Members are looked up as they are used."""

    def __init__(self, within: Any) -> None:
        self._within = within

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        member = getattr(self._within, name)
        if not callable(member):
            return _Awaited(member)

        @wraps(member)
        async def call(*arguments: Any, **named: Any) -> Any:
            return await asyncio.to_thread(member, *arguments, **named)

        return call

    def __dir__(self) -> list[str]:
        return [name for name in dir(self._within) if not name.startswith("_")]


class AsyncMemory(Members, _Awaited):
    """Has every member of `Memory`. A call that is cancelled still runs to its end, so a write is never half made."""

    def __init__(self, sync: Memory) -> None:
        super().__init__(sync)
        self.sync = sync
        """The same memory, for code that is not async."""

    def for_project(self, project: str | os.PathLike[str] | None) -> "AsyncMemory":
        """Return the same store and tenant, as seen from another project."""
        return AsyncMemory(self.sync.for_project(project))

    def for_tenant(self, tenant: str) -> "AsyncMemory":
        """Return the same store and project for another tenant."""
        return AsyncMemory(self.sync.for_tenant(tenant))

    def for_agent(self) -> "AsyncMemory":
        """Return the same memory with an agent's rights."""
        return AsyncMemory(self.sync.for_agent())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()


class _Opening:
    def __init__(self, opener: Callable[[], Memory]) -> None:
        self._opener = opener

    def __await__(self) -> Generator[Any, None, AsyncMemory]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> AsyncMemory:
        self._opened = AsyncMemory(await asyncio.to_thread(self._opener))
        return self._opened

    async def __aexit__(self, *_: object) -> None:
        await self._opened.close()


def _opening(opener: Callable[Arguments, Memory]) -> Callable[Arguments, _Opening]:
    def open(*arguments: Arguments.args, **named: Arguments.kwargs) -> _Opening:
        """Open a store as `stet.open` does, with the same arguments and errors, for `await` or for `async with`."""
        return _Opening(partial(opener, *arguments, **named))

    return open


open = _opening(memory.open)
