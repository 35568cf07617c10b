"""Who may do what. A `Caller` says who is asking, and its `require_` methods refuse what that caller may not do.

Every operation is checked by `require_operation` before it runs. The engine calls the other methods where the answer
depends on the arguments, or on what is stored.
"""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from typing import Literal, Self, get_args

from stet.errors import NotPermittedError
from stet.model.records import GLOBAL, Channel, Record

DEFAULT_TENANT = "default"
USER_SEPARATOR = "/@"  # between a tenant's name and that of one of its users
PERSON_CHANNELS: tuple[Channel, ...] = ("library", "cli")
Role = Literal["reader", "agent", "owner"]
ROLES: tuple[Role, ...] = get_args(Role)
"""Each role may do all that those before it may."""


@dataclass(frozen=True, slots=True, kw_only=True)
class Caller:
    """Who is asking. Each default is the least that can be granted, so whatever is not granted is refused."""

    tenant: str
    channel: Channel = "agent"
    role: Role = "reader"
    projects: Collection[str] | None = ()
    """The names of the projects that it is limited to, or `None` for all of the tenant's."""
    may_read_files: bool = False
    """Whether its paths name files of this machine. A caller on another machine must not probe them."""
    may_choose_models: bool = False
    """Whether it may have this machine download and run a model of its choice."""

    @classmethod
    def local(cls, tenant: str = DEFAULT_TENANT, channel: Channel = "library") -> Self:
        """Return the caller who opened the store in this process. Only its tenant and its channel limit it."""
        return cls(
            tenant=tenant, channel=channel, role="owner", projects=None, may_read_files=True, may_choose_models=True
        )

    @classmethod
    def with_token(
        cls, *, tenant: str, role: Role, projects: Collection[str] | None, channel: Channel, may_read_files: bool
    ) -> Self:
        """Return a server's client. Only an owner is believed about its channel: any other is an agent."""
        channel = channel if role == "owner" else "agent"
        return cls(tenant=tenant, channel=channel, role=role, projects=projects, may_read_files=may_read_files)

    def with_all_projects(self) -> Self:
        """Return this caller without its limit, for work that is the tenant's own, such as enforcing the cap."""
        return replace(self, projects=None)

    @property
    def is_person(self) -> bool:
        """Tell whether it speaks for a person, and is no agent and no import."""
        return self.channel in PERSON_CHANNELS

    @property
    def is_limited(self) -> bool:
        """Tell whether it is limited to some of the tenant's projects."""
        return self.projects is not None

    def has_project(self, name: str | None) -> bool:
        """Return whether a project, or the global scope if `name` is `None`, is within its limits."""
        return self.projects is None or name in self.projects

    def require_operation(self, member: str, *, role: Role, action: str, is_tenant_wide: bool) -> None:
        """Refuse an operation that takes a higher role, or reaches too far. An owner's operation takes a person."""
        if ROLES.index(self.role) < ROLES.index(role):
            raise NotPermittedError(
                f"This token has the role {self.role}, and `{member}` takes {role}. Use such a token."
            )
        if is_tenant_wide:
            self.require_all_projects()
        if role == "owner":
            self.require_person(action)

    def require_person(self, action: str) -> None:
        """Refuse an agent or an import. `action` completes the message "Only a person may …"."""
        if not self.is_person:
            raise NotPermittedError(f"Only a person may {action}. Ask the user to do it, with the `stet` command.")

    def require_tenant(self, tenant: str) -> None:
        """Refuse a token any tenant but its own and those of its users, which are named "its-tenant/@user"."""
        if tenant != self.tenant and not tenant.startswith(self.tenant + USER_SEPARATOR):
            raise NotPermittedError(f"This token is for the tenant {self.tenant!r}, and no other. Use that one's own.")

    def require_all_tenants(self, action: str) -> None:
        """Refuse a named tenant an action on the whole store."""
        if self.tenant != DEFAULT_TENANT:
            raise NotPermittedError(
                f"A tenant may not {action}, which holds every tenant. Use `export` for its own memories."
            )

    def require_all_projects(self) -> None:
        """Refuse a caller that is limited to some projects."""
        if self.is_limited:
            raise NotPermittedError(
                "That reaches other projects, and this token is limited to some. Use one that is not."
            )

    def require_project(self, name: str | None) -> None:
        """Refuse to work in a project that is beyond its limits."""
        if not self.has_project(name):
            raise NotPermittedError(f"This token is not for this project. Name one of its own: {self._names()}.")

    def require_may_change(self, record: Record, own_scopes: Collection[int]) -> None:
        """Refuse a limited caller a change outside its project. It may use up an approval that holds everywhere."""
        is_own = record.scope != GLOBAL and record.scope in own_scopes
        is_used_up = (record.form, record.status, record.closed) == ("approval", "current", True)
        if self.is_limited and not (is_own or is_used_up):
            raise NotPermittedError(
                "This token may change only its own projects, and not the global scope. Name one, or use another."
            )

    def require_may_erase(self, targets: Iterable[Record]) -> None:
        """Refuse an erasure whose targets are not all within its projects."""
        if not all(self.has_project(record.project) for record in targets):
            raise NotPermittedError(
                f"That would erase beyond {self._names()}, which this token may not. Narrow it, or use another."
            )

    def require_may_erase_copies(self, copies: Iterable[Record]) -> None:
        """Refuse to erase the copies, unless they are all within its projects."""
        if not all(self.has_project(record.project) for record in copies):
            raise NotPermittedError("Some copies are beyond this token's projects. Erase the others by their ids.")

    def require_file_reads(self) -> None:
        """Refuse to read a file of this machine for a caller on another."""
        if not self.may_read_files:
            raise NotPermittedError("A team's server reads no files. Import the file again from your own machine.")

    def require_file_writes(self) -> None:
        """Refuse to write into a checkout of this machine for a caller on another."""
        if not self.may_read_files:
            raise NotPermittedError(
                "This token may not write the server's files. Run `stet share` in your own checkout."
            )

    def require_model_choice(self, command: str) -> None:
        """Refuse a server's client the choice of a model. `command` is how its operator would make that choice."""
        if not self.may_choose_models:
            raise NotPermittedError(f"Only the server's operator may choose a model. Run `{command}` there.")

    def _names(self) -> str:
        """Return the names of its projects, for a message."""
        return ", ".join(self.projects or ())
