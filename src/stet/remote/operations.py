"""What may be asked of a server. Its routes, its OpenAPI document and the client all follow from this table.

An operation takes the arguments of its member of `Memory`, by name, and returns what that returns.
"""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any, Literal, get_args

from stet.memory import Memory

Role = Literal["reader", "agent", "owner"]
ROLES: tuple[Role, ...] = get_args(Role)
"""Each may do all that those before it may."""


@dataclass(frozen=True, slots=True)
class Operation:
    path: str
    member: str
    role: Role
    """The least that may call it."""
    writes: bool = False
    is_tenant_wide: bool = False
    """It reaches every project, so a token that is limited to some may not call it."""
    resumes: bool = False
    """Asked again, it does only what is left. So it takes no idempotency key, and may commit as it goes."""

    @property
    def route(self) -> str:
        return f"/v1/{self.path}"

    @property
    def function(self) -> Callable[..., Any]:
        function: Callable[..., Any] = attrgetter(self.member)(Memory)
        return function


OPERATIONS = {
    operation.member: operation
    for operation in (
        Operation("memories", "remember", "agent", writes=True),
        Operation("capture", "capture", "agent", writes=True),
        Operation("turns", "add", "agent", writes=True),
        Operation("recall", "recall", "reader"),
        Operation("context", "context", "reader"),
        Operation("history", "history", "reader"),
        Operation("revert", "revert", "owner", writes=True),
        Operation("review/read", "review.read", "reader"),
        Operation("review/conversations", "review.conversations", "reader"),
        Operation("review/browse_conversations", "review.browse_conversations", "reader"),
        Operation("review/transcript", "review.transcript", "reader"),
        Operation("review/state", "review.state", "reader"),
        Operation("review/changes", "review.changes", "reader"),
        Operation("review/brief", "review.brief", "reader"),
        Operation("review/conflicts", "review.conflicts", "reader"),
        Operation("review/resolve", "review.resolve", "owner", writes=True),
        Operation("review/unlink", "review.unlink", "owner", writes=True),
        Operation("review/undo", "review.undo", "owner", writes=True),
        Operation("review/timelines", "review.timelines", "reader"),
        Operation("review/commitments", "review.commitments", "reader"),
        Operation("review/close", "review.close", "agent", writes=True),
        Operation("review/pin", "review.pin", "owner", writes=True),
        Operation("review/browse", "review.browse", "reader"),
        Operation("review/summary", "review.summary", "reader"),
        Operation("review/replacements", "review.replacements", "reader"),
        Operation("review/correct", "review.correct", "owner", writes=True),
        Operation("review/notice", "review.notice", "agent", writes=True, resumes=True),
        Operation("review/unreviewed", "review.unreviewed", "reader"),
        Operation("review/queue", "review.queue", "reader"),
        Operation("review/keep", "review.keep", "owner", writes=True),
        Operation("review/drop", "review.drop", "agent", writes=True),
        Operation("review/move", "review.move", "owner", writes=True),
        Operation("review/share", "review.share", "owner", writes=True, resumes=True),
        Operation("review/unshare", "review.unshare", "owner", writes=True, resumes=True),
        Operation("review/quote", "review.quote", "agent", writes=True),
        Operation("review/orient", "review.orient", "reader"),
        Operation("review/injections", "review.injections", "reader"),
        Operation("review/log_injection", "review.log_injection", "agent", writes=True),
        Operation("erasure/plan", "erasure.plan", "agent"),
        Operation("erasure/apply", "erasure.apply", "agent", writes=True),
        Operation("erasure/finish", "erasure.finish", "agent"),
        Operation("erasure/receipts", "erasure.receipts", "reader"),
        Operation("audit/verify", "audit.verify", "reader", is_tenant_wide=True),
        Operation("audit/head", "audit.head", "reader", is_tenant_wide=True),
        Operation("audit/entries", "audit.entries", "reader", is_tenant_wide=True),
        Operation("guard/check", "guard.check", "agent", writes=True),
        Operation("guard/screen", "guard.screen", "reader"),
        Operation("guard/approve", "guard.approve", "owner", writes=True),
        Operation("guard/forbid", "guard.forbid", "owner", writes=True),
        Operation("guard/revoke", "guard.revoke", "owner", writes=True),
        Operation("guard/rules", "guard.rules", "reader"),
        Operation("guard/environment", "guard.environment", "reader"),
        Operation("guard/applicability", "guard.applicability", "reader"),
        Operation("sources/check", "sources.check", "reader"),
        Operation("sources/present_text", "sources.present_text", "owner"),
        Operation("sources/reread", "sources.reread", "owner", writes=True),
        Operation("sources/load", "sources.load", "owner", writes=True, resumes=True),
        Operation("sources/batches", "sources.batches", "reader", is_tenant_wide=True),
        Operation("sources/undo", "sources.undo", "owner", writes=True, is_tenant_wide=True),
        Operation("projects/list", "projects.list", "reader"),
        Operation("projects/rename", "projects.rename", "owner", writes=True, is_tenant_wide=True),
        Operation("projects/merge", "projects.merge", "owner", writes=True, is_tenant_wide=True),
        Operation("projects/switch", "projects.switch", "owner", writes=True, is_tenant_wide=True),
        Operation("shelf/put", "shelf.put", "owner", writes=True),
        Operation("shelf/get", "shelf.get", "owner"),
        Operation("shelf/list", "shelf.list", "owner"),
        Operation("shelf/search", "shelf.search", "owner"),
        Operation("shelf/erase", "shelf.erase", "owner", writes=True),
        Operation("machines/list", "machines.list", "reader", is_tenant_wide=True),
        Operation("machines/status", "machines.status", "reader", is_tenant_wide=True),
        Operation("upkeep/status", "upkeep.status", "reader"),
        Operation("upkeep/policy", "upkeep.policy", "reader"),  # a change asks for more
        Operation("upkeep/prune", "upkeep.prune", "owner", writes=True, is_tenant_wide=True),
        Operation("upkeep/export", "upkeep.export", "owner", is_tenant_wide=True),
        Operation("upkeep/reindex", "upkeep.reindex", "owner", writes=True, is_tenant_wide=True, resumes=True),
    )
}

LOCAL = frozenset({
    "for_tenant", "for_project", "for_agent", "close", "upkeep.warm", "upkeep.backup", "upkeep.restore",
    "sources.sync", "sources.watch", "sources.last_scan",
    "machines.sync", "machines.retire", "machines.leave_out", "machines.include", "machines.stop",
})  # fmt: skip
"""The members that no route serves. The client does them itself where it can, and else refuses."""
