"""Declaring an operation: `@operation` on a facade's method.

The permission check, the REST route with its OpenAPI entry, and the call to a remote store all follow from that line.
"""

import inspect
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, Protocol, Self, TypeVar, cast

from stet.engine.core.session import Session
from stet.engine.scopes.scope import ProjectRef
from stet.errors import InvalidInputError
from stet.model.records import Channel
from stet.rules.access import Caller, Role

Method = TypeVar("Method", bound=Callable[..., Any])


@dataclass(frozen=True, slots=True, kw_only=True)
class Operation:
    """One method of `Memory` or of its parts. `operation` describes the fields."""

    member: str
    """Its name from a `Memory`, such as `review.pin`."""
    function: Callable[..., Any]
    """The method without the decorator. It runs in this process, and checks no role."""
    path: str
    role: Role
    action: str
    writes: bool
    is_tenant_wide: bool
    resumes: bool
    is_served: bool

    @property
    def route(self) -> str:
        """Return the operation's REST path, such as `/v1/review/pin`."""
        return f"/v1/{self.path}"

    def require_permitted(self, caller: Caller) -> None:
        """Raise `NotPermittedError` unless the caller may run this operation."""
        caller.require_operation(self.member, role=self.role, action=self.action, is_tenant_wide=self.is_tenant_wide)


DECLARED: dict[str, Operation] = {}
"""The operations of the facades that have been imported, by member."""


class Remote(Protocol):
    """A store on a server, in place of a `Session`. `stet.remote.client` implements it."""

    def run(self, member: str, arguments: dict[str, Any]) -> Any:
        """Run an operation on the server, and return its result."""

    def for_tenant(self, tenant: str) -> Self:
        """Return the same store for another tenant."""

    def for_project(self, project_ref: ProjectRef) -> Self:
        """Return the same store, as seen from another project."""

    def for_channel(self, channel: Channel) -> Self:
        """Return the same store on another channel."""

    def close(self) -> None:
        """Close the connection."""


class Facade:
    """The base of `Memory` and its parts. Their operations run on a session here, or are sent to a remote store."""

    def __init__(self, target: Session | Remote) -> None:
        self._target = target

    @property
    def _session(self) -> Session:
        if not isinstance(self._target, Session):
            raise InvalidInputError("That store is another server's. Name its file or database with --db.")
        return self._target


def operation(
    *,
    role: Role = "owner",
    action: str | None = None,
    writes: bool = False,
    is_tenant_wide: bool = False,
    resumes: bool = False,
    is_served: bool = True,
    path: str | None = None,
) -> Callable[[Method], Method]:
    """Return a decorator that declares a facade's method as an operation.

    Args:
        role: The least role that may call it. An owner's operation also takes a person, so no agent may call it.
        action: What it does, to complete the refusal "Only a person may …".
        writes: It changes the store, so a request carries an idempotency key.
        is_tenant_wide: It reaches every project, so a token that is limited to some may not call it.
        resumes: Asked again, it does only what is left. So it takes no idempotency key, and may commit as it goes.
        is_served: It has a REST route. Unset this if it needs files beside the store.
        path: Its route below `/v1/`. By default `review.pin` is at `review/pin`.
    """

    def declare(method: Method) -> Method:
        member = _member_name(method)
        declared = Operation(
            member=member,
            function=method,
            path=path or member.replace(".", "/"),
            role=role,
            action=action or f"call `{member}`",
            writes=writes,
            is_tenant_wide=is_tenant_wide,
            resumes=resumes,
            is_served=is_served,
        )
        DECLARED[member] = declared

        @wraps(method)
        def call(self: Facade, /, *positional: Any, **named: Any) -> Any:
            if not isinstance(self._target, Session):
                return self._target.run(member, _by_name(method, positional, named))
            declared.require_permitted(self._target.caller)
            return method(self, *positional, **named)

        return cast(Method, call)

    return declare


def _member_name(method: Callable[..., Any]) -> str:
    """Return a method's name from a `Memory`. The first word of its class names the part, as in `ReviewViews`."""
    part = re.findall("[A-Z][a-z]+", method.__qualname__)[0].lower()
    return method.__name__ if part == "memory" else f"{part}.{method.__name__}"


def _by_name(method: Callable[..., Any], positional: tuple[Any, ...], named: dict[str, Any]) -> dict[str, Any]:
    """Return all of a call's arguments by name. A call that does not fit raises `TypeError`, as it would locally."""
    _, *names = inspect.signature(method).bind(None, *positional, **named).arguments
    return dict(zip(names, positional, strict=False)) | named
