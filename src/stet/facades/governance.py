"""Defines `mem.erasure`, `mem.audit` and `mem.guard`."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any

from stet.engine.admin import audit
from stet.engine.erasure import erase, receipts
from stet.engine.guard import active_rules, authorize, environments
from stet.engine.sources import source_checks
from stet.facades.operations import Facade, operation
from stet.model import checks
from stet.model.changes import Entry
from stet.model.governance import Applicability, ApprovalTerms, ErasurePlan, Receipt, Signed, Use, Verdict, Verification
from stet.model.records import Record


class Erasure(Facade):
    """Erases memories for good, in two steps: make a plan, then apply it."""

    @operation(role="agent")
    def plan(
        self,
        *,
        ids: Iterable[str] = (),
        containing: str | None = None,
        subject: str | None = None,
        matching: str | None = None,
        source: str | None = None,
        project: str | None = None,
        before: datetime | None = None,
        limit: int = 10,
        everywhere: bool = False,
        alone: bool = False,
    ) -> ErasurePlan:
        """Return what would be erased, without erasing it. A target meets every criterion that is given.

        Args:
            ids: The ids of memories.
            containing: Text that they hold literally.
            subject: Whom they are about.
            matching: A query that they match by meaning.
            source: Where they came from.
            project: The name of their project.
            before: A time before which they were said.
            limit: The most memories that `matching` picks.
            everywhere: Look in all of the tenant's projects.
            alone: Do not let a noticed or quoted statement and its turn take each other along.

        Returns:
            The targets, and their likely copies, which `apply` erases only if told to.

        Raises:
            InvalidInputError: No criterion was given.
            NotFoundError: One of `ids`, or the project, is not here.
            NotPermittedError: The caller is an agent, and looks beyond its project or in one that is switched off.
        """
        texts = {
            "containing": containing,
            "matching": matching,
            "subject": subject,
            "source": source,
            "project": project,
        }
        request = erase.Request(
            ids=tuple(checks.label(id, "id").strip() for id in checks.several(ids)),
            before=checks.optional_moment(before, "before"),
            limit=checks.limit(limit),
            everywhere=bool(everywhere),
            alone=bool(alone),
            **{name: checks.text(text, name, checks.LONGEST_QUERY) for name, text in texts.items() if text is not None},
        )
        return erase.plan(self._session, request)

    @operation(role="agent", writes=True)
    def apply(self, plan: ErasurePlan, *, copies: bool = False) -> Receipt:
        """Erase a plan's targets. It cannot be undone.

        Args:
            plan: What `plan` returned.
            copies: Erase the plan's copies too.

        Returns:
            A signed receipt, which also names what the erasure could not reach.

        Raises:
            NotFoundError: The plan has nothing to erase.
            NotPermittedError: The caller is an agent, and the plan holds a rule that the user set.
            StalePlanError: The store has changed, and the plan would now find other memories.
        """
        return erase.apply(self._session, plan, copies=bool(copies))

    @operation(role="agent")
    def finish(self, receipt: Receipt) -> Receipt:
        """Try again to clear an erasure's bytes from the store's files, and return its receipt as it now stands.

        Args:
            receipt: A receipt of this store. Its `state` goes from `removed` to `scrubbed` once the bytes are gone.

        Raises:
            InvalidInputError: The receipt is not of this store and tenant.
            NotFoundError: The store is a copy from before that erasure.
        """
        return erase.finish(self._session, receipt)

    @operation(role="reader")
    def receipts(self, *, offset: int = 0, limit: int = 20) -> list[Receipt]:
        """Return the receipts of earlier erasures, newest first, each signed as things stand now.

        Args:
            offset: How many of the newest to pass over.
            limit: At most so many.
        """
        return receipts.latest(self._session, checks.whole(offset, "offset", 0, 2**31 - 1), checks.limit(limit))


class Audit(Facade):
    """Reads, signs and verifies the chain that records every change."""

    @operation(role="reader", is_tenant_wide=True)
    def verify(self, head: Signed | Mapping[str, Any] | None = None) -> Verification:
        """Check the stored memories against the audit chain, and the chain against itself.

        Args:
            head: A head or a receipt that was signed earlier. The chain must still contain it.

        Returns:
            Whether all is intact, and if not, the problem.

        Raises:
            InvalidInputError: `head` is not a signed head or receipt, or has been altered.
        """
        return audit.verify(self._session, head)

    @operation(role="reader", is_tenant_wide=True)
    def head(self) -> Signed:
        """Return the chain's latest entry, signed.

        Kept elsewhere, it exposes a chain that is later rebuilt or shortened.

        Raises:
            NotFoundError: The chain is empty.
        """
        return audit.head(self._session)

    @operation(role="reader", is_tenant_wide=True)
    def entries(self, *, after: int | None = None, limit: int = 100) -> list[Entry]:
        """Return entries of the audit chain, oldest first.

        Args:
            after: The number of the entry after which to begin. Left out, the latest entries are returned.
            limit: The most entries.
        """
        after = None if after is None else checks.whole(after, "entry", 0, 2**62)
        return audit.entries(self._session, after, checks.limit(limit))


class Guard(Facade):
    """Holds a person's approvals and prohibitions, and checks actions against them."""

    @operation(role="agent", writes=True)
    def check(
        self,
        action: str,
        *,
        use: Use = "destructive",
        environment: Mapping[str, str] | None = None,
        dry_run: bool = False,
    ) -> Verdict:
        """Decide whether an action may go ahead, and record the decision in the audit chain.

        Args:
            action: The command, or a description of the action.
            use: What is at stake: `planning`, `answer`, `external` or `destructive`. The last two need an approval.
            environment: Facts such as the branch, which override those that Stet sees for itself.
            dry_run: Do not use up a one-off approval.

        Returns:
            `allow`, `ask` or `deny`, with the reason and the evidence.
        """
        action, use = checks.text(action, "action", checks.LONGEST_ACTION), checks.choice(use, Use, "use")
        return authorize.check(self._session, action, use, environment, dry_run=bool(dry_run))

    @operation(role="reader")
    def screen(self, action: str, *, environment: Mapping[str, str] | None = None) -> Verdict | None:
        """Look for a rule against an action. Unlike `check`, it never allows and records no decision.

        Args:
            action: The command, or a description of the action.
            environment: Facts such as the branch, which override those that Stet sees for itself.

        Returns:
            A `deny` or an `ask` if a rule stands against the action, and otherwise `None`.
        """
        return authorize.screen(self._session, checks.text(action, "action", checks.LONGEST_ACTION), environment)

    @operation(role="owner", action="approve an action", writes=True)
    def approve(
        self,
        action: str,
        *,
        expires_in: timedelta = authorize.USUAL_LIFETIME,
        once: bool = False,
        exact: bool = False,
        everywhere: bool = False,
        binding: Mapping[str, str] | None = None,
        source: str | None = None,
        derived_from: Iterable[str] = (),
    ) -> Record:
        """Store an approval of an action, and return it. Call this only on a person's word.

        Args:
            action: The action. A `*` stands for a part of one argument.
            expires_in: How long the approval lasts. By default, an hour.
            once: The first `check` that it allows uses it up.
            exact: Take a `*` literally.
            everywhere: Let it hold in every project.
            binding: The environment in which it holds, such as `{"branch": "main"}`.
            source: Where the approval was given.
            derived_from: The ids of what it rests on.

        Raises:
            InvalidInputError: The action begins with a wildcard, or holds a credential or private text.
            NotFoundError: A memory in `derived_from` is not here.
            NotPermittedError: The caller is an agent.
        """
        terms = ApprovalTerms(once=bool(once), exact=bool(exact), everywhere=bool(everywhere)).as_meta()
        lifetime = checks.lifetime(expires_in, "expires_in")
        fields = {"text": action, "expires_in": lifetime, "binding": binding, "source": source, "meta": terms}
        return authorize.add_rule(self._session, "approval", fields, everywhere=everywhere, derived_from=derived_from)

    @operation(role="owner", action="forbid an action", writes=True)
    def forbid(
        self,
        rule: str,
        *,
        expires_in: timedelta | None = None,
        everywhere: bool = False,
        binding: Mapping[str, str] | None = None,
    ) -> Record:
        """Store a prohibition, and return it.

        Args:
            rule: A pattern, which denies what it matches, or a rule in plain words, which makes the guard ask.
            expires_in: How long the prohibition lasts. By default, until it is revoked.
            everywhere: Let it hold in every project.
            binding: The environment in which it holds, such as `{"branch": "main"}`.

        Raises:
            InvalidInputError: The rule holds a credential or private text.
            NotPermittedError: The caller is an agent.
        """
        fields = {"text": rule, "expires_in": expires_in, "binding": binding}
        return authorize.add_rule(self._session, "prohibition", fields, everywhere=everywhere)

    @operation(role="owner", action="revoke an approval or a prohibition", writes=True)
    def revoke(self, id: str) -> Record:
        """End an approval or a prohibition, and return it.

        Args:
            id: The rule's id.

        Raises:
            InvalidInputError: That memory is not an approval or a prohibition.
            NotFoundError: No rule has that id here.
            NotPermittedError: The caller is an agent.
        """
        return authorize.revoke(self._session, id)

    @operation(role="reader")
    def rules(self) -> list[Record]:
        """Return the prohibitions, and then the approvals, that are in force here."""
        with self._session.read() as state:
            return active_rules.in_force(state, "prohibition") + active_rules.in_force(state, "approval")

    @operation(role="reader")
    def environment(self) -> dict[str, str]:
        """Return the branch, commit and other facts that `check` would see in this project's folder."""
        return environments.of_project(self._session)

    @operation(role="reader")
    def applicability(self, key_or_id: str, *, environment: Mapping[str, str] | None = None) -> Applicability:
        """Return whether a memory may drive an action here and now, with the reasons if it may not.

        Args:
            key_or_id: The memory.
            environment: Facts such as the branch, which override those that Stet sees for itself.

        Raises:
            NotFoundError: No memory has that key or id here.
        """
        return source_checks.assess(self._session, key_or_id, environment)
