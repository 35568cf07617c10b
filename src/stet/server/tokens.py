"""Makes, finds and revokes bearer tokens.

The store holds only their hashes, so every server on it knows them and a revocation holds at once.
"""

import builtins
import hashlib
import secrets
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime, timedelta
from typing import NotRequired, TypedDict

from stet.errors import InvalidInputError, NotFoundError
from stet.model import checks
from stet.model.key_values import KeyValueTable, Row
from stet.model.plain import plain
from stet.model.records import INTERNAL
from stet.rules.access import USER_SEPARATOR, Caller, Role
from stet.store import SERVER_TENANT, Reader, Store

_PREFIX = "stet_"


class _TokenTerms(TypedDict):
    tenant: str
    role: Role
    projects: list[str]
    """Empty for all of the tenant's."""
    name: str | None
    created_at: str


class _LoanTerms(TypedDict):
    of: str
    """The digest of the lasting token whose rights it has."""
    until: str | None
    of_process: NotRequired[bool]
    """That token is known only to the process that lent it."""


# Each is keyed by the digest of the secret.
_TOKENS = KeyValueTable("token", _TokenTerms)
_LOANS = KeyValueTable("loan", _LoanTerms)
_CODES = KeyValueTable("code", _LoanTerms)


@dataclass(frozen=True, kw_only=True)
class Grant:
    """What a token allows."""

    id: str = ""
    name: str | None = None
    tenant: str
    role: Role
    projects: tuple[str, ...] | None = None
    """`None` for all of the tenant's."""
    created_at: datetime | None = None
    expires_at: datetime | None = None
    digest: str = field(default="", repr=False, metadata=INTERNAL)
    """Of the lasting token that it stands for."""
    is_lent: bool = field(default=False, metadata=INTERNAL)
    reads_files: bool = field(default=False, metadata=INTERNAL)
    """Its holder is the user who runs this process, so memories are held against the files that they came from."""

    def for_tenant(self, tenant: str) -> "Grant":
        """Return this grant for one of the tenant's users, named "its-tenant/@user". Any other tenant is refused."""
        Caller(tenant=self.tenant).require_tenant(tenant)
        return replace(self, tenant=tenant)


class Tokens:
    """The tokens of one store: lasting ones, those lent to browsers, and one-time codes."""

    def __init__(self, store: Store, owner: Grant | None = None) -> None:
        """Use a store's tokens. `owner` is for one that only this process knows, such as STET_TOKEN."""
        self._store, self._owner = store, owner

    def create(
        self,
        tenant: str,
        role: Role,
        projects: Iterable[str] = (),
        name: str | None = None,
        expires_in: timedelta | None = None,
    ) -> tuple[str, Grant]:
        """Make a token. Return its secret, which cannot be had again, and what it allows."""
        now, secret = datetime.now(UTC), new_token()
        terms: _TokenTerms = {
            "tenant": whole_tenant(tenant),
            "role": checks.choice(role, Role, "role"),
            "projects": list(checks.labels(projects, "project")),
            "name": None if name is None else checks.label(name, "name"),
            "created_at": now.isoformat(),
        }
        end = None if expires_in is None else now + checks.lifetime(expires_in, "expires_in")
        with self._store.write(SERVER_TENANT) as writer:
            _TOKENS.put(writer, _digest(secret), terms, end)
        return secret, _grant(Row(_digest(secret), terms, end))

    def list(self) -> builtins.list[Grant]:
        """Return what each lasting token allows, oldest first."""
        with self._store.read(SERVER_TENANT) as reader:
            rows = _TOKENS.rows(reader)
        return [_grant(row) for row in sorted(rows, key=lambda row: row.value["created_at"])]

    def revoke(self, which: str) -> Grant:
        """End the token with this id, name or secret, and return what it allowed."""
        with self._store.write(SERVER_TENANT) as writer:
            grants = [_grant(row) for row in _TOKENS.rows(writer)]
            found = [grant for grant in grants if which in (grant.id, grant.name) or grant.digest == _digest(which)]
            if not found:
                raise NotFoundError("That token was not found. See `stet token list` for those that there are.")
            if len(found) > 1:
                raise InvalidInputError(f"{len(found)} tokens have that name. Give the id from `stet token list`.")
            _TOKENS.drop(writer, found[0].digest)
        return found[0]

    def find(self, secret: str) -> Grant | None:
        """Return what a token allows, or `None` if it is unknown, expired or revoked."""
        digest = _digest(secret)
        own = self._own(digest)
        if own or not secret.startswith(_PREFIX):
            return own
        with self._store.read(SERVER_TENANT) as reader:
            return self._lasting(reader, digest) or self._lent(reader, _LOANS, digest)

    def why_refused(self, secret: str) -> str:
        """Return what to tell the bearer of a token that `find` does not know."""
        loan = None
        if secret.startswith(_PREFIX):
            with self._store.read(SERVER_TENANT) as reader:
                loan = _LOANS.get(reader, _digest(secret))
        if loan is None:
            return "The token is missing, wrong, expired or revoked. Ask for `stet token create`."
        if loan.get("of_process"):
            return "Your session has ended, because Stet was restarted. Sign in with its new link."
        return "Your session has ended, because the token that it was made with was revoked. Ask for a new one."

    def lend(self, grant: Grant, lifetime: timedelta, *, once: bool = False) -> str:
        """Return a short-lived token with a grant's rights, which ends when the grant does.

        With `once`, it is a code for `redeem`.
        """
        secret, end = new_token(), min(filter(None, (datetime.now(UTC) + lifetime, grant.expires_at)))
        until = plain(grant.expires_at if once else end)  # a code passes on its maker's end, and not its own
        with self._store.write(SERVER_TENANT) as writer:
            terms = _LoanTerms(of=grant.digest, until=until, of_process=self._own(grant.digest) is not None)
            table = _CODES if once else _LOANS
            table.put(writer, _digest(secret), terms, end)
        return secret

    def redeem(self, code: str) -> Grant | None:
        """Use up a one-time code, and return what it allows, or `None` if it is not valid."""
        with self._store.read(SERVER_TENANT) as reader:  # so that a guess costs no write lock
            if _CODES.get(reader, _digest(code)) is None:
                return None
        with self._store.write(SERVER_TENANT) as writer:
            grant = self._lent(writer, _CODES, _digest(code))
            _CODES.drop(writer, _digest(code))
        return grant

    def take_back(self, lent: str) -> None:
        """End a token that was lent."""
        with self._store.write(SERVER_TENANT) as writer:
            _LOANS.drop(writer, _digest(lent))

    def _own(self, digest: str) -> Grant | None:
        return self._owner if self._owner and self._owner.digest == digest else None

    def _lasting(self, reader: Reader, digest: str) -> Grant | None:
        return self._own(digest) or next(map(_grant, _TOKENS.rows(reader, digest)), None)

    def _lent(self, reader: Reader, table: KeyValueTable[_LoanTerms], digest: str) -> Grant | None:
        """Return what a lent token or a code allows, while the token that it was made with lasts."""
        loan = table.get(reader, digest)
        if loan is None:
            return None
        grant = self._lasting(reader, loan["of"])
        if grant is None:
            return None
        until = loan["until"]
        return replace(grant, expires_at=datetime.fromisoformat(until) if until else None, is_lent=True)


def whole_tenant(tenant: str) -> str:
    """Return a tenant's name, but refuse that of a tenant's user.

    Tokens of two tenants must never reach the same memory.
    """
    if USER_SEPARATOR in checks.label(tenant, "tenant"):
        whose = tenant.partition(USER_SEPARATOR)[0]
        raise InvalidInputError(
            f"That is a user of the tenant {whose!r}, whose tokens reach it. Use a name without /@."
        )
    return tenant


def owner_of(tenant: str, secret: str, *, reads_files: bool) -> Grant:
    """Return an owner's grant for a token that only this process knows."""
    return Grant(id="own", tenant=tenant, role="owner", digest=_digest(secret), reads_files=reads_files)


def new_token() -> str:
    """Return a new random token."""
    return _PREFIX + secrets.token_hex(24)


def _digest(secret: str) -> str:
    """Return a token's SHA-256. It is random, so a slow hash would add nothing."""
    return hashlib.sha256(secret.encode(errors="backslashreplace")).hexdigest()


def _grant(row: Row[_TokenTerms]) -> Grant:
    terms = row.value
    return Grant(
        id=row.key[:10],
        name=terms["name"],
        tenant=terms["tenant"],
        role=terms["role"],
        projects=tuple(terms["projects"]) or None,
        created_at=datetime.fromisoformat(terms["created_at"]),
        expires_at=row.expires_at,
        digest=row.key,
    )
