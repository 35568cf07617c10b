"""The library for asyncio: `Memory`, with each call made in a worker thread."""

import asyncio
import os
from collections.abc import Callable, Coroutine, Generator
from functools import partial, wraps
from typing import TYPE_CHECKING, Any, Concatenate, ParamSpec, Self, TypeVar

from stet import memory
from stet.memory import Memory

__all__ = ["AsyncMemory", "open"]

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def threaded(
    method: Callable[Concatenate[Any, Arguments], Result],
) -> Callable[Concatenate[Any, Arguments], Coroutine[Any, Any, Result]]:
    """The async twin of a method. It goes by the method's name, so that it follows a subclass."""

    @wraps(method)
    async def twin(self: Any, /, *arguments: Arguments.args, **named: Arguments.kwargs) -> Result:
        bound: Callable[Arguments, Result] = getattr(self, method.__name__)
        return await asyncio.to_thread(bound, *arguments, **named)

    return twin


class _Awaited:
    """Members are looked up as they are used, so this offers whatever the object within does."""

    def __init__(self, within: Any) -> None:
        self._within = within

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        if not callable(member := getattr(self._within, name)):
            return _Awaited(member)

        @wraps(member)
        async def call(*arguments: Any, **named: Any) -> Any:
            return await asyncio.to_thread(member, *arguments, **named)

        return call

    def __dir__(self) -> list[str]:
        return [name for name in dir(self._within) if not name.startswith("_")]


if TYPE_CHECKING:  # Only signatures. A member that is not named here works all the same, without its types.
    from stet.facades.governance import Audit, Erasure, Guard
    from stet.facades.machines import Machines
    from stet.facades.review import Review
    from stet.facades.shelf import Shelf
    from stet.facades.sources import Sources
    from stet.facades.upkeep import Projects, Upkeep

    class _Review(_Awaited):
        read = threaded(Review.read)
        conversations = threaded(Review.conversations)
        browse_conversations = threaded(Review.browse_conversations)
        transcript = threaded(Review.transcript)
        state = threaded(Review.state)
        changes = threaded(Review.changes)
        brief = threaded(Review.brief)
        conflicts = threaded(Review.conflicts)
        resolve = threaded(Review.resolve)
        unlink = threaded(Review.unlink)
        commitments = threaded(Review.commitments)
        close = threaded(Review.close)
        pin = threaded(Review.pin)
        browse = threaded(Review.browse)
        summary = threaded(Review.summary)
        replacements = threaded(Review.replacements)
        correct = threaded(Review.correct)
        notice = threaded(Review.notice)
        unreviewed = threaded(Review.unreviewed)
        queue = threaded(Review.queue)
        keep = threaded(Review.keep)
        drop = threaded(Review.drop)
        move = threaded(Review.move)
        share = threaded(Review.share)
        unshare = threaded(Review.unshare)
        quote = threaded(Review.quote)
        orient = threaded(Review.orient)
        injections = threaded(Review.injections)
        timelines = threaded(Review.timelines)
        undo = threaded(Review.undo)
        log_injection = threaded(Review.log_injection)

    class _Sources(_Awaited):
        sync = threaded(Sources.sync)
        last_scan = threaded(Sources.last_scan)
        load = threaded(Sources.load)
        batches = threaded(Sources.batches)
        undo = threaded(Sources.undo)
        check = threaded(Sources.check)
        present_text = threaded(Sources.present_text)
        reread = threaded(Sources.reread)

    class _Projects(_Awaited):
        list = threaded(Projects.list)
        rename = threaded(Projects.rename)
        merge = threaded(Projects.merge)
        switch = threaded(Projects.switch)

    class _Upkeep(_Awaited):
        status = threaded(Upkeep.status)
        warm = threaded(Upkeep.warm)
        reindex = threaded(Upkeep.reindex)
        policy = threaded(Upkeep.policy)
        prune = threaded(Upkeep.prune)
        backup = threaded(Upkeep.backup)
        restore = threaded(Upkeep.restore)
        export = threaded(Upkeep.export)

    class _Erasure(_Awaited):
        plan = threaded(Erasure.plan)
        apply = threaded(Erasure.apply)
        finish = threaded(Erasure.finish)
        receipts = threaded(Erasure.receipts)

    class _Audit(_Awaited):
        verify = threaded(Audit.verify)
        head = threaded(Audit.head)
        entries = threaded(Audit.entries)

    class _Guard(_Awaited):
        check = threaded(Guard.check)
        screen = threaded(Guard.screen)
        approve = threaded(Guard.approve)
        forbid = threaded(Guard.forbid)
        revoke = threaded(Guard.revoke)
        rules = threaded(Guard.rules)
        environment = threaded(Guard.environment)
        applicability = threaded(Guard.applicability)

    class _Machines(_Awaited):
        sync = threaded(Machines.sync)
        status = threaded(Machines.status)
        list = threaded(Machines.list)
        retire = threaded(Machines.retire)
        leave_out = threaded(Machines.leave_out)
        include = threaded(Machines.include)
        stop = threaded(Machines.stop)

    class _Shelf(_Awaited):
        put = threaded(Shelf.put)
        get = threaded(Shelf.get)
        list = threaded(Shelf.list)
        search = threaded(Shelf.search)
        erase = threaded(Shelf.erase)


class AsyncMemory(_Awaited):
    """Has every member of `Memory`. A call that is cancelled still runs to its end, so a write is never half made."""

    def __init__(self, sync: Memory) -> None:
        super().__init__(sync)
        self.sync = sync
        """The same memory, for code that is not async."""

    def for_project(self, project: str | os.PathLike[str] | None) -> "AsyncMemory":
        return AsyncMemory(self.sync.for_project(project))

    def for_tenant(self, tenant: str) -> "AsyncMemory":
        return AsyncMemory(self.sync.for_tenant(tenant))

    def for_agent(self) -> "AsyncMemory":
        return AsyncMemory(self.sync.for_agent())

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.close()

    if TYPE_CHECKING:
        remember = threaded(Memory.remember)
        capture = threaded(Memory.capture)
        add = threaded(Memory.add)
        recall = threaded(Memory.recall)
        context = threaded(Memory.context)
        history = threaded(Memory.history)
        revert = threaded(Memory.revert)
        close = threaded(Memory.close)
        review: _Review
        sources: _Sources
        projects: _Projects
        upkeep: _Upkeep
        erasure: _Erasure
        audit: _Audit
        guard: _Guard
        shelf: _Shelf
        machines: _Machines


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
        """Like `stet.open`, for `await` or for `async with`."""
        return _Opening(partial(opener, *arguments, **named))

    return open


open = _opening(memory.open)
