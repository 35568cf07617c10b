"""Implements a toolset for Pydantic AI."""

from typing import Any

from stet.integrations._shared import AnyMemory, needs

with needs("Pydantic AI", "pydantic-ai"):
    from pydantic_ai import FunctionToolset

    from stet.integrations._tools import functions

__all__ = ["StetToolset"]


class StetToolset(FunctionToolset[Any]):
    """`recall`, `remember`, `read` and `forget`, with an agent's rights. Other options are `FunctionToolset`'s."""

    def __init__(self, mem: AnyMemory, *, user: str | None = None, **options: Any) -> None:
        super().__init__(functions(mem, user), **{"id": "stet", **options})
