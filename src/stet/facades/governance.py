"""`mem.erasure`, `mem.audit` and `mem.guard`."""

from collections.abc import Iterable, Mapping
from datetime import datetime, timedelta
from typing import Any

from stet.engine import audit, authorize, environments, erase, receipts, rulebook, sources
from stet.facades import Facade
from stet.model import checks
from stet.model.governance import Applicability, ErasurePlan, Receipt, Signed, Use, Verdict, Verification
from stet.model.ledger import Entry
from stet.model.records import Record


class Erasure(Facade):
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
        """What would go, if all of these hold. `containing` is literal; `matching` is by meaning, up to `limit`.

        A noticed or quoted statement and its turn take each other along, unless `alone` is set.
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

    def apply(self, plan: ErasurePlan, *, copies: bool = False) -> Receipt:
        """Erase the plan's targets, and its copies too if so told. It cannot be undone."""
        return erase.apply(self._session, plan, copies=bool(copies))

    def finish(self, receipt: Receipt) -> Receipt:
        """For a receipt that says `removed`, one that says `scrubbed`, once that is so."""
        return erase.finish(self._session, receipt)

    def receipts(self, *, offset: int = 0, limit: int = 20) -> list[Receipt]:
        """Return the receipts of earlier erasures, newest first, each signed as things stand now.

        Args:
            offset: How many of the newest to pass over.
            limit: At most so many.
        """
        return receipts.latest(self._session, checks.whole(offset, "offset", 0, 2**31 - 1), checks.limit(limit))


class Audit(Facade):
    def verify(self, head: Signed | Mapping[str, Any] | None = None) -> Verification:
        """Hold the tables against the chain, and the chain against a head or a receipt that was signed earlier."""
        return audit.verify(self._session, head)

    def head(self) -> Signed:
        """Keep it elsewhere: it exposes a chain that is later rebuilt or shortened."""
        return audit.head(self._session)

    def entries(self, *, after: int | None = None, limit: int = 100) -> list[Entry]:
        """The latest, or those after that entry, oldest first."""
        after = None if after is None else checks.whole(after, "entry", 0, 2**62)
        return audit.entries(self._session, after, checks.limit(limit))


class Guard(Facade):
    def check(
        self,
        action: str,
        *,
        use: Use = "destructive",
        environment: Mapping[str, str] | None = None,
        dry_run: bool = False,
    ) -> Verdict:
        """Whether to go ahead. Unless it is a `dry_run`, an `allow` uses up a one-off approval."""
        action, use = checks.text(action, "action", checks.LONGEST_ACTION), checks.choice(use, Use, "use")
        return authorize.check(self._session, action, use, environment, dry_run=bool(dry_run))

    def screen(self, action: str, *, environment: Mapping[str, str] | None = None) -> Verdict | None:
        """A `deny` or an `ask` if a rule stands against the action. It never allows, writes or waits for a lock."""
        return authorize.screen(self._session, checks.text(action, "action", checks.LONGEST_ACTION), environment)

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
        """Call this only on a person's word. Unless it is `exact`, a `*` stands for a part of one argument."""
        terms = {"once": bool(once), "exact": bool(exact), "everywhere": bool(everywhere)}
        lifetime = checks.lifetime(expires_in, "expires_in")
        fields = {"text": action, "expires_in": lifetime, "binding": binding, "source": source, "meta": terms}
        return authorize.lay_down(self._session, "approval", fields, everywhere=everywhere, derived_from=derived_from)

    def forbid(
        self,
        rule: str,
        *,
        expires_in: timedelta | None = None,
        everywhere: bool = False,
        binding: Mapping[str, str] | None = None,
    ) -> Record:
        """A pattern, which denies what it matches, or a rule in plain words, which makes the guard ask."""
        fields = {"text": rule, "expires_in": expires_in, "binding": binding}
        return authorize.lay_down(self._session, "prohibition", fields, everywhere=everywhere)

    def revoke(self, id: str) -> Record:
        """End an approval or a prohibition."""
        return authorize.revoke(self._session, id)

    def rules(self) -> list[Record]:
        """The prohibitions and the approvals that are in force here."""
        with self._session.read() as state:
            return rulebook.in_force(state, "prohibition") + rulebook.in_force(state, "approval")

    def environment(self) -> dict[str, str]:
        """Return the branch, commit and other facts that `check` would see in this project's folder."""
        return environments.of_project(self._session)

    def applicability(self, key_or_id: str, *, environment: Mapping[str, str] | None = None) -> Applicability:
        """Whether a memory may drive an action here and now."""
        return sources.assess(self._session, key_or_id, environment)
