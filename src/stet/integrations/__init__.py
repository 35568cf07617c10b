"""Stet as the memory of other programs. Each module needs its own extra, and importing this one loads none of them."""

from typing import TYPE_CHECKING
from weakref import WeakKeyDictionary

import stet
from stet.errors import InvalidInputError

if TYPE_CHECKING:
    from stet.aio import AsyncMemory
    from stet.memory import Memory

__all__ = ["scoped"]

_tenants: "WeakKeyDictionary[Memory, str]" = WeakKeyDictionary()


def scoped(mem: "Memory | AsyncMemory", *names: str) -> "Memory":
    """Return the memory of a framework's user or namespace: a tenant of its own, below this one.

    Within the tenant `acme`, the names `("shop", "ana")` give the tenant `acme/@shop/@ana`. No names give `mem` itself.
    """
    own = getattr(mem, "sync", mem)
    if not isinstance(own, stet.Memory):
        raise InvalidInputError(f"A {type(mem).__name__} is not a memory. Give what `stet.open` returns.")
    if not names:
        return own
    for name in names:
        if not isinstance(name, str) or not name:
            raise InvalidInputError(f"{name!r:.40} cannot name a user or a namespace. Give a string that is not empty.")
    if own not in _tenants:
        _tenants[own] = own.upkeep.status().tenant
    return own.for_tenant("/@".join((_tenants[own], *map(escaped, names))))


def escaped(name: str) -> str:
    """Return a name as one part of a path. No two names give the same."""
    return name.replace("%", "%25").replace("/", "%2F") or "%"
