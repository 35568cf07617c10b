"""Adapts the few operations whose arguments or results cannot be sent as JSON as they are."""

import io
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, NotRequired, Required, TypedDict, Unpack, cast

from stet.errors import InvalidInputError, NotFoundError, StalePlanError
from stet.facades.sources import load_sent_records
from stet.facades.upkeep import ExportFormat
from stet.ingest.source_records import SourceRecord
from stet.memory import Memory
from stet.model.changes import Policy
from stet.model.details import Details
from stet.model.governance import STALE_PLAN, ErasurePlan, Receipt, require_as_shown
from stet.model.items import NewItem
from stet.model.records import Kind, Role
from stet.model.results import Imported, Overview, Write


class Turn(Details, total=False):
    text: Required[str]
    role: Role
    speaker: str | None
    conversation: str | None


class ShelfItem(TypedDict):
    key: str
    value: Any
    turn: NotRequired[Turn | None]


class ErasureRequest(TypedDict, total=False):
    ids: Iterable[str]
    containing: str | None
    subject: str | None
    matching: str | None
    source: str | None
    project: str | None
    before: datetime | None
    limit: int
    everywhere: bool
    alone: bool


@dataclass(frozen=True, kw_only=True)
class Plan(ErasurePlan):
    """What an erasure would remove, with what was asked, since the server keeps nothing of it."""

    request: ErasureRequest


@dataclass(frozen=True)
class Shown:
    """A memory of a plan. Its id is enough."""

    id: str


@dataclass(frozen=True)
class ShownPlan:
    """A plan as it was returned."""

    request: ErasureRequest
    targets: list[Shown]
    copies: list[Shown]


class PolicyChanges(TypedDict, total=False):
    revision: bool
    judge: None
    max_records: int | None
    expire_after: Mapping[Kind, timedelta]


def _add(mem: Memory, /, items: list[Turn], conversation: str | None = None, **details: Unpack[Details]) -> list[Write]:
    return mem.add(items, conversation=conversation, **details)


def _put(mem: Memory, /, items: list[ShelfItem], overwrite: bool = True) -> int:
    return mem.shelf.put(cast(list[NewItem], items), overwrite=overwrite)


def _plan(mem: Memory, /, **request: Unpack[ErasureRequest]) -> Plan:
    known = ErasureRequest.__annotations__
    if unknown := request.keys() - known.keys():
        raise InvalidInputError(f"There is no field {min(unknown)[:40]!r}. Use any of: {', '.join(known)}.")
    plan = mem.erasure.plan(**request)
    return Plan(**{name: getattr(plan, name) for name in ErasurePlan.__dataclass_fields__}, request=request)


def _apply(mem: Memory, /, plan: ShownPlan, copies: bool = False) -> Receipt:
    """Send the plan as it was returned. It is made again, and carried out only if it comes to the same."""
    try:
        fresh = _plan(mem, **plan.request)
    except NotFoundError:
        raise StalePlanError(STALE_PLAN) from None
    require_as_shown(fresh, _ids(plan.targets), _ids(plan.copies), with_copies=copies)
    return mem.erasure.apply(fresh, copies=copies)


def _ids(records: Iterable[Shown]) -> set[str]:
    return {record.id for record in records}


def _load(mem: Memory, /, items: list[SourceRecord], batch: str, dry_run: bool = False) -> Imported:
    """Send the records that you read from the files, in parts that all have the same `batch`."""
    return load_sent_records(mem.sources, items, batch, dry_run=dry_run)


def _status(mem: Memory, /) -> Overview:
    """Give the store's location as `server`, and not the real one."""
    return replace(mem.upkeep.status(), store="server")


def _policy(mem: Memory, /, **changes: Unpack[PolicyChanges]) -> Policy:
    if "self" in changes:
        raise InvalidInputError(f"The policy has no 'self'. Use any of: {', '.join(PolicyChanges.__annotations__)}.")
    return mem.upkeep.policy(**changes)


def _export(mem: Memory, /, format: ExportFormat = "jsonl", everywhere: bool = True) -> str:
    """Return the export whole. If it were streamed, a slow reader would hold the tenant's index."""
    out = io.StringIO(newline="")
    mem.upkeep.export(out, format=format, everywhere=everywhere)
    return out.getvalue()


def _reindex(mem: Memory, /, embedder: None = None) -> int:
    """Keep the store's embedder: a token cannot choose a model."""
    return mem.upkeep.reindex(embedder)


ADAPTERS: dict[str, Callable[..., Any]] = {
    "add": _add,
    "shelf.put": _put,
    "erasure.plan": _plan,
    "erasure.apply": _apply,
    "sources.load": _load,
    "upkeep.status": _status,
    "upkeep.policy": _policy,
    "upkeep.export": _export,
    "upkeep.reindex": _reindex,
}
