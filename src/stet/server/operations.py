"""The table of operations that a server offers, read from the `@operation` declarations of the facades.

The routes and the OpenAPI document follow from it. A route takes the arguments of its method, by name.
"""

import inspect

from stet.facades.operations import DECLARED, Operation
from stet.memory import Memory


def _served() -> dict[str, Operation]:
    """Return the operations that have a route, by member, in an order that does not depend on the order of imports."""
    inspect.getmembers(Memory)  # this imports each of its parts, which declares their operations
    by_part = sorted(DECLARED.values(), key=lambda operation: operation.member.rpartition(".")[0])
    return {operation.member: operation for operation in by_part if operation.is_served}


OPERATIONS = _served()
