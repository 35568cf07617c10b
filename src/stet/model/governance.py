"""What the guard, the source checks, erasure and the audit return."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, dataclass, field
from datetime import datetime
from typing import Literal, Self

from stet.errors import StalePlanError
from stet.model.records import INTERNAL, Record
from stet.model.results import Hit

Use = Literal["planning", "answer", "external", "destructive"]
Decision = Literal["allow", "ask", "deny"]
Freshness = Literal["FRESH", "DRIFTED", "ORPHANED", "UNCHECKABLE"]

LOGICAL = (
    "PostgreSQL's own files, since erasure there is logical: old row versions until they are vacuumed and written "
    "over, the write-ahead log, its archives, and replicas"
)
STALE_PLAN = "The store has changed since this plan was made, and nothing was erased. Plan again."


@dataclass(frozen=True, slots=True)
class Verdict:
    """The guard's decision on an action, with its reason and the memories that it rests on."""

    decision: Decision
    """Go ahead only on `allow`."""
    reason: str
    """Why, in words."""
    evidence: tuple[Record, ...] = ()
    """The rules or memories that the decision rests on."""
    lacks_approval: bool = False
    """A person's approval would turn this `ask` into `allow`."""


@dataclass(frozen=True, slots=True)
class Applicability:
    """Whether a memory may drive an action here and now, and why not."""

    status: Literal["REJECT", "UNRESOLVABLE", "ORPHAN", "DRIFT", "REVALIDATE", "MATCH"]
    """Only with `MATCH` may the memory drive an action."""
    reasons: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True, kw_only=True)
class SourceReport:
    """How the live memories stand against their source files."""

    total: int
    counts: Mapping[Freshness, int]
    coverage: Mapping[str, float]
    """The shares that are `named`, `rereadable`, `listable` and `bound`."""
    drifted: list[Record]
    """The memories whose source has changed."""
    orphaned: list[Record]
    """The memories whose source is gone."""
    missing_paths: list[Hit] = field(default_factory=list)
    """The statements that name a path which has since gone from the checkout."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ErasurePlan:
    """What an erasure would remove. Making one changes nothing."""

    targets: tuple[Record, ...]
    """What was asked for, with its earlier versions, its echoes and all that was derived from it."""
    copies: tuple[Record, ...]
    """Other memories that seem to say the same. They stay, unless `apply` is told otherwise."""
    elsewhere: int = 0
    """How many more match in other projects."""
    paired: tuple[str, ...] = ()
    """The ids of the targets that a plan with `alone` spares: the turn of a statement that was noticed or quoted from
    it, or such a statement of a turn."""
    is_cut_short: bool = False
    """More memories match by meaning than `limit` let in. They stay."""
    spans: Mapping[str, tuple[int, int]] = field(default_factory=dict)
    """By id, the characters of a memory's text that match the request's words."""
    basis: object = field(default=None, repr=False, metadata=INTERNAL)


def require_as_shown(
    plan: ErasurePlan, targets: Collection[str], copies: Collection[str], *, with_copies: bool
) -> None:
    """Raise `StalePlanError` unless a fresh plan would erase just the ids that were shown, and has no new copy."""
    found = {record.id for record in plan.copies}
    copies_match = found == set(copies) if with_copies else found <= set(copies)
    if {record.id for record in plan.targets} != set(targets) or not copies_match:
        raise StalePlanError(STALE_PLAN)


@dataclass(frozen=True, slots=True, kw_only=True)
class Signed:
    """A place in the audit chain, signed with the tenant's Ed25519 key. Bytes are in hex."""

    seq: int
    """The number of the chain's entry."""
    hash: str
    """That entry's hash."""
    at: datetime
    public_key: str = ""
    signature: str = ""


@dataclass(frozen=True, slots=True, kw_only=True)
class Receipt(Signed):
    """Proof of an erasure. It holds no content."""

    state: Literal["removed", "scrubbed"]
    """`removed` while another process's read keeps old bytes in the log, and for good if it is logical."""
    ids: tuple[str, ...]
    """The memories that were erased."""
    beyond_reach: tuple[str, ...]
    """The places that the erasure could not clear, in words."""

    @property
    def is_logical(self) -> bool:
        """Tell whether the database's files may still hold what was erased, though no query can return it."""
        return LOGICAL in self.beyond_reach


@dataclass(frozen=True, slots=True, kw_only=True)
class Verification:
    """The result of an audit."""

    ok: bool
    entries: int
    """The length of the chain."""
    records: int
    """The records that the chain accounts for."""
    erased: int
    """Records that an entry of the chain accounts for as erased."""
    problem: str | None = None
    """`None`, or what is wrong."""
    seq: int | None = None
    id: str | None = None
    """With `seq`, the first entry and record that are wrong."""
    is_foreign: bool = False
    """The chain is intact in itself, but the head or receipt was signed with another store's key."""


@dataclass(frozen=True, slots=True, kw_only=True)
class ApprovalTerms:
    """How far an approval reaches. Its record keeps these in `meta`, and is `closed` once it is used up."""

    once: bool
    """It is used up by the first action that it allows."""
    exact: bool
    """A `*` in its text is no wildcard."""
    everywhere: bool
    """It holds in every project, and not only where it was given."""

    @classmethod
    def of(cls, approval: Record) -> Self:
        """Return the terms of a record whose form is "approval"."""
        meta = approval.meta
        return cls(once=meta["once"], exact=meta["exact"], everywhere=meta.get("everywhere", False))

    def as_meta(self) -> dict[str, bool]:
        """Return the terms as they are stored."""
        return asdict(self)
