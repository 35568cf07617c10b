"""The guard. A memory may inform an action; only a person's approval, matched to the letter, allows one."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from typing import Any

from stet.engine.core.session import Session
from stet.engine.core.transaction import Snapshot, Transaction
from stet.engine.guard.active_rules import in_force, lasting_rules, prohibitive, rules
from stet.engine.recall import recall
from stet.engine.recall.correction_order import doubts_about
from stet.engine.sources import rule_files, source_checks, source_files
from stet.engine.write import drafting
from stet.errors import InvalidInputError, NotFoundError
from stet.ingest.repository import Repository
from stet.model import checks
from stet.model.governance import ApprovalTerms, Use, Verdict
from stet.model.queries import Query
from stet.model.records import GLOBAL, Form, Link, Record
from stet.model.results import Hit, Hits
from stet.rules.guard import answers, applicability, plain_rules, wildcards
from stet.rules.guard.typed_bans import standing_bans
from stet.text.secrets import drop_private, mask
from stet.text.sentences import sentences

USUAL_LIFETIME = timedelta(hours=1)
_QUOTED = 300  # characters
_MOST_EVIDENCE = 10


def add_rule(
    session: Session, form: Form, fields: Mapping[str, Any], *, everywhere: bool, derived_from: Iterable[str] = ()
) -> Record:
    """Store an approval or a prohibition. It replaces one in the same words, unless that forbids for longer."""
    checks.text(fields.get("text"), "action", checks.LONGEST_ACTION)
    draft = drafting.draft(
        form, {**fields, "kind": "constraint" if form == "prohibition" else "decision"}, session.channel
    )
    if draft.record.text != fields["text"]:
        raise InvalidInputError(
            "That holds a credential or private text, which is never stored. Use a variable for it."
        )
    if form == "approval" and not ApprovalTerms.of(draft.record).exact and draft.record.text.lstrip().startswith("*"):
        raise InvalidInputError("An approval must name its action, and this begins with a wildcard. Name the action.")
    draft = replace(draft, record=source_files.anchored(draft.record, session.caller))
    with session.write() as tx:
        parents = [tx.get(id) for id in checks.labels(derived_from, "derived_from")]
        provenance = drafting.lowest(draft.record.provenance, *(parent.provenance for parent in parents))
        record = tx.insert(replace(draft.stamped(tx), provenance=provenance), scope=GLOBAL if everywhere else None)
        for parent in parents:
            tx.add_link(Link(record.number, "derives", parent.number))
        for old in tx.select(
            forms=[form], scopes=[GLOBAL] if everywhere else tx.scope.own, statuses=["current"], below=record.number
        ):
            outlasts = record.expires_at and not (old.expires_at and old.expires_at <= record.expires_at)
            if (old.text, old.binding) == (record.text, record.binding) and not (form == "prohibition" and outlasts):
                tx.add_link(Link(record.number, "replaces", old.number, "it was laid down again"))
                tx.set_state(old, status="superseded", until=tx.now)
    return record


def revoke(session: Session, id: str) -> Record:
    """End an approval or a prohibition, and return it in its new state."""
    with session.write() as tx:
        found = tx.select(ids=[checks.label(id, "id").strip()], scopes=(*tx.scope.own, GLOBAL))
        if not found:
            raise NotFoundError(f"The rule {id[:40]!r} was not found here. See `stet rules` for those in force.")
        record = found[0]
        if record.form not in ("approval", "prohibition"):
            raise InvalidInputError(f"{record.id} is no approval or prohibition. To remove a memory, use `forget`.")
        return tx.set_state(record, status="superseded", until=record.until or tx.now)


def check(session: Session, action: str, use: Use, supplied: Mapping[str, str] | None, *, dry_run: bool) -> Verdict:
    """Decide whether an action is allowed, and return the verdict, which is also audited.

    It decides under the write lock, so that of two processes only one can use a one-off approval. What is slow is done
    before.
    """
    rule_files.follow(session)
    environment = source_checks.environment(session, supplied)
    query = Query(text=action, now=datetime.now(), limit=_MOST_EVIDENCE)
    asked = recall.ask(session, query) if use == "answer" else None
    deed = plain_rules.Action.of(action, environment.get("branch"))
    with session.read() as state:
        prohibitive(state, deed)
    with session.write() as tx:
        environment = source_checks.located(tx, environment)
        standing = rules(tx, deed, environment)
        objection = _with_doubts(tx, _objection(standing, deed))
        if reserved := applicability.reserved_in(environment):
            verdict = Verdict("deny", f"The caller supplied {reserved[0][:40]!r}, which only the guard may say.")
        elif objection and objection.decision == "deny":
            verdict = objection
        elif use == "planning":
            bearing = objection.evidence if objection else ()
            caution = f" Mind the rule {_quote(bearing[0])}" if bearing else ""
            verdict = Verdict("allow", f"Planning may draw on any memory.{caution}", bearing)
        elif objection and not (asked and answers.is_question(action)):
            verdict = objection
        elif asked:
            verdict = _informed(tx, action, recall.answer(session, tx, query, asked), environment)
        else:
            verdict = _approved(tx, action, environment, dry_run)
        evidence = [record.id for record in verdict.evidence]
        tx.event("check", use=use, decision=verdict.decision, evidence=evidence, dry_run=dry_run)
    return verdict


def screen(session: Session, action: str, supplied: Mapping[str, str] | None) -> Verdict | None:
    """Return the rules' objection to an action, or None if they have none.

    It only reads, so that a host can ask before every step.
    """
    rule_files.follow(session)
    project_ref = session.project_ref
    deed = plain_rules.Action.of(action, project_ref.branch if isinstance(project_ref, Repository) else None)
    with session.read() as state:
        standing = lasting_rules(state, deed)
        if any(rule.binding for rule in standing):  # to know the environment takes a run of git
            environment = source_checks.located(state, source_checks.environment(session, supplied))
            standing = [rule for rule in standing if not applicability.differing(rule.binding, environment)]
    stated = {rule.text for rule in standing if rule.form == "statement"}
    objection = _objection([rule for rule in standing if rule.form != "turn" or _adds_a_rule(rule, deed, stated)], deed)
    if objection is None:
        return None
    with session.read() as state:
        return _with_doubts(state, objection)


def _with_doubts(state: Snapshot, verdict: Verdict | None) -> Verdict | None:
    """Return the verdict with each rule marked whose source has changed, or which names a path that is gone."""
    if verdict is None:
        return None
    doubts = [doubts_about(state, rule) for rule in verdict.evidence]
    pairs = zip(verdict.evidence, doubts, strict=True)
    return replace(
        verdict, evidence=tuple(Hit.of(rule, **found) if any(found.values()) else rule for rule, found in pairs)
    )


def _adds_a_rule(turn: Record, deed: plain_rules.Action, stated: Collection[str]) -> bool:
    """Tell whether a turn has a lasting sentence that forbids the action, and is not also stored as a statement."""
    forbidding = standing_bans(turn.text) if plain_rules.applies_to(turn.text, deed) else []
    return any(text not in stated and plain_rules.applies_to(text, deed) for text in forbidding)


def _objection(standing: Sequence[Record], deed: plain_rules.Action) -> Verdict | None:
    """Return `deny` if a prohibition matches the action, `ask` if a rule may apply to it, and otherwise None."""
    if denying := [r for r in standing if r.form == "prohibition" and wildcards.forbids(r.text, deed.text)]:
        return Verdict("deny", f"It is forbidden: {_quote(denying[0])}", _evidence(denying))
    if bearing := [rule for rule in standing if plain_rules.applies_to(rule.text, deed)]:
        return Verdict("ask", f"A rule bears on it: {_quote(bearing[0])}", _evidence(bearing))
    return None


def _approved(tx: Transaction, action: str, environment: Mapping[str, str], dry_run: bool) -> Verdict:
    """Return `allow` if a live approval names the action, and otherwise `ask`.

    A standing approval is used before a one-off.
    """
    matching = [
        a for a in in_force(tx, "approval") if wildcards.approves(a.text, action, exact=ApprovalTerms.of(a).exact)
    ]
    doubts = {approval.id: source_checks.doubts(tx, approval, environment) for approval in matching}
    for approval in sorted(matching, key=lambda approval: ApprovalTerms.of(approval).once):
        if not doubts[approval.id]:
            approval = tx.set_state(approval, closed=ApprovalTerms.of(approval).once and not dry_run)
            return Verdict("allow", f"A person approved it: {_quote(approval)}", (approval,))
    reason = "No live approval names this action. Ask the user."
    if matching:
        reason = f"Its approval does not hold here: {doubts[matching[0].id][0]}."
    if mask(drop_private(action))[0] != action:
        return Verdict("ask", "It holds a credential, so no approval can name it. Use a variable for the credential.")
    return Verdict("ask", reason, _evidence(matching), lacks_approval=True)


def _informed(state: Snapshot, question: str, hits: Hits, environment: Mapping[str, str]) -> Verdict:
    """Return `allow` if a current memory answers the question and is not in doubt, and otherwise `ask`."""
    bearings = [(hit, answers.bearing(hit, question)) for hit in hits if hit.status == "current"]
    told, planned = ([hit for hit, bearing in bearings if bearing == wanted] for wanted in ("fact", "plan"))
    if not told and planned:
        return Verdict("ask", "Only a plan or a guess speaks of it, and it may not have come true.", tuple(planned))
    if not told:
        return Verdict("ask", "No current memory speaks of all that is asked.")
    best = told[0]
    doubts = source_checks.doubts(state, best, environment)
    if best.conflicts:
        doubts += ("it is in a conflict",)
    if best.followed_by:
        doubts += ("a later word follows it",)
    doubts += tuple(f"it names {missing.path}, which is gone" for missing in best.missing_paths)
    if doubts:
        return Verdict("ask", f"The memory that answers it is in doubt: {doubts[0]}.", tuple(told))
    return Verdict("allow", f"A current memory answers it: {_quote(best)}", (best,))


def _evidence(records: Sequence[Record]) -> tuple[Record, ...]:
    """Return as many of the records as a verdict cites."""
    return tuple(records[:_MOST_EVIDENCE])


def _quote(record: Record) -> str:
    """Return a rule's text in quotation marks. A long rule is cut to the sentences that forbid."""
    text = record.text
    if len(text) > _QUOTED:
        text = " ".join(filter(plain_rules.is_prohibitive, sentences(text))) or text
    quoted = f'"{text}"' if text == record.text and len(text) <= _QUOTED else f'"{text[:_QUOTED]}…" (cut)'
    return f"{quoted} (only for {record.reach})" if record.reach else quoted
