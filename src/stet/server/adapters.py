"""The few members whose arguments do not travel as they are, or that a remote caller may use only in part."""

import io
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any, NotRequired, Required, TypedDict, Unpack, cast

from stet.engine.erasure import erase
from stet.engine.imports import importing
from stet.engine.write.drafting import Details
from stet.errors import InvalidInputError, NotFoundError, NotPermittedError, StalePlanError
from stet.facades.upkeep import ExportFormat
from stet.ingest.source_records import SourceRecord
from stet.memory import Memory
from stet.model.changes import Policy
from stet.model.governance import ErasurePlan, Receipt
from stet.model.items import NewItem
from stet.model.records import Kind, Record, Role
from stet.model.results import Imported, Overview, ProjectSummary, Write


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
    if request.get("everywhere") or request.get("project") not in (None, *(mem._session.projects or ())):
        require_all_projects(mem)
    plan = mem.erasure.plan(**request)
    if (allowed := mem._session.projects) is not None:
        if any(not _is_within(mem, record) for record in plan.targets):
            raise NotPermittedError(
                f"That would erase beyond {', '.join(allowed)}, which this token may not. Narrow it, or use another."
            )
        plan = replace(plan, copies=tuple(r for r in plan.copies if _is_within(mem, r)), elsewhere=0)
    return Plan(**{name: getattr(plan, name) for name in ErasurePlan.__dataclass_fields__}, request=request)


def _is_within(mem: Memory, record: Record) -> bool:
    return record.project in (mem._session.projects or ())


def _apply(mem: Memory, /, plan: ShownPlan, copies: bool = False) -> Receipt:
    """Planned again, and carried out only if that comes to what the caller was shown."""
    stale = StalePlanError(erase.STALE)
    try:
        now = _plan(mem, **plan.request)
    except NotFoundError:
        raise stale from None
    shown, found = _ids(plan.copies), _ids(now.copies)
    if _ids(plan.targets) != _ids(now.targets) or not (found == shown if copies else found <= shown):
        raise stale
    whole = mem.erasure.plan(**plan.request) if mem._session.projects is not None else now
    if _ids(whole.targets) != _ids(now.targets):
        raise stale
    if copies and _ids(whole.copies) != found:
        raise NotPermittedError("Some copies are beyond this token's projects. Erase the others by their ids.")
    return mem.erasure.apply(whole, copies=copies)


def _ids(records: Iterable[Record | Shown]) -> set[str]:
    return {record.id for record in records}


def _load(mem: Memory, /, items: list[SourceRecord], batch: str, dry_run: bool = False) -> Imported:
    """The client reads the files, and sends what they say in parts, each with the same `batch`."""
    return importing.receive(mem._session, items, batch, dry_run=dry_run)


def _projects(mem: Memory, /) -> list[ProjectSummary]:
    allowed = mem._session.projects
    return [project for project in mem.projects.list() if allowed is None or project.name in allowed]


def _status(mem: Memory, /) -> Overview:
    """Where the store lies is the server's own affair."""
    return replace(mem.upkeep.status(), store="server")


def _policy(mem: Memory, /, **changes: Unpack[PolicyChanges]) -> Policy:
    if changes.get("judge") is not None:
        raise NotPermittedError("Only the server's operator may choose a model. Run `stet policy --judge` there.")
    if "self" in changes:
        raise InvalidInputError(f"The policy has no 'self'. Use any of: {', '.join(PolicyChanges.__annotations__)}.")
    if changes:
        require_all_projects(mem)
    return mem.upkeep.policy(**changes)


def _export(mem: Memory, /, format: ExportFormat = "jsonl", everywhere: bool = True) -> str:
    """Not streamed, or a slow reader would hold the tenant's index."""
    mem.upkeep.export(out := io.StringIO(newline=""), format=format, everywhere=everywhere)
    return out.getvalue()


def _reindex(mem: Memory, /, embedder: None = None) -> int:
    if embedder is not None:
        raise NotPermittedError("Only the server's operator may choose a model. Run `stet reindex --embedder` there.")
    return mem.upkeep.reindex()


def require_all_projects(mem: Memory) -> None:
    if mem._session.projects is not None:
        raise NotPermittedError("That reaches other projects, and this token is limited to some. Use one that is not.")


ADAPTERS: dict[str, Callable[..., Any]] = {
    "add": _add,
    "shelf.put": _put,
    "erasure.plan": _plan,
    "erasure.apply": _apply,
    "sources.load": _load,
    "projects.list": _projects,
    "upkeep.status": _status,
    "upkeep.policy": _policy,
    "upkeep.export": _export,
    "upkeep.reindex": _reindex,
}
